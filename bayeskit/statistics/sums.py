"""Plain sums over the rows of each group."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeskit.arrays import Array, Floats, quietly, read_only
from bayeskit.statistics.base import Chunk, Rows, kernels


@quietly
def sums_of(
    rows: Rows, n_terms: int, terms: Callable[[Chunk], Sequence[Array]], floor: float = -np.inf
) -> tuple[Floats, ...]:
    """Each group's weight, the digest of the first array that ``terms`` makes of a chunk, and the sum of each other.

    The first sum is NaN where a term lies below ``floor``, which spares checking the rows.
    """
    table = np.zeros((*rows.shape, n_terms + 2))
    for chunk in rows:
        hashed, *values = (read_only(np.ascontiguousarray(term, float)) for term in terms(chunk))
        if chunk.groups is not None:
            kernels.grouped_sums((hashed, *values), chunk.weights, chunk.groups, floor, table)
            continue
        n, first, digest = kernels.sums(hashed, values[0] if values else hashed, chunk.weights, floor)
        table[0] += n
        table.view(np.uint64)[1:2] += np.uint64(digest)
        table[2:3] += first
        for i, term in enumerate(values[1:], start=3):
            table[i] += term.sum() if chunk.weights is None else np.einsum("i,i->", term, chunk.weights)
    return columns_of(table)


def columns_of(table: Array) -> tuple[Floats, ...]:
    """The weights, the digests and the other sums that a kernel has gathered side by side."""
    n, digest, *sums = table.T.copy()
    return n, digest.view(np.uint64), *sums
