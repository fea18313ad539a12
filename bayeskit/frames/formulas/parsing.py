"""From the text of a formula to its design."""

import ast
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from bayeskit.errors import DataError
from bayeskit.frames.formulas import arithmetic
from bayeskit.frames.formulas.design import SYNTAX, Design
from bayeskit.frames.formulas.expressions import Expression, dotted_name, literal, parse_python
from bayeskit.frames.formulas.factors import CONTRASTS, Contrast, Factor
from bayeskit.frames.formulas.masking import tidied, tokens, with_response_as_code
from bayeskit.lazy import formulaic

MOST_PRODUCTS = 200_000
HIGHEST_ORDER = 8  # of an interaction; formulaic's work grows exponentially with it
# What formulaic lets through, as for a sum with no terms left in it.
UNREADABLE = (SyntaxError, ValueError, TypeError, LookupError, StopIteration, RecursionError)


def parse(text: Any, columns: Sequence[Hashable], syntax: int = SYNTAX) -> Design:
    """Read a formula, in which ``.`` stands for these columns."""
    if not isinstance(text, str) or "~" not in text:
        raise DataError(f"Expected a formula, such as 'y ~ x + group', not {text!r:.80}.")
    if all(kind != "dot" for kind, _ in _tokens(text, syntax)):
        return _parse(text, (), syntax)
    if unnamed := [name for name in columns if not isinstance(name, str)]:
        raise DataError(f"A formula needs columns named by text, but . includes {unnamed[0]!r}. Rename it.")
    return _parse(text, tuple(columns), syntax)


@lru_cache(maxsize=256)
def _tokens(text: str, syntax: int) -> list[tuple[str, str]]:
    is_earlier = syntax < SYNTAX
    found = list(tokens(text if is_earlier else with_response_as_code(text)))
    if not is_earlier and (numbers := [piece for kind, piece in found if kind == "number"]):
        arithmetic.refuse(text, f"the number {numbers[0]:.20} is not a term (a column of that name needs backticks)")
    return [(kind, tidied(piece, is_earlier) if kind == "code" else piece) for kind, piece in found]


@lru_cache(maxsize=256)
def _parse(text: str, columns: tuple[str, ...], syntax: int) -> Design:
    marked, factors, dot = _masked(_tokens(text, syntax), columns)
    masked = marked.replace("[", "(").replace("]", ")")
    marked_terms = re.sub(r"(\*\*|\^)\s*\(\s*(\d+)\s*\)", r"\1\2", marked.partition("~")[2])  # **(2) is **2
    if re.search(r"v\d+\s*(\*\*|\^)", masked):
        raise DataError(f"In {text!r:.200}, a power crosses terms, so x**2 is just x. For a square, write I(x**2).")
    if syntax == SYNTAX:
        arithmetic.require_no_numbers(text, marked_terms)
    _require_few_terms(masked)
    try:
        formula = formulaic.Formula.from_spec(masked)
    except (formulaic.errors.FormulaicError, *UNREADABLE):
        raise DataError(
            f"The formula {text!r:.200} cannot be read. Check its operators and brackets. {arithmetic.CURE}"
        ) from None
    sides: list[Any] = [getattr(formula, side, None) for side in ("lhs", "rhs")]
    if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
        raise DataError(f"A formula has one response, ~, and terms with no |, not {text!r:.200}. For groups, use by=.")
    left, right = ([[x.expr for x in term.factors if x.expr != "1"] for term in side] for side in sides)
    used = list(dict.fromkeys(name for term in right for name in term))
    if list(map(len, left)) != [1] or not right or not {*left[0], *used} <= set(factors):
        raise DataError(f"A formula needs one response and some terms, not {text!r:.200}. Arithmetic goes in I().")
    if max(map(len, right)) > HIGHEST_ORDER:
        raise DataError(f"An interaction may have at most {HIGHEST_ORDER} factors.")
    if (response := factors[left[0][0]]).is_categorical or left[0][0] in used:
        raise DataError(f"The response {response.name!r} must be a number, and not among the terms.")
    terms = sorted((tuple(map(used.index, term)) for term in right), key=len)
    design = Design(text, response.expression, tuple(map(factors.__getitem__, used)), tuple(terms), dot, syntax=syntax)
    if syntax < SYNTAX:
        return design
    names = {alias: factor.name for alias, factor in factors.items()}
    try:
        left_out = tuple(names[alias] for alias in arithmetic.Expansion(text, marked_terms, names).left_out)
    except RecursionError:
        raise DataError(f"The formula {text!r:.200} has too many brackets within brackets.") from None
    quotients = [(used.index(a), used.index(b)) for a, b in arithmetic.quotients(marked_terms) if {a, b} <= {*used}]
    return replace(design, quotients=tuple(quotients), left_out=left_out)


def _masked(found: list[tuple[str, str]], columns: tuple[str, ...]) -> tuple[str, dict[str, Factor], tuple[str, ...]]:
    """The formula in made-up names, with a dot's in square brackets; what each stands for; and the dot's columns."""
    aliases: dict[Hashable, str] = {}
    factors: dict[str, Factor] = {}

    def alias(factor: Factor) -> str:
        name = aliases.setdefault(factor.name, f"v{len(aliases)}")
        factors.setdefault(name, factor)
        return f" {name} "

    pieces, dot = [], columns
    for kind, piece in found:
        if piece == "~" and kind == "syntax":
            dot = tuple(name for name in columns if all(name not in x.expression.columns for x in factors.values()))
        if kind == "dot":
            pieces.append(f"[{'+'.join(alias(Factor(Expression.of_column(name))) for name in dot) or 1}]")
        else:
            pieces.append(
                piece
                if kind == "syntax"
                else alias(_factor(piece) if kind == "code" else Factor(Expression.of_column(piece)))
            )
    return "".join(pieces), factors, dot


def _require_few_terms(masked: str) -> None:
    """formulaic multiplies everything out before it could be counted, so bound that work from the text."""
    stack: list[list[float]] = [[0, 1]]  # for each open bracket: its terms so far, and those of the product in hand
    operator = ":"
    for token in re.findall(r"v\d+|\d+|\*\*|%in%|\S", masked):
        size = None
        if token == "(":
            stack.append([0, 1, operator == "*"])
            operator = ":"
        elif token == ")" and len(stack) > 1:
            done, product, crosses = stack.pop()
            size, operator = done + product, "*" if crosses else ":"
        elif token in "+-~|":
            stack[-1][:2], operator = [stack[-1][0] + stack[-1][1], 1], ":"
        elif token.isdecimal() and operator in ("**", "^"):
            stack[-1][1] **= min(int(token), 30)
        elif token[0] == "v":
            size = 1
        else:
            operator = token
        if size is not None:
            stack[-1][1] *= size + (operator == "*")
        if stack[-1][1] > MOST_PRODUCTS:
            raise DataError(f"The formula multiplies out to over {MOST_PRODUCTS:,} terms. Use fewer interactions.")


def _factor(text: str) -> Factor:
    tree = parse_python(text)
    if not (isinstance(tree, ast.Call) and dotted_name(tree.func) == "C" and tree.args):
        expression = Expression.of_tree(text, tree)
        return Factor(expression, None if expression.is_column else False)
    options = dict(zip(["data", "contrasts"], tree.args, strict=False)) | {x.arg: x.value for x in tree.keywords}
    if len(tree.args) > 2 or options.keys() - {"data", "contrasts", "levels"}:
        raise DataError(f"C takes a column, a contrast and levels=, not {text!r}.")
    declared = literal(options["levels"], text) if "levels" in options else None
    if declared is not None and not (
        isinstance(declared, list | tuple) and len(set(map(repr, declared))) == len(declared)
    ):
        raise DataError(f"The levels in {text!r} must be a list, with each once.")
    contrast = _contrast(options["contrasts"], text) if "contrasts" in options else None
    return Factor(Expression.of_tree(text, tree.args[0]), True, None if declared is None else tuple(declared), contrast)


def _contrast(node: ast.expr, text: str) -> Contrast:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    kind = (dotted_name(call.func) or "").lower().removeprefix("contr.")
    given = [*call.args, *(x.value for x in call.keywords if x.arg in ("base", "reference"))]
    if kind not in CONTRASTS or len(call.args + call.keywords) != len(given) or len(given) > (kind == "treatment"):
        raise DataError(
            f"The contrast in {text!r} must be contr.treatment('base'), or contr.sum, helmert, diff or poly."
        )
    return Contrast(kind, tuple(literal(argument, text) for argument in given))
