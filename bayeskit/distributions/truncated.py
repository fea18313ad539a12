"""A continuous law, restricted to an interval."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import FEW, Floats, Ints, distinct, quietly
from bayeskit.checks import floats
from bayeskit.distributions.base import common_shape
from bayeskit.distributions.foreign import adopted
from bayeskit.distributions.tabulated import SCORES, Densities, Tabulated
from bayeskit.distributions.transformed import Transformed
from bayeskit.distributions.univariate import Continuous
from bayeskit.errors import BayeskitError


class Truncated(Tabulated):
    """The law of ``base``, given that it lies from ``low`` to ``high``. That may be far out in its tail.

    Examples
    --------
    >>> from bayeskit.distributions import Normal
    >>> print(Truncated(Normal(0, 1), low=100).mean().round(6))
    100.009998
    """

    base: Continuous
    low: Floats
    high: Floats

    @quietly
    def __init__(self, base: Any, low: ArrayLike | None = None, high: ArrayLike | None = None) -> None:
        law = adopted(base)
        if not isinstance(law, Continuous) or law.event_shape:
            cure = " Truncate each of its components." * hasattr(law, "weights")
            raise BayeskitError(f"base must be a continuous law of one number, not {base!r:.80}.{cure}")
        ends = floats("low", -np.inf if low is None else low), floats("high", np.inf if high is None else high)
        common_shape({"base": law.batch_shape, "low": ends[0].shape, "high": ends[1].shape})
        shape, laws, (lows, highs) = law._spread_over(*ends)
        inner = np.maximum(lows, laws._ppf(np.float64(0))), np.minimum(highs, laws._ppf(np.float64(1)))
        if not (inner[0] < inner[1]).all():
            raise BayeskitError(f"{law!r:.80} has no probability from {low!r:.40} to {high!r:.40}.")
        examples = which = np.arange(len(lows))
        if len(lows) > FEW and set(getattr(laws, "_ranks", {}).values()) == {0}:
            examples, which = distinct(*laws.parameters().values(), lows, highs)  # groups of counts repeat
        laws, lowest, highest = laws[examples], inner[0][examples], inner[1][examples]
        densities = Densities(partial(_log_height, laws), lowest, highest, partial(laws._at_score, SCORES[:, None]))
        super().__init__(densities, which.reshape(shape))
        vars(self).update(base=law._broadcast(shape), low=lows.reshape(shape)[()], high=highs.reshape(shape)[()])

    def mean(self) -> Floats:
        return super().mean() + self._divergence(1)

    def var(self) -> Floats:
        return super().var() + self._divergence(2)

    def _divergence(self, power: int) -> Floats:
        """0, or a moment that is not finite. Rounding hides that, by cutting the tails off a `Transformed` density."""
        if not isinstance(self.base, Transformed) or np.isfinite([self.low, self.high]).all():
            return 0.0
        moment = self.base.expect(lambda y: np.where((self.low <= y) & (y <= self.high), y**power, 0))
        return np.where(np.isfinite(moment), 0, moment)[()]

    @quietly
    def log_mass(self) -> Floats:
        """The log of the probability that ``base`` gives the interval."""
        below, above = self.base.cdf(self.high), self.base.sf(self.low)
        mass = np.where(below < above, below - self.base.cdf(self.low), above - self.base.sf(self.high))
        has_digits = mass > np.maximum(1e-250, 1e-3 * np.minimum(below, above))
        return (
            np.log(mass)
            if has_digits.all()
            else np.where(has_digits, np.log(mass), self.densities.integrals.logs[self.rows])
        )[()]

    def parameters(self) -> dict[str, Any]:
        return {"base": self.base, "low": self.low, "high": self.high}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy = super()._map(change)
        vars(copy).update(base=self.base._map(change), low=change(self.low, 0), high=change(self.high, 0))
        return copy


def _log_height(laws: Continuous, x: Floats, rows: Ints) -> Floats:
    return laws[rows]._log_density(x)
