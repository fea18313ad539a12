"""A column that holds one label or a blank. Dropping its blanks would make that label's proportion 100%."""

import numpy as np

from bayeskit.errors import DataError
from bayeskit.frames.numbers import as_floats
from bayeskit.frames.reduction import Reduction
from bayeskit.frames.roles import Roles, extra_column
from bayeskit.frames.table import Table
from bayeskit.statistics import Counts, Tally

# Fewer blanks than these are the ordinary gaps in a run of successes, and hardly move the proportion.
FEWEST_BLANKS = 3
LEAST_SHARE = 0.05


def count_blanks(table: Table, roles: Roles, reduction: Reduction) -> float:
    """How many rows have no response, if these rows may be those of a tick box; otherwise 0."""
    if not _has_one_outcome(reduction) or not np.any(reduction.dropped):
        return 0
    responses = table[roles.y[0]].series()
    if len(getattr(responses.dtype, "categories", ())) > 1:  # the other outcome has a label of its own
        return 0
    is_blank = responses.isna().to_numpy()
    if "weights" not in roles.extras:
        return float(is_blank.sum())
    return float(np.nansum(as_floats(extra_column(table, "weights", roles.extras["weights"]))[is_blank]))


def require_no_tick_box(roles: Roles, reduction: Reduction, blanks: float) -> None:
    """Refuse a fit of one outcome and many blanks."""
    if blanks >= FEWEST_BLANKS and _has_one_outcome(reduction):
        ticks = np.sum(reduction.statistic.n)
        if ticks and blanks >= LEAST_SHARE * (ticks + blanks):
            raise DataError(
                f"Column {roles.y[0]!r} has one value in {ticks:,.0f} rows and is blank in {blanks:,.0f}, as a tick "
                "box is, so its proportion would be 100%. If a blank means no, fill it in, as with .fillna('no') or "
                ".fillna(0). If it means unknown, leave those rows out with .dropna()."
            )


def _has_one_outcome(reduction: Reduction) -> bool:
    statistic = reduction.statistic
    if not isinstance(statistic, Tally) or isinstance(statistic, Counts):
        return False
    return not statistic.counts[..., 0].any() if reduction.categories is None else len(reduction.categories) < 2
