"""A subject who leaves a study at once."""

import pandas as pd
import pytest

import bayeskit as bk

TIMES = pd.DataFrame({"t": [0, 2.0, 3.5, 1.0], "seen": [0, 1, 0, 1]})


@pytest.mark.parametrize("shape", [0.5, 1, 2])
def test_a_weibull_time_censored_at_zero_adds_nothing(shape):
    whole, rest = (bk.WeibullKnownShape(shape).fit(rows, "t", observed="seen") for rows in (TIMES, TIMES[1:]))
    assert (whole.n, whole.posterior) == (4, rest.posterior)
    assert whole.log_evidence == pytest.approx(rest.log_evidence)
    assert whole.log_predictive(TIMES)[0] == whole.loo(TIMES).pointwise[0] == 0


@pytest.mark.parametrize("columns", [{}, {"observed": [1, 1, 0, 1]}])
def test_a_weibull_event_at_zero_is_refused(columns):
    with pytest.raises(bk.DataError, match="'t'"):
        bk.WeibullKnownShape(2).fit(TIMES, "t", **columns)
