"""Columns of keys or labels, read as small whole numbers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Ints, distinct
from bayeskit.frames.levels import as_levels, as_written
from bayeskit.frames.table import Column
from bayeskit.resources import in_threads, slices, thread_count

PIECE = 2**17  # rows that a pass over one column handles at a time
SAMPLE = 2**14


class Codes(NamedTuple):
    """For any slice of the rows, ``read`` gives each row's slot, a number below ``n_slots``. Slots may be unused.

    Slots come in any integer dtype, so that a column's own codes need no copy.
    """

    read: Callable[[slice], Array]
    n_slots: int
    is_full: bool = False  # whether all the slots are known to be used, but perhaps that of a missing value

    def through(self, lookup: Array, n_slots: int) -> "Codes":
        """Translate the slots."""
        return Codes(lambda rows: lookup.take(self.read(rows), mode="clip"), n_slots)

    def paired_with(self, other: "Codes") -> "Codes":
        """A slot for every pair of slots."""

        def read(rows: slice) -> Array:
            slots: Array = np.multiply(self.read(rows), other.n_slots, dtype=np.intp)
            slots += other.read(rows)
            return slots

        return Codes(read, self.n_slots * other.n_slots)

    def used(self, n_rows: int) -> Ints:
        """The slots that some row has."""
        is_used = np.zeros(self.n_slots, bool)
        in_threads(lambda rows: is_used.__setitem__(self.read(rows), True), slices(n_rows, PIECE))
        return np.flatnonzero(is_used)

    def compact(self, n_rows: int, spare: float = 0.0) -> tuple["Codes", Ints]:
        """Drop the unused slots, unless they are under a ``spare`` share: the codes, and the old slot behind each."""
        if not _is_dense(self.n_slots, n_rows):
            codes, slots = pd.factorize(self.read(slice(0, n_rows)))
            return Codes(codes.__getitem__, len(slots)), slots
        slots = self.used(n_rows)
        if len(slots) > (1 - spare) * self.n_slots:
            return self, np.arange(self.n_slots)
        lookup = np.zeros(self.n_slots, np.int32 if len(slots) < 2**31 else np.intp)
        lookup[slots] = np.arange(len(slots))
        return self.through(lookup, len(slots)), slots


def encode(column: Column) -> tuple[Codes, pd.Index]:
    """Code a column. Slot i is level i, and the last slot is a missing value. Levels may be unused and out of order."""
    series = column.series()
    if isinstance(series.dtype, pd.CategoricalDtype):
        levels: pd.Index = series.dtype.categories
        levels = pd.CategoricalIndex(levels, dtype=series.dtype) if series.dtype.ordered else as_levels(levels)
        codes, missing = np.ascontiguousarray(series.array.codes), len(levels)
        if codes.min(initial=0) == 0:
            return Codes(codes.__getitem__, missing + 1), levels
        unsigned = codes.view(f"u{codes.itemsize}")  # where -1 is the largest value
        return Codes(lambda rows: np.minimum(unsigned[rows], missing).view(codes.dtype), missing + 1), levels
    if series.dtype.kind in "biu" and len(series) and (isinstance(series.dtype, np.dtype) or not series.hasnans):
        values = series.to_numpy()
        if values.dtype == bool:
            return Codes(lambda rows: values[rows].astype(np.int8), 3), pd.Index([False, True])
        if dense := _encode_range(values):
            return dense
    try:
        coded, levels = _factorize(series)
    except (TypeError, NotImplementedError):
        position = next((i for i, value in enumerate(series) if not pd.api.types.is_hashable(value)), 0)
        column.refuse(position, "a key or label must be a single value, such as a string or a number.")
    if levels.dtype.kind == "f":
        sizes, exact_to = np.abs(levels), 2 ** (np.finfo(levels.to_numpy().dtype).nmant + 1)
        if (rounded := levels[(sizes > exact_to) & (sizes < 2**64)]).size:
            problem = "floats this large have lost digits, so ids may have merged. Read the column with dtype='Int64'."
            column.refuse(int(series.isin(rounded).to_numpy().argmax()), problem)
    return _of_one_type(coded, levels) if series.dtype == object else (coded, levels)


def _of_one_type(coded: Codes, levels: pd.Index) -> tuple[Codes, pd.Index]:
    """Join the objects that are one key in two types: a Decimal and a float, or a date and its midnight."""
    if levels.inferred_type in ("mixed", "mixed-integer"):
        levels = as_written(levels)
    elif not isinstance(levels, pd.DatetimeIndex):
        return coded, levels
    slots, joined = levels.factorize()
    return coded.through(np.append(slots, len(joined)), len(joined) + 1), as_levels(joined)


def _is_dense(n_slots: int, n_rows: int) -> bool:
    return n_slots <= 2 * n_rows + 1024


def _encode_range(values: Array) -> tuple[Codes, pd.Index] | None:
    """Use integers as their own codes, if they span a short range."""
    pieces = slices(len(values), 8 * PIECE)
    if values.dtype.kind == "i" and values.dtype.isnative and values.flags.c_contiguous:
        unsigned = values.view(f"u{values.itemsize}")  # one pass finds the largest, and any that is negative
        high = int(max(in_threads(lambda rows: unsigned[rows].max(), pieces)))
        if high <= np.iinfo(values.dtype).max and _is_dense(high, min(high - int(values[:1024].min()), len(values))):
            return Codes(values.__getitem__, high + 2), pd.RangeIndex(high + 1)
    ends = in_threads(lambda rows: (values[rows].min(), values[rows].max()), pieces)
    low, high = int(min(end[0] for end in ends)), int(max(end[1] for end in ends))
    if not _is_dense(high - low, len(values)) or max(-low, high) >= 2**62:
        return None
    codes = Codes(lambda rows: np.subtract(values[rows], low, dtype=np.intp, casting="unsafe"), high - low + 2)
    return codes, pd.RangeIndex(low, high + 1)


def _factorize(series: pd.Series) -> tuple[Codes, pd.Index]:
    """Hash pieces of the column on threads, and then hash what each piece found."""
    if isinstance(series.dtype, np.dtype) and not series.dtype.isnative:  # which pandas cannot index, nor the next
        series = series.astype(series.dtype.newbyteorder())
    if series.dtype in (np.float16, np.longdouble):
        series = series.astype(float)
    if len(series) <= PIECE or len(pieces := slices(len(series), max(-(-len(series) // thread_count()), PIECE))) < 2:
        codes, levels = _factorize_piece(series)
        return Codes(np.where(codes < 0, len(levels), codes).__getitem__, len(levels) + 1, True), as_levels(levels)
    found = in_threads(lambda rows: _factorize_piece(series.iloc[rows]), pieces)
    merged, levels = found[0][1].append([values for _, values in found[1:]]).factorize()
    ends = np.cumsum([len(values) for _, values in found])
    dtype = np.int32 if len(levels) < 2**31 else np.intp
    lookups = [np.append(part, len(levels)).astype(dtype) for part in np.split(merged, ends[:-1])]  # -1 finds the last

    def read(rows: slice) -> Array:
        parts = [
            lookup.take(codes[max(rows.start - piece.start, 0) : rows.stop - piece.start], mode="wrap")
            for piece, (codes, _), lookup in zip(pieces, found, lookups, strict=True)
            if piece.start < rows.stop and rows.start < piece.stop
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return Codes(read, len(levels) + 1, True), as_levels(levels)


def _factorize_piece(series: pd.Series) -> tuple[Ints, Any]:
    if len(series) >= PIECE and (series.dtype == object or getattr(series.dtype, "storage", None) == "python"):
        # Rows usually share their string objects. Addresses hash faster than text, and without the GIL.
        objects = np.ascontiguousarray(series.array)
        addresses = np.frombuffer(objects.data, np.intp)
        if len(pd.unique(addresses[:: len(addresses) // SAMPLE])) < 0.99 * SAMPLE:
            examples, which = distinct(addresses)
            codes, values = series.iloc[examples].factorize()
            return codes.take(which), values
    if (
        getattr(series.dtype, "storage", None) == "pyarrow"
        and pd.api.types.is_string_dtype(series.dtype)
        and len(series) >= PIECE
    ):
        # The same hashing as pandas', without two copies of its result.
        encoded = series.array.__arrow_array__().dictionary_encode().combine_chunks()
        indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return indices.to_numpy(), pd.Index(pd.array(encoded.dictionary, dtype=series.dtype))
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu":
        # A table that grows with the keys stays in cache, where pandas would size it for the rows.
        codes, numbers = pd.factorize(series.to_numpy(), size_hint=min(len(series), SAMPLE))
        return codes, pd.Index(numbers)
    codes, values = series.factorize()
    if values.dtype.kind == "f" and (is_nan := np.isnan(np.asarray(values, float))).any():  # Arrow keeps NaN from null
        return np.append(np.where(is_nan, -1, np.cumsum(~is_nan) - 1), -1).take(codes), values[~is_nan]
    return codes, values
