"""Cut a text file into blocks of whole records, in UTF-8, that can be parsed side by side."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import line_ends
from rowmill.connectors.file_source import InputFile
from rowmill.model.errors import RunError
from rowmill.model.operations import Part

MAX_RECORD_BYTES = 64 << 20
CACHED_BYTES = 1 << 19
"""Several passes over so many bytes find them still in the processor's cache."""
LINE_END = re.compile(rb"\r\n?|\n")
_FIRST_CHARACTERS = 6
"""UTF-16 can pass for another encoding, but for a NUL within this many bytes."""

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}

Cut = Callable[[bytes, int], int]
"""The start of the last record that starts at or before an offset."""


@dataclass(frozen=True)
class Block:
    path: Path
    data: bytes
    """Ends with a line end."""
    line: int
    """The number of its first line in the file."""
    lines: int
    progress: float
    _found: dict[bytes, bool] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def counted(cls, path: Path, data: bytes, line: int, progress: float) -> "Block":
        has_returns = b"\r" in data
        block = cls(path, data, line, _count(data, has_returns), progress)
        block._found[b"\r"] = has_returns
        return block

    def has(self, wanted: bytes) -> bool:
        """A search holds up every other thread, so each is made once."""
        if wanted not in self._found:
            self._found[wanted] = wanted in self.data
        return self._found[wanted]

    def after(self, offset: int) -> "Block":
        skipped = count_lines(self.data[:offset])
        rest = self.data[offset:]
        return replace(self, data=rest, line=self.line + skipped, lines=self.lines - skipped)

    def place(self, offset: int) -> str:
        return f"{self.path}, line {self.line + count_lines(self.data[:offset])}"

    def check_encoding(self) -> None:
        try:
            _ = np.frombuffer(self.data, np.uint8).max(initial=0) < 128 or self.data.decode()
        except UnicodeDecodeError as error:
            raise undecodable(self.place(error.start), "utf-8") from None

    def split(self) -> pa.Array:
        """Its lines, without their ends."""
        self.check_encoding()
        data = self.with_line_feeds().data
        return pc.split_pattern(as_array(data, pa.string()), "\n").values[:-1]

    def with_line_feeds(self) -> "Block":
        """With no other line ends."""
        if not self.has(b"\r"):
            return self
        return replace(self, data=self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))

    def numbers(self) -> np.ndarray:
        return np.arange(self.line, self.line + self.lines)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each line starts, and where the last one ends."""
        ends = _line_ends(self.data, self.has(b"\r"))
        return np.concatenate([[0], np.flatnonzero(ends) + 1]).astype(np.int32)

    def cut_at(self, offsets: np.ndarray) -> pa.Array:
        """Its text in pieces, not copied."""
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)

    def records(self) -> tuple[pa.Array, np.ndarray]:
        """For a format with a record on each line: as `BlockPart.records`."""
        self.check_encoding()
        return self.cut_at(self.offsets), self.numbers()


@dataclass(frozen=True, kw_only=True)
class BlockPart(Part):
    """A part that can also give its records as they are written."""

    last_line: int
    records: Callable[[], tuple[pa.Array, np.ndarray]]
    """The text of each with its line end, blank ones too, and the line on which it starts."""
    fields: Callable[[str], Any]
    """Takes such a text apart, for a user's function."""
    head: str = ""
    """What must stand before such texts to make a file of them."""

    @classmethod
    def of(cls, block: Block, load: Callable[[], pa.Table], **more: Any) -> "BlockPart":
        more = {"records": block.records, **more}
        return cls(load, block.progress, last_line=block.line + block.lines - 1, **more)


def as_array(data: bytes, kind: pa.DataType) -> pa.Array:
    """The bytes as the one value of an array, not copied."""
    offsets = np.array([0, len(data)], np.int32)
    return pa.Array.from_buffers(kind, 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def undecodable(place: object, encoding: str) -> RunError:
    return RunError(
        f"{place}: the text is not {encoding}; set `encoding` to the file's own, "
        "such as cp1252 or utf-16"
    )


def count_lines(data: bytes) -> int:
    return _count(data, b"\r" in data)


def _count(data: bytes, has_returns: bool) -> int:
    if has_returns:
        return int(np.count_nonzero(_line_ends(data, has_returns)))
    codes, starts = np.frombuffer(data, np.uint8), range(0, len(data), CACHED_BYTES)
    return sum(int(np.count_nonzero(codes[at : at + CACHED_BYTES] == 10)) for at in starts)


def _line_ends(data: bytes, has_returns: bool) -> np.ndarray:
    """Which bytes are the last of a line."""
    codes = np.frombuffer(data, np.uint8)
    ends: np.ndarray = codes == 10
    if has_returns:
        returns = codes == 13
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return ends


def line_start(data: bytes, offset: int) -> int:
    if offset > 0 and data[offset - 1 : offset + 1] == b"\r\n":
        offset -= 1
    feed = data.rfind(b"\n", 0, offset)
    return max(feed, data.rfind(b"\r", feed + 1, offset)) + 1


def blocks(
    file: InputFile,
    encoding: str,
    size: int,
    skip: int = 0,
    footer: int = 0,
    cut: Cut = line_start,
    line_end: str = "\n",
    rewritten: Callable[[Iterator[bytes]], Iterator[bytes]] = iter,
) -> Iterator[Block]:
    """The file without its first `skip` and last `footer` lines.

    With another `line_end`, what is cut from a block needs `line_ends.restored`.
    """
    line, data = file.span.line if file.span else 1, b""
    with file.open() as (content, raw):
        chunks = rewritten(_chunks(content, encoding, size, file.path))
        for more in line_ends.usual(chunks, line_end, file.path):
            data += more
            if line == 1 and b"\0" in data[:_FIRST_CHARACTERS]:
                raise undecodable(file.path, encoding)
            # The last byte may be the first half of a line end.
            while line <= skip and (end := LINE_END.search(data)) and end.end() < len(data):
                line, data = line + 1, data[end.end() :]
            whole = len(data) - data.endswith(b"\r")
            offset = cut(data, _before_footer(data, footer) if footer else whole)
            if offset and line > skip:
                progress = file.progress(raw.tell() / file.size)
                block, data = Block.counted(file.path, data[:offset], line, progress), data[offset:]
                yield block
                line += block.lines
            elif len(data) > MAX_RECORD_BYTES:
                raise RunError(
                    f"{file.path}, line {line}: a record is longer than "
                    f"{MAX_RECORD_BYTES >> 20} MB; is a quote never closed?"
                )
    data = data[: _before_footer(data, footer)] if footer else data
    if data and line > skip:
        data += b"" if data.endswith((b"\n", b"\r")) else b"\n"
        yield Block.counted(file.path, data, line, file.progress(1))


def _before_footer(data: bytes, footer: int) -> int:
    offset = len(data.rstrip())
    for _ in range(footer):
        offset = line_start(data, max(offset - 1, 0))
    return offset


def _chunks(content: BinaryIO, encoding: str, size: int, path: Path) -> Iterator[bytes]:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        start = content.read(_to_line_end(content, size + len(codecs.BOM_UTF8)))
        yield from filter(None, [start.removeprefix(codecs.BOM_UTF8)])
        yield from iter(lambda: content.read(_to_line_end(content, size)), b"")
        return
    if extends_ascii(encoding):
        yield from _of_single_bytes(content, encoding, size, path)
        return
    with io.TextIOWrapper(content, encoding, newline="") as text:
        try:
            yield from filter(None, [text.read(size + 1).removeprefix("\ufeff").encode()])
            yield from iter(lambda: text.read(size).encode(), b"")
        except UnicodeError:
            raise undecodable(path, encoding) from None


def _of_single_bytes(content: BinaryIO, encoding: str, size: int, path: Path) -> Iterator[bytes]:
    """No text in such an encoding starts as a byte order mark does, so a mark overrules it."""
    start = content.read(len(codecs.BOM_UTF8))
    content.seek(0)
    if marked := next((name for mark, name in _MARKS.items() if start.startswith(mark)), None):
        yield from _chunks(content, marked, size, path)
        return
    for chunk in iter(lambda: content.read(_to_line_end(content, size)), b""):
        try:
            yield chunk if chunk.isascii() else chunk.decode(encoding).encode()
        except UnicodeError:
            raise undecodable(path, encoding) from None


def extends_ascii(encoding: str) -> bool:
    """Whether it has a byte for each character, and ASCII's for those of ASCII."""
    return bool(re.fullmatch(r"ascii|iso8859-\d+|cp125\d", codecs.lookup(encoding).name))


def _to_line_end(content: BinaryIO, size: int) -> int:
    """About `size`, but so as to end with a line: such a chunk becomes a block with no copy."""
    if not isinstance(content, io.BufferedReader):  # To go back in gzip is to start again.
        return size
    start = content.tell()
    content.seek(size, io.SEEK_CUR)
    rest = len(content.readline(size // 64))
    content.seek(start)
    return size + rest
