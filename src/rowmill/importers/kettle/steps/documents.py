"""What the steps that read JSON and XML documents share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rowmill.dialects.kettle_values import Kind, Style, trimmed
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import TEXT, Fields, Value, style_of
from rowmill.importers.kettle.result_fields import new_name, text_in
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import file_lists
from rowmill.importers.kettle.steps.file_lists import FILE_FIELDS, ROW, NamesFrom
from rowmill.importers.kettle.steps.web_calls import PATIENT
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_EXTRAS = {"include_field[../include='Y']": "path", "rownum_field[../rownum='Y']": ROW}


@dataclass(frozen=True)
class Wanted:
    """A field that the step reads from each record."""

    settings: Settings
    style: Style


def wanted_fields(step: Draft, before: Fields) -> dict[str, Wanted]:
    wanted: dict[str, Wanted] = {}
    for each in step.settings.each("fields/field"):
        style = style_of(each)
        name = new_name(before.plus(dict.fromkeys(wanted, TEXT)), each.text("name"))
        wanted[name] = Wanted(each, style if style.kind else replace(style, kind=Kind.STRING))
    if not wanted:
        raise Untranslatable("it reads no field")
    return wanted


def extra_fields(step: Draft, *, from_files: bool) -> dict[str, str]:
    step.settings.ignore("include", "rownum")
    extras = file_lists.extra_fields(step, _EXTRAS | FILE_FIELDS)
    if not from_files and set(extras.values()) - {ROW}:
        raise Untranslatable("it adds facts about a file, and reads none")
    return extras


def downloaded(step: Draft, field: str) -> str:
    """The working field with what is at each row's URL."""
    into = step.fields.unused("downloaded")
    options = {"url_from": text_in(step, field).sql, "into": into, **PATIENT}
    step.add("call_http", options, step.fields.plus({into: TEXT}))
    return into


def file_names(step: Draft, field: str) -> NamesFrom:
    """Variables are filled in within the names too. Here, those are that the file's data holds."""
    data = " ".join(step.file.root.element.xpath("//nullif/text()|//item/text()"))
    name = text_in(step, field).sql
    for variable in dict.fromkeys(re.findall(r"\$\{[^${}]+\}", data)):
        name = f"replace({name}, {sql.literal(variable)}, {step.file.variables.sql(variable)})"
    if name != step.fields[field].sql:
        step.derive({(field := step.fields.unused("file_to_read")): Value(name, TEXT)})
    return NamesFrom(field, keep=True)


def read(
    step: Draft,
    kind: str,
    options: Mapping[str, Any],
    fields: Iterable[str],
    names: NamesFrom | None,
    extras: Mapping[str, str],
) -> None:
    """Add a reader that gives these fields of text."""
    may_lack = step.settings.flag("doNotFailIfNoFile") and not names
    options = {**options, **({} if may_lack else {"missing": "fail"})}
    file_lists.read_files(step, kind, options, Fields(dict.fromkeys(fields, TEXT)), names, extras)


def converted(step: Draft, text: str, style: Style) -> Value:
    if style.kind is Kind.STRING:
        return step.or_null(Value(trimmed(text, style.trim), style))
    return Value(text, TEXT).read_as(style)


def finish(
    step: Draft, wanted: Mapping[str, Wanted], extras: Mapping[str, str], working: Iterable[str]
) -> None:
    """Repeat values, add the extra fields, and keep to the limit."""
    values = {name: step.fields[name] for name in wanted if wanted[name].settings.flag("repeat")}
    if repeated := {name: f"last({v}) filter ({v} is not null)" for name, v in values.items()}:
        step.add("window", {"columns": repeated, "frame": "running"})
    step.drop(working)
    file_lists.add_file_fields(step, extras)
    if (limit := step.settings.number("limit")) > 0:
        step.add("limit", {"count": limit})
