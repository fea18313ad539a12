"""The mathematics that a model must supply."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints, Mask
from bayeskit.decisions.outcomes import Outcome
from bayeskit.distributions import Distribution
from bayeskit.errors import BayeskitError
from bayeskit.frames.domains import Domain, Schema
from bayeskit.frames.reducer import reduce
from bayeskit.frames.reduction import Reduction
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import Table
from bayeskit.integrals import Differences, Integral
from bayeskit.messages import suggestion
from bayeskit.statistics import Rows, Signature, Statistic

Prior = TypeVar("Prior", bound=Distribution)
Stat = TypeVar("Stat", bound=Statistic)


class Family(ABC, Generic[Prior, Stat]):
    """A likelihood and its conjugate prior, on arrays. Statistics and posteriors have the groups on their first axis.

    Besides the abstract methods, a family has three whose keywords are its own `parameters` and `extras`:

    - ``likelihood(**parameters, **extra)``, the law of a row;
    - ``log_likelihood(statistic, **parameters)``, for each group;
    - ``predictive(belief, **extra)``, the law of a row under a prior or posterior.
    """

    conjugate: ClassVar[type[Distribution]]
    parameters: ClassVar[tuple[str, ...]]
    reference: ClassVar[str] = ""  # the density of the default prior, where that is improper
    extras: ClassVar[Mapping[str, Domain]] = {}  # what a row may have besides its response
    is_discrete: ClassVar[bool] = False  # whether the evidence is a probability, not a density

    prior: Any
    likelihood: Callable[..., Distribution]
    log_likelihood: Callable[..., Floats]
    predictive: Callable[..., Distribution]

    @abstractmethod
    def schema(self, roles: Roles, is_first: bool) -> Schema:
        """How to read these columns. ``is_first`` is false for later rows, in updates and predictions."""

    @abstractmethod
    def summarise(self, rows: Rows) -> Stat:
        """The sufficient statistic."""

    @abstractmethod
    def default_prior(self, statistic: Stat, roles: Roles) -> Any:
        """The prior of the estimates under ``prior=None``. It refuses rows that would leave a posterior improper."""

    @abstractmethod
    def pooled_evidence(self, statistic: Stat, roles: Roles, width: float) -> Integral:
        """The default's log evidence of rows without groups, with every prior so many times as wide."""

    @abstractmethod
    def differences(self, statistic: Stat, blocks: Ints, width: float) -> Differences:
        """The default's log Bayes factors for groups that differ within their blocks, against groups that do not."""

    @abstractmethod
    def posterior(self, prior: Prior, statistic: Stat) -> Prior:
        """The conjugate update."""

    @abstractmethod
    def log_evidence(self, prior: Prior, statistic: Stat) -> Floats:
        """The log marginal likelihood of each group, with every constant."""

    @abstractmethod
    def mle(self, statistic: Stat) -> tuple[Floats, ...]:
        """The maximum likelihood estimate of each of the `parameters`."""

    def signature(self, statistic: Any, categories: pd.Index | None) -> Signature:
        """What the statistic remembers of the responses."""
        return Signature.of_values(statistic.digest)

    def default_posterior(self, prior: Any, statistic: Stat) -> Prior:
        """The posterior under a `default_prior`."""
        return self.posterior(prior, statistic)

    def outcome(self, posterior: Any) -> Outcome | None:
        """What a decision compares, where the first parameter is not the mean of the response."""
        return None

    def lacks_spread(self, statistic: Stat) -> Mask:
        """Which groups hold one value only, where the family has a variance to estimate beside their mean."""
        return np.zeros(np.shape(statistic.n), bool)

    def require_scale(self, statistic: Stat, roles: Roles) -> None:
        """Refuse rows that have no default evidence."""
        self.default_prior(statistic, roles)

    def coarseness(self, statistic: Stat) -> float:
        """For each group, the log Bayes factor for unequal spreads that coarse responses may give by chance."""
        return 0.0

    @property
    def derives_prior(self) -> bool:
        """Whether the prior is only named, and is worked out for the rows at hand."""
        return self.prior is None or isinstance(self.prior, str)

    @property
    def covariates(self) -> list[str]:
        """The extras that the law of a row depends on. Censoring only says how its value is to be read."""
        return [role for role in self.extras if role != "observed"]

    def typical_extras(self, statistic: Stat) -> dict[str, Floats]:
        """For each group, the extras that a new row cannot do without, at their usual values."""
        return {}

    def predictive_at(self, belief: Prior, groups: Ints, **extra: Any) -> Distribution:
        """The predictives of some rows, each under the belief about its group."""
        return self.predictive(belief[groups], **extra)

    def draw_likelihoods(
        self, belief: Prior, draws: int, groups: Ints, rng: np.random.Generator, **extra: Floats
    ) -> Distribution:
        """The laws of some rows, draws x rows, under parameters drawn once for each draw and group."""
        drawn = self.by_parameter(belief.sample(draws, rng))
        return self.likelihood(**{name: values[:, groups] for name, values in drawn.items()}, **extra)

    def by_parameter(self, values: Any) -> dict[str, Any]:
        """Name the parts of a draw, an estimate or the marginals."""
        return dict(zip(self.parameters, values if isinstance(values, tuple) else (values,), strict=True))

    def settings(self) -> dict[str, Any]:
        """The known quantities that the model was given, its prior aside."""
        return {name: x for name, x in vars(self).items() if x is not None and name != "prior" and name[0] != "_"}

    def with_prior(self, prior: Any) -> Self:
        """The same likelihood under another prior, which is not checked."""
        model = copy.copy(self)
        vars(model)["prior"] = prior
        return model

    def reduce(self, table: Table, roles: Roles, is_first: bool) -> Reduction:
        """Check and summarise a table's rows."""
        return reduce(table, roles, self.checked_schema(roles, is_first), self.summarise)

    def checked_schema(self, roles: Roles, is_first: bool) -> Schema:
        """The `schema`, once the roles are known to fit it."""
        schema = self.schema(roles, is_first)
        if roles.extras:
            self.require_known(roles.extras, [*schema.extras, "weights"], offered=roles.predictors)
        return schema

    def require_known(self, given: Iterable[str], known: list[str], offered: Iterable[Hashable] = ()) -> None:
        """Refuse a keyword that means nothing here."""
        for keyword in given:
            if keyword not in known:
                cure = (
                    " The prior belongs to the model."
                    if keyword == "prior"
                    else suggestion(keyword, [*offered, *known])
                )
                raise BayeskitError(f"{type(self).__name__} takes no {keyword}= here.{cure}")
