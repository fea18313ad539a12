"""Formulas in saved files. The fits in formulas-of-version-1.json, and their numbers, are an earlier release's."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk

SAVED = json.loads((Path(__file__).parents[1] / "saved" / "formulas-of-version-1.json").read_text())
ROWS = pd.DataFrame(SAVED["rows"]).assign(day=lambda rows: pd.to_datetime(rows.day).dt.date)


@pytest.fixture
def opened(tmp_path):
    def load(formula):
        (tmp_path / "old.json").write_text(json.dumps(SAVED["fits"][formula]["file"]))
        return bk.load(tmp_path / "old.json")

    return load


@pytest.mark.parametrize("formula", SAVED["fits"])
def test_a_file_of_version_1_predicts_as_it_did(formula, opened, tmp_path):
    old, expected = opened(formula), SAVED["fits"][formula]
    old.save(tmp_path / "new.json")
    for fit in (old, bk.load(tmp_path / "new.json")):
        assert fit.log_evidence == pytest.approx(expected["log_evidence"], abs=1e-9)
        np.testing.assert_allclose(fit.predict(ROWS[:6])[["mean", "sd"]].T, [expected["mean"], expected["sd"]], 1e-10)
        assert np.isfinite(fit.loo(ROWS).elpd)  # which refuses rows that give other columns than they did


@pytest.mark.parametrize("formula", ["y - z ~ x", "y ~ x / z", "y ~ I(a == 1 | b == 1)", "y ~ day"])
def test_it_takes_more_rows_as_it_took_the_first(formula, opened):
    old = opened(formula)
    np.testing.assert_allclose(old.update(ROWS).mle()["coef"], old.mle()["coef"])


@pytest.mark.parametrize("formula", ["y - z ~ x", "y ~ I(a == 1 | b == 1)"])
def test_it_does_not_merge_with_another_reading_of_its_text(formula, opened):
    with pytest.raises(bk.DataError, match="pooled only"):
        opened(formula).merge(bk.LinearRegression().fit(ROWS, formula))


@pytest.mark.parametrize("formula", ["y - z ~ x", "y ~ I(a == 1 | b == 1)", "y ~ . - day - b", "y ~ C(a) / x"])
def test_a_new_file_keeps_the_present_reading(formula, tmp_path):
    fit = bk.LinearRegression().fit(ROWS, formula, by="b" if "." in formula else None)
    fit.save(tmp_path / "fit.json")
    loaded = bk.load(tmp_path / "fit.json").update(ROWS)
    pd.testing.assert_series_equal(loaded.log_predictive(ROWS), fit.update(ROWS).log_predictive(ROWS))


def test_constants_are_plain_numbers(tmp_path):
    bk.LinearRegression().fit(ROWS, "y ~ scale(z) + bs(x, df=2, degree=1)").save(tmp_path / "fit.json")
    (scale,), (spline,) = (
        x["constants"] for x in json.loads((tmp_path / "fit.json").read_text())["formula"]["factors"]
    )
    assert scale == pytest.approx({"centre": ROWS.z.mean(), "scale": ROWS.z.std()})
    assert spline == {"knots": pytest.approx(ROWS.x.quantile([0, 0, 0.5, 1, 1]).tolist())}
