"""Ways to a term's values in Arrow, for the cases in which handing rows to DuckDB is the main cost.

A shortcut never fails a row. Where it is not sure to give what the SQL would, it gives None.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, syntax
from rowmill.model.session import Types
from rowmill.model.syntax import Tree

Values: TypeAlias = pa.Array | pa.ChunkedArray


class Shortcut(Protocol):
    """One that finds the data not to suit it may set `has_given_up`."""

    def values(self, batch: pa.Table, *, are_read: bool) -> Values | None:
        """If they are not read, any column will do to say that no row fails."""


@dataclass(frozen=True)
class PlainNumbers:
    """For a function that reads text by rules of its own, by which plain numbers are as usual."""

    column: str
    kind: pa.DataType
    longest: int
    """No number of so many characters is out of its range."""
    takes_empty: bool = True
    """Whether null and the empty string give null."""

    def values(self, batch: pa.Table, *, are_read: bool) -> Values | None:
        texts = batch[self.column]
        lengths = batches.text_lengths(texts)
        is_full = lengths.all()
        if lengths.max(initial=0) > self.longest or not (is_full or self.takes_empty):
            return None
        codes = np.frombuffer(batches.text_bytes(batches.whole(texts)), np.uint8)
        least, most = codes.min(initial=ord("0")), codes.max(initial=ord("9"))
        if least < ord("-") or most > ord("9"):  # Of what is between, Arrow takes no more than SQL.
            return None
        if not are_read and least == ord("0"):
            return pa.nulls(len(batch), self.kind)
        try:
            return (texts if is_full else _null_if(texts, batches.text(""))).cast(self.kind)
        except pa.ArrowInvalid:
            return None


@dataclass(frozen=True)
class AllWithin:
    """For SQL that gives a reason only where a column, as 64-bit integers, is out of range."""

    columns: Collection[str]
    allowed: range
    takes_null: bool

    def values(self, batch: pa.Table, *, are_read: bool) -> Values | None:
        for name in self.columns:
            numbers = batches.numbers(batch[name], self.allowed.start - (not self.takes_null))
            if numbers.min() < self.allowed.start or numbers.max() >= self.allowed.stop:
                return None
        return pa.nulls(len(batch), pa.string())


@dataclass(frozen=True)
class Simple:
    """An expression that cannot fail, as a function of columns, constants and others like it."""

    function: Callable[..., Values]
    operands: tuple["Simple | str | bool | pa.Scalar", ...]

    def values(self, batch: pa.Table, *, are_read: bool = True) -> Values:
        return self.function(*(_operand(each, batch) for each in self.operands))


def _operand(operand: Simple | str | bool | pa.Scalar, batch: pa.Table) -> Values | pa.Scalar:
    if isinstance(operand, bool):
        return batches.flags(np.full(len(batch), operand))
    if isinstance(operand, Simple):
        return operand.values(batch)
    return batch[operand] if isinstance(operand, str) else operand


def _same(values: Values) -> Values:
    return values


def _repeated(constant: pa.Scalar, rows: Values) -> Values:
    return pa.repeat(constant, len(rows))


def _equals(texts: Values, constant: pa.Scalar) -> Values:
    """False for null."""
    return pc.and_kleene(texts.is_valid(), pc.equal(texts, constant))


def _differs(texts: Values, constant: pa.Scalar) -> Values:
    return pc.invert(_equals(texts, constant))


def _null_if(texts: Values, constant: pa.Scalar) -> Values:
    if (pc.min(pc.binary_length(texts)).as_py() or 0) > constant.as_buffer().size:
        return texts
    return pc.if_else(pc.equal(texts, constant), pa.nulls(1, pa.string())[0], texts)


def _either(test: Values, then: Values, otherwise: Values | None = None) -> Values:
    otherwise = pa.nulls(1, then.type)[0] if otherwise is None else otherwise
    return pc.if_else(pc.and_kleene(test.is_valid(), test), then, otherwise)


def _among(values: Values, *constants: pa.Scalar) -> Values:
    return reduce(pc.or_, (pc.equal(values, each) for each in constants))


def _all(*tests: Values) -> Values:
    return reduce(pc.and_kleene, tests)


def _any(*tests: Values) -> Values:
    return reduce(pc.or_kleene, tests)


_FEW = 8
_PLAIN_TYPES = schema.TEXT, schema.INTEGER, schema.BOOLEAN, schema.DATE, schema.TIMESTAMP

_CONNECTIVES = {
    "OPERATOR_NOT": pc.invert,
    "OPERATOR_COALESCE": pc.coalesce,
    "CONJUNCTION_AND": _all,
    "CONJUNCTION_OR": _any,
}
_NULL_TESTS = {"OPERATOR_IS_NULL": pc.is_null, "OPERATOR_IS_NOT_NULL": pc.is_valid}
_COMPARISONS = {
    "COMPARE_EQUAL": pc.equal,
    "COMPARE_NOTEQUAL": pc.not_equal,
    "COMPARE_LESSTHAN": pc.less,
    "COMPARE_LESSTHANOREQUALTO": pc.less_equal,
    "COMPARE_GREATERTHAN": pc.greater,
    "COMPARE_GREATERTHANOREQUALTO": pc.greater_equal,
    "COMPARE_NOT_DISTINCT_FROM": _equals,
    "COMPARE_DISTINCT_FROM": _differs,
}


def simple(tree: Tree, types: Types) -> Simple | None:
    """For the few expressions that flows, and above all imported ones, are full of."""
    if syntax.function_name(tree) == "nullif" and len(given := syntax.arguments(tree)) == 2:
        return _with_text(_null_if, given[0], given[1], types)
    if _cast_to(tree) in ("text", "varchar"):
        column = _column(tree["child"], types, schema.INTEGER)
        return Simple(batches.as_text, (column,)) if column else None
    return _constant(tree) or _choice(tree, types) or _condition(tree, types)


def _constant(tree: Tree) -> Simple | None:
    if (text := syntax.text_constant(tree)) is not None:
        return Simple(_repeated, (batches.text(text), True))
    if (number := _integer(tree)) is not None and abs(number.as_py()) < 2**31:
        return Simple(_repeated, (number.cast(pa.int32()), True))  # As DuckDB types it.
    return None


def _choice(tree: Tree, types: Types) -> Simple | None:
    """Between a column, and null or another of its type."""
    if not (parts := _branches(tree)):
        return None
    test, then = _condition(parts[0], types), _column(parts[1], types, *_PLAIN_TYPES)
    if not (test and then):
        return None
    if _is_null(parts[2]):
        return Simple(_either, (test, then))
    otherwise = _column(parts[2], types, types[then])
    return Simple(_either, (test, then, otherwise)) if otherwise else None


def _branches(tree: Tree) -> list[Tree]:
    """The test and the two values of an `if`, or of a CASE that is one."""
    if tree["class"] == "CASE" and len(checks := tree["case_checks"]) == 1:
        return [checks[0]["when_expr"], checks[0]["then_expr"], tree["else_expr"]]
    return syntax.arguments(tree) if syntax.function_name(tree) == "if" else []


def _is_null(tree: Tree) -> bool:
    return bool(tree.get("literal", {}).get("kind") == "NULL_LITERAL")


def _condition(tree: Tree, types: Types) -> Simple | None:
    if column := _column(tree, types, schema.BOOLEAN):
        return Simple(_same, (column,))
    if tree["class"] == "CONSTANT" and tree["literal"]["kind"] == "BOOLEAN":
        return Simple(_same, (tree["literal"]["text"] == "true",))
    if _cast_to(tree) == "boolean":
        return _condition(tree["child"], types)
    if test := _NULL_TESTS.get(tree["type"]):
        column = _column(tree["children"][0], types, *_PLAIN_TYPES)
        return Simple(test, (column,)) if column else None
    if comparison := _COMPARISONS.get(tree["type"]):
        sides = tree["left"], tree["right"]
        return _with_text(comparison, *sides, types) or _with_integers(comparison, sides, types)
    if tree["type"] == "COMPARE_IN" and len(tree["children"]) <= _FEW:
        return _with_integers(_among, tree["children"], types)
    if connective := _CONNECTIVES.get(tree["type"]):
        return _of_conditions(connective, tree["children"], types)
    if parts := _branches(tree):
        return _of_conditions(_either, parts[:2] if _is_null(parts[2]) else parts, types)
    return None


def _of_conditions(
    function: Callable[..., Values], trees: list[Tree], types: Types
) -> Simple | None:
    operands = tuple(_condition(each, types) for each in trees)
    return Simple(function, operands) if all(operands) else None


def _with_text(
    function: Callable[..., Values], left: Tree, right: Tree, types: Types
) -> Simple | None:
    column, constant = _column(left, types, schema.TEXT), syntax.text_constant(right)
    if column is None or constant is None:
        return None
    return Simple(function, (column, batches.text(constant)))


def _with_integers(
    function: Callable[..., Values], trees: Sequence[Tree], types: Types
) -> Simple | None:
    """For a column of integers, followed by constants."""
    column = _column(trees[0], types, schema.INTEGER)
    numbers = [number for each in trees[1:] if (number := _integer(each)) is not None]
    if column is None or len(numbers) < len(trees) - 1:
        return None
    return Simple(function, (column, *numbers))


def _integer(tree: Tree) -> pa.Scalar | None:
    literal = tree.get("literal", {})
    is_small = literal.get("kind") == "INTEGER" and len(literal["text"]) < 19
    return batches.counting(1, int(literal["text"]))[0] if is_small else None


def _column(tree: Tree, types: Types, *kinds: str) -> str | None:
    name = syntax.column_name(tree)
    return name if name and types.get(name) in kinds else None


def _cast_to(tree: Tree) -> str | None:
    return tree.get("type_expr", {}).get("type_name", "").lower() or None
