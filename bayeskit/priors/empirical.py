"""Empirical Bayes: the conjugate prior that gives the groups the most evidence."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from bayeskit import distributions as dist
from bayeskit.arrays import Floats, quietly, total
from bayeskit.distributions.multivariate import Factored
from bayeskit.errors import BayeskitError, FitError
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.lazy import sp
from bayeskit.priors.base import Conjugate
from bayeskit.priors.populations import POPULATIONS
from bayeskit.priors.strength import strengthened
from bayeskit.statistics import Statistic

MOST_NUMBERS = 40  # in a prior whose derivatives are found by differences
MOST_CATEGORIES = 2000
FARTHEST = 40  # that a log parameter may travel
FLAT = 1e-4  # the curvature below which the evidence has no peak in some direction

Derivatives = Callable[[Floats, Floats], tuple[Floats, Floats]]


@quietly
def empirical_prior(family: Family[Any, Any], statistic: Any, roles: Roles) -> Any:
    """Find it by Newton's method, and refuse unless that ends on a peak which beats complete pooling."""
    if family.conjugate in (dist.Pareto, dist.RegressionPrior):
        raise FitError(f"{type(family).__name__} has no empirical prior. Its default needs none.")
    if np.size(statistic.n) < 2:
        raise _no_maximum(family, "it takes at least two groups to see how groups differ")
    pooled = statistic.pooled()
    everyone = family.default_posterior(family.default_prior(pooled, roles._replace(by=())), pooled)

    def evidence(prior: Any) -> float:
        return float(np.nan_to_num(Conjugate(family, prior, statistic).log_evidences().sum(), nan=-np.inf))

    # From a prior worth ten average groups, down to one that is worth next to nothing.
    starts = (strengthened(everyone, x) for x in 10 / len(statistic.n) * 0.2 ** np.arange(40))
    coordinates = _Coordinates(max(starts, key=evidence))
    if coordinates.size > (MOST_CATEGORIES if family.conjugate is dist.Dirichlet else MOST_NUMBERS):
        raise FitError(f"An empirical prior may have {MOST_CATEGORIES:,} categories, or else {MOST_NUMBERS} numbers.")

    def height(x: Floats) -> float:
        try:
            return evidence(coordinates.prior(x))
        except BayeskitError:  # a trial step beyond float64
            return -np.inf

    def of_dirichlet(x: Floats, basis: Floats) -> tuple[Floats, Floats]:
        return _dirichlet_derivatives(coordinates.prior(x).alpha, statistic.counts)

    derivatives = of_dirichlet if family.conjugate is dist.Dirichlet else _differences(height)
    x, is_peak = _climb(height, derivatives, coordinates.size)
    limit = _pooled_peak(family, pooled)
    if height(x) <= limit + 1e-9 + 1e-14 * abs(limit):
        raise _no_maximum(
            family, "the groups differ no more than chance explains, so it rises towards complete pooling"
        )
    if not is_peak:
        raise _no_maximum(
            family,
            f"it keeps rising past {coordinates.prior(x)!r:.200}. The groups may be alike in one parameter, or each "
            "have a single value, or a category may never occur",
        )
    return coordinates.prior(x)


def _pooled_peak(family: Family[Any, Any], pooled: Statistic) -> float:
    """The evidence under a prior that is sure of the best shared parameters."""
    try:
        return float(family.log_likelihood(pooled, *family.mle(pooled)))
    except BayeskitError:  # no trials, or no spread
        return np.inf


def _no_maximum(family: Family[Any, Any], reason: str) -> FitError:
    model = "this model" if family.conjugate in POPULATIONS else "a model of one rate, probability or mean"
    return FitError(
        f"The evidence has no finite maximum over the priors: {reason}. "
        f'Give {model} prior="hierarchical", which averages over them.'
    )


class _Coordinates:
    """Unconstrained numbers without units, which are 0 at a starting prior."""

    def __init__(self, start: Any) -> None:
        self.start, self.values = start, start.parameters()
        if isinstance(start, Factored):
            del self.values[start._matrix]
        self.sizes = [np.size(value) for value in self.values.values()]
        self.size = sum(self.sizes) + (
            len(start.factor) * (len(start.factor) + 1) // 2 if isinstance(start, Factored) else 0
        )
        if "mu" in self.values:
            self.unit = _width_of_mean(start)

    def prior(self, x: Floats) -> Any:
        *parts, rest = np.split(x, np.cumsum(self.sizes))
        values = {}
        for (name, value), part in zip(self.values.items(), parts, strict=True):
            floor, step = self.start.n_components - 1 if name == "df" else 0, part.reshape(np.shape(value))
            values[name] = value + self.unit * step if name == "mu" else floor + (value - floor) * np.exp(step)
        if not isinstance(self.start, Factored):
            return type(self.start)(**values)
        change = np.zeros_like(self.start.factor)
        change[np.tril_indices(len(change))] = rest
        np.fill_diagonal(change, np.exp(np.diagonal(change)))
        return self.start.from_factor(self.start.factor @ change, **values)


def _width_of_mean(law: Any) -> Floats:
    if isinstance(law, dist.NormalInverseGamma):
        return np.sqrt(law.scale / law.shape / law.kappa)
    return law.of_mean().marginals().scale if isinstance(law, dist.NormalInverseWishart) else law.std()


def _climb(height: Callable[[Floats], float], derivatives: Derivatives, size: int) -> tuple[Floats, bool]:
    """Where Newton's method ends, and whether that is a peak."""
    x, basis = np.zeros(size), np.eye(size) / 10
    for _ in range(100):
        slope, bend = derivatives(x, basis)
        if not np.isfinite(bend).all() or abs(x).max() > FARTHEST:
            break
        bends, directions = np.linalg.eigh(-bend)
        basis, step = (
            directions / np.sqrt(np.maximum(abs(bends), 0.1)),
            directions @ (slope @ directions / np.maximum(abs(bends), 1e-8)),
        )
        here, step = height(x), step / max(1, abs(step).max() / 2)
        gain = next((t for t in 0.5 ** np.arange(20) if height(x + t * step) > here), 0)
        x = x + gain * step
        if not gain or slope @ step < 1e-12:
            return x, bool(bends[0] > FLAT and slope @ step < 1e-3)
    return x, False


def _differences(height: Callable[[Floats], float]) -> Derivatives:
    """Central differences along some directions, each about a standard deviation long."""

    def derivatives(x: Floats, basis: Floats) -> tuple[Floats, Floats]:
        steps, here = 3e-3 * basis.T, height(x)
        ahead, behind = (np.array([height(x + sign * step) for step in steps]) - here for sign in (1, -1))
        bend = np.diag(ahead + behind)
        for i, j in itertools.combinations(range(len(x)), 2):
            both = height(x + steps[i] + steps[j]) + height(x - steps[i] - steps[j]) - 2 * here
            bend[i, j] = bend[j, i] = (both - bend[i, i] - bend[j, j]) / 2
        inverse = np.linalg.inv(steps)
        return inverse @ (ahead - behind) / 2, inverse @ bend @ inverse.T

    return derivatives


def _dirichlet_derivatives(alpha: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """In log alpha."""
    (groups, categories), weight, trials = np.nonzero(counts), alpha.sum(), total(counts)
    own, seen = alpha[categories], counts[groups, categories]
    first, second = (
        (np.bincount(categories, f(own + seen) - f(own), len(alpha)), (f(weight + trials) - f(weight)).sum())
        for f in (sp.digamma, lambda x: sp.polygamma(1, x))
    )
    slope = alpha * (first[0] - first[1])
    return slope, np.diag(alpha**2 * second[0] + slope) - second[1] * np.outer(alpha, alpha)
