"""Propose a file definition from the file itself."""

from pathlib import Path
from typing import Any

from rowmill.api import Launch
from rowmill.connectors.definitions import file_step, format_of
from rowmill.connectors.delimited import ReadCsv
from rowmill.connectors.file_source import matching
from rowmill.files.yaml_text import Block
from rowmill.model import schema, sql
from rowmill.model.errors import RowmillError
from rowmill.model.step import Source
from rowmill.steps.grouping import GroupBy
from rowmill.steps.order import Limit

_NULL_WORDS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "\\N", "-")


def propose(path: Path, given: dict[str, Any]) -> dict[str, Any]:
    options = {"path": str(path), **({} if format_of(path) else {"format": "csv"}), **given}
    try:
        source = file_step("read", options)
        if isinstance(source, ReadCsv):
            options["delimiter"] = source.delimiter_of(matching(path))
            options |= {"nulls": nulls} if (nulls := _null_words(options)) else {}
        types = _types(options)
    except RowmillError as error:
        error.step = error.where = None
        raise
    # Text takes whatever comes later into a column that is empty today.
    names = {
        n: "text" if kind == schema.NOTHING else schema.type_name(kind) for n, kind in types.items()
    }
    return Block({**options, "columns": Block(names)})


def _types(options: dict[str, Any]) -> dict[str, str]:
    source = file_step("read", options)
    assert isinstance(source, Source)
    return Launch(source).columns()


def _null_words(options: dict[str, Any]) -> list[str]:
    """The usual words for null that stand among numbers or dates."""
    typed = [
        n
        for n, kind in _types({**options, "nulls": _NULL_WORDS}).items()
        if kind not in (schema.TEXT, schema.NOTHING)
    ]
    if not typed:
        return []
    source = file_step("read", {**options, "guess": False})
    assert isinstance(source, Source)
    tests = {
        f"w{n}": f"bool_or({sql.literal(word)} IN ({sql.names(typed)}))"
        for n, word in enumerate(_NULL_WORDS)
    }
    seen = source >> GroupBy([], tests)
    found = Launch([seen, source.rejects >> Limit(0)]).rows([None])[0].table.to_pylist()[0]
    return [word for word, present in zip(_NULL_WORDS, found.values(), strict=True) if present]
