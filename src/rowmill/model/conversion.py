"""Strict conversion between types: a value arrives whole, or its row is rejected."""

import json
from typing import Annotated

from pydantic import Field

from rowmill.model import formats, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.options import Options, TypeName
from rowmill.model.schema import TEXT

HEX = "hex"
_DATE = r"\d{4}-\d\d?-\d\d?"
_TIME = r"([01]?\d|2[0-3]):\d\d(:\d\d(\.\d{1,6}0*)?)?"
_SHAPES = {
    schema.DATE: rf"{_DATE}([ T]00:00(:00(\.0+)?)?)?",
    schema.TIME: _TIME,
    schema.TIMESTAMP: rf"{_DATE}([ T]{_TIME})?",
    schema.TIMESTAMPTZ: rf"{_DATE}[ T]{_TIME}(Z|[-+]\d\d(:?\d\d)?)",
}
_FLOAT = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)"

Mark = Annotated[str, Field(min_length=1)]


class Column(Options):
    """A column's type, and how its values are written as text."""

    type: TypeName
    """text, integer, decimal(18,2), float, boolean, date, time, timestamp, timestamptz, json."""
    format: str | None = None
    """The layout of a date or time, in strptime codes such as `%d/%m/%Y`. ISO 8601 by default.
    `serial` is a spreadsheet's count of days. For an integer, `hex`."""
    months: Annotated[list[Mark], Field(min_length=12, max_length=12)] | None = None
    """The twelve names that `%b` or `%B` stands for. English by default."""
    decimal: Mark | None = None
    """The decimal mark of a number. By default a point, or the comma that a file shows it to be."""
    thousands: str | None = None
    """The mark between the groups of digits of a number."""
    currency: str | None = None
    """A sign that a number may have. It is written in front, or behind if a space starts it."""

    @property
    def is_plain(self) -> bool:
        return not (self.format or self.decimal or self.thousands or self.currency)

    @property
    def marks(self) -> tuple[str, str | None, str | None]:
        return self.decimal or ".", self.thousands, self.currency

    @property
    def kind(self) -> str:
        return schema.parse_type(self.type)


Declared = TypeName | Column


def column(declared: Declared) -> Column:
    return Column.model_construct(type=declared) if isinstance(declared, str) else declared


def convert(value: str, source: str, target: Column) -> str:
    """SQL for a value as the target type, or null where that would change it."""
    kind = target.kind
    if source == kind:
        return value
    if source == schema.NOTHING:
        return f"CAST(NULL AS {kind})"
    if kind == TEXT:
        return to_text(value, source, target)
    if source == TEXT:
        return from_text(value, target)
    if kind == schema.JSON:
        return to_json(value, source) + "::JSON"
    if source == schema.JSON and not schema.is_nested(kind):
        return from_text(f"({value} ->> '$')", target)
    if target.format and schema.is_integer(source):
        return from_text(f"CAST({value} AS VARCHAR)", target)
    if {schema.family(source), schema.family(kind)} == {"local time", "instant"}:
        raise CheckError(
            "a cast never adds or drops a time zone; derive timezone('Europe/Paris', column)"
        )
    cast = f"TRY_CAST({value} AS {kind})"
    if schema.is_float(kind) and not schema.is_integer(source):
        return cast
    if source == schema.JSON:
        whole = f"json_contains(to_json({cast}), {value})"
        if kind == schema.FLOAT + "[]":  # JSON's 1 and 1.0 differ, but are the same float.
            whole = f"list_count({cast}) = list_count(TRY_CAST({value} AS JSON[]))"
        return f"CASE WHEN {whole} THEN {cast} END"
    return f"CASE WHEN TRY_CAST({cast} AS {source}) = {value} THEN {cast} END"


def complaint(label: str, value: str, source: str, target: Column, result: str) -> str:
    """SQL for the reason why `value` gave no `result`, or null where all is well."""
    present = f"{value} IS NOT NULL"
    if source == TEXT and target.kind != TEXT:
        present = f"trim({value}) <> ''"
    elif source == schema.JSON:
        present = f"{value} <> 'null'"
    name = schema.type_name(target.kind)
    wanted = f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
    if target.format:
        wanted += f" of the form {target.format}"
    elif target.kind in _SHAPES and source == TEXT:
        wanted += " in ISO form"
    words = f"{sql.shown(value)} || {sql.literal(f' is not {wanted}')}"
    has_options = schema.is_number(target.kind) or target.kind in _SHAPES
    if source == TEXT and has_options and not target.format:
        words += f" || {formats.advice(value, target.kind)}"
    said = sql.literal(f"column {label}: ")
    return f"CASE WHEN {result} IS NULL AND {present} THEN {said} || {words} END"


def from_text(value: str, target: Column) -> str:
    """SQL that reads text as the target type, or gives null. Spaces around it do not count."""
    kind, text = target.kind, f"trim({value})"
    if kind == TEXT:
        return value
    if target.format == HEX and schema.is_integer(kind):
        digits = f"regexp_full_match({text}, '[0-9a-fA-F]+')"
        return f"CASE WHEN {digits} THEN TRY_CAST('0x' || {text} AS {kind}) END"
    if target.format:
        return _formatted_time(text, target.format, target)
    if target.months:
        raise CheckError("`months` needs a `format`, such as %d %B %Y")
    if schema.is_number(kind):
        return _number(text if target.is_plain else formats.plain_number(text, *target.marks), kind)
    if kind == schema.BOOLEAN:
        return (
            f"CASE WHEN lower({text}) IN ('true', 't', 'yes', 'y', '1') THEN true "
            f"WHEN lower({text}) IN ('false', 'f', 'no', 'n', '0') THEN false END"
        )
    if kind in _SHAPES:
        return _shaped(text, _SHAPES[kind], kind)
    if schema.is_nested(kind):
        return convert(f"TRY_CAST({text} AS JSON)", schema.JSON, target)
    return f"TRY_CAST({value} AS {kind})"


def _shaped(text: str, pattern: str, kind: str) -> str:
    matches = f"regexp_full_match({text}, {sql.literal(pattern)})"
    return f"CASE WHEN {matches} THEN TRY_CAST({text} AS {kind}) END"


def _number(text: str, kind: str) -> str:
    if schema.is_float(kind):
        number = _shaped(text, _FLOAT, kind)
        overflows = f"isinf(TRY_CAST({text} AS {kind})) AND NOT contains(lower({text}), 'inf')"
        return f"CASE WHEN {overflows} THEN NULL ELSE {number} END"
    scale = schema.scale_of(kind) or 0
    return _shaped(text, rf"[-+]?(\d+|\d*\.\d{{0,{scale}}}0*)", kind)


def _formatted_time(text: str, layout: str, target: Column) -> str:
    kind = target.kind
    if kind not in _SHAPES:
        shown = schema.type_name(kind)
        raise CheckError(f"only dates and times have a format, and integers {HEX}; not {shown}")
    if ("%z" in layout.lower()) != (kind == schema.TIMESTAMPTZ):
        raise CheckError(f"the format {layout} and its type must both have a zone (%z), or neither")
    if layout == formats.SERIAL and kind == schema.TIME:
        raise CheckError(f"the format {layout} is for a date or a timestamp")
    parsed = formats.parsed_time(text, layout, target.months)
    if layout == formats.SERIAL and kind == schema.DATE:
        return convert(parsed, schema.TIMESTAMP, target)
    return f"CAST({parsed} AS {kind})"


def to_text(value: str, kind: str, style: Column | None = None) -> str:
    """SQL for a value as files show it."""
    if kind == TEXT:
        return value
    if style and style.format == HEX and schema.is_integer(kind):
        return f"(if({value} < 0, '-', '') || to_hex(abs(CAST({value} AS HUGEINT))))"
    if style and style.format:
        moment = f"(DATE '1970-01-01' + {value})" if kind == schema.TIME else value
        return formats.written_time(moment, style.format, style.months)
    if schema.is_nested(kind):
        return f"CAST(to_json({value}) AS VARCHAR)"
    text = f"CAST({value} AS VARCHAR)"
    if schema.is_float(kind):
        text = f"CASE WHEN ends_with({text}, '.0') THEN {text}[:-3] ELSE {text} END"
    elif (scale := schema.scale_of(kind)) and kind == f"DECIMAL({scale},{scale})":
        text = f"replace({text}, '.', '0.')"
    if style and schema.is_number(kind) and not style.is_plain:
        return formats.marked_number(text, *style.marks)
    return text


def to_json(value: str, kind: str) -> str:
    """SQL for a value as JSON text, null for null. DuckDB's own would round long numbers."""
    if schema.is_float(kind):
        text = f"CAST({value} AS VARCHAR)"
        return f"(CASE WHEN isfinite({value}) THEN {text} ELSE '\"' || {text} || '\"' END)"
    if schema.is_number(kind) or kind in (schema.BOOLEAN, schema.JSON, schema.NOTHING):
        return f"({to_text(value, kind)})"
    if kind.startswith(schema.TIMESTAMP):
        iso = f"regexp_replace(replace(CAST({value} AS VARCHAR), ' ', 'T'), '\\+00$', 'Z')"
        return f"('\"' || {iso} || '\"')"
    return f"CAST(to_json({value}) AS VARCHAR)"


def json_object(members: dict[str, tuple[str, str]]) -> str:
    """SQL for one line of JSON text, from each member's name, SQL and type."""
    parts: list[str] = []
    for label, (value, kind) in members.items():
        text = to_json(value, kind)
        if kind == schema.JSON:
            text = f"regexp_replace({text}, '\\s*[\\r\\n]\\s*', '', 'g')"
        key = f"{',' if parts else ''}{json.dumps(label, ensure_ascii=False)}:"
        parts.append(f"{sql.literal(key)}, coalesce({text}, 'null')")
    return f"concat({', '.join([sql.literal('{'), *parts, sql.literal('}')])})"
