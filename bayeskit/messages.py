"""Users' names and values, as they are quoted in a message or a repr."""

import difflib
from collections.abc import Hashable, Sequence

MOST_LISTED = 8


def suggestion(name: object, choices: Sequence[Hashable]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    by_text = {str(choice).casefold().strip(): choice for choice in choices[:10_000]}
    if nearest := difflib.get_close_matches(str(name).casefold().strip(), by_text, n=1):
        return f" Did you mean {by_text[nearest[0]]!r}?"
    return f" There are: {listing(choices)}." if choices else ""


def listing(values: Sequence[Hashable], most: int = MOST_LISTED, count: int | None = None) -> str:
    """The first few values, for a message or a repr. ``count`` is their number, if only the first are given."""
    shown, count = ", ".join(f"{value!r:.60}" for value in values[:most]), len(values) if count is None else count
    return shown if count <= most else f"{shown} and {count - most:,} more"
