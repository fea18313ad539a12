import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import every_case

PENGUINS = bk.datasets.penguins()
GAUSSIAN, BERNOULLI, LABELS = bk.GaussianUnknownVariance(), bk.BetaBernoulli(), bk.DirichletMultinomial()


def rivals(model, data, y, **columns):
    return {"pooled": model.fit(data, y, **columns), "grouped": model.fit(data, y, by="group", **columns)}


def evenly(fits):
    """A comparison in which the first fit has probability 0.3."""
    best = max(fit.log_evidence for fit in fits.values())
    weights = [share * np.exp(best - fit.log_evidence) for share, fit in zip([0.3, 0.7], fits.values(), strict=True)]
    return bk.compare(fits, weights)


def test_the_table_by_hand():
    fits = rivals(bk.BetaBernoulli(prior=dist.Beta(1, 1)), {"y": [1, 1, 0, 0], "group": list("aabb")}, "y")
    table = bk.compare(fits).table
    assert list(table.index) == ["grouped", "pooled"]
    np.testing.assert_allclose(table, [[np.log(1 / 9), 0, 10 / 13], [np.log(1 / 30), np.log(0.3), 3 / 13]])
    sceptical = bk.compare(fits, {"grouped": 1, "pooled": 10})
    assert sceptical.best == "pooled"
    assert sceptical.table.probability.tolist() == pytest.approx([0.75, 0.25])
    assert sceptical.log_bayes_factor("grouped", "pooled") == pytest.approx(np.log(10 / 3))


@every_case
def test_the_same_rows_compare_in_any_order_and_other_rows_do_not(case):
    data = case.data(40)
    fit = case.fit(data)
    assert bk.compare({"a": fit, "b": case.fit(data[::-1], by="group")}).table.probability.sum() == pytest.approx(1)
    assert len(bk.compare({"a": case.fit(data[data.group == 1]), "b": case.fit(data, by="group")[1]}).table) == 2
    with pytest.raises(bk.ComparisonError, match=r"used 40 rows .* used 39"):
        bk.compare({"a": fit, "b": case.fit(data[1:])})
    with pytest.raises(bk.ComparisonError, match="different values"):
        bk.compare({"a": fit, "b": case.fit(case.data(40, seed=1, **case.far))})


def test_one_outcome_compares_however_it_is_written():
    sex = PENGUINS.sex.dropna()
    fits = {
        "label": bk.BetaBernoulli("male").fit(sex),
        "boolean": BERNOULLI.fit(sex == "male"),
        "one trial": BERNOULLI.fit(sex == "male", trials=1),
        "categories": LABELS.fit(sex),
        "numbers": LABELS.fit((sex == "male") * 1),
        "one-hot": LABELS.fit(pd.get_dummies(sex), ["female", "male"]),
    }
    comparison = bk.compare(fits)
    np.testing.assert_allclose(comparison.table.probability, 1 / 6)
    with pytest.raises(bk.ComparisonError, match="cannot be averaged"):
        comparison.predict(1)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (GAUSSIAN.fit([1, 2, 4]), GAUSSIAN.fit([1000, 2000, 4000]), "different values"),
        (GAUSSIAN.fit([-3, 1, 2]), GAUSSIAN.fit([3, -1, -2]), "different values"),
        (GAUSSIAN.fit([0, 1, 1]), BERNOULLI.fit([0, 1, 1]), "'b' gives the rows a probability and 'a' a density"),
        (BERNOULLI.fit([2], trials=3), BERNOULLI.fit([0, 1, 1]), "counts against single rows"),
        (BERNOULLI.fit([0, 1, 1], trials=3), BERNOULLI.fit([0, 1, 1]), "different values"),
        (BERNOULLI.fit([0, 1, 1], trials=3), BERNOULLI.fit([0, 1, 1], trials=4), "different values"),
        (bk.BetaBernoulli("a").fit(list("abc")), LABELS.fit(list("abc")), "different values"),
        (LABELS.fit(list("aab")), LABELS.fit(list("abb")), "different values"),
        (GAUSSIAN.fit([1, 2]), GAUSSIAN, "not a Fit"),
    ],
)
def test_different_data_are_refused(first, second, message):
    with pytest.raises(bk.ComparisonError, match=message):
        bk.compare({"a": first, "b": second})


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], {"a": 1, "c": 1}, [1, np.nan]])
def test_bad_model_weights_are_refused(weights):
    with pytest.raises(bk.ComparisonError, match="model_prior"):
        bk.compare(dict.fromkeys("ab", GAUSSIAN.fit([1, 2])), weights)


@pytest.mark.parametrize(
    ("model", "y"), [(GAUSSIAN, "y"), (bk.GaussianKnownMean(5), "y"), (bk.MultivariateGaussian(), ["y", "z"])]
)
def test_tied_ratings_cannot_decide_a_ranking(model, y):
    rng = np.random.default_rng(0)
    ratings = rng.choice([3, 4, 5], 4000, p=[0.02, 0.03, 0.95])
    data = pd.DataFrame({"y": ratings, "z": rng.normal(size=4000), "group": np.arange(4000) % 200})
    with pytest.raises(bk.ComparisonError, match=r"identical values.*DirichletMultinomial.*y ~ group"):
        bk.compare(rivals(model, data, y))


def test_ties_that_decide_nothing_are_allowed():
    y = np.append(np.random.default_rng(0).normal(size=60) + np.arange(60) % 2 * 10, [5.0] * 30)
    data = pd.DataFrame({"y": y, "group": np.append(np.arange(60) % 2, [2] * 30)})
    assert bk.compare(rivals(GAUSSIAN, data, "y")).best == "grouped"


@every_case
def test_averaged_predictions_agree_with_averaged_simulation(case):
    data = case.data(12)
    comparison = evenly({"pooled": case.fit(data), "grouped": case.fit(data, by="group")})
    predicted = comparison.predict(data[:3], prob=0.8, **case.new)
    simulated = comparison.simulate(data[:3], 20_000, rng=0, **case.new)
    if case.name == "labels":
        np.testing.assert_allclose(predicted, (simulated[..., None] == list(predicted)).mean(axis=0), atol=0.015)
        return
    mean, sd, median, lower, upper = np.moveaxis(predicted.to_numpy().reshape(*simulated.shape[1:], 5), -1, 0)
    if case.name in ("pareto", "log-normal"):
        assert np.isposinf([mean, sd]).all()
    else:
        assert (abs(simulated.mean(axis=0) - mean) < 0.03 * sd).all()
        np.testing.assert_allclose(simulated.std(axis=0), sd, rtol=0.04)
    for quantile, level in ((lower, 0.1), (median, 0.5), (upper, 0.9)):
        assert ((simulated < quantile).mean(axis=0) < level + 0.015).all()
        assert ((simulated <= quantile).mean(axis=0) > level - 0.015).all()


def test_an_averaged_interval_is_that_of_the_mixture():
    fits = {mu: bk.GaussianKnownVariance(1, dist.Normal(mu, 1e-6)).fit([5.0]) for mu in (0, 10)}
    row = evenly(fits).predict(1).iloc[0]
    assert (row["mean"], row["sd"]) == pytest.approx((7, np.sqrt(22)))
    assert (row["lower"], row["upper"]) == pytest.approx((stats.norm.ppf(0.025 / 0.3), stats.norm(10).isf(0.025 / 0.7)))


def test_a_keyword_goes_to_the_models_that_take_it():
    y = [1.0, 2.5, 2.0, 0.5]
    comparison = bk.compare(
        {"known": bk.GaussianKnownVariance().fit(y, variance=[1, 2, 1, 1]), "unknown": GAUSSIAN.fit(y)}
    )
    assert comparison.predict(1, variance=9)["sd"].item() > comparison.predict(1, variance=1)["sd"].item()


def test_vectors_are_averaged_by_column_name():
    columns = ["body_mass_g", "bill_depth_mm"]
    fits = {i: bk.MultivariateGaussian().fit(PENGUINS, y) for i, y in enumerate([columns, columns[::-1]])}
    comparison = bk.compare(fits)
    pd.testing.assert_frame_equal(comparison.predict(1), fits[comparison.best].predict(1), rtol=1e-6)
    simulated = pd.DataFrame(comparison.simulate(1, 100, rng=0)[:, 0], columns=fits[comparison.best].posterior.labels)
    assert simulated.bill_depth_mm.max() < 30 < simulated.body_mass_g.min()


def test_categories_that_were_read_off_the_data_do_not_face_a_count_model():
    counts = np.random.default_rng(0).poisson(100, 30)
    poisson = bk.GammaPoisson().fit(counts)
    with pytest.raises(bk.ComparisonError, match="categories="):
        bk.compare({"labels": bk.DirichletMultinomial().fit(counts), "poisson": poisson})
    assert bk.compare({"labels": bk.DirichletMultinomial(range(300)).fit(counts), "poisson": poisson}).best == "poisson"


def test_waits_that_were_rounded_to_zero_make_no_difference():
    data = pd.DataFrame({"group": np.arange(150) % 50, "y": np.random.default_rng(0).exponential(0.5, 150).round()})
    assert bk.compare(rivals(bk.GammaExponential(), data, "y")).best == "pooled"


@pytest.mark.parametrize("step", [1, 0.5, 0.1, 20])
@pytest.mark.parametrize("n_rows", [5, 10, 30])
def test_skewed_ratings_that_do_not_differ_never_win(n_rows, step):
    verdicts = set()
    for seed in range(5):
        y = np.random.default_rng(seed).choice([1, 2, 3, 4, 5], 200 * n_rows, p=[0.05, 0.05, 0.1, 0.25, 0.55])
        try:
            verdicts.add(bk.compare(rivals(GAUSSIAN, {"y": step * y, "group": np.arange(len(y)) % 200}, "y")).best)
        except bk.ComparisonError:
            verdicts.add("refused")
    assert "grouped" not in verdicts


def test_a_lead_by_spreads_alone_is_noted():
    group = np.arange(200) % 2
    y = np.random.default_rng(0).normal(size=200) * (1 + 2 * group)
    by_spreads, by_means = (bk.compare(rivals(GAUSSIAN, {"y": y + gap * group, "group": group}, "y")) for gap in (0, 5))
    assert by_spreads.best == by_means.best == "grouped"
    assert "'grouped' leads 'pooled' by its groups' unequal spreads alone" in repr(by_spreads)
    assert "spreads" not in repr(by_means)


def test_ratings_whose_means_differ_are_compared():
    rng, group = np.random.default_rng(0), np.arange(400) % 2
    assert (
        bk.compare(rivals(GAUSSIAN, {"y": 1 + rng.binomial(4, 0.6 + 0.3 * group), "group": group}, "y")).best
        == "grouped"
    )


def test_a_comparison_says_whose_evidence_is_the_defaults():
    y = [1.0, 2, 4]
    default, stated = GAUSSIAN.fit(y), bk.GaussianUnknownVariance(dist.NormalInverseGamma(0, 1, 1, 1)).fit(y)
    assert "the default's for 'a'" in repr(bk.compare({"a": default, "b": stated}))
    assert "default" not in repr(bk.compare({"b": stated}))


@pytest.mark.parametrize(
    ("first", "second", "outcomes"),
    [
        (BERNOULLI, BERNOULLI, [0, 1]),
        (BERNOULLI, LABELS, [False, True]),
        (BERNOULLI, bk.GammaPoisson(), [0, 1]),
        (GAUSSIAN, GAUSSIAN, [0, 1]),
        (bk.BetaBernoulli("yes"), LABELS, ["no", "yes"]),
    ],
)
def test_columns_with_as_many_ones_are_not_the_same_data(first, second, outcomes):
    data = pd.DataFrame({"y": [1, 1, 0, 0, 0, 1], "bought": [0, 1, 1, 0, 1, 0]}).map(outcomes.__getitem__)
    with pytest.raises(bk.ComparisonError, match=r"'y' and 'b' of 'bought'.*same name"):
        bk.compare({"a": first.fit(data, "y"), "b": second.fit(data, "bought")})
    for same in (data.bought[::-1], data.bought.tolist()):
        assert len(bk.compare({"a": first.fit(data, "bought"), "b": second.fit(same)}).table) == 2


def test_a_column_compares_with_its_recoding_and_numbers_with_their_copy():
    data = PENGUINS.dropna().assign(is_male=lambda x: x.sex == "male", mass=lambda x: x.body_mass_g)
    bk.compare({"label": bk.BetaBernoulli("male").fit(data, "sex"), "flag": BERNOULLI.fit(data, "is_male")})
    bk.compare({name: GAUSSIAN.fit(data, name) for name in ("mass", "body_mass_g")})
