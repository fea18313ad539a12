"""A Gaussian whose mean is known."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask
from bayeskit.checks import real
from bayeskit.distributions import InverseGamma, Normal, StudentT
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    log_flat,
    log_gaussian_evidence,
    log_scale_integral,
    no_scale,
    reference,
    require_rows,
    typical_variance,
    with_spread,
)
from bayeskit.models.gaussian import log_likelihood, log_variance_integral, normal
from bayeskit.priors import Reference, factors
from bayeskit.statistics import Moments, Rows
from bayeskit.statistics.centred import ROUNDING
from bayeskit.statistics.coarseness import coarseness_of_values


@dataclass(frozen=True)
class GaussianKnownMean(Model[InverseGamma, Moments]):
    """Each row is ``Normal(mean, sqrt(variance))``, and ``variance ~ InverseGamma(shape, scale)``.

    Parameters
    ----------
    mean
        The mean of every row.
    prior
        By default ``1 / variance``, which gives the classical chi-squared intervals.

    Examples
    --------
    >>> GaussianKnownMean(mean=0, prior=InverseGamma(2, 1)).fit([1.0, -3.0]).posterior
    InverseGamma(shape=3, scale=6)
    """

    mean: float
    prior: Any = None

    conjugate = InverseGamma
    parameters = ("variance",)
    reference = "1 / variance"
    _known: ClassVar = {"mean": real}

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "MultivariateGaussianKnownMean")
        return Schema(REAL)

    def summarise(self, rows: Rows) -> Moments:
        return Moments.of(rows)

    def default_prior(self, statistic: Moments, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        groups = statistic.as_groups()
        if not (spread := self._has_spread(groups)).any():
            raise no_scale(self, roles, "every value equals the known mean")
        return reference(self, roles, variance=typical_variance(groups.n, self._squares(groups), spread))

    def default_posterior(self, prior: Reference, statistic: Moments) -> InverseGamma:
        freedom, squares = with_spread(prior, statistic.n, self._squares(statistic), self._has_spread(statistic))
        return InverseGamma(freedom / 2, squares / 2)

    def pooled_evidence(self, statistic: Moments, roles: Roles, width: float) -> Integral:
        return known_mean_evidence(statistic, self.mean, width)

    def differences(self, statistic: Moments, blocks: Ints, width: float) -> Differences:
        squares, has_spread = self._squares(statistic), self._has_spread(statistic)
        return Differences(spreads=factors.of_variances(statistic.n, squares, has_spread, blocks, width))

    def coarseness(self, statistic: Moments) -> float:
        return coarseness_of_values(statistic)

    def posterior(self, prior: InverseGamma, statistic: Moments) -> InverseGamma:
        return InverseGamma(prior.shape + statistic.n / 2, prior.scale + self._squares(statistic) / 2)

    def log_evidence(self, prior: InverseGamma, statistic: Moments) -> Floats:
        return log_variance_integral(prior.shape, prior.scale, statistic.n, self._squares(statistic))

    def likelihood(self, variance: Any) -> Normal:
        """The law of a row, given the variance."""
        return normal(self.mean, variance)

    def log_likelihood(self, statistic: Moments, variance: Any) -> Floats:
        return log_likelihood(statistic, self.mean, variance)

    def mle(self, statistic: Moments) -> tuple[Floats]:
        return (self._squares(statistic) / statistic.n,)

    def predictive(self, belief: InverseGamma) -> StudentT:
        return StudentT(2 * belief.shape, self.mean, np.sqrt(belief.scale / belief.shape))

    def _squares(self, statistic: Moments) -> Floats:
        return statistic.scatter_about(self.mean, statistic.n)

    def _has_spread(self, statistic: Moments) -> Mask:
        return np.asarray(np.sqrt(self._squares(statistic) / statistic.n) > ROUNDING * abs(self.mean))


def known_mean_evidence(statistic: Moments, mean: float, width: float) -> Integral:
    """The default's evidence for an unknown mean, over its Bayes factor against the known one.

    Rows that are all alike have neither, and get a flat prior on the log sd alone.
    """
    n, scatter = statistic.n, statistic.scatter
    if not statistic.has_spread():
        return Integral(float(log_flat(width) + log_scale_integral(n, statistic.scatter_about(mean, n))))
    unknown = Integral(log_gaussian_evidence(n, scatter, width))
    return unknown - factors.of_known_mean(n, n * statistic.deviation(mean) ** 2 / scatter, 1, width)
