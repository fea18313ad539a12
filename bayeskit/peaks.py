"""Integrals of many positive functions that are known by their logs, and may be narrow peaks anywhere.

Each panel is scaled by its own highest node. So a peak that lies between the nodes shows as a spike at the nearest
one, however low the function is there, and halving the panels closes in on it.
"""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from bayeskit.arrays import Floats, Ints, quietly
from bayeskit.quadrature import NODES, TOLERANCE, panel_rule
from bayeskit.resources import in_threads, slices

# Takes points (nodes x panels), and which of the functions each panel belongs to.
LogFunction: TypeAlias = Callable[[Floats, Ints], Floats]

FIRST_EDGES = np.array([0, 1, 4, 16, 64, 1e3, 1e6])
FARTHEST = 230.0  # towards an infinite end: 1e100 scales
NEAREST = 1e-100  # to a finite end, as a share of the way. Nearer still, a function is taken to be a power
MOST_PANELS = 300  # for one function
AT_ONCE = 256  # functions


class Axis(NamedTuple):
    """Maps t to x, with 0 at the centre. Towards a finite end the distance shrinks as exp(-|t|); otherwise it grows."""

    centre: Floats
    ends: Floats  # 2 x functions
    reach: Floats  # of each side: the distance to its end, or a scale

    @classmethod
    @quietly
    def around(cls, hints: Floats, low: Floats, high: Floats) -> Self:
        """Centre on the first hint. The next two set the scale."""
        centre, scale = np.nan_to_num(np.clip(hints[0], -1e200, 1e200)), abs(hints[2] - hints[1])
        half = np.minimum((high - low) / 2, 1e200)
        # Only towards an end does the axis cover many powers of ten, so mass that spans them must lie on that side.
        highest = np.max(hints, axis=0, where=hints < 1e100, initial=-np.inf)
        spans_powers = (hints[2] - low >= 1e3 * (centre - low)) & (highest > centre) & (low > -np.inf)
        centre, scale = np.where(spans_powers, highest, centre), np.where(spans_powers, highest - low, scale)
        scale = np.minimum(np.where(scale > 0, scale, 1 + abs(centre)), half)
        centre = np.select([centre <= low, centre >= high], [low + scale, high - scale], centre)
        # Only the side that runs to an end can undo the rounding near it.
        margins = [np.minimum(1e-4 * abs(np.nan_to_num(end, posinf=0, neginf=0)), half) for end in (low, high)]
        centre = np.clip(centre, low + margins[0], high - margins[1])
        ends = np.stack(np.broadcast_arrays(low, high, centre)[:2])
        return cls(centre, ends, np.where(np.isinf(ends), scale, abs(ends - centre)))

    def points(self, t: Floats, side: Ints, which: Ints) -> tuple[Floats, Floats]:
        """x, and the log of its slope."""
        centre, end, reach = self.centre[which], self.ends[side, which], self.reach[side, which]
        is_open, stride = np.isinf(end), (2 * side - 1) * reach
        power = np.where(is_open, 1, -1) * abs(t)
        x = np.where(power < -0.7, end - stride * np.exp(power), centre + stride * abs(np.expm1(power)))
        return np.clip(x, -1e300, 1e300), np.log(reach) + power

    def place(self, x: Floats, which: Ints) -> Floats:
        """The inverse."""
        side = (x > self.centre[which]).astype(np.intp)
        end, reach = self.ends[side, which], self.reach[side, which]
        share, sign = abs(x - self.centre[which]) / reach, 2 * side - 1
        closed = -np.where(share < 0.5, np.log1p(-share), np.log(np.maximum(sign * (end - x), 0) / reach))
        return sign * np.where(
            np.isinf(end), np.minimum(np.log1p(share), FARTHEST), np.minimum(closed, FIRST_EDGES[-1])
        )


class Panels(NamedTuple):
    """Pieces of some axes, with a function's values at their nodes, scaled by the highest."""

    which: Ints
    starts: Floats
    widths: Floats
    tops: Floats  # the log of the highest value
    values: Floats  # nodes x panels
    areas: Floats
    errors: Floats

    def pick(self, kept: Floats) -> "Panels":
        """Some of them."""
        return Panels(*(field[..., kept] for field in self))


class Integrals(NamedTuple):
    """The log of each integral, a bound on the error of that, and the panels."""

    logs: Floats
    errors: Floats
    panels: Panels


def join(parts: list[Panels]) -> Panels:
    """All the panels."""
    return Panels(*(np.concatenate(fields, axis=-1) for fields in zip(*parts, strict=True)))


def integrate_logs(log_f: LogFunction, axis: Axis, hints: Floats, keep_panels: bool = False) -> Integrals:
    """Integrate each function along its axis. ``hints`` (hints x functions) must come near each of its peaks."""

    @quietly
    def integrate(block: slice) -> Integrals:
        found = _integrate(_Integrand(log_f, axis, np.arange(block.start, block.stop)), hints[:, block])
        panels = found.panels._replace(which=found.panels.which + block.start)
        counts = panels.tops + np.log(panels.areas) > found.logs[found.panels.which] - 45
        return found._replace(panels=panels.pick(counts & keep_panels))

    logs, errors, panels = zip(*in_threads(integrate, slices(hints.shape[1], AT_ONCE) or [slice(0, 0)]), strict=True)
    return Integrals(np.concatenate(logs), np.concatenate(errors), join(list(panels)))


class _Integrand:
    """Some of the functions, times the slopes of their axes. Near a finite end, where x is rounded, each is a power."""

    def __init__(self, log_f: LogFunction, axis: Axis, members: Ints) -> None:
        self.log_f, self.members, self.axis = log_f, members, Axis(*(field[..., members] for field in axis))
        ends, signs, each = self.axis.ends, np.array([[-1], [1]]), np.arange(len(members))
        self.gaps = np.where(np.isinf(ends), 0, np.maximum(2 * np.spacing(abs(ends)), NEAREST * self.axis.reach))
        far, slopes = self.axis.points(np.array([FARTHEST, 0.9 * FARTHEST])[:, None, None], (signs + 1) // 2, each)
        probes = np.where(np.isinf(ends), far, ends - signs * self.gaps * np.array([1, 2])[:, None, None])
        outer, inner = log_f(probes.reshape(4, -1), members).reshape(probes.shape)
        powers = (outer - inner) / np.log((probes[0] - ends) / (probes[1] - ends))
        self.powers = np.where(abs(powers) < 100, powers, 0)  # any steeper, and nothing lies near the end
        grows = np.where(np.isinf(ends), outer + slopes[0] > inner + slopes[1] - 1e-6, powers < 1e-9 - 1) & (
            outer > -np.inf
        )
        self.diverges: Floats = grows.any(axis=0)

    def measure(self, which: Ints, starts: Floats, widths: Floats) -> Panels:
        t, side = starts + np.multiply.outer(NODES, widths), (starts >= 0).astype(np.intp)
        (x, slopes), (low, high) = self.axis.points(t, side, which), self.axis.ends[:, which]
        x = np.clip(x, low + self.gaps[0, which], high - self.gaps[1, which])
        logs = self.log_f(x, self.members[which]) + slopes
        if (powers := self.powers[side, which]).any():
            logs += np.where(
                (powers != 0) & (abs(t) > 8), powers * (slopes - np.log(abs(np.where(side, high, low) - x))), 0
            )
        tops = np.fmax.reduce(logs, axis=0, initial=-np.inf)
        self.diverges[which[tops == np.inf]] = True
        values = np.nan_to_num(np.exp(logs - tops))
        area, *last = panel_rule() @ values * widths
        return Panels(
            which, starts, widths, np.where(tops < np.inf, tops, -np.inf), values, area, np.max(np.abs(last), 0)
        )


def _integrate(integrand: _Integrand, hints: Floats) -> Integrals:
    axis, each = integrand.axis, np.arange(hints.shape[1])
    limits = np.where(np.isinf(axis.ends), FARTHEST, np.inf)
    fixed = [sign * np.minimum(FIRST_EDGES[:, None], limit) for sign, limit in zip((-1, 1), limits, strict=True)]
    # Towards a distant end, the first fixed panel would be far too wide for the foot of a narrow peak.
    feet = np.array([-64, -8, 8, 64])[:, None] * abs(hints[2] - hints[1]) / axis.reach[[0, 0, 1, 1]]
    edges = np.sort(
        np.concatenate([*fixed, np.where(abs(feet) < 1e-3, feet, 0), np.nan_to_num(axis.place(hints, each))]), axis=0
    )
    widths = np.diff(edges, axis=0)
    panels = integrand.measure(np.nonzero(widths)[1], edges[:-1][widths > 0], widths[widths > 0])
    while True:
        which, tops = panels.which, np.full(len(each), np.finfo(float).min)
        np.maximum.at(tops, which, panels.tops)
        scales = np.exp(panels.tops - tops[which])
        totals, errors = (np.bincount(which, scales * x, len(each)) for x in (panels.areas, panels.errors))
        rounding = 8 * np.finfo(float).eps * abs(tops)
        allowed = np.where(
            np.bincount(which, minlength=len(each)) < MOST_PANELS, (TOLERANCE + rounding) * totals, np.inf
        )
        split = (scales * panels.errors > allowed[which]) & (panels.widths > 4 * np.spacing(abs(panels.starts)))
        if not (split := split & ~integrand.diverges[which]).any():
            logs = np.where(integrand.diverges, np.inf, tops + np.log(totals))
            return Integrals(logs, np.where(totals > 0, errors / totals + rounding, 0), panels)
        starts, half = panels.starts[split], panels.widths[split] / 2
        halves = integrand.measure(np.tile(which[split], 2), np.append(starts, starts + half), np.tile(half, 2))
        panels = join([panels.pick(~split), halves])
