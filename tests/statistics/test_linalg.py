import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayeskit.statistics import linalg


@pytest.mark.parametrize("size", [1, 2, 5, 13, 40])
def test_stacks_agree_with_lapack(size):
    rng = np.random.default_rng(size)
    rows, shared = rng.normal(size=(3, 4, size + 2, size)), rng.normal(size=(2, size))
    roots = linalg.upper_root(rows, shared, rows[:, :1, ::2])
    gram = rows.mT @ rows + shared.T @ shared + rows[:, :1, ::2].mT @ rows[:, :1, ::2]
    assert_allclose(roots, np.linalg.cholesky(gram).mT, atol=1e-11)
    assert_allclose(linalg.invert_lower(roots.mT), np.linalg.inv(roots.mT), atol=1e-11)


@pytest.mark.parametrize(("size", "rank"), [(1, 1), (2, 1), (3, 3), (6, 4), (12, 12), (14, 9)])
def test_principal_axes_are_those_of_the_svd(size, rank):
    rng = np.random.default_rng(size)
    square, other = (
        rng.normal(size=(50, size, rank)) @ rng.normal(size=(50, rank, size)),
        rng.normal(size=(50, size, 1)),
    )
    spreads, directions, along = linalg.principal_axes(np.concatenate([square, other], axis=-1), size)
    assert_allclose(spreads, np.linalg.svd(square, compute_uv=False), atol=1e-13)
    assert_allclose(directions.mT @ (spreads[..., None] * along), square.mT @ other, atol=1e-12)
    assert_allclose(np.linalg.norm(along, axis=1), np.linalg.norm(other, axis=1))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]])
@pytest.mark.parametrize("unit", [1e-170, 1, 1e170])
def test_a_root_keeps_light_rows_beside_heavy_ones_in_any_order(order, unit):
    rows = np.random.default_rng(0).normal(size=(4, 3)) * np.array([[1e14], [1], [1], [1e-3]])
    with mpmath.workdps(80):
        exact = np.array(mpmath.cholesky(mpmath.matrix(rows).T * mpmath.matrix(rows)).T.tolist(), float)
    assert_allclose(linalg.upper_root(unit * rows[order]) / unit, exact, rtol=1e-12)


def test_subnormal_entries_leave_the_other_columns_whole():
    root = linalg.upper_root(np.array([[5e-324, 1.0], [5e-324, 1.0]]))
    assert (root.T @ root)[1, 1] == pytest.approx(2)
