"""The totals of a small table, which would count every other row or column twice.

A total is the only row or column whose whole label means total, and its numbers are the sums of the others.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Mask
from bayeskit.checks import means_total, require_no_margin, sums_of_others
from bayeskit.errors import DataError
from bayeskit.frames.numbers import as_floats, holds_numbers
from bayeskit.frames.roles import Constant, Roles
from bayeskit.frames.table import Table

MOST_ROWS = 10_000  # of a table that someone may have summed in a sheet
ADDITIVE = ("trials", "exposure")


class Sheet(NamedTuple):
    """What the rule needs of a small table, or of its batches so far."""

    numbers: Floats  # rows x the columns of the response and those that add up with it; NaN for a column of labels
    weights: Floats  # rows x 1, or x 0
    labelled: tuple[tuple[Hashable, int, Any], ...] = ()  # the column, row and text of each label that means total

    @classmethod
    def read(cls, table: Table, roles: Roles, with_labels: bool = False) -> "Sheet | None":
        """None if the table is too long."""
        if table.n_rows + (table.start if isinstance(table.start, int) else 0) > MOST_ROWS:
            return None
        numbers = _numbers(table, [*roles.responses, *_columns(roles, *ADDITIVE)])
        labelled = tuple(_labelled(table)) if with_labels else ()
        return cls(numbers, _numbers(table, _columns(roles, "weights")), labelled)

    def extended(self, other: "Sheet | None") -> "Sheet | None":
        """The rows of both, or None if they are too many."""
        if other is None or len(self.numbers) + len(other.numbers) > MOST_ROWS:
            return None
        later = tuple((name, row + len(self.numbers), label) for name, row, label in other.labelled)
        numbers, weights = np.vstack([self.numbers, other.numbers]), np.vstack([self.weights, other.weights])
        return Sheet(numbers, weights, self.labelled + later)

    def sums(self) -> Mask:
        """Which rows hold the sums of the others. Beside weights the responses may be means, so the weights suffice."""
        numbers = self.numbers[:, ~np.isnan(self.numbers).all(axis=0)]
        is_sum = sums_of_others(numbers[:, (numbers != numbers[:1]).any(axis=0)])  # all may share one exposure
        if self.weights.size:
            is_sum |= sums_of_others(self.weights) & ~np.isnan(numbers).any(axis=1)
        return is_sum

    def require_no_total(self, roles: Roles) -> None:
        """Refuse a total among the columns of a vector, or among the rows whose labels have been read."""
        if roles.is_vector and any(map(means_total, roles.y)):
            numbers = self.numbers[:, : len(roles.y)]
            require_no_margin("column", roles.y, numbers[~np.isnan(numbers).any(axis=1)].T)
        labels = [(name, label) for name, _, label in self.labelled]
        for name, row, label in self.labelled:
            if labels.count((name, label)) == 1 and self.sums()[row]:
                raise DataError(
                    f"The row labelled {label!r} (position {row}) holds the totals, so all the others would count "
                    "twice. Leave it out or, if it is a row like the others, give it another label."
                )


def require_no_total(table: Table, roles: Roles) -> None:
    """Refuse a total in a whole table. Its labels are read only if its numbers call for that."""
    if table.has_labels and (sheet := Sheet.read(table, roles)) is not None:
        (sheet._replace(labelled=tuple(_labelled(table))) if sheet.sums().any() else sheet).require_no_total(roles)


def _columns(roles: Roles, *wanted: str) -> list[Hashable]:
    return [name for role, name in roles.extras.items() if role in wanted and not isinstance(name, Constant)]


def _numbers(table: Table, names: list[Hashable]) -> Floats:
    numbers = np.full((len(names), table.n_rows), np.nan)
    for row, name in zip(numbers, names, strict=True):
        if holds_numbers(column := table[name]):
            row[:] = as_floats(column)
    return numbers.T


def _labelled(table: Table) -> Iterator[tuple[Hashable, int, Any]]:
    """The cells and row labels that mean total. Two alike in a column are enough to rule it out."""
    for name, labels in _texts(table):
        with suppress(TypeError, NotImplementedError):  # cells such as lists are no labels
            codes, distinct = labels.factorize()
            for code, label in enumerate(distinct.tolist()):
                if means_total(label):
                    yield from ((name, row, label) for row in np.flatnonzero(codes == code)[:2].tolist())


def _texts(table: Table) -> Iterator[tuple[Hashable, pd.Index | pd.Series]]:
    for level in range(table.index.nlevels):
        if (labels := table.index.get_level_values(level)).dtype.kind in "OU":
            yield ("index", level), labels
    for name in table.names:
        with suppress(ValueError, NotImplementedError):  # a column that the fit does not use need not be readable
            if (column := table[name]).values.dtype.kind in "OU":
                yield name, column.series()
