"""What ``prior=None`` makes of a statistic: estimates from one prior, and evidence from another.

docs/priors.md gives the reasons.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints, distinct, quietly
from bayeskit.family import Family
from bayeskit.frames.groups import Groups
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.priors.base import Update
from bayeskit.statistics import Statistic
from bayeskit.statistics.scans import merged_by, others, where

MOST_NESTED = 4  # key columns whose every order of nesting is tried. Of more, only the innermost varies


class Default(Update):
    """Each group has its reference posterior. The evidence is the pooled rows', times a Bayes factor for the groups.

    ``width`` multiplies the scale of every population, and divides the height of every flat prior.
    """

    is_default = True

    def __init__(
        self,
        family: Family[Any, Any],
        prior: Any,
        statistic: Statistic,
        roles: Roles,
        groups: Groups | None,
        width: float = 1.0,
    ) -> None:
        super().__init__(family, prior, statistic)
        self.roles, self.groups, self.width = roles, groups, width

    def posterior(self) -> Any:
        if not (self.prior.is_proper or self.statistic.n.all()):
            self.prior.refuse()
        return self.family.default_posterior(self.prior, self.statistic)

    def log_evidence(self) -> float:
        return self._evidence.log

    def errors(self) -> Floats:
        return self._evidence.error

    def log_factor_of_spreads(self) -> float:
        return self._differences.spreads.log

    def strengthened(self, strength: float) -> "Default":
        """The same, with every prior of the evidence narrowed by the root of this."""
        return Default(self.family, self.prior, self.statistic, self.roles, self.groups, strength**-0.5)

    def of_part(self, statistic: Statistic) -> "Default":
        """The same for some of the rows, in the same groups."""
        groups, seen = self.groups, statistic.n > 0
        if groups is None:
            return Default(self.family.with_prior(self.prior), self.prior, statistic[0], self.roles, None)
        return Default(self.family.with_prior(self.prior), self.prior, statistic[seen], self.roles, groups[seen])

    def log_predictives(self, without: Statistic, groups: Ints, log_density: Callable[[Any], Floats]) -> Floats:
        return log_density(self._posterior_without(without, groups))

    def average_without(self, without: Statistic, groups: Ints, value: Callable[[Any, slice], Floats]) -> Floats:
        return value(self._posterior_without(without, groups), slice(None))

    def _posterior_without(self, without: Statistic, groups: Ints) -> Any:
        """Under an improper prior, a group's only row is predicted from the other groups' rows together.

        Where that is every row, the result would be the pooled model's, so it is refused.
        """
        if not (self.prior.is_proper or without.n.all()):
            if np.max(self.statistic.n) == 1:
                self.prior.refuse()
            without = where(without.n > 0, without, self._other_groups[groups])
        return self.family.default_posterior(self.prior, without)

    @cached_property
    def _other_groups(self) -> Statistic:
        return others(self.statistic, np.zeros(len(self.statistic.n), np.intp))

    @cached_property
    @quietly
    def _evidence(self) -> Integral:
        if not self.statistic.n.any():
            return Integral()
        if self.family.prior is not None:  # the prior was not made from these rows, which may then set no scale
            self.family.require_scale(self.statistic, self.roles)
        pooled = self.statistic if self.groups is None else self.statistic.pooled()
        levels, spreads = self._differences
        return self.family.pooled_evidence(pooled, self.roles, self.width) + levels + spreads

    @cached_property
    @quietly
    def _differences(self) -> Differences:
        if self.groups is None:
            return Differences()
        return self._by(tuple(range(len(self.groups.names))), self.statistic, self.groups.codes, {})

    def _by(
        self, columns: tuple[int, ...], cells: Statistic, codes: Ints, known: dict[tuple[int, ...], Differences]
    ) -> Differences:
        """Average over exchangeable cells, and over each column being nested in the others with a spread of its own."""
        if len(cells.n) < 2:
            return Differences()
        structures = [self.family.differences(cells, np.zeros(len(cells.n), np.intp), self.width)]
        is_outer = len(columns) < len(self.roles.by)
        if len(columns) == 1 or (is_outer and len(self.roles.by) > MOST_NESTED):
            return structures[0]
        for inner in range(len(columns)):
            outer, outer_codes = columns[:inner] + columns[inner + 1 :], np.delete(codes, inner, axis=0)
            examples, blocks = distinct(*outer_codes)
            if outer not in known:
                known[outer] = self._by(outer, merged_by(cells, blocks), outer_codes[:, examples], known)
            within = self.family.differences(cells, blocks, self.width)
            structures.append(Differences(*map(Integral.__add__, known[outer], within)))
        return Differences(*map(Integral.average, zip(*structures, strict=True)))
