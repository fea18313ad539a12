import numpy as np
import pytest

from bayeskit.statistics import kernels
from bayeskit.statistics.signature import hash_rows


@pytest.mark.parametrize("group", [-1, 2, 2**40])
def test_a_group_out_of_range_is_never_used_as_an_index(group):
    y, groups, table = np.ones(1), np.array([group]), np.zeros((2, 5))
    with pytest.raises(IndexError):
        kernels.grouped_shifted_sums(y, None, groups, table, table.view(np.uint64), True)
    with pytest.raises(IndexError):
        kernels.tally(y, None, groups, table)
    with pytest.raises(IndexError):
        kernels.rotate_rows(y[None], y, groups, np.zeros((2, 1)), np.zeros((2, 2, 2)), True)


@pytest.mark.parametrize("label", [-1, 2, 0.5, np.nan, np.inf])
def test_a_label_that_is_no_position_is_not_counted(label):
    counts = np.zeros((1, 2))
    assert not kernels.tally(np.array([label], float), None, np.zeros(1, np.intp), counts)
    assert not counts.any()


def test_small_integers_with_equal_sums_have_different_digests():
    triples = np.array([(a, b, c) for a in range(40) for b in range(a + 1) for c in range(b + 1)], float)
    digests = hash_rows(triples.reshape(1, -1)).reshape(-1, 3).sum(axis=1)
    assert len(np.unique(digests)) == len(triples)
