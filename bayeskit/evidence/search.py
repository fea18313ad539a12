"""The evidence for every subset of some predictors."""

import itertools
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayeskit import plots
from bayeskit.arrays import Floats, total
from bayeskit.checks import positive, single
from bayeskit.distributions import Beta, StudentT
from bayeskit.errors import BayeskitError, DataError, FitError
from bayeskit.evidence.bayes_factors.common import one_scale
from bayeskit.evidence.bayes_factors.linear import REGRESSION_SCALES
from bayeskit.evidence.subsets import Averages, Tree
from bayeskit.evidence.zellner import FixedG, TabulatedJZS
from bayeskit.fit.display import Display, Displayed
from bayeskit.fit.forecast import Forecast
from bayeskit.fit.labels import name_index
from bayeskit.fit.prediction import Interval
from bayeskit.fit.query import read_query
from bayeskit.frames.formulas.design import Design
from bayeskit.frames.formulas.matrix import PIECE
from bayeskit.frames.passes import Job, header_of, source_of
from bayeskit.frames.roles import Missing, Roles, assign_design
from bayeskit.frames.table import Table
from bayeskit.lazy import sp
from bayeskit.messages import listing
from bayeskit.models import LinearRegression
from bayeskit.plots.canvas import Axes
from bayeskit.resources import require_memory, slices
from bayeskit.sampling.streams import as_count
from bayeskit.statistics import Regression
from bayeskit.statistics.linalg import upper_root

MOST_PREDICTORS = 25
MOST_WORK = 2e11  # rotated numbers, which take minutes
IMPLIED = 1e-10  # of its length, what may be left of a column that the others imply


def search(
    data: Any,
    y: Hashable,
    predictors: Sequence[Hashable] | None = None,
    g: float | Literal["jzs"] | None = None,
    model_prior: Literal["uniform", "beta-binomial"] | float | Beta = "uniform",
    always: Sequence[Hashable] = (),
    *,
    rscale: float | str = 1.0,
    weights: Any = None,
    missing: Missing = "drop",
) -> "Search":
    """Weigh the linear regression of ``y`` on every subset of up to 25 predictors.

    Every model has a flat intercept, a variance whose log is flat, and Zellner's g-prior on its slopes. Rows that lack
    any of the columns are dropped, so that all the models see the same ones.

    Parameters
    ----------
    predictors
        The columns to choose among; by default all the others. A categorical one enters or leaves whole.
    g
        A number, by default that of the rows; or ``"jzs"``, for ``g ~ InverseGamma(1/2, n rscale**2 / 2)``.
    model_prior
        ``"uniform"`` over the subsets; ``"beta-binomial"``, which is uniform over their sizes; or each predictor's
        probability of being in, as a number or a `Beta`.
    always
        Columns that are in every model.

    Examples
    --------
    >>> import bayeskit as bk
    >>> found = search(bk.datasets.penguins(), "body_mass_g", ["species", "sex", "island", "year"])
    >>> found.inclusion.round(2).to_dict()
    {'species': 1.0, 'sex': 1.0, 'island': 0.0, 'year': 0.05}
    """
    source = source_of(data, [weights])
    table, fixed = Table(data if source is None else header_of(source)), _names(always)
    others = [name for name in table.names if name != y and not (isinstance(weights, Hashable) and name == weights)]
    free = [name for name in (others if predictors is None else _names(predictors)) if name not in fixed]
    if not pd.api.types.is_hashable((y, *fixed, *free)) or len({y, *fixed, *free}) <= len(fixed) + len(free):
        raise DataError(
            f"y and the predictors must be different columns, each named once: {listing([y, *fixed, *free])}."
        )
    if len(free) > MOST_PREDICTORS:
        raise DataError(
            f"search weighs every subset, so its limit is {MOST_PREDICTORS} predictors, and there are {len(free)}. "
            "Leave some out, or put those that you are sure of in always=."
        )
    log_prior = _log_prior(model_prior, len(free))
    roles = assign_design(table, Design.of_columns(y, [*fixed, *free]), None, {"weights": weights}, missing)
    reduction = Job(roles, LinearRegression().reduce, is_first=True).run(table, source)
    statistic, design = reduction.statistic, reduction.design
    assert isinstance(statistic, Regression)
    assert design is not None
    lengths, rounding = np.sqrt(statistic.column_scatter()), statistic.rounding()
    if not statistic.n and source is None:
        emptiest = min([y, *fixed, *free], key=lambda name: table[name].series().count())
        raise DataError(f"No row is complete. Column {emptiest!r} lacks the most values: leave it out.")
    if lengths[-1] <= rounding[-1]:
        raise FitError(f"There is nothing to explain: {y!r} does not vary in the {statistic.n:,.0f} complete rows.")

    # Wide predictors go first, where the tree has few nodes.
    widths = np.array([factor.width(is_reduced=True) for factor in design.factors], int)
    order = len(fixed) + np.argsort(-widths[len(fixed) :], kind="stable")
    _require_workable(widths[order], [design.factors[i].name for i in order])
    place = np.argsort([*range(len(fixed)), *order])
    columns = np.append(np.argsort(place.repeat(widths), kind="stable"), widths.sum())
    lengths = np.where(lengths > rounding, lengths, np.inf)
    root, floors = upper_root((statistic.root / lengths)[:, columns]), (IMPLIED + rounding / lengths)[columns]
    n_fixed, freedom = int(widths[: len(fixed)].sum()), float(statistic.n - 1)
    if isinstance(g, str) and g.lower() == "jzs":
        scale = statistic.n * one_scale(rscale, REGRESSION_SCALES) ** 2 / 2
        score: Any = TabulatedJZS(scale, freedom, tuple(range(int(min(widths.sum(), freedom)) + 1)), root[-1, -1] ** 2)
    else:
        score = FixedG(statistic.n if g is None else single("g", positive("g (or else 'jzs')", g)), freedom)
    tree = Tree(root, floors, n_fixed, widths[order].tolist(), score, log_prior, freedom)
    return Search(roles._replace(design=design), statistic, int(reduction.dropped), tree, order, columns, lengths)


class Search(Displayed):
    """What `search` found.

    Attributes
    ----------
    inclusion
        The posterior probability that each predictor is in the model.
    coefficients
        The posterior mean of each coefficient over all the models, where it is 0 in those without it.
    n, n_dropped
        The rows used, and the rows dropped.
    """

    def __init__(
        self, roles: Roles, statistic: Regression, n_dropped: int, tree: Tree, order: Any, columns: Any, lengths: Floats
    ) -> None:
        assert roles.design is not None
        self.n, self.n_dropped, self._roles, self._statistic = int(statistic.n), n_dropped, roles, statistic
        self._tree, self._order, self._predictors = tree, order, roles.design.predictors
        # From the tree's slopes, in its order and on unit lengths, to those of the design.
        self._to_slopes = (np.eye(len(columns))[:, columns] * (lengths[-1] / lengths)[:, None])[:-1]
        self._length = lengths[-1]
        self._scores, shares, averages = tree.explore(with_spread=False)
        self._slopes = self._to_slopes @ averages.slopes[:, 0]
        inclusion = np.ones(len(self._predictors))
        inclusion[order] = np.minimum(shares, 1)
        self.inclusion = pd.Series(inclusion, name_index(self._predictors, "predictor"), name="inclusion")
        intercept = statistic.mean[-1] - statistic.mean[:-1] @ self._slopes
        names = name_index(roles.design.names, "coefficient")
        self.coefficients = pd.Series(np.append(intercept, self._slopes), names, name="mean")

    def top(self, k: int = 10) -> pd.DataFrame:
        """The k most probable models: their predictors, probability and log Bayes factor against no predictor."""
        k, (n_rows, n_columns) = min(as_count(k, "k"), self._scores.size), self._scores.shape
        require_memory(500 * k, f"A table of {k:,} models", "Ask for fewer.")
        kept = min(max(k, 1), n_columns)
        found = np.array([np.argpartition(row, -kept)[-kept:].copy() for row in self._scores])
        scores = np.take_along_axis(self._scores, found, 1).ravel()
        models = (np.arange(n_rows)[:, None] + n_rows * found).ravel()
        best = np.lexsort([models, -scores])[:k]
        is_in = np.ones((k, len(self._predictors)), bool)
        is_in[:, self._order] = models[best, None] >> np.arange(len(self._order)) & 1
        log_priors = self._tree.log_prior[np.bitwise_count(models[best])] - self._tree.log_prior[0]
        return pd.DataFrame(
            {
                "predictors": [tuple(itertools.compress(self._predictors, row)) for row in is_in],
                "probability": np.exp(scores[best]),
                "log_bayes_factor": scores[best] - self._scores[0, 0] - log_priors + self._tree.smallest_model(),
            }
        )

    def predict(
        self, rows: Any, prob: float = 0.95, *, interval: Interval = "prediction", **predictors: Any
    ) -> pd.DataFrame:
        """The predictive of each row, as in `Fit.predict`, averaged over all the models.

        The mean and sd are exact. The quantiles are those of the Student-t that has them, as each model's own are.
        """
        if interval not in ("prediction", "mean"):
            raise BayeskitError(f"interval must be 'prediction' or 'mean', not {interval!r}.")
        query = read_query(LinearRegression(), self._roles, None, rows, predictors, with_y=False)
        centre, spread = self._statistic.mean, self._spread
        assert spread.scale is not None
        assert spread.noise is not None
        design = query.extras["x"]
        mean, square = np.empty(len(design)), np.empty(len(design))
        for part in slices(len(design), PIECE // design.shape[1]):
            x = design[part, 1:] - centre[:-1] - self._statistic.mean_rest[:-1]
            scaled = x @ self._to_slopes / self._length
            mean[part], square[part] = centre[-1] + x @ self._slopes, total(scaled @ spread.scale[..., 0] * scaled)
        noise = spread.noise[0] * ((interval == "prediction") + 1 / self.n)
        law = StudentT(self.n - 1, mean, self._length * np.sqrt(np.maximum(square, 0) + noise))
        return Forecast(query.index, query.aligned(query.cases, fill=-1), law, None, False).table(prob)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """A bar for each predictor's probability of being in the model."""
        ax = plots.bars(self.inclusion.sort_values(ascending=False, kind="stable"), "probability of inclusion", ax=ax)
        ax.set_xlim(0, 1.1)
        return ax

    @cached_property
    def _spread(self) -> Averages:
        return self._tree.explore(with_spread=True)[2]

    def _display(self) -> Display:
        best = self.top(1).iloc[0]
        facts = {
            "rows": f"{self.n:,} used, {self.n_dropped:,} dropped",
            "best": f"{listing(best.predictors, 25) or 'the intercept alone'} (probability {best.probability:.3g})",
        }
        heading = f"Search of {self._scores.size:,} models of {listing(self._roles.y)}"
        return Display(heading, facts, self.inclusion.to_frame())


def _names(given: Any) -> list[Hashable]:
    return list(given) if pd.api.types.is_list_like(given) else [given]


def _log_prior(model_prior: Any, n_free: int) -> Floats:
    """The log prior of one model of each size."""
    sizes, named = np.arange(n_free + 1), {"uniform": 0.5, "beta-binomial": Beta(1, 1)}
    given = named.get(model_prior) if isinstance(model_prior, str) else model_prior
    if isinstance(given, Beta) and not given.batch_shape:
        return sp.betaln(given.alpha + sizes, given.beta + n_free - sizes)
    if isinstance(given, float) and 0 < given < 1:
        return sizes * np.log(given / (1 - given))
    raise BayeskitError(
        f"model_prior must be 'uniform', 'beta-binomial', a probability or a Beta, not {model_prior!r:.80}."
    )


def _require_workable(widths: Any, names: list[Hashable]) -> None:
    left = widths.sum() + 1 - np.cumsum(widths)
    if (2.0 ** np.arange(len(widths)) * widths * (left + widths) ** 2).sum() > MOST_WORK:
        raise DataError(
            f"{len(widths)} predictors with {widths.sum():,} columns in all would take hours. Leave out some of those "
            f"with many levels, such as {names[0]!r}, or put them in always=."
        )
