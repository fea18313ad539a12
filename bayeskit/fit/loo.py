"""Exact leave-one-out cross-validation."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayeskit import priors
from bayeskit.arrays import Array, Floats, Ints, quietly
from bayeskit.errors import FitError
from bayeskit.fit.rows import FittedRows
from bayeskit.resources import slices
from bayeskit.statistics import Statistic
from bayeskit.statistics.scans import joined, others

FIRST_REFITS, MOST_REFITS = 24, 192  # rows, under a hierarchical prior
NEGLIGIBLE = 2e-3  # the change in a row's score, below which less surprising rows are not refitted


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut:
    """How well the other rows predict each row.

    Attributes
    ----------
    pointwise
        The log predictive probability or density of each row; NaN for one that was not counted.
    weights
        How often each row counts. One copy of it is left out at a time.
    """

    pointwise: pd.Series
    weights: pd.Series = field(repr=False)

    @property
    def elpd(self) -> float:
        """The sum over the rows: an estimate of the log predictive density of as many new ones."""
        return float((self.pointwise * self.weights).sum())

    @property
    @quietly
    def se(self) -> float:
        """The standard error of that."""
        return float(
            np.sqrt((self.weights * (self.pointwise - self.elpd / np.sum(self.weights)) ** 2).sum(min_count=1))
        )

    def __repr__(self) -> str:
        return f"LeaveOneOut(elpd={self.elpd:.6g}, se={self.se:.3g}, n={self.weights.sum():.0f})"


@quietly
def leave_one_out(rows: FittedRows, update: priors.Update) -> LeaveOneOut:
    """Score each row by its predictive from the other rows."""
    if not len(rows):
        raise FitError("There are no rows to leave out.")
    if not update.is_default and update.log_evidence() == -np.inf:
        raise FitError(f"The rows are impossible under the prior {update.prior!r}, so none can be predicted.")
    cases, which = rows.folded() if rows.family.is_discrete else (rows, slice(None))

    def score(block: FittedRows, own: Statistic, rest: Statistic) -> Floats:
        try:
            return update.log_predictives(block.without_one_copy(rest), block.groups, partial(_log_densities, block))
        except FitError as error:
            if len(block) == 1:
                raise _cannot_leave_out(block, 0, error) from None
        halves = slices(len(block), -(-len(block) // 2))  # to find the row
        return np.concatenate([score(block[half], own[half], rest[half]) for half in halves])

    scores = cases.left_out(update, score, lambda laws, y: laws.logpdf(y))
    if isinstance(update.prior, priors.Pooled):
        _refit_where_it_matters(cases, update, scores)
    return LeaveOneOut(rows.aligned(scores[which], "elpd"), rows.aligned(rows.weights, "weight").fillna(0))


def _cannot_leave_out(rows: FittedRows, row: int, cause: FitError) -> FitError:
    (label,) = rows.index[rows.places[[row]]].tolist()
    return FitError(f"Row {label!r} cannot be left out. {cause}")


def _log_densities(rows: FittedRows, posteriors: Any) -> Floats:
    """Score each row under a posterior of its own."""
    query = replace(rows, groups=np.arange(len(rows))).query()
    return query.log_densities(priors.predictive(rows.family, posteriors, query.groups, **query.extras))


def _refit_where_it_matters(rows: FittedRows, update: priors.Update, scores: Floats) -> None:
    """A hierarchy has seen the row. So fit it again, for ever less unusual rows until that changes nothing."""
    sizes = np.atleast_1d(update.statistic.n)[rows.groups]
    oddity = abs(scores - np.median(scores)) + 8 / sizes
    oddity[_extremes(rows)] = np.inf  # a row that sets the prior may look ordinary under it
    order = np.argsort(-oddity, kind="stable")
    start, stop = 0, FIRST_REFITS
    while start < min(MOST_REFITS, len(rows)):
        chosen = np.sort(order[start:stop])
        found = _refitted(rows, update, chosen)
        change, scores[chosen] = abs(found - scores[chosen]), found
        if not change[np.searchsorted(chosen, order[start:stop][len(chosen) // 2 :])].max() > NEGLIGIBLE:
            break
        start, stop = stop, 2 * stop


def _extremes(rows: FittedRows) -> Ints:
    """The smallest row, and the largest ones of the groups where that is smallest and largest."""
    y, starts = np.atleast_2d(rows.y)[-1], np.flatnonzero(np.diff(rows.groups, prepend=-1))
    tops = np.flatnonzero(y == np.maximum.reduceat(y, starts).repeat(np.diff(starts, append=len(y))))
    tops = tops[np.argsort(y[tops], kind="stable")]
    return np.concatenate([tops[:2], tops[-2:], [y.argmin()]])


def _refitted(rows: FittedRows, update: priors.Update, chosen: Ints) -> Array:
    is_first = np.append(True, np.diff(rows.groups) != 0)
    is_first[chosen] = is_first[chosen[chosen < len(rows) - 1] + 1] = True  # each chosen row is a cell of its own
    cells = np.cumsum(is_first) - 1
    rest = others(rows.summarise(cells, cells[-1] + 1), rows.groups[is_first])[cells[chosen]]
    withouts, family, whole = rows[chosen].without_one_copy(rest), update.family, update.statistic.as_groups()
    scores = np.empty(len(chosen))
    for i, group in enumerate(rows.groups[chosen]):
        without = withouts[i : i + 1]
        left = joined(whole[:group], without[without.n > 0], whole[group + 1 :])
        try:
            prior = priors.prior_for(family, left, rows.roles) if family.derives_prior else update.prior
        except FitError as error:
            raise _cannot_leave_out(rows, chosen[i], error) from None
        with_row, without_row = (priors.update(family, prior, part).log_evidence() for part in (whole, left))
        scores[i] = with_row - without_row
    return scores
