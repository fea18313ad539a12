"""What laws of a count share."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from bayeskit.arrays import Array, Floats, anywhere
from bayeskit.distributions import quantiles
from bayeskit.distributions.base import Mass
from bayeskit.distributions.expectation import over_counts
from bayeskit.distributions.univariate import Solved
from bayeskit.functions import UserFunction
from bayeskit.lazy import sp
from bayeskit.sampling.discrete import GuideTable

NEVER_DRAWN = 1e-18  # a tail that a table of outcomes may leave out
DRAWS_PER_OUTCOME = 8  # from which a table repays its cost


class Discrete(Solved, Mass):
    """The law of a count. Many draws of one law are made by inversion, through a guide table."""

    @abstractmethod
    def _log_probability(self, k: Floats) -> Floats:
        """The log probability of whole numbers from 0 to the largest."""

    @abstractmethod
    def _tail(self, k: Floats, upper: bool) -> Floats:
        """The probability of more than k, or of k or fewer, for whole numbers from 0 to below the largest."""

    @abstractmethod
    def _draw_directly(self, generator: np.random.Generator, n: int) -> Array:
        """n draws, without a table."""

    def _largest(self) -> Floats:
        return np.inf

    def _log_density(self, x: Floats) -> Floats:
        invalid = (x < 0) | (x > self._largest()) | (np.floor(x) - x != 0)
        if not anywhere(invalid):
            return self._log_probability(x)
        return np.where(invalid, -np.inf + 0 * np.sign(x), self._log_probability(np.where(invalid, 0.0, x)))

    def _cdf(self, x: Floats) -> Floats:
        return self._any_tail(x, upper=False)

    def _sf(self, x: Floats) -> Floats:
        return self._any_tail(x, upper=True)

    def _any_tail(self, x: Floats, upper: bool) -> Floats:
        shape, laws, (x,) = self._spread_over(x)
        result = np.where(np.isnan(x), np.nan, (x < 0) == upper)
        inside = (x >= 0) & (x < laws._largest())
        result[inside] = laws[inside]._tail(np.floor(x[inside]), upper)
        return result.reshape(shape)

    def _quantile(self, q: Floats, upper: bool) -> Floats:
        at_top, mean = q == 1 - upper, self.mean()
        q = np.where(at_top, 0.5, q)
        guess = np.nan_to_num(mean + self.std() * sp.ndtri(q) * (-1 if upper else 1), posinf=0)
        found = quantiles.of_counts(self, q, np.clip(guess, 0, self._largest()), upper)
        return np.where(at_top & (mean > 0), self._largest(), found)

    def _expect(self, g: UserFunction) -> Floats:
        return over_counts(g, self)

    @cached_property
    def _last_drawn(self) -> Floats:
        """A bound on the draws, or infinity if no table could hold them."""
        bounds = np.minimum(2.0 ** np.arange(15), self._largest())
        return bounds.min(initial=np.inf, where=self.sf(bounds) < NEVER_DRAWN)

    @cached_property
    def _guide(self) -> GuideTable:
        return GuideTable(self.pmf(np.arange(self._last_drawn + 1)))

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        if not self.batch_shape and len(out) > 2**12 and DRAWS_PER_OUTCOME * self._last_drawn <= len(out):
            self._guide.write(generator, out)
        else:
            out[:] = self._draw_directly(generator, len(out))
