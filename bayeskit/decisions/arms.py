"""Laws (segments x arms) on an axis u on which they have no poles and short tails: log odds, logs or an arcsinh."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from bayeskit.arrays import Floats
from bayeskit.decisions.panels import WEIGHTS
from bayeskit.distributions import Beta, Gamma, Mixture, Normal, PointMass, StudentT
from bayeskit.lazy import sp

SCORES = np.array([-8.5, -5, -2.5, 0, 2.5, 5, 8.5])  # about where each law is cut
FEW = 4  # arms, beyond which cuts that nearly coincide are merged


class Arms:
    """The arms of some segments, each a mixture of parts."""

    def __init__(self, laws: Any) -> None:
        self.parts, self.shape = _parts(laws, 1.0), laws.batch_shape
        self.kind: Literal["odds", "logs", "line"] = "line"
        kinds = {type(law) for _, law in self.parts}
        if kinds == {Beta} or kinds == {Gamma}:
            self.kind = "odds" if Beta in kinds else "logs"
        elif not kinds & {StudentT, Normal} and min(law.ppf(0).min() for _, law in self.parts) >= 0:
            self.kind = "odds" if max(law.ppf(1).max() for _, law in self.parts) <= 1 else "logs"
        else:
            centres, scales = zip(*(_centre_and_scale(law) for _, law in self.parts), strict=True)
            scale = np.max(scales, axis=(0, 2))
            self.centre, self.scale = centres[0][:, :1, None, None], np.where(scale > 0, scale, 1)[:, None, None, None]

    def __getitem__(self, arms: slice) -> "Arms":
        """Some of each segment's arms, on the same axis."""
        if arms.stop - arms.start == self.shape[1]:
            return self
        some = object.__new__(Arms)
        vars(some).update({name: x for name, x in vars(self).items() if name in ("kind", "centre", "scale")})
        some.parts = [(np.broadcast_to(weight, self.shape)[:, arms], law[:, arms]) for weight, law in self.parts]
        return some

    def values(self, u: Floats) -> Floats:
        """The points at u."""
        if self.kind == "line":
            return self.centre + self.scale * np.sinh(u)
        return sp.expit(u) if self.kind == "odds" else np.exp(np.minimum(u, 700))

    def slopes(self, u: Floats) -> Floats:
        """How fast they move."""
        if self.kind == "line":
            return self.scale * np.cosh(u)
        return 1 / (2 + 2 * np.cosh(u)) if self.kind == "odds" else self.values(u)

    def places(self, x: Floats) -> Floats:
        """The u of points (segments x arms x points)."""
        if self.kind == "line":
            return np.clip(np.arcsinh((x - self.centre[..., 0]) / self.scale[..., 0]), -300, 300)
        x = np.clip(x, 0, 1 if self.kind == "odds" else 1e130)
        return np.clip(sp.logit(x) if self.kind == "odds" else np.log(x), -1e7, 1e7)

    def cuts(self) -> Floats:
        """Sorted edges of panels that resolve every arm, for each segment."""
        points = [point[..., 0] for point in self._points]
        found = [cuts.reshape(len(cuts), -1) for cuts in self._spread_cuts]
        if self.shape[1] > FEW:
            found = [_each_once(np.concatenate(found, axis=1))] if found else []
            # The more arms share a point, the more panels of no width it needs.
            points = [_each_once(point) for point in points]
            points = [point.repeat((self.shape[1] - point.shape[1] + 1).bit_length(), axis=1) for point in points]
        return np.sort(np.concatenate([*found, *points, *points], axis=1), axis=1)

    def own_cuts(self) -> Floats:
        """The edges of panels that resolve each arm alone, in no order."""
        return np.concatenate([*self._spread_cuts, *self._points, *self._points], axis=-1)

    @cached_property
    def _points(self) -> list[Floats]:
        return [self.places(law.value[..., None]) for _, law in self.parts if isinstance(law, PointMass)]

    @cached_property
    def _spread_cuts(self) -> list[Floats]:
        return [self._cuts_of(law) for _, law in self.parts if not isinstance(law, PointMass)]

    def masses(self, u: Floats, widths: Floats) -> Floats:
        """Each arm's density at the nodes, times the widths. A point mass lies on panels of no width."""
        masses = 0.0
        for weight, law in self.parts:
            if isinstance(law, PointMass):
                is_own = (widths == 0) & (u == self.places(law.value[..., None])[..., None])
                place, count = is_own.cumsum(axis=2), is_own.sum(axis=2, keepdims=True)
                heights = is_own * 0.5 ** abs(place - (count + 1) / 2)  # ties are decided near the ends
            else:
                logs = np.where(widths > 0, self._log_density(law, u), -np.inf)
                heights = np.exp(logs - logs.max(axis=(2, 3), keepdims=True)) * widths
            masses = masses + heights * (weight / (heights @ WEIGHTS).sum(axis=-1))[..., None, None]
        return masses

    def _log_density(self, law: Any, u: Floats) -> Floats:
        """Up to a constant. The usual laws are written about their modes, which keeps the digits of narrow ones."""
        if type(law) is Beta and self.kind == "odds":
            alpha, beta = law.alpha[..., None, None], law.beta[..., None, None]
            fewer, gap = np.minimum(alpha, beta), (u - np.log(alpha / beta)) * np.where(alpha < beta, 1, -1)
            near = np.minimum(gap, 600)
            return fewer * gap - (alpha + beta) * (np.log1p(fewer / (alpha + beta) * np.expm1(near)) + (gap - near))
        if type(law) is Gamma and self.kind == "logs":
            gap = u - np.log(law.mean())[..., None, None]
            return law.shape[..., None, None] * (gap - np.expm1(gap))
        if type(law) in (StudentT, Normal):
            centre, scale = (x[..., None, None] for x in _centre_and_scale(law))
            z, df = (self.centre - centre + self.scale * np.sinh(u)) / scale, getattr(law[..., None, None], "df", None)
            return np.log(np.cosh(u)) - (z * z if df is None else (df + 1) * np.log1p(z * z / df)) / 2
        x = (
            self.values(u)
            if self.kind == "line"
            else np.clip(self.values(u), 1e-300, None if self.kind == "logs" else 1 - 2**-53)
        )
        return np.nan_to_num(law[..., None, None]._log_density(x) + np.log(self.slopes(u)), nan=-np.inf, neginf=-np.inf)

    def _cuts_of(self, law: Any) -> Floats:
        """Where to cut each arm. Among many, like arms share their cuts."""
        if (cuts := self._usual_cuts(law)) is not None:
            return _rounded(cuts) if self.shape[1] > FEW else cuts
        inner = self.places(law[..., None]._ppf(sp.ndtr(np.arange(-6.0, 7, 2))))
        beyond = inner[..., 3:4] + 4 * (inner[..., [0, -1]] - inner[..., 3:4])
        low, high = np.split(self.places(law[..., None]._ppf(np.array([0.0, 1]))), 2, axis=-1)
        cuts = np.clip(np.concatenate([beyond[..., :1], inner, beyond[..., 1:]], axis=-1), low, high)
        # A density may jump at the end of its range, so a cut there must not move.
        return np.where((cuts == low) | (cuts == high) | (self.shape[1] <= FEW), cuts, _rounded(cuts))

    def _usual_cuts(self, law: Any) -> Floats | None:
        if type(law) is Beta and self.kind == "odds":
            reach = np.hypot(_log_gamma_reach(law.alpha, SCORES), _log_gamma_reach(law.beta, -SCORES))
            return np.log(law.alpha / law.beta)[..., None] + np.sign(SCORES) * reach
        if type(law) is Gamma and self.kind == "logs":
            return np.log(law.mean())[..., None] + np.sign(SCORES) * _log_gamma_reach(law.shape, SCORES)
        if type(law) in (StudentT, Normal):
            (centre, scale), df = _centre_and_scale(law), getattr(law[..., None], "df", 1e30)
            exponents = SCORES**2 / np.where(
                abs(SCORES) > 8, np.maximum(df - 1, df / 8), df
            )  # the mean lies further out
            offsets = (centre[..., None] - self.centre[..., 0]) + scale[..., None] * np.sign(SCORES) * np.sqrt(
                df * np.expm1(exponents)
            )
            return np.clip(np.arcsinh(offsets / self.scale[..., 0]), -300, 300)
        return None


def _parts(law: Any, weight: Floats) -> list[tuple[Floats, Any]]:
    if not isinstance(law, Mixture):
        return [(weight, law)]
    return [part for i, own in enumerate(law.components) for part in _parts(own, weight * law.weights[..., i])]


def _centre_and_scale(law: Any) -> tuple[Floats, Floats]:
    if type(law) in (StudentT, Normal):
        return (law.mu, law.sigma) if type(law) is Normal else (law.loc, law.scale)
    return law.median(), law.ppf(0.84) - law.median()


def _log_gamma_reach(shape: Floats, scores: Floats) -> Floats:
    """About how far from its mode the log of a gamma is as unlikely as these normal scores."""
    near = abs(scores) / np.sqrt(shape)[..., None]
    far = near + near * near / 2
    return np.where(scores > 0, np.log1p(far), far)


def _rounded(cuts: Floats) -> Floats:
    """Round each cut to a power of 2 that is finer than its arm's panels, so that like arms share their cuts."""
    gaps = np.diff(cuts, axis=-1)
    nearest = np.minimum(np.concatenate([gaps[..., :1], gaps], -1), np.concatenate([gaps, gaps[..., -1:]], -1))
    units = 2.0 ** np.floor(np.log2(np.maximum(nearest, 1e-300) / 2))
    return np.round(cuts / units) * units


def _each_once(cuts: Floats) -> Floats:
    """The distinct cuts of each segment, filled up with its last."""
    cuts = np.sort(cuts, axis=1)
    is_new = np.diff(cuts, axis=1, prepend=-np.inf) > 0
    return np.sort(np.where(is_new, cuts, cuts[:, -1:]), axis=1)[:, : is_new.sum(axis=1).max()]
