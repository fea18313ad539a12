"""What the multivariate normal and Student-t share: laws of some components, alone or given the others."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayeskit.arrays import Floats
from bayeskit.checks import real
from bayeskit.distributions.base import Density, common_shape
from bayeskit.distributions.multivariate import Factored, Multivariate
from bayeskit.errors import BayeskitError, UnknownKeyError
from bayeskit.statistics.linalg import multiply, solve_lower, upper_root


class Elliptical(Factored, Multivariate, Density):
    """The law of a centre plus `factor` times a vector that has no preferred direction."""

    @abstractmethod
    def mode(self) -> Floats:
        """The vector of highest density."""

    @abstractmethod
    def _rest(self, centre: Floats, factor: Floats, scores: Floats) -> Self:
        """The law of what is left, once other components are known to have these standardised values."""

    def marginal(self, indices: Any) -> Any:
        """The law of a list of components, or of one, given by label or by position."""
        if not isinstance(indices, list | tuple | range | np.ndarray | pd.Index):
            return self.marginals()[..., self._positions([indices])[0]]
        kept = self._positions(indices)
        return self._part(kept, self.mode()[..., kept], self._factor_of(kept), np.zeros(0))

    def conditional(self, known: Mapping[Any, ArrayLike]) -> Self:
        """The law of the other components, given a dict of the values of some, by label or by position."""
        if not isinstance(known, Mapping | pd.Series):
            raise BayeskitError(f"conditional takes a dict of values by component, such as {{0: 1.5}}, not {known!r}.")
        if not len(known):
            return self
        given, values = (
            self._positions(list(known.keys())),
            {f"{key!r}": real(f"{key!r}", x) for key, x in known.items()},
        )
        common_shape({"the batch": self.batch_shape, **{key: x.shape for key, x in values.items()}})
        if not (rest := [i for i in range(self.event_shape[0]) if i not in given]):
            raise BayeskitError("Every component is given, so none is left to have a law.")
        # With the given components first, the factor's blocks are the regression on them and what it leaves.
        factor, k = self._factor_of(given + rest), len(given)
        gaps = np.stack(np.broadcast_arrays(*values.values()), axis=-1) - self.mode()[..., given]
        scores = solve_lower(factor[..., :k, :k], gaps)
        centre = self.mode()[..., rest] + multiply(factor[..., k:, :k], scores)
        return self._part(rest, centre, factor[..., k:, k:], scores)

    def _positions(self, keys: Iterable[Any]) -> list[int]:
        size, positions = self.event_shape[0], []
        by_label = {label: i for i, label in enumerate(self.labels or ())}
        for key in keys:
            if pd.api.types.is_hashable(key) and key in by_label:
                positions.append(by_label[key])
            elif pd.api.types.is_integer(key) and -size <= key < size:
                positions.append(int(key) % size)
            else:
                raise UnknownKeyError(f"There is no component {key!r} among {self.labels or range(size)!r:.200}.")
        if not 0 < len(set(positions)) == len(positions):
            raise BayeskitError(f"Name at least one component, and each only once, not {keys!r:.80}.")
        return positions

    def _factor_of(self, positions: list[int]) -> Floats:
        return upper_root(self.factor[..., positions, :].mT).mT

    def _part(self, kept: list[int], centre: Floats, factor: Floats, scores: Floats) -> Self:
        labels = None if self.labels is None else tuple(self.labels[i] for i in kept)
        return self._rest(centre, factor, scores).with_labels(labels)
