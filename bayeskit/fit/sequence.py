"""The evidence as it accumulates down the rows."""

import itertools
from contextlib import suppress

import numpy as np
import pandas as pd

from bayeskit.arrays import Array
from bayeskit.errors import FitError
from bayeskit.fit.rows import FittedRows
from bayeskit.priors import Default, Pooled, Update, separate
from bayeskit.statistics import Statistic
from bayeskit.statistics.scans import before

MOST_LOOKS = 1000  # at the default's evidence, each of which may take an integral


def cumulative_log_evidence(rows: FittedRows, update: Update) -> pd.Series:
    """The evidence of the rows up to each one. A dropped row changes nothing."""
    if isinstance(update, Default):
        return _at_looks(rows, update)
    if update.family.derives_prior or isinstance(update.prior, Pooled):
        raise FitError(
            "Evidence cannot accumulate under a hierarchical prior, or an earlier release's default: those have seen "
            "the later rows. Use fit.with_prior(None), or a prior of your own."
        )

    def so_far(block: FittedRows, own: Statistic, earlier: Statistic) -> Array:
        logs: Array = separate(update.family, update.prior, earlier.merge(own)).log_evidences()
        return logs

    logs = rows.scanned(before, so_far)
    previous = np.where(np.diff(rows.groups, prepend=-1), 0, np.roll(logs, 1))
    steps = np.subtract(logs, previous, out=np.zeros(len(logs)), where=previous > -np.inf)
    return rows.aligned(steps, "log_evidence").fillna(0).cumsum()


def _at_looks(rows: FittedRows, update: Default) -> pd.Series:
    """The default's evidence is no sum over the groups, so work it out anew at evenly spaced rows, and carry it on.

    It is NaN until the rows set a scale.
    """
    rows, n_groups = rows[np.argsort(rows.places)], np.size(update.statistic.n)
    ends = np.linspace(0, len(rows), min(len(rows), MOST_LOOKS) + 1).astype(np.intp)
    logs, so_far = np.full(len(rows), np.nan), rows[:0].summarise(rows.groups[:0], n_groups)
    for start, end in itertools.pairwise(ends):
        added = rows[start:end]
        so_far = so_far.merge(added.summarise(added.groups, n_groups))
        with suppress(FitError):
            logs[end - 1] = update.of_part(so_far).log_evidence()
    return rows.aligned(logs, "log_evidence").ffill()
