"""Dask on two worker processes, and Spark: run with ``pytest -m cluster``."""

import os
import signal
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk
from tests.families import CASES, assert_same_fit

pytestmark = [
    pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler"),  # older Dask, while the client is up
    pytest.mark.cluster,
    pytest.mark.filterwarnings(
        "ignore:::pyspark", "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
    ),
]
GAUSSIAN = bk.GaussianUnknownVariance()


@pytest.fixture(scope="module")
def client():
    distributed = import_module("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": None,
    }
    with distributed.LocalCluster(processes=True, **options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def spark():
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    with (
        import_module("pyspark.sql")
        .SparkSession.builder.master("local[2]")
        .config(map=settings)
        .getOrCreate() as session
    ):
        yield session


def on_dask(frame):
    return import_module("dask.dataframe").from_pandas(frame, npartitions=9)


@pytest.fixture(params=["threads", "client", "spark"])
def convert(request):
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        yield lambda frame: session.createDataFrame(import_module("pyarrow").table(frame)).repartition(7)
    else:
        scheduler = "threads" if request.param == "threads" else request.getfixturevalue("client")
        with import_module("dask").config.set(scheduler=scheduler):
            yield on_dask


def test_every_model_agrees_with_pandas(convert):
    for case in CASES:
        data = case.data(40).sort_values("group", ignore_index=True)
        data.loc[[3, 20], case.responses[0]] = np.nan
        assert_same_fit(case.default.fit(convert(data), by="group"), case.default.fit(data, by="group"), 1e-9)


def test_offsets_odd_names_null_keys_and_late_levels(convert):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "a.b": 1e9 + rng.normal(size=900),
            "x": rng.normal(size=900),
            "id": pd.array([2**60, 2**60 + 1, None] * 300),
            "g": ["m"] * 890 + ["a"] * 10,
        }
    )
    plans = {"keys": GAUSSIAN.plan("a.b", by=["id", "g"]), "line": bk.LinearRegression().plan("`a.b` ~ x + g")}
    for extra in ({}, {"learnt": bk.LinearRegression().plan("x ~ scale(`a.b`)")}):
        found, expected = bk.fit_all(convert(data), plans | extra), bk.fit_all(data, plans | extra)
        for name, fit in found.items():
            assert fit.log_evidence == pytest.approx(expected[name].log_evidence, rel=1e-8)
    assert_same_fit(found["keys"], expected["keys"], 1e-8)


def test_a_bad_value_on_a_worker_is_a_data_error(convert):
    data = pd.DataFrame({"y": [1] * 50 + [-3] + [2] * 9})
    with pytest.raises(bk.DataError, match=r"^Column 'y' has the value -3 in (row 50|one of its rows): counts must be"):
        bk.GammaPoisson().fit(convert(data), "y")


def test_a_killed_worker_changes_nothing(client, tmp_path):
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=9000), "key": np.arange(9000) % 7})
    marker, driver = tmp_path / "killed", os.getpid()

    def die_once(part):
        if os.getpid() != driver and 6000 in part.index and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    fit = GAUSSIAN.fit(on_dask(data).map_partitions(die_once), "y", by="key")
    assert marker.exists()
    assert_same_fit(fit, GAUSSIAN.fit(data, "y", by="key"))
