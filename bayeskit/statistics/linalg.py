"""Stacks of positive definite matrices, handled through their triangular roots.

A root has half the condition number of its matrix, in digits, so near-singular scatter keeps its small directions.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from bayeskit.arrays import Floats, ratio, read_only, total
from bayeskit.lazy import LazyModule, scipy_linalg

if TYPE_CHECKING:
    from bayeskit.statistics import matrix_kernels as kernels
else:
    kernels = LazyModule("bayeskit.statistics.matrix_kernels")

JACOBI_UP_TO = 12  # dimensions, beyond which LAPACK's SVD is quicker


def diagonal(matrices: Floats) -> Floats:
    """The diagonal of each matrix."""
    return matrices.diagonal(0, -2, -1)


def column_squares(matrices: Floats) -> Floats:
    """The sum of the squares in each column."""
    return np.einsum("...ij,...ij->...j", matrices, matrices)


def sum_of_squares(matrices: Floats) -> Floats:
    """The sum of the squares in each matrix."""
    return np.einsum("...ij,...ij->...", matrices, matrices)


def upper_root(*blocks: Floats) -> Floats:
    """The upper triangular R, with no negative diagonal entry, for which R'R is the sum of B'B over the blocks."""
    stacks = {block.shape[:-2] for block in blocks} - {()}
    leading, size = np.broadcast_shapes(*stacks) if len(stacks) > 1 else max(stacks, default=()), blocks[0].shape[-1]
    roots = np.zeros((math.prod(leading), size, size))
    for block in blocks:
        is_ready = block.shape[:-2] in ((), leading)
        kernels.fold_rows(_stack(block if is_ready else np.broadcast_to(block, leading + block.shape[-2:])), roots)
    return roots.reshape(*leading, size, size)


def invert_lower(factor: Floats) -> Floats:
    """Invert lower triangular matrices."""
    inverses = np.zeros((roots := _stack(factor.mT)).shape)
    kernels.invert_upper(roots, inverses)
    return inverses.reshape(factor.shape).mT


def principal_axes(matrices: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """Take the SVD ``U S V'`` of the first ``size`` columns, a square: S, V', and U' times the other columns."""
    if size > JACOBI_UP_TO:
        left, spreads, directions = np.linalg.svd(matrices[..., :size])
        return spreads, directions, left.mT @ matrices[..., size:]
    turned = _stack(matrices).copy()
    kernels.orthogonalise(turned, size)
    turned = turned.reshape(matrices.shape)
    spreads = np.sqrt(total(turned[..., :size] ** 2))
    return spreads, ratio(turned[..., :size], spreads[..., None]), turned[..., size:]


def _stack(matrices: Floats) -> Floats:
    """As the kernels take them."""
    return read_only(
        np.ascontiguousarray(matrices, float).reshape(math.prod(matrices.shape[:-2]), *matrices.shape[-2:])
    )


def solve_lower(factor: Floats, vectors: Floats) -> Floats:
    """Solve ``factor @ x = vector`` for each vector (last axis)."""
    size = factor.shape[-1]
    if factor.size == size * size and factor.ndim <= vectors.ndim + 1:
        upper, columns = factor.reshape(size, size).T, vectors.reshape(-1, size).T
        return scipy_linalg.solve_triangular(upper, columns, "T", check_finite=False).T.reshape(vectors.shape)
    solution = np.empty(np.broadcast_shapes(factor.shape[:-1], vectors.shape))
    for i in range(size):
        known = np.einsum("...j,...j->...", factor[..., i, :i], solution[..., :i])
        solution[..., i] = (vectors[..., i] - known) / factor[..., i, i]
    return solution


def solve_upper(root: Floats, vectors: Floats) -> Floats:
    """Solve ``root @ x = vector`` for each vector (last axis). Reversed, the root is lower triangular."""
    return solve_lower(root[..., ::-1, ::-1], vectors[..., ::-1])[..., ::-1]


def times(rows: Floats, matrix: Floats) -> Floats:
    """``rows @ matrix``. One matrix meets all the rows of a stack in one product, which NumPy would make many."""
    if matrix.ndim > 2:
        return rows @ matrix
    flat = rows.reshape(math.prod(rows.shape[:-1]), len(matrix))
    return np.dot(flat, matrix).reshape(*rows.shape[:-1], matrix.shape[1])


def multiply(matrices: Floats, vectors: Floats) -> Floats:
    """``matrix @ vector`` for each vector (last axis)."""
    return times(vectors, matrices.T) if matrices.ndim == 2 else np.einsum("...ij,...j->...i", matrices, vectors)


def squared_distance(factor: Floats, vectors: Floats) -> Floats:
    """The squared Mahalanobis length of each vector, under the covariance with this lower factor."""
    return total(solve_lower(factor, vectors) ** 2)


def trace_ratio(root: Floats, factor: Floats) -> Floats:
    """``trace(inverse(factor factor') root' root)``."""
    return sum_of_squares(times(root, invert_lower(factor).mT))


def log_det(factor: Floats) -> Floats:
    """The log determinant of the matrix with this triangular factor."""
    return 2 * total(np.log(diagonal(factor)))


def grow_factor(factor: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Add ``rows' rows`` to the matrix with this lower factor: the new factor, and the growth of the log determinant.

    The growth keeps its relative accuracy when it is tiny, as it is under a very strong prior.
    """
    rows = times(rows, invert_lower(factor).mT)
    root = upper_root(rows, np.eye(factor.shape[-1]))
    added = column_squares(rows)
    small_growth = np.log1p(added - column_squares(root * (1 - np.eye(len(root.T)))))
    return times(root, factor.mT).mT, total(np.where(added < 1, small_growth, 2 * np.log(diagonal(root))))
