"""How often each category occurred."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from bayeskit.arrays import Array, Floats, Ints, quietly, total
from bayeskit.checks import LARGEST_COUNT
from bayeskit.special import (
    deviance,
    log_factorial_remainder,
    multinomial_deviance,
    pooling_loss,
    proportions,
)
from bayeskit.statistics.base import Chunk, Dispersion, Mapped, Rows, Statistic, kernels
from bayeskit.statistics.dispersion import Products
from bayeskit.statistics.signature import Signature, hash_rows

FEW_BYTES = 32  # of a row, times the categories, up to which a vectorised pass for each beats a tally


@dataclass(frozen=True, eq=False)
class Tally(Statistic):
    """The statistic of rows that hold one outcome each. ``counts`` has the categories on its last axis."""

    counts: Floats

    @classmethod
    def of(cls, rows: Rows) -> Self:
        counts = np.zeros((*rows.shape, rows.width))
        for chunk in rows:
            is_plain, valid = chunk.weights is None and chunk.groups is None, True
            if is_plain and chunk.y.dtype == bool:
                counts += [len(chunk.y) - (hits := np.count_nonzero(chunk.y)), hits]
            elif is_plain and rows.width * chunk.y.itemsize <= FEW_BYTES:
                found = [np.count_nonzero(chunk.y == label) for label in np.arange(rows.width).astype(chunk.y.dtype)]
                counts += found
                valid = sum(found) == len(chunk.y)
            else:
                valid = kernels.tally(chunk.y, chunk.weights, chunk.groups, np.atleast_2d(counts))
            if not valid:
                counts[...] = np.nan
                break
        return cls(total(counts), counts)

    def is_finite(self) -> bool:
        return not np.isnan(self.n).any()

    def merge(self, other: Self) -> Self:
        return type(self)(self.n + other.n, self.counts + other.counts)

    def pooled(self) -> Self:
        return self.map(lambda field: np.einsum("g...->...", field))

    def tallies(self) -> tuple[Floats, ...]:
        """All that the likelihood depends on, besides `log_peak`."""
        return tuple(self.counts.T)

    def log_peak(self) -> Floats:
        """The highest log likelihood that any probabilities give these rows."""
        # log(n / count) as log1p, because a share near 1 has lost the digits that its logarithm needs.
        others = self.n[..., None] - self.counts
        return -total(self.counts * np.log1p(others / np.maximum(self.counts, 1)))

    def log_likelihood(self, p: Floats) -> Floats:
        """The log likelihood of each group's rows under the probabilities ``p``."""
        return self.log_peak() - multinomial_deviance(self.counts, p)

    @quietly
    def shares(self) -> Floats:
        """The maximum likelihood probabilities. They are NaN where there are no trials."""
        return self.counts / total(self.counts)[..., None]

    def totals(self) -> Floats:
        """Each category's count over all the groups."""
        return np.atleast_2d(self.counts).sum(axis=0)

    def spread_categories(self, positions: Ints, width: int) -> Self:
        """Place these categories among ``width``, the rest of them empty."""
        counts = np.zeros((*self.counts.shape[:-1], width))
        counts[..., positions] = self.counts
        return replace(self, counts=counts)

    def signature(self, labels: Sequence[Hashable] | None) -> Signature:
        """Describe the responses, given the labels of the categories where those mean something."""
        totals = self.totals()
        descriptions: dict[str, Hashable] = {}
        if labels is not None and all(isinstance(label, Real) for label in labels):
            hashes = hash_rows(np.array([labels], float))
            descriptions |= Signature.of_values(hashes * totals.astype(np.uint64)).descriptions
        elif labels is not None:
            descriptions["labels"] = frozenset(pair for pair in zip(labels, totals, strict=True) if pair[1])
        return Signature(descriptions | {"frequencies": self._frequencies()})

    def _frequencies(self) -> Hashable:
        totals = self.totals()
        return np.sort(np.minimum(totals[totals > 0], LARGEST_COUNT)).tobytes()  # larger sums are rounded


@dataclass(frozen=True, eq=False)
class Counts(Tally):
    """The statistic of rows that hold a count for each category.

    It keeps the peak of the log likelihood, not the sum of the log multinomial coefficients. With 1e12 trials that sum
    is near 1e12 and cancels against the rest of the evidence; the peak is small.
    """

    peak: Floats
    digest: Array
    products: Products

    @classmethod
    def of(cls, rows: Rows) -> Self:
        n, peak, digest = np.zeros(rows.shape), np.zeros(rows.shape), np.zeros(rows.shape, np.uint64)
        for chunk in rows:
            y = _count_vectors(chunk)
            chunk.add_to(n, np.ones(y.shape[1]))
            chunk.add_to(digest, hash_rows(y))
        products = Products.of(Mapped(rows, lambda chunk: chunk._replace(y=_count_vectors(chunk))))
        counts = products.counts
        p = np.ascontiguousarray(proportions(counts).T)
        for chunk in rows:
            y = _count_vectors(chunk)
            trials, shared = y.sum(axis=0), p[:, None] if chunk.groups is None else p.take(chunk.groups, axis=1)
            losses = log_factorial_remainder(y) + deviance(y, trials * shared)
            chunk.add_to(peak, log_factorial_remainder(trials) - losses.sum(axis=0))
        return cls(n[()], counts, peak[()], digest[()], products)

    @quietly
    def merge(self, other: Self) -> Self:
        peak = self.peak + other.peak - pooling_loss(self.counts, other.counts)
        digest, products = np.add(self.digest, other.digest), self.products.merge(other.products)
        return type(self)(self.n + other.n, self.counts + other.counts, peak, digest, products)

    @quietly
    def dispersion(self) -> Dispersion | None:
        """How much more the rows vary than multinomial ones."""
        shares = self.products.rates()
        return self.products.against(total(shares * (1 - shares)))

    def pooled(self) -> Self:
        return replace(super().pooled(), peak=self.log_likelihood(proportions(self.totals())).sum())

    def log_peak(self) -> Floats:
        return self.peak

    def is_one_hot(self) -> bool:
        """Whether every row held a single outcome."""
        one_hot = hash_rows(np.eye(self.counts.shape[-1], 1))  # hashes ignore the order of the components
        return bool(np.sum(self.digest) == (one_hot * np.uint64(int(np.sum(self.n)) % 2**64))[0])

    def signature(self, labels: Sequence[Hashable] | None) -> Signature:
        if self.is_one_hot():
            return super().signature(labels)
        return Signature({"counts": (int(np.sum(self.digest)), self._frequencies())})


def _count_vectors(chunk: Chunk) -> Array:
    """The counts as categories x rows. Successes with an extra column ``trials`` are the second of two categories."""
    return chunk.y if chunk.y.ndim == 2 else np.stack([chunk.extras["trials"] - chunk.y, chunk.y])
