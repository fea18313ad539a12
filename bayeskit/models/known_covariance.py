"""A Gaussian vector whose covariance is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, total
from bayeskit.checks import labels_of, positive_definite, single
from bayeskit.distributions import MultivariateNormal
from bayeskit.fit.labels import require_components
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    log_flat,
    reference,
    require_rows,
)
from bayeskit.models.multivariate_gaussian import log_likelihood
from bayeskit.priors import Reference, factors
from bayeskit.special import LOG_2PI
from bayeskit.statistics import Rows, Scatter
from bayeskit.statistics.linalg import (
    diagonal,
    invert_lower,
    log_det,
    multiply,
    solve_lower,
    squared_distance,
    trace_ratio,
    upper_root,
)


@dataclass(frozen=True)
class MultivariateGaussianKnownCovariance(Model[MultivariateNormal, Scatter]):
    """Each row is ``MultivariateNormal(mean, covariance)``, and ``mean ~ MultivariateNormal(mu, cov)``.

    Parameters
    ----------
    covariance
        The covariance matrix of every row, in the order of the columns.
    prior
        By default flat, which gives the classical intervals.

    Examples
    --------
    >>> model = MultivariateGaussianKnownCovariance(np.eye(2), prior=MultivariateNormal([0, 0], np.eye(2)))
    >>> model.fit([[2.0, 4.0]]).posterior.mu
    array([1., 2.])
    """

    covariance: Any = field(compare=False)
    prior: Any = None
    _noise: MultivariateNormal = field(init=False, repr=False)

    conjugate = MultivariateNormal
    parameters = ("mean",)
    reference = "flat in each mean"

    def __post_init__(self) -> None:
        super().__post_init__()
        matrix = single("covariance", positive_definite("covariance", self.covariance)[0], rank=2)
        labels = labels_of(None, len(matrix), self.covariance)
        vars(self).update(covariance=matrix, _noise=MultivariateNormal(np.zeros(len(matrix)), matrix, labels))

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_columns(roles)
        if is_first:
            require_components("The covariance", self._noise, roles.y)
        return Schema(REAL, is_square=True)

    def summarise(self, rows: Rows) -> Scatter:
        return Scatter.of(rows)

    def default_prior(self, statistic: Scatter, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        return reference(self, roles, len(roles.y))

    def default_posterior(self, prior: Reference, statistic: Scatter) -> MultivariateNormal:
        factor = self._noise.factor / np.sqrt(statistic.n)[..., None, None]
        return MultivariateNormal.from_factor(factor, mu=statistic.mean)

    def pooled_evidence(self, statistic: Scatter, roles: Roles, width: float) -> Integral:
        n, noise, size = statistic.n, self._noise.factor, len(roles.y)
        deviance = (n - 1) * size * LOG_2PI + n * log_det(noise) + trace_ratio(statistic.root, noise)
        return Integral(float(log_flat(width, size) - (deviance + size * np.log(n)) / 2))

    def differences(self, statistic: Scatter, blocks: Ints, width: float) -> Differences:
        means = solve_lower(self._noise.factor, statistic.gaps())
        return Differences(factors.of_means(statistic.n, means, blocks, width))

    def posterior(self, prior: MultivariateNormal, statistic: Scatter) -> MultivariateNormal:
        # Kalman's update. Both weights are products, so neither is lost as the other's complement.
        sizes, which = np.unique(statistic.n, return_inverse=True)  # the matrices depend on the rows' number alone
        n, noise, gap = sizes[:, None, None], self._noise.factor, statistic.deviation(prior.mu)
        whiten = invert_lower(self._gap_factor(prior, sizes))
        per_row, keep = (factor @ (whiten @ factor).mT @ whiten for factor in (prior.factor, noise))
        root = upper_root((keep @ prior.factor).mT, (np.sqrt(n) * per_row @ noise).mT)
        nearer_prior = total(diagonal(keep))[:, None] > gap.shape[-1] / 2
        step = multiply(np.where(nearer_prior[..., None], n * per_row, -keep).take(which, axis=0), gap)
        mu = np.where(nearer_prior.take(which, axis=0), prior.mu, statistic.mean) + step
        return MultivariateNormal.from_factor(root.take(which, axis=0).mT, mu=mu)

    def log_evidence(self, prior: MultivariateNormal, statistic: Scatter) -> Floats:
        n, noise, factor = statistic.n, self._noise.factor, self._gap_factor(prior, statistic.n)
        squares = trace_ratio(statistic.root, noise) + n * squared_distance(factor, statistic.deviation(prior.mu))
        return -(n * len(noise) * LOG_2PI + (n - 1) * log_det(noise) + log_det(factor) + squares) / 2

    def likelihood(self, mean: Any) -> MultivariateNormal:
        """The law of a row, given the mean."""
        return MultivariateNormal(mean, self.covariance)

    def log_likelihood(self, statistic: Scatter, mean: Any) -> Floats:
        return log_likelihood(statistic, self.likelihood(mean))

    def mle(self, statistic: Scatter) -> tuple[Floats]:
        return (statistic.mean,)

    def predictive(self, belief: MultivariateNormal) -> MultivariateNormal:
        return MultivariateNormal.from_factor(upper_root(belief.factor.mT, self._noise.factor.T).mT, mu=belief.mu)

    def _gap_factor(self, prior: MultivariateNormal, n: Floats) -> Floats:
        """The lower factor of n times the covariance of the rows' mean about the prior's."""
        return upper_root(np.sqrt(n)[..., None, None] * prior.factor.T, self._noise.factor.T).mT
