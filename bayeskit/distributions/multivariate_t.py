"""The multivariate Student-t distribution."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats
from bayeskit.checks import positive, positive_definite, real, vector
from bayeskit.distributions.elliptical import Elliptical
from bayeskit.distributions.multivariate import require_same_size
from bayeskit.distributions.student_t import StudentT
from bayeskit.lazy import stats
from bayeskit.sampling.polar import normals
from bayeskit.special import log_rising
from bayeskit.statistics.linalg import diagonal, log_det, multiply, squared_distance


class MultivariateStudentT(Elliptical):
    """``loc + Z / sqrt(X / df)``, for a normal vector Z with covariance ``scale`` and a chi-squared X with ``df``.

    Examples
    --------
    >>> MultivariateStudentT(df=4, loc=[0, 0], scale=[[2, 1], [1, 2]]).var()
    array([4., 4.])
    """

    _ranks: ClassVar = {"df": 0, "loc": 1, "scale": 2, "factor": 2}
    _matrix = "scale"
    df: Floats
    loc: Floats
    scale: Floats

    def __init__(
        self, df: ArrayLike, loc: ArrayLike, scale: ArrayLike, labels: Iterable[Hashable] | None = None
    ) -> None:
        centre, (matrix, factor) = vector("loc", real("loc", loc)), positive_definite("scale", scale)
        require_same_size("loc", centre, "scale", matrix)
        self._store(df=positive("df", df), loc=centre, scale=matrix, factor=factor)
        self._describe_event(centre.shape[-1:], labels, loc, scale)

    def marginals(self) -> StudentT:
        return StudentT(self.df[..., None], self.loc, np.sqrt(diagonal(self.scale)))

    def mode(self) -> Floats:
        return self.loc

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.multivariate_t(self.loc, self.scale, self.df)

    def _rest(self, centre: Floats, factor: Floats, scores: Floats) -> Self:
        # Known components far from their centres tell of a wide law.
        df = self.df + scores.shape[-1]
        stretch = np.sqrt((self.df + np.square(scores).sum(-1)) / df)
        return self.from_factor(factor * stretch[..., None, None], df=df, loc=centre)

    def _log_density(self, x: Floats) -> Floats:
        half = x.shape[-1] / 2
        peak = log_rising(self.df / 2, half) - half * np.log(math.pi * self.df) - log_det(self.factor) / 2
        return peak - (self.df / 2 + half) * np.log1p(squared_distance(self.factor, x - self.loc) / self.df)

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        stretch = np.sqrt(self.df / 2 / generator.standard_gamma(self.df / 2, len(out)))
        np.add(self.loc, multiply(self.factor, normals(generator, out.shape)) * stretch[:, None], out=out)
