"""Predictions for rows, before they are turned into a table."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeskit.arrays import BLOCK, Ints, gather
from bayeskit.checks import coverage
from bayeskit.distributions import Mixture, Univariate
from bayeskit.fit.labels import STATISTICS, name_index, statistics_of
from bayeskit.resources import require_memory, slices


@dataclass(frozen=True)
class Forecast:
    """The predictive of each component of each row. Rows that are alike share a case."""

    index: pd.Index
    cases: Ints  # of each row; -1 where a value is missing
    marginals: Univariate  # cases, or cases x components
    components: Sequence[Hashable] | None
    is_choice: bool  # whether the outcome is one of the components, so that their probabilities say it all

    def table(self, prob: float) -> pd.DataFrame:
        """A row for each row."""
        coverage(prob)
        columns = name_index(self.components or ())
        if self.is_choice:
            by_case = self.marginals.mean()
        else:
            names = name_index(STATISTICS)
            columns = names if self.components is None else pd.MultiIndex.from_product([columns, names])
            parts = [np.stack(list(statistics_of(law, prob).values()), axis=-1) for law in self._blocks()]
            by_case = (parts[0] if len(parts) == 1 else np.concatenate(parts)).reshape(-1, len(columns))
        size = f"Predictions of {len(self.index):,} rows x {len(columns):,} columns"
        require_memory(8 * len(self.index) * len(columns), size, "Predict fewer rows at a time.")
        by_row = gather(np.append(by_case, np.full((1, len(columns)), np.nan), axis=0), self.cases)
        return pd.DataFrame(by_row, index=self.index, columns=columns, copy=False)

    def _blocks(self) -> Iterator[Univariate]:
        """The search for a mixture's quantiles keeps dozens of numbers for each case, so it takes some at a time."""
        law = self.marginals
        if isinstance(law, Mixture) and law.batch_shape and law.batch_shape[0] > BLOCK:
            return (law[cases] for cases in slices(law.batch_shape[0], BLOCK))
        return iter([law])
