"""What a decision compares, and which arms compete."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.decisions.test_decisions import under_kind
from tests.families import CASES, over

MEANS = {
    "bernoulli": lambda p: p,
    "exposure": lambda rate: rate,
    "negative binomial": lambda p: 2.5 * (1 - p) / p,
    "geometric": lambda p: (1 - p) / p,
    "exponential": lambda rate: 1 / rate,
    "censored": lambda rate: 1 / rate,
    "weibull": lambda rate: special.gamma(1 + 1 / 1.7) * rate ** (-1 / 1.7),
    "gamma": lambda rate: 2.5 / rate,
    "uniform": lambda upper: upper / 2,
    "pareto": lambda rate: 2 * 2 ** (1 / rate),
    "gaussian": lambda mean, variance: mean,
    "log-normal": lambda log_mean, log_variance: np.exp(log_mean + log_variance / 2),
}


def assert_like_draws(case, fit, minimize):
    drawn, sign = fit.model.by_parameter(fit.posterior.sample(100_000, rng=1)), -1 if minimize else 1
    values = MEANS[case.name](**drawn)
    gaps, best = values[:, 1:] - values[:, :1], sign * (sign * values).max(axis=1, keepdims=True)
    width = np.median(abs(gaps)) + 1e-3
    table = fit.decide(0, minimize, prob=0.8, rope=width, rng=0)
    losses = abs(best - values) / (np.maximum(best, values) if case.name in ("pareto", "log-normal") else 1)
    assert_allclose(table.prob_best, (losses == 0).mean(axis=0), atol=0.01)
    assert_allclose(table.expected_loss, losses.mean(axis=0), atol=0.02 * losses.mean(axis=0).max())
    assert_allclose(table.prob_equivalent[1:], (abs(gaps) < width).mean(axis=0), atol=0.01)
    for name, draws in (("difference", gaps), ("lift", gaps / abs(values[:, :1]))):
        for end, level in (("", 0.5), ("_lower", 0.1), ("_upper", 0.9)):
            assert_allclose((draws < table[name + end].to_numpy()[1:]).mean(axis=0), level, atol=0.01)
    return table


@over([case for case in CASES if case.name in MEANS])
@pytest.mark.parametrize("minimize", [False, True])
def test_arms_are_compared_by_the_mean_of_their_response(case, minimize):
    table = assert_like_draws(case, case.default.fit(case.data(36), by="group"), minimize)
    name = {"bernoulli": "p", "exposure": "rate", "pareto": "median"}.get(case.name, "mean")
    assert table.columns.name == f"{name} of y"


@over([case for case in CASES if case.name in ("geometric", "weibull", "pareto")])
@pytest.mark.parametrize("kind", ["mixture", "truncated", "numeric", "hierarchical"])
def test_the_mean_is_compared_under_every_prior(case, kind):
    assert_like_draws(case, under_kind(case, kind).fit(case.data(36), by="group"), False)


def test_a_point_mass_is_a_known_mean():
    table = bk.GammaExponential(dist.PointMass(0.5)).fit([1.0, 9], by=["a", "b"]).decide("a")
    assert_allclose(table[["prob_best", "expected_loss", "difference"]], [[0.5, 0, 0]] * 2, atol=1e-9)


def test_a_named_parameter_is_compared_as_it_is():
    fit = bk.GammaExponential().fit([1.0, 2, 1, 30, 20, 40], by=list("aaabbb"))
    assert (fit.decide().prob_best.idxmax(), fit.decide(parameter="rate").prob_best.idxmax()) == ("b", "a")
    assert fit.decide(parameter="rate").columns.name == "rate of y"


def test_the_difference_of_two_normals_is_normal():
    table = bk.GaussianKnownVariance().fit([1e9, 1e9 + 5], by=["a", "b"], variance=[9.0, 16]).decide("a")
    found = table.loc["b", ["difference", "difference_lower", "difference_upper"]]
    assert_allclose(found, stats.norm(5, 5).ppf([0.5, 0.025, 0.975]), atol=1e-5)


@pytest.mark.parametrize("events", [0, 1, 2])
def test_a_mean_wait_has_an_expectation_from_two_events(events):
    data = {"y": [3.0, 4, 5, 6, 7, 8], "seen": [1, 1, 1, 1, events > 0, events > 1], "arm": list("aaaabb")}
    table = bk.GammaExponential().fit(data, "y", observed="seen", by="arm").decide("a")
    assert np.isinf(table.expected_loss).tolist() == [events < 2, False]
    mean_b_is_longer = stats.beta(max(events, 0.5), 4).cdf(15 / 33)
    assert table.prob_best["b"] == pytest.approx(mean_b_is_longer, abs=1e-6)


def test_an_arm_of_zero_failures_competes():
    table = bk.BetaGeometric().fit([0] * 50 + [0, 1] * 25, by=["a"] * 50 + ["b"] * 50).decide("b")
    assert table.prob_best["b"] > 0.999
    assert table.difference["a"] == pytest.approx(-0.5, abs=0.02)


@pytest.mark.parametrize(
    ("model", "y", "columns"),
    [
        (bk.BetaBernoulli(), "k", {"trials": "n"}),
        (bk.GammaPoisson(), "k", {"exposure": "n"}),
        (bk.GammaExponential(), "n", {"observed": "seen", "weights": "w"}),
    ],
)
@pytest.mark.parametrize(("key", "k", "n"), [("unseen", 0, 0), (None, 2, 3)])
def test_what_is_no_arm_does_not_compete(model, y, columns, key, k, n):
    data = pd.DataFrame({"arm": ["a", "b", key], "k": [200, 230, k], "n": [8000, 8100, n], "seen": [1, 1, n > 0]})
    fit = model.fit(data.assign(w=50), y, by="arm", **columns)
    table = fit.decide("a")
    assert table.iloc[2].isna().all()
    assert table.prob_best.sum() == pytest.approx(1)
    assert table.prob_best["b"] == pytest.approx(table.prob_beats_control["b"])
    with pytest.raises(bk.FitError, match=r"control.*cannot compete"):
        fit.decide(np.nan if key is None else key)


def test_a_missing_arm_competes_under_no_prior_and_an_empty_one_under_a_stated_prior():
    data = pd.DataFrame({"arm": ["a", "b", "new", None], "k": [20, 27, 0, 2], "n": [800, 800, 0, 3]})
    for prior in (dist.Beta(3, 100), "hierarchical"):
        table = bk.BetaBernoulli(prior=prior).fit(data, "k", trials="n", by="arm").decide("a", rng=0)
        assert table.prob_best.isna().tolist() == [False, False, False, True]
        assert table.prob_best.sum() == pytest.approx(1)


def test_a_segment_whose_control_has_no_trials_has_no_lift():
    data = pd.DataFrame({"shop": [1, 1, 2, 2], "arm": list("abab"), "k": [5, 9, 0, 4], "n": [50, 50, 0, 50]})
    table = bk.BetaBernoulli().fit(data, "k", trials="n", by=["shop", "arm"]).decide("a", within="shop")
    assert table.lift.isna().tolist() == [False, False, True, True]
    assert table.prob_best[2, "b"] == 1


def test_one_population_for_arms_and_segments_is_refused():
    data = pd.DataFrame({"shop": np.arange(20) // 2, "arm": ["a", "b"] * 10, "k": [50, 60] * 10})
    fit = bk.BetaBernoulli(prior="hierarchical").fit(data, "k", trials=1000, by=["shop", "arm"])
    with pytest.raises(bk.FitError, match=r"one population.*with_prior\(None\)"):
        fit.decide("a", within="shop")
    assert_allclose(fit.with_prior(None).decide("a", within="shop").lift[1::2], 0.2, atol=0.005)


@over([case for case in CASES if case.name in ("gaussian", "log-normal", "multivariate", "regression")])
@pytest.mark.parametrize("is_default", [False, True])
def test_a_weighted_mean_gets_no_invented_variance(case, is_default):
    data = case.data(9).assign(group=[0] * 8 + [1], n=30_000)
    fit = (case.default if is_default else case).fit(data, by="group", weights="n")
    with pytest.raises(bk.FitError, match=r"look like means.*GaussianKnownVariance"):
        fit.decide(parameter=fit.summary().index[0][1])


def test_a_pooled_posterior_faces_an_independent_arm():
    fit = bk.BetaBernoulli(prior="hierarchical").fit([3, 8, 5, 12], trials=40, by=list("abcd"))
    pooled, rival = fit["b"].posterior, dist.Beta(9, 40)
    wins = np.mean(pooled.sample(200_000, rng=0) > rival.sample(200_000, rng=1))
    assert bk.decisions.best_arm({"b": pooled, "rival": rival}).prob_best["b"] == pytest.approx(wins, abs=0.004)
    with pytest.raises(bk.BayeskitError, match="depend on each other"):
        bk.decisions.best_arm([pooled, fit["a"].posterior])


@pytest.mark.parametrize("prior", [None, "hierarchical"])
def test_memory_stays_small_for_many_arms(prior):
    trials = np.random.default_rng(0).integers(50, 500, 20_000)
    fit = bk.BetaBernoulli(prior=prior).fit(
        np.random.default_rng(1).binomial(trials, 0.1), trials=trials, by=range(20_000)
    )
    tracemalloc.start()
    table = fit.decide(rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6
    assert table.prob_best.sum() == pytest.approx(1)


@pytest.mark.parametrize(("model", "y"), [(bk.GaussianUnknownVariance(), "y"), (bk.LinearRegression(), "y ~ 1")])
def test_daily_means_get_no_invented_variance(model, y, tmp_path):
    days = pd.DataFrame({"y": np.random.default_rng(0).normal(10, 0.1, 14), "arm": ["a", "b"] * 7, "n": 5000})
    fit = model.fit(days[:8], y, by="arm", weights="n")
    fit.save(tmp_path / "fit.json")
    chunked = model.fit(iter([days[:6], days[6:]]), y, by="arm", weights="n")
    for each in (fit, chunked, bk.load(tmp_path / "fit.json").update(days[8:].assign(n=2))):
        with pytest.raises(bk.FitError, match="look like means"):
            each.decide()


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], [4.99, 9.99, 19.99]])
def test_a_table_of_frequencies_decides_as_its_rows_do(values):
    rng, model = np.random.default_rng(0), bk.GaussianUnknownVariance()
    rows = pd.DataFrame({"y": [*rng.choice(values, 2000), 5, 5, 5], "arm": ["a", "b"] * 1000 + ["c"] * 3})
    table = model.fit(rows.value_counts().reset_index(), "y", by="arm", weights="count").decide()
    pd.testing.assert_frame_equal(table, model.fit(rows, "y", by="arm").decide())


def test_a_blank_arm_does_not_compete():
    table = bk.BetaBernoulli().fit([3, 20, 40], trials=[3, 800, 800], by=["", "a", "b"]).decide()
    assert table.prob_best.isna().tolist() == [True, False, False]
