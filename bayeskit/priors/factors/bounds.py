"""The upper bounds of uniform values."""

import numpy as np

from bayeskit.arrays import Floats, Ints, in_blocks, total
from bayeskit.integrals import Integral, over_spread
from bayeskit.priors.factors.blocks import contrasted
from bayeskit.statistics.condensed import Condensed


def of_bounds(n: Floats, maxima: Floats, blocks: Ints, scale: float) -> Integral:
    """For bounds that differ. A group of zeros says nothing of that.

    The log of a maximum lies an exponential distance, of sd 1 / n, below its bound. The spread adds to that sd, so
    each maximum counts as that of fewer rows.
    """
    blocks, n, logs = contrasted(blocks, maxima > 0, n, np.log(maxima))
    if not len(blocks):
        return Integral()
    np.maximum.at(highest := np.full(blocks.max() + 1, -np.inf), blocks, logs)
    groups = Condensed.of(n, blocks, (highest[blocks] - logs)[:, None])

    def log_likelihood(s: Floats) -> Floats:
        rows = 1 / np.hypot(1 / groups.values, np.exp(s))
        gaps = groups.total(rows, groups.products[:, 0, 1])
        return total(groups.total(np.log(rows)) - gaps - np.log(groups.total(rows)))

    return over_spread(lambda s: in_blocks(log_likelihood, len(groups.values), s[:, None]), n**2, scale)
