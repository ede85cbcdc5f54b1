"""Users' expressions: checked, given their parameters, and held to the rules on conversion."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

import duckdb

from rowmill.model import conversion, schema, session, sql, syntax
from rowmill.model.errors import CheckError, TypeMismatch, unknown
from rowmill.model.functions import Function
from rowmill.model.session import Types
from rowmill.model.syntax import Tree

_NOW = {"now", "current_timestamp", "get_current_timestamp", "transaction_timestamp"}
_TODAY = {"today", "current_date"}
_NOT_ROW_BY_ROW = {
    "aggregates": "an aggregate belongs in a group_by or window step",
    "window functions": "a window function belongs in a window step",
    "UNNEST": "to make a row of each item, use a normalize step",
}
# Arrow has no 128-bit integers, and DuckDB's sums are of that type.
_NARROWED = {"HUGEINT": schema.INTEGER, "UHUGEINT": schema.TEXT}


@dataclass(frozen=True)
class Bindings:
    """What an expression can name, apart from columns."""

    params: Mapping[str, object] = field(default_factory=dict)
    functions: Mapping[str, Function] = field(default_factory=dict)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class Term:
    """SQL that gives one value a row."""

    sql: str
    type: str
    uses: frozenset[str]
    label: str | None = None
    """Set when the value can fail: how a reject's reason names it."""
    careful: str = ""
    """The same SQL, with AND and OR made to stop at the first operand that settles them."""
    alone: bool = False
    """Needs a query of its own, because it calls Python or may reorder rows."""


def trusted(text: str, types: Types) -> Term:
    """A term that a step wrote, and that cannot fail."""
    uses = sql.mentioned(text, types)
    return Term(text, bound_type(text, types), uses, careful=text)


def compile_expression(
    text: str, types: Types, bindings: Bindings, label: str | None = None
) -> Term:
    tree = syntax.parse(text)
    nodes = list(syntax.walk(tree))
    has_subquery = any(node["class"] == "SUBQUERY" for node in nodes)
    calls_python = any(syntax.function_name(node) in bindings.functions for node in nodes)
    if not has_subquery and any(node["class"] == "STAR" for node in nodes):
        raise CheckError(f"an expression names its columns one by one: {text}")
    types = {**types, schema.INDEX: schema.INTEGER}

    tree = syntax.rewrite(tree, lambda node: bind_names(node, bindings, types))
    if not has_subquery:
        _check_dotted_names(tree, types)
        tree = syntax.rewrite(tree, lambda node: _make_strict(node, types))
    plain = syntax.render(tree)
    careful = syntax.render(_short_circuit(tree))
    kind = bound_type(plain, types, shown=label or text)
    (plain, _), (careful, kind) = narrowed(plain, kind), narrowed(careful, kind)
    uses = sql.mentioned(plain, types) - {schema.INDEX}
    return Term(plain, kind, uses, label or text, careful, has_subquery or calls_python)


def narrowed(value: str, kind: str) -> tuple[str, str]:
    """A value and its type, as a type that Arrow has too."""
    if kind not in _NARROWED:
        return value, kind
    return f"CAST({value} AS {_NARROWED[kind]})", _NARROWED[kind]


def bound_type(text: str, types: Types, shown: str | None = None) -> str:
    uses = {column: types[column] for column in sorted(sql.mentioned(text, types))}
    try:
        # WHERE refuses whatever is not one value a row.
        query = f"SELECT {text} FROM {session.empty(uses)} WHERE ({text}) IS NULL"
        return session.bind(query)[0][1]
    except duckdb.Error as error:
        raise explain(error, types, shown) from None


def explain(error: duckdb.Error, types: Types, shown: str | None) -> CheckError:
    """DuckDB's refusal to bind something, in the user's terms."""
    message = session.reason(error)
    suffix = f" in: {shown}" if shown else ""
    if missing := re.search(r'Referenced (?:column|table) "(.+?)" (?:was )?not found', message):
        return CheckError(unknown("column", missing[1], schema.visible(types)))
    for sign, advice in _NOT_ROW_BY_ROW.items():
        if sign in message and ("WHERE clause" in message or sign == "UNNEST"):
            return CheckError(f"{advice}: {shown}")
    if not isinstance(error, duckdb.BinderException):
        return CheckError(message + suffix)
    message = re.sub(r"(\. You might need to add| - an) explicit (type casts|cast).*", "", message)
    uses = sorted(sql.mentioned(shown or "", schema.visible(types)))
    typed = ", ".join(f"{column} is {schema.type_name(types[column])}" for column in uses)
    return TypeMismatch(message + suffix + (f" ({typed})" if typed else ""))


def bind_names(
    node: Tree, bindings: Bindings, types: Types, *, columns: bool = True
) -> str | Tree | None:
    """Resolve a parameter, a Python function, the clock, or a column with a dot in its name."""
    if node["class"] == "PARAMETER":
        name = schema.find(node["identifier"], bindings.params)
        if name is None:
            raise CheckError(unknown("parameter", node["identifier"], bindings.params))
        return sql.literal(bindings.params[name])
    function, column = syntax.function_name(node), syntax.column_name(node)
    if function and function in bindings.functions:
        row = sql.name(schema.INDEX) if schema.INDEX in types else "NULL"
        given = [syntax.render(argument) for argument in syntax.arguments(node)]
        return bindings.functions[function].call(given, node["query_location"], row)
    if column is not None and (found := schema.find(column, types)):
        return node | {"column_names": [found]} if columns else None
    # Batches are separate queries, and must agree on the time.
    word = function or (column or "").lower()
    if word in _NOW and (function or word == "current_timestamp"):
        return sql.literal(bindings.now)
    if word in _TODAY and (function or word == "current_date"):
        return sql.literal(bindings.now.date())
    return None


def _check_dotted_names(tree: Tree, types: Types) -> None:
    """Where columns have dots in their names, DuckDB would report only a misspelt one's start."""
    nodes = list(syntax.walk(tree))
    if not any("." in name for name in types) or any(n["class"] == "LAMBDA" for n in nodes):
        return
    for node in nodes:
        parts = node.get("column_names", ())
        if len(parts) > 1 and not schema.find(parts[0], types):
            raise CheckError(unknown("column", ".".join(parts), schema.visible(types)))


def _make_strict(node: Tree, types: Types) -> str | None:
    if node["class"] == "CAST":
        return _strict_cast(node, types)
    if operands := _coerced_operands(node):
        first, *others = operands
        for other in others:
            _refuse_text_as_number(first, other, types)
            _refuse_text_as_number(other, first, types)
    if node["class"] == "FUNCTION" and schema.NOTHING in types.values():
        # DuckDB cannot choose among the forms of, say, year() for a column that has no type.
        untyped = any(_type_of(each, types) == schema.NOTHING for each in syntax.arguments(node))
        if untyped and "best candidate" in _refusal(syntax.render(node), types):
            return "NULL"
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


def _short_circuit(tree: Tree) -> Tree:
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
        return f"(({syntax.render(_short_circuit(node))}) IS {str(value).upper()})"
    tests = [_is(operand, value) for operand in node["children"]]
    if (node["type"] == "CONJUNCTION_AND") == value:
        return f"CASE {' '.join(f'WHEN NOT {test} THEN false' for test in tests)} ELSE true END"
    return f"CASE {' '.join(f'WHEN {test} THEN true' for test in tests)} ELSE false END"
