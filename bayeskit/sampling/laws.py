"""One way to draw from and to evaluate whatever users pass as a distribution: ours, SciPy's or a function."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayeskit.arrays import Array, Floats, quietly
from bayeskit.errors import BayeskitError
from bayeskit.functions import UserFunction


def sampler_of(name: str, law: Any) -> Callable[[int, np.random.Generator], Array]:
    """A function that makes n draws, on the first axis."""
    if hasattr(law, "rvs"):
        # SciPy drops the first axis of a single draw of a vector.
        return lambda n, generator: np.asarray(law.rvs(size=max(n, 2), random_state=generator))[:n]
    sample = getattr(law, "sample", law)
    if not callable(sample) or isinstance(law, type) or hasattr(law, "iloc"):
        raise BayeskitError(f"{name} must be a distribution, such as bk.distributions.Normal(0, 1), not {law!r:.80}.")

    def draw(n: int, generator: np.random.Generator) -> Array:
        try:
            draws = sample(n, rng=generator)
        except TypeError as error:
            raise BayeskitError(f"{name} must be a distribution, or a function (size, rng): {error}") from error
        if isinstance(draws, tuple):  # a mean and a variance
            draws = np.column_stack([np.reshape(part, (n, -1)) for part in draws])
        if np.shape(draws)[:1] != (n,):
            raise BayeskitError(f"{name} was asked for {n} draws, but gave an array of shape {np.shape(draws)}.")
        return np.asarray(draws)

    return draw


def is_law(candidate: Any) -> bool:
    """Whether this is a distribution, and not a bare density."""
    return hasattr(candidate, "logpdf") or hasattr(candidate, "logpmf")


@quietly
def is_discrete(law: Any) -> bool:
    """Whether a distribution has probabilities in place of a density."""
    if not hasattr(law, "icdf"):
        return not hasattr(law, "logpdf")
    # SciPy's random variables all have both, but in 1.18 the pmf of a transformed one recurses forever. A discrete
    # one has an infinite density at every quantile, and a continuous one only at a pole.
    return all(np.all(law.logpdf(law.icdf(level)) == np.inf) for level in (0.3, 0.6))


def log_density_of(name: str, law: Any) -> Callable[[Array], Floats]:
    """A distribution's log density at each point. A batch of laws stands for independent components."""
    if not is_law(law):
        raise BayeskitError(f"{name} must be a distribution with a logpdf or logpmf, not {law!r:.80}.")
    log_density = law.logpmf if is_discrete(law) else law.logpdf

    def evaluate(points: Array) -> Floats:
        logs = np.atleast_1d(log_density(points))
        return logs if logs.ndim == 1 else logs.reshape(len(points), -1).sum(axis=1)

    return evaluate


def typical_points(law: Any) -> Array | None:
    """Some draws of a distribution and, for one number, its far quantiles. None for a bare density."""
    if not is_law(law) or not (hasattr(law, "rvs") or hasattr(law, "sample")):
        return None
    points = sampler_of("The target", law)(1000, np.random.default_rng(0))
    return np.append(points, law.ppf([1e-9, 1 - 1e-9])) if points.ndim == 1 and hasattr(law, "ppf") else points


def require_cover(target: Any, log_proposal: Callable[[Array], Floats], g: UserFunction | None = None) -> None:
    """Refuse a proposal that never lands on a part of a distribution, unless ``g`` is 0 there."""
    if (points := typical_points(target)) is not None:
        missed = log_proposal(points) == -np.inf
        if g is not None and missed.any():
            missed &= g(points).reshape(len(points), -1).any(axis=1)
        if missed.any():
            raise BayeskitError(f"The proposal never lands at {points[missed][0]}, where the target has mass.")


class Target:
    """A density that may lack its constant: a distribution, a function or, with ``log``, the log of one."""

    def __init__(self, name: str, density: Any, log: bool) -> None:
        self.is_log = log or is_law(density)
        self.function = UserFunction(name, log_density_of(name, density) if is_law(density) else density)

    def values(self, points: Array) -> Floats:
        """The checked values, on the scale on which they were given."""
        values = self.function(points, one_each=True)
        if self.is_log:
            self.function.require(~np.isnan(values), points, values, "a log density")
        elif not values.min(initial=0) >= 0:
            self.function.require(values >= 0, points, values, "0 or more (for a log density, pass log=True)")
        return values

    @quietly
    def logs(self, points: Array) -> Floats:
        """The log density."""
        return self.values(points) if self.is_log else np.log(self.values(points))

    def densities(self, points: Array) -> Floats:
        """The density itself."""
        return np.exp(self.values(points)) if self.is_log else self.values(points)
