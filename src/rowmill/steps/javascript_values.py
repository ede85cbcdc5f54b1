"""Columns as JSON for the JavaScript engine, and its texts as columns again.

javascript_values.js is the other side.
"""

import json
from collections.abc import Mapping

from rowmill.model import conversion, schema, session, sql, templates
from rowmill.model.project import Connection
from rowmill.model.query import Query

_SAFE_INTEGER = 2**53 - 1
_SURE_DIGITS = 15


def codec(kind: str) -> dict[str, object]:
    """What tells the engine how to read and write values of a type."""
    return {"family": _family(kind), "scale": schema.scale_of(kind)}


def _family(kind: str) -> str:
    if kind == schema.JSON or schema.is_nested(kind):
        return "json"
    if schema.is_integer(kind):
        return "integer"
    if schema.is_number(kind):
        return "float" if schema.is_float(kind) else "decimal"
    if schema.family(kind) in ("local time", "instant"):
        return schema.family(kind)
    return "binary" if kind == "BLOB" else "text"


def encoded(value: str, kind: str) -> str:
    """SQL for a value as JSON. What a JSON number would round goes as text."""
    text = conversion.to_text(value, kind)
    match _family(kind):
        case "integer":
            safe = f"CAST({value} AS DOUBLE) BETWEEN -{_SAFE_INTEGER} AND {_SAFE_INTEGER}"
            found = f"CASE WHEN {safe} THEN {text} ELSE {_quoted(text)} END"
        case "decimal":
            found = (
                f"CASE WHEN length({text}) <= {_SURE_DIGITS} THEN {text} ELSE {_quoted(text)} END"
            )
        case "local time" | "instant":
            found = _moment(value, kind)
        case "binary":
            found = _quoted(f"hex({value})")
        case "float":
            found = conversion.to_json(value, kind)
        case _:
            found = text if kind == schema.BOOLEAN else f"CAST(to_json({text}) AS VARCHAR)"
    return f"coalesce({found}, 'null')"


def _quoted(text: str) -> str:
    return f"""('"' || {text} || '"')"""


def _moment(value: str, kind: str) -> str:
    """Milliseconds since 1970; with the text too, if a Date cannot hold all of the value."""
    local = f"TRY_CAST({value} AS TIMESTAMP)"
    whole = f"date_trunc('millisecond', {local})"
    count = f"CAST(epoch_ms({whole}) AS VARCHAR)"
    text = f"replace(replace(CAST({value} AS VARCHAR), ' ', 'T'), '+00', '')"
    fits = f"isfinite({local}) AND TRY_CAST({whole} AS {kind}) = {value}"
    both = f"'[' || coalesce({count}, 'null') || ',' || {_quoted(text)} || ']'"
    return f"CASE WHEN {fits} THEN {count} ELSE {both} END"


def encoded_row(types: Mapping[str, str]) -> str:
    """SQL for these columns as a JSON array, with a comma after it."""
    cells = ", ',', ".join(encoded(sql.name(name), kind) for name, kind in types.items())
    return f"concat('[', {cells}, '],')" if cells else "'[],'"


def parameter(name: str, value: object) -> dict[str, object]:
    """A parameter crosses as a column of its type would."""
    constant = sql.literal(value)
    ((_, kind),) = session.bind(f"SELECT {constant}")
    return {
        "name": name,
        "value": json.loads(str(session.scalar(encoded(constant, kind)))),
        **codec(kind),
    }


def text_parameters(given: Mapping[str, object]) -> list[dict[str, object]]:
    """Each parameter that has a value, as it would stand in the text of an option."""
    texts = {
        name: templates.fill("=${value}", {"value": value}, {})[1:]
        for name, value in given.items()
        if value is not None and not isinstance(value, Connection)
    }
    return [{"name": name, "value": text, **codec(schema.TEXT)} for name, text in texts.items()]


def decoded(rows: Query, texts: Mapping[str, str], whole: Mapping[str, str]) -> Query:
    """The rows with each column set from the one that has its texts. What does not fit rejects.

    Columns in `whole` get the type that it gives. The others keep theirs, and their text is null
    where the value stays, empty where it becomes null, and otherwise follows an equals sign.
    """
    values, complaints, results = {}, [], {}
    for name, column in texts.items():
        kind, given = whole.get(name) or rows.types[name], sql.name(column)
        if kind == schema.NOTHING:
            untyped = sql.literal(f"column {name} has only nulls, so no type; list it in `adds`")
            complaints.append(f"CASE WHEN {given} <> '' THEN {untyped} END")
            continue
        target = conversion.column(schema.type_name(kind))
        text = given if name in whole else f"CASE WHEN {given} <> '' THEN {given}[2:] END"
        converted = rows.context.hidden("converted")
        values[converted] = conversion.convert(text, schema.TEXT, target)
        result = sql.name(converted)
        complaints.append(conversion.complaint(name, text, schema.TEXT, target, result))
        changed = f"CASE WHEN {given} IS NULL THEN {sql.name(name)} ELSE {result} END"
        results[name] = result if name in whole else changed
    if not texts:
        return rows
    return rows.compute(values).reject(f"coalesce({', '.join(complaints)})").compute(results)
