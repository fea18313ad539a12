"""The export, through whichever ArviZ is installed."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

import bayeskit as bk
from tests.families import every_case

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    import arviz as az

IS_OLD = az.__version__.startswith("0.")
PENGUINS = bk.datasets.penguins()


def elpd(tree):
    with warnings.catch_warnings(action="ignore"):  # of its own approximation
        found = az.loo(tree)
    return found.elpd_loo if IS_OLD else found.elpd


@every_case
def test_the_draws_belong_together_and_give_our_loo(case):
    data = case.data(60, groups=2)
    fit = case.fit(data, by="group")
    tree = fit.to_arviz(data, draws=500, rng=0)
    (logs,) = tree["log_likelihood"].data_vars.values()
    rows = data[data.n > 0] if case.name == "binomial" else data
    assert logs.shape == (4, 500, len(rows))
    point = {name: tree["posterior"][name].sel(chain=2, draw=7, group=1).to_numpy() for name in case.truth}
    assert_allclose(
        logs[2, 7][(rows.group == 1).to_numpy()], case.log_density(rows[rows.group == 1], **point), atol=1e-9
    )
    if case.name != "uniform":  # no posterior draw lies below the largest row, so importance weights cannot drop it
        assert elpd(tree) == pytest.approx(fit.loo(data).elpd, abs=0.5)
    for each in (case.fit(data), case.default.fit(data)):
        bare = each.to_arviz(draws=5, rng=0)
        for group in ("prior", "prior_predictive"):
            assert hasattr(bare, group) == each.prior.is_proper
            if each.prior.is_proper:
                assert all(variable.shape[:2] == (4, 5) for variable in bare[group].data_vars.values())


def test_categories_are_a_dimension():
    posterior = bk.DirichletMultinomial().fit(["a", "b", "c"]).to_arviz(draws=500)["posterior"]
    assert posterior["p"].dims == ("chain", "draw", "category")
    assert list(az.summary(posterior["p"]).index) == ["p[a]", "p[b]", "p[c]"]


def test_groups_share_the_population_that_is_exported():
    fit = bk.GaussianKnownVariance(100.0, "hierarchical").fit([1.0, 2, 4], by=np.arange(3))
    posterior = fit.to_arviz(rng=0)["posterior"]
    scores = (posterior["mean"] - posterior["population_mean"]) / posterior["population_sd"]
    assert 0.7 < scores.std() < 1.1


@pytest.mark.parametrize("by", ["draw", "a/b", "when", "mean", ["flag", "a/b"]])
def test_awkward_names_and_keys_survive_netcdf(by, tmp_path):
    data = pd.DataFrame(
        {
            "m/s": np.arange(8.0) ** 2,
            "draw": pd.Categorical(list("uv") * 4),
            "a/b": ["nan", None] * 4,
            "when": pd.to_datetime(["2020-01-01", "2021-01-01"] * 4, utc=True),
            "mean": pd.array([2**60, None] * 4),
            "flag": [True] * 4 + [False] * 4,
        },
        index=pd.MultiIndex.from_product([[0, 1], list("wxyz")]),
    )
    tree = bk.GaussianUnknownVariance().fit(data, "m/s", by=by).to_arviz(data, draws=20, rng=0)
    tree.to_netcdf(str(tmp_path / "fit.nc"))
    loaded = az.from_netcdf(str(tmp_path / "fit.nc"))
    for group, name in (("posterior", "mean"), ("posterior_predictive", "m_s")):
        assert loaded[group][name].equals(tree[group][name])


@pytest.mark.filterwarnings("ignore:::arviz", "ignore::DeprecationWarning")
def test_arviz_summarises_compares_and_plots():
    fits = {
        "line": bk.LinearRegression().fit(PENGUINS, "body_mass_g ~ flipper_length_mm"),
        "species": bk.LogNormal().fit(PENGUINS, "body_mass_g", by="species"),
    }
    trees = {name: fit.to_arviz(PENGUINS, draws=100, rng=0) for name, fit in fits.items()}
    assert "coef[flipper_length_mm]" in az.summary(trees["line"]).index
    assert list(az.compare(trees).index) == list(bk.compare_loo(fits, PENGUINS).index)
    az.plot_trace(trees["species"])
    az.plot_forest(trees["species"], var_names=["log_mean"])
    az.plot_ppc(trees["line"], num_pp_samples=5) if IS_OLD else az.plot_ppc_dist(trees["line"], num_samples=5)
    assert len(plt.get_fignums()) == 3
