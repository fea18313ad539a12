"""The Cauchy distribution."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, anywhere
from bayeskit.checks import positive, real
from bayeskit.distributions.univariate import Symmetric
from bayeskit.lazy import stats
from bayeskit.sampling.angles import random_tangents


class Cauchy(Symmetric):
    """``loc + scale tan(angle)`` for a uniform angle. Its tails are so heavy that it has no mean.

    Examples
    --------
    >>> print(Cauchy(0, 1).cdf(1), Cauchy(0, 1).mean())
    0.75 nan
    """

    _ranks: ClassVar = {"loc": 0, "scale": 0}
    loc: Floats
    scale: Floats

    def __init__(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0) -> None:
        self._store(loc=real("loc", loc), scale=positive("scale", scale))

    def mean(self) -> Floats:
        return np.full(self.batch_shape, np.nan)[()]

    def var(self) -> Floats:
        return self.mean()

    def mode(self) -> Floats:
        """The value of highest density."""
        return self.loc

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.cauchy(self.loc, self.scale)

    def _log_density(self, x: Floats) -> Floats:
        z = (x - self.loc) / self.scale
        fall = np.log(1 + z * z)
        if anywhere(overflowed := fall == np.inf):
            fall = np.where(overflowed, 2 * np.log(abs(z)), fall)
        return -np.log(math.pi * self.scale) - fall

    def _cdf(self, x: Floats) -> Floats:
        return np.arctan2(self.scale, self.loc - x) / math.pi

    def _sf(self, x: Floats) -> Floats:
        return np.arctan2(self.scale, x - self.loc) / math.pi

    def _ppf(self, q: Floats) -> Floats:
        return self.loc + self.scale * _standard_quantile(q)

    def _isf(self, q: Floats) -> Floats:
        return self.loc - self.scale * _standard_quantile(q)

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        np.add(random_tangents(generator, len(out), self.scale), self.loc, out=out)


def _standard_quantile(q: Floats) -> Floats:
    """``tan(pi (q - 1/2))``, in a form that keeps its digits in the middle and in both tails."""
    return np.sin(math.pi * (q - 0.5)) / np.sin(math.pi * np.minimum(q, 1 - q))
