"""Point masses, mixtures, truncated and numeric priors, in every family that takes them."""

import itertools
import pickle
from dataclasses import replace

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.priors import strengthened
from tests.families import CASES, every_case, over

ONE_PARAMETER = [case for case in CASES if len(case.truth) == 1]
ONE_NUMBER = [case for case in ONE_PARAMETER if not case.model.prior.event_shape]


def under(case, prior):
    return replace(case, model=replace(case.model, prior=prior))


def point_of(case):
    return dist.PointMass(*case.truth.values())


def check_the_whole_interface(case):
    """Draws agree with summaries and predictions, and the evidence with the chain of predictives."""
    data = case.data(9)
    fit = case.fit(data, by="group")
    steps = [case.fit(data[:i]).log_predictive(data[i : i + 1]).item() for i in range(3)]
    assert_allclose(case.fit(data[:3]).cumulative_log_evidence(data[:3]), np.cumsum(steps), atol=1e-8)
    assert pickle.loads(pickle.dumps(fit)).log_evidence == pytest.approx(sum(fit[key].log_evidence for key in fit))
    summary, draws = fit.summary(0.8), fit.sample_posterior(4000, rng=0)
    for (key, name), row in summary.iterrows():
        assert (draws[name][key] < row["lower"]).mean() < 0.125 < 0.875 < (draws[name][key] <= row["upper"]).mean()
        assert draws[name][key].mean() == pytest.approx(row["mean"], abs=0.08 * row["sd"] + 1e-12)
    predicted, simulated = fit.predict(data[:2], 0.8, **case.new), fit.simulate(data[:2], 4000, rng=0, **case.new)
    direct = fit.sample_predictive(4000, rng=0, **case.new).xs(data.group[0], axis=1, level="group").to_numpy()
    if case.name == "labels":
        assert_allclose(predicted, (simulated[..., None] == list(predicted)).mean(axis=0), atol=0.03)
        return
    _, _, _, lower, upper = np.moveaxis(predicted.to_numpy().reshape(*simulated.shape[1:], 5), -1, 0)
    for sample, low, high in ((simulated, lower, upper), (direct, lower[0], upper[0])):
        assert (np.maximum((sample < low).mean(axis=0), (sample > high).mean(axis=0)) < 0.125).all()
        assert (np.minimum((sample <= low).mean(axis=0), (sample >= high).mean(axis=0)) > 0.075).all()
    assert "log evidence" in repr(fit)


@over(ONE_PARAMETER)
def test_a_point_mass_gives_the_likelihood(case):
    case, data = under(case, point_of(case)), case.data(9)
    assert case.fit(data, by="group").log_evidence == pytest.approx(case.log_density(data, **case.truth).sum())
    assert_allclose(case.fit(data).log_predictive(data), case.log_density(data, **case.truth), atol=1e-12)
    check_the_whole_interface(case)


@every_case
def test_a_mixture_weighs_its_components_by_their_evidence(case):
    priors = [case.model.prior, strengthened(case.model.prior, 9), *([point_of(case)] if len(case.truth) == 1 else [])]
    weights, data = special.softmax(np.arange(len(priors))), case.data(7)
    mixed = under(case, dist.Mixture(priors, weights))
    logs = np.log(weights) + [under(case, prior).fit(data).log_evidence for prior in priors]
    assert mixed.fit(data).log_evidence == pytest.approx(special.logsumexp(logs))
    assert_allclose(mixed.fit(data).posterior.weights, special.softmax(logs))
    check_the_whole_interface(mixed)


@over(ONE_NUMBER)
def test_a_truncated_prior_agrees_with_quadrature(case):
    (name, truth), data, base = *case.truth.items(), case.data(5), case.model.prior.to_scipy()
    low, high = 0.8 * truth, 1.7 * truth
    cut, start = (
        under(case, dist.Truncated(case.model.prior, low, high)),
        max(low, data.y.max()) if case.name == "uniform" else low,
    )
    mass, first = (
        integrate.quad(
            lambda x, k=k: x**k * base.pdf(x) * np.exp(case.log_density(data, **{name: x}).sum()), start, high, epsabs=0
        )[0]
        for k in (0, 1)
    )
    assert cut.fit(data).log_evidence == pytest.approx(np.log(mass / (base.cdf(high) - base.cdf(low))), abs=1e-9)
    assert cut.fit(data).posterior.mean() == pytest.approx(first / mass, rel=1e-9)
    assert cut.fit(data).log_evidence_error == 0
    check_the_whole_interface(cut)


@over(ONE_NUMBER)
@pytest.mark.parametrize("weight", [1, 10**7])
def test_a_conjugate_prior_from_scipy_gives_the_closed_form(case, weight):
    data, numeric = case.data(9), under(case, case.model.prior.to_scipy())
    exact, found = (each.fit(data, by="group", weights=weight) for each in (case, numeric))
    assert (
        abs(found.log_evidence - exact.log_evidence)
        <= found.log_evidence_error
        < 1e-6 + 1e-14 * abs(exact.log_evidence)
    )
    pd.testing.assert_frame_equal(found.summary(), exact.summary(), rtol=1e-6, atol=0)
    pd.testing.assert_frame_equal(found.summary(kind="hdi"), exact.summary(kind="hdi"), rtol=1e-5, atol=0)
    pd.testing.assert_frame_equal(found.predict(data[:3], **case.new), exact.predict(data[:3], **case.new), rtol=1e-6)
    assert_allclose(found.log_predictive(data), exact.log_predictive(data), atol=1e-6)
    assert_allclose(*(list(fit.map().values()) for fit in (found, exact)), rtol=1e-5)
    if weight == 1:
        check_the_whole_interface(numeric)


@pytest.mark.parametrize(
    ("prior", "breaks"),
    [
        (stats.laplace(0.3, 0.2), [0.3]),
        (stats.triang(0.2, -1, 3), [-1, -0.4, 2]),
        (stats.cauchy(-3, 1e-4), [-3.01, -3.0001, -3, -2.9999, -2.99]),
        (stats.uniform(-1e7, 2e7), []),
        (stats.Normal(mu=1, sigma=2), []),
    ],
)
def test_kinks_spikes_and_wide_priors_are_as_accurate(prior, breaks):
    fit = bk.GaussianKnownVariance(1.0, prior).fit([0.7])
    edges = sorted([-12, 12, *breaks])
    mass = sum(
        integrate.quad(lambda x: prior.pdf(x) * stats.norm.pdf(0.7, x), *ends, epsabs=0, epsrel=1e-12)[0]
        for ends in itertools.pairwise(edges)
    )
    assert fit.log_evidence == pytest.approx(np.log(mass), abs=1e-9)
    table = bk.compare({"numeric": fit, "null": bk.GaussianKnownVariance(1.0, dist.PointMass(0)).fit([0.7])}).table
    assert 0 == table.log_evidence_error["null"] < table.log_evidence_error["numeric"] < 1e-9


@pytest.mark.parametrize(("alpha", "beta", "successes"), [(0.01, 0.02, 0), (0.01, 0.02, 7), (0.5, 0.5, 7)])
def test_poles_at_the_ends_are_integrated(alpha, beta, successes):
    found, exact = (
        bk.BetaBernoulli(prior=law(alpha, beta)).fit([successes], trials=7) for law in (stats.beta, dist.Beta)
    )
    assert (found.log_evidence, found.posterior.mean()) == pytest.approx(
        (exact.log_evidence, exact.posterior.mean()), abs=1e-9
    )


@pytest.mark.parametrize("n", [100, 10**6])
def test_a_truncated_prior_is_right_in_the_far_tail(n):
    side, fair = (
        bk.BetaBernoulli(prior=prior).fit([0], trials=n)
        for prior in (dist.Truncated(dist.Beta(1, 1), 0.5, 1), dist.PointMass(0.5))
    )
    assert side.log_evidence - fair.log_evidence == pytest.approx(-np.log(n + 1), abs=1e-8)
    assert side.posterior.mean() - 0.5 == pytest.approx(0.5 / (n + 2), rel=1e-7)
    assert side.posterior.median() - 0.5 == pytest.approx(-np.expm1(-np.log(2) / (n + 1)) / 2, rel=1e-7)
    assert side.posterior.sf(0.5 + 20 / n) == pytest.approx(float((1 - mp.mpf(40) / n) ** (n + 1)), rel=1e-6)


def test_impossible_rows_have_no_evidence():
    never, flat = (bk.BetaBernoulli(prior=prior).fit([1]) for prior in (dist.PointMass(0), None))
    assert bk.compare({"never": never, "flat": flat}).table.probability.tolist() == [1, 0]
    too_low = bk.UniformPareto(stats.uniform(1, 1)).fit([5.0])
    assert too_low.log_evidence == -np.inf
    with pytest.raises(bk.FitError, match="impossible"):
        too_low.summary()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bk.GaussianUnknownVariance(dist.PointMass(0)), "GaussianKnownMean"),
        (lambda: bk.GaussianUnknownVariance(stats.norm()), "two parameters"),
        (lambda: bk.GaussianUnknownVariance("hierarchical"), "Partial pooling needs"),
        (lambda: bk.BetaBernoulli(prior=dist.PointMass(2)), "between 0 and 1"),
        (lambda: bk.BetaBernoulli(prior=stats.binom(1, 0.5)), "cannot take"),
        (lambda: bk.BetaBernoulli(prior=stats.beta), "Give the SciPy distribution its parameters"),
        (lambda: bk.BetaBernoulli(prior="flat"), "cannot take"),
        (lambda: bk.GammaPoisson(stats.norm(3, 1)), "outside 0 to inf"),
        (lambda: bk.GammaPoisson(dist.Mixture([dist.Gamma(1, 1), dist.Normal()])), "outside 0 to inf"),
        (lambda: bk.DirichletMultinomial(prior=dist.PointMass([0.5, 0.6])), "sum to 1"),
        (lambda: bk.DirichletMultinomial(prior=dist.PointMass(0.5)), "one value of p"),
        (lambda: dist.Truncated(dist.Beta(1, 1), 2, 3), "no probability"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_at_once(make, message):
    with pytest.raises(bk.BayeskitError, match=message):
        make()


@pytest.mark.parametrize(
    ("family", "low", "high"),
    [
        (dist.Beta, 0.02, 0.06),
        (dist.Beta, 1e-7, 0.9),
        (dist.Beta, 0.4999, 0.5),
        (dist.Gamma, 2, 5e4),
        (dist.Normal, -1, 7),
    ],
)
def test_an_elicited_prior_has_its_interval(family, low, high):
    assert family.from_interval(low, high, 0.9).to_scipy().interval(0.9) == pytest.approx((low, high), rel=1e-8)


def test_an_elicited_weight_counts_as_rows():
    for model, y in [
        (bk.BetaBernoulli(prior=dist.Beta.from_mean(0.2, 3)), 1),
        (bk.GammaPoisson(dist.Gamma.from_mean(0.2, 3)), 1),
        (bk.GaussianKnownVariance(4, dist.Normal.from_mean(0.2, 3, sd=2)), 1),
    ]:
        assert model.fit([y] * 3).posterior.mean() == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("model", "prior", "y"),
    [
        (bk.GammaPoisson(), dist.Gamma(0.001, 0.001), [2, 3]),
        (bk.GammaPoisson(), dist.Gamma(0.001, 0.001), [0, 0]),
        (bk.GaussianKnownMean(0), dist.InverseGamma(0.001, 0.001), [1.0, 2, 3, 4, 5, 6]),
        (bk.BetaBernoulli(), dist.Beta(0.001, 0.001), [0] * 20),
        (bk.BetaBernoulli(), dist.Beta(0.001, 0.001), [1] * 20),
    ],
)
def test_the_textbook_vague_priors_work_numerically(model, prior, y):
    exact = replace(model, prior=prior).fit(y)
    numeric, cut = (exact.with_prior(law) for law in (prior.to_scipy(), dist.Truncated(prior, high=1e9)))
    assert numeric.log_evidence == pytest.approx(exact.log_evidence, abs=1e-8)
    for fit in (numeric, cut):
        assert_allclose(fit.summary(), exact.summary(), rtol=1e-6, atol=1e-100)


def test_a_component_that_rules_the_rows_out_loses_its_weight():
    fit = bk.UniformPareto(dist.Mixture([stats.uniform(0, 10), stats.uniform(0, 100)])).fit([3.0, 12])
    assert fit.posterior.weights.tolist() == [0, 1]
    assert fit.posterior.mean() == pytest.approx(np.log(100 / 12) / (1 / 12 - 1 / 100))


def test_a_faint_point_mass_is_not_the_mode():
    model = bk.BetaBernoulli(prior=dist.Mixture([dist.PointMass(0.5), dist.Beta(1, 1)]))
    assert model.fit([900, 505], trials=1000, by=[0, 1]).map()["p"] == pytest.approx([0.9, 0.5])


@pytest.mark.parametrize("prior", [stats.lognorm(1), dist.Truncated(dist.Gamma(2, 1), 0.5, 4)])
def test_groups_that_share_a_quadrature_keep_their_own_evidence_and_moments(prior):
    rows = pd.DataFrame({"y": np.random.default_rng(0).poisson(2, 120), "group": np.arange(120) % 60})
    fit, evidences, moments = bk.GammaPoisson(prior).fit(rows, "y", by="group"), [], []
    nodes, weights = np.polynomial.legendre.leggauss(400)
    low, high = prior.ppf(0), min(prior.ppf(1), 40)
    rates = low + (high - low) * ((nodes + 1) / 2) ** 2
    for _, counts in rows.groupby("group")["y"]:
        masses = stats.poisson.pmf(counts.to_numpy()[:, None], rates).prod(axis=0) * prior.pdf(rates)
        masses *= weights * (nodes + 1) / 2 * (high - low)
        evidences.append(np.log(masses.sum()))
        moments.append([mean := np.average(rates, weights=masses), np.average((rates - mean) ** 2, weights=masses)])
    assert_allclose(fit.log_evidence, sum(evidences), rtol=1e-10)
    assert_allclose(np.column_stack([fit.posterior.mean(), fit.posterior.var()]), moments, rtol=1e-8)


@pytest.mark.parametrize("unit", [1e-220, 1.0, 1e124])
def test_shared_quadratures_do_not_depend_on_the_units(unit):
    rows = pd.DataFrame({"group": range(40), "y": 1, "t": unit * (1 + np.arange(40) % 2)})
    model = bk.GammaPoisson(stats.lognorm(1, scale=1 / unit))
    pair = bk.GammaPoisson(stats.lognorm(1)).fit({"y": [1, 1], "t": [1, 2]}, "y", exposure="t", by=[0, 1])
    assert_allclose(model.fit(rows, "y", by="group", exposure="t").log_evidence, 20 * pair.log_evidence, rtol=1e-9)


@pytest.mark.parametrize("centre", [1e5, 1e9, 1e10])
def test_a_narrow_law_far_from_its_bound_keeps_its_moments(centre):
    law = dist.Truncated(dist.Normal(centre, 1), low=0)
    assert_allclose([law.mean() - centre, law.var()], [0, 1], atol=1e-5)
