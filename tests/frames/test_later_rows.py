"""Keys and weights, where later rows come from another export than the first."""

import datetime
import itertools
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bayeskit as bk

POISSON = bk.GammaPoisson()
DAYS = pd.to_datetime(["2025-02-07", "2025-07-02", "2025-08-01"])
PRICES = ["4.99", "7.49", "9.99"]
DECIMALS = pd.Series(map(Decimal, PRICES))
# The same three keys, in each of the types that they may come in.
FORMS = {
    "prices": [
        pd.Series(map(float, PRICES)),
        DECIMALS,
        DECIMALS.astype(pd.ArrowDtype(pa.decimal128(6, 3))),
        *(pd.Series(np.float32(PRICES), dtype=x) for x in ("float32", "Float32", "float[pyarrow]", "category")),
    ],
    "ids": [pd.Series([7, 8, 2**60 + 1]), pd.Series(map(Decimal, [7, 8, 2**60 + 1]))],
    "days": [
        *(pd.Series(DAYS.as_unit(unit)) for unit in ("s", "ns")),
        pd.Series(DAYS.date),
        pd.Series(DAYS.date, dtype="date32[pyarrow]"),
        pd.Series(pd.Categorical(DAYS.date, ordered=True)),
        pd.Series(DAYS.to_pydatetime(), dtype=object),
    ],
    "instants": [
        pd.Series(DAYS.tz_localize("UTC")),
        pd.Series(DAYS.tz_localize("UTC").tz_convert("Europe/Paris")),
        pd.Series([datetime.datetime.fromisoformat(x.isoformat()) for x in DAYS.tz_localize("UTC").tz_convert("CET")]),
    ],
}
READERS = [(POISSON, "y", "key"), (bk.DirichletMultinomial(), "key", None), (bk.LinearRegression(), "y ~ C(key)", None)]
every_reader = pytest.mark.parametrize(("model", "y", "by"), READERS, ids=["keys", "labels", "levels"])


def rows(keys):
    return pd.DataFrame({"key": keys}).iloc[np.arange(len(keys)).repeat(2)].assign(y=lambda x: np.arange(len(x)) ** 2)


def levels(fit):
    if fit.roles.design is not None:
        return fit.roles.design.factors[0].levels.tolist()
    return (fit.categories if fit.groups is None else fit.groups).tolist()


@every_reader
@pytest.mark.parametrize("kind", FORMS)
def test_keys_of_another_type_join_their_groups(kind, model, y, by, tmp_path):
    keys = FORMS[kind][0]
    expected = model.fit(pd.concat([rows(keys[:2]), rows(keys[1:])]), y, by=by).log_evidence
    for first, second in itertools.permutations(FORMS[kind], 2):
        early, late = (
            rows(x.cat.remove_unused_categories() if x.dtype == "category" else x) for x in (first[:2], second[1:])
        )
        fit = model.fit(early, y, by=by).update(late)
        assert (len(levels(fit)), fit.log_evidence) == (3, pytest.approx(expected)), (first, second)
        assert fit.log_predictive(rows(first)).tolist() == fit.log_predictive(rows(second)).tolist()
        if by:
            assert [fit[key].n for key in (*first.to_numpy(), *second.to_numpy())] == [2, 4, 2] * 2
    fit.save(tmp_path / "fit.json")
    assert len(levels(bk.load(tmp_path / "fit.json").merge(model.fit(rows(keys), y, by=by)))) == 3


@pytest.mark.parametrize("keys", [[7.49, Decimal("7.49")], [DAYS[0], DAYS[0].date()]])
def test_one_key_in_two_types_is_one_group(keys):
    assert len(POISSON.fit(rows(pd.Series(keys, dtype=object)), "y", by="key").groups) == 1


@every_reader
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (DAYS, ["02/07/2025"]),
        (DAYS.to_period("D"), ["02/07/2025"]),
        (DAYS.to_period("M"), ["2025-08", "2025-09"]),
        (DAYS.to_period("M"), DAYS),
        (DAYS.to_period("M"), DAYS.to_period("D")),
        (DAYS, DAYS.tz_localize("UTC")),
        (DAYS - DAYS[0], ["0"]),
        ([b"a", b"b"], ["a", "c"]),
        ([uuid.UUID(int=1), uuid.UUID(int=2)], [str(uuid.UUID(int=1))]),
        (pd.interval_range(0, 2), ["(0, 1]"]),
    ],
)
def test_keys_of_another_kind_are_refused(first, second, model, y, by):
    for early, late in itertools.permutations([rows(first), rows(second)]):
        with pytest.raises(bk.DataError, match=r"held .* and now holds .* same type"):
            model.fit(early, y, by=by).update(late)
        with pytest.raises(bk.DataError):
            model.fit(early, y, by=by).log_predictive(late)


def test_text_finds_a_date_only_where_it_has_one_meaning():
    for keys, text in [(DAYS, "2025-07-02"), (DAYS.tz_localize("CET"), "2025-07-02"), (DAYS.to_period("M"), "2025-07")]:
        fit = POISSON.fit(rows(keys), "y", by="key")
        assert fit[text].mle() == fit[keys[1]].mle()
        assert fit.update(rows([text]))[text].n == 4
        for doubtful in ("02/07/2025", "07/02/2025", "2025"):
            with pytest.raises(KeyError):
                fit[doubtful]


def test_a_far_date_joins_timestamps_in_nanoseconds():
    fit = POISSON.fit(rows(DAYS.as_unit("ns")), "y", by="key").update(rows([datetime.date.max, DAYS[0].date()]))
    assert fit.summary()["n"].tolist() == [4, 2, 2, 2]


def test_a_column_of_dates_with_and_without_a_zone_is_refused():
    with pytest.raises(bk.DataError, match="with and without a time zone"):
        POISSON.fit([1, 2], by=pd.Series([DAYS[0], DAYS[0].tz_localize("UTC")], dtype=object))


def test_float32_ids_that_have_lost_digits_are_refused():
    with pytest.raises(bk.DataError, match="lost digits"):
        POISSON.fit([1, 2], by=np.float32([20250207, 20250208]))


def test_a_success_is_found_in_any_type_of_number():
    for keys in FORMS["prices"]:
        assert bk.BetaBernoulli(7.49).fit(keys).statistic.counts.tolist() == [2, 1]


def ordered(*labels):
    return pd.Categorical(labels, labels, ordered=True)


@every_reader
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (ordered("low", "mid"), ordered("low", "mid", "high"), ["low", "mid", "high"]),
        (ordered("low", "mid"), ordered("mid", "high"), ["low", "mid", "high"]),
        (ordered("low", "high"), ordered("low", "mid", "high"), ["low", "mid", "high"]),
        (ordered("low", "mid", "high"), ["extreme", "low"], ["low", "mid", "high", "extreme"]),
        (ordered("low", "mid", "high"), ["high", "low", "mid"], ["low", "mid", "high"]),
        (ordered(1, 3), [2, 3], [1, 2, 3]),
    ],
)
def test_an_order_outlasts_new_levels(first, second, expected, model, y, by, tmp_path):
    for early, late in itertools.permutations([rows(first), rows(second)]):
        model.fit(early, y, by=by).save(tmp_path / "fit.json")
        fit = bk.load(tmp_path / "fit.json").update(late)
        assert levels(fit) == levels(model.fit(early, y, by=by).merge(model.fit(late, y, by=by))) == expected
        whole = pd.concat([early, late]).astype({"key": object}).astype({"key": ordered(*expected).dtype})
        pd.testing.assert_frame_equal(fit.summary(), model.fit(whole, y, by=by).summary(), check_index_type=False)


def test_weights_are_remembered_in_any_order():
    data = pd.DataFrame({"y": [1, 4], "w": 5})
    plain, weighted = POISSON.fit(data, "y"), POISSON.fit(data, "y", weights="w")
    for fit in (
        plain.merge(weighted),
        weighted.merge(plain),
        plain.update(data, weights="w"),
        weighted.update(data, weights=None),
    ):
        assert (fit.update(data).n, fit.update(data[["y"]], weights=None).n) == (22, 14)
    doubled = POISSON.fit(data, "y", weights=2)
    for fit in (plain.merge(doubled), doubled.merge(plain)):
        with pytest.raises(bk.DataError, match="weights="):
            fit.update(data)


@pytest.mark.parametrize(
    "wrap", [lambda y: pd.DataFrame({"y": y}, copy=False), lambda y: pa.table({"y": y}), np.asarray]
)
def test_a_generator_may_refill_its_buffer(wrap):
    buffer = np.zeros(1000)

    def days():
        for day in range(30):
            buffer[:] = day
            yield wrap(buffer)

    assert bk.GaussianUnknownVariance().fit(days(), "y").mle()["mean"] == pytest.approx(14.5)
