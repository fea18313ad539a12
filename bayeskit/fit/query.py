"""Rows that a fit is asked about, matched to its groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, Floats, Ints, Mask, distinct, gather, read_only
from bayeskit.family import Family
from bayeskit.frames.codes import Codes
from bayeskit.frames.domains import Schema
from bayeskit.frames.formulas.reading import FormulaReading, open_reading
from bayeskit.frames.groups import Groups, Keys, is_missing
from bayeskit.frames.reading import Reading
from bayeskit.frames.roles import Roles, reassign_roles
from bayeskit.frames.table import Table
from bayeskit.messages import MOST_LISTED, listing
from bayeskit.priors import Pooled
from bayeskit.sampling.streams import as_count, require_room


@dataclass(frozen=True)
class Query:
    """Rows, sorted into cases: rows of the same group with the same extra columns have the same predictive."""

    index: pd.Index
    complete: Ints | slice  # the rows that have every value needed
    cases: Ints  # of each complete row
    y: Array  # of each complete row, if it was asked for
    groups: Ints  # of each case
    extras: dict[str, Floats]  # of each case
    censored: Mask | None  # of each complete row

    def log_densities(self, laws: Any) -> Floats:
        """The log density of each complete row under its case's distribution or, if censored, its log survival."""
        values = laws.log_density_at(self.cases, self.y)
        if (cut := self.censored) is not None:
            values[cut] = laws[self.cases[cut]].logsf(self.y[cut])
        return values

    def aligned(self, values: Array, axis: int = 0, fill: float = np.nan) -> Array:
        """Extend values of the complete rows to all the rows."""
        if isinstance(self.complete, slice):
            return values
        result = np.full((*values.shape[:axis], len(self.index), *values.shape[axis + 1 :]), fill)
        result[(slice(None),) * axis + (self.complete,)] = values
        return result


def read_query(
    model: Family[Any, Any],
    roles: Roles,
    groups: Groups | None,
    rows: Any,
    given: Mapping[str, Any],
    *,
    with_y: bool,
    any_group: bool = False,
) -> Query:
    """Read the key and extra columns of some rows, and perhaps the response.

    With ``any_group``, the groups are numbered afresh and need not be among the fitted ones.
    """
    if isinstance(rows, int | np.integer):
        require_room((as_count(rows, "The number of rows"),))
        rows = pd.DataFrame(index=pd.RangeIndex(int(rows)))
    unread = dict.fromkeys(["weights"] + ["observed"] * ("observed" in roles.extras and not with_y))
    table, roles = reassign_roles(roles if with_y else roles._replace(y=()), rows, {**given, **unread})
    schema = model.checked_schema(roles, is_first=False)
    y, extras, incomplete = read_whole(open_reading(table, roles, schema), table.n_rows)
    complete = slice(None) if incomplete is None else np.flatnonzero(~incomplete)
    if groups is None:
        cases = np.zeros(table.n_rows, np.intp)[complete]
        positions = cases[:1]
    else:
        hint = " For a group with no rows, use fit.new_group()." * isinstance(model.prior, Pooled)
        cases, positions = match_groups(table, roles, None if any_group else groups, complete, hint)
    extras, y = (
        {role: values[complete] for role, values in extras.items()},
        y.T[complete] if with_y else y,
    )
    return as_query(roles, schema, table.index, complete, y, extras, cases, positions)


def read_whole(reading: Reading, n_rows: int) -> tuple[Array, dict[str, Any], Mask | None]:
    """Read every row. A formula's response is a vector of one, and its design, not written out, is the extra ``x``."""
    if not isinstance(reading, FormulaReading):
        return reading.read(slice(0, n_rows))
    x, y, extras, incomplete = reading.read_factors(slice(0, n_rows))
    return np.empty(0) if y is None else np.atleast_2d(y).astype(float, copy=False), {**extras, "x": x}, incomplete


def as_query(
    roles: Roles,
    schema: Schema,
    index: pd.Index,
    complete: Ints | slice,
    y: Array,
    extras: dict[str, Array],
    cases: Ints,
    groups: Ints,
) -> Query:
    """Sort complete rows into cases, from a first sorting by group. ``y`` has the rows on its first axis."""
    if roles.y and roles.is_vector and schema.total:
        extras[schema.total] = y.sum(axis=1)
    censored = extras.pop("observed") == 0 if "observed" in extras else None
    if roles.design is not None:  # each row is a case of its own
        y, cases, groups = y.ravel(), np.arange(len(cases)), groups[cases]
    elif extras:
        examples, finer = distinct(cases, *extras.values())
        cases, groups, extras = finer, groups[cases[examples]], {role: x[examples] for role, x in extras.items()}
    return Query(index, complete, cases, y, groups, extras, censored)


def match_groups(
    table: Table, roles: Roles, fitted: Groups | None, complete: Ints | slice, hint: str = ""
) -> tuple[Ints, Ints]:
    """Which of the groups present each row is in, and where those lie among the fitted groups."""
    keys = Keys.read([table[name] for name in roles.by], table.n_rows, spare_slots=table.n_rows + 1024)
    slots = keys.codes.read(slice(0, table.n_rows))[complete]
    asked, used = keys.groups(Codes(slots.__getitem__, keys.codes.n_slots).used(len(slots)))
    lookup = np.zeros(keys.codes.n_slots, np.intp)
    lookup[used] = np.arange(len(used))
    cases = read_only(slots.astype(np.intp, copy=False)) if (lookup[used] == used).all() else gather(lookup, slots)
    positions = np.arange(len(used)) if fitted is None else fitted.locate(asked)
    if fitted is not None and (positions < 0).any():
        row = int(np.arange(table.n_rows)[complete][positions[cases].argmin()])
        key = [table[name].series().iloc[row : row + 1].tolist()[0] for name in roles.by]
        known = listing(fitted.index[:MOST_LISTED].tolist(), count=len(fitted))
        problem = f"no fitted row was in the group {listing(key)}. The groups are {known}."
        unseen = [j for j, levels in enumerate(fitted.levels) if not is_missing(key[j]) and key[j] not in levels]
        table[roles.by[unseen[0] if unseen else 0]].refuse(
            row, f"{problem} Leave the row out, or update the fit first.{hint}"
        )
    return cases, positions
