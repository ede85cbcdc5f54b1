"""XML of any size and shape, as a row for each thing in it."""

import codecs
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from rowmill.connectors.blocks import undecodable
from rowmill.connectors.file_source import FileSource, InputFile
from rowmill.model import session
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.operations import Part, Reader
from rowmill.model.options import Encoding
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import INTEGER, ORIGIN, TEXT
from rowmill.model.step import step

_COLUMNS = {
    **dict.fromkeys(["event", "name", "value", "path"], TEXT),
    **dict.fromkeys(["id", "parent_id", "level", "line", "position"], INTEGER),
}
_BYTES_A_ROW = 16


@step
class ReadXmlEvents(FileSource):
    """Read XML piece by piece: a row for each tag, attribute and text, in little memory.

    `event` is `start_document`, `start_element`, `namespace`, `attribute`, `characters`,
    `end_element` or `end_document`, with a `name` and a `value`. `path`, `id`, `parent_id` and
    `level` are those of its element, and `line` and `position` say where it starts.

    >>> _ = Path("o.xml").write_text('<order id="7">nuts</order>')
    >>> show(ReadXmlEvents("o.xml") >> Filter("level > 0") >> Select(["event", "name", "value"]))
    event          name   value
    start_element  order  null
    attribute      id     7
    characters     order  nuts
    end_element    order  null
    """

    _: KW_ONLY
    prefixes: bool = False
    """Whether names keep their prefixes, and each namespace that is declared is an event."""
    encoding: Encoding | None = None
    """Any text encoding that Python has. By default the one that the file declares, or UTF-8."""

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        return context.scan(_EventReader(self, files, context.run))


class _Place(NamedTuple):
    path: str
    id: int
    parent_id: int | None
    level: int


class _Events:
    """Those of one document, gathered as it is fed to `parser`."""

    def __init__(self, prefixes: bool) -> None:
        self.prefixes, self.parser = prefixes, expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.rows: list[tuple[Any, ...]] = []
        self._open, self._count = [_Place("", 0, None, 0)], 0
        self._text: list[str] = []
        self._text_at = self._at
        self.add("start_document")

    @property
    def _at(self) -> tuple[int, int]:
        return self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber + 1

    def add(self, event: str, name: str | None = None, value: str | None = None) -> None:
        at = self._text_at if event == "characters" else self._at
        self.rows.append((event, name, value, *self._open[-1], *at))

    def _named(self, name: str) -> str:
        return name if self.prefixes else name.rpartition(":")[2]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._finish_text()
        self._count += 1
        name, above = self._named(tag), self._open[-1]
        self._open.append(_Place(f"{above.path}/{name}", self._count, above.id, above.level + 1))
        self.add("start_element", name)
        for key in [key for key in attributes if key.partition(":")[0] == "xmlns"]:
            uri = attributes.pop(key)
            if self.prefixes:
                self.add("namespace", key.partition(":")[2], uri)
        for key, value in attributes.items():
            self.add("attribute", self._named(key), value)

    def _end(self, tag: str) -> None:
        self._finish_text()
        self.add("end_element", self._named(tag))
        self._open.pop()

    def _characters(self, text: str) -> None:
        self._text_at = self._text_at if self._text else self._at
        self._text.append(text)

    def _finish_text(self) -> None:
        if self._text:
            self.add("characters", self._open[-1].path.rpartition("/")[2], "".join(self._text))
            self._text.clear()


@dataclass
class _EventReader(Reader):
    source: ReadXmlEvents
    files: list[InputFile]
    run: RunContext

    def __post_init__(self) -> None:
        self.types = {**_COLUMNS, ORIGIN: INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for file in self.files:
            try:
                yield from self._parts(file)
            except UnicodeError:
                raise undecodable(file.path, self.source.encoding or "utf-8") from None
            except (expat.ExpatError, ValueError) as error:
                raise RunError(f"{file.path}: {error}") from None

    def _parts(self, file: InputFile) -> Iterator[Part]:
        events, encoding = _Events(self.source.prefixes), self.source.encoding
        decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        with file.open() as (content, raw):
            is_over = False
            while not is_over:
                data = content.read(self.run.batch_rows * _BYTES_A_ROW)
                is_over = not data
                events.parser.Parse(decoder.decode(data, is_over) if decoder else data, is_over)
                if is_over:
                    events.add("end_document")
                rows, events.rows = events.rows, []
                if rows:
                    progress = file.progress(raw.tell() / max(file.size, 1))
                    yield Part(partial(self._table, file, rows), progress)

    def _table(self, file: InputFile, rows: list[tuple[Any, ...]]) -> pa.Table:
        cells = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
        columns = {n: pa.array(cells[n], session.arrow_type(kind)) for n, kind in _COLUMNS.items()}
        origins = self.run.origins.of(str(file.path), np.array(cells["line"]))
        return pa.table({**columns, ORIGIN: origins})
