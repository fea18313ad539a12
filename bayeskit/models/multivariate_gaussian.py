"""A Gaussian vector whose mean and covariance are both unknown."""

from dataclasses import dataclass, replace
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
from bayeskit.messages import listing
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    mean_weight,
    no_scale,
    require_rows,
    scale_allowance,
    typical_diagonal,
    typical_variance,
)
from bayeskit.special import LOG_2PI, log_rising
from bayeskit.statistics import Rows, Scatter
from bayeskit.statistics.linalg import column_squares, grow_factor, log_det, squared_distance, trace_ratio, upper_root


@dataclass(frozen=True)
class MultivariateGaussian(Model[NormalInverseWishart, Scatter]):
    """Each row is ``MultivariateNormal(mean, covariance)``, and ``(mean, covariance) ~ NormalInverseWishart``.

    Parameters
    ----------
    prior
        By default it has d degrees of freedom in d dimensions, and the diagonal scale matrix of most evidence.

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

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_columns(roles)
        return Schema(REAL, is_square=True)

    def summarise(self, rows: Rows) -> Scatter:
        return Scatter.of(rows)

    def default_prior(self, statistic: Scatter, roles: Roles) -> NormalInverseWishart:
        require_rows(self, statistic, roles)
        groups, size = statistic.as_groups(), len(roles.y)
        spread = groups.has_spread()
        donors = groups.donors(spread)
        if not (spread.any() or donors.has_spread()) or (scales := typical_scales(donors)) is None:
            raise no_scale(self, roles, degeneracy(donors.pooled(), roles))
        psi, most = np.minimum(*scales), scales[1]
        weight = size + np.where(spread, groups.n - 1, 0)
        roots = upper_root(groups.root * spread[:, None, None], np.diag(np.sqrt(psi))) / np.sqrt(weight)[:, None, None]
        centre = groups.centre(column_squares(roots))
        kappa = mean_weight(squared_distance(roots.mT, groups.deviation(centre)), groups.n, size)
        scale = np.minimum(psi * scale_allowance(len(groups.n)), most)
        return NormalInverseWishart(centre, kappa, size, np.diag(scale))

    def tied_groups(self, statistic: Scatter) -> Mask:
        return np.asarray(~statistic.has_spread() & (statistic.n > 1))

    def with_typical_spread(self, statistic: Scatter, groups: Mask) -> Scatter:
        return with_typical_spread(statistic, groups)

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


def typical_scales(donors: Scatter) -> tuple[Floats, Floats] | None:
    """The diagonal scale of most evidence, if there is one, and the most that it should be.

    For unrelated columns it is d variances, which would bias each variance of a small group upwards.
    """
    if (psi := typical_diagonal(donors.n, donors.root)) is None:
        return None
    return psi, scale_allowance(1) * np.array([typical_variance(donors.n, x) for x in donors.column_scatter().T.copy()])


def with_typical_spread(statistic: Scatter, groups: Mask) -> Scatter:
    """The statistic as if these groups were as spread out as the average one without ties."""
    donors = statistic.donors(statistic.has_spread())
    typical = upper_root(donors.root.reshape(-1, donors.root.shape[-1])) / np.sqrt((donors.n - 1).sum())
    # n rows span at most n - 1 directions.
    size, freedom = len(typical), statistic.n[:, None, None] - 1
    filled = typical * np.sqrt(np.maximum(freedom, size)) * (np.arange(size)[:, None] < freedom)
    return replace(statistic, root=np.where(groups[:, None, None], filled, statistic.root))


def degeneracy(pooled: Scatter, roles: Roles) -> str:
    """Why these rows do not set a scale in every direction."""
    if pooled.n == 1:
        return "there is one row"
    scaled, where = pooled.root / pooled.rounding(), " within the groups" if roles.by else ""
    for j, name in enumerate(roles.y):
        if scaled[:, j] @ scaled[:, j] <= 1:
            return f"column {name!r} is constant{where} (leave it out)"
    j = int(np.argmin(np.diagonal(scaled) > np.sqrt(len(scaled))))
    return (
        f"column {roles.y[j]!r} is a linear function of {listing(roles.y[:j]) or 'the others'}{where} (leave one out)"
    )
