"""Which of some independent arms is best, by quadrature."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, quietly
from bayeskit.decisions.arms import Arms
from bayeskit.decisions.outcomes import Outcome
from bayeskit.decisions.outskirts import Outskirts
from bayeskit.decisions.panels import AT_END, RUNNING, SIZE, running, settle
from bayeskit.distributions import Mixture, PointMass, Univariate
from bayeskit.distributions.averaged import Averaged
from bayeskit.distributions.foreign import adopted
from bayeskit.distributions.univariate import Continuous
from bayeskit.errors import BayeskitError
from bayeskit.resources import in_threads, require_memory, slices

MOST_ARMS = 10**5
ARMS_AT_ONCE = 256
MANY_CUTS = 150
PANELS_AT_ONCE = 2**14  # of all the arms
BYTES_A_PANEL = 100  # that each arm keeps, with room for the panels to be halved
COLUMNS = pd.Index(["prob_best", "expected_loss"])


def best_arm(arms: Any, minimize: bool = False) -> pd.DataFrame:
    """Each arm's probability of being the largest, and how far it is expected to fall short of that.

    Parameters
    ----------
    arms
        Independent continuous laws: one with an entry for each arm, or a list or dict of them.
    minimize
        Whether the smallest is best.

    Examples
    --------
    >>> from bayeskit.distributions import Beta
    >>> best_arm({"A": Beta(2, 1), "B": Beta(1, 2)}).round(4)
       prob_best  expected_loss
    A     0.8333         0.0333
    B     0.1667         0.3667
    """
    names = list(arms) if isinstance(arms, Mapping) else None
    if hasattr(arms, "dist") and np.ndim(arms.median()) == 1:  # SciPy's, with arrays of parameters
        columns = np.broadcast_arrays(*arms.args, *arms.kwds.values())
        arms = [
            arms.dist(*row[: len(arms.args)], **dict(zip(arms.kwds, row[len(arms.args) :], strict=True)))
            for row in zip(*columns, strict=True)
        ]
    if isinstance(arms, Mapping | list | tuple) and len(arms):
        laws = [adopted(law) for law in (arms.values() if isinstance(arms, Mapping) else arms)]
        if not all(
            isinstance(law, Continuous | Mixture | PointMass | Averaged) and not law.batch_shape for law in laws
        ):
            raise BayeskitError(f"Each arm must be one continuous law, such as a posterior, not {arms!r:.80}.")
        _require_independent(laws)
        arms = Mixture(laws, np.eye(len(laws)))
    elif isinstance(arms, Averaged):
        _require_independent([arms, arms])
    if not isinstance(arms, Univariate) or arms.event_shape or len(arms.batch_shape) != 1 or not arms.batch_shape[0]:
        raise BayeskitError(f"arms must be laws of one number, one for each arm, not {arms!r:.80}.")
    if not isinstance(arms, PointMass) and (arms.dtype is not np.float64 or not hasattr(arms, "pdf")):
        raise BayeskitError(f"arms must be continuous laws, such as posteriors, not {arms!r:.80}.")
    index = None if names is None else pd.Index(names, tupleize_cols=False)
    return pd.DataFrame(contest(Outcome(None, arms[None]), minimize)[:, 0].T, index, COLUMNS)


def _require_independent(laws: list[Any]) -> None:
    """Refuse two arms of one hierarchy, which share its population."""
    mixings = [law.mixing for law in laws if isinstance(law, Averaged)]
    if len(set(map(id, mixings))) < len(mixings):
        raise BayeskitError("These laws may depend on each other. Use the fit's decide.")


def contest(outcome: Outcome, minimize: bool) -> Floats:
    """The probabilities and the losses of segments x arms. In logs, the loss is a share of the larger value."""
    n_segments, n_arms = outcome.laws.batch_shape
    if n_arms > MOST_ARMS:
        raise BayeskitError(f"A contest may have {MOST_ARMS:,} arms, not {n_arms:,}. Are some keys segments?")
    blocks = slices(n_segments, max(ARMS_AT_ONCE // n_arms, 1))
    if len(blocks) == 1:
        return _contest(outcome, minimize)
    return np.concatenate(in_threads(lambda block: _contest(outcome[block], minimize), blocks), axis=1)


@quietly
def _contest(outcome: Outcome, minimize: bool) -> Floats:
    arms, order = Arms(outcome.laws), (..., *[slice(None, None, -1 if minimize else 1)] * 2)
    cuts, outskirts = arms.cuts(), None
    if arms.shape[1] > ARMS_AT_ONCE and cuts.size > MANY_CUTS:
        cuts = (outskirts := Outskirts(outcome.laws, arms, cuts, minimize)).cuts
    what = f"A contest of {arms.shape[1]:,} arms so unlike each other"
    require_memory(BYTES_A_PANEL * cuts.size * arms.shape[1], what, "Compare draws of sample_posterior instead.")

    def tabulate(u: Floats, widths: Floats, block: slice) -> tuple[Floats, ...]:
        """Some arms' masses, the steps in their values, their cdfs and its logs; and where none can win."""
        u, widths, is_beyond = outskirts.stretched(u, widths, block) if outskirts else (u, widths, np.zeros(1, bool))
        masses, steps = arms[block].masses(u, widths)[order], (arms.slopes(u) * widths)[order]
        below, above = running(masses), running(masses[..., ::-1, ::-1])[..., ::-1, ::-1]
        logs = np.where(below < 0.5, np.log(np.maximum(below, 1e-300)), np.log1p(-np.maximum(above, 0)))
        return masses, steps, below, logs, is_beyond[:: -1 if minimize else 1]

    def measure(u: Floats, widths: Floats) -> Iterator[Floats]:
        # Many arms are gone through twice, in blocks: for the distribution of the best, and then for their own columns.
        first, *rest = slices(arms.shape[1], max(PANELS_AT_ONCE // widths.size, 2))
        kept = tabulate(u, widths, first)
        all_below = sum(tabulate(u, widths, block)[3].sum(axis=1, keepdims=True) for block in rest)
        all_below += kept[3].sum(axis=1, keepdims=True)
        for block in (first, *rest):
            masses, steps, below, logs, is_beyond = kept if block is first else tabulate(u, widths, block)
            rivals = np.where(is_beyond, -np.inf, all_below - logs)  # the log probability that all the others lie below
            # The shortfall is the length of the stretch that lies above this arm and below the best of the others.
            shortfalls = -np.expm1(rivals) * steps * (_lagged(masses, steps) if outcome.in_logs else below)
            measured = np.array([masses * np.exp(rivals), masses, shortfalls])
            yield measured[..., ::-1, :] if minimize else measured

    probabilities, _, losses = settle(cuts, measure)
    if not outcome.in_logs and arms.kind != "odds":
        losses[_has_endless_loss(outcome.expected(), minimize)] = np.inf
    return np.maximum([probabilities / probabilities.sum(axis=1, keepdims=True), losses], 0)


def _lagged(masses: Floats, steps: Floats) -> Floats:
    """The density of each arm plus a standard exponential. It solves ``h' = f - h``, by collocation on each panel."""
    inverse = np.linalg.inv(np.eye(SIZE) + RUNNING * steps[..., None, :])
    driven, carried = (inverse @ (masses @ RUNNING.T)[..., None])[..., 0], inverse.sum(axis=-1)
    lagged, start = np.empty(masses.shape), np.zeros((*masses.shape[:2], 1))
    for i in range(masses.shape[2]):
        lagged[:, :, i] = own = driven[:, :, i] + start * carried[:, :, i]
        start = own @ AT_END[:, None]
    return lagged


def _has_endless_loss(means: Floats, minimize: bool) -> Floats:
    """Where a rival's tail on the good side, or the arm's own on the bad side, has no mean."""
    good, bad = (~(sign * means < np.inf) for sign in ((-1, 1) if minimize else (1, -1)))
    return (good.sum(axis=1, keepdims=True) > good) | (bad & (means.shape[1] > 1))
