"""Successes and failures."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from bayeskit.arrays import Floats, Ints, pairs
from bayeskit.distributions import Bernoulli, Beta, BetaBinomial, Binomial, Distribution
from bayeskit.errors import BayeskitError
from bayeskit.frames.domains import BINARY, COUNT, Outcome, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Differences, Integral
from bayeskit.models.base import Model
from bayeskit.models.defaults import proper_evidence, share_prior
from bayeskit.priors import factors
from bayeskit.special import log_occam_factor
from bayeskit.statistics import Counts, Rows, Signature, Tally


@dataclass(frozen=True)
class BetaBernoulli(Model[Beta, Tally]):
    """Each row is a success with probability p, and ``p ~ Beta(alpha, beta)``.

    With the extra column ``trials``, each row is a binomial count of successes.

    Parameters
    ----------
    success
        The label that counts as a success, for a column that does not hold 0 and 1 or booleans.
    prior
        By default ``Beta(1, 1)``, narrowed to the scale of the data where either outcome is rare.

    Examples
    --------
    >>> shops = {"sales": [3, 11], "visits": [40, 60]}
    >>> BetaBernoulli(prior=Beta(1, 1)).fit(shops, "sales", trials="visits").posterior
    Beta(alpha=15, beta=87)
    """

    success: Hashable = None
    prior: Any = None

    conjugate = Beta
    parameters = ("p",)
    extras: ClassVar = {"trials": COUNT}
    is_discrete = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.success, Distribution) or not pd.api.types.is_hashable(self.success):
            raise BayeskitError(f"success must be one label, not {self.success!r:.80}. A prior goes in prior=.")

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "DirichletMultinomial")
        if self.success is not None:
            return Schema(Outcome(self.success, must_occur=is_first))
        return Schema(COUNT if "trials" in roles.extras else BINARY, self.extras, total="trials")

    def summarise(self, rows: Rows) -> Tally:
        return (Counts if "trials" in rows.extras else Tally).of(rows)

    def signature(self, statistic: Tally, categories: pd.Index | None) -> Signature:
        return statistic.signature([0, 1] if self.success is None else None)

    def default_prior(self, statistic: Tally, roles: Roles) -> Beta:
        failures, successes = statistic.counts.T
        return share_prior(successes, failures)

    def pooled_evidence(self, statistic: Tally, roles: Roles, width: float) -> Integral:
        return proper_evidence(self, statistic, roles, width)

    def differences(self, statistic: Tally, blocks: Ints, width: float) -> Differences:
        failures, successes = statistic.counts.T
        return Differences(factors.of_proportions(successes, failures, blocks, width))

    def posterior(self, prior: Beta, statistic: Tally) -> Beta:
        failures, successes = statistic.counts.T
        return Beta(prior.alpha + successes, prior.beta + failures)

    def log_evidence(self, prior: Beta, statistic: Tally) -> Floats:
        return statistic.log_peak() + log_occam_factor(pairs(prior.beta, prior.alpha), statistic.counts)

    def likelihood(self, p: Any, trials: Any = None) -> Bernoulli | Binomial:
        """The law of a row, given p."""
        return Bernoulli(p) if trials is None else Binomial(trials, p)

    def log_likelihood(self, statistic: Tally, p: Any) -> Floats:
        p = Bernoulli(p).p
        return statistic.log_likelihood(pairs(1 - p, p))

    def mle(self, statistic: Tally) -> tuple[Floats]:
        return (statistic.shares()[..., 1],)

    def predictive(self, belief: Beta, trials: Any = None) -> Bernoulli | BetaBinomial:
        odds = belief.alpha, belief.beta
        return Bernoulli.from_odds(*odds) if trials is None else BetaBinomial(trials, *odds)
