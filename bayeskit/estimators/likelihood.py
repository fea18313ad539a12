"""Maximum likelihood estimates, from the statistics that the models use. Missing values are left out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats
from bayeskit.checks import count, observations, positions_by_label, require_no_margins, single
from bayeskit.errors import DataError
from bayeskit.statistics import Moments, Scatter, Tally
from bayeskit.statistics.base import ArrayRows


class GaussianMLE(NamedTuple):
    """The estimate ``variance`` divides by n, and is too small on average; ``corrected_variance`` by n - 1."""

    mean: float
    variance: float
    corrected_variance: float
    n: int


class MultivariateGaussianMLE(NamedTuple):
    """The estimate ``covariance`` divides by n, and is too small on average; ``corrected_covariance`` by n - 1."""

    mean: Any
    covariance: Any
    corrected_covariance: Any
    n: int


def bernoulli_mle(outcomes: Any) -> float:
    """The probability of success that makes outcomes of 0 and 1 most likely: the share of successes.

    Examples
    --------
    >>> bernoulli_mle([1, 0, 1, 1])
    0.75
    """
    y = _complete_rows("outcomes", outcomes, rank=1)
    if (wrong := (y != 0) & (y != 1)).any():
        raise DataError(f"outcomes must be 0 or 1, not {y[wrong][0]:g}. For counts, use binomial_mle.")
    return float(_shares(np.array([[len(y) - y.sum(), y.sum()]]))[1])


def binomial_mle(successes: Any, trials: Any) -> float:
    """The probability of success that makes some counts most likely: all the successes over all the trials.

    Examples
    --------
    >>> binomial_mle([3, 1], trials=10)
    0.2
    """
    if isinstance(successes, pd.Series) and isinstance(trials, pd.Series):
        positions = positions_by_label(successes.index, trials.index)
        trials = trials if positions is None else trials.iloc[positions]
    hits, tries = np.atleast_1d(observations("successes", successes)), observations("trials", trials)
    if tries.ndim and tries.shape != hits.shape:
        raise DataError(f"trials must be one number or one for each count, but has the shape {tries.shape}.")
    hits, tries = count("A count", _complete_rows("successes", np.stack(np.broadcast_arrays(hits, tries), -1), 2)).T
    if (wrong := hits > tries).any():
        raise DataError(f"There are {hits[wrong][0]:.0f} successes in {tries[wrong][0]:.0f} trials.")
    return float(_shares(np.column_stack([tries - hits, hits]))[1])


def multinomial_mle(counts: Any) -> Any:
    """The probabilities that make some counts most likely: each category's share of them all.

    ``counts`` has one for each category, or rows of them, such as `bayeskit.probability.one_hot` makes.
    Labels are kept.

    Examples
    --------
    >>> multinomial_mle([[2, 1, 1], [4, 0, 0]])
    array([0.75 , 0.125, 0.125])
    """
    counts = pd.Series(counts) if isinstance(counts, dict) else counts
    require_no_margins(counts.to_frame() if isinstance(counts, pd.Series) else counts)
    rows = _complete_rows("counts", np.atleast_2d(observations("counts", counts)), rank=2)
    shares = _shares(count("A count", rows))
    return pd.Series(shares, counts.axes[-1], name="p") if isinstance(counts, pd.Series | pd.DataFrame) else shares


def gaussian_mle(values: Any) -> GaussianMLE:
    """The mean and variance that make some values most likely, and the variance corrected for its bias.

    Examples
    --------
    >>> gaussian_mle([1, 3])
    GaussianMLE(mean=2.0, variance=1.0, corrected_variance=2.0, n=2)
    """
    moments = Moments.of_values(_complete_rows("values", values, rank=1))
    biased, corrected = float(moments.variance()), float(moments.variance(corrected=True))
    return GaussianMLE(float(moments.mean), biased, corrected, int(moments.n))


def multivariate_gaussian_mle(rows: Any) -> MultivariateGaussianMLE:
    """The mean and covariance that make some rows most likely, and the covariance corrected for its bias.

    A frame's labels are kept.

    Examples
    --------
    >>> multivariate_gaussian_mle([[0, 0], [2, 4]]).covariance.round(9)
    array([[1., 2.],
           [2., 4.]])
    """
    scatter = Scatter.of(ArrayRows(_complete_rows("rows", rows, rank=2).T))
    mean, biased, corrected = scatter.mean, scatter.covariance(), scatter.covariance(corrected=True)
    if isinstance(rows, pd.DataFrame):
        mean = pd.Series(mean, rows.columns)
        biased, corrected = (pd.DataFrame(matrix, rows.columns, rows.columns) for matrix in (biased, corrected))
    return MultivariateGaussianMLE(mean, biased, corrected, int(scatter.n))


def _complete_rows(name: str, given: Any, rank: int) -> Floats:
    values = single(name, observations(name, given), rank)
    if not np.isfinite(values).all():
        values = values[~np.isnan(values.reshape(len(values), -1)).any(axis=1)]
        if np.isinf(values).any():
            raise DataError(f"{name} must be finite, but one is {values[np.isinf(values)][0]}.")
    if not values.size:
        raise DataError(f"There are no complete {name}, so no parameter is more likely than another.")
    return values


def _shares(counts: Floats) -> Floats:
    if not counts.any():
        raise DataError("There are no trials, so no parameter is more likely than another.")
    return Tally(counts.sum(), counts.sum(axis=0)).shares()
