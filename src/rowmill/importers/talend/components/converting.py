"""tConvertType, and the conversions that a tMap can make by itself."""

from dataclasses import replace

from rowmill.importers.java import cells, conversions, methods
from rowmill.importers.java.conversions import NUMERIC
from rowmill.importers.java.values import (
    DOUBLE,
    LONG,
    NUMBERS,
    PRIMITIVES,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
)
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields
from rowmill.importers.talend.components.shaping import column_of, shape
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable

_WORDS = {kind: word for word, kind in PRIMITIVES.items()}
_READERS = {Kind.BOOLEAN: "talend_true_or_false", Kind.CHAR: "talend_character"}


@component("tConvertType", carries=True)
def convert_type(node: Draft) -> None:
    """`derive`."""
    settings, given = node.settings, node.rows["input_row"]
    columns, empties = {each.name: each for each in node.node.columns}, settings.flag("EMPTYTONULL")
    if settings.flag("AUTOCAST"):
        sources = {name: name for name in columns if name in given}
    else:
        lines = settings.table("MANUALTABLE")
        sources = {each.get("OUTPUT_COLUMN", ""): each.get("INPUT_COLUMN", "") for each in lines}
    node.count()
    held, values = _kept_apart(node, sources), {}
    for name, source in sources.items():
        if name not in columns:
            raise Untranslatable(f"it has no column {name}", "a column is missing")
        column = column_of(node.input, source)
        value = replace(column.value, sql=quoted(held.get(source, source)))
        if empties and value.kind is Kind.STRING:
            value = Value(f"nullif({value.sql}, '')", STRING)
        values[name] = converted_for(node, value, column, columns[name])
    fields.convert(node, values, known={"errorCode": constant("2", STRING)}, switch="DIEONERROR")
    done = {name: Value(quoted(name), value.type) for name, value in values.items()}
    shape(node, node.node.columns, done, dict.fromkeys([*given, *held.values(), *values]))


def _kept_apart(node: Draft, sources: dict[str, str]) -> dict[str, str]:
    """Copies of the columns that are replaced, and that another is made from."""
    replaced = {name.lower() for name in sources}
    read = [old for new, old in sources.items() if old != new and old.lower() in replaced]
    held = {name: f"{name} as it came" for name in read}
    node.derive({copy: column_of(node.input, name).value for name, copy in held.items()})
    return held


def converted_for(node: Draft, value: Value, source: Column | None, target: Column) -> Value:
    """With the date pattern of whichever column is a date."""
    dated = source if value.kind is Kind.DATE else target
    return converted(value, target.type, fields.pattern_of(node, dated) if dated else None)


def converted(value: Value, wanted: Type, pattern: str | None = None) -> Value:
    """As Talend's TypeConvert. A null stays so, or is a primitive's zero."""
    if wanted.kind is Kind.OBJECT:
        return value
    sql = _converted(replace(value, never_null=True), wanted.kind, pattern).sql
    if value.may_be_null and value.kind is Kind.STRING and wanted.kind in NUMBERS:
        sql = _number_or_null(value, wanted.kind, sql)
    if value.may_be_null and wanted.is_primitive:
        sql = f"coalesce({sql}, {wanted.default.sql})"
    return Value(sql, wanted, never_null=not value.may_be_null and wanted.kind is not Kind.DATE)


def _number_or_null(text: Value, kind: Kind, strictly: str) -> str:
    if text.sql.startswith("nullif(") and kind is not Kind.BYTE:
        cell = Value(text.sql.removeprefix("nullif(").removesuffix(", '')"), STRING)
        return cells.parsed(cell, Type(kind), None).sql
    return f"case when {text} is not null then {strictly} end"


def _converted(value: Value, kind: Kind, pattern: str | None) -> Value:
    """For a null, its SQL gives null, but for that which reads a number from text."""
    own, mask = value.kind, constant(pattern or cells.DEFAULT_PATTERN, STRING)
    if own is kind or {own, kind} == {Kind.STRING, Kind.DOCUMENT}:
        return value
    if kind is Kind.STRING and own is Kind.DATE:
        return methods.call_static("TalendDate", "formatDate", [mask, value])
    if kind is Kind.STRING and own is not Kind.BYTES:
        return conversions.to_string(value)
    if own is Kind.STRING and kind is Kind.DATE:
        filled = replace(value, sql=f"if(java_trim({value.sql}) = '', null, {value.sql})")
        return methods.call_static("TalendDate", "parseDate", [mask, filled])
    if own is Kind.STRING and kind in _READERS:
        return Value(f"{_READERS[kind]}({value.sql})", Type(kind))
    if own is Kind.STRING and kind in (*NUMBERS, Kind.DECIMAL):
        return methods.call_static(kind, methods.NEW, [value])
    if own in NUMERIC and kind in NUMERIC:
        return conversions.cast(conversions.unboxed(value), Type(kind, is_primitive=True))
    if own in NUMERIC and kind is Kind.DECIMAL:
        wide = conversions.assigned(value, LONG if own in (*WHOLE, Kind.CHAR) else DOUBLE)
        return methods.call_static(kind, methods.NEW, [wide])
    if own is Kind.DECIMAL and kind in NUMBERS:
        if kind in (Kind.BYTE, Kind.SHORT):
            return _converted(methods.call(value, "intValue", []), kind, None)
        return methods.call(value, f"{_WORDS[kind]}Value", [])
    if (own, kind) == (Kind.DATE, Kind.LONG):
        return methods.call(value, "getTime", [])
    if (own, kind) == (Kind.LONG, Kind.DATE):
        return methods.call_static(kind, methods.NEW, [value])
    raise Untranslatable(f"converting a {own} to a {kind} is not supported")
