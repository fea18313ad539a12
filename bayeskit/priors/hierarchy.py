"""Groups whose parameters come from one population, with that population integrated out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayeskit.arrays import BLOCK, Floats, Ints, distinct, quietly
from bayeskit.integrals import Locations, log_half_cauchy
from bayeskit.integrals.location import LogDensity
from bayeskit.priors.grid import Grid, grid_of
from bayeskit.priors.populations import Means, Population, Tallies
from bayeskit.resources import in_threads, slices
from bayeskit.sampling.discrete import GuideTable

MANY = 30  # groups, from which so much is known of the location that its nodes are always merged
ALIKE = 0.1  # log spreads this close merge, which moves a quantile by under a thousandth of an sd
# Spreads, in standard deviations of the location: as good as 0; too narrow for the nodes; wide enough for half of them.
NONE, SPIKY, SMOOTH = 0.15, 0.5, 1.5
NEGLIGIBLE = 1e-13


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A hyperprior, and the groups so far. As a `Mixing`, its rows are those groups and, last, a new one."""

    population: Population
    centre: Any  # the prior of the population's mean
    spread: float  # the median of the half-Cauchy prior of its spread
    tallies: Tallies

    @cached_property
    @quietly
    def grid(self) -> Grid:
        """The posterior of the hyperparameters. Its mass lacks the constant of `scores`."""

        def log_density(m: Floats, s: Floats) -> Floats:
            return self.scores(m, s) + self.population.log_prior(self.centre, m) + log_half_cauchy(s, self.spread)

        low, m, high = self.population.location(self.centre.ppf([0.3, 0.5, 0.7]))
        return grid_of(Locations(log_density, m, high - low, self.population.longest_step), math.log(self.spread))

    @cached_property
    def scores(self) -> LogDensity:
        """The log evidence under each population, less a constant."""
        return self.population.scorer(self.tallies, np.zeros(len(self.tallies.first), np.intp))

    @cached_property
    def points(self) -> tuple[Any, Floats]:
        """Many populations, with their posterior probabilities."""
        m, s, weights = self.grid.refined()
        return self.population.law(m, s), weights

    def nodes(self) -> tuple[Any, Floats]:
        """The fewer that the quadrature has."""
        kept = self.grid.weights > NEGLIGIBLE
        return self.population.law(self.grid.m[kept], self.grid.s[np.nonzero(kept)[0]]), self.grid.weights[
            kept
        ] / self.grid.weights[kept].sum()

    def average(self, value: Callable[[Any, Ints], Floats], rows: Ints) -> Floats:
        """The expected value of a function of each row's posterior, given the population."""
        return self._over_parts(value, rows, lambda values, weights: np.einsum("kn,k->n", values, weights))

    def log_average(self, log_value: Callable[[Any, Ints], Floats], rows: Ints) -> Floats:
        """The same in logs."""

        def combine(logs: Floats, weights: Floats) -> Floats:
            top = np.nan_to_num(logs.max(axis=0), posinf=0, neginf=0)
            return top + np.log(np.einsum("kn,k->n", np.exp(logs - top), weights))

        return self._over_parts(log_value, rows, combine)

    def typical(self, rows: Ints) -> Any:
        """Each row's posterior in the heaviest of its parts."""
        laws, weights = self._parts
        return laws[weights.argmax(), self._distinct[1][rows]]

    def draw(self, generator: np.random.Generator, n: int, rows: Ints) -> Any:
        """The posteriors of the rows under each of n draws of the population."""
        return self.population.updated(self.points[0][self.choose(generator, n), None], self._with_new.pick(rows))

    def choose(self, generator: np.random.Generator, n: int) -> Ints:
        """Draw positions among the `points`."""
        self._guide.write(generator, chosen := np.empty(n, np.intp))
        return chosen

    def alike(self, rows: Ints) -> Ints:
        """For each row, the one that stands for all that have its tallies."""
        examples, cases = self._distinct
        return examples[cases[rows]]

    @cached_property
    def _distinct(self) -> tuple[Ints, Ints]:
        return distinct(*self._with_new)

    @cached_property
    def _with_new(self) -> Tallies:
        return Tallies(*(np.append(column, 0) for column in self.tallies))

    @cached_property
    def _guide(self) -> GuideTable:
        return GuideTable(self.points[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.population, self.centre, self.spread, self.tallies)

    def _over_parts(self, value: Callable[[Any, Ints], Floats], rows: Ints, combine: Callable[..., Floats]) -> Floats:
        (laws, weights), cases = self._parts, self._distinct[1][rows]

        @quietly
        def evaluate(block: slice) -> Floats:
            return combine(value(laws[:, cases[block]], np.arange(block.start, block.stop)), weights)

        return np.concatenate(in_threads(evaluate, slices(len(rows), max(BLOCK // 4 // len(weights), 1))))

    @cached_property
    def _parts(self) -> tuple[Any, Floats]:
        """Each distinct row's posterior, as a mixture of conjugate laws (parts x rows), and the parts' weights."""
        nodes, weights, starts = self._runs_of_nodes()
        masses, sizes = np.add.reduceat(weights, starts), np.diff(starts, append=len(weights))
        shares, tallies = (weights / masses.repeat(sizes))[:, None], self._with_new.pick(self._distinct[0])

        @quietly
        def merge(block: slice) -> Floats:
            """The parameters of the law with each run's mean and variance."""
            laws = self.population.updated(nodes, tallies.pick(block))
            means = laws.mean()
            gaps = means - means[starts].repeat(sizes, axis=0)
            shift, square = (np.add.reduceat(shares * x, starts) for x in (gaps, laws.var() + gaps * gaps))
            merged = self.population.matching(means[starts] + shift, square - shift * shift, tallies.pick(block))
            return np.where(
                sizes[:, None] > 1, list(merged.parameters().values()), list(laws[starts].parameters().values())
            )

        parameters = np.concatenate(
            in_threads(merge, slices(len(tallies.first), max(BLOCK // len(weights), 8))), axis=-1
        )
        return self.population.conjugate(*parameters), masses / masses.sum()

    def _runs_of_nodes(self) -> tuple[Any, Floats, Ints]:
        """A column of populations, their weights, and where each run of them starts that may merge into one part.

        Merging the locations of one spread is exact for normals, all but exact among many groups, and exact as the
        spread goes to 0. There it is also needed, since the nodes would show as separate spikes.
        """
        grid, always = self.grid, len(self.tallies.first) >= MANY or isinstance(self.population, Means)
        relative = np.exp(grid.s) / grid.widths  # each spread, in standard deviations of the location
        is_skipped = (np.arange(grid.weights.shape[1]) % 2 == 1) & (
            always | ((relative > SMOOTH) & (grid.widths < 0.5))
        )[:, None]
        weights = np.where(is_skipped, 0, grid.weights * (1 + is_skipped.any(axis=1, keepdims=True)))
        spreads, locations = np.nonzero(weights > NEGLIGIBLE)
        s, weights, relative = grid.s[spreads], weights[spreads, locations], relative[spreads]
        bins = np.where(relative < NONE, -np.inf, np.round((s - s[weights.argmax()]) / ALIKE))
        is_start = (bins[1:] != bins[:-1]) | ((relative[1:] > SPIKY) & (not always))
        return (
            self.population.law(grid.m[spreads, locations, None], s[:, None]),
            weights,
            np.flatnonzero(np.append(True, is_start)),
        )
