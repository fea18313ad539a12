"""Statistics together with the labels of their groups and categories."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints
from bayeskit.errors import DataError
from bayeskit.frames.formulas.design import Design
from bayeskit.frames.groups import Groups
from bayeskit.frames.levels import all_categories, find
from bayeskit.frames.roles import Roles
from bayeskit.frames.spellings import Undeclared, pooled_texts, require_one_spelling
from bayeskit.messages import listing
from bayeskit.resources import require_memory
from bayeskit.statistics import Regression, Statistic, Tally

WORKING_COPIES = 4  # of a statistic: itself, a merge, the posterior and a predictive


class Reduction(NamedTuple):
    """All that is kept of some rows. A group may have dropped rows and no others."""

    statistic: Statistic
    dropped: Floats  # rows with a missing value, for each group
    groups: Groups | None
    categories: pd.Index | None  # of a column of labels
    design: Design | None = None  # of a formula, with the levels that these rows have
    undeclared: Undeclared = {}  # noqa: RUF012 (a Mapping, which is never changed)
    may_be_means: bool = False  # whether some weighted rows looked like means, not like values that were repeated

    def merge(self, other: "Reduction", roles: Roles) -> "Reduction":
        """The reduction of the rows of both, as those of one fit."""
        merged = self.extended(other, roles)
        merged.require_one_spelling(roles)
        return merged

    def extended(self, other: "Reduction", roles: Roles) -> "Reduction":
        """The reduction of the rows of both, where more may follow, so that their labels cannot be judged yet."""
        first, second = self, other
        categories = design = None
        if self.categories is not None and other.categories is not None:
            categories = all_categories(self.categories, other.categories, roles.y[0])
        if self.design is not None and other.design is not None:
            design = _joint_design(self, other)
        if self.groups is not None and other.groups is not None:
            groups, own, others = self.groups.union(other.groups)
            if categories is not None:
                require_table(roles, len(groups), len(categories))
            first, second = self._among(groups, own), other._among(groups, others)
        if categories is not None:
            first, second = first._over(categories), second._over(categories)
        if design is not None:
            first, second = first._under(design), second._under(design)
        statistic = first.statistic.merge(second.statistic)
        require_finite(statistic, roles)
        undeclared = self._pooled_texts(other, roles)
        dropped, may_be_means = first.dropped + second.dropped, self.may_be_means or other.may_be_means
        return Reduction(statistic, dropped, first.groups, categories, design, undeclared, may_be_means)

    def pick(self, kept: Floats) -> "Reduction":
        """Some of the groups or, for an integer, one of them as a reduction without groups."""
        groups = None if self.groups is None or isinstance(kept, int) else self.groups[kept]
        return self._replace(statistic=self.statistic[kept], dropped=self.dropped[kept], groups=groups)

    def require_one_spelling(self, roles: Roles) -> None:
        """Refuse keys or labels that look alike."""
        for name, texts in self.undeclared.items():
            if texts:
                require_one_spelling(name, texts, self._levels(roles).get(name))

    def _pooled_texts(self, other: "Reduction", roles: Roles) -> Undeclared:
        if not (self.undeclared or other.undeclared):
            return {}
        own, others = self._levels(roles), other._levels(roles)
        # An update may find its keys in columns of other names.
        aliases = dict(zip(self.groups.names, other.groups.names, strict=True)) if self.groups and other.groups else {}
        return {
            name: pooled_texts(
                (self.undeclared.get(name, frozenset()), own.get(name)),
                (other.undeclared.get(alias := aliases.get(name, name), frozenset()), others.get(alias)),
            )
            for name in dict.fromkeys([*own, *roles.predictors])
        }

    def _levels(self, roles: Roles) -> dict[Hashable, pd.Index]:
        """The keys and labels so far, by column."""
        levels = {} if self.groups is None else dict(zip(self.groups.names, self.groups.levels, strict=True))
        factors = () if self.design is None else self.design.factors
        labels = {roles.y[0]: self.categories, **{factor.name: factor.categories for factor in factors}}
        return levels | {name: own for name, own in labels.items() if own is not None}

    def _among(self, groups: Groups, positions: Ints) -> "Reduction":
        if len(positions) == len(groups) and (np.diff(positions) > 0).all():
            return self._replace(groups=groups)
        dropped = np.bincount(positions, self.dropped, len(groups))
        return self._replace(statistic=self.statistic.spread(positions, len(groups)), dropped=dropped, groups=groups)

    def _over(self, categories: pd.Index) -> "Reduction":
        assert isinstance(self.statistic, Tally)
        assert self.categories is not None
        if self.categories.equals(categories):
            return self
        statistic = self.statistic.spread_categories(find(categories, self.categories), len(categories))
        return self._replace(statistic=statistic, categories=categories)

    def _under(self, design: Design) -> "Reduction":
        """The same rows in the columns of a design with more levels."""
        assert isinstance(self.statistic, Regression)
        assert self.design is not None
        if design is self.design or (self.statistic.n.any() and design.has_levels_of(self.design)):
            return self
        matrix = np.zeros((len(design.names) + 1, len(self.design.names) + 1))
        matrix[:-1, :-1], matrix[-1, -1] = design.in_terms_of(self.design) if self.statistic.n.any() else 0, 1
        parts = (matrix[1:, 1:], matrix[1:, 0]) if design.has_intercept else (matrix,)
        return self._replace(statistic=self.statistic.mapped(*parts), design=design)


def _joint_design(first: Reduction, second: Reduction) -> Design:
    """A column with no values cannot be told to hold levels, so rows that were all dropped go along with the others."""
    assert first.design is not None
    assert second.design is not None
    for own, others, design in ((first, first.design, second.design), (second, second.design, first.design)):
        if not own.statistic.n.any() and others.text == design.text and others.kinds != design.kinds:
            return design
    return first.design.union(second.design)


def require_table(roles: Roles, n_groups: int, n_values: int) -> None:
    """Refuse statistics that could not fit in memory."""
    require_memory(
        WORKING_COPIES * 8 * n_groups * n_values,
        f"Fitting {listing(roles.y)}, with {n_values:,} numbers for each of {n_groups:,} groups,",
        "Is an id column being read as categories or as groups?",
        DataError,
    )


def require_finite(statistic: Statistic, roles: Roles) -> None:
    """Refuse finite values whose squares are not."""
    if not statistic.is_finite():
        raise DataError(
            f"The values of {listing(roles.y)} are too far apart: their squares or powers overflow. Use larger units."
        )
