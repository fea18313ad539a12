"""Faults that tools of this kind have had, each with a small input and the right value."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist

FLAT = bk.BetaBernoulli(prior=dist.Beta(1, 1))


def log_bayes_factor(model, data, y, by, **columns):
    fits = {"grouped": model.fit(data, y, by=by, **columns), "pooled": model.fit(data, y, **columns)}
    return bk.compare(fits).log_bayes_factor("grouped", "pooled")


def test_a_huge_bayes_factor_stays_finite():
    fit = FLAT.fit([1] * 1100)
    assert fit.log_evidence - fit.log_likelihood(p=0.5) == approx(755.457924, abs=1e-6)
    fair = bk.BetaBernoulli(prior=dist.Beta(1e15, 1e15)).fit([1] * 1100)
    table = bk.compare({"fair": fair, "any": fit}).table
    assert table.probability.tolist() == [1, 0]
    assert table.log_bayes_factor["fair"] == approx(-755.457924, abs=1e-6)


def test_an_upper_tail_is_not_lost_in_one_minus_cdf():
    fit = FLAT.fit([0] * 100)
    one_sided = math.exp(fit.log_evidence - fit.log_likelihood(p=0.5)) * fit.posterior.sf(0.5) / fit.prior.sf(0.5)
    assert one_sided == approx(1 / 101)


def test_unused_levels_count_and_are_shown():
    two = bk.DirichletMultinomial().fit(["a", "a", "b"])
    three = bk.DirichletMultinomial().fit(pd.Categorical(["a", "a", "b"], categories=["a", "b", "c"]))
    assert np.exp([two.log_evidence, three.log_evidence]) == approx([1 / 12, 1 / 30])
    assert "'a', 'b'\n" in repr(two)
    assert "'a', 'b', 'c'\n" in repr(three)


def test_an_unseen_label_has_a_probability_only_if_declared():
    declared = bk.DirichletMultinomial(["a", "b", "c"]).fit(["a", "a", "b"])
    assert np.exp(declared.log_predictive(["c"]).item()) == approx(1 / 6)
    assert [declared.predict(1)["c"].item(), declared.predictive().pmf("c")] == approx([1 / 6, 1 / 6])
    undeclared = bk.DirichletMultinomial().fit(["a", "a", "b"])
    for ask in (lambda: undeclared.log_predictive(["c"]), lambda: undeclared.predictive().pmf("c")):
        with pytest.raises(bk.DataError, match="'c'"):
            ask()


def test_zero_trials_leave_the_prior():
    fit = bk.BetaBernoulli(prior=dist.Beta(2, 3)).fit([0], trials=[0])
    assert fit.log_evidence == approx(0, abs=1e-15)
    assert fit.posterior == dist.Beta(2, 3)


def test_tiny_concentrations_give_finite_draws():
    draws = dist.Dirichlet([1e-4, 3e-4]).sample(20_000, rng=0)
    assert draws.sum(axis=1) == approx(1)
    assert draws.mean(axis=0) == approx([0.25, 0.75], abs=0.01)


def test_the_wishart_scale_is_not_its_inverse():
    fit = bk.MultivariateGaussian(dist.NormalInverseWishart([0], 1, 3, [[2]])).fit({"x": [1, 3]}, ["x"])
    assert fit.posterior.df / fit.posterior.scale.item() == approx(3 / 4)
    assert (1 / fit.sample_posterior(100_000, rng=0)["covariance[x,x]"]).mean() == approx(3 / 4, rel=0.01)


def test_a_student_t_scale_is_not_its_square():
    law = bk.GaussianUnknownVariance(dist.NormalInverseGamma(0, 1, 2, 1)).fit([1, 3]).predictive()
    assert (law.df, law.loc, law.var()) == approx((6, 4 / 3, 20 / 9))


def test_narrow_integers_do_not_overflow():
    model = bk.GaussianUnknownVariance(dist.NormalInverseGamma(60001, 1, 1, 1))
    assert model.fit(np.array([60000, 60002], np.int32)).posterior.scale == 2
    counts = pd.DataFrame({"y": [100] * 3, "n": 120, "w": 100}, dtype=np.int8)
    assert FLAT.fit(counts, "y", trials="n", weights="w").posterior == dist.Beta(30_001, 6001)


def test_raw_sums_do_not_cancel():
    model, y = bk.GaussianUnknownVariance(), np.array([1.0, 2, 3])
    assert model.fit(1e9 + y).posterior.scale == approx(model.fit(y).posterior.scale, rel=1e-14)


def test_a_missing_key_keeps_its_row():
    data = pd.DataFrame({"y": [1, 0, 1, 1], "group": ["a", "a", "b", None]})
    assert math.exp(log_bayes_factor(FLAT, data, "y", "group")) == approx(5 / 6)


def test_nan_rows_are_absent():
    fit = FLAT.fit({"y": [1, np.nan, 0, np.nan], "arm": list("aabc")}, "y", by="arm")
    assert (fit.n, fit.n_dropped, list(fit)) == (2, 2, ["a", "b"])
    assert fit.posterior == dist.Beta([2, 1], [1, 2])


@pytest.mark.parametrize("draws", [2000, 300_000])
def test_one_seed_gives_each_arm_its_own_draws(draws):
    fit = FLAT.fit({"y": [4, 4], "arm": ["a", "b"]}, "y", trials=8, by="arm")
    p = fit.sample_posterior(draws, rng=1)["p"]
    assert abs(p.a.corr(p.b)) < 4 / math.sqrt(draws)
    assert (p.a > p.b).mean() == approx(0.5, abs=2 / math.sqrt(draws))


def test_replicated_rows_share_their_parameters():
    y = np.random.default_rng(0).normal(3, 2, 200)
    means = bk.GaussianUnknownVariance().fit(y).simulate(y, 4000, rng=0).mean(axis=1)
    assert means.std() == approx(math.sqrt(2) * y.std() / math.sqrt(200), rel=0.05)


def test_the_default_prior_ignores_grams_and_kilograms():
    penguins = bk.datasets.penguins().assign(kg=lambda frame: frame.body_mass_g / 1000)
    grams, kilograms = (
        log_bayes_factor(bk.GaussianUnknownVariance(), penguins, y, "sex") for y in ("body_mass_g", "kg")
    )
    assert grams == approx(kilograms, abs=1e-9)


def test_the_default_prior_sees_a_difference_in_rare_events():
    data = pd.DataFrame({"events": [10, 35], "arm": ["a", "b"]})
    assert math.exp(log_bayes_factor(bk.BetaBernoulli(), data, "events", "arm", trials=100_000)) == approx(
        117, rel=0.02
    )
    assert math.exp(log_bayes_factor(FLAT, data, "events", "arm", trials=100_000)) == approx(0.22, rel=0.03)


def test_student_t_draws_are_independent_in_their_tails():
    extreme = abs(dist.StudentT(5).sample(400_000, rng=0)) > stats.t(5).ppf(0.975)
    for first, second in (extreme.reshape(-1, 2).T, extreme.reshape(2, -1), extreme[: 2**17].reshape(2, -1)):
        assert (first & second).mean() == approx(0.05**2, rel=0.25)


def test_a_rate_is_not_a_scale():
    assert bk.GammaPoisson(dist.Gamma(2, 4)).fit([2, 3]).posterior.mean() == approx(7 / 6)


def test_waits_do_not_update_as_counts():
    assert bk.GammaExponential().fit([10] * 100).posterior.mean() == approx(0.1, rel=0.02)


def test_an_exposure_shares_one_rate():
    assert bk.GammaPoisson(dist.Gamma(2, 1)).fit([]).predictive(exposure=10).var() == approx(220)


def test_a_singular_model_has_the_evidence_of_its_span():
    found = bk.search({"x": [1, 2, 3, 4], "twice": [2, 4, 6, 8], "y": [1, 3, 2, 5]}, "y", ["x", "twice"], g=4)
    assert found.top(3).log_bayes_factor.tolist() == approx([0.403556] * 3, abs=1e-6)
    assert np.isfinite([*found.inclusion, *found.coefficients]).all()
