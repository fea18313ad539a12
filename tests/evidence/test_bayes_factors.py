"""The default tests, against their definitions."""

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import every_case

tests = bk.bayes_factors
SIDES = {"two-sided": (-1, 1), "greater": (0, 1), "less": (-1, 0)}


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize(("t", "n1", "n2"), [(2.1, 12, None), (-3.5, 9, 30), (0, 2, None), (60, 3000, None)])
def test_a_t_test_averages_the_likelihood_over_a_cauchy_effect(t, n1, n2, alternative):
    size, df = (n1, n1 - 1) if n2 is None else (n1 * n2 / (n1 + n2), n1 + n2 - 2)
    low, high = SIDES[alternative]
    # With chi for the scaled sample sd under the null given t, the likelihood ratio is a mean over it.
    chi, weights = np.polynomial.legendre.leggauss(200)
    reach = t / np.sqrt(df + t * t)

    def log_ratio(effect):
        shift = effect * np.sqrt(size)
        peak = (shift * reach + np.sqrt((shift * reach) ** 2 + 4 * df)) / 2
        start, end = max(peak - 10, 0), peak + 10
        points = start + (end - start) * (chi + 1) / 2
        logs = stats.chi.logpdf(points, df + 1) + shift * reach * points - shift**2 / 2
        return logs.max() + np.log(np.exp(logs - logs.max()) @ weights * (end - start) / 2)

    found = tests.ttest_from_t(t, n1, n2, rscale=0.6, alternative=alternative).log_bf10
    ratio = integrate.quad(
        lambda x: np.exp(log_ratio(x) - found) * stats.cauchy.pdf(x, 0, 0.6),
        9 * low,
        9 * high,
        points=[-0.01, 0.01, t / np.sqrt(size)],
        limit=200,
    )[0]
    assert ratio * 2 / (high - low) == pytest.approx(1, rel=1e-7)


def test_samples_give_the_classical_t():
    x, y = pd.Series([1.0, 4, None, 3, 7], [4, 3, 2, 1, 0]), pd.Series([2, 1, 5, None, 3], dtype="Int64")
    assert tests.ttest(x, mu=1).statistics["t"] == pytest.approx(stats.ttest_1samp([1, 4, 3, 7], 1).statistic)
    assert tests.ttest(x + 1e9, y + 1e9).statistics["t"] == pytest.approx(
        stats.ttest_ind([1, 4, 3, 7], [2, 1, 5, 3]).statistic
    )
    assert tests.ttest(x.to_numpy(), y, paired=True).log_bf10 == pytest.approx(tests.ttest([-1, 3, 4]).log_bf10)
    assert tests.ttest(x, y, paired=True).log_bf10 == pytest.approx(tests.ttest([5, 2, -2]).log_bf10)
    assert tests.ttest_from_t([[1], [2]], [5, 9, 20]).log_bf10[1, 2] == pytest.approx(
        tests.ttest_from_t(2, 20).log_bf10
    )
    assert tests.ttest_from_t(80, 2000).bf10 == np.inf


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize(("n", "noise"), [(4, 1), (30, 2), (200, 0.05)])
def test_a_correlation_averages_the_exact_density_of_r(n, noise, alternative):
    x, e = np.random.default_rng(0).normal(size=(2, n))
    r, (low, high) = mp.mpf(np.corrcoef(x, x + noise * e)[0, 1]), SIDES[alternative]
    found = tests.correlation(x, x + noise * e, rscale=0.5, alternative=alternative).log_bf10

    def density(rho):
        series = (
            mp.nsum(lambda k: mp.rf(0.5, k) ** 2 / mp.rf(n - 0.5, k) / mp.fac(k) * ((1 + rho * r) / 2) ** k, [0, 12])
            if n > 99
            else mp.hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * r) / 2)
        )
        return (1 - rho**2) ** ((n - 1) / 2) * (1 - rho * r) ** (1.5 - n) * series

    edges = sorted({float(edge) for edge in np.clip([-1, -0.05, 0, r - (1 - r), r, 1], low, high)})
    average = mp.quad(lambda rho: 0.75 * (1 - rho**2) * density(rho), edges) / density(0) * 2 / (high - low)
    assert found == pytest.approx(float(mp.log(average)), abs=1e-7)


def test_a_regression_on_two_groups_is_their_t_test():
    data = bk.datasets.penguins().dropna()[:60]
    x, y = (rows.body_mass_g for _, rows in data.groupby("sex"))
    rscale = np.sqrt(len(x) * len(y)) / 60
    assert tests.regression(data, "body_mass_g ~ sex", rscale=rscale).log_bf10 == pytest.approx(
        tests.ttest(x, y, rscale="wide").log_bf10
    )


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        ("poisson", 4.506638676660),
        ("joint", 4.418977738101),
        ("rows", 4.376702254953),
        ("columns", 4.319543841113),
        ("both", 4.269930046533),
    ],
)
def test_tables_agree_with_r(sampling, expected):
    """The values are those of contingencyTableBF in BayesFactor 0.9.12."""
    assert tests.contingency([[14, 3], [9, 21]], sampling=sampling, concentration=2.5).log_bf10 == pytest.approx(
        expected, abs=1e-10
    )


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: tests.ttest([1.0]), "too few"),
        (lambda: tests.ttest([0.3, 0.1 + 0.2]), "do not vary"),
        (lambda: tests.ttest([1, 2, np.inf]), "row 2"),
        (lambda: tests.ttest([1, 2, 3], [1, 2], paired=True), "needs its pair"),
        (lambda: tests.ttest([1, 2], alternative="more"), "alternative must"),
        (lambda: tests.ttest([1, 2], rscale="narrow"), "rscale"),
        (lambda: tests.ttest_from_t(2, 1), "two values"),
        (lambda: tests.correlation([1, 2, 3], [2, 4, 6]), "on a line"),
        (lambda: tests.contingency([[1, 2.5], [3, 4]]), "whole number"),
        (lambda: tests.contingency(np.ones((2, 3)), sampling="both"), "2 x 2"),
        (lambda: tests.contingency(pd.crosstab(np.arange(4) % 2, np.arange(4) // 2, margins=True)), "margins"),
    ],
)
def test_bad_input_is_named(ask, message):
    with pytest.raises(bk.BayeskitError, match=message):
        ask()


@every_case
def test_the_cumulative_log_evidence_is_that_of_each_start(case):
    data = case.data(11).assign(w=np.arange(11) % 3)
    data = data.assign(**{case.responses[0]: data[case.responses[0]].mask(data.index == 4)})
    expected = [case.fit(data[: i + 1], by="group", weights="w").log_evidence for i in range(11)]
    np.testing.assert_allclose(
        case.fit(data, by="group", weights="w").cumulative_log_evidence(data), expected, atol=1e-10
    )


def test_a_sequence_needs_the_fitted_rows_and_no_hierarchy():
    y = np.random.default_rng(0).binomial(1, 0.51, 50_000)
    fits = {
        name: bk.BetaBernoulli(prior=prior).fit(y)
        for name, prior in [("fair", dist.PointMass(0.5)), ("bent", dist.Beta(1, 1))]
    }
    heads, n = np.cumsum(y), np.arange(1, 50_001)
    expected = -np.log(n + 1) - stats.binom.logpmf(heads, n, 0.5)
    np.testing.assert_allclose(bk.sequential(fits, y).log_bayes_factor("bent", "fair"), expected, atol=1e-7)
    with pytest.raises(bk.DataError, match="not the fitted data"):
        bk.sequential(fits, 1 - y)
    with pytest.raises(bk.FitError, match="hierarchical prior"):
        bk.BetaBernoulli(prior="hierarchical").fit(y, by=(keys := n % 2)).cumulative_log_evidence(y, by=keys)


def test_sensitivity_equals_refitting():
    def fits(strength):
        priors = {"beta": dist.Beta(2 * strength, strength), "fair": dist.PointMass(0.5)}
        return {name: bk.BetaBernoulli(prior=prior).fit([62], trials=100) for name, prior in priors.items()}

    table = bk.sensitivity(fits(1), [0.1, 5]).table
    for strength in (0.1, 5):
        pd.testing.assert_frame_equal(table.loc[strength].sort_index(), bk.compare(fits(strength)).table.sort_index())
    cauchy, narrow = (bk.GaussianKnownVariance(1, stats.cauchy(0, scale)).fit([1.0]) for scale in (1, 0.5))
    assert bk.sensitivity({"cauchy": cauchy}, [4]).log_evidence.iloc[0, 0] == pytest.approx(narrow.log_evidence)
