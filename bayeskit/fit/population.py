"""The hyperparameters of a hierarchical fit, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats
from bayeskit.checks import central_levels
from bayeskit.errors import FitError
from bayeskit.fit.labels import STATISTICS
from bayeskit.priors import Pooled
from bayeskit.priors.hierarchy import Hierarchy
from bayeskit.sampling.streams import Seed


def summary(posterior: Any, prob: float) -> pd.DataFrame:
    """The columns of a fit's summary."""
    hierarchy, levels = _hierarchy(posterior), central_levels(prob)
    (laws, weights), (nodes, masses), rows = hierarchy.points, hierarchy.nodes(), []
    for values, at_nodes in ((laws.mean(), nodes.mean()), (laws.std(), nodes.std())):
        order, mean = np.argsort(values), _moment(at_nodes, masses)
        quantiles = np.interp(levels, np.cumsum(weights[order]) - weights[order] / 2, values[order])
        rows.append([mean, np.sqrt(_moment((at_nodes - mean) ** 2, masses)), *quantiles])
    index = pd.Index(["mean", "sd"], name="hyperparameter")
    return pd.DataFrame(rows, index, list(STATISTICS))


def sample(posterior: Any, draws: int, rng: Seed) -> pd.DataFrame:
    """A row for each draw."""
    _hierarchy(posterior)
    drawn = posterior.sample_populations(draws, rng)
    return pd.DataFrame({"mean": drawn.mean(), "sd": drawn.std(), **drawn.parameters()})


def _moment(values: Floats, masses: Floats) -> float:
    """An average, which is infinite if the faintest nodes still add to it."""
    terms = values * masses
    is_endless = not terms[masses < 1e-10].sum() <= 0.02 * abs(terms).sum()
    return np.inf if is_endless else float(terms.sum())


def _hierarchy(posterior: Any) -> Hierarchy:
    if not isinstance(posterior, Pooled):
        raise FitError('Only a fit under prior="hierarchical" has hyperparameters.')
    return posterior.mixing
