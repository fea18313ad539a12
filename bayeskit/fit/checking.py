"""Does the model describe its data? Test statistics against replications, and calibration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeskit import plots
from bayeskit.arrays import BLOCK, Array, Floats, quietly
from bayeskit.checks import floats
from bayeskit.distributions import Categorical
from bayeskit.errors import BayeskitError, FitError
from bayeskit.fit import labels
from bayeskit.fit.prediction import Predictor
from bayeskit.fit.rows import FittedRows
from bayeskit.lazy import stats
from bayeskit.messages import listing
from bayeskit.plots.canvas import Axes
from bayeskit.priors import Update, predictive
from bayeskit.resources import slices
from bayeskit.statistics import Statistic

STATISTICS: dict[str, Callable[[Array], Floats]] = {
    "mean": np.mean,
    "median": np.median,
    "sd": np.std,
    "var": np.var,
    "min": np.min,
    "max": np.max,
    "skew": lambda y: np.mean((y - y.mean()) ** 3) / (y.std() ** 3 or 1),
    "zeros": lambda y: np.mean(y == 0),
    "dispersion": lambda y: y.var() / (y.mean() or 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """A statistic of the data, ``observed``, beside the same statistic of each ``replicated`` data set."""

    name: str
    observed: float
    replicated: Floats

    @property
    def p_value(self) -> float:
        """The share of the replications above the data, with ties as halves. Near 0 or 1, the model misses."""
        ties = np.isclose(self.replicated, self.observed, rtol=16 * np.finfo(float).eps, atol=0)
        return float(np.mean(np.where(ties, 0.5, self.replicated > self.observed)))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """A histogram of the replications, with the data's value."""
        return plots.replications(self.replicated, self.observed, self.name, ax=ax)

    def __repr__(self) -> str:
        low, high = np.quantile(self.replicated, [0.025, 0.975], method="nearest")
        usual = f"{low:.4g} to {high:.4g} in 95% of replications"
        return f"Check({self.name}: {self.observed:.4g}, against {usual}; p_value={self.p_value:.3g})"


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Where each row lies in the predictive from all the others. Under a sound model these ``values`` are uniform."""

    values: Any  # a Series or, for a vector, a frame

    @property
    def p_value(self) -> float:
        """That of the Kolmogorov-Smirnov test of uniformity; for a vector the smallest, times their number."""
        columns = self.values.to_numpy().reshape(len(self.values), -1).T
        return min(len(columns) * min(float(stats.kstest(column, "uniform").pvalue) for column in columns), 1)

    @property
    def coverage(self) -> pd.Series:
        """The share of the values inside each central predictive interval."""
        probs, distances = [0.5, 0.8, 0.95, 0.99], abs(2 * self.values.to_numpy() - 1)
        return pd.Series([np.mean(distances <= prob) for prob in probs], pd.Index(probs, name="prob"), name="coverage")

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """A histogram of the values, with the range of a uniform one."""
        return plots.uniformity(self.values.to_numpy().ravel(), ax=ax)

    def __repr__(self) -> str:
        covered = ", ".join(f"{share:.0%} in {prob:.0%}" for prob, share in self.coverage.items())
        return f"Calibration({covered} intervals; p_value={self.p_value:.3g})"


@quietly
def check(fit: Predictor, rows: FittedRows, statistic: Any, draws: int, generator: np.random.Generator) -> Check:
    """Apply the statistic to the complete rows, and to replications of them."""
    function = STATISTICS.get(statistic) if isinstance(statistic, str) else statistic
    if not callable(function):
        raise BayeskitError(f"statistic must be a function, or one of {listing(list(STATISTICS), 9)}.")
    query = _nonempty(rows).repeated()[0].query()
    if query.censored is not None and query.censored.any():
        raise FitError("Replicated waits are never cut short, so censored ones cannot face them. Use calibration.")
    if isinstance(statistic, str) and (fit.is_of_labels(query) or query.y.ndim > 1):
        raise BayeskitError("For labels or several columns, statistic must be a function of an array of the rows.")

    def of(y: Array) -> float:
        given = labels.label_array(y, fit.outcomes) if fit.is_of_labels(query) else y.astype(float)
        value = floats("What statistic returns", function(given))
        if value.ndim or np.isnan(value):
            raise BayeskitError(f"statistic must return one number, and not NaN, but returned {value!r:.80}.")
        return float(value)

    observed, blocks = of(query.y), slices(draws, max(16 * BLOCK // query.y.size, 1))
    replicated = [of(y) for block in blocks for y in fit.replicate(query, block.stop - block.start, generator)]
    if callable(statistic) and "success" in fit.model.settings() and set(replicated) == {observed}:
        raise BayeskitError("statistic never changes. It gets 1 for a success and 0 for a failure, not the labels.")
    name = (
        statistic
        if isinstance(statistic, str)
        else getattr(statistic, "__name__", "").strip("<>").replace("lambda", "")
    )
    return Check(f"{name or 'statistic'} of {', '.join(map(str, fit.roles.y))}", observed, np.array(replicated))


@quietly
def calibration(rows: FittedRows, update: Update, generator: np.random.Generator) -> Calibration:
    """The probability integral transform. A count, a label or a censored wait gets a uniform draw within its step."""

    def steps(block: FittedRows, _: Statistic, rest: Statistic) -> Array:
        query = block.query()

        def ends(belief: Any, at: slice) -> Floats:
            extras, y = {role: np.asarray(x[query.cases[at]]) for role, x in query.extras.items()}, query.y[at] * 1.0
            law = predictive(rows.family, belief, **extras)
            if isinstance(law, Categorical):
                return np.stack(
                    [(law.p * (np.arange(law.p.shape[-1]) < y[:, None] + k)).sum(axis=-1) for k in (0, 1)], -1
                )
            upper = law.marginals().cdf(y)
            lower = law.marginals().cdf(y - 1) if rows.family.is_discrete else upper
            return np.stack([lower, upper if query.censored is None else np.where(query.censored[at], 1, upper)], -1)

        found: Array = update.average_without(block.without_one_copy(rest), block.groups, ends)
        return found

    _nonempty(rows)
    cases, case = rows.folded() if rows.family.is_discrete else (rows, np.arange(len(rows)))
    repeated, which = rows.repeated()
    found = cases.left_out(update, steps, lambda laws, y: laws.cdf(y)[:, None].repeat(2, axis=1))
    lower, upper = np.moveaxis(found[case[which]], -1, 0)
    # A stream of its own, or data that were simulated from the same seed would meet their own uniforms.
    uniforms = np.random.default_rng(generator.integers(2**63)).random(lower.shape)
    values, index = lower + (upper - lower) * uniforms, rows.index[repeated.places]
    return Calibration(
        pd.Series(values, index, name="pit") if values.ndim == 1 else pd.DataFrame(values, index, list(rows.roles.y))
    )


def _nonempty(rows: FittedRows) -> FittedRows:
    if not len(rows):
        raise FitError("There are no rows to check.")
    return rows
