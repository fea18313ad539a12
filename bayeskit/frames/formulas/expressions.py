"""The arithmetic inside a formula, checked against what is allowed and worked out on arrays."""

import ast
import math
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from bayeskit.arrays import Array
from bayeskit.errors import DataError
from bayeskit.frames.formulas.transforms import TRANSFORMS, Constants

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod, ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
TESTS: dict[type, Callable[..., Any]] = {
    ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater,
    ast.GtE: np.greater_equal, ast.BitAnd: np.logical_and, ast.And: np.logical_and, ast.BitOr: np.logical_or,
    ast.Or: np.logical_or, ast.Invert: np.logical_not, ast.Not: np.logical_not,
}  # fmt: skip
ELEMENTWISE = (
    "abs arccos arcsin arcsinh arctan arctan2 arctanh cbrt ceil cos cosh deg2rad exp exp2 expm1 floor hypot log log10 "
    "log1p log2 maximum minimum power radians reciprocal round sign sin sinh sqrt square tan tanh"
)
FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in [*ELEMENTWISE.split(), "clip", "where"]}
FUNCTIONS["I"] = np.positive
CONSTANTS = {"np.pi": math.pi, "np.e": math.e}
SPLINES = ("bs", "cc", "cr", "cs")
MOST_NODES = 500
QUOTED = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]*)`""")


@dataclass(frozen=True, eq=False)
class Expression:
    """A column, or a function of columns. In the ``tree``, each `ast.Name` holds the name of a column."""

    name: Hashable
    tree: Any

    @classmethod
    def of_column(cls, name: Any) -> Self:
        """A column as it stands, whatever its name."""
        return cls(name, ast.Name(name))

    @classmethod
    def of_tree(cls, name: str, tree: ast.expr) -> Self:
        """Check a syntax tree from `parse_python`."""
        expression = cls(name, _checked(tree, name))
        if not expression.columns:
            raise DataError(f"{name!r} in the formula uses no column.")
        return expression

    @property
    def is_column(self) -> bool:
        """Whether nothing is worked out."""
        return isinstance(self.tree, ast.Name)

    @property
    def is_test(self) -> bool:
        """Whether it is true or false."""
        return isinstance(self.tree, ast.Compare) or type(getattr(self.tree, "op", None)) in TESTS

    @cached_property
    def columns(self) -> dict[Hashable, bool]:
        """The columns that are read, and whether each is compared with text, and so holds labels."""
        if self.is_column:
            return {self.tree.id: False}
        nodes = list(ast.walk(self.tree))
        found: dict[Hashable, bool] = {node.id: False for node in nodes if isinstance(node, ast.Name)}
        for sides in ([node.left, *node.comparators] for node in nodes if isinstance(node, ast.Compare)):
            if any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides):
                found |= {side.id: True for side in sides if isinstance(side, ast.Name)}
        return found

    @cached_property
    def transforms(self) -> list[Any]:
        """The calls of transforms, the outermost first."""
        nodes: Any = [] if self.is_column else ast.walk(self.tree)
        return [node for node in nodes if getattr(node, "func", None) in TRANSFORMS]

    @property
    def learns(self) -> bool:
        """Whether its value in one row depends on the other rows."""
        return any(map(_learns, self.transforms))

    def evaluate(self, columns: Mapping[Hashable, Array], state: dict[int, Constants]) -> Any:
        """An array, or a dict of them. Transforms keep their constants in ``state``, and learn those it lacks."""
        try:
            with np.errstate(all="ignore"):
                return self._value(self.tree, columns, state)
        except (ValueError, TypeError, IndexError, ArithmeticError, RuntimeError, NotImplementedError) as error:
            raise DataError(f"{self.name!r} in the formula cannot be worked out for these rows: {error}") from None

    def _value(self, node: Any, columns: Mapping[Hashable, Array], state: dict[int, Constants]) -> Any:
        def value(part: Any) -> Any:
            return self._value(part, columns, state)

        def apply(operator: ast.AST, *operands: Any) -> Any:
            if type(operator) in TESTS:
                return _unless_undefined(TESTS[type(operator)](*operands), *operands)
            return OPERATORS[type(operator)](*(operand * 1.0 for operand in operands))

        match node:
            case ast.Name():
                return columns[node.id]
            case ast.Constant():
                return node.value
            case ast.UnaryOp():
                return apply(node.op, value(node.operand))
            case ast.BinOp():
                return apply(node.op, value(node.left), value(node.right))
            case ast.BoolOp():
                return reduce(lambda left, right: apply(node.op, left, right), map(value, node.values))
            case ast.Compare():
                sides = [value(side) for side in (node.left, *node.comparators)]
                return math.prod(map(apply, node.ops, sides, sides[1:]))
        arguments, options = map(value, node.args), {keyword.arg: value(keyword.value) for keyword in node.keywords}
        if node.func in FUNCTIONS:
            return FUNCTIONS[node.func](*arguments, **options)
        known = state.setdefault(self.transforms.index(node), {})
        found = TRANSFORMS[node.func].apply(next(arguments, None), known, *arguments, **options)
        return getattr(found, "__wrapped__", found)


def parse_python(text: str) -> ast.expr:
    """The syntax tree of a factor, with each name in backticks as a call of ``Q``."""
    try:
        tree = ast.parse(QUOTED.sub(lambda found: found[1] or f"Q({found[2]!r})", text).strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise DataError(f"{text!r:.200} in the formula is not valid. Put odd names in backticks.") from None
    if sum(1 for _ in ast.walk(tree)) > MOST_NODES:
        raise DataError(f"{text!r:.200} in the formula is too long. Work it out as a column first.")
    return tree


def dotted_name(node: ast.expr) -> str | None:
    """``a.b.c`` as text, or None for anything else."""
    if isinstance(node, ast.Attribute):
        return (start := dotted_name(node.value)) and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _checked(node: Any, text: str) -> Any:
    """Rebuild a tree from allowed parts alone. In a call, ``func`` becomes the name of the function."""

    def each(parts: list[Any]) -> list[Any]:
        return [_checked(part, text) for part in parts]

    if name := dotted_name(node):
        name = re.sub(r"^numpy\.", "np.", name)
        return ast.Constant(CONSTANTS[name]) if name in CONSTANTS else ast.Name(name)
    known = OPERATORS.keys() | TESTS.keys()
    match node:
        case ast.Constant():
            return node
        case ast.List() | ast.Tuple():
            return ast.Constant(literal(node, text))
        case ast.UnaryOp() if type(node.op) in known:
            return ast.UnaryOp(node.op, *each([node.operand]))
        case ast.BinOp() if type(node.op) in known:
            return ast.BinOp(_checked(node.left, text), node.op, _checked(node.right, text))
        case ast.BoolOp():
            return ast.BoolOp(node.op, each(node.values))
        case ast.Compare() if set(map(type, node.ops)) <= known:
            return ast.Compare(_checked(node.left, text), node.ops, each(node.comparators))
        case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(column))]):
            return ast.Name(column)
        case ast.Call():
            function: Any = re.sub(r"^(np|numpy)\.", "", dotted_name(node.func) or "")
            if function in TRANSFORMS and all(keyword.arg and keyword.arg[0] != "_" for keyword in node.keywords):
                keywords = [ast.keyword(x.arg, ast.Constant(literal(x.value, text))) for x in node.keywords]
                return ast.Call(function, each(node.args), keywords)
            # One more argument would be the array that a NumPy function writes to.
            most = getattr(FUNCTIONS.get(function), "nin", 2 if function == "round" else 3)
            if function in FUNCTIONS and not node.keywords and len(node.args) <= most:
                return ast.Call(function, each(node.args), [])
    raise DataError(
        f"{ast.unparse(node)!r} is not allowed in a formula, which takes arithmetic (a power is **), comparisons, "
        "elementwise functions such as log, and C, center, scale, poly, bs and cr. Work it out as a column first."
    )


def literal(node: ast.expr, text: str) -> Any:
    """A number, a text, or a list of them."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise DataError(f"{ast.unparse(node)!r} in {text!r} must be spelled out as numbers or text.") from None


def _unless_undefined(outcome: Any, *operands: Any) -> Any:
    """A test as 0 or 1, but NaN where an operand is, as in ``log(x) > 0``."""
    return np.where(reduce(np.logical_or, (operand != operand for operand in operands)), np.nan, outcome)


def _learns(call: Any) -> bool:
    given = {keyword.arg: keyword.value.value for keyword in call.keywords}
    if call.func in SPLINES:
        return (
            len(call.args) > 1
            or "df" in given
            or "constraints" in given
            or not given.keys() >= {"lower_bound", "upper_bound"}
        )
    if call.func == "scale":
        return given.get("center", True) is True or given.get("scale", True) is True
    return not given.get("raw")
