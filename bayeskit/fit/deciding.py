"""A fit's groups, as the arms of a decision."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints, Mask, distinct, quietly
from bayeskit.checks import central_levels, interval_ends, positive
from bayeskit.decisions.draws import by_draws
from bayeskit.decisions.outcomes import Outcome
from bayeskit.decisions.tables import DIFFERENCES, LIFTS, Question, by_quadrature
from bayeskit.errors import BayeskitError, BayeskitWarning, FitError
from bayeskit.fit.labels import name_index
from bayeskit.fit.prediction import Predictor
from bayeskit.frames.groups import Groups
from bayeskit.frames.summaries import HEAVY
from bayeskit.messages import listing
from bayeskit.priors import Pooled
from bayeskit.sampling.streams import Seed, as_count

USUAL_DRAWS = 100_000
USUAL_VALUES = 10**7
MATERIAL = 1.2  # the dispersion at which a 95% interval misses 7% of the time
REFUTED = 1e-3  # a p-value
AVERAGES = ("prob_best", "expected_loss", "prob_beats_control", "prob_equivalent")
COLUMNS = (*AVERAGES[:3], *LIFTS, *DIFFERENCES, AVERAGES[3], *(f"{name}_error" for name in AVERAGES))


def question_for(
    fit: Predictor, is_default: bool, control: Any, minimize: bool, within: Any, prob: float, rope: Any, relative: bool
) -> Question:
    """Check what is asked, and find the arms that compete, their segments and their controls."""
    if (groups := fit.groups) is None or not len(groups):
        raise FitError(
            "A decision is among groups, and this fit has none. Fit with by=, naming the column of the arms."
        )
    within = [] if within is None else within if isinstance(within, list) else [within]
    arm_keys = [i for i, name in enumerate(groups.names) if name not in within]
    if not arm_keys or len(arm_keys) + len(within) != len(groups.names):
        raise BayeskitError(
            f"within must name some of the by columns, {listing(groups.names)}, and leave one for the arms."
        )
    if within and isinstance(fit.posterior, Pooled):
        raise FitError(
            "This hierarchical prior draws all the arms of all the segments from one population, which shrinks each "
            "arm towards its rivals and understates every lift. Use fit.with_prior(None).decide(...)."
        )
    if rope is not None and control is None:
        raise BayeskitError("A region of practical equivalence is around a control, so give control= too.")
    if rope is not None:
        rope = interval_ends(
            "rope", positive("rope", rope) * np.array([-1, 1]) if np.ndim(rope) == 0 else rope, finite=False
        )
    competes = _competitors(fit, arm_keys, is_default)
    segment = distinct(*np.delete(groups.codes, arm_keys, axis=0))[1] if within else np.zeros(len(groups), np.intp)
    order = np.flatnonzero(competes)[np.argsort(segment[competes], kind="stable")]
    sizes = np.bincount(segment[order])[segment[order]]
    segments = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    controls = None if control is None else _controls(groups, arm_keys, segment, competes, control)
    return Question(segments, controls, bool(minimize), central_levels(prob), rope, relative)


@quietly
def _competitors(fit: Predictor, arm_keys: list[int], is_default: bool) -> Mask:
    """Rows whose arm is missing are no arm. Nor is one with no trials or exposure, unless a stated prior backs it."""
    assert fit.groups is not None
    competes: Mask = np.all([~_is_blank(fit.groups.levels[i])[fit.groups.codes[i]] for i in arm_keys], axis=0)
    if is_default:
        estimates = np.column_stack([np.reshape(x, (len(competes), -1)) for x in fit.model.mle(fit.statistic)])
        competes &= ~np.isnan(estimates).all(axis=1)
    if not competes.any():
        raise FitError("No arm can compete: each has a missing key, or no trials or exposure.")
    return competes


def _is_blank(levels: pd.Index) -> Mask:
    """For each code of a key column, whether it is empty text or, last, missing."""
    return np.array([*(isinstance(level, str) and not level.strip() for level in levels.tolist()), True])


def require_variances(fit: Predictor, question: Question, may_be_means: bool) -> None:
    """Refuse means with their numbers of rows as weights, from which a model of unknown variance would invent one."""
    if "weights" not in fit.roles.extras or len(fit.model.parameters) == 1:
        return
    arms = fit.statistic[np.concatenate([positions.ravel() for positions in question.segments])]
    is_constant = fit.model.lacks_spread(arms) & (arms.n > 1)
    if may_be_means or is_constant.all() or (is_constant & (arms.n >= HEAVY)).any():
        raise FitError(
            f"The weighted values of {listing(fit.roles.y)} look like means, which do not show how much their rows "
            "vary. For means, use GaussianKnownVariance with variance= naming their squared standard errors or, with "
            "several for each arm, leave out weights=. If each value really occurred so often, repeat the rows."
        )


def _controls(groups: Groups, arm_keys: list[int], segment: Ints, competes: Mask, control: Any) -> Ints:
    examples, arm = distinct(*groups.codes[arm_keys])
    names, levels = tuple(groups.names[i] for i in arm_keys), tuple(groups.levels[i] for i in arm_keys)
    is_control = arm == Groups(names, levels, groups.codes[arm_keys][:, examples]).position(control)
    if not len(chosen := np.flatnonzero(is_control & competes)):
        raise FitError(f"The control {control!r:.80} cannot compete: it has a missing key, or no trials or exposure.")
    by_segment = np.full(segment.max() + 1, -1)
    by_segment[segment[chosen]] = chosen
    return np.where(competes, by_segment[segment], -1)


def decide(fit: Predictor, question: Question, parameter: Hashable, draws: int | None, rng: Seed) -> pd.DataFrame:
    """A row for each group. The columns' name says what was compared."""
    assert fit.groups is not None
    if fit.model.is_discrete and fit.components is not None and len(fit.components) == 1:
        raise FitError(
            f"There is one category, {fit.components[0]!r}, so it is certain in every group. Declare the others."
        )
    outcome = fit.model.outcome(fit.posterior) if parameter is None else None
    outcome = outcome or Outcome(*fit.marginal(fit.posterior, parameter))
    if isinstance(fit.posterior, Pooled):
        usual = max(min(USUAL_DRAWS, USUAL_VALUES // len(fit.groups)), 1000)
        columns = by_draws(outcome, question, usual if draws is None else as_count(draws, "draws", 2), rng)
    else:
        columns = by_quadrature(outcome, question)
        _name_endless_arms(fit.groups, outcome, columns["expected_loss"], question)
    _warn_of_dispersion(fit, ~np.isnan(columns["prob_best"]))
    names = [name for name in COLUMNS if name in columns]
    title = f"{outcome.name} of {', '.join(map(str, fit.roles.y))}"
    return pd.DataFrame(
        np.array([columns[name] for name in names]).T, fit.groups.index.copy(), name_index(names, title), copy=False
    )


def _warn_of_dispersion(fit: Predictor, competes: Mask) -> None:
    """Counts that vary more than their likelihood allows make winners of equal arms."""
    found = fit.statistic[competes].dispersion()
    if found and (ratio := found.ratio if found.ratio > MATERIAL and found.p_value < REFUTED else found.outlier):
        warnings.warn(
            f"The dispersion of {'the rows' if ratio == found.ratio else 'a group'} is {ratio:.3g}: that many times "
            f"the variance that {type(fit.model).__name__} allows. So intervals are about {ratio**0.5:.2g} times too "
            "narrow, and equal arms will often seem to differ. Compare each row's count or proportion with "
            "GaussianUnknownVariance.",
            BayeskitWarning,
            stacklevel=4,
        )


def _name_endless_arms(groups: Groups, outcome: Outcome, losses: Floats, question: Question) -> None:
    """Say which arms leave a contest with no finite loss to choose by."""
    if not np.isinf(losses).any():
        return
    spoilt = np.concatenate([arms[np.isinf(losses[arms]).all(axis=1)].ravel() for arms in question.segments])
    if len(endless := np.sort(spoilt[~np.isfinite(outcome[spoilt].expected())])):
        warnings.warn(
            f"Every expected loss is infinite, because the posterior of {listing(groups.index[endless].tolist())} has "
            "no mean: there are too few rows. The probabilities still hold. For the losses, leave out such arms, add "
            "rows, or give the model a prior=.",
            BayeskitWarning,
            stacklevel=4,
        )
