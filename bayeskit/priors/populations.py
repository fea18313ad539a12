"""The distributions from which the groups' parameters are drawn, under a hierarchical prior and in default evidence.

Each has a location m, on the scale of log odds, log rates or means, and a spread exp(s), which is about its standard
deviation on that scale.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bayeskit.arrays import Floats, Ints, in_blocks, pairs, ratio
from bayeskit.distributions import Beta, Gamma, Normal
from bayeskit.integrals.location import LogDensity
from bayeskit.lazy import sp
from bayeskit.special import log_rising
from bayeskit.statistics.condensed import Condensed

SPREAD = 2.0  # the median of the spread's half-Cauchy prior: in log odds, log rates, or standard errors
TINY = 1e-250


class Tallies(NamedTuple):
    """All that each group says of its parameter: successes and failures, events and time, or a mean and a precision."""

    first: Floats
    second: Floats

    def pick(self, kept: Any) -> "Tallies":
        """Some of the groups."""
        return Tallies(self.first[kept], self.second[kept])


class Population(ABC):
    """The mathematics of one conjugate family's hierarchy."""

    conjugate: ClassVar[Any]
    blank: ClassVar[Any]  # a prior whose posterior holds the tallies alone
    longest_step: ClassVar[float] = 2.0  # of a search for the best location

    def tallies(self, posterior: Any) -> Tallies:
        """Read them off the posterior under `blank`."""
        return Tallies(*(np.atleast_1d(np.where(x > 2 * TINY, x, 0)) for x in posterior.parameters().values()))

    def updated(self, law: Any, tallies: Tallies) -> Any:
        """The posterior."""
        return self.conjugate(*map(np.add, law.parameters().values(), tallies))

    @abstractmethod
    def hyperprior(self, tallies: Tallies) -> tuple[Any, float]:
        """The prior of the population's mean, and the median of its spread."""

    @abstractmethod
    def location(self, mean: Floats) -> Floats:
        """The location that has this mean."""

    @abstractmethod
    def log_prior(self, centre: Any, m: Floats) -> Floats:
        """The log density of the location, where the mean has the law ``centre``."""

    @abstractmethod
    def law(self, m: Floats, s: Floats) -> Any:
        """The population."""

    @abstractmethod
    def matching(self, mean: Floats, variance: Floats, tallies: Tallies) -> Any:
        """The conjugate law with these moments, or less variance if it would have a pole that the rows rule out."""

    @abstractmethod
    def scorer(self, tallies: Tallies, blocks: Ints) -> LogDensity:
        """The log evidence of each block of groups, less a constant, as a function of its population's m and s."""


class Shares(Population):
    """Betas."""

    conjugate, blank = Beta, Beta(TINY, TINY)

    def hyperprior(self, tallies: Tallies) -> tuple[Beta, float]:
        trials = tallies.first + tallies.second
        return Beta(*(max(1, 1 / (10 * _typical_rate(k, trials, 10)) - 1) for k in tallies[::-1])), SPREAD

    def location(self, mean: Floats) -> Floats:
        return sp.logit(mean)

    def log_prior(self, centre: Beta, m: Floats) -> Floats:
        return centre.alpha * sp.log_expit(m) + centre.beta * sp.log_expit(-m) - sp.betaln(centre.alpha, centre.beta)

    def law(self, m: Floats, s: Floats) -> Beta:
        return Beta(*_beta_parameters(m, s))

    def matching(self, mean: Floats, variance: Floats, tallies: Tallies) -> Beta:
        mean = np.clip(mean, TINY, 1 - 2**-53)
        weight = np.maximum(mean * (1 - mean) / variance - 1, 1e-15)
        weight = np.maximum(
            weight, np.maximum(np.minimum(tallies.first, 1) / mean, np.minimum(tallies.second, 1) / (1 - mean))
        )
        return Beta(mean * weight, (1 - mean) * weight)

    def scorer(self, tallies: Tallies, blocks: Ints) -> LogDensity:
        hits, misses, trials = (rising_sums(x, blocks) for x in (*tallies, tallies.first + tallies.second))

        def score(m: Floats, s: Floats) -> Floats:
            alpha, beta = _beta_parameters(m, s)
            return hits(alpha) + misses(beta) - trials(alpha + beta)

        return score


class Rates(Population):
    """Gammas."""

    conjugate, blank = Gamma, Gamma(TINY, TINY)

    def hyperprior(self, tallies: Tallies) -> tuple[Gamma, float]:
        return Gamma(1, 1 / (10 * _typical_rate(*tallies, 0))), SPREAD

    def location(self, mean: Floats) -> Floats:
        return np.log(mean)

    def log_prior(self, centre: Gamma, m: Floats) -> Floats:
        scaled = m + np.log(centre.rate)
        return centre.shape * scaled - np.exp(scaled) - sp.gammaln(centre.shape)

    def law(self, m: Floats, s: Floats) -> Gamma:
        return Gamma(np.exp(-2 * s), np.exp(np.clip(-2 * s - m, -600, 600)))

    def matching(self, mean: Floats, variance: Floats, tallies: Tallies) -> Gamma:
        shape = np.maximum(mean / variance * mean, np.minimum(tallies.first, 1))
        return Gamma(shape, shape / mean)

    def scorer(self, tallies: Tallies, blocks: Ints) -> LogDensity:
        rising = rising_sums(tallies.first, blocks)
        times = Condensed.of(np.maximum(tallies.second, TINY), blocks, tallies.first[:, None])
        log_times, events = np.log(times.values), times.products[:, 0, 1]

        def of_times(shape: Floats, log_scale: Floats) -> Floats:
            """``-shape log(1 + x) - events log(1 + 1 / x)``, for x of each time in the population's scale."""
            log_x = times.each(log_scale) + log_times
            shared, above = np.log1p(np.exp(-abs(log_x))), np.maximum(log_x, 0)
            return -shape * times.total(shared + above) - times.total(shared + (above - log_x), events)

        def score(m: Floats, s: Floats) -> Floats:
            shape = np.exp(-2 * s)
            return rising(shape) + in_blocks(of_times, len(log_times), shape, m + 2 * s)

        return score


class Means(Population):
    """Normals."""

    conjugate, blank, longest_step = Normal, Normal(0, 1e100), math.inf

    def tallies(self, posterior: Normal) -> Tallies:
        return Tallies(
            np.atleast_1d(posterior.mu), np.atleast_1d(np.where(posterior.sigma < 1e100, posterior.sigma**-2, 0))
        )

    def updated(self, law: Normal, tallies: Tallies) -> Normal:
        odds = law.sigma**2 * tallies.second
        return Normal(law.mu + (tallies.first - law.mu) * (odds / (1 + odds)), law.sigma / np.sqrt(1 + odds))

    def hyperprior(self, tallies: Tallies) -> tuple[Normal, float]:
        means, precisions = tallies
        shares = precisions / precisions.sum()
        excess = precisions @ (means - shares @ means) ** 2 - (len(means) - 1)
        between = max(ratio(excess, precisions @ (1 - shares)), 0) if len(means) > 1 else 0  # DerSimonian and Laird's
        weights = 1 / (1 / precisions + between)
        centre = Normal(weights @ means / weights.sum(), 10 / np.sqrt(weights.sum()))
        return centre, max(SPREAD * float(np.median(precisions**-0.5)), math.sqrt(between))

    def location(self, mean: Floats) -> Floats:
        return mean

    def log_prior(self, centre: Normal, m: Floats) -> Floats:
        return centre.logpdf(m)

    def law(self, m: Floats, s: Floats) -> Normal:
        return Normal(m, np.exp(s))

    def matching(self, mean: Floats, variance: Floats, tallies: Tallies) -> Normal:
        return Normal(mean, np.sqrt(variance))

    def scorer(self, tallies: Tallies, blocks: Ints) -> LogDensity:
        means, precisions = tallies
        origin = ratio(precisions @ means, precisions.sum())
        rows = np.sqrt(precisions)[:, None] * pairs(1.0, means - origin)
        groups = Condensed.of(np.maximum(precisions, TINY), blocks, rows)

        def score(m: Floats, s: Floats) -> Floats:
            log_weights, products = shrunk_products(groups, s)
            (weight, cross), (_, squares) = np.moveaxis(products, (-2, -1), (0, 1))
            best = ratio(cross, weight)
            return (log_weights - (squares - best * cross) - weight * (m - origin - best) ** 2) / 2

        return score


POPULATIONS: dict[type, Population] = {Beta: Shares(), Gamma: Rates(), Normal: Means()}


def _typical_rate(events: Floats, time: Floats, more_time: float) -> float:
    """The larger of the groups' average rate, and the pooled rate with five more events."""
    average = ratio(events, time).sum(where=time > 0) / max(np.count_nonzero(time), 1)
    return float(max(average, (events.sum() + 5) / (time.sum() + more_time)))


def _beta_parameters(m: Floats, s: Floats) -> tuple[Floats, Floats]:
    odds, precision = np.exp(np.clip(m, -200, 200)), np.exp(-2 * s)
    return precision * (1 + odds), precision * (1 + 1 / odds)


def rising_sums(counts: Floats, blocks: Ints) -> Callable[[Floats], Floats]:
    """The sum over each block's groups of ``log_rising(x, count)``, as a function of x for each block (last axis)."""
    steps = Condensed.of(np.maximum(counts, TINY), blocks)
    return lambda x: in_blocks(partial(steps.sums, log_rising), len(steps.values), x)


def shrunk_products(groups: Condensed, s: Floats) -> tuple[Floats, Floats]:
    """What a normal population leaves of the information in estimates, whose values are their precisions.

    For each log spread (a column) and block: the sum of the logs of the shares that are left, and that of the products
    of the groups' columns, weighted by those shares.
    """
    odds = np.exp(2 * s) * groups.values
    return -groups.total(np.log1p(odds)), groups.total(1 / (1 + odds), groups.products[:, 1:, 1:])
