"""What each kind of prior does with a family: default, conjugate, point, mixed, cut, numeric and hierarchical."""

from bayeskit.priors.base import Update
from bayeskit.priors.choosing import checked_prior, prior_for
from bayeskit.priors.default import Default
from bayeskit.priors.empirical import empirical_prior
from bayeskit.priors.kinds import predictive, separate, update
from bayeskit.priors.pooled import Pooled
from bayeskit.priors.reference import Reference
from bayeskit.priors.strength import strengthened

__all__ = [
    "Default",
    "Pooled",
    "Reference",
    "Update",
    "checked_prior",
    "empirical_prior",
    "predictive",
    "prior_for",
    "separate",
    "strengthened",
    "update",
]
