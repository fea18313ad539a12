"""Hierarchical and empirical priors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import CASES, over
from tests.priors.test_exact import under

POOLABLE = [case for case in CASES if case.model.conjugate in (dist.Beta, dist.Gamma, dist.Normal)]


def varied(case, n_groups, n_rows, seed=0):
    """Groups whose parameters are drawn from the case's prior."""
    rng = np.random.default_rng(seed)
    truths = case.model.by_parameter(case.model.prior.sample(n_groups, rng))
    groups = [case.draw(rng, n_rows, **{name: values[i] for name, values in truths.items()}) for i in range(n_groups)]
    columns = {name: np.concatenate([rows[name] for rows in groups]) for name in groups[0]}
    return pd.DataFrame(columns).assign(group=np.arange(n_groups).repeat(n_rows))


def brute_force(fit, population, log_likelihood, low, high):
    """The posterior of the hyperparameters on a plain fine grid, by SciPy alone."""
    u, s = (axis.reshape(-1, 1) for axis in np.meshgrid(np.linspace(low, high, 301), np.linspace(-12, 14, 161)))
    mean, slope, parameters = population(u, np.exp(s))
    logs = log_likelihood(*parameters).sum(axis=1, keepdims=True) + fit.prior.centre.to_scipy().logpdf(mean)
    logs += np.log(slope) + stats.halfcauchy.logpdf(np.exp(s), scale=fit.prior.spread) + s
    return special.logsumexp(logs) + np.log((high - low) / 300 * 26 / 160), special.softmax(logs)[:, 0], parameters


def rising(x, counts):
    return np.cumsum(np.insert(np.log(x + np.arange(counts.max())), 0, 0, axis=1), axis=1)[:, counts]


def shares(u, spread):
    p = special.expit(u)
    return p, p * (1 - p), (1 / (spread**2 * (1 - p)), 1 / (spread**2 * p))


def assert_marginals(fit, weights, laws, tolerance):
    summary = fit.summary()
    assert_allclose(weights @ laws.mean(), summary["mean"], rtol=1e-4)
    assert_allclose(
        np.sqrt(weights @ (laws.var() + (laws.mean() - summary["mean"].to_numpy()) ** 2)), summary["sd"], rtol=1e-3
    )
    for column, level in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
        below = weights @ laws.cdf(summary[column])
        assert_allclose(np.where(abs(summary[column]) < 1e-290, np.minimum(below, level), below), level, atol=tolerance)


@pytest.mark.parametrize(
    ("k", "n"), [([0, 0, 0], [5, 10, 20]), ([10, 11, 9, 10], [50] * 4), ([1, 30, 4, 0, 9], [4, 60, 50, 9, 12])]
)
def test_pooled_shares_agree_with_a_fine_grid(k, n):
    k, n = np.array(k), np.array(n)
    fit = bk.BetaBernoulli(prior="hierarchical").fit(k, trials=n, by=np.arange(len(k)))
    evidence, weights, (a, b) = brute_force(
        fit,
        shares,
        lambda a, b: np.log(special.comb(n, k)) + rising(a, k) + rising(b, n - k) - rising(a + b, n),
        *((-15, 12) if not k.any() else (-7, 7)),
    )
    assert fit.log_evidence == pytest.approx(evidence, abs=5e-4)
    assert_marginals(fit, weights, stats.beta(a + k, b + n - k), 2e-3)


def test_pooled_rates_agree_with_a_fine_grid():
    k, t = np.array([5, 1, 5, 14, 3, 19]), np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4])
    fit = bk.GammaPoisson("hierarchical").fit(k, exposure=t, by=np.arange(6))
    evidence, weights, (a, b) = brute_force(
        fit,
        lambda u, c: (np.exp(u), np.exp(u), (c**-2, c**-2 / np.exp(u))),
        lambda a, b: stats.nbinom.logpmf(k, a, b / (b + t)),
        -6,
        5,
    )
    assert fit.log_evidence == pytest.approx(evidence, abs=1e-5)
    assert fit.log_evidence_error < 1e-3
    assert_marginals(fit, weights, stats.gamma(a + k, scale=1 / (b + t)), 5e-4)


def test_the_eight_schools():
    schools = bk.datasets.eight_schools().assign(variance=lambda frame: frame.se**2)
    fit = bk.GaussianKnownVariance(prior="hierarchical").fit(schools, "effect", variance="variance", by="school")
    y, v = schools.effect.to_numpy(), schools.variance.to_numpy()
    evidence, weights, (mu, tau) = brute_force(
        fit, lambda u, c: (u, 1, (u, c)), lambda mu, tau: stats.norm.logpdf(y, mu, np.sqrt(v + tau**2)), -90, 100
    )
    assert fit.log_evidence == pytest.approx(evidence, abs=1e-5)
    share = tau**2 / (tau**2 + v)
    assert_marginals(fit, weights, stats.norm(mu + share * (y - mu), np.sqrt(share * v)), 2e-3)
    assert_allclose(fit.hyperparameters()["mean"], weights @ np.hstack([mu, tau]), rtol=1e-4)
    # The medians of table 5.3 in Bayesian Data Analysis, which come from 200 draws under a flat hyperprior.
    assert_allclose(fit.summary()["median"], [10, 8, 7, 8, 5, 6, 10, 8], atol=1)
    draws = fit.sample_posterior(100_000, rng=0)["mean"]
    means = mu + share * (y - mu)
    assert draws.cov().loc["A", "B"] == pytest.approx(
        np.cov(means[:, :2].T, aweights=weights, bias=True)[0, 1], rel=0.04
    )
    assert fit.sample_predictive(100_000, rng=0, variance=1)["effect"].cov().loc["A", "B"] == pytest.approx(
        draws.cov().loc["A", "B"], rel=0.06
    )
    assert fit.new_group().posterior.var() == pytest.approx(
        weights @ (tau**2 + (mu - weights @ mu) ** 2)[:, 0], rel=1e-3
    )


def test_the_rat_tumours():
    fit = bk.BetaBernoulli(prior="hierarchical").fit(
        bk.datasets.rat_tumours(), "tumours", trials="rats", by="experiment"
    )
    assert fit.n == 71
    # Section 5.3 of Bayesian Data Analysis gives the posterior means 2.4 and 14.3.
    assert_allclose(fit.sample_hyperparameters(50_000, rng=0)[["alpha", "beta"]].mean(), [2.4, 14.3], rtol=0.05)


@over(POOLABLE)
def test_a_group_s_fit_and_a_new_group_agree_with_the_whole(case):
    case, data = under(case, "hierarchical"), varied(case, 6, 4)
    fit = case.fit(data[1:], by="group")
    whole = case.fit(data, by="group").with_prior(fit.prior)
    assert_allclose(fit[0].update(data[:1]).summary(), whole[0].summary(), rtol=2e-3, atol=1e-3)
    assert whole.log_evidence - fit.log_evidence == pytest.approx(fit.log_predictive(data[:1]).item(), abs=2e-3)
    early = case.fit(data[data.group < 5], by="group").with_prior(fit.prior)
    assert early.new_group().update(data[data.group == 5]).log_evidence == pytest.approx(
        whole.log_evidence - early.log_evidence
    )
    lower, upper = fit.predict(data[:1], 0.5, **case.new).loc[0, ["lower", "upper"]]
    draws = fit.simulate(data[:1], 4000, rng=0, **case.new)
    assert ((lower < draws) & (draws < upper)).mean() < 0.53 > 0.47 < ((lower <= draws) & (draws <= upper)).mean()
    assert fit.simulate_prior(data, 5, rng=0).shape == (5, 24)
    assert "Pooled(centre=" in repr(fit)


@over(POOLABLE)
def test_the_evidence_tells_partial_pooling_from_complete(case):
    def log_factor(data):
        fits = {"complete": case.default.fit(data), "partial": under(case, "hierarchical").fit(data, by="group")}
        return bk.compare(fits).log_bayes_factor("partial", "complete")

    assert log_factor(varied(case, 100, 30)) > 0
    if case.name == "variance column":
        with pytest.raises(bk.ComparisonError, match=r"centred on the data.*with_prior\(None\)"):
            log_factor(case.data(3000, groups=100))
    else:
        assert log_factor(case.data(3000, groups=100)) < 0


@over(POOLABLE)
def test_partial_pooling_predicts_small_groups_better_than_none(case):
    data = varied(case, 60, 4)
    fits = {"none": case.default.fit(data, by="group"), "partial": under(case, "hierarchical").fit(data, by="group")}
    assert bk.compare_loo(fits, data).index[0] == "partial"


@over([case for case in POOLABLE if case.name in ("binomial", "exposure", "censored", "variance column")])
def test_pooled_intervals_cover_among_many_groups(case):
    truth = case.model.prior.sample(3000, np.random.default_rng(0))
    summary = under(case, "hierarchical").fit(varied(case, 3000, 3), by="group").summary(0.8)
    assert ((summary.lower < truth) & (truth < summary.upper)).mean() == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_hyperprior_ignores_units(unit):
    y, groups = np.random.default_rng(0).exponential(size=20), np.arange(20) % 4
    for make in (
        lambda _: bk.GammaExponential("hierarchical"),
        lambda u: bk.GaussianKnownVariance(u**2, "hierarchical"),
    ):
        plain, scaled = (make(u).fit(y * u, by=groups).log_evidence for u in (1, unit))
        assert scaled + 20 * np.log(unit) == pytest.approx(plain, abs=1e-6)


@over([case for case in CASES if case.name not in ("uniform", "regression")])
def test_an_empirical_prior_is_a_maximum(case):
    fit = case.default.fit(varied(case, 150, 15), by="group")
    best = fit.empirical_prior()
    for name, value in best.parameters().items():
        for step in (-1e-3, 1e-3):
            nearby = type(best)(
                **best.parameters() | {name: value + step * (getattr(case.model.prior, name) - value + 0.1 * value)}
            )
            assert fit.with_prior(nearby).log_evidence < fit.with_prior(best).log_evidence


def test_an_empirical_prior_agrees_with_scipy():
    rats = bk.datasets.rat_tumours()
    expected = optimize.minimize(
        lambda x: -stats.betabinom.logpmf(rats.tumours, rats.rats, *x).sum(), [2, 14], method="Nelder-Mead", tol=1e-9
    ).x
    found = bk.BetaBernoulli().fit(rats, "tumours", trials="rats", by="experiment").empirical_prior()
    assert (found.alpha, found.beta) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "y", "columns"),
    [
        (bk.BetaBernoulli(), [0, 0, 0], {"trials": [5, 10, 20]}),
        (bk.BetaBernoulli(), [0, 10, 0], {"trials": 10}),
        (bk.BetaBernoulli(), [10, 11, 9], {"trials": 50}),
        (bk.BetaBernoulli(), [1, 0, 1], {}),
        (bk.GammaPoisson(), [0, 0, 0], {}),
        (bk.GaussianKnownVariance(100.0), [1, 2, 3], {}),
        (bk.GaussianUnknownVariance(bk.distributions.NormalInverseGamma(0, 1, 1, 1)), [1, 2, 4], {}),
        (bk.DirichletMultinomial(), [[9, 1, 0], [1, 9, 0], [5, 4, 0]], {}),
    ],
)
def test_no_finite_maximum_is_an_error(model, y, columns):
    with pytest.raises(bk.FitError, match=r"no finite maximum.*hierarchical"):
        model.fit(y, by=np.arange(3), **columns).empirical_prior()


def test_a_hierarchical_prior_needs_groups():
    with pytest.raises(bk.FitError, match="by="):
        bk.GammaPoisson("hierarchical").fit([1, 2])


def test_an_empirical_prior_reaches_groups_far_apart():
    y = np.array([0, 1e6, 3e6, -2e6])
    found = bk.GaussianKnownVariance(1).fit(y, by=np.arange(4)).empirical_prior()
    assert (found.mu, found.sigma) == pytest.approx((y.mean(), y.std()), rel=1e-5)


def test_a_new_groups_predictive_has_a_repr():
    fit = bk.BetaBernoulli(prior="hierarchical").fit(
        bk.datasets.rat_tumours(), "tumours", trials="rats", by="experiment"
    )
    assert "20" in repr(fit.new_group().predictive(trials=20))
