"""A formula with its columns and its code replaced by made-up names, which is all that formulaic may see.

formulaic evaluates parts of a formula as Python even while it parses, and a formula may come from a saved file.
"""

import ast
import re
from collections.abc import Iterator
from functools import reduce

from bayeskit.errors import DataError
from bayeskit.frames.formulas.expressions import QUOTED, parse_python

TOKEN = re.compile(r"(?P<syntax>\s+|%in%|[-+*/:^~|()])|`(?P<quoted>[^`]+)`|(?P<name>[\w.]+)|(?P<brace>\{)")
BRACKET = re.compile(QUOTED.pattern + r"|[][(){}]")
TILDE = re.compile(BRACKET.pattern + "|~")
NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][0-9]+)?")
LONGEST = 200_000  # characters


def tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each piece with its kind: "syntax", "dot", "column", "code", or "number" for one that is not plain digits."""
    if len(text) > LONGEST:
        raise DataError(f"A formula may have {LONGEST:,} characters. Write . for all the other columns.")
    position = 0
    while position < len(text):
        if not (found := TOKEN.match(text, position)):
            raise DataError(
                f"The formula {text!r:.200} cannot be read at {text[position:]!r:.30}. Put odd names in backticks."
            )
        kind, piece, position = found.lastgroup, found[0], found.end()
        if kind == "brace" or (kind == "name" and text[position : position + 1] in ("(", "[")):
            position = _closing(text, position - (kind == "brace"))
            yield "code", text[found.start() + 1 : position - 1] if kind == "brace" else text[found.start() : position]
        elif kind == "syntax" or re.fullmatch(r"[0-9]+", piece):
            yield "syntax", piece
        elif NUMBER.fullmatch(piece):
            yield "number", piece
        else:
            yield "dot" if piece == "." else "column", found["quoted"] or piece


def with_response_as_code(text: str) -> str:
    """The formula with any arithmetic before its ``~`` in braces, where operators do not stand for sets of terms."""
    depth = 0
    for found in TILDE.finditer(text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if found[0] == "~" and not depth:
            left = text[: found.start()].strip()
            if not left or TOKEN.fullmatch(left) or (left[0] == "{" and _closing(left, 0) == len(left)):
                break
            _require_one_response(text, parse_python(left))
            return f"{{{left}}} {text[found.start() :]}"
    return text


def _require_one_response(text: str, tree: ast.expr) -> None:
    """Other libraries read ``y + z`` and ``y | z`` as several responses, so those have two senses."""
    if not (isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Add | ast.BitOr)):
        return
    if all(isinstance(side, ast.Name | ast.Call | ast.BinOp) for side in (tree.left, tree.right)):
        raise DataError(f"A formula has one response, not {text!r:.200}. For a sum, write I(y + z).")


def tidied(code: str, as_python: bool = False) -> str:
    """Code as formulaic names it: spaced as Python prints it, with its backticks.

    Python reads ``a == 1 | b == 1`` as ``a == (1 | b) == 1``. Unless ``as_python``, comparisons get brackets.
    """
    parse_python(code)
    names: list[str] = []

    def hide(found: re.Match[str]) -> str:
        names.append(found[0])
        return found[1] or f"_{len(names) - 1}_quoted_"

    hidden = QUOTED.sub(hide, code).strip()
    tree = ast.parse(hidden, mode="eval")
    printed = ast.unparse(tree if as_python else _comparisons_first(code, hidden, tree))
    for position, name in enumerate(names):
        printed = printed.replace(f"_{position}_quoted_", name)
    return printed


def _comparisons_first(code: str, hidden: str, tree: ast.AST) -> ast.AST:
    """The tree in which ``&`` and ``|`` bind as loosely as ``and`` and ``or``, as they do in R and ``pandas.eval``."""
    sides = (x for node in ast.walk(tree) if isinstance(node, ast.Compare) for x in (node.left, *node.comparators))
    if any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in sides):
        words = {"&": " and ", "|": " or "}
        worded = re.sub(QUOTED.pattern + "|[&|]", lambda found: words.get(found[0], found[0]), hidden)
        tree = _AsSymbols().visit(ast.parse(worded, mode="eval"))
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.BoolOp():
                if any(isinstance(side, ast.Constant) for side in ast.iter_child_nodes(node)):
                    raise DataError(f"In {code!r:.200}, each side of & or | must be a test, as in (x == 1) | (x == 2).")
            case ast.Compare(left=ast.UnaryOp(op=ast.Invert()), ops=[op, *_], comparators=[other, *_]):
                # For a column of 0 and 1, (~a) == 1 and ~(a == 1) agree.
                if not isinstance(op, ast.Eq | ast.NotEq) or getattr(other, "value", 0) not in (0, 1):
                    raise DataError(f"In {code!r:.200}, ~ negates only what it touches. Write ~(x > 3).")
    return tree


class _AsSymbols(ast.NodeTransformer):
    """Writes ``and`` and ``or`` as ``&`` and ``|``, which are printed with the brackets that they need."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        operator = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        joined: ast.expr = reduce(lambda left, right: ast.BinOp(left, operator, right), map(self.visit, node.values))
        return joined


def _closing(text: str, start: int) -> int:
    """Just past the bracket that closes the one at ``start``."""
    depth = 0
    for found in BRACKET.finditer(text, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth:
            return found.end()
    raise DataError(f"The formula {text!r:.200} cannot be read: a bracket is never closed.")
