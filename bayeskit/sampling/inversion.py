"""Inversion: the quantile of a uniform draw follows the law."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Array, gather
from bayeskit.errors import BayeskitError
from bayeskit.functions import Function, UserFunction
from bayeskit.sampling.discrete import discrete_inversion
from bayeskit.sampling.numerical import quantile_function
from bayeskit.sampling.streams import Seed, Size, as_shape, fill


def inversion(
    ppf: Any = None,
    size: Size = None,
    rng: Seed = None,
    *,
    pdf: Function | None = None,
    cdf: Function | None = None,
    support: tuple[float, float] | None = None,
) -> Any:
    """Draw ``ppf(U)`` for uniform U.

    Parameters
    ----------
    ppf
        A vectorised quantile function, or a distribution that has one. For a discrete law it may be the
        probabilities: a dict or Series by outcome, or a list for the outcomes 0, 1, ...
    pdf, cdf, support
        In place of ``ppf``, for `quantile_function` to invert.

    Examples
    --------
    >>> waits = inversion(lambda u: -np.log1p(-u) / 2, 100_000, rng=0)
    >>> print(f"{waits.mean():.2f}")
    0.50
    >>> inversion({"heads": 0.5, "tails": 0.5}, 3, rng=0).tolist()
    ['tails', 'heads', 'heads']
    >>> print(f"{inversion(pdf=lambda x: x**2, support=(0, 1), size=100_000, rng=0).mean():.2f}")
    0.75
    """
    if ppf is None:
        ppf = quantile_function(pdf=pdf, cdf=cdf, support=support)
    elif any(given is not None for given in (pdf, cdf, support)):
        raise BayeskitError("Give a ppf, or else a pdf or cdf by keyword, as in inversion(pdf=f, size=100).")
    if isinstance(ppf, Mapping | pd.Series):
        outcomes, p = zip(*ppf.items(), strict=True) if len(ppf) else ((), ())
        labels = pd.Index(outcomes, tupleize_cols=False).to_numpy()
        return gather(labels, np.asarray(discrete_inversion(p, size, rng)))[()]
    if hasattr(ppf, "sample_positions"):  # categories have no quantiles, and invert their own cumulative sum
        return ppf.sample(size, rng)
    if isinstance(ppf, list | tuple | np.ndarray):
        return discrete_inversion(ppf, size, rng)
    dtype = getattr(ppf, "dtype", float)
    if batch := np.shape(ppf.ppf(0.5)) if hasattr(ppf, "ppf") else ():
        uniforms = fill(lambda generator, out: generator.random(out=out), as_shape(size) + batch, rng)
        return _as_dtype(ppf.ppf(uniforms), dtype)
    quantile = UserFunction("ppf", getattr(ppf, "ppf", ppf))

    def draw(generator: np.random.Generator, out: Array) -> None:
        out[:] = _as_dtype(quantile.finite(generator.random(len(out)), one_each=True), dtype)

    return fill(draw, size, rng, dtype)


def _as_dtype(quantiles: Array, dtype: Any) -> Array:
    if dtype is np.int64 and (largest := quantiles.max(initial=0)) >= 2**63:
        raise BayeskitError(f"A count of {largest:.3g} is too large to draw. Count in larger units.")
    return quantiles.astype(dtype, copy=False)
