"""The loops over stacks of matrices, compiled by numba on first use.

NumPy calls LAPACK for each matrix, which for a small one costs ten times the arithmetic. `linalg` sets up the shapes.
Inner loops count in unsigned integers, which lets them vectorise.
"""

import math

import numpy as np
from numba.extending import register_jitable

from bayeskit.arrays import Array
from bayeskit.statistics.compiling import compiled

ORTHOGONAL = 1e-15  # the cosine below which two rows need no rotation
MOST_SWEEPS = 40


@register_jitable(inline="always")
def _fold(roots: Array, at: int, row: Array, start: int) -> None:
    """Rotate a row that is 0 before ``start`` into a root. Unlike reflections, that suits rows of any weights."""
    for j in range(start, len(row)):
        own, new = roots[at, j, j], row[j]
        if new != 0:
            square = own * own + new * new
            length = math.sqrt(square) if 1e-280 < square < 1e280 else math.hypot(own, new)
            roots[at, j, j], cosine, sine = length, own / length, new / length
            for k in range(np.uint64(j + 1), np.uint64(len(row))):
                old = roots[at, j, k]
                roots[at, j, k] = cosine * old + sine * row[k]
                row[k] = cosine * row[k] - sine * old


@register_jitable(inline="always")
def _invert(roots: Array, inverses: Array, at: int) -> None:
    size = roots.shape[-1]
    for i in range(size - 1, -1, -1):
        for k in range(np.uint64(size)):
            inverses[at, i, k] = 0.0
        inverses[at, i, i] = 1.0
        for j in range(i + 1, size):
            entry = roots[at, i, j]
            if entry != 0:
                for k in range(np.uint64(j), np.uint64(size)):
                    inverses[at, i, k] -= entry * inverses[at, j, k]
        pivot = roots[at, i, i]
        for k in range(np.uint64(i), np.uint64(size)):
            inverses[at, i, k] /= pivot


@compiled
def fold_rows(rows: Array, roots: Array) -> None:
    """Add each matrix of rows to its upper root, or the only one to every root."""
    if rows.shape[2] != roots.shape[2] or len(rows) not in (1, len(roots)):
        raise IndexError
    row = np.empty(roots.shape[2])
    for at in range(len(roots)):
        source = min(at, len(rows) - 1)
        for i in range(rows.shape[1]):
            for k in range(np.uint64(len(row))):
                row[k] = rows[source, i, k]
            _fold(roots, at, row, 0)


@compiled
def invert_upper(roots: Array, inverses: Array) -> None:
    """Invert upper triangular matrices, by back-substitution."""
    if roots.shape != inverses.shape or roots.shape[1] != roots.shape[2]:
        raise IndexError
    for at in range(len(roots)):
        _invert(roots, inverses, at)


@compiled
def ridge_sums(roots: Array, scales: Array, weights: Array, traces: Array, squares: Array) -> float:
    """For ``M = I + (R scales)'(R scales)``, add up the weighted diagonal and squared entries of each inverse.

    Only the upper triangle of ``squares`` is written. Returns the weighted sum of the log determinants.
    """
    size, log_dets = len(scales), 0.0
    if roots.shape != (len(weights), size, size) or squares.shape != (len(traces), size) or len(traces) != size:
        raise IndexError
    root, inverse, row = np.empty((1, size, size)), np.empty((1, size, size)), np.empty(size)
    for at in range(len(roots)):
        for i in range(size):
            for k in range(np.uint64(i), np.uint64(size)):
                root[0, i, k] = roots[at, i, k] * scales[k]
        for i in range(size):
            for k in range(np.uint64(i), np.uint64(size)):
                row[k] = 0.0
            row[i] = 1.0
            _fold(root, 0, row, i)
        _invert(root, inverse, 0)
        product = 1.0
        for i in range(size):
            product *= root[0, i, i]
            if product > 1e100 or i == size - 1:  # one logarithm serves many pivots
                log_dets, product = log_dets + 2 * weights[at] * math.log(product), 1.0
            for j in range(size - 1, i - 1, -1):
                entry = 0.0
                for k in range(np.uint64(j), np.uint64(size)):
                    entry += inverse[0, i, k] * inverse[0, j, k]
                squares[i, j] += weights[at] * entry * entry
            traces[i] += weights[at] * entry
    return log_dets


@compiled
def orthogonalise(matrices: Array, size: int) -> None:
    """Rotate each matrix's rows until their first ``size`` entries are orthogonal, longest first: Jacobi's method."""
    if not matrices.shape[1] <= size <= matrices.shape[2]:
        raise IndexError
    for at in range(len(matrices)):
        for _ in range(MOST_SWEEPS):
            has_moved = False
            for i in range(matrices.shape[1]):
                for j in range(i + 1, matrices.shape[1]):
                    first = second = cross = 0.0
                    for k in range(size):
                        a, b = matrices[at, i, k], matrices[at, j, k]
                        first, second, cross = first + a * a, second + b * b, cross + a * b
                    if abs(cross) > ORTHOGONAL * math.sqrt(first) * math.sqrt(second) and min(first, second) > 1e-290:
                        gap = (first - second) / 2
                        tangent = cross / (abs(gap) + math.hypot(gap, cross))
                        near = 1 / math.sqrt(1 + tangent * tangent)
                        cosine, sine = (near, near * tangent) if gap >= 0 else (near * tangent, near)
                    elif second > first * (1 + 1e-14):
                        cosine, sine = 0.0, 1.0
                    else:
                        continue
                    has_moved = True
                    for k in range(matrices.shape[2]):
                        a, b = matrices[at, i, k], matrices[at, j, k]
                        matrices[at, i, k], matrices[at, j, k] = cosine * a + sine * b, cosine * b - sine * a
            if not has_moved:
                break
