"""Values that are uniform from 0 to an unknown bound."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeskit import distributions as dist
from bayeskit.arrays import Floats, Ints
from bayeskit.checks import positive
from bayeskit.decisions.outcomes import Map, Outcome
from bayeskit.distributions.pareto import log_excess
from bayeskit.frames.domains import NON_NEGATIVE, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import (
    log_flat,
    no_scale,
    reference,
    require_rows,
)
from bayeskit.priors import Reference, factors
from bayeskit.statistics import Maximum, Rows


@dataclass(frozen=True)
class UniformPareto(Model[dist.Pareto, Maximum]):
    """Each row is ``Uniform(0, upper)``, and ``upper ~ Pareto(shape, minimum)``.

    Parameters
    ----------
    prior
        By default ``1 / upper``, which gives the classical intervals.

    Examples
    --------
    >>> UniformPareto(prior=dist.Pareto(1, 10)).fit([19, 40, 42, 60]).posterior
    Pareto(shape=5, minimum=60)
    """

    prior: Any = None

    conjugate = dist.Pareto
    parameters = ("upper",)
    reference = "1 / upper"

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "a fit for each")
        return Schema(NON_NEGATIVE)

    def summarise(self, rows: Rows) -> Maximum:
        return Maximum.of(rows)

    def default_prior(self, statistic: Maximum, roles: Roles) -> Reference:
        require_rows(self, statistic, roles)
        maxima = statistic.as_groups().maximum
        if not maxima.any():
            raise no_scale(self, roles, "every value is 0")
        return reference(self, roles, maximum=np.exp(np.log(maxima[maxima > 0]).mean()))

    def default_posterior(self, prior: Reference, statistic: Maximum) -> dist.Pareto:
        n, maximum = statistic.n, statistic.maximum
        if maximum.all():
            return dist.Pareto(n, maximum)
        return dist.Pareto(n + (maximum == 0), np.where(maximum, maximum, prior.borrowed("maximum")))

    def pooled_evidence(self, statistic: Maximum, roles: Roles, width: float) -> Integral:
        return Integral(float(log_flat(width) - np.log(statistic.n) - statistic.n * np.log(statistic.maximum)))

    def differences(self, statistic: Maximum, blocks: Ints, width: float) -> Differences:
        return Differences(factors.of_bounds(statistic.n, statistic.maximum, blocks, width))

    def posterior(self, prior: dist.Pareto, statistic: Maximum) -> dist.Pareto:
        return dist.Pareto(prior.shape + statistic.n, np.maximum(prior.minimum, statistic.maximum))

    def log_evidence(self, prior: dist.Pareto, statistic: Maximum) -> Floats:
        n, bound = statistic.n, np.maximum(prior.minimum, statistic.maximum)
        return -np.log1p(n / prior.shape) - prior.shape * log_excess(bound, prior.minimum) - n * np.log(bound)

    def likelihood(self, upper: Any) -> dist.Uniform:
        """The law of a row, given the bound."""
        return dist.Uniform(0, positive("upper", upper))

    def log_likelihood(self, statistic: Maximum, upper: Any) -> Floats:
        upper = positive("upper", upper)
        return np.where(upper < statistic.maximum, -np.inf, -statistic.n * np.log(upper))

    def mle(self, statistic: Maximum) -> tuple[Floats]:
        return (statistic.maximum,)

    def outcome(self, posterior: Any) -> Outcome:
        return Map.of_power(1, 0.5).outcome("mean", posterior)

    def predictive(self, belief: dist.Pareto) -> dist.UniformPareto:
        return dist.UniformPareto(belief.shape, belief.minimum)
