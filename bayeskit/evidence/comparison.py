"""Posterior probabilities of models."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeskit import plots
from bayeskit.arrays import Array, Floats, quietly
from bayeskit.checks import non_negative
from bayeskit.errors import BayeskitError, ComparisonError, UnknownKeyError
from bayeskit.evidence import averaging
from bayeskit.evidence.refusals import leads_by_spreads, require_fair_pooling, require_one_default, require_same_data
from bayeskit.fit import Fit
from bayeskit.fit.display import Display, Displayed
from bayeskit.fit.prediction import Interval
from bayeskit.lazy import sp
from bayeskit.messages import listing, suggestion
from bayeskit.plots.canvas import Axes
from bayeskit.sampling.streams import Seed, as_count

UNSEEN = 0.005  # an error that two decimals do not show


def compare(fits: Mapping[Any, Fit], model_prior: Mapping[Any, float] | Sequence[float] | None = None) -> "Comparison":
    """Weigh fits of the same data by their evidence.

    Parameters
    ----------
    fits
        The fits, by name.
    model_prior
        The prior weight of each, by name or in order, on any scale. By default they are equal.

    Raises
    ------
    ComparisonError
        For fits of different data, for a probability against a density, for an earlier release's default
        beside today's, and where the ranking turns on the variances of ratings or other coarse values.

    Examples
    --------
    >>> import bayeskit as bk
    >>> trial = {"arm": ["a", "b"], "cured": [10, 25], "patients": [50, 50]}
    >>> same, differ = (bk.BetaBernoulli().fit(trial, "cured", trials="patients", by=by) for by in (None, "arm"))
    >>> bk.compare({"same": same, "differ": differ}).best
    'differ'
    """
    require_same_data(fits)
    require_one_default(fits)
    require_fair_pooling(fits)
    scores = np.array([fit.log_evidence for fit in fits.values()])
    weights = log_weights(list(fits), model_prior)
    if (scores + weights).max() == -np.inf:
        raise ComparisonError("The rows are impossible under every one of these models.")
    scores = scores - scores.max() + weights
    by_spreads = leads_by_spreads(fits, scores)
    order, names = np.argsort(-scores, kind="stable"), list(fits)
    ranked = {names[i]: fits[names[i]] for i in order}
    return Comparison(ranked, tuple(sp.softmax(scores[order]).tolist()), tuple(by_spreads))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Fits of the same data with their posterior probabilities, the most probable first."""

    fits: Mapping[Hashable, Fit]
    _probabilities: tuple[float, ...]
    _by_spreads: tuple[tuple[Hashable, Hashable], ...] = ()  # leaders that owe their lead to unequal variances

    @property
    def best(self) -> Hashable:
        """The name of the most probable model."""
        return next(iter(self.fits))

    @property
    def log_evidence(self) -> pd.Series:
        """Each model's log evidence."""
        return self.table["log_evidence"]

    @property
    def probability(self) -> pd.Series:
        """Each model's posterior probability."""
        return self.table["probability"]

    @property
    def table(self) -> pd.DataFrame:
        """Each model's log evidence, its log Bayes factor against the best, and its probability.

        ``log_evidence_error`` is a column too if any prior is numerical, or a default's error is over 0.005.
        """
        evidence = np.array([fit.log_evidence for fit in self.fits.values()])
        columns = {
            "log_evidence": evidence,
            "log_bayes_factor": evidence - evidence[0],
            "probability": self._probabilities,
        }
        if any(fit.log_evidence_error > (UNSEEN if fit.inference.is_default else 0) for fit in self.fits.values()):
            columns["log_evidence_error"] = [fit.log_evidence_error for fit in self.fits.values()]
        return pd.DataFrame(columns, index=pd.Index(list(self.fits), name="model", tupleize_cols=False))

    def log_bayes_factor(self, a: Hashable, b: Hashable) -> float:
        """The log of how many times better model ``a`` predicted the data than model ``b``."""
        require_models(list(self.fits), a, b)
        return self.fits[a].log_evidence - self.fits[b].log_evidence

    def predict(
        self, rows: Any, prob: float = 0.95, *, interval: Interval = "prediction", **extra: Any
    ) -> pd.DataFrame:
        """As `Fit.predict`, for the mixture of the models' predictives: exact, not an average of their intervals."""
        return averaging.predict(self._contenders(extra), rows, prob, interval)

    def simulate(self, rows: Any, draws: int, rng: Seed = None, **extra: Any) -> Array:
        """As `Fit.simulate`. Each draw picks one model, by its probability, for all its rows."""
        return averaging.simulate(self._contenders(extra), rows, as_count(draws, "draws"), rng)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """A bar for each model's probability, with its log Bayes factor against the best."""
        table = self.table
        notes = [
            f"{p:.2g}" + f" (log factor {x:.1f})" * bool(x)
            for p, x in zip(table["probability"], table["log_bayes_factor"], strict=True)
        ]
        ax = plots.bars(table["probability"], "posterior probability", ax=ax, notes=notes)
        ax.set_xlim(0, max(1.1, 1.55 * table["probability"].iloc[1:].max()))
        return ax

    def _contenders(self, extra: Mapping[str, Any]) -> list[averaging.Contender]:
        """The models with any probability. Each is spared the keywords that only others take."""
        known, contenders = {role for fit in self.fits.values() for role in _keywords(fit)}, []
        for (name, fit), weight in zip(self.fits.items(), self._probabilities, strict=True):
            own = {role: value for role, value in extra.items() if role not in known - _keywords(fit)}
            if weight > 0:
                contenders.append(averaging.Contender(name, fit.predictor, weight, own))
        return contenders

    def _display(self) -> Display:
        heading = f"Comparison by evidence, on {self.fits[self.best].n:,} rows"
        facts = {"best": repr(self.best)}
        if defaults := [name for name, fit in self.fits.items() if fit.inference.is_default]:
            facts["evidence"] = "the default's" + f" for {listing(defaults)}" * (len(defaults) < len(self.fits))
        notes = [f"{a!r} leads {b!r} by its groups' unequal spreads alone." for a, b in self._by_spreads[:1]]
        return Display(heading, facts, self.table, *notes)


def require_models(names: list[Hashable], *asked: Hashable) -> None:
    """Refuse a name that is no model's."""
    for name in asked:
        if name not in names:
            raise UnknownKeyError(f"There is no model {name!r}.{suggestion(name, names)}")


def own_columns(fit: Fit, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the columns that were given anew which play a part in this fit."""
    return {
        role: values for role, values in columns.items() if role in fit.roles.extras or (role == "by" and fit.roles.by)
    }


def _keywords(fit: Fit) -> set[Hashable]:
    return {*fit.model.covariates, *fit.roles.predictors, *fit.roles.by}


@quietly
def log_weights(names: list[Hashable], model_prior: Any) -> Floats:
    """The log of each model's prior weight."""
    if model_prior is None:
        return 0.0
    if isinstance(model_prior, Mapping | pd.Series):
        if set(model_prior.keys()) != set(names):
            raise ComparisonError(f"model_prior must weigh {listing(names)}, not {listing(list(model_prior.keys()))}.")
        model_prior = list(map(dict(model_prior.items()).get, names))
    try:
        weights = non_negative("model_prior", model_prior)
    except BayeskitError as error:
        raise ComparisonError(*error.args) from None
    if weights.shape != (len(names),) or not weights.any():
        raise ComparisonError(f"model_prior must have {len(names)} weights, one for each fit, and not all 0.")
    return np.log(weights)
