"""Which files a step reads, and the fields that tell of them.

A translator of any input step needs two calls:

    extras = extra_fields(step, {"include_field[../include='Y']": "path", **FILE_FIELDS})
    read_files(step, "read_xml", options, fields, names_from, extras)
    ...  # Convert the step's own fields.
    add_file_fields(step, extras)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.clock import local
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import BOOLEAN, DATE, INTEGER, TEXT, Fields, Stream, Value
from rowmill.importers.kettle.file_names import file_to_read, may_be_folder, name_pattern
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

FILE = "source_file_path"
"""The working field with each row's file, from `read_files` until `add_file_fields`."""
GIVEN = "given_file_path"
"""The working field with the path that a field names."""
FILE_FIELDS = {
    "shortFileFieldName": "name",
    "extensionFieldName": "extension",
    "pathFieldName": "folder",
    "sizeFieldName": "size",
    "hiddenFieldName": "hidden",
    "lastModificationTimeFieldName": "modified",
    "uriNameFieldName": "url",
    "rootUriNameFieldName": "root",
}
"""The tags of "Additional output fields", in the order in which most steps add them."""
ROW, ROW_IN_FILE = "row", "row_in_file"
_STYLES = {
    "size": INTEGER,
    "entries": INTEGER,
    "modified": DATE,
    ROW: INTEGER,
    ROW_IN_FILE: INTEGER,
}
_STYLES |= dict.fromkeys(["exists", "hidden", "readable", "writable"], BOOLEAN)
_PACKINGS = {"": None, "None": None, "GZip": "gzip", "Zip": "zip"}
_LISTS = ("name", "filemask", "exclude_filemask", "file_required", "include_subfolders")
_RESULT_FLAGS = ("add_to_result_filenames", "addresultfile", "isaddresult", "addresultfilenames")


@dataclass(frozen=True)
class NamesFrom:
    """A field of the incoming rows that names the files."""

    field: str
    step: str = ""
    """The step whose rows those are, if the settings name one."""
    keep: bool = False
    """Whether the incoming fields come before the step's own."""
    filled: Mapping[str, str] | None = None
    """An expression for each variable that is filled in within the names."""


def accepted_names(step: Draft) -> NamesFrom | None:
    """From the tags of "Accept filenames from previous step"."""
    settings = step.settings
    source = settings.text("accept_stepname|accept_transform_name")
    found = NamesFrom(
        settings.text("accept_field"), source, settings.flag("passing_through_fields")
    )
    return found if settings.flag("accept_filenames") else None


def read_files(
    step: Draft,
    kind: str,
    options: Mapping[str, Any],
    fields: Fields,
    names_from: NamesFrom | str | None = None,
    extras: Mapping[str, str] | None = None,
    *,
    error_code: str | None = None,
) -> None:
    """Add a reader of this kind, which gives `fields`, for the step's list or for `names_from`.

    That may also be the one file's name. `options` are the reader's own. They prevail,
    so `missing: fail` makes every file required.
    """
    chosen: dict[str, Any]
    if isinstance(names_from, str):
        chosen, before = {"path": names_from}, Fields()
    elif names_from:
        ignore_list(step)
        chosen, before = names_in_field(step, names_from)
    else:
        chosen, before = listed_files(step), Fields()
    if clash := [name for name in fields if name in before]:
        raise Untranslatable(f"the field {clash[0]} comes in too", "a field comes in twice")
    fields = before.plus(fields.styles)
    if set((extras or {}).values()) - {ROW}:
        options, fields = {**options, "file_column": FILE}, fields.plus({FILE: TEXT})
    unpack = step.settings.choice("file/compression|compression", _PACKINGS)
    step.settings.ignore(*_RESULT_FLAGS)
    step.add(kind, {**chosen, "unpack": unpack, **options}, fields, error_code=error_code)
    step.drop([GIVEN] * (GIVEN in fields))


def may_be_several(step: Draft) -> bool:
    """Whether the step may read more than one file."""
    lines = [line for line in _lines(step.settings) if line["name"].text().strip()]
    return bool(accepted_names(step) or lines[1:]) or any(map(_is_searched, lines))


def ignore_list(step: Draft) -> None:
    step.settings.ignore("files", *(f"file/{tag}" for tag in _LISTS))


def path_in(step: Draft, field: str, filled: Mapping[str, str] | None = None) -> Value:
    """The path that a field holds. Kettle takes a backslash for a slash on any system."""
    path = step.fields[field].to(Kind.STRING).sql
    for old, new in {**(filled or {}), "\\": "'/'"}.items():
        path = f"replace({path}, {sql.literal(old)}, {new})"
    return Value(path, TEXT)


def names_in_field(step: Draft, names: NamesFrom) -> tuple[dict[str, Any], Fields]:
    """The options that choose those files, and the fields that are kept, GIVEN among them."""
    if names.step in step.incoming:
        step.stream = step.side(names.step)
    step.derive({GIVEN: path_in(step, names.field, names.filled)})
    path = {"stream": step.stream.ref, "column": GIVEN}
    if names.keep:
        return {"path": {**path, "keep_columns": True}}, step.fields
    return {"path": path}, Fields()


def listed_files(step: Draft, **listing: Any) -> dict[str, Any]:
    """The options that choose the files of the step's list. `listing` goes to any `list_files`."""
    lines = [line for line in _lines(step.settings) if line["name"].text().strip()]
    choices = [_choice(step, line) for line in lines]
    if not choices:
        raise Untranslatable("it names no file")
    if len(choices) == 1:
        return choices[0]
    paths, rest = [each["path"] for each in choices], [{**each, "path": 0} for each in choices]
    searched = [n for n, line in enumerate(lines, 1) if _is_searched(line)]
    if not searched and all(each == rest[0] for each in rest):
        return {**choices[0], "path": paths}
    return {"path": {"stream": _listing(step, choices, max(searched, default=0), listing).ref}}


def _lines(settings: Settings) -> list[dict[str, Settings]]:
    """Kettle repeats five tags within one <file>. Hop may give each line a <file> of its own."""
    lines, unset = [], Settings(settings.element.makeelement("unset"))
    for group in settings.each("file|files/file"):
        columns = {tag: group.each(tag) for tag in _LISTS}
        group.ignore(*_LISTS)
        for number in range(len(columns["name"])):
            lines.append({tag: [*each[number:], unset][0] for tag, each in columns.items()})
    return lines


def _is_searched(line: Mapping[str, Settings]) -> bool:
    masked = line["filemask"].text() or line["exclude_filemask"].text()
    return bool(masked) or line["name"].text().endswith(("/", "\\"))


def _choice(step: Draft, line: Mapping[str, Settings]) -> dict[str, Any]:
    name = line["name"].text()
    pattern = name_pattern(step.file, line["filemask"].text())
    is_folder = _is_searched(line) or may_be_folder(name)
    return {
        "path": file_to_read(step.file, name),
        "pattern": pattern or (".*" if is_folder else None),
        "exclude": name_pattern(step.file, line["exclude_filemask"].text()),
        "subfolders": is_folder and line["include_subfolders"].flag("."),
        "missing": "fail" if line["file_required"].flag(".") else "ignore",
    }


def _listing(
    step: Draft, choices: list[dict[str, Any]], searched: int, more: Mapping[str, Any]
) -> Stream:
    """Kettle sorts all that it has found so far each time that it has searched a folder."""
    options, fields = {**more, "columns": {"path": "path"}}, Fields({"path": TEXT})
    streams = [step.branch(None, "list_files", each | options, fields) for each in choices]
    if searched > 1:
        streams[:searched] = [step.branch(step.merged(streams[:searched]), "sort", {"by": "path"})]
    return step.merged(streams)


def extra_fields(step: Draft, tags: Mapping[str, str]) -> dict[str, str]:
    """The names that these tags give, each with what its field holds.

    That is ROW, ROW_IN_FILE, `root`, `given` for the path as it was given, or one of
    the facts of `describe_file`.
    """
    for tag in tags:
        step.settings.ignore(*(each.partition("[")[0] for each in tag.split("|")))
    return {name: fact for tag, fact in tags.items() if (name := step.option(tag))}


def numbering(step: Draft, restarts: str) -> dict[str, str]:
    """For `extra_fields`: the usual tags of a row number, given the flag that restarts it."""
    step.settings.ignore("rownum")
    return {"rownum_field[../rownum='Y']": ROW_IN_FILE if step.settings.flag(restarts) else ROW}


def add_file_fields(
    step: Draft, extras: Mapping[str, str], own: Mapping[str, Value] | None = None
) -> None:
    """Add what `extra_fields` gave, in its order. `own` has values for facts of the step's own."""
    values = {"given": Value(FILE, TEXT), **(own or {})}

    def way(fact: str) -> str:
        return "derive" if fact in values else "sequence" if fact in (ROW, ROW_IN_FILE) else ""

    for kind, group in groupby(extras.items(), lambda each: way(each[1])):
        facts = {step.fields.unused(name): fact for name, fact in group}
        if kind == "derive":
            step.derive({name: values[fact] for name, fact in facts.items()})
        elif kind == "sequence":
            for name, fact in facts.items():
                numbers = {"into": name, "by": FILE if fact == ROW_IN_FILE else None}
                step.add("sequence", numbers, step.fields.plus({name: INTEGER}))
        else:
            options = {"column": FILE, "columns": fact_columns(facts)}
            step.add("describe_file", options, step.fields.plus(fact_fields(facts).styles))
            finish_facts(step, facts)
    if FILE in step.fields:
        step.drop([FILE])


def fact_columns(facts: Mapping[str, str]) -> dict[str, str]:
    """For the `columns` of `list_files` or `describe_file`, which `finish_facts` must follow."""
    return {name: "url" if fact == "root" else fact for name, fact in facts.items()}


def fact_fields(facts: Mapping[str, str]) -> Fields:
    return Fields({name: _STYLES.get(fact, TEXT) for name, fact in facts.items()})


def finish_facts(step: Draft, facts: Mapping[str, str]) -> None:
    def finished(fact: str, given: Value) -> str:
        if fact == "modified":
            return f"date_trunc('millisecond', {local(step.file, given.sql)})"
        return rf"regexp_extract({given}, '^\w+://[^/]*/')" if fact == "root" else given.sql

    given = {name: step.fields[name] for name in facts}
    step.derive({n: Value(finished(facts[n], value), value.style) for n, value in given.items()})
