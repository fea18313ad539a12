"""What the defaults of several families share. docs/priors.md gives the reasons."""

import math
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Mask, ratio
from bayeskit.distributions import Beta, Gamma
from bayeskit.errors import FitError
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Integral
from bayeskit.lazy import sp
from bayeskit.messages import listing
from bayeskit.priors import Reference, strengthened
from bayeskit.priors.factors.variances import sets_scale
from bayeskit.special import proportions
from bayeskit.statistics import Statistic

FLAT_HEIGHT = 0.25  # that of Beta(1, 1) on the log odds at 1/2
NO_EVENT = 0.5  # what a count of 0 stands for, as under Jeffreys' prior


def no_scale(model: Family[Any, Any], roles: Roles, reason: str) -> FitError:
    """The error for data that leave the default's posterior improper."""
    return FitError(
        f"The default prior takes its scale from {listing(roles.y)}, but {reason}. "
        f"Give {type(model).__name__} a prior=bk.distributions.{model.conjugate.__name__}(...)."
    )


def require_rows(model: Family[Any, Any], statistic: Statistic, roles: Roles) -> None:
    """Refuse to estimate from nothing."""
    if not statistic.n.any():
        raise no_scale(model, roles, f"there are no complete rows: look for gaps in {listing(roles.column_names())}")


def reference(model: Family[Any, Any], roles: Roles, size: int = 0, **typical: Floats) -> Reference:
    """The family's reference prior. Only a grouped fit has ``typical`` values to lend."""
    return Reference(model.reference, size, typical if roles.by else None)


def log_flat(width: float, parameters: float = 1) -> float:
    """The log height of the flat prior on so many parameters, each in its natural unit."""
    return parameters * math.log(FLAT_HEIGHT / width)


def proper_evidence(model: Family[Any, Any], statistic: Statistic, roles: Roles, width: float) -> Integral:
    """The pooled evidence of a family whose default prior is proper, with that prior so many times as wide."""
    prior = strengthened(model.default_prior(statistic, roles), width**-2)
    return Integral(float(model.log_evidence(prior, statistic)))


def share_prior(successes: Floats, failures: Floats) -> Beta:
    """A flat prior, unless an outcome is rare: under that, rare events look alike whatever their rates.

    So the prior mean is at most ten times the highest share. Five more of each outcome keep it flat for few rows.
    """
    counts = np.array([np.atleast_1d(failures), np.atleast_1d(successes)])
    highest = ratio(counts, counts[0] + counts[1]).max(axis=1, initial=0)
    return Beta(*np.maximum(1, 1 / (10 * np.maximum(highest, proportions(counts.sum(axis=1) + 5))) - 1))


def rate_prior(
    model: Family[Any, Any], roles: Roles, statistic: Statistic, events: Floats, time: Floats, if_no_time: str
) -> Reference:
    """The reference prior of a rate, which lends the pooled one."""
    require_rows(model, statistic, roles)
    if not np.any(time):
        raise no_scale(model, roles, if_no_time)
    return reference(model, roles, rate=max(np.sum(events), NO_EVENT) / np.sum(time))


def rate_posterior(prior: Reference, shape: Floats, events: Floats, time: Floats) -> Gamma:
    """A gamma with this shape. A group with no time borrows half an event at the pooled rate."""
    if np.all(time):
        return Gamma(shape, time)
    return Gamma(np.where(time, shape, events + NO_EVENT), np.where(time, time, NO_EVENT / prior.borrowed("rate")))


def typical_variance(freedom: Floats, squares: Floats, has_spread: Mask) -> Floats:
    """The geometric mean of the variances of the groups (first axis) with spread, weighted by degrees of freedom."""
    weights = freedom * sets_scale(freedom, squares, has_spread)
    return np.exp(np.sum(weights * np.log(squares / freedom), axis=0, where=weights > 0) / weights.sum(axis=0))


def with_spread(prior: Reference, freedom: Floats, squares: Floats, has_spread: Mask) -> tuple[Floats, Floats]:
    """The degrees of freedom and the sum of squares. A group without spread borrows one at the typical variance."""
    if has_spread.all():
        return freedom, squares
    return freedom + ~has_spread, np.where(has_spread, squares, prior.borrowed("variance"))


def log_scale_integral(freedom: Floats, squares: Floats) -> Floats:
    """The log density of so many centred normals with this sum of squares, integrated over their log sd."""
    return sp.gammaln(freedom / 2) - freedom / 2 * (math.log(math.pi) + np.log(squares)) - math.log(2)


def log_gaussian_evidence(n: Floats, scatter: Floats, width: float) -> float:
    """That of rows with one mean and variance, flat in the log sd and in the mean over the sample sd."""
    return float(log_flat(width, 2) + log_scale_integral(n - 1, scatter) - (np.log(scatter) + np.log(n / (n - 1))) / 2)
