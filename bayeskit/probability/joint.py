"""The joint law of some discrete variables, as a table."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from bayeskit.arrays import Floats
from bayeskit.checks import floats, non_negative, require_no_margins, simplex
from bayeskit.errors import BayeskitError, UnknownKeyError
from bayeskit.functions import Function, UserFunction, required_parameters


class JointTable:
    """The probability of each combination of the values of two or more variables.

    Parameters
    ----------
    probabilities
        A frame, with one variable down the rows and another across the columns; a Series with a level for each
        variable; or an array with an axis for each, whose values are then 0, 1, ... Variables go by the name of their
        axis or level, or by its position.

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain"], "coats": [0, 0, 1, 1]})
    >>> joint = JointTable.from_counts(pd.crosstab(days.sky, days.coats))
    >>> joint.marginal("coats").to_dict()
    {0: 0.5, 1: 0.5}
    >>> joint.conditional({"coats": 1}).to_dict()
    {'rain': 0.5, 'sun': 0.5}
    >>> print(joint.expect(lambda sky, coats: coats * (sky == "sun")))
    0.25
    """

    p: pd.Series  # with a level for each variable

    def __init__(self, probabilities: Any) -> None:
        cells = _cells(probabilities)
        self.p = pd.Series(simplex("The table", cells), cells.index, name="probability")

    @classmethod
    def from_counts(cls, counts: Any) -> Self:
        """Make the table from counts or weights, such as ``pd.crosstab`` and ``value_counts`` give."""
        cells = _cells(counts)
        if not non_negative("A count", cells).any():
            raise BayeskitError("The counts are all 0.")
        return cls(cells / cells.sum())

    def marginal(self, variables: Any) -> Any:
        """Sum out the other variables: a Series for one variable, or a JointTable for a list of them."""
        return self._summed(self.p, self._levels(variables if isinstance(variables, list) else [variables]))

    def conditional(self, known: Mapping[Any, Hashable]) -> Any:
        """The law of the other variables, given the values of some: a Series if one is left, or a JointTable."""
        if not isinstance(known, Mapping):
            raise BayeskitError(f"conditional takes a dict of values by variable, such as {{0: 'a'}}, not {known!r}.")
        given, matches = self._levels(list(known)), np.ones(len(self.p), bool)
        for level, (variable, value) in zip(given, known.items(), strict=True):
            if not (found := self.p.index.get_level_values(level).isin([value])).any():
                raise UnknownKeyError(f"The variable {variable!r} never has the value {value!r}.")
            matches &= found
        if not (total := self.p[matches].sum()):
            raise BayeskitError(f"{dict(known)!r} has probability 0, so nothing can be conditioned on it.")
        return self._summed(self.p[matches] / total, [i for i in range(self.p.index.nlevels) if i not in given])

    def expect(self, g: Function) -> Floats:
        """The expected value of ``g``, which takes an array of values for each variable, by name or else in order."""
        cells, taken = self.p[self.p > 0], required_parameters(UserFunction("g", g).function)
        names = list(cells.index.names)
        levels = self._levels(taken) if taken and set(taken) <= set(names) else range(len(names))
        if len(taken) not in (0, len(levels)):
            raise BayeskitError(
                f"g must take an argument for each of the {len(names)} variables, or name some of them."
            )
        columns = [cells.index.get_level_values(level).to_numpy() for level in levels]
        columns = [x.astype(float) if x.dtype.kind in "iu" else x for x in columns]  # so that powers cannot wrap around
        with np.errstate(all="ignore"):
            values = floats("What g returns", g(*columns))
        if values.shape not in ((), cells.shape) or np.isnan(values).any():
            raise BayeskitError("g must return one number, and not NaN, for each cell that has any probability.")
        return (values * cells.to_numpy()).sum()

    def is_independent(self) -> bool:
        """Whether each cell is the product of its marginals, to within rounding."""
        marginals = [
            self.p.groupby(level=i, dropna=False, observed=True).transform("sum") for i in range(self.p.index.nlevels)
        ]
        product = np.prod(marginals, axis=0)
        return bool(np.allclose(self.p, product, rtol=1e-9, atol=0))

    def __repr__(self) -> str:
        return f"JointTable\n{self.p.unstack(fill_value=0)}"

    def _levels(self, variables: list[Any]) -> list[int]:
        names, levels = list(self.p.index.names), []
        for variable in variables:
            if variable is not None and variable in names:
                levels.append(names.index(variable))
            elif pd.api.types.is_integer(variable) and 0 <= variable < len(names):
                levels.append(int(variable))
            else:
                choices = [i if name is None else name for i, name in enumerate(names)]
                raise UnknownKeyError(f"There is no variable {variable!r}. There are {choices}.")
        if len(set(levels)) < len(levels):
            raise BayeskitError(f"Name each variable once, not {variables!r}.")
        return levels

    def _summed(self, cells: pd.Series, levels: list[int]) -> Any:
        if not levels:
            raise BayeskitError("No variable is left to have a law.")
        keys = [cells.index.get_level_values(level) for level in levels]
        summed = cells.groupby(keys, sort=False, dropna=False, observed=True).sum()
        return summed if len(levels) == 1 else type(self)(summed)


def _cells(table: Any) -> pd.Series:
    """A table as a Series with a level for each variable."""
    if isinstance(table, Mapping):
        table = pd.Series(table) if all(isinstance(key, tuple) for key in table) else pd.DataFrame(table)
    if isinstance(table, pd.DataFrame):
        require_no_margins(table)
        rows, columns = np.indices(table.shape).reshape(2, -1)
        axes = table.index[rows], table.columns[columns]
        levels = [axis.get_level_values(i) for axis in axes for i in range(axis.nlevels)]
        table = pd.Series(floats("The table", table).ravel(), pd.MultiIndex.from_arrays(levels))
    elif not isinstance(table, pd.Series) and (array := floats("The table", table)).ndim > 1:
        table = pd.Series(array.ravel(), pd.MultiIndex.from_product(list(map(range, array.shape))))
    if not isinstance(table, pd.Series) or table.index.nlevels < 2 or not table.index.is_unique:
        raise BayeskitError("A joint table needs two or more variables, and each combination of their values once.")
    return table
