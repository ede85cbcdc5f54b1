"""The step that reads JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from rowmill.dialects import jayway_paths
from rowmill.dialects.kettle_values import NUMBERS, Style
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Fields, Value
from rowmill.importers.kettle.result_fields import text_in
from rowmill.importers.kettle.steps import documents, file_lists
from rowmill.importers.kettle.steps.input_fields import InputField, as_texts, input_fields
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable

_ERROR = "JsonInput001"


@translates("JsonInput")
def json_input(step: Draft) -> None:
    """`extract_json` over `jayway_records()`, after reading any files or URLs."""
    origin = documents.origin(step, "valueField")
    field = origin.field
    before = step.fields if field else Fields()
    wanted = input_fields(step, before)
    extras = documents.extra_fields(step, from_files=origin.from_files)
    if origin.from_files or not field:
        document = _files(step, field, extras)
    else:
        document = text_in(step, documents.downloaded(step, field) if origin.is_url else field).sql
    working = [name for name in step.fields if name not in before and name != file_lists.FILE]
    _extract(step, document, wanted)
    step.rejected = before
    step.failing = [replace(each, field=documents.named(field)) for each in step.failing]
    if step.settings.flag("removeSourceField") and field:
        working.append(field)
    documents.finish(step, wanted, extras, working)
    spelt = {each.name: each.settings.text("name") for each in wanted}
    step.rename({name: own for name, own in spelt.items() if own not in step.fields})


def _files(step: Draft, field: str | None, extras: Mapping[str, str]) -> str:
    """An expression for the content of each."""
    column = documents.contents(step, field, extras, "utf-8")
    if step.settings.flag("IsIgnoreEmptyFile"):
        return column
    return f"coalesce(nullif({column}, ''), error('the file is empty'))"


def _extract(step: Draft, document: str, wanted: list[InputField]) -> None:
    options = {
        "column": _records(step, document, wanted),
        "paths": {each.name: _member(each.name) for each in wanted},
        "loop": "$[*]",
        "columns": {each.name: "json" for each in wanted if _has_marks(each.style)},
        "keep_empty": False,
    }
    fields = step.fields.plus(as_texts(wanted).styles)
    step.add("extract_json", options, fields, error_code=_ERROR)
    step.derive({each.name: _converted(step, each) for each in wanted}, error_code=_ERROR)


def _records(step: Draft, document: str, wanted: list[InputField]) -> str:
    settings, paths = step.settings, []
    for each in wanted:
        path = each.settings.text("path")
        if not has_variables(path):
            try:
                jayway_paths.compiled(path)
            except (ValueError, re.error) as error:
                raise Untranslatable(str(error), "a JSONPath is not supported") from None
        paths.append(f"{quoted(each.name)}: {step.file.variables.sql(path)}")
    keeps = (
        step.file.switch("JSON_INPUT_INCLUDE_NULLS", "Y" if step.file.is_hop else "N").upper()
        == "Y"
    )
    flags = {
        "required := true": not settings.flag("ignoreMissingPath"),
        "null_leaves := false": not settings.flag("defaultPathLeafToNull", default=True),
        "null_records := true": settings.flag("includeNulls", default=keeps),
    }
    arguments = [document, f"{{{', '.join(paths)}}}", *filter(flags.get, flags)]
    return f"jayway_records({', '.join(arguments)})"


def _member(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name)
    return f"$.{name}" if is_plain else f"$[{json.dumps(name, ensure_ascii=False)}]"


def _has_marks(style: Style) -> bool:
    """Whether it would misread a JSON number, though a mask and marks are only for text."""
    is_odd = style.decimal not in ("", ".") or style.group not in ("", ",")
    return style.kind in NUMBERS and (is_odd or bool(re.search(r"[^#0.,]", style.mask)))


def _converted(step: Draft, field: InputField) -> Value:
    column, style = quoted(field.name), field.style
    if not _has_marks(style):
        return step.or_null(field.read(column))
    text = Value(f"({column} ->> '$')", TEXT)
    number = text.read_as(Style(style.kind, precision=style.precision))
    return Value(f"if(json_type({column}) = 'VARCHAR', {text.read_as(style)}, {number})", style)
