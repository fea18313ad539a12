"""The scatter of a regression's columns and response."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bayeskit.arrays import Array, Floats, Mask, ratio, total
from bayeskit.statistics.linalg import diagonal, multiply, principal_axes, times
from bayeskit.statistics.scatter import Scatter

UNINFORMED = 1e-8  # a direction whose spread is this share of the widest one's tells nothing of a slope


class LeastSquares(NamedTuple):
    """Each group's fit, along the principal directions of its predictors."""

    spreads: Floats  # of the predictors along each direction; 0 where they do not vary
    effects: Floats  # the response's length along each
    directions: Floats
    squares: Floats  # of the residuals
    freedom: Floats  # of the residuals
    has_spread: Mask  # whether the residuals are more than rounding

    def slopes(self) -> Floats:
        """The least squares slopes, which are 0 along the directions that the rows say nothing of."""
        return multiply(self.directions.mT, ratio(self.effects, self.spreads))


@dataclass(frozen=True, eq=False)
class Regression(Scatter):
    """The statistic of a linear regression: the columns of the design, the intercept aside, and then the response."""

    has_intercept: ClassVar[bool] = True

    @staticmethod
    def _responses(y: Array) -> Array:
        return y[-1:]

    def rows_less(self, coef: Floats) -> Floats:
        """Rows with the Gram matrix of the whole design, beside the response less ``design @ coef``.

        The first row stands for the means, and is the only one with an intercept.
        """
        intercept, slopes = (coef[..., 0], coef[..., 1:]) if self.has_intercept else (0.0, coef)
        along = np.concatenate([-slopes, np.ones((*slopes.shape[:-1], 1))], axis=-1)
        gap = (self.mean[..., -1] - intercept) - total(self.mean[..., :-1] * slopes) + total(self.mean_rest * along)
        size, start = self.mean.shape[-1], int(self.has_intercept)
        rows = np.zeros((*gap.shape, size + 1, size + start))
        rows[..., 0, :start], rows[..., 0, start:-1], rows[..., 0, -1] = 1, self.mean[..., :-1], gap
        rows[..., 0, :] *= np.sqrt(self.n)[..., None]
        rows[..., 1:, start:-1], rows[..., 1:, -1] = self.root[..., :-1], multiply(self.root, along)
        return rows

    def free_slopes(self) -> Self:
        """The statistic whose centred scatter the slopes must fit: without an intercept, that about the origin."""
        return self if self.has_intercept else self.about(0.0)

    def least_squares(self, basis: Floats) -> LeastSquares:
        """Fit each group's centred scatter, by slopes on the predictors times this matrix."""
        rows, rounding = self.root[..., :-1, :].copy(), self.rounding()
        rows[..., :-1] = times(rows[..., :-1], basis)
        spreads, directions, along = principal_axes(rows, len(basis))
        effects, noise = along[..., 0], times(rounding[..., :-1], abs(basis))
        floor = np.maximum(UNINFORMED * spreads[..., :1], multiply(abs(directions), noise))
        informed = (spreads > floor) & (np.arange(spreads.shape[-1]) < self.n[..., None] - 1)
        squares = self.root[..., -1, -1] ** 2 + total(np.where(informed, 0, effects) ** 2)
        freedom = self.n - 1 - informed.sum(axis=-1)
        has_spread = (freedom > 0) & (np.sqrt(squares) > rounding[..., -1])
        return LeastSquares(spreads * informed, effects * informed, directions, squares, freedom, has_spread)

    def is_dependent(self) -> Mask:
        """Whether each centred predictor is a linear function of the earlier ones, to rounding."""
        lengths = diagonal(self.root)[..., :-1]
        return np.asarray(lengths <= np.sqrt(lengths.shape[-1]) * self.rounding()[..., :-1])

    def unit_basis(self) -> Floats:
        """The matrix that scales each predictor to a like length."""
        lengths = np.sqrt(np.atleast_2d(self.column_scatter()).sum(axis=0))[:-1]
        return np.diag(1 / np.where(lengths > 0, lengths, 1))


class RegressionThroughOrigin(Regression):
    """The same for a design with no intercept."""

    has_intercept = False
