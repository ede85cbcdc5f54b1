"""Python expressions that have a Java type. Text from a job enters them only as constants."""

import ast
import math
import re
from dataclasses import dataclass
from typing import Any

from rowmill.importers.java.python.classes import FLOAT, WIDTHS, Of
from rowmill.model import python_trees

FEW_BITS = 29
"""Enough for a length, and for a counter: Python would take hours to count further."""
_ESCAPES = {"\\": "\\\\", '"': '\\"'}


@dataclass(frozen=True)
class Term:
    tree: ast.expr
    type: Of
    never_null: bool = False
    constant: Any = None
    """Its value, if that is known and not null."""
    within: int | None = None
    """A whole number is less in size than 2 to this power, if that says more than its type."""
    unwrapped: ast.expr | None = None
    """The same sum or product before it is cut to its type, which an outer one can do for it."""
    parts: tuple[str | ast.expr, ...] | None = None
    """The pieces of a concatenation."""

    def __str__(self) -> str:
        return ast.unparse(self.tree)

    @property
    def may_be_null(self) -> bool:
        return not (self.never_null or self.type.is_primitive)

    @property
    def bits(self) -> int:
        return WIDTHS.get(self.type.unboxed.name, 64) if self.within is None else self.within


@dataclass(frozen=True)
class Place:
    """What a name stands for."""

    value: Term
    target: ast.expr | None = None
    """Where a new value is put, if one may be."""
    is_held: bool = False
    """Whether it is a column or a variable, which hold some values in another form."""


def filled(template: str, **operands: Term | ast.expr | list[Term]) -> Any:
    """The tree of an expression or a statement, with the operands in place of their names."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            given = operands.get(node.id, node)
            if isinstance(given, list):
                return [each.tree for each in given]
            return given.tree if isinstance(given, Term) else given

        def visit_Constant(self, node: ast.Constant) -> Any:
            return _verbatim(quoted(node.value)) if isinstance(node.value, str) else node

    tree = Filling().visit(python_trees.parsed(template).body[0])
    return tree.value if isinstance(tree, ast.Expr) else tree


def made(template: str, kind: Of, **operands: Term | ast.expr | list[Term]) -> Term:
    """A term that is never null."""
    return Term(filled(template, **operands), kind, never_null=True)


def _verbatim(code: str) -> ast.expr:
    """`ast.unparse` would choose other quotes, and for f-strings other ones in each version."""
    return ast.Name(code)


def quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(c, c) if c.isprintable() else repr(c)[1:-1] for c in text)


def literal(value: object, kind: Of) -> Term:
    if isinstance(value, str):
        return Term(_verbatim(quoted(value)), kind, True, value, parts=(value,))
    code = repr(value)
    if isinstance(value, float):
        code = code if math.isfinite(value) else f'float("{code}")'
        code = f"java.float32({code})" if kind.unboxed == FLOAT else code
    bits = abs(value).bit_length() if isinstance(value, int) else None
    return Term(filled(code), kind, value is not None, value, bits)


def joined(parts: tuple[str | ast.expr, ...]) -> ast.expr:
    """Texts one after the other: an f-string, as far as one can hold them."""
    pieces: list[list[str | ast.expr] | ast.expr] = []
    for part in (each for each in parts if each != ""):
        if not isinstance(part, str) and re.search(r"['\\#{}]|:=|\bf\"", ast.unparse(part)):
            pieces.append(part)
        elif pieces and isinstance(pieces[-1], list):
            pieces[-1].append(part)
        else:
            pieces.append([part])
    first, *rest = (_string(each) if isinstance(each, list) else each for each in pieces or [[]])
    for each in rest:
        first = ast.BinOp(first, ast.Add(), each)
    return first


def _string(parts: list[str | ast.expr]) -> ast.expr:
    if all(isinstance(part, str) for part in parts):
        return _verbatim(quoted("".join(map(str, parts))))
    if len(parts) == 1 and isinstance(parts[0], ast.expr):
        return parts[0]
    return _verbatim(f'f"{"".join(map(_in_string, parts))}"')


def _in_string(part: str | ast.expr) -> str:
    if isinstance(part, str):
        return _escaped(part).replace("{", "{{").replace("}", "}}")
    if isinstance(part, ast.Call) and ast.unparse(part.func) == "str":
        part = part.args[0]
    return "{" + ast.unparse(part).replace('"', "'") + "}"
