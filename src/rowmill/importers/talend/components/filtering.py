"""Components that keep some rows, or some columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from rowmill.importers.java import cells, logic, syntax
from rowmill.importers.java.conversions import as_text, assigned, dereferenced, fits
from rowmill.importers.java.values import (
    BOOLEAN,
    FLOATING,
    NUMBERS,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
)
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.keys import ignores_zeros, without_zeros
from rowmill.importers.talend.components.shaping import column_of, send, shape
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_NOT_NULL = re.compile(r"\$source\s*==\s*null\s*\?\s*false\s*:")
_ORDER = ".compareTo($target) $operator 0"
_SIGNS = {"==": "=", "!=": "<>"} | {each: each for each in ("<", "<=", ">", ">=")}


@component("tFilterColumns", carries=True)
def filter_columns(node: Draft) -> None:
    """`select`."""
    node.settings.ignore("REMOVE_OR_KEEP")
    node.count()
    node.conform()


@component("tFilterRow", carries=True)
def filter_row(node: Draft) -> None:
    """`filter`. Its rejects have Talend's messages."""
    settings, given = node.settings, node.rows["input_row"]
    operator = settings.choice("LOGICAL_OP", {"&&": "&&", "||": "||"}, "&&")
    node.count()
    tests = [_simple(node, each) for each in settings.table("CONDITIONS")]
    neutral = constant(operator == "&&", BOOLEAN)
    holds = reduce(lambda a, b: logic.joined(operator, a, b), (t for t, _ in tests), neutral)
    if settings.flag("USE_ADVANCED") and not syntax.is_blank(settings.text("ADVANCED_COND")):
        advanced = node.java(settings.text("ADVANCED_COND"), BOOLEAN, node.rows)
        holds = logic.joined(operator, holds, advanced)
        tests.append((advanced, "advanced condition"))
    kept = node.add("filter", {"condition": holds.sql})
    node.entries[-1].name = node.name
    node.count("NB_LINE_OK")
    node.count("NB_LINE_REJECT", kept.port("otherwise"))
    send(node, "FILTER", kept, given, given)
    message = {"errorMessage": _message(tests, fail_together=operator == "||" or len(tests) < 2)}
    send(node, "REJECT", kept.port("otherwise"), {**given, **message}, given)


def _message(tests: list[tuple[Value, str]], *, fail_together: bool) -> Value:
    if fail_together:
        return constant("|".join(f"{text} failed" for _, text in tests) or None, STRING)
    parts = (f"if({test.sql}, null, {sql.literal(f'{text} failed')})" for test, text in tests)
    return Value(f"concat_ws('|', {', '.join(parts)})", STRING)


def _simple(node: Draft, line: Mapping[str, str]) -> tuple[Value, str]:
    """A test, which is null rather than false for a null, and what a message calls it."""
    column, target = column_of(node.input, line.get("INPUT_COLUMN", "")), line.get("RVALUE", "")
    form, operator = line.get("FUNCTION", ""), line.get("OPERATOR", "==")
    if operator not in _SIGNS:
        raise Untranslatable(f"the operator {operator} is not supported")
    if not form:
        is_plain = column.type.is_primitive or target.strip() == "null"
        form = "$source$operator$target" if is_plain else f"$source == null? false :$source{_ORDER}"

    def filled(text: str, source: str = f"input_row.{column.name}") -> str:
        text = text.replace("$source", source).replace("$operator", operator)
        return text.replace("$target", target)

    rows, code = node.rows, form
    if guard := _NOT_NULL.match(form):
        sure = {**rows["input_row"], column.name: replace(column.value, never_null=True)}
        rows, code = {**rows, "input_row": sure}, form[guard.end() :]
    if code.endswith(_ORDER):
        left = node.java(filled(code.removesuffix(_ORDER)), rows=rows)
        test = _ordered(left, _SIGNS[operator], node.java(target, rows=node.rows))
    else:
        test = node.java(filled(code), BOOLEAN, rows)
    return test, filled(form.split(":", 1)[-1], column.name)


def _ordered(left: Value, sign: str, target: Value) -> Value:
    """As compareTo, which has NaN where DuckDB has it."""
    is_number = left.kind in (*NUMBERS, Kind.DECIMAL)
    right = _number(target, left.kind) if is_number else assigned(target, Type(left.kind))
    right = dereferenced(right)
    if left.kind is Kind.DECIMAL:
        return Value(f"java_decimal_compare({left.sql}, {right.sql}) {sign} 0", BOOLEAN)
    if left.kind in (Kind.OBJECT, Kind.BYTES, Kind.DOCUMENT):
        raise Untranslatable(f"Java cannot compare a {left.kind}")
    return Value(f"{left} {sign} {right}", BOOLEAN)


def _number(target: Value, kind: Kind) -> Value:
    """Talend reads the text of the value as the column's type."""
    text = as_text(target)
    if target.kind in WHOLE and kind in WHOLE and fits(target, kind):
        return target
    if target.kind is kind:
        return target
    if target.is_constant and target.kind in NUMBERS and text.is_constant and kind not in WHOLE:
        return constant(float(text.constant) if kind in FLOATING else text.constant, Type(kind))
    return cells.parsed(text, Type(kind), None)


@component("tUniqRow", carries=True)
def uniq_row(node: Draft) -> None:
    """`unique`."""
    settings, given, keys, held = node.settings, node.rows["input_row"], [], {}
    settings.ignore("IS_VIRTUAL_COMPONENT")
    is_once, strips = settings.flag("ONLY_ONCE_EACH_DUPLICATED_KEY"), ignores_zeros(node)
    for own, line in zip(node.node.columns, settings.table("UNIQUE_KEY"), strict=False):
        if line.get("KEY_ATTRIBUTE") != "true":
            continue
        column = column_of(node.input, own.name)
        if strips and column.type.kind is Kind.DECIMAL:
            held[f"{own.name} without zeros"] = without_zeros(column.value)
        else:
            is_caseless = column.type.kind is Kind.STRING and line.get("CASE_SENSITIVE") != "true"
            keys.append(own.name + " collate nocase" * is_caseless)
    node.derive(held)
    duplicates = node.stream
    if keys := [*keys, *held]:
        duplicates = node.add("unique", {"key": keys}).port("duplicates")
        node.entries[-1].name = node.name
    for suffix, stream in {"NB_UNIQUES": node.stream, "NB_DUPLICATES": duplicates}.items():
        if keys:
            node.count(suffix, stream)
        else:
            node.publish(suffix, constant(0, Type(Kind.INT)))
    if keys and is_once and node.outputs("DUPLICATE"):
        duplicates = node.branch(duplicates, "unique", {"key": keys})
    send(node, "UNIQUE", node.stream, given, [*given, *held])
    send(node, "DUPLICATE", duplicates, given, [*given, *held])


@component("tSampleRow", carries=True)
def sample_row(node: Draft) -> None:
    """`limit`, or for several ranges a `filter` on the rows' numbers."""
    code, given, number = node.settings.text("RANGE"), node.rows["input_row"], "row number"
    if re.search("[a-zA-Z]", code):
        ranges = node.java(code, STRING)
    else:
        ranges = constant(code.replace("\n", ",").replace('"', ""), STRING)
    node.count()
    if one := ranges.is_constant and re.fullmatch(r"0*([1-9]\d*)(?:\.\.(\d+))?", ranges.constant):
        skip = int(one[1]) - 1
        node.add("limit", {"count": max(int(one[2] or one[1]) - skip, 0), "skip": skip})
    else:
        node.add("sequence", {"into": number})
        node.add("filter", {"condition": f"talend_in_ranges({quoted(number)}, {ranges.sql})"})
    shape(node, node.node.columns, given, [*given, *([] if one else [number])])
