"""What every model has beyond its mathematics."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from bayeskit.checks import single
from bayeskit.errors import BayeskitError, DataError
from bayeskit.family import Family, Prior, Stat
from bayeskit.fit import Fit
from bayeskit.frames.engines.base import Source
from bayeskit.frames.passes import Job, header_of, reduce_all, source_of
from bayeskit.frames.roles import Missing, Roles, assign_roles
from bayeskit.messages import listing
from bayeskit.priors import checked_prior


class Model(Family[Prior, Stat]):
    """An immutable likelihood with a prior.

    ``prior=None`` stands for a weak conjugate prior that takes its scale from the data; ``fit.prior`` shows it.
    Besides its conjugate prior, a model may take a `PointMass`, a `Mixture`, a `Truncated` law, a SciPy distribution or
    ``"hierarchical"``.
    """

    _known: ClassVar[Mapping[str, Callable[[str, Any], Any]]] = {}  # the check of each setting that is one number
    _assign_roles = staticmethod(assign_roles)

    def __post_init__(self) -> None:
        for name, check in self._known.items():
            vars(self)[name] = float(single(name, check(name, getattr(self, name))))
        vars(self)["prior"] = checked_prior(self, self.prior)

    def fit(
        self, data: Any, y: Any = None, *, by: Any = None, weights: Any = None, missing: Missing = "drop", **extra: Any
    ) -> Fit:
        """Fit the model, to each group separately if there are groups.

        Parameters
        ----------
        data
            A frame of pandas, Polars, PyArrow, DuckDB, Dask or Spark, or an iterator of frames. Without ``y``, also a
            Series, array or list.
        y
            The response column, a list of columns for a vector, or a formula for a regression.
        by
            A key column, or a list of them. A missing key is a group of its own.
        weights
            A column of frequencies: how many times each row occurred.
        missing
            Whether to ``"drop"`` and count the rows that lack a value, or to ``"raise"`` an error.
        **extra
            The model's other columns, such as ``trials``. These, ``by`` and ``weights`` may also be given as values.

        Examples
        --------
        >>> import bayeskit as bk
        >>> bk.BetaBernoulli().fit([1, 0, 1, 1]).posterior
        Beta(alpha=4, beta=2)
        """
        extras = {"weights": weights, **extra}
        if (source := source_of(data, [by, *extras.values()])) is not None:
            return _fit_source(source, [Plan(self, y, by, extras, missing)])[0]
        table, roles = self._assign_roles(data, y, by, extras, missing)
        return Fit(self, roles, Job(roles, self.reduce, is_first=True).run(table, None))

    def plan(
        self, y: Any = None, *, by: Any = None, weights: Any = None, missing: Missing = "drop", **extra: Any
    ) -> "Plan":
        """The arguments of `fit` but for the data, for `fit_all`."""
        return Plan(self, y, by, {"weights": weights, **extra}, missing)

    def _require_one_column(self, roles: Roles, alternative: str) -> None:
        if roles.is_vector and roles.y:
            name = type(self).__name__
            raise DataError(
                f"{name} fits one column, but got {listing(roles.y)}. Name the column, as in "
                f"fit(data, {roles.y[0]!r}), or use {alternative} for several."
            )

    def _require_columns(self, roles: Roles) -> None:
        if not roles.is_vector:
            raise DataError(
                f"{type(self).__name__} fits a list of columns, as in fit(data, ['a', 'b']), or a 2-D array."
            )


class Plan(NamedTuple):
    """A model, and the columns to fit it to."""

    model: Model[Any, Any]
    y: Any
    by: Any
    extras: Mapping[str, Any]
    missing: Missing


def fit_all(data: Any, plans: Mapping[Any, Plan]) -> dict[Any, Fit]:
    """Fit several models in one pass over the data. ``plans`` has a ``model.plan(y, by=...)`` for each name.

    Examples
    --------
    >>> import bayeskit as bk
    >>> model = bk.LogNormal()
    >>> plans = {"pooled": model.plan("body_mass_g"), "species": model.plan("body_mass_g", by="species")}
    >>> bk.compare(fit_all(bk.datasets.penguins(), plans)).best
    'species'
    """
    if not isinstance(plans, Mapping) or not plans or not all(isinstance(plan, Plan) for plan in plans.values()):
        raise BayeskitError("fit_all takes a dict of plans by name, as in {'pooled': model.plan('y')}.")
    if (
        source := source_of(data, [x for plan in plans.values() for x in (plan.by, *plan.extras.values())])
    ) is not None:
        return dict(zip(plans, _fit_source(source, list(plans.values())), strict=True))
    return {
        name: plan.model.fit(data, plan.y, by=plan.by, missing=plan.missing, **plan.extras)
        for name, plan in plans.items()
    }


def _fit_source(source: Source, plans: list[Plan]) -> list[Fit]:
    jobs, header = [], header_of(source)
    for model, y, by, extras, missing in plans:
        _, roles = model._assign_roles(header, y, by, extras, missing)
        model.checked_schema(roles, is_first=True)  # before any row is read
        jobs.append(Job(roles, model.reduce, True))
    return [
        Fit(plan.model, job.roles, found)
        for plan, job, found in zip(plans, jobs, reduce_all(source, jobs), strict=True)
    ]
