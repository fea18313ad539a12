"""Saved fits, read back."""

import os

from bayeskit import models
from bayeskit.fit import Fit, saving


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a file that `Fit.save` wrote. Nothing in it is run as code.

    Raises
    ------
    BayeskitError
        If the file is cut short, damaged, of another kind, or from a newer release.
    """
    with saving.reading(path):
        known = {name: getattr(models, name) for name in models.__all__ if name != "Model"}
        fit = Fit(*saving.read(path, known))
        _ = fit.log_evidence  # so that any damage shows now
        return fit
