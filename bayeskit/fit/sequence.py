"""The evidence as it accumulates down the rows."""

import numpy as np
import pandas as pd

from bayeskit.arrays import Array
from bayeskit.errors import FitError
from bayeskit.fit.rows import FittedRows
from bayeskit.priors import Pooled, Update, separate
from bayeskit.statistics import Statistic
from bayeskit.statistics.scans import before


def cumulative_log_evidence(rows: FittedRows, update: Update) -> pd.Series:
    """The sum over the groups of the evidence of each one's rows so far. A dropped row changes nothing."""
    if update.family.derives_prior or isinstance(update.prior, Pooled):
        raise FitError(
            "Evidence accumulates only under an explicit prior that is not hierarchical. One that takes its scale from "
            "the rows has seen the later ones, and refitting it as they arrive often finds effects in noise."
        )

    def so_far(block: FittedRows, own: Statistic, earlier: Statistic) -> Array:
        logs: Array = separate(update.family, update.prior, earlier.merge(own)).log_evidences()
        return logs

    logs = rows.scanned(before, so_far)
    previous = np.where(np.diff(rows.groups, prepend=-1), 0, np.roll(logs, 1))
    steps = np.subtract(logs, previous, out=np.zeros(len(logs)), where=previous > -np.inf)
    return rows.aligned(steps, "log_evidence").fillna(0).cumsum()
