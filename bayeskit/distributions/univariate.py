"""What laws of one number have beyond the common contract: cumulative probabilities, quantiles and intervals."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from bayeskit.arrays import Array, Floats, quietly, spread
from bayeskit.checks import coverage, floats, probability
from bayeskit.distributions.base import Density, Distribution
from bayeskit.distributions.expectation import over_quantiles
from bayeskit.errors import BayeskitError
from bayeskit.functions import UserFunction
from bayeskit.lazy import elementwise, sp

IntervalKind: TypeAlias = Literal["equal-tailed", "hdi"]


class Univariate(Distribution):
    """The law of one number."""

    @abstractmethod
    def _cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _sf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _ppf(self, q: Floats) -> Floats: ...

    @abstractmethod
    def _isf(self, q: Floats) -> Floats: ...

    def cdf(self, x: Any) -> Floats:
        """The probability of ``x`` or less."""
        return self._evaluate(self._cdf, floats("x", x))

    def sf(self, x: Any) -> Floats:
        """The probability of more than ``x``. In the upper tail it keeps the digits that ``1 - cdf`` loses."""
        return self._evaluate(self._sf, floats("x", x))

    def logsf(self, x: Any) -> Floats:
        """The log of `sf`: the log likelihood of a value that is censored at ``x``."""
        return self._evaluate(self._log_sf, floats("x", x))

    def ppf(self, q: Any) -> Floats:
        """The quantile: the smallest value whose `cdf` reaches ``q``."""
        return self._evaluate(self._ppf, probability("q", q))

    def isf(self, q: Any) -> Floats:
        """The smallest value whose `sf` is ``q`` or less. It keeps the digits that ``ppf(1 - q)`` loses."""
        return self._evaluate(self._isf, probability("q", q))

    def median(self) -> Floats:
        """The quantile at one half."""
        return self.ppf(0.5)

    def interval(self, prob: float = 0.95, kind: IntervalKind = "equal-tailed") -> tuple[Floats, Floats]:
        """The ends of an interval that holds ``prob``: with equal tails or, for ``kind="hdi"``, the shortest."""
        prob = coverage(prob)
        if kind == "hdi":
            return self._shortest_interval(prob)
        if kind != "equal-tailed":
            raise BayeskitError(f"kind must be 'equal-tailed' or 'hdi', not {kind!r}.")
        return self.ppf((1 - prob) / 2), self.ppf((1 + prob) / 2)

    def marginals(self) -> Self:
        """The law of each component, which for one number is the law itself."""
        return self

    def _quick_cdf(self, x: Floats) -> Floats:
        """The cdf, perhaps without the digits of a thin tail."""
        return self._cdf(x)

    def _log_sf(self, x: Floats) -> Floats:
        return np.log(self._sf(x))

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        raise BayeskitError(f"kind='hdi' needs a density, which {type(self).__name__} does not have.")

    @quietly
    def _evaluate(self, function: Callable[[Floats], Floats], argument: Floats) -> Floats:
        if self.event_shape:
            raise BayeskitError("Only a law of one number has a cdf and quantiles. Use the marginals().")
        self._require_broadcast(argument.shape)
        return function(argument)[()]

    def _spread_over(self, *arguments: Floats) -> tuple[tuple[int, ...], Self, list[Floats]]:
        """Broadcast the laws and the arguments together: their shape, and each of them flat."""
        shape = np.broadcast_shapes(self.batch_shape, *map(np.shape, arguments))
        return shape, self._broadcast(shape)._flatten(), [spread(argument, shape) for argument in arguments]


class Continuous(Univariate, Density):
    """The law of one number, with a density. Unless it has a better way, it is drawn by inversion."""

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:] = self._ppf(generator.random(len(out)))

    def _expect(self, g: UserFunction) -> Floats:
        return over_quantiles(g, self._at_score, self.batch_shape)

    def _at_score(self, z: Floats) -> Floats:
        """The quantile that has the tails of a standard normal z."""
        tail = sp.ndtr(-abs(z))
        return np.where(z < 0, self._ppf(np.where(z < 0, tail, 0.5)), self._isf(np.where(z < 0, 0.5, tail)))

    @quietly
    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        # The shortest interval has ends of equal density, or else one end on the edge of the support.
        laws, slack = self._flatten(), 1 - prob

        def imbalance(below: Floats, which: Floats) -> Floats:
            law = laws[which.astype(np.intp)]
            return np.arctan(law._log_density(law._ppf(below)) - law._log_density(law._ppf(below + prob)))

        which = np.arange(laws.batch_shape[0])
        margins = slack * 1e-12, slack * (1 - 1e-12)
        balanced = elementwise.find_root(imbalance, margins, args=(which,), tolerances={"xrtol": 1e-12})
        below = np.stack(np.broadcast_arrays(np.where(balanced.success, balanced.x, slack / 2), 0, slack, *margins))
        lower, upper = laws._ppf(below), laws._ppf(np.minimum(below + prob, 1))
        width = np.nan_to_num(upper - lower, nan=np.inf)
        best = np.argmax(width <= width.min(axis=0) * (1 + 1e-9), axis=0), which
        return lower[best].reshape(self.batch_shape)[()], upper[best].reshape(self.batch_shape)[()]


class Solved(Univariate):
    """A law whose quantiles are found by solving, from either tail."""

    @abstractmethod
    def _quantile(self, q: Floats, upper: bool) -> Floats: ...

    def _ppf(self, q: Floats) -> Floats:
        return self._quantile(q, upper=False)

    def _isf(self, q: Floats) -> Floats:
        return self._quantile(q, upper=True)


class Symmetric(Continuous):
    """A bell-shaped law, whose shortest interval has equal tails."""

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        return self.interval(prob)
