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
        if fit.n:  # so that any damage shows now
            _ = fit.posterior if fit.inference.is_default else fit.log_evidence
        return fit
