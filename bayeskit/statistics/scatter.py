"""The count, mean and scatter matrix of several columns."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats, Mask, quietly, read_only
from bayeskit.statistics.base import Chunk, Mapped, Rows, kernels
from bayeskit.statistics.centred import ROUNDING, Centred, split_sum
from bayeskit.statistics.linalg import (
    column_squares,
    diagonal,
    invert_lower,
    principal_axes,
    solve_lower,
    sum_of_squares,
    upper_root,
)
from bayeskit.statistics.moments import Moments
from bayeskit.statistics.signature import hash_rows

WELL_CONDITIONED = 1e-4  # with no smaller eigenvalue, a scaled Gram matrix keeps eleven digits in every direction
REPAIRABLE = 1e-12  # and with no smaller one than this, its root whitens the rows well enough for a second pass
GRAM_ROWS = 520  # at a time: they stay in cache, and a power of 2 would crowd its sets
OUTLYING = 30  # standard deviations
ROTATION_ERROR = 1e-11  # what rotations may leave of a dependent column, as a share of its length


@dataclass(frozen=True, eq=False)
class Scatter(Centred):
    """The statistic of the multivariate Gaussian family.

    ``root`` is the upper triangular R for which R'R is the scatter matrix about the mean.
    """

    root: Floats

    @classmethod
    @quietly
    def of(cls, rows: Rows) -> Self:
        return (None if rows.shape else cls._by_gram_matrix(rows)) or cls._by_rotations(rows)

    @staticmethod
    def _responses(y: Array) -> Array:
        """The components that the digest is of."""
        return y

    @classmethod
    def _by_gram_matrix(cls, rows: Rows) -> Self | None:
        """The quick way. Sums of products square the condition number, so where that would show it goes again."""
        if (first := next(iter(rows), None)) is None:
            return None
        origin, digest = np.average(first.y, axis=1, weights=first.weights), np.zeros((), np.uint64)

        def hashed(chunk: Chunk) -> Chunk:
            chunk.add_to(digest, hash_rows(cls._responses(chunk.y)))
            return chunk

        n, sums, gram = _shifted_gram(Mapped(rows, hashed), origin)
        if not np.isfinite(gram).all():
            return cls(np.float64(n), sums, sums, digest[()], gram)
        lengths = np.sqrt(diagonal(gram))
        scaled = (gram - np.outer(sums, sums / n)) / np.outer(lengths, lengths)
        if not np.isfinite(scaled).all() or (narrowest := np.linalg.eigvalsh(scaled)[0]) < REPAIRABLE:
            return None
        found = cls(np.float64(n), *split_sum(origin, sums / n), digest[()], np.linalg.cholesky(scaled).T * lengths)
        return found if narrowest >= WELL_CONDITIONED else found._repaired(rows)

    def _repaired(self, rows: Rows) -> Self:
        """Take the Gram matrix again, of the rows as this root whitens them, which gives the accuracy of a QR."""

        def whitened(chunk: Chunk) -> Chunk:
            white = solve_lower(self.root.T, chunk.y.T - self.mean - self.mean_rest)
            return chunk._replace(y=np.ascontiguousarray(white.T))

        _, _, gram = _shifted_gram(Mapped(rows, whitened), np.zeros(rows.width))
        return replace(self, root=np.linalg.cholesky(gram).T @ self.root)

    @classmethod
    def _by_rotations(cls, rows: Rows, centres: Floats | None = None) -> Self:
        """The sure way. It works from an early row of each group, and again from the mean if that was an outlier."""
        n_groups, size = math.prod(rows.shape), rows.width + 1
        tables, digest = np.zeros((n_groups, size, size)), np.zeros(rows.shape, np.uint64)
        if centres is not None:
            tables[:, 1:, 0] = centres
        for chunk in rows:
            groups = read_only(np.zeros(chunk.y.shape[1], np.intp)) if chunk.groups is None else chunk.groups
            kernels.rotate_rows(chunk.y, chunk.weights, groups, tables, centres is None)
            chunk.add_to(digest, hash_rows(cls._responses(chunk.y)))
        tables = tables.reshape(*rows.shape, size, size)
        root, steps = tables[..., 1:, 1:].copy(), np.arange(rows.width)
        lengths, root[..., steps, steps] = np.sqrt(diagonal(root)), 1
        root *= lengths[..., None]
        n, offset = tables[..., 0, 0].copy()[()], tables[..., 0, 1:].copy()
        found = cls(n, *split_sum(tables[..., 1:, 0].copy(), offset), digest[()], root)
        if centres is None and (n[..., None] * offset**2 > OUTLYING**2 * found.column_scatter()).any():
            return cls._by_rotations(rows, found.mean)
        return found

    @quietly
    def merge(self, other: Self) -> Self:
        centre, gap = self._merge_centres(other)
        return type(self)(*centre, upper_root(self.root, other.root, gap[..., None, :]))

    @quietly
    def pooled(self) -> Self:
        if len(self.n) == 1:
            return self[0]
        centre, gaps = self._pool_centres()
        return type(self)(*centre, upper_root(self.root.reshape(-1, gaps.shape[-1]), gaps))

    @quietly
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.column_scatter()).all())

    def covariance(self, corrected: bool = False) -> Floats:
        """The maximum likelihood covariance, or the unbiased one. It is NaN where there are too few rows."""
        return self.root.mT @ self.root / np.where(self.n > corrected, self.n - corrected, np.nan)[..., None, None]

    def column_scatter(self) -> Floats:
        """Each column's sum of squares about its mean."""
        return column_squares(self.root)

    def rows_about(self, origin: Floats, weight: Floats) -> Floats:
        """Rows whose Gram matrix is the scatter, plus ``weight`` times the square of the mean less ``origin``."""
        gap = (np.sqrt(weight)[..., None] * self.deviation(origin))[..., None, :]
        return np.concatenate([np.broadcast_to(self.root, gap.shape[:-2] + self.root.shape[-2:]), gap], axis=-2)

    def about(self, origin: Floats) -> Self:
        """The scatter about a known origin, as that of one more row about their own mean: it has as much freedom."""
        root, mean = upper_root(self.rows_about(origin, self.n)), origin + 0 * self.mean
        return type(self)(self.n + 1, mean, 0 * mean, self.digest, root)

    def mapped(self, matrix: Floats, shift: Floats = 0.0) -> Self:
        """The statistic of ``matrix @ row + shift``."""
        root = upper_root(self.root @ matrix.T)
        return type(self)(self.n, self.mean @ matrix.T + shift, self.mean_rest @ matrix.T, self.digest, root)

    def within(self) -> Self:
        """One group that holds the scatter within all the groups, with as many degrees of freedom."""
        n, root = (self.n - 1).sum() + 1, upper_root(self.root.reshape(-1, self.root.shape[-1]))
        magnitude = np.sqrt(self.n / n) @ abs(self.mean) / np.sqrt(len(self.n))  # sets what counts as rounding
        return type(self)(n, magnitude, 0 * magnitude, self.digest.sum(), root).as_groups()

    def column(self, j: int) -> Moments:
        """The moments of one column, with the digest of them all."""
        return Moments(self.n, self.mean[..., j], self.mean_rest[..., j], self.digest, self.column_scatter()[..., j])

    def varies(self) -> Mask:
        """Whether each column's values differ by more than rounding."""
        return np.asarray(np.sqrt(self.column_scatter()) > self.rounding())

    def rounding(self) -> Floats:
        """The length up to which each centred column is rounding error."""
        rounding = ROUNDING * np.sqrt(self.n)[..., None] * np.abs(self.mean)
        return rounding + ROTATION_ERROR * np.sqrt(self.column_scatter()) + np.finfo(float).tiny

    def has_spread(self) -> Mask:
        """Whether each group's rows vary in every column, and in as many directions as their number allows."""
        scaled = self.root / self.rounding()[..., None, :]
        size = scaled.shape[-1]
        result = np.asarray(sum_of_squares(invert_lower(scaled.mT)) < 1 / size)  # which bounds every direction
        if not result.all():
            doubtful, n = scaled[~result], np.asarray(self.n)[~result]
            rank = np.count_nonzero(principal_axes(doubtful, size)[0] > np.sqrt(size), axis=-1)
            result[~result] = (column_squares(doubtful) > 1).all(axis=-1) & (rank >= np.minimum(n - 1, size))
        return result


def _shifted_gram(rows: Rows, origin: Floats) -> tuple[Floats, Floats, Floats]:
    """The weight, and the sums of ``y - origin`` and of its outer product."""
    size, padded = rows.width, rows.width // 3 * 3 + 3
    n, block, gram = 0.0, np.zeros((padded, GRAM_ROWS)), np.zeros((padded, padded))
    for chunk in rows:
        kernels.add_gram(chunk.y, chunk.weights, origin, block, gram)
        n += chunk.y.shape[1] if chunk.weights is None else chunk.weights.sum()
    return n, gram[:size, size], np.where(gram == 0, gram.T, gram)[:size, :size]
