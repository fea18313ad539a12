"""The t-test of Jeffreys, Zellner and Siow: a Cauchy prior on the standardised effect."""

import math
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import count, real, single
from bayeskit.distributions.base import common_shape
from bayeskit.errors import BayeskitError, DataError
from bayeskit.evidence.bayes_factors.common import (
    Alternative,
    BayesFactor,
    Scale,
    paired_samples,
    sample,
    scale_of,
    side_of,
)
from bayeskit.evidence.zellner import jzs
from bayeskit.statistics import Moments
from bayeskit.statistics.centred import ROUNDING

SCALES = (math.sqrt(0.5), 1.0, math.sqrt(2))


@quietly
def ttest(
    x: Any,
    y: Any = None,
    *,
    mu: float = 0,
    paired: bool = False,
    rscale: Scale = "medium",
    alternative: Alternative = "two-sided",
) -> BayesFactor:
    """Whether the mean of x, or that less the mean of y, differs from ``mu``. Missing values are dropped.

    Parameters
    ----------
    paired
        Whether x and y are pairs, matched by label if they are Series with the same labels, and else by position.
        Otherwise they are two samples of one variance.
    rscale
        The scale of the Cauchy prior on the effect, in standard deviations. The names stand for 0.707, 1 and 1.414.
    alternative
        The side of ``mu`` on which the effect may lie.

    Examples
    --------
    >>> ttest([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
    BayesFactor(bf10=17.2589, log_bf10=2.84833, t=4.06213, n1=10)
    """
    if paired and y is None:
        raise BayeskitError("A paired test needs y.")
    samples = list(paired_samples(x, y)) if paired else [sample(x, "x")] + ([] if y is None else [sample(y, "y")])
    samples = [values[~np.isnan(values)] for values in samples]
    rounding = ROUNDING * max(abs(values).max(initial=0) for values in samples)
    parts = [Moments.of_values(values) for values in ([samples[0] - samples[1]] if paired else samples)]
    sizes = [int(part.n) for part in parts]
    if not all(sizes) or sum(sizes) <= len(sizes):
        raise DataError(f"There are too few complete values for a t-test: {' and '.join(map(str, sizes))}.")
    sd = np.sqrt(sum(part.scatter for part in parts) / (sum(sizes) - len(sizes)))
    if not rounding < sd < np.inf:
        raise DataError("The values do not vary, or their squares overflow, so the effect has no size.")
    shift = single("mu", real("mu", mu))
    gap = (
        parts[0].deviation(shift) if len(parts) == 1 else parts[0].deviation(parts[1].mean) - parts[1].mean_rest - shift
    )
    return ttest_from_t(gap / sd / math.sqrt(sum(1 / n for n in sizes)), *sizes, rscale=rscale, alternative=alternative)


@quietly
def ttest_from_t(
    t: Any, n1: Any, n2: Any = None, *, rscale: Scale = "medium", alternative: Alternative = "two-sided"
) -> BayesFactor:
    """The same test from t and the size of one sample, or of two. Each may be an array.

    Examples
    --------
    >>> ttest_from_t([1.0, 3.0], 20, 20).bf10.round(2)
    array([0.46, 8.87])
    """
    given: dict[str, Floats] = {"t": real("t", t), "n1": count("n1", n1)} | (
        {} if n2 is None else {"n2": count("n2", n2)}
    )
    scale, side = scale_of(rscale, SCALES), side_of(alternative)
    shape = common_shape({name: values.shape for name, values in (given | {"rscale": scale}).items()})
    t, scale, *sizes = (np.broadcast_to(x, shape).ravel() for x in (given["t"], scale, *list(given.values())[1:]))
    freedom = sum(sizes) - len(sizes)
    if not (np.all(sizes) and np.all(freedom)):
        raise DataError("A t-test needs two values or, in two samples, three with at least one in each.")
    sides = np.where(t * side < 0, -1, 1) if side else None
    found = jzs(t * t / freedom, freedom + 1, 1, scale**2 / 2 / sum(1 / n for n in sizes), sides)
    return BayesFactor(found.log_bayes_factor.reshape(shape)[()], given)
