"""Which groups have anything to say about a spread."""

from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask


def contrasted(blocks: Ints, counts: Mask, *columns: Floats) -> tuple[Any, ...]:
    """Keep the groups that count and share a block with another that does: their blocks, numbered anew, and columns."""
    is_kept = np.bincount(blocks, counts) > 1
    if is_kept.all() and counts.all():
        return blocks, *columns
    kept = np.flatnonzero(counts & is_kept[blocks])
    return (np.cumsum(is_kept) - 1)[blocks[kept]], *(column[kept] for column in columns)


def block_sums(blocks: Ints, values: Floats) -> Floats:
    """The sum of a value, or an array, over each block's groups."""
    if not blocks.any():
        return values.sum(axis=0, keepdims=True)
    np.add.at(sums := np.zeros((blocks.max() + 1, *values.shape[1:])), blocks, values)
    return sums


def occurs(blocks: Ints, counts: Floats) -> Mask:
    """For each group, whether its block has any of these counts."""
    return (np.bincount(blocks, counts) > 0)[blocks]
