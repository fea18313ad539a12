"""A heading, some facts and a table, as text and as HTML."""

from abc import ABC, abstractmethod
from html import escape
from typing import NamedTuple

import pandas as pd


class Display(NamedTuple):
    """What a result shows of itself."""

    heading: str
    facts: dict[str, str]
    table: pd.DataFrame
    footnote: str = ""

    def text(self) -> str:
        """For a terminal."""
        width = max(map(len, self.facts), default=0) + 2
        lines = [self.heading, *(f"  {name + ':':<{width}}{fact}" for name, fact in self.facts.items())]
        if len(self.table):
            lines += ["", self.table.to_string(float_format=_number)]
        return "\n".join([*lines, self.footnote]).rstrip()

    def html(self) -> str:
        """For a notebook. Labels are escaped, and the classes keep MathJax off any ``$`` in them."""
        facts = "".join(f"<br>{escape(name)}: <code>{escape(fact)}</code>" for name, fact in self.facts.items())
        table = self.table.to_html(float_format=_number, border=0) if len(self.table) else ""
        body = f"<p><strong>{escape(self.heading)}</strong>{facts}</p>{table}{escape(self.footnote)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Displayed(ABC):
    """A result that prints well in a terminal and in a notebook."""

    @abstractmethod
    def _display(self) -> Display: ...

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()


def _number(value: float) -> str:
    return f"{value:.6g}"
