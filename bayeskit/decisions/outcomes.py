"""What arms are compared by, where that is a rising or falling function of a model's one parameter."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bayeskit.arrays import Array, Floats, quietly
from bayeskit.distributions import Mixture, PointMass
from bayeskit.distributions.univariate import Continuous
from bayeskit.sampling.streams import Seed

NEAR_ZERO = np.array([1e-100, 1e-200])  # where a density is the power that it starts as


@dataclass(frozen=True)
class Outcome:
    """A number for each arm, such as the mean of its response.

    Attributes
    ----------
    name
        What the result calls it.
    laws
        Its posteriors or, ``in_logs``, those of its log. Then it has no expected value, and a loss is a share.
    means
        For each arm a number that is finite, infinite or NaN as its posterior mean is, if that is costly.
    """

    name: Hashable
    laws: Any
    in_logs: bool = False
    means: Floats = None

    def __getitem__(self, arms: Any) -> "Outcome":
        return Outcome(self.name, self.laws[arms], self.in_logs, None if self.means is None else self.means[arms])

    def expected(self) -> Floats:
        """The `means`, or else the posterior means themselves."""
        return self.laws.mean() if self.means is None else self.means


class Map(NamedTuple):
    """A monotone function of a positive parameter, which near 0 goes as its ``power``."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    log_slope: Callable[[Floats], Floats]  # of the inverse
    power: float

    @classmethod
    def of_power(cls, power: float, factor: float, shift: float = 0.0) -> Self:
        """``shift + factor * x**power``."""
        return cls(
            lambda x: shift + factor * x**power,
            lambda y: (np.maximum(y - shift, 0) / factor) ** (1 / power),
            lambda y: (1 / power - 1) * np.log((y - shift) / factor) - math.log(abs(power) * factor),
            power,
        )

    @classmethod
    def of_odds_against(cls, factor: float) -> Self:
        """``factor * (1 - p) / p``."""
        return cls(
            lambda p: factor * (1 - p) / p,
            lambda y: np.minimum(factor / (factor + np.maximum(y, 0)), 1 - 2**-53),
            lambda y: math.log(factor) - 2 * np.log(factor + y),
            -1.0,
        )

    @quietly
    def outcome(self, name: str, posterior: Any, in_logs: bool = False) -> Outcome:
        """The outcome that is this function of the parameter."""
        return Outcome(name, self._of(posterior), in_logs, self._means(posterior))

    def _of(self, law: Any) -> Any:
        if isinstance(law, Mixture):
            return Mixture([self._of(part) for part in law.components], law.weights)
        return PointMass(self.forward(law.value)).marginals() if isinstance(law, PointMass) else Mapped(law, self)

    def _means(self, law: Any) -> Floats:
        if isinstance(law, Mixture):
            return sum(np.where(law.weights[..., i], self._means(part), 0) for i, part in enumerate(law.components))
        if isinstance(law, PointMass):
            return np.zeros(law.batch_shape)
        if self.power > 0:
            return law.mean()
        near, nearer = (law._log_density(np.full(law.batch_shape, x)) for x in NEAR_ZERO)
        order = 1 + (near - nearer) / math.log(NEAR_ZERO[0] / NEAR_ZERO[1])
        return np.where(order + self.power < 1e-6, np.inf, 0.0)


class Mapped(Continuous):
    """The distribution of a `Map` of another."""

    base: Any
    change: Map

    def __init__(self, base: Any, change: Map) -> None:
        vars(self).update(base=base, change=change, batch_shape=base.batch_shape)

    def mean(self) -> Floats:
        return self.base.expect(self.change.forward)

    def var(self) -> Floats:
        return self.base.expect(lambda x: self.change.forward(x) ** 2) - self.mean() ** 2

    def parameters(self) -> dict[str, Any]:
        return {"base": self.base}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        return type(self)(self.base._map(change), self.change)

    def _log_density(self, x: Floats) -> Floats:
        return self.base._log_density(self.change.inverse(x)) + self.change.log_slope(x)

    def _cdf(self, x: Floats) -> Floats:
        return (self.base._cdf if self.change.power > 0 else self.base._sf)(self.change.inverse(x))

    def _sf(self, x: Floats) -> Floats:
        return (self.base._sf if self.change.power > 0 else self.base._cdf)(self.change.inverse(x))

    def _ppf(self, q: Floats) -> Floats:
        return self.change.forward((self.base._ppf if self.change.power > 0 else self.base._isf)(q))

    def _isf(self, q: Floats) -> Floats:
        return self.change.forward((self.base._isf if self.change.power > 0 else self.base._ppf)(q))

    @quietly
    def _sample(self, shape: tuple[int, ...], rng: Seed) -> Array:
        # The base's draws may be joint, and one that underflows to 0 must stay comparable.
        draws: Array = np.minimum(self.change.forward(self.base._sample(shape, rng)), 1e150)
        return draws
