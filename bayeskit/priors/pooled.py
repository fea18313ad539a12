"""Partial pooling, as a prior and a posterior."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayeskit.arrays import BLOCK, Floats, Ints, quietly
from bayeskit.distributions.averaged import Averaged
from bayeskit.family import Family
from bayeskit.lazy import sp
from bayeskit.priors.base import Update
from bayeskit.priors.hierarchy import Hierarchy
from bayeskit.priors.populations import POPULATIONS, Population, Tallies
from bayeskit.resources import in_threads, slices
from bayeskit.sampling.streams import Seed, draw_blocks
from bayeskit.statistics import Statistic


class Pooled(Averaged):
    """The parameter of each of some groups of a hierarchy. Summaries are of each on its own, and draws are joint.

    Attributes
    ----------
    centre
        The prior of the population's mean.
    spread
        The median of the half-Cauchy prior of its spread.
    """

    mixing: Hierarchy

    def __init__(self, hierarchy: Hierarchy, rows: Floats = -1) -> None:
        super().__init__(hierarchy, np.asarray(rows), _itself, {})

    @property
    def dtype(self) -> Any:
        return np.float64

    @property
    def population(self) -> Population:
        """The family of the population."""
        return self.mixing.population

    @property
    def centre(self) -> Any:
        return self.mixing.centre

    @property
    def spread(self) -> float:
        return self.mixing.spread

    def new_group(self, without: Any = ()) -> "Pooled":
        """The law of a group with no rows, given all the groups but those at these positions."""
        if np.size(without) == 0:
            return Pooled(self.mixing)
        return Pooled(replace(self.mixing, tallies=Tallies(*(np.delete(x, without) for x in self.mixing.tallies))))

    def sample_populations(self, draws: int, rng: Seed = None) -> Any:
        """The populations behind the draws that `sample` makes from the same seed."""
        chosen = draw_blocks(
            lambda generator, block: self.mixing.choose(generator, block.stop - block.start), self._blocks(draws), rng
        )
        return self.mixing.points[0][np.concatenate([np.empty(0, np.intp), *chosen])]

    def parameters(self) -> dict[str, Any]:
        return {"centre": self.centre, "spread": self.spread, "given_groups": len(self.mixing.tallies.first)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pooled) or not super().__eq__(other):
            return False
        return all(map(np.array_equal, (self.rows, *self.mixing.tallies), (other.rows, *other.mixing.tallies)))

    __hash__ = Averaged.__hash__

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        return type(self)(self.mixing, change(self.rows, 0))


def _itself(law: Any) -> Any:
    return law


def _tallies(family: Family[Any, Any], statistic: Statistic) -> Tallies:
    population = POPULATIONS[family.conjugate]
    return population.tallies(family.posterior(population.blank, statistic))


def hyperprior(family: Family[Any, Any], statistic: Statistic) -> Pooled:
    """The prior that "hierarchical" stands for. It takes its scale from the rows, and has yet to learn from them."""
    population, tallies = POPULATIONS[family.conjugate], _tallies(family, statistic)
    return Pooled(Hierarchy(population, *population.hyperprior(tallies), tallies.pick(slice(0))))


class Hierarchical(Update):
    """The groups join those that the prior has already learnt from."""

    prior: Pooled

    def posterior(self) -> Pooled:
        rows = len(self.prior.mixing.tallies.first) + np.arange(np.size(self.statistic.n))
        return Pooled(self._joint, rows.reshape(np.shape(self.statistic.n)))

    def log_evidence(self) -> float:
        earlier, grid = self.prior.mixing, self._joint.grid
        spread, location = np.unravel_index(grid.weights.argmax(), grid.weights.shape)
        m, s = grid.m[spread, location], grid.s[spread]
        exact = np.sum(self.family.log_evidence(earlier.population.law(m, s), self.statistic))
        node = np.full((1, 1, 1), m), np.full((1, 1), s)
        constant = exact - (self._joint.scores(*node) - earlier.scores(*node)).item()
        return float(constant + grid.log_mass - (earlier.grid.log_mass if len(earlier.tallies.first) else 0))

    def errors(self) -> Floats:
        return self._joint.grid.error + (self.prior.mixing.grid.error if len(self.prior.mixing.tallies.first) else 0)

    def log_predictives(self, without: Statistic, groups: Ints, log_density: Callable[[Any], Floats]) -> Floats:
        return self._taken_out(without, groups, lambda laws, logs, block: -sp.logsumexp(logs, axis=0))

    def average_without(self, without: Statistic, groups: Ints, value: Callable[[Any, slice], Floats]) -> Floats:
        def average(laws: Any, logs: Floats, block: slice) -> Floats:
            return np.einsum(
                "kn,kn...->n...", sp.softmax(logs, axis=0), value(self.family.posterior(laws, without[block]), block)
            )

        return self._taken_out(without, groups, average)

    def _taken_out(self, without: Statistic, groups: Ints, combine: Callable[[Any, Floats, slice], Floats]) -> Floats:
        """Dividing each population's probability by its likelihood of some rows takes them out again."""
        (laws, weights), whole = self._joint.nodes(), self.statistic.as_groups()
        laws, weights = laws[weights > 1e-9, None], weights[weights > 1e-9, None]

        @quietly
        def evaluate(block: slice) -> Floats:
            logs = self.family.log_evidence(laws, without[block]) - self.family.log_evidence(laws, whole[groups[block]])
            return combine(laws, logs + np.log(weights), block)

        return np.concatenate(in_threads(evaluate, slices(len(groups), max(BLOCK // len(weights), 1))))

    @cached_property
    def _joint(self) -> Hierarchy:
        both = map(np.append, self.prior.mixing.tallies, _tallies(self.family, self.statistic))
        return replace(self.prior.mixing, tallies=Tallies(*both))
