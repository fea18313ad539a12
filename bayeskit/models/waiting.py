"""Waiting times: the exponential model, and its kin on other clocks."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import Array, Floats, Ints, quietly
from bayeskit.checks import non_negative, positive
from bayeskit.decisions.outcomes import Map, Outcome
from bayeskit.distributions import BetaPrime, Burr, Exponential, Gamma, LogLomax, Lomax, Pareto, Weibull
from bayeskit.distributions.pareto import log_excess
from bayeskit.frames.domains import NON_NEGATIVE, OBSERVED, POSITIVE, Domain, Schema, at_least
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
from bayeskit.special import log_growth, log_rising_by
from bayeskit.statistics import Rows, Waits
from bayeskit.statistics.coarseness import coarseness_of_waits


class Waiting(Model[Gamma, Waits]):
    """A likelihood proportional to ``rate**events exp(-rate time)``, with ``rate ~ Gamma(shape, rate)``."""

    conjugate = Gamma
    parameters = ("rate",)
    reference = "1 / rate"
    extras: ClassVar[Mapping[str, Domain]] = {"observed": OBSERVED}

    @abstractmethod
    def _domain(self) -> Domain:
        """What a value may be."""

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "a fit for each")
        return Schema(self._domain(), self.extras)

    def default_prior(self, statistic: Waits, roles: Roles) -> Reference:
        if_no_time = "every value is the least possible, or so small that its power is 0"
        return rate_prior(self, roles, statistic, statistic.events, statistic.time, if_no_time)

    def default_posterior(self, prior: Reference, statistic: Waits) -> Gamma:
        events = statistic.events
        return rate_posterior(prior, np.where(events, events, NO_EVENT), events, statistic.time)

    def pooled_evidence(self, statistic: Waits, roles: Roles, width: float) -> Integral:
        integral = sp.gammaln(statistic.events or NO_EVENT) - statistic.events * np.log(statistic.time)
        return Integral(float(log_flat(width) + statistic.constant + integral))

    def differences(self, statistic: Waits, blocks: Ints, width: float) -> Differences:
        # The rate of waits is their scale, so rounding upsets its factor as it does that of variances.
        return Differences(spreads=factors.of_rates(statistic.events, statistic.time, blocks, width))

    def coarseness(self, statistic: Waits) -> float:
        return coarseness_of_waits(statistic)

    def posterior(self, prior: Gamma, statistic: Waits) -> Gamma:
        return Gamma(prior.shape + statistic.events, prior.rate + statistic.time)

    def log_evidence(self, prior: Gamma, statistic: Waits) -> Floats:
        events, time = statistic.events, statistic.time
        powers = prior.shape * log_growth(prior.rate, time) + events * np.log(prior.rate + time)
        return statistic.constant + log_rising_by(prior.shape, events) - powers

    def log_likelihood(self, statistic: Waits, rate: Any) -> Floats:
        rate = non_negative("rate", rate)
        return statistic.constant + sp.xlogy(statistic.events, rate) - rate * statistic.time

    @quietly
    def mle(self, statistic: Waits) -> tuple[Floats]:
        return (statistic.events / statistic.time,)


@dataclass(frozen=True)
class GammaExponential(Waiting):
    """Each row is ``Exponential(rate)``, and ``rate ~ Gamma(shape, rate)``.

    The extra column ``observed`` is 0 where a wait was cut short (right-censored), and 1 where its event was seen.

    Parameters
    ----------
    prior
        By default ``1 / rate``, which gives the classical intervals.

    Examples
    --------
    >>> patients = {"weeks": [9, 13, 28], "relapsed": [1, 1, 0]}
    >>> GammaExponential(prior=Gamma(1, 10)).fit(patients, "weeks", observed="relapsed").posterior
    Gamma(shape=3, rate=60)
    """

    prior: Any = None

    def _domain(self) -> Domain:
        return NON_NEGATIVE

    def summarise(self, rows: Rows) -> Waits:
        return Waits.of(rows)

    def likelihood(self, rate: Any) -> Exponential:
        """The law of a row, given the rate."""
        return Exponential(rate)

    def outcome(self, posterior: Any) -> Outcome:
        return Map.of_power(-1, 1).outcome("mean", posterior)

    def predictive(self, belief: Gamma) -> Lomax:
        return Lomax(belief.shape, belief.rate)


@dataclass(frozen=True)
class WeibullKnownShape(Waiting):
    """Each row's ``y**shape`` is ``Exponential(rate)``. Otherwise as `GammaExponential`, with ``observed`` too.

    Examples
    --------
    >>> WeibullKnownShape(shape=2, prior=Gamma(1, 1)).fit([1.0, 3.0]).posterior
    Gamma(shape=3, rate=11)
    """

    shape: float
    prior: Any = None

    _known: ClassVar = {"shape": positive}

    def _domain(self) -> Domain:
        return POSITIVE

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        schema = super().schema(roles, is_first)
        return schema._replace(response=NON_NEGATIVE, censoring="observed") if "observed" in roles.extras else schema

    def summarise(self, rows: Rows) -> Waits:
        def clock(y: Array) -> tuple[Array, Array]:
            logs = np.log(y)
            finite = np.where(y, logs, 0) if "observed" in rows.extras else logs  # there, a time of 0 is censored
            return np.exp(self.shape * logs), np.log(self.shape) + (self.shape - 1) * finite

        return Waits.of(rows, clock)

    def likelihood(self, rate: Any) -> Weibull:
        """The law of a row, given the rate."""
        return Weibull(self.shape, rate)

    def outcome(self, posterior: Any) -> Outcome:
        return Map.of_power(-1 / self.shape, sp.gamma(1 + 1 / self.shape)).outcome("mean", posterior)

    def predictive(self, belief: Gamma) -> Burr:
        return Burr(self.shape, belief.shape, belief.rate)


@dataclass(frozen=True)
class ParetoKnownMinimum(Waiting):
    """Each row is ``Pareto(rate, minimum)``, so the rate is the tail index. Otherwise as `GammaExponential`.

    Examples
    --------
    >>> print(ParetoKnownMinimum(minimum=1).fit([np.e, np.e**3]).mle()["rate"].round(9))
    0.5
    """

    minimum: float
    prior: Any = None

    _known: ClassVar = {"minimum": positive}

    def _domain(self) -> Domain:
        return at_least(self.minimum)

    def summarise(self, rows: Rows) -> Waits:
        def clock(y: Array) -> tuple[Array, Array]:
            excess = log_excess(y, self.minimum)
            return excess, -np.log(self.minimum) - excess

        return Waits.of(rows, clock)

    def likelihood(self, rate: Any) -> Pareto:
        """The law of a row, given the tail index."""
        return Pareto(rate, self.minimum)

    def outcome(self, posterior: Any) -> Outcome:
        # The mean is infinite for a tail index up to 1, which no posterior rules out. The median ranks arms alike.
        return Map.of_power(-1, np.log(2), np.log(self.minimum)).outcome("median", posterior, in_logs=True)

    def predictive(self, belief: Gamma) -> LogLomax:
        return LogLomax(belief.shape, belief.rate, self.minimum)


@dataclass(frozen=True)
class GammaKnownShape(Waiting):
    """Each row is ``Gamma(shape, rate)``: the wait for ``shape`` events. Otherwise as `GammaExponential`, uncensored.

    Examples
    --------
    >>> GammaKnownShape(shape=3, prior=Gamma(1, 1)).fit([1.0, 3.0]).posterior
    Gamma(shape=7, rate=5)
    """

    shape: float
    prior: Any = None

    extras: ClassVar[Mapping[str, Domain]] = {}
    _known: ClassVar = {"shape": positive}

    def _domain(self) -> Domain:
        return POSITIVE

    def summarise(self, rows: Rows) -> Waits:
        return Waits.of(rows, lambda y: (y, (self.shape - 1) * np.log(y) - sp.gammaln(self.shape)), self.shape)

    def likelihood(self, rate: Any) -> Gamma:
        """The law of a row, given the rate."""
        return Gamma(self.shape, rate)

    def outcome(self, posterior: Any) -> Outcome:
        return Map.of_power(-1, self.shape).outcome("mean", posterior)

    def predictive(self, belief: Gamma) -> BetaPrime:
        return BetaPrime(self.shape, belief.shape, belief.rate)
