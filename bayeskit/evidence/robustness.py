"""A comparison repeated: under weaker and stronger priors, and as the rows arrive."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayeskit import plots
from bayeskit.checks import positive, single, vector
from bayeskit.evidence.comparison import compare, log_weights, own_columns, require_models
from bayeskit.fit import Fit
from bayeskit.fit.display import Display, Displayed
from bayeskit.lazy import sp
from bayeskit.plots.canvas import Axes
from bayeskit.priors import Default, strengthened

STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonPath(Displayed):
    """The same models, compared at each of some steps.

    Attributes
    ----------
    log_evidence, probability
        A row for each step, and a column for each model.
    """

    log_evidence: pd.DataFrame
    probability: pd.DataFrame
    step: Literal["strength", "row"]

    @property
    def table(self) -> pd.DataFrame:
        """The columns of a comparison's table, by step and model."""
        columns = {
            "log_evidence": self.log_evidence,
            "log_bayes_factor": self.log_evidence
            - self.log_evidence.to_numpy()[np.arange(len(self.best)), self._leaders, None],
            "probability": self.probability,
        }
        steps, models = self.log_evidence.axes
        index = pd.MultiIndex.from_arrays(
            [steps.repeat(len(models)), np.tile(models, len(steps))], names=[steps.name, "model"]
        )
        return pd.DataFrame({name: frame.to_numpy().ravel() for name, frame in columns.items()}, index)

    @property
    def best(self) -> pd.Series:
        """The most probable model at each step."""
        return pd.Series(self.probability.columns[self._leaders], self.probability.index, name="best")

    def log_bayes_factor(self, a: Hashable, b: Hashable) -> pd.Series:
        """At each step, the log of how many times better model ``a`` predicted the data than model ``b``."""
        names: list[Hashable] = list(self.log_evidence.columns)
        require_models(names, a, b)
        logs: Any = self.log_evidence.to_numpy()
        return pd.Series(
            logs[:, names.index(a)] - logs[:, names.index(b)], self.log_evidence.index, name="log_bayes_factor"
        )

    def plot(self, against: Hashable = None, *, ax: Axes | None = None) -> Axes:
        """Each model's log Bayes factor against one of them, by default the first."""
        names: list[Hashable] = list(self.log_evidence.columns)
        against = names[0] if against is None else against
        factors = pd.concat([self.log_bayes_factor(name, against) for name in names], axis=1).set_axis(
            self.log_evidence.columns, axis=1
        )
        factors, y = factors.iloc[:, [name != against for name in names]], f"log Bayes factor against {against}"
        if self.step == "strength":
            return plots.paths(factors.sort_index(), "strength of the priors", y, ax=ax, log_x=True)
        if (
            factors.index.name is not None
            and factors.index.dtype.kind in "iufM"
            and factors.index.is_monotonic_increasing
        ):
            return plots.paths(factors, factors.index.name, y, ax=ax)
        return plots.paths(factors.set_axis(np.arange(1, len(factors) + 1)), "rows", y, ax=ax)

    @property
    def _leaders(self) -> Any:
        return self.probability.to_numpy().argmax(axis=1)

    def _display(self) -> Display:
        shown = np.unique(np.linspace(0, len(self.probability) - 1, min(len(self.probability), 12)).astype(int))
        return Display(f"Probability of each model, by {self.step}", {}, self.probability.iloc[shown])


def sensitivity(
    fits: Mapping[Any, Fit], strengths: Sequence[float] = STRENGTHS, model_prior: Any = None
) -> ComparisonPath:
    """Repeat `compare` with every prior worth so many times as many rows. A point mass stays as it is.

    For a default, the root of the strength divides the scale of each population and multiplies each flat height.

    Examples
    --------
    >>> import bayeskit as bk
    >>> priors = {"fair": bk.distributions.PointMass(0.5), "bent": bk.distributions.Beta(1, 1)}
    >>> fits = {name: bk.BetaBernoulli(prior=prior).fit([62], trials=100) for name, prior in priors.items()}
    >>> sensitivity(fits, [0.1, 1, 10]).log_bayes_factor("bent", "fair").round(2).to_dict()
    {0.1: -0.88, 1.0: 0.79, 10.0: 1.53}
    """
    compare(fits, model_prior)
    steps = pd.Index(
        single("strengths", vector("strengths", positive("strengths", strengths)), rank=1), name="strength"
    )
    logs = [[_log_evidence_at(fit, step) for fit in fits.values()] for step in steps]
    return _comparisons(np.array(logs), steps, fits, model_prior, "strength")


def sequential(fits: Mapping[Any, Fit], data: Any, model_prior: Any = None, **columns: Any) -> ComparisonPath:
    """Repeat `compare` after each of the fitted rows, in the order of ``data``.

    A default's evidence is NaN until the rows set a scale, and the models keep their prior probabilities till then.
    Beyond 1,000 rows, it is worked out at 1,000 evenly spaced ones and carried forward.
    """
    compare(fits, model_prior)
    paths = [fit.cumulative_log_evidence(data, **own_columns(fit, columns)) for fit in fits.values()]
    return _comparisons(np.column_stack(paths), paths[0].index, fits, model_prior, "row")


def _log_evidence_at(fit: Fit, strength: float) -> float:
    if isinstance(fit.inference, Default):
        return fit.inference.strengthened(strength).log_evidence()
    return fit.with_prior(strengthened(fit.prior, strength)).log_evidence


def _comparisons(logs: Any, steps: pd.Index, fits: Mapping[Any, Fit], model_prior: Any, step: Any) -> ComparisonPath:
    names = pd.Index(list(fits), name="model", tupleize_cols=False)
    known = np.where(np.isnan(logs).any(axis=1, keepdims=True), 0, logs)
    probabilities = sp.softmax(known + log_weights(list(fits), model_prior), axis=1)
    return ComparisonPath(pd.DataFrame(logs, steps, names), pd.DataFrame(probabilities, steps, names), step)
