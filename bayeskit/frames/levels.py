"""The distinct values of a key or label column, in one form whatever the column's dtype."""

import unicodedata
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Ints
from bayeskit.errors import DataError

MOST_COMPARED = 1000  # more levels are ids, which no one typed
FAMILIES = {
    "string": "text",
    "boolean": "booleans",
    "integer": "numbers",
    "floating": "numbers",
    "mixed-integer-float": "numbers",
    "decimal": "numbers",
    "datetime64": "dates",
}


def as_levels(values: Any) -> pd.Index:
    """Distinct values, none of them missing, as an Index of the plainest dtype. An ordered categorical stays one."""
    levels: pd.Index = values
    if not isinstance(values, pd.Index):
        levels = pd.Index(values, dtype=object if isinstance(values, list) else None, tupleize_cols=False)
    dtype = levels.dtype
    if isinstance(levels, pd.CategoricalIndex):
        return levels if levels.ordered else as_levels(levels.astype(levels.categories.dtype))
    if isinstance(dtype, np.dtype) and dtype.kind in "iu":
        return levels if dtype == np.uint64 and levels.max() >= 2**63 else levels.astype(np.int64, copy=False)
    if isinstance(dtype, pd.DatetimeTZDtype) or (isinstance(dtype, np.dtype) and dtype.kind != "O") or dtype == "str":
        return levels
    plain: pd.Index = pd.Index(levels.tolist(), tupleize_cols=False)
    if plain.dtype.kind == "f" and plain.tolist() != levels.tolist():  # large integers beside a fraction
        return levels
    return pd.DatetimeIndex(plain) if plain.inferred_type == "date" else plain


def spelling(label: Hashable) -> str:
    """A label without the differences that typing and exports bring: spaces, Unicode forms and a final stop."""
    return " ".join(unicodedata.normalize("NFKC", str(label)).strip("\0\ufeff\u200b").split()).removesuffix(".")


def require_one_spelling(name: Hashable, levels: pd.Index) -> None:
    """Refuse text that may be one label typed in two ways."""
    if len(levels) > MOST_COMPARED or levels.dtype.kind != "O":
        return
    seen: dict[str, str] = {}
    for level in levels.tolist():
        if isinstance(level, str):
            plain = spelling(level)
            twin = seen.setdefault(plain.casefold() if len(plain) > 2 else plain, level)  # "Aa" and "aa" are codes
            if twin != level:
                raise DataError(
                    f"Column {name!r} holds both {twin!a:.80} and {level!a:.80}, which may be one label. Clean "
                    "it, as with .str.strip().str.lower(), or keep them apart with .astype('category')."
                )


def sort_order(levels: pd.Index, name: Hashable) -> Ints:
    """The positions that sort the levels. In a column of mixed types, text comes last."""
    try:
        return levels.argsort()
    except TypeError:
        texts = {level for level in levels if isinstance(level, str)}
        if twins := [level for level in levels if not isinstance(level, str) and str(level) in texts]:
            raise DataError(
                f"Column {name!r} holds both {twins[0]!r} and the text {str(twins[0])!r}. "
                "Give it one type, for example with .astype(str)."
            ) from None
        keys = [(isinstance(level, str), type(level).__name__, str(level)) for level in levels]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def find(levels: pd.Index, values: pd.Index) -> Ints:
    """The position of each value among the levels, or -1."""
    mixes_numbers = levels.dtype != values.dtype and {levels.dtype.kind, values.dtype.kind} <= set("iuf")
    if mixes_numbers or "interval" in (_kind(levels), _kind(values)):
        # Match exactly. pandas would round large ids to floats, and look for a number inside an interval.
        levels, values = levels.astype(object), values.astype(object)
    return levels.get_indexer(values)


def union(first: pd.Index, second: pd.Index, name: Hashable) -> pd.Index:
    """All the levels of both, sorted."""
    if not len(first) or not len(second):
        return first if len(first) else second
    families = [family(levels) for levels in (first, second)]
    if None not in families and families[0] != families[1]:
        raise DataError(
            f"Column {name!r} held {families[0]}, such as {first.tolist()[0]!r}, and now holds {families[1]}, "
            f"such as {second.tolist()[0]!r}. Give it the same type in all the data."
        )
    new = second[find(first, second) < 0]
    if not len(new):
        return first
    if isinstance(first, pd.DatetimeIndex) and isinstance(new, pd.DatetimeIndex) and first.tz:
        new = new.tz_convert(first.tz)
    joined = first.append(new) if first.dtype == new.dtype else as_levels(_exactly(first) + _exactly(new))
    return joined[sort_order(joined, name)]


def all_categories(first: pd.Index, second: pd.Index, name: Hashable) -> pd.Index:
    """Keep an order that already covers both sets of categories; otherwise sort them."""
    merged = union(first[sort_order(first, name)], second[sort_order(second, name)], name)
    return next(categories for categories in (first, second, merged) if len(categories) == len(merged))


def _exactly(levels: pd.Index) -> list[Any]:
    """The levels as Python values, with whole floats as integers: a missing value turns a column of ids into floats."""
    return [int(level) if isinstance(level, float) and level.is_integer() else level for level in levels.tolist()]


def family(levels: pd.Index) -> str | None:
    """What kind of values these are, in words, where they are all of one ordinary kind."""
    return "dates with a time zone" if getattr(_values(levels), "tz", None) else FAMILIES.get(_kind(levels))


def _kind(levels: pd.Index) -> str:
    return _values(levels).inferred_type


def _values(levels: pd.Index) -> pd.Index:
    return levels.categories if isinstance(levels, pd.CategoricalIndex) else levels
