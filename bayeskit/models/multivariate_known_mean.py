"""A Gaussian vector whose mean is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask
from bayeskit.checks import labels_of, real, single, vector
from bayeskit.distributions import Distribution, InverseWishart, MultivariateNormal, MultivariateStudentT
from bayeskit.fit.labels import require_components
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.roles import Roles
from bayeskit.models import multivariate_gaussian as full
from bayeskit.models.base import Model
from bayeskit.models.defaults import no_scale, require_rows
from bayeskit.statistics import Rows, Scatter
from bayeskit.statistics.linalg import grow_factor


@dataclass(frozen=True)
class MultivariateGaussianKnownMean(Model[InverseWishart, Scatter]):
    """Each row is ``MultivariateNormal(mean, covariance)``, and ``covariance ~ InverseWishart(df, scale)``.

    Parameters
    ----------
    mean
        The mean of every row, in the order of the columns.
    prior
        By default it has d degrees of freedom in d dimensions, and the diagonal scale matrix of most evidence.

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

    def default_prior(self, statistic: Scatter, roles: Roles) -> InverseWishart:
        require_rows(self, statistic, roles)
        groups = statistic.as_groups().about(self.mean)
        donors = groups[spread] if (spread := groups.has_spread()).any() else groups.within()
        if not donors.has_spread().all() or (scales := full.typical_scales(donors)) is None:
            raise no_scale(self, roles, full.degeneracy(groups.within()[0], roles))
        return InverseWishart(len(self.mean), np.diag(np.minimum(*scales)))

    def tied_groups(self, statistic: Scatter) -> Mask:
        return ~statistic.about(self.mean).has_spread()

    def with_typical_spread(self, statistic: Scatter, groups: Mask) -> Scatter:
        filled = full.with_typical_spread(statistic.about(self.mean), groups)
        return Scatter(statistic.n, filled.mean, filled.mean_rest, filled.digest, filled.root)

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
