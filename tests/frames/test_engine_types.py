"""Types that change on their way through Arrow, and scans that end early."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bayeskit as bk
from bayeskit.frames.engines import local
from tests.families import assert_same_fit

COUNTS = bk.GammaPoisson()


def fit_by(key):
    return COUNTS.fit(pa.table({"key": key, "y": np.arange(len(key))}), "y", by="key")


@pytest.mark.parametrize(
    "entries",
    [
        pa.array([1.5, np.nan, 2.5, None]),
        pa.array(["a", None, "b", "a"]),
        pa.array([2**60, None, 2**60 + 1, 7]),
        pa.array([True, None, False, True]),
        pa.array([Decimal("1.1"), None, Decimal("2.2"), Decimal("3.3")]),
        pa.array([dt.date(2025, 1, 2), None, dt.date(2025, 1, 3), None]),
        pa.array([None] * 4, pa.string()),
    ],
    ids=lambda entries: str(entries.type),
)
def test_a_dictionary_gives_the_groups_of_its_values(entries):
    codes = pa.array([0, 1, 2, None, 3, 0], pa.uint8())
    chunks = [pa.DictionaryArray.from_arrays(codes, values) for values in (entries, entries[::-1])]
    plain = pa.chunked_array([chunk.dictionary.take(codes) for chunk in chunks])
    found, expected = fit_by(pa.chunked_array(chunks)), fit_by(plain)
    pd.testing.assert_frame_equal(found.summary(), expected.summary())


def test_a_dictionary_of_responses_drops_its_gaps():
    column = pa.array(["a", None, "b", "a"]).dictionary_encode(null_encoding="encode")
    fit = bk.DirichletMultinomial().fit(column)
    assert (fit.categories.tolist(), fit.n, fit.n_dropped) == (["a", "b"], 3, 1)
    assert COUNTS.fit(pa.array([1.0, np.nan, 3.0]).dictionary_encode()).mle()["rate"] == 2


def test_bins_come_through_arrow():
    data = pd.DataFrame({"key": pd.cut([7, 1, 20, 3], [0, 5, 10]), "y": [1, 2, 3, 4]})
    assert_same_fit(COUNTS.fit(pa.table(data), "y", by="key"), COUNTS.fit(data, "y", by="key"))


def test_a_dictionary_of_calendar_intervals_is_refused():
    months = pa.array([(1, 0, 0)], pa.month_day_nano_interval())
    with pytest.raises(bk.DataError, match="calendar interval"):
        fit_by(pa.DictionaryArray.from_arrays([0, 0], months))


@pytest.mark.parametrize("kind", ["UHUGEINT", "BIGNUM"])
def test_duckdb_wide_integers_stay_exact(kind):
    values = [1, 2**128 - 2, 2**128 - 1]
    rows = duckdb.connect().sql(f"select unnest({[*map(str, values)]} || [null])::{kind} as k, 1 as y")
    assert COUNTS.fit(rows, "y", by="k").groups.dropna().tolist() == values
    assert bk.GaussianUnknownVariance().fit(rows, "k").mle()["mean"] == pytest.approx(sum(values) / 3)


def test_a_duckdb_enum_keeps_its_order():
    rows = duckdb.connect().sql(
        "select unnest(['high', 'low', 'mid', 'low', 'high'])::ENUM('low', 'mid', 'high', 'top') as k,"
        " unnest([9, 1, 4, 2, 7]) as y"
    )
    assert COUNTS.fit(rows, "y", by="k").groups.tolist() == ["low", "mid", "high"]
    for model, y in ((bk.DirichletMultinomial(), "k"), (bk.LinearRegression(), "y ~ k")):
        assert_same_fit(model.fit(rows, y), model.fit(rows.df(), y))


def test_a_polars_scan_that_fails_is_an_error(monkeypatch):
    monkeypatch.setattr(local, "BATCH", 8)
    rows = pl.LazyFrame({"y": ["1"] * 100 + ["x"]}).cast(pl.Int64)
    with pytest.raises(pl.exceptions.InvalidOperationError):
        COUNTS.fit(rows, "y")


def test_other_use_of_a_duckdb_connection_cannot_cut_a_scan_short():
    connection, n = duckdb.connect(), 3_000_000
    batches = local.DuckDB(connection.sql(f"select range as y from range({n})")).batches(["y"])
    first = next(batches)
    with pytest.raises(duckdb.Error):
        connection.sql("select 1").fetchall()
    assert len(first) + sum(map(len, batches)) == n
