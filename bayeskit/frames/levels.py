"""The distinct values of a key or label column, in one form whatever the column's dtype."""

import datetime as dt
import re
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from bayeskit.arrays import Ints
from bayeskit.errors import DataError

FAMILIES = {
    "string": "text",
    "bytes": "bytes",
    "boolean": "booleans",
    "integer": "numbers",
    "floating": "numbers",
    "mixed-integer-float": "numbers",
    "decimal": "numbers",
    "datetime64": "dates",
    "timedelta64": "durations",
    "time": "times of day",
    "period": "periods",
    "interval": "intervals",
}
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d.*)?")


def as_levels(values: Any) -> pd.Index:
    """Distinct values, none of them missing, as an Index of the plainest dtype. An ordered categorical stays one."""
    levels: pd.Index = values
    if not isinstance(values, pd.Index):
        levels = pd.Index(values, dtype=object if isinstance(values, list) else None, tupleize_cols=False)
    dtype = levels.dtype
    if isinstance(levels, pd.CategoricalIndex):
        return levels if levels.ordered else unordered(levels)
    if isinstance(dtype, np.dtype) and dtype.kind in "iu":
        return levels if dtype == np.uint64 and levels.max() >= 2**63 else levels.astype(np.int64, copy=False)
    if isinstance(dtype, pd.DatetimeTZDtype) or (isinstance(dtype, np.dtype) and dtype.kind != "O") or dtype == "str":
        return levels
    if _is_float32(levels):  # as Python floats, they would gain digits
        return pd.Index(levels.to_numpy(np.float32))
    plain: pd.Index = pd.Index(levels.tolist(), tupleize_cols=False)
    if plain.dtype.kind == "f" and plain.tolist() != levels.tolist():  # large integers beside a fraction
        return levels
    if plain.inferred_type in ("date", "datetime"):
        has_zone = {getattr(level, "tzinfo", None) is not None for level in plain}
        if len(has_zone) == 1:  # several offsets, as on either side of a change of the clocks, are read in UTC
            return pd.DatetimeIndex(pd.to_datetime(plain, utc=has_zone.pop()))
    return plain


def unordered(levels: pd.Index) -> pd.Index:
    """The same values, without the order that a categorical declares."""
    return as_levels(levels.categories).take(levels.codes) if isinstance(levels, pd.CategoricalIndex) else levels


def as_written(levels: pd.Index) -> pd.Index:
    """Decimals and float32 as the integers or float64 that are written with the same digits."""
    if _is_float32(levels):
        exact = levels.to_numpy(float)
        return pd.Index(np.where(exact == np.round(exact), exact, levels.to_numpy().astype(str).astype(float)))
    return as_levels(list(map(_plain_number, levels))) if _has_decimals(levels) else levels


def sort_order(levels: pd.Index, name: Hashable) -> Ints:
    """The positions that sort the levels. In a column of mixed types, text comes last."""
    try:
        return levels.argsort()
    except TypeError:
        texts = {level for level in levels if isinstance(level, str)}
        if twins := [level for level in levels if not isinstance(level, str) and _as_text(level) in texts]:
            raise DataError(
                f"Column {name!r} holds both {twins[0]!r} and the text {_as_text(twins[0])!r}. "
                "Give it one type, for example with .astype(str)."
            ) from None
        if len({level.tzinfo is None for level in levels if isinstance(level, dt.datetime)}) > 1:
            raise DataError(f"Column {name!r} holds dates with and without a time zone. Give them all one.") from None
        keys = [(isinstance(level, str), type(level).__name__, str(level)) for level in levels]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def find(levels: pd.Index, values: pd.Index) -> Ints:
    """The position of each value among the levels, or -1. No two values have the same position."""
    if not len(levels):
        return np.full(len(values), -1)
    levels, values = unordered(levels), unordered(values)
    if levels.dtype == values.dtype and levels.dtype != object and levels.inferred_type != "interval":
        return levels.get_indexer(values)
    if levels.inferred_type in ("datetime64", "period", "timedelta64") and values.inferred_type == "string":
        values = pd.Index([_as_time(text, levels) for text in values], dtype=object)
        return np.where(values.duplicated(), -1, _find_exactly(levels, values))
    if levels.inferred_type == values.inferred_type == "string":
        return levels.get_indexer(values)
    found = _find_exactly(levels, values)
    if (found < 0).any() and (_precedence(levels) or _precedence(values)):
        written, wanted = as_written(levels), as_written(values)
        if written.is_unique and wanted.is_unique:
            alike = _find_exactly(written, wanted)
            found = np.where((found < 0) & ~np.isin(alike, found), alike, found)
    return found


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
    if first.dtype != second.dtype and (is_ordered(first) or is_ordered(second)):
        categories = _declared_order(first, second, name)
        codes = np.union1d(find(categories, first), find(categories, second))
        return pd.CategoricalIndex(categories.take(codes), categories, ordered=True)
    if _precedence(second) < _precedence(first):
        first, second = second, first
    new = second[find(first, second) < 0]
    if not len(new):
        return first
    if isinstance(first, pd.DatetimeIndex) and isinstance(new, pd.DatetimeIndex):
        first, new = _in_one_unit(first, new.tz_convert(first.tz) if first.tz else new, name)
    if _precedence(first) != _precedence(new):
        new = as_written(new)
        first = as_written(first)
    joined = first.append(new) if first.dtype == new.dtype else as_levels(_exactly(first) + _exactly(new))
    return joined[sort_order(joined, name)]


def all_categories(first: pd.Index, second: pd.Index, name: Hashable) -> pd.Index:
    """Keep a declared order, or one that already covers both sets of categories; otherwise sort them."""
    merged = union(first[sort_order(first, name)], second[sort_order(second, name)], name)
    if is_ordered(merged):
        return merged
    return next(categories for categories in (first, second, merged) if len(categories) == len(merged))


def is_ordered(levels: pd.Index) -> bool:
    """Whether the levels come from an ordered categorical."""
    return isinstance(levels, pd.CategoricalIndex)


def family(levels: pd.Index) -> str | None:
    """What kind of values these are, in words, where they are all of one ordinary kind."""
    levels = as_levels(levels.categories) if isinstance(levels, pd.CategoricalIndex) else levels
    if isinstance(levels, pd.PeriodIndex):
        return f"periods of frequency {levels.freqstr}"
    if levels.inferred_type == "mixed" and all(isinstance(level, UUID) for level in levels):
        return "UUIDs"
    return "dates with a time zone" if getattr(levels, "tz", None) else FAMILIES.get(levels.inferred_type)


def _find_exactly(levels: pd.Index, values: pd.Index) -> Ints:
    """Match by equality. pandas would round large ids to floats, parse text, and look inside an interval."""
    if levels.dtype.kind == values.dtype.kind == "M":
        with suppress(ValueError):  # unless a date is beyond the range of the finer unit
            return levels.get_indexer(values)
    if {family(levels), family(values)} == {"booleans", "numbers"}:
        return np.full(len(values), -1)
    if levels.dtype == object and not {levels.inferred_type, values.inferred_type} & {"interval", "date", "datetime"}:
        return levels.get_indexer(values.astype(object))  # whose table of hashes is kept for the next call
    positions = {level: position for position, level in enumerate(levels.tolist())}
    return np.array([positions.get(value, -1) for value in values.tolist()], np.intp)


def _as_time(text: str, levels: pd.Index) -> Any:
    """The date, period or duration that the text spells beyond doubt, or else the text. "02/07/2025" has two senses."""
    with suppress(ValueError):
        if not isinstance(levels, pd.DatetimeIndex):
            level = pd.Period(text, levels[0].freqstr) if isinstance(levels, pd.PeriodIndex) else pd.Timedelta(text)
            return level if text in (str(level), str(level).removesuffix(" 00:00:00")) else text
        if ISO_DATE.fullmatch(text):
            moment = pd.Timestamp(text)
            return moment if moment.tz else moment.tz_localize(levels.tz, ambiguous="NaT", nonexistent="NaT")
    return text


def _in_one_unit(first: pd.DatetimeIndex, second: pd.DatetimeIndex, name: Hashable) -> tuple[pd.Index, pd.Index]:
    """Both in a unit that holds them exactly. Nanoseconds do not reach a date such as 9999-12-31."""
    for unit in (first.unit, second.unit):
        with suppress(ValueError):
            own, others = first.as_unit(unit), second.as_unit(unit)
            if (own == first).all() and (others == second).all():
                return own, others
    raise DataError(f"No unit of time holds all the dates of column {name!r}. Round them, as with .dt.floor('s').")


def _declared_order(first: pd.Index, second: pd.Index, name: Hashable) -> pd.Index:
    """The categories of both, in the order that either declares. Those that it does not place come last."""
    if not is_ordered(first):
        first, second = second, first
    own, others = (as_levels(getattr(levels, "categories", levels)) for levels in (first, second))
    merged = union(own[sort_order(own, name)], others[sort_order(others, name)], name)
    order, added = find(merged, own), find(merged, others)
    is_by_value = (np.diff(order) > 0).all() and (not is_ordered(second) or (np.diff(added) > 0).all())
    if is_by_value and family(merged) != "text":  # as bins and numbers are. Words may be so by chance
        return merged
    is_new = ~np.isin(added, order)
    places = np.full(len(merged), len(order))
    places[order] = np.arange(len(order))
    # A new category goes before the next one that both have.
    before = np.minimum.accumulate(places[added][::-1])[::-1] if is_ordered(second) else places[added]
    return merged.take(np.insert(order, before[is_new], added[is_new]))


def _precedence(levels: pd.Index) -> int:
    """Where numbers of several types meet, those of the lowest rank stand for the others."""
    return 2 if _is_float32(levels) else int(_has_decimals(levels))


def _is_float32(levels: pd.Index) -> bool:
    return levels.dtype.kind == "f" and getattr(levels.dtype, "itemsize", 8) == 4


def _has_decimals(levels: pd.Index) -> bool:
    may_have = levels.dtype == object and levels.inferred_type in ("decimal", "mixed", "mixed-integer")
    return may_have and any(isinstance(level, Decimal) for level in levels)


def _plain_number(level: Any) -> Any:
    if not isinstance(level, Decimal):
        return level
    if level.is_finite() and level == int(level):
        return int(level)
    return float(level) if Decimal(repr(float(level))) == level else level


def _as_text(level: Any) -> str:
    if isinstance(level, bytes):
        return level.decode(errors="replace")
    return str(level).removesuffix(" 00:00:00" * isinstance(level, dt.datetime))


def _exactly(levels: pd.Index) -> list[Any]:
    """The levels as Python values, with whole floats as integers: a missing value turns a column of ids into floats."""
    return [int(level) if isinstance(level, float) and level.is_integer() else level for level in levels.tolist()]
