"""Propose a file definition from the file itself."""

import json
import re
import shlex
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.api import Launch
from rowmill.connectors.definitions import file_step, format_of
from rowmill.connectors.delimited import ReadCsv
from rowmill.connectors.file_source import InputFile, matching
from rowmill.connectors.rewriting import Misleading, Rewriter, is_open
from rowmill.connectors.text_reader import TextSource
from rowmill.files.project_search import find_project, project_file
from rowmill.files.yaml_writing import Block
from rowmill.model import code, conversion, schema, sql, templates
from rowmill.model.context import Notes, RunContext
from rowmill.model.errors import ParamError, RowmillError
from rowmill.model.locations import is_remote, location, shown
from rowmill.model.options import OptionError
from rowmill.model.step import Source
from rowmill.model.structure import PassThrough
from rowmill.steps.grouping import GroupBy

_NULL_WORDS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "\\N", "-")
_OF_TIME = re.compile(r"(?i)dat[eu]|day|time|_at$|_on$|born|creat|due")

Definition = dict[str, Any]


def propose(path: Path, given: Definition) -> tuple[Block, list[str]]:
    """An entry for `files` in the project file, and what the file leaves for the user to settle."""
    path = location(path) if is_remote(path) else path
    definition = {"path": str(path), **({} if format_of(path) else {"format": "csv"}), **given}
    notes = Notes()
    try:
        with closing(RunContext(find_project(None), Notes())) as run:
            definition |= _guessed_options(definition, matching(path, run))
            kinds = Launch(source_of(definition), reporter=notes).columns()
            columns = _columns(kinds, source_of(definition), matching(path, run), run, notes)
    except OptionError as error:
        raise ParamError(error.cause) from None
    except RowmillError as error:
        error.step = error.where = None  # The user wrote no step.
        raise
    if list(kinds.values()) == [schema.JSON] and "loop" not in given:
        path_to = shlex.quote(f"$[{json.dumps(next(iter(kinds)), ensure_ascii=False)}][*]")
        notes.say("", f"if the records are within that one column, give --loop {path_to}")
    definition["path"] = _seen_from_project(path)
    entry = Block(templates.escape(definition), columns=Block(templates.escape(columns)))
    return entry, list(dict.fromkeys(notes.said))


def _guessed_options(definition: Definition, files: list[InputFile]) -> Definition:
    source = source_of(definition)
    if not isinstance(source, ReadCsv):
        return {}
    guessed: Definition = {"delimiter": source.delimiter_of(files)}
    nulls = [] if "nulls" in definition else _null_words(definition | guessed)
    return guessed | ({"nulls": nulls} if nulls else {})


def _columns(
    kinds: dict[str, str], source: Source, files: list[InputFile], run: RunContext, notes: Notes
) -> Definition:
    columns: Definition = {name: _type_name(kind) for name, kind in kinds.items()}
    if not isinstance(source, TextSource):
        return columns
    make = partial(source.text_format, files, run, "")
    rewriter = Rewriter(files[0].path, make, partial(notes.say, ""))
    for name, kind in kinds.items():
        if kind == schema.TEXT or not is_open(conversion.column(columns[name])):
            continue
        if schema.is_number(kind) and _may_be_days(name, rewriter.head(name)):
            meant = "date" if schema.is_integer(kind) else "timestamp"
            notes.say(
                "", f"if column {name} counts days, make it {{type: {meant}, format: serial}}"
            )
        notation = None
        with suppress(Misleading):  # Files may differ, and each then settles its own.
            notation = None if rewriter.text.has_types else rewriter.notation(name, kind)
        if notation and (options := notation.options()):
            columns[name] = {"type": columns[name], **options}
    return columns


def _may_be_days(name: str, head: list[pa.ChunkedArray]) -> bool:
    """Whether the name speaks of time, and the numbers are spreadsheets' for 1954 to 2064."""
    serials = [pc.all(pc.match_substring_regex(each, r"^[2-5]\d{4}([.,]\d+)?$")) for each in head]
    return bool(_OF_TIME.search(name)) and bool(head) and all(each.as_py() for each in serials)


def _null_words(definition: Definition) -> list[str]:
    """The usual words for null that stand among numbers or dates."""
    types = _types(definition | {"nulls": _NULL_WORDS})
    typed = [name for name, kind in types.items() if kind not in (schema.TEXT, schema.NOTHING)]
    return _words_in(source_of(definition | {"guess": False}), typed) if typed else []


def _words_in(texts: Source, columns: list[str]) -> list[str]:
    tests = {
        f"word_{number}": f"bool_or({sql.literal(word)} IN ({sql.names(columns)}))"
        for number, word in enumerate(_NULL_WORDS)
    }
    flow = [texts >> GroupBy([], tests), texts.rejects >> PassThrough()]
    seen = Launch(flow, reporter=Notes()).rows([None])[0].table.to_pylist()[0]
    return [word for word, test in zip(_NULL_WORDS, tests, strict=True) if seen[test]]


def source_of(definition: Definition) -> Source:
    source = file_step("read", definition)
    assert isinstance(source, Source)
    return source


def _types(definition: Definition) -> dict[str, str]:
    return Launch(source_of(definition), reporter=Notes()).columns()


def _type_name(kind: str) -> str:
    # Text takes whatever comes later into a column that is empty today.
    return "text" if kind == schema.NOTHING else schema.type_name(kind)


def _seen_from_project(path: Path) -> str:
    project = project_file(None)
    return (
        code.relative(path, project.parent) if project and not path.is_absolute() else shown(path)
    )
