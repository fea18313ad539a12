"""One pass over data of any engine, for any number of fits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.frames.domains import AbsentSuccessError
from bayeskit.frames.engines import clusters, local
from bayeskit.frames.engines.arrow import BATCH, TABLES, as_pandas, engine_of
from bayeskit.frames.engines.base import Source
from bayeskit.frames.reduction import Reduction
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import ARRAY_LIKE, NATIVE, Table
from bayeskit.frames.tick_boxes import count_blanks, require_no_tick_box
from bayeskit.frames.totals import MOST_ROWS, Sheet, require_no_total
from bayeskit.statistics import Tally

MOST_COLLECTED = 10**7  # rows, for a formula whose transforms need them all at once
ADAPTERS = {
    "polars.LazyFrame": local.Polars,
    "duckdb.*Relation": local.DuckDB,
    "pyarrow.[FIU]*Dataset": local.Dataset,
    "dask.DataFrame": clusters.Dask,
    "dask.Series": clusters.Dask,
    "pyspark.DataFrame": clusters.Spark,
}


class Job(NamedTuple):
    """What one fit wants of the rows."""

    roles: Roles
    reduce: Callable[[Table, Roles, bool], Reduction]
    is_first: bool

    def run(self, table: Table, source: Source | None) -> Reduction:
        """Reduce the source's batches or, without a source, the table."""
        if source is not None:
            return reduce_all(source, [self])[0]
        reduction = self.reduce(table, self.roles, self.is_first)
        require_no_total(table, self.roles)
        return self.judged(Partial(reduction, count_blanks(table, self.roles, reduction)))

    def judged(self, whole: "Partial") -> Reduction:
        """Make the checks that only all the rows can answer. Later rows are judged when they join a fit."""
        reduction = whole.reduction
        if whole.complaint and isinstance(reduction.statistic, Tally) and not reduction.statistic.totals()[-1]:
            raise whole.complaint
        if self.is_first:
            reduction.require_one_spelling(self.roles)
            require_no_tick_box(self.roles, reduction, whole.blanks)
        return reduction


class Partial(NamedTuple):
    """A job's result so far, with what the checks of all the rows will need."""

    reduction: Reduction
    blanks: float  # responses that may be unticked boxes
    sheet: Sheet | None = None  # while the rows are few
    complaint: DataError | None = None  # that the success has not occurred, which later rows may answer

    def extended(self, other: "Partial", roles: Roles) -> "Partial":
        """The result of the rows of both."""
        return Partial(
            self.reduction.extended(other.reduction, roles),
            self.blanks + other.blanks,
            self.sheet and self.sheet.extended(other.sheet),
            self.complaint or other.complaint,
        )


def source_of(data: Any, columns: Sequence[Any] = ()) -> Source | None:
    """How to read these data in batches, or None if they are one table. ``columns`` are the other arguments."""
    if isinstance(data, NATIVE):
        holds_frames = (
            isinstance(data, list | tuple)
            and data
            and (isinstance(data[0], pd.DataFrame) or engine_of(data[0]) in TABLES)
        )
        return local.Frames(iter(data)) if holds_frames else None
    has_values = any(map(_holds_values, columns))
    if engine_of(data) in TABLES:
        return local.Slices(data) if len(data) > 2 * BATCH and not has_values else None
    if (adapter := _adapter(data)) and has_values:
        raise DataError(
            f"The rows of a {type(data).__name__} come in batches, so by, weights and the like must name its columns."
        )
    return adapter(data) if adapter else None


def _adapter(data: Any) -> Any:
    for pattern, adapter in ADAPTERS.items():
        if fnmatchcase(engine_of(data), pattern):
            return adapter
    if hasattr(data, "__arrow_c_stream__"):
        return local.Reader if as_pandas(data) is data else None
    return local.Frames if isinstance(data, Iterator) else None


def _holds_values(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return len(given) > 10 or any(map(_holds_values, given))
    return isinstance(as_pandas(given), (*ARRAY_LIKE, pd.DataFrame)) or engine_of(given).startswith(
        ("dask.", "pyspark.")
    )


def header_of(source: Source) -> pd.DataFrame:
    """A frame with the source's names and no rows, on which roles can be assigned."""
    return pd.DataFrame(
        np.empty((0, len(source.names))), columns=pd.Index(source.names, dtype=object, tupleize_cols=False)
    )


def reduce_all(source: Source, jobs: Sequence[Job]) -> list[Reduction]:
    """Read the columns that the jobs need, once."""
    header = Table(header_of(source))
    columns = list(dict.fromkeys(header[name].name for job in jobs for name in job.roles.column_names()))
    if isinstance(source, local.Reader):  # whose other columns cost nothing, and may label a total
        columns += [name for name in source.names if name not in columns and source.names.count(name) == 1]
    work = partial(_work, jobs, not source.can_be_reread)
    if learning := [job.roles.design for job in jobs if job.roles.design is not None and job.roles.design.learns]:
        if (rows := source.collect(columns, MOST_COLLECTED) if source.can_be_reread else None) is None:
            learning[0].require_mergeable()
        parts = work(Table(rows))
    elif not (parts := source.reduce(columns, work, partial(_merge, jobs)) or []):
        if not source.can_be_reread:
            raise DataError(local.EMPTY)
        parts = work(header)
    for job, part in zip(jobs, parts, strict=True):
        if part.sheet is not None:
            _require_no_total(source, part.sheet, job.roles)
    return [job.judged(part) for job, part in zip(jobs, parts, strict=True)]


def _require_no_total(source: Source, sheet: Sheet, roles: Roles) -> None:
    """A source gives only the columns asked for, so a small one is read again if a row sums the others."""
    sheet.require_no_total(roles)
    if source.can_be_reread and sheet.sums().any():
        rows = None
        with suppress(ValueError, NotImplementedError):  # a column that the fit does not use need not be readable
            rows = source.collect(source.names, MOST_ROWS + 1)
        if rows is not None:
            require_no_total(Table(rows), roles)


def _work(jobs: Sequence[Job], with_labels: bool, table: Table) -> list[Partial]:
    parts = []
    for roles, reduce, is_first in jobs:
        try:
            reduction, complaint = reduce(table, roles, is_first), None
        except AbsentSuccessError as error:
            reduction, complaint = reduce(table, roles, False), DataError(*error.args)
        sheet = Sheet.read(table, roles, with_labels)
        parts.append(Partial(reduction, count_blanks(table, roles, reduction), sheet, complaint))
    return parts


def _merge(jobs: Sequence[Job], firsts: list[Partial], seconds: list[Partial]) -> list[Partial]:
    return [first.extended(second, job.roles) for job, first, second in zip(jobs, firsts, seconds, strict=True)]
