"""Regressions with many levels: the numbers of the plain formulas, in memory that does not grow with the columns."""

import tracemalloc

import formulaic
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.fit import forecast
from bayeskit.fit import rows as fitted_rows


def shops(n_rows, n_shops):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"shop": rng.permutation(n_rows) % n_shops, "x": rng.normal(size=n_rows)})
    data["half"] = data.groupby("shop").cumcount() % 2
    return data.assign(y=data.shop / n_shops + data.x + rng.normal(size=n_rows))


def model(width=None):
    return bk.LinearRegression(width and dist.RegressionPrior(np.zeros(width), np.eye(width) / 1e4, 2, 2))


@pytest.mark.parametrize(
    "terms", ["C(shop) + x", "0 + C(shop) * x", "C(shop, contr.sum):x + poly(x, 2, raw=True):half"]
)
def test_predictions_are_those_of_least_squares(terms):
    data = shops(400, 40)
    x = formulaic.model_matrix(terms, data).to_numpy()
    coef, (squares,), *_ = np.linalg.lstsq(x, data.y)
    freedom, leverage = len(x) - x.shape[1], np.sum(np.linalg.qr(x)[0] ** 2, axis=1)
    law = stats.t(freedom, x @ coef, np.sqrt(squares / freedom * (1 + leverage)))
    fit = model().fit(data, f"y ~ {terms}")
    np.testing.assert_allclose(fit.predict(data)["upper"], law.ppf(0.975), atol=1e-9)
    np.testing.assert_allclose(fit.log_predictive(data), law.logpdf(data.y), atol=1e-9)
    assert abs((fit.simulate(data, 2000, rng=0).mean(axis=0) - law.mean()) / law.std()).max() < 5 / np.sqrt(2000)
    assert fit.predict(data[:0]).empty


def test_each_row_is_predicted_by_its_own_group():
    data = shops(400, 40)
    fit = model().fit(data, "y ~ C(shop) + x", by="half")
    parts = [model().fit(part, "y ~ C(shop) + x").predict(part) for _, part in data.groupby("half")]
    pd.testing.assert_frame_equal(fit.predict(data), pd.concat(parts).sort_index())


@pytest.mark.parametrize("width", [None, 41])
@pytest.mark.parametrize("by", [None, "half"])
def test_leaving_out_a_row_is_refitting_without_it(width, by):
    data = shops(240, 40).assign(w=1 + np.arange(240) % 2)
    data.loc[0, ["x", "w"]], data.loc[2, "y"] = (1e7, 1), 1e9  # one row sets the slope, and one the variance
    if width:
        data.loc[data.shop == 0, "shop"] = 1
        data.loc[4, "shop"] = 0  # and one a level
        data = data.astype({"shop": "category"})
    fit = model(width).fit(data, "y ~ C(shop) + x", by=by, weights="w")
    scores, transforms = fit.loo(data).pointwise, fit.calibration(data).values
    for i in range(7):
        rest = model(width).fit(data.assign(w=data.w - (data.index == i)), "y ~ C(shop) + x", by=by, weights="w")
        law = (rest[data.half[i]] if by else rest).predictive(shop=data.shop[i], x=data.x[i])
        assert scores[i] == pytest.approx(law.logpdf(data.y[i]), rel=1e-8)
        assert transforms[[i]].iloc[0] == pytest.approx(law.cdf(data.y[i]), abs=1e-8)


def test_scans_within_scans_give_the_same(monkeypatch):
    data = shops(150, 3)
    fit = bk.MultivariateGaussian().fit(data, ["x", "y"], by="shop")
    expected = fit.loo(data).pointwise
    monkeypatch.setattr(fitted_rows, "MOST_SCANNED", 40)
    monkeypatch.setattr(fitted_rows, "BLOCK", 1)
    np.testing.assert_allclose(fit.loo(data).pointwise, expected, 1e-10)


@pytest.mark.parametrize("width", [None, 300])
def test_the_design_is_never_written_out(width):
    data = shops(60_000, 300)
    fit = model(width).fit(data, "y ~ C(shop)")
    tracemalloc.start()
    try:
        for method in (fit.predict, fit.log_predictive, fit.loo, fit.calibration, lambda rows: fit.simulate(rows, 2)):
            method(data)
        assert tracemalloc.get_traced_memory()[1] < 60e6  # the design alone would take 144 MB
    finally:
        tracemalloc.stop()


def test_an_average_of_models_is_the_same_in_blocks(monkeypatch):
    data = shops(30, 3)
    comparison = bk.compare({terms: model().fit(data, f"y ~ {terms}") for terms in ("x", "x + C(shop)")})
    expected = comparison.predict(data)
    monkeypatch.setattr(forecast, "BLOCK", 7)
    pd.testing.assert_frame_equal(comparison.predict(data), expected, rtol=1e-10)


def test_an_export_that_cannot_fit_is_refused_before_any_draw():
    fit = model().fit(shops(600, 300), "y ~ C(shop)")
    with pytest.raises(bk.BayeskitError, match=r"301 parameters.*memory.*fewer draws"):
        fit.to_arviz(draws=10**9)


def test_the_error_for_an_unseen_group_counts_the_others():
    fit = bk.GammaPoisson().fit({"y": [1] * 5000, "id": range(5000)}, "y", by="id")
    with pytest.raises(bk.DataError, match="7 and 4,992 more"):
        fit.predict({"id": [-1]})
