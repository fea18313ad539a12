"""Engines on this machine, whose batches are read one after another."""

import itertools
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import reduce
from typing import Any
from weakref import WeakSet

import pandas as pd

from bayeskit.errors import DataError
from bayeskit.frames.engines.arrow import BATCH, TABLES, ArrowFrame, engine_of, gathered, is_plain_array
from bayeskit.frames.engines.base import Merge, Part, Source, Work, progress
from bayeskit.frames.table import Table
from bayeskit.lazy import pa, pa_dataset, polars

ONCE = "It can be read only once, so open it again, or use fit_all for several models."
EMPTY = f"The stream gave no batches, so it is empty or was read before. {ONCE}"
WIDE_INTEGERS = ("uhugeint", "bignum")  # read as text, since DuckDB exports one as signed and the other as bytes
_BEGUN: WeakSet[Any] = WeakSet()


class Stream(Source):
    """Each batch is reduced while the next is read."""

    n_rows: int | None = None
    reads_ahead = True  # false where reading a batch may overwrite the one before

    @abstractmethod
    def batches(self, columns: list[Hashable]) -> Iterable[Any]:
        """Frames in memory, of any engine."""

    def reduce(self, columns: list[Hashable], work: Work[Part], merge: Merge[Part]) -> Part | None:
        parts: list[Part] = []

        def add(batch: Any, start: int, count: int) -> None:
            parts.append(work(Table(ArrowFrame(batch, start) if engine_of(batch) in TABLES else batch, columns, start)))
            while count % 2 == 0:  # merging like with like keeps a growing set of groups from being copied each time
                parts[-2:], count = [merge(*parts[-2:])], count // 2

        with progress(self.n_rows, "rows") as bar, ThreadPoolExecutor(1) as pool:
            start, pending = 0, list[Future[None]]()
            for count, batch in enumerate(self.batches(columns), start=1):
                if pending:
                    pending.pop().result()
                pending.append(pool.submit(add, batch, start, count))
                start += (size := Table(batch).n_rows)
                bar.update(size)
                if not self.reads_ahead:
                    pending.pop().result()
            if pending:
                pending.pop().result()
        return reduce(merge, parts) if parts else None

    def collect(self, columns: list[Hashable], n_rows: int) -> Any:
        frames, size = [], 0
        for batch in self.batches(columns):
            table = Table(batch)
            frames.append(pd.DataFrame({name: table[name].series() for name in columns}))
            if (size := size + table.n_rows) >= n_rows:
                return None
        return pd.concat(frames or [pd.DataFrame(columns=pd.Index(columns))], ignore_index=True)


class Slices(Stream):
    """A large Polars or Arrow table."""

    def __init__(self, table: Any) -> None:
        self.table, self.names, self.n_rows = table, ArrowFrame(table).columns, len(table)

    def reduce(self, columns: list[Hashable], work: Work[Part], merge: Merge[Part]) -> Part | None:
        if all(is_plain_array(self.table[name]) for name in columns):  # so reading them whole copies nothing
            return work(Table(self.table))
        return super().reduce(columns, work, merge)

    def batches(self, columns: list[Hashable]) -> Iterator[Any]:
        return (self.table.slice(start, BATCH) for start in range(0, len(self.table), BATCH))


class Polars(Stream):
    """A LazyFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.names = frame, frame.collect_schema().names()

    def batches(self, columns: list[Hashable]) -> Iterable[Any]:
        # By position, because Polars reads a name such as "^a$" or "*" as a pattern. Another order would buffer more.
        chosen = self.frame.select(polars.nth(sorted(map(self.names.index, columns))))
        batches: Iterable[Any] = chosen.collect_batches(chunk_size=BATCH // 2)
        return batches


class DuckDB(Stream):
    """A relation."""

    def __init__(self, relation: Any) -> None:
        self.relation, self.names = relation, list(relation.columns)

    def batches(self, columns: list[Hashable]) -> Iterator[Any]:
        kinds = [self.relation.types[self.names.index(name)].id for name in columns]
        quoted = ['"' + str(name).replace('"', '""') + '"' for name in columns]
        chosen = [f"{x}::VARCHAR AS {x}" if kind in WIDE_INTEGERS else x for x, kind in zip(quoted, kinds, strict=True)]
        try:
            with self.relation.project(", ".join(chosen)).to_arrow_reader(BATCH // 2) as reader:
                for table in gathered(reader):
                    yield pa.table(list(map(_restored, table.columns, kinds)), table.column_names)
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise error.__cause__ from None
            raise


def _restored(column: Any, kind: str) -> Any:
    """A column of this DuckDB type, with what the export to Arrow loses."""
    if kind == "enum":
        return column.cast(pa.dictionary(column.type.index_type, column.type.value_type, ordered=True))
    return column.cast(pa.decimal256(76)) if kind in WIDE_INTEGERS else column


class Dataset(Stream):
    """A PyArrow data set, a file at a time: a scan of them all reads ahead without bound."""

    def __init__(self, dataset: Any) -> None:
        self.dataset, self.names = dataset, dataset.schema.names

    def batches(self, columns: list[Hashable]) -> Iterator[Any]:
        fields = {name: pa_dataset.field(name) for name in columns}  # so that a dot in a name is no path
        if (files := self._files()) is None:
            return gathered(self.dataset.to_batches(columns=fields))
        parts = (part for file in files for part in _row_groups(file))
        scans = (part.to_batches(self.dataset.schema, columns=fields, batch_size=BATCH) for part in parts)
        return gathered(itertools.chain.from_iterable(scans))

    def _files(self) -> Any:
        """Its files, or None if it is anything but all their rows."""
        try:
            return self.dataset.get_fragments() if engine_of(self.dataset) == "pyarrow.FileSystemDataset" else None
        except ValueError:  # PyArrow's answer under a filter
            return None


def _row_groups(file: Any) -> list[Any]:
    """A Parquet file, in runs of row groups that make about a batch."""
    if not hasattr(file, "row_groups"):
        return [file]
    ends = itertools.accumulate(group.num_rows for group in file.row_groups)
    runs = itertools.groupby(zip(file.row_groups, ends, strict=True), key=lambda pair: (pair[1] - 1) // BATCH)
    return [file.subset(row_group_ids=[group.id for group, _ in run]) for _, run in runs]


class Reader(Stream):
    """Anything with the Arrow stream interface."""

    can_be_reread = False

    def __init__(self, stream: Any) -> None:
        self.stream, self.reader = stream, pa.RecordBatchReader.from_stream(stream)
        self.names = self.reader.schema.names

    def batches(self, columns: list[Hashable]) -> Iterator[Any]:
        if isinstance(self.stream, pa.RecordBatchReader):
            _claim(self.stream)
        return gathered(batch.select(columns) for batch in self.reader)


class Frames(Stream):
    """An iterator of frames, such as ``pd.read_csv(..., chunksize=)``."""

    can_be_reread = False

    def __init__(self, frames: Iterator[Any]) -> None:
        _claim(frames)
        self.reads_ahead = engine_of(frames).startswith("pandas.")  # a generator may refill its frame or buffer
        self.held, self.frames = list(itertools.islice(frames, 1)), frames
        if not self.held:
            raise DataError(EMPTY)
        if pd.api.types.is_scalar(self.held[0]):
            raise DataError("An iterator must give frames, not single values. Put those in a list.")
        self.names = Table(self.held[0]).names

    def batches(self, columns: list[Hashable]) -> Iterator[Any]:
        yield self.held.pop()
        yield from self.frames


def _claim(stream: Any) -> None:
    """A stream that was begun, if only by a fit that failed, has lost its first rows."""
    with suppress(TypeError):  # a few iterators cannot be remembered
        if stream in _BEGUN:
            raise DataError(f"This stream has been read, at least in part. {ONCE}")
        _BEGUN.add(stream)
