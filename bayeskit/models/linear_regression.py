"""A Gaussian whose mean is a linear function of other columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask, quietly, total
from bayeskit.checks import positive, real
from bayeskit.distributions import InverseGamma, Normal, RegressionPrior, StudentT
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.formulas.matrix import pieces
from bayeskit.frames.roles import Roles, assign_formula
from bayeskit.integrals import Differences, Integral
from bayeskit.models import reference_regression as default
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    with_spread,
)
from bayeskit.models.gaussian import log_variance_integral, normal
from bayeskit.priors import Reference
from bayeskit.special import LOG_2PI
from bayeskit.statistics import Regression, RegressionThroughOrigin, Rows
from bayeskit.statistics.coarseness import coarseness_of_values
from bayeskit.statistics.linalg import diagonal, multiply, solve_upper, upper_root

LEAST_LEFT = 0.01  # of the precision along a row, and of the squares, once it is taken out: that costs two digits


@dataclass(frozen=True)
class LinearRegression(Model[RegressionPrior, Regression]):
    """Each row is ``Normal(x @ coef, sqrt(variance))``, and ``(coef, variance) ~ RegressionPrior``.

    ``fit`` takes a formula in place of ``y``, such as ``"y ~ x + group + a:b"``, and x is a row of its design.

    Parameters
    ----------
    prior
        By default ``1 / variance``, which gives the estimates and intervals of least squares.

    Examples
    --------
    >>> import bayeskit as bk
    >>> fit = LinearRegression().fit(bk.datasets.penguins(), "body_mass_g ~ flipper_length_mm + species")
    >>> print(fit.summary()["mean"]["coef[flipper_length_mm]"].round(1))
    40.7
    """

    prior: Any = None

    conjugate = RegressionPrior
    parameters = ("coef", "variance")
    reference = "1 / variance"
    _assign_roles = staticmethod(assign_formula)

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        return Schema(REAL, is_square=True, keeps_unused=self.prior is not None)

    def summarise(self, rows: Rows) -> Regression:
        return (Regression if "intercept" in rows.extras else RegressionThroughOrigin).of(rows)

    def default_prior(self, statistic: Regression, roles: Roles) -> Reference:
        return default.regression_prior(self, statistic, roles)

    def require_scale(self, statistic: Regression, roles: Roles) -> None:
        (default.regression_prior if roles.by else default.require_residuals)(self, statistic, roles)

    def default_posterior(self, prior: Reference, statistic: Regression) -> RegressionPrior:
        found = default.residuals(statistic, lambda: prior.borrowed("root"))
        freedom, squares = with_spread(prior, found.freedom, found.squares, found.has_spread)
        rows = [statistic.as_groups().rows_less(origin := np.zeros(prior.n_components))]
        if len(found.lacking):
            rows.append(default.borrowed_rows(prior, found, squares / freedom, len(origin) + 1))
        posterior = _from_root(upper_root(*rows), origin, freedom / 2, squares / 2)
        return posterior if np.ndim(statistic.n) else posterior[0]

    def pooled_evidence(self, statistic: Regression, roles: Roles, width: float) -> Integral:
        assert roles.design is not None
        return default.pooled_evidence(statistic, roles.design, width)

    def differences(self, statistic: Regression, blocks: Ints, width: float) -> Differences:
        return default.differences(statistic, blocks, width)

    def lacks_spread(self, statistic: Regression) -> Mask:
        return ~statistic.column(-1).has_spread()

    def coarseness(self, statistic: Regression) -> float:
        return coarseness_of_values(statistic.column(-1))

    def posterior(self, prior: RegressionPrior, statistic: Regression) -> RegressionPrior:
        root = _updated_root(prior, statistic)
        return _from_root(root, prior.mu, prior.shape + statistic.n / 2, prior.scale + root[..., -1, -1] ** 2 / 2)

    def log_evidence(self, prior: RegressionPrior, statistic: Regression) -> Floats:
        pivots = diagonal(_updated_root(prior, statistic))
        given_coef = log_variance_integral(prior.shape, prior.scale, statistic.n, pivots[..., -1] ** 2)
        return given_coef - total(np.log(pivots[..., :-1] / diagonal(prior.factor)))

    def likelihood(self, coef: Any, variance: Any, x: Any) -> Normal:
        """The law of a row of the design, given the parameters."""
        return normal(total(real("coef", coef) * real("x", x)), variance)

    def draw_likelihoods(
        self, belief: RegressionPrior, draws: int, groups: Ints, rng: np.random.Generator, **extra: Floats
    ) -> Normal:
        (coef, variance), x = belief.sample(draws, rng), extra["x"]
        means = np.empty((draws, len(x)))
        for rows, at, columns, values in pieces(x, groups):
            if np.ndim(at):
                means[:, rows] = sum(coef[:, at, j] * column for j, column in enumerate(values.T))
            else:
                means[:, rows] = coef[:, at, columns] @ values.T
        return normal(means, variance if belief.batch_shape == (1,) else variance[:, groups])

    def log_likelihood(self, statistic: Regression, coef: Any, variance: Any) -> Floats:
        squares, variance = total(statistic.rows_less(real("coef", coef))[..., -1] ** 2), positive("variance", variance)
        return -(statistic.n * (LOG_2PI + np.log(variance)) + squares / variance) / 2

    def mle(self, statistic: Regression) -> tuple[Floats, Floats]:
        free = statistic.free_slopes()
        fit = free.least_squares(basis := free.unit_basis())
        coef = fit.slopes() @ basis
        if statistic.has_intercept:
            intercept = statistic.mean[..., -1] - total(statistic.mean[..., :-1] * coef)
            coef = np.concatenate([intercept[..., None], coef], axis=-1)
        return np.where(fit.spreads.all(axis=-1)[..., None], coef, np.nan), fit.squares / statistic.n

    def predictive(self, belief: RegressionPrior, x: Any, noise: bool = True) -> StudentT:
        x = real("x", x)
        return _line(belief, total(belief.mu * x), total(multiply(belief.inverse_factor, x) ** 2) + noise)

    def typical_extras(self, statistic: Regression) -> dict[str, Floats]:
        means = statistic.mean[:, :-1]
        return {"x": np.insert(means, 0, 1, axis=1) if statistic.has_intercept else means}

    def predictive_at(self, belief: RegressionPrior, groups: Ints, **extra: Any) -> StudentT:
        loc, leverage = _along(belief, groups, extra["x"])
        variance = belief[0] if len(belief.mu) == 1 else InverseGamma(belief.shape, belief.scale)[groups]
        return _line(variance, loc, leverage + extra.get("noise", True))

    def predictives_without(
        self, prior: Any, statistic: Regression, posterior: RegressionPrior, groups: Ints, x: Any, y: Floats
    ) -> tuple[Mask, StudentT]:
        """Take each fitted row out of its group's posterior, by the formula of Sherman and Morrison.

        Returns
        -------
        mask
            The rows for which that is accurate. It subtracts, so it does not suit a row that alone sets a coefficient
            or the variance. Nor does it suit a group that borrows, since what is borrowed depends on the row.
        StudentT
            The predictive of each of those, given all the other rows.
        """
        loc, leverage = _along(posterior, groups, x)
        left, before = 1 - leverage, posterior.scale[groups]
        error = (y - loc) / left
        shape, scale = posterior.shape[groups] - 0.5, before - error**2 * left / 2
        kept = (left > LEAST_LEFT) & (scale > LEAST_LEFT * before) & (shape > LEAST_LEFT)
        if not prior.is_proper:
            found = default.residuals(statistic, lambda: prior.borrowed("root"))
            kept &= found.has_spread[groups] & ~np.isin(groups, found.lacking)
        return kept, _line(InverseGamma(shape[kept], scale[kept]), (y - error)[kept], 1 / left[kept])


def _along(belief: RegressionPrior, groups: Ints, x: Any) -> tuple[Floats, Floats]:
    """The mean of the line at each row of a design, and its variance there in units of the noise's."""
    loc, leverage = np.empty(len(x)), np.empty(len(x))
    for rows, at, columns, values in pieces(x, groups):
        loc[rows] = total(belief.mu[at][..., columns] * values)
        leverage[rows] = total(multiply(belief.inverse_factor[at][..., columns], values) ** 2)
    return loc, leverage


@quietly
def _line(variance: Any, loc: Floats, spread: Floats) -> StudentT:
    """The law of a normal with ``spread`` times an inverse gamma variance. Through the origin, that may be 0."""
    scale = np.sqrt(variance.scale / variance.shape) * np.sqrt(spread)
    return StudentT(2 * variance.shape, loc, np.maximum(scale, np.finfo(float).tiny))


def _from_root(root: Floats, origin: Floats, shape: Floats, scale: Floats) -> RegressionPrior:
    """The least squares fit of a root whose last column is the response less ``design @ origin``."""
    upper = root[..., :-1, :-1]
    step = solve_upper(upper, root[..., :-1, -1])
    return RegressionPrior.from_factor(upper.mT, mu=origin + step, shape=shape, scale=scale)


def _updated_root(prior: RegressionPrior, statistic: Regression) -> Floats:
    """Treat the prior as rows: the root of their scatter and the data's, with the residuals in the last column."""
    known = np.zeros((len(prior.mu), len(prior.mu) + 1))
    known[:, :-1] = prior.factor.T
    return upper_root(known, statistic.rows_less(prior.mu))
