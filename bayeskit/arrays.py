"""Array types, and the few array idioms that every layer shares."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.resources import in_threads, slices

Array: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# float64 values: an array, or a NumPy scalar where there are no groups. NumPy's stubs cannot type arithmetic on both.
Floats: TypeAlias = Any

# Infinite and undefined results are often the right answer here, so formulas are evaluated without warnings.
quietly = np.errstate(all="ignore")

BLOCK = 2**16  # float64 values whose temporaries stay in cache
FEW = 32  # values, among which looking for repeats takes longer than it could save


def anywhere(condition: Any) -> bool:
    """``np.any``, without the microseconds that it spends on a scalar."""
    return bool(condition.any() if type(condition) is np.ndarray else condition)


def read_only(values: Array) -> Array:
    """A view that cannot be written to. It also spares compiling a kernel twice, for writable and read-only input."""
    view = values.view()
    view.setflags(write=False)
    return view


def total(values: Floats) -> Floats:
    """Sum over the last axis. On a short axis this is several times quicker than ``sum``."""
    return np.add.reduce(values) if values.ndim == 1 else np.einsum("...k->...", values)


def pairs(first: Floats, second: Floats) -> Floats:
    """Put two arrays side by side on a new last axis."""
    result = np.empty((*np.broadcast(first, second).shape, 2))
    result[..., 0], result[..., 1] = first, second
    return result


def others(values: Floats) -> Floats:
    """For each positive entry, the sum of the others on the last axis; the smallest float if there are none.

    Subtracting the entry from the total would lose the others beside a far larger one.
    """
    sums = np.full(values.shape, np.finfo(float).tiny)
    sums[..., 1:] += np.cumsum(values[..., :-1], axis=-1)
    sums[..., :-1] += np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return sums


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, taking 0 / 0 as 0."""
    return numerator / (denominator + (denominator == 0))


def gather(table: Array, positions: Array) -> Array:
    """``table[positions]`` for valid positions, where -1 is the last, on threads."""
    result = np.empty(positions.shape + table.shape[1:], table.dtype)
    flat, wanted = result.reshape(positions.size, *table.shape[1:]), positions.reshape(-1)
    in_threads(lambda rows: table.take(wanted[rows], 0, flat[rows], "wrap"), slices(len(flat), 4 * BLOCK))
    return result


def distinct(*columns: Array) -> tuple[Ints, Ints]:
    """Find the distinct rows of some columns: an example of each, and which of them every row is."""
    which, seen = pd.factorize(columns[0], use_na_sentinel=False)
    for column in columns[1:]:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        which, seen = pd.factorize(which * len(values) + codes)
    examples = np.empty(len(seen), np.intp)
    examples[which] = np.arange(len(which))
    return examples, which


def evaluate_once(function: Callable[..., Floats], *arguments: Floats, block: int = 2**11) -> Floats:
    """Apply a costly elementwise function once to each distinct set of its broadcast arguments, on threads."""
    shape = np.broadcast(*arguments).shape
    if not (size := math.prod(shape)):
        return np.empty(shape)
    columns = [spread(argument, shape) for argument in arguments]
    if size <= FEW:
        return quietly(function)(*columns).reshape(shape)[()]
    examples, which = distinct(*(x for x, given in zip(columns, arguments, strict=True) if np.size(given) > 1))
    parts = in_threads(
        quietly(lambda part: function(*(column[examples[part]] for column in columns))), slices(len(examples), block)
    )
    return np.concatenate(parts)[which].reshape(shape)[()]


def in_blocks(function: Callable[..., Floats], cost: int, *arguments: Floats) -> Floats:
    """Apply a function of the last axis to blocks of the others, on threads. An entry makes ``cost`` values."""
    leading = np.broadcast_shapes(*(x.shape[:-1] for x in arguments))
    if (size := math.prod(leading)) * cost <= BLOCK:
        return function(*arguments)
    flat = [np.broadcast_to(x, leading + x.shape[-1:]).reshape(size, -1) for x in arguments]
    parts = in_threads(quietly(lambda at: function(*(x[at] for x in flat))), slices(size, max(BLOCK // 2 // cost, 1)))
    return np.concatenate(parts).reshape(leading + parts[0].shape[1:])


def tabulated(function: Callable[..., Floats], counts: Floats, *settings: Floats) -> Floats:
    """``function(counts, *settings)``, by look-up where many counts, all of them whole, share the settings."""
    are_many = (
        type(counts) is np.ndarray
        and counts.size > 8 * FEW
        and not any(map(np.ndim, settings))
        and counts.max() < counts.size / 2
    )
    if are_many and ((whole := counts.astype(np.intp)) == counts).all():
        return function(np.arange(whole.max() + 1.0), *settings).take(whole, axis=0)
    return function(counts, *settings)


def spread(values: Floats, shape: tuple[int, ...]) -> Array:
    """A flat copy of the values, broadcast to this shape."""
    result = np.empty(shape, np.result_type(values))
    result[...] = values
    return result.reshape(-1)
