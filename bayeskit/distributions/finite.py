"""A variable with finitely many values."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, Ints, total
from bayeskit.checks import by_outcome, frozen, real, simplex, single, vector
from bayeskit.distributions.base import Mass
from bayeskit.distributions.categorical import Categorical
from bayeskit.distributions.quantiles import TIE
from bayeskit.distributions.univariate import Univariate
from bayeskit.errors import BayeskitError
from bayeskit.functions import Function, UserFunction
from bayeskit.sampling.discrete import cumulative, search_rows


class Finite(Univariate, Mass):
    """One of some numbers, with the probabilities ``p``; by default all are equally likely, as on a die.

    ``values`` may also be a dict of probabilities by value. They are kept sorted, and equal ones are pooled. For
    outcomes that are not numbers, use `Categorical`.

    Examples
    --------
    >>> die = Finite([1, 2, 3, 4, 5, 6])
    >>> print(die.mean().round(9))
    3.5
    >>> die.map(lambda x: x % 2)
    Finite(values=[0, 1], p=[0.5, 0.5])
    """

    _ranks: ClassVar = {"p": 1}
    values: Floats
    p: Floats

    def __init__(self, values: ArrayLike | Mapping[float, float], p: ArrayLike | None = None) -> None:
        if isinstance(values, Mapping) and p is None:
            p = list(values.values())
            values = list(values)
        if isinstance(values, pd.Series) and p is None:
            raise BayeskitError("A Series could hold values or probabilities. Pass its .to_numpy() or its .to_dict().")
        given = single("values", vector("values", real("values", values)), rank=1)
        shares = np.full(len(given), 1 / len(given)) if p is None else simplex("p", by_outcome(p, values))
        if shares.shape[-1] != len(given):
            raise BayeskitError(f"There are {len(given)} values, but p has {shares.shape[-1]} probabilities.")
        order = np.argsort(given)
        distinct, starts = np.unique(given[order], return_index=True)
        self._store(p=frozen(np.add.reduceat(shares[..., order], starts, axis=-1)))
        is_whole = (np.floor(distinct) == distinct).all() and abs(distinct).max() < 2**53
        vars(self).update(values=frozen(distinct), dtype=np.int64 if is_whole else np.float64)

    def map(self, g: Function) -> "Finite":
        """The law of ``g(X)``: each value gets the probabilities of all its pre-images."""
        images, which = np.unique(UserFunction("g", g).finite(self.values, one_each=True), return_inverse=True)
        is_new = np.append(
            True, np.diff(images) > 4 * np.spacing(abs(images[1:])) * (images[1:] % 1 + images[:-1] % 1 > 0)
        )
        return Finite(images[is_new][np.cumsum(is_new) - 1][which], self.p)  # fractions that differ by rounding are one

    def mean(self) -> Floats:
        return self.p @ self.values

    def var(self) -> Floats:
        return total(self.p * (self.values - self.mean()[..., None]) ** 2)

    def parameters(self) -> dict[str, Any]:
        return {"values": self.values, "p": self.p}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy = super()._map(change)
        vars(copy).update(values=self.values, dtype=self.dtype)
        return copy

    def _expect(self, g: UserFunction) -> Floats:
        possible = self.p.reshape(-1, len(self.values)).any(axis=0)
        return np.tensordot(self.p[..., possible], g.finite(self.values[possible]), 1)[()]

    @cached_property
    def _positions(self) -> Categorical:
        return Categorical(self.p)

    @cached_property
    def _below(self) -> Floats:
        """For each position, and one past the last, the probability of the earlier ones."""
        return np.insert(cumulative(self.p), 0, 0, axis=-1)

    @cached_property
    def _from(self) -> Floats:
        """And of that and the later ones."""
        return np.insert(cumulative(self.p[..., ::-1]), 0, 0, axis=-1)[..., ::-1]

    def _rows(self) -> Ints:
        return np.arange(self.p[..., 0].size).reshape(self.batch_shape)

    def _look_up(self, table: Floats, x: Floats, positions: Any) -> Floats:
        return np.where(np.isnan(x), np.nan, table.reshape(-1, table.shape[-1])[self._rows(), positions])

    def _log_density(self, x: Floats) -> Floats:
        nearest = np.minimum(np.searchsorted(self.values, x), len(self.values) - 1)
        return np.log(self._look_up(self.p, x, nearest) * (self.values[nearest] == x))

    def _cdf(self, x: Floats) -> Floats:
        return self._look_up(self._below, x, np.searchsorted(self.values, x, side="right"))

    def _sf(self, x: Floats) -> Floats:
        return self._look_up(self._from, x, np.searchsorted(self.values, x, side="right"))

    def _ppf(self, q: Floats) -> Floats:
        return self._first_past(self._below[..., 1:], q * TIE)

    def _isf(self, q: Floats) -> Floats:
        return self._first_past(-self._from[..., 1:], np.nextafter(-np.minimum(q / TIE, TIE), -1))

    def _first_past(self, edges: Floats, levels: Floats) -> Floats:
        return self.values[search_rows(edges, *np.broadcast_arrays(self._rows(), levels))]

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        positions = np.empty(len(out), np.intp)
        if self.batch_shape:
            self._positions._draw_at(generator, positions, np.arange(len(out)))
        else:
            self._positions._draw(generator, positions)
        self.values.astype(self.dtype).take(positions, out=out, mode="clip")
