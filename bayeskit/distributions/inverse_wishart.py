"""The inverse Wishart distribution, and its joint law with a normal mean."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, quietly, total
from bayeskit.checks import floats, labels_of, positive, positive_definite, real, vector
from bayeskit.distributions.base import Density
from bayeskit.distributions.covariance_entry import CovarianceEntry
from bayeskit.distributions.multivariate import Factored, Joint, MeanAndSpread, Multivariate, require_same_size
from bayeskit.distributions.multivariate_normal import MultivariateNormal
from bayeskit.distributions.multivariate_t import MultivariateStudentT
from bayeskit.distributions.univariate import Univariate
from bayeskit.errors import BayeskitError
from bayeskit.lazy import stats
from bayeskit.sampling.polar import normals
from bayeskit.sampling.streams import Seed, Size, as_shape
from bayeskit.special import deviance, stirling_remainder
from bayeskit.statistics.linalg import diagonal, invert_lower, log_det, multiply, sum_of_squares


class InverseWishart(Factored, Multivariate, Density):
    """The law of a covariance matrix whose inverse is Wishart with ``df`` and the inverse of ``scale``.

    In d dimensions ``df`` must exceed d - 1, and the mean is ``scale / (df - d - 1)``.

    Examples
    --------
    >>> InverseWishart(df=5, scale=[[4, 2], [2, 8]]).mean()
    array([[2., 1.],
           [1., 4.]])
    """

    _ranks: ClassVar = {"df": 0, "scale": 2, "factor": 2}
    _matrix = "scale"
    df: Floats
    scale: Floats

    def __init__(self, df: ArrayLike, scale: ArrayLike, labels: Iterable[Hashable] | None = None) -> None:
        matrix, factor = positive_definite("scale", scale)
        self._store(df=_degrees(df, matrix), scale=matrix, factor=factor)
        self._describe_event(matrix.shape[-2:], labels, scale)

    def marginals(self) -> CovarianceEntry:
        size, sds = self.scale.shape[-1], np.sqrt(diagonal(self.scale))
        units = sds[..., None] * sds[..., None, :]
        correlation = np.where(np.eye(size), 1, np.clip((self.scale + self.scale.mT) / 2 / units, -1, 1))
        return CovarianceEntry((self.df - (size - 1))[..., None, None], units, correlation)

    def mode(self) -> Floats:
        """The matrix of highest density."""
        return self.scale / (self.df + self.scale.shape[-1] + 1)[..., None, None]

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.invwishart(self.df, self.scale)

    def sample_factors(self, size: Size = None, rng: Seed = None) -> Floats:
        """As `sample`, but the lower triangular factor of each matrix, however near to singular that is."""
        return _Factors.from_factor(self.factor, df=self.df).sample(size, rng)

    @staticmethod
    def _event_shape(size: int) -> tuple[int, ...]:
        return size, size

    def _log_density(self, x: Floats) -> Floats:
        size, (_, factor) = x.shape[-1], positive_definite("A covariance", x)
        # Bartlett's decomposition: gammas on the diagonal and normals below it, which stays accurate for a huge df.
        bartlett, steps = invert_lower(factor) @ self.factor, np.arange(size)
        gammas, shapes = diagonal(bartlett) ** 2 / 2, (self.df[..., None] - steps) / 2
        on_diagonal = total(
            steps / 2 * np.log(gammas / math.pi) - deviance(shapes, gammas) - stirling_remainder(shapes)
        )
        return on_diagonal - (sum_of_squares(np.tril(bartlett, -1)) + (size + 1) * log_det(factor)) / 2

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        factors = _draw_factors(generator, self.df, self.factor, len(out))
        np.matmul(factors, factors.mT, out=out)


class _Factors(InverseWishart):
    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:] = _draw_factors(generator, self.df, self.factor, len(out))


class NormalInverseWishart(Factored, Joint):
    """``covariance ~ InverseWishart(df, scale)``, and then ``mean ~ MultivariateNormal(mu, covariance / kappa)``.

    Examples
    --------
    >>> mean, covariance = NormalInverseWishart([0, 0], 1, 4, [[1, 0], [0, 1]]).sample(10, rng=0)
    >>> mean.shape, covariance.shape
    ((10, 2), (10, 2, 2))
    """

    _ranks: ClassVar = {"mu": 1, "kappa": 0, "df": 0, "scale": 2, "factor": 2}
    _matrix = "scale"
    mu: Floats
    kappa: Floats
    df: Floats
    scale: Floats

    def __init__(
        self, mu: ArrayLike, kappa: ArrayLike, df: ArrayLike, scale: ArrayLike, labels: Iterable[Hashable] | None = None
    ) -> None:
        centre, (matrix, factor) = vector("mu", real("mu", mu)), positive_definite("scale", scale)
        require_same_size("mu", centre, "scale", matrix)
        self._store(mu=centre, kappa=positive("kappa", kappa), df=_degrees(df, matrix), scale=matrix, factor=factor)
        size = matrix.shape[-1]
        vars(self).update(event_shape=self._event_shape(size), labels=labels_of(labels, size, mu, scale))

    def marginals(self) -> MeanAndSpread[Univariate]:
        return MeanAndSpread(self.of_mean().marginals(), self.of_covariance().marginals())

    def of_mean(self, inflation: Floats = 1.0) -> MultivariateStudentT:
        """The law of the whole mean vector, with its scale matrix multiplied by ``inflation``."""
        df = self.df - (self.mu.shape[-1] - 1)
        factor = self.factor * np.sqrt(inflation / self.kappa / df)[..., None, None]
        return MultivariateStudentT.from_factor(factor, df=df, loc=self.mu).with_labels(self.labels)

    def of_covariance(self) -> InverseWishart:
        """The law of the whole covariance matrix."""
        return InverseWishart.from_factor(self.factor, df=self.df).with_labels(self.labels)

    def mode(self) -> MeanAndSpread[Floats]:
        """The pair of highest joint density."""
        return MeanAndSpread(self.mu, self.scale / (self.df + self.mu.shape[-1] + 2)[..., None, None])

    @quietly
    def logpdf(self, mean: Any, covariance: Any, /) -> Floats:
        spread = floats("covariance", covariance) / self.kappa[..., None, None]
        return self.of_covariance().logpdf(covariance) + MultivariateNormal(self.mu, spread).logpdf(mean)

    def sample_normals(self, size: Size = None, rng: Seed = None) -> MultivariateNormal:
        """As `sample`, but each pair as the normal law that it describes, however near to singular."""
        draws = self._sample(as_shape(size), rng)
        return MultivariateNormal.from_factor(draws[..., 1:, :], mu=draws[..., 0, :])

    @staticmethod
    def _event_shape(size: int) -> tuple[int, ...]:
        return size + 1, size  # the mean, on top of the covariance's factor

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:, 1:] = factors = _draw_factors(generator, self.df, self.factor, len(out))
        out[:, 0] = self.mu + multiply(factors, normals(generator, out[:, 0].shape)) / np.sqrt(self.kappa)[..., None]

    @quietly
    def _present(self, draws: Array) -> MeanAndSpread[Floats]:
        return MeanAndSpread(draws[..., 0, :], draws[..., 1:, :] @ draws[..., 1:, :].mT)


def _degrees(df: ArrayLike, matrix: Floats) -> Floats:
    degrees, least = real("df", df), matrix.shape[-1] - 1
    if (degrees <= least).any():
        raise BayeskitError(f"df must exceed {least}, one less than the dimension, but is {degrees.min():g}.")
    return degrees


def _draw_factors(generator: np.random.Generator, df: Floats, factor: Floats, n: int) -> Floats:
    """The lower factors of n inverse Wishart draws, by Bartlett's decomposition."""
    size = factor.shape[-1]
    bartlett, steps = np.zeros((n, size, size)), np.arange(size)
    rows, columns = np.tril_indices(size, -1)
    bartlett[:, rows, columns] = normals(generator, (n, len(rows)))
    chi_squared = 2 * generator.standard_gamma((df[..., None] - steps[::-1]) / 2, (n, size))
    bartlett[:, steps, steps] = np.sqrt(np.maximum(chi_squared, np.finfo(float).tiny))
    return factor @ invert_lower(bartlett)
