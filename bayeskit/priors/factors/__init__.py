"""The Bayes factors of default evidence: for what a model adds to its pooled form, with the spread integrated out.

Groups come in ``blocks``, numbered from 0. Each block has a population of its own, with a flat prior on its location,
and all share one spread. That is half-Cauchy, with the median ``scale``.
"""

from bayeskit.priors.factors.bounds import of_bounds
from bayeskit.priors.factors.categories import of_categories
from bayeskit.priors.factors.means import of_coefficients, of_known_mean, of_means
from bayeskit.priors.factors.rates import of_proportions, of_rates
from bayeskit.priors.factors.terms import of_terms
from bayeskit.priors.factors.variances import of_covariances, of_variances

__all__ = [
    "of_bounds",
    "of_categories",
    "of_coefficients",
    "of_covariances",
    "of_known_mean",
    "of_means",
    "of_proportions",
    "of_rates",
    "of_terms",
    "of_variances",
]
