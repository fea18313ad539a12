"""Integrals over the few numbers, given which a model is conjugate: a population's spread and its location."""

from bayeskit.integrals.location import Locations, over_population
from bayeskit.integrals.several import over_spreads
from bayeskit.integrals.spread import Differences, Integral, log_half_cauchy, over_spread, spread_nodes, trapezoid

__all__ = [
    "Differences",
    "Integral",
    "Locations",
    "log_half_cauchy",
    "over_population",
    "over_spread",
    "over_spreads",
    "spread_nodes",
    "trapezoid",
]
