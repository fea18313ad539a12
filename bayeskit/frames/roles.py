"""Which columns play which part in a fit."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.errors import BayeskitError, DataError
from bayeskit.frames.engines.arrow import as_pandas
from bayeskit.frames.formulas.design import Design
from bayeskit.frames.formulas.parsing import parse
from bayeskit.frames.table import ARRAY_LIKE, Column, Table, name_of
from bayeskit.messages import listing

Missing: TypeAlias = Literal["drop", "raise"]


class Constant(NamedTuple):
    """A number that stands for a whole column, such as ``trials=10``."""

    value: float


class Roles(NamedTuple):
    """The names of the response, key and other columns."""

    y: tuple[Hashable, ...]
    is_vector: bool  # y was a list, even of one column
    by: tuple[Hashable, ...]
    extras: Mapping[str, Hashable]  # by keyword, ``weights`` included: a column's name or a Constant
    missing: Missing
    keys_were_values: bool = False  # so a column of the same name in later data may hold something else
    design: Design | None = None  # of a formula, whose response y names
    y_was_named: bool = False  # which tells a column called "y" from data that had no name

    @property
    def responses(self) -> list[Hashable]:
        """The columns that the response reads."""
        return list(self.design.response.columns if self.design and self.y else self.y)

    def column_names(self) -> list[Hashable]:
        """Every column that is read."""
        extras = (name for name in self.extras.values() if not isinstance(name, Constant))
        return list(dict.fromkeys([*self.responses, *self.predictors, *self.by, *extras]))

    @property
    def predictors(self) -> list[Hashable]:
        """The columns that the terms of a formula read."""
        return [] if self.design is None else self.design.predictors


def assign_roles(data: Any, y: Any, by: Any, extras: Mapping[str, Any], missing: Missing) -> tuple[Table, Roles]:
    """Interpret the arguments of ``fit``."""
    if y is None:
        table = Table(data)
        names = tuple(table.names)
        is_vector = len(names) > 1
        if not names or (is_vector and any(_names_column(table, x) for x in (*_as_list(by), *extras.values()))):
            raise DataError(
                f"Name the column to fit, as in fit(data, 'column'). There are: {listing(names) or 'none'}."
            )
    else:
        table, names, is_vector = _named_response(data, y)
    return table, _completed(table, names, is_vector, by, extras, missing)._replace(y_was_named=y is not None)


def assign_formula(data: Any, y: Any, by: Any, extras: Mapping[str, Any], missing: Missing) -> tuple[Table, Roles]:
    """The same where ``y`` is a formula. Its ``.`` stands for the columns that have no other part."""
    table = Table(data)
    taken = [name for name in (*_as_list(by), *extras.values()) if _names_column(table, name)]
    design = parse(y, [name for name in table.names if name not in taken])
    return table, assign_design(table, design, by, extras, missing)


def assign_design(table: Table, design: Design, by: Any, extras: Mapping[str, Any], missing: Missing) -> Roles:
    """The roles of a regression."""
    roles = _completed(table, (design.response.name,), False, by, extras, missing)
    return roles._replace(design=design, y_was_named=True)


def _completed(
    table: Table, names: tuple[Hashable, ...], is_vector: bool, by: Any, extras: Mapping[str, Any], missing: Missing
) -> Roles:
    if missing not in ("drop", "raise"):
        raise BayeskitError(f"missing must be 'drop' or 'raise', not {missing!r}.")
    keys = () if by is None else assign_keys(table, by)
    keys_were_values = by is not None and any(map(table.is_attached, keys))
    if len({*names, *keys}) < len(names) + len(keys):
        raise DataError(f"A column may be used once as y or by, but these were given: {listing(names + keys)}.")
    return Roles(names, is_vector, keys, assign_extras(table, extras), missing, keys_were_values)


def reassign_roles(roles: Roles, data: Any, given: Mapping[str, Any]) -> tuple[Table, Roles]:
    """Find the columns of a fit in later data. ``given`` replaces keys, predictors or extras, which None drops."""
    given = dict(given)
    by = given.pop("by", None)
    extras = {role: name for role, name in roles.extras.items() if role not in given}
    settable = [*roles.predictors, *roles.by]
    fixed = {name: given.pop(name) for name in list(given) if name in settable and name != "weights"}
    needed = roles._replace(by=roles.by if by is None else (), extras=extras).column_names()
    table = Table(data, [name for name in needed if name not in fixed])
    for name, values in fixed.items():
        table.attach(name, values if isinstance(values, ARRAY_LIKE) else pd.Series([values]).repeat(table.n_rows).array)
    if roles.y and isinstance(data, pd.Series) and name_of(data, "y") not in ("y", *roles.y) and roles.y != ("y",):
        raise DataError(f"The fit is of {listing(roles.y)}, but this Series is {data.name!r}. Rename it if it belongs.")
    for role, column in extras.items():
        if not isinstance(column, Constant) and column not in table:
            raise DataError(f"The data have no column {column!r}. Add it, or give the values as {role}=.")
    keys = roles.by if by is None else assign_keys(table, by)
    if roles.keys_were_values and (
        absent := [name for name in keys if name not in table and name not in table.index.names]
    ):
        raise DataError(
            f"The data have no column {absent[0]!r}. The fit's keys were given as values: give these as by=."
        )
    if len(keys) != len(roles.by):
        raise DataError(f"The fit has {len(roles.by)} key columns, but by= gives {len(keys)}.")
    return table, roles._replace(by=keys, extras=extras | assign_extras(table, given))


def require_alike(first: Roles, second: Roles) -> None:
    """Refuse to pool rows whose columns mean different things."""
    for role, own, other in (
        ("y", first.y, second.y),
        ("by", first.by, second.by),
        ("the extra columns", *(sorted(set(roles.extras) - {"weights"}) for roles in (first, second))),
    ):
        if own != other:
            raise DataError(
                f"Rows can be pooled only under the same columns, but {role} differ: {[*own]} and {[*other]}."
            )


def pooled_roles(first: Roles, second: Roles) -> Roles:
    """The roles of both sets of rows. A number that only some of them had no longer stands for later ones."""
    extras, unweighted = dict(first.extras), Constant(1.0)  # only weights may be absent from one of them
    for role in {**first.extras, **second.extras}:
        own, other = first.extras.get(role, unweighted), second.extras.get(role, unweighted)
        if isinstance(own, Constant) and own != other:
            extras[role] = role if isinstance(other, Constant) else other
    return first._replace(extras=extras)


def assign_keys(table: Table, by: Any) -> tuple[Hashable, ...]:
    """Name the key columns. A list holds several keys, unless it has a value for each row and cannot be of names."""
    by = [*map(as_pandas, by)] if isinstance(by, list) and len(by) <= 10 else as_pandas(by)
    if isinstance(by, pd.DataFrame):
        by = [values for _, values in by.items()]
    several = isinstance(by, list | tuple) and not (isinstance(by, tuple) and _names_column(table, by))
    if several and len(by) == table.n_rows and len(by) >= len(table.names):
        several = not by or any(isinstance(key, ARRAY_LIKE) or _names_column(table, key) for key in by)
    keys = by if several else [by]
    return tuple(
        _assign(table, "group" if len(keys) == 1 else f"group_{i}", key, keeps_name=True) for i, key in enumerate(keys)
    )


def assign_extras(table: Table, extras: Mapping[str, Any]) -> dict[str, Hashable]:
    """Name the extra columns, each given as a name, as values or as one number."""
    assigned: dict[str, Hashable] = {}
    for role, given in extras.items():
        if given is not None:
            given = as_pandas(given)
            is_constant = isinstance(given, int | float | np.number | np.bool_) and not _names_column(table, given)
            assigned[role] = Constant(float(given)) if is_constant else _assign(table, role, given, keeps_name=False)
    return assigned


def extra_column(table: Table, role: str, name: Hashable) -> Column:
    """The column that plays an extra role."""
    return Column(role, np.broadcast_to(name.value, table.n_rows)) if isinstance(name, Constant) else table[name]


def _named_response(data: Any, y: Any) -> tuple[Table, tuple[Hashable, ...], bool]:
    is_vector = isinstance(y, list | pd.Index | np.ndarray | range)
    names = tuple(y) if is_vector else (y,)
    if not names or not pd.api.types.is_hashable(names):
        raise DataError("y must be the name of a column, or a list of names. To fit a Series, pass it as the data.")
    table = Table(data, names)
    if isinstance(y, str) and "~" in y and y not in table:
        raise DataError(f"The data have no column {y!r}. For a formula, use LinearRegression.")
    return (table, y, True) if isinstance(y, tuple) and y and y not in table else (table, names, is_vector)


def _as_list(by: Any) -> Sequence[Any]:
    return by[:10] if isinstance(by, list) else [by]


def _names_column(table: Table, given: Any) -> bool:
    for kind in (bool | np.bool_, float | np.floating):  # 1.0 and True equal 1, but do not name the column 1
        if isinstance(given, kind):
            return any(isinstance(name, kind) and name == given for name in table.names)
    return pd.api.types.is_hashable(given) and given in table


def _assign(table: Table, role: str, given: Any, keeps_name: bool) -> Hashable:
    if _names_column(table, given) or not isinstance(given, ARRAY_LIKE):
        if not pd.api.types.is_hashable(given):
            raise DataError(f"Expected the name of a column, or a value for each row, not {given!r:.80}.")
        return given
    name = name_of(given, role)
    if name in table and table[name].series().equals(pd.Series(given)):
        return name
    if name in table or not keeps_name:  # a Series that is derived from a column still has that column's name
        name = role
        while name in table:
            name += "_"
    table.attach(name, given)
    return name
