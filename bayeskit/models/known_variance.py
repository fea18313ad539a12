"""A Gaussian whose variance is known."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import Floats, Ints
from bayeskit.checks import positive, real, single
from bayeskit.distributions import Normal
from bayeskit.errors import BayeskitError
from bayeskit.frames.domains import REAL, VARIANCE, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    log_flat,
    reference,
    require_rows,
)
from bayeskit.priors import Reference, factors
from bayeskit.special import LOG_2PI
from bayeskit.statistics import Measurements, Moments, Rows


@dataclass(frozen=True)
class GaussianKnownVariance(Model[Normal, Measurements]):
    """Each row is ``Normal(mean, sqrt(variance))``, and ``mean ~ Normal(mu, sigma)``.

    Parameters
    ----------
    variance
        The variance of every row. Leave it out where each row has its own, and name that column in ``fit``.
    prior
        By default flat, which gives the classical intervals.

    Examples
    --------
    >>> GaussianKnownVariance(variance=2, prior=Normal(0, 1)).fit([1.0, 3.0]).posterior
    Normal(mu=1, sigma=0.707107)
    """

    variance: float | None = None
    prior: Any = None

    conjugate = Normal
    parameters = ("mean",)
    reference = "flat"
    extras: ClassVar = {"variance": VARIANCE}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variance is not None:
            object.__setattr__(self, "variance", float(single("variance", positive("variance", self.variance))))

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "MultivariateGaussianKnownCovariance")
        if is_first and ("variance" in roles.extras) == (self.variance is not None):
            raise BayeskitError(
                "Give the variance once: as GaussianKnownVariance(variance=4.0), or as fit(..., variance='column')."
            )
        return Schema(REAL, self.extras)

    def summarise(self, rows: Rows) -> Measurements:
        if self.variance is None:
            return Measurements.of(rows)
        return Measurements.with_variance(Moments.of(rows), self.variance)

    def default_prior(self, statistic: Measurements, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        return reference(self, roles)

    def default_posterior(self, prior: Reference, statistic: Measurements) -> Normal:
        return Normal(statistic.weighted.mean, statistic.weighted.n**-0.5)

    def pooled_evidence(self, statistic: Measurements, roles: Roles, width: float) -> Integral:
        # The natural unit is the sd of an average row.
        integral = (LOG_2PI - np.log(statistic.n) - statistic.weighted.scatter) / 2
        return Integral(float(log_flat(width) + _log_constant(statistic) + integral))

    def differences(self, statistic: Measurements, blocks: Ints, width: float) -> Differences:
        weighted = statistic.weighted
        average = weighted.n.sum() / statistic.n.sum()
        means = weighted.gaps()[:, None] * np.sqrt(average)
        return Differences(factors.of_means(weighted.n / average, means, blocks, width))

    def posterior(self, prior: Normal, statistic: Measurements) -> Normal:
        root_precision, narrowing = _narrowing(prior, statistic)
        on_prior, on_data = narrowing**-2, (prior.sigma * root_precision / narrowing) ** 2
        return Normal(on_prior * prior.mu + on_data * statistic.weighted.mean, prior.sigma / narrowing)

    def log_evidence(self, prior: Normal, statistic: Measurements) -> Floats:
        root_precision, narrowing = _narrowing(prior, statistic)
        squares = statistic.weighted.scatter_about(prior.mu, (root_precision / narrowing) ** 2)
        return _log_constant(statistic) - squares / 2 - np.log(narrowing)

    def likelihood(self, mean: Any, variance: Any = None) -> Normal:
        """The law of a row, given the mean."""
        return Normal(mean, self._sd(variance))

    def log_likelihood(self, statistic: Measurements, mean: Any) -> Floats:
        return _log_constant(statistic) - statistic.weighted.scatter_about(real("mean", mean), statistic.weighted.n) / 2

    def mle(self, statistic: Measurements) -> tuple[Floats]:
        return (statistic.weighted.mean,)

    def predictive(self, belief: Normal, variance: Any = None) -> Normal:
        sd = self._sd(variance)
        return Normal(belief.mu, np.hypot(belief.sigma, Normal(belief.mu, sd).sigma))

    def typical_extras(self, statistic: Measurements) -> dict[str, Floats]:
        return (
            {}
            if self.variance
            else {"variance": np.where(statistic.n > 0, statistic.n / (statistic.weighted.n + 1e-300), 1)}
        )

    def _sd(self, variance: Any) -> Floats:
        if variance is None and self.variance is None:
            raise BayeskitError("Each fitted row had its own variance, so give that of the new one: variance=4.0.")
        return np.sqrt(positive("variance", self.variance if variance is None else variance))


def _narrowing(prior: Normal, statistic: Measurements) -> tuple[Floats, Floats]:
    """The root of the rows' precision, and the prior's sd over the posterior's. Their squares might overflow."""
    root_precision = np.sqrt(statistic.weighted.n)
    return root_precision, np.hypot(1, prior.sigma * root_precision)


def _log_constant(statistic: Measurements) -> Floats:
    return -(statistic.n * LOG_2PI + statistic.log_variance) / 2
