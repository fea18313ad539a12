"""The integral over several log spreads at once, by importance sampling at fixed Sobol points.

The spreads are nearly independent, so each is drawn from its own profile. A normal copula takes up the rest.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.integrals.spread import DEPTH, SCAN_STEP, Integral, log_half_cauchy
from bayeskit.lazy import interpolate, sp
from bayeskit.sampling.sobol import sobol_blocks

REPLICATES = 8  # independently scrambled sequences, whose spread gives the error
STANDARD_ERRORS = 4.8  # in the error: Student's 99.9% point for so many replicates
FINE_STEP = 0.01  # in s, which resolves the narrowest posterior: that of a factor with 2,000 levels
EFFICIENT = 0.7  # the effective share of the points, below which the copula is fitted again
MOST_REFITS = 4


def over_spreads(
    log_likelihood: Callable[[Floats], Floats], count: int, size: float, largest: float, scale: float, points: int
) -> Integral:
    """The Bayes factor of independent half-Cauchy spreads against none.

    Parameters
    ----------
    log_likelihood
        A function of log spreads (points x count), relative to no spread.
    count
        The number of spreads.
    size
        The degrees of freedom, which set the least spread that the likelihood feels.
    largest
        A spread beyond which the likelihood falls.
    scale
        The median of each spread's prior.
    points
        How many to use, as a power of 2.
    """
    margins = _Margins(log_likelihood, count, size, largest, scale)
    mean, factor = np.zeros(count), np.eye(count)

    def sample(normals: Floats) -> tuple[Floats, Floats]:
        scores = mean + normals @ factor.T
        s, log_margins = margins.at(scores)
        log_copula = (scores**2 - normals**2).sum(axis=1) / 2 - np.log(factor.diagonal()).sum()
        return scores, log_likelihood(s) + log_half_cauchy(s, scale).sum(axis=1) - log_margins - log_copula

    normals = _normal_points(count, points // REPLICATES)
    for _ in range(MOST_REFITS):
        scores, logs = sample(normals[:2].reshape(-1, count))
        weights = sp.softmax(logs)
        if (effective := 1 / (weights @ weights)) > EFFICIENT * len(weights):
            break
        # Few effective points say little of many correlations.
        trust, mean = effective / (effective + 2 * count), weights @ scores
        covariance = trust * 1.2 * (weights * (scores - mean).T) @ (scores - mean) + (1 - trust) * factor @ factor.T
        factor = np.linalg.cholesky(covariance)
    logs = sample(normals.reshape(-1, count))[1].reshape(REPLICATES, -1)
    masses = np.exp(logs - logs.max()).mean(axis=1)
    error = STANDARD_ERRORS * masses.std(ddof=1) / masses.mean() / math.sqrt(REPLICATES)
    return Integral(float(logs.max() + math.log(masses.mean())), float(error))


class _Margins:
    """For each spread, a density that is a little wider than its posterior given typical values of the others."""

    def __init__(
        self, log_likelihood: Callable[[Floats], Floats], count: int, size: float, largest: float, scale: float
    ) -> None:
        low, high = -math.log(size) / 2 - 5, math.log(max(largest, scale)) + 5
        self.edges = np.arange(min(low, math.log(scale)) - 14, high + 6, FINE_STEP)
        fine, even = self.edges[1:] - FINE_STEP / 2, np.linspace(low, high, math.ceil((high - low) / SCAN_STEP))
        typical = np.full(count, even[log_likelihood(even[:, None].repeat(count, axis=1)).argmax()])
        nodes, inside, sweeps = np.tile(even, (count, 1)), np.clip(fine, low, high), []
        for _ in range(3):
            lines = np.where(np.eye(count, dtype=bool)[:, None], nodes[..., None], typical)
            profiles = log_likelihood(lines.reshape(-1, count)).reshape(count, -1)
            # Below its peak a profile falls exponentially, so a spline would overshoot unless it is of the log.
            depths = np.log(profiles.max(axis=1, keepdims=True) + DEPTH - profiles)
            logs = -np.exp([interpolate.CubicSpline(*line)(inside) for line in zip(nodes, depths, strict=True)])
            sweeps.append(masses := sp.softmax((logs + log_half_cauchy(fine, scale)) * (1 - 0.4 / math.sqrt(count)), 1))
            # The next sweep's nodes crowd where this one's mass is.
            typical = masses @ fine
            widths = 2 * np.sqrt(np.sum(masses * (fine - typical[:, None]) ** 2, axis=1)) + 0.2
            steps = np.linspace(np.arcsinh((low - typical) / widths), np.arcsinh((high - typical) / widths), len(even))
            nodes = (typical + widths * np.sinh(steps)).T
        # Two terms that can stand in for each other take turns from one sweep to the next.
        self.masses = (sweeps[-1] + sweeps[-2]) / 2

    def at(self, scores: Floats) -> tuple[Floats, Floats]:
        """The spreads that have these normal scores, and their log density."""
        levels, s, log_density = sp.ndtr(np.clip(scores, -7, 7)), np.empty(scores.shape), 0.0
        for j, masses in enumerate(self.masses):
            below = np.append(0, np.cumsum(masses))
            cells = np.searchsorted(below, levels[:, j]) - 1
            s[:, j] = self.edges[cells] + FINE_STEP * (levels[:, j] - below[cells]) / masses[cells]
            log_density += np.log(masses[cells] / FINE_STEP)
        return s, log_density


@lru_cache(maxsize=8)
def _normal_points(count: int, points: int) -> Floats:
    """Replicates x points x count. The seed is fixed, so that one input always gives one answer."""
    generator = np.random.default_rng(0)
    return sp.ndtri([np.vstack(list(sobol_blocks(count, points, generator))) for _ in range(REPLICATES)])
