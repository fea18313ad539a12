"""Means and coefficients from a normal population, whose spread is in residual standard deviations."""

import numpy as np

from bayeskit.arrays import Floats, Ints, in_blocks, total
from bayeskit.integrals import Integral, over_spread
from bayeskit.priors.factors.blocks import block_sums, members
from bayeskit.priors.populations import shrunk_products
from bayeskit.statistics.condensed import Condensed
from bayeskit.statistics.linalg import diagonal, invert_lower, log_det, multiply, upper_root

LEAST_PRECISION = 1e-12  # a block has no estimate along a direction with this share of its best one's precision


def of_means(precisions: Floats, means: Floats, blocks: Ints, scale: float, within: Floats = None) -> Integral:
    """For means (groups x columns) that differ.

    ``within`` is the upper root of the scatter within the groups, and the precisions are their numbers of rows.
    Without it the rows are known to be independent, with variance 1.
    """
    if len(blocks) == blocks.max() + 1:
        return Integral()
    roots = np.sqrt(precisions)[:, None]
    gaps = means - (block_sums(blocks, precisions[:, None] * means) / block_sums(blocks, precisions)[:, None])[blocks]
    freedom = precisions.sum() - (blocks.max() + 1)
    return _of_effects(precisions, roots, roots * gaps, blocks, scale, within, freedom, 0.0)


def of_coefficients(
    precisions: Floats, directions: Floats, effects: Floats, blocks: Ints, scale: float, squares: float, n: float
) -> Integral:
    """For regression coefficients that differ, from each group's principal directions, one after another.

    Along each, the effect is the estimate times the root of its precision. ``squares`` is the sum of the residuals'.
    """
    rows = np.sqrt(precisions)[:, None] * directions
    size, grams = rows.shape[1], np.array([own.T @ own for own in members(blocks, np.column_stack([rows, effects]))])
    values, vectors = np.linalg.eigh(grams[:, :-1, :-1])
    is_informed = values > LEAST_PRECISION * values[:, -1:]
    if is_informed.sum() >= len(precisions):
        return Integral()
    shared = multiply(vectors, np.where(is_informed, multiply(vectors.mT, grams[:, :-1, -1]) / values, 0))
    gaps, unknown = effects - total(rows * shared[blocks]), (vectors * ~is_informed[:, None]) @ vectors.mT
    within, freedom = np.sqrt([[squares]]), n - is_informed.sum()
    return _of_effects(precisions / size, rows, gaps[:, None], blocks, scale, within, freedom, unknown)


def of_known_mean(n: float, t_squared: float, size: int, scale: float) -> Integral:
    """For a mean that differs from a known one. ``t_squared`` is n times its squared distance, in the scatter."""

    def log_likelihood(s: Floats) -> Floats:
        odds = n * np.exp(2 * s)
        return -(size * np.log1p(odds) + n * np.log1p(t_squared / (1 + odds))) / 2

    return over_spread(log_likelihood, n, scale)


def _of_effects(
    precisions: Floats,
    design: Floats,
    effects: Floats,
    blocks: Ints,
    scale: float,
    within: Floats,
    freedom: float,
    unknown: Floats,
) -> Integral:
    """Regress the effects on the design within each block, where the spread adds to the noise of each.

    ``unknown`` projects onto the directions that a block's design lacks.
    """
    size, width = design.shape[1], effects.shape[1]
    if within is not None:
        if freedom <= width:  # so few rows look the same under any spread
            return Integral()
        # Whiten by the whole scatter, and turn so that the part within the groups is diagonal, however small.
        whiten = invert_lower(upper_root(within, effects).T).T
        _, lengths, turn = np.linalg.svd(within @ whiten)
        effects, within = np.einsum("gi,ij->gj", effects, whiten @ turn.T), np.diag(lengths**2)
    groups = Condensed.of(precisions, blocks, np.column_stack([design, effects]))

    def log_likelihood(s: Floats) -> Floats:
        log_shares, grams = shrunk_products(groups, s)
        own, cross = grams[..., :size, :size], grams[..., :size, size:]
        log_filled = 0.0
        if np.any(unknown):  # fill those directions in at the size of the others, and take that out of the determinant
            largest = diagonal(own).max(axis=-1)
            own, log_filled = own + unknown * largest[..., None, None], total(diagonal(unknown)) * np.log(largest)
        root = np.sqrt(own) if size == 1 else np.linalg.cholesky(own)
        explained = invert_lower(root) @ cross if size > 1 else cross / root
        squares = (grams[..., size:, size:] - np.einsum("...ij,...ik->...jk", explained, explained)).sum(axis=1)
        misfit = total(diagonal(squares)) if within is None else freedom * np.linalg.slogdet(within + squares)[1]
        return (width * total(log_shares + log_filled - log_det(root)) - misfit) / 2

    cost = groups.products.size if blocks.any() else len(groups.values) + groups.products[0].size
    return over_spread(lambda s: in_blocks(log_likelihood, cost, s[:, None]), precisions, scale)
