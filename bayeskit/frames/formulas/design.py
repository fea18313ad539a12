"""A formula's terms, as the columns of a design matrix."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats
from bayeskit.errors import DataError
from bayeskit.frames.formulas.expressions import Expression
from bayeskit.frames.formulas.factors import Factor
from bayeskit.frames.levels import find
from bayeskit.lazy import formulaic, scipy_linalg

Term: TypeAlias = tuple[int, ...]  # the positions of the factors that multiply; none for the intercept
Block: TypeAlias = tuple[tuple[int, bool], ...]  # the same, each with whether it is reduced
Stratum: TypeAlias = dict[tuple[Any, ...], list[int]]  # the positions of columns, by the numbers in them

MOST_COLUMNS = 2000
SYNTAX = 2  # 1 is that of files of version 1, which read arithmetic among the terms, and & and |, as formulaic does


class Recoding(NamedTuple):
    """Columns that are products of numbers and of orthonormal sum-to-zero contrasts.

    Attributes
    ----------
    matrix
        The design times this gives them.
    strata
        Their positions, by the factors whose contrasts they hold, and then by the numbers that multiply those.
    """

    matrix: Floats
    strata: dict[Term, Stratum]


@dataclass(frozen=True, eq=False)
class Design:
    """A response and some terms. The intercept, if there is one, is the first."""

    text: str
    response: Expression
    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]
    dot: tuple[str, ...] = ()  # the columns that . stood for
    is_frozen: bool = False  # whether new rows must make do with the levels so far
    syntax: int = SYNTAX  # the rules by which the text was read
    # What the text alone cannot settle, until the first rows are read:
    quotients: tuple[tuple[int, int], ...] = ()  # the factors on either side of a /, which must not both be numbers
    left_out: tuple[Hashable, ...] = ()  # what was taken from a dot that lacks it, which must have another part

    @classmethod
    def of_columns(cls, y: Hashable, predictors: Sequence[Hashable]) -> Self:
        """An intercept and each of these columns, whatever their names."""
        factors = tuple(Factor(Expression.of_column(name)) for name in predictors)
        text = f"{y} ~ {' + '.join(map(str, predictors)) or 1}"
        return cls(text, Expression.of_column(y), factors, ((), *((i,) for i in range(len(factors)))))

    @property
    def has_intercept(self) -> bool:
        """Whether the first column is all ones."""
        return self.terms[0] == ()

    @property
    def kinds(self) -> tuple[bool, ...]:
        """Whether each factor has levels."""
        return tuple(bool(factor.is_categorical) for factor in self.factors)

    @cached_property
    def predictors(self) -> list[Hashable]:
        """The columns that the terms read."""
        return list(dict.fromkeys(name for factor in self.factors for name in factor.expression.columns))

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The products that span the terms, the intercept aside, with no column that the others imply."""
        kinds = self.kinds
        if not any(kinds) or (self.has_intercept and max(map(len, self.terms)) == 1):
            blocks = tuple(tuple((i, kinds[i]) for i in term) for term in self.terms if term)
        else:
            blocks = _full_rank_blocks(self.terms, kinds)
        if (
            width := sum(math.prod(self.factors[i].width(less) for i, less in block) for block in blocks)
        ) > MOST_COLUMNS:
            widest = max(self.factors, key=lambda factor: factor.width(False))
            raise DataError(
                f"The formula makes {width:,} columns, and the limit is {MOST_COLUMNS:,}. {widest.name!r} has "
                f"{widest.width(False):,} levels: is it an id, or a number that was read as text? For groups, use by=."
            )
        return blocks

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The name of each column."""
        names: list[Hashable] = ["Intercept"] * self.has_intercept
        for block in self.blocks:
            for parts in itertools.product(*(self.factors[i].names(less) for i, less in reversed(block))):
                names.append(parts[0] if len(parts) == 1 else ":".join(map(str, reversed(parts))))
        if len(set(names)) < len(names):
            raise DataError(f"Two coefficients would be named {max(names, key=names.count)!r}. Rename a column.")
        return tuple(names)

    @cached_property
    def by_stratum(self) -> Recoding:
        """The same space in columns that no choice of contrasts, or of which terms to write out, can change."""
        basis: dict[Any, int] = {}
        matrix = np.linalg.inv(self._expanded(self, basis, _orthonormal)).T
        strata: dict[Term, Stratum] = {}
        for key, position in sorted(basis.items()):
            levels = tuple(i for i, _ in key if self.kinds[i])
            numbers = tuple(part for part in key if not self.kinds[part[0]])
            strata.setdefault(levels, {}).setdefault(numbers, []).append(position)
        return Recoding(matrix, strata)

    def frozen(self, is_frozen: bool = True) -> Self:
        """The design that refuses new levels, or takes them."""
        return self if is_frozen == self.is_frozen else replace(self, is_frozen=is_frozen)

    @property
    def learns(self) -> bool:
        """Whether a column depends on all the rows at once."""
        return any(factor.expression.learns for factor in self.factors)

    def require_mergeable(self) -> None:
        """Refuse more rows where a fit of them all would have had other columns."""
        for expression in (self.response, *(factor.expression for factor in self.factors)):
            if expression.learns:
                raise DataError(
                    f"{expression.name!r} takes its constants from all the rows at once, so they cannot come in parts. "
                    "Spell them out: I(x - 3.2), poly(x, 2, raw=True), or bs(x, knots=[5], lower_bound=0, "
                    "upper_bound=9)."
                )

    def union(self, other: "Design") -> "Design":
        """The design with the levels of both."""
        own, others = ([(f.name, f.is_categorical) for f in design.factors] for design in (self, other))
        if [name for name, _ in own] != [name for name, _ in others] or self.terms != other.terms:
            raise DataError(f"Rows can be pooled only under one formula, not {self.text!r} and {other.text!r}.")
        if mixed := set(own) - set(others):
            raise DataError(
                f"{mixed.pop()[0]!r} holds levels in some rows and numbers in others. Read it with one dtype."
            )
        self.require_mergeable()
        factors = tuple(
            a if b.categories is None or b.used is None else a.with_levels(b.categories, b.used)
            for a, b in zip(self.factors, other.factors, strict=True)
        )
        return replace(self, factors=factors) if any(factor.is_categorical for factor in factors) else self

    def has_levels_of(self, other: "Design") -> bool:
        """Whether both have the same levels, in the same order."""
        pairs = zip(self.factors, other.factors, strict=True)
        return all(own.levels.equals(others.levels) for own, others in pairs if own.is_categorical)

    def in_terms_of(self, narrower: "Design") -> Floats:
        """The matrix that gives these columns from those of a design with fewer levels, in the rows that it had."""
        basis: dict[Hashable, int] = {}
        known = narrower._expanded(narrower, basis, _indicators)
        return _combination(known, self._expanded(narrower, basis, _indicators))

    def _expanded(self, over: "Design", basis: dict[Hashable, int], recoded: Callable[[Floats], Floats]) -> Floats:
        """Write each column as a sum of products of numbers and of contrasts of the other design's levels."""
        parts = []
        for block in ((),) * self.has_intercept + self.blocks:
            matrices: list[Floats] = [np.ones((1, 1))]
            keys = []
            for i, is_reduced in block:
                factor = self.factors[i]
                if factor.is_categorical:
                    coding = factor.coding(is_reduced)[:, find(factor.levels, over.factors[i].levels)]
                    matrices.append(recoded(coding))
                else:
                    matrices.append(np.eye(factor.width(False)))
                keys.append([(i, j) if j or not factor.is_categorical else () for j in range(matrices[-1].shape[1])])
            products = (tuple(sorted(filter(None, product))) for product in itertools.product(*reversed(keys)))
            parts.append(([basis.setdefault(key, len(basis)) for key in products], reduce(np.kron, reversed(matrices))))
        rows = [np.zeros((len(matrix), len(basis))) for _, matrix in parts]
        for row, (positions, matrix) in zip(rows, parts, strict=True):
            row[:, positions] = matrix
        return np.vstack(rows)


def _indicators(coding: Floats) -> Floats:
    """A factor's columns in terms of 1 and of the indicators of its later levels."""
    return np.hstack([coding[:, :1], coding[:, 1:] - coding[:, :1]])


def _orthonormal(coding: Floats) -> Floats:
    """A factor's columns in terms of 1 and of orthonormal sum-to-zero contrasts."""
    return np.hstack([coding.mean(axis=1, keepdims=True), coding @ scipy_linalg.helmert(coding.shape[1]).T])


def _combination(known: Floats, wanted: Floats) -> Floats:
    """The matrix for which ``matrix @ known`` is ``wanted``, with its whole numbers exact."""
    matrix = np.linalg.lstsq(known.T, wanted[:, : known.shape[1]].T)[0].T
    return np.where(abs(matrix - matrix.round()) < 1e-11, matrix.round(), matrix)


@lru_cache(maxsize=256)
def _full_rank_blocks(terms: tuple[Term, ...], kinds: tuple[bool, ...]) -> tuple[Block, ...]:
    """Ask formulaic which factors to reduce, on two made-up rows under made-up names."""
    rows: dict[str, Any] = {f"f{i}": pd.Categorical([0, 1]) if kind else [0.0, 1.0] for i, kind in enumerate(kinds)}
    text = " + ".join(["0", *(":".join(f"f{i}" for i in term) or "1" for term in terms)])
    structure = formulaic.model_matrix(text, pd.DataFrame(rows), context={}).model_spec.structure
    products = (scoped.factors for term in structure for scoped in term.scoped_terms)
    return tuple(tuple((int(part.factor.expr[1:]), part.reduced) for part in parts) for parts in products if parts)
