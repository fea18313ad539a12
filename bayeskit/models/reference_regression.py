"""The default of a regression: least squares for the estimates, and a population for each term in the evidence."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask
from bayeskit.family import Family
from bayeskit.frames.formulas.design import Design, Stratum
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.messages import listing
from bayeskit.models.defaults import log_gaussian_evidence, no_scale, reference, require_rows, typical_variance
from bayeskit.models.known_mean import known_mean_evidence
from bayeskit.priors import Reference, factors
from bayeskit.statistics import Regression
from bayeskit.statistics.linalg import invert_lower, principal_axes, times, upper_root
from bayeskit.statistics.regression import UNINFORMED

NONE = ()  # the key of no factors, or of no numbers
DEPENDENT = 1e-14  # the spread of unit columns along a direction that they do not span


class Residuals(NamedTuple):
    """What least squares leaves of each group."""

    freedom: Floats
    squares: Floats
    has_spread: Mask
    lacking: Ints  # the groups whose rows leave some slope open
    unknown: Floats  # for each of those, the projection onto such slopes, of whitened predictors


def regression_prior(model: Family[Any, Any], statistic: Regression, roles: Roles) -> Reference:
    """The reference prior, which lends the pooled fit and the typical variance."""
    require_rows(model, statistic, roles)
    assert roles.design is not None
    names, pooled = list(roles.design.names), statistic.as_groups().pooled()
    free = pooled.free_slopes()
    if problem := _collinearity(free, names[pooled.has_intercept :]):
        raise no_scale(model, roles, problem)
    root = free.root / np.sqrt(pooled.n)
    found = residuals(statistic, lambda: root)
    if not found.has_spread.any():
        rows = "each group's rows" if roles.by else "every row"
        raise no_scale(model, roles, f"the formula fits {rows} exactly, which leaves no variance")
    return reference(model, roles, len(names), variance=typical_variance(*found[:3]), root=root)


def residuals(statistic: Regression, pooled_root: Callable[[], Floats]) -> Residuals:
    """Fit each group. ``pooled_root()`` is that of an average row's scatter, and is asked for only where needed."""
    free = statistic.as_groups().free_slopes()
    size = free.root.shape[-1] - 1
    freedom, squares, unknown = free.n - 1 - size, free.root[:, -1, -1] ** 2, np.empty((0, size, size))
    if len(lacking := np.flatnonzero(free.is_dependent().any(axis=1) | (freedom < 0))):
        fit = free[lacking].least_squares(invert_lower(pooled_root()[:-1, :-1].T).T)
        freedom[lacking], squares[lacking] = fit.freedom, fit.squares
        known = fit.directions * (fit.spreads > 0)[..., None]
        unknown = np.eye(size) - known.mT @ known
    return Residuals(freedom, squares, (freedom > 0) & (np.sqrt(squares) > free.rounding()[:, -1]), lacking, unknown)


def borrowed_rows(prior: Reference, found: Residuals, variances: Floats, n_columns: int) -> Floats:
    """Rows that centre each open slope on the pooled fit, as wide as the response is over all the groups.

    They say nothing of whatever a group's own rows can estimate.
    """
    root = prior.borrowed("root")
    weights = np.sqrt(variances[found.lacking]) / np.linalg.norm(root[:, -1])
    rows = np.zeros((len(variances), len(root) - 1, n_columns))
    rows[found.lacking, :, -len(root) :] = weights[:, None, None] * (found.unknown @ root[:-1])
    return rows


def require_residuals(model: Family[Any, Any], statistic: Regression, roles: Roles) -> None:
    """Refuse one group's rows if they are fitted exactly. The evidence needs no more: a level may have no rows yet."""
    free = statistic.free_slopes()
    if not free.least_squares(free.unit_basis()).has_spread:
        raise no_scale(model, roles, "the formula fits every row exactly, which leaves no variance")


def pooled_evidence(statistic: Regression, design: Design, width: float) -> Integral:
    """That of the response alone, times the Bayes factor of the terms."""
    n, y, (matrix, strata) = statistic.n, statistic.column(-1), design.by_stratum
    rows = statistic.rows_less(np.zeros(len(design.names)))  # the first stands for the means
    columns, numbers = rows[:, :-1] @ matrix, strata.get(NONE, {})
    # Numbers that add up to a constant, as a mixture's shares do, hold an intercept.
    is_implied = bool(numbers) and NONE not in numbers and _holds_constant(statistic, matrix, numbers)
    has_constant, terms = NONE in numbers or is_implied, []
    for levels, parts in strata.items():
        if levels and NONE in parts:
            terms.append(columns[:, parts[NONE]])
        if parts.keys() - {NONE}:
            terms.append(_slopes(columns, parts, numbers, n, is_implied and not levels))
    alone = Integral(log_gaussian_evidence(n, y.scatter, width)) if has_constant else known_mean_evidence(y, 0.0, width)
    kept = slice(1 if has_constant else 0, None)
    return alone + factors.of_terms([x[kept] for x in terms if x.size], rows[kept, -1], n - has_constant, width)


def _slopes(columns: Floats, parts: Stratum, numbers: Stratum, n: float, holds_constant: bool) -> Floats:
    """A stratum's products with numbers, such that independent effects of them make Zellner's prior for each contrast.

    The numbers are centred where the stratum also has effects without them, since only then is their origin free.
    """
    keys = [key for key in parts if key != NONE]
    plain = columns[:, [numbers[key][0] for key in keys]]
    products = np.stack([columns[:, parts[key]] for key in keys], axis=-1)
    if NONE in parts:
        products = products - columns[:, parts[NONE], None] * plain[0] / np.sqrt(n)
    whiten = _whitening(plain[1:] if NONE in parts or holds_constant else plain, len(keys) - holds_constant)
    return (products @ whiten).reshape(len(columns), -1) * np.sqrt(n / (whiten.shape[1] + 1))


def differences(statistic: Regression, blocks: Ints, width: float) -> Differences:
    """For coefficients that differ, in units that make the pooled design's columns orthonormal; and for variances."""
    pooled = statistic.pooled()
    found = residuals(statistic, lambda: pooled.free_slopes().root / np.sqrt(pooled.n))
    size = statistic.root.shape[-1] - 1 + statistic.has_intercept
    whiten = invert_lower(upper_root(pooled.rows_less(np.zeros(size))).T).T * np.sqrt(pooled.n)
    roots = upper_root(times(statistic.rows_less(np.zeros(size)), whiten))  # with the pooled fit's residuals last
    spreads, directions, along = principal_axes(roots[:, :-1], size)
    is_informed, effects = spreads > UNINFORMED * spreads[:, :1], along[..., 0]
    squares = np.sum(roots[:, -1, -1] ** 2) + np.sum(effects[~is_informed] ** 2)
    estimates = spreads[is_informed] ** 2, directions[is_informed], effects[is_informed]
    return Differences(
        factors.of_coefficients(*estimates, blocks[np.nonzero(is_informed)[0]], width, squares, pooled.n),
        factors.of_variances(*found[:3], blocks, width),
    )


def _holds_constant(statistic: Regression, recoding: Floats, numbers: Stratum) -> bool:
    chosen = recoding[:, [positions[0] for positions in numbers.values()]].T
    return bool(statistic.mapped(np.pad(chosen, (0, 1))).is_dependent().any())


def _whitening(rows: Floats, rank: int) -> Floats:
    """The matrix that makes these columns orthonormal, in at most so many directions."""
    lengths = np.linalg.norm(rows, axis=0)
    lengths[lengths == 0] = 1
    _, spreads, directions = np.linalg.svd(rows / lengths, full_matrices=False)
    rank = min(rank, int(np.count_nonzero(spreads > DEPENDENT)))
    return directions[:rank].T / spreads[:rank] / lengths[:, None]


def _collinearity(pooled: Regression, names: list[Any]) -> str:
    """Why the rows do not determine every slope, if they do not."""
    if pooled.n <= len(names) + 1:
        return "there are no more rows than coefficients (use fewer terms, or bk.search)"
    if not (dependent := pooled.is_dependent()).any():
        return ""
    j, scaled = int(dependent.argmax()), pooled.root[:-1, :-1] / pooled.rounding()[:-1]
    if scaled[:, j] @ scaled[:, j] <= len(names):
        return f"{names[j]!r} is the same in every row, as an empty cell of an interaction is (leave the term out)"
    weights = abs(np.linalg.solve(scaled[:j, :j], scaled[:j, j])) * np.linalg.norm(scaled[:, :j], axis=0)
    others = [name for name, weight in zip(names, weights, strict=False) if weight > 1e-6 * weights.max()]
    return f"{names[j]!r} is collinear with {listing(others)} (leave one out; give cr and cc constraints='center')"
