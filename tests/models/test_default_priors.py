"""The four properties of the default priors, by simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeskit as bk
from tests.families import CASES, assert_same_fit, coverage, every_case, log_bayes_factor, over

WITH_UNITS = [case for case in CASES if not case.model.is_discrete]
BY_NAME = {case.name: case for case in CASES}


def two_kinds(case, n_groups, n_rows, seed):
    """Every other group has the far parameters."""
    half = n_groups // 2
    near, far = (case.data(half * n_rows, seed + i, half, **parameters) for i, parameters in enumerate([{}, case.far]))
    return pd.concat([near, far.assign(group=far.group + half)], ignore_index=True)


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
    groups=st.sampled_from([2, 7, 24]),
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
    totals = rows.groupby("group").y.agg(y="mean", v=lambda y: 2 / len(y)).reset_index()
    expected = log_bayes_factor(BY_NAME["known variance"], rows)
    assert log_bayes_factor(BY_NAME["variance column"], totals) == pytest.approx(expected)


@every_case
@pytest.mark.parametrize("n_groups", [1, 200])
@pytest.mark.parametrize("stranger", ["far", "single row", "constant"])
def test_no_group_is_dragged(case, n_groups, stranger):
    crowd, other = case.data(30 * n_groups, groups=n_groups), case.data(30, seed=1, **case.far)
    if is_gaussian(case):
        other[case.responses] += 1000
    elif not case.model.is_discrete:
        other["y"] *= 1000
    other = {"far": other, "single row": other[:1], "constant": other.iloc[[0] * 30]}[stranger].assign(group=-1)
    together = case.default.fit(pd.concat([crowd, other]), by="group")
    for key, rows in [(0, crowd[crowd.group == 0])] + [(-1, other)] * (stranger == "far"):
        alone, among = case.default.fit(rows).summary(), together[key].summary()
        assert (abs(among["median"] - alone["median"]) < 0.5 * alone["sd"]).all()
        np.testing.assert_allclose(among["sd"], alone["sd"], rtol=0.2)


@every_case
@pytest.mark.parametrize(("n_groups", "repeats"), [(1, 400), (400, 1)])
def test_intervals_cover_from_ten_rows(case, n_groups, repeats):
    np.testing.assert_allclose(coverage(case, n_groups, repeats), 0.94, atol=0.05)


@every_case
@pytest.mark.parametrize(("n_groups", "n_rows", "repeats"), [(2, 30, 80), (200, 1, 3), (200, 3, 3), (200, 30, 3)])
def test_noise_seldom_looks_like_a_difference(case, n_groups, n_rows, repeats):
    factors = [log_bayes_factor(case, case.data(n_groups * n_rows, seed, n_groups)) for seed in range(repeats)]
    assert np.mean(np.array(factors) > np.log(3)) <= 0.075


@every_case
@pytest.mark.parametrize("n_groups", [2, 200])
def test_a_clear_difference_is_found(case, n_groups):
    assert min(log_bayes_factor(case, two_kinds(case, n_groups, 50, seed)) for seed in range(0, 6, 2)) > np.log(30)


@every_case
def test_an_update_derives_the_default_again(case):
    data = two_kinds(case, 4, 10, 0)
    assert_same_fit(case.default.fit(data[:20], by="group").update(data[20:]), case.default.fit(data, by="group"), 1e-8)


@over(WITH_UNITS)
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


@pytest.mark.parametrize("shape", [(2, 2, 5), (20, 2, 30), (200, 2, 2), (1, 3, 40), (3, 50, 12)])
def test_the_multivariate_default_solves_its_equation(shape):
    n_groups, n, size = shape
    y = np.random.default_rng(0).normal(size=shape) * np.logspace(-6, 6, size)
    centred = y - y.mean(axis=1, keepdims=True)
    roots = np.linalg.qr(np.pad(centred, [(0, 0), (0, size), (0, 0)]), mode="r")
    psi = bk.models.defaults.typical_diagonal(np.full(n_groups, float(n)), roots)
    scaled = centred / np.sqrt(psi)
    inverse = np.linalg.inv(np.eye(size) + scaled.mT @ scaled)
    np.testing.assert_allclose((size + n - 1) * np.diagonal(inverse.mean(axis=0)), size, rtol=1e-8)


@pytest.mark.parametrize("name", ["gaussian", "known mean"])
def test_many_wide_groups_do_not_drag_a_narrow_one(name):
    case = BY_NAME[name].default
    narrow, wide = case.data(10).assign(group=-1), case.data(400, groups=40, variance=1e6)
    among, alone = (
        fit.summary()["median"]["variance"]
        for fit in (case.fit(pd.concat([narrow, wide]), by="group")[-1], case.fit(narrow))
    )
    assert among == pytest.approx(alone, rel=0.35)


def test_a_column_that_is_constant_within_groups_is_named():
    data = two_kinds(BY_NAME["multivariate"], 4, 10, 0).assign(v=lambda frame: frame.group % 2)
    with pytest.raises(bk.FitError, match="'v' is constant within the groups"):
        bk.MultivariateGaussian().fit(data, ["u", "v"], by="group")


@pytest.mark.parametrize("size", [2, 5, 10, 50])
def test_a_dominant_category_is_covered(size):
    counts = np.random.default_rng(0).multinomial(10, [0.9, *[0.1 / (size - 1)] * (size - 1)], 300)
    levels = np.array([bk.DirichletMultinomial().fit([row]).posterior.marginals()[0].cdf(0.9) for row in counts])
    assert np.mean(abs(levels - 0.5) < 0.475) > 0.88


def test_rare_categories_show_a_difference():
    data = pd.DataFrame({"a": [10, 35], "b": [99_990, 99_965], "group": [0, 1]})
    assert log_bayes_factor(replace(BY_NAME["count columns"], y=["a", "b"]), data) > np.log(3)


def test_one_dimension_agrees_with_the_univariate_models():
    data = BY_NAME["gaussian"].data(40)
    for vector, scalar in [
        (bk.MultivariateGaussian(), bk.GaussianUnknownVariance()),
        (bk.MultivariateGaussianKnownCovariance([[2.0]]), bk.GaussianKnownVariance(2.0)),
    ]:
        fits = {"vector": vector.fit(data, ["y"], by="group"), "scalar": scalar.fit(data, "y", by="group")}
        assert bk.compare(fits).log_bayes_factor("vector", "scalar") == pytest.approx(0, abs=1e-9)


def test_many_categories_take_the_concentration_of_most_evidence():
    rng = np.random.default_rng(0)
    model = bk.DirichletMultinomial(range(300))
    labels = rng.choice(300, 2000, p=rng.dirichlet(np.full(300, 0.2)))
    fit = model.fit(labels)
    assert 1 / 300 < fit.prior.alpha[0] < 1
    for factor in (0.99, 1.01):
        nearby = replace(model, prior=bk.distributions.Dirichlet(fit.prior.alpha * factor))
        assert nearby.fit(labels).log_evidence < fit.log_evidence


@pytest.mark.parametrize("name", ["poisson", "exponential"])
def test_a_difference_in_rates_is_found_among_many_small_groups(name):
    assert log_bayes_factor(BY_NAME[name], two_kinds(BY_NAME[name], 200, 10, 0)) > 50


@pytest.mark.parametrize("width", [1e8, 1e14, 1e16, 1e30])
def test_units_do_not_matter_beside_groups_of_far_apart_spreads(width):
    def log_bayes_factor(unit):
        y, model = unit * np.array([0, 1, 0, width, 3 * width]), bk.GaussianUnknownVariance()
        return model.fit(y, by=[0, 0, 1, 1, 1]).log_evidence - model.fit(y).log_evidence

    assert np.ptp([log_bayes_factor(unit) for unit in (1e-7, 0.3, 1, 7, 1e9)]) < 1e-8
