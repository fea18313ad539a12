"""The transforms that learn constants from the rows.

The constants are plain numbers with a meaning of their own, so a saved fit does not depend on how formulaic keeps its
state. Each transform takes its column and its constants, which it fills in if there are none yet, and then formulaic's
arguments. formulaic evaluates the splines, from knots that are spelled out.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.lazy import formulaic_transforms

Constants: TypeAlias = dict[str, Floats]


def _scale(x: Any, known: Constants, /, center: Any = True, scale: Any = True, ddof: float = 1) -> Any:
    """``(x - centre) / scale``, for one column or for each of a dict of them."""
    values = np.array(list(x.values()) if isinstance(x, dict) else x, float)
    if not known:
        centre = values.mean(axis=-1) if center is True else np.full(values.shape[:-1], float(center))
        sd = np.sqrt(np.sum((values.T - centre).T ** 2, axis=-1) / (values.shape[-1] - ddof))
        known.update(centre=centre, scale=sd if scale is True else np.full(sd.shape, 1.0 if scale is False else scale))
    found = ((values.T - known["centre"]) / known["scale"]).T
    return dict(zip(x, found, strict=True)) if isinstance(x, dict) else found


def _center(x: Any, known: Constants, /) -> Any:
    return _scale(x, known, scale=False)


def _standardize(x: Any, known: Constants, /, center: Any = True, rescale: Any = True, ddof: float = 0) -> Any:
    return _scale(x, known, center, rescale, ddof)


def _poly(x: Floats, known: Constants, /, degree: int = 1, raw: bool = False) -> dict[int, Floats]:
    """Orthonormal polynomials, by the three-term recurrence of the monic ones, as in R.

    ``squares`` has each monic polynomial's sum of squares, and ``centres`` the mean of x weighted by its square.
    """
    if degree < 1:
        raise ValueError("the degree must be 1 or more")
    if is_new := not known:
        known.update(centres=np.zeros(0 if raw else degree), squares=np.zeros(0 if raw else degree + 1))
    if raw:
        return {k: np.power(x, k) for k in range(1, degree + 1)}
    centres, squares, monic = known["centres"], known["squares"], [np.where(np.isnan(x), np.nan, 1.0)]
    for k in range(degree):
        if is_new:
            squares[k] = np.nansum(monic[k] ** 2)
            centres[k] = np.nansum(x * monic[k] ** 2) / squares[k]
        monic.append((x - centres[k]) * monic[k] - (squares[k] / squares[k - 1] * monic[k - 1] if k else 0))
    if is_new:
        squares[degree] = np.nansum(monic[degree] ** 2)
    return {k: monic[k] / np.sqrt(squares[k]) for k in range(1, degree + 1)}


def _basis_spline(
    x: Floats,
    known: Constants,
    /,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    extrapolation: str = "raise",
) -> Any:
    """B-splines. ``knots`` is the whole knot vector, which has each bound ``degree + 1`` times."""
    if not known:
        low, high, inside = _bounds(x, lower_bound, upper_bound)
        if df is not None:
            knots = _quantiles(x if extrapolation == "extend" else inside, df, degree + include_intercept, knots)
        known["knots"] = np.pad(np.array([low, *(() if knots is None else knots), high], float), degree, mode="edge")
    low, *inner, high = known["knots"][degree : len(known["knots"]) - degree].tolist()
    return formulaic_transforms.basis_spline(x, None, inner, degree, include_intercept, low, high, extrapolation)


def _cubic_spline(
    x: Floats,
    known: Constants,
    /,
    df: int | None = None,
    knots: Any = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    constraints: Any = None,
    cyclic: bool = False,
    extrapolation: str = "extend",
) -> Any:
    """Cubic regression splines. ``knots`` includes the bounds, and ``constraints @ coefficients`` is 0."""

    def basis(constraints: Floats, extrapolation: str) -> Any:
        low, *inner, high = known["knots"].tolist()
        spline = formulaic_transforms.cyclic_cubic_spline if cyclic else formulaic_transforms.natural_cubic_spline
        rows = constraints if len(constraints) else None
        return spline(x, None, inner, low, high, rows, extrapolation=extrapolation)

    if not known:
        is_centred = constraints == "center"
        if isinstance(constraints, str) and not is_centred:
            raise ValueError("constraints must be 'center', or rows of numbers")
        rows = np.empty(0) if constraints is None or is_centred else np.atleast_2d(constraints).astype(float)
        low, high, inside = _bounds(x, lower_bound, upper_bound)
        if df is not None:
            knots = _quantiles(np.unique(inside), df, 2 - cyclic - is_centred - len(rows), knots)
        elif knots is None:
            raise ValueError("give df= or knots=")
        known["knots"] = np.array([low, *np.unique(knots), high], float)
        if is_centred:  # on the basis before any of it is set to 0
            free = basis(rows, "extend" if extrapolation == "zero" else extrapolation)
            rows = np.mean(list(free.values()), axis=1)[None]
        known["constraints"] = rows
    return basis(known["constraints"], extrapolation)


def _bounds(x: Floats, low: float | None, high: float | None) -> tuple[float, float, Floats]:
    """The bounds of a spline, and the values between them."""
    lower, upper = np.fmin.reduce(x) if low is None else low, np.fmax.reduce(x) if high is None else high
    return lower, upper, x[(x >= lower) & (x <= upper)]


def _quantiles(x: Floats, df: int, without_knots: int, knots: Any) -> Floats:
    """The inner knots that give a spline so many columns, where it has ``without_knots`` columns with none."""
    if knots is not None:
        raise ValueError("give df= or knots=, but not both")
    if df < (least := max(without_knots, 1)):
        raise ValueError(f"df must be {least} or more")
    if not len(x := x[~np.isnan(x)]):
        raise ValueError("no value lies between the bounds")
    return np.quantile(x, np.linspace(0, 1, df - without_knots + 2)[1:-1])


class Transform(NamedTuple):
    """A function of a column, and the names of the constants that it learns."""

    apply: Callable[..., Any]
    constants: tuple[str, ...]


TRANSFORMS = {
    "center": Transform(_center, ("centre", "scale")),
    "scale": Transform(_scale, ("centre", "scale")),
    "standardize": Transform(_standardize, ("centre", "scale")),
    "poly": Transform(_poly, ("centres", "squares")),
    "bs": Transform(_basis_spline, ("knots",)),
    "cr": Transform(_cubic_spline, ("knots", "constraints")),
    "cs": Transform(_cubic_spline, ("knots", "constraints")),
    "cc": Transform(partial(_cubic_spline, cyclic=True), ("knots", "constraints")),
}
