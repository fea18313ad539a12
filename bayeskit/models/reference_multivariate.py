"""The default of a Gaussian vector whose covariance is unknown.

Under a known mean, the statistics here are `Scatter.about` it.
"""

import math
from typing import Any

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.lazy import sp
from bayeskit.messages import listing
from bayeskit.models.defaults import log_flat, log_gaussian_evidence, no_scale, reference, typical_variance
from bayeskit.priors import Reference
from bayeskit.statistics import Scatter
from bayeskit.statistics.linalg import log_det, upper_root


def covariance_prior(model: Family[Any, Any], groups: Scatter, roles: Roles) -> Reference:
    """The reference prior, which lends each column's typical variance."""
    varies, within = groups.varies(), groups.within()[0]
    if not (groups.has_spread().any() or (varies.any(axis=0).all() and within.has_spread())) or (
        len(groups.n) > 1 and within.n > len(roles.y) and not within.has_spread()
    ):
        raise no_scale(model, roles, _degeneracy(within, varies.any(axis=0), roles))
    variances = typical_variance(groups.n[:, None] - 1, groups.column_scatter(), varies)
    return reference(model, roles, len(roles.y), variance=variances)


def completed(prior: Reference, statistic: Scatter) -> tuple[Floats, Floats]:
    """Each group's inverse Wishart: the lower factor of its scale, and the degrees of freedom that suit each column.

    A constant column borrows its typical variance. Where the rows span too few directions, the correlations are
    shrunk towards 0, as by one row for each direction that is missing. Neither moves another column's intervals.
    """
    groups, size = statistic.as_groups(), statistic.root.shape[-1]
    root, freedom = groups.root.copy(), groups.n - 1
    if len(lacking := np.flatnonzero(~groups.has_spread() | (freedom < size))):
        own = groups[lacking]
        varies, missing = own.varies(), np.maximum(size - freedom[lacking], 1)[:, None]
        share = missing / (freedom[lacking, None] + missing)
        squares = share * own.column_scatter()
        squares = squares if varies.all() else np.where(varies, squares, prior.borrowed("variance"))
        kept = own.root * (np.sqrt(1 - share) * varies)[:, None]
        root[lacking] = upper_root(kept, np.sqrt(squares)[:, None] * np.eye(size))
        freedom[lacking] += ~varies.any(axis=1)
    return root.reshape(statistic.root.shape).mT, freedom.reshape(np.shape(statistic.n)) + size - 1


def spans(statistic: Scatter) -> bool:
    """Whether the rows of one group vary in every direction."""
    return bool(statistic.n > statistic.root.shape[-1] and statistic.has_spread())


def log_pooled_evidence(statistic: Scatter, width: float) -> float:
    """Flat in each entry of the mean and of the covariance's factor, in the units of the sample covariance.

    Rows that are too few to show any correlation get the evidence of unrelated columns.
    """
    n, size = statistic.n, statistic.root.shape[-1]
    if not spans(statistic):
        return sum(log_gaussian_evidence(n, scatter, width) for scatter in statistic.column_scatter())
    of_mean = log_flat(width, size) - (log_det(statistic.root) + size * math.log(n / (n - 1))) / 2
    return float(of_mean + log_flat_covariance_integral(statistic, width))


def log_flat_covariance_integral(statistic: Scatter, width: float) -> float:
    """The log density of the scatter's n - 1 centred vectors, integrated over their covariance."""
    half, size = (statistic.n - 1) / 2, statistic.root.shape[-1]
    kernel = sp.multigammaln(half, size) - half * (size * math.log(math.pi) + log_det(statistic.root))
    return float(log_flat(width, size * (size + 1) / 2) - size * math.log(2) + kernel)


def _degeneracy(within: Scatter, varies: Floats, roles: Roles) -> str:
    """Why these rows do not set a scale in every direction."""
    if within.n == 1:
        return "each group has one row" if roles.by else "there is one row"
    scaled, where = within.root / within.rounding(), " within the groups" if roles.by else ""
    if not varies.all():
        return f"column {roles.y[int(varies.argmin())]!r} is constant{where} (leave it out)"
    j = int(np.argmin(np.diagonal(scaled) > np.sqrt(len(scaled))))
    return (
        f"column {roles.y[j]!r} is a linear function of {listing(roles.y[:j]) or 'the others'}{where} (leave one out)"
    )
