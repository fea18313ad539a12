"""What a fit under the default prior does beyond its estimates and its evidence."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeskit as bk
from tests.families import BY_NAME, CASES, assert_same_fit, every_case, over

GAUSSIAN = bk.GaussianUnknownVariance()
PROPER = [case for case in CASES if isinstance(case.model, bk.BetaBernoulli | bk.DirichletMultinomial)]
IMPROPER = [case for case in CASES if case.name not in {each.name for each in PROPER}]


@every_case
def test_an_update_or_a_merge_equals_one_fit(case):
    case = case.default
    first, second = case.data(20), case.data(20, seed=1, groups=4, **case.far)
    fit, whole = case.fit(first, by="group"), case.fit(pd.concat([first, second]), by="group")
    assert_same_fit(fit.update(second), whole, 1e-8)
    assert_same_fit(fit.merge(case.fit(second, by="group")), whole, 1e-8)


@over(IMPROPER)
def test_a_group_is_the_fit_of_its_own_rows(case):
    case, data = case.default, case.data(30)
    group, own = case.fit(data, by="group")[1], data[data.group == 1]
    assert_same_fit(group, case.fit(own), 1e-9)
    assert_same_fit(group.update(data), case.fit(pd.concat([own, data])), 1e-9)
    assert bk.compare({"group": group, "alone": case.fit(own)}).probability.tolist() == pytest.approx([0.5, 0.5])


@every_case
def test_a_group_of_one_row_keeps_its_estimates_when_taken_out(case):
    fit = case.default.fit(case.data(21).assign(group=[0, 1] * 10 + [2]), by="group")
    assert_allclose(fit[2].summary(), fit.summary().loc[2], rtol=1e-9)
    assert "1 used" in repr(fit[2])


@over(IMPROPER)
def test_an_improper_prior_predicts_nothing_until_there_are_rows(case):
    case, data = case.default, case.data(12)
    fit = case.fit(data, by="group")
    new = fit.new_group()
    for ask in (
        lambda: fit.simulate_prior(data, 5, rng=0),
        lambda: fit.prior.sample(5),
        fit.prior.mean,
        new.summary,
        lambda: new.predict(data[:1], **case.new),
    ):
        with pytest.raises(bk.FitError, match=r"improper.*prior="):
            ask()
    assert "no posterior until there are rows" in repr(new)
    assert_same_fit(new.update(data), case.fit(data), 1e-9)
    assert len(fit.with_prior(BY_NAME[case.name].model.prior).simulate_prior(data, 5, rng=0)) == 5


@over(PROPER)
def test_a_proper_default_can_be_drawn_from(case):
    fit = case.default.fit(data := case.data(12), by="group")
    assert len(fit.simulate_prior(data, 5, rng=0)) == 5
    assert_allclose(fit.new_group().posterior.mean(), fit.prior.mean())


@every_case
def test_a_repr_says_when_the_evidence_is_the_defaults(case):
    fit = case.default.fit(data := case.data(12), by="group")
    assert f"{fit.log_evidence:.2f} (default)" in repr(fit)
    assert "default" not in repr(case.fit(data, by="group"))
    assert repr(fit.prior).startswith(("Beta(", "Dirichlet(") if fit.prior.is_proper else "Reference(")


@over(IMPROPER)
def test_the_posterior_is_the_likelihood_times_the_reference_prior(case):
    fit, gaps = case.default.fit(data := case.data(12)), []
    for seed in range(3):
        point = case.model.by_parameter(fit.posterior.sample(1, np.random.default_rng(seed)))
        point = {name: value[0] for name, value in point.items()}
        log_prior, log_posterior = fit.prior.logpdf(*point.values()), fit.posterior.logpdf(*point.values())
        gaps.append(log_prior + case.log_density(data, **point).sum() - log_posterior)
    assert np.ptp(gaps) < 1e-8


def test_a_reference_prior_has_no_density_outside_its_support():
    prior = bk.GammaExponential().fit([1.0]).prior
    assert repr(prior) == "Reference('1 / rate')"
    assert prior.pdf([-1, 0.5, 4]).tolist() == pytest.approx([0, 2, 0.25])


@over(IMPROPER)
def test_loo_equals_refitting_without_each_row(case):
    case, data = case.default, case.data(12, groups=2)
    expected = [case.fit(data.drop(i), by="group").log_predictive(data.loc[[i]]).item() for i in data.index]
    assert_allclose(case.fit(data, by="group").loo(data).pointwise, expected, rtol=1e-8)


@over(IMPROPER)
def test_loo_predicts_a_groups_only_row_from_the_other_groups_pooled(case):
    case, data = case.default, case.data(13).assign(group=[0, 1] * 6 + [2])
    expected = case.fit(data[:12]).log_predictive(data[12:]).item()
    assert case.fit(data, by="group").loo(data).pointwise[12] == pytest.approx(expected)


@every_case
def test_sensitivity_passes_through_the_comparison(case):
    data = case.data(600)
    fits = {"pooled": case.default.fit(data), "grouped": case.default.fit(data, by="group")}
    path = bk.sensitivity(fits, [1e-4, 0.01, 1, 1e12])
    assert path.log_evidence.loc[1].tolist() == [fit.log_evidence for fit in fits.values()]
    widest, wide, usual, narrow = path.log_bayes_factor("grouped", "pooled")
    assert widest < wide < usual
    assert narrow == pytest.approx(0, abs=0.01)


@every_case
@pytest.mark.parametrize("by", [None, "group"])
def test_a_sequence_equals_refitting_each_start(case, by):
    case, data, expected = case.default, case.data(9), np.full(9, np.nan)
    for i in range(9):
        with suppress(bk.FitError):
            expected[i] = case.fit(data[: i + 1], by=by).log_evidence
    assert np.isfinite(expected[-1])
    assert_allclose(case.fit(data, by=by).cumulative_log_evidence(data), expected, atol=1e-8)


def test_models_keep_their_prior_probabilities_until_the_rows_set_a_scale():
    data = pd.DataFrame({"y": [1.0, 5, 2, 7], "group": list("abab")})
    fits = {"pooled": GAUSSIAN.fit(data, "y"), "grouped": GAUSSIAN.fit(data, "y", by="group")}
    path = bk.sequential(fits, data, [3, 1])
    assert_allclose(path.probability[:2], [[0.75, 0.25]] * 2)
    assert_allclose(path.probability.iloc[-1], bk.compare(fits, [3, 1]).probability[list(fits)])


def test_a_long_sequence_carries_its_looks_forward():
    y = np.random.default_rng(0).exponential(size=3000)
    logs = (model := bk.GammaExponential()).fit(y).cumulative_log_evidence(y)
    assert logs[[1499, 1500, 2999]].tolist() == pytest.approx(
        [model.fit(y[:n]).log_evidence for n in (1500, 1500, 3000)]
    )


@pytest.mark.parametrize("name", ["bernoulli", "gaussian", "poisson", "exponential"])
def test_repeated_looks_at_noise_seldom_raise_an_alarm(name):
    """A Bayes factor under proper priors ever passes 10 in at most a tenth of runs."""
    case, alarms = BY_NAME[name].default, []
    for seed in range(20):
        data = case.data(20, seed, groups=2)
        fits = {"pooled": case.fit(data), "grouped": case.fit(data, by="group")}
        alarms.append(bk.sequential(fits, data).log_bayes_factor("grouped", "pooled").max() > np.log(10))
    assert np.mean(alarms) <= 0.1


def test_two_rows_give_a_cauchy_posterior():
    row = GAUSSIAN.fit([1.0, 3]).summary().loc["mean"]
    assert_allclose(row[["lower", "median", "upper"]], stats.cauchy.ppf([0.025, 0.5, 0.975], 2))
    assert not np.isfinite(row["mean"])


def test_an_arm_of_two_rows_is_named_when_it_makes_every_loss_infinite():
    data = pd.DataFrame({"y": [1.0, 3, 2, 5, 4, 4, 7, 6, 5, 2, 6], "arm": ["old"] * 4 + ["new"] * 5 + ["tiny"] * 2})
    with pytest.warns(bk.BayeskitWarning, match=r"loss is infinite.*of 'tiny' has no mean") as caught:
        table = GAUSSIAN.fit(data, "y", by="arm").decide()
    assert [warning.filename for warning in caught] == [__file__]
    assert np.isinf(table.expected_loss).all()
    assert table.iloc[:, 0].sum() == pytest.approx(1)
    assert np.isfinite(GAUSSIAN.fit(data[:9], "y", by="arm").decide().expected_loss).all()


@pytest.mark.parametrize("few", [[2.0], [2.0, 4.0]])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_log_normal_arm_of_very_few_rows_competes(few, minimize):
    fit = bk.LogNormal().fit([1, 2, 3, 5, *few], by=["a"] * 4 + ["b"] * len(few))
    mean, variance = fit.posterior.sample(400_000, rng=0)
    logs = (mean + variance / 2) * (-1 if minimize else 1)
    gaps, table = logs - logs.max(axis=1, keepdims=True), fit.decide(control="a", minimize=minimize)
    np.testing.assert_allclose(table.prob_best, (gaps == 0).mean(axis=0), atol=0.003)
    np.testing.assert_allclose(table.expected_loss, -np.expm1(gaps).mean(axis=0), atol=0.003)


@pytest.mark.parametrize("terms", ["species", "species + sex + bill_length_mm"])
@pytest.mark.parametrize("n_rows", [100, 200])
def test_evidence_accumulates_before_every_level_has_rows(terms, n_rows):
    penguins, model, formula = bk.datasets.penguins().dropna(), bk.LinearRegression(), f"body_mass_g ~ {terms}"
    path = model.fit(penguins[:270], formula).cumulative_log_evidence(penguins[:270])
    assert path.iloc[n_rows - 1] == pytest.approx(model.fit(penguins[:n_rows], formula).log_evidence, abs=0.005)


def test_rounded_values_may_differ_in_spread_beyond_chance():
    y = np.random.default_rng(0).normal(0, [1, 3], (200, 2)).round().ravel()
    model = bk.GaussianUnknownVariance()
    assert bk.compare({"same": model.fit(y), "differ": model.fit(y, by=[0, 1] * 200)}).best == "differ"


def test_many_groups_of_rounded_waits_decide_no_ranking():
    y, model = np.random.default_rng(0).exponential(0.5, 2000).round(), bk.GammaExponential()
    with pytest.raises(bk.ComparisonError, match="identical values"):
        bk.compare({"same": model.fit(y), "differ": model.fit(y, by=np.arange(2000) % 200)})


def test_groups_of_one_row_each_cannot_be_left_out():
    data = {"y": [1.0, 5, 9], "study": list("abc")}
    with pytest.raises(bk.FitError, match="prior="):
        bk.GaussianKnownVariance(1).fit(data, "y", by="study").loo(data)


@pytest.mark.parametrize("ratio", [1e3, 1e11])
def test_variances_that_are_far_apart_gain_no_more_than_their_likelihood(ratio):
    y = np.random.default_rng(0).normal(0, [1, ratio, ratio], (200, 3)).ravel()
    same, differ = (bk.GaussianUnknownVariance().fit(y, by=by) for by in (None, [0, 1, 2] * 200))
    most = differ.log_likelihood(**differ.mle()) - same.log_likelihood(**same.mle())
    assert 0.97 * most < differ.log_evidence - same.log_evidence < most
