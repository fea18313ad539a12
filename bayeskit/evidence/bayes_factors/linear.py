"""Tests of linear relations."""

import math
from functools import reduce
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.errors import DataError
from bayeskit.evidence.bayes_factors.common import Alternative, BayesFactor, Scale, one_scale, paired_samples, side_of
from bayeskit.evidence.zellner import jzs
from bayeskit.frames.passes import Job
from bayeskit.frames.roles import assign_formula
from bayeskit.lazy import sp
from bayeskit.models import LinearRegression
from bayeskit.peaks import Axis, integrate_logs
from bayeskit.statistics import Regression, Scatter
from bayeskit.statistics.base import ArrayRows

REGRESSION_SCALES = (math.sqrt(2) / 4, 0.5, math.sqrt(0.5))


@quietly
def correlation(x: Any, y: Any, *, rscale: Scale = "medium", alternative: Alternative = "two-sided") -> BayesFactor:
    """Whether two normal variables are correlated. Incomplete pairs are dropped.

    Series that have the same labels are paired by label, and other samples by position.

    The prior is a ``Beta(1 / rscale, 1 / rscale)``, stretched from -1 to 1. The names stand for 1/3, 0.577 and 1.

    Examples
    --------
    >>> correlation([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 8])
    BayesFactor(bf10=2.76304, log_bf10=1.01633, r=0.901912, n=6)
    """
    shape, side = 1 / one_scale(rscale, (1 / 3, math.sqrt(1 / 3), 1)), side_of(alternative)
    pairs = paired_samples(x, y)
    if (n := pairs.shape[1]) < 3:
        raise DataError(f"A correlation needs three complete pairs, and there are {n}.")
    scatter = Scatter.of(ArrayRows(pairs))
    if not (np.diagonal(scatter.root) > scatter.rounding()).all():
        raise DataError("x or y does not vary, or the pairs lie exactly on a line, so there is nothing to test.")
    observed = np.arcsinh(scatter.root[0, 1] / scatter.root[1, 1])  # Fisher's z, which keeps the digits of r near 1

    def log_joint(z: Floats, _: Any) -> Floats:
        """The prior of z, times the exact density of r over its density under the null."""
        own, gap = _log_cosh(z), _log_cosh(z - observed) - _log_cosh(observed)
        series = _hypergeometric(n - 0.5, (1 + np.tanh(z) * np.tanh(observed)) / 2) / _hypergeometric(n - 0.5, 0.5)
        return np.log(series) - (n - 1.5) * gap - (0.5 + 2 * shape) * own - sp.betaln(0.5, shape)

    hints = (observed + np.array([0, -1.5, 1.5, -5, 5]) / math.sqrt(n))[:, None]
    axis = Axis.around(hints, 0 if side > 0 else -np.inf, 0 if side < 0 else np.inf)
    log_factor = integrate_logs(log_joint, axis, hints).logs[0] + math.log(1 + abs(side))
    return BayesFactor(log_factor, {"r": np.tanh(observed), "n": n})


def _log_cosh(z: Floats) -> Floats:
    return np.where(abs(z) < 20, np.log1p(2 * np.sinh(z / 2) ** 2), abs(z) - math.log(2))


def _hypergeometric(c: float, x: Floats) -> Floats:
    """2F1(1/2, 1/2; c; x). SciPy's fails near 1 for a large c, where the series is quick."""
    if c < 20:
        return sp.hyp2f1(0.5, 0.5, c, x)
    return reduce(lambda rest, k: 1 + rest * x * (k + 0.5) ** 2 / ((c + k) * (k + 1)), range(30, -1, -1), 1.0)


@quietly
def regression(data: Any, formula: str, *, rscale: Scale = "medium") -> BayesFactor:
    """Whether the terms of a formula predict better than an intercept alone. Incomplete rows are dropped.

    The slopes have a g-prior with ``g ~ InverseGamma(1/2, n rscale**2 / 2)``. The names stand for 0.354, 0.5 and 0.707.

    Examples
    --------
    >>> import bayeskit as bk
    >>> regression(bk.datasets.penguins(), "body_mass_g ~ year")
    BayesFactor(bf10=0.15972, log_bf10=-1.83433, r2=0.00178163, n=342, slopes=1)
    """
    scale = one_scale(rscale, REGRESSION_SCALES)
    table, roles = assign_formula(data, formula, None, {}, "drop")
    statistic = Job(roles, LinearRegression().reduce, is_first=True).run(table, None).statistic
    assert isinstance(statistic, Regression)
    if not statistic.has_intercept or len(statistic.mean) < 2:
        raise DataError(f"The formula needs an intercept and at least one term, not {formula!r:.200}.")
    fit = statistic.least_squares(statistic.unit_basis())
    if not fit.has_spread:
        raise DataError(f"The formula fits all {statistic.n:,.0f} complete rows exactly, which leaves nothing to test.")
    n, rank, odds = int(statistic.n), int(np.count_nonzero(fit.spreads)), fit.effects @ fit.effects / fit.squares
    log_factor = jzs(odds[None], n - 1, rank, n * scale**2 / 2).log_bayes_factor[0]
    return BayesFactor(log_factor, {"r2": odds / (1 + odds), "n": n, "slopes": rank})
