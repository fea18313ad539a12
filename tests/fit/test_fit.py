import contextlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import assert_same_fit

PENGUINS = bk.datasets.penguins()
GAUSSIAN = bk.GaussianUnknownVariance()
MASS = GAUSSIAN.fit(PENGUINS, "body_mass_g", by="species")
BILLS = ["bill_length_mm", "bill_depth_mm"]
STATISTICS = ["mean", "sd", "median", "lower", "upper"]


def test_the_summary_is_labelled_and_exact():
    summary, law = MASS.summary(prob=0.9), MASS["Gentoo"].posterior
    assert (summary.index.names, list(summary)) == (["species", "parameter"], ["n", *STATISTICS])
    variance = stats.invgamma(law.shape, scale=law.scale)
    expected = [123, variance.mean(), variance.std(), variance.median(), *variance.interval(0.9)]
    np.testing.assert_allclose(summary.loc["Gentoo", "variance"], expected)
    shortest = MASS.summary(prob=0.9, kind="hdi").loc["Gentoo", "variance"]
    assert variance.pdf(shortest.lower) == pytest.approx(variance.pdf(shortest.upper))


def test_components_are_named_as_in_arviz():
    fit = bk.MultivariateGaussian().fit({"a": [1, 2, 4], "b": [3, 1, 7]}, ["a", "b"])
    names = ["mean[a]", "mean[b]", "covariance[a,a]", "covariance[a,b]", "covariance[b,a]", "covariance[b,b]"]
    assert list(fit.summary().index) == list(fit.sample_posterior(2)) == names
    assert list(bk.DirichletMultinomial().fit(["red", "blue"]).summary().index) == ["p[blue]", "p[red]"]


def test_draws_have_the_variable_first_and_then_the_keys():
    fit = bk.MultivariateGaussian().fit(PENGUINS, BILLS, by=["species", "sex"])
    draws = fit.sample_predictive(5000, rng=0)
    assert draws.columns.names[1:] == ["species", "sex"]
    observed = PENGUINS.query("species == 'Gentoo' and sex == 'male'")
    for name in BILLS:
        assert draws[name]["Gentoo"]["male"].mean() == pytest.approx(observed[name].mean(), rel=0.01)
    assert list(GAUSSIAN.fit(PENGUINS.year).sample_predictive(1)) == ["year"]
    assert list(GAUSSIAN.fit([1, 2]).sample_predictive(1)) == ["y"]


@pytest.mark.parametrize("n_groups", [2, 1500])
def test_drawn_labels_are_labels(n_groups):
    data = pd.DataFrame({"y": ["x", "z"] * n_groups, "key": np.arange(2 * n_groups), "w": 10**9})
    draws = bk.DirichletMultinomial().fit(data, "y", by="key", weights="w").sample_predictive(3, rng=0)["y"]
    assert (draws.to_numpy() == data.y.to_numpy()).all()


def test_predictions_align_with_the_rows():
    rows = pd.DataFrame({"species": ["Gentoo", "Adelie", "Gentoo"]}, index=[7, 7, 2])
    predicted, law = MASS.predict(rows, prob=0.8), MASS["Gentoo"].predictive().to_scipy()
    assert (list(predicted.index), list(predicted)) == ([7, 7, 2], STATISTICS)
    np.testing.assert_allclose(predicted.iloc[[0, 2]], [[law.mean(), law.std(), law.median(), *law.interval(0.8)]] * 2)
    assert MASS.predict(rows[:0]).shape == (0, 5)
    assert bk.MultivariateGaussian().fit(PENGUINS, BILLS).predict(rows)["bill_depth_mm"].shape == (3, 5)


def test_each_row_is_predicted_for_its_own_trials():
    fit = bk.BetaBernoulli(prior=dist.Beta(1, 1)).fit({"y": [3], "n": [10]}, "y", trials="n")
    rows = pd.DataFrame({"n": [5, None, 2000, 0]})
    predicted = fit.predict(rows)
    np.testing.assert_allclose(predicted["mean"], rows.n / 3)
    np.testing.assert_allclose(predicted["upper"], stats.betabinom(rows.n, 4, 8).ppf(0.975))
    np.testing.assert_allclose(fit.simulate(rows, 4000, rng=0).mean(axis=0), rows.n / 3, rtol=0.05)
    assert fit.predict(2, trials=30)["mean"].tolist() == pytest.approx([10, 10])


def test_count_columns_are_simulated_with_their_own_totals():
    votes = pd.DataFrame({"red": [12, 3], "blue": [20, 1]})
    fit = bk.DirichletMultinomial().fit(votes, ["red", "blue"])
    assert (fit.simulate(votes, 9, rng=0).sum(axis=2) == [32, 4]).all()
    assert fit.predict(1).iloc[0].to_dict() == pytest.approx({"red": 16 / 38, "blue": 22 / 38})
    assert fit.predict(1, trials=38)["red", "mean"].item() == pytest.approx(16)
    one_hot = bk.DirichletMultinomial().fit(pd.get_dummies(PENGUINS.island), ["Biscoe", "Dream", "Torgersen"])
    assert (one_hot.simulate(4, 9, rng=0).sum(axis=2) == 1).all()


def test_one_group_keeps_the_shared_prior():
    gentoo = MASS["Gentoo"]
    assert (gentoo.groups, gentoo.n, gentoo.n_dropped, gentoo.model.prior) == (None, 123, 1, MASS.prior)
    assert gentoo.update([5000.0]).prior == MASS.prior


def test_values_by_group_follow_their_labels():
    means = PENGUINS.groupby("species").body_mass_g.mean()
    expected = MASS.log_likelihood(mean=means.to_numpy(), variance=2e5)
    assert MASS.log_likelihood(mean=means[::-1], variance=2e5) == expected


def test_frames_of_parameters_and_outcomes_follow_their_labels():
    fit, swapped = bk.MultivariateGaussian().fit(PENGUINS, BILLS), PENGUINS[BILLS[::-1]]
    assert fit.log_likelihood(mean=swapped.mean(), covariance=swapped.cov()) == pytest.approx(
        fit.log_likelihood(**fit.mle()), abs=0.01
    )
    assert fit.predictive().logpdf(swapped[:1]) == pytest.approx(fit.log_predictive(PENGUINS[:1]).item())
    islands = bk.DirichletMultinomial().fit(PENGUINS, "island", by="species")
    shares = pd.crosstab(PENGUINS.species, PENGUINS.island, normalize="index").iloc[::-1, ::-1]
    assert islands.log_likelihood(p=shares) == pytest.approx(islands.log_likelihood(**islands.mle()))
    assert islands.predict(["Gentoo"], trials=10)["Biscoe", "median"].item() == 10


def test_an_update_may_be_unweighted():
    fit = GAUSSIAN.fit({"y": [1, 2], "w": [5, 5]}, "y", weights="w")
    assert fit.update({"y": [3], "w": [5]}, weights=None).n == 11


def test_a_failed_update_leaves_the_fit_whole():
    before = MASS.summary()
    with pytest.raises(bk.DataError):
        MASS.update({"species": ["New", "Adelie"], "body_mass_g": [1.0, np.inf]})
    pd.testing.assert_frame_equal(MASS.summary(), before)
    assert_same_fit(MASS.update(PENGUINS[:0]), GAUSSIAN.fit(PENGUINS, "body_mass_g", by="species"), tolerance=0)


def test_results_cannot_change_the_fit():
    fit = GAUSSIAN.fit(PENGUINS, "body_mass_g", by="species")
    fit.mle()["mean"][:] = 0
    fit.groups.name = "other"
    assert_same_fit(fit, MASS, tolerance=0)
    with pytest.raises(AttributeError, match="immutable"):
        fit.prior = None


def test_new_labels_extend_a_default_prior_but_not_an_explicit_one():
    model = bk.DirichletMultinomial()
    assert_same_fit(model.fit(["m", "z"]).update(["a", "z"]), model.fit(["m", "z", "a", "z"]))
    explicit = bk.DirichletMultinomial(prior=dist.Dirichlet([1, 5]))
    assert_same_fit(explicit.fit([]).update(["m", "z"]), explicit.fit(["m", "z"]))
    with pytest.raises(bk.DataError, match="'a' in row 0"):
        explicit.fit(["m", "z"]).update(["a"])
    with pytest.raises(bk.DataError, match="different categories"):
        explicit.fit(["m", "z"]).merge(explicit.fit(["a", "m"]))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: MASS.merge(GAUSSIAN.fit(PENGUINS, "year", by="species")), "y differ"),
        (lambda: MASS.merge(GAUSSIAN.fit(PENGUINS, "body_mass_g")), "by differ"),
        (lambda: MASS.merge(bk.GaussianKnownMean(0).fit(PENGUINS, "body_mass_g", by="species")), "one model"),
        (lambda: MASS.merge(PENGUINS), "use update"),
        (lambda: MASS.predict(["Emperor"]), "'species' has the value 'Emperor' in row 0"),
        (lambda: MASS.predict(PENGUINS, prob=95), "prob must be"),
        (lambda: MASS.predictive(trials=3), "takes no trials="),
        (lambda: MASS.sample_predictive(2.5), "draws must be"),
        (lambda: MASS.log_likelihood(mean=1), "parameters are 'mean', 'variance'"),
        (lambda: MASS.log_likelihood(mean=[1, 2], variance=1), "do not broadcast"),
        (lambda: MASS.log_likelihood(mean=1, variance=-1), "variance must be positive"),
        (lambda: MASS["Gentoo"]["Gentoo"], "no groups"),
        (lambda: bk.GaussianKnownVariance().fit([1], variance=[2]).predictive(), "give that of the new one"),
        (lambda: bk.BetaBernoulli().fit([]).mle(), "no rows"),
    ],
)
def test_a_bad_request_is_named(ask, message):
    with pytest.raises(bk.BayeskitError, match=message):
        ask()


def test_reprs_are_short_and_keep_labels_as_text():
    data = pd.DataFrame({"<y>": [f"<b>{i % 40}</b>" for i in range(5000)], "<key>": np.arange(5000) % 999})
    fit = bk.DirichletMultinomial().fit(data, "<y>", by="<key>")
    assert len(repr(fit).splitlines()) < 25
    for html in (fit._repr_html_(), bk.compare({"<b>": fit})._repr_html_()):
        assert "&lt;b&gt;" in html
        assert not any(tag in html for tag in ("<b>", "<y>", "<key>"))


def test_a_number_that_only_some_rows_had_is_asked_for_again():
    few, many = bk.BetaBernoulli().fit([3], trials=10), bk.BetaBernoulli().fit([30], trials=100)
    for both in (few.merge(many), many.merge(few), few.update([30], trials=100)):
        with pytest.raises(bk.DataError, match="trials="):
            both.update([5])
        assert both.update([5], trials=20).mle()["p"] == pytest.approx(38 / 130)
    assert few.merge(few).update([5]).mle()["p"] == pytest.approx(11 / 30)


def test_results_share_no_labels_with_each_other_or_the_data():
    rows = pd.DataFrame({"kind": pd.Categorical(["a", "b", "a"])})
    fit = bk.DirichletMultinomial().fit(rows, "kind")
    fit.categories.name = "changed"
    with contextlib.suppress(ValueError, TypeError):  # newer pandas refuses
        fit.summary().columns.array[1] = "changed"
    assert rows["kind"].cat.categories.name is fit.categories.name is None
    assert fit.summary().columns[1] == "mean"


def test_value_counts_are_not_taken_for_labels():
    labels = pd.Series(list("aaabbc"), name="kind")
    with pytest.raises(bk.DataError, match="value_counts"):
        bk.DirichletMultinomial().fit(counts := labels.value_counts())
    fit = bk.DirichletMultinomial().fit(counts.index, weights=counts.to_numpy())
    assert fit.posterior.alpha.tolist() == [4, 3, 2]


def test_a_fit_with_no_groups_left_has_nothing_to_export():
    rows = pd.DataFrame({"y": [np.nan] * 3, "group": list("aab")})
    with pytest.raises(bk.FitError, match="no rows"):
        bk.BetaBernoulli().fit(rows, "y", by="group").to_arviz(rows)
