"""Where rounding, or a method of the wrong kind, would give a plausible number."""

import numpy as np
import pytest
from scipy import special, stats

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.sampling.laws import log_density_of

ANGLE = dist.Uniform(-np.pi / 2, np.pi / 2)


@pytest.mark.parametrize(
    "law",
    [
        dist.Transformed(ANGLE, np.tan, np.arctan),
        dist.Transformed(dist.Uniform(np.full(100, -np.pi / 2), np.pi / 2), np.tan, np.arctan),
        dist.Transformed(dist.Uniform(0, 1), lambda u: np.tan(np.pi * (u - 0.5)), lambda y: np.arctan(y) / np.pi + 0.5),
        dist.Transformed(
            dist.Normal(),
            lambda z: np.tan(np.pi * (special.ndtr(z) - 0.5)),
            lambda y: special.ndtri(np.arctan(y) / np.pi + 0.5),
        ),
    ],
    ids=["angle", "batch", "uniform", "normal"],
)
def test_a_cauchy_by_change_of_variables_has_no_moments(law):
    assert np.isnan([law.mean(), law.var()]).all()
    assert np.all(law.expect(abs) == np.inf)


def test_a_rounded_pole_keeps_the_moments_that_exist():
    half = dist.Transformed(dist.Uniform(0, np.pi / 2), np.tan, np.arctan)
    assert (half.mean(), half.var()) == (np.inf, np.inf)
    assert half.expect(np.sqrt) == pytest.approx(np.sqrt(2), rel=1e-8)
    capped = (np.log1p(1e12) + 2e6 * np.arctan(1e-6)) / np.pi
    assert half.expect(lambda y: np.minimum(y, 1e6)) == pytest.approx(capped, rel=1e-8)
    assert dist.Beta(0.01, 0.01).expect(lambda x: 1 + 9 * (x >= 1)) < 10  # a jump is no pole
    assert dist.Normal().expect(lambda x: x > 8) == pytest.approx(special.ndtr(-8), rel=1e-8, abs=0)


def test_a_truncated_cauchy_keeps_its_open_tail():
    law = dist.Truncated(dist.Transformed(ANGLE, np.tan, np.arctan), 0, [1, np.inf])
    mean = 2 * np.log(2) / np.pi
    np.testing.assert_allclose([law.mean(), law.var()], [[mean, np.inf], [4 / np.pi - 1 - mean**2, np.inf]])


@pytest.mark.parametrize(
    "law", [dist.Poisson(2e10), dist.Poisson(9e14), dist.NegativeBinomial.from_odds(9e17, 1e-3)], ids=repr
)
def test_huge_counts_have_their_spread(law):
    scores = (law.sample(400_000, rng=0) - law.mean()) / law.std()
    assert stats.kstest(scores, "norm").pvalue > 0.001
    assert (scores**4).mean() == pytest.approx(3, abs=0.06)


def test_small_and_huge_rates_in_one_batch():
    law = dist.Poisson([0.5, 1e14])
    np.testing.assert_allclose(law.sample(100, rng=0).mean(axis=0), law.rate, rtol=1e-8, atol=0.3)


@pytest.mark.parametrize(
    "law",
    [
        dist.Poisson(1e15),
        dist.Poisson(1e300),
        dist.Poisson([1, 1e19]),
        dist.NegativeBinomial(5, 1e-18),
        dist.BetaNegativeBinomial(1, 0.01, 1),
    ],
    ids=repr,
)
def test_counts_beyond_reach_are_refused(law):
    with pytest.raises(bk.BayeskitError, match="too large to draw"):
        law.sample(100, rng=0)


def test_a_long_tail_may_reach_huge_counts_now_and_then():
    law = dist.BetaNegativeBinomial(0.3, 0.2, 5)
    draws = law.sample(400_000, rng=0)
    for count in (1e12, 1e16):
        assert stats.binomtest(int((draws > count).sum()), len(draws), law.sf(count)).pvalue > 0.001


@pytest.mark.parametrize("rate", [1e19, [1, 1e19]])
def test_inversion_does_not_wrap_counts(rate):
    with pytest.raises(bk.BayeskitError, match="too large to draw"):
        bk.sampling.inversion(dist.Poisson(rate), 2, rng=0)


def test_a_mixture_has_a_density_or_probabilities():
    heights, counts = dist.Mixture([dist.Normal(), dist.Normal(4)]), dist.Mixture([dist.PointMass(0), dist.Poisson(2)])
    assert heights.pdf(2) == pytest.approx(stats.norm.pdf(2))
    assert counts.pmf(0) == pytest.approx((1 + np.exp(-2)) / 2)
    assert dist.Mixture([dist.PointMass(0.5), dist.PointMass(2)]).pmf(0.5) == 0.5
    for law, name, cure in [(heights, "pmf", "pdf"), (heights, "logpmf", "pdf"), (counts, "pdf", "pmf")]:
        with pytest.raises(AttributeError, match=f"Use {cure}"):
            getattr(law, name)


def test_an_averaged_predictive_has_a_density_or_probabilities():
    prior = stats.lognorm(1)
    waits, counts = (model(prior=prior).fit([1, 2]).predictive() for model in (bk.GammaExponential, bk.GammaPoisson))
    assert [hasattr(law, name) for law in (waits, counts) for name in ("pdf", "pmf")] == [True, False, False, True]


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        (stats.truncate(stats.Normal(), lb=0), stats.halfnorm()),
        (stats.abs(stats.Normal()), stats.halfnorm()),
        (stats.exp(stats.Normal()), stats.lognorm(1)),
        (2 * stats.exp(stats.Normal()), stats.lognorm(1, scale=2)),
    ],
    ids=["truncate", "abs", "exp", "scaled"],
)
def test_scipy_transformed_variables_are_priors(newer, older):
    found, expected = (bk.GammaPoisson(prior=prior).fit([1, 0, 2]) for prior in (newer, older))
    assert found.log_evidence == pytest.approx(expected.log_evidence)
    np.testing.assert_allclose(found.summary(), expected.summary())


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_scipy_discrete_variables_are_read_by_their_probabilities():
    law = stats.Binomial(n=2, p=0.5)
    assert log_density_of("target", law)(np.array([1.0])) == pytest.approx(np.log(0.5))
    with pytest.raises(bk.BayeskitError, match="cannot take the prior"):
        bk.GammaPoisson(prior=law)


@pytest.mark.parametrize("prior", [stats.truncnorm(0, np.inf), stats.truncnorm(a=-np.inf, b=2, loc=1)])
def test_a_scipy_prior_with_an_infinite_parameter_is_saved(prior, tmp_path):
    fit = bk.GaussianKnownVariance(1.0, prior=prior).fit([1, 0, 2])
    fit.save(tmp_path / "fit.json")
    assert bk.load(tmp_path / "fit.json").log_evidence == fit.log_evidence
