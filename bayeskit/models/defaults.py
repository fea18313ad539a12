"""What the default priors of several families share. docs/priors.md gives the reasons."""

from typing import Any

import numpy as np

from bayeskit.arrays import Floats, ratio, total
from bayeskit.distributions import Beta, Gamma
from bayeskit.errors import FitError
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.messages import listing
from bayeskit.special import proportions
from bayeskit.statistics import Statistic
from bayeskit.statistics.linalg import column_squares, ridge_sums

STANDARD_ERRORS = 10  # the least width of the prior on a mean whose variance is known
TOLERANCE = 1e-12
LAST_STEP = 1e-7  # of Newton's method, which leaves an error of its square
MOST_STEPS = 200
COLLINEAR = 1e-26  # a variance that is this share of its column's is rounding error


def no_scale(model: Family[Any, Any], roles: Roles, reason: str) -> FitError:
    """The error for data from which no default prior follows."""
    return FitError(
        f"The default prior takes its scale from {listing(roles.y)}, but {reason}. "
        f"Give {type(model).__name__} a prior=bk.distributions.{model.conjugate.__name__}(...)."
    )


def require_rows(model: Family[Any, Any], statistic: Statistic, roles: Roles) -> None:
    """Refuse to derive a prior from nothing."""
    if not statistic.n.any():
        raise no_scale(model, roles, f"there are no complete rows: look for gaps in {listing(roles.column_names())}")


def share_prior(successes: Floats, failures: Floats) -> Beta:
    """A flat prior, unless an outcome is rare: under that, rare events look alike whatever their rates.

    So the prior mean is at most ten times the highest share. Five more of each outcome keep it flat for few rows.
    """
    counts = np.array([np.atleast_1d(failures), np.atleast_1d(successes)])
    highest = ratio(counts, counts[0] + counts[1]).max(axis=1, initial=0)
    return Beta(*np.maximum(1, 1 / (10 * np.maximum(highest, proportions(counts.sum(axis=1) + 5))) - 1))


def rate_prior(
    model: Family[Any, Any], roles: Roles, statistic: Statistic, events: Floats, time: Floats, if_no_time: str
) -> Gamma:
    """An exponential prior whose mean is ten times the highest rate, or less where many groups would pay for it."""
    require_rows(model, statistic, roles)
    if not np.any(time):
        raise no_scale(model, roles, if_no_time)
    highest = np.max(np.where(time > 0, events / time, 0))
    return Gamma(1, 1 / (np.clip(20 / np.size(time), 1, 10) * max(highest, (np.sum(events) + 5) / np.sum(time))))


def scale_allowance(n_groups: int) -> float:
    """Widens a scale that was fitted to few groups, which makes up for the rows' having been used to fit it."""
    return 1 + 2 / n_groups


def mean_weight(squared_distances: Floats, n: Floats, size: int = 1) -> float:
    """The prior's weight on the mean, in rows, from how many sds each group lies from the centre.

    It matches the average distance. The last bound keeps one far group among many from inflating its own variance by
    more than a tenth.
    """
    return 1 / float(max(1, squared_distances.mean() / size, (squared_distances / np.maximum(2, n / 10)).max()))


def typical_variance(n: Floats, scatter: Floats) -> float:
    """Solve ``1 / v = mean(n / (v + scatter))``, for n of 2 or more. For one group, v is the sample variance."""
    if len(n) == 1:
        return float(scatter[0] / (n[0] - 1))
    relative = scatter.min() / scatter
    floor, variance = (float(scatter.min() * len(n) / total(weights * relative)) for weights in (n, n - 1))
    for _ in range(MOST_STEPS):  # Newton's method: the function is concave, so steps from below never overshoot
        sums = variance + scatter
        terms = n * (variance / sums)
        rests = scatter / sums
        shortfall, slope = len(n) - terms.sum(), total(terms * rests)
        if slope < 1e-4 * len(n):  # between far scales each term is about n or 0, and those parts must cancel exactly
            is_narrow = scatter < variance
            shortfall = (len(n) - n[is_narrow].sum()) + total(np.where(is_narrow, n * rests, -terms))
        step = shortfall / slope
        variance = max(floor, variance * (1 + step))
        if abs(step) < LAST_STEP:
            break
    # Many wide groups must not drag a narrow one. Few rows can look narrow by luck, the more so among many groups,
    # so they are allowed the 1 / G quantile of the chi-squared, roughly.
    luck = np.array([np.inf] * 5 + [len(n) ** (2 / freedom) for freedom in range(4, 9)] + [1])  # by the rows
    return float(min(variance, 3 * (luck.take(np.minimum(n, 10).astype(np.intp)) * scatter / (n - 1)).min()))


def typical_diagonal(n: Floats, roots: Floats) -> Floats | None:
    """The same in d dimensions: solve ``d / psi = mean((d + n - 1) diag(inverse(diag(psi) + scatter)))``.

    None if there is no solution, as when the columns are collinear.
    """
    size = roots.shape[-1]
    weights = (size + n - 1) / (size * len(n))

    def evaluate(log_psi: Floats) -> tuple[float, Floats, Floats]:
        """The concave function whose maximum is the solution, 1 less its gradient, and its negated Hessian."""
        log_dets, average, squares = ridge_sums(roots, np.exp(-log_psi / 2), weights)
        return (1 - weights.sum()) * (log_psi - start).sum() - log_dets, average, np.diag(average) - squares

    log_variances = np.log(column_squares(roots).T / (n - 1), order="C")
    log_psi = start = np.partition(log_variances, len(n) // 2)[:, len(n) // 2]
    (value, average, curvature), step = evaluate(start), None
    for _ in range(MOST_STEPS):  # Newton's method, halving any step that makes things worse
        if step is None:
            # Far off, the average grows as psi does, so a step for its log gets there sooner, if that one leads uphill.
            aims = np.array([-average * np.log(average), 1 - average])
            quick, safe = np.linalg.solve(curvature + TOLERANCE * np.eye(size), aims.T).T
            step = quick if quick @ aims[1] > 0 else safe
            step *= 6 / max(6, abs(step).max())
        if abs(step).max() < LAST_STEP:
            log_psi = log_psi + step
            return np.exp(log_psi) if (log_psi > log_variances.min(axis=1) + np.log(COLLINEAR)).all() else None
        trial = evaluate(log_psi + step)
        if trial[0] >= value - TOLERANCE * (1 + abs(value)):
            log_psi, (value, average, curvature), step = log_psi + step, trial, None
        else:
            step /= 2
    return np.exp(log_psi) if abs(1 - average).max() < 1e-6 else None
