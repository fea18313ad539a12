"""Work that has no peer, beside the plain code that a user would write:  python benchmarks/plain.py [TEXT ...]

Each cell is the plain code's time over ours. bayeskit, BLAS and the engines use every core, and pandas one.
With TEXT, only the rows whose names hold one of the texts are timed.
"""

import sys
from dataclasses import replace
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import stats

import bayeskit as bk
import textbook
from bayeskit import distributions as dist
from fitting import fitted
from timing import burst

SIZES = {  # rows and groups
    "100 rows": (100, 1),
    "100 rows, 5 groups": (100, 5),
    "1e7 rows": (10**7, 1),
    "1e7, 1,000 groups": (10**7, 1000),
    "1e7, 1e5 groups": (10**7, 10**5),
}
LEVELS = (0.025, 0.5, 0.975)
FLAT, RATE, NORMAL, EYE = dist.Beta(1, 1), dist.Gamma(1, 1), dist.NormalInverseGamma(0, 1, 1, 1), np.eye(2)
WISHART, CENTRED = dist.NormalInverseWishart([0, 0], 1, 2, EYE), dist.MultivariateNormal([0, 0], EYE)
KNOWN_MEAN = bk.MultivariateGaussianKnownMean([0, 0], dist.InverseWishart(2, EYE))
KNOWN_COVARIANCE, MIXTURE = (
    bk.MultivariateGaussianKnownCovariance(EYE, CENTRED),
    dist.Mixture([FLAT, dist.Beta(20, 40)]),
)
GAUSSIAN, PAIR = bk.GaussianUnknownVariance(NORMAL), ["x", "y"]
# By name: the model, under the prior of its plain code; that code; the response; and any other columns.
FAMILIES = {
    "Bernoulli": (bk.BetaBernoulli(prior=FLAT), textbook.bernoulli, "won", {}),
    "Binomial": (bk.BetaBernoulli(prior=FLAT), textbook.binomial, "count", {"trials": "trials"}),
    "Negative binomial": (bk.BetaNegativeBinomial(3, FLAT), textbook.negative_binomial, "count", {}),
    "3 labels, categorical": (bk.DirichletMultinomial(prior=dist.Dirichlet([1, 1, 1])), textbook.labels, "kind", {}),
    "3 labels, text": (bk.DirichletMultinomial(prior=dist.Dirichlet([1, 1, 1])), textbook.labels, "text", {}),
    "Poisson": (bk.GammaPoisson(RATE), textbook.poisson, "count", {}),
    "Poisson, exposure": (bk.GammaPoisson(RATE), textbook.poisson, "count", {"exposure": "wait"}),
    "Exponential": (bk.GammaExponential(RATE), textbook.exponential, "wait", {}),
    "Exponential, censored": (bk.GammaExponential(RATE), textbook.exponential, "wait", {"observed": "won"}),
    "Gamma": (bk.GammaKnownShape(2, RATE), textbook.gamma, "wait", {}),
    "Weibull": (bk.WeibullKnownShape(1.5, RATE), textbook.weibull, "wait", {}),
    "Pareto": (bk.ParetoKnownMinimum(1, RATE), textbook.pareto, "wait", {}),
    "Uniform": (bk.UniformPareto(dist.Pareto(1, 1)), textbook.uniform, "wait", {}),
    "Gaussian": (GAUSSIAN, textbook.gaussian, "y", {}),
    "Gaussian, known variance": (bk.GaussianKnownVariance(1, dist.Normal(0, 1)), textbook.known_variance, "y", {}),
    "Gaussian, known mean": (bk.GaussianKnownMean(0, dist.InverseGamma(1, 1)), textbook.known_mean, "y", {}),
    "Log-normal": (bk.LogNormal(NORMAL), textbook.log_normal, "wait", {}),
    "Bivariate": (bk.MultivariateGaussian(WISHART), textbook.multivariate, PAIR, {}),
    "Bivariate, known mean": (KNOWN_MEAN, textbook.multivariate_known_mean, PAIR, {}),
    "Bivariate, known covariance": (KNOWN_COVARIANCE, textbook.known_covariance, PAIR, {}),
    "A line": (bk.LinearRegression(dist.RegressionPrior([0, 0], EYE, 1, 1)), textbook.line, "y ~ x", {}),
    "Gaussian, 10% missing": (GAUSSIAN, textbook.gaussian, "gappy", {}),
    "Gaussian, nullable": (GAUSSIAN, textbook.gaussian, "nullable", {}),
    "Gaussian, weights": (GAUSSIAN, textbook.gaussian, "y", {"weights": "trials"}),
}  # fmt: skip
KEYS = {"sparse ids": "id", "long strings": "name", "two keys": ["key", "won"], "sorted keys": "sorted"}
PRIORS = {
    "Point prior": (bk.BetaBernoulli(prior=dist.PointMass(0.3)), textbook.bernoulli_point, "won"),
    "Mixture prior": (bk.BetaBernoulli(prior=MIXTURE), textbook.bernoulli_mixture, "won"),
    "Truncated prior": (bk.BetaBernoulli(prior=dist.Truncated(FLAT, 0.01, 0.99)), textbook.bernoulli_truncated, "won"),
    "SciPy prior": (bk.GammaPoisson(stats.lognorm(1)), textbook.poisson_numeric, "count"),
}  # fmt: skip


def frame_of(rng, n_rows, n_groups):
    key, (x, y) = rng.integers(n_groups, size=n_rows), rng.normal(size=(2, n_rows))
    level = rng.lognormal(0, 0.7, n_groups)[key]  # the groups differ, in their centres and their spreads
    y, count = level * (1 + y + x / 2), rng.poisson(3 * level)
    kind = pd.Categorical.from_codes(rng.integers(3, size=n_rows), list("abc"))
    names, gappy = pd.array([f"customer-{i:036d}" for i in range(n_groups)], "str"), np.where(x > 1.28, np.nan, y)
    return pd.DataFrame(
        {"key": key, "id": key * 982_451_653, "name": names.take(key), "sorted": np.sort(key), "x": x, "y": y}
        | {"kind": kind, "text": kind.astype("str"), "gappy": gappy, "nullable": pd.array(gappy, "Float64")}
        | {
            "won": rng.random(n_rows) < level / (2 + level),
            "count": count,
            "trials": count + rng.integers(1, 60, n_rows),
        }
        | {"wait": 1 + rng.exponential(level)}
    )


def fits(model, plain, data, y, by, is_default=True, **columns):
    """Both find the same evidence under the same prior. Ours is then timed under its default, which is more work."""
    np.testing.assert_allclose(
        model.fit(data, y, by=by, **columns).log_evidence, plain(data, y, by, **columns)[1], 1e-7
    )
    model = replace(model, prior=None) if is_default else model
    return fitted(model, data, y, by=by, **columns), partial(plain, data, y, by, **columns)


def fitting(rng, frame, by):
    for name, (model, plain, y, columns) in FAMILIES.items():
        yield name, partial(fits, model, plain, frame, y, by, **columns)
    for name, keys in KEYS.items() if by else ():
        yield f"Gaussian, {name}", partial(fits, GAUSSIAN, textbook.gaussian, frame, "y", keys)
    for name, (model, plain, y) in PRIORS.items():
        yield name, partial(fits, model, plain, frame, y, by, is_default=False)

    def many_labels():
        rows = frame[["key"]].assign(
            label=pd.Categorical.from_codes(rng.integers(10**4, size=len(frame)), range(10**4))
        )
        return fitted(bk.DirichletMultinomial(), rows, "label", by=by), partial(textbook.labels, rows, "label", by)

    def many_columns():
        rows = pd.DataFrame(rng.normal(size=(max(len(frame) // 100, 1000), 100))).add_prefix("x")
        prior = dist.NormalInverseWishart(np.zeros(100), 1, 100, np.eye(100))
        return fits(bk.MultivariateGaussian(prior), textbook.multivariate, rows, list(rows), None)

    if by is None or len(frame) / frame[by].nunique() + 1 > 10**4:
        yield "10,000 categories", many_labels
    if by is None:
        yield "100 dimensions, on 1,000 or 1e5 rows", many_columns


def engines(rng, frame, by):
    """Plain code has each engine take the sums."""
    keys = [by] if by else []

    def in_polars(table, y, by):
        terms = pl.len(), pl.col(y).sum(), (pl.col(y) ** 2).sum().alias("squares")
        found = (table.lazy().group_by(by).agg(*terms) if by else table.lazy().select(*terms)).collect()
        return textbook.normal_update(*found.to_numpy().T[-3:])

    def in_arrow(table, y, by):
        found = table.group_by(keys).aggregate([(y, "count"), (y, "mean"), (y, "variance")])
        n, mean, variance = (found[f"{y}_{name}"].to_numpy() for name in ("count", "mean", "variance"))
        return textbook.normal_update(n, n * mean, n * (mean**2 + variance))

    def in_duckdb(relation, y, by):
        return textbook.normal_update(
            *relation.aggregate("count(y), sum(y), sum(y * y)", by or "").fetchnumpy().values()
        )

    def relation(table):
        (connection := duckdb.connect()).from_arrow(table).create("events")
        return connection.table("events")

    for name, convert, plain in [
        ("Polars", pl.from_arrow, in_polars),
        ("Polars, lazy", lambda table: pl.from_arrow(table).lazy(), in_polars),
        ("PyArrow", lambda table: table, in_arrow),
        ("DuckDB", relation, in_duckdb),
    ]:
        yield (
            f"Gaussian, from {name}",
            lambda convert=convert, plain=plain: fits(GAUSSIAN, plain, convert(pa.table(frame[["key", "y"]])), "y", by),
        )


def using(rng, frame, by):
    """What follows a Gaussian fit. Plain code starts from the posterior's parameters."""
    fit, row = bk.GaussianUnknownVariance().fit(frame, "y", by=by), frame[:1]
    mu, kappa, shape, scale = map(np.atleast_1d, fit.posterior.parameters().values())
    groups, size = pd.Index([0]) if by is None else fit.groups, (3, len(mu))
    totals = pd.DataFrame(dict(enumerate(textbook.sums(frame, by, y=frame["y"], yy=frame["y"] ** 2))), groups)

    def where():
        return np.zeros(len(frame), int) if by is None else groups.get_indexer(frame[by])

    def student(at=slice(None), inflation=1):
        return 2 * shape[at], mu[at], np.sqrt(scale / shape * (inflation + 1 / kappa))[at]

    def described(law, *parameters):
        mean, variance = law.stats(*parameters)
        return pd.DataFrame({"mean": mean, "sd": variance**0.5} | {q: law.ppf(q, *parameters) for q in LEVELS}, groups)

    def summary():
        return pd.concat([described(stats.t, *student(inflation=0)), described(stats.invgamma, shape, 0, scale)])

    def log_predictive():
        return pd.Series(stats.t.logpdf(frame["y"], *student(where())))

    def merge():
        return textbook.normal_update(*totals.add(totals).to_numpy().T)

    def parameters():
        variances = scale / rng.standard_gamma(shape, size)
        return rng.normal(mu, np.sqrt(variances / kappa)), variances

    def predictive_draws():
        df, loc, spread = student()
        return pd.DataFrame(loc + spread * rng.standard_t(df, size), columns=groups)

    def simulate():
        (means, variances), at = parameters(), where()
        return rng.normal(means[:, at], np.sqrt(variances)[:, at])

    def update():
        added = pd.DataFrame(dict(enumerate(textbook.sums(row, by, y=row["y"], yy=row["y"] ** 2))), row["key"])
        return textbook.normal_update(*totals.add(added, fill_value=0).to_numpy().T)

    for name, *contenders in [
        ("`summary`", fit.summary, summary),
        ("`predict`, every row", lambda: fit.predict(frame), lambda: described(stats.t, *student()).take(where())),
        ("`log_predictive`", lambda: fit.log_predictive(frame), log_predictive),
        ("`sample_predictive(3)`", lambda: fit.sample_predictive(3, rng), predictive_draws),
        ("`sample_posterior(3)`", lambda: fit.sample_posterior(3, rng), lambda: pd.DataFrame(np.hstack(parameters()))),
        ("`simulate`, 3 draws", lambda: fit.simulate(frame, 3, rng), simulate),
        ("`update`, one row", lambda: fit.update(row).log_evidence, update),
        ("`merge`", lambda: fit.merge(fit).log_evidence, merge),
    ]:  # fmt: skip
        yield name, partial(tuple, contenders)


def main(texts):
    rng, ratios = np.random.default_rng(0), {}
    for size, (n_rows, n_groups) in SIZES.items():
        frame, by = frame_of(rng, n_rows, n_groups), "key" if n_groups > 1 else None
        for order, suite in enumerate([fitting, engines, using]):
            for name, prepare in suite(rng, frame, by):
                if any(text in name for text in texts):
                    contenders = prepare()
                    ours, plain = np.mean([list(map(burst, contenders)) for _ in range(2)], axis=0)  # in turns
                    ratios.setdefault((order, name), {})[size] = f"{plain / ours:.{1 if plain > ours else 2}f}"
    print(f"| Work | {' | '.join(SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for (_, name), row in sorted(ratios.items(), key=lambda entry: entry[0][0]):
        print(f"| {name} | {' | '.join(row.get(size, '') for size in SIZES)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
