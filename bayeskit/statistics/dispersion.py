"""How much rows of counts vary about their group's rate, against what their likelihood allows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeskit.arrays import Floats, quietly, total
from bayeskit.lazy import sp
from bayeskit.statistics.base import Dispersion, Rows, Statistic

LARGEST = 1e300  # a sum stops here, and then says nothing
# One group among many is judged far in the tail, where the gamma is rough, so it takes more to refute the model.
CLEAR_RATIO, CLEAR_P_VALUE, FEWEST_FREEDOMS = 2, 1e-5, 5


@dataclass(frozen=True, eq=False)
class Products(Statistic):
    """Sums over rows of counts y (categories last), each in a size t: its exposure or trials. ``n`` is the sum of t.

    They have totals of their own, since they leave out rows that an earlier release summarised.
    """

    counts: Floats
    cross: Floats  # of y t
    squares: Floats  # of y, over all the categories
    size_squares: Floats

    @classmethod
    @quietly
    def of(cls, rows: Rows) -> Self:
        """Summarise rows of counts by category, whose size is their sum."""
        sums = np.zeros((3 + 2 * rows.width, *rows.shape))
        for chunk in rows:
            sizes = chunk.y.sum(axis=0)
            terms = (sizes, np.einsum("ki,ki->i", chunk.y, chunk.y), sizes * sizes, *chunk.y, *(chunk.y * sizes))
            for i, term in enumerate(terms):
                chunk.add_to(sums[i, ...], term)
        counts, cross = (np.ascontiguousarray(x.T) for x in np.split(sums[3:], 2))
        return cls.capped(sums[0], counts, cross, sums[1], sums[2])

    @classmethod
    def capped(cls, *sums: Floats) -> Self:
        """From sums that may have overflowed."""
        return cls(*(np.minimum(x, LARGEST) for x in sums))

    @quietly
    def merge(self, other: Self) -> Self:
        return self.capped(*map(np.add, vars(self).values(), vars(other).values()))

    def rates(self) -> Floats:
        """Each group's counts for a unit of size."""
        return self.counts / self.n[..., None]

    @quietly
    def against(self, variances: Floats, shape: Floats = np.inf) -> Dispersion | None:
        """Pool the groups, given the variance of a unit of size in each. None if no group has rows to compare.

        The counts are skewed as a gamma of this shape is, besides as a Poisson is.
        """
        rates, spare = self.rates(), 1 - self.size_squares / self.n**2  # 1 - 1 / rows, for rows of one size
        found = self.squares - total(rates * (2 * self.cross - rates * self.size_squares[..., None]))
        expected = variances * self.n * spare
        noise = (2 + 6 / shape) * variances**2 * self.size_squares * spare + expected
        is_known = (spare > 1e-9) & (expected > 1e-12 * self.squares) & (self.size_squares < LARGEST)
        if not np.any(is_known):
            return None
        sums = np.array([found, expected, noise]).reshape(3, -1)[:, np.ravel(is_known)]
        (ratio, _, p_value), (ratios, freedoms, p_values) = _tested(*sums.sum(axis=1)), _tested(*sums)
        refutes = (ratios > CLEAR_RATIO) & (freedoms >= FEWEST_FREEDOMS) & (p_values * len(ratios) < CLEAR_P_VALUE)
        return Dispersion(float(ratio), float(p_value), float(ratios.max(where=refutes, initial=0)))


def _tested(found: Floats, expected: Floats, noise: Floats) -> tuple[Floats, Floats, Floats]:
    """A sum of squares over its expected value; and the shape, and the tail, of a gamma of its mean and variance."""
    ratio, shape = np.maximum(found, 0) / expected, expected / noise * expected
    return ratio, shape, sp.gammaincc(shape, shape * ratio)
