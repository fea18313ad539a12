"""Counts of events."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import Floats, Ints, quietly, tabulated
from bayeskit.checks import non_negative
from bayeskit.distributions import Gamma, NegativeBinomial, Poisson
from bayeskit.frames.domains import EVENT_COUNT, EXPOSURE, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.lazy import sp
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    NO_EVENT,
    log_flat,
    rate_posterior,
    rate_prior,
)
from bayeskit.priors import Reference, factors
from bayeskit.special import deviance, stirling_remainder
from bayeskit.statistics import PoissonCounts, Rows


@dataclass(frozen=True)
class GammaPoisson(Model[Gamma, PoissonCounts]):
    """Each row is ``Poisson(rate * exposure)``, and ``rate ~ Gamma(shape, rate)``.

    The extra column ``exposure`` is the time, area or population over which a row was counted; without it, 1.

    Parameters
    ----------
    prior
        By default Jeffreys' prior, ``1 / sqrt(rate)``.

    Examples
    --------
    >>> pumps = {"failures": [5, 1], "hours": [94.5, 15.5]}
    >>> GammaPoisson(prior=Gamma(1, 10)).fit(pumps, "failures", exposure="hours").posterior
    Gamma(shape=7, rate=120)
    """

    prior: Any = None

    conjugate = Gamma
    parameters = ("rate",)
    reference = "1 / sqrt(rate)"
    extras: ClassVar = {"exposure": EXPOSURE}
    is_discrete = True

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "DirichletMultinomial")
        return Schema(EVENT_COUNT, self.extras, exposure="exposure")

    def summarise(self, rows: Rows) -> PoissonCounts:
        return PoissonCounts.of(rows)

    def default_prior(self, statistic: PoissonCounts, roles: Roles) -> Reference:
        return rate_prior(self, roles, statistic, statistic.count, statistic.exposure, "every exposure is 0")

    def default_posterior(self, prior: Reference, statistic: PoissonCounts) -> Gamma:
        return rate_posterior(prior, statistic.count + 0.5, statistic.count, statistic.exposure)

    def pooled_evidence(self, statistic: PoissonCounts, roles: Roles, width: float) -> Integral:
        over_peak = stirling_remainder(statistic.count) if statistic.count else sp.gammaln(NO_EVENT)
        return Integral(float(log_flat(width) + statistic.peak + over_peak))

    def differences(self, statistic: PoissonCounts, blocks: Ints, width: float) -> Differences:
        return Differences(factors.of_rates(statistic.count, statistic.exposure, blocks, width))

    def posterior(self, prior: Gamma, statistic: PoissonCounts) -> Gamma:
        return Gamma(prior.shape + statistic.count, prior.rate + statistic.exposure)

    def log_evidence(self, prior: Gamma, statistic: PoissonCounts) -> Floats:
        mean = (prior.shape + statistic.count) / (prior.rate + statistic.exposure)
        remainder = tabulated(
            lambda k, a: stirling_remainder(a + k) - stirling_remainder(a), statistic.count, prior.shape
        )
        return statistic.log_likelihood(mean) - deviance(prior.shape, prior.rate * mean) + remainder

    def likelihood(self, rate: Any, exposure: Any = 1.0) -> Poisson:
        """The law of a row, given the rate."""
        return Poisson(non_negative("rate", rate) * non_negative("exposure", exposure))

    def log_likelihood(self, statistic: PoissonCounts, rate: Any) -> Floats:
        return np.asarray(statistic.log_likelihood(non_negative("rate", rate)))

    @quietly
    def mle(self, statistic: PoissonCounts) -> tuple[Floats]:
        return (statistic.count / statistic.exposure,)

    def predictive(self, belief: Gamma, exposure: Any = 1.0) -> NegativeBinomial:
        return NegativeBinomial.from_odds(belief.shape, non_negative("exposure", exposure) / belief.rate)
