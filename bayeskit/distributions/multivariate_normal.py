"""The multivariate normal distribution."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeskit.arrays import Array, Floats
from bayeskit.checks import frozen, in_order, labels_of, positive, positive_definite, real, vector
from bayeskit.distributions.base import common_shape
from bayeskit.distributions.elliptical import Elliptical
from bayeskit.distributions.expectation import over_normal_vectors
from bayeskit.distributions.multivariate import require_same_size
from bayeskit.distributions.normal import Normal
from bayeskit.errors import BayeskitError
from bayeskit.functions import UserFunction
from bayeskit.lazy import stats
from bayeskit.sampling.polar import normals
from bayeskit.special import LOG_2PI
from bayeskit.statistics.linalg import (
    diagonal,
    invert_lower,
    log_det,
    multiply,
    solve_lower,
    squared_distance,
    upper_root,
)


class MultivariateNormal(Elliptical):
    """The normal distribution of a vector, with mean ``mu`` and covariance matrix ``cov``.

    Examples
    --------
    >>> MultivariateNormal([0, 1], [[4, 1], [1, 9]]).std()
    array([2., 3.])
    >>> body = MultivariateNormal.bivariate([170, 70], [10, 12], 0.5, labels=["height", "weight"])
    >>> body.conditional({"height": 190})
    MultivariateNormal(mu=[82], cov=[[108]], labels=['weight'])
    """

    _ranks: ClassVar = {"mu": 1, "cov": 2, "factor": 2}
    _matrix = "cov"
    mu: Floats
    cov: Floats

    def __init__(self, mu: ArrayLike, cov: ArrayLike, labels: Iterable[Hashable] | None = None) -> None:
        centre, (matrix, factor) = vector("mu", real("mu", mu)), positive_definite("cov", cov)
        require_same_size("mu", centre, "cov", matrix)
        self._store(mu=centre, cov=matrix, factor=factor)
        self._describe_event(centre.shape[-1:], labels, mu, cov)

    @classmethod
    def bivariate(
        cls, mu: ArrayLike, sigma: ArrayLike, correlation: ArrayLike, labels: Iterable[Hashable] | None = None
    ) -> Self:
        """Make a law of two components from their means, their standard deviations and their correlation."""
        sds, rho = positive("sigma", sigma), real("correlation", correlation)
        if sds.shape[-1:] != (2,):
            raise BayeskitError(f"sigma must be a pair, not {sigma!r:.80}.")
        if (abs(rho) >= 1).any():
            raise BayeskitError(f"correlation must lie strictly between -1 and 1, not {correlation!r:.80}.")
        correlations = np.where(np.eye(2), 1, rho[..., None, None])
        return cls(mu, sds[..., None] * correlations * sds[..., None, :], labels_of(labels, 2, mu, sigma))

    @cached_property
    def precision(self) -> Floats:
        """The inverse of the covariance matrix."""
        inverse = invert_lower(self.factor)
        return frozen(inverse.mT @ inverse)

    def second_moment(self) -> Floats:
        """The expected outer product, ``E[X X'] = cov + mu mu'``."""
        return self.cov + self.mu[..., None] * self.mu[..., None, :]

    def standardise(self, x: ArrayLike) -> Floats:
        """Map points so that this law turns into independent standard normals."""
        return solve_lower(self.factor, self._checked_outcomes(x) - self.mu)

    def affine(self, matrix: ArrayLike, shift: ArrayLike = 0.0) -> "MultivariateNormal | Normal":
        """The law of ``matrix @ X + shift``, which is normal again. For a vector of weights it is one number's."""
        weights, offset = real("matrix", in_order("matrix", matrix, [self.labels])), real("shift", shift)
        if weights.ndim not in (1, 2) or weights.shape[-1:] != self.event_shape:
            raise BayeskitError(f"matrix must have {self.event_shape[0]} columns, but has shape {weights.shape}.")
        mu, spread = self.mu @ weights.T, weights @ self.factor
        common_shape({"the mapped mean": mu.shape, "shift": offset.shape})
        if weights.ndim == 1:
            return Normal(mu + offset, np.linalg.norm(spread, axis=-1))
        lengths = np.linalg.norm(spread, axis=-1)
        root = upper_root(spread.mT)
        if (diagonal(root) <= 1e-14 * lengths).any():
            raise BayeskitError("The rows of matrix must be linearly independent, or the result has no density.")
        return MultivariateNormal.from_factor(root.mT, mu=mu + offset)

    def marginals(self) -> Normal:
        return Normal(self.mu, np.sqrt(diagonal(self.cov)))

    def mode(self) -> Floats:
        return self.mu

    def to_scipy(self) -> Any:
        """The same law as a frozen SciPy distribution."""
        return stats.multivariate_normal(self.mu, self.cov)

    def _rest(self, centre: Floats, factor: Floats, scores: Floats) -> Self:
        return self.from_factor(factor, mu=centre)

    def _expect(self, g: UserFunction) -> Floats:
        return self._each_law(lambda law: over_normal_vectors(g, law._at_scores, len(law.mu)))

    def _at_scores(self, z: Floats) -> Floats:
        return self.mu + multiply(self.factor, z)

    def _log_density(self, x: Floats) -> Floats:
        return -(squared_distance(self.factor, x - self.mu) + log_det(self.factor) + x.shape[-1] * LOG_2PI) / 2

    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        out[:] = self._at_scores(normals(generator, out.shape))
