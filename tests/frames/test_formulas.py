"""Formulas: the same columns as formulaic's, and none of its traps."""

import datetime as dt

import formulaic
import numpy as np
import pandas as pd
import pyarrow as pa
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
        ("y ~ (x - x) / z", "cannot be read"),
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


@pytest.mark.parametrize(
    "response", ["y - z", "y / x", "y * z", "100 * y", "y / 2.5", "-y", "y + 1", "y**2", "(y - z) / x", "y > 0", "(y)"]
)
def test_the_response_is_arithmetic(data, response):
    fit, expected = MODEL.fit(data, f"{response} ~ x + a"), data.assign(v=data.eval(response) * 1.0)
    np.testing.assert_allclose(fit.posterior.mu, MODEL.fit(expected, "v ~ x + a").posterior.mu)


def test_a_dot_leaves_out_the_columns_of_the_response(data):
    fit = MODEL.fit(data[["y", "x", "z"]].rename(columns={"z": "z ~ 1"}), "y - `z ~ 1` ~ .")
    assert list(fit.prior.labels) == ["Intercept", "x"]


@pytest.mark.parametrize(
    "terms",
    [
        "1/x", "x/2", "2*x", "x*0.5", "x:1", "x*x", "x:x", "x*z*x", "x*(1 - x)", "x*(x + z)", "x/z", "a*x/z",
        "x/(1 + z)", "(x + z)/x", "(x + z)/k", "(x - 10)**2", "(x - 1)**2", "(x + 1)^2", "(x - z)**2", "(x)**2",
        "(x*z)**2", "(x + z)**0.5", "x - z", "-x", "x - 10", "x - 2.5", "(x - 1)", "(x - 1):z", "(0 + x)",
        "log(x)/z", "x + a - x:a", "-z + .", ". - x:z", "x + 2",
    ],
)  # fmt: skip
def test_arithmetic_among_the_terms_is_refused(data, terms):
    with pytest.raises(bk.DataError, match=r"\bI\("):
        MODEL.fit(data, f"y ~ {terms}")


@pytest.mark.parametrize(
    "terms",
    [
        "x - 1", "-1 + x", "x + 0", "1 + x", "x + -1", "(1 + x):a", "x * z", "a * b - b:a", "a * x + x", "a / b / x",
        "x / a", "a / (x + z)", "x %in% a", "(x + z) * (x + z)", "(x + z + a)^3 - x:z:a", "(x + z)**(2)", "x + z - z",
    ],
)  # fmt: skip
def test_the_algebra_of_terms_is_kept(data, terms):
    assert list(MODEL.fit(data, f"y ~ {terms}").prior.labels) == list(formulaic.model_matrix(terms, data).columns)


@pytest.mark.parametrize(
    ("test", "meaning"),
    [
        ("k == 3 | k == 5", "(k == 3) | (k == 5)"),
        ("x > 3 & z < 0 | a == 'p'", "((x > 3) & (z < 0)) | (a == 'p')"),
        ("x > 3 & (z < 0 | a == 'p|q')", "(x > 3) & (z < 0)"),
        ("2 < x < 7 & ~(k == 4)", "(x > 2) & (x < 7) & (k != 4)"),
        ("((x > 5) | (z > 0)) == 0", "(x <= 5) & (z <= 0)"),
    ],
)
def test_comparisons_come_before_and_and_or(data, test, meaning):
    expected = MODEL.fit(data.assign(v=data.eval(meaning)), "y ~ v").posterior.mu
    for term in ("I({})", "C({})", "np.where({}, 1, 0)"):
        np.testing.assert_allclose(MODEL.fit(data, f"y ~ {term.format(test)}").posterior.mu, expected)


@pytest.mark.parametrize(("test", "message"), [("k == 3 | 4", "each side"), ("~x > 3", r"Write ~\(x > 3\)")])
def test_a_test_that_would_be_constant_is_refused(data, test, message):
    with pytest.raises(bk.DataError, match=message):
        MODEL.fit(data, f"y ~ I({test})")


def test_only_a_column_can_be_left_out_of_a_dot(data):
    with pytest.raises(bk.DataError, match=r"leaves out 'zz'.*Did you mean 'z'"):
        MODEL.fit(data, "y ~ . - zz")
    fit = MODEL.fit(data, "y ~ . - z - b - k - y", by="b", weights="k")
    assert list(fit.prior.labels) == ["Intercept", "x", "a[T.q]", "a[T.r]"]
    assert fit["u"].update(data.drop(columns=["b", "z"])).n > fit["u"].n


@pytest.mark.parametrize("dtype", [object, None, "arrow"])
@pytest.mark.parametrize(
    "make",
    [lambda k: dt.date(2025, 1, k), lambda k: dt.datetime(2025, 1, k), dt.time, dt.timedelta],
    ids=["date", "datetime", "time", "duration"],
)
def test_a_date_must_be_made_a_number_or_levels(data, make, dtype):
    values = [None, *map(make, data.k[1:].tolist())]
    when = pd.arrays.ArrowExtensionArray(pa.array(values)) if dtype == "arrow" else pd.Series(values, dtype=dtype)
    data = data.assign(when=when)
    with pytest.raises(bk.DataError, match=r"'when'.*row 1: .* is not a number.*C\(\)"):
        MODEL.fit(data, "y ~ when")
    np.testing.assert_allclose(
        MODEL.fit(data, "y ~ C(when)").posterior.mu, MODEL.fit(data[1:], "y ~ C(k)").posterior.mu
    )


@pytest.mark.parametrize(
    "term",
    [
        "standardize(x)", "scale(x, center=False)", "scale(x, 2, 3)", "scale(x, ddof=0)", "center(bs(x, df=4))",
        "poly(log(x), 5)", "bs(x)", "bs(x, 4, degree=1)", "bs(x, df=3, degree=0)", "bs(x, knots=[3, 6])", "cr(x, df=4)",
        "bs(x, df=5, upper_bound=8, extrapolation='clip')", "bs(x, df=5, upper_bound=8, extrapolation='extend')",
        "cs(x, knots=[6, 3])", "cc(x, df=4)", "cc(x, df=3, constraints='center')",
        "cr(x, df=3, constraints='center', upper_bound=8, extrapolation='zero')", "cr(x, df=2, constraints=[1, 2, 3])",
    ],
)  # fmt: skip
def test_transforms_learn_what_formulaic_s_do(data, term):
    matrix = formulaic.model_matrix(f"0 + {term}", data)
    fit = MODEL.fit(data, f"y ~ 0 + {term}")
    assert list(fit.prior.labels) == list(matrix.columns)
    np.testing.assert_allclose(fit.mle()["coef"], np.linalg.lstsq(matrix, data.y)[0], atol=1e-10)


def test_a_number_may_be_nested_in_a_boolean():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"y": rng.normal(size=20), "x": rng.normal(size=20), "flag": [True, False] * 10})
    nested, written = (bk.LinearRegression().fit(rows, f"y ~ {terms}") for terms in ("flag / x", "flag + flag:x"))
    pd.testing.assert_frame_equal(nested.summary(), written.summary())
