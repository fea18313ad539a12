"""What a prior of any kind makes of a statistic."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bayeskit.arrays import BLOCK, Floats, Ints, quietly
from bayeskit.distributions import Beta, Gamma, InverseGamma, Normal, Pareto
from bayeskit.errors import FitError
from bayeskit.family import Family
from bayeskit.resources import in_threads, slices
from bayeskit.statistics import Statistic

# For each conjugate prior of one number, one whose posterior is the likelihood's own shape, on all of its support.
VAGUE: dict[type, Any] = {
    Beta: Beta(1, 1),
    Gamma: Gamma(1, 1e-200),
    InverseGamma: InverseGamma(1, 1e-200),
    Normal: Normal(0, 1e100),
    Pareto: Pareto(1, 1e-200),
}


class Update(ABC):
    """The posterior and the evidence of each group."""

    is_default: ClassVar[bool] = False  # whether the evidence is that of prior=None, and not the prior's own

    def __init__(self, family: Family[Any, Any], prior: Any, statistic: Statistic) -> None:
        self.family, self.prior, self.statistic = family, prior, statistic

    @abstractmethod
    def posterior(self) -> Any:
        """The posterior of each group."""

    @abstractmethod
    def log_evidence(self) -> float:
        """The log evidence of all the groups."""

    def errors(self) -> Floats:
        """Bounds on its numerical errors, which add up."""
        return 0.0

    def log_factor_of_spreads(self) -> float:
        """The part of a default's log evidence that is for groups that vary unequally: in variance, or in scale."""
        return 0.0

    @abstractmethod
    def log_predictives(self, without: Statistic, groups: Ints, log_density: Callable[[Any], Floats]) -> Floats:
        """The log probability of the row that each of these lacks of its group, given all the other rows.

        ``log_density`` gives that of each row under a posterior, for a prior that has no evidence to subtract.
        """

    @abstractmethod
    def average_without(self, without: Statistic, groups: Ints, value: Callable[[Any, slice], Floats]) -> Floats:
        """A linear function of some of those groups' posteriors, given all the other rows."""


class Separate(Update):
    """An update under which the groups are independent."""

    @abstractmethod
    def log_evidences(self) -> Floats:
        """The log evidence of each group."""

    def log_evidence(self) -> float:
        return float(np.sum(self.log_evidences()))

    def log_predictives(self, without: Statistic, groups: Ints, log_density: Callable[[Any], Floats]) -> Floats:
        return self._by_group[groups] - type(self)(self.family, self.prior, without).log_evidences()

    def average_without(self, without: Statistic, groups: Ints, value: Callable[[Any, slice], Floats]) -> Floats:
        return value(type(self)(self.family, self.prior, without).posterior(), slice(None))

    @cached_property
    def _by_group(self) -> Floats:
        return np.reshape(self.log_evidences(), -1)


class Conjugate(Separate):
    """The family's own closed forms."""

    def posterior(self) -> Any:
        return self.family.posterior(self.prior, self.statistic)

    def log_evidences(self) -> Floats:
        statistic = self.statistic
        if not statistic.n.ndim or (n_values := statistic.n_values()) <= BLOCK:
            return self.family.log_evidence(self.prior, statistic)
        blocks = slices(len(statistic.n), max(BLOCK * len(statistic.n) // n_values, 1))  # so temporaries stay in cache
        return np.concatenate(
            in_threads(quietly(lambda at: self.family.log_evidence(self.prior, statistic[at])), blocks)
        )

    def log_evidence(self) -> float:
        logs = self.log_evidences()
        if not math.isfinite(evidence := float(logs.sum() if logs.ndim else logs)):
            raise FitError(
                f"The evidence is beyond float64: the prior {self.prior!r} is on another scale than the data."
            )
        return evidence
