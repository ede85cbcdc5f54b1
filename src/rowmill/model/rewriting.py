"""Where a user's expression differs from DuckDB's reading of it, as changes to its tree."""

import re

from rowmill.model import conversion, schema, syntax
from rowmill.model.binding import bound_type
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.session import Types
from rowmill.model.syntax import Tree

_COERCING_FUNCTIONS = {"+", "-", "*", "//", "%", "nullif", "greatest", "least"}
_COERCING_OPERATORS = {"COMPARE_IN", "COMPARE_NOT_IN", "OPERATOR_COALESCE"}
_VOLATILE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}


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
    operands = [(each, _type_of(each, types)) for each in _coerced_operands(node)]
    for text in (each for each, kind in operands if kind == schema.TEXT):
        for other, kind in operands:
            _refuse_lossy_text(text, other, kind or "")
    return None


def _coerced_operands(node: Tree) -> list[Tree]:
    """The operands that DuckDB casts to one type."""
    if node["class"] == "COMPARISON":
        return [node["left"], node["right"]]
    if node["class"] == "BETWEEN":
        return [node["input"], node["lower"], node["upper"]]
    if node["class"] == "CASE":
        return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    if syntax.function_name(node) in _COERCING_FUNCTIONS:
        return syntax.arguments(node)
    return node["children"] if node["type"] in _COERCING_OPERATORS else []


def _refuse_lossy_text(text: Tree, other: Tree, kind: str) -> None:
    """DuckDB would cast the text: '1.2' would equal 1, and a time would lose its zone."""
    constant = syntax.text_constant(text)
    if schema.is_number(kind) and not re.fullmatch(r"-?\d+", constant or ""):
        raise TypeMismatch(
            f"{syntax.render(text)} is text but {syntax.render(other)} is a number; "
            "quote or cast one of them"
        )
    lost = {schema.DATE: r"[1-9]\d*:|:0?[1-9]", schema.TIMESTAMP: r":[\d.]+ ?[-+Z]"}.get(kind)
    if lost and re.search(lost, constant or ""):
        name = schema.type_name(kind)
        raise TypeMismatch(f"{syntax.render(other)} is a {name}, which {constant!r} is not")


def _strict_cast(cast: Tree, types: Types) -> str | None:
    """DuckDB would round '1.5' to an integer, and drop the zone of a timestamp."""
    kind = _type_of(cast | {"child": syntax.parse("NULL")}, {}) or ""
    item = kind.removesuffix("[]")
    if not (
        schema.is_integer(item) or schema.scale_of(item) is not None or item == schema.TIMESTAMP
    ):
        return None
    source, text = _type_of(cast["child"], types), syntax.render(cast["child"])
    if item != kind:
        each = _exactly("__rm_item", item, cast["try_cast"])
        return (
            f"list_transform({text}, lambda __rm_item: {each})" if source == "VARCHAR[]" else None
        )
    if source is None:
        exact = _exactly(f"CAST({text} AS VARCHAR)", kind, cast["try_cast"])
        return f"CASE WHEN typeof({text}) = 'VARCHAR' THEN {exact} ELSE {syntax.render(cast)} END"
    return _exactly(text, kind, cast["try_cast"]) if source == schema.TEXT else None


def _exactly(text: str, kind: str, or_null: bool) -> str:
    value = conversion.from_text(text, conversion.column(schema.type_name(kind)))
    # A cast that must fail, since TRY does not allow error().
    return value if or_null else f"coalesce({value}, CAST({text} || ' (exactly)' AS {kind}))"


def _type_of(node: Tree, types: Types) -> str | None:
    """None where a part does not bind by itself, as in a lambda."""
    if (column := syntax.column_name(node)) and column in types:
        return types[column]
    if syntax.text_constant(node) is not None:
        return schema.TEXT
    if node["class"] == "CONSTANT" and node["literal"]["kind"] == "INTEGER":
        return "INTEGER"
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


def ordered_tests(tree: Tree) -> Tree:
    """The expression with the operands of each WHEN tried in order, which DuckDB might not do."""

    def change(node: Tree) -> Tree | None:
        if syntax.function_name(node) == "if" and len(node["arguments"]) == 3:
            test, then, otherwise = map(syntax.render, syntax.arguments(node))
            node = syntax.parse(f"CASE WHEN {test} THEN {then} ELSE {otherwise} END")
        if node["class"] != "CASE":
            return None
        checks = [
            check | {"when_expr": syntax.parse(_is(check["when_expr"], True))}
            if check["when_expr"]["class"] == "CONJUNCTION"
            else check
            for check in node["case_checks"]
        ]
        return node | {"case_checks": checks}

    changed: Tree = syntax.rewrite(tree, change)
    return changed


def short_circuit(tree: Tree) -> Tree:
    """The expression with AND and OR as CASE, which DuckDB evaluates in order and no further."""

    def change(node: Tree) -> str | None:
        if node["class"] != "CONJUNCTION":
            return None
        if _VOLATILE.intersection(map(syntax.function_name, syntax.walk(node))):
            return None  # The operands are named twice, and would differ.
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
