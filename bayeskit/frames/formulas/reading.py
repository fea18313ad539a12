"""The rows of a table, as a design matrix and a response."""

import datetime as dt
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Floats, Mask
from bayeskit.errors import DataError
from bayeskit.frames.domains import REAL, Labels, Reader, Schema
from bayeskit.frames.formulas.design import Design
from bayeskit.frames.formulas.expressions import Expression
from bayeskit.frames.formulas.factors import Factor
from bayeskit.frames.formulas.matrix import DesignRows
from bayeskit.frames.levels import as_levels, find
from bayeskit.frames.numbers import holds_labels
from bayeskit.frames.reading import Reading, stacked
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import Column, Table
from bayeskit.messages import listing, suggestion
from bayeskit.resources import require_memory, slices

PIECE = 2**17
TIMES = {
    "a date": ((dt.date, np.datetime64), "(pd.to_datetime(column) - start).dt.days"),
    "a time of day": ((dt.time,), "column.map(lambda time: time.hour + time.minute / 60)"),
    "a duration": ((dt.timedelta, np.timedelta64, pd.DateOffset), "pd.to_timedelta(column).dt.total_seconds()"),
}


class FormulaReading(Reading):
    """Reads the design's columns, the intercept aside, and then any response, as the components of one vector.

    Unless the design is frozen, `design` has also learnt its levels and constants from the complete rows.
    """

    design: Design

    def __init__(self, table: Table, roles: Roles, schema: Schema) -> None:
        super().__init__(table, roles._replace(y=()), schema)
        assert roles.design is not None
        self.roles, self.table, design = roles, table, roles.design
        factors = [
            replace(factor, is_categorical=_holds_levels(table[factor.expression.tree.id]))
            if factor.is_categorical is None
            else factor
            for factor in design.factors
        ]
        self.sources: dict[tuple[Hashable, bool], Reader] = {}  # by column, and whether it is read as labels
        for factor in (*factors, *[Factor(design.response)] * bool(roles.y)):
            for name, is_compared in factor.expression.columns.items():
                as_labels = is_compared or bool(factor.is_categorical and factor.expression.is_column)
                if (name, as_labels) not in self.sources:
                    self.sources[name, as_labels] = (Labels() if as_labels else REAL).reader(table[name])
        if design.response.transforms:
            raise DataError(f"The response {design.response.name!r} must be worked out row by row, as log(y) is.")
        self.labels = {i: self._label_reader(x.expression) for i, x in enumerate(factors) if x.is_categorical}
        if not design.is_frozen:
            factors = [self._learnt(i, factor, schema.keeps_unused) for i, factor in enumerate(factors)]
            self._require_no_arithmetic(design, factors)
            design = replace(design, factors=tuple(factors), is_frozen=True, quotients=(), left_out=())
        self.design, self.provides = design, [*self.extras, *["intercept"] * design.has_intercept]
        self.positions = {i: find(factors[i].levels, self._categories(i)) for i in self.labels}
        self.codings = {
            part: factors[part[0]].coding(part[1])
            for block in design.blocks
            for part in block
            if part[0] in self.labels
        }

    @property
    def width(self) -> int:
        return len(self.design.names) - self.design.has_intercept + bool(self.roles.y)

    @property
    def n_columns(self) -> int:
        return self.width

    def unchecked(self) -> Callable[[slice], Array] | None:
        expressions = [self.design.response, *(factor.expression for factor in self.design.factors)]
        if self.extras or self.labels or not all(expression.is_column for expression in expressions):
            return None
        fetches: list[Any] = [self.sources[expression.tree.id, False].unchecked for expression in expressions]
        if max(map(len, self.design.terms)) == 1:
            return stacked([fetches[1 + i] for ((i, _),) in self.design.blocks] + fetches[:1])
        return lambda rows: self._rows([fetch(rows) for fetch in fetches[1:]], rows).beside(fetches[0](rows))

    def read(self, rows: slice) -> tuple[Array, dict[str, Array], Mask | None]:
        x, y, extras, incomplete = self.read_factors(rows)
        return x.beside(y), extras, incomplete

    def read_factors(self, rows: slice) -> tuple[DesignRows, Array | None, dict[str, Array], Mask | None]:
        """As `read`, with the design apart from the response, and not yet written out."""
        columns, extras, incomplete = self._inputs(rows)
        unused = _unused(extras, incomplete)
        values = [
            self._positions(i, rows, unused) if i in self.labels else self._numbers(factor, columns, rows, unused)
            for i, factor in enumerate(self.design.factors)
        ]
        y = self._numbers(Factor(self.design.response), columns, rows, unused) if self.roles.y else None
        return self._rows(values, rows), y, extras, incomplete

    def _rows(self, values: list[Array], rows: slice) -> DesignRows:
        return DesignRows(self.design, self.codings, values, rows.stop - rows.start)

    def _require_no_arithmetic(self, design: Design, factors: list[Factor]) -> None:
        for name in design.left_out:
            if name not in (*design.dot, *self.roles.column_names(), *self.table.index.names):
                raise DataError(
                    f"{design.text!r:.200} leaves out {name!r}, which is not a column.{suggestion(name, design.dot)}"
                )
        for a, b in ((factors[i], factors[j]) for i, j in design.quotients):
            is_flag = a.expression.is_column and self.table[next(iter(a.expression.columns))].values.dtype.kind == "b"
            # A batch with no complete rows may not show which columns hold labels.
            if not (a.is_categorical or b.is_categorical or is_flag) and self._weights.any():
                raise DataError(
                    f"In {design.text!r:.200}, / nests terms, and does not divide. Write a ratio inside I(), as in "
                    f"I({a.name} / {b.name}), and nest numbers as in {a.name} + {a.name}:{b.name}."
                )

    def _inputs(self, rows: slice) -> tuple[dict[tuple[Hashable, bool], Array], dict[str, Array], Mask | None]:
        found, incomplete = self._gather([*self.sources.values(), *self.extras.values()], rows)
        extras = dict(zip(self.extras, found[len(self.sources) :], strict=True))
        return dict(zip(self.sources, found, strict=False)), extras, incomplete

    def _operands(self, expression: Expression, columns: Mapping[Any, Array], kept: Any) -> dict[Hashable, Array]:
        operands = {}
        for name, as_labels in expression.columns.items():
            values, categories = columns[name, as_labels][kept], self.sources[name, as_labels].categories
            operands[name] = values if categories is None else categories.to_numpy(object)[values]
        return operands

    def _numbers(self, factor: Factor, columns: Mapping[Any, Array], rows: slice, unused: Mask | None) -> Floats:
        """A factor's columns. Only the rows that count are worked out, and those must be finite."""
        expression = factor.expression
        if expression.is_column:
            return columns[expression.tree.id, False]
        values = np.zeros((factor.width(False), rows.stop - rows.start))
        if values.size and (unused is None or not unused.all()):
            kept = slice(None) if unused is None else ~unused
            found = expression.evaluate(self._operands(expression, columns, kept), factor.state)
            values[:, kept] = _as_numbers(expression, found)
        if not (finite := np.isfinite(values)).all():
            row = int(finite.all(axis=0).argmin())
            self.table[next(iter(expression.columns))].refuse(
                rows.start + row,
                f"{expression.name} is {values[finite[:, row].argmin(), row]} there. Leave the row out, or change the "
                "formula.",
            )
        return values

    def _positions(self, i: int, rows: slice, unused: Mask | None) -> Array:
        """Where each row's label lies among the levels."""
        reader, factor = self.labels[i], self.design.factors[i]
        positions: Array = np.append(self.positions[i], -1).take(reader.read(rows)[0], mode="wrap")
        if (unseen := (positions < 0) if unused is None else (positions < 0) & ~unused).any():
            reader.column.refuse(
                rows.start + int(unseen.argmax()),
                f"it is not among the levels {listing(factor.levels.tolist())}, so it has no coefficient. Leave the "
                "row out, or fit rows that have it. Under an explicit prior, declare it with C(column, levels=[...]).",
            )
        return positions

    def _categories(self, i: int) -> pd.Index:
        categories = self.labels[i].categories
        assert categories is not None
        return categories

    def _label_reader(self, expression: Expression) -> Reader:
        if expression.is_column:
            return self.sources[expression.tree.id, True]
        if expression.transforms:
            raise DataError(f"The levels of {expression.name!r} must be worked out row by row, as in C(x > 3).")
        columns, _, incomplete = self._inputs(slice(0, self.table.n_rows))
        kept = np.arange(self.table.n_rows) if incomplete is None else np.flatnonzero(~incomplete)
        found = pd.Series(expression.evaluate(self._operands(expression, columns, kept), {}), kept)
        if len(undefined := kept[found.isna()]):
            self.table[next(iter(expression.columns))].refuse(int(undefined[0]), f"{expression.name} is NaN there.")
        found = found.astype(bool) if expression.is_test else found
        labels = found.convert_dtypes().reindex(range(self.table.n_rows)).set_axis(self.table.index)
        return Labels().reader(Column(expression.name, labels, self.table.start))

    @cached_property
    def _weights(self) -> Array:
        """How often each row counts."""
        weights = np.empty(self.table.n_rows, np.int64 if self.extras else np.int8)
        for rows in slices(self.table.n_rows, PIECE):
            _, extras, incomplete = self._inputs(rows)
            weights[rows] = np.where(False if incomplete is None else incomplete, 0, extras.get("weights", 1))
        return weights

    def _learnt(self, i: int, factor: Factor, keeps_unused: bool) -> Factor:
        if factor.declared is not None:
            return factor.with_levels(as_levels(list(factor.declared)), np.ones(len(factor.declared), bool))
        if factor.is_categorical:
            used = np.full(len(self._categories(i)), keeps_unused and self.labels[i].keeps_unused)
            for rows in slices(self.table.n_rows, PIECE):
                used[self.labels[i].read(rows)[0][self._weights[rows] > 0]] = True
                if used.all():
                    break
            if self.table.is_batch and factor.contrast and (base := factor.contrast.arguments):  # which may come later
                factor = factor.with_levels(as_levels(list(base)), np.ones(1, bool))
            return factor.with_levels(self._categories(i), used)
        if not factor.expression.transforms or factor.state:
            return factor
        repeats = self._weights if factor.expression.learns else self._weights > 0
        size = f"Learning {factor.name!r} from {math.fsum(repeats):,.0f} rows"
        require_memory(int(200 * math.fsum(repeats)), size, "Spell out its constants, as in I(x - 3.2).", DataError)
        if not len(kept := np.repeat(np.arange(self.table.n_rows), repeats)):
            raise DataError(f"There are no complete rows from which to work out {factor.name!r}.")
        state: dict[int, Any] = {}
        found = factor.expression.evaluate(
            self._operands(factor.expression, self._inputs(slice(0, self.table.n_rows))[0], kept), state
        )
        return replace(factor, state=state, fields=tuple(found) if isinstance(found, dict) else None)


def open_reading(table: Table, roles: Roles, schema: Schema) -> Reading:
    """The reading that the roles call for."""
    table.fetch(roles.column_names())
    return (Reading if roles.design is None else FormulaReading)(table, roles, schema)


def _holds_levels(column: Column) -> bool:
    """Whether a predictor is categorical. A date could be a trend or a level for each day, so it must say which."""
    dtype = column.values.dtype
    if dtype.kind in "mM" or pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.ArrowDtype):
        present = np.flatnonzero(column.series().notna())[:10_000]
        types = list(map(type, column.series().iloc[present].tolist()))
        for what, (kinds, cure) in TIMES.items():
            if found := [types.index(kind) for kind in set(types) if issubclass(kind, kinds)]:
                column.refuse(
                    int(present[min(found)]),
                    f"{what} is not a number. For a trend, make it one, as with {cure}. For a level for each value, "
                    "wrap it in C(), or make it a categorical.",
                )
    return holds_labels(column)


def _unused(extras: Mapping[str, Array], incomplete: Mask | None) -> Mask | None:
    if "weights" not in extras:
        return incomplete
    unused: Mask = (extras["weights"] == 0) | (False if incomplete is None else incomplete)
    return unused


def _as_numbers(expression: Expression, found: Any) -> Floats:
    values = np.asarray(list(found.values()) if isinstance(found, dict) else found)
    if values.dtype.kind not in "biuf":
        raise DataError(f"{expression.name!r} in the formula must give numbers. For labels, wrap it in C().")
    return values
