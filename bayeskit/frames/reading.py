"""The response and extra columns of a table, read and checked together."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Mask
from bayeskit.frames.domains import WEIGHT, Reader, Schema
from bayeskit.frames.formulas.design import Design
from bayeskit.frames.roles import Roles, extra_column
from bayeskit.frames.table import Table


class Reading:
    """Reads slices of rows as arrays, and refuses the first bad value."""

    design: Design | None = None

    def __init__(self, table: Table, roles: Roles, schema: Schema) -> None:
        self.roles, self.total, self.exposure, self.censoring = roles, schema.total, schema.exposure, schema.censoring
        self.response = [schema.response.reader(table[name]) for name in roles.y]
        self.extras = {
            role: (WEIGHT if role == "weights" else schema.extras[role]).reader(extra_column(table, role, name))
            for role, name in roles.extras.items()
        }
        self.sources: dict[tuple[Hashable, bool], Reader] = {}  # the columns that a formula reads
        self.provides = list(self.extras)  # what a statistic may count on
        self.categories = self.response[0].categories if self.response else None
        self.is_view = len(self.response) == 1 and self.response[0].is_view

    @property
    def width(self) -> int:
        """The number of components or categories. One outcome, or one count of successes, has two categories."""
        if self.roles.is_vector:
            return len(self.response)
        return 2 if self.categories is None else len(self.categories)

    @property
    def n_columns(self) -> int:
        """How many numbers a row of the response is read as."""
        return len(self.response)

    @property
    def seen_labels(self) -> dict[Hashable, pd.Index]:
        """The labels of each column that declares none, those that a formula only compares included."""
        readers = (*self.response, *self.sources.values())
        return {x.column.name: x.categories for x in readers if x.categories is not None and not x.keeps_unused}

    def unchecked(self) -> Callable[[slice], Array] | None:
        """A quicker way to read the response, if a bad or missing value would show in the statistic for free."""
        if self.extras or not all(fetches := [reader.unchecked for reader in self.response]):
            return None
        return stacked(fetches) if self.roles.is_vector else fetches[0]

    def read(self, rows: slice) -> tuple[Array, dict[str, Array], Mask | None]:
        """The response (components first, for a vector), the extra columns, and which rows lack a value, if any do."""
        columns, incomplete = self._gather([*self.response, *self.extras.values()], rows)
        size = len(self.response)
        extras = dict(zip(self.extras, columns[size:], strict=True))
        if size == 0:
            return np.empty(0), extras, incomplete
        y = np.stack(columns[:size]) if self.roles.is_vector else columns[0]
        if self.total is not None and self.total in extras:
            self._check_total(rows, y, extras[self.total], self.extras[self.total].column.name)
        if self.exposure in extras and not (exposures := extras[self.exposure]).all():
            self._check_exposure(rows, y, exposures, self.extras[self.exposure].column.name)
        if self.censoring in extras and (wrong := (y == 0) & (extras[self.censoring] == 1)).any():
            problem = "only a censored time may be 0. If it was rounded down, use half the unit of rounding."
            self.response[0].column.refuse(rows.start + int(wrong.argmax()), problem)
        return y, extras, incomplete

    def _gather(self, readers: list[Reader], rows: slice) -> tuple[list[Array], Mask | None]:
        columns, incomplete = [], None
        for reader in readers:
            values, missing = reader.read(rows)
            columns.append(values)
            if missing is not None:
                if self.roles.missing == "raise":
                    reader.column.refuse(rows.start + int(missing.argmax()), "it is missing, and missing='raise'.")
                incomplete = missing if incomplete is None else incomplete | missing
        return columns, incomplete

    def _check_exposure(self, rows: slice, y: Array, exposures: Array, name: object) -> None:
        if (wrong := (y > 0) & (exposures == 0)).any():
            problem = f"there can be no events where the exposure {name!r} is 0. If that is unknown, make it NaN."
            self.response[0].column.refuse(rows.start + int(wrong.argmax()), problem)

    def _check_total(self, rows: slice, y: Array, totals: Array, name: object) -> None:
        wrong = abs(y.sum(axis=0) - totals) > 0 if self.roles.is_vector else y > totals
        if wrong.any():
            row = int(wrong.argmax())
            problem = "the row's counts do not sum to" if self.roles.is_vector else "that is more successes than"
            self.response[0].column.refuse(
                rows.start + row,
                f"{problem} its {totals[row]:.0f} trials in {name!r}. Check that the columns are right.",
            )


def stacked(fetches: list[Any]) -> Callable[[slice], Array]:
    """Read several columns as the rows of one array."""
    return lambda rows: np.concatenate([fetch(rows) for fetch in fetches]).reshape(len(fetches), -1)
