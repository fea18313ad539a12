"""Gauss-Legendre panels, which also give running integrals. Arrays end in the axes panels x nodes."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.polynomial import legendre

from bayeskit.arrays import Floats
from bayeskit.errors import BayeskitError

SIZE = 16
_POINTS, _WEIGHTS = legendre.leggauss(SIZE)
NODES, WEIGHTS = (_POINTS + 1) / 2, _WEIGHTS / 2
_TO_SERIES = np.linalg.inv(legendre.legvander(_POINTS, SIZE - 1))
RUNNING = legendre.legvander(_POINTS, SIZE) @ legendre.legint(_TO_SERIES, lbnd=-1) / 2  # from the start to each node
AT_END = _TO_SERIES.sum(axis=0)  # gives the value at the end of a panel
_AREA_AND_ERRORS = np.vstack([WEIGHTS, _TO_SERIES[-2:]]).T
TOLERANCE = 2e-8  # on the last coefficients, which overstate the error of an integral many times
TOLERATED = 1e-2  # where rounding keeps that out of reach
MOST_ROUNDS = 24
MOST_PANELS = 2000


def running(values: Floats) -> Floats:
    """The integral up to each node, of values that are already multiplied by their panels' widths."""
    areas = values @ WEIGHTS
    before = np.zeros(areas.shape)
    np.cumsum(areas[..., :-1], axis=-1, out=before[..., 1:])
    return before[..., None] + values @ RUNNING.T


def settle(cuts: Floats, measure: Callable[[Floats, Floats], Iterable[Floats]]) -> Floats:
    """Integrate kinds x rows x functions, halving panels until each kind of each row is accurate.

    ``cuts`` has a row for each row. ``measure`` gets the nodes and the widths, and multiplies by the latter. It
    gives the functions in blocks, so that their values need never be in memory together.
    """
    for _ in range(MOST_ROUNDS):
        widths = (cuts[:, 1:] - cuts[:, :-1])[:, None, :, None]
        areas, misses = [], []
        for values in measure(cuts[:, None, :-1, None] + widths * NODES, widths):
            measured = values @ _AREA_AND_ERRORS
            areas.append(measured[..., 0].sum(axis=-1))
            misses.append(abs(measured[..., 1]) + abs(measured[..., 2]))
        floor = 1e-4 * abs(integrals := np.concatenate(areas, axis=-1)).max(axis=-1, keepdims=True) + 1e-300
        shares = (miss / np.maximum(abs(area), floor)[..., None] for area, miss in zip(areas, misses, strict=True))
        errors = np.max([share.max(axis=(0, 2)) for share in shares], axis=0)  # rows x panels
        if not errors.max() > TOLERANCE or cuts.shape[1] > MOST_PANELS:
            break
        split = np.argsort(-errors, axis=1)[:, : (errors > TOLERANCE).sum(axis=1).max()]
        middles = np.take_along_axis(cuts[:, :-1] + widths[:, 0, :, 0] / 2, split, 1)
        cuts = np.sort(np.concatenate([cuts, middles], axis=1), axis=1)
    if not errors.max() < TOLERATED:
        raise BayeskitError("The quadrature does not settle: these laws are beyond float64. Compare draws instead.")
    return integrals
