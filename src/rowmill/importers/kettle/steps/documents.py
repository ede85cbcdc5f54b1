"""What the steps that read JSON and XML documents share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import TEXT, Fields
from rowmill.importers.kettle.result_fields import text_in
from rowmill.importers.kettle.steps import file_lists, input_fields
from rowmill.importers.kettle.steps.file_lists import FILE_FIELDS, ROW, NamesFrom
from rowmill.importers.kettle.steps.input_fields import InputField
from rowmill.importers.kettle.steps.web_calls import PATIENT
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_EXTRAS = {"include_field[../include='Y']": "path", "rownum_field[../rownum='Y']": ROW}


@dataclass(frozen=True)
class Origin:
    """Where the documents come from."""

    field: str | None
    """The field with each document, or its URL or its file. None for the step's list of files."""
    from_files: bool
    is_url: bool


def origin(step: Draft, field_tag: str) -> Origin:
    settings = step.settings
    settings.ignore("IsIgnoreEmptyFile", "doNotFailIfNoFile", "addresultfile")
    field, in_field = settings.text(field_tag), settings.flag("IsInFields")
    from_files = settings.flag("IsAFile") or not in_field
    if in_field:
        field = step.fields.name(field)
        file_lists.ignore_list(step)
    return Origin(field if in_field else None, from_files, settings.flag("readurl"))


def extra_fields(step: Draft, *, from_files: bool) -> dict[str, str]:
    step.settings.ignore("include", "rownum")
    extras = file_lists.extra_fields(step, _EXTRAS | FILE_FIELDS)
    if not from_files and set(extras.values()) - {ROW}:
        raise Untranslatable("it adds facts about a file, and reads none")
    return extras


def named(field: str | None) -> str:
    """An expression for the name of the field with the documents, for an error row."""
    return sql.literal(field) if field else "null::text"


def downloaded(step: Draft, field: str) -> str:
    """The working field with what is at each row's URL."""
    into = step.fields.unused("downloaded")
    options = {"url_from": text_in(step, field).sql, "into": into, **PATIENT}
    step.add("call_http", options, step.fields.plus({into: TEXT}))
    return into


def file_names(step: Draft, field: str) -> NamesFrom:
    """Variables are filled in within the names too. Here, those are that the file's data holds."""
    data = " ".join(step.file.root.element.xpath("//nullif/text()|//item/text()"))
    filled = {each: step.file.variables.sql(each) for each in re.findall(r"\$\{[^${}]+\}", data)}
    return NamesFrom(field, keep=True, filled=filled)


def read(
    step: Draft,
    kind: str,
    options: Mapping[str, Any],
    fields: Fields,
    names: NamesFrom | None,
    extras: Mapping[str, str],
) -> None:
    """Add a reader. It fails for want of a file unless the step says otherwise."""
    may_lack = step.settings.flag("doNotFailIfNoFile") and not names
    options = {**options, **({} if may_lack else {"missing": "fail"})}
    file_lists.read_files(step, kind, options, fields, names, extras)


def contents(step: Draft, field: str | None, extras: Mapping[str, str], encoding: str) -> str:
    """The working field with the text of each file, but for empty ones that are ignored."""
    names, column = file_names(step, field) if field else None, "file_content"
    options = {"column": column, "encoding": encoding}
    read(step, "read_content", options, Fields({column: TEXT}), names, extras)
    if step.settings.flag("IsIgnoreEmptyFile"):
        step.add("filter", {"condition": f"{column} <> ''"})
    return column


def finish(
    step: Draft, wanted: list[InputField], extras: Mapping[str, str], working: Iterable[str]
) -> None:
    """Repeat values, add the extra fields, and keep to the limit."""
    input_fields.repeat(step, wanted)
    step.drop(working)
    file_lists.add_file_fields(step, extras)
    input_fields.limit(step)
