"""The integral over a population's location m, given its log spread s.

The posterior is a funnel: the wider the spread, the less is known of the location. So each s has its own nodes in m,
around its own mode.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bayeskit.arrays import BLOCK, Floats
from bayeskit.integrals.spread import STEP, Integral, over_spread, trapezoid
from bayeskit.resources import slices

STEPS = np.arange(-16, 17) * STEP  # of the nodes, in standard deviations before they are `stretched`
LEAST_PROBE = 1e-4  # in logs or log odds. With huge counts, a shorter difference is lost in rounding

# Of locations (points x spreads x populations) and log spreads (spreads x 1).
LogDensity: TypeAlias = Callable[[Floats, Floats], Floats]


class Locations:
    """The locations of some populations that share a spread. Each search starts from the results of the last.

    Parameters
    ----------
    log_density
        That of each population's location.
    centres, widths
        For each population, a guess at the mode of its location and at its standard deviation, under no spread.
    longest_step
        Of the search for a mode.
    least_probe
        The shortest distance over which the search takes differences.
    """

    def __init__(
        self,
        log_density: LogDensity,
        centres: Floats,
        widths: Floats,
        longest_step: float = 2.0,
        least_probe: float = 0.0,
    ) -> None:
        self.log_density, self.longest_step, self.least_probe = log_density, longest_step, least_probe
        self.s, self.centres, self.widths = np.zeros(1), np.atleast_2d(centres), np.atleast_2d(widths)
        self._guess = centres, widths

    def log_heights(self, s: Floats) -> Floats:
        """Move to the modes for these spreads by Newton's method, and give about the log of the mass of each."""
        at: Floats = np.interp(s, self.s, np.arange(len(self.s)))
        left, share = at.astype(np.intp), at[:, None] % 1
        right = np.minimum(left + 1, len(self.s) - 1)
        m = self.centres[left] + share * (self.centres[right] - self.centres[left])
        widths = self.widths[left] * (self.widths[right] / self.widths[left]) ** share
        m[s < self.s[0] - 1], widths[s < self.s[0] - 1] = self._guess
        heights, open_ = np.empty(len(s)), np.arange(len(s))
        for _ in range(40):
            earlier = widths[open_]
            step = np.maximum(earlier, self.least_probe)
            below, at, above = self.log_density(m[open_] + np.multiply.outer([-0.5, 0, 0.5], step), s[open_, None])
            bend = np.fmax(4 * (2 * at - below - above), 1e-2)
            move = np.clip(step * (above - below) / bend, -self.longest_step, self.longest_step)
            move[np.isnan(move)] = 0
            m[open_] += move
            widths[open_] = found = np.clip(step / np.sqrt(bend), 4 * np.spacing(abs(m[open_])), self.longest_step)
            heights[open_] = (at + np.log(found)).sum(axis=1)
            if not len(open_ := open_[((abs(move) > 0.1 * found) | (abs(np.log(found / earlier)) > 0.2)).any(axis=1)]):
                break
        self.s, self.centres, self.widths = s, m, widths
        return np.nan_to_num(heights, nan=-np.inf)

    def log_terms(self, spreads: slice = slice(None)) -> Floats:
        """The terms of the trapezoid rule around the latest modes: nodes x spreads x populations."""
        steps, widths = STEPS[:, None, None], self.widths[spreads]
        logs = self.log_density(self.centres[spreads] + widths * stretched(steps), self.s[spreads, None])
        return logs + np.log(widths) + np.log(np.cosh(steps / 3) * STEP)

    def log_masses(self, s: Floats) -> tuple[Floats, Floats]:
        """For each spread, the log of the product of the populations' integrals, and its error."""
        self.log_heights(s)
        blocks = slices(len(s), max(BLOCK // self.centres.shape[1], 1))
        logs, errors = np.hstack([np.sum(trapezoid(self.log_terms(block))[1:], axis=-1) for block in blocks])
        return logs, errors


def stretched(steps: Floats) -> Floats:
    """Even near 0, and reaching far enough for exponential tails."""
    return 3 * np.sinh(steps / 3)


def over_population(
    log_likelihood: LogDensity, centres: Floats, widths: Floats, sizes: Floats, scale: float
) -> Integral:
    """As `over_spread`, where each of some populations also has a location, with a flat prior."""
    locations = Locations(log_likelihood, centres, widths, least_probe=LEAST_PROBE)
    return over_spread(locations.log_heights, sizes, scale, locations.log_masses)
