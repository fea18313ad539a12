"""Which of some independent arms is best, by quadrature."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, quietly
from bayeskit.decisions.arms import Arms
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
BYTES_A_PANEL = 2000  # for each arm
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
        if not all(isinstance(law, Continuous | Mixture | PointMass) and not law.batch_shape for law in laws):
            raise BayeskitError(f"Each arm must be one continuous law, such as a posterior, not {arms!r:.80}.")
        arms = Mixture(laws, np.eye(len(laws)))
    if isinstance(arms, Averaged):
        raise BayeskitError("These laws may depend on each other. Use the fit's decide.")
    if not isinstance(arms, Univariate) or arms.event_shape or len(arms.batch_shape) != 1 or not arms.batch_shape[0]:
        raise BayeskitError(f"arms must be laws of one number, one for each arm, not {arms!r:.80}.")
    if not isinstance(arms, PointMass) and (arms.dtype is not np.float64 or not hasattr(arms, "pdf")):
        raise BayeskitError(f"arms must be continuous laws, such as posteriors, not {arms!r:.80}.")
    index = None if names is None else pd.Index(names, tupleize_cols=False)
    return pd.DataFrame(contest(arms[None], minimize)[:, 0].T, index, COLUMNS)


def contest(laws: Any, minimize: bool, in_logs: bool = False) -> Floats:
    """The probabilities and the losses of segments x arms. ``in_logs``, the loss is a share of the larger value."""
    n_segments, n_arms = laws.batch_shape
    if n_arms > MOST_ARMS:
        raise BayeskitError(f"A contest may have {MOST_ARMS:,} arms, not {n_arms:,}. Are some keys segments?")
    blocks = slices(n_segments, max(ARMS_AT_ONCE // n_arms, 1))
    if len(blocks) == 1:
        return _contest(laws, minimize, in_logs)
    return np.concatenate(in_threads(lambda block: _contest(laws[block], minimize, in_logs), blocks), axis=1)


@quietly
def _contest(laws: Any, minimize: bool, in_logs: bool) -> Floats:
    arms, order = Arms(laws), (..., *[slice(None, None, -1 if minimize else 1)] * 2)
    cuts, outskirts = arms.cuts(), None
    if arms.shape[1] > ARMS_AT_ONCE and cuts.size > MANY_CUTS:
        cuts = (outskirts := Outskirts(laws, arms, cuts, minimize)).cuts
    what = f"A contest of {arms.shape[1]:,} arms so unlike each other"
    require_memory(BYTES_A_PANEL * cuts.size * arms.shape[1], what, "Compare draws of sample_posterior instead.")

    def measure(u: Floats, widths: Floats) -> Floats:
        if outskirts:
            u, widths, is_beyond = outskirts.stretched(u, widths)
        masses, steps = arms.masses(u, widths)[order], (arms.slopes(u) * widths)[order]
        below, above = running(masses), running(masses[..., ::-1, ::-1])[..., ::-1, ::-1]
        logs = np.where(below < 0.5, np.log(np.maximum(below, 1e-300)), np.log1p(-np.maximum(above, 0)))
        rivals = logs.sum(axis=1, keepdims=True) - logs  # the log probability that all the others lie below
        if outskirts:
            rivals = np.where(is_beyond[:: -1 if minimize else 1], -np.inf, rivals)
        # The shortfall is the length of the stretch that lies above this arm and below the best of the others.
        measured = np.empty((3, *masses.shape))
        measured[0], measured[1] = masses * np.exp(rivals), masses
        measured[2] = -np.expm1(rivals) * steps * (_lagged(masses, steps) if in_logs else below)
        return measured[..., ::-1, :] if minimize else measured

    probabilities, _, losses = settle(cuts, measure)
    if not in_logs and arms.kind != "odds":
        losses[_has_endless_loss(laws.mean(), minimize)] = np.inf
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
