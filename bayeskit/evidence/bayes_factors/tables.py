"""Gunel and Dickey's tests of independence in a table of counts."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import count, observations, positive, require_no_margins, single
from bayeskit.errors import BayeskitError, DataError
from bayeskit.evidence.bayes_factors.common import BayesFactor
from bayeskit.lazy import sp
from bayeskit.special import deviance, log_multinomial_peak, log_occam_factor, log_rising

Sampling: TypeAlias = Literal["poisson", "joint", "rows", "columns", "both"]

MOST_TABLES = 10**7


@quietly
def contingency(table: Any, *, sampling: Sampling = "joint", concentration: float = 1) -> BayesFactor:
    """Whether the rows and columns of a table of counts are associated.

    Parameters
    ----------
    sampling
        What was fixed in advance: nothing (``"poisson"``), the total (``"joint"``), the totals of the ``"rows"`` or of
        the ``"columns"``, or ``"both"`` of those, for a 2 x 2 table.
    concentration
        The prior's count in each cell, at least 1.

    Examples
    --------
    >>> contingency([[30, 10], [18, 22]], sampling="rows")
    BayesFactor(bf10=10.9851, log_bf10=2.39654, n=80)
    """
    y, a = _counts(table), single("concentration", positive("concentration", concentration))
    if sampling not in get_args(Sampling):
        raise BayeskitError(f"sampling must be one of {get_args(Sampling)}, not {sampling!r:.80}.")
    if a < 1:
        raise BayeskitError(f"concentration must be 1 or more, not {a:g}.")
    rows, columns, n = y.sum(axis=1), y.sum(axis=0), y.sum()
    best_gain = deviance(y, np.outer(rows, columns) / n).sum()  # in log likelihood, which the prior then discounts
    if sampling == "both":
        peaks = log_multinomial_peak(rows) + log_multinomial_peak(columns) - log_multinomial_peak(y.ravel())
        return BayesFactor(best_gain + peaks + _log_share_of_tables(y, a), {"n": n})
    log_factor = best_gain + log_occam_factor(np.full(y.size, a), y.ravel())
    for margin, name in ((rows, "rows"), (columns, "columns")):
        cells = y.size // len(margin)
        log_factor -= log_occam_factor(np.full(len(margin), cells * a - (cells - 1) * (sampling != name)), margin)
    if sampling == "poisson":
        freedom, weight = (len(rows) - 1.0) * (len(columns) - 1), y.size * a
        log_factor += log_rising(weight - freedom + n, freedom) - log_rising(weight - freedom, freedom)
        log_factor -= freedom * np.log1p(n / weight)
    return BayesFactor(log_factor, {"n": n})


def _counts(table: Any) -> Floats:
    require_no_margins(table)
    try:
        y = count("Each cell", observations("table", table))
    except BayeskitError as error:
        raise DataError(*error.args) from None
    if y.ndim != 2 or min(y.shape) < 2 or not y.any():
        raise DataError(
            f"table needs some counts in at least 2 x 2 cells, as from pd.crosstab, but has shape {y.shape}."
        )
    return y


def _log_share_of_tables(y: Floats, a: float) -> Floats:
    """The log probability of the table among all those with its margins, under the alternative."""
    if y.shape != (2, 2):
        raise DataError(f"sampling='both' needs a 2 x 2 table, not one of shape {y.shape}.")
    down, up = np.diagonal(y).min(), np.diagonal(y[::-1]).min()
    if a == 1:
        return -np.log1p(down + up)
    if down + up > MOST_TABLES:
        raise DataError(f"sampling='both' sums over the tables with these margins, and its limit is {MOST_TABLES:,}.")
    shifts = np.arange(-down, up + 1)
    logs: Floats = sum(
        log_rising(cell + sign * shifts + 1, a - 1) for cell, sign in zip(y.flat, (1, -1, -1, 1), strict=True)
    )
    return logs[int(down)] - sp.logsumexp(logs)
