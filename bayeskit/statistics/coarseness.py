"""Values that take few steps, as ratings do, make groups' spreads differ by chance more than continuous ones would.

Their coarseness is the log Bayes factor for unequal spreads that they may give so, for each group. It is 0 for others.
"""

import math

import numpy as np

from bayeskit.arrays import Floats, Mask
from bayeskit.statistics.moments import Moments
from bayeskit.statistics.scatter import Scatter
from bayeskit.statistics.waits import Waits

MANY = 0.1  # of the groups. So many pairs of values are tied where the sd is `FEW_STEPS`
FEW_STEPS = 3  # in a standard deviation. Ratings from 0 to 10 have about 2.5
UNIQUE_FROM = 5  # rows, from which two groups seldom hold the same values unless those are few
BY_CHANCE = 5.0  # what a kurtosis of 20 gives a group on average. That grows as a step gets wider than the sd
ROUNDING = 1e-13


def coarseness_of_columns(groups: Scatter) -> float:
    """The sum over the columns."""
    return sum(coarseness_of_values(groups.column(j)) for j in range(groups.root.shape[-1]))


def coarseness_of_values(groups: Moments) -> float:
    """The signs are that many groups are tied or identical, or that their sums lie on a wide lattice."""
    n, mean, scatter, has_spread = groups.n, groups.mean, groups.scatter, groups.has_spread()
    larger = groups.digest[(n >= UNIQUE_FROM) & has_spread]
    if _are_many(~has_spread, n > 1) or len(np.unique(larger)) < (1 - MANY) * len(larger):
        return math.inf
    variance, sums = scatter.sum() / (n - 1).sum(), np.array([n * mean, scatter + n * mean**2])
    are_whole = ROUNDING * sums.max() < 1e-3 and np.allclose(sums, sums.round(), ROUNDING, 1e-9)
    # n times the scatter is the sum of the squared differences of all pairs, so a multiple of the squared step.
    least = variance / FEW_STEPS**2
    squared_step = 1.0 if are_whole and least < 1 else _common_step(n * scatter, least)
    return BY_CHANCE * max(1, squared_step / variance) if squared_step else 0.0


def coarseness_of_waits(groups: Waits) -> float:
    """The signs are that many groups' waits are all 0, or that their sums have a step of over half a mean wait."""
    if _are_many(groups.time == 0, groups.events > 0):
        return math.inf
    mean = groups.time.sum() / groups.events.sum()
    return BY_CHANCE * max(1, step / mean) if (step := _common_step(groups.time, mean / 2)) else 0.0


def _are_many(chosen: Mask, among: Mask) -> bool:
    return bool(np.count_nonzero(chosen & among) > MANY * np.count_nonzero(among))


def _common_step(values: Floats, least: float) -> float:
    """The step of a lattice that holds the values, by Euclid's algorithm. It is 0 unless clearly over ``least``."""
    tolerance, gaps = ROUNDING * values.max(), np.diff(np.sort(values))
    if len(gaps := gaps[gaps > tolerance]) < 2:
        return 0.0
    while (step := gaps.min()) > max(least, 1000 * tolerance):
        tolerance *= 1 + gaps.max() / step
        rests = abs(gaps - step * np.round(gaps / step))
        if rests.max() <= tolerance:
            return float(step * (step > 100 * tolerance))
        gaps = np.append(rests[rests > tolerance], step)
    return 0.0
