"""Groups, against pandas' own group-by."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import assert_same_fit

MODEL = bk.GaussianKnownVariance(1, prior=dist.Normal(0, 10))
DAYS = pd.date_range("2024-03-30", periods=3)
KEYS = {
    "from zero": pd.Series([0, 2, 5]),
    "years": pd.Series([2007, 2008, 2020], dtype="int16"),
    "negative": pd.Series([-128, 0, 127], dtype="int8"),
    "sparse ids": pd.Series([-(2**63), 2**62, 2**62 + 1]),
    "unsigned ids": pd.Series([1, 2**64 - 2, 2**64 - 1], dtype="uint64"),
    "nullable ids": pd.Series([2**60, 2**60 + 1, None], dtype="Int64"),
    "arrow ids": pd.Series([2**60, 2**60 + 1, None], dtype="int64[pyarrow]"),
    "floats": pd.Series([-0.5, 1.5, np.nan]),
    "booleans": pd.Series([False, True]),
    "nullable booleans": pd.Series([False, True, None], dtype="boolean"),
    "text": pd.Series(["a", "b", None]),
    "objects": pd.Series(["a", "b", None], dtype=object),
    "arrow text": pd.Series(["a", "b", None], dtype=pd.ArrowDtype(pa.string())),
    "categorical": pd.Series(pd.Categorical(["a", "b", None], categories=["unused", "b", "a"])),
    "ordered": pd.Series(pd.Categorical(["low", "high", None], categories=["low", "mid", "high"], ordered=True)),
    "timestamps": pd.Series([*DAYS[:2], pd.NaT]),
    "zoned": pd.Series(DAYS.tz_localize("Europe/Paris")),
    "dates": pd.Series([datetime.date(2024, 1, 1), datetime.date(2024, 1, 2), None]),
    "periods": pd.Series(DAYS.to_period("D")),
    "bins": pd.cut(pd.Series([1, 5, 9]), [0, 2, 6, 10]),
}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("n_rows", [30, 270_000])
def test_each_key_finds_its_rows(kind, n_rows):
    keys = KEYS[kind]
    codes = np.random.default_rng(0).permutation(np.arange(n_rows) % len(keys))
    data = pd.DataFrame({"key": keys.take(codes).reset_index(drop=True), "y": 10.0 * codes})
    fit = MODEL.fit(data, "y", by="key")
    assert fit.groups.name == "key"
    assert fit.mle()["mean"].tolist() == [10 * i for i in range(len(keys))]
    assert (
        [fit[key].mle()["mean"] for key in keys]
        == [fit[key].mle()["mean"] for key in fit]
        == fit.mle()["mean"].tolist()
    )
    np.testing.assert_allclose(fit.predict(data[:30])["mean"], data.y[:30], atol=0.1)
    assert_same_fit(MODEL.fit(data[codes == 1], "y", by="key").update(data[codes != 1]), fit)


@pytest.mark.parametrize("sizes", [(3, 4), (50, 60, 70), (5000,) * 6])
def test_several_keys_agree_with_pandas(sizes):
    rng, by = np.random.default_rng(0), [f"key{i}" for i in range(len(sizes))]
    data = pd.DataFrame({name: rng.integers(size, size=3000) for name, size in zip(by, sizes, strict=True)})
    data = data.assign(y=rng.normal(size=3000), key0=data.key0.astype(str).mask(data.key0 == 1))
    expected, fit = data.groupby(by, dropna=False).y.mean(), MODEL.fit(data, "y", by=by)
    pd.testing.assert_frame_equal(fit.groups.to_frame(index=False), expected.index.to_frame(index=False))
    np.testing.assert_allclose(fit.mle()["mean"], expected)
    assert fit[expected.index[-1]].mle()["mean"] == pytest.approx(expected.iloc[-1])
    assert_same_fit(MODEL.fit(data[:1000], "y", by=by).update(data[1000:]), fit)


def test_integer_keys_that_a_missing_value_turned_into_floats_still_match():
    fit = MODEL.fit({"y": [1, 2], "id": [7, 2**60 + 1]}, "y", by="id").update({"y": [3, 4, 5], "id": [7.0, 8.0, None]})
    assert fit.groups.tolist() == [7, 8, 2**60 + 1, pd.NA]
    assert fit[7].n == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [([1], ["1"]), (DAYS[:1], ["2024-03-31"]), ([True], [1]), (DAYS[:1], DAYS[1:2].tz_localize("UTC"))],
)
def test_keys_that_change_kind_are_refused(first, second):
    with pytest.raises(bk.DataError, match=r"'id' held .* and now holds"):
        MODEL.fit({"y": [1], "id": first}, "y", by="id").update({"y": [1], "id": second})


def test_keys_may_be_values_or_index_levels():
    data = bk.datasets.penguins()
    expected = MODEL.fit(data, "year", by="sex")
    assert_same_fit(MODEL.fit(data.year, by=data.sex), expected)
    assert_same_fit(MODEL.fit(data.set_index("sex"), "year", by="sex"), expected)
    assert MODEL.fit([1, 2, 3], by=["a", "b", "a"]).update([5], by=["b"]).mle()["mean"].tolist() == [2, 3.5]


def test_large_ids_never_merge():
    fit = MODEL.fit({"y": [1, 2, 3], "id": [2**60 + 1, 2**60 + 2, None]}, "y", by="id")
    assert fit.update({"y": [1], "id": [1.5]}).groups[:3].tolist() == [1.5, 2**60 + 1, 2**60 + 2]
    with pytest.raises(bk.DataError, match="lost digits"):
        fit.update({"y": [1], "id": [2.0**60]})


def test_bins_that_overlap_are_groups_of_their_own():
    first, second = (MODEL.fit([1, 2], by=pd.cut(edges, 2)) for edges in ([1, 5], [2, 7]))
    assert len(first.merge(second).groups) == 4


def test_an_unknown_key_is_named():
    fit = MODEL.fit(bk.datasets.penguins(), "year", by=["species", "island"])
    assert ("Adelie", "Dream") in fit
    assert len(fit.predict(fit.groups)) == 5
    assert len(fit.predict({"species": "Adelie", "island": "Dream"})) == 1
    with pytest.raises(KeyError, match="no group"):
        fit["Gentoo", "Dream"]
    with pytest.raises(bk.DataError, match="one value for each of"):
        fit["Gentoo"]
    with pytest.raises(bk.DataError, match="'island' has the value 'Oz' in row 1"):
        fit.predict({"species": ["Adelie"] * 2, "island": ["Dream", "Oz"]})


def test_dropped_rows_stay_with_their_group():
    fit = MODEL.fit({"y": [1, None, None], "key": list("aab")}, "y", by="key")
    assert list(fit) == ["a"]
    later = fit.update({"y": [2], "key": ["b"]})
    assert (later.n_dropped, later["a"].n_dropped, later["b"].n_dropped) == (2, 1, 1)


@pytest.mark.parametrize("twin", ["Mâle ", "mâle", "Ma\u0302le", "Mâle.", "\xa0Mâle", "\uff2dâle"])
def test_two_spellings_of_a_label_are_refused_unless_declared(twin):
    data = pd.DataFrame({"sex": ["Mâle", twin, "F"] * 4, "y": np.arange(12.0) ** 2})
    for fit in (
        lambda rows: bk.GaussianUnknownVariance().fit(rows, "y", by="sex"),
        lambda rows: bk.DirichletMultinomial().fit(rows, "sex"),
        lambda rows: bk.LinearRegression().fit(rows, "y ~ sex"),
    ):
        with pytest.raises(bk.DataError, match=r"'sex' holds both .* may be one label"):
            fit(data)
        assert fit(data.astype({"sex": "category"})).n == 12


def test_short_codes_may_differ_in_case_alone():
    assert bk.DirichletMultinomial().fit(["AA", "Aa", "aa"]).categories.tolist() == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    ("model", "y", "by"),
    [
        (bk.GammaPoisson(), "y", "sex"),
        (bk.DirichletMultinomial(), "sex", None),
        (bk.LinearRegression(), "y ~ sex", None),
    ],
)
def test_look_alike_labels_are_refused_across_batches_unless_declared(model, y, by):
    first, second = (pd.DataFrame({"y": [1, 4, 2, 8], "sex": [male, "Female"] * 2}) for male in ("Male", "male "))
    for join in (
        lambda: model.fit([first, second], y, by=by),
        lambda: model.fit(first, y, by=by).update(second),
        lambda: model.fit(first, y, by=by).merge(model.fit(second, y, by=by)),
    ):
        with pytest.raises(bk.DataError, match="may be one label"):
            join()
    first, second = (frame.astype({"sex": "category"}) for frame in (first, second))
    assert model.fit(first, y, by=by).update(second).n == 8
