"""The rows of a fit, given again, as a statistic for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayeskit.arrays import BLOCK, Array, Ints, distinct, quietly, read_only
from bayeskit.errors import DataError
from bayeskit.family import Family
from bayeskit.fit.query import Query, as_query, match_groups, read_whole
from bayeskit.frames.formulas.matrix import PIECE
from bayeskit.frames.formulas.reading import open_reading
from bayeskit.frames.groups import Groups
from bayeskit.frames.reading import Reading
from bayeskit.frames.roles import Roles, reassign_roles
from bayeskit.priors import Update
from bayeskit.resources import in_threads, require_memory, slices
from bayeskit.statistics import Chunk, Statistic
from bayeskit.statistics.base import Chunks, Mapped
from bayeskit.statistics.centred import ROUNDING
from bayeskit.statistics.scans import others

Scan = Callable[[Statistic, Ints], Statistic]
Score = Callable[["FittedRows", Statistic, Statistic], Array]

MOST_SCANNED = 8 * BLOCK  # values in the statistics of one scan, which makes about ten copies of them


@dataclass(frozen=True)
class FittedRows:
    """The rows that count, sorted by group and otherwise in their order."""

    family: Family[Any, Any]
    roles: Roles
    reading: Reading
    index: pd.Index  # of all the rows, counted or not
    places: Ints  # of each among those
    y: Array
    weights: Array
    groups: Ints
    extras: Mapping[str, Any]  # with a regression's design as x

    @classmethod
    def read(cls, update: Update, roles: Roles, groups: Groups | None, data: Any, columns: Mapping[str, Any]) -> Self:
        """Read the rows, and refuse them unless they are the fitted ones."""
        table, found = reassign_roles(roles, data, columns)
        reading = open_reading(
            table, found, update.family.with_prior(update.prior).checked_schema(found, is_first=False)
        )
        y, extras, incomplete = read_whole(reading, table.n_rows)
        weights = extras.pop("weights", np.ones(table.n_rows))
        places = np.flatnonzero((weights > 0) & (True if incomplete is None else ~incomplete))
        codes = np.zeros(len(places), np.intp)
        if groups is not None:
            cases, positions = match_groups(table, found, groups, places)
            order = np.argsort(positions[cases].astype(np.min_scalar_type(len(groups))), kind="stable")
            places, codes = places[order], positions[cases[order]]
        kept = {role: values[places] for role, values in extras.items()}
        rows = cls(update.family, roles, reading, table.index, places, y.take(places, -1), weights[places], codes, kept)
        rows._require_fitted(update.statistic.as_groups())
        return rows

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, kept: Any) -> Self:
        extras = {role: values[kept] for role, values in self.extras.items()}
        y = np.ascontiguousarray(self.y[..., kept])
        return replace(
            self, places=self.places[kept], y=y, weights=self.weights[kept], groups=self.groups[kept], extras=extras
        )

    def folded(self) -> tuple[Self, Ints]:
        """One row for all that are alike, with their weights summed; and which of those each row is."""
        examples, which = distinct(self.groups, *np.atleast_2d(self.y), *self.extras.values())
        return replace(self[examples], weights=np.bincount(which, self.weights)), which

    def informative(self) -> Self:
        """Without the rows of no trials or exposure, whose likelihood is 1 whatever the parameters."""
        sizes = self.extras.get("trials", self.extras.get("exposure", self.weights))
        return self[(self.y.sum(axis=0) if self.roles.is_vector and self.family.is_discrete else sizes) > 0]

    def repeated(self) -> tuple[Self, Ints]:
        """The rows in the order of the data, each as often as it counts; and which of these each is."""
        require_memory(int(100 * self.weights.sum()), f"Repeating rows {self.weights.sum():,.0f} times", "Check fewer.")
        order = np.argsort(self.places)
        which = order.repeat(self.weights[order].astype(np.intp))
        return replace(self[which], weights=np.ones(len(which))), which

    def query(self) -> Query:
        """The rows, as predictions take them."""
        schema, groups = self.family.schema(self.roles, is_first=False), np.arange(self.groups.max(initial=0) + 1)
        return as_query(
            self.roles, schema, self.index[self.places], slice(None), self.y.T, dict(self.extras), self.groups, groups
        )

    def without_one_copy(self, rest: Statistic) -> Statistic:
        """Add all but one of each row's copies to the statistic of the other rows."""
        copies = self.weights - 1
        return rest.merge(self.summarise(np.arange(len(self)), len(self), copies)) if copies.any() else rest

    def summarise(self, cells: Ints, n_cells: int, weights: Array | None = None) -> Statistic:
        """The statistic of the rows in each cell."""
        rows = self if weights is None else replace(self, weights=weights)[weights > 0]
        cells = cells if weights is None else cells[weights > 0]
        family: Family[Any, Statistic] = self.family
        layout = self.reading.width, self.roles.is_vector, self.reading.provides
        if self.roles.design is None:
            chunk = Chunk(read_only(rows.y), read_only(rows.weights), read_only(cells), rows.extras)
            return family.summarise(Chunks((n_cells,), *layout, [chunk] * bool(len(rows))))

        x, is_one = rows.extras["x"], n_cells == 1  # rows without groups have a quicker way

        def written_out(chunk: Chunk) -> Chunk:
            return chunk._replace(y=x[chunk.y].beside(rows.y[0, chunk.y]))

        # Until a chunk is read, it holds only the positions of its rows.
        chunks = [
            Chunk(at, read_only(rows.weights[at]), None if is_one else read_only(cells[at]), {})
            for at in (np.arange(part.start, part.stop) for part in slices(len(rows), PIECE // self.reading.width))
        ]
        return family.summarise(Mapped(Chunks(() if is_one else (n_cells,), *layout, chunks), written_out)).as_groups()

    def scanned(self, scan: Scan, score: Score, outside: Statistic | None = None) -> Array:
        """Score each row from its own statistic and a scan of those of its group, in blocks that keep memory flat.

        ``outside`` has a statistic for each group, which joins the scan of each of its rows.
        """
        if not len(self):
            return np.empty(0)
        n_values = self[:1].summarise(np.zeros(1, np.intp), 1).n_values()
        most = max(MOST_SCANNED // n_values, 2)
        step = max(BLOCK // n_values, min(most, 256))

        @quietly
        def evaluate(rows: FittedRows, runs: Ints, around: Statistic | None, on_threads: bool = False) -> Array:
            # A cell is a group's rows within a block. Its rows' scan is completed by the scan of the cells.
            size = 1 if len(rows) <= step else max(step, -(-len(rows) // most))
            is_first = np.append(True, np.diff(runs) != 0) | (np.arange(len(rows)) % size == 0)
            cells = np.cumsum(is_first) - 1
            own = rows.summarise(cells, cells[-1] + 1)
            found = scan(own, runs[is_first])
            found = found if around is None else found.merge(around[runs[is_first]])
            if size == 1:
                return score(rows, own, found)

            def within(block: slice) -> Array:
                return evaluate(rows[block], cells[block], found)

            blocks = slices(len(rows), size)
            return np.concatenate(in_threads(within, blocks) if on_threads else list(map(within, blocks)))

        return evaluate(self, self.groups, outside, on_threads=step >= 256)  # each thread holds a scan

    def left_out(self, update: Update, score: Score, score_law: Callable[[Any, Array], Array]) -> Array:
        """Score each row against the other rows of its group.

        A regression gives most rows' predictives at once, for ``score_law(laws, y)``. The others need a scan.
        """
        family: Any = self.family
        if self.roles.design is None or not isinstance(posterior := update.posterior(), family.conjugate):
            return self.scanned(others, score)
        whole, y = update.statistic.as_groups(), self.y[0]
        beliefs = posterior if np.ndim(update.statistic.n) else posterior[None]
        is_known, laws = family.predictives_without(update.prior, whole, beliefs, self.groups, self.extras["x"], y)
        found = score_law(laws, y[is_known])
        if is_known.all():
            return found
        scores, known = np.empty((len(self), *found.shape[1:])), self[is_known]
        scores[is_known] = found
        scores[~is_known] = self[~is_known].scanned(others, score, known.summarise(known.groups, len(whole.n)))
        return scores

    def aligned(self, values: Array, name: str) -> pd.Series:
        """The values of these rows among all the rows, with NaN for the others."""
        result = np.full(len(self.index), np.nan)
        result[self.places] = values
        return pd.Series(result, self.index, name=name, copy=False)

    @quietly
    def _require_fitted(self, fitted: Any) -> None:
        found: Any = self.summarise(self.groups, len(fitted.n))
        if not np.array_equal(found.n, fitted.n):
            problem = f"they have {found.n.sum():,.0f} complete rows for its {fitted.n.sum():,.0f}, or other groups"
        elif not _agree(found, fitted):
            problem = "their values differ"
        else:
            return
        raise DataError(f"These are not the fitted data: {problem}. To score new rows, use log_predictive.")


def _agree(found: Any, fitted: Any) -> bool:
    """Whether two statistics have the same digests or counts, and about the same sums of the other columns."""
    if hasattr(found, "digest") and not np.array_equal(found.digest, fitted.digest):
        return False
    if hasattr(found, "root"):
        sds = np.sqrt(fitted.column_scatter()) + fitted.rounding()
        gaps = (found.root.mT @ found.root - fitted.root.mT @ fitted.root) / sds[..., None] / sds[..., None, :]
        return bool(
            (abs(gaps) < 1e-3).all() and (abs(found.deviation(fitted.mean)) <= 1e-6 * sds + fitted.rounding()).all()
        )
    # The totals of an extra column are blind to which row had which value, but a peak or a weighted scatter is not.
    if hasattr(found, "peak") and not np.allclose(found.peak, fitted.peak, 1e-7, 1e-7):
        return False
    if hasattr(found, "weighted"):
        own, known = found.weighted, fitted.weighted
        rounding = 1e-7 + known.n * (ROUNDING * known.mean) ** 2
        gaps = abs(own.scatter - known.scatter) + known.n * (own.deviation(known.mean) - known.mean_rest) ** 2
        if (gaps > 1e-7 * known.scatter + rounding).any():
            return False
    names = [name for name in ("counts", "exposure", "log_variance") if hasattr(found, name)]
    return all(np.allclose(getattr(found, name), getattr(fitted, name), 1e-9, 1e-9) for name in names)
