"""Imports, threads, forks, caches and memory."""

import ast
import graphlib
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeskit as bk
from bayeskit import resources

PACKAGE = Path(bk.__file__).parent
LAYERS = [
    "loading",
    "evidence",
    "models",
    "fit",
    "priors",
    "family",
    "integrals",
    "decisions",
    "plots",
    "frames",
    "estimators",
    "probability",
    "distributions",
    "sampling",
    "statistics",
]
GAUSSIAN = bk.GaussianUnknownVariance()


def run(*arguments, cwd=PACKAGE.parent, **environment):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | environment
    done = subprocess.run(
        [sys.executable, "-W", "error", *arguments],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_nothing_heavy():
    loaded = run("-c", "import sys, bayeskit; print(*sys.modules)").split()
    assert not {"numba", "scipy", "formulaic", "matplotlib", "arviz"} & set(loaded)


def test_imports_point_down():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        above = LAYERS[: LAYERS.index(own)] if own in LAYERS else LAYERS
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported = {
                    f"{node.module}.{name.name}".split(".")[1]
                    for name in node.names
                    if node.module.startswith("bayeskit")
                }
                assert not imported & set(above), path


def test_no_module_imports_itself_through_others():
    paths = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    imports = {
        module: {
            name if (name := f"{node.module}.{alias.name}") in paths else node.module
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for module, path in paths.items()
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) >= set(paths)


@pytest.mark.parametrize("script", sorted((PACKAGE.parent / "tutorials").glob("*.py")), ids=lambda path: path.stem)
def test_a_tutorial_runs_from_anywhere(script, tmp_path):
    quiet = ["-W", "ignore:FigureCanvasAgg", "-W", "ignore::FutureWarning:arviz"]  # no screen; the import of 0.23
    assert run(*quiet, script, cwd=tmp_path, MPLBACKEND="agg").strip()


def test_a_fit_works_with_nowhere_to_cache(tmp_path):
    # Files in the place of the cache folders stop root too, as permissions would not.
    shutil.copytree(PACKAGE, tmp_path / "bayeskit", ignore=shutil.ignore_patterns("__pycache__"))
    blocker = tmp_path / "bayeskit" / "statistics" / "__pycache__"
    blocker.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker))
    code = "import bayeskit as bk; print(bk.GaussianUnknownVariance().fit([1.0, 3.0]).mle()['mean'], bk.__file__)"
    assert run("-c", code, cwd=tmp_path, **homes).startswith(f"2.0 {tmp_path}")


def test_a_damaged_or_unwritable_cache_only_costs_compiling(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from bayeskit.statistics.compiling import compiled\n"
        "double = compiled(lambda x: 2 * x)\n"
        "print(double(2), len(double.stats.cache_hits))\n"
    )

    def result_and_hits():
        return run("kernel.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).split()

    assert result_and_hits() == ["4", "0"]
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    for path in (index, code):
        path.write_bytes(path.read_bytes()[:40])
        assert result_and_hits() == ["4", "0"]
        assert result_and_hits() == ["4", "1"]  # so it was mended
    index.unlink()
    index.mkdir()  # which not even root can read or replace
    assert result_and_hits() == ["4", "0"]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_keep_to_the_cores_allowed():
    code = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from bayeskit.resources import thread_count
print(thread_count())
"""
    assert run("-c", code, BAYESKIT_THREADS="").strip() == "1"


def test_the_memory_limit_of_a_container_counts(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(resources, "MEMORY_LIMITS", (tmp_path / "absent", limit))
    limit.write_text("max\n")
    resources.require_memory(4 * 10**8, "This", "")
    limit.write_text("300000000\n")
    with pytest.raises(bk.BayeskitError, match=r"400\.0 MB .* has 300\.0 MB"):
        bk.distributions.Normal().sample(5 * 10**7)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threaded_work_goes_on_after_a_fork():
    code = """
import multiprocessing, numpy, bayeskit as bk
def work(_):
    return bk.GaussianUnknownVariance().fit(numpy.arange(1e6)).sample_predictive(10**6, rng=0)["y"].sum()
before = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, range(2)) == [before] * 2)
"""
    assert run("-W", "ignore::DeprecationWarning", "-c", code, BAYESKIT_THREADS="2").strip() == "True"


@pytest.fixture(scope="module")
def events():
    rng = np.random.default_rng(0)
    n = 2_000_000
    return pd.DataFrame({"y": rng.normal(size=n), "z": rng.normal(size=n), "w": 2.0, "key": rng.integers(50, size=n)})


def outcome(events):
    fit = GAUSSIAN.fit(events, "y", by="key")
    return fit.log_evidence, fit.sample_predictive(20_000, rng=0).to_numpy().tobytes()


def test_results_do_not_depend_on_the_number_of_threads(events, monkeypatch):
    outcomes = set()
    for threads in "135":
        monkeypatch.setenv("BAYESKIT_THREADS", threads)
        outcomes.add(outcome(events))
    assert len(outcomes) == 1


def test_several_threads_may_fit_at_once(events):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(outcome, [events] * 4)) == {outcome(events)}


@pytest.mark.parametrize(
    ("model", "y", "columns"),
    [(GAUSSIAN, "y", {}), (GAUSSIAN, "y", {"by": "key", "weights": "w"}), (bk.MultivariateGaussian(), ["y", "z"], {})],
)
@pytest.mark.parametrize("missing", [False, True])
def test_a_fit_needs_under_a_quarter_of_its_columns(events, model, y, columns, missing):
    data = events.assign(y=events.y.mask(events.z > 1.3)) if missing else events
    model.fit(data, y, **columns)  # compiling takes memory too
    tracemalloc.start()
    model.fit(data, y, **columns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data[[*np.atleast_1d(y), *columns.values()]].memory_usage(index=False).sum() / 4


def test_requests_beyond_memory_are_refused_with_their_size():
    fit = bk.BetaBernoulli().fit(np.zeros(100_000), by=np.arange(100_000))
    for ask in (fit.sample_predictive, fit.sample_posterior):
        with pytest.raises(bk.BayeskitError, match=r"would need 800\.0 TB"):
            ask(10**9)
    with pytest.raises(bk.BayeskitError, match=r"would need [\d.]+ TB"):
        fit.simulate(np.arange(1000), 10**9)
    with pytest.raises(bk.DataError, match=r"would need [\d.]+ TB.*id column"):
        bk.DirichletMultinomial().fit(np.arange(10**6), by=np.arange(10**6) // 10)
