"""Counts of events."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import Floats, quietly, tabulated
from bayeskit.checks import non_negative
from bayeskit.distributions import Gamma, NegativeBinomial, Poisson
from bayeskit.frames.domains import EVENT_COUNT, EXPOSURE, Schema
from bayeskit.frames.roles import Roles
from bayeskit.models.base import Model
from bayeskit.models.defaults import rate_prior
from bayeskit.special import deviance, stirling_remainder
from bayeskit.statistics import PoissonCounts, Rows


@dataclass(frozen=True)
class GammaPoisson(Model[Gamma, PoissonCounts]):
    """Each row is ``Poisson(rate * exposure)``, and ``rate ~ Gamma(shape, rate)``.

    The extra column ``exposure`` is the time, area or population over which a row was counted; without it, 1.

    Parameters
    ----------
    prior
        By default an exponential whose mean is up to ten times the highest rate.

    Examples
    --------
    >>> pumps = {"failures": [5, 1], "hours": [94.5, 15.5]}
    >>> GammaPoisson(prior=Gamma(1, 10)).fit(pumps, "failures", exposure="hours").posterior
    Gamma(shape=7, rate=120)
    """

    prior: Any = None

    conjugate = Gamma
    parameters = ("rate",)
    extras: ClassVar = {"exposure": EXPOSURE}
    is_discrete = True

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "DirichletMultinomial")
        return Schema(EVENT_COUNT, self.extras, exposure="exposure")

    def summarise(self, rows: Rows) -> PoissonCounts:
        return PoissonCounts.of(rows)

    def default_prior(self, statistic: PoissonCounts, roles: Roles) -> Gamma:
        return rate_prior(self, roles, statistic, statistic.count, statistic.exposure, "every exposure is 0")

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
