"""Decisions, against closed forms, SciPy's quadrature and simulation."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayeskit as bk
from bayeskit import distributions as dist
from bayeskit.decisions import best_arm
from tests.families import CASES, over
from tests.priors.test_exact import ONE_NUMBER, under


def test_the_loss_is_on_the_right_arm():
    table = bk.BetaBernoulli(prior=dist.Beta(1, 1)).fit([1, 0], by=np.array(["A", "B"])).decide()
    assert_allclose(table, [[5 / 6, 1 / 30], [1 / 6, 11 / 30]], atol=1e-10)
    assert list(table.index) == ["A", "B"]


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize(
    "laws",
    [
        dist.Beta([3, 25001, 0.7], [9, 75001, 2]),
        dist.Gamma([0.4, 50, 3], [0.1, 11, 1]),
        dist.StudentT([2.5, 300, 9], [0, 0.5, -1], [2, 0.01, 1]),
        dist.InverseGamma([3, 40], [5, 90]),
        dist.Pareto([4, 9], [2, 2.5]),
    ],
    ids=repr,
)
def test_arms_agree_with_scipy_s_quadrature(laws, minimize):
    arms = [laws[i].to_scipy() for i in range(*laws.batch_shape)]
    edges = np.unique([arm.ppf([0, 1e-9, 0.01, 0.5, 0.99, 1 - 1e-9, 1]) for arm in arms])

    def beaten(arm, x):
        return arm.sf(x) if minimize else arm.cdf(x)

    def integrand(x, arm):
        rivals = np.prod([beaten(other, x) for other in arms if other is not arm], axis=0)
        return [np.exp(arm.logpdf(x)) * rivals, beaten(arm, x) * (1 - rivals)]

    expected = [
        [
            integrate.tanhsinh(
                lambda x, a=arm, k=k: integrand(x, a)[k], edges[:-1], edges[1:], atol=1e-11
            ).integral.sum()
            for k in (0, 1)
        ]
        for arm in arms
    ]
    assert_allclose(best_arm(laws, minimize), expected, atol=1e-7)
    assert_allclose(best_arm(arms, minimize), expected, atol=1e-7)


def test_narrow_arms_far_from_zero_and_many_arms():
    assert best_arm(dist.Normal([1e9, 1e9 + 2**-10], 1e-3)).prob_best[1] == pytest.approx(
        stats.norm.cdf(2**-10 / 2e-6**0.5), abs=1e-9
    )
    table = best_arm(dist.Beta(np.arange(1.0, 2001), 1))
    assert_allclose(table.prob_best, np.arange(1, 2001) / 2001000, rtol=1e-6)
    assert_allclose(table.expected_loss, 2001000 / 2001001 - np.arange(1, 2001) / np.arange(2, 2002), rtol=1e-6)
    assert best_arm(dist.StudentT([1, 5])).expected_loss.tolist() == [np.inf, np.inf]


def test_ties_on_a_point_mass_are_shared():
    arm = dist.Mixture([dist.PointMass(0.5), dist.Beta(2, 1)])
    assert_allclose(best_arm([arm, dist.PointMass(0.5)]).prob_best, [0.25 + 0.375, 0.375], atol=1e-9)


def simulated(draws, sign=1):
    """For the control in the first column."""
    best, lift = (sign * draws).max(axis=1, keepdims=True), (draws - draws[:, :1]) / abs(draws[:, :1])
    return (sign * draws == best).mean(axis=0), (best - sign * draws).mean(axis=0), lift[:, 1:]


def assert_like_draws(fit, name, minimize):
    draws = fit.sample_posterior(200_000, rng=1)[name].to_numpy()
    width = draws[:, 0].std()
    table = fit.decide(0, minimize, prob=0.8, rope=(-width, 2 * width), parameter=name, rng=0)
    best, loss, lift = simulated(draws, -1 if minimize else 1)
    assert_allclose(table.prob_best, best, atol=0.008)
    assert_allclose(table.expected_loss, loss, atol=0.02 * loss.max())
    assert_allclose(table.prob_beats_control[1:], ((lift < 0) == minimize).mean(axis=0), atol=0.008)
    for column, level in (("lift", 0.5), ("lift_lower", 0.1), ("lift_upper", 0.9)):
        assert_allclose((lift < table[column].to_numpy()[1:]).mean(axis=0), level, atol=0.008)
    gaps = draws[:, 1:] - draws[:, :1]
    assert_allclose(table.prob_equivalent[1:], (abs(gaps - width / 2) < 1.5 * width).mean(axis=0), atol=0.008)
    return table


@over(CASES)
def test_every_family_decides_as_its_draws_do(case):
    fit = case.fit(case.data(24), by="group")
    assert_like_draws(fit, fit.summary().index[0][1], minimize=len(case.name) % 2)


def under_kind(case, kind):
    base = case.model.prior
    priors = {
        "mixture": dist.Mixture([base, bk.priors.strengthened(base, 30)]),
        "truncated": dist.Truncated(base, *base.ppf([0.3, 0.8])),
        "numeric": stats.triang(0.4, base.ppf(0.01), base.ppf(0.99) - base.ppf(0.01)),
    }
    return under(case, priors.get(kind, kind))


@over([case for case in ONE_NUMBER if case.name in ("binomial", "exposure", "known variance")])
@pytest.mark.parametrize("kind", ["mixture", "truncated", "numeric", "hierarchical"])
def test_every_prior_decides_as_its_draws_do(case, kind):
    table = assert_like_draws(under_kind(case, kind).fit(case.data(24), by="group"), *case.truth, False)
    assert ("prob_best_error" in table) == (kind == "hierarchical")


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("n", [4, 40, 40_000])
def test_a_log_normal_is_judged_by_its_mean(n, minimize):
    rng = np.random.default_rng(0)
    fit = bk.LogNormal().fit(
        np.exp(rng.normal([0, 0.48, 0.2], [1, 0.2, 0.775], (n, 3))).ravel(), by=np.arange(3 * n) % 3
    )
    draws = fit.sample_posterior(400_000, rng=0)
    logs, table = (draws["log_mean"] + draws["log_variance"] / 2).to_numpy(), fit.decide(0, minimize)
    gaps = abs(logs - (logs.min if minimize else logs.max)(axis=1, keepdims=True))
    assert_allclose(table.prob_best, (gaps == 0).mean(axis=0), atol=0.003)
    assert_allclose(table.expected_loss, -np.expm1(-gaps).mean(axis=0), rtol=0.02, atol=1e-6)
    assert_allclose(
        (logs[:, 1:] - logs[:, :1] < np.log1p(table.lift_upper.to_numpy()[1:])).mean(axis=0), 0.975, atol=0.002
    )


def test_segments_are_separate_contests():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"arm": list("abc") * 400, "shop": np.arange(1200) // 3, "k": rng.binomial(200, 0.1, 1200)}
    ).drop([1, 3, 7, 8])
    model = bk.BetaBernoulli(prior=dist.Beta(1, 1))
    table = model.fit(data, "k", trials=200, by=["arm", "shop"]).decide("a", within="shop")
    for shop in (0, 2, 399):
        alone = model.fit(data[data.shop == shop], "k", trials=200, by="arm").decide("a")
        pd.testing.assert_frame_equal(table.xs(shop, level="shop"), alone, atol=1e-8)
    assert table.xs(1, level="shop").lift.isna().all()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit[0].decide(), "by="),
        (lambda fit: fit.decide(7), "no group 7"),
        (lambda fit: fit.decide(within="shop"), "within must"),
        (lambda fit: fit.decide(rope=0.1), "control="),
        (lambda fit: fit.decide(parameter="mu"), "parameter="),
        (lambda fit: best_arm(dist.Poisson([1, 2])), "continuous"),
        (lambda fit: best_arm(dist.Normal()), "one for each arm"),
        (lambda fit: best_arm(fit.with_prior("hierarchical").posterior), "depend on each other"),
    ],
)
def test_a_bad_question_is_named(ask, message):
    with pytest.raises(bk.BayeskitError, match=message):
        ask(bk.GammaPoisson().fit([1, 2], by=np.arange(2)))


@pytest.mark.parametrize(
    ("arms", "loss"),
    [(dist.Pareto([2, 2], 1), 2 / 3), (dist.StudentT(2, [0, 0]), np.pi / 8**0.5), (stats.t([2, 2]), np.pi / 8**0.5)],
)
def test_heavy_tails_have_their_whole_loss(arms, loss):
    assert_allclose(best_arm(arms).expected_loss, loss, rtol=1e-6)


def test_a_lift_holds_where_most_of_the_mass_underflows():
    fit = bk.GammaPoisson(dist.Gamma(0.001, 0.001)).fit([0, 0], exposure=[10, 50], by=np.arange(2))
    assert fit.decide(0).lift[1] == pytest.approx(10.001 / 50.001 - 1, abs=1e-5)


@pytest.mark.parametrize(
    "prior",
    [dist.Mixture([dist.PointMass(2.0), dist.Gamma(2, 1)], [0.5, 0.5]), dist.Truncated(dist.Gamma(2, 1), 1, 3), None],
    ids=["spike", "truncated", "log-normal"],
)
def test_memory_is_linear_in_the_arms_under_any_law(prior):
    generator, arms = np.random.default_rng(0), np.arange(300).repeat(3)
    model = bk.GammaPoisson(prior=prior) if prior else bk.LogNormal()
    fit = model.fit(1 + generator.poisson(1, 900) + (0 if prior else generator.random(900)), by=arms)
    tracemalloc.start()
    table = fit.decide()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**28
    draws = fit.posterior.sample(10_000, rng=0)
    values = draws if prior else draws.mean + draws.variance / 2
    assert_allclose(table["prob_best"], np.bincount(values.argmax(axis=1), minlength=300) / 10_000, atol=0.008)


@pytest.mark.parametrize("n_arms", [3, 40, 3000])
@pytest.mark.parametrize("minimize", [False, True])
def test_many_arms_share_a_tie(n_arms, minimize):
    values = np.append(np.full(n_arms, 2.0), 3.0 if minimize else 1.0)
    table = bk.decisions.best_arm(dist.PointMass(values).marginals(), minimize)
    np.testing.assert_allclose(table["prob_best"], [1 / n_arms] * n_arms + [0], atol=1e-9)
    np.testing.assert_allclose(table["expected_loss"], [0] * n_arms + [1], atol=1e-7)


def test_one_category_leaves_nothing_to_decide():
    with pytest.raises(bk.FitError, match="one category"):
        bk.DirichletMultinomial().fit(["a"] * 8, by=list(range(8))).decide()


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("kind", ["normal", "t", "pareto"])
def test_a_large_contest_of_unlike_arms_agrees_with_a_plain_quadrature(kind, minimize):
    rng, sign = np.random.default_rng(0), -1 if minimize else 1
    centres = rng.uniform(1, 9, 400)
    laws = {
        "normal": dist.Normal(centres, 0.005 * centres),
        "t": dist.StudentT(5, centres, 0.003),
        "pareto": dist.Pareto(rng.integers(20, 90, 400), centres),
    }[kind]
    table, oracle = bk.decisions.best_arm(laws, minimize), laws.to_scipy()
    # Gauss-Legendre panels that are fine where the best may lie, and break at each arm's centre.
    top = sign * (sign * centres).max()
    edges = np.union1d(centres[abs(centres - top) < 1], top + 0.002 * np.sinh(np.linspace(-12, 12, 601)))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    x, weights = (
        (edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2).ravel(),
        np.outer(np.diff(edges), weights / 2),
    )
    beaten = np.maximum((oracle.sf if minimize else oracle.cdf)(x[:, None]), 1e-300)
    rivals = np.exp(np.log(beaten).sum(axis=1, keepdims=True) - np.log(beaten))
    wins = weights.reshape(-1, 1) * oracle.pdf(x[:, None]) * rivals
    np.testing.assert_allclose(table["prob_best"], wins.sum(axis=0), atol=1e-7)
    np.testing.assert_allclose(table["expected_loss"], sign * (x @ wins.sum(axis=1) - oracle.mean()), atol=1e-7)
