"""Steps that read XML."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rowmill.dialects.kettle_values import trimmed
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Value
from rowmill.importers.kettle.file_names import encoding_of, file_to_read
from rowmill.importers.kettle.result_fields import new_name, text_in
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import documents, file_lists
from rowmill.importers.kettle.steps.input_fields import InputField, as_texts, input_fields
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import schema

_UNFIT, _UNREADABLE = "GetXMLData001", "GetXMLData002"
_SINGLE = re.compile(r"(\.\./)*(\.\.?|@[\w:.-]+)")
_ATTRIBUTE = re.compile(r"(?i)att?ribut|属性")
_CODES = {
    "start_element": 1,
    "end_element": 2,
    "characters": 4,
    "start_document": 7,
    "end_document": 8,
    "attribute": 10,
    "namespace": 13,
}
_CODE = f"case event {' '.join(f'when {name!r} then {n}' for name, n in _CODES.items())} end"
_EVENT_FIELDS = {
    "Filename": Value("file", TEXT),
    "RowNumber": Value("number", INTEGER),
    "DataTypeNumeric": Value(f"({_CODE})::bigint", INTEGER),
    "DataTypeDescription": Value("upper(event)", TEXT),
    "XmlLocationLine": Value("line", INTEGER),
    "XmlLocationColumn": Value('"position"', INTEGER),
    "XmlElementID": Value("id", INTEGER),
    "XmlParentElementID": Value("parent_id", INTEGER),
    "XmlElementLevel": Value("level", INTEGER),
    "XmlPath": Value("nullif(path, '')", TEXT),
    "XmlParentPath": Value("nullif(regexp_replace(path, '/[^/]*$', ''), '')", TEXT),
    "XmlDataName": Value("nullif(name, '')", TEXT),
    "XmlDataValue": Value("nullif(value, '')", TEXT),
}


@translates("getXMLData")
def get_data_from_xml(step: Draft) -> None:
    """`read_xml`, or `extract_xml` for a field or a URL. Validating is a gap."""
    step.settings.ignore("namespaceaware", "ignorecomments", "encoding", "prunePath")
    origin = documents.origin(step, "XmlField")
    field, extras = origin.field, documents.extra_fields(step, from_files=origin.from_files)
    wanted = input_fields(step, step.fields if field else None)
    options = _finding(step, wanted)
    if origin.from_files and not (step.file.is_hop and step.has_error_hop):
        names = documents.file_names(step, field) if field else None
        documents.read(
            step, "read_xml", {**options, "guess": False}, as_texts(wanted), names, extras
        )
        source = field
    else:
        source = _document(step, origin, extras)
        _extract(step, source, options, wanted, field)
    values = {each.name: step.or_null(each.read(quoted(each.name))) for each in wanted}
    step.derive(values, error_code=_UNFIT)
    documents.finish(step, wanted, extras, [source] if source and source != field else [])
    step.rejected = step.fields


def _extract(
    step: Draft, source: str, options: dict[str, Any], wanted: list[InputField], field: str | None
) -> None:
    if step.has_error_hop:
        rules = {"there is a document": f"coalesce(trim({step.fields[source]}), '') <> ''"}
        step.add("validate", {"rules": rules}, error_code=_UNREADABLE)
        step.blame(documents.named(field))
    options = {"column": source, **options, "keep_empty": False}
    fields = step.fields.plus(as_texts(wanted).styles)
    step.add("extract_xml", options, fields, error_code=_UNREADABLE)
    step.blame(documents.named(field))


def _document(step: Draft, origin: documents.Origin, extras: Mapping[str, str]) -> str:
    """The field with the text of each."""
    field = origin.field
    if origin.from_files or not field:
        encoding = encoding_of(step.file, step.settings.text("encoding", "UTF-8"))
        return documents.contents(step, field, extras, encoding)
    if origin.is_url:
        return documents.downloaded(step, field)
    text = text_in(step, field)
    if step.fields[field].kind in (text.kind, None):
        return field
    step.derive({(name := step.fields.unused("document")): text})
    return name


def _finding(step: Draft, wanted: list[InputField]) -> dict[str, Any]:
    """The loop starts at the document, and of several nodes a field takes the first."""
    loop, paths, markup = step.option("loopxpath").strip(), dict[str, str](), []
    for each in wanted:
        name, path = each.name, _path(step, each.settings, paths)
        if each.settings.choice("result_type", {"valueof": False, "singlenode": True}, "valueof"):
            markup.append(name)
        form = "({})[1]" if name in markup else "string({})"
        paths[name] = path if _SINGLE.fullmatch(path) else form.format(path)
    loop = loop if loop.startswith(("/", "(", "\0")) else f"/{loop}"
    return {"paths": paths, "loop": loop, "namespaces": "document", "markup": markup or None}


def _path(step: Draft, field: Settings, earlier: Mapping[str, str]) -> str:
    def variable(token: re.Match[str]) -> str:
        name = schema.find(token[1], earlier)
        if not name or not re.fullmatch(r"[^\W\d]\w*", name):
            raise Untranslatable(f"the token {token[0]} is not supported", "it has an odd token")
        return f"${name}"

    path = step.file.variables.option(field.text("xpath|xPath").strip())
    if _ATTRIBUTE.match(field.text("element_type")):
        path = re.sub(r"@?([^/]*)$", r"@\1", path, count=1)
    return re.sub(r"@_([^-]+)-", variable, path) if step.settings.flag("usetoken") else path


@translates("XMLInputStream")
def xml_input_stream(step: Draft) -> None:
    """`read_xml_events`. XML in a field is a gap."""
    settings, values = step.settings, _event_fields(step)
    settings.ignore("addResultFile", "defaultStringLen", "sourceFieldName")
    encoding = encoding_of(step.file, settings.text("encoding"))
    sources = {value.sql for value in values.values()}
    options = {
        **_event_files(step),
        "prefixes": settings.flag("enableNamespaces"),
        "encoding": None if encoding == "utf-8" else encoding,
        "file_column": "file" if sources & {"file", "number"} else None,
    }
    step.add("read_xml_events", options, Fields(is_open=True))
    if settings.flag("enableTrim"):
        text = f"if(event = 'characters', {trimmed('value', 'both')}, value)"
        step.add("derive", {"columns": {"value": text}})
    has_text = " or value <> ''" if settings.flag("includeXmlDataValueField") else ""
    step.add("filter", {"condition": f"event <> 'characters'{has_text}"})
    skip, limit = (step.count(tag, 0) for tag in ("nrRowsToSkip", "rowLimit"))
    if "number" in sources:
        step.add("sequence", {"into": "number", "by": "file" if step.has_input else None})
    if step.has_input and (skip or limit):
        raise Untranslatable("it skips or limits the rows of files that a field names")
    if isinstance(limit, str):
        raise Untranslatable("its limit is a variable")
    if skip or limit:
        step.add("limit", {"count": limit or 2**62, "skip": skip})
    step.derive(values)
    step.select(values)


def _event_files(step: Draft) -> dict[str, Any]:
    name = step.settings.text("filename")
    if step.has_input:
        return file_lists.names_in_field(step, file_lists.NamesFrom(name))[0]
    return {"path": file_to_read(step.file, name)}


def _event_fields(step: Draft) -> dict[str, Value]:
    values: dict[str, Value] = {}
    length = step.settings.number("defaultStringLen")
    for part, value in _EVENT_FIELDS.items():
        name = step.settings.text(f"{part[0].lower()}{part[1:]}Field")
        if step.settings.flag(f"include{part}Field"):
            if any(re.search(rf"(?i)\b{re.escape(each)}\b", value.sql) for each in values):
                raise Untranslatable("the name of a field is that of a working column")
            style = replace(value.style, length=length if value.style is TEXT else 10)
            values[new_name(Fields(dict.fromkeys(values, TEXT)), name)] = Value(value.sql, style)
    return values
