"""Columns read as numbers."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array
from bayeskit.frames.table import Column

NUMERIC = {"boolean", "integer", "floating", "mixed-integer-float", "decimal", "empty"}
MOST_NUMERIC_LABELS = 12
CURES = {
    "M": "a date is not a number. Subtract a start date, and take .dt.total_seconds().",
    "m": "a duration has no unit of its own. Choose one, as with .dt.total_seconds().",
    "c": "a complex number cannot be fitted. Take its real part or its size.",
}
TEXT_CURE = (
    "numbers are needed. Convert the column with pd.to_numeric, or read the file with na_values=, decimal= or "
    "thousands= set to match it."
)


def number_source(column: Column, text_cure: str = TEXT_CURE) -> Array | Callable[[slice], Array]:
    """A column of numbers as a NumPy array where it is one, or else as a function that converts a slice of rows.

    Missing values become NaN. The dtype is checked first, because pandas would also convert text and durations.
    """
    values = column.values
    if isinstance(values, np.ndarray):
        return values
    dtype = values.dtype
    if dtype.kind in "biuf":
        if isinstance(dtype, np.dtype):
            return values.to_numpy()
        array = values.array
        return lambda rows: array[rows].to_numpy(float, na_value=np.nan)
    if _is_arrow_decimal(dtype):  # through text, which rounds correctly, as the direct cast does not
        decimals = values.array.__arrow_array__()
        return lambda rows: decimals[rows].cast("string").cast("float64").to_numpy()
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "biuf":
        numbers, codes = np.append(dtype.categories.to_numpy(float), np.nan), values.array.codes
        return lambda rows: numbers.take(codes[rows])
    present = values.notna().to_numpy()
    if dtype.kind in CURES and present.any():
        column.refuse(int(present.argmax()), CURES[dtype.kind])
    objects = values[present].to_numpy(object)
    if pd.api.types.infer_dtype(objects) not in NUMERIC and (bad := _first_non_number(objects)) is not None:
        column.refuse(int(np.flatnonzero(present)[bad]), text_cure)
    numbers = np.full(len(values), np.nan)
    try:
        numbers[present] = objects
    except OverflowError:
        column.refuse(int(np.flatnonzero(present)[np.argmax(abs(objects))]), "it is too large for float64.")
    return numbers


def holds_numbers(column: Column) -> bool:
    """Whether a column's values are numbers other than booleans, in any dtype but a categorical."""
    values = column.values
    is_objects = values.dtype == object and pd.api.types.infer_dtype(values) in NUMERIC - {"boolean"}
    return values.dtype.kind in "iuf" or is_objects or _is_arrow_decimal(values.dtype)


def as_floats(column: Column) -> Array:
    """A copy of a whole column of numbers."""
    source = number_source(column)
    return np.array(source if isinstance(source, np.ndarray) else source(slice(0, len(column.values))), float)


def holds_labels(column: Column) -> bool:
    """Whether a predictor is categorical. Text is, unless it spells many numbers that are not plain codes."""
    values = column.values
    if column.is_categorical:
        return True
    if values.dtype.kind not in "OSU" or _is_arrow_decimal(values.dtype) or pd.api.types.infer_dtype(values) in NUMERIC:
        return False
    spellings = column.series().iloc[:10_000].dropna().astype(str).drop_duplicates().str.strip()
    is_number = spellings.str.fullmatch(r"[-+$]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)? ?%?")
    if len(spellings) > MOST_NUMERIC_LABELS and is_number.mean() > 0.8 and not spellings.str.isdecimal().all():
        number_source(column, f"{TEXT_CURE} If its values are labels, make it a categorical, or wrap it in C().")
    return True


def _is_arrow_decimal(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.type is Decimal


def _first_non_number(objects: Array) -> int | None:
    """Where the first value lies that is no number.

    One stray word makes pandas read a whole column as text, so that word is named before text that looks like a number.
    """
    first = None
    for position, value in enumerate(objects):
        if not isinstance(value, Real | Decimal | np.bool_):
            if not _looks_numeric(value):
                return position
            first = position if first is None else first
    return first


def _looks_numeric(value: Any) -> bool:
    try:
        float(value if isinstance(value, str) else "")
    except ValueError:
        return False
    return True
