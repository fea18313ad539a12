"""New observations from a posterior."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, distinct
from bayeskit.checks import in_order
from bayeskit.distributions import Categorical
from bayeskit.distributions.base import common_shape
from bayeskit.errors import BayeskitError, DataError
from bayeskit.family import Family
from bayeskit.fit import labels
from bayeskit.fit.forecast import Forecast
from bayeskit.fit.query import Query, read_query
from bayeskit.frames.groups import Groups
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import ARRAY_LIKE
from bayeskit.messages import listing, suggestion
from bayeskit.priors import predictive
from bayeskit.sampling.streams import Seed, as_generator, require_room
from bayeskit.statistics import Counts, Statistic

Interval: TypeAlias = Literal["prediction", "mean"]


@dataclass(frozen=True)
class Predictor:
    """A posterior, with the labels that its predictions need. `Fit` documents the methods."""

    model: Family[Any, Any]  # with the prior that was used
    prior: Any
    roles: Roles
    posterior: Any
    groups: Groups | None
    categories: pd.Index | None
    components: tuple[Hashable, ...] | None
    statistic: Statistic

    @property
    def keywords(self) -> list[str]:
        """What the law of a new row may be given, its group aside."""
        return [*self.model.covariates, *(name for name in self.roles.predictors if isinstance(name, str))]

    def law(self, extra: Mapping[str, Any]) -> Any:
        """The predictive of each group."""
        if keys := [name for name in extra if name in self.roles.by and name not in self.keywords]:
            raise BayeskitError(f"This gives every group's predictive. For one, use fit[{extra[keys[0]]!r:.60}].")
        self.model.require_known(extra, self.keywords)
        order = None if self.groups is None else self.groups.index
        extra = {role: in_order(role, values, [order]) for role, values in extra.items() if values is not None}
        if self._has_count_columns:
            extra.setdefault("trials", 1)
        if self.roles.design is not None:
            return predictive(self.model, self.posterior, x=self._design_rows(extra))
        law = predictive(self.model, self.posterior, **extra)
        return law if self.posterior.labels is None else law.with_labels(self.posterior.labels)

    def sample(self, draws: int, rng: Seed, extra: Mapping[str, Any]) -> pd.DataFrame:
        """Independent draws from the predictive of each group."""
        law = self.law(extra)
        if law.batch_shape != self.posterior.batch_shape:
            raise DataError(
                f"{listing(list(extra))} must be one number, or one for each group. For rows, use simulate."
            )
        if isinstance(law, Categorical):
            return labels.draws_frame([law.sample_positions(draws, rng)], [*self.roles.y], self.groups, self.outcomes)
        names = labels.component_names(self.roles.y[0], self.components, len(law.event_shape))
        return labels.draws_frame(
            [law.sample(draws, rng)], [*self.roles.y] if self.roles.is_vector else names, self.groups
        )

    def forecast(self, rows: Any, extra: Mapping[str, Any], interval: Interval = "prediction") -> Forecast:
        """The predictive of each row."""
        if interval != "prediction" and (interval != "mean" or self.roles.design is None):
            allowed = "'prediction' or 'mean'" if self.roles.design else "'prediction', as it is no regression"
            raise BayeskitError(f"For {type(self.model).__name__}, interval must be {allowed}, not {interval!r}.")
        roles = self.roles._replace(extras={}) if self._has_count_columns else self.roles
        query = read_query(self.model, roles, self.groups, rows, extra, with_y=False)
        law = self.laws(query, noise=False) if interval == "mean" else self.laws(query)
        cases, components = query.aligned(query.cases, fill=-1), None if roles.design else self.components
        return Forecast(query.index, cases, law.marginals(), components, isinstance(law, Categorical))

    def log_density(self, rows: Any, extra: Mapping[str, Any]) -> pd.Series:
        """The log predictive of each row."""
        query = read_query(self.model, self.roles, self.groups, rows, extra, with_y=True)
        values = query.log_densities(self.laws(query))
        return pd.Series(query.aligned(values), index=query.index, name="log_predictive", copy=False)

    def simulate(self, rows: Any, draws: int, rng: Seed, extra: Mapping[str, Any], from_prior: bool = False) -> Array:
        """Replicated data sets."""
        # Rows of counts say how many trials they had, unless that is given or was always 1.
        with_y = self._has_count_columns and "trials" not in {**self.roles.extras, **extra}
        if with_y and isinstance(self.statistic, Counts) and self.statistic.is_one_hot():
            with_y, extra = False, {**extra, "trials": 1}
        query = read_query(self.model, self.roles, self.groups, rows, extra, with_y=with_y, any_group=from_prior)
        simulated = self.replicate(query, draws, as_generator(rng), from_prior)
        return (
            labels.label_array(simulated, self.outcomes)
            if self.is_of_labels(query)
            else query.aligned(simulated, axis=1)
        )

    def replicate(self, query: Query, draws: int, generator: np.random.Generator, from_prior: bool = False) -> Array:
        """Draws x complete rows, with labels as positions."""
        require_room((draws, len(query.index), len(self.roles.y)), item_size=16)  # the draws, and the law of each
        examples, groups = distinct(query.groups)
        belief = self.beliefs(from_prior)[0 * examples if from_prior else query.groups[examples]]
        laws = self.model.draw_likelihoods(belief, draws, groups, generator, **query.extras)
        return laws.sample_at(np.arange(draws)[:, None] * len(groups) + query.cases, generator)

    def is_of_labels(self, query: Query) -> bool:
        """Whether each row is one of the categories."""
        return self.categories is not None and not query.extras

    def beliefs(self, from_prior: bool = False) -> Any:
        """The posterior, or the prior, with an axis of groups."""
        if from_prior:
            return self.prior[None][np.zeros(max(np.size(self.statistic.n), 1), np.intp)]
        return self.posterior[None] if self.groups is None else self.posterior

    def marginal(self, belief: Any, parameter: Hashable) -> tuple[Hashable, Any]:
        """The name and the law of one row of the summary: by default the first parameter, if that is one number."""
        names = []
        for name, law in self.model.by_parameter(belief.marginals()).items():
            rank = len(law.batch_shape) - len(belief.batch_shape)
            names += (entries := labels.component_names(name, self.components, rank))
            if parameter in entries or (parameter is None and len(names) == 1):
                position = 0 if parameter is None else entries.index(parameter)
                place = np.unravel_index(position, law.batch_shape[len(belief.batch_shape) :]) if rank else ()
                return entries[position], law[(..., *place)] if rank else law
        raise BayeskitError(f"Name one parameter of the summary with parameter=.{suggestion(parameter, names)}")

    @property
    def _has_count_columns(self) -> bool:
        return self.roles.is_vector and self.model.is_discrete

    @property
    def outcomes(self) -> pd.Index:
        """The categories, or their positions if none has been seen."""
        if self.categories is None or self.categories.empty:
            return pd.RangeIndex(self.prior.n_components)
        return self.categories

    def laws(self, query: Query, **options: Any) -> Any:
        """The predictive of each case."""
        return predictive(self.model, self.beliefs(), query.groups, **query.extras, **options)

    def _design_rows(self, values: Mapping[str, Any]) -> Array:
        """The row of the design for these values of the predictors, or a row for each, if they are lists."""
        if absent := [name for name in self.roles.predictors if name not in values]:
            raise DataError(f"Give a value for {listing(absent)} by keyword, or use predict or simulate on a frame.")
        sizes = [len(given) for given in values.values() if isinstance(given, ARRAY_LIKE)]
        plain = {name: given.array if isinstance(given, pd.Series) else given for name, given in values.items()}
        roles = self.roles._replace(by=(), missing="raise")
        x = np.asarray(read_query(self.model, roles, None, max(sizes, default=1), plain, with_y=False).extras["x"])
        if sizes:
            common_shape({"the groups": self.posterior.batch_shape, "the predictors": x.shape[:1]})
        return x if sizes else x[0]
