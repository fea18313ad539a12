"""What the values of a column may be, and how to read them: the vocabulary in which a model describes its data."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Mask
from bayeskit.checks import LARGEST_COUNT
from bayeskit.errors import DataError
from bayeskit.frames.codes import Codes, encode
from bayeskit.frames.levels import as_levels, family, find, is_ordered, sort_order, unordered
from bayeskit.frames.numbers import TEXT_CURE, number_source
from bayeskit.frames.spellings import spelling
from bayeskit.frames.table import Column
from bayeskit.messages import listing

MISSING, UNKNOWN = -1, -2  # in place of a category's position


class AbsentSuccessError(DataError):
    """The label of a success is not in these rows, though it may be in a later batch."""


class Reader(NamedTuple):
    """A column ready to be read, slice by slice."""

    column: Column
    read: Callable[[slice], tuple[Array, Mask | None]]  # the checked values, and which are missing if any are
    unchecked: Callable[[slice], Array] | None = None  # offered where a bad value would show in the statistic
    is_view: bool = False  # whether `unchecked` copies nothing
    categories: pd.Index | None = None
    keeps_unused: bool = True  # whether a category stays that no fitted row has


class Domain(Protocol):
    """The values that a column may hold."""

    def reader(self, column: Column) -> Reader:
        """Prepare to read the column."""


class Schema(NamedTuple):
    """The columns that a model reads."""

    response: Domain
    extras: Mapping[str, Domain] = {}
    total: str | None = None  # the extra column that a count may not exceed, and that several counts must sum to
    exposure: str | None = None  # the extra column without which a count must be 0
    censoring: str | None = None  # the extra column that must be 0 where a value is
    is_square: bool = False  # whether the statistic holds a matrix over the components
    keeps_unused: bool = False  # whether a level of a categorical predictor stays that no row has

    def values_per_group(self, width: int) -> int:
        """About how many numbers the statistic holds for a group."""
        return 3 + width * (width + 2 if self.is_square else 1)


@dataclass(frozen=True)
class Numbers:
    """Numbers for which ``holds`` is true. It must be false for NaN."""

    holds: Callable[[Array], Any]
    rule: str
    text_cure: str = TEXT_CURE
    convert: Callable[[Array], Array] = lambda values: np.ascontiguousarray(values, float)
    shows: bool = False  # whether a bad value would show in the statistic
    in_place: tuple[type, ...] = ()  # the dtypes whose columns are summarised whole, where they lie

    def reader(self, column: Column) -> Reader:
        source = number_source(column, self.text_cure)
        fetch = source.__getitem__ if isinstance(source, np.ndarray) else source

        def read(rows: slice) -> tuple[Array, Mask | None]:
            values = fetch(rows)
            valid = self.holds(values)
            if valid is True or valid.all():
                return self.convert(values), None
            missing = np.isnan(values)
            if not (valid := valid | missing).all():
                column.refuse(rows.start + int(valid.argmin()), self.rule)
            return self.convert(values), missing

        if not self.shows:
            return Reader(column, read)
        is_view = type(source) is np.ndarray and source.dtype in self.in_place and source.flags.c_contiguous
        unchecked = fetch if is_view else lambda rows: self.convert(fetch(rows))
        return Reader(column, read, unchecked, is_view)


def at_least(lowest: float, rule: str = "", shows: bool = False) -> Numbers:
    """Finite numbers from ``lowest`` up."""
    least = np.float64(lowest)

    def holds(values: Array) -> Any:
        # Two reductions are quicker than two masks. A NaN spoils both.
        return bool(len(values) and values.min() >= least and values.max() < np.inf) or (values >= least) & (
            values < np.inf
        )

    return Numbers(
        holds,
        rule or f"values must be finite, and at least the minimum of {lowest:g}. Leave the smaller ones out.",
        shows=shows,
    )


def _is_binary(values: Array) -> Any:
    return values.dtype == bool or (values == 0) | (values == 1)


def _is_count(values: Array) -> Any:
    if values.dtype.kind != "f":
        in_range = values.dtype == bool or 0 <= int(np.bitwise_or.reduce(values)) < LARGEST_COUNT
        return in_range or (values >= 0) & (values <= np.int64(LARGEST_COUNT))
    return (values >= 0) & (values <= np.float64(LARGEST_COUNT)) & (np.floor(values) == values)


REAL = Numbers(
    np.isfinite,
    "values must be finite. Remove the row, or make the value NaN to have it dropped.",
    shows=True,
    in_place=(np.float64,),
)
COUNT = Numbers(_is_count, "counts must be whole numbers from 0 to 2**53. Pass counts, not rates or shares.")
CATEGORY_COUNT = replace(COUNT, text_cure="a list of columns holds counts. Name one column of labels without a list.")
WEIGHT = Numbers(_is_count, "weights say how often a row occurred, so they must be whole numbers from 0 to 2**53.")
VARIANCE = Numbers(
    lambda values: (values >= np.float64(1e-290)) & (values < np.inf), "a variance must be finite and above 1e-290."
)
EVENT_COUNT = replace(
    COUNT, convert=lambda values: np.ascontiguousarray(values, None if values.dtype == np.int64 else float)
)
NON_NEGATIVE = at_least(
    0, "values must be finite, and 0 or more. For values of either sign, use a Gaussian model.", shows=True
)
POSITIVE = at_least(
    5e-324,
    "values must be finite and above 0. Model the zeros on their own, or use GammaExponential, which takes them.",
    shows=True,  # in the logs
)
EXPOSURE = at_least(0, "an exposure must be finite, and 0 or more.")
_OBSERVED_CURE = "it must be 1 or True where the event was seen, and 0 or False where the wait was cut short."
OBSERVED = Numbers(_is_binary, _OBSERVED_CURE, _OBSERVED_CURE)
_BINARY_CURE = (
    "outcomes must be 0 or 1. For labels, name one with success=, as in success='yes'. For counts, give trials=."
)
BINARY = Numbers(
    _is_binary,
    _BINARY_CURE,
    _BINARY_CURE,
    lambda values: np.ascontiguousarray(values, None if values.dtype in (bool, np.int8, np.int64) else float),
    shows=True,
    in_place=(bool,),
)


@dataclass(frozen=True)
class Labels:
    """Labels, read as positions among the categories: those declared, else a categorical's, else the sorted labels."""

    declared: tuple[Hashable, ...] | None = None

    def reader(self, column: Column) -> Reader:
        codes, levels = encode(column)
        is_categorical = column.is_categorical
        if self.declared is not None:
            found = find(categories := as_levels(list(self.declared)), levels)
        elif is_categorical:
            categories = unordered(levels).rename(None)
            if is_ordered(levels) and (family(levels) == "text" or not categories.is_monotonic_increasing):
                categories = pd.CategoricalIndex(categories, categories, ordered=True)  # for when levels are added
            found = np.arange(len(levels))
        else:
            _require_no_value_counts(column)
            codes, levels = _seen(column, codes, levels)
            order = sort_order(levels, column.name)
            categories, found = as_levels(levels.take(order)), np.argsort(order)
        problem = ""
        if (found < 0).any():
            known = listing(categories[:8].tolist(), count=len(categories))
            problem = f"it is not among the categories {known}. Declare it with categories=."
        read = _read_labels(column, codes, np.where(found < 0, UNKNOWN, found), problem)
        # Slots that are positions already go straight to the tally, which refuses that of a missing value.
        unchecked = codes.read if len(categories) and np.array_equal(found, np.arange(len(categories))) else None
        return Reader(column, read, unchecked, is_categorical, categories, is_categorical or self.declared is not None)


@dataclass(frozen=True)
class Outcome:
    """Labels, of which one is a success and the others are failures."""

    success: Hashable
    must_occur: bool = False

    def reader(self, column: Column) -> Reader:
        codes, levels = encode(column)
        if not column.is_categorical:
            codes, levels = _seen(column, codes, levels)
        labels, wanted = levels.tolist(), _spelling(self.success)
        success = as_levels([self.success])
        is_success = np.array([label == success[0] for label in labels], bool)
        if not is_success.any():  # the same number in another type
            is_success = np.arange(len(labels)) == find(levels, success)[0]
        kinds = {family(levels), family(success)}
        of_another_kind = len(labels) and len(kinds - {None}) == 2 and kinds != {"numbers", "booleans"}
        if of_another_kind or (self.must_occur and len(labels) > 1 and not is_success.any()):
            raise (DataError if of_another_kind else AbsentSuccessError)(
                f"success={self.success!r} is not among the labels of column {column.name!r}: {listing(labels)}. "
                "If it is possible but did not occur, make the column a categorical that has it as a level."
            )
        # Counting a blank, or another spelling of the success, as a failure would be silently wrong.
        doubtful = np.array([_spelling(label) in ("", wanted) for label in labels], bool) & ~is_success
        problem = (
            f"it may stand for success={self.success!r} or a missing value. Clean the labels, as with .str.strip()."
        )
        read = _read_labels(column, codes, np.where(doubtful, UNKNOWN, is_success), problem)
        return Reader(column, read)


def _require_no_value_counts(column: Column) -> None:
    values = column.values
    is_named_so = column.name == "count" and isinstance(values, pd.Series) and values.index.name is not None
    if is_named_so and values.dtype.kind == "i" and column.series().is_monotonic_decreasing:
        raise DataError(
            "These look like the result of value_counts(), and would be read as labels. Pass the labels themselves, "
            "or write fit(counts.index, weights=counts.to_numpy()). If they are labels, make them a categorical."
        )


def _spelling(label: Hashable) -> str:
    return spelling(label).casefold()


def _seen(column: Column, codes: Codes, levels: pd.Index) -> tuple[Codes, pd.Index]:
    """Drop the unused levels that the coding of a range of integers has."""
    if not isinstance(levels, pd.RangeIndex):
        return codes, levels
    compacted, slots = codes.compact(len(column.values))
    return compacted, levels[slots]


def _read_labels(
    column: Column, codes: Codes, positions: Array, problem: str
) -> Callable[[slice], tuple[Array, Mask | None]]:
    narrowest = np.int8 if positions.max(initial=0) < 127 else np.intp
    translated = codes.through(np.append(positions, MISSING).astype(narrowest), len(positions))

    def read(rows: slice) -> tuple[Array, Mask | None]:
        found = translated.read(rows)
        lowest = found.min(initial=0)
        if lowest == UNKNOWN:
            column.refuse(rows.start + int(found.argmin()), problem)
        return found, (found == MISSING) if lowest == MISSING else None

    return read
