"""Which priors suit a family, and the ones that are derived from the rows."""

from typing import Any, NoReturn

from bayeskit.arrays import quietly
from bayeskit.distributions import Distribution, Mixture, PointMass
from bayeskit.distributions.foreign import adopted
from bayeskit.distributions.univariate import Continuous
from bayeskit.errors import BayeskitError, FitError
from bayeskit.family import Family
from bayeskit.frames.roles import Roles
from bayeskit.priors.base import VAGUE
from bayeskit.priors.pooled import Pooled, hyperprior
from bayeskit.priors.populations import POPULATIONS
from bayeskit.priors.reference import Reference
from bayeskit.statistics import Statistic

STRAY = 1e-12  # the probability that a numeric prior may put beyond the parameter's range


def checked_prior(family: Family[Any, Any], given: Any) -> Any:
    """Refuse a prior that the family cannot use. SciPy's distributions come back wrapped."""
    if given is None:
        return None
    if isinstance(given, str) and given == "hierarchical":
        if family.conjugate not in POPULATIONS:
            _refuse(family, given, "Partial pooling needs a rate, a probability or a mean of known variance.")
        return given
    prior = adopted(given)
    if isinstance(prior, Distribution) and prior.batch_shape:
        raise BayeskitError(
            f"The groups share one prior, but this is a batch of shape {prior.batch_shape}. "
            "To carry each group's posterior forward, use fit.update(data)."
        )
    if not isinstance(prior, Reference):
        _require_suitable(family, prior)
    elif prior.density != family.reference:
        _refuse(family, prior, "That is another model's default. For this one's, leave the prior out.")
    return prior


def _require_suitable(family: Family[Any, Any], prior: Any) -> None:
    if isinstance(prior, family.conjugate):
        return
    if isinstance(prior, Mixture):
        for law in prior.components:
            if isinstance(law, Pooled):
                _refuse(family, law, "A hierarchical prior cannot be part of a mixture. Compare the two fits.")
            _require_suitable(family, law)
    elif len(family.parameters) > 1:
        _refuse(family, prior, "It has two parameters. To fix one, use a model such as GaussianKnownMean.")
    elif isinstance(prior, PointMass):
        if bool(prior.event_shape) == (family.conjugate in VAGUE):
            _refuse(family, prior, f"The point must be one value of {family.parameters[0]}.")
        family.likelihood(prior.value, **dict.fromkeys(family.covariates, 1))
    elif isinstance(prior, Pooled) and prior.population.conjugate is family.conjugate:
        return
    elif isinstance(prior, Continuous) and not prior.event_shape and family.conjugate in VAGUE:
        low, high = VAGUE[family.conjugate].ppf([0, 1]).round(100)
        if prior.cdf(low) + prior.sf(high) > STRAY:
            cure = f"To cut it off there, use Truncated(prior, {low:g}, {high:g})."
            _refuse(family, prior, f"It puts {family.parameters[0]} outside {low:g} to {high:g}. {cure}")
    else:
        _refuse(
            family, prior, 'It takes a PointMass, a Mixture or, for one number, a continuous law or "hierarchical".'
        )


def _refuse(family: Family[Any, Any], prior: Any, reason: str) -> NoReturn:
    raise BayeskitError(
        f"{type(family).__name__} cannot take the prior {prior!r:.80}. {reason} "
        f"Its conjugate prior is bayeskit.distributions.{family.conjugate.__name__}."
    )


@quietly
def prior_for(family: Family[Any, Any], statistic: Statistic, roles: Roles) -> Any:
    """The prior that None, or the name of one, stands for with these rows."""
    if family.prior is not None and not roles.by:
        raise FitError("A hierarchical prior pools groups, so it needs by=. To pool them completely, leave it out.")
    default = family.default_prior(statistic, roles)  # which refuses rows that set no scale
    return default if family.prior is None else hyperprior(family, statistic)
