"""Users' names and values, as they are quoted in a message or a repr."""

import difflib
from collections.abc import Hashable, Sequence


def suggestion(name: object, choices: Sequence[Hashable]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    by_text = {str(choice).casefold().strip(): choice for choice in choices[:10_000]}
    if nearest := difflib.get_close_matches(str(name).casefold().strip(), by_text, n=1):
        return f" Did you mean {by_text[nearest[0]]!r}?"
    return f" There are: {listing(choices)}." if choices else ""


def listing(values: Sequence[Hashable], most: int = 8) -> str:
    """The first few values, for a message or a repr."""
    shown = ", ".join(f"{value!r:.60}" for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
