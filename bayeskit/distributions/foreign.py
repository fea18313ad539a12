"""SciPy's continuous distributions, under our contract."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.distributions.base import Distribution
from bayeskit.distributions.univariate import Continuous
from bayeskit.errors import BayeskitError
from bayeskit.sampling.laws import is_discrete

NEWER_NAMES = {"sf": "ccdf", "ppf": "icdf", "isf": "iccdf", "var": "variance"}


class FromSciPy(Continuous):
    """One frozen SciPy distribution, or one of its newer random variables, at every place of a batch."""

    law: Any

    def __init__(self, law: Any, batch_shape: tuple[int, ...] = ()) -> None:
        vars(self).update(law=law, batch_shape=batch_shape)

    def mean(self) -> Floats:
        return self._call("mean")[()]

    def var(self) -> Floats:
        return self._call("var")[()]

    def to_scipy(self) -> Any:
        """The SciPy distribution."""
        return self.law

    def parameters(self) -> dict[str, Any]:
        if not hasattr(self.law, "dist"):
            return {"name": str(self.law)}
        names = [*(self.law.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, self.law.args, strict=False)) | self.law.kwds
        return {"name": self.law.dist.name} | {name: float(given[name]) for name in names if name in given}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        return type(self)(self.law, np.shape(change(np.broadcast_to(0, self.batch_shape), 0)))

    def _call(self, method: str, *arguments: Floats) -> Floats:
        values = getattr(self.law, method if hasattr(self.law, method) else NEWER_NAMES[method])(*arguments)
        return np.broadcast_to(values, np.broadcast_shapes(np.shape(values), self.batch_shape))

    def _log_density(self, x: Floats) -> Floats:
        return self._call("logpdf", x)

    def _cdf(self, x: Floats) -> Floats:
        return self._call("cdf", x)

    def _sf(self, x: Floats) -> Floats:
        return self._call("sf", x)

    def _ppf(self, q: Floats) -> Floats:
        return self._call("ppf", q)

    def _isf(self, q: Floats) -> Floats:
        return self._call("isf", q)


def adopted(law: Any) -> Any:
    """Wrap a continuous SciPy distribution of one number. Anything else stays as it is."""
    if isinstance(law, Distribution) or not all(hasattr(law, name) for name in ("logpdf", "support", "median")):
        return law
    try:
        with warnings.catch_warnings(action="ignore"):
            median = law.median()
    except TypeError:
        raise BayeskitError("Give the SciPy distribution its parameters, as in scipy.stats.beta(2, 5).") from None
    if np.ndim(median) or not np.isfinite(median):
        raise BayeskitError("The SciPy distribution must have valid parameters, each of them one number.")
    return law if is_discrete(law) else FromSciPy(law)
