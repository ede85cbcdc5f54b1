"""The step that writes JSON."""

import json
from dataclasses import replace
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Stream, Value
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.result_fields import new_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import output_files
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_OPERATIONS = {"outputvalue": (True, False), "writetofile": (False, True), "both": (True, True)}
_HOPS_FILE_TAGS = {
    "fileName": "name",
    "extension": "extention",
    "dateInFilename": "add_date",
    "timeInFilename": "add_time",
    "transformNrInFilename": "split",
    "specifyingFormat": "SpecifyFormat",
    "dateTimeFormat": "date_time_format",
}
_LIST = "items"


@translates("JsonOutput")
def json_output(step: Draft) -> None:
    """`build_json`, then `sql` for blocks of several rows and `write_lines` for files.

    Writing to a servlet is a gap.
    """
    settings = step.settings
    to_field, to_file = settings.choice("operation_type", _OPERATIONS, "outputvalue")
    given = settings.text("outputValue")
    name = new_name(step.fields, given if to_field else "json_document")
    settings.ignore("addtoresult", "addToResult", "createParentFolder")
    received = step.stream
    _documents(step, name)
    if to_file:
        _write(step, name, step.stream if to_field else received)
    else:
        settings.ignore(
            "file", "encoding", "fileAppended", "doNotOpenNewFileInit", *_HOPS_FILE_TAGS
        )


def _write(step: Draft, name: str, main: Stream) -> None:
    """Each block has a file of its own, unless the size of a block is 0."""
    settings = step.settings
    if settings.flag("file/servlet_output"):
        raise Untranslatable("it writes to a servlet")
    is_split = settings.number("nrRowsInBloc", 1) > 0
    path = output_files.path(_as_in_kettle(step), split=is_split)
    if is_split:
        part = step.fields.unused("json_part")
        step.add("sequence", {"into": part, "start": 0}, step.fields.plus({part: INTEGER}))
        path = path.replace("{part:0}", f"{{{part}}}")
    options = {
        "path": path,
        "column": name,
        "encoding": encoding_of(step.file, settings.text("encoding")),
        "line_end": "",
        "append": settings.flag("file/append|fileAppended"),
        "skip_empty": settings.flag("file/DoNotOpenNewFileInit|doNotOpenNewFileInit"),
    }
    written = step.add("write_lines", options)
    step.stream = main if step.targets else written


def _as_in_kettle(step: Draft) -> Draft:
    """Hop has the settings of the file's name under other tags."""
    if step.settings.has("file"):
        return step
    root = step.settings.element.makeelement("step")
    root.append(file := root.makeelement("file"))
    for hops, kettles in _HOPS_FILE_TAGS.items():
        file.append(tag := file.makeelement(kettles))
        tag.text = step.settings.text(hops)
    return replace(step, settings=Settings(root))


def _documents(step: Draft, name: str) -> None:
    """One for each block, in the last row of the block."""
    settings, fields = step.settings, step.fields.plus({name: TEXT})
    members, is_split = _members(step), settings.flag("compatibility_mode")
    objects = [dict([each]) for each in members] if is_split else [dict(members)]
    if step.count("nrRowsInBloc", 0) == 1:
        step.add(
            "build_json", {"into": name, "members": {step.option("jsonBloc"): objects}}, fields
        )
        step.derive({name: Value(f"{quoted(name)}::text", TEXT)})
        return
    shape = {_LIST: objects} if is_split else objects[0]
    step.add("build_json", {"into": name, "members": shape}, fields)
    row = fields.unused("json_row")
    step.add("sequence", {"into": row, "start": 0}, fields.plus({row: INTEGER}))
    items = f"({quoted(name)}::text)[{len(_LIST) + 6}:-3]" if is_split else quoted(name)
    step.add("sql", {"sql": _blocks(step, name, items, row)}, fields)


def _members(step: Draft) -> list[tuple[str, Any]]:
    members = []
    for field in step.settings.each("fields/field"):
        value, label = step.fields[field.text("name")], field.text("element")
        if value.kind in (Kind.BIG_NUMBER, None):
            value = Value(f"kettle_json({value})")
        elif value.kind not in (Kind.INTEGER, Kind.NUMBER, Kind.BOOLEAN):
            value = value.to(Kind.STRING)
        members.append((step.file.variables.option(label), value.sql))
    if not members:
        raise Untranslatable("it writes no field")
    return members


def _blocks(step: Draft, name: str, items: str, row: str) -> str:
    """In Kettle, a last block that is not full has nulls in the other fields."""
    settings, variables = step.settings, step.file.variables
    size, block = str(step.count("nrRowsInBloc", 0)), settings.text("jsonBloc")
    if has_variables(text := settings.text("nrRowsInBloc")):
        size = f"coalesce(try_cast({variables.sql(text)} as integer), 0)"
    head = sql.literal(f"{{{json.dumps(block, ensure_ascii=False)}:[")
    if has_variables(block):
        head = f"'{{' || to_json({variables.sql(block)}) || ':['"
    last = f"last(columns(* exclude ({quoted(name)}, {row})) order by {row})"
    others = last if step.file.is_hop else f"if(count(*) = {size}, {last}, null)"
    return (
        f"select {others},\n"
        f"  {head} || string_agg({items}, ',' order by {row}) || ']}}' as {quoted(name)}\n"
        f"from rows\ngroup by {row} // nullif(greatest({size}, 0), 0)\norder by min({row})\n"
    )
