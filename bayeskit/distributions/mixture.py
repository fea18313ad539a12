"""A weighted mixture of laws."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, anywhere, quietly
from bayeskit.checks import non_negative
from bayeskit.distributions import quantiles, scanning
from bayeskit.distributions.base import DensityOrMass, Distribution, common_shape
from bayeskit.distributions.categorical import Categorical
from bayeskit.distributions.finite import Finite
from bayeskit.distributions.foreign import adopted
from bayeskit.distributions.multivariate import Joint, MeanAndSpread
from bayeskit.distributions.point import PointMass
from bayeskit.distributions.univariate import IntervalKind, Solved, Univariate
from bayeskit.errors import BayeskitError
from bayeskit.functions import UserFunction
from bayeskit.sampling.discrete import cumulative
from bayeskit.special import proportions


class Mixture(Solved, DensityOrMass):
    """A draw from one of the ``components``, chosen in proportion to the ``weights`` (last axis).

    The components are all continuous, and then the mixture has a `pdf`, or all of counts, and then it has a `pmf`.
    Either kind may have point masses too. They may be SciPy's, and may be laws of like vectors or pairs.

    Examples
    --------
    >>> from bayeskit.distributions import Normal
    >>> print(Mixture([Normal(0, 1), Normal(4, 1)], weights=[3, 1]).mean())
    1.0
    """

    components: tuple[Any, ...]
    weights: Floats

    def __init__(self, components: Sequence[Any], weights: ArrayLike | None = None) -> None:
        laws = tuple(map(adopted, components)) if isinstance(components, list | tuple) else ()
        if not laws or not all(
            isinstance(law, Distribution) and not isinstance(law, Categorical | Finite) for law in laws
        ):
            raise BayeskitError(
                f"components must be a list of continuous laws or laws of counts, not {components!r:.80}."
            )
        shares = non_negative("weights", np.ones(len(laws)) if weights is None else weights)
        if len({law.dtype for law in laws if not isinstance(law, PointMass)}) > 1:
            raise BayeskitError("The components must be either all continuous or all of counts.")
        if len({(law.event_shape, isinstance(law, Joint) and type(law)) for law in laws}) > 1:
            raise BayeskitError("The components must all be laws of the same kind of thing, of the same size.")
        if len(labels := {law.labels for law in laws} - {None}) > 1:
            raise BayeskitError(f"The components must have the same labels in the same order, not {labels!r:.200}.")
        if shares.shape[-1:] != (len(laws),) or not shares.any(axis=-1).all():
            raise BayeskitError(f"There must be {len(laws)} weights, one for each component, and not all 0.")
        shapes = {f"component {i}": law.batch_shape for i, law in enumerate(laws)}
        batch = common_shape(shapes | {"weights": shares.shape[:-1]})
        shares = np.broadcast_to(proportions(shares), (*batch, len(laws)))
        self._assemble([law._broadcast(batch) for law in laws], shares, next(iter(labels), None))
        if self.dtype is np.int64 and any((law.value % 1).any() for _, law in self._atoms()):
            raise BayeskitError("Beside laws of counts, a point mass must be on a whole number.")

    def _assemble(self, components: Sequence[Any], weights: Floats, labels: Any) -> Self:
        dtype = np.int64 if any(law.dtype is np.int64 for law in components) else np.float64
        vars(self).update(components=tuple(components), weights=weights, batch_shape=weights.shape[:-1], dtype=dtype)
        vars(self).update(event_shape=components[0].event_shape, labels=labels)
        return self

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        components = [law._map(change) for law in self.components]
        return object.__new__(type(self))._assemble(components, change(self.weights, 1), self.labels)

    @property
    def n_components(self) -> int:
        return int(self.components[0].n_components)

    def parameters(self) -> dict[str, Any]:
        return {"components": self.components, "weights": self.weights}

    def marginals(self) -> Any:
        def mixed(*laws: Univariate) -> Mixture:
            return Mixture(
                laws, self.weights[(..., *[None] * (len(laws[0].batch_shape) - len(self.batch_shape)), slice(None))]
            )

        if not self.event_shape:
            return self
        parts = [law.marginals() for law in self.components]
        return MeanAndSpread(*map(mixed, *parts)) if isinstance(parts[0], tuple) else mixed(*parts)

    def mean(self) -> Any:
        return self._by_component(Mixture.mean) if self.event_shape else self._average(lambda law: law.mean())

    def var(self) -> Any:
        if self.event_shape:
            return self._by_component(Mixture.var)
        mean = self.mean()
        return np.where(np.isinf(mean), np.inf, self._average(lambda law: law.var() + (law.mean() - mean) ** 2))[()]

    def std(self) -> Any:
        return self._by_component(Mixture.std) if self.event_shape else super().std()

    def interval(self, prob: float = 0.95, kind: IntervalKind = "equal-tailed") -> Any:
        if self.event_shape:
            return self._by_component(lambda law: law.interval(prob, kind))
        return super().interval(prob, kind)

    def mode(self) -> Floats:
        """The value of highest density, or a point mass that outweighs all the rest."""
        if self.event_shape or self.dtype is np.int64:
            raise BayeskitError("Only a mixture of continuous laws of one number has a mode. Use each component's.")
        kept = [i for i, law in enumerate(self.components) if not isinstance(law, PointMass)]
        weights = self.weights[..., kept]
        found: Floats = (
            scanning.mode_of(Mixture([self.components[i] for i in kept], weights + 1e-300)) if kept else np.nan
        )
        heaviest = weights.sum(axis=-1)
        for weight, law in self._atoms():
            found, heaviest = np.where(weight > heaviest, law.value, found), np.maximum(weight, heaviest)
        return found[()]

    @quietly
    def _checked_log_density(self, x: Any, *rest: Any) -> Floats:
        """The log density at ``x`` or, for a law of pairs, at a mean and a variance."""
        if rest:
            return self._log_mixed([law.logpdf(x, *rest) for law in self.components])
        return super()._checked_log_density(x)

    def _is_discrete(self) -> bool:
        return all(hasattr(law, "pmf") for law in self.components)

    def _by_component(self, value: Callable[["Mixture"], Floats]) -> Any:
        laws = self.marginals()
        return MeanAndSpread(*map(value, laws)) if isinstance(laws, tuple) else value(laws)

    def _atoms(self) -> list[tuple[Floats, PointMass]]:
        return [(self.weights[..., i], law) for i, law in enumerate(self.components) if isinstance(law, PointMass)]

    def _present(self, draws: Array) -> Any:
        return self.components[0]._present(draws)

    @quietly
    def _average(self, value: Callable[[Univariate], Floats]) -> Floats:
        weighted = zip(np.moveaxis(self.weights, -1, 0), self.components, strict=True)
        return np.sum([np.where(weight > 0, weight * value(law), 0) for weight, law in weighted], axis=0)

    def _log_density(self, x: Floats) -> Floats:
        return self._log_mixed([law._log_density(x) for law in self.components])

    def _log_sf(self, x: Floats) -> Floats:
        return self._log_mixed([law._log_sf(x) for law in self.components])

    def _log_mixed(self, logs: list[Floats]) -> Floats:
        return np.logaddexp.reduce(np.stack(logs, axis=-1) + np.log(self.weights), axis=-1)

    def _cdf(self, x: Floats) -> Floats:
        return self._average(lambda law: law._cdf(x))

    def _quick_cdf(self, x: Floats) -> Floats:
        return self._average(lambda law: law._quick_cdf(x))

    def _sf(self, x: Floats) -> Floats:
        return self._average(lambda law: law._sf(x))

    def _quantile(self, q: Floats, upper: bool) -> Floats:
        # The mixture's quantile lies among those of the components that have any weight.
        own = np.stack([law._isf(q) if upper else law._ppf(q) for law in self.components], axis=-1)
        low = np.where(self.weights > 0, own, np.inf).min(axis=-1)
        high = np.where(self.weights > 0, own, -np.inf).max(axis=-1)
        if not anywhere((q > 0) & (q < 1)):
            inside: Floats = np.nan
        elif self.dtype is np.int64:
            inside = quantiles.of_counts(self, np.where(high < np.inf, q, 0.5), np.where(low < np.inf, low, 0), upper)
        else:
            inside = quantiles.between(self, q, low, high, upper)
            for _, atom in self._atoms():
                level, step = self._cdf(atom.value), sum(w * (law.value == atom.value) for w, law in self._atoms())
                inside = np.where(abs(level - step / 2 - abs(upper - q)) <= step / 2, atom.value, inside)
        return np.select([q == upper, q == 1 - upper], [low, high], inside)

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        return super()._shortest_interval(prob) if self.dtype is np.int64 else scanning.shortest_interval(self, prob)

    def _expect(self, g: UserFunction) -> Floats:
        return super()._expect(g) if self.event_shape else self._average(lambda law: law._expect(g))

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        chosen = (generator.random((len(out), 1)) >= cumulative(self.weights)).sum(axis=-1)
        for i, law in enumerate(self.components):
            if len(rows := np.flatnonzero(chosen == i)):
                draws = np.empty((len(rows), *self.event_shape), out.dtype)
                (law[rows] if self.batch_shape else law)._draw(generator, draws)
                out[rows] = draws
