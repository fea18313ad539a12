"""Positive values whose logs are Gaussian."""

from dataclasses import dataclass
from typing import Any

from bayeskit import distributions as dist
from bayeskit.arrays import Floats
from bayeskit.checks import real
from bayeskit.decisions.log_normal import log_of_mean
from bayeskit.decisions.outcomes import Outcome
from bayeskit.frames.domains import POSITIVE, Schema
from bayeskit.frames.roles import Roles
from bayeskit.integrals import Integral
from bayeskit.models import gaussian
from bayeskit.statistics import LogMoments, Moments, Rows


@dataclass(frozen=True)
class LogNormal(gaussian.UnknownVariance):
    """Each row's log is ``Normal(log_mean, sqrt(log_variance))``, with a `NormalInverseGamma` prior on those.

    The evidence and the predictive are of the values themselves, so they compare with any other density of them.

    Parameters
    ----------
    prior
        By default that of `GaussianUnknownVariance` for the logs.

    Examples
    --------
    >>> print(LogNormal().fit([1.0, 10.0, 100.0]).predictive().median().round(9))
    10.0
    """

    prior: Any = None

    parameters = ("log_mean", "log_variance")

    def schema(self, roles: Roles, is_first: bool) -> Schema:
        self._require_one_column(roles, "a fit for each")
        return Schema(POSITIVE)

    def summarise(self, rows: Rows) -> LogMoments:
        return LogMoments.of(rows)

    def log_evidence(self, prior: dist.NormalInverseGamma, statistic: Moments) -> Floats:
        return super().log_evidence(prior, statistic) + _log_jacobian(statistic)

    def pooled_evidence(self, statistic: Moments, roles: Roles, width: float) -> Integral:
        return super().pooled_evidence(statistic, roles, width) + Integral(float(_log_jacobian(statistic)))

    def likelihood(self, log_mean: Any, log_variance: Any) -> dist.LogNormal:
        """The law of a row, given the parameters."""
        return dist.LogNormal(**gaussian.normal(log_mean, log_variance).parameters())

    def log_likelihood(self, statistic: Moments, log_mean: Any, log_variance: Any) -> Floats:
        return gaussian.log_likelihood(statistic, real("log_mean", log_mean), log_variance) + _log_jacobian(statistic)

    def outcome(self, posterior: Any) -> Outcome:
        return Outcome("mean", log_of_mean(posterior), in_logs=True)

    def predictive(self, belief: dist.NormalInverseGamma) -> dist.LogStudentT:
        return dist.LogStudentT(**gaussian.predictive(belief).parameters())


def _log_jacobian(statistic: Moments) -> Floats:
    return -statistic.n * statistic.mean
