"""What the tests share: their result, their options and their reading of samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats, Ints, quietly
from bayeskit.checks import positions_by_label, positive, single
from bayeskit.errors import BayeskitError, DataError
from bayeskit.frames.domains import REAL
from bayeskit.frames.roles import Roles
from bayeskit.frames.table import Table, name_of
from bayeskit.frames.totals import require_no_total

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Scale: TypeAlias = float | Literal["medium", "wide", "ultrawide"]


@dataclass(frozen=True, eq=False, repr=False)
class BayesFactor:
    """The evidence for an effect, against none.

    Attributes
    ----------
    log_bf10
        The natural log of the Bayes factor. It is finite where `bf10` overflows.
    statistics
        What it was worked out from, such as t and the sample sizes.
    """

    log_bf10: Floats
    statistics: Mapping[str, Any]

    @property
    @quietly
    def bf10(self) -> Floats:
        """How many times better the alternative predicted the data than the null."""
        return np.exp(self.log_bf10)

    @property
    @quietly
    def bf01(self) -> Floats:
        """The inverse."""
        return np.exp(-self.log_bf10)

    def __repr__(self) -> str:
        shown = {"bf10": self.bf10, "log_bf10": self.log_bf10, **self.statistics}
        facts = (f"{name}={np.round(x, 4) if np.ndim(x) else format(x, '.6g')}" for name, x in shown.items())
        return f"BayesFactor({', '.join(facts)})"


def side_of(alternative: Any) -> int:
    """1 for "greater", -1 for "less", and 0 for both."""
    sides = {"two-sided": 0, "greater": 1, "less": -1}
    if not isinstance(alternative, str) or alternative not in sides:
        raise BayeskitError(f"alternative must be 'two-sided', 'greater' or 'less', not {alternative!r:.80}.")
    return sides[alternative]


def scale_of(rscale: Any, named: Sequence[float]) -> Floats:
    """A number, or the one that a name stands for."""
    by_name = dict(zip(("medium", "wide", "ultrawide"), named, strict=True))
    what = "rscale (or else 'medium', 'wide' or 'ultrawide')"
    return positive(what, by_name.get(rscale, rscale) if isinstance(rscale, str) else rscale)


def one_scale(rscale: Any, named: Sequence[float]) -> float:
    """The same where only one makes sense."""
    return float(single("rscale", scale_of(rscale, named)))


def sample(values: Any, role: str) -> Floats:
    """A column of numbers, with NaN for a missing one."""
    table = Table(values, [name_of(values, role)])
    if len(table.names) != 1:
        raise DataError(f"{role} must be one column of numbers, but has {len(table.names)}.")
    numbers = REAL.reader(table[table.names[0]]).read(slice(0, table.n_rows))[0]
    require_no_total(table, Roles(tuple(table.names), False, (), {}, "drop"))
    return numbers


def paired_samples(x: Any, y: Any) -> Floats:
    """The complete pairs, as two rows."""
    first, second = sample(x, "x"), sample(y, "y")
    if len(first) != len(second):
        raise DataError(f"Each value needs its pair, but x has {len(first):,} values and y {len(second):,}.")
    if isinstance(x, pd.Series | pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
        second = second[_partners(x.index, y.index)]
    return np.stack([first, second])[:, ~(np.isnan(first) | np.isnan(second))]


def _partners(labels: pd.Index, others: pd.Index) -> Ints | slice:
    """Pair the same labels by label. Unrelated labels pair by position, and so do those of a series and its lag."""
    if labels.equals(others) or labels.nlevels != others.nlevels or not labels.isin(others).any():
        return slice(None)
    if (positions := positions_by_label(labels, others)) is not None:
        return positions
    if labels.is_unique and others.is_unique:
        found = others.get_indexer(labels)
        shifts = (found - np.arange(len(found)))[found >= 0]
        if (shifts == shifts[:1]).all():
            return slice(None)
    raise DataError(
        "x and y share labels, but in other places and not one to one, so their pairs are in doubt. Pair them by "
        "label with x.align(y), or pass .to_numpy() to pair them by position."
    )
