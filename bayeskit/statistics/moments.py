"""The count, mean and scatter of one column."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats, Mask, anywhere, quietly, ratio
from bayeskit.statistics.base import Chunk, Mapped, Rows, Statistic, kernels
from bayeskit.statistics.centred import ROUNDING, Centred, split_sum
from bayeskit.statistics.sums import sums_of


@dataclass(frozen=True, eq=False)
class Moments(Centred):
    """The statistic of the Gaussian family. ``scatter`` is the sum of squares about the mean."""

    scatter: Floats

    @classmethod
    def of(cls, rows: Rows) -> Self:
        if rows.shape:
            return cls(*quietly(_centred_sums)(rows, _grouped_sums))
        n, mean, rest, digest, scatter = _centred_sums(rows, _sums)  # in Python floats, which are quicker
        return cls(np.float64(n), np.float64(mean), np.float64(rest), np.uint64(digest), np.float64(scatter))

    @classmethod
    @quietly
    def of_values(cls, values: Floats) -> Self:
        """The moments along the first axis of an array, in NumPy alone. They have no digest."""
        n = np.full(values.shape[1:], float(len(values)))[()]
        origin = ratio(values.sum(axis=0), n)
        shifted = values - origin
        offset = ratio(shifted.sum(axis=0), n)
        scatter = abs(np.einsum("i...,i...->...", shifted, shifted) - n * offset * offset)
        return cls(n, *split_sum(origin, offset), np.uint64(0), scatter)

    @quietly
    def variance(self, corrected: bool = False) -> Floats:
        """The maximum likelihood variance, or the unbiased one. It is NaN where there are too few rows."""
        return self.scatter / np.where(self.n > corrected, self.n - corrected, np.nan)[()]

    @quietly
    def merge(self, other: Self) -> Self:
        centre, gap = self._merge_centres(other)
        return type(self)(*centre, self.scatter + other.scatter + gap * gap)

    @quietly
    def pooled(self) -> Self:
        centre, gaps = self._pool_centres()
        return type(self)(*centre, np.sum(self.scatter + gaps * gaps))

    def is_finite(self) -> bool:
        return math.isfinite(self.scatter.max(initial=0) if self.scatter.ndim else self.scatter)

    def scatter_about(self, origin: Floats, weight: Floats) -> Floats:
        """The scatter, plus ``weight`` times the square of the mean less ``origin``: for n, the squares about it."""
        deviation = self.deviation(origin)
        return self.scatter + weight * deviation * deviation

    def has_spread(self) -> Mask:
        """Whether each group's values differ by more than rounding."""
        return np.asarray(np.sqrt(ratio(self.scatter, self.n)) > ROUNDING * np.abs(self.mean))


def _centred_sums(rows: Rows, shifted_sums: Callable[[Rows, Floats], tuple[Floats, ...]]) -> tuple[Floats, ...]:
    # Sums about the first value take one pass. Where that value was an outlier they cancel, and a second pass about
    # the mean repairs them. Short sums have less rounding to magnify, so they may cancel more.
    origin = None
    for _ in range(2):
        origin, n, first, second, digest = shifted_sums(rows, origin)
        offset = ratio(first, n)
        scatter = second - offset * first
        origin, rest = split_sum(origin, offset)
        if not anywhere((second > 16 * scatter) & (second * (n + 1e3) > 1e7 * scatter)):
            break
    return n, origin, rest, digest, abs(scatter)


def _sums(rows: Rows, origin: float | None) -> tuple[Floats, ...]:
    n, first, second, digest = 0.0, 0.0, 0.0, 0
    for chunk in rows:
        if origin is None:
            origin = chunk.y.item(0)
        sums = kernels.shifted_sums(chunk.y, chunk.weights, origin)
        n, first, second, digest = n + sums[0], first + sums[1], second + sums[2], digest + sums[3]
    return origin or 0.0, n, first, second, digest % 2**64


def _grouped_sums(rows: Rows, origin: Array | None) -> tuple[Floats, ...]:
    table = np.zeros((*rows.shape, 5))  # side by side, so that a row touches one or two cache lines
    bits = table.view(np.uint64)
    if origin is not None:
        table[:, 0] = origin
    for chunk in rows:
        assert chunk.groups is not None
        kernels.grouped_shifted_sums(chunk.y, chunk.weights, chunk.groups, table, bits, origin is None)
    return table[:, 0], table[:, 1].copy(), table[:, 2], table[:, 3], bits[:, 4].copy()


@dataclass(frozen=True, eq=False)
class Measurements(Statistic):
    """The statistic of values with known variances, which the rows give as the extra column ``variance``."""

    weighted: Moments  # each row weighs its precision
    log_variance: Floats  # summed over the rows
    digest: Array

    @classmethod
    def of(cls, rows: Rows) -> Self:
        n, digest, log_variance = sums_of(rows, 1, lambda chunk: [chunk.y, np.log(chunk.extras["variance"])])
        return cls(n, Moments.of(Mapped(rows, _by_precision)), log_variance, digest)

    @classmethod
    @quietly
    def with_variance(cls, moments: Moments, variance: float) -> Self:
        """The statistic of rows that all have the same variance."""
        n, digest = moments.n, moments.digest
        weighted = Moments(n / variance, moments.mean, moments.mean_rest, digest, moments.scatter / variance)
        return cls(n, weighted, n * np.log(variance), digest)

    def merge(self, other: Self) -> Self:
        weighted, digest = self.weighted.merge(other.weighted), np.add(self.digest, other.digest)
        return type(self)(self.n + other.n, weighted, self.log_variance + other.log_variance, digest)

    def is_finite(self) -> bool:
        return self.weighted.is_finite()


def _by_precision(chunk: Chunk) -> Chunk:
    return chunk._replace(weights=(1.0 if chunk.weights is None else chunk.weights) / chunk.extras["variance"])
