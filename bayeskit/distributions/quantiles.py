"""Quantiles of a batch of laws of one number, solved from their cumulative probabilities."""

from typing import Any

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.lazy import elementwise, sp
from bayeskit.special import LOG_2PI

TIE = 1 - 1e-13  # a cumulative probability that equals q on paper may fall short by rounding


def between(law: Any, q: Floats, low: Floats, high: Floats, upper: bool = False) -> Floats:
    """Invert a continuous `cdf` or, with ``upper``, `sf` between bounds on the quantile."""
    shape, laws, (q, low, high) = law._spread_over(q, low, high)
    tolerances: Any = {"xrtol": 1e-15, "fatol": 1e-15 * q.min(initial=1)}

    def excess(x: Floats, which: Floats) -> Floats:
        own = laws[which.astype(np.intp)]
        return (own._sf(x) if upper else own._cdf(x)) - q[which.astype(np.intp)]

    found = elementwise.find_root(excess, (low, high), args=(np.arange(len(q)),), tolerances=tolerances)
    # Where the bounds meet, rounding can put both on one side of q.
    nearer = np.where(abs(found.f_bracket[0]) <= abs(found.f_bracket[1]), *found.bracket)
    return np.where(found.success, found.x, np.where(np.isfinite(high - low), nearer, low + high)).reshape(shape)


def from_guess(law: Any, q: Floats, x: Floats, low: Floats, upper: bool) -> Floats:
    """Newton's method on the normal score of the cdf, which is nearly linear, within a shrinking bracket."""
    x, low, high = np.clip(x, -1e300, 1e300), low.copy(), np.full(len(x), np.inf)
    open_, sign = np.arange(len(x)), -1 if upper else 1
    for attempt in range(200):
        laws, at = law[open_], x[open_]
        score = sp.ndtri(laws._sf(at) if upper else laws._cdf(at))
        excess = sign * (score - sp.ndtri(q[open_]))
        low[open_[excess <= 0]], high[open_[excess > 0]] = at[excess <= 0], at[excess > 0]
        moved = at - excess * np.exp(-(score**2 + LOG_2PI) / 2 - laws._log_density(at))
        below, above = low[open_], high[open_]
        middle = np.where(
            (below >= 0) & (above > 4 * below), np.sqrt(below + 1e-300) * np.sqrt(above), (below + above) / 2
        )
        stride = (1e-9 * abs(at) + 1e-100) * 8.0**attempt
        is_inside = (below <= moved) & (moved <= above) & (attempt % 6 < 5)
        x[open_] = np.select([is_inside, np.isfinite(middle)], [moved, middle], at - np.sign(excess) * stride)
        if not len(open_ := open_[~(is_inside & (abs(excess) < 1e-5)) & (x[open_] != at) & (above > 1e-299 + below)]):
            break
    return x


def of_counts(law: Any, q: Floats, guess: Floats, upper: bool = False) -> Floats:
    """Invert the `cdf` or, with ``upper``, the `sf` of counts: gallop from a guess, then bisect."""
    shape, laws, (q, trial) = law._spread_over(q, np.round(guess))
    by_sf, level = upper | (q > 0.999), q / TIE if upper else np.where(q > 0.999, (1 - q) / TIE + 4e-16, q * TIE)
    below, reached, stride = np.full(len(q), -1.0), np.full(len(q), np.inf), 1.0
    open_ = np.arange(len(q))
    while len(open_):
        enough, high = np.empty(len(open_), bool), by_sf[open_]
        enough[high] = laws[open_[high]]._sf(trial[high]) <= level[open_[high]]
        enough[~high] = laws[open_[~high]]._cdf(trial[~high]) >= level[open_[~high]]
        reached[open_[enough]], below[open_[~enough]] = trial[enough], trial[~enough]
        middle = np.floor((below[open_] + reached[open_]) / 2)
        trial = np.where(enough, np.maximum(trial - stride, middle), np.minimum(trial + stride, middle))
        unsettled = (below[open_] < trial) & (trial < reached[open_])
        open_, trial, stride = open_[unsettled], trial[unsettled], 2 * stride
    return reached.reshape(shape)
