"""Files that are read in one piece: as a single value, or as settings."""

import configparser
from collections.abc import Callable, Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.connectors.blocks import undecodable
from rowmill.connectors.file_source import FileSource, InputFile, column_names
from rowmill.model import schema, session
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.operations import Part, Reader
from rowmill.model.options import Encoding
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN, TEXT
from rowmill.model.step import step

Row = tuple[Any, ...]


@step
class ReadContent(FileSource):
    """Give a row for each file, with all that it holds.

    >>> _ = Path("note.txt").write_text("nuts")
    >>> show(ReadContent("*.txt", file_column="file"))
    content  file
    nuts     note.txt
    """

    _: KW_ONLY
    column: str = "content"
    """The name of the one column."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    binary: bool = False
    """Whether the column holds bytes, and not text."""

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        columns = {column_names([self.column])[0]: "BLOB" if self.binary else TEXT}
        return context.scan(_EachFile(columns, self._rows, files, context.run))

    def _rows(self, file: InputFile) -> list[Row]:
        return [(file.read_bytes() if self.binary else _text_of(file, self.encoding),)]


@step
class ReadProperties(FileSource):
    """Read Java's properties, or an INI file, as `key` and `value`. Of a key, the last one counts.

    >>> _ = Path("app.properties").write_text("# The server\\nhost = db1\\n")
    >>> show(ReadProperties("app.properties"))
    key   value
    host  db1
    """

    _: KW_ONLY
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    sections: bool = False
    """Whether it is an INI file, whose rows start with their `section`."""

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        columns = dict.fromkeys([*["section"] * self.sections, "key", "value"], TEXT)
        rows = self._ini if self.sections else self._properties
        return context.scan(_EachFile(columns, rows, files, context.run))

    def _properties(self, file: InputFile) -> list[Row]:
        import javaproperties

        try:
            return list(javaproperties.loads(_text_of(file, self.encoding)).items())
        except ValueError as error:
            raise RunError(f"{file.path} cannot be read as properties: {error}") from None

    def _ini(self, file: InputFile) -> list[Row]:
        parser = _Ini(interpolation=None, strict=False, allow_no_value=True, default_section="\0")
        # An indented line would otherwise continue the value above it.
        lines = [line.strip() for line in _text_of(file, self.encoding).splitlines()]
        try:
            parser.read_file(lines, str(file.path))
        except configparser.Error as error:
            raise RunError(f"{file.path} cannot be read as an INI file: {error}") from None
        return [(name, *pair) for name in parser.sections() for pair in parser.items(name)]


class _Ini(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _text_of(file: InputFile, encoding: str) -> str:
    try:
        return file.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise undecodable(file.path, encoding) from None


@dataclass
class _EachFile(Reader):
    columns: dict[str, str]
    rows: Callable[[InputFile], list[Row]]
    files: list[InputFile]
    run: RunContext

    def __post_init__(self) -> None:
        self.types = {**self.columns, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for file in self.files:
            yield Part(partial(self._load, file), file.progress(1))

    def _load(self, file: InputFile) -> pa.Table:
        rows = self.rows(file)
        table = {
            name: pa.array([row[place] for row in rows], session.arrow_type(kind))
            for place, (name, kind) in enumerate(self.columns.items())
        }
        origins = self.run.origins.of(str(file.path), np.arange(1, len(rows) + 1), "row")
        return pa.table({**table, ORIGIN: origins})
