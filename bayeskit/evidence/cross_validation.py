"""Models ranked by how well they predict rows that they have not seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.arrays import quietly
from bayeskit.evidence.comparison import own_columns
from bayeskit.evidence.refusals import require_same_data
from bayeskit.fit import Fit
from bayeskit.fit.loo import LeaveOneOut


@quietly
def compare_loo(fits: Mapping[Any, Fit], data: Any, **columns: Any) -> pd.DataFrame:
    """Rank fits of ``data`` by exact leave-one-out: ``elpd`` and ``se``, and the same of each difference from the best.

    Examples
    --------
    >>> import bayeskit as bk
    >>> penguins = bk.datasets.penguins()
    >>> fits = {by: bk.LogNormal().fit(penguins, "body_mass_g", by=by) for by in ["sex", "species"]}
    >>> compare_loo(fits, penguins).round(1)
               elpd    se  elpd_difference  se_difference
    model
    species -2583.5  12.1              0.0            0.0
    sex     -2731.1   9.7           -147.6           13.7
    """
    require_same_data(fits)
    scores = sorted(
        ((name, fit.loo(data, **own_columns(fit, columns))) for name, fit in fits.items()),
        key=lambda pair: -pair[1].elpd,
    )
    best, rows = scores[0][1].pointwise.to_numpy(), []
    for _, score in scores:
        gap = LeaveOneOut(score.pointwise - np.where(np.isinf(best), np.nan, best), score.weights)
        rows.append([score.elpd, score.se, gap.elpd, gap.se])
    index = pd.Index([name for name, _ in scores], name="model", tupleize_cols=False)
    return pd.DataFrame(rows, index, ["elpd", "se", "elpd_difference", "se_difference"])
