"""Modules that load on first use, which keeps ``import bayeskit`` quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "LazyModule",
    "dask",
    "dask_callbacks",
    "elementwise",
    "formulaic",
    "formulaic_transforms",
    "interpolate",
    "numba",
    "optimize",
    "pa",
    "pa_dataset",
    "plt",
    "polars",
    "psutil",
    "scipy_integrate",
    "scipy_linalg",
    "sp",
    "stats",
    "tqdm",
    "unuran",
    "xarray",
]


class LazyModule:
    """Stands in for a module, and imports it when an attribute is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # probes by doctest and the like
            raise AttributeError(attribute)
        value = getattr(import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


if TYPE_CHECKING:
    import formulaic
    import numba
    import psutil
    import xarray
    from formulaic import transforms as formulaic_transforms
    from matplotlib import pyplot as plt
    from scipy import integrate as scipy_integrate
    from scipy import interpolate, optimize, stats
    from scipy import linalg as scipy_linalg
    from scipy import special as sp
    from scipy.optimize import elementwise
    from scipy.stats import sampling as unuran
else:
    elementwise = LazyModule("scipy.optimize.elementwise")
    formulaic = LazyModule("formulaic")
    formulaic_transforms = LazyModule("formulaic.transforms")
    interpolate = LazyModule("scipy.interpolate")
    numba = LazyModule("numba")
    optimize = LazyModule("scipy.optimize")
    xarray = LazyModule("xarray")
    plt = LazyModule("matplotlib.pyplot")
    psutil = LazyModule("psutil")
    scipy_integrate = LazyModule("scipy.integrate")
    scipy_linalg = LazyModule("scipy.linalg")
    sp = LazyModule("scipy.special")
    stats = LazyModule("scipy.stats")
    unuran = LazyModule("scipy.stats.sampling")

# Their types are not followed, since the engines are optional.
dask: Any = LazyModule("dask")
dask_callbacks: Any = LazyModule("dask.callbacks")
pa: Any = LazyModule("pyarrow")
pa_dataset: Any = LazyModule("pyarrow.dataset")
polars: Any = LazyModule("polars")
tqdm: Any = LazyModule("tqdm.auto")
