"""Successes in a fixed number of trials, with a known probability."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats
from bayeskit.checks import count, positive, probability
from bayeskit.distributions.discrete import Discrete
from bayeskit.distributions.quantiles import TIE
from bayeskit.lazy import sp, stats
from bayeskit.special import binomial_deviance, log_binomial_peak


class Successes(Discrete):
    """The law of a count from 0 to ``trials``."""

    trials: Floats

    @abstractmethod
    def _draw_probability(self, generator: np.random.Generator, n: int) -> Floats:
        """The probability of success for each of n draws."""

    def _largest(self) -> Floats:
        return self.trials

    def _draw_directly(self, generator: np.random.Generator, n: int) -> Array:
        return generator.binomial(self.trials.astype(np.int64), self._draw_probability(generator, n), n)


class Binomial(Successes):
    """The number of successes in ``trials`` independent trials of probability ``p``.

    Examples
    --------
    >>> print(Binomial(trials=4, p=0.5).pmf(2).round(6))
    0.375
    """

    _ranks: ClassVar = {"trials": 0, "p": 0}
    p: Floats

    def __init__(self, trials: ArrayLike, p: ArrayLike) -> None:
        self._store(trials=count("trials", trials), p=probability("p", p))

    def mean(self) -> Floats:
        return self.trials * self.p

    def var(self) -> Floats:
        return self.trials * self.p * (1 - self.p)

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.binom(self.trials.astype(np.int64), self.p)

    def _log_probability(self, k: Floats) -> Floats:
        return log_binomial_peak(k, self.trials - k) - binomial_deviance(k, self.trials - k, self.p)

    def _tail(self, k: Floats, upper: bool) -> Floats:
        return (sp.betainc if upper else sp.betaincc)(k + 1, self.trials - k, self.p)

    def _draw_probability(self, generator: np.random.Generator, n: int) -> Floats:
        return self.p


class Bernoulli(Discrete):
    """1 with probability ``p``, and otherwise 0.

    Examples
    --------
    >>> Bernoulli(0.25).pmf([0, 1])
    array([0.75, 0.25])
    """

    _ranks: ClassVar = {"p": 0, "_miss": 0}
    p: Floats
    _miss: Floats  # 1 - p

    def __init__(self, p: ArrayLike) -> None:
        hit = probability("p", p)
        self._store(p=hit, _miss=1 - hit)

    @classmethod
    def from_odds(cls, successes: ArrayLike, failures: ArrayLike) -> Self:
        """Make the law from the two sides of its odds, which keeps the digits of a failure that is very rare."""
        hit, miss, law = positive("successes", successes), positive("failures", failures), object.__new__(cls)
        law._store(p=hit / (hit + miss), _miss=miss / (hit + miss))
        return law

    def mean(self) -> Floats:
        return self.p

    def var(self) -> Floats:
        return self.p * self._miss

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.bernoulli(self.p)

    def _log_probability(self, k: Floats) -> Floats:
        return np.where(k, np.log(self.p), np.where(self.p < 0.5, np.log1p(-self.p), np.log(self._miss)))

    def _largest(self) -> Floats:
        return 1.0

    def _tail(self, k: Floats, upper: bool) -> Floats:
        return self.p if upper else self._miss

    def _ppf(self, q: Floats) -> Floats:
        return ((q * TIE > self._miss) | ((q == 1) & (self.p > 0))) * 1.0

    def _draw_directly(self, generator: np.random.Generator, n: int) -> Array:
        return np.less(generator.random(n), self.p)
