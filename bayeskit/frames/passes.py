"""One pass over data of any engine, for any number of fits."""

from collections.abc import Callable, Iterator, Sequence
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
        return self.reduce(table, self.roles, self.is_first) if source is None else reduce_all(source, [self])[0]


class Partial(NamedTuple):
    """A job's result so far, and any complaint that its success has not occurred, which later rows may answer."""

    reduction: Reduction
    complaint: DataError | None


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
    if learning := [job.roles.design for job in jobs if job.roles.design is not None and job.roles.design.learns]:
        if (rows := source.collect(columns, MOST_COLLECTED) if source.can_be_reread else None) is None:
            learning[0].require_mergeable()
        parts = _work(jobs, Table(rows))
    elif not (parts := source.reduce(columns, partial(_work, jobs), partial(_merge, jobs)) or []):
        if not source.can_be_reread:
            raise DataError(local.EMPTY)
        parts = _work(jobs, header)
    for reduction, complaint in parts:
        if complaint and isinstance(reduction.statistic, Tally) and not reduction.statistic.totals()[-1]:
            raise complaint
    return [part.reduction for part in parts]


def _work(jobs: Sequence[Job], table: Table) -> list[Partial]:
    parts = []
    for roles, reduce, is_first in jobs:
        try:
            parts.append(Partial(reduce(table, roles, is_first), None))
        except AbsentSuccessError as error:
            parts.append(Partial(reduce(table, roles, False), DataError(*error.args)))
    return parts


def _merge(jobs: Sequence[Job], firsts: list[Partial], seconds: list[Partial]) -> list[Partial]:
    return [
        Partial(first.reduction.merge(second.reduction, job.roles), first.complaint or second.complaint)
        for job, first, second in zip(jobs, firsts, seconds, strict=True)
    ]
