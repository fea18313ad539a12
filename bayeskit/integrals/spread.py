"""The integral over s, the log of a population's standard deviation, under a half-Cauchy prior.

The integrand is smooth and fades on both sides, so the error of the trapezoid rule falls exponentially with its step.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.errors import FitError

DEPTH = 23  # the posterior is followed down to exp(-DEPTH) of its peak
STEP = 0.5  # in standard deviations of the posterior
WIDEST_STEP = 0.2  # in s
SCAN_STEP = 1.5  # in s, of the first search for the posterior
MOST_NODES = 400
LARGEST_S = 340  # beyond it the variance overflows
FAINT = 0.01  # a change in the log likelihood that cannot move a node
FEW_NODES = np.polynomial.chebyshev.chebpts1(9)
ROUNDING = 2e-14  # of a sum of log gammas, for each event in it


@dataclass(frozen=True)
class Integral:
    """A logarithm, and a bound on its numerical error. The default is exactly ``log(1)``."""

    log: float = 0.0
    error: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.log + other.log, self.error + other.error)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.log - other.log, self.error + other.error)

    @classmethod
    def average(cls, parts: Sequence[Self]) -> Self:
        """The logarithm of the average of some integrals."""
        logs = np.array([part.log for part in parts])
        weights = np.exp(logs - logs.max())
        error = weights @ [part.error for part in parts] / weights.sum()
        return cls(float(logs.max() + math.log(weights.mean())), float(error))


class Differences(NamedTuple):
    """The log Bayes factors for groups that differ: in their levels, such as means or rates, and in their variances."""

    levels: Integral = Integral()
    spreads: Integral = Integral()


def log_half_cauchy(s: Floats, scale: float) -> Floats:
    """The log density of s, where ``exp(s)`` is half-Cauchy with this median."""
    return -np.log(math.pi * np.cosh(s - math.log(scale)))


def over_spread(
    log_likelihood: Callable[[Floats], Floats],
    sizes: Floats,
    scale: float,
    refined: Callable[[Floats], tuple[Floats, Floats]] | None = None,
) -> Integral:
    """The Bayes factor of a half-Cauchy spread against none.

    Parameters
    ----------
    log_likelihood
        A function of an array of s, up to a constant.
    sizes
        For each of its independent parts, a bound on the precision that it has for any effect: its rows or events.
    scale
        The median of the spread's prior.
    refined
        Where ``log_likelihood`` is rough, and only places the nodes: the accurate one, with a bound on its errors.
    """
    size, largest = float(np.sum(sizes)), float(np.max(sizes))
    if not size < math.inf:
        raise FitError("The counts are beyond float64.")
    none, faint = -math.log(max(size, 1 / scale)) - DEPTH, (math.log(FAINT / size) - math.log(largest)) / 2

    def log_height(s: Floats) -> Floats:
        felt, which = np.unique(np.maximum(s, faint), return_inverse=True)
        return log_likelihood(felt)[which] + log_half_cauchy(s, scale)

    # A closed form is cheap enough for twice the nodes.
    scan, widest = np.arange(none, max(math.log(scale), 0) + 12, SCAN_STEP), WIDEST_STEP / (1 if refined else 2)
    s, spacings = spread_nodes(log_height, scan, widest)
    logs, errors = _relative(refined or (lambda s: (log_likelihood(s), 0 * s)), s, none, largest)
    weights, log_mass, error = trapezoid(logs + log_half_cauchy(s, scale) + np.log(spacings))
    rounding = ROUNDING * (abs(log_mass) + (size if refined else 0))
    return Integral(float(log_mass), float(error + weights @ errors + rounding))


def _relative(
    log_likelihood: Callable[[Floats], tuple[Floats, Floats]], s: Floats, none: float, largest: float
) -> tuple[Floats, Floats]:
    """The log likelihood less that of no spread, and its errors.

    It is smooth in ``log(1 + largest variance)``. Many groups leave a short stretch of that, which a few nodes span.
    """
    x = np.logaddexp(0, 2 * s + math.log(largest))
    is_short = x[-1] - x[0] < 1
    nodes = x[0] + (x[-1] - x[0]) * (FEW_NODES + 1) / 2
    at = (nodes + np.log(-np.expm1(-nodes) / largest)) / 2 if is_short else s
    logs, errors = log_likelihood(np.append(none, at))
    logs, errors = logs[1:] - logs[0], errors[1:] + errors[0]
    if not is_short:
        return logs, errors
    series = np.polynomial.Chebyshev.fit(nodes, logs, len(nodes) - 1, x[[0, -1]])
    return series(x), np.full(len(s), errors.max() + abs(series.coef[-1]))


def spread_nodes(
    log_height: Callable[[Floats], Floats], s: Floats, widest: float = WIDEST_STEP
) -> tuple[Floats, Floats]:
    """Nodes that cover a posterior of s, and their spacings, from an even scan that starts below it."""
    heights = log_height(s)
    while heights[-1] > heights.max() - DEPTH and s[-1] < LARGEST_S:
        further = s[-1] + SCAN_STEP * np.arange(1, 9)
        s, heights = np.append(s, further), np.append(heights, log_height(further))
    for _ in range(12):  # zoom in until the range with any mass has enough nodes to show its shape
        if not len(kept := np.flatnonzero(heights > heights.max() - DEPTH)):
            break
        first, last = kept[[0, -1]]
        low, high = s[max(first - 1, 0)], s[min(last + 1, len(s) - 1)]
        if last - first > 8 and s[1] - s[0] < 1:
            return _nodes(s, heights, low, high, widest)
        s = np.linspace(low, high, max(math.ceil(2 * (high - low)), 16) + 1)
        heights = log_height(s)
    raise FitError("The posterior of the population's spread is too narrow for float64.")


def trapezoid(logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Sum the logs of a rule's terms along the first axis: their shares, the log of the sum, and its error.

    The error is how far the rule with every other node lies from this one, and what may lie beyond the ends.
    """
    top = logs.max(axis=0)
    weights = np.exp(logs - top)
    weights /= (mass := weights.sum(axis=0))
    return weights, top + np.log(mass), abs(2 * weights[::2].sum(axis=0) - 1) + 4 * (weights[0] + weights[-1])


def _nodes(s: Floats, heights: Floats, low: float, high: float, widest: float) -> tuple[Floats, Floats]:
    """Spreads too small for the data to tell from 0 form a long, plain exponential tail, where the nodes thin out."""
    slopes, gap = np.diff(heights) / np.diff(s), s[1] - s[0]
    bend = np.max(-np.diff(slopes) / gap, where=heights[1:-1] > heights.max() - 1, initial=1e-9)
    step, knee = min(STEP / math.sqrt(bend), widest), s[np.argmax((abs(slopes - 1) > 0.1) & (s[:-1] >= low))] - 1
    knee = knee if knee > low else -np.inf
    start, end = max(low, knee - math.log(max(knee - low, 1))), high + math.exp(knee - high)
    x, step = np.linspace(start, end, int(np.clip((end - start) / step, 16, MOST_NODES)) + 1, retstep=True)
    return x - np.exp(knee - x), step * (1 + np.exp(knee - x))
