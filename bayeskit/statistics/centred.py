"""Counts and means that merge without loss, far from zero too."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayeskit.arrays import Array, Floats, Mask, ratio
from bayeskit.statistics.base import Statistic

ROUNDING = 4 * np.finfo(float).eps  # values that differ by this share of their size differ by rounding alone


def split_sum(large: Floats, small: Floats) -> tuple[Floats, Floats]:
    """A rounded sum, and what the rounding lost."""
    rounded = large + small
    return rounded, small - (rounded - large)


@dataclass(frozen=True, eq=False)
class Centred(Statistic):
    """The part that the statistics of numbers and of vectors share.

    The mean is kept to twice the usual precision. Near 1e9 a float64 resolves 1e-7, which would spoil the fourth
    digit of the distance between two means that are 1e-3 apart.
    """

    mean: Floats
    mean_rest: Floats
    digest: Any  # uint64

    @abstractmethod
    def pooled(self) -> Self:
        """The statistic of all the groups' rows together."""

    def donors(self, has_spread: Mask) -> Self:
        """The groups that can set a scale: those with spread or, failing any, all the rows as one group."""
        if has_spread.all():
            return self
        return self[has_spread] if has_spread.any() else self.pooled().as_groups()

    def deviation(self, origin: Floats) -> Floats:
        """The mean less ``origin``."""
        return (self.mean - origin) + self.mean_rest

    def centre(self, variances: Floats) -> Floats:
        """The average of the groups' means, weighted by the inverse of these variances."""
        variances, means, rests = (np.ascontiguousarray(x.T) for x in (variances, self.mean, self.mean_rest))
        weights, origin = variances.min(axis=-1, keepdims=True) / variances, means[..., 0]
        for _ in range(2):  # again from the first result, in case the first group is far from the rest
            origin = origin + (weights * (means - origin[..., None] + rests)).sum(axis=-1) / weights.sum(axis=-1)
        return origin

    def _along_mean(self, values: Floats) -> Floats:
        """Shape one value for each group so that it broadcasts against the mean."""
        return values if np.ndim(self.mean) == np.ndim(self.n) else values[..., None]

    def _merge_centres(self, other: Self) -> tuple[tuple[Floats, Floats, Floats, Array], Floats]:
        """The merged shared fields, and the gap between the means, scaled so that its square is the scatter it adds."""
        n = self.n + other.n
        gap = other.deviation(self.mean) - self.mean_rest
        own_share, other_share = self._along_mean(ratio(self.n, n)), self._along_mean(ratio(other.n, n))
        heavier = own_share >= other_share  # step from the heavier side, which is the shorter way
        mean, rest = split_sum(
            np.where(heavier, self.mean, other.mean),
            np.where(heavier, self.mean_rest + other_share * gap, other.mean_rest - own_share * gap),
        )
        scaled_gap = gap * np.sqrt(own_share * self._along_mean(other.n))
        return (n, mean, rest, np.add(self.digest, other.digest)), scaled_gap

    def _pool_centres(self) -> tuple[tuple[Floats, Floats, Floats, Array], Floats]:
        """As `_merge_centres`, for all the groups at once."""
        n, origin = self.n.sum(), self.mean[self.n.argmax()]
        mean, rest = split_sum(origin, (self.n / n) @ self.deviation(origin))
        return (n, mean, rest, self.digest.sum()), (self.deviation(mean) - rest) * np.sqrt(self._along_mean(self.n))
