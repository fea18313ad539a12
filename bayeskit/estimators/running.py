"""The mean and variance of a stream of values, by stochastic recursion."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Mask, quietly
from bayeskit.checks import real, single
from bayeskit.errors import BayeskitError
from bayeskit.estimators.estimate import Estimate
from bayeskit.statistics import Moments

KEPT = 300  # values at each end, from which the weight of the tails is judged
FEWEST_JUDGED = 100
FEW_CARRY_THE_VARIANCE = 20


@dataclass(frozen=True, eq=False, repr=False)
class RunningMean:
    """A mean and variance that take values as they come, in constant memory. Like a fit, it is immutable.

    A new value x moves the mean by ``(x - mean) / n``, and adds ``(x - old mean) (x - new mean)`` to the sum of
    squares. A batch takes the same step at once, through the statistic that the Gaussian models merge.

    Examples
    --------
    >>> running = RunningMean().update([1.0, 2.0]).update(6.0)
    >>> running
    RunningMean(n=3, mean=3.0, variance=7.0)
    >>> running.merge(running).n
    6
    """

    _moments: Moments = field(default_factory=lambda: Moments.of_values(np.empty(0)))
    _ends: Floats = field(default_factory=lambda: np.empty(0))  # the lowest and highest values, sorted

    def __post_init__(self) -> None:
        if not isinstance(self._moments, Moments):
            raise BayeskitError("A RunningMean starts empty: write RunningMean().update(values).")

    @classmethod
    def of(cls, values: Floats) -> "RunningMean":
        """Summarise an array of finite values, one on each entry of the first axis."""
        return cls(Moments.of_values(values), _ends(values))

    @property
    def n(self) -> int:
        """The number of values so far."""
        return int(np.max(self._moments.n))

    @property
    def mean(self) -> Floats:
        """Their mean; ``nan`` before the first."""
        return self._moments.mean if self.n else np.nan

    @property
    def variance(self) -> Floats:
        """Their unbiased variance; ``nan`` before the second."""
        return self._moments.variance(corrected=True)

    def update(self, values: Any) -> "RunningMean":
        """A new RunningMean that has also seen this value, or the values along this array's first axis."""
        return self.merge(RunningMean.of(np.atleast_1d(real("values", values))))

    def merge(self, other: "RunningMean") -> "RunningMean":
        """A new RunningMean that has seen the values of both."""
        if not isinstance(other, RunningMean):
            raise BayeskitError(f"merge takes another RunningMean, not {other!r:.80}. For values, use update.")
        if not self.n or not other.n:
            return self if self.n else other
        if (own := self._ends.shape[1:]) != (others := other._ends.shape[1:]):
            raise BayeskitError(f"Each value had the shape {own}, but a new one has {others}.")
        return RunningMean(self._moments.merge(other._moments), _ends(np.concatenate([self._ends, other._ends])))

    def estimate(self) -> Estimate:
        """The mean with its standard error, which is infinite if the values seem to have no variance."""
        if not self.n:
            raise BayeskitError("There are no values, so there is no mean.")
        if not self._moments.is_finite():
            raise BayeskitError("The values are too far apart: their squares overflow. Use larger units.")
        error = np.sqrt(self.variance / self.n)
        return Estimate(
            self.mean, np.where(self.has_heavy_tails() | np.isnan(error), np.inf, error)[()], self.n, self.n - 1
        )

    @quietly
    def has_heavy_tails(self) -> Mask:
        """Whether the tails fall so slowly that the variance is infinite, or as good as.

        That takes two signs: Hill's estimate of the tail's power lies clearly under 2, and a handful of values make
        up the variance.
        """
        ends, count = self._ends, min(math.isqrt(self.n), KEPT - 1)
        if self.n < FEWEST_JUDGED:
            return np.zeros(ends.shape[1:], bool)
        centre = np.median(ends, axis=0)
        if self.n > 4 * KEPT:  # the mean of the values between the ends
            centre = np.clip((self.n * self.mean - ends.sum(axis=0)) / (self.n - 2 * KEPT), ends[KEPT - 1], ends[KEPT])
        distances = np.sort(abs(ends - centre), axis=0)[::-1][: count + 1]
        distances = distances / distances[0]
        # Where most values are equal, as for a rare event, only the others are a tail.
        is_tail = distances > 1e-9
        logs, count = np.log(np.where(is_tail, distances, 1)), is_tail.sum(axis=0) - 1
        hill = (logs.sum(axis=0) - (count + 1) * logs.min(axis=0)) / count
        carriers = (self._moments.scatter / abs(ends - centre).max(axis=0) ** 2) ** 2 / (distances**4).sum(axis=0)
        dwarfs_the_rest = (count == 0) & (distances[1] > 0)  # as when one draw grazes a narrow peak
        are_many = carriers >= FEW_CARRY_THE_VARIANCE  # NaN, where the squares underflow, is not
        return np.asarray(((hill > 0.5 + 1 / np.sqrt(count)) & ~are_many) | dwarfs_the_rest)

    def __repr__(self) -> str:
        return f"RunningMean(n={self.n}, mean={self.mean}, variance={self.variance})"


def _ends(values: Floats) -> Floats:
    if len(values) <= 8 * KEPT:
        ordered = np.sort(values, axis=0)
        return np.concatenate([ordered[:KEPT], ordered[KEPT:][-KEPT:]])
    if values.ndim == 1 and len(values) > 2**15:  # a sample shows cheaply what cannot be an end
        sample = np.sort(values[: len(values) // 32 * 32 : 32])
        low, high = sample[[KEPT // 10, -KEPT // 10]]
        lower, higher = values[values < low], values[values > high]
        if min(len(lower), len(higher)) >= KEPT:
            values = np.concatenate([lower, higher])
    values = np.partition(values, KEPT, axis=0)
    return _ends(np.concatenate([values[:KEPT], np.partition(values[KEPT:], -KEPT, axis=0)[-KEPT:]]))


def sample_mean(values: Any) -> Estimate:
    """The mean of independent values, along the first axis, with its standard error.

    Examples
    --------
    >>> sample_mean([4.0, 5.0, 9.0])
    Estimate(6 +/- 1.5, n=3)
    """
    return RunningMean().update(values).estimate()


@quietly
def convergence_trace(values: Any) -> pd.DataFrame:
    """The running mean, variance and standard error after each value, indexed by n.

    Examples
    --------
    >>> convergence_trace([1.0, 3.0, 8.0]).round(2)
       mean  variance  error
    n
    1   1.0       NaN    inf
    2   2.0       2.0   1.00
    3   4.0      13.0   2.08
    """
    x = single("values", real("values", values), rank=1)
    running = RunningMean.of(x)
    origin, n = np.median(x[:101]) if len(x) else 0.0, np.arange(1, len(x) + 1)
    shifted = x - origin
    means = np.cumsum(shifted) / n
    variances = np.cumsum((shifted - np.append(shifted[:1], means[:-1])) * (shifted - means)) / (n - 1)
    errors = np.where((n == 1) | running.has_heavy_tails(), np.inf, np.sqrt(variances / n))
    columns = {"mean": origin + means, "variance": variances, "error": errors}
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(x) + 1, name="n"), copy=False)
