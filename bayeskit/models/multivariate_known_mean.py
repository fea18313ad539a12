"""A Gaussian vector whose mean is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints
from bayeskit.checks import labels_of, real, single, vector
from bayeskit.distributions import Distribution, InverseWishart, MultivariateNormal, MultivariateStudentT
from bayeskit.fit.labels import require_components
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models import multivariate_gaussian as full
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    require_rows,
)
from bayeskit.models.known_mean import known_mean_evidence
from bayeskit.models.reference_multivariate import (
    completed,
    covariance_prior,
    log_flat_covariance_integral,
    log_pooled_evidence,
    spans,
)
from bayeskit.priors import Reference, factors
from bayeskit.statistics import Rows, Scatter
from bayeskit.statistics.coarseness import coarseness_of_columns
from bayeskit.statistics.linalg import grow_factor, squared_distance


@dataclass(frozen=True)
class MultivariateGaussianKnownMean(Model[InverseWishart, Scatter]):
    """Each row is ``MultivariateNormal(mean, covariance)``, and ``covariance ~ InverseWishart(df, scale)``.

    Parameters
    ----------
    mean
        The mean of every row, in the order of the columns.
    prior
        By default ``1 / det(covariance)**d`` in d dimensions, which gives each column its classical intervals.

    Examples
    --------
    >>> MultivariateGaussianKnownMean([0, 0], prior=InverseWishart(2, np.eye(2))).fit([[1.0, 2.0]]).posterior
    InverseWishart(df=3, scale=[[2, 2], [2, 5]], labels=[0, 1])
    """

    mean: Any = field(compare=False)
    prior: Any = None
    _centre: MultivariateNormal = field(init=False, repr=False)  # compares the mean, and keeps its labels

    conjugate = InverseWishart
    parameters = ("covariance",)
    reference = "1 / det(covariance)**d"

    def __post_init__(self) -> None:
        super().__post_init__()
        mean = single("mean", vector("mean", real("mean", self.mean)), rank=1)
        labels = labels_of(None, len(mean), self.mean)
        vars(self).update(mean=mean, _centre=MultivariateNormal(mean, np.eye(len(mean)), labels))

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_columns(roles)
        if is_first:
            require_components("The mean", self._centre, roles.y)
        return Schema(REAL, is_square=True)

    def summarise(self, rows: Rows) -> Scatter:
        return Scatter.of(rows)

    def default_prior(self, statistic: Scatter, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        return covariance_prior(self, statistic.as_groups().about(self.mean), roles)

    def default_posterior(self, prior: Reference, statistic: Scatter) -> InverseWishart:
        factor, df = completed(prior, statistic.about(self.mean))
        return InverseWishart.from_factor(factor, df=df)

    def pooled_evidence(self, statistic: Scatter, roles: Roles, width: float) -> Integral:
        if spans(statistic):
            distance = statistic.n * squared_distance(statistic.root.T, statistic.deviation(self.mean))
            against = factors.of_known_mean(statistic.n, distance, len(self.mean), width)
            return Integral(log_pooled_evidence(statistic, width)) - against
        if spans(about := statistic.about(self.mean)):
            return Integral(log_flat_covariance_integral(about, width))
        columns = (known_mean_evidence(statistic.column(j), mean, width) for j, mean in enumerate(self.mean))
        return sum(columns, Integral())

    def differences(self, statistic: Scatter, blocks: Ints, width: float) -> Differences:
        about = statistic.about(self.mean)
        return Differences(spreads=factors.of_covariances(statistic.n, about.root, about.has_spread(), blocks, width))

    def coarseness(self, statistic: Scatter) -> float:
        return coarseness_of_columns(statistic)

    def posterior(self, prior: InverseWishart, statistic: Scatter) -> InverseWishart:
        factor, _ = grow_factor(prior.factor, statistic.rows_about(self.mean, statistic.n))
        return InverseWishart.from_factor(factor, df=prior.df + statistic.n)

    def log_evidence(self, prior: InverseWishart, statistic: Scatter) -> Floats:
        return full.log_covariance_integral(prior, statistic.n, statistic.rows_about(self.mean, statistic.n))

    def likelihood(self, covariance: Any) -> MultivariateNormal:
        """The law of a row, given the covariance."""
        return MultivariateNormal(self.mean, covariance)

    def draw_likelihoods(
        self, belief: InverseWishart, draws: int, groups: Ints, rng: np.random.Generator, **extra: Floats
    ) -> Distribution:
        if not isinstance(belief, self.conjugate):
            return super().draw_likelihoods(belief, draws, groups, rng)
        return MultivariateNormal.from_factor(belief.sample_factors(draws, rng), mu=self.mean)[:, groups]

    def log_likelihood(self, statistic: Scatter, covariance: Any) -> Floats:
        return full.log_likelihood(statistic, self.likelihood(covariance))

    def mle(self, statistic: Scatter) -> tuple[Floats]:
        return (statistic.about(self.mean).covariance(corrected=True),)

    def predictive(self, belief: InverseWishart) -> MultivariateStudentT:
        df = belief.df - (len(self.mean) - 1)
        return MultivariateStudentT.from_factor(belief.factor / np.sqrt(df)[..., None, None], df=df, loc=self.mean)
