"""The histogram, as an estimate of probabilities and of a density."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import BLOCK, Array, Floats, read_only
from bayeskit.checks import coverage, interval_ends, observations, positive, single
from bayeskit.distributions import Beta
from bayeskit.errors import BayeskitError
from bayeskit.resources import in_threads, slices
from bayeskit.sampling.streams import as_count
from bayeskit.statistics.base import kernels

MOST_BINS = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """Counts in bins. A bin holds its lower edge, and the last holds its upper edge too.

    Probabilities are shares of all `n` points, so those ``below`` and ``above`` the range make them sum to less than
    1, and the density estimates the whole law's. Values that are ``missing`` are not among the points.
    """

    edges: Floats
    counts: Array
    below: int
    above: int
    missing: int

    @property
    def n(self) -> int:
        """The number of points, inside the range or not."""
        return int(self.counts.sum()) + self.outside

    @property
    def outside(self) -> int:
        """The number of points outside the range."""
        return self.below + self.above

    @property
    def centres(self) -> Floats:
        """The middle of each bin."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def probabilities(self) -> Floats:
        """The share of the points in each bin."""
        return self.counts / self.n

    @property
    def probability_errors(self) -> Floats:
        """Their binomial standard errors."""
        return np.sqrt(self.probabilities * (1 - self.probabilities) / self.n)

    @property
    def density(self) -> Floats:
        """Each bin's probability divided by its width."""
        return self.probabilities / np.diff(self.edges)

    @property
    def density_errors(self) -> Floats:
        """Their standard errors."""
        return self.probability_errors / np.diff(self.edges)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each bin."""
        return pd.DataFrame(
            {
                "low": self.edges[:-1],
                "high": self.edges[1:],
                "count": self.counts,
                "probability": self.probabilities,
                "probability_error": self.probability_errors,
                "density": self.density,
                "density_error": self.density_errors,
            }
        )

    def interval(self, prob: float = 0.95) -> tuple[Floats, Floats]:
        """Jeffreys' interval for the density in each bin. Unlike a standard error, it is sound for an empty bin."""
        lower, upper = Beta(self.counts + 0.5, self.n - self.counts + 0.5).interval(coverage(prob))
        widths = np.diff(self.edges)
        return np.where(self.counts, lower, 0) / widths, np.where(self.counts < self.n, upper, 1) / widths

    def __repr__(self) -> str:
        account = f"{self.below:,} below, {self.above:,} above, {self.missing:,} missing"
        return f"Histogram of {self.n:,} points ({account})\n{self.table}"


def histogram(
    values: Any, range: tuple[float, float] | None = None, width: float | None = None, *, bins: int | None = None
) -> Histogram:
    """Count values in bins.

    Parameters
    ----------
    range
        The lowest and the highest edge; by default the ends of the finite values.
    width, bins
        The width of a bin, or their number; by default twice the cube root of the number of values. If the width
        does not divide the range, the last bin is narrower.

    Examples
    --------
    >>> found = histogram([0.1, 0.3, 0.35, 2.0], range=(0, 0.4), width=0.1)
    >>> found.counts, found.above, found.probabilities
    (array([0, 1, 0, 2]), 1, array([0.  , 0.25, 0.  , 0.5 ]))
    """
    x = single("values", observations("values", values), rank=1)
    if width is not None and bins is not None:
        raise BayeskitError("Give width or bins, not both.")
    if range is None:
        finite = x[np.isfinite(x)]
        if not len(finite) or finite.min() == finite.max():
            raise BayeskitError("There are no two different finite values to set the range. Give range=(low, high).")
        range = finite.min(), finite.max()
    low, high = interval_ends("range", range)
    if width is None:
        width = (high - low) / (int(2 * len(x) ** (1 / 3)) + 1 if bins is None else as_count(bins, "bins", least=1))
    edges = _edges(low, high, single("width", positive("width", width)))

    def count(block: slice) -> Array:
        counts = np.zeros(len(edges) + 1, np.int64)
        kernels.count_bins(read_only(np.ascontiguousarray(x[block])), edges, counts)
        return counts

    blocks = slices(len(x), max(4 * BLOCK, 16 * len(edges)))
    counts = sum(in_threads(count, blocks), np.zeros(len(edges) + 1, np.int64))
    if not counts.any():
        raise BayeskitError("There are no values to count.")
    return Histogram(edges, counts[1:-1], int(counts[0]), int(counts[-1]), len(x) - int(counts.sum()))


def _edges(low: float, high: float, width: float) -> Floats:
    if (n_bins := (high - low) / width) > MOST_BINS:
        raise BayeskitError(f"That makes {n_bins:.1e} bins, and the limit is {MOST_BINS:.0e}. Use a larger width.")
    noise = 4 * np.spacing(max(abs(low), abs(high)))
    if width < 4 * noise:
        raise BayeskitError(f"A width of {width:g} is lost in the rounding of values near {high:g}.")
    edges = low + width * np.arange(max(math.ceil(n_bins - noise / width), 1))
    # 3 x 0.1 lies above 0.3, which would put a value typed as 0.3 in the bin below.
    typed = np.round(edges, min(4 - math.floor(math.log10(width)), 300))
    return np.append(np.where(abs(typed - edges) <= noise, typed, edges), high)
