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
from bayeskit.special import LOG_2PI

IntervalKind: TypeAlias = Literal["equal-tailed", "hdi"]

TIE = 1 - 1e-13  # a cumulative probability that equals q on paper may fall short by rounding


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

    def _solve_quantile(self, q: Floats, low: Floats, high: Floats, upper: bool = False) -> Floats:
        """Invert a continuous `cdf` or, with ``upper``, `sf` between bounds on the quantile."""
        shape, laws, (q, low, high) = self._spread_over(q, low, high)
        tolerances: Any = {"xrtol": 1e-15, "fatol": 1e-15 * q.min(initial=1)}

        def excess(x: Floats, which: Floats) -> Floats:
            law = laws[which.astype(np.intp)]
            return (law._sf(x) if upper else law._cdf(x)) - q[which.astype(np.intp)]

        found = elementwise.find_root(excess, (low, high), args=(np.arange(len(q)),), tolerances=tolerances)
        # Where the bounds meet, rounding can put both on one side of q.
        nearer = np.where(abs(found.f_bracket[0]) <= abs(found.f_bracket[1]), *found.bracket)
        return np.where(found.success, found.x, np.where(np.isfinite(high - low), nearer, low + high)).reshape(shape)

    def _solve_from(self, q: Floats, x: Floats, low: Floats, upper: bool) -> Floats:
        """Newton's method on the normal score of the cdf, which is nearly linear, within a shrinking bracket."""
        x, low, high = np.clip(x, -1e300, 1e300), low.copy(), np.full(len(x), np.inf)
        open_, sign = np.arange(len(x)), -1 if upper else 1
        for attempt in range(200):
            laws, at = self[open_], x[open_]
            score = sp.ndtri(laws._sf(at) if upper else laws._cdf(at))
            excess = sign * (score - sp.ndtri(q[open_]))
            low[open_[excess <= 0]], high[open_[excess > 0]] = at[excess <= 0], at[excess > 0]
            moved = at - excess * np.exp(-(score**2 + LOG_2PI) / 2 - laws._log_density(at))
            below, above = low[open_], high[open_]
            middle = np.where(
                (below >= 0) & (above > 4 * below), np.sqrt(below + 1e-300) * np.sqrt(above), (below + above) / 2
            )
            stride = (1e-9 * abs(at) + 1e-100) * 8.0**attempt
            is_inside = (below <= moved) & (moved <= above) & (attempt % 6 < 5)
            x[open_] = np.select([is_inside, np.isfinite(middle)], [moved, middle], at - np.sign(excess) * stride)
            if not len(
                open_ := open_[~(is_inside & (abs(excess) < 1e-5)) & (x[open_] != at) & (above > 1e-299 + below)]
            ):
                break
        return x

    def _search_quantile(self, q: Floats, guess: Floats, upper: bool = False) -> Floats:
        """Invert the `cdf` or, with ``upper``, the `sf` of counts: gallop from a guess, then bisect."""
        shape, laws, (q, trial) = self._spread_over(q, np.round(guess))
        by_sf, level = upper | (q > 0.999), q / TIE if upper else np.where(q > 0.999, (1 - q) / TIE + 4e-16, q * TIE)
        below, reached, stride = np.full(len(q), -1.0), np.full(len(q), np.inf), 1.0
        open_ = np.arange(len(q))
        while len(open_):
            enough, high = np.empty(len(open_), bool), by_sf[open_]
            enough[high] = laws[open_[high]]._sf(trial[high]) <= level[open_[high]]
            enough[~high] = laws[open_[~high]]._cdf(trial[~high]) >= level[open_[~high]]
            reached[open_[enough]], below[open_[~enough]] = trial[enough], trial[~enough]
            middle = np.floor((below[open_] + reached[open_]) / 2)
            trial = np.where(enough, np.maximum(trial - stride, middle), np.minimum(trial + stride, middle))
            unsettled = (below[open_] < trial) & (trial < reached[open_])
            open_, trial, stride = open_[unsettled], trial[unsettled], 2 * stride
        return reached.reshape(shape)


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


class Symmetric(Continuous):
    """A bell-shaped law, whose shortest interval has equal tails."""

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        return self.interval(prob)
