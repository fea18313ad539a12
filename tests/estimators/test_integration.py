import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayeskit as bk
from bayeskit.estimators import error_table, integrate

METHODS = ["riemann", "trapezoid", "simpson", "monte-carlo", "sobol"]


@pytest.mark.parametrize(("method", "order"), [("riemann", 1), ("trapezoid", 2), ("simpson", 4)])
@pytest.mark.parametrize("sizes", [(101, 201), (100, 200)])
def test_grid_errors_fall_at_their_rates(method, order, sizes):
    found = [integrate(np.exp, (0, 1), method, n) for n in sizes]
    errors = [abs(estimate.value - (np.e - 1)) for estimate in found]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.1)
    assert_allclose([estimate.error for estimate in found], errors, rtol=0.5)


def test_monte_carlo_errors_fall_as_the_root():
    generator = np.random.default_rng(0)
    errors = [
        np.sqrt(
            np.mean(
                [(integrate(np.exp, (0, 1), "monte-carlo", n, generator).value - np.e + 1) ** 2 for _ in range(300)]
            )
        )
        for n in (100, 10_000)
    ]
    assert errors[0] / errors[1] == pytest.approx(10, rel=0.2)


def test_the_rules_themselves():
    assert integrate(np.square, (0, 2), "riemann", 2).value == 1
    assert integrate(np.square, (0, 2), "trapezoid", 3).value == 3
    assert integrate(lambda x: x**3, (2, 0), "simpson", 3).value == pytest.approx(-4)


def test_a_rough_function_gets_a_wider_error():
    estimate = integrate(np.sqrt, (0, 1), "simpson", 1001)
    assert estimate.error == pytest.approx(abs(estimate.value - 2 / 3), rel=0.1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "f", [lambda x, y, z: x * y**2 * np.exp(z), lambda p: p[:, 0] * p[:, 1] ** 2 * np.exp(p[:, 2])]
)
def test_a_box(method, f):
    n = 10_001 if method in ("monte-carlo", "sobol") else 41
    estimate = integrate(f, [(0, 2), (1, 4), (-1, 0)], method, n, rng=0)
    assert estimate.n == (n if n > 41 else 41**3)
    assert abs(estimate.value - 42 * (1 - np.exp(-1))) < 3 * estimate.error < 6


@pytest.mark.parametrize("method", METHODS)
def test_constants_and_a_list_of_one_pair(method):
    assert integrate(lambda x: 2, (1, 4), method, 16, rng=0).value == pytest.approx(6)
    for f in (lambda x: x, lambda x: x[:, 0]):
        assert integrate(f, [(0, 1)], method, rng=0).value == pytest.approx(0.5, abs=0.005)


def test_sobol_error_bars_are_honest_and_small():
    found = [integrate(lambda x: np.exp(x.sum(axis=1)), [(0, 1)] * 3, "sobol", 4096, rng=seed) for seed in range(60)]
    assert np.mean([low < (np.e - 1) ** 3 < high for low, high in (x.interval(0.9) for x in found)]) > 0.75
    assert np.mean([x.error for x in found]) < 0.004


def test_grids_lose_to_monte_carlo_as_the_dimension_grows():
    errors = error_table(dimensions=[1, 8, 12], calls=[10_000], rng=0).xs(10_000, level="calls")
    grids = errors[["riemann", "trapezoid", "simpson"]]
    assert (grids.loc[1] < errors["monte-carlo"][1]).all()
    assert (grids.loc[8] > errors["monte-carlo"][8]).all()
    assert np.isnan(errors["simpson"][12])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.sum, [(0, 1)] * 10, "simpson", 101), "about 1e20 points"),
        ((np.log, (-1, 1)), "f returned NaN at -1"),
        ((np.log, (0, 1)), "f returned -inf at 0"),
        ((np.exp, (0, np.inf)), "bounds must be finite"),
        ((np.exp, (0, 1, 2)), "must be a pair"),
        ((np.exp, (0, 1), "gauss"), "method must be"),
        ((np.exp, (0, 1), "simpson", 2), "3 or more"),
        ((np.exp, [(0, 1), (0, 1)]), "a value for each point"),
    ],
)
def test_bad_requests_are_named(arguments, message):
    with pytest.raises(bk.BayeskitError, match=message):
        integrate(*arguments)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("reach", [3e5, 1e6, 1e8])
def test_a_missed_peak_is_not_reliable(method, reach):
    def peak(x):
        return np.exp(-((x - 7.3) ** 2) / 2)

    assert not integrate(peak, (-reach, reach), method, rng=0).reliable
    found = integrate(peak, (-100, 100), method, rng=0)
    assert found.reliable
    assert found.value == pytest.approx(np.sqrt(2 * np.pi), abs=4 * found.error + 1e-12)


def test_a_missed_ridge_is_not_reliable():
    assert not integrate(lambda x, y: y / (1 + (x - 7) ** 2), [(-1e4, 1e4), (0, 1)]).reliable


@pytest.mark.parametrize("method", METHODS)
def test_a_zero_that_is_known_is_reliable(method):
    assert integrate(np.sin, (-1, 1), method, rng=0).reliable
    assert integrate(np.sin, (0, 0), method, rng=0).error == 0


def test_a_mean_that_rests_on_one_draw_is_not_reliable():
    law = bk.distributions.Uniform(-1e6, 1e6)
    found = [bk.estimators.monte_carlo(lambda x: np.exp(-abs(x)), law, 20_000, rng=seed) for seed in range(8)]
    assert not any(estimate.reliable for estimate in found)
