"""Labels that may be one label typed in two ways. They are judged on all the levels of a fit, never on a batch."""

import unicodedata
from collections.abc import Hashable, Mapping
from typing import TypeAlias

import pandas as pd

from bayeskit.errors import DataError

MOST_COMPARED = 1000  # more levels are ids, which no one typed
# By column, the text that no categorical has declared, or None for ids.
Undeclared: TypeAlias = Mapping[Hashable, frozenset[str] | None]


def spelling(label: Hashable) -> str:
    """A label without the differences that typing and exports bring: spaces, Unicode forms and a final stop."""
    return " ".join(unicodedata.normalize("NFKC", str(label)).strip("\0\ufeff\u200b").split()).removesuffix(".")


def texts_of(levels: pd.Index | None) -> frozenset[str] | None:
    """The levels that are text, or None if they are ids."""
    if levels is None or levels.dtype.kind != "O":
        return frozenset()
    return None if len(levels) > MOST_COMPARED else frozenset(x for x in levels.tolist() if isinstance(x, str))


def pooled_texts(*sides: tuple[frozenset[str] | None, pd.Index | None]) -> frozenset[str] | None:
    """What is still undeclared in a column, given the undeclared text and the levels of each set of rows."""
    undeclared, declared = frozenset[str](), frozenset[str]()
    for texts, levels in sides:
        if texts is None or (known := texts_of(levels)) is None:
            return None
        undeclared, declared = undeclared | texts, declared | (known - texts)
    return None if len(undeclared | declared) > MOST_COMPARED else undeclared - declared


def require_one_spelling(name: Hashable, undeclared: frozenset[str], levels: pd.Index | None) -> None:
    """Refuse undeclared text that looks like other text of its column."""
    seen: dict[str, str] = {}
    for level in sorted(undeclared | (texts_of(levels) or frozenset())):
        plain = spelling(level)
        twin = seen.setdefault(plain.casefold() if len(plain) > 2 else plain, level)  # "Aa" and "aa" are codes
        if twin != level and (twin in undeclared or level in undeclared):
            raise DataError(
                f"Column {name!r} holds both {twin!a:.80} and {level!a:.80}, which may be one label. Clean it, as "
                "with .str.strip().str.lower(), or keep them apart with .astype('category') in all the data."
            )
