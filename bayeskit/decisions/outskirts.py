"""The losing side of a large contest, where no arm can be best.

There an arm's loss grows by its own cdf alone, so each has panels of its own. Were those shared, the work would grow
as the square of the arms.
"""

from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Mask
from bayeskit.decisions.arms import Arms

# The border has 64 arms' medians on its winning side, or else four arms but for 1e-5 of each. Either way, all the
# rivals of an arm fall short of it less than once in 1e15 times.
LEVELS, RIVALS = np.array([0.5, 1e-5]), np.array([64, 4])


class Outskirts:
    """For one segment. Panels of unit width stand beyond the border, and each arm stretches them to its own."""

    def __init__(self, laws: Any, arms: Arms, cuts: Floats, minimize: bool) -> None:
        self.sign, own = -1 if minimize else 1, arms.own_cuts()[0]
        marks = self.sign * arms.places(laws[..., None].ppf(1 - LEVELS if minimize else LEVELS))[0]
        self.border = self.sign * np.nextafter(np.sort(marks, axis=0)[-RIVALS, [0, 1]].max(), -np.inf)
        edges = np.column_stack([own, np.full(len(own), self.border)])
        self.edges = np.sort((np.maximum if minimize else np.minimum)(edges, self.border))
        units = self.border - self.sign * np.arange(edges.shape[1])
        self.start, self.cuts = units.min(), np.sort(np.append(units, cuts[self.sign * (cuts - self.border) > 0]))[None]

    def stretched(self, u: Floats, widths: Floats, arms: slice) -> tuple[Floats, Floats, Mask]:
        """These arms' nodes and widths, and which panels lie beyond the border."""
        middles = u[0, 0].mean(axis=-1)
        is_beyond = (self.sign * (middles - self.border) < 0)[:, None] & (widths[0, 0] > 0)
        panels = np.clip(middles - self.start, 0, self.edges.shape[1] - 2).astype(np.intp)
        lows, lengths = self.edges[arms, panels, None], np.diff(self.edges[arms])[:, panels, None]
        own = lows + (u - self.start - panels[:, None]) * lengths
        return np.where(is_beyond, own, u), np.where(is_beyond, widths * lengths, widths), is_beyond
