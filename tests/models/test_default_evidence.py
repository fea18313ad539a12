"""The default's evidence against plain quadrature and dense linear algebra, which share no code with the library."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, linalg, special, stats

import bayeskit as bk
from tests.families import BY_NAME, CASES, COVARIANCE, over

GAUSSIAN, REGRESSION = bk.GaussianUnknownVariance(), bk.LinearRegression()
LOG_HEIGHT = np.log(1 / 4)
# Among many groups of unlike sizes, the library sums over Chebyshev nodes in place of the groups.
few_and_many = pytest.mark.parametrize("n_groups", [2, 5, 70])
with_and_without_differences = pytest.mark.parametrize("spread", [0, 0.6])


def stretched(width, reach, step):
    """Nodes from -reach to reach that are closest within the width, and the logs of their trapezoid weights."""
    t = np.arange(-(end := np.arcsinh(reach / width)), end, step)
    return width * np.sinh(t), np.log(width * np.cosh(t) * step)


def half_cauchy(scale=1, reach=26, step=0.025):
    """Variances whose roots are half-Cauchy, and their log weights."""
    s, log_weights = stretched(2, reach, step)
    return np.exp(2 * s), log_weights + s + stats.halfcauchy.logpdf(np.exp(s), scale=scale)


def averaged(log_likelihood, **options):
    taus, log_weights = half_cauchy(**options)
    return special.logsumexp([log_likelihood(tau) for tau in taus] + log_weights) - log_likelihood(1e-30)


def log_rising_over_power(a, d):
    """The log of Γ(a + d) / (Γ(a) a^d), by Stirling's series where the gammas would cancel."""
    small, large = np.minimum(a, 100), np.maximum(a, 100)
    series = [(1 / 12 - (1 / x) ** 2 / 360) / x for x in (large + d, large)]
    asymptotic = (large + d - 0.5) * np.log1p(d / large) - d + series[0] - series[1]
    return np.where(a < 100, special.gammaln(small + d) - special.gammaln(small) - d * np.log(small), asymptotic)


def rates_factor(events, times, blocks=0, **options):
    events, times, blocks = np.broadcast_arrays(events, times, blocks)

    def of_block(tau, d, t):
        u, log_weights = stretched(d.sum() ** -0.5, 60 + 60 * tau, 0.06)
        log_means = u[:, None] + np.log(t * d.sum() / t.sum())
        logs = -np.logaddexp(-log_means, np.log(tau)) @ d - np.logaddexp(0, log_means + np.log(tau)).sum(axis=1) / tau
        return special.logsumexp(logs + log_weights) + log_rising_over_power(1 / tau, d).sum()

    return averaged(
        lambda tau: sum(of_block(tau, events[blocks == b], times[blocks == b]) for b in set(blocks)), **options
    )


def shares_factor(hits, misses):
    def log_likelihood(tau):
        u, log_weights = stretched(np.sqrt(1 / hits.sum() + 1 / misses.sum()), 80, 0.06)
        odds = u[:, None] + np.log(hits.sum() / misses.sum())
        a, b = (1 + np.exp(odds)) / tau, (1 + np.exp(-odds)) / tau
        logs = log_rising_over_power(a, hits) + log_rising_over_power(b, misses)
        logs += hits * special.log_expit(odds) + misses * special.log_expit(-odds)
        return special.logsumexp((logs - log_rising_over_power(a + b, hits + misses)).sum(axis=1) + log_weights)

    return averaged(log_likelihood, step=0.025 if len(hits) > 9 else 0.06)


def effects_factor(y, fixed, random, is_known=False, **options):
    """Rows of y have flat coefficients on ``fixed``, normal ones on ``random``, and unless known a flat covariance."""
    y, basis = np.reshape(y, (len(y), -1)), linalg.orth(fixed) if fixed.size else fixed
    y, random = (columns - basis @ (basis.T @ columns) for columns in (y, random))
    axes, lengths, _ = np.linalg.svd(random, full_matrices=False)
    axes, lengths = axes[:, lengths > 1e-9], lengths[lengths > 1e-9]
    along = axes.T @ y
    rest = y - axes @ along

    def log_likelihood(tau):
        variances = 1 + tau * lengths**2
        squares = rest.T @ rest + along.T / variances @ along
        misfit = np.trace(squares) if is_known else (len(y) - basis.shape[1]) * np.linalg.slogdet(squares)[1]
        return -(y.shape[1] * np.log(variances).sum() + misfit) / 2

    return averaged(log_likelihood, **options)


def terms_factor(y, terms):
    """The same beside an intercept, on a grid with an axis for each term's variance."""
    if len(terms) == 1:
        return effects_factor(y, ones(y), terms[0])
    taus, log_weights = half_cauchy(reach=13, step=0.12)
    grid = np.indices([len(taus)] * len(terms)).reshape(len(terms), -1).T
    sds = np.sqrt(taus[grid]).repeat([term.shape[1] for term in terms], axis=1)
    x, y = np.hstack(terms) - np.hstack(terms).mean(axis=0), y - y.mean()
    precision, cross = np.eye(x.shape[1]) + sds[:, None] * (x.T @ x) * sds[..., None], sds * (y @ x)
    left = 1 - (cross * np.linalg.solve(precision, cross[..., None])[..., 0]).sum(axis=1) / (y @ y)
    logs = -(np.linalg.slogdet(precision)[1] + (len(y) - 1) * np.log(left)) / 2
    return special.logsumexp(logs + log_weights[grid].sum(axis=1))


def ones(rows):
    return np.ones((len(rows), 1))


def indicators(keys):
    return pd.get_dummies(keys).to_numpy(float)


def products(a, b):
    return (a[:, :, None] * b[:, None]).reshape(len(a), -1)


def assert_factor(fit, null, expected, oracle_error=1e-8):
    error = fit.log_evidence_error + null.log_evidence_error
    assert abs(fit.log_evidence - null.log_evidence - expected) <= error + oracle_error
    return error


def assert_grouped_factor(model, data, y, expected, by="group", **columns):
    error = assert_factor(model.fit(data, y, by=by, **columns), model.fit(data, y, **columns), expected)
    assert error < 0.01


def measurements(n_groups, spread):
    """Groups of 3 rows and more, no two of one size."""
    rng = np.random.default_rng(n_groups)
    group = np.arange(n_groups).repeat(3 + np.arange(n_groups))
    means, log_sds = rng.normal(0, spread, (2, n_groups))[:, group]
    y, x, z = rng.normal(size=(3, len(group)))
    return pd.DataFrame({"group": group, "y": 5 + means * (1 + x) + np.exp(log_sds / 2) * y, "x": x + 2, "z": z + y})


# The pooled evidence


@over(
    [
        case
        for case in CASES
        if set(case.truth) in ({"rate"}, {"upper"}) or case.name in ("geometric", "negative binomial")
    ]
)
@pytest.mark.parametrize("n", [3, 30])
def test_one_parameter_is_flat_on_its_natural_scale(case, n):
    data, (name,) = case.data(n, seed=1), case.truth
    to_parameter = special.expit if name == "p" else np.exp
    if name == "upper":
        t, log_weights = stretched(1, 30, 0.1)
        u, log_weights = np.log(data.y.max()) + np.exp(t[t < 4]), (log_weights + t)[t < 4]
    else:
        u, log_weights = stretched(0.7, 26, 0.08)
    with np.errstate(over="ignore"):
        logs = [case.log_density(data, **{name: to_parameter(x)}).sum() for x in u]
    assert case.default.fit(data).log_evidence == pytest.approx(
        LOG_HEIGHT + special.logsumexp(logs + log_weights), abs=1e-7
    )


def test_no_event_counts_as_half_of_one():
    for fit in (
        bk.GammaPoisson().fit([0, 0], exposure=[2, 5]),
        bk.BetaGeometric().fit([0, 0, 0]),
        bk.GammaExponential().fit([1.0, 3], observed=[0, 0]),
    ):
        assert fit.log_evidence == pytest.approx(LOG_HEIGHT + np.log(np.pi) / 2)


@over([case for case in CASES if case.name in ("bernoulli", "success label", "binomial", "labels", "count columns")])
def test_shares_have_the_evidence_of_their_proper_prior(case):
    fit = case.default.fit(data := case.data(30))
    p, posterior = case.truth["p"], fit.posterior.to_scipy()
    expected = case.log_density(data, p).sum() + fit.prior.to_scipy().logpdf(p) - posterior.logpdf(p)
    assert fit.log_evidence == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", ["known variance", "variance column"])
def test_a_mean_is_flat_in_sds_of_an_average_row(name):
    case = BY_NAME[name]
    data = case.data(5)
    mass = integrate.quad(lambda mean: np.exp(case.log_density(data, mean).sum()), -20, 20, epsabs=0)[0]
    sd = np.mean(1 / data.get("v", 2.0)) ** -0.5
    assert case.default.fit(data).log_evidence == pytest.approx(LOG_HEIGHT + np.log(mass / sd), abs=1e-8)


def gaussian_evidence(y):
    (z, z_weights), (s, s_weights) = stretched(1, 12, 0.05), stretched(1, 30, 0.05)
    sds = y.std() * np.exp(s[s > -6, None])
    logs = stats.norm.logpdf(y[:, None, None] - y.mean(), z * sds, sds).sum(axis=0) + np.log(sds / y.std(ddof=1))
    return 2 * LOG_HEIGHT + special.logsumexp(logs + z_weights + s_weights[s > -6, None])


@pytest.mark.parametrize("n", [2, 3, 12])
def test_a_gaussian_is_flat_in_its_log_sd_and_its_standardised_mean(n):
    y = np.random.default_rng(n).normal(3, 7, n)
    expected = gaussian_evidence(y)
    assert GAUSSIAN.fit(y).log_evidence == pytest.approx(expected, abs=1e-8)
    assert REGRESSION.fit({"y": y}, "y ~ 1").log_evidence == pytest.approx(expected, abs=1e-8)
    assert bk.LogNormal().fit(np.exp(y)).log_evidence == pytest.approx(expected - y.sum(), abs=1e-8)


@pytest.mark.parametrize("n", [3, 12])
def test_vectors_obey_bayes_rule_at_a_point(n):
    data, mean = BY_NAME["multivariate"].data(n), np.array([0.5, 0])
    y = data[["u", "v"]].to_numpy()
    of_mean = stats.multivariate_normal.logpdf(y, mean, COVARIANCE).sum() + 2 * LOG_HEIGHT
    of_mean -= stats.multivariate_normal.logpdf(mean, y.mean(axis=0), COVARIANCE / n)
    log_det = np.log(np.linalg.det(COVARIANCE))
    assert BY_NAME["known covariance"].default.fit(data).log_evidence == pytest.approx(of_mean - log_det / 2)
    of_covariance = 3 * LOG_HEIGHT - np.log(4) - 1.5 * log_det
    of_covariance -= stats.invwishart.logpdf(COVARIANCE, n - 1, (n - 1) * np.cov(y.T))
    expected = of_mean - np.log(np.linalg.det(np.cov(y.T))) / 2 + of_covariance
    assert BY_NAME["multivariate"].default.fit(data).log_evidence == pytest.approx(expected)


@pytest.mark.parametrize("n", [3, 10, 500])
@pytest.mark.parametrize("gap", [0, 1, 1000])
def test_a_known_mean_against_an_unknown_one(n, gap):
    y, nothing = np.random.default_rng(n).normal(2 + gap, 1, (n, 2)), np.empty((n, 0))
    first, both = (effects_factor(columns - 2, nothing, ones(y)) for columns in (y[:, 0], y))
    assert_factor(GAUSSIAN.fit(y[:, 0]), bk.GaussianKnownMean(2).fit(y[:, 0]), first)
    assert_factor(bk.MultivariateGaussian().fit(y), bk.MultivariateGaussianKnownMean([2, 2]).fit(y), both)


# Groups


@few_and_many
@with_and_without_differences
def test_means_of_known_variance(n_groups, spread):
    data = measurements(n_groups, spread).assign(v=lambda rows: np.exp(rows.x / 2))
    y, groups = data[["y", "z"]].to_numpy(), indicators(data.group)
    expected = effects_factor(y[:, 0] / 2, ones(y), groups, is_known=True)
    assert_grouped_factor(bk.GaussianKnownVariance(4.0), data, "y", expected)

    roots = data[["v"]].to_numpy() ** -0.5
    expected = effects_factor(roots * y[:, :1], roots, roots * groups / np.sqrt(np.mean(roots**2)), is_known=True)
    assert_grouped_factor(bk.GaussianKnownVariance(), data, "y", expected, variance="v")

    expected = effects_factor(y @ np.linalg.inv(linalg.sqrtm(COVARIANCE)), ones(y), groups, is_known=True)
    assert_grouped_factor(bk.MultivariateGaussianKnownCovariance(COVARIANCE), data, ["y", "z"], expected)


def gaussian_factor(data, **options):
    freedom, variances = data.groupby("group").size() - 1, data.groupby("group").y.var()
    of_means = effects_factor(data.y.to_numpy(), ones(data), indicators(data.group), **options)
    return of_means + rates_factor(freedom / 2, freedom * variances / 2, **options)


@few_and_many
@with_and_without_differences
def test_gaussian_means_and_variances(n_groups, spread):
    expected = gaussian_factor(data := measurements(n_groups, spread))
    assert_grouped_factor(GAUSSIAN, data, "y", expected)
    assert_grouped_factor(bk.LogNormal(), data.assign(y=np.exp(data.y)), "y", expected)
    assert_grouped_factor(bk.MultivariateGaussian(), data, ["y"], expected)
    assert_grouped_factor(REGRESSION, data, "y ~ 1", expected)


def test_variances_about_a_known_mean():
    data = measurements(5, 0.6)
    squares = ((data.y - 5) ** 2).groupby(data.group)
    assert_grouped_factor(bk.GaussianKnownMean(5), data, "y", rates_factor(squares.size() / 2, squares.sum() / 2))


@few_and_many
@with_and_without_differences
def test_multivariate_means(n_groups, spread):
    data, model = measurements(n_groups, spread), bk.MultivariateGaussian()
    fit, expected = (
        model.fit(data, ["y", "z"], by="group"),
        effects_factor(data[["y", "z"]].to_numpy(), ones(data), indicators(data.group)),
    )
    # The error that the fit states includes that of its covariances, which are left out here.
    found = fit.log_evidence - model.fit(data, ["y", "z"]).log_evidence - fit.inference.log_factor_of_spreads()
    assert found == pytest.approx(expected, abs=1e-7)


@few_and_many
@with_and_without_differences
def test_regression_coefficients_and_variances(n_groups, spread):
    data = measurements(n_groups, spread)
    x = np.column_stack([ones(data), data.x])
    white = x @ np.linalg.inv(linalg.sqrtm(2 * x.T @ x / len(x)))
    squares = [np.linalg.lstsq(x[rows.index], rows.y)[1][0] for _, rows in data.groupby("group")]
    expected = effects_factor(data.y.to_numpy(), x, products(indicators(data.group), white))
    expected += rates_factor((data.groupby("group").size() - 2) / 2, squares)
    assert_grouped_factor(REGRESSION, data, "y ~ x", expected)


@few_and_many
@with_and_without_differences
def test_rates(n_groups, spread):
    rng = np.random.default_rng(n_groups)
    times = rng.uniform(3, 40, n_groups)
    events = rng.poisson(times * rng.lognormal(0, spread, n_groups))
    data = pd.DataFrame({"y": events, "t": times, "group": range(n_groups)})
    assert_grouped_factor(bk.GammaPoisson(), data, "y", expected := rates_factor(events, times), exposure="t")
    # A wait for each event, and one that is cut short.
    waits = data.assign(t=times / (events + 1)).loc[data.index.repeat(events + 1)]
    waits["seen"] = waits.index.duplicated()
    assert_grouped_factor(bk.GammaExponential(), waits, "t", expected, observed="seen")


@pytest.mark.parametrize(
    ("events", "times"),
    [
        ([1, 0], [1, 1]),
        ([40, 0], [1, 1]),
        ([7, 0, 0, 0], [1, 2, 3, 50]),
        ([3, 0], [1e-3, 10]),
        ([10, 35, 1], [1e5, 1e5, 10]),
    ],
)
def test_rates_where_one_group_has_every_event_or_hardly_any_time(events, times):
    data = pd.DataFrame({"y": events, "t": times, "group": range(len(times))})
    assert_grouped_factor(bk.GammaPoisson(), data, "y", rates_factor(events, times), exposure="t")


def assert_shares(hits, trials):
    data = pd.DataFrame({"y": hits, "n": trials, "no": trials - hits, "group": range(len(hits))})
    assert_grouped_factor(bk.BetaBernoulli(), data, "y", expected := shares_factor(hits, trials - hits), trials="n")
    assert_grouped_factor(bk.DirichletMultinomial(), data, ["y", "no"], expected)


@few_and_many
@with_and_without_differences
def test_proportions(n_groups, spread):
    rng = np.random.default_rng(n_groups)
    trials = rng.integers(8, 150, n_groups)
    assert_shares(rng.binomial(trials, special.expit(rng.normal(-0.5, spread, n_groups))), trials)


@pytest.mark.parametrize(
    ("hits", "trials"), [([1, 0], [1, 1]), ([20, 0], [20, 20]), ([5, 0, 0], [9, 9, 90]), ([10, 35], [10**5, 10**5])]
)
def test_proportions_at_the_edges(hits, trials):
    assert_shares(np.array(hits), np.array(trials))


def test_failures_before_successes():
    case = BY_NAME["negative binomial"].default
    failures = (data := case.data(30)).groupby("group").y
    assert_grouped_factor(
        case.model, data, "y", shares_factor(2.5 * failures.size().to_numpy(), failures.sum().to_numpy())
    )


@pytest.mark.parametrize(
    "counts",
    [
        [[1, 1, 0], [0, 1, 1]],
        [[9, 3, 1], [2, 6, 7]],
        [[12, 0, 0], [0, 12, 0], [0, 0, 12]],
        [[30, 5, 1], [28, 9, 0], [40, 4, 0], [11, 3, 0]],
        np.random.default_rng(0).negative_binomial(6, [0.15, 0.2, 0.3], (60, 3)),
    ],
    ids=["two rows", "different", "apart", "rare", "many"],
)
def test_three_categories_over_the_whole_simplex(counts):
    counts = np.array(counts)
    totals, is_many = counts.sum(axis=0), len(counts) > 9
    u, log_weights = stretched(*((0.1, 1, 0.25) if is_many else (0.7, 20, 0.2)))
    odds = np.stack([*np.meshgrid(u, u), np.zeros((len(u), len(u)))], axis=-1) + np.log(totals)
    shares, diversity = special.softmax(odds, axis=-1), 1 - np.sum((totals / totals.sum()) ** 2)

    def log_likelihood(tau):
        weight = 4 / (diversity * tau)
        logs = log_rising_over_power(weight * shares[:, :, None], counts).sum(axis=(2, 3)) + np.log(shares) @ totals
        logs -= log_rising_over_power(weight, counts.sum(axis=1)).sum()
        return special.logsumexp(logs + log_weights + log_weights[:, None])

    data, model = pd.DataFrame(counts, columns=list("abc")).assign(group=range(len(counts))), bk.DirichletMultinomial()
    expected = averaged(log_likelihood, reach=13, step=0.05 if is_many else 0.15)
    fit, null = model.fit(data, list("abc"), by="group"), model.fit(data, list("abc"))
    assert_factor(fit, null, expected, 1e-4)
    assert fit.log_evidence - null.log_evidence == pytest.approx(expected, abs=0.25)


@few_and_many
@with_and_without_differences
def test_bounds(n_groups, spread):
    rng, data = np.random.default_rng(0), measurements(n_groups, 0)
    data["y"] = rng.uniform(0, rng.lognormal(0, spread, n_groups)[data.group])
    n, logs = data.groupby("group").size().to_numpy(), np.log(data.groupby("group").y.max().to_numpy())
    t = np.arange(-36, 32, 0.25)

    def log_likelihood(tau):
        sds, gaps = np.sqrt(1 / n**2 + tau), logs.max() + np.exp(t[:, None]) - logs
        return special.logsumexp(-(gaps / sds + np.log(sds)).sum(axis=1) + t)

    assert_grouped_factor(bk.UniformPareto(), data, "y", averaged(log_likelihood))


@pytest.mark.parametrize("effect", [0, 1])
def test_two_key_columns_average_over_their_nestings(effect):
    rng = np.random.default_rng(0)
    data = pd.DataFrame([(a, b) for a in range(3) for b in range(2)] + [(3, 0)], columns=["a", "b"])
    data["t"] = rng.uniform(5, 20, 7)
    data["y"] = rng.poisson(data.t * np.exp(data.a / 2 + effect * data.b))
    structures = [rates_factor(data.y, data.t, step=0.06)]
    for outer in "ab":
        totals = data.groupby(outer).sum()
        structures.append(
            rates_factor(totals.y, totals.t, step=0.06) + rates_factor(data.y, data.t, data[outer], step=0.06)
        )
    assert_grouped_factor(
        bk.GammaPoisson(), data, "y", special.logsumexp(structures, b=1 / 3), ["a", "b"], exposure="t"
    )

    data = data.loc[data.index.repeat([2, 3, 4, 5, 6, 7, 8])]
    y, cells = rng.normal(data.a + effect * data.b), indicators(data.index)
    structures = [effects_factor(y, ones(y), cells, is_known=True)]
    for outer in (indicators(data.a), indicators(data.b)):
        structures.append(
            effects_factor(y, ones(y), outer, is_known=True) + effects_factor(y, outer, cells, is_known=True)
        )
    assert_grouped_factor(
        bk.GaussianKnownVariance(1), data.assign(y=y), "y", special.logsumexp(structures, b=1 / 3), ["b", "a"]
    )


@pytest.mark.parametrize("strength", [0.01, 100])
def test_sensitivity_scales_the_populations_and_the_flat_heights(strength):
    data = measurements(5, 0.6)
    fits = {"pooled": GAUSSIAN.fit(data, "y"), "grouped": GAUSSIAN.fit(data, "y", by="group")}
    path = bk.sensitivity(fits, [strength])
    assert path.log_evidence.pooled.item() == pytest.approx(fits["pooled"].log_evidence + np.log(strength))
    assert path.log_bayes_factor("grouped", "pooled").item() == pytest.approx(
        gaussian_factor(data, scale=strength**-0.5), abs=1e-6
    )


# Formulas


def design(effect):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": rng.choice(list("abc"), 50, p=[0.5, 0.3, 0.2]), "h": rng.choice(list("uv"), 50)})
    data = data.assign(x=rng.normal(3, 2, 50) + (data.g == "a"), z=rng.exponential(size=50))
    return data.assign(y=rng.normal(10 + effect * ((data.g == "b") * (1 + data.x / 3) + (data.h == "u") + data.x / 2)))


def columns_of(data, term):
    """Orthonormal contrasts of each factor, times numeric columns that are scaled for a g-prior."""
    columns = ones(data)
    for name in term.split(":"):
        if name in ("g", "h"):
            part = indicators(data[name]) @ linalg.helmert(data[name].nunique()).T
        else:
            x = data[name.split()].to_numpy()
            part = linalg.orth(x - x.mean(axis=0)) * np.sqrt(len(x) / (x.shape[1] + 1))
        columns = products(columns, part)
    return columns


@pytest.mark.parametrize("effect", [0, 1, 30])
@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("g", ["g"]),
        ("x", ["x"]),
        ("x + z", ["x z"]),
        ("g + h", ["g", "h"]),
        ("x + g + z", ["g", "x z"]),
        ("g + h + x", ["g", "h", "x"]),
        ("g * h", ["g", "h", "g:h"]),
        ("x * g", ["x", "g", "g:x"]),
    ],
)
def test_each_term_has_a_spread_of_its_own(formula, terms, effect):
    data = design(effect)
    expected = terms_factor(data.y.to_numpy(), [columns_of(data, term) for term in terms])
    fit, null = REGRESSION.fit(data, f"y ~ {formula}"), GAUSSIAN.fit(data, "y")
    assert assert_factor(fit, null, expected, 1e-8 if len(terms) == 1 else 1e-4) < 0.05


def test_a_line_through_the_origin_starts_from_a_known_mean():
    data = design(1)
    x = data[["x"]].to_numpy()
    expected = effects_factor(data.y.to_numpy(), x[:, :0], x / np.sqrt(2 * np.mean(x**2)))
    assert_factor(REGRESSION.fit(data, "y ~ 0 + x"), bk.GaussianKnownMean(0).fit(data, "y"), expected)


@pytest.mark.parametrize(
    "formulas",
    [
        ["g", "0 + g", "C(g, contr.sum)", "C(g, contr.helmert)", "C(g, contr.treatment('c'))"],
        ["g + h + x", "x + h + g", "0 + h + I(1e3 - 7 * x) + g", "C(g, contr.sum) + scale(x) + h"],
        ["g * h", "h * g", "g:h", "0 + g:h", "g + g:h", "C(g, contr.sum) * C(h, contr.helmert)"],
        ["x * g", "g * x", "I(x + 100) * g", "g + g:x", "0 + g + g:I(x / 1000)"],
        ["x + z", "z + x", "I(x + z) + I(x - 3 * z + 1)"],
    ],
    ids=lambda formulas: formulas[0],
)
def test_one_model_has_one_evidence_however_it_is_written(formulas):
    data = design(1)
    renamed = data.assign(g=data.g.map({"a": "c", "b": "a", "c": "b"}))[::-1]
    found = [REGRESSION.fit(rows, f"y ~ {formula}").log_evidence for formula in formulas for rows in (data, renamed)]
    np.testing.assert_allclose(found, found[0], rtol=0, atol=1e-7)
