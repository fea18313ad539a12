"""The terms of a formula, each with effects from a normal population of its own."""

import math

import numpy as np

from bayeskit.arrays import Floats, in_blocks, total
from bayeskit.integrals import Integral, over_spread, over_spreads
from bayeskit.statistics.linalg import diagonal, log_det, solve_lower, solve_upper, upper_root

WORK = 4e9  # multiplications that the integral over several spreads may take, unless it has its fewest points
FEWEST_POINTS, MOST_POINTS = 2**9, 2**13
JITTER = 1e-14  # of its diagonal, which keeps a nearly collinear Gram matrix positive definite


def of_terms(terms: list[Floats], response: Floats, freedom: float, scale: float) -> Integral:
    """For some terms against none. A term's effects are independent, with an sd of its spread in residual sds.

    Parameters
    ----------
    terms, response
        The columns of each term, and the response, as any rows with the same products as the data's.
    freedom
        That of the response's sum of squares.
    """
    if not terms:
        return Integral()
    response = response / np.linalg.norm(response)
    # The widest comes first. The order is the data's own, so that of the formula cannot move a point.
    terms = sorted(terms, key=lambda term: (-term.shape[1], np.linalg.norm(response @ term)))
    model = _Model(terms, response, freedom)
    if len(terms) == 1:
        return over_spread(lambda s: model.log_likelihood(s[:, None]), model.precisions + 1, scale)
    points = int(np.clip(2 ** math.floor(math.log2(WORK / model.work)), FEWEST_POINTS, MOST_POINTS))
    return over_spreads(model.log_likelihood, len(terms), freedom, model.largest_spread(), scale, points)


class _Model:
    """Along the principal directions of the first term, its effects only add noise. The rest is a ridge regression."""

    def __init__(self, terms: list[Floats], response: Floats, freedom: float) -> None:
        root, first = upper_root(np.column_stack([*terms, response])), terms[0].shape[1]
        precisions, turn = np.linalg.eigh(root[:first, :first] @ root[:first, :first].T)
        self.root, self.precisions = root, np.where(precisions > JITTER * precisions[-1], precisions, 0)
        self.noisy, self.plain = turn.T @ root[:first, first:], root[first:, first:]
        self.gram, self.freedom = self.plain.T @ self.plain, freedom
        self.owners = np.arange(1, len(terms)).repeat([term.shape[1] for term in terms[1:]])
        size = len(self.plain)
        self.work, self.cost = size * size * (first + size / 3 + 10), size * (first + size)

    def largest_spread(self) -> float:
        """No spread can be much larger than the least squares effects, in residual sds."""
        columns, response = self.root[:, :-1], self.root[:, -1]
        gram = columns.T @ columns
        effects = np.linalg.solve(gram + np.diag(JITTER * (diagonal(gram) + 1)), response @ columns)
        return float(np.max(abs(effects)) * math.sqrt(self.freedom) / np.linalg.norm(response - columns @ effects))

    def log_likelihood(self, s: Floats) -> Floats:
        """For log spreads (points x terms), against the response alone."""
        return in_blocks(self._log_likelihood, self.cost // 4 + 1, s)

    def _log_likelihood(self, s: Floats) -> Floats:
        odds = np.exp(2 * s[:, :1]) * self.precisions
        noisy, log_sds = self.noisy / np.sqrt(1 + odds)[..., None], s[:, self.owners]
        gram, steps = self.gram + noisy.mT @ noisy, np.arange(len(self.owners))
        gram[:, steps, steps] += np.exp(-2 * log_sds) + JITTER * diagonal(gram)[:, :-1]
        factor = np.linalg.cholesky(gram[:, :-1, :-1])
        effects = _solved(factor, gram[:, :-1, -1])
        # The squares are those of the residuals themselves. A difference of sums would lose a near-perfect fit.
        along = np.column_stack([-effects, np.ones(len(s))])
        squares = total(np.einsum("nij,nj->ni", noisy, along) ** 2) + total((along @ self.plain.T) ** 2)
        squares += total((effects * np.exp(-log_sds)) ** 2)
        return -(total(np.log1p(odds)) + log_det(factor) + self.freedom * np.log(squares)) / 2 - total(log_sds)


def _solved(factor: Floats, vectors: Floats) -> Floats:
    """Solve ``factor factor' x = vector``."""
    if not vectors.size:
        return vectors
    return solve_upper(factor.mT, solve_lower(factor, vectors))
