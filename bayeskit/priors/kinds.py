"""Priors under which the groups are independent, and the choice among all the kinds."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from bayeskit.arrays import FEW, Floats, Ints, distinct, quietly
from bayeskit.checks import floats
from bayeskit.distributions import Bernoulli, Categorical, Distribution, Mixture, PointMass, Truncated
from bayeskit.distributions.averaged import Averaged
from bayeskit.distributions.tabulated import SCORES, Densities, Tabulated
from bayeskit.errors import FitError
from bayeskit.family import Family
from bayeskit.priors.base import VAGUE, Conjugate, Separate, Update
from bayeskit.priors.pooled import Hierarchical, Pooled
from bayeskit.statistics import Statistic
from bayeskit.statistics.scans import emptied


class Point(Separate):
    """A parameter that is known: the evidence is the likelihood."""

    def posterior(self) -> Any:
        return self.prior._broadcast(np.shape(self.statistic.n))

    def log_evidences(self) -> Floats:
        return self.family.log_likelihood(self.statistic, self.prior.value)


class Mixed(Separate):
    """Each component is updated on its own, and its weight multiplied by its evidence."""

    def posterior(self) -> Mixture:
        _require_overlap(self.prior, self.log_evidences() > -np.inf)
        # A component that rules the rows out has no weight left, and stays as it was.
        parts = [
            part
            if (possible := logs > -np.inf).all()
            else type(part)(self.family, part.prior, emptied(self.statistic, possible))
            for part, logs in zip(self._parts, self._logs.T, strict=True)
        ]
        return Mixture([part.posterior() for part in parts], self._shares())

    def log_evidences(self) -> Floats:
        return np.logaddexp.reduce(self._logs, axis=-1)

    def errors(self) -> Floats:
        return sum(share * part.errors() for share, part in zip(self._shares().T, self._parts, strict=True))

    @cached_property
    def _parts(self) -> list[Separate]:
        return [separate(self.family, law, self.statistic) for law in self.prior.components]

    @cached_property
    def _logs(self) -> Floats:
        return np.stack([part.log_evidences() for part in self._parts], axis=-1) + np.log(self.prior.weights)

    def _shares(self) -> Floats:
        evidence = self.log_evidences()[..., None]
        return np.where(evidence > -np.inf, np.exp(self._logs - evidence), self.prior.weights)


class Cut(Separate):
    """A truncated conjugate prior: the posterior is cut alike, and the evidence gains the ratio of what is left."""

    def posterior(self) -> Truncated:
        whole = self.family.posterior(self.prior.base, self.statistic)
        _require_overlap(self.prior, whole.ppf(0) < self.prior.high)
        return Truncated(whole, self.prior.low, self.prior.high)

    def log_evidences(self) -> Floats:
        whole = self.family.posterior(self.prior.base, self.statistic)
        possible = whole.ppf(0) < self.prior.high
        left = Truncated(whole, self.prior.low, np.where(possible, self.prior.high, np.inf)).log_mass()
        evidence = self.family.log_evidence(self.prior.base, self.statistic) + left - self.prior.log_mass()
        return np.where(possible, evidence, -np.inf)


class Numeric(Separate):
    """Any density of one parameter, by quadrature from the quantiles of both the prior and the likelihood."""

    statistic: Any

    def posterior(self) -> Tabulated:
        _require_overlap(self.prior, self.log_evidences() > -np.inf)
        return Tabulated(self._densities, self._shaped(self._cases[1]))

    def log_evidences(self) -> Floats:
        if not ((logs := self._densities.integrals.logs) < np.inf).all():
            raise FitError(f"The evidence under the prior {self.prior!r} is infinite, or beyond float64.")
        examples, which = self._cases
        if len(examples) == len(which):
            return self._shaped(logs[which])
        peaks = self.statistic.log_peak()
        return logs[which] + (peaks - peaks[examples][which])

    def errors(self) -> Floats:
        return self._shaped(self._densities.integrals.errors[self._cases[1]])

    def _shaped(self, by_group: Floats) -> Floats:
        return by_group.reshape(np.shape(self.statistic.n))

    @cached_property
    def _cases(self) -> tuple[Ints, Ints]:
        """Groups of counts whose likelihoods have one shape share a quadrature."""
        if self.family.is_discrete and np.size(self.statistic.n) > FEW:
            return distinct(*self.statistic.tallies())
        return (np.arange(np.size(self.statistic.n)),) * 2

    @cached_property
    def _densities(self) -> Densities:
        groups, scores = self.statistic.as_groups()[self._cases[0]], SCORES[:, None]
        shape = self.family.posterior(VAGUE[self.family.conjugate], groups)
        low, high = np.maximum(shape.ppf(0), self.prior.ppf(0)), np.minimum(shape.ppf(1), self.prior.ppf(1))
        of_data, of_prior = np.broadcast_arrays(shape._at_score(scores), self.prior._at_score(scores))
        log_height = partial(_log_joint, self.family, self.prior, groups)
        # The narrower sets the axis, unless it is the vague prior's own point, as where the rows say nothing.
        width = of_data[2] - of_data[1]
        data_lead = (width > 1e-150) & ~(width > of_prior[2] - of_prior[1])
        hints = np.concatenate([np.where(data_lead, of_data, of_prior), np.where(data_lead, of_prior, of_data)[::2]])
        return Densities(log_height, low, np.where(low < high, high, np.inf), hints)


def _log_joint(family: Family[Any, Any], prior: Any, groups: Statistic, x: Floats, rows: Ints) -> Floats:
    return family.log_likelihood(groups[rows], x) + prior._log_density(x)


def _require_overlap(prior: Distribution, possible: Any) -> None:
    if not np.all(possible):
        raise FitError(f"The rows are impossible under the prior {prior!r}, so there is no posterior.")


def update(family: Family[Any, Any], prior: Any, statistic: Statistic) -> Update:
    """What this prior makes of the statistic."""
    return Hierarchical(family, prior, statistic) if type(prior) is Pooled else separate(family, prior, statistic)


def separate(family: Family[Any, Any], prior: Any, statistic: Statistic) -> Separate:
    """The same, for a prior that is not hierarchical."""
    if isinstance(prior, family.conjugate):
        return Conjugate(family, prior, statistic)
    if isinstance(prior, Truncated) and isinstance(prior.base, family.conjugate):
        return Cut(family, prior, statistic)
    kinds: dict[type, type[Separate]] = {PointMass: Point, Mixture: Mixed}
    return kinds.get(type(prior), Numeric)(family, prior, statistic)


@quietly
def predictive(family: Family[Any, Any], belief: Any, groups: Ints | None = None, **extra: Any) -> Any:
    """The law of a row under each belief or, with ``groups``, under the belief at each of those positions."""
    if isinstance(belief, family.conjugate):
        return family.predictive(belief, **extra) if groups is None else family.predictive_at(belief, groups, **extra)
    if isinstance(belief, Mixture):
        laws = [predictive(family, law, groups, **extra) for law in belief.components]
        weights = belief.weights if groups is None else belief.weights[groups]
        if isinstance(laws[0], Categorical):
            return Categorical(sum(weights[..., i, None] * law.p for i, law in enumerate(laws)))
        return _plainly(Mixture(laws, weights), laws[0])
    belief = belief if groups is None else belief[groups]
    if isinstance(belief, PointMass):
        return family.likelihood(belief.value, **extra)
    mixing, given = (
        (belief.mixing, family.predictive) if isinstance(belief, Pooled) else (belief.densities, family.likelihood)
    )
    law = Averaged(mixing, belief.rows, given, {name: floats(name, values) for name, values in extra.items()})
    example = law._flatten()._typical()  # which also checks the extras
    return law if isinstance(belief, Pooled) else _plainly(law, example)


def _plainly(law: Any, example: Distribution) -> Any:
    """An average of Bernoulli laws is one itself."""
    return Bernoulli(np.clip(law.mean(), 0, 1)) if isinstance(example, Bernoulli) else law
