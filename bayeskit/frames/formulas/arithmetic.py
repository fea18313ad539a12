"""Refusals of terms that look like arithmetic, which the formula language would read as something else.

They work on a masked formula, where each factor is ``v`` and a number, and the columns of a dot are in ``[]``.
"""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple, NoReturn

from bayeskit.errors import DataError

Term = frozenset[str]
INTERCEPT: Term = frozenset()
SYMBOL = re.compile(r"\[[^]]*\]|v\d+|\d+|\*\*|%in%|\S")
CURE = "Arithmetic goes in I(), as in I(1 / x), I(x - z) or I((x - 10)**2)."


def refuse(text: str, cause: str) -> NoReturn:
    """Raise the error for arithmetic among the terms."""
    raise DataError(f"In {text!r:.200}, {cause}. {CURE}")


def require_no_numbers(text: str, terms: str) -> None:
    """The only numbers among terms are 0 and 1, for the intercept, and the power of a sum."""
    symbols = SYMBOL.findall(terms)
    for before, symbol, after in zip(["+", *symbols], symbols, [*symbols[1:], "+"], strict=False):
        is_intercept = symbol in ("0", "1") and before in "+-(" and after in "+-)|"
        if symbol.isdecimal() and not is_intercept and before not in ("**", "^"):
            refuse(text, f"the number {symbol:.20} is not a term")


def quotients(terms: str) -> list[tuple[str, str]]:
    """The factors on either side of each ``/``, which nests one in the other and does not divide."""
    return re.findall(r"(v\d+)[\s)\]]*/(?=[\s(\[]*(v\d+))", terms)


class Terms(NamedTuple):
    """What a part of a formula stands for."""

    terms: set[Term]
    has_dot: bool = False  # so that which terms it has is up to the data


class Expansion:
    """Multiplies out terms that formulaic has accepted, and refuses each operation that would do nothing.

    Attributes
    ----------
    left_out
        Factors that are taken from a dot which lacks them. That is in order for a column with another part in the fit.
    """

    def __init__(self, text: str, terms: str, names: Mapping[str, Hashable]) -> None:
        self.text, self.names, self.symbols = text, names, ["end", *reversed(SYMBOL.findall(terms))]
        self.left_out: list[str] = []
        self._sum(is_whole=True)

    def _sum(self, is_whole: bool = False) -> Terms:
        terms: set[Term] = set()
        has_dot = False
        while self.symbols[-1] not in (")", "end"):
            minuses = 0
            while self.symbols[-1] in ("+", "-"):
                minuses += self.symbols.pop() == "-"
            if self.symbols[-1] in ("0", "1") and is_whole:
                self.symbols.pop()
                continue
            part = self._product()
            if minuses > 1:
                refuse(self.text, "a term cannot be negated")
            if not minuses:
                terms, has_dot = terms | part.terms, has_dot or part.has_dot
                continue
            for term in sorted(part.terms - terms, key=sorted):
                if has_dot and len(term) == 1:
                    self.left_out += term
                elif not part.has_dot:
                    refuse(self.text, f"- leaves out a term, but {self._name(term)!r} is not among those before it")
            terms -= part.terms
        return Terms(terms, has_dot)

    def _product(self, operators: tuple[str, ...] = ("*", "/", "%in%")) -> Terms:
        operand = self._power if ":" in operators else lambda: self._product((":",))
        left = operand()
        while self.symbols[-1] in operators:
            operator, right = self.symbols.pop(), operand()
            left = self._combined(left, operator, right) if operator != "%in%" else self._combined(right, "/", left)
        return left

    def _combined(self, left: Terms, operator: str, right: Terms) -> Terms:
        first, second, has_dot = left.terms, right.terms, left.has_dot or right.has_dot
        if operator == "/" and INTERCEPT in first | second:
            refuse(self.text, "/ nests terms, and does not divide")
        shared = INTERCEPT.union(*first) & INTERCEPT.union(*second)
        if shared and not has_dot and 1 in (len(first), len(second)):  # (a + b) * (a + b) is a way to cross a and b
            refuse(self.text, f"{self._name(shared)!r} meets itself in an interaction, which leaves it as it is")
        parents = {INTERCEPT.union(*first)} if operator == "/" else first
        products = {a | b for a in parents for b in second}
        return Terms(products | {":": set(), "/": first, "*": first | second}[operator], has_dot)

    def _power(self) -> Terms:
        base = self._atom()
        while self.symbols[-1] in ("**", "^"):
            self.symbols.pop()
            power, terms = self.symbols.pop(), base.terms
            if not power.isdecimal():
                refuse(self.text, "the power of a sum of terms must be a whole number")
            for _ in range(min(int(power), len(terms)) - 1):
                terms = {a | b for a in terms for b in base.terms}
            if not base.has_dot and (INTERCEPT in terms or (terms == base.terms and power != "1")):
                refuse(self.text, "a power crosses the terms of a sum, and squares nothing")
            base = Terms(terms, base.has_dot)
        return base

    def _atom(self) -> Terms:
        symbol = self.symbols.pop()
        if symbol == "(":
            inside = self._sum()
            self.symbols.pop()
            return inside
        if symbol in ("+", "-"):
            refuse(self.text, "a factor of an interaction cannot have a sign")
        if symbol == "0":
            refuse(self.text, "0 removes the intercept only outside brackets")
        return Terms({Term([name]) for name in re.findall(r"v\d+", symbol)} or {INTERCEPT}, symbol[0] == "[")

    def _name(self, term: Term) -> str:
        return ":".join(str(name) for alias, name in self.names.items() if alias in term) or "1"
