"""The gamma distribution, and the law of a gamma whose rate is itself a gamma."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, anywhere, evaluate_once, quietly
from bayeskit.checks import positive
from bayeskit.distributions.beta import Beta
from bayeskit.distributions.elicitation import solve_positive, stated_interval
from bayeskit.distributions.univariate import Continuous
from bayeskit.lazy import sp, stats
from bayeskit.special import (
    deviance,
    log_beta_pair_remainder,
    log_rising,
    lower_gamma,
    odds_deviance,
    stirling_remainder,
)


class Gamma(Continuous):
    """A density proportional to ``x**(shape - 1) exp(-rate x)``. Its mean is ``shape / rate``.

    Examples
    --------
    >>> print(Gamma(shape=3, rate=2).mean())
    1.5
    """

    _ranks: ClassVar = {"shape": 0, "rate": 0}
    shape: Floats
    rate: Floats

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        self._store(shape=positive("shape", shape), rate=positive("rate", rate))

    @classmethod
    def from_mean(cls, mean: ArrayLike, weight: ArrayLike) -> Self:
        """The prior with this mean rate that is worth ``weight`` units of exposure or waiting time."""
        return cls(positive("mean", mean) * positive("weight", weight), weight)

    @classmethod
    def from_interval(cls, low: float, high: float, prob: float = 0.95) -> Self:
        """The prior that gives ``prob`` to this interval, and half of the rest to each side."""
        low, high, tail = stated_interval(low, high, prob, (0, np.inf))
        shape = solve_positive(
            lambda shape: sp.gammaincc(shape, float(sp.gammaincinv(shape, tail)) * (high / low)) - tail
        )
        return cls(shape, sp.gammaincinv(shape, tail) / low)

    def mean(self) -> Floats:
        return self.shape / self.rate

    @quietly
    def var(self) -> Floats:
        return self.std() ** 2

    def std(self) -> Floats:
        return np.sqrt(self.shape) / self.rate

    def mode(self) -> Floats:
        """The value of highest density."""
        return np.maximum(self.shape - 1, 0) / self.rate

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.gamma(self.shape, scale=1 / self.rate)

    def _log_density(self, x: Floats) -> Floats:
        inside = -deviance(self.shape, self.rate * x) - stirling_remainder(self.shape) - np.log(x)
        return _with_edge(inside, x, self.shape, np.log(self.rate))

    def _cdf(self, x: Floats) -> Floats:
        return lower_gamma(self.shape, self.rate * np.maximum(x, 0))

    def _sf(self, x: Floats) -> Floats:
        return sp.gammaincc(self.shape, self.rate * np.maximum(x, 0))

    def _ppf(self, q: Floats) -> Floats:
        return evaluate_once(sp.gammaincinv, self.shape, q) / self.rate

    def _isf(self, q: Floats) -> Floats:
        return evaluate_once(sp.gammainccinv, self.shape, q) / self.rate

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        # Under a tiny shape most draws underflow. The smallest float still works as a rate.
        np.maximum(generator.standard_gamma(self.shape, len(out)) / self.rate, np.finfo(float).tiny, out=out)


class BetaPrime(Continuous):
    """``scale`` times the odds of a ``Beta(alpha, beta)``: a gamma of shape alpha and rate ``Gamma(beta, scale)``.

    Examples
    --------
    >>> print(BetaPrime(alpha=2, beta=5, scale=6).mean())
    3.0
    """

    _ranks: ClassVar = {"alpha": 0, "beta": 0, "scale": 0}
    alpha: Floats
    beta: Floats
    scale: Floats

    def __init__(self, alpha: ArrayLike, beta: ArrayLike, scale: ArrayLike = 1.0) -> None:
        self._store(alpha=positive("alpha", alpha), beta=positive("beta", beta), scale=positive("scale", scale))

    @quietly
    def mean(self) -> Floats:
        return self.scale * self.alpha / np.maximum(self.beta - 1, 0)

    @quietly
    def var(self) -> Floats:
        spread = (self.alpha + np.maximum(self.beta - 1, 0)) / (self.alpha * np.maximum(self.beta - 2, 0))
        return self.mean() ** 2 * spread

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.betaprime(self.alpha, self.beta, scale=self.scale)

    def _log_density(self, x: Floats) -> Floats:
        alpha, beta = self.alpha, self.beta
        remainder = log_beta_pair_remainder(alpha, beta)
        inside = -odds_deviance(alpha, beta, x / self.scale) - remainder - np.log(x)
        return _with_edge(inside, x, alpha, log_rising(beta, 1.0) - np.log(self.scale))

    def _cdf(self, x: Floats) -> Floats:
        return below_odds(self.alpha, self.beta, np.maximum(x, 0) / self.scale)

    def _sf(self, x: Floats) -> Floats:
        return below_odds(self.beta, self.alpha, self.scale / abs(np.maximum(x, 0)))

    def _ppf(self, q: Floats) -> Floats:
        return self.scale * Beta(self.alpha, self.beta)._ppf(q) / Beta(self.beta, self.alpha)._isf(q)

    def _isf(self, q: Floats) -> Floats:
        return self.scale * Beta(self.alpha, self.beta)._isf(q) / Beta(self.beta, self.alpha)._ppf(q)

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        Gamma(self.beta, self.scale)._draw(generator, out)
        np.divide(generator.standard_gamma(self.alpha, len(out)), out, out=out)


def below_odds(alpha: Floats, beta: Floats, odds: Floats) -> Floats:
    """The probability that a beta has at most these odds, from whichever of x and 1 - x is small, and so exact."""
    alpha, beta, odds = np.broadcast_arrays(alpha, beta, odds)
    result, low = np.empty(odds.shape), odds < 1
    result[low] = sp.betainc(alpha[low], beta[low], odds[low] / (1 + odds[low]))
    result[~low] = sp.betaincc(beta[~low], alpha[~low], 1 / (1 + odds[~low]))
    return result


def _with_edge(inside: Floats, x: Floats, power: Floats, log_height: Floats) -> Floats:
    """Extend a log density that starts as ``x**(power - 1)`` to 0, where for a power of 1 it has this height."""
    if not anywhere((x <= 0) | (x == np.inf)):
        return inside
    return np.select([x == 0, (x < 0) | (x == np.inf)], [sp.xlogy(power - 1, 0.0) + log_height, -np.inf], inside)
