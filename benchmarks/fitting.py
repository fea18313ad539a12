"""Fits, through the public interface, with validation, the posterior and the evidence included."""

import duckdb
import pandas as pd
from conjugate import distributions as conjugate_distributions
from conjugate import models as conjugate_models

import bayeskit as bk
from timing import Case

ROWS = 10_000_000


def fitted(model, *arguments, **columns):
    def work():
        fit = model.fit(*arguments, **columns)
        return fit.posterior, fit.log_evidence

    return work


def conjugate_fit(y):
    prior = conjugate_distributions.NormalInverseGamma(mu=0.0, nu=1.0, alpha=2.0, beta=1.0)
    return lambda: conjugate_models.normal(x_total=y.sum(), x2_total=y @ y, n=len(y), prior=prior)


def duckdb_query(frame, aggregates, keys="key"):
    connection = duckdb.connect()
    connection.from_df(frame).create("events")
    return lambda: connection.execute(f"select {keys}, {aggregates} from events group by {keys}").fetchnumpy()


def ungrouped(rng):
    y = rng.normal(5, 2, ROWS)
    ours = fitted(bk.GaussianUnknownVariance(), pd.DataFrame({"y": y}), "y")
    yield Case("Gaussian fit, 1e7 rows", ours, {"conjugate-models": conjugate_fit(y)}, 2)

    small = pd.Series(y[:100])
    model = bk.GaussianUnknownVariance(prior=bk.distributions.NormalInverseGamma(0, 1, 2, 1))
    peers, others = {"conjugate-models": conjugate_fit(small)}, {"fed a bare array": conjugate_fit(y[:100])}
    yield Case("Gaussian fit, 100-row Series", fitted(model, small), peers, 2, others)


def grouped(rng):
    families = {
        "Gaussian": (bk.GaussianUnknownVariance(), rng.normal(5, 2, ROWS), ["count", "mean", "var"]),
        "Bernoulli": (bk.BetaBernoulli(), rng.binomial(1, 0.3, ROWS), ["count", "sum"]),
    }
    sql = {"count": "count(y)", "mean": "avg(y)", "var": "var_samp(y)", "sum": "sum(y)::bigint"}
    for n_groups, described in ((10, "10"), (100_000, "1e5")):
        codes = rng.integers(n_groups, size=ROWS)
        names = pd.Index([f"shop-{i}" for i in range(n_groups)])
        keys = {"integer": codes, "categorical": pd.Categorical.from_codes(codes, names), "string": names.take(codes)}
        for family, (model, y, aggregates) in families.items():
            for kind, key in keys.items():
                frame = pd.DataFrame({"key": key, "y": y})
                peers, others = {"DuckDB": duckdb_query(frame, ", ".join(map(sql.get, aggregates)))}, {}
                if kind == "string":
                    peers, others = {"pandas": lambda f=frame, a=aggregates: f.groupby("key")["y"].agg(a)}, peers
                name = f"{family} fit, 1e7 rows, {described} {kind} keys"
                yield Case(name, fitted(model, frame, "y", by="key"), peers, 2, others)


def nested(rng):
    """Several keys take an integral for each way of nesting them, and one within that for each outer group."""
    y = rng.binomial(1, 0.3, ROWS)
    for n_segments, described in ((20, "20"), (50_000, "50,000")):
        frame = pd.DataFrame({"key": rng.integers(n_segments, size=ROWS), "arm": rng.integers(2, size=ROWS), "y": y})
        ours = fitted(bk.BetaBernoulli(), frame, "y", by=["key", "arm"])
        peers = {"DuckDB": duckdb_query(frame, "count(y), sum(y)::bigint", "key, arm")}
        yield Case(f"Bernoulli fit, 1e7 rows, {described} segments of 2 arms", ours, peers, 2)
