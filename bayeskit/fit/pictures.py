"""Pictures of a fit."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeskit import plots
from bayeskit.distributions import Mixture
from bayeskit.distributions.averaged import Averaged
from bayeskit.errors import BayeskitError, FitError
from bayeskit.fit import labels
from bayeskit.fit.prediction import Predictor
from bayeskit.fit.rows import FittedRows
from bayeskit.frames.numbers import holds_labels
from bayeskit.frames.table import Table
from bayeskit.messages import listing, suggestion
from bayeskit.plots.canvas import COLOURS, GREY, Axes, axes, finish, key, style, text
from bayeskit.plots.laws import curve, is_discrete, span
from bayeskit.plots.results import MOST_DRAWN, evenly, is_on_log_scale
from bayeskit.sampling.streams import as_generator

MOST_GROUPS = len(COLOURS)
MOST_CASES = 100  # whose predictives are averaged


def posterior(fit: Predictor, parameter: Hashable, ax: Axes | None) -> Axes:
    """Each group's posterior against a proper prior or, for many groups or a whole vector, a forest."""
    if np.size(fit.statistic.n) > MOST_GROUPS or (parameter is None and fit.components is not None):
        return forest(fit, parameter, 0.95, ax)
    name, laws = fit.marginal(fit.beliefs(), parameter)
    prior = fit.marginal(fit.prior, parameter)[1] if fit.prior.is_proper else None
    ax, keys = axes(ax), ["posterior"] if fit.groups is None else fit.groups.index
    each = [laws[i] for i in range(len(keys))]
    (low, high), possible = span(each or [prior]), laws if prior is None else prior
    low, high = (
        max(low - (high - low) / 4, min(np.min(possible.ppf(0)), low)),
        min(high + (high - low) / 4, max(np.max(possible.ppf(1)), high)),
    )
    for i, (law, label) in enumerate(zip(each, keys, strict=True)):
        curve(ax, law, low, high, label, **style(i))
    top = ax.get_ylim()[1]
    if prior is not None:
        curve(ax, prior, low, high, "prior", color=GREY, linestyle="--")
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.5 * top))
    return finish(ax, _of_response(fit, name), "density", fit.roles.by or None)


def forest(fit: Predictor, parameter: Hashable, prob: float, ax: Axes | None) -> Axes:
    """An interval for each group, and for each component of the first parameter unless one is named."""
    name: Hashable
    if parameter is None:
        name, laws = next(iter(fit.model.by_parameter(fit.posterior.marginals()).items()))
        names = labels.component_names(name, fit.components, len(laws.batch_shape) - np.ndim(fit.statistic.n))
    else:
        name, laws = fit.marginal(fit.posterior, parameter)
        names = [name]
    table = labels.summary_frame(fit.statistic.n, fit.groups, names, [labels.statistics_of(laws, prob)])
    table = table.droplevel(-1) if len(names) == 1 and fit.groups is not None else table
    return plots.forest(table, name=f"{_of_response(fit, name)}: median and {100 * prob:g}% interval", ax=ax)


def predictive(fit: Predictor, rows: FittedRows, column: Hashable, ax: Axes | None) -> Axes:
    """A histogram of the rows, under the average of their predictives."""
    if not len(rows):
        raise FitError("There are no rows to draw.")
    query, columns = rows.query(), list(fit.roles.y)
    if column is not None and column not in columns:
        raise BayeskitError(f"There is no response {column!r}.{suggestion(column, columns)}")
    place = (columns.index(column) if column is not None else 0,) if fit.roles.is_vector else ()
    shares = np.bincount(query.cases, rows.weights, len(query.groups))
    if len(shares) > MOST_CASES:  # an even sample of the rows stands for them
        picked = as_generator(0).permutation(len(shares))
        shares = np.bincount(
            picked[
                np.searchsorted(np.cumsum(shares[picked]), (np.arange(MOST_CASES) + 0.5) * shares.sum() / MOST_CASES)
            ],
            minlength=len(shares),
        )
    laws, cases, name = fit.laws(query), np.flatnonzero(shares), columns[place[0] if place else 0]
    if fit.is_of_labels(query):
        seen = np.bincount(query.y, rows.weights, len(fit.outcomes)) / rows.weights.sum()
        return _of_labels(fit.outcomes, seen, shares[cases] @ laws.p[cases] / shares.sum(), name, ax)
    law, y = (
        Mixture([laws.marginals()[(case, *place)] for case in cases], shares[cases]),
        query.y[(slice(None), *place)] * 1.0,
    )
    ax, low, high = axes(ax), y.min(), y.max()
    if query.censored is not None and query.censored.any():
        return _of_survival(ax, y, query.censored, rows.weights, law, name)
    if not is_discrete(law) and is_on_log_scale(y):
        edges = np.geomspace(low, high, 25)
        shown = np.histogram(np.log10(y), np.log10(edges), weights=rows.weights, density=True)[0]
        ax.stairs(shown, edges, fill=True, color=COLOURS[5], label=key("data"))
        ax.plot(
            x := np.geomspace(low, high, 201), law.pdf(x) * x * np.log(10), color=COLOURS[1], label=key("predictive")
        )
        ax.set_xscale("log")
        return finish(ax, name, "density for each power of ten")
    if is_discrete(law):
        edges = np.arange(low - 0.5, high + (step := np.ceil((high - low + 1) / 60)), step)
    else:
        edges = np.histogram_bin_edges(y, int(np.clip(2 * rows.weights.sum() ** (1 / 3) + 4, 5, 80)))
    ax.stairs(
        np.histogram(y, edges, weights=rows.weights, density=True)[0],
        edges,
        fill=True,
        color=COLOURS[5],
        label=key("data"),
    )
    margin = (edges[-1] - edges[0]) / 10
    low, high = max(edges[0] - margin, law.ppf(0)), min(edges[-1] + margin, law.ppf(1))
    if isinstance(laws, Averaged) and not is_discrete(law):  # each point is an integral for each case
        ax.plot(x := np.linspace(low, high, 121), law.pdf(x), color=COLOURS[1], label=key("predictive"))
    else:
        curve(ax, law, low, high, "predictive", color=COLOURS[1])
    return finish(ax, name, "probability" if is_discrete(law) else "density")


def _of_labels(outcomes: pd.Index, seen: Any, expected: Any, name: Hashable, ax: Axes | None) -> Axes:
    shown = np.sort(np.argsort(-seen, kind="stable")[:30])
    ax = plots.bars(pd.Series(seen[shown], outcomes[shown]), "share of the rows", ax=ax, notes=[""] * len(shown))
    ax.plot(expected[shown], np.arange(len(shown)), "o", color=COLOURS[4], label=key("predictive"))
    return finish(ax, y=name)


def _of_survival(ax: Axes, y: Any, censored: Any, weights: Any, law: Any, name: Hashable) -> Axes:
    """A histogram would take censored waits for whole ones, so compare Kaplan and Meier's curve."""
    times, which = np.unique(y, return_inverse=True)
    at_risk = np.cumsum(np.bincount(which, weights)[::-1])[::-1]
    lasting = np.cumprod(1 - np.bincount(which, weights * ~censored) / at_risk)
    ax.step(
        np.append(0, times), np.append(1, lasting), where="post", color=COLOURS[0], label=key("data (Kaplan-Meier)")
    )
    ax.plot(grid := np.linspace(0, times[-1], 201), law.sf(grid), color=COLOURS[1], label=key("predictive"))
    ax.set_ylim(0, 1.03)
    return finish(ax, name, "share still waiting")


def line(fit: Predictor, rows: FittedRows, data: Any, x: Hashable, prob: float, ax: Axes | None) -> Axes:
    """A regression's rows, with a line for each combination of keys and levels. Other numbers stay at their medians."""
    table = Table(data)
    needed = list(dict.fromkeys([*fit.roles.predictors, *fit.roles.by]))
    frame = pd.DataFrame({name: table[name].series().iloc[rows.places].array for name in needed})
    frame = frame.astype({name: float for name in needed if frame[name].dtype == np.float16})  # which cannot be grouped
    factors = fit.roles.design.factors if fit.roles.design else ()
    as_levels = {
        name
        for f in factors
        for name, compared in f.expression.columns.items()
        if compared or (f.is_categorical and f.expression.is_column)
    }
    numbers = [name for name in needed if name not in {*fit.roles.by, *as_levels} and not holds_labels(table[name])]
    if (x := numbers[0] if x is None and numbers else x) not in numbers:
        raise BayeskitError(f"x must name a predictor that is a number. There are: {listing(numbers) or 'none'}.")
    kinds = [name for name in needed if name not in numbers]
    parts = list(frame.groupby(kinds, dropna=False, observed=True)) if kinds else [(None, frame)]
    if len(parts) > 3 * MOST_GROUPS:
        raise BayeskitError(f"That is {len(parts):,} lines, one for each {listing(kinds)}. Use predict and plots.band.")
    ax, y = axes(ax), rows.y[-1]
    part: Any
    for i, (label, part) in enumerate(parts):
        own, shown = part[numbers].astype(float), part.index[evenly(len(part), MOST_DRAWN)]
        grid = np.linspace(own[x].min(), own[x].max(), 101)
        asked = part.iloc[[0] * len(grid)].copy()
        asked[numbers], asked[x] = own.median().to_numpy(), grid
        mean, new = (fit.forecast(asked, {}, interval).table(prob) for interval in ("mean", "prediction"))
        plots.band(grid, mean, new, label, ax=ax, position=i)
        ax.plot(own[x][shown], y[shown], "o", markersize=2.5, color=style(i)["color"], alpha=0.6)
    return finish(ax, x, fit.roles.y[0], tuple(kinds) or None)


def _of_response(fit: Predictor, name: Hashable) -> str:
    return f"{name} of {text(fit.roles.y)}"
