"""Sums of a smooth function over many groups, at the cost of few."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayeskit.arrays import FEW, Floats, Ints, distinct, read_only
from bayeskit.interpolation import NODES, TO_COEFFICIENTS
from bayeskit.resources import require_memory
from bayeskit.statistics.base import kernels

PANEL = 2.0  # in logs. Over it, the nodes interpolate a function that is analytic within pi of the axis to 1e-13
MOST_TALLIED = 200  # beyond it, counts have more distinct values than their panels have nodes


@dataclass(frozen=True)
class Condensed:
    """Positive values with weights, such that a smooth function of their logs has the same sums as over the groups.

    Equal values merge. Where many differ, each panel's give way to Chebyshev nodes, whose weights may be negative.

    Attributes
    ----------
    values, blocks
        Each value, and the block of groups that it stands for. The blocks are in order, and none is empty.
    products
        For each value, the weighted sum of ``row' row``, where a row is 1 and then a group's own columns.
    """

    values: Floats
    blocks: Ints
    products: Floats

    @classmethod
    def of(cls, values: Floats, blocks: Ints, columns: Floats | None = None) -> Self:
        """Condense a value and some columns for each group. The blocks are numbered from 0, with no gaps."""
        extended = np.ones((1 if columns is None else 1 + columns.shape[1], len(values)))
        extended[1:] = 0 if columns is None else columns.T
        if len(values) <= FEW:
            products = np.einsum("ji,ki->ijk", extended, extended)
        else:
            values, blocks, products = _merged(values, blocks, extended)
        order = np.argsort(blocks, kind="stable")
        return cls(values[order], blocks[order], products[order])

    @property
    def counts(self) -> Floats:
        """The number of groups that each value stands for."""
        return self.products[:, 0, 0]

    def each(self, by_block: Floats) -> Floats:
        """Repeat each block's entry (last axis) for its values."""
        return by_block if by_block.shape[-1] == 1 else by_block[..., self.blocks]

    def total(self, terms: Floats, weights: Floats | None = None) -> Floats:
        """Sum terms (last axis) over each block, weighted by the `counts` or by other sums among the `products`."""
        weights = self.counts if weights is None else weights
        if not (len(self.blocks) and self.blocks[-1]):
            flat = weights.reshape(len(weights), math.prod(weights.shape[1:]))
            return (terms @ flat).reshape(*terms.shape[:-1], 1, *weights.shape[1:])
        weighted = terms.reshape(terms.shape + (1,) * (weights.ndim - 1)) * weights
        return np.add.reduceat(weighted, np.flatnonzero(np.diff(self.blocks, prepend=-1)), axis=terms.ndim - 1)

    def sums(self, function: Callable[[Floats, Floats], Floats], by_block: Floats) -> Floats:
        """The sum over each block's groups of ``function(x, value)``, where x is the block's entry (last axis)."""
        return self.total(function(self.each(by_block), self.values))


def _merged(values: Floats, blocks: Ints, columns: Floats) -> tuple[Floats, Ints, Floats]:
    keys = [blocks] if blocks.any() else []
    if not keys and values.max() < MOST_TALLIED and (abs((halves := np.rint(2 * values)) / 2 - values) < 1e-200).all():
        which = halves.astype(np.intp)  # counts and degrees of freedom, which need neither logs nor hashing
        seen = np.flatnonzero(np.bincount(which))
        products = _series(values, which, columns, seen[-1] + 1, 1)[seen, ..., 0]
        return np.maximum(seen / 2, values.min()), 0 * seen, products
    position = np.log(values) / PANEL
    panels = np.floor(position)
    examples, which = distinct(panels.astype(np.intp), *keys)
    # A sample tells cheaply whether the values repeat too seldom to be worth merging.
    most = len(NODES) * len(examples)
    if len(np.unique(values[: 4 * most])) <= most and len((exact := distinct(values, *keys))[0]) <= most:
        examples, which = exact
        return values[examples], blocks[examples], _series(values, which, columns, len(examples), 1)[..., 0]
    series = _series(2 * (position - panels) - 1, which, columns, len(examples), len(NODES))
    nodes = np.exp(PANEL * (panels[examples, None] + (NODES + 1) / 2))
    products = np.moveaxis(series @ TO_COEFFICIENTS, -1, 1).reshape(-1, len(columns), len(columns))
    return nodes.ravel(), blocks[examples].repeat(len(NODES)), products


def _series(x: Floats, which: Ints, columns: Floats, n_cells: int, n_terms: int) -> Floats:
    shape = (int(n_cells), len(columns), len(columns), n_terms)
    require_memory(24 * math.prod(shape), "The default evidence of so many groups and columns", "Give a prior.")
    sums = np.zeros(shape)
    kernels.add_chebyshev_products(read_only(np.ascontiguousarray(x)), read_only(which), read_only(columns), sums)
    return np.where(np.tri(len(columns), dtype=bool)[..., None], sums.swapaxes(1, 2), sums)
