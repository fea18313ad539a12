import warnings

import matplotlib
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from matplotlib import pyplot as plt

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The docs show whole tables, whatever the width of the terminal.
pd.set_option("display.width", 120, "display.max_columns", 20)

matplotlib.use("agg")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    # The day's first import of ArviZ 0.23 writes a stamp through one temporary file, for which workers would race.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz  # noqa: F401


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
