"""Which groups have anything to say about a spread."""

from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask


def contrasted(blocks: Ints, informs: Mask, *columns: Floats) -> tuple[Any, ...]:
    """Keep the informative groups that share a block with another: their blocks, numbered anew, and columns."""
    is_kept = block_sums(blocks, informs) > 1
    if is_kept.all() and informs.all():
        return blocks, *columns
    kept = np.flatnonzero(informs & is_kept[blocks])
    return (np.cumsum(is_kept) - 1)[blocks[kept]], *(column[kept] for column in columns)


def block_sums(blocks: Ints, values: Floats) -> Floats:
    """The sum of a value, or an array, over each block's groups."""
    if not blocks.any():
        return values.sum(axis=0, keepdims=True)
    if values.ndim == 1:
        return np.bincount(blocks, values)
    np.add.at(sums := np.zeros((blocks.max() + 1, *values.shape[1:])), blocks, values)
    return sums


def members(blocks: Ints, values: Floats) -> list[Floats]:
    """For each block, the values of its groups."""
    return np.split(values[np.argsort(blocks, kind="stable")], np.cumsum(np.bincount(blocks))[:-1])


def occurs(blocks: Ints, counts: Floats) -> Mask:
    """For each group, whether its block has any of these counts."""
    occurring = block_sums(blocks, counts) > 0
    return np.ones(len(blocks), bool) if occurring.all() else occurring[blocks]
