"""The law of a function of a random variable, by change of variables."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, quietly
from bayeskit.checks import real
from bayeskit.distributions import quantiles
from bayeskit.distributions.change import ChangeOfVariables
from bayeskit.distributions.independent import Independent
from bayeskit.distributions.multivariate_normal import MultivariateNormal
from bayeskit.distributions.univariate import Continuous, Solved
from bayeskit.errors import BayeskitError
from bayeskit.functions import Function, UserFunction
from bayeskit.lazy import elementwise

PROBES = np.linspace(-4.01, 3.99, 201)  # normal scores, which miss the centre, where maps often turn or jump


class Transformed(Solved, Continuous):
    """The law of ``Y = forward(X)``. Its density at y sums ``base.pdf(x) |dx/dy|`` over the x that map to y.

    Parameters
    ----------
    base
        The law of X: a continuous law of one number, a `MultivariateNormal`, or a list of independent laws.
    forward
        A vectorised function. For a vector it returns as many components as it takes.
    inverse
        Its inverse or, for a many-to-one map, a list with one for each branch.
    jacobian
        The derivative of the inverse (for a vector, the determinant of its Jacobian), or a list with one for each
        branch. By default it is found numerically.
    breaks
        The x at which a map of one number jumps, as ``1 / x`` does at 0. Only `cdf` and the quantiles need them.

    Examples
    --------
    >>> from bayeskit.distributions import Normal
    >>> square = Transformed(Normal(0, 1), np.square, [np.sqrt, lambda y: -np.sqrt(y)])
    >>> print(f"{square.pdf(1):.6f} {square.ppf(0.95):.6f} {square.var():.6f}")
    0.241971 3.841459 2.000000
    """

    base: Any
    _change: ChangeOfVariables
    _breaks: Floats

    @quietly
    def __init__(
        self,
        base: Continuous | MultivariateNormal | Independent | Sequence[Continuous],
        forward: Function,
        inverse: Function | Sequence[Function],
        jacobian: Function | Sequence[Function] | None = None,
        breaks: ArrayLike = (),
    ) -> None:
        law: Any = Independent(base) if isinstance(base, list | tuple) else base
        if not isinstance(law, Continuous | MultivariateNormal | Independent):
            raise BayeskitError(
                f"base must be a continuous bayeskit distribution with a density in every direction, not {law!r:.80}. "
                "For a discrete law, use Finite(values, p).map(g)."
            )
        vars(self).update(base=law, batch_shape=law.batch_shape, event_shape=law.event_shape)
        change = ChangeOfVariables(forward, inverse, jacobian, self._probes(), len(law.event_shape))
        vars(self).update(_change=change, _breaks=real("breaks", breaks).ravel())

    def mean(self) -> Floats:
        return self.expect(lambda y: y)

    def var(self) -> Floats:
        if self.event_shape and self.batch_shape:
            return self._each_law(Transformed.var)
        mean = self.mean()
        centre = np.where(np.isfinite(mean), mean, 0)
        return np.where(np.isnan(mean), np.nan, self.expect(lambda y: (y - centre) ** 2))[()]

    def marginals(self) -> Self:
        if self.event_shape:
            raise BayeskitError("The components have no law of their own here. Use bk.probability.marginal_density.")
        return self

    def parameters(self) -> dict[str, Any]:
        return {"base": self.base, **self._change.given}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy, base = object.__new__(type(self)), self.base._map(change)
        vars(copy).update(base=base, batch_shape=base.batch_shape, event_shape=self.event_shape)
        vars(copy).update(_change=self._change, _breaks=self._breaks)
        return copy

    def _probes(self) -> Floats:
        """Typical points of the base."""
        if self.event_shape:
            shape = (len(PROBES), *self.batch_shape, *self.event_shape)
            return self.base._at_scores(np.random.default_rng(0).uniform(-3, 3, shape))
        return self.base._at_score(PROBES.reshape(-1, *[1] * len(self.batch_shape)))

    def _log_density(self, x: Floats) -> Floats:
        terms = []
        for branch, (points, is_real) in enumerate(self._change.pre_images(x)):
            log_density = self.base._log_density(points)
            term = log_density + self._change.log_slope(branch, x)
            terms.append(np.where(is_real & (log_density > -np.inf), term, -np.inf))
        unknown = np.isnan(x).any(axis=-1) if self.event_shape else np.isnan(x)
        return np.where(unknown, np.nan, np.logaddexp.reduce(terms))

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        self.base._draw(generator, out)
        out[:] = self._change.forward(out)

    def _expect(self, g: UserFunction) -> Floats:
        def composed(x: Floats) -> Floats:
            return g(self._change.forward(x), x.ndim - len(self.event_shape))

        return self.base._expect(UserFunction("g", composed))

    def _at_scores(self, z: Floats) -> Floats:
        return self._change.forward(self.base._at_scores(z))

    def _cdf(self, x: Floats) -> Floats:
        self._require_quantiles()
        return self._tail(x, upper=False)

    def _sf(self, x: Floats) -> Floats:
        self._require_quantiles()
        return self._tail(x, upper=True)

    def _tail(self, y: Floats, upper: bool) -> Floats:
        """The pre-images of y cut the line into stretches, each of which maps wholly above y or wholly below."""
        y = np.broadcast_to(y, np.broadcast_shapes(np.shape(y), self.batch_shape))
        found = [np.where(is_real, x, np.inf) for x, is_real in self._change.pre_images(y)]
        cuts = np.sort(np.broadcast_arrays(-np.inf, *found, *self._breaks, np.inf), axis=0)
        below, above = self.base._cdf(cuts), self.base._sf(cuts)
        is_low = below[1:] < above[:-1]  # work from the nearer tail, which keeps its digits
        masses = np.where(is_low, np.diff(below, axis=0), -np.diff(above, axis=0))
        inside = np.where(
            is_low, self.base._ppf(below[:-1] + 0.4 * masses), self.base._isf(above[1:] + 0.4 * masses)
        )  # off the middle, where a turning point may touch y
        counted = (self._change.forward(inside) > y) == upper
        return np.where(np.isnan(y), np.nan, np.minimum((masses * counted).sum(axis=0), 1))

    def _quantile(self, q: Floats, upper: bool) -> Floats:
        self._require_quantiles()
        forward, images = self._change.forward, self._change.forward(self._probes())
        if len(self._change.inverses) == 1 and not len(self._breaks):
            return forward(np.where((images[-1] > images[0]) == upper, self.base._isf(q), self.base._ppf(q)))
        ends = [forward(self.base._ppf(np.float64(end))) for end in (0, 1)]
        at_end, at_top = (q == 0) | (q == 1), q == 1 - upper
        shape, laws, (level, *start) = self._spread_over(np.clip(q, 1e-100, 1 - 1e-15), images.min(0), images.max(0))

        def excess(y: Floats, which: Floats) -> Floats:
            return laws[which.astype(np.intp)]._tail(y, upper) - level[which.astype(np.intp)]

        low, high = elementwise.bracket_root(excess, *start, factor=10, args=(np.arange(len(level)),)).bracket
        found = quantiles.between(laws, level, low, high, upper).reshape(shape)
        end = np.where(at_top, np.fmax(np.fmax(*ends), found), np.fmin(np.fmin(*ends), found))
        return np.where(at_end, end, found)

    def _require_quantiles(self) -> None:
        if self.event_shape:
            raise BayeskitError("Only a law of one number has a cdf and quantiles, and this is the law of a vector.")
        if self._jumps_unseen:
            raise BayeskitError("forward jumps somewhere. Give the x at which it does, as in breaks=[0].")

    @cached_property
    def _jumps_unseen(self) -> bool:
        """Whether the cdf disagrees with the share of the probes that map below each level."""
        points = self._probes()
        images, weights = self._change.forward(points), np.exp(-(PROBES**2) / 2)
        levels = np.sort(images, axis=0)[4::8]
        shares = np.tensordot(weights / weights.sum(), images[:, None] <= levels, 1)
        if len(self._change.inverses) == 1 and not len(self._breaks):
            steps = np.diff(images, axis=0)
            return bool(((steps > 0).any(axis=0) & (steps < 0).any(axis=0)).any())
        allowed = 0.02 * (len(self._change.inverses) + len(self._breaks))
        return bool((abs(self._tail(levels, upper=False) - shares) > allowed).any())
