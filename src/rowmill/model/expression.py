"""Users' expressions: checked, given their parameters, and held to the rules on conversion."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rowmill.model import built_ins, recall, rewriting, schema, shortcuts, sql, syntax
from rowmill.model.binding import bound_type
from rowmill.model.errors import CheckError, Unknown, unknown
from rowmill.model.functions import IN_PYTHON, Function, Pure, is_python
from rowmill.model.rearranging import rearranging
from rowmill.model.session import Types
from rowmill.model.shortcuts import Shortcut
from rowmill.model.syntax import Tree

_BARE_CLOCK = {
    "current_timestamp": "TIMESTAMPTZ",
    "localtimestamp": "TIMESTAMP",
    "current_date": "DATE",
    "current_time": "TIME",
    "localtime": "TIME",
}
_CLOCK = _BARE_CLOCK | {
    **dict.fromkeys(["now", "get_current_timestamp", "transaction_timestamp"], "TIMESTAMPTZ"),
    "current_localtimestamp": "TIMESTAMP",
    "today": "DATE",
}
# Arrow has no 128-bit integers, and DuckDB's sums are of that type.
_NARROWED = {"HUGEINT": schema.INTEGER, "UHUGEINT": schema.TEXT}
_ANY_TEXT, _ANY_LABEL = f"{schema.HIDDEN}any_text", f"{schema.HIDDEN}any_label"


@dataclass(frozen=True)
class Bindings:
    """What an expression can name, apart from columns."""

    params: Mapping[str, object] = field(default_factory=dict)
    functions: Mapping[str, Function] = field(default_factory=dict)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    noun: str = "parameter"
    """What messages call a `$name`."""
    has_clock: bool = True
    """False in a feed, where `now` would be the day on which it was started."""
    compiled: dict[Hashable, "Term"] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """A flow is planned for the check, and again once its lookups can have their tables."""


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
    shortcut: Shortcut | None = field(default=None, compare=False)

    @property
    def can_fail(self) -> bool:
        return self.label is not None and not isinstance(self.shortcut, shortcuts.Simple)


def trusted(text: str, types: Types) -> Term:
    """A term that a step wrote, and that cannot fail."""
    uses = sql.mentioned(text, types)
    return Term(text, bound_type(text, types), uses, careful=text)


def compile_expression(
    text: str, types: Types, bindings: Bindings, label: str | None = None
) -> Term:
    key = text, label, *types.items()
    if key not in bindings.compiled:
        reading = _reading(text, types, bindings, label or text)
        bindings.compiled[key] = reading or _compiled(text, types, bindings, label)
    return bindings.compiled[key]


def _reading(text: str, types: Types, bindings: Bindings, label: str) -> Term | None:
    """The term, if it is just a built-in's call on a column of text, with a shortcut.

    Such a call tends to be made on many columns, and is compiled once for all of them.
    """
    call = syntax.parse(text)
    built_ins.load_for(name := syntax.function_name(call))
    if name not in built_ins.SHORTCUTS or name in bindings.functions or not call["arguments"]:
        return None
    first, *others = call["arguments"]
    column = schema.find(syntax.column_name(first["expression"]) or "", types)
    if not column or types[column] != schema.TEXT or first["name"]:
        return None
    general = call | {"arguments": [first | {"expression": syntax.parse(_ANY_TEXT)}, *others]}
    key = syntax.render(general), _ANY_LABEL
    if key not in bindings.compiled:
        try:
            bindings.compiled[key] = _compiled(key[0], {_ANY_TEXT: schema.TEXT}, bindings, key[1])
        except CheckError:
            return None  # It has other columns, or a fault to be told in the user's words.
    others = syntax.rewrite(others, lambda node: bind_names(node, bindings, types))
    unnamed, named = built_ins.passed(others, types)
    if not (shortcut := built_ins.SHORTCUTS[name](column, *unnamed, **named)):
        return None
    term = bindings.compiled[key]
    own = {_ANY_TEXT: sql.name(column), sql.literal(_ANY_LABEL): sql.literal(label)}
    plain, careful = (
        re.sub("|".join(own), lambda found: own[found[0]], each)
        for each in (term.sql, term.careful)
    )
    return Term(plain, term.type, frozenset([column]), label, careful, shortcut=shortcut)


def _compiled(text: str, types: Types, bindings: Bindings, label: str | None) -> Term:
    tree = syntax.parse(text)
    nodes = list(syntax.walk(tree))
    has_subquery = any(node["class"] == "SUBQUERY" for node in nodes)
    if not has_subquery and any(n["class"] in ("STAR", "POSITIONAL_REFERENCE") for n in nodes):
        raise CheckError(f"an expression names its columns one by one: {text}")
    types = {**types, schema.INDEX: schema.INTEGER}

    tree = syntax.rewrite(tree, lambda node: bind_names(node, bindings, types))
    calls_python = any(map(is_python, map(syntax.function_name, syntax.walk(tree))))
    if has_subquery:
        tree = rewriting.strict(tree, {})  # A name in a subquery need not mean the row's column.
    else:
        _check_dotted_names(tree, types)
        tree = rewriting.strict(rewriting.repaired(tree, types), types)
    unordered, tree = tree, rewriting.ordered_tests(tree)
    plain = syntax.render(tree)
    careful = syntax.render(_failing_by_row(rewriting.short_circuit(tree), label or text))
    kind = bound_type(plain, types, label or text, bindings.params)
    (plain, _), (careful, kind) = narrowed(plain, kind), narrowed(careful, kind)
    uses = sql.mentioned(plain, types) - {schema.INDEX}
    if has_subquery or calls_python:
        return Term(plain, kind, uses, label or text, careful, alone=True)
    used = {name: types[name] for name in sorted(uses)}
    shortcut = (
        shortcuts.simple(unordered, types)
        or rearranging(tree, plain, kind, used)
        or recall.recalling(plain, kind, used)
    )
    return Term(plain, kind, uses, label or text, careful, shortcut=shortcut)


def _failing_by_row(tree: Tree, label: str) -> Tree:
    def change(call: Tree) -> Tree | None:
        if call["type"] == "OPERATOR_TRY":  # What fails within it is only a null.
            return call
        if not is_python(syntax.function_name(call), Pure):
            return None
        first, _, *rest = call["arguments"]
        rest = syntax.rewrite(rest, change, parents_first=True)
        place = (sql.literal(label), sql.name(schema.INDEX))
        return call | {"arguments": [first | {"expression": syntax.parse(p)} for p in place] + rest}

    changed: Tree = syntax.rewrite(tree, change, parents_first=True)
    return changed


def narrowed(value: str, kind: str) -> tuple[str, str]:
    """A value and its type, as a type that Arrow has too."""
    if re.search(r"(^|[ (])(BIT|VARIANT)(\[|[,)]|$)", kind):
        raise CheckError(f"a column cannot be of type {kind.lower()}; cast it to text")
    if kind not in _NARROWED:
        return value, kind
    return f"CAST({value} AS {_NARROWED[kind]})", _NARROWED[kind]


def bind_names(
    node: Tree, bindings: Bindings, types: Types, *, columns: bool = True
) -> str | Tree | None:
    """Resolve a parameter, a Python function, the clock, or a column with a dot in its name."""
    if node["class"] == "PARAMETER":
        name = node["identifier"]
        name = name if name in bindings.params else schema.find(name, bindings.params)
        if name is None:
            raise Unknown(unknown(bindings.noun, node["identifier"], bindings.params))
        return sql.literal(bindings.params[name])
    function, column = syntax.function_name(node), syntax.column_name(node)
    built_ins.load_for(function)
    if function and (python := bindings.functions.get(function) or IN_PYTHON.get(function)):
        row = sql.name(schema.INDEX) if schema.INDEX in types else "NULL"
        given = [syntax.render(argument) for argument in syntax.arguments(node)]
        given += python.hidden_arguments(bindings)
        return python.call(given, node["query_location"], row)
    if function in built_ins.BUILT_IN:
        return _bound(syntax.parse(built_ins.expansion(node, types)), bindings, types)
    if column is not None and (found := schema.find(column, types)):
        return node | {"column_names": [found]} if columns else None
    # Batches are separate queries, and must agree on the time.
    word = function or (column or "").lower()
    if word in _CLOCK and (function or word in _BARE_CLOCK):
        if not bindings.has_clock:
            raise CheckError(f"a feed has no {word}; give its source an `arrival_column`")
        return f"CAST({sql.literal(bindings.now.replace(tzinfo=None))} AS {_CLOCK[word]})"
    return None


def _bound(written: Tree, bindings: Bindings, types: Types) -> Tree:
    """What a built-in has written. Those that it calls may ask the type of what `once` names."""
    for name, value in built_ins.named_for_calls(written):
        kind = built_ins.Argument(_bound(value, bindings, types), types).type
        types = {**types, name: kind}
    bound: Tree = syntax.rewrite(written, lambda each: bind_names(each, bindings, types))
    return bound


def _check_dotted_names(tree: Tree, types: Types) -> None:
    """Where columns have dots in their names, DuckDB would report only a misspelt one's start."""
    nodes = list(syntax.walk(tree))
    if not any("." in name for name in types) or any(n["class"] == "LAMBDA" for n in nodes):
        return
    for node in nodes:
        parts = node.get("column_names", ())
        if len(parts) > 1 and not schema.find(parts[0], types):
            raise CheckError(unknown("column", ".".join(parts), schema.visible(types)))
