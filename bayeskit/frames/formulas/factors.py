"""The variables of a formula, and the columns that each stands for."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Mask
from bayeskit.errors import DataError
from bayeskit.frames.formulas.expressions import Expression
from bayeskit.frames.formulas.transforms import Constants
from bayeskit.frames.levels import all_categories, find
from bayeskit.lazy import formulaic_transforms
from bayeskit.messages import listing

CONTRASTS = ("treatment", "sum", "helmert", "diff", "poly")


class Contrast(NamedTuple):
    """One of formulaic's ways to code levels, by its name, with its arguments."""

    kind: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Factor:
    """An expression, with what the data have shown of it."""

    expression: Expression
    is_categorical: bool | None = None  # None until a column has been seen
    declared: tuple[Hashable, ...] | None = None
    contrast: Contrast | None = None
    categories: pd.Index | None = None  # in order, used or not
    used: Mask | None = None
    fields: tuple[Hashable, ...] | None = None  # of a number that makes several columns, such as a spline
    state: dict[int, Constants] = field(default_factory=dict)  # the constants of its transforms

    @property
    def name(self) -> Hashable:
        """As it is written in the formula."""
        return self.expression.name

    @cached_property
    def levels(self) -> pd.Index:
        """The categories that have coefficients."""
        assert self.categories is not None
        assert self.used is not None
        return self.categories[self.used]

    def with_levels(self, categories: pd.Index, used: Mask) -> Self:
        """The factor with these levels too."""
        if self.categories is not None and self.used is not None:
            merged = all_categories(self.categories, categories, self.name)
            used = np.isin(np.arange(len(merged)), [*find(merged, self.levels), *find(merged, categories[used])])
            categories = merged
        return replace(self, is_categorical=True, categories=categories, used=used)

    def width(self, is_reduced: bool) -> int:
        """How many columns it makes."""
        return max(len(self.levels) - is_reduced, 0) if self.is_categorical else len(self.fields or "x")

    def names(self, is_reduced: bool) -> list[Hashable]:
        """The names of its columns, as formulaic gives them."""
        if not self.is_categorical:
            return [self.name] if self.fields is None else [f"{self.name}[{field}]" for field in self.fields]
        if not is_reduced or self.contrast is None:
            return [f"{self.name}[{'T.' * is_reduced}{level}]" for level in self.levels[int(is_reduced) :].tolist()]
        template, matrix = self._contrast_table
        return [template.format(name=self.name, field=column) for column in matrix.columns]

    def coding(self, is_reduced: bool) -> Floats:
        """Its columns (first axis) for each of its levels. A reduced factor leaves out what an intercept gives."""
        if not is_reduced or self.contrast is None:
            return np.eye(len(self.levels))[int(is_reduced) :]
        return self._contrast_table[1].to_numpy(float).T

    @cached_property
    def _contrast_table(self) -> tuple[str, pd.DataFrame]:
        assert self.contrast is not None
        levels = self.levels.tolist()
        try:
            contrast = getattr(formulaic_transforms.ContrastsRegistry, self.contrast.kind)(*self.contrast.arguments)
            return contrast.get_factor_format(levels, True), contrast.get_coding_matrix(levels, True)
        except (ValueError, TypeError) as error:
            raise DataError(f"{self.name!r} cannot code the levels {listing(levels)}: {error}") from None
