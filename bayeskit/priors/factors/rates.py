"""Rates from a gamma population, and proportions from a beta one."""

import numpy as np

from bayeskit.arrays import Floats, Ints
from bayeskit.integrals import Integral, over_population
from bayeskit.integrals.location import LogDensity
from bayeskit.priors.factors.blocks import block_sums, contrasted, occurs
from bayeskit.priors.populations import Rates, Shares, Tallies


def of_proportions(successes: Floats, failures: Floats, blocks: Ints, scale: float) -> Integral:
    """For probabilities that differ. A block with only one outcome says nothing of that."""
    informs = (successes + failures > 0) & occurs(blocks, successes) & occurs(blocks, failures)
    blocks, successes, failures = contrasted(blocks, informs, successes, failures)
    if not len(blocks):
        return Integral()
    hits, misses = block_sums(blocks, successes), block_sums(blocks, failures)
    score = Shares().scorer(Tallies(successes, failures), blocks)
    widths = np.minimum(np.sqrt(1 / hits + 1 / misses), 1)
    return over_population(score, np.log(hits / misses), widths, hits + misses, scale)


def of_rates(events: Floats, times: Floats, blocks: Ints, scale: float) -> Integral:
    """For rates that differ. A group with no time, or a block with no event, says nothing of that."""
    informs = (times > 0) & occurs(blocks, events * (times > 0))
    blocks, events, times = contrasted(blocks, informs, events, times)
    if not len(blocks):
        return Integral()
    totals = block_sums(blocks, events)
    return over_population(rate_scores(events, times, blocks), 0 * totals, (1 + totals) ** -0.5, totals, scale)


def rate_scores(events: Floats, times: Floats, blocks: Ints) -> LogDensity:
    """The log likelihood of a gamma population, on an axis where 0 is the pooled rate and no tail is long.

    In the log of the population's mean, the upper tail is as long as the squared spread. There the axis is its log.
    """
    expected = times / block_sums(blocks, times)[blocks] * block_sums(blocks, events)[blocks]
    score, least = Rates().scorer(Tallies(events, expected), blocks), np.full(blocks.max() + 1, np.inf)
    np.minimum.at(least, blocks, np.where(events > 0, np.maximum(expected, 1e-100), np.inf))

    def on_axis(u: Floats, s: Floats) -> Floats:
        log_unit = 2 * s + np.log(least)
        y = np.logaddexp(0, log_unit) * np.exp(u)  # log(1 + unit * mean)
        share = -np.expm1(-y)
        return score(y + np.log(share) - log_unit, s) + np.log(y / share)

    return on_axis
