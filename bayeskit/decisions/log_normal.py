"""The law of the log of a log-normal's mean."""

from functools import partial
from typing import Any

import numpy as np

from bayeskit.arrays import Floats, Ints
from bayeskit.distributions import Mixture, NormalInverseGamma
from bayeskit.distributions.tabulated import SCORES, Densities, Tabulated

STEPS = np.arange(-24, 25)[:, None, None] / 3


def log_of_mean(belief: Any) -> Any:
    """The law of ``log_mean + log_variance / 2``, for a flat batch of beliefs."""
    if isinstance(belief, Mixture):
        return Mixture([log_of_mean(law) for law in belief.components], belief.weights)
    variance = belief.scale / belief.shape
    hints = (
        belief.mu + variance / 2 + SCORES[:, None] * np.sqrt(variance / belief.kappa + variance**2 / (4 * belief.shape))
    )
    return Tabulated(Densities(partial(_log_height, belief), -np.inf, np.inf, hints), np.arange(len(variance)))


def _log_height(beliefs: NormalInverseGamma, x: Floats, rows: Ints) -> Floats:
    """Integrate out the variance v, by the trapezoid rule in its log, around its mode given x."""
    law = beliefs[rows]
    gap, power = x - law.mu, law.shape + 0.5
    # The log integrand is -power log v - inner / v - outer v, and a constant.
    inner, outer = law.scale + law.kappa * gap**2 / 2, law.kappa / 8
    bend = np.hypot(power, 2 * np.sqrt(inner * outer))
    mode, width = 2 * inner / (power + bend), 1 / np.sqrt(bend)
    # At the mode, (gap - v / 2)**2 / v, without the cancellation that it has far out.
    miss = np.where(gap > mode / 4, 2 * (power * mode - law.scale) / (law.kappa * (gap + mode / 2)), gap - mode / 2)
    typical = law.scale / power
    peak = -law.kappa * miss**2 / (2 * mode) - power * (np.log(mode / typical) + typical / mode - 1)
    t = 4 * np.sinh(STEPS / 4) * width
    falls = inner / mode * (np.expm1(-t) + t) + outer * mode * (np.expm1(t) - t)
    return peak + np.log(width * (np.exp(-falls) * np.cosh(STEPS / 4)).sum(axis=0))
