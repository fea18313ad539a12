"""A hierarchical prior's posterior of the population's location m and log spread s, on the nodes of its integral."""

from typing import NamedTuple

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.integrals import Locations, spread_nodes, trapezoid
from bayeskit.integrals.location import STEPS, stretched
from bayeskit.integrals.spread import SCAN_STEP
from bayeskit.lazy import interpolate

LATTICE = 46368, 28657  # Fibonacci numbers, which make the most even lattice


class Grid(NamedTuple):
    """Nodes (spreads x locations) with their posterior probabilities."""

    s: Floats
    centres: Floats
    widths: Floats
    weights: Floats
    log_mass: float
    error: float  # how far the rule with every other node lies from this one

    @property
    def m(self) -> Floats:
        """The location of each node."""
        return self.centres[:, None] + self.widths[:, None] * stretched(STEPS)

    def refined(self) -> tuple[Floats, Floats, Floats]:
        """Many more points (m, s) with their probabilities, all different, by interpolation."""
        size, turn = LATTICE
        rows = np.arange(len(self.s))
        at = np.interp(np.arange(size) + 0.5, [0, size], rows[[0, -1]])
        steps = np.interp(np.arange(size) * turn % size + 0.5, [0, size], STEPS[[0, -1]])
        roots = interpolate.RectBivariateSpline(rows, STEPS, np.sqrt(self.weights)).ev(at, steps)
        s, centres, log_widths = interpolate.CubicSpline(rows, [self.s, self.centres, np.log(self.widths)], axis=1)(at)
        return centres + np.exp(log_widths) * stretched(steps), s, roots**2 / (roots @ roots)


def grid_of(locations: Locations, s: float) -> Grid:
    """Integrate over the location of one population, and over its log spread, from a guess at that."""
    spreads, spacings = spread_nodes(locations.log_heights, s + np.arange(-36.0, 27, SCAN_STEP))
    locations.log_heights(spreads)
    within, log_masses, errors = trapezoid(locations.log_terms()[..., 0])
    weights, log_mass, error = trapezoid(log_masses + np.log(spacings))
    error += np.nansum(weights * errors) + 1e-15 * abs(log_mass)
    return Grid(spreads, locations.centres[:, 0], locations.widths[:, 0], (within * weights).T, log_mass, error)
