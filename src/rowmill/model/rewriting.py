"""Where a user's expression differs from DuckDB's reading of it, as changes to its tree."""

import re

from rowmill.model import conversion, schema, syntax
from rowmill.model.binding import bound_type
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.session import Types
from rowmill.model.syntax import Tree


def repaired(tree: Tree, types: Types) -> Tree:
    """The expression with calls mended that DuckDB refuses only for rowmill's choice of types."""
    if not _refusal(syntax.render(tree), types):
        return tree
    mended: Tree = syntax.rewrite(tree, lambda node: _repair(node, types))
    return mended


def _repair(call: Tree, types: Types) -> str | Tree | None:
    refusal = _refusal(syntax.render(call), types) if call["class"] == "FUNCTION" else ""
    kinds = [_type_of(each, types) for each in syntax.arguments(call)] if refusal else []
    # DuckDB cannot choose among the forms of, say, year() for a column of nulls.
    if schema.NOTHING in kinds and "best candidate" in refusal:
        return "NULL"
    if schema.INTEGER not in kinds:
        return None
    # Integers here have 64 bits, and such calls as day + n and chr(n) take only 32.
    arguments = [
        each | {"expression": syntax.parse(f"CAST({syntax.render(each['expression'])} AS INT4)")}
        if kind == schema.INTEGER
        else each
        for each, kind in zip(call["arguments"], kinds, strict=True)
    ]
    narrow = call | {"arguments": arguments}
    return None if _refusal(syntax.render(narrow), types) else narrow


def strict(tree: Tree, types: Types) -> Tree:
    """The expression with no conversion of text that would change a value."""
    changed: Tree = syntax.rewrite(tree, lambda node: _make_strict(node, types))
    return changed


def _make_strict(node: Tree, types: Types) -> str | None:
    if node["class"] == "CAST":
        return _strict_cast(node, types)
    if operands := _coerced_operands(node):
        first, *others = operands
        for other in others:
            _refuse_text_as_number(first, other, types)
            _refuse_text_as_number(other, first, types)
    return None


def _coerced_operands(node: Tree) -> list[Tree]:
    """The operands of a comparison or of arithmetic, which DuckDB casts to one type."""
    if node["class"] == "COMPARISON":
        return [node["left"], node["right"]]
    if node["class"] == "BETWEEN":
        return [node["input"], node["lower"], node["upper"]]
    if syntax.function_name(node) in ("+", "-", "*", "//", "%"):
        return syntax.arguments(node)
    return node["children"] if node["type"] in ("COMPARE_IN", "COMPARE_NOT_IN") else []


def _strict_cast(cast: Tree, types: Types) -> str | None:
    """DuckDB would round '1.5' to an integer, and drop the zone of a timestamp."""
    kind = _type_of(cast, types) or ""
    rounds = schema.is_integer(kind) or schema.scale_of(kind) is not None
    if not (rounds or kind == schema.TIMESTAMP) or _type_of(cast["child"], types) != schema.TEXT:
        return None
    text = syntax.render(cast["child"])
    value = conversion.from_text(text, conversion.column(schema.type_name(kind)))
    if cast["try_cast"]:
        return value
    # A cast that must fail, since TRY does not allow error().
    return f"coalesce({value}, CAST({text} || ' (exactly)' AS {kind}))"


def _refuse_text_as_number(text: Tree, number: Tree, types: Types) -> None:
    """DuckDB would cast the text, and find '1.2' equal to 1."""
    if text["class"] == "CONSTANT" and syntax.text_constant(text) is None:
        return
    if _type_of(text, types) != schema.TEXT or not schema.is_number(_type_of(number, types) or ""):
        return
    if not re.fullmatch(r"-?\d+", syntax.text_constant(text) or ""):
        raise TypeMismatch(
            f"{syntax.render(text)} is text but {syntax.render(number)} is a number; "
            "quote or cast one of them"
        )


def _type_of(node: Tree, types: Types) -> str | None:
    """None where a part does not bind by itself, as in a lambda."""
    if (column := syntax.column_name(node)) and column in types:
        return types[column]
    if syntax.text_constant(node) is not None:
        return schema.TEXT
    try:
        return bound_type(syntax.render(node), types)
    except CheckError:
        return None


def _refusal(text: str, types: Types) -> str:
    try:
        bound_type(text, types)
    except CheckError as error:
        return error.cause
    return ""


def short_circuit(tree: Tree) -> Tree:
    """The expression with AND and OR as CASE, which DuckDB evaluates in order and no further."""

    def change(node: Tree) -> str | None:
        if node["class"] != "CONJUNCTION":
            return None
        return f"CASE WHEN {_is(node, True)} THEN true WHEN {_is(node, False)} THEN false END"

    changed: Tree = syntax.rewrite(tree, change, parents_first=True)
    return changed


def _is(node: Tree, value: bool) -> str:
    """SQL for whether a condition has this value, which names each of its operands once."""
    if node["type"] == "OPERATOR_NOT":
        return _is(node["children"][0], not value)
    if node["class"] != "CONJUNCTION":
        return f"(({syntax.render(short_circuit(node))}) IS {str(value).upper()})"
    tests = [_is(operand, value) for operand in node["children"]]
    if (node["type"] == "CONJUNCTION_AND") == value:
        return f"CASE {' '.join(f'WHEN NOT {test} THEN false' for test in tests)} ELSE true END"
    return f"CASE {' '.join(f'WHEN {test} THEN true' for test in tests)} ELSE false END"
