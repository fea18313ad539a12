"""The Poisson distribution."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats
from bayeskit.checks import non_negative
from bayeskit.distributions.discrete import Discrete
from bayeskit.errors import BayeskitError
from bayeskit.lazy import sp, stats
from bayeskit.special import deviance, log_factorial_remainder, lower_gamma

# Above this rate, a normal with a term for skew is right to about 1e-10, while rounding spoils NumPy's rejection step.
NEARLY_NORMAL = 1e10
HUGE_COUNT = 1e15  # float64, in which counts are worked out, skips whole numbers from 9e15
RARELY = 0.01  # the probability with which a long tail may reach a huge count
HIGHEST_RATE = 9e18  # whose draws still fit in an int64


class MixedPoisson(Discrete):
    """A Poisson count, whose rate may itself be drawn."""

    @abstractmethod
    def _draw_rates(self, generator: np.random.Generator, n: int) -> Array:
        """The rate for each of n draws."""

    def _draw_directly(self, generator: np.random.Generator, n: int) -> Array:
        rates = np.fmin(self._draw_rates(generator, n), HIGHEST_RATE)
        if not (is_large := rates > NEARLY_NORMAL).any():
            return generator.poisson(rates)
        if (is_huge := rates >= HUGE_COUNT).any():
            (self._pick(np.flatnonzero(is_huge)) if self.batch_shape else self)._require_rarely_huge()
        counts, large = generator.poisson(np.where(is_large, 0, rates)), rates[is_large]
        z = generator.standard_normal(len(large))
        counts[is_large] = np.rint(large + np.sqrt(large) * z + (z * z - 1) / 6)  # the Cornish-Fisher expansion
        return counts

    def _require_rarely_huge(self) -> None:
        if not (share := np.max(self.sf(HUGE_COUNT))) <= RARELY:
            raise BayeskitError(
                f"Counts over {HUGE_COUNT:.0e} are too large to draw, and {share:.0%} of this {type(self).__name__}'s "
                "would be. Count in larger units or, if a long tail is the cause, use more data or a firmer prior."
            )


class Poisson(MixedPoisson):
    """The number of independent events, of which ``rate`` are expected.

    Examples
    --------
    >>> print(Poisson(rate=2).pmf(0).round(4))
    0.1353
    """

    _ranks: ClassVar = {"rate": 0}
    rate: Floats

    def __init__(self, rate: ArrayLike) -> None:
        self._store(rate=non_negative("rate", rate))

    def mean(self) -> Floats:
        return self.rate

    def var(self) -> Floats:
        return self.rate

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.poisson(self.rate)

    def _log_probability(self, k: Floats) -> Floats:
        return -deviance(k, self.rate) - log_factorial_remainder(k)

    def _tail(self, k: Floats, upper: bool) -> Floats:
        return lower_gamma(k + 1, self.rate) if upper else sp.gammaincc(k + 1, self.rate)

    def _draw_rates(self, generator: np.random.Generator, n: int) -> Array:
        return np.broadcast_to(self.rate, n)
