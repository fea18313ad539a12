"""The default's estimates: classical intervals from the fewest rows, and what a group borrows when it sets no scale."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import BY_NAME, CASES, COVARIANCE, coverage, every_case, over

GAUSSIAN, REGRESSION, TAILS = bk.GaussianUnknownVariance(), bk.LinearRegression(), np.array([0.025, 0.975])


def of_mean(y):
    return y.mean() + stats.sem(y) * stats.t.ppf(TAILS, len(y) - 1)


def of_variance(deviations, freedom):
    return np.sum(deviations**2) / stats.chi2.isf(TAILS, freedom)


def of_gaussian(y, mean="mean", variance="variance"):
    return {mean: of_mean(y), variance: of_variance(y - y.mean(), len(y) - 1)}


def of_rate(events, time):
    return {"rate": stats.chi2.ppf(TAILS, 2 * events) / (2 * time)}


def of_known_variance(y, variances):
    weights = np.ones(len(y)) / variances
    return stats.norm.ppf(TAILS, np.average(y, weights=weights), weights.sum() ** -0.5)


def of_line(rows):
    line, t = stats.linregress(rows.x, rows.y), stats.t.ppf(TAILS, len(rows) - 2)
    return {
        "coef[Intercept]": line.intercept + t * line.intercept_stderr,
        "coef[x]": line.slope + t * line.stderr,
        "variance": of_variance(rows.y - line.intercept - line.slope * rows.x, len(rows) - 2),
    }


CLASSICAL = {
    "known variance": lambda rows: {"mean": of_known_variance(rows.y, 2)},
    "variance column": lambda rows: {"mean": of_known_variance(rows.y, rows.v)},
    "known mean": lambda rows: {"variance": of_variance(rows.y - 1, len(rows))},
    "gaussian": lambda rows: of_gaussian(rows.y),
    "multivariate": lambda rows: (
        of_gaussian(rows.u, "mean[u]", "covariance[u,u]") | of_gaussian(rows.v, "mean[v]", "covariance[v,v]")
    ),
    "known covariance": lambda rows: {
        f"mean[{y}]": of_known_variance(rows[y], COVARIANCE[j, j]) for j, y in enumerate("uv")
    },
    "multivariate known mean": lambda rows: {
        f"covariance[{y},{y}]": of_variance(rows[y] - mean, len(rows)) for y, mean in (("u", 1), ("v", -1))
    },
    "exponential": lambda rows: of_rate(len(rows), rows.y.sum()),
    "censored": lambda rows: of_rate(rows.seen.sum() or 0.5, rows.y.sum()),
    "weibull": lambda rows: of_rate(rows.seen.sum() or 0.5, np.sum(rows.y**1.7)),
    "gamma": lambda rows: of_rate(2.5 * len(rows), rows.y.sum()),
    "pareto": lambda rows: of_rate(len(rows), np.log(rows.y / 2).sum()),
    "uniform": lambda rows: {"upper": rows.y.max() / (1 - TAILS) ** (1 / len(rows))},
    "log-normal": lambda rows: of_gaussian(np.log(rows.y), "log_mean", "log_variance"),
    "regression": of_line,
}
CONTINUOUS = [case for case in CASES if not case.model.is_discrete]
JEFFREYS = {
    bk.BetaBernoulli: dist.Beta(0.5, 0.5),
    bk.DirichletMultinomial: dist.Dirichlet([0.5] * 3),
    bk.GammaPoisson: dist.Gamma(0.5, 1e-12),
    bk.BetaNegativeBinomial: dist.Beta(1e-12, 0.5),
    bk.BetaGeometric: dist.Beta(1e-12, 0.5),
}


def ends(fit, parameter):
    return fit.summary().loc[parameter, ["lower", "upper"]].to_numpy(float)


@over(CONTINUOUS)
@pytest.mark.parametrize("n_rows", [2, 3, 10])
@pytest.mark.parametrize("n_others", [0, 999])
def test_intervals_are_the_classical_ones_whatever_the_other_groups_hold(case, n_rows, n_others):
    rows = case.data(n_rows + bool(case.formula), groups=1)
    if n_others:
        others = case.data(4 * n_others, 1, n_others, **case.far)
        others[case.responses] *= 1000
        fit = case.default.fit(pd.concat([rows, others.assign(group=others.group + 1)]), by="group")[0]
    else:
        fit = case.default.fit(rows)
    summary = fit.summary()
    for parameter, expected in CLASSICAL[case.name](rows).items():
        assert_allclose(summary.loc[parameter, ["lower", "upper"]], expected, rtol=1e-7)


@over(CONTINUOUS)
@pytest.mark.parametrize("n_rows", [2, 10])
def test_continuous_intervals_cover(case, n_rows):
    found = coverage(case, 1000, 2, n_rows + bool(case.formula))
    if "covariance" in case.truth:  # only the variances have an exact interval
        found = np.delete(found, [-3, -2])
    assert_allclose(found, 0.95, atol=0.02)


@over([case for case in CASES if "covariance" in case.truth])
@pytest.mark.parametrize("n_rows", [2, 3, 5, 10])
def test_a_covariance_is_covered(case, n_rows):
    # The prior that makes each variance's interval exact leaves this one short at first, as docs/priors.md states.
    assert coverage(case, 1000, 1, n_rows)[-2] > (0.9 if n_rows >= 5 else 0.8)


@over([case for case in CASES if case.model.is_discrete])
@pytest.mark.parametrize("n_rows", [2, 10, 50])
@pytest.mark.parametrize("is_far", [False, True])
def test_counts_are_covered_about_as_well_as_by_jeffreys(case, n_rows, is_far):
    case = replace(case, truth=case.far) if is_far else case
    jeffreys = coverage(case, 1000, 1, n_rows, JEFFREYS[type(case.model)])
    found = coverage(case, 1000, 1, n_rows)
    if (case.name, n_rows, is_far) == ("labels", 2, True):  # the shortfall that docs/priors.md states
        assert found[0] == pytest.approx(0.73, abs=0.03)
    else:
        assert found.mean() > min(jeffreys.mean(), 0.95) - 0.03


@every_case
@pytest.mark.parametrize("stranger", ["far", "single row", "constant"])
def test_no_group_is_dragged(case, stranger):
    rows, other = case.data(30, groups=1), case.data(30, seed=1, **case.far)
    other = {"far": other, "single row": other[:1], "constant": other.iloc[[0] * 30]}[stranger].assign(group=-1)
    alone, among = case.default.fit(rows), case.default.fit(pd.concat([rows, other]), by="group")[0]
    found, expected = among.summary(), alone.summary()
    if alone.prior.is_proper:  # which the groups share
        assert (abs(found["median"] - expected["median"]) < 0.5 * expected["sd"]).all()
        assert_allclose(found["sd"], expected["sd"], rtol=0.2)
    else:
        assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("rows", [[7.0], [7.0, 7, 7], [0.3, 0.1 + 0.2]])
def test_a_group_without_spread_borrows_one_degree_of_freedom(rows):
    a, b, n = [0.0, 1, 5], [10.0, 30, 20, 70, 90], len(rows)
    data = {"y": a + b + rows, "group": [0] * 3 + [1] * 5 + [2] * n}
    typical = stats.gmean([np.var(a, ddof=1), np.var(b, ddof=1)], weights=[2, 4])
    for fit, mean in [
        (GAUSSIAN.fit(data, "y", by="group"), "mean"),
        (REGRESSION.fit(data, "y ~ 1", by="group"), "coef[Intercept]"),
    ]:
        assert_allclose(ends(fit[2], "variance"), typical / stats.chi2.isf(TAILS, n))
        assert_allclose(ends(fit[2], mean), stats.t.ppf(TAILS, n, rows[0], np.sqrt(typical) / n))
        two = GAUSSIAN.fit(a + b, by=data["group"][:8])
        assert fit.inference.log_factor_of_spreads() == pytest.approx(two.inference.log_factor_of_spreads())


def test_a_regression_group_keeps_classical_intervals_for_what_it_can_estimate():
    rng, case = np.random.default_rng(0), BY_NAME["regression"]
    crowd = case.data(60).assign(z=rng.normal(size=60))
    flat = case.data(5, seed=1).assign(z=0.0, group=9)
    fit = REGRESSION.fit(pd.concat([crowd, flat]), "y ~ x + z", by="group")[9]
    for parameter, expected in of_line(flat).items():
        assert_allclose(ends(fit, parameter), expected, rtol=1e-7)
    assert np.isfinite(ends(fit, "coef[z]")).all()

    stuck = flat.assign(x=2.5)
    fit = REGRESSION.fit(pd.concat([crowd, stuck]), "y ~ x", by="group")[9]
    assert_allclose(fit.predict({"x": [2.5]}, interval="mean")[["lower", "upper"]].iloc[0], of_mean(stuck.y), rtol=1e-7)
    assert_allclose(ends(fit, "variance"), of_gaussian(stuck.y)["variance"], rtol=1e-7)


@pytest.mark.parametrize("n_rows", [1, 2])
def test_a_line_through_too_few_rows_borrows_its_variance(n_rows):
    case = BY_NAME["regression"].default
    crowd, few = case.data(20, groups=1), case.data(n_rows, seed=1).assign(group=1)
    fit = case.fit(pd.concat([crowd, few]), by="group")[1]
    variance = np.polyfit(crowd.x, crowd.y, 1, full=True)[1].item() / 18
    assert_allclose(ends(fit, "variance"), variance / stats.chi2.isf(TAILS, 1))
    found = fit.predict(few[:1], interval="mean")[["lower", "upper"]].iloc[0]
    assert_allclose(found, stats.cauchy.ppf(TAILS, few.y[0], np.sqrt(variance)), rtol=1e-7)


def test_a_column_keeps_its_intervals_among_more_columns_than_rows():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 6)), columns=list("abcdef"))
    fit = bk.MultivariateGaussian().fit(data, list(data))
    for parameter, expected in of_gaussian(data.e, "mean[e]", "covariance[e,e]").items():
        assert_allclose(ends(fit, parameter), expected, rtol=1e-7)


@over(CONTINUOUS)
def test_no_rows_set_no_scale(case):
    with pytest.raises(bk.FitError, match=r"no complete rows.*prior="):
        case.default.fit(case.data(3)[:0])


@pytest.mark.parametrize(
    ("model", "data", "reason"),
    [
        (bk.GaussianUnknownVariance(), [3.0], "one row"),
        (bk.GaussianUnknownVariance(), [0.3, 0.1 + 0.2, 0.3], "all the same"),
        (bk.GaussianKnownMean(2), [2, 2], "equals the known mean"),
        (bk.MultivariateGaussian(), [[1, 2]], "one row"),
        (bk.MultivariateGaussian(), [[1, 5], [2, 5], [4, 5]], "column 1 is constant"),
        (bk.MultivariateGaussian(), [[x, x * x, 0.1 * x + 3] for x in range(9)], "column 2 is a linear function"),
    ],
)
def test_data_without_a_scale_ask_for_a_prior(model, data, reason):
    with pytest.raises(bk.FitError, match=f"{reason}.*prior="):
        model.fit(data)


@pytest.mark.parametrize("name", ["gaussian", "log-normal", "multivariate", "regression"])
@pytest.mark.parametrize("copies", [1, 3])
def test_groups_that_all_lack_spread_ask_for_a_prior(name, copies):
    case = BY_NAME[name]
    data = pd.concat([case.data(6, groups=6)] * copies)
    with pytest.raises(bk.FitError, match="prior="):
        case.default.fit(data, by="group")
    assert np.isfinite(case.fit(data, by="group").log_evidence)


def test_a_column_that_is_constant_within_groups_is_named():
    data = BY_NAME["multivariate"].data(40, groups=4).assign(v=lambda frame: frame.group % 2)
    with pytest.raises(bk.FitError, match="'v' is constant within the groups"):
        bk.MultivariateGaussian().fit(data, ["u", "v"], by="group")


@pytest.mark.parametrize("size", [2, 5, 10, 50])
def test_a_dominant_category_is_covered(size):
    counts = np.random.default_rng(0).multinomial(10, [0.9, *[0.1 / (size - 1)] * (size - 1)], 300)
    levels = np.array([bk.DirichletMultinomial().fit([row]).posterior.marginals()[0].cdf(0.9) for row in counts])
    assert np.mean(abs(levels - 0.5) < 0.475) > 0.88


def test_many_categories_take_the_concentration_of_most_evidence():
    rng = np.random.default_rng(0)
    model = bk.DirichletMultinomial(range(300))
    labels = rng.choice(300, 2000, p=rng.dirichlet(np.full(300, 0.2)))
    fit = model.fit(labels)
    assert 1 / 300 < fit.prior.alpha[0] < 1
    for factor in (0.99, 1.01):
        nearby = replace(model, prior=bk.distributions.Dirichlet(fit.prior.alpha * factor))
        assert nearby.fit(labels).log_evidence < fit.log_evidence
