"""Steps that read each file in one piece."""

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Value
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.steps import file_lists, input_fields
from rowmill.importers.kettle.steps.file_lists import FILE, FILE_FIELDS, ROW, NamesFrom
from rowmill.importers.kettle.steps.input_fields import InputField
from rowmill.importers.translated import Untranslatable

_CONTENT, _SIZE = "content_of_file", "size_of_file"


@translates("LoadFileInput")
def load_file_content(step: Draft) -> None:
    """`read_content`"""
    settings = step.settings
    names_from = _names_from(step, "IsInFields", "DynamicFilenameField")
    fields = input_fields.input_fields(step, step.fields if names_from else None)
    sizes = [
        f for f in fields if f.settings.choice("element_type", {"content": 0, "size": 1}, "content")
    ]
    kinds = {field.style.kind for field in fields if field not in sizes}
    is_binary = kinds <= {Kind.BINARY}
    options = {"column": _CONTENT, "binary": is_binary}
    encoding = encoding_of(step.file, settings.text("encoding"))
    options |= {} if is_binary else {"encoding": encoding}
    options |= {"missing": "ignore"} if settings.flag("IsIgnoreMissingPath") else {}
    settings.ignore("include", "rownum", "sizeFieldName", "fields/field/repeat")
    tags = {"include_field[../include='Y']": "path", "rownum_field[../rownum='Y']": ROW}
    extras = file_lists.extra_fields(
        step, tags | {t: f for t, f in FILE_FIELDS.items() if f != "size"}
    )
    skips_empty = settings.flag("IsIgnoreEmptyFile")
    measures = {_SIZE: "size"} if sizes or skips_empty else {}
    content = Fields({_CONTENT: TEXT})
    file_lists.read_files(step, "read_content", options, content, names_from, extras | measures)
    if measures:
        facts = {"column": FILE, "columns": measures}
        step.add("describe_file", facts, step.fields.plus({_SIZE: INTEGER}))
    if skips_empty:
        step.add("filter", {"condition": f"{_SIZE} > 0"})
    input_fields.limit(step)
    step.derive({f.name: _loaded(step, f, f in sizes, is_binary) for f in fields})
    step.drop([_CONTENT, *measures])
    file_lists.add_file_fields(step, extras)


def _loaded(step: Draft, field: InputField, is_size: bool, is_binary: bool) -> Value:
    if is_size:
        return Value(Value(_SIZE, INTEGER).to(field.style.kind).sql, field.style)
    return Value(_CONTENT, field.style) if is_binary else step.or_null(field.read(_CONTENT))


def _names_from(step: Draft, flag: str, tag: str) -> NamesFrom | None:
    field = step.settings.text(tag)
    return NamesFrom(field, keep=True) if step.settings.flag(flag) else None


@translates("PropertyInput")
def property_input(step: Draft) -> None:
    """`read_properties`. To fill in variables in the values is a gap."""
    settings, names_from = step.settings, _names_from(step, "filefield", "filename_Field")
    is_ini = settings.choice("file_type", {"property": False, "ini": True}, "property")
    fields = input_fields.input_fields(step, step.fields if names_from else None)
    encoding = encoding_of(step.file, settings.text("encoding"))
    options = {
        "sections": is_ini,
        "encoding": encoding if is_ini or step.file.is_hop else "latin-1",
    }
    if not names_from and not settings.has("(file|files/file)/name[. != ''][2] | file[2]"):
        options["missing"] = "fail"
    settings.ignore("include", "ini_section")
    tags = {"include_field[../include='Y']": "path", **file_lists.numbering(step, "resetrownumber")}
    if file_lists.ROW_IN_FILE in file_lists.extra_fields(step, tags).values():
        raise Untranslatable("it numbers the rows of each file from 0")
    section = {"ini_section_field[../ini_section='Y']": "section"}
    extras = file_lists.extra_fields(step, tags | section | FILE_FIELDS)
    own = {name: f"{name}_of_property" for name in [*["section"] * is_ini, "key", "value"]}
    read = Fields(dict.fromkeys(own, TEXT))
    file_lists.read_files(step, "read_properties", options, read, names_from, extras)
    step.rename(own)
    if (wanted := settings.text("section")) and is_ini:
        step.add("filter", {"condition": f"{own['section']} = {step.file.variables.sql(wanted)}"})
    input_fields.limit(step)
    step.derive(
        {f.name: step.or_null(f.read(f.settings.choice("column", own, "key"))) for f in fields}
    )
    input_fields.repeat(step, fields)
    file_lists.add_file_fields(
        step, extras, {"section": Value(own.get("section", "null::text"), TEXT)}
    )
    step.drop(own.values())
