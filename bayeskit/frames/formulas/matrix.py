"""Rows of a design matrix, kept as the values of its factors: a level takes one number, not one for each column."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bayeskit.arrays import BLOCK, Array, Floats, Ints, quietly
from bayeskit.frames.formulas.design import Design
from bayeskit.resources import slices

WIDE = 32  # columns, beyond which it pays to sort the rows by group and level
PIECE = 16 * BLOCK  # values of the matrix that are held at a time


class Piece(NamedTuple):
    """Some rows of a design matrix, perhaps without columns that are 0 in all of them."""

    rows: Ints | slice
    groups: Any  # of each row, or one number for them all
    columns: Ints | slice
    values: Floats


@dataclass(frozen=True, eq=False)
class DesignRows:
    """Square brackets select rows, and ``np.asarray`` writes the matrix out."""

    design: Design
    codings: Mapping[tuple[int, bool], Floats]  # of each factor with levels, reduced or not
    values: list[Array]  # of each factor, with the rows last: its numbers, or the positions of its levels
    n_rows: int

    def __len__(self) -> int:
        return self.n_rows

    @property
    def shape(self) -> tuple[int, int]:
        """That of the matrix, with any intercept."""
        return self.n_rows, len(self.design.names)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, tuple):  # with columns too
            return np.asarray(self[rows[0]])[:, rows[1]]
        n_rows = len(np.broadcast_to(0, self.n_rows)[rows])
        return replace(self, values=[values[..., rows] for values in self.values], n_rows=n_rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        matrix = np.ones(self.shape[::-1], dtype)
        self._write(matrix[self.design.has_intercept :], self.codings)
        return matrix.T

    def beside(self, y: Array | None) -> Floats:
        """The columns (first axis), the intercept aside, and then any response."""
        matrix = np.empty((self.shape[1] - self.design.has_intercept + (y is not None), self.n_rows))
        self._write(matrix, self.codings)
        if y is not None:
            matrix[-1] = y
        return matrix

    def pieces(self, groups: Ints) -> Iterator[Piece]:
        """The rows of one group and of few levels at a time, which leaves few columns that are not 0."""
        levels = [self.values[i] for i in sorted({i for i, _ in self.codings}, key=self._n_levels)]
        order = np.lexsort([key.astype(np.min_scalar_type(key.max(initial=0))) for key in (*levels, groups)])
        for start, stop in pairwise([*np.flatnonzero(np.diff(groups[order], prepend=-1)), self.n_rows]):
            for part in slices(stop, PIECE // self.shape[1], start):
                yield Piece(order[part], groups[order[start]], *self[order[part]]._without_zeros())

    def _n_levels(self, i: int) -> int:
        return len(self.design.factors[i].levels)

    def _without_zeros(self) -> tuple[Ints, Floats]:
        kept = {part: coding[:, np.unique(self.values[part[0]])].any(axis=1) for part, coding in self.codings.items()}
        masks = [np.ones(int(self.design.has_intercept), bool)]
        for block in self.design.blocks:
            mask = np.ones(1, bool)
            for part in block:
                own = kept[part] if part in kept else np.ones(self.design.factors[part[0]].width(False), bool)
                mask = np.outer(own, mask).ravel()
            masks.append(mask)
        columns = np.flatnonzero(np.concatenate(masks))
        matrix = np.ones((len(columns), self.n_rows))
        self._write(matrix[self.design.has_intercept :], {part: self.codings[part][kept[part]] for part in kept})
        return columns, matrix.T

    @quietly
    def _write(self, matrix: Floats, codings: Mapping[tuple[int, bool], Floats]) -> None:
        start = 0
        for block in self.design.blocks:
            product, *others = (
                codings[part].take(self.values[part[0]], axis=1, mode="clip")
                if part in codings
                else np.atleast_2d(self.values[part[0]])
                for part in block
            )
            for other in others:
                product = (other[:, None] * product).reshape(len(other) * len(product), self.n_rows)
            matrix[start : (start := start + len(product))] = product


def pieces(x: DesignRows | Floats, groups: Ints) -> Iterator[Piece]:
    """A design matrix in pieces that keep memory flat, even where each row copies a square matrix of its group's."""
    width = x.shape[1]
    if isinstance(x, DesignRows) and width > WIDE:
        return x.pieces(groups)
    is_one = not groups.any()
    step = max(4 * BLOCK // width ** (1 if is_one else 2), 1)
    return (Piece(at, 0 if is_one else groups[at], slice(None), np.asarray(x[at])) for at in slices(len(x), step))
