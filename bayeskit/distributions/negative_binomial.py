"""Failures before a number of successes, with a known or a beta-distributed probability."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, evaluate_once, pairs, quietly
from bayeskit.checks import non_negative, positive, probability
from bayeskit.distributions.beta_binomial import SUMMED_UP_TO, probability_below, summed_cdf
from bayeskit.distributions.gamma import BetaPrime, below_odds
from bayeskit.distributions.poisson import MixedPoisson
from bayeskit.lazy import stats
from bayeskit.special import log_negative_binomial_peak, log_occam_factor, odds_deviance


class NegativeBinomial(MixedPoisson):
    """The failures before the ``r``-th success, in trials of probability ``p``; or a Poisson count of gamma rate.

    ``r`` need not be whole. For ``r=1`` this is the geometric distribution on 0, 1, ...

    Examples
    --------
    >>> print(NegativeBinomial(r=2, p=0.25).mean())
    6.0
    """

    _ranks: ClassVar = {"r": 0, "p": 0, "_odds": 0}
    r: Floats
    p: Floats
    _odds: Floats  # of a failure

    def __init__(self, r: ArrayLike, p: ArrayLike) -> None:
        hit = positive("p", probability("p", p))
        self._store(r=positive("r", r), p=hit, _odds=(1 - hit) / hit)

    @classmethod
    def from_odds(cls, r: ArrayLike, odds: ArrayLike) -> Self:
        """Make the law from the odds of a failure, which keeps their digits where ``p`` is near 1."""
        against, law = non_negative("odds", odds), object.__new__(cls)
        law._store(r=positive("r", r), p=1 / (1 + against), _odds=against)
        return law

    def mean(self) -> Floats:
        return self.r * self._odds

    def var(self) -> Floats:
        return self.mean() * (1 + self._odds)

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.nbinom(self.r, self.p)

    def _log_probability(self, k: Floats) -> Floats:
        return log_negative_binomial_peak(k, self.r) - odds_deviance(k, self.r, self._odds)

    def _tail(self, k: Floats, upper: bool) -> Floats:
        return below_odds(k + 1, self.r, self._odds) if upper else below_odds(self.r, k + 1, 1 / self._odds)

    def _draw_rates(self, generator: np.random.Generator, n: int) -> Array:
        return np.asarray(generator.standard_gamma(self.r, n) * self._odds)


class BetaNegativeBinomial(MixedPoisson):
    """The failures before the ``r``-th success, in trials that share one probability from ``Beta(alpha, beta)``.

    Examples
    --------
    >>> print(BetaNegativeBinomial(r=2, alpha=4, beta=6).mean())
    4.0
    """

    _ranks: ClassVar = {"r": 0, "alpha": 0, "beta": 0}
    r: Floats
    alpha: Floats
    beta: Floats

    def __init__(self, r: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._store(r=positive("r", r), alpha=positive("alpha", alpha), beta=positive("beta", beta))

    def mean(self) -> Floats:
        return self.r * self._odds().mean()

    @quietly
    def var(self) -> Floats:
        odds = self._odds()
        return self.mean() * (1 + odds.mean()) + self.r * (1 + self.r) * odds.var()

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution, which needs a whole ``r``."""
        return stats.betanbinom(self.r, self.alpha, self.beta)

    def _odds(self) -> BetaPrime:
        return BetaPrime(self.beta, self.alpha)

    def _log_probability(self, k: Floats) -> Floats:
        return log_negative_binomial_peak(k, self.r) + log_occam_factor(pairs(self.alpha, self.beta), pairs(self.r, k))

    def _tail(self, k: Floats, upper: bool) -> Floats:
        result, columns, few = np.zeros(len(k)), (k, self.r, self.alpha, self.beta), k <= SUMMED_UP_TO
        below = evaluate_once(_summed_cdf, *(column[few] for column in columns), block=512)
        result[few] = 1 - below if upper else below
        rest = ~few | (upper & (result < 1e-4))
        # There are k failures or fewer when p lies above a Beta(r, k + 1).
        laws = (self.alpha, self.beta, self.r, k + 1) if upper else (self.r, k + 1, self.alpha, self.beta)
        result[rest] = evaluate_once(probability_below, *(column[rest] for column in laws), block=512)
        return result

    def _draw_rates(self, generator: np.random.Generator, n: int) -> Array:
        self._odds()._draw(generator, odds := np.empty(n))
        return generator.standard_gamma(self.r, n) * odds


def _summed_cdf(k: Floats, r: Floats, alpha: Floats, beta: Floats) -> Floats:
    first = BetaNegativeBinomial(r, alpha, beta).logpmf(0)
    return summed_cdf(k, first, lambda j: (r + j) / (j + 1) * (beta + j) / (alpha + beta + r + j))
