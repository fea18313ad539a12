"""Counts of failures before a known number of successes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from bayeskit import distributions as dist
from bayeskit.arrays import Floats, Ints, pairs
from bayeskit.checks import positive, probability
from bayeskit.decisions.outcomes import Map, Outcome
from bayeskit.frames.domains import EVENT_COUNT, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.lazy import sp
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    NO_EVENT,
    log_flat,
    reference,
    require_rows,
)
from bayeskit.priors import Reference, factors
from bayeskit.special import binomial_deviance, log_beta_pair_remainder, log_occam_factor
from bayeskit.statistics import Failures, Rows


@dataclass(frozen=True)
class BetaNegativeBinomial(Model[dist.Beta, Failures]):
    """Each row counts the failures before the ``r``-th success, of probability p, and ``p ~ Beta(alpha, beta)``.

    It also suits counts that vary more than a Poisson's: their variance is ``mean + mean**2 / r``.

    Parameters
    ----------
    r
        The number of successes, which need not be whole.
    prior
        By default Jeffreys' prior, ``1 / (p sqrt(1 - p))``.

    Examples
    --------
    >>> BetaNegativeBinomial(r=3, prior=dist.Beta(1, 1)).fit([0, 4]).posterior
    Beta(alpha=7, beta=5)
    """

    r: float
    prior: Any = None

    conjugate = dist.Beta
    parameters = ("p",)
    reference = "1 / (p sqrt(1 - p))"
    is_discrete = True
    _known: ClassVar = {"r": positive}

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "DirichletMultinomial")
        return Schema(EVENT_COUNT)

    def summarise(self, rows: Rows) -> Failures:
        return Failures.of(rows, exposure=self.r)

    def default_prior(self, statistic: Failures, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        return reference(self, roles)

    def default_posterior(self, prior: Reference, statistic: Failures) -> dist.Beta:
        return dist.Beta(statistic.exposure, statistic.count + 0.5)

    def pooled_evidence(self, statistic: Failures, roles: Roles, width: float) -> Integral:
        failures = statistic.count
        over_peak = log_beta_pair_remainder(statistic.exposure, failures) if failures else sp.gammaln(NO_EVENT)
        return Integral(float(log_flat(width) + statistic.peak + over_peak))

    def differences(self, statistic: Failures, blocks: Ints, width: float) -> Differences:
        return Differences(factors.of_proportions(statistic.exposure, statistic.count, blocks, width))

    def posterior(self, prior: dist.Beta, statistic: Failures) -> dist.Beta:
        return dist.Beta(prior.alpha + statistic.exposure, prior.beta + statistic.count)

    def log_evidence(self, prior: dist.Beta, statistic: Failures) -> Floats:
        counts = pairs(statistic.exposure, statistic.count)
        return statistic.peak + log_occam_factor(pairs(prior.alpha, prior.beta), counts)

    def likelihood(self, p: Any) -> dist.NegativeBinomial:
        """The law of a row, given p."""
        return dist.NegativeBinomial(self.r, np.maximum(probability("p", p), 1e-300))

    def log_likelihood(self, statistic: Failures, p: Any) -> Floats:
        return np.asarray(statistic.peak - binomial_deviance(statistic.exposure, statistic.count, probability("p", p)))

    def mle(self, statistic: Failures) -> tuple[Floats]:
        return (statistic.exposure / (statistic.exposure + statistic.count),)

    def outcome(self, posterior: Any) -> Outcome:
        return Map.of_odds_against(self.r).outcome("mean", posterior)

    def predictive(self, belief: dist.Beta) -> dist.BetaNegativeBinomial:
        return dist.BetaNegativeBinomial(self.r, belief.alpha, belief.beta)


@dataclass(frozen=True)
class BetaGeometric(BetaNegativeBinomial):
    """Each row counts the failures (0, 1, ...) before the first success: `BetaNegativeBinomial` with ``r=1``.

    Examples
    --------
    >>> BetaGeometric(prior=dist.Beta(1, 1)).fit([0, 4]).posterior
    Beta(alpha=3, beta=5)
    """

    r: float = field(default=1.0, init=False, repr=False)

    def settings(self) -> dict[str, Any]:
        return {}
