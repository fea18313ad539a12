import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.sampling import inversion, quantile_function

LEVELS = np.array([1e-6, 0.01, 0.2, 0.45, 0.7, 0.999])


@pytest.mark.parametrize("ppf", [lambda u: -np.log(1 - u) / 2, dist.Exponential(2), stats.expon(scale=0.5)])
def test_an_exponential_by_inversion(ppf):
    assert stats.kstest(inversion(ppf, 300_000, rng=0), stats.expon(scale=0.5).cdf).pvalue > 0.001


@pytest.mark.parametrize("ppf", [lambda u: u > 0.7, dist.Bernoulli(0.3), [0.7, 0.3], {1: 0.3, 0: 0.7}])
def test_a_bernoulli_by_inversion(ppf):
    draws = inversion(ppf, (100, 200), rng=0)
    assert draws.shape == (100, 200)
    assert set(draws.flat) == {0, 1}
    assert stats.binomtest(int(draws.sum()), draws.size, 0.3).pvalue > 0.001


def test_labels_and_counts_by_inversion():
    assert set(inversion(pd.Series({"a": 0.5, "b": 0, "c": 0.5}), 99, rng=0)) == {"a", "c"}
    assert set(inversion(dist.Categorical([0.5, 0.5], ["x", "y"]), 99, rng=0)) == {"x", "y"}
    draws = inversion(dist.Poisson(4), 50_000, rng=0)
    expected = np.append(stats.poisson(4).pmf(range(10)), stats.poisson(4).sf(9)) * len(draws)
    assert stats.chisquare(np.bincount(np.minimum(draws, 10)), expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("law", "support"),
    [
        (dist.Normal(), None),
        (dist.Normal(1000, 1), None),
        (dist.Normal(0, 1e-8), None),
        (dist.Cauchy(), None),
        (dist.Exponential(3), (0, np.inf)),
        (dist.Exponential(3), None),
        (dist.Uniform(2, 3), None),
        (dist.Beta(3, 1), (0, 1)),
        (dist.Beta(0.5, 0.5), (0, 1)),
        (dist.Mixture([dist.Normal(-30, 1), dist.Normal(50, 0.1)], [3, 1]), None),
    ],
    ids=repr,
)
def test_a_bare_pdf_or_cdf_is_inverted(law, support):
    assert_allclose(
        law.cdf(quantile_function(pdf=lambda x: 7 * law.pdf(x), support=support)(LEVELS)), LEVELS, atol=1e-7
    )
    assert_allclose(law.cdf(quantile_function(cdf=law.cdf, support=support)(LEVELS)), LEVELS, atol=1e-10)


def test_formulas_that_overflow_far_out():
    for given in ({"pdf": lambda x: np.exp(x) / (1 + np.exp(x)) ** 2}, {"cdf": lambda x: np.exp(x) / (1 + np.exp(x))}):
        assert stats.kstest(inversion(size=20_000, rng=0, **given), "logistic").pvalue > 0.001


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ppf": lambda u: np.log(u - 0.5)}, "ppf returned NaN"),
        ({"ppf": [0.5, 0.6]}, "sum to 1"),
        ({"pdf": lambda x: 3 * x**2}, "support="),
        ({"pdf": lambda x: 0 * x}, "support="),
        ({"pdf": np.sin, "support": (0, 6)}, "0 or more"),
        ({"pdf": lambda x: 1 + np.sqrt(x), "support": (-1, 1)}, "pdf returned NaN"),
        ({"cdf": lambda x: x**2}, "rise from 0 to 1"),
        ({"cdf": np.sqrt, "support": (1, 0)}, "low below high"),
        ({}, "one of ppf"),
        ({"ppf": np.sqrt, "pdf": np.sqrt}, "or else"),
    ],
)
def test_what_cannot_be_inverted_is_named(arguments, message):
    with pytest.raises(bk.BayeskitError, match=message):
        inversion(size=100, rng=0, **arguments)


def test_a_batch_is_inverted_law_by_law():
    draws = bk.sampling.inversion(bk.distributions.Normal([0, 100], 1), 2, rng=0)
    assert abs(draws - [0, 100]).max() < 5
    assert draws.shape == (2, 2)


@pytest.mark.parametrize(
    ("law", "support"),
    [
        (stats.gamma(0.1), (0, np.inf)),
        (stats.beta(0.2, 2), (0, 1)),
        (stats.beta(1, 0.5), (0, 1)),
        (stats.beta(0.45, 0.45), (0, 1)),
    ],
)
def test_a_pole_at_an_end_is_inverted(law, support):
    levels = LEVELS[1:]
    assert_allclose(law.cdf(quantile_function(pdf=law.pdf, support=support)(levels)), levels, atol=1e-7)


@pytest.mark.parametrize("pdf", [lambda x: x**-0.99, lambda x: 1 / x, lambda x: (2 - x) ** -0.7])
def test_too_steep_a_pole_is_refused_without_a_search(pdf):
    calls = []
    with pytest.raises(bk.BayeskitError, match=r"pole at [02] .* cdf"):
        inversion(pdf=lambda x: calls.append(1) or pdf(x), support=(0, 2), size=1)
    assert len(calls) < 10


def test_a_pole_inside_is_refused_without_a_search():
    calls = []
    with pytest.raises(bk.BayeskitError, match="pole"):
        inversion(pdf=lambda x: calls.append(1) or abs(x) ** -0.8, support=(-1, 2), size=1)
    assert len(calls) < 1000
