"""Expected values of functions, by quadrature or by summing. None of them is random."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bayeskit.arrays import BLOCK, Floats, Mask, quietly
from bayeskit.errors import BayeskitError
from bayeskit.functions import UserFunction
from bayeskit.lazy import sp
from bayeskit.quadrature import over_panels
from bayeskit.resources import slices
from bayeskit.sampling.sobol import SCRAMBLES, sobol_blocks

FARTHEST_SCORE = 36.0  # a tail of 1e-284
NEGLIGIBLE_SCORE = 7.0  # a tail of 1e-12, beyond which g may overflow or be undefined
ROUNDING_SCORES = (5.0, 7.9, 8.6)  # one well short of a tail of 1e-16, and one on each side of it
OFF_CENTRE = 0.0123  # keeps the nodes off the median, where g is most likely to have a pole
MOST_TERMS = 2**24
MOST_NODES = 2**18
UNSETTLED = 0.01  # an error, as a share of the mean size of g
USE_MONTE_CARLO = "Estimate it with bk.estimators.monte_carlo(g, distribution, n)."


@quietly
def over_quantiles(g: UserFunction, at_score: Callable[[Floats], Floats], batch: tuple[int, ...]) -> Floats:
    """E[g(X)] where ``X = at_score(Z)`` for a standard normal Z. In Z, every law has the same shape and no poles."""
    n_axes, panels = 1 + len(batch), 256 if math.prod(batch) < 100 else 32
    scores = 2 * np.sinh(np.linspace(-1, 1, panels + 1) * math.asinh(FARTHEST_SCORE / 2)) + OFF_CENTRE
    scores = np.broadcast_to(scores.reshape(-1, *[1] * len(batch)), (panels + 1, *batch))
    points = at_score(scores)
    values = g(points, n_axes, one_each=True)
    g.require(~np.isnan(values) | (abs(scores) > NEGLIGIBLE_SCORE), points, values, "a number", n_axes)
    values = np.where(_at_rounded_pole(g, scores, points, values), np.copysign(np.inf, values), values)
    # What each tail would add if g stayed at this value.
    tails = np.where(np.isfinite(points), values * sp.ndtr(-abs(scores)), np.nan)
    middle = panels // 2
    (low, below), (high, above) = (_tail(scores[middle::step], tails[middle::step]) for step in (-1, 1))

    # An infinity counts in full, unless it only marks the edge of the support or an overflow far out.
    counts = np.isinf(values) & (points != points[0]) & (points != points[-1]) & (abs(scores) < NEGLIGIBLE_SCORE)
    beyond = below + above + np.where(counts, values, 0).sum(axis=0)

    def integrand(z: Floats) -> Floats:
        x = at_score(z)
        found = g(x, n_axes, one_each=True)
        g.require(~np.isnan(found), x, found, "a number", n_axes)
        return np.where(np.isfinite(beyond + found), found * np.exp(-z * z / 2), 0) / math.sqrt(2 * math.pi)

    return (beyond + over_panels(integrand, np.clip(scores, low, high)))[()]


def _at_rounded_pole(g: UserFunction, scores: Floats, points: Floats, values: Floats) -> Mask:
    """Where g has stopped growing towards an end only because of rounding, as tan(pi / 2) is 1.6e16."""
    ends, last = points[[0, -1]], abs(values[[0, -1]])
    # Either the points have run out of digits, and then g falls steeply over the next few floats.
    spacing = np.where(np.isfinite(ends), np.nextafter(ends, ends[::-1]) - ends, 0)
    inner, further = (abs(g(ends + steps * spacing, points.ndim, one_each=True)) for steps in (16, 1024))
    is_pole = (last > 2 * inner) & (inner > 2 * further)
    found = np.zeros(values.shape, bool)
    for side, step in enumerate((-1, 1)):
        depths, outwards = (step * scores[::step]).reshape(len(scores), -1)[:, 0], values[::step]
        # Or g works through a probability, and soars until that rounds to 1.
        before, near, after = abs(outwards[np.searchsorted(depths, ROUNDING_SCORES, "right") - [1, 1, 0]])
        stalls = (before > 0) & (near > 2 * before) & (after > 2 * near) & (after == last[side])
        found |= (is_pole[side] | stalls) & (values == outwards[-1]) & (step * scores > 0)
    return found


def _tail(scores: Floats, tails: Floats) -> tuple[Floats, Floats]:
    """How far out one side can be integrated, and what lies beyond that if g goes on as a power of the probability."""
    last = np.logical_and.accumulate(np.isfinite(tails), axis=0).sum(axis=0) - 1
    last = last - 1 - len(tails) // 32  # the last values before an edge are mostly rounding
    (end, earlier), (tail, earlier_tail) = (
        np.take_along_axis(x, np.maximum([last, last * 7 // 8], 0), 0) for x in (scores, tails)
    )
    depth = -sp.log_ndtr(-abs(end))
    decay = np.log(abs(earlier_tail / tail)) / (depth + sp.log_ndtr(-abs(earlier)))
    negligible = abs(tail) <= 1e-14 * np.where(abs(scores) <= abs(end), abs(tails), 0).max(axis=0)
    beyond = np.where(decay * depth > 1, tail / decay, np.sign(tail) * np.inf)
    return end, np.where(negligible & np.isfinite(tail), 0, beyond)


@quietly
def over_counts(g: UserFunction, law: Any) -> Floats:
    """E[g(X)] for a count, summed outwards from the median until the terms and the probabilities both die away."""
    n_axes, middle = 1 + len(law.batch_shape), law.median()
    result, size, start = np.zeros(law.batch_shape), np.zeros(law.batch_shape), 0
    while start < MOST_TERMS:
        steps = np.arange(start, start + min(max(start, 32), max(BLOCK // max(middle.size, 1), 8)))
        offsets = np.concatenate([steps, -1 - steps]).reshape(-1, *[1] * middle.ndim)
        p = law.pmf(middle + offsets)
        terms = p * g.finite(np.where(p > 0, middle + offsets, middle), n_axes, one_each=True)
        result, size, start = result + terms.sum(axis=0), size + abs(terms).sum(axis=0), steps[-1] + 1
        has_faded = (abs(terms).max(axis=0) <= 1e-16 * size).all()
        if has_faded and (law.cdf(middle - start - 1) + law.sf(middle + start - 1) < 1e-14).all():
            return result[()]
    raise BayeskitError(f"The sum has not settled after {2 * MOST_TERMS:,} terms. {USE_MONTE_CARLO}")


def over_count_vectors(g: UserFunction, law: Any) -> Floats:
    """E[g(X)] for one law of counts that sum to its trials, summed over all but the most unlikely outcomes."""
    marginals, outcomes = law.marginals(), np.zeros((1, 0))
    lowest, highest = marginals.ppf(1e-30), marginals.isf(1e-30)
    for j in range(len(lowest)):
        left = law.trials - outcomes.sum(axis=1)
        first = np.maximum(lowest[j], left - highest[j + 1 :].sum())
        choices = (np.minimum(highest[j], left - lowest[j + 1 :].sum()) - first + 1).astype(np.intp)
        if choices.sum() * len(lowest) > MOST_TERMS:
            raise BayeskitError(f"There are too many outcomes to sum over. {USE_MONTE_CARLO}")
        counts = np.arange(choices.sum()) + np.repeat(first - (np.cumsum(choices) - choices), choices)
        outcomes = np.column_stack([outcomes.repeat(choices, axis=0), counts])
    return np.tensordot(law.pmf(outcomes), g.finite(outcomes), 1)[()]


@quietly
def over_normal_vectors(g: UserFunction, at_scores: Callable[[Floats], Floats], size: int) -> Floats:
    """E[g(X)] where ``X = at_scores(Z)`` for ``size`` independent standard normals Z.

    Gauss-Hermite rules are all but exact for a smooth g in few dimensions, and may be far out otherwise. So their
    answer stands only where two of them agree, with each other and with an estimate from Sobol points.
    """

    def moments(z: Floats) -> Floats:
        values = g(at_scores(z))
        return np.stack([values, abs(values), values**2], axis=1)

    def by_sobol(n: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(0)
        g.finite(at_scores(sp.ndtri(next(sobol_blocks(size, 2**10, generator)))))
        means = [
            sum(moments(sp.ndtri(u)).sum(axis=0) for u in sobol_blocks(size, n, generator)) / n
            for _ in range(SCRAMBLES)
        ]
        return np.mean(means, axis=0), np.std(means, axis=0, ddof=1)[0] / math.sqrt(SCRAMBLES)

    (rough, _, _), error = by_sobol(2**10)
    fine, trusted = rough, np.False_
    if (order := min(int(MOST_NODES ** (1 / max(size, 1))), 48)) >= 3:
        (fine, size_of_g, square), (coarse, _, _) = (
            np.sum([np.tensordot(weights, moments(z), 1) for z, weights in _hermite_blocks(points, size)], axis=0)
            for points in (order, order - 1)
        )
        # Sobol points miss the tails of a skewed g, and then understate their own error.
        plain_error = np.sqrt(abs(square - fine**2) / (2**10 * SCRAMBLES))
        trusted = (abs(fine - coarse) <= np.minimum(error, UNSETTLED * size_of_g) / 100) & (
            abs(fine - rough) <= 8 * np.maximum(error, plain_error)
        )
    if trusted.all():
        return fine[()]
    (mean, magnitude, _), error = by_sobol(2**16)
    if not (trusted | (error <= UNSETTLED * magnitude)).all():
        raise BayeskitError(
            f"The expected value does not settle: it may not exist, or rest on rare draws. {USE_MONTE_CARLO}"
        )
    return np.where(trusted, fine, mean)[()]


def _hermite_blocks(order: int, size: int) -> Iterator[tuple[Floats, Floats]]:
    nodes, weights = sp.roots_hermitenorm(order)
    for block in slices(order**size, BLOCK // 4):
        which = np.arange(block.start, block.stop)[:, None] // order ** np.arange(size) % order
        yield nodes[which], (weights / weights.sum())[which].prod(axis=1)
