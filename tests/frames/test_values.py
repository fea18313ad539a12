"""Numbers and labels, as users have them."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import assert_same_fit

GAUSSIAN, BERNOULLI, LABELS = bk.GaussianUnknownVariance(), bk.BetaBernoulli(), bk.DirichletMultinomial()
NULLABLE = [
    "float16",
    "float32",
    "Float32",
    "Int8",
    "UInt64",
    "int32[pyarrow]",
    "double[pyarrow]",
    "category",
    object,
    "Sparse[float]",
]
TEXT = ["str", "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string()), "category", object]


@pytest.mark.parametrize("dtype", [*NULLABLE, "int8", "uint8", "uint64", np.longdouble])
def test_every_number_dtype_gives_the_same_fit(dtype):
    clean = pd.DataFrame({"y": [3, 0, 100, 7], "n": [5, 9, 120, 7], "w": [1, 100, 3, 0], "hit": [0, 1, 1, 0]})
    if dtype in NULLABLE:
        clean.loc[4] = np.nan
    data = clean.astype(dtype)
    for model, y, columns in [
        (GAUSSIAN, "y", {}),
        (GAUSSIAN, "y", {"weights": "w"}),
        (BERNOULLI, "hit", {}),
        (BERNOULLI, "hit", {"by": "n"}),
        (BERNOULLI, "y", {"trials": "n", "weights": "w"}),
        (LABELS, "hit", {}),
        (bk.MultivariateGaussian(), ["y", "n"], {}),
    ]:
        found, expected = model.fit(data, y, **columns), model.fit(clean, y, **columns)
        assert (found.log_evidence, found.n, found.n_dropped) == (expected.log_evidence, expected.n, expected.n_dropped)


@pytest.mark.parametrize(
    "data",
    [
        [1.5, 2, None, 4],
        (1.5, 2.0, np.nan, 4.0),
        [Decimal("1.5"), Decimal(2), None, 4],
        np.array([1.5, 0, 2, 0, np.nan, 0, 4])[::2],
        np.array([1.5, 2, np.nan, 4], ">f8"),
        np.ma.array([1.5, 2, 99, 4], mask=[0, 0, 1, 0]),
        pd.Series([1.5, 2, pd.NA, 4], index=["a", "a", "b", "a"]),
        pd.Series([Decimal("1.5"), Decimal(2), None, Decimal(4)], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pd.DataFrame({"only": [1.5, 2, None, 4]}),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_container_gives_the_same_fit(data):
    assert_same_fit(GAUSSIAN.fit(data), GAUSSIAN.fit(np.array([1.5, 2, 4])), tolerance=1e-14)
    assert GAUSSIAN.fit(data).n_dropped == 1


@pytest.mark.parametrize("dtype", [bool, "boolean", "bool[pyarrow]", object, "category"])
def test_booleans_are_outcomes(dtype):
    assert BERNOULLI.fit(pd.Series([True, False, True], dtype=dtype)).posterior == dist.Beta(3, 2)


@pytest.mark.parametrize("dtype", TEXT, ids=str)
@pytest.mark.parametrize("repeats", [1, 70_000])
def test_every_text_dtype_gives_the_same_fit(dtype, repeats):
    y = pd.Series(["yes", "no", None, "yes"] * repeats, dtype=dtype)
    assert bk.BetaBernoulli("yes").fit(y).posterior == dist.Beta(1 + 2 * repeats, 1 + repeats)
    fit = LABELS.fit(y)
    assert (fit.posterior.alpha.tolist(), list(fit.categories)) == ([1 + repeats, 1 + 2 * repeats], ["no", "yes"])
    assert fit.n_dropped == repeats


def test_the_input_is_not_changed():
    data = bk.datasets.penguins()
    fit = GAUSSIAN.fit(data, "body_mass_g", by=["sex", data.year > 2007], weights=np.ones(344))
    pd.testing.assert_frame_equal(data, bk.datasets.penguins())
    y = np.arange(5.0)
    GAUSSIAN.fit(y)
    assert y.flags.writeable
    assert fit.n == 342


@pytest.mark.parametrize(
    ("model", "values", "columns", "message"),
    [
        (GAUSSIAN, [1, np.inf, 2], {}, "value inf in row 'b'.*finite"),
        (GAUSSIAN, [1, -np.inf, 2], {"by": "key"}, "value -inf in row 'b'.*finite"),
        (GAUSSIAN, ["1.5", "n/a", "2"], {}, "value 'n/a' in row 'b'.*to_numeric"),
        (GAUSSIAN, [1.0, "2", 3.0], {}, "value '2' in row 'b'"),
        (GAUSSIAN, pd.to_timedelta([None, 1, 2], unit="s"), {}, "row 'b'.*total_seconds"),
        (GAUSSIAN, pd.to_datetime([None, "2020-01-01", None]), {}, "row 'b'.*date"),
        (GAUSSIAN, [1, 1e200, -1e200], {}, "overflow"),
        (BERNOULLI, [None, "yes", "no"], {}, "value 'yes' in row 'b'.*success="),
        (BERNOULLI, [1, 2, 0], {}, "value 2 in row 'b'.*trials="),
        (BERNOULLI, [1, 0.5, 0], {"by": "key"}, "value 0.5 in row 'b'"),
        (BERNOULLI, [1, -1, 0], {"trials": 5}, "value -1 in row 'b'.*whole"),
        (BERNOULLI, [1, 1.5, 0], {"trials": 5}, "value 1.5 in row 'b'.*whole"),
        (BERNOULLI, [1, 6, 0], {"trials": 5}, "value 6 in row 'b'.*5 trials"),
        (bk.BetaBernoulli("yes"), ["yes", "Yes ", "no"], {}, "value 'Yes ' in row 'b'"),
        (bk.BetaBernoulli("yes"), ["yes", " ", "no"], {}, "value ' ' in row 'b'"),
        (bk.BetaBernoulli("yes"), ["y", "n", "n"], {}, "not among the labels"),
        (bk.DirichletMultinomial(["x", "z"]), ["x", "w", "z"], {}, "value 'w' in row 'b'.*categories="),
        (LABELS, [1, "1", 2], {}, "both 1 and the text '1'"),
        (LABELS, ["x", ["z"], "x"], {}, "row 'b'.*single value"),
    ],
)
def test_a_bad_response_is_named(model, values, columns, message):
    data = pd.DataFrame({"reply": values, "key": 0}).set_axis(["a", "b", "c"])
    with pytest.raises(bk.DataError, match=f"'reply'.*{message}|{message}.*'reply'"):
        model.fit(data, "reply", **columns)


@pytest.mark.parametrize("bad", [-1, 0.5, np.inf, 1e17])
def test_a_bad_weight_is_named(bad):
    with pytest.raises(bk.DataError, match=r"'w' has the value .* in row 1: weights"):
        GAUSSIAN.fit({"y": [1, 2, 3], "w": [1, bad, 1]}, "y", weights="w")


def test_the_first_bad_row_of_a_long_column_is_named():
    y = np.zeros(600_000)
    y[[100, 290_000, 310_000]] = np.nan, np.inf, np.inf
    with pytest.raises(bk.DataError, match="row 290000:"):
        GAUSSIAN.fit(y)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["body_mass"], {}, "no column 'body_mass'. Did you mean 'body_mass_g'"),
        (["year"], {"by": "Species"}, "Did you mean 'species'"),
        (["year"], {"by": "year"}, "used once"),
        (["year"], {"weight": "year"}, "takes no weight=.*'weights'"),
        (["year"], {"weights": [1, 2]}, "one value for each of the 344 rows"),
        (["year"], {"weights": pd.Series(1, range(1, 345))}, "different indexes"),
        (["year"], {"missing": "ignore"}, "'drop' or 'raise'"),
        ([], {}, "Name the column"),
        ([], {"by": "sex"}, "Name the column"),
        ([["year", "body_mass_g"]], {}, "fits one column.*MultivariateGaussian"),
    ],
)
def test_a_bad_argument_is_named(arguments, options, message):
    with pytest.raises(bk.BayeskitError, match=message):
        GAUSSIAN.fit(bk.datasets.penguins(), *arguments, **options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GAUSSIAN.fit("penguins.csv", "y"), "Read a file with pandas"),
        (lambda: GAUSSIAN.fit(pd.DataFrame([[1, 2]], columns=["y", "y"]), "y"), "2 columns named 'y'"),
        (lambda: bk.MultivariateGaussian().fit([[1, 2], [3]]), "differs in length"),
        (lambda: bk.MultivariateGaussian().fit([1, 2]), "list of columns"),
        (lambda: bk.BetaBernoulli(prior=dist.Normal()), "outside 0 to 1.*Truncated.*distributions.Beta"),
        (lambda: bk.BetaBernoulli(prior=dist.Beta([1, 2], 1)), "share one prior"),
        (lambda: bk.BetaBernoulli(dist.Beta(1, 1)), "prior="),
        (lambda: bk.GaussianKnownVariance().fit([1.0]), "variance once"),
        (lambda: bk.GaussianKnownVariance(1).fit([1.0], variance=[2]), "variance once"),
        (lambda: bk.GaussianKnownVariance().fit([1.0], variance=[0]), "variance must be"),
        (lambda: bk.DirichletMultinomial("abc"), "list of labels"),
        (lambda: bk.DirichletMultinomial(prior=dist.Dirichlet([1, 1, 1])).fit(["a", "b"]), "3 components.*have 2"),
        (lambda: bk.MultivariateGaussianKnownCovariance(np.eye(3)).fit([[1, 2]]), "3 components.*have 2"),
    ],
)
def test_a_bad_model_or_container_is_named(make, message):
    with pytest.raises(bk.BayeskitError, match=message):
        make()


def test_a_success_label_does_not_match_another_kind_of_value():
    fit = bk.BetaBernoulli("yes").fit(["yes", "no"])
    for later in ([True], [1, 0]):
        with pytest.raises(bk.DataError, match="not among the labels"):
            fit.update(later)
    day = datetime.date(2020, 1, 1)
    assert bk.BetaBernoulli(day).fit([day] * 3).posterior == dist.Beta(4, 1)
    assert LABELS.fit([day]).predictive().pmf(day) == 1


def test_derived_values_are_not_later_read_from_the_column_they_came_from():
    data = pd.DataFrame({"y": [1.0, 2], "se": [0.1, 0.2], "year": [2001, 2002]})
    with pytest.raises(bk.DataError, match="variance="):
        bk.GaussianKnownVariance().fit(data.y, variance=data.se**2).update(data)
    with pytest.raises(bk.DataError, match="by="):
        GAUSSIAN.fit(data.y, by=data.year // 10).update(data)
    with pytest.raises(bk.DataError, match="this Series is 'year'"):
        GAUSSIAN.fit(data.se).update(data.year)


def test_a_labelled_matrix_in_another_order_is_refused():
    data = bk.datasets.penguins()[["year", "body_mass_g"]]
    with pytest.raises(bk.DataError, match="in the order 'year', 'body_mass_g'"):
        bk.MultivariateGaussianKnownCovariance(data.cov()).fit(data, ["body_mass_g", "year"])


def test_a_labelled_prior_declares_the_categories():
    earlier = bk.DirichletMultinomial(["z", "a"]).fit(["z", "z"])
    assert bk.DirichletMultinomial(prior=earlier.posterior).fit(["a"]).posterior.alpha.tolist() == [3, 2]


@pytest.mark.parametrize("dtype", [bool, "int8", "int64", "uint8", "float32", "boolean", "Int64", object])
def test_outcomes_of_any_dtype_have_the_same_predictive(dtype):
    rows = pd.DataFrame({"won": [1, 0, 1, 1]}).astype(dtype)
    fit = bk.BetaBernoulli().fit(rows, "won")
    assert np.exp(fit.log_predictive(rows)).tolist() == pytest.approx([2 / 3, 1 / 3, 2 / 3, 2 / 3])


def test_a_wide_frame_is_read_as_its_columns_are():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 12)), [f"r{i}" for i in range(40)]).add_prefix("x")
    frame, names = (
        frame.assign(x3=frame["x3"].round().astype(int), x5=frame["x5"].mask(frame["x0"] > 1)),
        list(frame)[::-1],
    )
    fit = bk.MultivariateGaussian().fit(frame, names)
    np.testing.assert_allclose(fit.mle()["covariance"], frame[names].dropna().cov(ddof=0), atol=1e-12)
    frame.loc["r7", "x2"] = np.inf
    with pytest.raises(bk.DataError, match=r"'x2' has the value inf in row 'r7' \(position 7\)"):
        bk.MultivariateGaussian().fit(frame, names)


@pytest.mark.parametrize("n_rows", [4, 3000])
@pytest.mark.parametrize("dtype", [int, float, "Int64"])
@pytest.mark.parametrize(("model", "y"), [(bk.GammaPoisson(), "sales"), (bk.LinearRegression(), "sales ~ 1")])
def test_a_row_of_totals_is_refused(n_rows, dtype, model, y):
    sales = np.random.default_rng(0).poisson(9, n_rows)
    sheet = pd.DataFrame({"shop": ["north"] * n_rows + ["Grand Total:"], "sales": [*sales, sales.sum()]})
    sheet = sheet.astype({"sales": dtype})
    for rows in (sheet, sheet.set_index("shop")):
        with pytest.raises(bk.DataError, match="holds the totals"):
            model.fit(rows, y)
    assert model.fit(sheet.assign(shop="north"), y).n == n_rows + 1
    assert model.fit(sheet.assign(sales=[*sales, 3 * sales.sum()]), y).n == n_rows + 1
