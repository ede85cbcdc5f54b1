"""The writing path of every text format: rows become lines, and lines become bytes."""

import codecs
import re
import zlib
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, Field

from rowmill.connectors import blocks
from rowmill.connectors.file_sink import FileSink
from rowmill.connectors.file_source import InputFile, is_packed
from rowmill.connectors.file_writing import Destination, FileFormat, OpenFile
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import Encoding, one_or_more, size_of
from rowmill.model.query import Query
from rowmill.model.step import step

_GZIP = 31
_ARROW_PRINTS_ALIKE = (schema.TEXT, schema.INTEGER, "INTEGER", schema.BOOLEAN)
_PLAIN_DAYS = range(-719_162, 2_932_897)
"""The years 1 to 9999, in days from 1970. Arrow misprints other dates, such as infinity."""


def _roll(text: str) -> str:
    if text != "input" and not size_of(text) and not re.fullmatch(r"0*[1-9]\d* *[smhd]", text):
        raise ValueError(f"it should be input, a size such as 100MB or a time such as 5m: {text}")
    return text


Roll = Annotated[str, AfterValidator(_roll)]


@dataclass(frozen=True)
class TextLayout:
    columns: list[str]
    lines: Callable[[pa.Table], pa.Array]
    """The text of each row, with its line end."""
    head: str = ""
    tail: str = ""
    separator: str = ""
    """What each row's text starts with, but the first's should not."""
    footer: str = ""
    """Unlike after a tail, more rows may follow it."""
    head_needs_rows: bool = False

    @classmethod
    def of(cls, rows: Query, line: str, **rest: Any) -> tuple[Query, "TextLayout"]:
        """For a format whose rows are written by SQL."""
        column = rows.context.hidden("line")
        layout = cls([column], lambda batch: batches.whole(batch[column]), **rest)
        return rows.compute({column: f"CAST({line} AS VARCHAR)"}), layout


def text_of(rows: Query, name: str, declared: Mapping[str, Declared]) -> str:
    """SQL for a column as text, in its declared format."""
    style = conversion.column(declared[name]) if name in declared else None
    return conversion.to_text(sql.name(name), rows.types[name], style)


def as_texts(rows: Query, declared: Mapping[str, Declared]) -> tuple[Query, dict[str, str]]:
    """For each column, one that, `printed`, is how the file should show it."""
    texts, computed = {}, {}
    for name, kind in rows.columns.items():
        styled = not isinstance(declared.get(name, ""), str)
        texts[name] = name
        if styled or kind not in (*_ARROW_PRINTS_ALIKE, schema.DATE):
            texts[name] = rows.context.hidden("text")
            computed[texts[name]] = text_of(rows, name, declared)
    return rows.compute(computed), texts


def printed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column from `as_texts` as text."""
    if column.type == pa.date32() and column.null_count < len(column):
        ends = pc.min_max(column.cast(pa.int32())).as_py().values()
        if not all(day in _PLAIN_DAYS for day in ends):
            return session.query("SELECT day::VARCHAR FROM batch", pa.table({"day": column}))[0]
    return batches.as_text(column)


@step
class TextSink(FileSink):
    _: KW_ONLY
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has. A path that ends in `.gz` is packed."""
    line_end: Literal["\n", "\r\n", "\r", ""] = "\n"
    """What ends a line."""
    append: bool = False
    """Whether rows are added to a file that exists. Its header must be the same."""
    roll: Annotated[list[Roll] | Roll, one_or_more(str)] = Field(default_factory=list)
    """When a feed seals a file and starts another: `input`, a size such as `100MB`, or `5m`."""

    @abstractmethod
    def layout(self, rows: Query) -> tuple[Query, TextLayout]: ...

    def file_format(self, rows: Query) -> tuple[Query, FileFormat]:
        rows, layout = self.layout(rows)
        if self.roll and rows.context.writes and not rows.is_endless:
            raise CheckError("`roll` is for a feed; a flow has `rows_per_file`")
        if self.append and layout.tail:
            raise CheckError("a file that has a closing mark cannot be appended to")
        if self.append and self.rows_per_file:
            raise CheckError("`append` would overfill the files of `rows_per_file`; choose one")
        return rows, TextFileFormat(self, layout)


class TextFileFormat(FileFormat):
    def __init__(self, sink: TextSink, layout: TextLayout) -> None:
        self.sink, self.layout = sink, layout
        self.columns, self.append = layout.columns, sink.append

    def render(self, batch: pa.Table) -> pa.Array:
        return self.layout.lines(batch)

    def ahead(self, rows: Query) -> tuple[Query, FileFormat]:
        line = rows.context.hidden("line")
        rows = rows.apply(_Rendering(self.layout.lines, line), self.columns, {line: schema.TEXT})
        layout = replace(
            self.layout, columns=[line], lines=lambda batch: batches.whole(batch[line])
        )
        return rows, TextFileFormat(self.sink, layout)

    def open(self, file: Destination) -> OpenFile:
        text = TextFile(file.write, file.shown, self.sink, self.layout)
        text.begin(file.path)
        return text


@dataclass
class _Rendering(Processor):
    lines: Callable[[pa.Table], pa.Array]
    column: str
    reach = Reach.ANY

    def process(self, batch: pa.Table) -> pa.Table:
        return batch.append_column(self.column, self.lines(batch))


class TextFile(OpenFile):
    def __init__(
        self, put: Callable[[Any], object], shown: Path, sink: TextSink, layout: TextLayout
    ) -> None:
        self.put, self.shown, self.layout = put, shown, layout
        self.encoding, self.line_end = sink.encoding, sink.line_end
        self.encoder = codecs.getincrementalencoder(sink.encoding)()
        self.is_utf8 = codecs.lookup(sink.encoding).name == "utf-8"
        self.extends_ascii = blocks.extends_ascii(sink.encoding)
        self.packer = zlib.compressobj(wbits=_GZIP) if is_packed(shown) else None
        self.unwanted, self.held_head = len(layout.separator), ""

    def begin(self, path: Path, *, trusted: bool = False) -> None:
        """Get ready to follow what is at the path. If `trusted`, that ends with rows like these."""
        size = path.stat().st_size if path.exists() else 0
        existing = InputFile(self.shown, size, 0, size, lambda: path.open("rb"))
        if size:
            with existing.open() as (content, _):
                self._continue(content.read(4))
        if self.layout.head_needs_rows and not size:
            self.held_head = self.layout.head
        elif not (size and trusted):
            self._put((self._joint(existing) if size else self.layout.head).encode())

    def _joint(self, existing: InputFile) -> str:
        """What must stand between an existing file and new rows."""
        with existing.open() as (content, _):
            content.seek(max(content.seek(0, 2) - 4, 0))
            end = content.read()
        first = next(blocks.blocks(existing, self.encoding, 1 << 16), None)
        if first is None:
            return self.layout.head
        header = self.layout.head.rstrip("\r\n").encode()
        starts = (header + b"\n", header + b"\r") if self.line_end else header
        if header and not first.data.startswith(starts):
            raise RunError(f"cannot append to {self.shown}: its header is not {header.decode()}")
        return "" if end.endswith(tuple(map(self.encoder.encode, "\r\n"))) else self.line_end

    def _continue(self, start: bytes) -> None:
        """Encode in the byte order of a file that starts so, and with no second mark."""
        if not start:
            return
        name = codecs.lookup(self.encoding).name
        if name in ("utf-16", "utf-32"):
            order = "be" if start.startswith("\ufeff".encode(f"{name}-be")) else "le"
            self.encoder = codecs.getincrementalencoder(f"{name}-{order}")()
        self.encoder.encode("")

    def write(self, rows: pa.Array) -> None:
        if self.held_head and len(rows):
            self._put(self.held_head.encode())
            self.held_head = ""
        self._put(batches.text_bytes(rows)[self.unwanted :])
        self.unwanted = 0

    def finish(self) -> None:
        self._put((self.layout.tail + self.layout.footer).encode(), final=True)
        if self.packer:
            self.put(self.packer.flush())

    def _put(self, data: bytes | memoryview, *, final: bool = False) -> None:
        if not (self.is_utf8 or (self.extends_ascii and bytes(data).isascii())):
            try:
                data = self.encoder.encode(str(data, "utf-8"), final)
            except UnicodeEncodeError as error:
                around = error.object[max(error.start - 20, 0) : error.end + 20]
                raise RunError(
                    f"{self.encoding} has no {error.object[error.start]!r}, which is in {around!r}"
                ) from None
        self.put(self.packer.compress(data) if self.packer else data)
