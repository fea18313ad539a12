"""The kinds of data that users pass, as named columns."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.arrays import BLOCK, Array
from bayeskit.errors import DataError
from bayeskit.frames.engines import arrow
from bayeskit.messages import suggestion

ARRAY_LIKE = (pd.Series, np.ndarray, list, tuple, range, pd.Index, pd.api.extensions.ExtensionArray)
NATIVE = (pd.DataFrame, *ARRAY_LIKE, dict, arrow.ArrowFrame)


MANY_COLUMNS = 10
# The position of a batch's first row among all the rows. A worker knows at most its rows' labels.
Start: TypeAlias = int | Literal["labelled", "unlabelled"]


class Column(NamedTuple):
    """One column's values. Plain arrays of numbers stay arrays, because making a Series costs more than a small fit."""

    name: Hashable
    values: pd.Series | Array
    start: Start = 0
    labels: pd.Index | None = None  # of an array's rows

    @property
    def is_categorical(self) -> bool:
        """Whether the column has declared its levels."""
        return isinstance(self.values.dtype, pd.CategoricalDtype)

    def series(self) -> pd.Series:
        """The values as a Series."""
        return self.values if isinstance(self.values, pd.Series) else pd.Series(self.values, self.labels, copy=False)

    def refuse(self, position: int, problem: str) -> NoReturn:
        """Raise the error for a bad row."""
        row = self.series().iloc[position : position + 1]
        (label,), (value,) = row.index.tolist(), row.tolist()
        place = "one of its rows" if self.start == "unlabelled" else f"row {label!r}"
        if isinstance(self.start, int) and not (isinstance(label, int) and label == self.start + position):
            place += f" (position {self.start + position})"
        raise DataError(f"Column {self.name!r} has the value {value!r:.80} in {place}: {problem}")


class Table:
    """Columns of one length, looked up by name.

    Parameters
    ----------
    data
        A frame that is in memory, a dict of columns, or a Series, array or list.
    names
        What to call the columns of data that have no names of their own.
    start
        Where they lie among all the rows, if they are one batch of those.
    """

    def __init__(self, data: Any, names: Sequence[Hashable] = (), start: Start | None = None) -> None:
        self.start, self.is_batch = start or 0, start is not None
        self._columns: dict[Hashable, pd.Series | Array] = {}
        self._fetched: dict[Hashable, Column] = {}
        self._labels: pd.Index | None = None  # that an attached Series must have
        self._frame: pd.DataFrame | arrow.ArrowFrame | None = None
        self._source: pd.DataFrame | arrow.ArrowFrame | pd.Series | Array
        if not isinstance(data, NATIVE):
            data = arrow.in_memory(data)
        if isinstance(data, pd.Series) or (isinstance(data, ARRAY_LIKE) and _is_flat(data)):
            self._source = self._columns[names[0] if len(names) == 1 else name_of(data, "y")] = _as_values(data)
        else:
            self._source = self._frame = _as_frame(data, names)
        self.n_rows = len(self._source)

    @property
    def index(self) -> pd.Index:
        """The row labels."""
        return pd.RangeIndex(self.n_rows) if isinstance(self._source, np.ndarray) else self._source.index

    @property
    def names(self) -> list[Hashable]:
        """The names of the columns."""
        return [*self._columns] if self._frame is None else [*self._frame.columns, *self._columns]

    @property
    def has_labels(self) -> bool:
        """Whether anything could name a row: another column, or an index that is more than a count."""
        is_labelled = isinstance(self._source, pd.Series) and not isinstance(self._source.index, pd.RangeIndex)
        return is_labelled or self._frame is not None or len(self._columns) > 1

    def __contains__(self, name: Hashable) -> bool:
        return name in self._columns or (self._frame is not None and name in self._frame.columns)

    def __getitem__(self, name: Hashable) -> Column:
        if name in self._columns:
            return Column(name, self._columns[name])
        if name in self._fetched:
            return self._fetched[name]
        if self._frame is not None and name in self._frame.columns:
            values = self._frame[name]
            if isinstance(values, pd.DataFrame):
                raise DataError(f"The data have {values.shape[1]} columns named {name!r}. Keep one, or rename them.")
            return self._fetched.setdefault(name, Column(name, values, self.start))
        if isinstance(name, str) and name in self.index.names:
            return Column(name, pd.Series(self.index.get_level_values(name), index=self.index), self.start)
        raise DataError(f"The data have no column {name!r}.{suggestion(name, self.names)}")

    def fetch(self, names: Sequence[Hashable]) -> None:
        """Take out many short columns of floats at once. pandas spends longer on each than a fit does."""
        frame = self._frame
        is_worth_it = len(names) >= MANY_COLUMNS and len(names) * self.n_rows <= 4 * BLOCK
        if not (is_worth_it and isinstance(frame, pd.DataFrame) and frame.columns.is_unique):
            return
        wanted, labels = set(names), frame.columns.tolist()
        kept = [i for i, dtype in enumerate(frame.dtypes) if dtype == np.float64 and labels[i] in wanted]
        for i, values in zip(kept, np.ascontiguousarray(frame.take(kept, axis=1).to_numpy().T), strict=True):
            self._fetched[labels[i]] = Column(labels[i], values, self.start, frame.index)

    def is_attached(self, name: Hashable) -> bool:
        """Whether a column was passed as values, and is not part of the data."""
        return name in self._columns and self._columns[name] is not self._source

    def attach(self, name: Hashable, values: Any) -> None:
        """Add a column that was passed as values, not by name."""
        if not _is_flat(values) or len(values) != self.n_rows:
            raise DataError(f"{name!r} must have one value for each of the {self.n_rows:,} rows, not {len(values):,}.")
        if isinstance(values, pd.Series):
            if self._labels is None:  # an array has none, but the Series beside it must agree with each other
                self._labels = values.index if isinstance(self._source, np.ndarray) else self.index
            if not values.index.equals(self._labels):
                raise DataError(
                    f"{name!r} and the other columns have different indexes. Align them, or pass .to_numpy() for order."
                )
        self._columns[name] = _as_values(values)


def name_of(values: Any, default: Hashable) -> Hashable:
    """The name that a Series carries."""
    name = getattr(values, "name", None)
    return default if name is None else name


def _is_flat(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return not data or not isinstance(data[0], list | tuple | np.ndarray | Mapping)
    return (
        getattr(data, "ndim", 1) == 1
        and not isinstance(data, pd.MultiIndex)
        and not (isinstance(data, np.ndarray) and data.dtype.names)
    )


def _as_values(data: Any) -> pd.Series | Array:
    if isinstance(data, pd.Series) or (type(data) is np.ndarray and data.dtype.kind in "biuf"):
        return data
    if isinstance(data, list | tuple) and set(map(type, data)) == {float}:
        return np.array(data)
    return pd.Series(_keeping_integers(data))


def _keeping_integers(values: Any) -> Any:
    """Hold a list as objects where one missing value would turn its integers, perhaps large ids, into floats."""
    if isinstance(values, list | tuple) and int in (types := set(map(type, values))) and types & {type(None), float}:
        return np.array(values, object)
    return values


def _as_frame(data: Any, names: Sequence[Hashable]) -> pd.DataFrame | arrow.ArrowFrame:
    if isinstance(data, pd.DataFrame | arrow.ArrowFrame):
        return data
    if isinstance(data, pd.MultiIndex):
        return data.to_frame(index=False)
    if isinstance(data, Mapping):
        if all(map(pd.api.types.is_scalar, data.values())):
            data = {name: [value] for name, value in data.items()}
        data = {name: _keeping_integers(values) for name, values in data.items()}
    if not isinstance(data, Mapping | np.ndarray | list | tuple):
        cure = " Read a file with pandas first, or put one value in a list."
        raise DataError(f"Expected a data frame, a Series, an array or a list, not {type(data).__name__}.{cure}")
    if isinstance(data, list | tuple) and not isinstance(data[0], Mapping):
        ragged = [i for i, row in enumerate(data) if np.shape(row) != np.shape(data[0])]
        if ragged:
            raise DataError(f"Row {ragged[0]} is {data[ragged[0]]!r:.80}, which differs in length from row 0.")
    try:
        frame = pd.DataFrame(data, copy=False)
    except (ValueError, TypeError) as error:
        raise DataError(f"The data do not form a table: {error}.") from None
    unnamed = isinstance(frame.columns, pd.RangeIndex) and not all(name in frame.columns for name in names)
    return frame.set_axis(list(names), axis=1) if unnamed and len(names) == frame.shape[1] else frame
