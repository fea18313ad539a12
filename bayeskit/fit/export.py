"""A fit's draws, as ArviZ takes them."""

import math
import re
import warnings
from collections.abc import Hashable, Iterable
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array
from bayeskit.errors import FitError
from bayeskit.fit.prediction import Predictor
from bayeskit.fit.query import Query
from bayeskit.lazy import xarray
from bayeskit.priors import Pooled
from bayeskit.resources import require_memory

CHAINS = 4
ROW_COPIES = 6  # arrays of draws x rows besides the replications: the log likelihood, the laws and their temporaries


def to_arviz(fit: Predictor, query: Query | None, draws: int, generator: np.random.Generator) -> Any:
    """An InferenceData or, from ArviZ 1.0 on, a DataTree."""
    if (fit.groups is not None and not len(fit.groups)) or (query is not None and not len(query.index)):
        raise FitError("There are no rows to export. For the prior alone, fit without by= and give no data here.")
    total, rows, groups = CHAINS * draws, query or _typical_rows(fit), {}
    _require_room(fit, query, total)
    layout = _Layout(fit, query, draws)
    for name in ("posterior", "prior") if fit.prior.is_proper else ("posterior",):
        # One seed gives the same parameters twice, so the rows of a draw belong to its parameters.
        belief, seed = fit.beliefs(from_prior=name == "prior"), int(generator.integers(2**63))
        groups[name] = layout.parameters(fit.model.by_parameter(belief.sample(total, seed)))
        if isinstance(belief, Pooled):
            laws = belief.sample_populations(total, seed)
            groups[name] |= {
                layout.name(f"population_{x}"): layout.drawn(getattr(laws, f)(), [])
                for x, f in (("mean", "mean"), ("sd", "std"))
            }
        if query is None and name == "posterior":
            continue
        laws = fit.model.draw_likelihoods(belief, total, rows.groups, np.random.default_rng(seed), **rows.extras)
        positions = np.arange(total)[:, None] * len(rows.groups) + rows.cases
        groups[f"{name}_predictive"] = layout.responses(laws.sample_at(positions, generator))
        if name == "posterior":
            groups["log_likelihood"] = {layout.response: layout.drawn(_log_likelihoods(laws, rows), layout.row_dims)}
            groups["observed_data"] = {
                layout.response: (
                    layout.response_dims,
                    rows.y * 1.0 if not fit.model.is_discrete else rows.y.astype(np.int64),
                )
            }
    tree = xarray.DataTree.from_dict({name: layout.dataset(variables) for name, variables in groups.items()})
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # 0.23 announces 1.0 on import
        arviz = import_module("arviz")
    return arviz.from_datatree(tree) if hasattr(arviz, "from_datatree") else tree


def _require_room(fit: Predictor, query: Query | None, total: int) -> None:
    """Refuse, before anything is drawn, a result that cannot be held beside the work of making it."""
    n_groups, copies = np.size(fit.statistic.n), 1 + fit.prior.is_proper
    n_parameters = n_groups * math.prod(fit.posterior.event_shape)
    n_rows = n_groups * fit.prior.is_proper if query is None else len(query.cases)
    width = len(fit.roles.y)
    per_row = (copies + ROW_COPIES) * width + 2 * width**2 * ("covariance" in fit.model.parameters)
    n_values = (copies + 1) * n_parameters + n_rows * per_row
    require_memory(
        8 * total * n_values,
        f"{total:,} draws of {n_parameters:,} parameters and {n_rows:,} rows",
        "Ask for fewer draws, export one group as fit[key], or leave out the data: fit.loo(data) needs no draws.",
    )


def _typical_rows(fit: Predictor) -> Query:
    """One row for each group."""
    groups = np.arange(np.size(fit.statistic.n))
    extras = fit.model.typical_extras(fit.statistic.as_groups())
    if fit.roles.is_vector and fit.model.is_discrete:
        extras = {"trials": np.ones(len(groups))}
    return Query(pd.RangeIndex(len(groups)), slice(None), groups, np.empty(0), groups, extras, None)


def _log_likelihoods(laws: Any, rows: Query) -> Array:
    by_row, y = laws[:, rows.cases], rows.y * 1.0
    with np.errstate(all="ignore"):
        logs: Array = by_row._log_density(y)
        if rows.censored is not None:
            logs[:, rows.censored] = by_row[:, rows.censored].logsf(y[rows.censored])
    return logs


class _Layout:
    """Names and coordinates that netCDF can hold: plain, distinct, and without slashes."""

    def __init__(self, fit: Predictor, query: Query | None, draws: int) -> None:
        self.fit, self.draws = fit, draws
        self.coords: dict[str, Any] = {"chain": ("chain", np.arange(CHAINS)), "draw": ("draw", np.arange(draws))}
        self.taken = {"chain", "draw", "sample", *fit.model.parameters}
        self.group_dims = [] if fit.groups is None else [self._axis(fit.groups.index, "group")]
        self.component_dims = []
        if fit.components is not None:
            kind = "coefficient" if fit.roles.design else "category" if fit.model.is_discrete else "component"
            self.component_dims = [
                self._axis(pd.Index(list(fit.components), tupleize_cols=False), name) for name in (kind, f"{kind}_2")
            ]
        self.row_dims = self.group_dims
        if query is not None:
            has_labels = query.index.is_unique and query.index.nlevels == 1
            self.row_dims = [
                self._axis((query.index if has_labels else pd.RangeIndex(len(query.index))).rename(None), "row")
            ]
        self.response_dims = self.row_dims + self.component_dims[: fit.roles.is_vector]
        self.response = self.name("y" if fit.roles.is_vector else fit.roles.y[0])

    def name(self, wanted: Hashable) -> str:
        name = re.sub(r"[/\x00-\x1f]", "_", str(wanted)).strip()
        name = name if re.match(r"\w", name) else f"_{name}"
        while name in self.taken:
            name += "_"
        return name

    def drawn(self, values: Array, dims: list[str]) -> tuple[list[str], Array]:
        sizes = [len(self.coords[dim][1]) for dim in dims]
        return ["chain", "draw", *dims], values.reshape(CHAINS, self.draws, *sizes)

    def parameters(self, drawn: dict[str, Array]) -> dict[str, Any]:
        return {name: self.drawn(x, self.group_dims + self.component_dims[: x.ndim - 2]) for name, x in drawn.items()}

    def responses(self, values: Array) -> dict[str, Any]:
        return {
            self.response: self.drawn(
                values.astype(np.int64) if values.dtype.kind == "i" else values, self.response_dims
            )
        }

    def dataset(self, variables: dict[str, Any]) -> Any:
        used = {dim for dims, _ in variables.values() for dim in dims}
        coords = {name: coord for name, coord in self.coords.items() if coord[0] in used}
        return xarray.Dataset(
            variables, coords, {"inference_library": "bayeskit", "model": type(self.fit.model).__name__}
        )

    def _axis(self, index: pd.Index, default: str) -> str:
        self.taken.add(dim := self.name(default if index.name is None else index.name))
        if isinstance(index, pd.MultiIndex):
            for level, name in enumerate(index.names):
                self.taken.add(name := self.name(name))
                self.coords[name] = dim, _plain(index.get_level_values(level))
            self.coords[dim] = dim, _distinct_texts(", ".join(map(str, key)) for key in index)
        else:
            values = _plain(index)
            self.coords[dim] = dim, _distinct_texts(values) if values.dtype.kind == "U" else values
        return dim


def _plain(index: pd.Index) -> Array:
    values = np.asarray(index)
    return values if values.dtype.kind in "iufM" and not index.hasnans else np.array([str(key) for key in index], str)


def _distinct_texts(texts: Iterable[str]) -> Array:
    """Number the repeats, as of the text "nan" beside a missing key."""
    series = pd.Series(list(texts), dtype=object)
    repeats = series.groupby(series).cumcount()
    return np.array([f"{text} ({k + 1})" if k else text for text, k in zip(series, repeats, strict=True)], str)
