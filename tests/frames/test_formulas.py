"""Formulas: the same columns as formulaic's, and none of its traps."""

import formulaic
import numpy as np
import pandas as pd
import pytest

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import assert_same_fit

MODEL = bk.LinearRegression()


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    columns = {"y": rng.normal(size=120), "x": rng.uniform(1, 9, 120), "z": rng.normal(size=120)}
    labels = {"a": rng.choice(list("pqr"), 120), "b": rng.choice(list("uv"), 120), "k": rng.integers(3, 6, 120)}
    return pd.DataFrame(columns | labels).astype({"a": object, "b": object})


@pytest.mark.parametrize(
    "terms",
    [
        "1", "x", "x + a", "0 + x", "0 + a", "a * b", "a:b", "x:a", "0 + x:a + b", "(x + z + a)**2", "a / x",
        "C(k)", "C(a, contr.treatment('q'))", "C(a, contr.sum) * x", "C(k, contr.poly)", "C(a, contr.helmert)",
        "np.log(x) + I(z**2)", "{x + z}", "center(x)", "scale(x):a", "poly(x, 3)", "bs(x, df=5)",
        "cr(x, df=3, constraints='center')",
    ],
)  # fmt: skip
def test_the_design_is_formulaic_s(data, terms):
    fit, matrix = MODEL.fit(data, f"y ~ {terms}"), formulaic.model_matrix(terms, data)
    assert list(fit.prior.labels) == list(matrix.columns)
    np.testing.assert_allclose(fit.mle()["coef"], np.linalg.lstsq(matrix, data.y)[0], atol=1e-10)
    np.testing.assert_allclose(fit.predict(data[5:8])["mean"], matrix[5:8] @ fit.posterior.mu, atol=1e-10)


@pytest.mark.parametrize("terms", ["a", "0 + a", "a * x", "a * b", "x:a", "C(a, contr.sum) + x", "C(k, contr.helmert)"])
@pytest.mark.parametrize("by", [None, "half"])
def test_levels_may_first_appear_late(data, terms, by):
    data = data.assign(half=np.arange(120) % 2)
    early = (data.a != "p") & (data.k != 4)
    first, whole = (MODEL.fit(rows, f"y ~ {terms}", by=by) for rows in (data[early], data))
    assert_same_fit(first.update(data[~early]), whole, 1e-8)
    assert_same_fit(MODEL.fit(data[~early], f"y ~ {terms}", by=by).merge(first), whole, 1e-8)


@pytest.mark.parametrize("dtype", ["string[python]", "string[pyarrow]", "category"])
def test_any_text_dtype_is_a_category(data, dtype):
    assert_same_fit(MODEL.fit(data.astype({"a": dtype}), "y ~ a"), MODEL.fit(data, "y ~ a"))


@pytest.mark.parametrize("terms", ["center(x) + a", "poly(x, 2)", "C(x > 4):z"])
def test_missing_rows_are_dropped_under_any_index(data, terms):
    holed = data.assign(x=data.x.mask(data.index % 7 == 0)).set_axis(np.arange(120) % 5)
    fit = MODEL.fit(holed, f"y ~ {terms}")
    assert_same_fit(fit, MODEL.fit(holed.dropna(), f"y ~ {terms}"))
    assert fit.n_dropped == 18
    assert fit.predict(holed)["mean"].isna().tolist() == holed.x.isna().tolist()


def test_a_learnt_transform_counts_weights(data):
    assert_same_fit(
        MODEL.fit(data, "y ~ scale(x)", weights="k"), MODEL.fit(data.loc[data.index.repeat(data.k)], "y ~ scale(x)")
    )


def test_a_dot_stands_for_the_other_columns_and_backticks_for_any(data):
    data = data[["y", "x", "a", "b", "k"]].rename(columns={"x": "x (cm)"})
    explicit = MODEL.fit(data, "y ~ `x (cm)` + a", by="b", weights="k")
    assert_same_fit(MODEL.fit(data, "y ~ .", by="b", weights="k"), explicit)


def test_an_unseen_level_is_named(data):
    fit = MODEL.fit(data[data.a != "r"], "y ~ a")
    with pytest.raises(bk.DataError, match=r"'a' has the value 'r'.*not among the levels"):
        fit.predict(data)


def test_an_explicit_prior_fixes_the_levels(data):
    model = bk.LinearRegression(dist.RegressionPrior(np.zeros(3), np.eye(3), 1, 1))
    declared = "y ~ C(a, levels=['p', 'q', 'r'])"
    assert_same_fit(model.fit(data[data.a == "p"], declared).update(data[data.a != "p"]), model.fit(data, declared))
    with pytest.raises(bk.DataError, match="'s'"):
        model.fit(data, "y ~ a").update(data.assign(a="s"))
    with pytest.raises(bk.DataError, match="3 components, but the data have 2"):
        model.fit(data, "y ~ b")


@pytest.mark.parametrize("terms", ["center(x)", "poly(x, 2)", "bs(x, df=4)"])
def test_a_learnt_transform_takes_no_more_rows(data, terms):
    fit = MODEL.fit(data, f"y ~ {terms}")
    for more in (lambda: fit.update(data), lambda: fit.merge(fit)):
        with pytest.raises(bk.DataError, match="Spell them out"):
            more()


def test_spelled_out_transforms_take_more_rows(data):
    formula = "y ~ poly(z, 2, raw=True) + bs(x, knots=[5], lower_bound=0, upper_bound=9)"
    assert_same_fit(MODEL.fit(data[:60], formula).update(data[60:]), MODEL.fit(data, formula), 1e-8)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ I(x - x.mean())", "not allowed"),
        ("y ~ I(open('file'))", "not allowed"),
        ("y ~ np.log(k - 3)", r"'k' has the value 3.*-inf"),
        ("np.log(y) ~ x", r"'y' has the value -0\.13.*nan"),
        ("y ~ I(np.log(z) > 0)", "is nan there"),
        ("y ~ C(np.sqrt(z) > 1)", "is NaN there"),
        ("y ~ x**2", r"write I\(x\*\*2\)"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ x + (1 | a)", "by=|cannot be read"),
        ("y ~ (x", "cannot be read"),
        ("y", "Expected a formula"),
        ("a ~ x", "numbers are needed"),
        ("y + z ~ x", "one response"),
    ],
)
def test_a_bad_formula_is_named(data, formula, message):
    with pytest.raises(bk.DataError, match=message):
        MODEL.fit(data, formula)


def test_numbers_that_were_read_as_text_are_not_levels(data):
    text = data.x.round(2).astype(str).mask(data.index == 9, "?")
    with pytest.raises(bk.DataError, match=r"'x' has the value '\?' in row 9"):
        MODEL.fit(data.assign(x=text), "y ~ x")
    assert len(MODEL.fit(data.astype({"k": str}), "y ~ k").posterior.mu) == 3
