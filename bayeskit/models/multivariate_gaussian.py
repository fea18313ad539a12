"""A Gaussian vector whose mean and covariance are both unknown."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask, tabulated, total
from bayeskit.distributions import (
    Distribution,
    InverseWishart,
    MultivariateNormal,
    MultivariateStudentT,
    NormalInverseWishart,
)
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    require_rows,
)
from bayeskit.models.reference_multivariate import completed, covariance_prior, log_pooled_evidence
from bayeskit.priors import Reference, factors
from bayeskit.special import LOG_2PI, log_rising
from bayeskit.statistics import Rows, Scatter
from bayeskit.statistics.coarseness import coarseness_of_columns
from bayeskit.statistics.linalg import grow_factor, log_det, trace_ratio


@dataclass(frozen=True)
class MultivariateGaussian(Model[NormalInverseWishart, Scatter]):
    """Each row is ``MultivariateNormal(mean, covariance)``, and ``(mean, covariance) ~ NormalInverseWishart``.

    Parameters
    ----------
    prior
        By default ``1 / det(covariance)**d`` in d dimensions, which gives each column its classical intervals.

    Examples
    --------
    >>> points = {"x": [0.0, 1.0, 2.0, 5.0], "y": [1.0, 1.0, 4.0, 6.0]}
    >>> MultivariateGaussian().fit(points, ["x", "y"]).mle()["covariance"].round(2)
    array([[3.5 , 3.75],
           [3.75, 4.5 ]])
    """

    prior: Any = None

    conjugate = NormalInverseWishart
    parameters = ("mean", "covariance")
    reference = "1 / det(covariance)**d"

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_columns(roles)
        return Schema(REAL, is_square=True)

    def summarise(self, rows: Rows) -> Scatter:
        return Scatter.of(rows)

    def default_prior(self, statistic: Scatter, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        return covariance_prior(self, statistic.as_groups(), roles)

    def default_posterior(self, prior: Reference, statistic: Scatter) -> NormalInverseWishart:
        factor, df = completed(prior, statistic)
        return NormalInverseWishart.from_factor(factor, mu=statistic.mean, kappa=statistic.n, df=df)

    def pooled_evidence(self, statistic: Scatter, roles: Roles, width: float) -> Integral:
        return Integral(log_pooled_evidence(statistic, width))

    def differences(self, statistic: Scatter, blocks: Ints, width: float) -> Differences:
        return Differences(
            factors.of_means(statistic.n, statistic.gaps(), blocks, width, statistic.within().root[0]),
            factors.of_covariances(statistic.n - 1, statistic.root, statistic.has_spread(), blocks, width),
        )

    def lacks_spread(self, statistic: Scatter) -> Mask:
        return np.asarray(~statistic.varies().any(axis=-1))

    def coarseness(self, statistic: Scatter) -> float:
        return coarseness_of_columns(statistic)

    def posterior(self, prior: NormalInverseWishart, statistic: Scatter) -> NormalInverseWishart:
        kappa = prior.kappa + statistic.n
        mu = (prior.kappa / kappa)[..., None] * prior.mu + (statistic.n / kappa)[..., None] * statistic.mean
        factor, _ = grow_factor(prior.factor, _rows(prior, statistic))
        return NormalInverseWishart.from_factor(factor, mu=mu, kappa=kappa, df=prior.df + statistic.n)

    def log_evidence(self, prior: NormalInverseWishart, statistic: Scatter) -> Floats:
        given_mean = log_covariance_integral(prior, statistic.n, _rows(prior, statistic))
        return given_mean - len(prior.mu) * np.log1p(statistic.n / prior.kappa) / 2

    def likelihood(self, mean: Any, covariance: Any) -> MultivariateNormal:
        """The law of a row, given the parameters."""
        return MultivariateNormal(mean, covariance)

    def draw_likelihoods(
        self, belief: NormalInverseWishart, draws: int, groups: Ints, rng: np.random.Generator, **extra: Floats
    ) -> Distribution:
        if not isinstance(belief, self.conjugate):
            return super().draw_likelihoods(belief, draws, groups, rng)
        return belief.sample_normals(draws, rng)[:, groups]

    def log_likelihood(self, statistic: Scatter, mean: Any, covariance: Any) -> Floats:
        return log_likelihood(statistic, self.likelihood(mean, covariance))

    def mle(self, statistic: Scatter) -> tuple[Floats, Floats]:
        return statistic.mean, statistic.covariance()

    def predictive(self, belief: NormalInverseWishart) -> MultivariateStudentT:
        return belief.of_mean(inflation=1 + belief.kappa)


def log_likelihood(statistic: Scatter, law: MultivariateNormal) -> Floats:
    """The multivariate Gaussian log likelihood of each group."""
    squares = trace_ratio(statistic.rows_about(law.mu, statistic.n), law.factor)
    return -(statistic.n * (law.mu.shape[-1] * LOG_2PI + log_det(law.factor)) + squares) / 2


def log_covariance_integral(prior: InverseWishart | NormalInverseWishart, n: Floats, rows: Floats) -> Floats:
    """The log density of n normal vectors with the scatter of these rows, averaged over an inverse Wishart."""
    size, (factor, growth) = rows.shape[-1], grow_factor(prior.factor, rows)
    log_gammas = tabulated(lambda n, df: total(log_rising((df - np.arange(size)) / 2, n[..., None] / 2)), n, prior.df)
    return log_gammas - (prior.df * growth + n * (log_det(factor) + size * np.log(np.pi))) / 2


def _rows(prior: NormalInverseWishart, statistic: Scatter) -> Floats:
    return statistic.rows_about(prior.mu, prior.kappa / (prior.kappa + statistic.n) * statistic.n)
