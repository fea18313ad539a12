"""The beta distribution, and the Dirichlet that extends it to more than two shares."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, anywhere, evaluate_once, others, pairs, quietly, total
from bayeskit.checks import positive, probability, vector
from bayeskit.distributions import quantiles
from bayeskit.distributions.base import Density
from bayeskit.distributions.elicitation import solve_positive, stated_interval
from bayeskit.distributions.expectation import over_normal_vectors
from bayeskit.distributions.multivariate import Multivariate
from bayeskit.distributions.univariate import Continuous
from bayeskit.functions import UserFunction
from bayeskit.lazy import sp, stats
from bayeskit.special import (
    binomial_deviance,
    log_beta_pair_remainder,
    log_beta_remainder,
    multinomial_deviance,
    proportions,
)


class Beta(Continuous):
    """The law on [0, 1] with a density proportional to ``x**(alpha - 1) (1 - x)**(beta - 1)``.

    Examples
    --------
    >>> print(Beta(alpha=2, beta=6).mean())
    0.25
    """

    _ranks: ClassVar = {"alpha": 0, "beta": 0}
    alpha: Floats
    beta: Floats

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._store(alpha=positive("alpha", alpha), beta=positive("beta", beta))

    @classmethod
    def from_mean(cls, mean: ArrayLike, weight: ArrayLike) -> Self:
        """The prior with this mean that is worth ``weight`` trials."""
        share, trials = probability("mean", mean), positive("weight", weight)
        return cls(share * trials, (1 - share) * trials)

    @classmethod
    def from_interval(cls, low: float, high: float, prob: float = 0.95) -> Self:
        """The prior that gives ``prob`` to this interval, and half of the rest to each side.

        Examples
        --------
        >>> Beta.from_interval(0.02, 0.06, prob=0.9)
        Beta(alpha=9.05901, beta=230.51)
        """
        low, high, tail = stated_interval(low, high, prob, (0, 1))

        def beta_for(alpha: float) -> float:
            return solve_positive(
                lambda beta: sp.betainc(alpha, beta, low) - tail, least=1e-30, most=1e3 * (alpha + 1) / low
            )

        alpha = solve_positive(
            lambda alpha: sp.betaincc(alpha, beta_for(alpha), high) - tail, most=max(1e12 * low, 1e4)
        )
        return cls(alpha, beta_for(alpha))

    def mean(self) -> Floats:
        return self.alpha / (self.alpha + self.beta)

    def var(self) -> Floats:
        weight = self.alpha + self.beta
        return (self.alpha / weight) * (self.beta / weight) / (weight + 1)

    def mode(self) -> Floats:
        """The value of highest density, or ``nan`` for a flat or U-shaped law."""
        return _mode(pairs(self.alpha, self.beta))[..., 0][()]

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.beta(self.alpha, self.beta)

    def _log_density(self, x: Floats) -> Floats:
        alpha, beta = self.alpha, self.beta
        if anywhere((x <= 0) | (x >= 1)):
            return _log_density(pairs(alpha, beta), pairs(x, 1 - x))
        remainder = log_beta_pair_remainder(alpha, beta)
        return -binomial_deviance(alpha, beta, x) - remainder - np.log(x * (1 - x))

    def _cdf(self, x: Floats) -> Floats:
        return sp.betainc(self.alpha, self.beta, np.clip(x, 0, 1))

    def _sf(self, x: Floats) -> Floats:
        return sp.betaincc(self.alpha, self.beta, np.clip(x, 0, 1))

    def _ppf(self, q: Floats) -> Floats:
        return evaluate_once(_quantile, self.alpha, self.beta, q)

    def _isf(self, q: Floats) -> Floats:
        return evaluate_once(partial(_quantile, upper=True), self.alpha, self.beta, q)

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:] = draw_shares(generator, pairs(self.alpha, self.beta), len(out))[:, 0]


class Dirichlet(Multivariate, Density):
    """The law of shares that sum to 1, with a density proportional to ``prod(x**(alpha - 1))``.

    Examples
    --------
    >>> Dirichlet([1, 2, 5]).mean()
    array([0.125, 0.25 , 0.625])
    """

    _ranks: ClassVar = {"alpha": 1}
    alpha: Floats

    def __init__(self, alpha: ArrayLike, labels: Iterable[Hashable] | None = None) -> None:
        self._store(alpha=vector("alpha", positive("alpha", alpha)))
        self._describe_event(self.alpha.shape[-1:], labels, alpha)

    def marginals(self) -> Beta:
        return Beta(self.alpha, others(self.alpha))

    def mean(self) -> Floats:
        return proportions(self.alpha)

    def mode(self) -> Floats:
        """The shares of highest density, or ``nan`` where several corners or faces tie."""
        return _mode(self.alpha)

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.dirichlet(self.alpha)

    def _log_density(self, x: Floats) -> Floats:
        return np.where(abs(total(x) - 1) > 1e-9, -np.inf, _log_density(self.alpha, x))

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:] = draw_shares(generator, self.alpha, len(out))

    def _expect(self, g: UserFunction) -> Floats:
        return self._each_law(lambda law: over_normal_vectors(g, law._at_scores, len(law.alpha) - 1))

    def _at_scores(self, z: Floats) -> Floats:
        # Break a stick: each share takes a beta-distributed part of what the earlier ones left.
        taken = Beta(self.alpha[:-1], np.cumsum(self.alpha[:0:-1])[::-1])._at_score(z)
        taken = np.clip(taken, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
        whole = np.ones((len(z), 1))
        return np.hstack([taken, whole]) * np.hstack([whole, np.cumprod(1 - taken, axis=1)])


def draw_shares(generator: np.random.Generator, alpha: Floats, n: int) -> Floats:
    """Dirichlet draws: gamma variates, scaled to sum to 1."""
    shape = (n, alpha.shape[-1])
    if alpha.max(axis=-1).min() >= 0.1:
        return proportions(generator.standard_gamma(alpha, shape))
    # All the gammas could underflow to 0. In logs they cannot: Gamma(a) is Gamma(a + 1) U**(1 / a).
    logs = np.log(generator.standard_gamma(alpha + 1, shape)) - generator.standard_exponential(shape) / alpha
    return sp.softmax(logs, axis=-1)


def _quantile(alpha: Floats, beta: Floats, q: Floats, upper: bool = False) -> Floats:
    """SciPy's inverse, checked: it is far out for some parameters, such as 1000 beside 1e9, and NaN for others."""
    tail, inverse = (sp.betaincc, sp.betainccinv) if upper else (sp.betainc, sp.betaincinv)
    x: Floats = inverse(alpha, beta, q)
    doubtful = np.flatnonzero(~(abs(tail(alpha, beta, x) - q) <= 1e-8 * np.minimum(q, 1 - q) + 1e-15 * q))
    if not len(doubtful):
        return x
    alpha, beta, q, guess = alpha[doubtful], beta[doubtful], q[doubtful], x[doubtful]
    around = [tail(alpha, beta, np.clip(guess + side * (1e-12 * guess + 1e-307), 0, 1)) for side in (-1, 1)]
    wrong = ~((np.minimum(*around) <= q) & (q <= np.maximum(*around)))
    if wrong.any():
        x[doubtful[wrong]] = quantiles.between(Beta(alpha[wrong], beta[wrong]), q[wrong], 0.0, 1.0, upper)
    return x


def _log_density(alpha: Floats, x: Floats) -> Floats:
    inside = -multinomial_deviance(alpha, x) - log_beta_remainder(alpha) - total(np.log(x))
    if (x > 0).all():
        return inside
    log_beta = log_beta_remainder(alpha) - total(alpha * np.log1p(others(alpha) / alpha))
    on_edge = total(sp.xlogy(alpha - 1, x)) - log_beta
    return np.select([(x < 0).any(axis=-1), (x == 0).any(axis=-1)], [-np.inf, on_edge], inside)


@quietly
def _mode(alpha: Floats) -> Floats:
    excess = np.maximum(alpha - 1, 0)
    # With no excess anywhere, the density still has one highest point if all shares but one are pushed to 0.
    free = alpha == 1
    corner = np.where(total(free * 1.0)[..., None] == 1, free, np.nan)
    return np.where(total(excess)[..., None] > 0, proportions(excess), corner)
