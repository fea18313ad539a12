"""Outcomes among several categories."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bayeskit import distributions as dist
from bayeskit.arrays import Floats, Ints, total
from bayeskit.errors import BayeskitError, DataError, FitError
from bayeskit.frames.domains import CATEGORY_COUNT, COUNT, Labels, Schema
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import ARRAY_LIKE
from bayeskit.integrals import Differences, Integral
from bayeskit.lazy import optimize, sp
from bayeskit.models.base import Model
from bayeskit.models.defaults import proper_evidence
from bayeskit.priors import factors
from bayeskit.special import log_occam_factor
from bayeskit.statistics import Counts, Rows, Signature, Tally

FEW = 10  # categories


@dataclass(frozen=True)
class DirichletMultinomial(Model[dist.Dirichlet, Tally]):
    """Each row falls in category k with probability ``p[k]``, and ``p ~ Dirichlet(alpha)``.

    The response is one column of labels, or a list of count or one-hot columns.

    Parameters
    ----------
    categories
        The possible labels, in the prior's order. By default they are the prior's labels, else the levels of a
        categorical column, else the sorted labels seen.
    prior
        By default flat, or a sparser symmetric prior where the shares are very uneven.

    Examples
    --------
    >>> DirichletMultinomial(categories=["a", "b", "c"]).fit(["a", "a", "b"]).posterior
    Dirichlet(alpha=[3, 2, 1], labels=['a', 'b', 'c'])
    """

    categories: Sequence[Hashable] | None = None
    prior: Any = None

    conjugate = dist.Dirichlet
    parameters = ("p",)
    extras: ClassVar = {"trials": COUNT}
    is_discrete = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.categories is None:
            return
        if not isinstance(self.categories, ARRAY_LIKE) or not all(map(pd.api.types.is_hashable, self.categories)):
            raise BayeskitError(f"categories must be a list of labels, not {self.categories!r:.80}.")
        labels = pd.Index(list(self.categories), tupleize_cols=False)
        if labels.empty or labels.hasnans or not labels.is_unique:
            raise BayeskitError(f"categories must be distinct, and none of them missing, not {labels.tolist()!r:.200}.")
        if self.prior is not None and self.prior.n_components != len(labels):
            raise BayeskitError(f"There are {len(labels)} categories, but the prior has {self.prior.n_components}.")
        object.__setattr__(self, "categories", tuple(labels.tolist()))

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        if not roles.is_vector:
            of_prior = None if self.prior is None else self.prior.labels
            labels = Labels(tuple(self.categories) if self.categories else of_prior)
            return Schema(labels, {} if roles.y else self.extras)  # a label is one trial, but a forecast may be more
        if roles.y and self.categories not in (None, roles.y):
            raise DataError("With a list of count columns, the columns are the categories: leave out categories=.")
        return Schema(CATEGORY_COUNT, self.extras, total="trials")

    def summarise(self, rows: Rows) -> Tally:
        return (Counts if rows.is_vector else Tally).of(rows)

    def signature(self, statistic: Tally, categories: pd.Index | None) -> Signature:
        return statistic.signature(None if categories is None else categories.tolist())

    def default_prior(self, statistic: Tally, roles: Roles) -> dist.Dirichlet:
        size = statistic.counts.shape[-1]
        if size == 0:
            raise FitError(f"Column {roles.y[0]!r} holds no labels, so the categories are unknown. Give categories=.")
        return dist.Dirichlet(np.full(size, _best_concentration(statistic.counts)))

    def pooled_evidence(self, statistic: Tally, roles: Roles, width: float) -> Integral:
        return proper_evidence(self, statistic, roles, width)

    def differences(self, statistic: Tally, blocks: Ints, width: float) -> Differences:
        return Differences(factors.of_categories(statistic.counts, blocks, width))

    def posterior(self, prior: dist.Dirichlet, statistic: Tally) -> dist.Dirichlet:
        return dist.Dirichlet(prior.alpha + statistic.counts)

    def log_evidence(self, prior: dist.Dirichlet, statistic: Tally) -> Floats:
        return statistic.log_peak() + log_occam_factor(prior.alpha, statistic.counts)

    def likelihood(self, p: Any, trials: Any = None) -> dist.Categorical | dist.Multinomial:
        """The law of a row, given p."""
        return dist.Categorical(p) if trials is None else dist.Multinomial(trials, p)

    def log_likelihood(self, statistic: Tally, p: Any) -> Floats:
        return statistic.log_likelihood(dist.Categorical(p).p)

    def mle(self, statistic: Tally) -> tuple[Floats]:
        return (statistic.shares(),)

    def predictive(self, belief: dist.Dirichlet, trials: Any = None) -> dist.Categorical | dist.DirichletMultinomial:
        return dist.Categorical(belief.mean()) if trials is None else dist.DirichletMultinomial(trials, belief.alpha)


def _best_concentration(counts: Floats) -> float:
    """The symmetric alpha of most evidence, between a flat prior and one that weighs a single row."""
    size = counts.shape[-1]
    cells, groups = (np.unique(values[values > 0], return_counts=True) for values in (counts, np.ravel(total(counts))))
    # Few categories lean to the flat prior: for two it holds from 5% to 95%, as it does for BetaBernoulli.
    lean = groups[1].sum() / max(size - 1, 1) if size <= FEW else 0

    def slope(alpha: float) -> float:
        gain, loss = (
            (sp.digamma(a + k) - sp.digamma(a)) @ times for a, (k, times) in ((alpha, cells), (size * alpha, groups))
        )
        return float(gain * (1 + 1e-12) - size * loss + lean / alpha)  # single rows fit any alpha; flat takes the tie

    if slope(1.0) >= 0:
        return 1.0
    return 1 / size if slope(1 / size) <= 0 else float(optimize.brentq(slope, 1 / size, 1.0, xtol=1e-14 / size))
