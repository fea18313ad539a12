"""The joint law of a regression's coefficients and variance."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats, quietly, total
from bayeskit.checks import floats, labels_of, positive, positive_definite, real, vector
from bayeskit.distributions.inverse_gamma import InverseGamma
from bayeskit.distributions.multivariate import Factored, Joint, MeanAndSpread, require_same_size
from bayeskit.distributions.student_t import StudentT
from bayeskit.distributions.univariate import Univariate
from bayeskit.sampling.polar import normals
from bayeskit.special import LOG_2PI
from bayeskit.statistics.linalg import invert_lower, log_det, multiply


class RegressionPrior(Factored, Joint):
    """``variance ~ InverseGamma(shape, scale)``, and then ``coef ~ MultivariateNormal(mu, variance inv(precision))``.

    The coefficients are in the order of the formula's columns, the intercept first.

    Examples
    --------
    >>> RegressionPrior(mu=[0, 1], precision=[[1, 0], [0, 4]], shape=2, scale=2).marginals().mean
    StudentT(df=[4, 4], loc=[0, 1], scale=[1, 0.5])
    """

    _ranks: ClassVar = {"mu": 1, "precision": 2, "shape": 0, "scale": 0, "factor": 2}
    _matrix = "precision"
    mu: Floats
    precision: Floats
    shape: Floats
    scale: Floats

    def __init__(
        self,
        mu: ArrayLike,
        precision: ArrayLike,
        shape: ArrayLike,
        scale: ArrayLike,
        labels: Iterable[Hashable] | None = None,
    ) -> None:
        centre, (matrix, factor) = vector("mu", real("mu", mu)), positive_definite("precision", precision)
        require_same_size("mu", centre, "precision", matrix)
        self._store(
            mu=centre, precision=matrix, shape=positive("shape", shape), scale=positive("scale", scale), factor=factor
        )
        size = matrix.shape[-1]
        vars(self).update(event_shape=self._event_shape(size), labels=labels_of(labels, size, mu, precision))

    @property
    def n_components(self) -> int:
        return int(self.mu.shape[-1])

    @cached_property
    def inverse_factor(self) -> Floats:
        """The lower triangular W for which W'W is the inverse of the precision."""
        return invert_lower(self.factor)

    def marginals(self) -> MeanAndSpread[Univariate]:
        scales = np.sqrt(self.scale / self.shape)[..., None] * np.hypot.reduce(self.inverse_factor, axis=-2, initial=0)
        return MeanAndSpread(StudentT(2 * self.shape[..., None], self.mu, scales), InverseGamma(self.shape, self.scale))

    def mode(self) -> MeanAndSpread[Floats]:
        """The coefficients and variance of highest joint density."""
        return MeanAndSpread(self.mu, self.scale / (self.shape + 1 + self.mu.shape[-1] / 2))

    @quietly
    def logpdf(self, coef: Any, variance: Any, /) -> Floats:
        gap, variance = floats("coef", coef) - self.mu, floats("variance", variance)
        squares = total(multiply(self.factor.mT, gap) ** 2) / variance
        given_variance = (log_det(self.factor) - gap.shape[-1] * (LOG_2PI + np.log(variance)) - squares) / 2
        joint = InverseGamma(self.shape, self.scale).logpdf(variance) + given_variance
        return np.where(variance <= 0, -np.inf, joint)[()]

    @staticmethod
    def _event_shape(size: int) -> tuple[int, ...]:
        return (size + 1,)  # the coefficients, and then the variance

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        coef, variance = out[:, :-1], out[:, -1]
        InverseGamma(self.shape, self.scale)._draw(generator, variance)
        coef[:] = (
            self.mu + multiply(self.inverse_factor.mT, normals(generator, coef.shape)) * np.sqrt(variance)[:, None]
        )

    def _present(self, draws: Array) -> MeanAndSpread[Floats]:
        return MeanAndSpread(draws[..., :-1], draws[..., -1][()])
