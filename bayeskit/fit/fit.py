"""A model fitted to rows."""

import os
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from bayeskit import priors
from bayeskit.arrays import Array, Floats, quietly
from bayeskit.distributions.univariate import IntervalKind
from bayeskit.errors import BayeskitError, DataError, FitError, UnknownKeyError
from bayeskit.family import Family
from bayeskit.fit import checking, deciding, export, labels, pictures, population, saving, sequence
from bayeskit.fit.display import Display, Displayed
from bayeskit.fit.loo import LeaveOneOut, leave_one_out
from bayeskit.fit.parameters import checked_parameters
from bayeskit.fit.prediction import Interval, Predictor
from bayeskit.fit.rows import FittedRows
from bayeskit.frames.passes import Job, header_of, source_of
from bayeskit.frames.reduction import Reduction
from bayeskit.frames.roles import Roles, pooled_roles, reassign_roles, require_alike
from bayeskit.messages import listing
from bayeskit.plots.canvas import Axes
from bayeskit.sampling.streams import Seed, as_count, as_generator
from bayeskit.statistics import Signature, Statistic, Tally

SHOWN = 12  # rows of the summary, in a repr


class Fit(Displayed):
    """A model, the roles of the columns, the labels of the groups and their sufficient statistics; never the rows.

    A Fit is immutable, and is made by a model's ``fit``. Arrays and distributions have a leading axis in the order of
    `groups`, or no such axis without ``by``.

    Attributes
    ----------
    model
        The model, as it was given.
    prior
        The prior that all the groups share: the model's, or the one behind the default's estimates.
    statistic
        The sufficient statistic of each group.
    """

    model: Family[Any, Any]
    roles: Roles
    prior: Any
    statistic: Statistic
    _reduction: Reduction  # with the groups whose rows were all dropped, which a merge may yet fill
    _observed: Reduction
    _components: tuple[Hashable, ...] | None
    inference: priors.Update  # what the prior makes of the statistic

    def __init__(self, model: Family[Any, Any], roles: Roles, reduction: Reduction, prior: Any = None) -> None:
        observed, design = reduction, reduction.design
        roles = roles if design is None else roles._replace(design=design)
        if reduction.groups is not None and not reduction.statistic.n.all():
            observed = reduction.pick(reduction.statistic.n > 0)
        statistic = observed.statistic
        is_derived = prior is None and model.prior is None  # a default from an older file is given, and stays
        if prior is None:
            prior = priors.prior_for(model, statistic, roles) if model.derives_prior else model.prior

        components = design.names if design else roles.y if roles.is_vector else None
        if observed.categories is not None and isinstance(statistic, Tally):
            components = tuple(observed.categories.tolist())
            if not components:  # no label has been seen, so the prior's components have no names yet
                statistic = statistic.spread_categories(np.empty(0, np.intp), prior.event_shape[-1])
        if components:
            labels.require_components("The prior", prior, components)
            prior = prior.with_labels(components)
        elif components is not None:
            components = tuple(range(prior.event_shape[-1]))
        vars(self).update(model=model, roles=roles, prior=prior, statistic=statistic)
        vars(self).update(_reduction=reduction, _observed=observed, _components=components)
        vars(self)["inference"] = (
            priors.Default(model, prior, statistic, roles, observed.groups)
            if is_derived or not prior.is_proper
            else priors.update(model, prior, statistic)
        )

    # What was fitted

    @property
    def groups(self) -> pd.Index | None:
        """The sorted keys of the groups, or None without ``by``."""
        return None if self._observed.groups is None else self._observed.groups.index.copy()

    @property
    def categories(self) -> pd.Index | None:
        """The categories of a column of labels, in the order of the prior; None for any other response."""
        return None if self._observed.categories is None else self._observed.categories.copy()

    @property
    def n(self) -> int:
        """The number of rows used, or the sum of their weights."""
        return int(self.statistic.n.sum())

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for a missing value."""
        return int(np.sum(self._reduction.dropped))

    @property
    def signature(self) -> Signature:
        """What the fit remembers of its responses, by which `compare` knows fits of the same data."""
        return self.model.signature(self.statistic, self.categories)

    @property
    def has_earlier_default(self) -> bool:
        """Whether the fit keeps the default prior that an earlier release saved. ``with_prior(None)`` replaces it."""
        return self.model.prior is None and not self.inference.is_default

    def __getitem__(self, key: Any) -> "Fit":
        """One group's Fit, with `prior` now fixed. With several key columns, the key is a tuple.

        Under a hierarchical prior, that prior is what the other groups say of this one. The new Fit has no keys: it
        takes any rows that it is given for the group's own.
        """
        if self._observed.groups is None:
            raise UnknownKeyError(f"This fit has no groups, so none is {key!r:.80}. Fit with by= to make some.")
        position = self._observed.groups.position(key)
        if not isinstance(self.prior, priors.Pooled):
            return self._ungrouped(self.prior, self._observed.pick(position))
        posterior = self.posterior[position]
        fit = self._ungrouped(posterior.new_group(without=posterior.rows), self._observed.pick(position))
        vars(fit)["posterior"] = posterior  # which spares a second quadrature
        return fit

    def new_group(self) -> "Fit":
        """The Fit of a group with no rows yet. Under a hierarchical prior it has learnt from all the others."""
        prior = self.posterior.new_group() if isinstance(self.prior, priors.Pooled) else self.prior
        nothing = self.statistic.map(lambda field: np.zeros(field.shape[np.ndim(self.statistic.n) :], field.dtype)[()])
        return self._ungrouped(prior, self._observed._replace(statistic=nothing, dropped=0, groups=None))

    def _ungrouped(self, prior: Any, reduction: Reduction) -> "Fit":
        return Fit(self.model.with_prior(prior), self.roles._replace(by=(), keys_were_values=False), reduction)

    def with_prior(self, prior: Any) -> "Fit":
        """The fit of the same rows under another prior, without reading them again."""
        return Fit(self.model.with_prior(priors.checked_prior(self.model, prior)), self.roles, self._reduction)

    def __iter__(self) -> Iterator[Any]:
        """The keys of the groups."""
        return iter(() if (groups := self.groups) is None else groups)

    # Inference

    @cached_property
    @quietly
    def posterior(self) -> Any:
        """The posterior of each group. Under a conjugate prior it is a distribution of the same class."""
        posterior = self.inference.posterior()
        return posterior if self.prior.labels is None else posterior.with_labels(self.prior.labels)

    @cached_property
    @quietly
    def log_evidence(self) -> float:
        """The log probability or density of the rows as given, with every constant: the marginal likelihood.

        Under the default prior it is that of the pooled rows, plus the log Bayes factor of the groups and terms.
        """
        return self.inference.log_evidence()

    @property
    @quietly
    def log_evidence_error(self) -> float:
        """A bound on the numerical error of `log_evidence`, which is 0 for closed forms."""
        return float(np.sum(self.inference.errors()))

    def summary(self, prob: float = 0.95, kind: IntervalKind = "equal-tailed") -> pd.DataFrame:
        """The exact posterior of each parameter in each group: n, mean, sd, median, lower and upper.

        The interval holds ``prob``, with equal tails or, for ``kind="hdi"``, at the highest density.
        """
        return self._summary(prob, kind)

    def log_likelihood(self, **parameters: Any) -> Floats:
        """The log likelihood of all the rows.

        Each parameter has one value, or one for each group. Further leading axes make a grid of results.
        """
        parameters = checked_parameters(
            self.model, self.prior if self.prior.is_proper else self.posterior, self._observed.groups, parameters
        )
        by_group = quietly(self.model.log_likelihood)(self.statistic, **parameters)
        return by_group[()] if self._observed.groups is None else by_group.sum(axis=-1)

    def mle(self) -> dict[str, Floats]:
        """The maximum likelihood estimate of each parameter; ``nan`` for a group with no trials."""
        if not self.n:
            raise FitError("There are no rows, so no parameter is more likely than another.")
        return self.model.by_parameter(tuple(np.array(part)[()] for part in self.model.mle(self.statistic)))

    def map(self) -> dict[str, Floats]:
        """The parameters of highest joint posterior density; ``nan`` where no single point has it."""
        return self.model.by_parameter(self.posterior.mode())

    def sample_posterior(self, draws: int, rng: Seed = None) -> pd.DataFrame:
        """Draw the parameters: a row for each draw, and a column for each parameter and group."""
        drawn = self.model.by_parameter(self.posterior.sample(as_count(draws, "draws"), rng))
        n_axes = 1 + len(self.posterior.batch_shape)
        names = [
            entry
            for name, x in drawn.items()
            for entry in labels.component_names(name, self._components, x.ndim - n_axes)
        ]
        return labels.draws_frame(list(drawn.values()), names, self._observed.groups)

    def empirical_prior(self) -> Any:
        """The conjugate prior that gives the groups the most evidence. A `FitError` says why if there is none."""
        return priors.empirical_prior(self.model, self.statistic, self.roles).with_labels(self.prior.labels)

    def hyperparameters(self, prob: float = 0.95) -> pd.DataFrame:
        """Under a hierarchical prior, the posterior of the mean and sd of the population that the groups come from."""
        return population.summary(self.posterior, prob)

    def sample_hyperparameters(self, draws: int, rng: Seed = None) -> pd.DataFrame:
        """Draw that population: its mean and sd, and its parameters as a conjugate prior."""
        return population.sample(self.posterior, as_count(draws, "draws"), rng)

    # Row by row

    def cumulative_log_evidence(self, data: Any, **columns: Any) -> pd.Series:
        """The log evidence of the rows up to each one. ``data`` are the fitted rows, in the order of their arrival."""
        return sequence.cumulative_log_evidence(self._rows(data, columns), self.inference)

    def loo(self, data: Any, **columns: Any) -> LeaveOneOut:
        """Exact leave-one-out cross-validation: how well the other rows predict each of the fitted ``data``."""
        return leave_one_out(self._rows(data, columns), self.inference)

    def check(self, data: Any, statistic: Any, draws: int = 1000, rng: Seed = None, **columns: Any) -> checking.Check:
        """Set a statistic of the fitted ``data`` against that of data sets which the model replicates.

        ``statistic`` is a function of an array of the responses, or one of "mean", "median", "sd", "var", "min",
        "max", "skew", "zeros" and "dispersion". Under ``success=``, the responses are 1 and 0.
        """
        rows, draws = self._rows(data, columns), as_count(draws, "draws", least=1)
        return checking.check(self.predictor, rows, statistic, draws, as_generator(rng))

    def calibration(self, data: Any, rng: Seed = None, **columns: Any) -> checking.Calibration:
        """Where each of the fitted ``data`` lies in the predictive from the other rows."""
        return checking.calibration(self._rows(data, columns), self.inference, as_generator(rng))

    def to_arviz(self, data: Any = None, draws: int = 1000, rng: Seed = None, **columns: Any) -> Any:
        """Four chains of independent ``draws``: the posterior and, if the prior is proper, it and its predictive.

        With the fitted ``data``, also the log likelihood, the posterior predictive and the observed data.
        """
        query = None if data is None else self._rows(data, columns).informative().repeated()[0].query()
        return export.to_arviz(self.predictor, query, as_count(draws, "draws", least=1), as_generator(rng))

    def _rows(self, data: Any, columns: dict[str, Any]) -> FittedRows:
        return FittedRows.read(self.inference, self.roles, self._observed.groups, data, columns)

    # Decisions

    def decide(
        self,
        control: Any = None,
        minimize: bool = False,
        within: Any = None,
        *,
        prob: float = 0.95,
        rope: float | tuple[float, float] | None = None,
        relative_rope: bool = False,
        parameter: Hashable = None,
        draws: int | None = None,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """Treat the groups as arms: each one's probability of being best, and the expected loss of choosing it.

        Parameters
        ----------
        control
            An arm's key. It adds the probability of beating that arm, and the median and credible interval of the
            relative lift and of the difference.
        minimize
            Whether the smallest is best.
        within
            The ``by`` columns that are segments, each with its own contest.
        rope, relative_rope
            A region of practical equivalence for the difference from the control, or else for the lift: its half-width
            or its ends. It adds ``prob_equivalent``.
        parameter
            The row of the summary to compare. By default the arms are compared by the mean of the response.
        draws, rng
            For a hierarchical prior, whose arms are compared by joint draws, with a standard error.

        Returns
        -------
        DataFrame
            A row for each group, which is NaN for one that does not compete. ``columns.name`` says what was compared.
        """
        predictor, is_default = self.predictor, self.model.prior is None or self.inference.is_default
        question = deciding.question_for(predictor, is_default, control, minimize, within, prob, rope, relative_rope)
        deciding.require_variances(predictor, question, self._reduction.may_be_means)
        return deciding.decide(predictor, question, parameter, draws, rng)

    # Pictures

    def plot(self, parameter: Hashable = None, *, ax: Axes | None = None) -> Axes:
        """Each group's posterior, against a proper prior; for over seven groups or a vector, `plot_forest`."""
        return pictures.posterior(self.predictor, parameter, ax)

    def plot_forest(self, parameter: Hashable = None, prob: float = 0.95, *, ax: Axes | None = None) -> Axes:
        """An interval for each group, of one row of the summary or of each component of the first parameter."""
        return pictures.forest(self.predictor, parameter, prob, ax)

    def plot_predictive(self, data: Any, y: Hashable = None, *, ax: Axes | None = None, **columns: Any) -> Axes:
        """The predictive over the fitted ``data``, or over their column ``y``."""
        return pictures.predictive(self.predictor, self._rows(data, columns), y, ax)

    def plot_line(self, data: Any, x: Hashable = None, prob: float = 0.95, *, ax: Axes | None = None) -> Axes:
        """A regression's line along the predictor ``x``, with the intervals of the mean and of new rows."""
        return pictures.line(self.predictor, self._rows(data, {}), data, x, prob, ax)

    # More rows

    def update(self, data: Any, **columns: Any) -> "Fit":
        """A new Fit, equal to a fit of the earlier rows and these. New groups may appear.

        The data need the columns of the first fit, unless ``columns`` gives ``by``, ``weights`` or an extra anew.
        """
        if self.roles.keys_were_values and columns.get("by") is None:
            raise DataError("The keys of this fit were given as values, not as a column. Give the new ones as by=.")
        source = source_of(data, list(columns.values()))
        table, roles = reassign_roles(self.roles, data if source is None else header_of(source), columns)
        require_alike(self.roles, roles._replace(by=self.roles.by))
        # An explicit prior fixes the categories, so a new label is refused where it stands.
        if roles.design is not None:
            roles.design.require_mergeable()
            roles = roles._replace(design=roles.design.frozen(self.model.prior is not None))
        model = self.model if self.model.prior is None else self.model.with_prior(self.prior)
        added = Job(roles, model.reduce, is_first=False).run(table, source)
        return Fit(self.model, pooled_roles(self.roles, roles), self._reduction.merge(added, self.roles))

    def merge(self, other: "Fit") -> "Fit":
        """A new Fit, equal to a fit of the rows of both. They must have the same model and columns."""
        if not isinstance(other, Fit):
            raise BayeskitError(f"merge takes another Fit, not {type(other).__name__}. For more rows, use update.")
        if self.model != other.model:
            raise FitError(f"Only fits of one model and prior merge, not {self.model!r} and {other.model!r}.")
        require_alike(self.roles, other.roles)
        if not self.model.derives_prior and len({self.prior.labels, other.prior.labels} - {None}) > 1:
            both = " and ".join(listing(fit.prior.labels) for fit in (self, other))
            raise DataError(f"The prior stands for different categories in the two fits: {both}. Declare them.")
        return Fit(
            self.model, pooled_roles(self.roles, other.roles), self._reduction.merge(other._reduction, self.roles)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON, with no rows, for `bayeskit.load`. An earlier file is replaced only by a whole one."""
        saving.save(self._contents, path)

    # Prediction

    def predictive(self, **extra: Any) -> Any:
        """The distribution of one new observation in each group, given its extra values, such as ``trials=20``."""
        return self.predictor.law(extra)

    def sample_predictive(self, draws: int, rng: Seed = None, **extra: Any) -> pd.DataFrame:
        """Draw independent new observations: a row for each draw, and a column for each variable and group."""
        return self.predictor.sample(as_count(draws, "draws"), rng, extra)

    def predict(
        self, rows: Any, prob: float = 0.95, *, interval: Interval = "prediction", **extra: Any
    ) -> pd.DataFrame:
        """The predictive of each row: mean, sd, median, lower and upper or, for categories, their probabilities.

        ``rows`` needs the key and extra columns, unless ``extra`` gives them. Without either it may be a number.
        For a regression, ``interval="mean"`` describes the mean line in place of a new row.
        """
        return self.predictor.forecast(rows, extra, interval).table(prob)

    def log_predictive(self, rows: Any, **extra: Any) -> pd.Series:
        """The log predictive probability or density of each row on its own; NaN where it lacks a value."""
        return self.predictor.log_density(rows, extra)

    def simulate(self, rows: Any, draws: int, rng: Seed = None, **extra: Any) -> Array:
        """Replicate a data set: draws x rows (x components). The rows of a draw share one draw of the parameters."""
        return self.predictor.simulate(rows, as_count(draws, "draws"), rng, extra)

    def simulate_prior(self, rows: Any, draws: int, rng: Seed = None, **extra: Any) -> Array:
        """As `simulate`, with the parameters of each group drawn from the prior, which must be proper.

        Any group may appear.
        """
        return self.predictor.simulate(rows, as_count(draws, "draws"), rng, extra, from_prior=True)

    @property
    def predictor(self) -> Predictor:
        """What the methods of prediction, and model averaging, work through."""
        model = self.model.with_prior(self.prior)
        return Predictor(
            model,
            self.prior,
            self.roles,
            self.posterior,
            self._observed.groups,
            self._observed.categories,
            self._components,
            self.statistic,
        )

    # Display

    def _summary(self, prob: float, kind: IntervalKind, most_rows: int | None = None) -> pd.DataFrame:
        groups, n, posterior = self._observed.groups, self.statistic.n, self.posterior
        if groups is not None and most_rows:
            groups, n, posterior = groups[:most_rows], n[:most_rows], posterior[:most_rows]
        names, parts = [], []
        for name, law in self.model.by_parameter(posterior.marginals()).items():
            rank = len(law.batch_shape) - np.ndim(n)
            names += (shown := labels.component_names(name, self._components, rank, most_rows))
            if rank and most_rows:
                law = law[(..., *np.unravel_index(np.arange(len(shown)), law.batch_shape[-rank:]))]
            parts.append(labels.statistics_of(law, prob, kind))
        return labels.summary_frame(n, groups, names, parts)

    def _display(self) -> Display:
        response = self.roles.design.text if self.roles.design else listing(self.roles.y)
        heading = f"{type(self.model).__name__} fit of {response}"
        facts = {
            name: f"{np.asarray(value).tolist() if isinstance(value, np.ndarray) else value!r:.70}"
            for name, value in self.model.settings().items()
        }
        facts["rows"] = f"{self.n:,} used, {self.n_dropped:,} dropped"
        if self._observed.groups is not None:
            heading += f" by {listing(self.roles.by)}"
            facts["groups"] = f"{len(self._observed.groups):,}"
        if self.categories is not None:
            facts["categories"] = listing(self.prior.labels or ())
        if dispersion := self.statistic.dispersion():
            facts["dispersion"] = f"{dispersion.ratio:.2f} (the rows' variance over the model's)"
        facts["prior"] = f"{self.prior.with_labels(None)!r}{self._origin_of_prior()}"
        if not (self.n or self.prior.is_proper):
            return Display(heading, facts, pd.DataFrame(), "There is no posterior until there are rows.")
        if self.inference.is_default:
            with suppress(FitError):  # one group alone may set no scale
                facts["log evidence"] = f"{self.log_evidence:.2f} (default)"
        else:
            facts["log evidence"] = f"{self.log_evidence:.2f}"
        if facts.get("log evidence") == "-inf":
            return Display(heading, facts, pd.DataFrame(), "The rows are impossible under this prior.")
        table = self._summary(0.95, "equal-tailed", SHOWN + 1)
        return Display(heading, facts, table.head(SHOWN), "... see .summary() for the rest" * (len(table) > SHOWN))

    def _origin_of_prior(self) -> str:
        return (
            " (an earlier release's default)" if self.has_earlier_default else " (default)" * self.model.derives_prior
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, tuple(self._contents)

    @property
    def _contents(self) -> saving.Contents:
        """What makes this fit again. A default follows from the rest."""
        is_derived = self.model.prior is None and self.inference.is_default
        return saving.Contents(self.model, self.roles, self._reduction, None if is_derived else self.prior)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Fit is immutable: update and merge return new ones.")
