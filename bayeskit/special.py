"""Log-gamma ratios that stay accurate when their arguments are huge.

``gammaln(1e12)`` is 2.7e13, so a difference of two has no digits left after the second decimal. Everything here
splits ``log Gamma(x)`` into ``x log x - x`` and a small remainder, and cancels the large parts on paper.
"""

import math

import numpy as np

from bayeskit.arrays import Floats, anywhere, distinct, quietly, ratio, tabulated, total
from bayeskit.lazy import sp

LOG_2PI = math.log(2 * math.pi)
SERIES_FROM = 20.0  # the series' first omitted term is 1e-17 here


def stirling_remainder(x: Floats) -> Floats:
    """``log Gamma(x) - (x log x - x)``, for x > 0."""
    if isinstance(x, float):
        return _by_series(x) if x >= SERIES_FROM else _by_definition(x)
    x = np.asarray(x, float)
    if x.max(initial=0) < SERIES_FROM:
        return _by_definition(x)
    result = np.asarray(_by_series(np.maximum(x, SERIES_FROM)))
    small = x < SERIES_FROM
    result[small] = _by_definition(x[small])
    return result


def _by_definition(x: Floats) -> Floats:
    return sp.gammaln(x) - x * np.log(x) + x


def _by_series(x: Floats) -> Floats:
    inverse = 1 / x
    square = inverse * inverse
    series = 1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))
    return (LOG_2PI - np.log(x)) / 2 + series * inverse


def log_growth(x: Floats, step: Floats) -> Floats:
    """``log(x + step) - log(x)``, for a step of 0 or more that is tiny or huge beside x."""
    growth = np.log1p(step / x)
    return np.where(growth < np.inf, growth, np.log(step) - np.log(x)) if anywhere(growth == np.inf) else growth


def log_rising(x: Floats, step: Floats) -> Floats:
    """``log Gamma(x + step) - log Gamma(x)``."""
    end = x + step
    return x * np.log1p(step / x) + step * (np.log(end) - 1) + (stirling_remainder(end) - stirling_remainder(x))


def log_rising_by(x: Floats, counts: Floats, unit: float = 1.0) -> Floats:
    """The same for steps of so many units, which is quicker where many are whole."""
    return tabulated(lambda k, x: log_rising(x, k * unit), counts, x)


def log_factorial_remainder(counts: Floats) -> Floats:
    """``log(k!) - (k log k - k)``, for whole numbers k >= 0."""
    return tabulated(_factorial_remainder, counts)


def _factorial_remainder(counts: Floats) -> Floats:
    positive = np.maximum(counts, 1.0)
    return (stirling_remainder(positive) + np.log(positive)) * (counts > 0)


@quietly
def deviance(observed: Floats, expected: Floats) -> Floats:
    """``observed log(observed / expected) + expected - observed``: zero where the two agree, and positive elsewhere."""
    quotient = expected / observed
    found = observed * (quotient - 1 - np.log(quotient))
    return np.where(quotient < np.inf, found, expected) if anywhere(found != found) else found


def lower_gamma(shape: Floats, x: Floats) -> Floats:
    """The regularised lower incomplete gamma function.

    SciPy's series stops too soon in the far tail of a large shape, so Temme's uniform expansion is used there.
    """
    result = sp.gammainc(shape, x)
    far = (shape > 1e5) & (x > 0) & (x < shape - 4 * np.sqrt(shape))
    if not anywhere(far):
        return result
    gap, exponent = (x - shape) / shape, deviance(shape, x)
    eta = -np.sqrt(2 * exponent / shape)
    series = 1 / gap - 1 / eta + (1 / eta**3 - 1 / gap**3 - 1 / gap**2 - 1 / (12 * gap)) / shape
    scaled = sp.erfcx(np.sqrt(exponent)) / 2 - series / np.sqrt(2 * math.pi * shape)
    return np.where(far, np.exp(-exponent) * scaled, result)


def multinomial_deviance(counts: Floats, p: Floats) -> Floats:
    """How much log likelihood the counts (last axis) lose under ``p``, against their own proportions."""
    return total(deviance(counts, total(counts)[..., None] * p))


def binomial_deviance(successes: Floats, failures: Floats, p: Floats) -> Floats:
    """The same for two categories, the first of probability ``p``."""
    trials = successes + failures
    return deviance(successes, trials * p) + deviance(failures, trials * (1 - p))


def odds_deviance(successes: Floats, failures: Floats, odds: Floats) -> Floats:
    """The same, from the odds of the first, which keeps the digits of a probability near 1."""
    expected_failures = (successes + failures) / (1 + odds)
    return deviance(successes, expected_failures * odds) + deviance(failures, expected_failures)


def proportions(counts: Floats) -> Floats:
    """Scale the last axis to sum to 1. All zeros stay so."""
    return ratio(counts, total(counts)[..., None])


def pooling_loss(first: Floats, second: Floats) -> Floats:
    """How much log likelihood two vectors of counts lose by sharing one vector of probabilities."""
    pooled = proportions(first + second)
    return multinomial_deviance(first, pooled) + multinomial_deviance(second, pooled)


def log_multinomial_peak(counts: Floats) -> Floats:
    """The log probability of the counts (last axis) under their own proportions, with the multinomial coefficient."""
    return log_factorial_remainder(total(counts)) - total(log_factorial_remainder(counts))


def log_binomial_peak(successes: Floats, failures: Floats) -> Floats:
    """The same for two categories."""
    parts = log_factorial_remainder(successes) + log_factorial_remainder(failures)
    return log_factorial_remainder(successes + failures) - parts


def log_negative_binomial_peak(failures: Floats, r: Floats) -> Floats:
    """The log probability of so many failures before the r-th success, under their own proportion."""
    return stirling_remainder(failures + r) - stirling_remainder(r) - log_factorial_remainder(failures)


def log_beta_pair_remainder(alpha: Floats, beta: Floats) -> Floats:
    """As `log_beta_remainder`, for two parameters."""
    return stirling_remainder(alpha) + stirling_remainder(beta) - stirling_remainder(alpha + beta)


def log_beta_remainder(alpha: Floats) -> Floats:
    """``log B(alpha) - sum(alpha log(alpha / sum(alpha)))``, for the multivariate beta function of the last axis."""
    return total(stirling_remainder(alpha)) - stirling_remainder(total(alpha))


def log_occam_factor(alpha: Floats, counts: Floats) -> Floats:
    """The log of the likelihood of some counts averaged over Dirichlet(alpha), relative to its maximum."""
    if alpha.ndim == 1 and counts.ndim == 2 and len(counts) > 1000 and len(alpha) <= 4:  # many share their counts
        examples, which = distinct(*counts.T)
        return _log_occam_factor(alpha, counts[examples])[which]
    return _log_occam_factor(alpha, counts)


def _log_occam_factor(alpha: Floats, counts: Floats) -> Floats:
    return log_beta_remainder(alpha + counts) - log_beta_remainder(alpha) - pooling_loss(alpha, counts)
