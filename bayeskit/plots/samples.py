"""Pictures of samplers and estimators at work."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bayeskit import estimators, sampling
from bayeskit.arrays import quietly
from bayeskit.checks import observations
from bayeskit.distributions import Normal
from bayeskit.distributions.foreign import adopted
from bayeskit.errors import BayeskitError
from bayeskit.plots.canvas import COLOURS, GREY, Axes, axes, finish, key, style
from bayeskit.plots.laws import curve, is_discrete
from bayeskit.sampling.laws import Target, log_density_of, sampler_of
from bayeskit.sampling.streams import Seed, as_count, as_generator, require_room


@quietly
def histogram(values: Any, pdf: Any = None, *, ax: Axes | None = None, name: Hashable = None) -> Axes:
    """Some values, or a `Histogram` of them, as a density with error bars, against a distribution or a function."""
    ax, law, found = axes(ax), adopted(pdf), values
    if not isinstance(found, estimators.Histogram):
        x = observations("values", values)
        low, high = np.nanquantile(x, [0.002, 0.998], method="nearest") if x.size else (0, 1)
        if hasattr(law, "dtype") and is_discrete(law):
            found = estimators.histogram(x, (low - 0.5, high + 0.5), np.ceil((high - low + 1) / 60))
        else:
            found = estimators.histogram(x, (low, high) if low < high else None)
    ax.stairs(found.density, found.edges, fill=True, color=COLOURS[5], label=key(f"{found.n:,} values"))
    ax.errorbar(found.centres, found.density, found.density_errors, fmt="none", color=COLOURS[0], linewidth=1)
    if hasattr(law, "marginals"):
        curve(ax, law, found.edges[0], found.edges[-1], "exact", color=COLOURS[1])
    elif law is not None:
        x = np.linspace(found.edges[0], found.edges[-1], 401)
        ax.plot(x, Target("pdf", law, log=False).densities(x), color=COLOURS[1], label=key("exact"))
    return finish(ax, name or getattr(values, "name", None) or "x", "density")


@quietly
def rejection(
    pdf: Any, proposal: Any, n: int = 1000, bound: float | None = None, rng: Seed = None, *, ax: Axes | None = None
) -> Axes:
    """n points that lie evenly under the envelope. Those under the density are accepted."""
    generator, density = as_generator(rng), Target("pdf", pdf, log=False).densities
    ceiling, log_proposal = (
        sampling.rejection(pdf, proposal, 1, bound, generator).bound,
        log_density_of("proposal", proposal),
    )
    x = sampler_of("proposal", proposal)(as_count(n, "n", least=1), generator)
    if x.ndim > 1:
        raise BayeskitError("Only a proposal of one number can be drawn.")
    heights = generator.random(len(x)) * ceiling * np.exp(log_proposal(x))
    accepted, ax = heights < density(x), axes(ax)
    ends = np.quantile(x, [0.05, 0.95])
    ends = np.clip(ends + np.array([-0.2, 0.2]) * np.ptp(ends), x.min(), x.max())
    grid = np.linspace(ends[0], ends[1], 401)
    ax.plot(
        x[accepted],
        heights[accepted],
        "o",
        markersize=2.5,
        color=COLOURS[0],
        label=key(f"accepted ({accepted.mean():.0%})"),
    )
    ax.plot(x[~accepted], heights[~accepted], "x", markersize=3, color=COLOURS[4], label=key("rejected"))
    ax.plot(grid, density(grid), color="black", label=key("density"))
    ax.plot(grid, ceiling * np.exp(log_proposal(grid)), "--", color=GREY, label=key("envelope"))
    ax.set(xlim=ends, ylim=(0, 1.45 * ceiling * np.exp(log_proposal(grid)).max()))
    return finish(ax, "x", "density")


def convergence(values: Any, truth: float | None = None, *, ax: Axes | None = None) -> Axes:
    """The running mean of some values, with bars of two standard errors where those can be trusted."""
    trace = estimators.convergence_trace(values)
    if len(trace) < 2:
        raise BayeskitError("A running mean needs at least two values.")
    ax, first = axes(ax), min(10, len(trace) // 2)
    line, marks = (
        trace.loc[np.unique(np.geomspace(first, len(trace), size).round().astype(int))] for size in (600, 16)
    )
    ax.plot(line.index, line["mean"], color=COLOURS[0], label=key("running mean"))
    if len(marks := marks[np.isfinite(marks["error"])]):
        ax.errorbar(
            marks.index,
            marks["mean"],
            2 * marks["error"],
            fmt="none",
            color=COLOURS[0],
            alpha=0.6,
            capsize=2,
            label=key("two standard errors"),
        )
    if truth is not None:
        ax.axhline(truth, color=COLOURS[1], linestyle="--", label=key("exact"))
    ax.set_xscale("log")
    return finish(ax, "draws", "estimate")


def central_limit(
    distribution: Any,
    sizes: Sequence[int] = (1, 4, 30),
    repeats: int = 20_000,
    rng: Seed = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The standardised means of samples of each size, against the standard normal that they approach."""
    mean, sd = (distribution.mean(), distribution.std()) if hasattr(distribution, "std") else (np.nan, np.nan)
    if np.ndim(sd) or not 0 < sd < np.inf:
        raise BayeskitError("The theorem needs one law of one number, with a finite variance.")
    ax, draw, generator, repeats = (
        axes(ax),
        sampler_of("distribution", distribution),
        as_generator(rng),
        as_count(repeats, "repeats", least=1),
    )
    for i, size in enumerate(as_count(size, "A size", least=1) for size in sizes):
        require_room((repeats, size))
        means = draw(repeats * size, generator).reshape(repeats, size).mean(axis=1)
        found = estimators.histogram((means - mean) * np.sqrt(size) / sd, (-4, 4), 0.2)
        ax.stairs(found.density, found.edges, linewidth=1.5, label=key(f"n = {size}"), **style(i))
    curve(ax, Normal(), -4, 4, "normal", color="black", linestyle="--")
    return finish(ax, "standardised mean", "density")
