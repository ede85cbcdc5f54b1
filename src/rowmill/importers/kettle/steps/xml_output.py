"""Steps that write XML."""

from collections import Counter
from dataclasses import replace

from rowmill.dialects.kettle_values import MOMENTS, NUMBERS, Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Value, style_of
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.result_fields import new_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import output_files
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_JAVAS_OWN_MASK = "#,##0.###"


@translates("AddXML", row_by_row=True)
def add_xml(step: Draft) -> None:
    """`build_xml`"""
    settings = step.settings
    name, root = (
        new_name(step.fields, settings.text("valueName")),
        settings.text("xml_repeat_element"),
    )
    options = {"into": name, "members": _added_members(step, root), "root": root}
    step.add("build_xml", options, step.fields.plus({name: TEXT}))
    declaration = f'<?xml version="1.0" encoding="{settings.text("encoding", "UTF-8")}"?>'
    if not settings.flag("file/omitXMLheader|omitXMLheader"):
        step.derive({name: Value(f"{sql.literal(declaration)} || {step.fields[name]}", TEXT)})


def _added_members(step: Draft, root: str) -> dict[str, str]:
    """An attribute goes to an element before it, or else to the root. They are sorted by name."""
    elements: dict[str, str] = {}
    attributes: dict[str, str] = {}
    seen = Counter[str]()
    for field in step.settings.each("fields/field"):
        name, parent = field.text("element", field.text("name")), field.text("attributeParentName")
        text = _added_text(step, field)
        if field.flag("attribute"):
            attributes[f"{parent}/@{name}" if seen[parent] else f"@{name}"] = text
        elif name != root:
            elements[_next(name, seen)] = text
        elif "." in elements:
            raise Untranslatable("several fields are the text of its root element")
        else:
            elements["."] = text
    if not (elements or attributes):
        return {".": "''"}
    in_order = sorted(attributes, key=lambda path: ("@xmlns" not in path, path))
    return elements | {path: attributes[path] for path in in_order}


def _next(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}[{seen[name]}]"


def _added_text(step: Draft, field: Settings) -> str:
    """Where a field's type is not known, the one that the step's list gives stands in for it."""
    value, given = step.fields[field.text("name")], style_of(field)
    kind, style = value.kind or given.kind, value.style
    if kind in NUMBERS:
        style = replace(given, kind=value.kind, mask=given.mask or _JAVAS_OWN_MASK)
    elif given.mask and kind in (*MOMENTS, None):
        style = replace(style, mask=given.mask)
    text, instead = Value(value.sql, style).to(Kind.STRING), field.text("nullif")
    if step.settings.flag("file/omitNullValues|omitNullValues"):
        return text.sql
    return f"coalesce({text}, {sql.literal(instead)})"


@translates("XMLOutput")
def xml_output(step: Draft) -> None:
    """`write_xml`. A zip, and writing to a servlet, are gaps."""
    settings, main = step.settings, step.stream
    members, size = _written_members(step), settings.number("file/splitevery", 0)
    path = output_files.path(step, split=size > 0)
    if size > 0:
        if not members:
            raise Untranslatable("it splits its file, and only a run can tell its fields")
        path = path.replace("{part:0}", f"{{{_file_number(step, size)}}}")
    options = {
        "path": path,
        "root": settings.text("xml_main_element"),
        "row": settings.text("xml_repeat_element"),
        "namespace": settings.text("name_space") or None,
        "members": members,
        "encoding": encoding_of(step.file, settings.text("encoding")),
        "skip_empty": settings.flag("file/do_not_open_newfile_init"),
    }
    output_files.add_sink(step, "write_xml", options, main)


def _written_members(step: Draft) -> dict[str, str]:
    """A null is an empty element, and no attribute."""
    omits = step.settings.flag("file/omit_null_values")
    if not (listed := step.settings.each("fields/field[name/text()]")):
        return _every_field(step)
    members, seen = {}, Counter[str]()
    for field in listed:
        value, name = step.fields[field.text("name")], field.text("element", field.text("name"))
        text = Value(value.sql, replace(style_of(field), kind=value.kind)).to(Kind.STRING)
        field.ignore("nullif")
        if field.choice("content_type", {"Element": False, "Attribute": True}, "Element"):
            members[f"@{name}"] = text.sql
        else:
            members[_next(name, seen)] = text.sql if omits else f"coalesce({text}, '')"
    return members


def _every_field(step: Draft) -> dict[str, str]:
    """There are no members if only a run can tell the fields, which are then made text."""
    texts = {name: f"coalesce({step.fields[name].to(Kind.STRING)}, '')" for name in step.fields}
    if not step.fields.is_open:
        return texts
    step.derive({name: Value(text, TEXT) for name, text in texts.items()})
    step.add("derive_each", {"expression": f"coalesce({Value('value').to(Kind.STRING)}, '')"})
    return {}


def _file_number(step: Draft, size: int) -> str:
    """A working field that has it in five digits."""
    name = step.fields.unused("xml_part")
    step.add("sequence", {"into": name, "start": 0}, step.fields.plus({name: INTEGER}))
    step.derive({name: Value(f"printf('%05d', {name} // {size} + 1)", TEXT)})
    return name
