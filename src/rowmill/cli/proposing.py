"""Propose a file definition from the file itself."""

from contextlib import closing
from pathlib import Path
from typing import Any

from rowmill.api import Launch
from rowmill.connectors.definitions import file_step, format_of
from rowmill.connectors.delimited import ReadCsv
from rowmill.connectors.file_source import matching
from rowmill.files.project_search import find_project, project_file
from rowmill.files.yaml_writing import Block
from rowmill.model import code, schema, sql, templates
from rowmill.model.context import RunContext
from rowmill.model.errors import ParamError, RowmillError
from rowmill.model.locations import is_remote, location, shown
from rowmill.model.options import OptionError
from rowmill.model.step import Source
from rowmill.model.structure import PassThrough
from rowmill.steps.grouping import GroupBy

_NULL_WORDS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "\\N", "-")

Definition = dict[str, Any]


def propose(path: Path, given: Definition) -> Block:
    """An entry for `files` in the project file, with the options given and those guessed."""
    path = location(path) if is_remote(path) else path
    definition = {"path": str(path), **({} if format_of(path) else {"format": "csv"}), **given}
    try:
        definition |= _guessed_options(path, definition)
        columns = {name: _type_name(kind) for name, kind in _types(definition).items()}
    except OptionError as error:
        raise ParamError(error.cause) from None
    except RowmillError as error:
        error.step = error.where = None  # The user wrote no step.
        raise
    definition["path"] = _seen_from_project(path)
    return Block(templates.escape(definition), columns=Block(templates.escape(columns)))


def _guessed_options(path: Path, definition: Definition) -> Definition:
    source = _source(definition)
    if not isinstance(source, ReadCsv):
        return {}
    with closing(RunContext(find_project(None))) as run:
        guessed: Definition = {"delimiter": source.delimiter_of(matching(path, run))}
    nulls = _null_words(definition | guessed)
    return guessed | ({"nulls": nulls} if nulls else {})


def _null_words(definition: Definition) -> list[str]:
    """The usual words for null that stand among numbers or dates."""
    types = _types(definition | {"nulls": _NULL_WORDS})
    typed = [name for name, kind in types.items() if kind not in (schema.TEXT, schema.NOTHING)]
    return _words_in(_source(definition | {"guess": False}), typed) if typed else []


def _words_in(texts: Source, columns: list[str]) -> list[str]:
    tests = {
        f"word_{number}": f"bool_or({sql.literal(word)} IN ({sql.names(columns)}))"
        for number, word in enumerate(_NULL_WORDS)
    }
    flow = [texts >> GroupBy([], tests), texts.rejects >> PassThrough()]
    seen = Launch(flow).rows([None])[0].table.to_pylist()[0]
    return [word for word, test in zip(_NULL_WORDS, tests, strict=True) if seen[test]]


def _source(definition: Definition) -> Source:
    source = file_step("read", definition)
    assert isinstance(source, Source)
    return source


def _types(definition: Definition) -> dict[str, str]:
    return Launch(_source(definition)).columns()


def _type_name(kind: str) -> str:
    # Text takes whatever comes later into a column that is empty today.
    return "text" if kind == schema.NOTHING else schema.type_name(kind)


def _seen_from_project(path: Path) -> str:
    project = project_file(None)
    return (
        code.relative(path, project.parent) if project and not path.is_absolute() else shown(path)
    )
