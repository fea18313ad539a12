"""Independent arms against a control: the laws of their difference and of their lift."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from bayeskit.arrays import Floats, Ints, quietly
from bayeskit.decisions.arms import Arms
from bayeskit.decisions.panels import settle
from bayeskit.lazy import elementwise, sp
from bayeskit.resources import in_threads, slices

AT_ONCE = 512
LEAST_LOG = -600.0

Move: TypeAlias = Callable[[Floats, Floats], Floats]  # of points, by an amount


def difference_below(arms: Any, controls: Any, gap: Floats, in_logs: bool) -> Floats:
    """The probability that each arm less its control is at most the gap. ``in_logs``, the laws are of their logs."""
    return _below(arms, controls, gap, _log_of_sum if in_logs else np.add)


@quietly
def lift_below(arms: Any, controls: Any, lift: Floats, in_logs: bool) -> Floats:
    """The same for ``(arm - control) / |control|``."""
    return _stretched_below(
        arms, controls, np.log1p(np.maximum(lift, -1)) if _is_positive(arms, in_logs) else np.arcsinh(lift), in_logs
    )


@quietly
def difference_quantiles(arms: Any, controls: Any, levels: Floats, in_logs: bool) -> Floats:
    """The quantiles (levels x arms) of the difference."""
    own, base = (np.exp(np.minimum(x, 300)) if in_logs else x for x in _thirds(arms, controls))
    centre, width = own[1] - base[1], np.hypot(own[2] - own[0], base[2] - base[0]) / 2
    width = np.maximum(width, 1e-12 * (abs(own[1]) + abs(base[1])) + 1e-300)

    def gap(stretch: Floats, at: Any) -> Floats:
        return np.clip(centre[at] + width[at] * np.sinh(stretch), -1e300, 1e300)

    guess = np.arcsinh(sp.ndtri(levels[:, None])) + 0 * centre
    found = _solved(lambda x, at: difference_below(arms[at], controls[at], gap(x, at), in_logs), levels, guess, 1.0)
    return centre + width * np.sinh(found)


@quietly
def lift_quantiles(arms: Any, controls: Any, levels: Floats, in_logs: bool) -> Floats:
    """The same for the lift."""
    is_positive, (own, base) = _is_positive(arms, in_logs), _thirds(arms, controls)
    if not in_logs:
        own, base = (
            np.log(np.maximum(x, 1e-300)) if is_positive else x / (abs(base).mean(axis=0) + 1e-300) for x in (own, base)
        )
    width = np.hypot(own[2] - own[0], base[2] - base[0]) / 2 + 1e-12
    guess: Floats = own[1] - base[1] + width * sp.ndtri(levels[:, None])
    guess, width = (guess, width) if is_positive else (np.arcsinh(guess), width / np.hypot(1, guess))
    found = _solved(lambda x, at: _stretched_below(arms[at], controls[at], x, in_logs), levels, guess, width)
    return np.expm1(found) if is_positive else np.sinh(found)


def _thirds(arms: Any, controls: Any) -> list[Floats]:
    """Each one's median, between the quantiles a normal sd from it. A first guess treats the two as normal."""
    return [law.ppf(sp.ndtr(np.array([[-1.0], [0], [1]]))) for law in (arms, controls)]


def _solved(below: Callable[[Floats, Ints], Floats], levels: Floats, guess: Floats, width: Floats) -> Floats:
    """Where the rising function ``below(x, arms)`` reaches each level, from a guess (levels x arms) and its scale."""

    def excess(x: Floats, which: Floats, level: Floats) -> Floats:
        return np.clip(sp.ndtri(below(x, which.astype(np.intp))), -9, 9) - sp.ndtri(level)

    flat = tuple(x.ravel() for x in np.broadcast_arrays(np.arange(guess.shape[1]), levels[:, None]))
    ends: Any = elementwise.bracket_root(
        excess, (guess - width / 8).ravel(), (guess + width / 8).ravel(), factor=6, args=flat, maxiter=30
    )
    found: Floats = elementwise.find_root(excess, ends.bracket, args=flat, tolerances={"fatol": 1e-9, "xatol": 1e-13}).x
    return np.where(ends.success, found, np.where(ends.f_bracket[0] > 0, -np.inf, np.inf)).reshape(guess.shape)


def _log_of_sum(log: Floats, gap: Floats) -> Floats:
    """``log(exp(log) + gap)``, and minus infinity where that sum is not positive."""
    top = np.maximum(log, np.log(abs(gap)))
    return top + np.log(np.maximum(np.exp(log - top) + np.sign(gap) * np.exp(np.log(abs(gap)) - top), 0))


def _is_positive(laws: Any, in_logs: bool) -> bool:
    return in_logs or Arms(laws[:1, None]).kind != "line"


def _stretched_below(arms: Any, controls: Any, stretch: Floats, in_logs: bool) -> Floats:
    if in_logs:
        return _below(arms, controls, stretch, np.add)
    if _is_positive(arms, in_logs):
        return _below(arms, controls, stretch, lambda x, stretch: x * np.exp(np.clip(stretch, -700, 700)), by_logs=True)
    return _below(
        arms,
        controls,
        stretch,
        lambda x, stretch: x + abs(x) * np.sinh(stretch),
        lambda y, stretch: np.concatenate([y / (1 + np.sinh(stretch)), y / (1 - np.sinh(stretch))], axis=-1),
    )


def _below(
    arms: Any, controls: Any, amounts: Floats, move: Move, back: Move | None = None, by_logs: bool = False
) -> Floats:
    """The probability that each arm lies below its control once that has moved.

    ``back`` gives the points that move to some others, unless the opposite amount does. ``by_logs``, the move adds to
    the log.
    """
    amounts = np.broadcast_to(amounts, arms.batch_shape)

    @quietly
    def integrate(block: slice) -> Floats:
        laws, amount = arms[block, None], amounts[block, None, None]
        own, base = Arms(laws), Arms(controls[block, None])
        # Cut also where the moved control meets the arm's own cuts, and where it changes sign.
        marks, cuts = own.values(own.cuts()[:, None, :, None])[..., 0], base.cuts()
        sources = move(marks, -amount) if back is None else back(marks, amount)
        more = np.nan_to_num(base.places(np.concatenate([sources, 0 * amount], axis=-1))[:, 0])

        def measure(u: Floats, widths: Floats) -> Iterator[Floats]:
            masses, law = base.masses(u, widths), laws[..., None, None]
            if by_logs:
                below = _cdf_at_logs(law, (sp.log_expit(u) if base.kind == "odds" else u) + amount[..., None])
            else:
                below = law._quick_cdf(move(base.values(u), amount[..., None]))
            yield np.concatenate([masses * below, masses], axis=1)[None]

        return settle(np.sort(np.hstack([cuts, np.clip(more, cuts[:, :1], cuts[:, -1:])]), axis=1), measure)[0, :, 0]

    return np.clip(np.concatenate(in_threads(integrate, slices(len(amounts), AT_ONCE))), 0, 1)


def _cdf_at_logs(law: Any, logs: Floats) -> Floats:
    """Under a vague prior much of the mass lies below the smallest float, where the cdf is a power."""
    cdf = law._quick_cdf(np.exp(np.maximum(logs, LEAST_LOG)))
    if logs.min() >= LEAST_LOG:
        return cdf
    at_least, further = (law._quick_cdf(np.exp(x) + 0 * logs[..., :1, :1]) for x in (LEAST_LOG, LEAST_LOG - 50))
    return cdf * np.nan_to_num(further / at_least) ** (np.maximum(LEAST_LOG - logs, 0) / 50)
