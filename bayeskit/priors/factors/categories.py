"""Probabilities of several categories, from a Dirichlet population."""

import numpy as np

from bayeskit.arrays import Floats, Ints, in_blocks, total
from bayeskit.integrals import Integral, over_spread
from bayeskit.lazy import sp
from bayeskit.priors.factors.blocks import block_sums, contrasted
from bayeskit.priors.factors.rates import of_proportions
from bayeskit.priors.populations import rising_sums
from bayeskit.special import log_rising, stirling_remainder
from bayeskit.statistics.condensed import Condensed

MOST_STEPS = 50
SETTLED = 1e-7  # the log likelihood that a further step of Newton's method might gain
ASYMPTOTIC = 1e5  # from which digamma(x) - log(x) is -1 / 2x


def of_categories(counts: Floats, blocks: Ints, scale: float) -> Integral:
    """For probabilities (groups x categories) that differ. Categories that a block never has play no part.

    The spread is the sd between groups of the log odds of two random rows' categories, as it is for two categories.
    """
    if (seen := counts.any(axis=0)).sum() == 2:
        first, second = counts[:, seen].T
        return of_proportions(first, second, blocks, scale)
    is_mixed = np.count_nonzero(block_sums(blocks, counts), axis=1) > 1
    blocks, counts = contrasted(blocks, counts.any(axis=1) & is_mixed[blocks], counts)
    if not len(blocks):
        return Integral()
    population = _Population(counts, blocks)
    return over_spread(lambda s: population.score(s)[0], block_sums(blocks, total(counts)), scale, population.score)


class _Population:
    """Integrates out each block's mean probabilities, flat in their log odds, by Laplace's method.

    Each category's factor is matched by a gamma kernel in place of a normal one. That is exact for a small spread,
    for a large one, and for a category seen once. A cell is a category that occurs in a block.
    """

    def __init__(self, counts: Floats, blocks: Ints) -> None:
        pooled = block_sums(blocks, counts)
        self.blocks, _ = cells = np.nonzero(pooled)
        self.starts, self.totals = np.flatnonzero(np.diff(self.blocks, prepend=-1)), pooled[cells]
        numbers, (groups, categories) = (np.cumsum(pooled > 0) - 1).reshape(pooled.shape), np.nonzero(counts)
        self.counts = Condensed.of(counts[groups, categories], numbers[blocks[groups], categories])
        self.trials, trials = rising_sums(total(counts), blocks), total(pooled)
        self.shares = self.totals / trials[self.blocks]
        diversity = self._by_block(self.shares * (trials[self.blocks] - self.totals)) / trials
        self.unit_weights = 2 * (np.count_nonzero(pooled, axis=1) - 1) / diversity  # of a Dirichlet whose spread is 1

    def score(self, s: Floats) -> tuple[Floats, Floats]:
        """The log likelihood of each log spread, and a bound on the error of Laplace's method."""
        logs, errors = in_blocks(self._score, len(self.counts.values), s[:, None]).T
        return logs, errors

    def _score(self, s: Floats) -> Floats:
        weights = self.unit_weights * np.exp(-2 * s)
        alpha, shapes = self._mode(weights)
        joint = 1 / self._by_block((alpha / weights[:, self.blocks]) ** 2 / shapes)  # the shape of the kernels' sum
        logs = total(self.counts.sums(log_rising, alpha) + stirling_remainder(shapes))
        logs -= total(self.trials(weights) + stirling_remainder(joint))
        # The next term of Laplace's expansion is under this, and vanishes with the spread.
        errors = (1 / shapes - 1 / self.totals) * (0.5 + 1 / self.totals)
        return np.column_stack([logs, total(errors)])

    def _mode(self, weights: Floats) -> tuple[Floats, Floats]:
        """The best Dirichlet with these sums of alpha, by Newton's method in log alpha; and each kernel's shape."""
        alpha = weights[:, self.blocks] * self.shares
        for _ in range(MOST_STEPS):
            slopes, shapes = self.counts.sums(_slope, alpha), self.counts.sums(_shape, alpha)
            # At the mode each slope is the same multiple of its alpha.
            misses, reach = np.log(slopes / alpha), slopes / shapes
            misses -= (self._by_block(alpha * reach * misses) / self._by_block(alpha * reach))[:, self.blocks]
            if total(shapes * (reach * misses) ** 2).max() < SETTLED:
                break
            alpha = alpha * np.exp(np.clip(reach * misses, -2, 2))
            alpha *= (weights / self._by_block(alpha))[:, self.blocks]
        return alpha, shapes

    def _by_block(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)


def _slope(alpha: Floats, count: Floats) -> Floats:
    """The derivative of ``log_rising(alpha, count)`` in log alpha."""

    def remainder(x: Floats) -> Floats:
        near = np.minimum(x, ASYMPTOTIC)
        return (sp.digamma(near) - np.log(near)) * (near / x)

    return alpha * (np.log1p(count / alpha) + (remainder(alpha + count) - remainder(alpha)))


def _shape(alpha: Floats, count: Floats) -> Floats:
    """That less the second derivative: the sum of ``(alpha / (alpha + i))**2`` below the count, to 1%."""
    return 1 + alpha / (alpha + 0.5) * alpha / (alpha + count - 0.5) * (count - 1)
