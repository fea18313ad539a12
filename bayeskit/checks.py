"""Checks of the numbers that users pass as parameters. Each returns a float64 scalar or a read-only array."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints, Mask, quietly, total
from bayeskit.errors import BayeskitError, DataError

LARGEST_COUNT = 2**53  # float64 holds every whole number up to here
TOTAL = re.compile(r"[\W_]*((grand|overall|row|column|sub)[\W_]*)?(totals?|sum|all|overall)[\W_]*", re.IGNORECASE)


def floats(name: str, value: Any) -> Floats:
    """Any numbers, with NaN and infinities allowed. Text and dates are not numbers, though NumPy would convert them."""
    if isinstance(value, float):
        return np.float64(value)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf" or (
            array.dtype == object and all(isinstance(x, Number | np.bool_) for x in array.flat)
        ):
            return array.astype(float, copy=False)[()]
    except (ValueError, TypeError, OverflowError):
        pass
    raise BayeskitError(f"{name} must be a number or an array of numbers, not {value!r:.80}.")


def observations(name: str, value: Any) -> Floats:
    """As `floats`, for data: None and pandas' NA are NaN."""
    if isinstance(value, list | tuple | np.ndarray | pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray):
        with suppress(ValueError):  # ragged lists get the message below
            if (array := np.asarray(value)).dtype == object:
                value = np.where(pd.isna(array), np.nan, array)
    return floats(name, value)


def _checked(expected: str, holds: Callable[[Floats], Any]) -> Callable[[str, Any], Floats]:
    def check(name: str, value: Any) -> Floats:
        if (isinstance(value, float) or (type(value) is int and abs(value) <= LARGEST_COUNT)) and holds(float(value)):
            # A tenth of the time of the general way.
            return value if type(value) is np.float64 else np.float64(value)
        values = floats(name, value)
        valid = holds(values)
        if not valid.all():
            raise BayeskitError(f"{name} must be {expected}, not {values[~valid][0]}.")
        return frozen(values.copy())

    return check


def frozen(values: Floats) -> Floats:
    """Make an array read-only."""
    if isinstance(values, np.ndarray):
        values.flags.writeable = False
    return values


real = _checked("finite", lambda x: abs(x) < math.inf)
positive = _checked("positive and finite", lambda x: (x > 0) & (x < math.inf))
non_negative = _checked("finite, and 0 or more", lambda x: (x >= 0) & (x < math.inf))
probability = _checked("between 0 and 1", lambda x: (x >= 0) & (x <= 1))
count = _checked("a whole number from 0 to 2**53", lambda x: (x >= 0) & (x <= LARGEST_COUNT) & (np.floor(x) == x))
_inside_unit = _checked("strictly between 0 and 1, such as 0.95", lambda x: (x > 0) & (x < 1))


def coverage(prob: Any) -> Floats:
    """The probability of an interval."""
    return single("prob", _inside_unit("prob", prob))


def central_levels(prob: Any) -> Floats:
    """The levels of the median, and of the lower and upper end of the interval that holds ``prob``."""
    return (1 + coverage(prob) * np.array([0, -1, 1])) / 2


def interval_ends(name: str, value: Any, finite: bool = True) -> tuple[float, float]:
    """A pair of numbers, the lower first."""
    ends = (real if finite else floats)(name, value)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise BayeskitError(f"{name} must be a pair (low, high) with low below high, not {value!r:.80}.")
    return float(ends[0]), float(ends[1])


def single(name: str, values: Floats, rank: int = 0) -> Floats:
    """One number, vector or matrix, not a stack of them."""
    if values.ndim != rank:
        raise BayeskitError(f"{name} must be one {('number', 'vector', 'matrix')[rank]}, but has shape {values.shape}.")
    return values


def vector(name: str, values: Floats) -> Floats:
    """Checked numbers that have a last axis of components."""
    if values.ndim == 0 or values.shape[-1] == 0:
        raise BayeskitError(f"{name} must be a vector, with one entry for each component.")
    return values


def simplex(name: str, value: Any) -> Floats:
    """Probabilities that sum to 1 along the last axis."""
    p = vector(name, probability(name, value))
    sums = total(p)
    if (wrong := abs(sums - 1) > 1e-6).any():  # loose enough for probabilities that were once float32
        raise BayeskitError(f"{name} must sum to 1, not {sums[wrong][0]:.8g}.")
    return frozen(p / sums[..., None])


def positive_definite(name: str, value: Any) -> tuple[Floats, Floats]:
    """Symmetric positive definite matrices, and their lower Cholesky factors."""
    matrix = real(name, value)
    if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or matrix.shape[-1] == 0:
        raise BayeskitError(f"{name} must be a square matrix, but has shape {matrix.shape}.")
    sds = np.sqrt(abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
    if (abs(matrix - matrix.mT) > 1e-8 * sds[..., None] * sds[..., None, :]).any():
        raise BayeskitError(f"{name} must be symmetric.")
    try:
        return matrix, frozen(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:
        raise BayeskitError(f"{name} must be positive definite: every direction needs a positive variance.") from None


def in_order(name: str, values: Any, axes: Sequence[Any]) -> Any:
    """Align the last axes of a Series or frame with these labels. Other values, and unlabelled axes, stay as given."""
    if isinstance(values, pd.Series | pd.DataFrame):
        for axis, labels in zip(reversed(range(values.ndim)), reversed(axes), strict=False):
            own = values.axes[axis]
            if labels is not None and not isinstance(own, pd.RangeIndex):
                if not own.is_unique or (positions := own.get_indexer(pd.Index(labels))).min(initial=0) < 0:
                    raise BayeskitError(f"{name} must have one value for each of {list(labels)!r:.200}.")
                values = values.T.iloc[positions].T if axis else values.iloc[positions]
    return values


def means_total(label: Any) -> bool:
    """Whether a whole label, or one level of it, means a total."""
    if isinstance(label, tuple):
        return any(map(means_total, label))
    return isinstance(label, str) and TOTAL.fullmatch(label) is not None


@quietly
def sums_of_others(numbers: Floats) -> Mask:
    """Which rows of a matrix hold the sums of all the other rows. Among 0s and 1s, that would be chance."""
    sums = numbers.sum(axis=0, where=numbers == numbers)
    is_sum: Mask = (abs(sums - 2 * numbers) <= 0.01 * abs(numbers)).all(axis=1)  # a sheet may round them
    if len(numbers) < 3 or not is_sum.any():
        return np.zeros(len(numbers), bool)
    is_sum &= ((numbers != 0) & (numbers != 1)).any(axis=1)
    return is_sum


def require_no_margin(what: str, labels: Sequence[Any], numbers: Floats) -> None:
    """Refuse the one row of a matrix that is labelled as a total, if it is one. ``what`` names a row."""
    named = [position for position, label in enumerate(labels) if means_total(label)]
    if len(named) == 1 and sums_of_others(numbers)[named[0]]:
        raise DataError(
            f"The {what} {labels[named[0]]!r} holds the totals of the others, and such margins would count twice. "
            f"Leave it out or, if it is a {what} like the others, give it another label."
        )


def require_no_margins(table: Any) -> None:
    """Refuse a row or column of totals in a table of counts, such as ``pd.crosstab(..., margins=True)`` adds."""
    columns = getattr(table, "column_names" if hasattr(type(table), "column_names") else "columns", ())
    rows = table.index if isinstance(table, pd.DataFrame) else ()
    if any(map(means_total, [*rows, *columns])):
        numbers = observations("table", table)
        require_no_margin("row", list(rows), numbers)
        require_no_margin("column", list(columns), numbers.T)


def positions_by_label(labels: pd.Index, others: pd.Index) -> Ints | None:
    """Where each label lies among the others, if both hold the same distinct labels."""
    if len(labels) != len(others) or not (labels.is_unique and others.is_unique):
        return None
    positions = others.get_indexer(labels)
    return positions if positions.min(initial=0) >= 0 else None


def by_outcome(p: Any, outcomes: Any) -> Any:
    """Put a Series in the order of the outcomes, if it is indexed by them or, as a sister column, by their labels."""
    if not isinstance(p, pd.Series) or (isinstance(outcomes, pd.Series) and outcomes.index.equals(p.index)):
        return p
    wanted = pd.Index(list(outcomes), tupleize_cols=False)
    if p.index.is_unique and set(p.index) == set(wanted):
        return p.iloc[p.index.get_indexer(wanted)]
    positions = positions_by_label(outcomes.index, p.index) if isinstance(outcomes, pd.Series) else None
    return p if positions is None else p.iloc[positions]


def labels_of(labels: Any, size: int, *values: Any) -> tuple[Any, ...] | None:
    """The names of a vector's components: those given, or those that pandas objects among the values carry."""
    found = [] if labels is None else [tuple(labels)]
    for value in values:
        if isinstance(value, pd.Series | pd.DataFrame) and not isinstance(value.axes[-1], pd.RangeIndex):
            found.append(tuple(value.axes[-1]))
    if any(other != found[0] for other in found):
        raise BayeskitError(f"The parameters name their components differently: {' and '.join(map(str, found)):.200}.")
    if found and not len(found[0]) == len(set(found[0])) == size:
        raise BayeskitError(f"There must be {size} distinct labels, one for each component, not {found[0]!r:.200}.")
    return found[0] if found else None
