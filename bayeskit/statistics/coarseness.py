"""Whether values take so few steps, as ratings do, that groups' variances differ by more than a Gaussian's would."""

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.statistics.moments import Moments
from bayeskit.statistics.scatter import Scatter
from bayeskit.statistics.waits import Waits

MANY_TIES = 0.1  # the share of tied pairs where the sd is `FEW_STEPS`
FEW_STEPS = 3  # in a standard deviation. Ratings from 0 to 10 have about 2.5
UNIQUE_FROM = 5  # rows, from which two groups seldom hold the same values unless those are few
ROUNDING = 1e-13


def has_coarse_column(groups: Scatter) -> bool:
    """Whether any column `is_coarse`."""
    return any(is_coarse(groups.column(j)) for j in range(groups.root.shape[-1]))


def is_coarse(groups: Moments) -> bool:
    """Judge one column from its groups: many are tied, some are identical, or their sums lie on a wide lattice."""
    n, mean, scatter, has_spread = groups.n, groups.mean, groups.scatter, groups.has_spread()
    if np.count_nonzero((n > 1) & ~has_spread) > MANY_TIES * np.count_nonzero(n > 1):
        return True
    larger = groups.digest[(n >= UNIQUE_FROM) & has_spread]
    if len(np.unique(larger)) < (1 - MANY_TIES) * len(larger):
        return True
    # n times the scatter is the sum of the squared differences of all pairs, so a multiple of the squared step.
    least = scatter.sum() / (n - 1).sum() / FEW_STEPS**2
    sums = np.array([n * mean, scatter + n * mean**2])  # of the values, and of their squares
    are_whole = ROUNDING * sums.max() < 1e-3 < least < 1 and np.allclose(sums, sums.round(), ROUNDING, 1e-9)
    return bool(are_whole or _common_step(n * scatter, least) > least)


def has_coarse_waits(groups: Waits) -> bool:
    """Whether many groups' waits are all 0, or their sums lie on a lattice whose step is over half a mean wait."""
    has_events, least = groups.events > 0, groups.time.sum() / groups.events.sum() / 2
    are_tied = np.count_nonzero(has_events & (groups.time == 0)) > MANY_TIES * np.count_nonzero(has_events)
    return bool(are_tied or _common_step(groups.time, least) > least)


def _common_step(values: Floats, least: float) -> float:
    """The step of a lattice that holds the values, by Euclid's algorithm. It is 0 if small or lost in rounding."""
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
