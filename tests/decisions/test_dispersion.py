"""Counts that vary more than their likelihood allows."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk
from tests.families import CASES, over

COUNTS = [
    case for case in CASES if case.name in ("binomial", "count columns", "poisson", "exposure", "negative binomial")
]


def warns(fit, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit.decide(**options)
    return any("dispersion" in str(each.message) for each in caught)


def users(rng, n, spread):
    views = 1 + rng.geometric(0.05, n)
    taste = np.exp(rng.normal(0, spread, n))
    likes = rng.binomial(views, taste / (3 + taste))
    columns = {"views": views, "likes": likes, "skips": views - likes, "rounds": rng.poisson(3 * taste)}
    return pd.DataFrame(columns).assign(clicks=rng.poisson(views * taste / 9), arm=rng.integers(2, size=n))


FITS = [
    (bk.BetaBernoulli(), "likes", {"trials": "views"}),
    (bk.DirichletMultinomial(), ["likes", "skips"], {}),
    (bk.GammaPoisson(), "rounds", {}),
    (bk.GammaPoisson(), "clicks", {"exposure": "views"}),
    (bk.BetaNegativeBinomial(50), "rounds", {}),
]


@pytest.mark.parametrize(("model", "y", "columns"), FITS)
@pytest.mark.parametrize("n", [40, 5000])
def test_decide_warns_when_the_rows_refute_the_likelihood(model, y, columns, n):
    fit = model.fit(users(np.random.default_rng(0), n, 1.2), y, by="arm", **columns)
    assert warns(fit, parameter=fit.summary().index[0][1])
    assert f"{fit.statistic.dispersion().ratio:.2f} (the rows' variance" in repr(fit)


@over(COUNTS)
@pytest.mark.parametrize("n", [6, 60, 3000])
def test_rows_of_the_likelihood_itself_seldom_refute_it(case, n):
    found = [case.fit(case.data(n, seed), by="group").statistic.dispersion() for seed in range(150)]
    ratios, p_values, _ = np.array([each for each in found if each]).T
    assert ratios.mean() == pytest.approx(1, abs=1 / n**0.5)
    assert np.mean(p_values < 0.01) <= 0.02


def test_the_dispersion_is_that_of_the_residuals():
    data = users(np.random.default_rng(0), 500, 0.7)
    plain = bk.GammaPoisson().fit(data, "rounds").statistic.dispersion()
    assert plain.ratio == pytest.approx(data.rounds.var() / data.rounds.mean())
    p, n = data.likes.sum() / data.views.sum(), data.views
    expected = ((data.likes - p * n) ** 2).sum() / (p * (1 - p) * (n.sum() - (n**2).sum() / n.sum()))
    assert bk.BetaBernoulli().fit(data, "likes", trials="views").statistic.dispersion().ratio == pytest.approx(expected)


@over(COUNTS)
def test_the_dispersion_survives_weights_updates_and_files(case, tmp_path):
    data = case.data(40).assign(w=np.arange(40) % 3 + 1)
    case.fit(data[:15], by="group", weights="w").save(tmp_path / "fit.json")
    whole = case.fit(data.loc[data.index.repeat(data.w)], by="group").statistic.dispersion()
    assert bk.load(tmp_path / "fit.json").update(data[15:]).statistic.dispersion() == pytest.approx(whole)


def test_one_row_an_arm_shows_no_dispersion():
    fit = bk.BetaBernoulli().fit([120, 400], trials=2000, by=["a", "b"])
    assert "dispersion" not in repr(fit)
    assert not warns(fit)


@over(COUNTS)
def test_a_file_of_version_1_shows_the_dispersion_of_later_rows(case):
    old, data = bk.load(Path(__file__).parents[1] / f"saved/v1/{case.name.replace(' ', '-')}.json"), case.data(60)
    assert old.statistic.dispersion() is None
    assert old.update(data).statistic.dispersion() == pytest.approx(case.fit(data, by="group").statistic.dispersion())


@pytest.mark.parametrize("is_sound", [False, True])
def test_a_sound_segment_does_not_hide_another(is_sound):
    rng = np.random.default_rng(0)
    small = rng.poisson(0.9, 400) if is_sound else rng.negative_binomial(0.1, 0.1, 400)
    data = pd.DataFrame({"y": [*rng.poisson(50, 1000), *small], "shop": [0] * 1000 + [1] * 400, "arm": [0, 1] * 700})
    assert warns(bk.GammaPoisson().fit(data, "y", by=["shop", "arm"]), within="shop") != is_sound


@pytest.mark.parametrize(("rate", "rows"), [(0.05, 20), (1, 30), (40, 15)])
def test_no_group_stands_out_by_chance_among_many(rate, rows):
    y = np.random.default_rng(0).poisson(rate, 20_000 * rows)
    assert not bk.GammaPoisson().fit(y, by=np.arange(len(y)) // rows).statistic.dispersion().outlier
