"""Pictures of distributions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.distributions import Categorical, Dirichlet, Finite, Mixture, MultivariateStudentT, PointMass, Univariate
from bayeskit.distributions.elliptical import Elliptical
from bayeskit.distributions.foreign import adopted
from bayeskit.errors import BayeskitError
from bayeskit.plots.canvas import COLOURS, GREY, Axes, axes, finish, key, style, text
from bayeskit.plots.results import bars

MOST_CURVES = 21
MOST_STEMS = 200


def distribution(
    distribution: Any, *, ax: Axes | None = None, labels: Sequence[Hashable] | None = None, name: Hashable = None
) -> Axes:
    """The density or the probabilities of a law, or of each of a batch or a dict of laws.

    A Dirichlet of three shares is drawn on its `simplex`, a bivariate normal as `contours`, and any other vector as the
    laws of its components.
    """
    if isinstance(distribution, Mapping):
        return _curves([adopted(each) for each in distribution.values()], list(distribution), name, ax)
    law = adopted(distribution)
    if not hasattr(law, "marginals") or isinstance(law.marginals(), tuple):
        raise BayeskitError(f"Cannot draw {law!r:.80}. Give a distribution or, for a pair, one of its marginals().")
    if isinstance(law, Categorical) and not law.batch_shape:
        return bars(dict(zip(law.labels or range(len(law.p)), law.p, strict=True)), "probability", ax=ax)
    if isinstance(law, Dirichlet) and law.alpha.shape == (3,):
        return simplex(law, ax=ax)
    if isinstance(law, Elliptical) and law.mode().shape == (2,):
        return contours(law, ax=ax)
    flat = law.marginals()._flatten()
    if labels is None and law.labels is not None and flat.batch_shape == (len(law.labels),):
        labels = law.labels
    if flat.batch_shape[0] > MOST_CURVES:
        raise BayeskitError(f"That is {flat.batch_shape[0]:,} laws, and {MOST_CURVES} can be told apart. Pick some.")
    laws = [flat[i] for i in range(flat.batch_shape[0])]
    return _curves(laws, labels or [None if len(laws) == 1 else repr(each) for each in laws], name, ax)


def _curves(laws: list[Any], labels: Sequence[Hashable], name: Hashable, ax: Axes | None) -> Axes:
    if not laws or not all(isinstance(law, Univariate) and not law.batch_shape + law.event_shape for law in laws):
        raise BayeskitError("Each entry must be one law of one number.")
    ax, (low, high) = axes(ax), span(laws)
    for i, (law, label) in enumerate(zip(laws, labels, strict=True)):
        curve(ax, law, low, high, label, **style(i))
    ax.set_ylim(bottom=0)
    return finish(ax, "x" if name is None else name, "probability" if is_discrete(laws[0]) else "density")


def is_discrete(law: Any) -> bool:
    """Whether it is drawn as stems."""
    return law.dtype is np.int64 or isinstance(law, Finite | PointMass)


@quietly
def span(laws: Sequence[Any]) -> tuple[float, float]:
    """A range that shows nearly all of each law, short of its heavy tails."""
    lowest, low, high, highest = np.transpose([law.ppf([0.0005, 0.2, 0.8, 0.9995]) for law in laws])
    reach = np.where(high > low, 3 * (high - low), np.inf)
    return float(np.maximum(lowest, low - reach).min()), float(np.minimum(highest, high + reach).max())


@quietly
def curve(ax: Axes, law: Any, low: float, high: float, label: Hashable = None, **options: Any) -> None:
    """Draw one law over a range. A point mass is a vertical line."""
    options["label"] = None if label is None else key(label)
    parts = law.components if isinstance(law, Mixture) else [law]
    for part, weight in zip(parts, getattr(law, "weights", [1]), strict=True):
        if isinstance(part, PointMass) and law.dtype is not np.int64:
            note = "" if label is None or len(parts) == 1 else f": {weight:.0%} at {float(part.value):g}"
            ax.axvline(
                float(part.value), linewidth=2, **options | {"label": options["label"] and options["label"] + note}
            )
    if all(isinstance(part, PointMass) for part in parts):
        return
    if is_discrete(law):
        x = (
            law.values
            if isinstance(law, Finite)
            else np.unique(np.linspace(np.ceil(low), np.floor(high), MOST_STEMS).round())
        )
        options |= {"marker": "o", "markersize": 4 if len(x) < 60 else 2, "linestyle": ""}
        ax.plot(x, masses := law.pmf(x), **options)
        ax.vlines(x, 0, masses, color=options["color"], alpha=0.35)
        ax.locator_params(axis="x", integer=bool((x % 1 == 0).all()))
        return
    x = np.union1d(np.linspace(low, high, 301), np.clip(np.linspace(*span([law]), 201), low, high))
    x = np.setdiff1d(x, [part.value for part in parts if isinstance(part, PointMass)])
    heights = law.pdf(x)
    outer, inner = law.logpdf(law.ppf([[1e-9, 1 - 1e-9], [1e-3, 1 - 1e-3]]))
    has_pole = ((outer > inner + 2) | (outer == np.inf)).any()  # which would flatten all the rest
    ax.plot(x, np.where(has_pole & (heights > 6 / (high - low)), np.nan, heights), **options)


@quietly
def simplex(distribution: Dirichlet, *, ax: Axes | None = None) -> Axes:
    """The density of three shares, on the triangle whose corners are each share alone."""
    if not isinstance(distribution, Dirichlet) or distribution.alpha.shape != (3,):
        raise BayeskitError(f"The simplex shows one Dirichlet of three shares, not {distribution!r:.80}.")
    ax, corners, steps = axes(ax, 5.2), np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]]), np.arange(121)
    first, second = (x[steps[:, None] + steps <= 120] for x in np.meshgrid(steps, steps))
    shares = (np.column_stack([first, second, 120 - first - second]) + 0.2) / 120.6
    shares = np.vstack(
        [shares, np.clip(distribution.sample(1500, rng=0), 1e-3, 1)[: 1500 * (distribution.alpha.sum() > 500)]]
    )
    shares /= shares.sum(axis=1, keepdims=True)
    heights, (x, y) = distribution.pdf(shares), (shares @ corners).T
    heights = np.minimum(heights, np.quantile(heights, 0.98) if distribution.alpha.min() < 1 else np.inf)
    shaded = ax.tricontourf(x, y, heights, levels=np.linspace(0, 1.001 * heights.max(), 13), cmap="Blues")
    ax.plot(*corners[[0, 1, 2, 0]].T, color=GREY)
    for corner, label, side in zip(corners, distribution.labels or range(3), ("top", "top", "bottom"), strict=True):
        ax.text(
            corner[0],
            corner[1] + (0.02 if side == "bottom" else -0.02),
            text(label),
            ha="center",
            va=side,
            parse_math=False,
        )
    ax.figure.colorbar(shaded, ax=ax, label="density", shrink=0.7, format="%.3g")
    ax.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.08, 0.95))
    ax.set_axis_off()
    return ax


def contours(distribution: Elliptical, known: Mapping[Any, float] | None = None, *, ax: Axes | None = None) -> Axes:
    """The ellipses that hold 50%, 80% and 95% of a bivariate normal or t, and one component given the other."""
    if not isinstance(distribution, Elliptical) or distribution.mode().shape != (2,):
        raise BayeskitError(
            f"Contours show one normal or t of two components, not {distribution!r:.80}. Take a marginal."
        )
    ax, angles = axes(ax, 4.8), np.linspace(0, 2 * np.pi, 201)
    for prob, dash in ((0.5, "-"), (0.8, "--"), (0.95, ":")):
        square = -2 * np.log1p(-prob)
        square = (
            distribution.df * np.expm1(square / distribution.df)
            if isinstance(distribution, MultivariateStudentT)
            else square
        )
        circle: Floats = np.sqrt(square) * np.column_stack([np.cos(angles), np.sin(angles)])
        ax.plot(
            *(distribution.mode() + circle @ distribution.factor.T).T,
            color=COLOURS[0],
            linestyle=dash,
            label=key(f"{prob:.0%}"),
        )
    names = distribution.labels or ("component 0", "component 1")
    if known is not None:
        rest, (fixed,), (value,) = (
            distribution.conditional(known).marginal(0),
            distribution._positions(known),
            known.values(),
        )
        along = rest.median() + np.ptp(rest.interval(0.999)) * np.linspace(-0.5, 0.5, 141)
        across = value + np.linalg.norm(distribution.factor[fixed]) * rest.pdf(along) / rest.pdf(rest.median())
        line, fill = (ax.axhline, ax.fill_between) if fixed else (ax.axvline, ax.fill_betweenx)
        line(value, color=COLOURS[1], linewidth=1)
        fill(
            along, value, across, color=COLOURS[1], alpha=0.4, label=key(f"given {text(names[fixed], 25)} = {value:g}")
        )
    return finish(ax, *names)
