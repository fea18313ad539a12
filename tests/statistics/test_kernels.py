import numpy as np
import pytest

from bayeskit.statistics import kernels, matrix_kernels
from bayeskit.statistics.signature import hash_rows


@pytest.mark.parametrize("group", [-1, 2, 2**40])
def test_a_group_out_of_range_is_never_used_as_an_index(group):
    y, groups, table = np.ones(1), np.array([group]), np.zeros((2, 5))
    with pytest.raises(IndexError):
        kernels.grouped_shifted_sums(y, None, groups, table, table.view(np.uint64), True)
    with pytest.raises(IndexError):
        kernels.tally(y, None, groups, table)
    with pytest.raises(IndexError):
        kernels.rotate_rows(y[None], y, groups, np.zeros((2, 2, 2)), True)


@pytest.mark.parametrize("label", [-1, 2, 0.5, np.nan, np.inf])
def test_a_label_that_is_no_position_is_not_counted(label):
    counts = np.zeros((1, 2))
    assert not kernels.tally(np.array([label], float), None, np.zeros(1, np.intp), counts)
    assert not counts.any()


def test_small_integers_with_equal_sums_have_different_digests():
    triples = np.array([(a, b, c) for a in range(40) for b in range(a + 1) for c in range(b + 1)], float)
    digests = hash_rows(triples.reshape(1, -1)).reshape(-1, 3).sum(axis=1)
    assert len(np.unique(digests)) == len(triples)


@pytest.mark.parametrize("group", [-1, 2, 2**40])
def test_sums_refuse_such_a_group_too(group):
    y, groups = np.ones(1), np.array([group])
    with pytest.raises(IndexError):
        kernels.grouped_sums((y, y), None, groups, 0.0, np.zeros((2, 3)))
    with pytest.raises(IndexError):
        kernels.count_sums(y, None, groups, np.zeros(8), np.zeros((2, 4)))
    with pytest.raises(IndexError):
        kernels.grouped_maxima(y, groups, np.zeros(2))


def test_matrices_of_the_wrong_shapes_are_refused():
    two, three = np.ones((2, 2, 2)), np.ones((3, 3, 3))
    for work in (
        lambda: matrix_kernels.fold_rows(two, three),
        lambda: matrix_kernels.invert_upper(three, two),
        lambda: matrix_kernels.orthogonalise(two, 3),
        lambda: kernels.add_chebyshev_products(np.ones(2), np.zeros(2, np.intp), two[0], three[None]),
    ):
        with pytest.raises(IndexError):
            work()


@pytest.mark.parametrize(("low", "width", "n_bins"), [(0, 0.1, 10), (1e9, 1e-5, 1000), (-3, 7.0, 1)])
def test_bins_are_counted_as_numpy_counts_them(low, width, n_bins):
    edges, counts = low + width * np.append(np.arange(n_bins), n_bins - 0.5), np.zeros(n_bins + 2, np.int64)
    x = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf), [np.nan, np.inf, -np.inf]])
    kernels.count_bins(x, edges, counts)
    assert counts.tolist() == [2, *np.histogram(x[np.isfinite(x)], edges)[0], 2]
