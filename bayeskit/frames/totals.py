"""The row of totals at the foot of a sheet, which would count every other row twice."""

import re
from collections.abc import Hashable

import numpy as np

from bayeskit.frames.numbers import number_source
from bayeskit.frames.table import Table

TOTAL = re.compile(r"\s*((grand |overall |sub-?)?totals?\b.*|sum|all)\W*", re.IGNORECASE)
SHEET_ROWS = 2**20  # the most that a spreadsheet holds
FIRST = 1024  # rows, beyond which a total must outweigh them to be worth a pass


def require_no_total(table: Table, name: Hashable) -> None:
    """Refuse a last row that is labelled as a total, and holds the sum of the others in this column."""
    if table.is_batch or not table.is_pandas_frame or not 3 <= table.n_rows <= SHEET_ROWS or name not in table:
        return
    column = table[name]
    if column.values.dtype.kind not in "iuf":
        return
    source = number_source(column)
    values = source if isinstance(source, np.ndarray) else source(slice(0, table.n_rows))
    last, rest = float(values[-1]), values[:-1]
    if len(rest) > FIRST and (abs(rest[:FIRST]) >= abs(last)).any():
        return
    with np.errstate(all="ignore"):
        is_sum = abs(rest.sum(dtype=float, where=rest == rest) - last) < 0.01 * abs(last)  # a sheet may round it
    if is_sum and any(isinstance(cell, str) and TOTAL.fullmatch(cell) for cell in table.last_row()):
        column.refuse(table.n_rows - 1, "that row holds the totals, so all the others would count twice. Leave it out.")
