"""Looking values up in the rows of another step."""

import re
from dataclasses import replace

from rowmill.dialects.kettle_values import MOMENTS, NUMBERS, Kind, Style, cast
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, Stream, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sort_order import ignores_case, knowing
from rowmill.importers.kettle.steps.joining import NUMBERED
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_FORMS = {
    Kind.INTEGER: r"[-+]?\d+",
    Kind.NUMBER: r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*",
    Kind.BIG_NUMBER: r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
}


@translates("StreamLookup", row_by_row=True)
def stream_lookup(step: Draft) -> None:
    """`lookup`. A default date is a gap."""
    settings = step.settings
    settings.ignore("input_sorted", "integer_pair")
    table = step.side(settings.text("from"))
    table, key = _key(step, table)
    fields = knowing(step.fields, (each.text("name") for each in settings.each("lookup/key")))
    take, defaults = dict[str, str](), {}
    for field in settings.each("lookup/value"):
        column = table.fields.name(field.text("name"))
        value, name = table.fields[column], fields.unused(field.text("rename", column))
        if column in take:
            table, column = _with_column(step, table, column, value)
        fields, take[column] = fields.plus({name: value.style}), name
        if default := _default(step, field):
            defaults[name] = default
    options = {"table": table.ref, "key": _short(key), "take": _short(take), "match": "last"}
    is_unknown = any(table.fields[column].kind is None for column in key.values())
    options |= {"match_nulls": True, "defaults": defaults, "cast_key": is_unknown}
    step.add("lookup", options | {"suffix": NUMBERED if fields.is_open else None}, fields)


def _short(names: dict[str, str]) -> object:
    return list(names) if list(names) == list(names.values()) else names


def _with_column(step: Draft, table: Stream, like: str, value: Value) -> tuple[Stream, str]:
    name = knowing(table.fields, [like]).unused(like)
    fields = table.fields.plus({name: value.style})
    return step.branch(table, "derive", {"columns": {name: value.sql}}, fields), name


def _key(step: Draft, table: Stream) -> tuple[Stream, dict[str, str]]:
    """Only a sorted list compares keys. The other ways hash them, and so heed case."""
    compares = step.settings.flag("preserve_memory") & step.settings.flag("sorted_list")
    key: dict[str, str] = {}
    for pair in step.settings.each("lookup/key"):
        name, column = step.fields.name(pair.text("name")), table.fields.name(pair.text("field"))
        own, other = step.fields[name], table.fields[column]
        value = _converted(own, other.kind)
        if compares and ignores_case(other.style):
            value = f"kettle_caseless({value})"
            folded = replace(other, sql=f"kettle_caseless({other})")
            table, column = _with_column(step, table, column, folded)
        written = name if value == own.sql else value
        key[f"({value})" if written in key else written] = column
    if not key:
        raise Untranslatable("it has no key")
    return table, key


def _converted(key: Value, kind: Kind | None) -> str:
    """A key takes the type of the table's, and a number becomes text with no mask."""
    if kind is Kind.STRING and key.kind in (Kind.INTEGER, Kind.NUMBER, None):
        return f"kettle_plain_text({key})"
    return key.to(kind).sql


def _default(step: Draft, field: Settings) -> str | None:
    """A default that is not of its type is null."""
    text, kind = field.text("default"), field.choice("type", KINDS)
    if has_variables(text) and step.file.is_hop and kind not in (*MOMENTS, None):
        return _from_variables(step.file.variables.sql(text), kind)
    if kind is Kind.BOOLEAN:
        return sql.literal(text.upper() in ("Y", "TRUE"))
    if kind in NUMBERS:
        return text.strip() if re.fullmatch(_FORMS[kind], text) else None
    if kind is Kind.STRING or not text.strip():
        return sql.literal(text) if text else None
    if kind is Kind.DATE and not re.search(r"\d[./-]\d.* \d+[:.]\d|[$%]", text):
        return None
    raise Untranslatable(f"a default of type {kind or 'None'} is not supported")


def _from_variables(text: str, kind: Kind | None) -> str:
    if kind is Kind.BOOLEAN:
        return f"upper({text}) in ('Y', 'TRUE')"
    if kind in NUMBERS:
        return f"try({cast(text, Style(kind).type)})"
    return f"nullif({text}, '')"
