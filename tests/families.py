"""One case for each way of using each model. The contract suites run over all of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist

COVARIANCE = np.array([[2.0, 0.6], [0.6, 1.0]])
SHARES = np.array([0.2, 0.3, 0.5])
LABELS = ["a", "b", "c"]


@dataclass(frozen=True)
class Case:
    """A model with an explicit prior, and independent ways to make and to score its data."""

    name: str
    model: bk.Model
    truth: dict  # the parameters of `draw`
    draw: Callable  # (rng, n, **parameters) -> columns, by NumPy alone
    log_density: Callable  # (frame, **parameters) -> one value for each row, by SciPy alone
    far: dict  # parameters that clearly differ from the truth
    y: object = "y"
    columns: dict = field(default_factory=dict)
    new: dict = field(default_factory=dict)  # the extras of one new observation
    formula: str | None = None  # in place of y

    @property
    def responses(self):
        return self.y if isinstance(self.y, list) else [self.y]

    @property
    def default(self):
        return replace(self, model=replace(self.model, prior=None))

    def data(self, n, seed=0, groups=3, **parameters):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(self.draw(rng, n, **(self.truth | parameters)))
        return frame.assign(group=rng.permutation(np.arange(n) % groups))

    def fit(self, data, **options):
        return self.model.fit(data, self.formula or self.y, **self.columns, **options)


def binomial_rows(rng, n, p):
    trials = rng.integers(0, 12, n)
    return {"y": rng.binomial(trials, p), "n": trials}


def multinomial_rows(rng, n, p):
    return dict(zip(LABELS, rng.multinomial(rng.integers(1, 8, n), p).T, strict=True))


def measured_rows(rng, n, mean):
    variance = rng.uniform(0.5, 3, n)
    return {"y": rng.normal(mean, np.sqrt(variance)), "v": variance}


def normal_rows(rng, n, mean=1.0, variance=2.0):
    return {"y": rng.normal(mean, np.sqrt(variance), n)}


def normal_density(frame, mean=1.0, variance=2.0):
    return stats.norm.logpdf(frame["y"], mean, np.sqrt(variance))


def vector_rows(rng, n, mean, covariance=COVARIANCE):
    return dict(zip("uv", rng.multivariate_normal(mean, covariance, n).T, strict=True))


def vector_density(frame, mean, covariance=COVARIANCE):
    return stats.multivariate_normal.logpdf(frame[["u", "v"]], mean, covariance)


def exposed_rows(rng, n, rate):
    exposure = rng.uniform(0.2, 3, n)
    return {"y": rng.poisson(rate * exposure), "t": exposure}


def censored_rows(rng, n, rate, shape=1.0):
    waits, limits = rng.exponential(1 / rate, n) ** (1 / shape), rng.uniform(0.5, 4, n)
    return {"y": np.minimum(waits, limits), "seen": 1 * (waits < limits)}


def censored_density(frame, rate, shape=1.0):
    law = stats.weibull_min(shape, scale=rate ** (-1 / shape))
    return np.where(frame["seen"], law.logpdf(frame["y"]), law.logsf(frame["y"]))


def line_rows(rng, n, coef, variance):
    x = rng.normal(2, 1, n)
    return {"y": rng.normal(coef[0] + coef[1] * x, np.sqrt(variance)), "x": x}


def line_density(frame, coef, variance):
    return normal_density(frame, coef[0] + coef[1] * frame["x"], variance)


def of_scipy(name, model, truth, law, far):
    """The case of a model whose rows follow a SciPy distribution."""

    def draw(rng, n, **parameters):
        return {"y": law(**parameters).rvs(n, random_state=rng)}

    def log_density(frame, **parameters):
        return getattr(law(**parameters), "logpmf" if model.is_discrete else "logpdf")(frame["y"])

    return Case(name, model, truth, draw, log_density, far)


RATE = dist.Gamma(6, 5)
CASES = [
    Case(
        "bernoulli",
        bk.BetaBernoulli(prior=dist.Beta(2, 3)),
        {"p": 0.35},
        lambda rng, n, p: {"y": rng.binomial(1, p, n)},
        lambda frame, p: stats.bernoulli.logpmf(frame["y"], p),
        {"p": 0.9},
    ),
    Case(
        "success label",
        bk.BetaBernoulli(success="yes", prior=dist.Beta(2, 3)),
        {"p": 0.35},
        lambda rng, n, p: {"y": np.where(rng.random(n) < p, "yes", "no")},
        lambda frame, p: stats.bernoulli.logpmf(frame["y"] == "yes", p),
        {"p": 0.9},
    ),
    Case(
        "binomial",
        bk.BetaBernoulli(prior=dist.Beta(2, 3)),
        {"p": 0.35},
        binomial_rows,
        lambda frame, p: stats.binom.logpmf(frame["y"], frame["n"], p),
        {"p": 0.8},
        columns={"trials": "n"},
        new={"trials": 9},
    ),
    Case(
        "labels",
        bk.DirichletMultinomial(LABELS, prior=dist.Dirichlet([1, 2, 1.5])),
        {"p": SHARES},
        lambda rng, n, p: {"y": rng.choice(LABELS, n, p=p)},
        lambda frame, p: np.log(np.asarray(p)[[LABELS.index(label) for label in frame["y"]]]),
        {"p": np.array([0.85, 0.1, 0.05])},
    ),
    Case(
        "count columns",
        bk.DirichletMultinomial(prior=dist.Dirichlet([1, 2, 1.5])),
        {"p": SHARES},
        multinomial_rows,
        lambda frame, p: stats.multinomial.logpmf(frame[LABELS].to_numpy(), frame[LABELS].sum(axis=1), p),
        {"p": np.array([0.7, 0.2, 0.1])},
        y=LABELS,
        new={"trials": 6},
    ),
    Case(
        "known variance",
        bk.GaussianKnownVariance(2.0, prior=dist.Normal(0.5, 1.5)),
        {"mean": 1.0},
        normal_rows,
        normal_density,
        {"mean": 4.0},
    ),
    Case(
        "variance column",
        bk.GaussianKnownVariance(prior=dist.Normal(0.5, 1.5)),
        {"mean": 1.0},
        measured_rows,
        lambda frame, mean: normal_density(frame, mean, frame["v"]),
        {"mean": 4.0},
        columns={"variance": "v"},
        new={"variance": 0.7},
    ),
    Case(
        "known mean",
        bk.GaussianKnownMean(1.0, prior=dist.InverseGamma(3, 4)),
        {"variance": 2.0},
        normal_rows,
        normal_density,
        {"variance": 30.0},
    ),
    Case(
        "gaussian",
        bk.GaussianUnknownVariance(dist.NormalInverseGamma(0.5, 0.7, 3, 4)),
        {"mean": 1.0, "variance": 2.0},
        normal_rows,
        normal_density,
        {"mean": 4.0},
    ),
    Case(
        "multivariate",
        bk.MultivariateGaussian(dist.NormalInverseWishart([0.5, 0], 0.7, 7, [[6, 1], [1, 5]])),
        {"mean": np.array([1.0, -1.0]), "covariance": COVARIANCE},
        vector_rows,
        vector_density,
        {"mean": np.array([4.0, -3.0])},
        y=["u", "v"],
    ),
    Case(
        "known covariance",
        bk.MultivariateGaussianKnownCovariance(COVARIANCE, dist.MultivariateNormal([0.5, 0], [[2, -1], [-1, 3]])),
        {"mean": np.array([1.0, -1.0])},
        vector_rows,
        vector_density,
        {"mean": np.array([4.0, -3.0])},
        y=["u", "v"],
    ),
    Case(
        "multivariate known mean",
        bk.MultivariateGaussianKnownMean([1, -1], dist.InverseWishart(9, [[6, 1], [1, 5]])),
        {"covariance": COVARIANCE},
        partial(vector_rows, mean=[1, -1]),
        partial(vector_density, mean=[1, -1]),
        {"covariance": 15 * COVARIANCE},
        y=["u", "v"],
    ),
    of_scipy("poisson", bk.GammaPoisson(RATE), {"rate": 1.3}, lambda rate: stats.poisson(rate), {"rate": 5.0}),
    Case(
        "exposure",
        bk.GammaPoisson(RATE),
        {"rate": 1.3},
        exposed_rows,
        lambda frame, rate: stats.poisson.logpmf(frame["y"], rate * frame["t"]),
        {"rate": 5.0},
        columns={"exposure": "t"},
        new={"exposure": 2.5},
    ),
    of_scipy(
        "negative binomial",
        bk.BetaNegativeBinomial(2.5, dist.Beta(7, 6)),
        {"p": 0.4},
        partial(stats.nbinom, 2.5),
        {"p": 0.8},
    ),
    of_scipy("geometric", bk.BetaGeometric(dist.Beta(7, 6)), {"p": 0.4}, partial(stats.nbinom, 1), {"p": 0.1}),
    of_scipy(
        "exponential", bk.GammaExponential(RATE), {"rate": 0.8}, lambda rate: stats.expon(0, 1 / rate), {"rate": 5.0}
    ),
    Case(
        "censored",
        bk.GammaExponential(RATE),
        {"rate": 0.8},
        censored_rows,
        censored_density,
        {"rate": 5.0},
        columns={"observed": "seen"},
    ),
    Case(
        "weibull",
        bk.WeibullKnownShape(1.7, RATE),
        {"rate": 0.8},
        partial(censored_rows, shape=1.7),
        partial(censored_density, shape=1.7),
        {"rate": 5.0},
        columns={"observed": "seen"},
    ),
    of_scipy(
        "gamma", bk.GammaKnownShape(2.5, RATE), {"rate": 0.8}, lambda rate: stats.gamma(2.5, 0, 1 / rate), {"rate": 3.0}
    ),
    of_scipy(
        "pareto", bk.ParetoKnownMinimum(2, RATE), {"rate": 1.5}, lambda rate: stats.pareto(rate, 0, 2), {"rate": 9.0}
    ),
    of_scipy(
        "uniform",
        bk.UniformPareto(dist.Pareto(6, 2)),
        {"upper": 3.0},
        lambda upper: stats.uniform(0, upper),
        {"upper": 9.0},
    ),
    of_scipy(
        "log-normal",
        bk.LogNormal(dist.NormalInverseGamma(0.5, 0.7, 3, 4)),
        {"log_mean": 1.0, "log_variance": 2.0},
        lambda log_mean, log_variance: stats.lognorm(np.sqrt(log_variance), 0, np.exp(log_mean)),
        {"log_mean": 4.0},
    ),
    Case(
        "regression",
        bk.LinearRegression(dist.RegressionPrior([0.5, 0], [[2, 1], [1, 3]], 3, 4)),
        {"coef": np.array([1.0, -0.5]), "variance": 2.0},
        line_rows,
        line_density,
        {"coef": np.array([1.0, 2.0])},
        new={"x": 3.5},
        formula="y ~ x",
    ),
]


def over(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


every_case = over(CASES)
BY_NAME = {case.name: case for case in CASES}


def assert_same_fit(fit, other, tolerance=1e-10):
    assert fit.n == other.n
    assert fit.log_evidence == pytest.approx(other.log_evidence, rel=tolerance, abs=tolerance)
    if fit.groups is not None or other.groups is not None:
        pd.testing.assert_index_equal(fit.groups, other.groups, exact=False)
    assert fit.posterior.labels == other.posterior.labels
    for name, values in fit.posterior.parameters().items():
        np.testing.assert_allclose(values, getattr(other.posterior, name), rtol=tolerance, atol=tolerance)
    assert fit.signature.matches(other.signature)


def log_bayes_factor(case, data, **options):
    """For groups that differ, under the default prior."""
    return case.default.fit(data, by="group", **options).log_evidence - case.default.fit(data, **options).log_evidence


def coverage(case, n_groups, repeats, n_rows=10, prior=None):
    """How often each parameter's 95% interval holds the truth, by default under the default prior."""
    data, covered = case.data(n_rows * n_groups * repeats, groups=n_groups * repeats), []
    case = replace(case, model=replace(case.model, prior=prior))
    for _, rows in data.groupby(data.group // n_groups):
        marginals = case.model.by_parameter(case.fit(rows, by="group").posterior.marginals())
        levels = [law.cdf(case.truth[name]).reshape(n_groups, -1) for name, law in marginals.items()]
        covered.append(abs(np.concatenate(levels, axis=1) - 0.5) < 0.475)
    return np.concatenate(covered).mean(axis=0)
