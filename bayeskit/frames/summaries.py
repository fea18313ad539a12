"""Tables of means, with their numbers of rows as weights, which are easily taken for tables of frequencies."""

import numpy as np

from bayeskit.frames.reading import Reading
from bayeskit.frames.totals import MOST_ROWS

HEAVY = 20  # rows behind a value, which a measurement with decimals seldom repeats so often
DISTINCT = 0.9  # of the values. Rounded means coincide at times, while groups share most values of a frequency table


def may_be_means(reading: Reading, n_rows: int) -> bool:
    """Whether the rows are few and heavily weighted, and their values have decimals and hardly repeat."""
    if "weights" not in reading.extras or not 0 < n_rows <= MOST_ROWS:
        return False
    y, extras, incomplete = reading.read(slice(0, n_rows))
    kept = (extras["weights"] > 0) & (True if incomplete is None else ~incomplete)
    values = np.atleast_2d(y)[-1, kept] * 1.0
    if not (values % 1).any():
        return False
    return bool(np.median(extras["weights"][kept]) >= HEAVY and len(np.unique(values)) >= DISTINCT * len(values))
