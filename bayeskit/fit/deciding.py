"""A fit's groups, as the arms of a decision."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints, distinct
from bayeskit.checks import central_levels, interval_ends, positive
from bayeskit.decisions.contest import COLUMNS
from bayeskit.decisions.log_normal import log_of_mean
from bayeskit.decisions.tables import Question, by_draws, by_quadrature
from bayeskit.errors import BayeskitError, BayeskitWarning, FitError
from bayeskit.fit.prediction import Predictor
from bayeskit.frames.groups import Groups
from bayeskit.messages import listing
from bayeskit.priors import Pooled
from bayeskit.sampling.streams import Seed, as_count, require_room

USUAL_DRAWS = 100_000
USUAL_VALUES = 10**7


def question_for(
    groups: Groups | None, control: Any, minimize: bool, within: Any, prob: float, rope: Any, relative: bool
) -> Question:
    """Check what is asked, and find the segments and their controls."""
    if groups is None or not len(groups):
        raise FitError(
            "A decision is among groups, and this fit has none. Fit with by=, naming the column of the arms."
        )
    within = [] if within is None else within if isinstance(within, list) else [within]
    arm_keys = [i for i, name in enumerate(groups.names) if name not in within]
    if not arm_keys or len(arm_keys) + len(within) != len(groups.names):
        raise BayeskitError(
            f"within must name some of the by columns, {listing(groups.names)}, and leave one for the arms."
        )
    if within:
        segment = distinct(*(codes for i, codes in enumerate(groups.codes) if i not in arm_keys))[1]
        order, sizes = np.argsort(segment, kind="stable"), np.bincount(segment)
        segments = [order[sizes[segment[order]] == size].reshape(-1, size) for size in np.unique(sizes)]
    else:
        segment, segments = np.zeros(len(groups), np.intp), [np.arange(len(groups))[None]]
    if rope is not None and control is None:
        raise BayeskitError("A region of practical equivalence is around a control, so give control= too.")
    if rope is not None:
        rope = interval_ends(
            "rope", positive("rope", rope) * np.array([-1, 1]) if np.ndim(rope) == 0 else rope, finite=False
        )
    controls = None if control is None else _controls(groups, arm_keys, segment, control)
    return Question(segments, controls, bool(minimize), central_levels(prob), rope, relative)


def _controls(groups: Groups, arm_keys: list[int], segment: Ints, control: Any) -> Ints:
    examples, arm = distinct(*groups.codes[arm_keys])
    names, levels = tuple(groups.names[i] for i in arm_keys), tuple(groups.levels[i] for i in arm_keys)
    chosen = np.flatnonzero(arm == Groups(names, levels, groups.codes[arm_keys][:, examples]).position(control))
    by_segment = np.full(segment.max() + 1, -1)
    by_segment[segment[chosen]] = chosen
    return by_segment[segment]


def decide(fit: Predictor, question: Question, parameter: Hashable, draws: int | None, rng: Seed) -> pd.DataFrame:
    """A row for each group."""
    assert fit.groups is not None
    if fit.model.is_discrete and fit.components is not None and len(fit.components) == 1:
        raise FitError(
            f"There is one category, {fit.components[0]!r}, so it is certain in every group. Declare the others."
        )
    in_logs = parameter is None and fit.model.is_of_logs
    if in_logs and question.rope and not question.relative_rope:
        raise BayeskitError("A log-normal's means are compared by their ratio, so give relative_rope=True.")
    laws = log_of_mean(fit.posterior) if in_logs else fit.marginal(fit.posterior, parameter)[1]
    if isinstance(fit.posterior, Pooled):
        usual = max(min(USUAL_DRAWS, USUAL_VALUES // len(fit.groups)), 1000)
        require_room(
            (n_draws := usual if draws is None else as_count(draws, "draws", 2), len(fit.groups)), item_size=56
        )
        columns = by_draws(laws.sample(n_draws, rng), question)
    else:
        columns = by_quadrature(laws, question, in_logs)
        _name_endless_arms(fit.groups, laws, columns["expected_loss"], question)
    names = COLUMNS if len(columns) == 2 else pd.Index(sorted(columns, key=lambda name: name.endswith("_error")))
    return pd.DataFrame(
        np.array([columns[name] for name in names]).T, fit.groups.index.copy(), names.copy(), copy=False
    )


def _name_endless_arms(groups: Groups, laws: Any, losses: Floats, question: Question) -> None:
    """Say which arms leave a contest with no finite loss to choose by."""
    if not np.isinf(losses).any():
        return
    spoilt = np.concatenate([arms[np.isinf(losses[arms]).all(axis=1)].ravel() for arms in question.segments])
    if len(endless := np.sort(spoilt[~np.isfinite(laws[spoilt].mean())])):
        warnings.warn(
            f"Every expected loss is infinite, because the posterior of {listing(groups.index[endless].tolist())} has "
            "no mean: there are too few rows. The probabilities still hold. For the losses, leave out such arms, add "
            "rows, or give the model a prior=.",
            BayeskitWarning,
            stacklevel=4,
        )
