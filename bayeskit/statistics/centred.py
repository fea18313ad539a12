"""Counts and means that merge without loss, far from zero too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayeskit.arrays import Array, Floats, ratio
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

    def deviation(self, origin: Floats) -> Floats:
        """The mean less ``origin``."""
        return (self.mean - origin) + self.mean_rest

    def gaps(self) -> Floats:
        """Each group's mean less that of the largest group, which keeps their digits far from zero."""
        return self.deviation(self.mean[self.n.argmax()])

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
        # Not by BLAS, whose threads would go on spinning into the next fit.
        mean, rest = split_sum(origin, np.einsum("g,g...->...", self.n / n, self.deviation(origin)))
        return (n, mean, rest, self.digest.sum()), (self.deviation(mean) - rest) * np.sqrt(self._along_mean(self.n))
