"""Waiting times, some perhaps cut short; and the largest of some values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats
from bayeskit.statistics.base import Chunk, Rows, Statistic, kernels
from bayeskit.statistics.sums import sums_of


@dataclass(frozen=True, eq=False)
class Waits(Statistic):
    """The statistic of a likelihood ``exp(constant) rate**events exp(-rate time)``."""

    digest: Array
    events: Floats
    time: Floats
    constant: Floats

    @classmethod
    def of(cls, rows: Rows, clock: Callable[[Array], tuple[Array, Array]] | None = None, events: float = 1.0) -> Self:
        """Summarise rows, which the extra column ``observed`` may mark as censored.

        ``clock`` gives each value's time and constant, unless those are the value and 0. An observed row counts as so
        many ``events``.
        """
        is_censored = "observed" in rows.extras

        def terms(chunk: Chunk) -> list[Array]:
            time, *constant = (chunk.y,) if clock is None else clock(chunk.y)
            if not is_censored:
                return [chunk.y, time, *constant]
            observed = chunk.extras["observed"]
            # A censored value is other data than the same value observed, so it is hashed as a negative one.
            marked = np.copysign(chunk.y + (1 - observed) * np.finfo(float).tiny, observed - 0.5)
            return [marked, time, *(term * observed for term in constant), observed]

        n, digest, time, *rest = sums_of(rows, 1 + (clock is not None) + is_censored, terms, floor=0)
        return cls(n, digest, events * (rest[-1] if is_censored else n), time, 0 * n if clock is None else rest[0])

    def merge(self, other: Self) -> Self:
        with np.errstate(over="ignore"):
            return type(self)(*map(np.add, vars(self).values(), vars(other).values()))

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.time).all() and np.isfinite(self.constant).all())


@dataclass(frozen=True, eq=False)
class Maximum(Statistic):
    """The statistic of values that are 0 or more and have an unknown bound."""

    digest: Array
    maximum: Floats

    @classmethod
    def of(cls, rows: Rows) -> Self:
        maximum = np.zeros(rows.shape)

        def terms(chunk: Chunk) -> list[Array]:
            if chunk.groups is None:
                np.maximum(maximum, chunk.y.max(), out=maximum)
            else:
                kernels.grouped_maxima(chunk.y, chunk.groups, maximum)
            return [chunk.y, chunk.y]

        n, digest, total = sums_of(rows, 1, terms, floor=0)
        return cls(n, digest, np.where(np.isnan(total), np.nan, maximum)[()])

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.maximum).all())

    def merge(self, other: Self) -> Self:
        return type(self)(self.n + other.n, np.add(self.digest, other.digest), np.maximum(self.maximum, other.maximum))
