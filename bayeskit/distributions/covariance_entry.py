"""The law of one entry of an inverse Wishart matrix."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, evaluate_once, quietly
from bayeskit.checks import positive, real
from bayeskit.distributions import quantiles
from bayeskit.distributions.inverse_gamma import InverseGamma
from bayeskit.distributions.student_t import StudentT
from bayeskit.distributions.univariate import Continuous
from bayeskit.interpolation import piecewise
from bayeskit.lazy import sp
from bayeskit.special import stirling_remainder

STEP = 0.22  # of the trapezoid rule, in widths of the integrand's finest feature; the error is about 1e-10
DEPTH = 28  # the chi-squared density is followed down to exp(-DEPTH) of its peak


class CovarianceEntry(Continuous):
    """The law of ``unit (correlation + s T) / X``, with ``s**2 = (1 - correlation**2) / (df + 1)``.

    T is Student-t with ``df + 1`` degrees of freedom, and X is chi-squared with ``df``. This is entry (i, j) of a
    d x d inverse Wishart matrix with ``df + d - 1`` degrees of freedom whose scale matrix has
    ``unit**2 = scale[i, i] scale[j, j]`` and ``scale[i, j] = unit correlation``. On the diagonal it is an inverse
    gamma. Elsewhere it has no closed form, and is integrated over X.
    """

    _ranks: ClassVar = {"df": 0, "unit": 0, "correlation": 0}
    df: Floats
    unit: Floats
    correlation: Floats

    def __init__(self, df: ArrayLike, unit: ArrayLike, correlation: ArrayLike) -> None:
        self._store(df=positive("df", df), unit=positive("unit", unit), correlation=real("correlation", correlation))

    @quietly
    def mean(self) -> Floats:
        diverging = np.where(abs(self.correlation) == 1, self.correlation * np.inf, np.nan)
        return np.where(self.df > 2, self.unit * self.correlation / (self.df - 2), diverging)[()]

    @quietly
    def var(self) -> Floats:
        return self.std() ** 2

    @quietly
    def std(self) -> Floats:
        df = self.df
        finite = self.unit * np.sqrt((df * self.correlation**2 + df - 2) / ((df - 1) * (df - 4))) / (df - 2)
        return np.select([df > 4, np.isnan(self.mean())], [finite, np.nan], np.inf)[()]

    def _log_density(self, x: Floats) -> Floats:
        return self._by_case(x / self.unit, _diagonal_log_density, _once(_log_density)) - np.log(self.unit)

    def _cdf(self, x: Floats) -> Floats:
        return np.clip(self._by_case(x / self.unit, _diagonal_cdf, _once(_cdf)), 0, 1)

    def _sf(self, x: Floats) -> Floats:
        return CovarianceEntry(self.df, self.unit, -self.correlation)._cdf(-x)

    def _ppf(self, q: Floats) -> Floats:
        return self.unit * self._by_case(q, _diagonal_ppf, _many_quantiles)

    def _isf(self, q: Floats) -> Floats:
        return -CovarianceEntry(self.df, self.unit, -self.correlation)._ppf(q)

    def _by_case(self, x: Floats, on_diagonal: Callable[..., Floats], elsewhere: Callable[..., Floats]) -> Floats:
        shape, laws, (x,) = self._spread_over(x)
        result, exact = np.empty(len(x)), abs(laws.correlation) == 1
        result[exact] = on_diagonal(x[exact], InverseGamma(laws.df[exact] / 2, 0.5), laws.correlation[exact])
        result[~exact] = elsewhere(x[~exact], laws.df[~exact], laws.correlation[~exact])
        return result.reshape(shape)

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        StudentT(self.df + 1)._draw(generator, out)
        numerator = self.correlation + _spread(self.df, self.correlation) * out
        out[:] = self.unit * numerator / generator.chisquare(self.df, len(out))


def _once(function: Callable[..., Floats]) -> Callable[..., Floats]:
    return partial(evaluate_once, function, block=512)


@quietly
def _many_quantiles(q: Floats, df: Floats, correlation: Floats) -> Floats:
    """Entries and groups of one size differ only in their correlations, in whose angle the quantile is smooth."""

    def at(turn: Floats, q: Floats, df: Floats) -> Floats:
        return _once(_ppf)(q, df, np.sin(turn * np.pi / 2))

    return piecewise(at, np.arcsin(correlation) * 2 / np.pi, q, df)


def _spread(df: Floats, correlation: Floats) -> Floats:
    return np.sqrt((1 - correlation) * (1 + correlation) / (df + 1))


def _diagonal_log_density(z: Floats, law: InverseGamma, sign: Floats) -> Floats:
    return law.logpdf(sign * z)


def _diagonal_cdf(z: Floats, law: InverseGamma, sign: Floats) -> Floats:
    return np.where(sign > 0, law.cdf(z), law.sf(-z))


def _diagonal_ppf(q: Floats, law: InverseGamma, sign: Floats) -> Floats:
    return np.where(sign > 0, law.ppf(q), -law.isf(q))


def _log_density(z: Floats, df: Floats, correlation: Floats) -> Floats:
    x, weights = _nodes(z, df, correlation)
    return np.log((weights * x * StudentT(df + 1, correlation, _spread(df, correlation)).pdf(z * x)).sum(axis=0))


def _cdf(z: Floats, df: Floats, correlation: Floats) -> Floats:
    x, weights = _nodes(z, df, correlation)
    numerator = StudentT(df + 1, correlation, _spread(df, correlation))
    return (weights * numerator.cdf(z * x)).sum(axis=0) + (1 - weights.sum(axis=0)) * numerator.cdf(z * x[0])


def _ppf(q: Floats, df: Floats, correlation: Floats) -> Floats:
    inside = (q > 0) & (q < 1)
    level = np.where(inside, q, 0.5)
    guess = (correlation + sp.ndtri(level) * np.sqrt((1 + correlation**2) / df)) / df
    found = quantiles.from_guess(
        CovarianceEntry(df, 1, correlation), level, guess, np.full(len(q), -np.inf), upper=False
    )
    return np.where(inside, found, (q - 0.5) * np.inf)


def _nodes(z: Floats, df: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """Values of X and their weights, along the first axis, for an average of a function of ``z X``.

    The nodes are evenly spaced in log X, but crowd around ``z X = correlation``, where a high correlation makes that
    function a step.
    """
    half = df / 2
    reach = np.sqrt(2 * DEPTH / half) + DEPTH / half
    low, high = -np.minimum(reach, 600), np.log1p(reach)
    width = np.minimum(1 / np.sqrt(half), 1)
    crowding = np.where(z * correlation > 0, np.minimum(_spread(df, correlation) / abs(correlation) / width, 1), 1)
    centre = np.where(crowding < 1, np.clip(np.log(correlation / (z * df)), low, high), 0)

    first, last = (np.arcsinh(np.sinh((end - centre) / width) / crowding) for end in (low, high))
    steps, step = np.linspace(first, last, int(np.max(last - first) / STEP) + 2, retstep=True)
    stretched = crowding * np.sinh(steps)
    log_x = centre + width * np.arcsinh(stretched)
    slope = width * crowding * np.cosh(steps) / np.hypot(1, stretched)
    return df * np.exp(log_x), step * slope * np.exp(half * (log_x - np.expm1(log_x)) - stirling_remainder(half))
