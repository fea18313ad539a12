"""A law whose parameters are themselves uncertain, averaged over them numerically."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self

import numpy as np

from bayeskit.arrays import Array, Floats, Ints, evaluate_once, quietly
from bayeskit.distributions import quantiles, scanning
from bayeskit.distributions.base import DensityOrMass, common_shape
from bayeskit.distributions.expectation import over_counts
from bayeskit.distributions.univariate import Continuous, Solved, Univariate
from bayeskit.functions import UserFunction
from bayeskit.resources import slices
from bayeskit.sampling.streams import DRAW_BLOCK, Seed, allocate, draw_blocks


class Mixing(Protocol):
    """Rows of uncertain things. A function gets them on its first axis, and positions in ``rows`` for its last."""

    def average(self, value: Callable[[Any, Ints], Floats], rows: Ints) -> Floats:
        """The expected value of a function."""

    def log_average(self, log_value: Callable[[Any, Ints], Floats], rows: Ints) -> Floats:
        """The same in logs, for a positive function."""

    def typical(self, rows: Ints) -> Any:
        """One likely thing for each row."""

    def alike(self, rows: Ints) -> Ints:
        """For each row, one that stands for all that have its law."""

    def draw(self, generator: np.random.Generator, n: int, rows: Ints) -> Any:
        """n joint draws of the rows."""


class Averaged(Solved, DensityOrMass):
    """A draw from ``law_given(thing, **extras)``, for a thing that is drawn from a row of ``mixing``.

    It is the predictive under a truncated, numeric or hierarchical prior.
    """

    mixing: Mixing
    rows: Ints
    law_given: Callable[..., Any]
    extras: Mapping[str, Floats]

    def __init__(self, mixing: Mixing, rows: Ints, law_given: Callable[..., Any], extras: Mapping[str, Floats]) -> None:
        batch = common_shape({"the groups": np.shape(rows), **{name: np.shape(x) for name, x in extras.items()}})
        vars(self).update(mixing=mixing, rows=np.broadcast_to(rows, batch), law_given=law_given, batch_shape=batch)
        vars(self)["extras"] = {name: np.broadcast_to(values, batch) for name, values in extras.items()}

    @property
    def dtype(self) -> Any:
        return self._flatten()[:0]._typical().dtype

    def mean(self) -> Floats:
        return self._through(self.mixing.average, lambda law: law.mean())

    @quietly
    def var(self) -> Floats:
        mean = self.mean()
        spread = self._through(self.mixing.log_average, lambda law, m: np.log(law.var() + (law.mean() - m) ** 2), mean)
        return np.where(np.isfinite(mean), np.exp(spread), abs(mean))[()]

    def mode(self) -> Floats:
        """The value of highest density."""
        return scanning.mode_of(self)

    def parameters(self) -> dict[str, Any]:
        return {"median": self.median(), **self.extras}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy, extras = object.__new__(type(self)), {name: change(x, 0) for name, x in self.extras.items()}
        Averaged.__init__(copy, self.mixing, change(self.rows, 0), self.law_given, extras)
        return copy

    def _typical(self) -> Any:
        return self.law_given(self.mixing.typical(self.rows), **self.extras)

    def _through(self, average: Callable[..., Floats], value: Callable[..., Floats], *arguments: Floats) -> Floats:
        """Average ``value(law, *arguments)``, once for each distinct case."""

        def evaluate(rows: Ints, *columns: Floats) -> Floats:
            def at(given: Any, which: Ints) -> Floats:
                picked = [column[which] for column in columns]
                law = self.law_given(given, **dict(zip(self.extras, picked, strict=False)))
                return value(law, *picked[len(self.extras) :])

            return average(at, rows)

        return evaluate_once(evaluate, self.mixing.alike(self.rows), *self.extras.values(), *arguments, block=2**62)

    def _log_density(self, x: Floats) -> Floats:
        return self._through(self.mixing.log_average, lambda law, x: law._log_density(x), x) + 0 * np.sign(x)

    def _cdf(self, x: Floats) -> Floats:
        logs = self._through(self.mixing.log_average, lambda law, x: np.log(law._cdf(x)), x)
        return np.exp(np.minimum(logs, 0)) + 0 * np.sign(x)

    def _log_sf(self, x: Floats) -> Floats:
        return np.minimum(self._through(self.mixing.log_average, lambda law, x: law._log_sf(x), x), 0) + 0 * np.sign(x)

    def _sf(self, x: Floats) -> Floats:
        return np.exp(self._log_sf(x))

    def _quantile(self, q: Floats, upper: bool) -> Floats:
        def solve(rows: Ints, q: Floats, *extras: Floats) -> Floats:
            laws = Averaged(self.mixing, rows, self.law_given, dict(zip(self.extras, extras, strict=True)))
            inside, (low, high) = (q > 0) & (q < 1), laws._typical()._ppf(np.array([[0.0], [1]]))
            found, own, level = low.copy(), laws[inside], q[inside]
            if inside.any():
                guess = (own._typical()._isf if upper else own._typical()._ppf)(level)
                if own.dtype is np.int64:
                    found[inside] = quantiles.of_counts(own, level, guess, upper)
                else:
                    found[inside] = quantiles.from_guess(own, level, guess, low[inside], upper)
            if (q == 1 - upper).any():  # the top of the support may depend on the thing
                found = np.where(q == 1 - upper, np.where(laws._sf(high) > 0, np.inf, high), found)
            return found

        return evaluate_once(solve, self.mixing.alike(self.rows), q, *self.extras.values(), block=2**62)

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        kind: Any = Univariate if self.dtype is np.int64 else Continuous
        lower, upper = kind._shortest_interval(self, prob)
        return lower, upper

    def _expect(self, g: UserFunction) -> Floats:
        return over_counts(g, self) if self.dtype is np.int64 else super()._expect(g)

    def _sample(self, shape: tuple[int, ...], rng: Seed) -> Array:
        # A draw is of the whole batch, whose laws may share a part of their things.
        draws, laws = allocate(shape + self.batch_shape, self.dtype), self._flatten()
        out = draws.reshape(math.prod(shape), len(laws.rows))
        draw_blocks(lambda generator, block: laws._draw(generator, out[block].reshape(-1)), self._blocks(len(out)), rng)
        return draws

    def _blocks(self, draws: int) -> list[slice]:
        return slices(draws, max(DRAW_BLOCK // max(self.rows.size, 1), 1))

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        if len(out):
            given = self.mixing.draw(generator, len(out) // self.rows.size, self.rows.reshape(-1))
            self.law_given(given, **self.extras)._flatten()._draw(generator, out)
