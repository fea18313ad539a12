"""Weighing fits against each other."""

from bayeskit.evidence import bayes_factors
from bayeskit.evidence.comparison import Comparison, compare
from bayeskit.evidence.cross_validation import compare_loo
from bayeskit.evidence.robustness import ComparisonPath, sensitivity, sequential
from bayeskit.evidence.search import Search, search

__all__ = [
    "Comparison",
    "ComparisonPath",
    "Search",
    "bayes_factors",
    "compare",
    "compare_loo",
    "search",
    "sensitivity",
    "sequential",
]
