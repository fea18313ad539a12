"""The improper priors behind default estimates."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import floats
from bayeskit.distributions import Distribution
from bayeskit.errors import BayeskitError, FitError

# By formula, the log density as a function of the last parameter. It is flat in any other.
LOG_DENSITIES: dict[str, Callable[[Floats], Floats]] = {
    "flat": lambda mean: 0 * mean,
    "flat in each mean": lambda means: (0 * means).sum(axis=-1),
    "1 / variance": lambda variance: -np.log(variance),
    "1 / rate": lambda rate: -np.log(rate),
    "1 / sqrt(rate)": lambda rate: -np.log(rate) / 2,
    "1 / upper": lambda upper: -np.log(upper),
    "1 / (p sqrt(1 - p))": lambda p: -np.log(p) - np.log1p(-p) / 2,
    "1 / det(covariance)**d": lambda covariance: -covariance.shape[-1] * np.log(np.linalg.det(covariance)),
}


class Reference(Distribution):
    """An improper prior, under which a group's credible intervals are the classical ones or close to them.

    It is the ``prior`` of a fit under ``prior=None``. It has a density up to a constant, but no draws or moments.

    Attributes
    ----------
    density
        Its formula.
    typical
        For a grouped fit, what a group borrows from the others if its own rows set no scale.
    """

    _ranks: ClassVar = {}
    is_proper = False
    density: str
    typical: Mapping[str, Floats]

    def __init__(self, density: str, size: int = 0, typical: Mapping[str, Any] | None = None) -> None:
        if density not in LOG_DENSITIES:
            raise BayeskitError(f"There is no reference prior {density!r:.60}.")
        borrowed = {name: floats(name, value) for name, value in (typical or {}).items()}
        vars(self).update(density=density, typical=borrowed, batch_shape=(), event_shape=(size,) if size else ())

    @quietly
    def logpdf(self, *parameters: Any) -> Floats:
        """The log density up to a constant, at a value of each of the model's parameters."""
        return self._log_density(floats("A parameter", parameters[-1]))

    def pdf(self, *parameters: Any) -> Floats:
        """The density up to a constant."""
        return np.exp(self.logpdf(*parameters))

    def borrowed(self, name: str) -> Floats:
        """One of the `typical` values."""
        if name not in self.typical:
            raise FitError(
                "The remaining rows set no scale, or leave a coefficient open, as they do without a level's only row. "
                "Give the model a prior=."
            )
        return self.typical[name]

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        """Raise the error for anything that needs a proper distribution."""
        raise FitError(
            f"The default prior, {self!r}, is improper, so it says nothing before there are rows: it cannot be drawn "
            "from, or predict a group that has none. Give the model a prior=, or use fit.with_prior(...)."
        )

    mean = var = marginals = sample = interval = _draw = refuse

    def parameters(self) -> dict[str, Any]:
        typical = {name: value.tolist() for name, value in self.typical.items()}
        return {"density": self.density, "size": sum(self.event_shape), "typical": typical}

    def __repr__(self) -> str:
        return f"Reference({self.density!r})"

    def _log_density(self, x: Floats) -> Floats:
        logs = LOG_DENSITIES[self.density](x)
        return np.where(np.isnan(logs), -np.inf, logs)[()]

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy
