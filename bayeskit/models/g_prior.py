"""The default prior of a regression. docs/priors.md gives the reasons."""

import math
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Mask, ratio, total
from bayeskit.distributions import RegressionPrior
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.lazy import optimize
from bayeskit.messages import listing
from bayeskit.models.defaults import mean_weight, no_scale, require_rows, scale_allowance, typical_variance
from bayeskit.statistics import Moments, Regression
from bayeskit.statistics.linalg import diagonal, invert_lower, multiply, upper_root
from bayeskit.statistics.regression import LeastSquares

FEWEST_TO_PROTECT = 4  # residual degrees of freedom, from which a group's own variance is believed
MOST_SHARE = 0.25  # of what such a group knows of its slopes, that the prior may claim to know


def g_prior(model: Family[Any, Any], statistic: Regression, roles: Roles) -> RegressionPrior:
    """Slopes centred on 0 with a precision shaped like the predictors' covariance; the rest as for a Gaussian."""
    require_rows(model, statistic, roles)
    assert roles.design is not None
    constant, names, whole = roles.design.constant, list(roles.design.names), statistic.as_groups()
    pooled = whole.pooled()
    # Columns that add up to 1 hold an intercept, and one of them makes way for it.
    slopes = np.arange(len(names)) != (-1 if constant is None else np.flatnonzero(constant)[0])
    groups, everyone = (_for_slopes(part, slopes) for part in (whole, pooled))
    if problem := _collinearity(everyone, [name for name, is_slope in zip(names, slopes, strict=True) if is_slope]):
        raise no_scale(model, roles, problem)
    basis = invert_lower(everyone.root[:-1, :-1].T).T * np.sqrt(pooled.n)  # to uncorrelated predictors of variance 1
    fit = groups.least_squares(basis)
    donors = fit if fit.has_spread.any() else everyone.as_groups().least_squares(basis)
    if not donors.has_spread.any():
        raise no_scale(model, roles, "the formula fits every row exactly, which leaves no variance")
    variance = typical_variance(donors.freedom[donors.has_spread] + 1, donors.squares[donors.has_spread])
    variances = np.where(fit.has_spread, (variance + fit.squares) / (fit.freedom + 1), variance)

    ridge = _slope_weight(fit, variances, whole.n)
    scale = variance * scale_allowance(len(whole.n)) + _owed(fit, variances, ridge) * min(variance, 2 * variances.min())
    if constant is None:
        return _assembled(pooled, 0, ridge, ridge, scale / 2)
    # Each group's line has a height at the mean of the design, and those play the part of a Gaussian's means.
    distances = (groups.deviation(everyone.mean) - everyone.mean_rest)[:, :-1] @ basis
    rests = groups.mean_rest[:, -1] - total(distances * fit.slopes(ridge))
    heights = Moments(groups.n, groups.mean[:, -1], rests, groups.digest, fit.squares)
    centre = heights.centre(variances)
    kappa = mean_weight(heights.deviation(centre) ** 2 / variances, groups.n)
    # For a group far from that mean, a belief about the height is one about the slopes.
    leverage = total((ratio(multiply(fit.directions, distances), fit.spreads) * (fit.spreads > 0)) ** 2)
    kappa = min(kappa, MOST_SHARE / leverage.max(where=fit.freedom >= FEWEST_TO_PROTECT, initial=MOST_SHARE))
    return _assembled(pooled, centre * constant, kappa, ridge, scale / 2)


def _for_slopes(statistic: Regression, slopes: Mask) -> Regression:
    """The scatter that these columns' slopes must fit. If they are all the columns, it is about the origin."""
    if slopes.all():
        return statistic.about(0.0)
    return statistic if statistic.has_intercept else statistic.mapped(np.eye(len(slopes) + 1)[np.append(slopes, True)])


def _owed(fit: LeastSquares, variances: Floats, ridge: float) -> float:
    """Fitted slopes take degrees of freedom from the residuals, which the prior's penalty only partly gives back."""
    return max(float(np.mean(np.count_nonzero(fit.spreads, axis=-1) - _penalties(fit, ridge) / variances)), 0)


def _assembled(pooled: Regression, mu: Floats, kappa: float, ridge: float, scale: float) -> RegressionPrior:
    """The prior worth ``kappa`` rows at the mean of the design, and ``ridge`` rows of its spread."""
    rows = pooled.rows_less(np.zeros(len(pooled.mean) - 1 + pooled.has_intercept))[:, :-1] / np.sqrt(pooled.n)
    rows = np.vstack([np.sqrt(kappa) * rows[:1], np.sqrt(ridge) * rows[1:]])
    root = rows[:-1] if pooled.has_intercept else upper_root(rows)
    return RegressionPrior.from_factor(root.T, mu=mu + np.zeros(len(root)), shape=0.5, scale=scale)


def _penalties(fit: LeastSquares, ridge: float) -> Floats:
    """What slopes that are shrunk by a prior worth ``ridge`` rows add to each group's sum of squares."""
    return total(fit.effects**2 * (ridge / (ridge + fit.spreads**2)))


def _slope_weight(fit: LeastSquares, variances: Floats, n: Floats) -> float:
    """The prior's weight on the slopes, in rows: at most 1, and otherwise about that of most evidence.

    There the penalty is one variance for each slope. It is lowered further if that would inflate the variance of one
    steep group among many, or outweigh a group whose predictors span a small part of their range.
    """
    ranks, protected = np.count_nonzero(fit.spreads, axis=-1), fit.freedom >= FEWEST_TO_PROTECT
    allowed = ranks - 1 + np.maximum(2, n / 10)

    def excess(log_ridge: float) -> float:
        penalties = _penalties(fit, np.exp(log_ridge)) / variances
        return float((penalties / allowed).max(where=protected, initial=penalties.sum() / max(ranks.sum(), 1)) - 1)

    most = math.log(np.min(MOST_SHARE * fit.spreads**2, where=protected[:, None] & (fit.spreads > 0), initial=1))
    return math.exp(most if excess(most) <= 0 else optimize.brentq(excess, -700, most, xtol=1e-13))


def _collinearity(pooled: Regression, names: list[Any]) -> str:
    """Why the rows do not set a scale for every slope, if they do not."""
    if pooled.n <= len(names) + 1:
        return "there are no more rows than coefficients (use fewer terms, or bk.search)"
    scaled = pooled.root[:-1, :-1] / pooled.rounding()[:-1]
    if not (dependent := diagonal(scaled) <= np.sqrt(len(names))).any():
        return ""
    j = int(dependent.argmax())
    if scaled[:, j] @ scaled[:, j] <= len(names):
        return f"{names[j]!r} is the same in every row, as an empty cell of an interaction is (leave the term out)"
    weights = abs(np.linalg.solve(scaled[:j, :j], scaled[:j, j])) * np.linalg.norm(scaled[:, :j], axis=0)
    others = [name for name, weight in zip(names, weights, strict=False) if weight > 1e-6 * weights.max()]
    return f"{names[j]!r} is collinear with {listing(others)} (leave one out; give cr and cc constraints='center')"
