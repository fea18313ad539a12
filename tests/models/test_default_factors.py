"""What the default's Bayes factors promise: they ignore units, pass over noise, find differences, and are fair."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import bayeskit as bk
from tests.families import BY_NAME, CASES, every_case, log_bayes_factor, over

WITH_UNITS = [case for case in CASES if not case.model.is_discrete]
GAUSSIAN, REGRESSION, LOG_3 = bk.GaussianUnknownVariance(), bk.LinearRegression(), np.log(3)


def moved(case, step):
    """The case's first parameter, moved by about so many residual sds, or by so much in log rate or log odds."""
    name, value = next(iter(case.truth.items()))
    if name == "p" and np.ndim(value):
        return {name: special.softmax(np.log(value) + np.array([0, 0, step]))}
    if name == "p":
        return {name: special.expit(special.logit(value) + step)}
    if name == "coef":
        return {name: value + np.array([0, 0.6 * step])}
    return {name: value + 1.4 * step if "mean" in name else value * np.exp(step)}


def two_kinds(case, n_groups, n_rows, step, seed=0, centre=0):
    """Half of the groups lie a step below the centre, and half a step above."""
    half = n_groups // 2
    low, high = (
        case.data(half * n_rows, 2 * seed + i, half, **moved(case, centre + s)) for i, s in enumerate([-step, step])
    )
    return pd.concat([low, high.assign(group=high.group + half)], ignore_index=True)


def in_other_units(case, data, scale, shift):
    """The same case and data, with each response column on a scale of its own."""
    scales, shift = scale * np.array([1, 1e3])[: len(case.responses)], shift * is_gaussian(case)
    data = data.assign(**{name: (data[name] + shift) * s for name, s in zip(case.responses, scales, strict=True)})
    if "variance" in case.columns:
        return case, data.assign(v=data.v * scale**2)
    if case.formula:
        return case, data.assign(x=(data.x - 3 * shift) / scale)
    change = {
        "variance": lambda variance: variance * scale**2,
        "mean": lambda mean: ((mean + shift) * scales).squeeze(),
        "covariance": lambda covariance: covariance * np.outer(scales, scales),
        "minimum": lambda minimum: minimum * scale,
        "shape": lambda shape: shape,
    }
    known = {name: change[name](value) for name, value in case.model.settings().items()}
    return replace(case, model=replace(case.model, prior=None, **known)), data


def is_gaussian(case):
    return "Gaussian" in type(case.model).__name__ or case.formula is not None


@over(WITH_UNITS)
@given(
    seed=st.integers(0, 999),
    groups=st.sampled_from([2, 7, 11]),
    power=st.integers(-80, 80),
    shift=st.integers(-999, 999),
)
def test_bayes_factors_ignore_units(case, seed, groups, power, shift):
    data = case.data(24, seed, groups)
    assert log_bayes_factor(*in_other_units(case, data, 10.0**power, shift)) == pytest.approx(
        log_bayes_factor(case, data), abs=1e-7
    )


@every_case
def test_bayes_factors_ignore_aggregation_into_weights(case):
    data = case.data(20).assign(w=np.arange(20) % 4 + 1)
    repeated = data.loc[data.index.repeat(data.w)]
    assert log_bayes_factor(case, data, weights="w") == pytest.approx(log_bayes_factor(case, repeated), abs=1e-9)


def test_bayes_factors_ignore_aggregation_into_totals():
    rows = BY_NAME["bernoulli"].data(3000, p=0.004)
    totals = rows.groupby("group").y.agg(y="sum", n="size").reset_index()
    assert log_bayes_factor(BY_NAME["binomial"], totals) == pytest.approx(log_bayes_factor(BY_NAME["bernoulli"], rows))

    rows = BY_NAME["labels"].data(60)
    totals = pd.crosstab(rows.group, rows.y).reset_index()
    assert log_bayes_factor(BY_NAME["count columns"], totals) == pytest.approx(
        log_bayes_factor(BY_NAME["labels"], rows)
    )

    rows = BY_NAME["known variance"].data(61)
    totals = rows.groupby("group").y.agg(y="mean", w="size").reset_index().assign(v=2.0)
    expected = log_bayes_factor(BY_NAME["known variance"], rows)
    assert log_bayes_factor(BY_NAME["variance column"], totals, weights="w") == pytest.approx(expected)


@pytest.mark.parametrize("width", [1e8, 1e14, 1e16, 1e30])
def test_units_do_not_matter_beside_groups_of_far_apart_spreads(width):
    def log_bayes_factor(unit):
        y, model = unit * np.array([0, 1, 0, width, 3 * width]), bk.GaussianUnknownVariance()
        return model.fit(y, by=[0, 0, 1, 1, 1]).log_evidence - model.fit(y).log_evidence

    assert np.ptp([log_bayes_factor(unit) for unit in (1e-7, 0.3, 1, 7, 1e9)]) < 1e-8


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_bayes_factors_ignore_the_unit_of_exposure(unit):
    data = (case := BY_NAME["exposure"]).data(30)
    assert log_bayes_factor(case, data.assign(t=data.t * unit)) == pytest.approx(log_bayes_factor(case, data), abs=1e-7)


@every_case
@pytest.mark.parametrize("n_groups", [4, 100])
def test_bayes_factors_ignore_the_order_of_rows_groups_and_keys(case, n_groups):
    data = two_kinds(case, n_groups, 5, 0.5)[3:]
    names = np.random.default_rng(0).permutation(n_groups).astype(str)
    shuffled = data.assign(group=names[data.group]).sample(frac=1, random_state=0)
    assert log_bayes_factor(case, shuffled) == pytest.approx(log_bayes_factor(case, data), abs=1e-7)
    crossed = data.assign(outer=data.group // 2, inner=data.group % 2)
    first, second = (case.default.fit(crossed, by=by).log_evidence for by in (["outer", "inner"], ["inner", "outer"]))
    assert first == pytest.approx(second, abs=1e-7)


@pytest.mark.parametrize("name", ["multivariate", "count columns"])
def test_bayes_factors_ignore_the_order_of_columns(name):
    data = two_kinds(case := BY_NAME[name], 6, 5, 0.5)
    assert log_bayes_factor(replace(case, y=case.y[::-1]), data) == pytest.approx(
        log_bayes_factor(case, data), abs=1e-7
    )


def test_bayes_factors_ignore_which_outcome_is_the_success():
    data = two_kinds(case := BY_NAME["binomial"], 6, 5, 0.5)
    assert log_bayes_factor(case, data.assign(y=data.n - data.y)) == pytest.approx(
        log_bayes_factor(case, data), abs=1e-7
    )


def test_one_dimension_agrees_with_the_univariate_models():
    data = BY_NAME["gaussian"].data(21).assign(group=[0, 1] * 10 + [2])
    for vector, scalar in [
        (bk.MultivariateGaussian(), GAUSSIAN),
        (bk.MultivariateGaussianKnownCovariance([[2.0]]), bk.GaussianKnownVariance(2.0)),
        (bk.MultivariateGaussianKnownMean([0.5]), bk.GaussianKnownMean(0.5)),
    ]:
        for by in (None, "group"):
            fits = {"vector": vector.fit(data, ["y"], by=by), "scalar": scalar.fit(data, "y", by=by)}
            assert bk.compare(fits).log_bayes_factor("vector", "scalar") == pytest.approx(0, abs=1e-9)
            np.testing.assert_allclose(fits["vector"].summary(), fits["scalar"].summary(), rtol=1e-7)


def test_rounding_error_is_no_spread():
    data = (case := BY_NAME["gaussian"]).data(60)
    exact, rounded = (
        log_bayes_factor(case, pd.concat([data, pd.DataFrame({"y": [0.3, 0.3, last], "group": 9})]))
        for last in (0.3, 0.1 + 0.2)
    )
    assert rounded == pytest.approx(exact, abs=1e-9)


# Noise


def assert_seldom(alarms_by_size):
    """Under 5% of all the runs, and at no size more than that rate would give."""
    assert np.concatenate(alarms_by_size).mean() < 0.05
    assert all(np.sum(alarms) <= stats.binom.ppf(0.95, len(alarms), 0.05) for alarms in alarms_by_size)


@every_case
def test_noise_seldom_looks_like_a_difference(case):
    fewest = 3 if case.formula else 2  # that leave a group any spread
    sizes = [(2, fewest, 60), (5, 3, 30), (2, 30, 30), (1000, fewest, 8), (200, 30, 4)]
    assert_seldom(
        [
            [log_bayes_factor(case, case.data(groups * rows, seed, groups)) > LOG_3 for seed in range(runs)]
            for groups, rows, runs in sizes
        ]
    )


def formula_factor(data, formula, null="1"):
    response = formula.split("~")[0]
    return REGRESSION.fit(data, formula).log_evidence - REGRESSION.fit(data, f"{response} ~ {null}").log_evidence


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ g", "y ~ x + g"])
def test_noise_seldom_looks_like_a_term(formula):
    rng = np.random.default_rng(0)

    def noise(n):
        return {"y": rng.normal(size=n), "x": rng.normal(size=n), "g": np.resize(["a", "b"], n)}

    assert_seldom([[formula_factor(noise(n), formula) > LOG_3 for _ in range(50)] for n in (4, 30)])


def test_noise_seldom_looks_like_another_mean():
    rng, known = np.random.default_rng(0), bk.GaussianKnownMean(0)
    assert_seldom(
        [
            [GAUSSIAN.fit(y).log_evidence - known.fit(y).log_evidence > LOG_3 for y in rng.normal(size=(200, n))]
            for n in (2, 3, 30)
        ]
    )


# Real differences


@every_case
@pytest.mark.parametrize(
    ("n_groups", "n_rows", "step"),
    [(2, 50, 1.2), (1000, 10, 0.4), (1000, 3, 1), (20, 50_000, 0.025)],
    ids=["few large", "many modest", "many small groups", "tiny"],
)
def test_real_differences_are_found(case, n_groups, n_rows, step):
    assert log_bayes_factor(case, two_kinds(case, n_groups, n_rows, step)) > np.log(30)


@every_case
@pytest.mark.parametrize("step", [0, 0.12])
def test_a_small_difference_is_found_within_groups_that_differ_greatly(case, step):
    centres = np.linspace(-1.5, 1.5, 12)
    data = pd.concat(two_kinds(case, 2, 2000, step, i, centre).assign(segment=i) for i, centre in enumerate(centres))
    both, one = (case.default.fit(data, by=by).log_evidence for by in (["segment", "group"], "segment"))
    assert (both - one > np.log(30)) if step else (both - one < LOG_3)


def test_rare_categories_show_a_difference():
    data = pd.DataFrame({"a": [10, 35], "b": [99_990, 99_965], "group": [0, 1]})
    assert log_bayes_factor(replace(BY_NAME["count columns"], y=["a", "b"]), data) > np.log(3)


def test_many_small_slopes_are_found():
    x = (rng := np.random.default_rng(0)).normal(size=(300, 30))
    assert formula_factor(pd.DataFrame(x).add_prefix("x").assign(y=rng.normal(0.12 * x.sum(axis=1))), "y ~ .") > 3


def test_a_factor_is_found_beside_a_strong_slope():
    rng, g = np.random.default_rng(0), np.arange(500) % 50
    x = rng.normal(size=500)
    assert (
        formula_factor({"y": rng.normal(1000 * x + rng.normal(0, 0.5, 50)[g]), "x": x, "g": g}, "y ~ x + C(g)", "x") > 5
    )


# One more row


@every_case
@pytest.mark.parametrize(("n_groups", "n_rows"), [(2, 3), (10, 20), (1000, 3)])
@pytest.mark.parametrize("step", [0, 0.3])
def test_an_unremarkable_row_or_group_moves_little(case, n_groups, n_rows, step):
    data, spare = two_kinds(case, n_groups, n_rows, step), case.data(21, seed=9, **moved(case, -step))
    usual = spare.iloc[np.argsort(case.log_density(spare, **(case.truth | moved(case, -step))), kind="stable")]
    before = log_bayes_factor(case, data)
    for more in (usual[10:11].assign(group=0), usual[10:11].assign(group=-1), usual[5::5].assign(group=-1)):
        assert log_bayes_factor(case, pd.concat([data, more])) == pytest.approx(before, abs=1.5)


def test_a_group_with_hardly_any_trials_does_not_bury_rare_events():
    data = pd.DataFrame({"y": [10, 35, 1], "n": [100_000, 100_000, 10], "group": range(3)})
    assert log_bayes_factor(BY_NAME["binomial"], data) > log_bayes_factor(BY_NAME["binomial"], data[:2]) > 4


def test_levels_of_one_row_cost_little():
    y = np.append(np.random.default_rng(0).normal([[0], [0.2]], size=(2, 1000)), [0.1] * 10)
    data = pd.DataFrame({"y": y, "g": np.append(np.arange(2000) // 1000, np.arange(2, 12))})
    assert formula_factor(data, "y ~ C(g)") == pytest.approx(formula_factor(data[:2000], "y ~ C(g)"), abs=1.5)


# Fairness

SIZES = {
    "exponential": bk.GammaExponential(),
    "log-normal": bk.LogNormal(),
    "gaussian": GAUSSIAN,
    "uniform": bk.UniformPareto(),
}
COUNTS = {"poisson": bk.GammaPoisson(), "geometric": bk.BetaGeometric()}


@pytest.mark.parametrize(
    ("truth", "law"),
    [
        ("exponential", stats.expon(0, 3)),
        ("log-normal", stats.lognorm(0.7)),
        ("gaussian", stats.truncnorm(-3, 9, 3)),
        ("uniform", stats.uniform(0, 1e6)),
        ("poisson", stats.poisson(2)),
        ("geometric", stats.nbinom(1, 0.25)),
    ],
)
def test_the_true_family_wins_most_often_from_ten_rows(truth, law):
    models = SIZES if truth in SIZES else COUNTS
    logs = [[model.fit(y).log_evidence for model in models.values()] for y in law.rvs((150, 10), random_state=0)]
    assert list(models)[np.bincount(np.argmax(logs, axis=1)).argmax()] == truth


@pytest.mark.parametrize("by", [None, "group"])
def test_families_that_coincide_have_one_evidence(by):
    data = BY_NAME["exponential"].data(12)
    expected = bk.GammaExponential().fit(data, "y", by=by).log_evidence
    for model in (bk.WeibullKnownShape(1), bk.GammaKnownShape(1)):
        assert model.fit(data, "y", by=by).log_evidence == pytest.approx(expected)
    pareto = bk.ParetoKnownMinimum(1).fit(data.assign(y=np.exp(data.y)), "y", by=by)
    assert pareto.log_evidence + data.y.sum() == pytest.approx(expected)
    counts = BY_NAME["poisson"].data(12)
    poisson, limit = (
        model.fit(counts, "y", by=by).log_evidence for model in (bk.GammaPoisson(), bk.BetaNegativeBinomial(1e8))
    )
    assert limit == pytest.approx(poisson, abs=1e-3)


def numbers(text):
    return np.array(text.split(), float)


# R's PlantGrowth (Dobson, 1983), warpbreaks (Tippett, 1950) and sleep (Cushny and Peebles, 1905).
CLASSICS = {
    "weight": {
        "weight": numbers(
            "4.17 5.58 5.18 6.11 4.5 4.61 5.17 4.53 5.33 5.14 4.81 4.17 4.41 3.59 5.87 3.83 6.03 4.89 4.32 4.69 "
            "6.31 5.12 5.54 5.5 5.37 5.29 4.92 6.15 5.8 5.26"
        ),
        "group": np.repeat(list("abc"), 10),
    },
    "breaks": {
        "breaks": numbers(
            "26 30 54 25 70 52 51 26 67 18 21 29 17 12 18 35 30 36 36 21 24 18 10 43 28 15 26 "
            "27 14 29 19 29 31 41 20 44 42 26 19 16 39 28 21 39 29 20 21 24 17 13 15 15 16 28"
        ),
        "wool": np.repeat(list("AB"), 27),
        "tension": np.repeat(list("LMHLMH"), 9),
    },
    "extra": {
        "extra": numbers("0.7 -1.6 -0.2 -1.2 -0.1 3.4 3.7 0.8 0 2 1.9 0.8 1.1 0.1 -0.1 4.4 5.5 1.6 4.6 3.4"),
        "group": np.repeat(list("ab"), 10),
        "ID": list("abcdefghij") * 2,
    },
}
# From lmBF in BayesFactor 0.9.12-4.4. The penguins are the 333 with no missing value.
FROM_R = {
    "weight ~ group": 1.36,
    "breaks ~ wool": -0.20,
    "breaks ~ tension": 3.07,
    "breaks ~ wool + tension": 3.19,
    "breaks ~ wool * tension": 4.23,
    "extra ~ ID": 0.93,
    "extra ~ group": 0.24,
    "extra ~ ID + group": 2.98,
    "body_mass_g ~ species": 178.26,
    "body_mass_g ~ sex": 29.98,
    "body_mass_g ~ island": 75.59,
    "body_mass_g ~ year": -2.04,
    "body_mass_g ~ flipper_length_mm": 232.99,
    "body_mass_g ~ bill_length_mm + bill_depth_mm": 97.77,
    "body_mass_g ~ species + sex": 297.89,
    "body_mass_g ~ species * sex": 302.57,
    "body_mass_g ~ flipper_length_mm + species": 246.96,
    "bill_depth_mm ~ species + island": 176.82,
}


@pytest.mark.parametrize("formula", FROM_R)
def test_classical_designs_are_near_r(formula):
    data = CLASSICS.get(formula.split()[0], bk.datasets.penguins().dropna())
    assert formula_factor(data, formula) == pytest.approx(FROM_R[formula], abs=1.5)
