"""Integrals over a box, by grids and by sampling."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.arrays import BLOCK, Floats
from bayeskit.checks import real
from bayeskit.errors import BayeskitError
from bayeskit.estimators.estimate import Estimate
from bayeskit.estimators.running import FEWEST_JUDGED, RunningMean
from bayeskit.estimators.simulation import MOST_DRAWS, monte_carlo
from bayeskit.functions import Function, UserFunction
from bayeskit.lazy import scipy_integrate
from bayeskit.resources import in_threads, slices
from bayeskit.sampling.sobol import MOST_DIMENSIONS, SCRAMBLES, sobol_blocks
from bayeskit.sampling.streams import Seed, as_count, as_generator

Method: TypeAlias = Literal["riemann", "trapezoid", "simpson", "monte-carlo", "sobol"]

GRIDS = {"riemann": (1, 1), "trapezoid": (2, 2), "simpson": (3, 4)}  # the fewest points, and the order of the error
METHODS: tuple[Method, ...] = ("riemann", "trapezoid", "simpson", "monte-carlo", "sobol")
MOST_GRID_POINTS = 2 * 10**8
USUAL_CALLS = 2**16
SPIKE = 8  # how many times higher than the points two steps away a peak is, once it is narrower than a step
FEWEST_CARRIERS = 3  # random points on which an integral must rest


def integrate(f: Function, bounds: Any, method: Method = "simpson", n: int | None = None, rng: Seed = None) -> Estimate:
    """Integrate ``f`` over an interval or a box.

    Parameters
    ----------
    f
        A vectorised function. In a box it takes points as rows, or else one argument for each axis.
    bounds
        A pair ``(low, high)``, or a list of pairs.
    method
        ``"riemann"`` (left sums), ``"trapezoid"`` or ``"simpson"``, whose error is estimated from coarser grids; or
        ``"monte-carlo"`` or ``"sobol"``, which have a standard error.
    n
        The points on each axis of a grid, or else the points in all. By default f is called at about 65,000.

    Returns
    -------
    Estimate
        Its ``n`` is the number of points in all. It is not ``reliable`` if f is 0 at all of them, or if they only
        graze a narrow peak: then tighten the bounds, or raise ``n``.

    Examples
    --------
    >>> integrate(np.sin, (0, np.pi), "trapezoid", n=101)
    Estimate(1.99984 +/- 0.00016, n=101)
    >>> print(f"{integrate(lambda x, y: x * y, [(0, 1), (0, 2)], 'sobol', rng=0).value:.4f}")
    1.0000
    """
    function, box = UserFunction("f", f), real("bounds", bounds)
    if box.shape[-1:] != (2,) or box.ndim > 2 or not box.size:
        raise BayeskitError(f"bounds must be a pair (low, high) or a list of pairs, not {bounds!r:.80}.")
    if method not in METHODS:
        raise BayeskitError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
    low, high = np.atleast_2d(box).T

    def values(points: Floats) -> Floats:
        if len(low) == 1 and box.ndim == 2:  # f may leave the one column as it is
            return function.finite(points).reshape(len(points))
        return function.finite(points[:, 0] if box.ndim == 1 else points, one_each=True)

    if method in GRIDS:
        usual = max(int(USUAL_CALLS ** (1 / len(low))) // 4 * 4 + 1, 3)
        return _on_grid(values, low, high, method, usual if n is None else as_count(n, "n", GRIDS[method][0]))
    n, volume = USUAL_CALLS if n is None else as_count(n, "n", least=1), np.prod(high - low)
    mean = _sampled_mean(lambda u: values(low + u * (high - low)), len(low), method, n, rng)
    return Estimate(mean.value * volume, mean.error * abs(volume) if volume else 0.0, n, mean.df)


def _sampled_mean(f: Callable[[Floats], Floats], dimension: int, method: str, n: int, rng: Seed) -> Estimate:
    """The mean of f on the unit cube. Its error is infinite if a few points make up all of it."""
    sizes: list[tuple[float, float]] = []

    def watched(points: Floats) -> Floats:
        heights = abs(values := f(points))
        sizes.append((heights.sum(), heights.max(initial=0)))
        return values

    if method == "sobol":
        mean = _sobol_mean(watched, dimension, n, as_generator(rng))
    else:
        mean = monte_carlo(watched, lambda size, rng: rng.random((size, dimension)), n, rng)
    totals, highest = zip(*sizes, strict=True)
    is_missed = n >= FEWEST_JUDGED and math.fsum(totals) <= FEWEST_CARRIERS * max(highest)
    return Estimate(mean.value, np.inf if is_missed else mean.error, n, mean.df)


def _on_grid(f: Callable[[Floats], Floats], low: Floats, high: Floats, method: str, n: int) -> Estimate:
    dimension = len(low)
    if dimension * math.log(max(n, 2)) > math.log(MOST_GRID_POINTS) + 1e-9:
        raise BayeskitError(
            f"A grid of {n:,} points on each of {dimension} axes has about 1e{dimension * math.log10(n):.0f} points, "
            f"and the limit is {MOST_GRID_POINTS:.0e}. Use fewer, or method='sobol' or 'monte-carlo'."
        )
    axes = np.linspace(low, high, n, endpoint=method != "riemann", axis=1)
    values = np.empty((n,) * dimension)

    def evaluate(block: slice) -> None:
        positions = np.unravel_index(np.arange(block.start, block.stop), values.shape)
        values.reshape(-1)[block] = f(np.stack(list(map(np.take, axes, positions))).T)

    in_threads(evaluate, slices(values.size, BLOCK))
    fine, half, quarter = (np.prod(high - low) * _grid_mean(values, method, stride) for stride in (1, 2, 4))
    # Richardson's estimate, at the rate at which the three grids close in, since f may be too rough for the full rate.
    change, earlier = abs(fine - half), abs(half - quarter)
    rate = np.clip(earlier / change, 1.5, 2 ** GRIDS[method][1]) if change and n >= 9 else 2
    if n % 8 == 1 and 4 * change < (expected := earlier / 2 ** GRIDS[method][1]):  # a chance agreement
        change = expected
    has_coarser_grid = n >= (2 if method == "riemann" else 3)
    error = change / (rate - 1) + np.finfo(float).eps * abs(fine) if has_coarser_grid else np.inf
    return Estimate(fine, np.inf if (high != low).all() and _misses_a_peak(values) else error, values.size)


def _misses_a_peak(values: Floats) -> bool:
    """Whether the grid sees nothing or, along some axis, mostly spikes, whose true height it cannot know."""
    heights, axes = abs(values), set(range(values.ndim))
    for axis in axes:
        profile = heights.sum(axis=tuple(axes - {axis}))
        padded = np.pad(profile, 2)
        spikes = profile.sum(where=profile > SPIKE * np.maximum(padded[:-4], padded[4:]))
        if len(profile) >= 5 and spikes > profile.sum() / 2:  # with fewer, the middle has no points two steps away
            return True
    return not heights.any()


def _grid_mean(values: Floats, method: str, stride: int) -> Floats:
    """Apply the rule on the unit cube, axis by axis, with every ``stride``-th point."""
    n = len(values)
    if method == "riemann":
        widths = np.diff(np.arange(0, n, stride), append=n) / n
        return reduce(lambda sums, _: sums[..., ::stride] @ widths, range(values.ndim), values)
    rule = getattr(scipy_integrate, method)
    if (n - 1) % stride == 0:
        return reduce(lambda sums, _: rule(sums[..., ::stride], dx=stride / (n - 1)), range(values.ndim), values)
    kept = np.append(np.arange(0, n - 1, stride), n - 1)
    return reduce(lambda sums, _: rule(sums[..., kept], x=kept / (n - 1)), range(values.ndim), values)


def _sobol_mean(f: Callable[[Floats], Floats], dimension: int, n: int, generator: np.random.Generator) -> Estimate:
    if dimension > MOST_DIMENSIONS or n > MOST_DRAWS:
        raise BayeskitError(f"Sobol points stop at {MOST_DIMENSIONS:,} dimensions and {MOST_DRAWS:.0e} points.")
    lengths = [length for i in range(SCRAMBLES) if (length := (n + i) // SCRAMBLES)]

    def summarise(task: tuple[int, np.random.Generator]) -> RunningMean:
        return reduce(RunningMean.merge, (RunningMean.of(f(u)) for u in sobol_blocks(dimension, *task)))

    seeds = generator.integers(2**63, size=len(lengths))
    runs = in_threads(summarise, list(zip(lengths, map(np.random.default_rng, seeds), strict=True)))
    mean, pooled = RunningMean.of(np.array([run.mean for run in runs])).estimate(), reduce(RunningMean.merge, runs)
    return Estimate(mean.value, np.inf if pooled.has_heavy_tails() else mean.error, n, mean.df)


def error_table(
    dimensions: Sequence[int] = (1, 2, 4, 8), calls: Sequence[int] = (1000, 10_000, 100_000), rng: Seed = None
) -> pd.DataFrame:
    """The error of each method of `integrate`, by dimension and by the most calls that it may make.

    The integrand is the product of ``1 + (cos(5 x) - sin(5) / 5) / 2`` over the axes of the unit cube, whose integral
    is 1. Grids show their true error, or NaN where the calls are too few for one; the others their standard error.

    Examples
    --------
    >>> errors = error_table(dimensions=[1, 8], calls=[10_000], rng=0)
    >>> (errors["simpson"] < errors["monte-carlo"]).tolist()
    [True, False]
    """
    generator, rows = as_generator(rng), {}

    def wave(x: Floats) -> Floats:
        return (1 + (np.cos(5 * x) - math.sin(5) / 5) / 2).prod(axis=1)

    def error(method: Method, dimension: int, budget: int) -> float:
        side, cube = int(budget ** (1 / dimension) + 1e-9), [(0, 1)] * dimension
        if method not in GRIDS:
            return float(integrate(wave, cube, method, budget, generator).error)
        return abs(integrate(wave, cube, method, side).value - 1) if side >= max(GRIDS[method][0], 2) else math.nan

    for dimension in (as_count(value, "A dimension", least=1) for value in dimensions):
        for budget in (as_count(value, "A number of calls", least=1) for value in calls):
            rows[dimension, budget] = [error(method, dimension, budget) for method in METHODS]
    index = pd.MultiIndex.from_tuples(list(rows), names=["dimension", "calls"])
    return pd.DataFrame(list(rows.values()), index=index, columns=list(METHODS))
