"""The one pass from a table to its statistics.

The rows are cut into spans, whose number depends on the data alone, so results are the same on any number of threads.
Each span is summarised in small chunks, which keeps conversions in cache and memory flat. Then the spans are merged.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bayeskit.arrays import Array, Floats, read_only
from bayeskit.frames.codes import Codes
from bayeskit.frames.domains import REAL, Schema
from bayeskit.frames.formulas.reading import open_reading
from bayeskit.frames.groups import Keys
from bayeskit.frames.numbers import number_source
from bayeskit.frames.reading import Reading
from bayeskit.frames.reduction import Reduction, require_finite, require_table
from bayeskit.frames.roles import Roles
from bayeskit.frames.spellings import texts_of
from bayeskit.frames.summaries import may_be_means
from bayeskit.frames.table import Table
from bayeskit.resources import in_threads, slices
from bayeskit.statistics import Chunk, Rows, Statistic, Tally
from bayeskit.statistics.base import ArrayRows

SPLITS = (2**18, 2**22, 2**26)  # cells of data, at each of which the number of spans doubles
PROBED = 256  # rows
ROWS_PER_VALUE = 6  # in a span, for each number in its statistic, so that merging costs little. Two spans need fewer


class Span:
    """Consecutive rows, as chunks without the incomplete rows and those of weight 0."""

    def __init__(self, reading: Reading, groups: Codes | None, rows: slice, step: int) -> None:
        self.reading, self.groups, self.rows, self.step = reading, groups, rows, step
        self.shape, self.width = () if groups is None else (groups.n_slots,), reading.width
        self.is_vector, self.extras = reading.roles.is_vector, reading.provides
        self.dropped: Floats = 0
        self.unchecked = reading.unchecked()
        # Gaps among the first rows would waste a whole pass.
        if self.unchecked and rows.stop - rows.start > PROBED**2 and np.isnan(self.unchecked(slice(0, PROBED))).any():
            self.unchecked = None

    def summarise(self, summarise: Callable[[Rows], Statistic]) -> Statistic:
        """The statistic of these rows."""
        statistic = summarise(self)
        if statistic.is_finite():
            return statistic
        self.unchecked = None
        statistic = summarise(self)
        require_finite(statistic, self.reading.roles)
        return statistic

    def __iter__(self) -> Iterator[Chunk]:
        self.dropped = 0
        whole = self.unchecked and self.groups is None and self.reading.is_view and not self.is_vector
        for rows in slices(self.rows.stop, self.rows.stop + 1 if whole else self.step, self.rows.start):
            groups = None if self.groups is None else read_only(self.groups.read(rows))
            if self.unchecked:
                yield Chunk(read_only(self.unchecked(rows)), None, groups, {})
                continue
            y, extras, unused = self.reading.read(rows)
            if unused is not None:
                self._count_dropped(unused, groups)
            if "weights" in extras and not extras["weights"].all():
                unused = extras["weights"] == 0 if unused is None else unused | (extras["weights"] == 0)
            if unused is not None:
                kept = np.flatnonzero(~unused)
                y, groups = y.take(kept, axis=-1), None if groups is None else read_only(groups.take(kept))
                extras = {role: values.take(kept) for role, values in extras.items()}
            if y.shape[-1]:
                weights = read_only(extras.pop("weights")) if "weights" in extras else None
                yield Chunk(read_only(y), weights, groups, extras)

    def _count_dropped(self, incomplete: Array, groups: Array | None) -> None:
        if groups is None:
            self.dropped += np.count_nonzero(incomplete)
            return
        if np.ndim(self.dropped) == 0:
            self.dropped = np.zeros(self.shape)
        np.add.at(self.dropped, groups[incomplete], 1.0)


def reduce(table: Table, roles: Roles, schema: Schema, summarise: Callable[[Rows], Statistic]) -> Reduction:
    """Check the rows and summarise them, group by group."""
    is_plain = not (roles.by or roles.extras or roles.is_vector or roles.design)
    if is_plain and schema.response is REAL and 0 < table.n_rows < SPLITS[0]:
        # Cutting up a short column of numbers would take longer than summarising it.
        values = number_source(table[roles.y[0]])
        if isinstance(values, np.ndarray):
            statistic = summarise(ArrayRows(values))
            if statistic.is_finite():
                return Reduction(statistic, 0, None, None)
    return _reduce_spans(table, roles, schema, summarise)


def _reduce_spans(table: Table, roles: Roles, schema: Schema, summarise: Callable[[Rows], Statistic]) -> Reduction:
    reading, n_rows, keys, n_slots = open_reading(table, roles, schema), table.n_rows, None, 1
    n_values, key_columns = schema.values_per_group(reading.width), [table[name] for name in roles.by]
    if roles.by:
        keys = Keys.read(key_columns, n_rows, spare_slots=(n_rows // 8 + 4096) // n_values)
        n_slots = keys.codes.n_slots
        require_table(roles, n_slots, n_values)

    groups, step = (
        None if keys is None else keys.codes,
        max(min(n_rows // (1 if table.is_batch else 64), 2**17 // math.isqrt(reading.n_columns)), 2**12),
    )
    n_spans = 2 ** bisect(SPLITS, n_rows * reading.n_columns)  # a power of two shares out evenly among threads
    n_spans = 1 if table.is_batch else n_spans  # the engine has the other cores
    while n_spans > 1 and n_rows < n_spans * min(2 * n_spans - 2, ROWS_PER_VALUE) * n_slots * n_values:
        n_spans //= 2
    if n_spans == 1:
        span = Span(reading, groups, slice(0, n_rows), step)
        statistic, dropped = span.summarise(summarise), span.dropped
    else:
        spans = [Span(reading, groups, rows, step) for rows in slices(n_rows, -(-n_rows // n_spans))]
        statistic, *rest = in_threads(lambda span: span.summarise(summarise), spans)
        for part in rest:
            statistic = statistic.merge(part)
        require_finite(statistic, roles)
        dropped = sum(span.dropped for span in spans)
    reduction, seen = _labelled(statistic, dropped, keys, reading), reading.seen_labels
    if reduction.groups is not None:
        pairs = zip(key_columns, reduction.groups.levels, strict=True)
        seen |= {column.name: levels for column, levels in pairs if not column.is_categorical}
    undeclared = {name: texts_of(levels) for name, levels in seen.items()}
    return reduction._replace(undeclared=undeclared, may_be_means=may_be_means(reading, n_rows))


def _labelled(statistic: Statistic, dropped: Floats, keys: Keys | None, reading: Reading) -> Reduction:
    """Keep the groups and categories that were seen, in order."""
    groups, categories = None, reading.categories
    if keys is not None:
        dropped = np.broadcast_to(dropped, statistic.n.shape)
        groups, slots = keys.groups(np.flatnonzero(statistic.n + dropped))
        statistic, dropped = statistic[slots], dropped[slots]
    if categories is not None and not reading.response[0].keeps_unused:
        assert isinstance(statistic, Tally)
        if not (seen := statistic.totals() > 0).all():
            statistic, categories = replace(statistic, counts=statistic.counts[..., seen]), categories[seen]
    return Reduction(statistic, dropped, groups, categories, reading.design)
