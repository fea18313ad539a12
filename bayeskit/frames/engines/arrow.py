"""Arrow's tables and streams, through which Polars, DuckDB and Spark come too."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.lazy import pa

BATCH = 2**20  # rows
POLARS_NUMBERS = {"Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))}
TABLES = ("polars.DataFrame", "pyarrow.Table", "pyarrow.RecordBatch")


def engine_of(data: Any) -> str:
    """The package that the data come from, and their class."""
    return f"{type(data).__module__.partition('.')[0].lstrip('_')}.{type(data).__name__}"


class ArrowFrame:
    """An Arrow or Polars table that passes for a pandas one. It converts a column only when that is read."""

    def __init__(self, table: Any, start: int = 0) -> None:
        self.table, self.index = table, pd.RangeIndex(start, start + len(table))
        self.columns = list(table.column_names if hasattr(table, "column_names") else table.columns)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, name: Any) -> pd.Series:
        if self.columns.count(name) > 1:
            raise DataError(f"The data have several columns named {name!r}. Keep one, or rename them.")
        if is_plain_array(column := self.table[name]):
            return pd.Series(column.to_numpy(), self.index, name=name, copy=False)
        return _series(column).set_axis(self.index).rename(name)


def is_plain_array(column: Any) -> bool:
    """Whether an Arrow or Polars column is one run of numbers with no gaps, which NumPy can read where it lies."""
    if engine_of(column) == "polars.Series":
        is_number = type(column.dtype).__name__ in POLARS_NUMBERS
        return bool(is_number and column.n_chunks() == 1 and not column.null_count())
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return bool(is_number and getattr(column, "num_chunks", 1) == 1 and not column.null_count)


def as_pandas(values: Any) -> Any:
    """A Polars or Arrow column as a Series. Anything else stays as it is."""
    if engine_of(values) == "polars.Series":
        return _series(values).rename(values.name or None)
    return _series(values) if engine_of(values).startswith("pyarrow.") and hasattr(values, "null_count") else values


def in_memory(data: Any) -> Any:
    """Another engine's frame or column, for a method that needs all its rows at once."""
    if engine_of(data) in TABLES:
        return ArrowFrame(data)
    if (values := as_pandas(data)) is not data:
        return values
    if engine_of(data).startswith(("polars.", "pyarrow.", "duckdb.", "dask.", "pyspark.")) or isinstance(
        data, Iterator
    ):
        raise DataError(
            f"A {type(data).__name__} cannot be read here. Collect its rows first, or give fit, update or search "
            "a LazyFrame, a relation, a data set or a reader."
        )
    return ArrowFrame(pa.table(data)) if hasattr(data, "__arrow_c_stream__") else data


def gathered(batches: Iterable[Any]) -> Iterator[Any]:
    """Record batches as tables of about `BATCH` rows, however large or small they came."""
    held, n_rows = [], 0
    for piece in (batch.slice(start, BATCH) for batch in batches for start in range(0, max(len(batch), 1), BATCH)):
        held.append(piece)
        if (n_rows := n_rows + len(piece)) >= BATCH // 2:
            yield pa.Table.from_batches(held)
            held, n_rows = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _series(column: Any) -> pd.Series:
    kind = type(column.dtype).__name__ if engine_of(column) == "polars.Series" else None
    if kind in ("Object", "Int128", "UInt128"):  # which Arrow lacks
        return pd.Series(column.to_list(), dtype=object)
    column = column if kind is None else column.to_arrow()
    if pa.types.is_interval(column.type):
        raise DataError("A calendar interval is neither a number nor a key. Turn it into seconds or text.")
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    is_whole = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    if pa.types.is_decimal(column.type) or (is_whole and column.null_count):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))  # as floats, keys would merge
    series: pd.Series = (
        _from_dictionary(column) if pa.types.is_dictionary(column.type) else column.to_pandas(date_as_object=False)
    )
    if kind == "Categorical":  # which shares its levels with other columns, and so declares none
        is_used = np.bincount(series.cat.codes + np.intp(1), minlength=len(series.cat.categories) + 1)[1:] > 0
        return series.cat.set_categories(series.cat.categories[is_used].sort_values(), ordered=False)
    return series


def _from_dictionary(column: Any) -> pd.Series:
    """A categorical. Unlike its categories, a dictionary's entries may repeat, be missing and differ between chunks."""
    chunks = getattr(column, "chunks", [column]) or [pa.nulls(0, column.type)]
    entries = _series(pa.chunked_array([chunk.dictionary for chunk in chunks]))
    starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks)])[:-1]
    positions = np.concatenate(
        [
            chunk.indices.cast(pa.int64()).fill_null(-1 - start).to_numpy() + start
            for chunk, start in zip(chunks, starts, strict=True)
        ]
    )
    if pa.types.is_nested(column.type.value_type):  # lists and records cannot be categories
        return entries.reindex(positions).reset_index(drop=True)
    codes, levels = pd.factorize(entries)
    if isinstance(levels.dtype, pd.ArrowDtype):  # no gaps are left, so NumPy's types are exact
        levels = pd.Index(levels.to_numpy())
    return pd.Series(pd.Categorical.from_codes(codes, levels, column.type.ordered).take(positions, allow_fill=True))
