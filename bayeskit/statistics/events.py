"""Counts of events, each over some exposure."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats, anywhere, quietly, ratio
from bayeskit.special import deviance, log_factorial_remainder, log_negative_binomial_peak, odds_deviance
from bayeskit.statistics.base import Chunk, Dispersion, Rows, Statistic, kernels
from bayeskit.statistics.dispersion import Products
from bayeskit.statistics.sums import columns_of, sums_of

MOST_CANCELLED = 1e3  # times the result


@dataclass(frozen=True, eq=False)
class Events(Statistic):
    """The totals of the counts and exposures, and the highest log likelihood that any one rate gives the rows.

    The sum of the log factorials would cancel against the rest of the evidence; the ``peak`` is small.
    """

    digest: Array
    count: Floats
    exposure: Floats
    peak: Floats
    products: Products

    @staticmethod
    @abstractmethod
    def _own_peak(count: Floats, exposure: Floats) -> Floats:
        """The log probability of a count under its own rate."""

    @staticmethod
    @abstractmethod
    def _loss(count: Floats, exposure: Floats, rate: Floats) -> Floats:
        """How much of that it loses under another."""

    @classmethod
    @quietly
    def of(cls, rows: Rows, exposure: float = 1.0) -> Self:
        """Summarise rows that have this exposure, unless they have a column of them."""
        # One pass scores the rows under a guess at the rate. Where that was far out, another uses each group's own.
        first = next(iter(rows), None)
        guess = 1.0 if first is None else (first.y[:999].mean() + 1e-3) / np.mean(_exposures(first, exposure, 999))
        rate, has_column = guess if guess < np.inf else 1.0, "exposure" in rows.extras
        for _ in range(2):
            sums = None if has_column or first is None or np.ndim(rate) else cls._looked_up(rows, first, exposure, rate)
            n, digest, count, score, squares, *exposed = sums or sums_of(
                rows, 6 if has_column else 3, partial(cls._terms, exposure, rate)
            )
            exposures, cross, size_squares = exposed or (n * exposure, count * exposure, n * exposure * exposure)
            gain = cls._loss(count, exposures, rate)
            if not anywhere(gain > MOST_CANCELLED * (1 + abs(score + gain))):
                break
            rate = ratio(count, exposures)
        products = Products.capped(
            exposures, np.expand_dims(count, -1), np.expand_dims(cross, -1), squares, size_squares
        )
        return cls(n, digest, count, exposures, score + gain, products)

    @classmethod
    def _looked_up(cls, rows: Rows, first: Chunk, exposure: float, rate: float) -> tuple[Floats, ...] | None:
        """The same sums through a table of scores, unless the counts are too large for one."""
        if (size := 8 << int(first.y[:999].max()).bit_length()) > 2 * len(first.y):
            return None
        outcomes, table = np.arange(float(size)), np.zeros((*rows.shape, 5))
        scores = cls._own_peak(outcomes, exposure) - cls._loss(outcomes, exposure, rate)
        fit = (kernels.count_sums(chunk.y, chunk.weights, chunk.groups, scores, np.atleast_2d(table)) for chunk in rows)
        return columns_of(table) if all(fit) else None

    @classmethod
    def _terms(cls, exposure: float, rate: Floats, chunk: Chunk) -> list[Array]:
        counts, exposures = chunk.y.astype(float, copy=False), chunk.extras.get("exposure", exposure)
        rates = rate.take(chunk.groups) if np.ndim(rate) else rate
        scores = cls._own_peak(counts, exposures) - cls._loss(counts, exposures, rates)
        of_exposures: list[Floats] = (
            [exposures, counts * exposures, exposures * exposures] if np.ndim(exposures) else []
        )
        return [counts, counts, scores, counts * counts, *of_exposures]

    def tallies(self) -> tuple[Floats, ...]:
        """All that the likelihood depends on, besides `log_peak`."""
        return self.count, self.exposure

    def log_peak(self) -> Floats:
        """The highest log likelihood."""
        return self.peak

    def log_likelihood(self, rate: Floats) -> Floats:
        """The log likelihood of each group's rows under a rate."""
        return self.peak - self._loss(self.count, self.exposure, rate)

    @quietly
    def merge(self, other: Self) -> Self:
        count, exposure = self.count + other.count, self.exposure + other.exposure
        peak = self.log_likelihood(ratio(count, exposure)) + other.log_likelihood(ratio(count, exposure))
        digest, products = np.add(self.digest, other.digest), self.products.merge(other.products)
        return type(self)(self.n + other.n, digest, count, exposure, peak, products)

    @quietly
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.peak + self.exposure).all())


class PoissonCounts(Events):
    """The statistic of Poisson counts."""

    @staticmethod
    def _own_peak(count: Floats, exposure: Floats) -> Floats:
        return -log_factorial_remainder(count)

    @staticmethod
    def _loss(count: Floats, exposure: Floats, rate: Floats) -> Floats:
        return deviance(count, exposure * rate)

    @quietly
    def dispersion(self) -> Dispersion | None:
        return self.products.against(self.products.rates()[..., 0])


class Failures(Events):
    """The statistic of negative binomial counts. The exposure is the successes, and the rate the odds of a failure."""

    @staticmethod
    def _own_peak(count: Floats, exposure: Floats) -> Floats:
        return log_negative_binomial_peak(count, exposure)

    @staticmethod
    def _loss(count: Floats, exposure: Floats, rate: Floats) -> Floats:
        return odds_deviance(count, exposure, rate)

    @quietly
    def dispersion(self) -> Dispersion | None:
        odds = self.products.rates()[..., 0]
        return self.products.against(odds * (1 + odds), shape=self.exposure / self.n)


def _exposures(chunk: Chunk, exposure: float, most: int) -> Floats:
    return chunk.extras["exposure"][:most] if "exposure" in chunk.extras else exposure
