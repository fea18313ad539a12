"""Leave-one-out against refitting, and checks against data that the model misses."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import every_case, over
from tests.priors.test_exact import ONE_NUMBER, under

FEW = [case for case in ONE_NUMBER if case.name in ("binomial", "censored", "variance column")]


def refitted(case, data, **options):
    return [case.fit(data.drop(i), **options).log_predictive(data.loc[[i]]).item() for i in data.index]


@every_case
@pytest.mark.parametrize("default", [False, True])
def test_loo_equals_refitting(case, default):
    case, data = case.default if default else case, case.data(14, groups=2)
    assert_allclose(case.fit(data, by="group").loo(data).pointwise, refitted(case, data, by="group"), atol=1e-8)


@over(FEW)
@pytest.mark.parametrize("kind", ["mixture", "numeric", "hierarchical"])
def test_loo_equals_refitting_under_other_priors(case, kind):
    priors = {
        "mixture": dist.Mixture([case.model.prior, dist.PointMass(*case.truth.values())]),
        "numeric": case.model.prior.to_scipy(),
    }
    case, data = under(case, priors.get(kind, kind)), case.data(6)
    fit = case.fit(data, by="group")
    assert_allclose(
        fit.loo(data).pointwise, refitted(case, data, by="group"), atol=3e-3 if kind == "hierarchical" else 1e-8
    )
    assert fit.calibration(data, rng=0).values.between(0, 1).all()


@every_case
def test_loo_counts_weights_and_skips_missing_rows(case):
    data = case.data(8).assign(w=[2, 1, 0, 3, 1, 1, 1, 2])
    data = data.assign(**{case.responses[0]: data[case.responses[0]].mask(data.index == 4)})
    repeated = data.loc[data.index.repeat(data.w)]
    found, expected = case.fit(data, weights="w").loo(data), case.fit(repeated).loo(repeated)
    assert (found.elpd, found.se) == pytest.approx((expected.elpd, expected.se))
    assert found.pointwise.isna().tolist() == [i in (2, 4) for i in range(8)]


@pytest.mark.parametrize("n", [20, 30_000])
@pytest.mark.parametrize("model", [bk.GaussianUnknownVariance(), bk.UniformPareto(), bk.GammaExponential()])
def test_a_gross_outlier_is_truly_left_out(model, n):
    y, groups = np.random.default_rng(0).uniform(1, 2, n), np.arange(n) % 2
    y[7] = 1e12
    found = model.fit(y, by=groups).loo(y, by=groups).pointwise
    for i in (7, 8, n - 1):
        expected = model.fit(np.delete(y, i), by=np.delete(groups, i))[groups[i]].log_predictive([y[i]]).item()
        assert found[i] == pytest.approx(expected, rel=1e-9, abs=2e-3)


@every_case
def test_loo_refuses_other_data(case):
    data = case.data(30)
    fit = case.fit(data, by="group")
    others = [data[1:], case.data(30, seed=1), data.assign(group=np.roll(data.group, 1))]
    others += [data.assign(**{name: 2 * data[name]}) for name in {"x", "t", "n"} & set(data)]
    for other in others:
        with pytest.raises(bk.DataError, match="not the fitted data"):
            fit.loo(other)
    assert fit.loo(data[::-1]).elpd == pytest.approx(fit.loo(data).elpd)


def test_models_are_ranked_with_the_error_of_their_difference():
    y = np.random.default_rng(0).lognormal(size=80)
    fits = {"gaussian": bk.GaussianUnknownVariance().fit(y), "log-normal": bk.LogNormal().fit(y)}
    gaps, table = fits["gaussian"].loo(y).pointwise - fits["log-normal"].loo(y).pointwise, bk.compare_loo(fits, y)
    assert list(table.index) == ["log-normal", "gaussian"]
    assert_allclose(table[["elpd_difference", "se_difference"]], [[0, 0], [gaps.sum(), np.sqrt(80 * gaps.var(ddof=0))]])


@every_case
def test_a_true_model_passes_its_checks(case):
    data = case.data(300).assign(w=1)
    fit = case.fit(data, by="group")
    calibration = fit.calibration(data, rng=0)
    assert calibration.p_value > 0.01
    assert_allclose(calibration.coverage, calibration.coverage.index, atol=0.08)
    if "observed" in case.columns:
        with pytest.raises(bk.FitError, match="calibration"):
            fit.check(data, "mean")
    else:
        assert (
            0.01
            < fit.check(
                data, lambda y: np.mean(y[:150] == "a" if case.name == "labels" else y[:150]), 300, rng=0
            ).p_value
            < 0.99
        )


def test_the_transform_is_that_of_the_other_rows():
    y = np.random.default_rng(0).normal(size=9)
    model = bk.GaussianUnknownVariance(dist.NormalInverseGamma(0, 1, 2, 1))
    expected = [model.fit(np.delete(y, i)).predictive().cdf(y[i]) for i in range(9)]
    assert_allclose(model.fit(y).calibration(y).values, expected)


def test_overdispersed_counts_are_exposed():
    y = stats.nbinom(2, 0.2).rvs(200, random_state=0)
    fit = bk.GammaPoisson().fit(y)
    assert fit.check(y, "dispersion", rng=0).p_value == 0
    assert fit.calibration(y, rng=0).p_value < 1e-4
    assert bk.BetaNegativeBinomial(2).fit(y).calibration(y, rng=0).p_value > 0.05
    table = pd.Series(y).value_counts().rename_axis("y").reset_index()
    assert bk.GammaPoisson().fit(table, "y", weights="count").check(table, "var", rng=0).observed == pytest.approx(
        y.var()
    )


def test_outliers_are_exposed():
    y = np.append(np.random.default_rng(0).normal(28, 5, 64), [-44, -2])
    fit = bk.GaussianUnknownVariance().fit(y)
    assert fit.check(y, "min", rng=0).p_value > 0.999
    assert 0.3 < fit.check(y, np.var, rng=0).p_value < 0.7
    assert fit.calibration(y).p_value < 0.05


def test_a_row_that_sets_the_prior_is_refitted_however_ordinary_it_looks():
    y, model = np.append(np.linspace(0.01, 1, 999), 50), bk.UniformPareto()
    assert model.fit(y).loo(y).pointwise.iloc[-1] == pytest.approx(model.fit(y[:-1]).log_predictive([50]).item())


def test_impossible_rows_are_not_scored():
    with pytest.raises(bk.FitError, match="impossible"):
        bk.GammaPoisson(dist.PointMass(0)).fit([0, 1, 2]).loo([0, 1, 2])


def test_a_check_ignores_an_offset():
    y = 1e9 + np.append(np.random.default_rng(0).normal(size=65), -10) * 1e-4
    assert bk.GaussianUnknownVariance().fit(y).check(y, "min", rng=0).p_value > 0.99


@pytest.mark.parametrize(("model", "role"), [(bk.GammaPoisson(), "exposure"), (bk.GaussianKnownVariance(), "variance")])
def test_an_extra_column_in_another_order_is_other_data(model, role):
    rows = pd.DataFrame({"y": [3, 100, 7, 90], "t": [1, 30, 2, 25]})
    fit = model.fit(rows, "y", **{role: "t"})
    assert fit.loo(rows[::-1]).elpd == pytest.approx(fit.loo(rows).elpd)
    with pytest.raises(bk.DataError, match="not the fitted data"):
        fit.loo(rows.assign(t=[25, 2, 30, 1]))


def test_a_statistic_that_looks_for_labels_among_outcomes_is_refused():
    answers = ["yes", "no", "yes", "yes"]
    with pytest.raises(bk.BayeskitError, match="1 for a success"):
        bk.BetaBernoulli(success="yes").fit(answers).check(answers, lambda y: np.mean(y.astype(str) == "yes"), rng=0)
