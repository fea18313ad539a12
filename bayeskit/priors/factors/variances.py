"""Variances, whose inverses are rates, and covariance matrices, whose inverses are Wishart."""

import numpy as np

from bayeskit.arrays import Floats, Ints, Mask, total
from bayeskit.integrals import Integral, over_population
from bayeskit.lazy import sp
from bayeskit.priors.factors.blocks import block_sums, contrasted, members
from bayeskit.priors.factors.rates import of_rates, rate_scores
from bayeskit.special import log_rising, stirling_remainder
from bayeskit.statistics.condensed import Condensed
from bayeskit.statistics.linalg import invert_lower, principal_axes, upper_root

# A group whose variance is this share of the average holds one value, less another that was rounded.
NEGLIGIBLE = 1e-24


def sets_scale(freedom: Floats, squares: Floats, has_spread: Mask) -> Mask:
    """Which groups have a spread that is more than rounding, beside the others too. Columns are on the second axis."""
    average = np.sum(squares, axis=0, where=has_spread) / np.sum(freedom * has_spread, axis=0)
    return np.asarray(has_spread & (squares > NEGLIGIBLE * average * freedom))


def of_variances(freedom: Floats, squares: Floats, has_spread: Mask, blocks: Ints, scale: float) -> Integral:
    """For variances that differ. A group without spread says nothing of that."""
    return of_rates(freedom / 2, squares * sets_scale(freedom, squares, has_spread), blocks, scale)


def of_covariances(freedom: Floats, roots: Floats, has_spread: Mask, blocks: Ints, scale: float) -> Integral:
    """For covariance matrices that differ, from the upper roots of the groups' scatter matrices.

    Each variance has the population of `of_variances`. The size of the population's scale matrix is integrated out as
    there, and its shape by Laplace's method at that of the pooled scatter.
    """
    size = roots.shape[-1]
    if size == 1:
        return of_variances(freedom, roots[:, 0, 0] ** 2, has_spread, blocks, scale)
    spans = (block_sums(blocks, freedom * has_spread) > size)[blocks]
    blocks, halves, roots = contrasted(blocks, has_spread & spans, freedom / 2, roots)
    if not len(blocks):
        return Integral()
    # Relative to the pooled scatter, each eigenvalue of a group's enters as the time of a rate.
    whiten = invert_lower(np.array([upper_root(own.reshape(-1, size)).T for own in members(blocks, roots)])).mT
    eigenvalues = np.maximum(principal_axes(roots @ whiten[blocks], size)[0] ** 2, NEGLIGIBLE)
    score = rate_scores(halves.repeat(size), eigenvalues.ravel(), blocks.repeat(size))
    groups, pooled, steps = Condensed.of(halves, blocks), block_sums(blocks, halves), np.arange(size) / 2

    def log_likelihood(u: Floats, s: Floats) -> Floats:
        lowest = np.exp(-2 * s)
        shape = lowest + steps[-1]  # half the Wishart's degrees of freedom
        gammas = sum(groups.sums(log_rising, lowest + step) for step in steps) - size * groups.sums(log_rising, shape)
        # The weight of one Wishart that would know as much of the shape as these groups do.
        known, unknown = (
            groups.sums(lambda a, h: h * a / (a + h), shape),
            groups.sums(lambda a, h: h * h / (a + h), shape),
        )
        weight = np.maximum(known * pooled / unknown, shape)
        of_shape = _shape_remainder(weight, size) - _shape_remainder(weight + pooled, size)
        return score(u, -np.log(shape) / 2) + gammas + of_shape

    return over_population(log_likelihood, 0 * pooled, (size * pooled) ** -0.5, size * pooled, scale)


def _shape_remainder(x: Floats, size: int) -> Floats:
    """The log of a Wishart kernel's integral over its peak, less the part that its size accounts for."""
    steps = np.arange(size) / 2
    shapes = np.maximum(x[..., None] - steps, 1e-12)
    gammas = stirling_remainder(shapes) + sp.xlog1py(shapes, -steps / x[..., None]) - steps * np.log(x[..., None])
    return total(gammas + steps) - stirling_remainder(size * x)
