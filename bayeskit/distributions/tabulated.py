"""Laws that are known only by a density, and are integrated numerically."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayeskit.arrays import Floats, Ints, evaluate_once, quietly
from bayeskit.distributions import scanning
from bayeskit.distributions.univariate import Continuous
from bayeskit.lazy import sp
from bayeskit.peaks import Axis, Integrals, LogFunction, integrate_logs
from bayeskit.quadrature import NODES, panel_rule
from bayeskit.sampling.tables import CumulativeTable

SCORES = np.array([0, -1.5, 1.5, -4, 4, -8, 8])  # at whose quantiles a quadrature is first cut
SETTLED = 1e-8  # a bound on the last coefficients of a variance, which overstate its error many times
THIN = 1e-4  # a tail that is integrated on its own, to keep its digits


class Densities:
    """Some densities on intervals, which may lack their constants. They can be averaged over, as a `Mixing`."""

    def __init__(
        self, log_height: LogFunction, low: Floats, high: Floats, hints: Floats | Callable[[], Floats]
    ) -> None:
        self.log_height, self._bounds, self._hints = log_height, (low, high), hints

    @cached_property
    @quietly
    def hints(self) -> Floats:
        """Points near each one's peaks. Costly ones come as a function, since not every use needs them."""
        return self._hints() if callable(self._hints) else self._hints

    @cached_property
    def axis(self) -> Axis:
        """The axis along which each is integrated."""
        return Axis.around(self.hints, *self._bounds)

    @cached_property
    def integrals(self) -> Integrals:
        """Their constants."""
        return integrate_logs(self.log_height, self.axis, self.hints, keep_panels=True)

    @cached_property
    def table(self) -> CumulativeTable:
        """Their cdfs."""
        return CumulativeTable(self.axis, self.integrals)

    @cached_property
    @quietly
    def moments(self) -> tuple[Floats, Floats]:
        """Their means and variances, from the panels at hand; NaN where those are too coarse or miss a heavy tail."""
        panels, logs = self.integrals.panels, self.integrals.logs
        which, side = panels.which, (panels.starts >= 0).astype(np.intp)
        t = panels.starts + np.multiply.outer(NODES, panels.widths)
        gaps = self.axis.points(t, side, which)[0] - self.axis.centre[which]
        masses = panels.values * (np.exp(panels.tops - logs[which]) * panels.widths)
        shifts = np.bincount(which, panel_rule()[0] @ (masses * gaps), len(logs))
        squares = masses * (gaps - shifts[which]) ** 2
        areas, *last = panel_rule() @ squares
        outermost = np.zeros((2, len(logs)))
        np.maximum.at(outermost, (side, which), abs(t).max(axis=0))
        doubts = np.max(np.abs(last), axis=0) + 1e4 * (squares * (abs(t) == outermost[side, which])).sum(axis=0)
        variances, doubts = (np.bincount(which, x, len(logs)) for x in (areas, doubts))
        unsettled = np.where(doubts < SETTLED * variances, 0, np.nan)
        return self.axis.centre + shifts + unsettled, variances + unsettled

    @cached_property
    def _landmarks(self) -> Floats:
        return self.table.ppf(sp.ndtr(np.clip(SCORES, -6.5, 6.5))[:, None], np.arange(self.hints.shape[1]))

    def log_average(self, log_value: LogFunction, rows: Ints, low: Floats = -np.inf, high: Floats = np.inf) -> Floats:
        """The log of the expected value of a positive function, counted as 0 beyond the bounds."""
        hints, ends = np.concatenate([self._landmarks[:, rows], self.hints[::3, rows]]), self.axis.ends[:, rows]
        axis = Axis.around(hints, np.maximum(ends[0], low), np.minimum(ends[1], high))
        found = integrate_logs(lambda x, i: self.log_height(x, rows[i]) + log_value(x, i), axis, hints)
        return found.logs - self.integrals.logs[rows]

    @quietly
    def average(self, value: LogFunction, rows: Ints) -> Floats:
        """The expected value of any function, as the difference of two that are smooth and positive."""
        centre, first, second = np.nan_to_num(value(self._landmarks[:3, rows], np.arange(len(rows))), posinf=0)
        scale = abs(first - centre) + abs(second - centre) + 1e-10 * abs(centre) + 1e-150

        def part(sign: int) -> Floats:
            return np.exp(self.log_average(lambda x, i: sign * np.arcsinh((value(x, i) - centre[i]) / scale[i]), rows))

        return centre + scale * (part(1) - part(-1)) / 2

    def typical(self, rows: Ints) -> Floats:
        """The medians."""
        return self._landmarks[0, rows]

    def alike(self, rows: Ints) -> Ints:
        """No two are known to be alike."""
        return rows

    def draw(self, generator: np.random.Generator, n: int, rows: Ints) -> Floats:
        """n draws of each, by inversion."""
        return np.maximum(
            self.table.ppf(generator.random((n, len(rows))), rows), np.nextafter(self.axis.ends[0, rows], 1)
        )


class Tabulated(Continuous):
    """The law with one of some `Densities` at each place of the batch: the posterior under a numeric prior."""

    densities: Densities
    rows: Ints

    def __init__(self, densities: Densities, rows: Ints) -> None:
        vars(self).update(densities=densities, rows=rows, batch_shape=np.shape(rows))

    def mean(self) -> Floats:
        return self._moment(0, lambda rows: self.densities.average(lambda x, _: x, rows))

    @quietly
    def var(self) -> Floats:
        def spread(rows: Ints, mean: Floats) -> Floats:
            return np.exp(self.densities.log_average(lambda x, i: 2 * np.log(abs(x - mean[i])), rows))

        mean = self.mean()
        return np.where(np.isfinite(mean), self._moment(1, spread, np.nan_to_num(mean)), abs(mean))[()]

    def mode(self) -> Floats:
        """The value of highest density."""
        return scanning.mode_of(self)

    def parameters(self) -> dict[str, Any]:
        return {"median": self.median()}

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        copy = object.__new__(type(self))
        Tabulated.__init__(copy, self.densities, change(np.asarray(self.rows), 0))
        return copy

    def _moment(self, order: int, integrate: Callable[..., Floats], *arguments: Floats) -> Floats:
        found = np.array(self.densities.moments[order][self.rows])
        rest = np.isnan(found)
        found[rest] = evaluate_once(integrate, *(np.asarray(x)[rest] for x in (self.rows, *arguments)), block=2**62)
        return found[()]

    def _by_row(self, function: Callable[..., Floats], *arguments: Floats) -> Floats:
        return evaluate_once(function, self.rows, *arguments, block=2**62)

    def _log_density(self, x: Floats) -> Floats:
        constants = self.densities.integrals.logs

        def inside(rows: Ints, x: Floats) -> Floats:
            low, high = self.densities.axis.ends[:, rows]
            within = np.clip(np.nan_to_num(x), np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
            logs = self.densities.log_height(within[None], rows)[0] - constants[rows]
            return np.select([np.isnan(x), (x < low) | (x > high) | np.isinf(x)], [np.nan, -np.inf], logs)

        return evaluate_once(inside, self.rows, x, block=2**13)

    def _cdf(self, x: Floats) -> Floats:
        return self._by_row(lambda rows, x: self._tail(rows, x, upper=False), x)

    def _quick_cdf(self, x: Floats) -> Floats:
        x, rows = np.broadcast_arrays(x, self.rows)
        return self.densities.table.cdf(x.ravel(), rows.ravel()).reshape(x.shape)

    def _sf(self, x: Floats) -> Floats:
        return self._by_row(lambda rows, x: self._tail(rows, x, upper=True), x)

    def _tail(self, rows: Ints, x: Floats, upper: bool) -> Floats:
        low, high = self.densities.axis.ends[:, rows]
        tail = abs(upper - np.select([x <= low, x >= high], [0, 1], self.densities.table.cdf(x, rows)))
        if (thin := (tail < THIN) & (low < x) & (x < high)).any():
            bounds = (x[thin], np.inf) if upper else (-np.inf, x[thin])
            found = np.exp(self.densities.log_average(lambda x, _: 0.0, rows[thin], *bounds))
            tail[thin] = np.where(found < 2 * THIN, found, tail[thin])  # a tail of a few floats has no room for nodes
        return tail

    def _ppf(self, q: Floats) -> Floats:
        low, high = self.densities.axis.ends[:, self.rows]
        return np.select([q == 0, q == 1], [low, high], self.densities.table.ppf(q, self.rows))

    def _isf(self, q: Floats) -> Floats:
        return self._ppf(np.where(q > 0, np.minimum(1 - q, 1 - 2**-53), 1))

    def _shortest_interval(self, prob: float) -> tuple[Floats, Floats]:
        return scanning.shortest_interval(self, prob)
