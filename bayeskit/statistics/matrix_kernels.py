"""The loops over stacks of matrices, compiled by numba on first use.

NumPy calls LAPACK for each matrix, which for a small one costs ten times the arithmetic. `linalg` sets up the shapes.
Inner loops count in unsigned integers, which lets them vectorise.
"""

import math

import numpy as np

from bayeskit.arrays import Array
from bayeskit.statistics.compiling import compiled

ORTHOGONAL = 1e-15  # the cosine below which two rows need no rotation
MOST_SWEEPS = 40
SMALLEST_NORMAL = 2.0**-1022


@compiled
def fold_rows(rows: Array, roots: Array) -> None:
    """Rotate each matrix of rows into its upper root, or the only one into every root.

    Unlike reflections, rotations suit rows of any weights in any order.
    """
    size = roots.shape[2]
    if rows.shape[2] != size or roots.shape[1] != size or (len(rows) != 1 and len(rows) != len(roots)):
        raise IndexError
    row = np.empty(size)
    for at in range(len(roots)):
        source = at if len(rows) > 1 else 0
        for i in range(rows.shape[1]):
            for k in range(np.uint64(size)):
                row[k] = rows[source, i, k]
            for j in range(size):
                own, new = roots[at, j, j], row[j]
                # Rounding in dependent columns dwindles to subnormal numbers, whose few digits make no true rotation.
                if new != 0 and not abs(own) + abs(new) < SMALLEST_NORMAL:
                    square = own * own + new * new
                    length = math.sqrt(square) if 1e-280 < square < 1e280 else math.hypot(own, new)
                    roots[at, j, j], cosine, sine = length, own / length, new / length
                    for k in range(np.uint64(j + 1), np.uint64(size)):
                        old = roots[at, j, k]
                        roots[at, j, k] = cosine * old + sine * row[k]
                        row[k] = cosine * row[k] - sine * old


@compiled
def invert_upper(roots: Array, inverses: Array) -> None:
    """Invert upper triangular matrices by back-substitution, into matrices of zeros."""
    size = roots.shape[2]
    if roots.shape != inverses.shape or roots.shape[1] != size:
        raise IndexError
    for at in range(len(roots)):
        for i in range(size - 1, -1, -1):
            inverses[at, i, i], pivot = 1.0, roots[at, i, i]
            for j in range(i + 1, size):
                entry = roots[at, i, j]
                if entry != 0:
                    for k in range(np.uint64(j), np.uint64(size)):
                        inverses[at, i, k] -= entry * inverses[at, j, k]
            for k in range(np.uint64(i), np.uint64(size)):
                inverses[at, i, k] /= pivot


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
