"""Engines whose partitions are reduced on their workers, so that only statistics travel.

A refusal travels as a value. Raised, it would be retried, logged and wrapped, and need not be the first.
"""

import pickle
import secrets
import sys
from collections.abc import Hashable, Iterator
from functools import partial, reduce
from typing import Any

from bayeskit.errors import BayeskitError
from bayeskit.frames.engines.arrow import ArrowFrame, gathered
from bayeskit.frames.engines.base import FAN_IN, Merge, Part, Source, Work, progress
from bayeskit.frames.table import Table
from bayeskit.lazy import dask, dask_callbacks, pa


class Dask(Source):
    """A Dask DataFrame. Each task is pure, so one that is lost with its worker is just done again."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame.to_frame("y" if frame.name is None else frame.name) if frame.ndim == 1 else frame
        self.names = list(self.frame.columns) + [self.frame.index.name] * (self.frame.index.name is not None)

    def reduce(self, columns: list[Hashable], work: Work[Part], merge: Merge[Part]) -> Part | None:
        tasks = [dask.delayed(_on_partition)(work, part) for part in self._only(columns).to_delayed()]
        leaves = tasks
        while len(tasks) > 1:
            tasks = [
                dask.delayed(reduce)(partial(_merged, merge), tasks[i : i + FAN_IN])
                for i in range(0, len(tasks), FAN_IN)
            ]
        with progress(len(leaves), "partitions") as bar:
            found: Part = _unless_refused(_computed(tasks[0], leaves, bar))
        return found

    def collect(self, columns: list[Hashable], n_rows: int) -> Any:
        chosen = self._only(columns)
        return chosen.compute() if len(chosen) < n_rows else None

    def _only(self, columns: list[Hashable]) -> Any:
        return self.frame[[name for name in columns if name in self.frame.columns]]


def _on_partition(work: Work[Part], frame: Any) -> Part | BayeskitError:
    try:
        return work(Table(frame, start="labelled"))
    except BayeskitError as error:
        return error


def _unless_refused(found: Any) -> Any:
    if isinstance(found, BayeskitError):
        raise found
    return found


def _computed(root: Any, leaves: list[Any], bar: Any) -> Any:
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if client is None:
        keys = {leaf.key for leaf in leaves}
        with dask_callbacks.Callback(posttask=lambda key, *_: bar.update(key in keys)):
            return root.compute(optimize_graph=False)
    # Small markers follow the leaves, whose own results are freed as they merge.
    result, *markers = client.compute([root, *map(dask.delayed(bool), leaves)])
    try:
        for marker in sys.modules["distributed"].as_completed(markers):
            marker.result()
            bar.update()
        return result.result()
    finally:
        client.cancel([result, *markers])


class Spark(Source):
    """A Spark DataFrame."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.names = frame, list(frame.columns)

    def reduce(self, columns: list[Hashable], work: Work[Part], merge: Merge[Part]) -> Part | None:
        plain = self._only(columns).toDF(*(f"c{i}" for i in range(len(columns))))  # mapInArrow takes a dot for a path
        rows = plain.mapInArrow(partial(_on_batches, work, merge, columns), "part binary").rdd
        rows.context.addJobTag(tag := secrets.token_hex(8))
        try:
            found: Part | None = _unless_refused(
                rows.map(_unpacked).treeAggregate(None, *[partial(_merged, merge)] * 2, depth=3)
            )
        finally:  # Ctrl-C would leave the job running
            rows.context.cancelJobsWithTag(tag)
            rows.context.removeJobTag(tag)
        return found

    def collect(self, columns: list[Hashable], n_rows: int) -> Any:
        return self._only(columns).toArrow() if self.frame.count() < n_rows else None

    def _only(self, columns: list[Hashable]) -> Any:
        return self.frame.select(*("`" + str(name).replace("`", "``") + "`" for name in columns))


def _on_batches(work: Work[Any], merge: Merge[Any], columns: list[Hashable], batches: Iterator[Any]) -> Iterator[Any]:
    found = None
    try:
        for table in gathered(batches):
            part = work(Table(ArrowFrame(table.rename_columns(columns)), start="unlabelled"))
            found = part if found is None else merge(found, part)
    except BayeskitError as error:
        found = error
    yield pa.record_batch({"part": [pickle.dumps(found)]})


def _unpacked(row: Any) -> Any:
    return pickle.loads(row.part)


def _merged(merge: Merge[Any], first: Any, second: Any) -> Any:
    if first is None or isinstance(second, BayeskitError) > isinstance(first, BayeskitError):
        return second
    if second is None or isinstance(first, BayeskitError):
        return first
    try:
        return merge(first, second)
    except BayeskitError as error:
        return error
