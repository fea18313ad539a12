"""What spreadsheets and forms bring: totals, look-alike labels and tick boxes."""

import io

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.probability import JointTable

FLAT, POISSON = bk.BetaBernoulli(prior=dist.Beta(1, 1)), bk.GammaPoisson()
SHOPS = ["north,25,400", "south,45,600", "east,20,400"]
ENGINES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.table,
    "reader": lambda frame: pa.table(frame).to_reader(2),
    "data set": lambda frame: pyarrow.dataset.dataset(pa.table(frame)),
    "duckdb": lambda frame: duckdb.connect().from_arrow(pa.table(frame)),
    "chunks": lambda frame: (frame[start : start + 2] for start in range(0, len(frame), 2)),
}
every_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)


def sheet(*lines):
    return pd.read_csv(io.StringIO("\n".join(["shop,sales,visits", *lines])))


@every_engine
@pytest.mark.parametrize(
    "lines",
    [["Total,90,1400", *SHOPS], [*SHOPS, "All,90,1400"], [*SHOPS, "Grand total:,90,1400", "Source: the tills,,"]],
    ids=["first", "last", "before a footnote"],
)
def test_a_total_is_refused_wherever_it_stands(engine, lines):
    with pytest.raises(bk.DataError, match=r"holds the totals.*Leave it out.*another label"):
        FLAT.fit(engine(sheet(*lines)), "sales", trials="visits")


@every_engine
@pytest.mark.parametrize(
    ("lines", "alpha"),
    [
        ([*SHOPS, "Total knee replacement,90,1400"], 181),
        ([*SHOPS, "All,90,1000"], 181),
        (["All,25,400", "All,45,600", "All,70,1000"], 141),
        (["north,1,1", "south,0,0", "All,1,1"], 3),
    ],
    ids=["part of a label", "trials that are no sum", "many such labels", "zeros and ones"],
)
def test_other_rows_are_fitted(engine, lines, alpha):
    assert FLAT.fit(engine(sheet(*lines)), "sales", trials="visits").posterior.alpha == alpha


@pytest.mark.parametrize(
    "read",
    [
        lambda rows: POISSON.fit(rows.set_index("shop").sales),
        lambda rows: POISSON.fit(rows.sales.to_numpy(), by=rows.shop.to_numpy()),
        lambda rows: POISSON.fit(rows[:2], "sales").update(rows),
        lambda rows: POISSON.fit(rows.astype({"sales": object, "shop": "category"}), "sales"),
        lambda rows: bk.DirichletMultinomial().fit(rows, "shop", weights="visits"),
        lambda rows: bk.LinearRegression().fit(rows, "log(sales) ~ visits"),
        lambda rows: bk.search(rows, "sales", ["visits"]),
        lambda rows: bk.bayes_factors.regression(rows, "sales ~ visits"),
        lambda rows: bk.bayes_factors.ttest(rows.set_index("shop").sales),
    ],
)
def test_every_reader_of_rows_refuses_a_total(read):
    with pytest.raises(bk.DataError, match="holds the totals"):
        read(sheet(*SHOPS, "Total,90,1400"))


@every_engine
def test_a_column_of_totals_is_no_category(engine):
    votes = pd.DataFrame({"red": [3, 5, 1], "blue": [4, 4, 2], "Total": [7, 9, 3]})
    model = bk.DirichletMultinomial()
    with pytest.raises(bk.DataError, match="column 'Total' holds the totals"):
        model.fit(engine(votes), list(votes))
    assert model.fit(engine(votes), ["red", "blue"], trials="Total").statistic.counts.tolist() == [9, 10]
    assert model.fit(engine(votes.assign(Total=1)), list(votes)).statistic.counts.tolist() == [9, 10, 3]


@pytest.mark.parametrize("read", [bk.bayes_factors.contingency, JointTable.from_counts])
def test_margins_are_refused_by_their_sums(read):
    table = pd.DataFrame([[30, 12, 42], [14, 28, 42], [44, 40, 84]], ["a", "b", "Total"], ["no", "yes", "Sum"])
    for margins in (table, table[:2], table[["no", "yes"]], table.iloc[::-1, ::-1]):
        with pytest.raises(bk.DataError, match="margins would count twice"):
            read(margins)
    with pytest.raises(bk.DataError, match="margins would count twice"):
        bk.bayes_factors.contingency(pl.from_pandas(table[:2]))
    read(pd.DataFrame([[9, 2, 1], [3, 8, 2], [1, 4, 7]], *[["None", "Some", "All"]] * 2))


def test_look_alike_ids_are_judged_as_a_whole():
    data = pd.DataFrame({"id": ["kQ7", "Kq7", *map("u{}".format, range(3000))], "y": 2})
    for fit in (
        POISSON.fit(data, "y", by="id"),
        POISSON.fit([data[:2], data[2:500], data[500:]], "y", by="id"),
        POISSON.fit(data[2:], "y", by="id").update(data[:2]),
    ):
        assert len(fit.predict(data[:2])) == 2
        assert len(fit.update(data[:2]).groups) == 3002


@pytest.mark.parametrize(
    ("model", "y", "by"),
    [(POISSON, "y", "sex"), (bk.DirichletMultinomial(), "sex", None), (bk.LinearRegression(), "y ~ sex", None)],
)
def test_labels_that_were_fitted_are_never_refused(model, y, by, tmp_path):
    data = pd.DataFrame({"y": [1, 4, 2, 8, 5, 7], "sex": ["Male", "male"] * 3})
    declared = model.fit(data.astype({"sex": "category"}), y, by=by)
    declared.save(tmp_path / "fit.json")
    other = model.fit(data.assign(sex=["Male", "Female"] * 3), y, by=by)
    for fit in (declared, bk.load(tmp_path / "fit.json")):
        assert len(fit.log_predictive(data)) == 6
        later = fit.update(data).update(data.assign(sex="Other"))
        assert other.merge(later).n == later.merge(other).n == 24
        with pytest.raises(bk.DataError, match="may be one label"):
            later.update(data.assign(sex="MALE"))


def test_look_alike_labels_are_refused_where_a_formula_compares_them():
    data = pd.DataFrame({"y": [1, 4, 2, 8], "sex": ["male", "female", "Male", "female"]})
    for rows in (data, [data[:2], data[2:]]):
        with pytest.raises(bk.DataError, match="may be one label"):
            bk.LinearRegression().fit(rows, "y ~ I(sex == 'male')")


@every_engine
@pytest.mark.parametrize(
    ("model", "tick"),
    [(bk.BetaBernoulli("Tea"), "Tea"), (bk.DirichletMultinomial(), "Tea"), (FLAT, 1), (FLAT, True)],
)
def test_a_tick_box_is_refused(engine, model, tick):
    with pytest.raises(bk.DataError, match=r"one value in 4 rows and is blank in 6.*fillna.*dropna"):
        model.fit(engine(pd.DataFrame({"tea": [tick] * 4 + [None] * 6})), "tea")


def test_gaps_among_outcomes_are_no_tick_box():
    model, ticks = bk.BetaBernoulli("Tea"), pd.Series(["Tea"] * 40 + [None] * 60, name="tea")
    assert model.fit(ticks.fillna("no")).mle()["p"] == 0.4
    assert model.fit(ticks.astype(pd.CategoricalDtype(["Tea", "no"]))).n == 40
    assert model.fit(["Tea"] * 400 + [None] * 3).n == 400
    assert model.fit([ticks.to_frame(), pd.DataFrame({"tea": ["no"]})], "tea").n == 41
    assert model.fit(["Tea", "no"]).update(ticks).n == 42
    assert model.fit(["Tea"] * 8, weights=[1, np.nan] * 4).n == 4
    with pytest.raises(bk.DataError, match="tick box"):
        model.fit(["Tea", None], weights=[40, 60])


def test_series_are_paired_by_label():
    before = pd.Series([3.0, 9, 14, 22, 31], index=list("vwxyz"))
    after = before + np.array([1, 1.2, 0.7, 1.4, 0.9])
    for test in (bk.bayes_factors.correlation, lambda x, y: bk.bayes_factors.ttest(x, y, paired=True)):
        expected = test(after.to_numpy(), before.to_numpy()).log_bf10
        assert test(after[::-1], before).log_bf10 == pytest.approx(expected)
        assert test(after.reset_index(drop=True), before).log_bf10 == expected
        assert test(after[1:], before[:-1]).log_bf10 == test(after[1:].tolist(), before[:-1].tolist()).log_bf10
        with pytest.raises(bk.DataError, match=r"x.align\(y\)"):
            test(after.drop("w"), before.drop("y"))
    shares = pd.Series([0.5, 0.5, 0, 0, 0], before.index)
    assert dist.Finite(before, shares[::-1]).mean() == 6
    with pytest.raises(bk.DataError, match="different indexes"):
        POISSON.fit(np.arange(5), by=before > 10, exposure=after[::-1])


def test_only_an_integer_names_a_numbered_column():
    data = pd.DataFrame(np.random.default_rng(0).integers(2, 9, (20, 4)))
    model = bk.GaussianKnownVariance(prior=dist.Normal(0, 1e6))
    for one in (1.0, np.float32(1)):
        assert model.fit(data, 0, variance=one).posterior.sigma == pytest.approx(20**-0.5)
    assert model.fit(data, 0, variance=1).posterior.sigma == pytest.approx((1 / data[1]).sum() ** -0.5)
    assert bk.GammaExponential().fit(data, 0, observed=True).mle()["rate"] == pytest.approx(1 / data[0].mean())
    assert bk.MultivariateGaussian().fit(data.to_numpy(), weights=2.0).n == 40


def test_a_batch_of_blank_labels_is_counted():
    batches = [pd.DataFrame({"y": labels}, dtype=object) for labels in (["a", "b"], [None, None])]
    assert bk.DirichletMultinomial().fit(batches, "y").n_dropped == 2


def test_estimators_read_sheets_as_fits_do():
    rows = sheet(*SHOPS, "Total,90,1400").set_index("shop")
    with pytest.raises(bk.DataError, match="holds the totals"):
        bk.estimators.multinomial_mle(rows.sales)
    hits, tries = pd.Series({"a": 1, "b": None, "c": 30}), pd.Series({"b": 10, "c": 60, "a": 2})
    assert bk.estimators.binomial_mle(hits, tries) == 0.5


@pytest.mark.parametrize(("first", "columns"), [("a", {"exposure": "days"}), ("All", {})])
def test_a_total_beside_a_shared_exposure_or_a_like_label(first, columns):
    rows = pd.DataFrame({"kind": [first, "b", "c", "Total"], "calls": [3, 5, 9, 17], "days": 7})
    with pytest.raises(bk.DataError, match="'Total'"):
        bk.GammaPoisson().fit(rows, "calls", **columns)
