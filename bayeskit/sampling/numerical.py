"""Quantile functions found numerically, from a bare density or cumulative distribution function."""

import itertools
import math
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import interval_ends, probability
from bayeskit.errors import BayeskitError
from bayeskit.functions import Function, UserFunction
from bayeskit.lazy import elementwise, unuran
from bayeskit.quadrature import over_panels, stretch, stretched_grid
from bayeskit.sampling.laws import Target

SCANNED = 2**16  # points at which the function is first looked at
NEGLIGIBLE = 1e-13  # of the probability
MOST_PIECES = 200
STEEPEST_POLE = 0.501  # SciPy follows x ** -0.5, but spends all its calls on a steeper power
ACCURACY = 1e-6  # the largest error in probability that is accepted
MOST_CALLS = 200_000  # for one hill, which takes seconds


def quantile_function(
    *, pdf: Function | None = None, cdf: Function | None = None, support: tuple[float, float] | None = None
) -> Callable[[Any], Floats]:
    """Invert a law numerically. Make the function once if you draw from it often.

    Parameters
    ----------
    pdf
        A vectorised density, which need not integrate to 1. SciPy fits polynomials to its inverse, to about 1e-10 in
        probability, which are quick to evaluate.
    cdf
        Or a vectorised cumulative distribution function. SciPy solves it for each quantile, which is slower.
    support
        The lowest and highest value; by default the whole line.

    Examples
    --------
    >>> print(quantile_function(cdf=lambda x: x**2, support=(0, 1))(0.25).round(9))
    0.5
    """
    if (pdf is None) == (cdf is None):
        raise BayeskitError("Give one of ppf, pdf= and cdf=.")
    low, high = (-math.inf, math.inf) if support is None else interval_ends("support", support, finite=False)
    grid = np.unique(stretch(stretched_grid(SCANNED), low, high)[0])
    grid = grid[(low < grid) & (grid < high)]
    if cdf is not None:
        invert = _from_cdf(UserFunction("cdf", cdf), grid)
    else:
        target = Target("pdf", pdf, log=False)
        powers = _pole_powers(target, grid, low, high)
        invert = (
            _from_stretched_pdf(target, low, high, powers) if max(powers) > STEEPEST_POLE else _from_pdf(target, grid)
        )
    return lambda q: invert(np.array(probability("q", q)))[()]


def _from_cdf(cdf: UserFunction, grid: Floats) -> Callable[[Floats], Floats]:
    levels = cdf(grid, one_each=True)
    grid, levels = grid[np.isfinite(levels)], levels[np.isfinite(levels)]  # a formula may overflow far out
    if not (len(grid) and abs(levels[0]) < 1e-6 and abs(levels[-1] - 1) < 1e-6 and (np.diff(levels) > -1e-9).all()):
        raise BayeskitError("cdf must rise from 0 to 1, with no NaN. If it holds only on an interval, give support=.")
    levels = np.maximum.accumulate(levels)

    def excess(x: Floats, q: Floats) -> Floats:
        return cdf.finite(x.ravel()).reshape(x.shape) - q

    def invert(q: Floats) -> Floats:
        above = np.clip(np.searchsorted(levels, q), 1, len(grid) - 1)
        found = elementwise.find_root(excess, (grid[above - 1], grid[above]), args=(q,), tolerances={"fatol": 0})
        return np.where(found.success, np.where(found.f_x < -1e-12, found.bracket[1], found.x), grid[above])

    return invert


@quietly
def _pole_powers(pdf: Target, grid: Floats, low: float, high: float) -> Floats:
    """For each end, the a for which the density goes as ``distance ** -a``, or 0 if there is none."""
    points = grid[[0, -1, len(grid) // 64, -1 - len(grid) // 64]]
    values = pdf.function(points, one_each=True)
    logs, gaps = values if pdf.is_log else np.log(values), np.log(abs(points - [low, high, low, high]))
    return np.nan_to_num((logs[:2] - logs[2:]) / (gaps[2:] - gaps[:2]), posinf=0, neginf=0)


@quietly
def _from_stretched_pdf(pdf: Target, low: float, high: float, powers: Floats) -> Callable[[Floats], Floats]:
    """On the stretched axis, a pole at an end becomes a smooth tail."""

    def density(t: Floats) -> Floats:
        x, slope = stretch(t, low, high)
        values = pdf.function(x, one_each=True)  # unchecked, since a formula may overflow far out
        return (np.exp(values) if pdf.is_log else values) * slope

    grid, is_pole = stretched_grid(SCANNED), powers > STEEPEST_POLE
    grid = grid * np.where(np.where(grid < 0, *is_pole), 4, 1)  # floats reach far nearer to a pole at 0
    x = stretch(grid, low, high)[0]
    heights = density(grid := grid[(low < x) & (x < high)])
    beyond = heights[[0, -1]] / np.maximum(1 - powers, 0)  # the mass between the grid and each end
    if (is_lost := is_pole & ~(beyond < ACCURACY * np.nansum(heights * np.gradient(grid)))).any():
        raise BayeskitError(
            f"pdf has a pole at {low if is_lost[0] else high:g} that is too steep to invert. If its integral is "
            "finite, give its cdf."
        )
    invert = _from_pdf(Target("pdf", density, log=False), grid)
    return lambda q: stretch(invert(q), low, high)[0]


@quietly
def _from_pdf(pdf: Target, grid: Floats) -> Callable[[Floats], Floats]:
    # SciPy follows a density outwards from one point, and stops where it fades. So each hill is inverted on its own.
    grid, heights = _where_defined(pdf, grid)
    slabs = heights * np.gradient(grid)
    if not 0 < slabs.sum() < np.inf or max(slabs[0], slabs[-1]) > 1e-6 * slabs.sum():
        raise BayeskitError("pdf has no finite, positive integral that could be found. Give its support=(low, high).")
    counts = np.convolve(slabs > NEGLIGIBLE * slabs.sum() / len(grid), [1, 1, 1], "same") > 0
    hills = [slice(*ends) for ends in np.flatnonzero(np.diff(counts, prepend=False, append=False)).reshape(-1, 2)]
    if len(hills) > MOST_PIECES:
        raise BayeskitError(f"pdf has over {MOST_PIECES} separate parts. Use rejection, or give its cdf.")
    masses, inverses = zip(*(_invert_hill(pdf, grid[hill], slabs[hill]) for hill in hills), strict=True)
    ends = np.cumsum([0, *masses]) / sum(masses)

    def invert(q: Floats) -> Floats:
        if len(hills) == 1:
            return np.asarray(inverses[0](q))
        x, which = np.empty(q.shape), np.searchsorted(ends[1:-1], q)
        for i, inverse in enumerate(inverses):
            x[which == i] = inverse(np.clip((q[which == i] - ends[i]) / (ends[i + 1] - ends[i]), 0, 1))
        return x

    return invert


def _where_defined(pdf: Target, grid: Floats) -> tuple[Floats, Floats]:
    """The density on the grid, less any far ends at which it has faded and its formula overflows."""
    heights = np.exp(pdf.logs(grid)) if pdf.is_log else pdf.function(grid, one_each=True)
    if len(defined := np.flatnonzero(np.isfinite(heights))):
        first, last = (end if heights[end] <= NEGLIGIBLE * heights[defined].max() else None for end in defined[[0, -1]])
        grid = grid[first : None if last is None else last + 1]
    return grid, pdf.densities(grid)


def _invert_hill(pdf: Target, grid: Floats, slabs: Floats) -> tuple[float, Callable[[Floats], Floats]]:
    """The mass of one hill and its quantile function, which is checked against a quadrature."""
    middle = grid[np.searchsorted(np.cumsum(slabs), slabs.sum() / 2)]
    peak = pdf.densities(np.array([middle])).item()
    width = slabs.sum() / peak
    failure = "SciPy could not invert this pdf, which may have a pole or many zeros. Give its cdf, or use rejection."
    calls = itertools.count()

    def scaled(z: float) -> float:
        """SciPy's first steps suit a density near 0, of about unit width and height."""
        if next(calls) > MOST_CALLS:
            raise BayeskitError(failure)
        return float(pdf.densities(np.array([middle + width * z])).item() / peak)

    def mass_below(points: Floats) -> Floats:
        edges = np.minimum(np.append(grid[:-1:32], grid[-1])[:, None], points)
        # A node may round past the last edge, and onto a pole.
        return over_panels(lambda x: pdf.densities(np.minimum(x, grid[-1]).ravel()).reshape(x.shape), edges)

    try:  # first, because this finds in a moment a pole on which SciPy would spend all its calls
        (mass,) = mass_below(grid[-1:])
    except BayeskitError as error:
        raise BayeskitError(failure) from error
    try:
        with warnings.catch_warnings(action="ignore"):  # the result is checked below
            domain = (grid[0] - middle) / width, (grid[-1] - middle) / width
            standard = unuran.NumericalInversePolynomial(SimpleNamespace(pdf=scaled), center=0, domain=domain).ppf
    except unuran.UNURANError as error:
        raise BayeskitError(failure) from error
    levels = np.arange(8) / 8
    if abs(mass_below(middle + width * standard(levels)) / mass - levels).max() > ACCURACY:
        raise BayeskitError(failure)
    return mass, lambda q: middle + width * standard(q)
