"""A Gaussian whose mean and variance are both unknown."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask
from bayeskit.checks import positive, real
from bayeskit.distributions import Normal, NormalInverseGamma, StudentT
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    log_gaussian_evidence,
    no_scale,
    reference,
    require_rows,
    typical_variance,
    with_spread,
)
from bayeskit.priors import Reference, factors
from bayeskit.special import LOG_2PI, log_growth, log_rising_by
from bayeskit.statistics import Moments, Rows
from bayeskit.statistics.coarseness import coarseness_of_values


class UnknownVariance(Model[NormalInverseGamma, Moments]):
    """The mathematics of a Gaussian statistic, whether of the values or of their logs."""

    conjugate = NormalInverseGamma
    reference = "1 / variance"

    def default_prior(self, statistic: Moments, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        groups = statistic.as_groups()
        if not (spread := groups.has_spread()).any():
            where = " in each group" * bool(roles.by)
            same = f"its values are all the same{where}, or under 1e-150 apart"
            raise no_scale(self, roles, f"there is one row{where}" if groups.n.max() == 1 else same)
        return reference(self, roles, variance=typical_variance(groups.n - 1, groups.scatter, spread))

    def default_posterior(self, prior: Reference, statistic: Moments) -> NormalInverseGamma:
        freedom, squares = with_spread(prior, statistic.n - 1, statistic.scatter, statistic.has_spread())
        return NormalInverseGamma(statistic.mean, statistic.n, freedom / 2, squares / 2)

    def pooled_evidence(self, statistic: Moments, roles: Roles, width: float) -> Integral:
        return Integral(log_gaussian_evidence(statistic.n, statistic.scatter, width))

    def differences(self, statistic: Moments, blocks: Ints, width: float) -> Differences:
        n, scatter = statistic.n, statistic.scatter
        return Differences(
            factors.of_means(n, statistic.gaps()[:, None], blocks, width, np.sqrt([[scatter.sum()]])),
            factors.of_variances(n - 1, scatter, statistic.has_spread(), blocks, width),
        )

    def lacks_spread(self, statistic: Moments) -> Mask:
        return ~statistic.has_spread()

    def coarseness(self, statistic: Moments) -> float:
        return coarseness_of_values(statistic)

    def posterior(self, prior: NormalInverseGamma, statistic: Moments) -> NormalInverseGamma:
        kappa = prior.kappa + statistic.n
        mu = prior.kappa / kappa * prior.mu + statistic.n / kappa * statistic.mean
        return NormalInverseGamma(
            mu, kappa, prior.shape + statistic.n / 2, prior.scale + _squares(prior, statistic) / 2
        )

    def log_evidence(self, prior: NormalInverseGamma, statistic: Moments) -> Floats:
        given_mean = log_variance_integral(prior.shape, prior.scale, statistic.n, _squares(prior, statistic))
        return given_mean - np.log1p(statistic.n / prior.kappa) / 2

    def mle(self, statistic: Moments) -> tuple[Floats, Floats]:
        return statistic.mean, statistic.variance()


@dataclass(frozen=True)
class GaussianUnknownVariance(UnknownVariance):
    """Each row is ``Normal(mean, sqrt(variance))``, and ``(mean, variance) ~ NormalInverseGamma``.

    Parameters
    ----------
    prior
        By default ``1 / variance``, which gives the classical t and chi-squared intervals.

    Examples
    --------
    >>> GaussianUnknownVariance(prior=NormalInverseGamma(0, 1, 2, 1)).fit([1.0, 3.0]).predictive()
    StudentT(df=6, loc=1.33333, scale=1.21716)
    """

    prior: Any = None

    parameters = ("mean", "variance")

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "MultivariateGaussian")
        return Schema(REAL)

    def summarise(self, rows: Rows) -> Moments:
        return Moments.of(rows)

    def likelihood(self, mean: Any, variance: Any) -> Normal:
        """The law of a row, given the parameters."""
        return normal(mean, variance)

    def log_likelihood(self, statistic: Moments, mean: Any, variance: Any) -> Floats:
        return log_likelihood(statistic, real("mean", mean), variance)

    def predictive(self, belief: NormalInverseGamma) -> StudentT:
        return predictive(belief)


def predictive(belief: NormalInverseGamma) -> StudentT:
    """The law of a Gaussian value under a belief about its parameters."""
    return StudentT(2 * belief.shape, belief.mu, np.sqrt(belief.scale / belief.shape) * np.sqrt(1 + 1 / belief.kappa))


def _squares(prior: NormalInverseGamma, statistic: Moments) -> Floats:
    """The scatter, plus the disagreement between the prior's mean and the rows'."""
    return statistic.scatter_about(prior.mu, prior.kappa / (prior.kappa + statistic.n) * statistic.n)


def normal(mean: Any, variance: Any) -> Normal:
    """A normal law from its variance."""
    return Normal(mean, np.sqrt(positive("variance", variance)))


def log_likelihood(statistic: Moments, mean: Floats, variance: Any) -> Floats:
    """The Gaussian log likelihood of each group."""
    variance = positive("variance", variance)
    return -(statistic.n * (LOG_2PI + np.log(variance)) + statistic.scatter_about(mean, statistic.n) / variance) / 2


def log_variance_integral(shape: Floats, scale: Floats, n: Floats, squares: Floats) -> Floats:
    """The log density of n normals with this sum of squares, averaged over an inverse gamma variance."""
    growth = squares / 2
    return log_rising_by(shape, n, 0.5) - shape * log_growth(scale, growth) - n / 2 * (LOG_2PI + np.log(scale + growth))
