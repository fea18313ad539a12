"""Names for arrays: parameters, components and groups, attached once, at the edge."""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import FEW, Array, Floats, gather
from bayeskit.checks import central_levels
from bayeskit.distributions import Distribution, Univariate
from bayeskit.distributions.univariate import IntervalKind
from bayeskit.errors import DataError
from bayeskit.frames.groups import Groups, multi_index
from bayeskit.messages import listing
from bayeskit.sampling.streams import require_room

STATISTICS = ("mean", "sd", "median", "lower", "upper")
FEW_LAWS = 500  # whose three quantiles are found in one call, which then costs more than they do
MOST_CATEGORICAL_COLUMNS = 1000  # pandas spends 15 microseconds on each, so wider frames hold plain labels


def require_components(what: str, law: Distribution, components: Sequence[Hashable]) -> None:
    """Refuse a law of another dimension than the data, or with the same labels in another order."""
    if (size := law.n_components) != len(components):
        raise DataError(
            f"{what} has {size} components, but the data have {len(components)}: {listing(components)}. "
            "Give it one for each. Declare labels that did not occur with categories=, or in a formula with "
            "C(column, levels=[...])."
        )
    if law.labels is not None and law.labels != tuple(components):
        named = set(components)
        if any(label != name and label in named for label, name in zip(law.labels, components, strict=True)):
            raise DataError(f"{what} is in the order {listing(law.labels)}, but the data in {listing(components)}.")


def component_names(
    name: Hashable, components: Sequence[Hashable] | None, rank: int, most: int | None = None
) -> list[Hashable]:
    """The names of an array's entries, as in ArviZ: ``p[red]``, ``covariance[a,b]``."""
    if rank == 0 or components is None:
        return [name]
    entries = itertools.islice(itertools.product(map(str, components[:most]), repeat=rank), most)
    return [f"{name}[{entry}]" for entry in map(",".join, entries)]


def statistics_of(law: Univariate, prob: float, kind: IntervalKind = "equal-tailed") -> dict[str, Floats]:
    """The columns that summaries and predictions share."""
    if kind == "equal-tailed" and math.prod(law.batch_shape) < FEW_LAWS:
        median, lower, upper = law.ppf(central_levels(prob).reshape(3, *[1] * len(law.batch_shape)))
    else:
        (lower, upper), median = law.interval(prob, kind), law.median()
    return dict(zip(STATISTICS, (law.mean(), law.std(), median, lower, upper), strict=True))


def name_index(names: Sequence[Hashable], title: Hashable = None) -> pd.Index:
    """An index of names. pandas takes longer to make one of text than a small fit takes, so those are kept."""
    if len(names) <= FEW and all(type(name) is str for name in names):
        return _text_index(tuple(names)).copy(title, deep=True)
    return pd.Index(list(names), name=title, tupleize_cols=False)


@lru_cache(maxsize=256)
def _text_index(names: tuple[Hashable, ...]) -> pd.Index:
    return pd.Index(list(names))


def summary_frame(
    n: Floats, groups: Groups | None, names: list[Hashable], parts: Sequence[Mapping[str, Floats]]
) -> pd.DataFrame:
    """A row for each group and name. Each part holds the columns of some of the names, with the groups first."""
    n_groups = np.size(n)
    columns: dict[str, Array] = {"n": np.repeat(n, len(names)).astype(np.int64 if np.sum(n) < 2.0**63 else float)}
    for column in parts[0]:
        blocks = [np.reshape(part[column], (n_groups, -1)) for part in parts] if n_groups else [np.empty((0, 0))]
        columns[column] = np.concatenate(blocks, axis=1).ravel()
    index = name_index(names, "parameter")
    if groups is not None:
        codes = [*groups.codes.repeat(len(names), axis=1), np.tile(np.arange(len(names)), n_groups)]
        index = multi_index([*groups.labels, index], codes, [*groups.names, "parameter"])
    table = pd.DataFrame(dict(enumerate(columns.values())), index=index, copy=False)
    table.columns = name_index(list(columns))
    return table


def draws_frame(
    draws: Sequence[Array], names: list[Hashable], groups: Groups | None, categories: pd.Index | None = None
) -> pd.DataFrame:
    """A row for each draw and a column for each name and group, from arrays of draws x groups x components.

    With ``categories``, the draws are positions among them.
    """
    n_draws, n_groups = len(draws[0]), 1 if groups is None else len(groups)
    blocks = []
    for array in draws:
        by_component = array.reshape(n_draws, n_groups, math.prod(array.shape[1 + (groups is not None) :])).T
        blocks.append(by_component.reshape(len(by_component) * n_groups, n_draws))
    by_column = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    columns = name_index(names)
    if groups is not None:
        codes = [np.arange(len(names)).repeat(n_groups), *np.tile(groups.codes, len(names))]
        columns = multi_index([columns, *groups.labels], codes, [None, *groups.names])
    if categories is None:
        return pd.DataFrame(by_column.T, columns=columns, copy=False)
    if categories.dtype.kind in "biuf" or len(columns) > MOST_CATEGORICAL_COLUMNS:
        labels = label_array(by_column, categories).T
        return pd.DataFrame(labels, columns=columns, dtype=labels.dtype, copy=False)
    dtype = pd.CategoricalDtype(categories)
    categoricals: dict[int, Any] = {
        i: pd.Categorical.from_codes(codes, dtype=dtype, validate=False) for i, codes in enumerate(by_column)
    }
    return pd.DataFrame(categoricals, index=pd.RangeIndex(n_draws), copy=False).set_axis(columns, axis=1)


def label_array(positions: Array, categories: pd.Index) -> Array:
    """The labels at these positions."""
    require_room(positions.shape)
    return gather(categories.to_numpy(), positions)
