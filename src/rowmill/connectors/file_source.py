"""What every step that reads files has in common."""

import gzip
import io
import re
import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, cast

import pyarrow as pa

from rowmill.connectors import finding
from rowmill.connectors.choosing import ChoosesFiles, after_kept
from rowmill.connectors.stores import Entry, store_of
from rowmill.model import batches, schema
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.operations import Processor, Reach
from rowmill.model.origins import Origins
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

ALWAYS_UNPACKED = 256 << 20
MAX_EXPANSION = 200
MAX_UNPACKED = 4 << 30

Packing = Literal["gzip", "zip"]


class Span(NamedTuple):
    """Part of a file, from the start of one record to that of another."""

    start: int
    end: int
    line: int


class _Within(io.RawIOBase):
    """The bytes of a span, as if they were a file."""

    def __init__(self, path: Path, span: Span) -> None:
        self.file, self.span = path.open("rb", buffering=0), span
        self.seek(0)

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        base = (self.span.start, self.file.tell(), self.span.end)[whence]
        return self.file.seek(base + offset) - self.span.start

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(memoryview(buffer)[: max(0, self.span.end - self.file.tell())])

    def close(self) -> None:
        self.file.close()
        super().close()


@dataclass(frozen=True)
class InputFile:
    path: Path
    """As it is shown."""
    size: int
    before: int
    """The size of the files that are read before it."""
    total: int
    opener: Callable[[], BinaryIO] | None = field(default=None, compare=False)
    """Gives the bytes, if they are not at `path` on this machine."""
    packing: Packing | None = None
    """How it is packed, whatever its name says."""
    span: Span | None = None
    """The only part of it that is read."""

    @property
    def is_packed(self) -> bool:
        return bool(self.packing) or is_packed(self.path)

    def raw(self) -> BinaryIO:
        if self.span:
            return io.BufferedReader(_Within(self.path, self.span))
        return self.opener() if self.opener else self.path.open("rb")

    def progress(self, share: float) -> float:
        """How far the source has come, with this share of this file read."""
        return (self.before + share * self.size) / self.total if self.total else 1.0

    @contextmanager
    def open(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        """Its content, unpacked, and the file itself."""
        with self.raw() as raw:
            try:
                yield self._unpacked(raw), raw
            except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
                packing = self.packing or "gzip"
                raise RunError(f"{self.path} is not a whole {packing} file: {error}") from None

    def _unpacked(self, raw: BinaryIO) -> BinaryIO:
        if self.packing != "zip":
            return cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if self.is_packed else raw
        archive = zipfile.ZipFile(raw)
        members = [each for each in archive.infolist() if not each.is_dir()]
        if len(members) != 1:
            raise RunError(f"{self.path} holds {len(members)} files, not one; unpack it first")
        try:
            return cast(BinaryIO, archive.open(members[0]))
        except RuntimeError as error:  # It has a password, or a method that Python lacks.
            raise RunError(f"cannot unpack {self.path}: {error}") from None

    def read_bytes(self) -> bytes:
        with self.open() as (content, _):
            if not self.is_packed:
                return content.read()
            whole, limit = io.BytesIO(), unpacked_limit(self.size)
            while whole.write(content.read(1 << 20)):
                if whole.tell() > limit:
                    raise RunError(
                        f"{self.path} unpacks to more than {limit >> 20:,} MB, the limit for a "
                        "file of its size that is read whole; unpack it first"
                    )
            return whole.getvalue()


def unpacked_limit(size: int) -> int:
    """How many bytes a packed file of this size may become in memory."""
    return min(max(ALWAYS_UNPACKED, MAX_EXPANSION * size), MAX_UNPACKED)


def is_packed(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".gz"


def matching(pattern: Path | str, run: RunContext) -> list[InputFile]:
    """The file of this name, or else the files that match it as a glob, in name order."""
    pattern = location(pattern)
    entries = finding.files(pattern, run)
    if not entries:
        raise finding.absent(pattern, run)
    return input_files(entries, run)


def input_files(
    entries: list[Entry], run: RunContext, packing: Packing | None = None
) -> list[InputFile]:
    files, before, total = [], 0, sum(each.size for each in entries)
    for entry in entries:
        path, opener = entry.path, None
        if isinstance(path, RemotePath):
            path, opener = location(shown(path)), partial(store_of(path, run).open, entry)
        files.append(InputFile(path, entry.size, before, total, opener, packing))
        before += entry.size
    return files


def column_names(header: Sequence[str | None]) -> list[str]:
    """A header's names without spaces around them. Empty and repeated ones get numbers."""
    return numbered_apart([(name or "").strip() for name in header])


def numbered_apart(given: Sequence[str]) -> list[str]:
    """Distinct names, whatever their case. One that is given only once stays as it is."""
    spoken_for = {name.lower() for name in given}
    names: dict[str, str] = {}
    for place, own in enumerate(given, 1):
        name = base = own or f"column_{place}"
        if schema.is_hidden(name.lower()):
            raise CheckError(f"names that start with {schema.HIDDEN} are reserved: {name}")
        number = 1
        while name.lower() in names or (name != own and name.lower() in spoken_for):
            number += 1
            name = f"{base}_{number}"
        names[name.lower()] = name
    return list(names.values())


def headless_names(declared: Collection[str], width: int) -> list[str]:
    """The names of columns with no header: those declared, in order, then column_3 and so on."""
    by_number = all(re.fullmatch(r"(?i)column_\d+", name) for name in declared)
    names = [] if by_number else list(declared)
    return column_names(names + [""] * (width - len(names)))


def same_columns(names: list[str], expected: list[str], place: object, first: object) -> list[str]:
    """A later file's names as the first file spells them. Only their order may differ."""
    spelt = [schema.find(name, expected) or name for name in names]
    extra = [f"has {name!r}" for name in spelt if name not in expected]
    lacking = [f"lacks {name!r}" for name in expected if name not in spelt]
    if extra or lacking:
        raise RunError(f"unlike {first}, {place} {', '.join((extra + lacking)[:5])}")
    return spelt


@step
class FileSource(ChoosesFiles):
    _: KW_ONLY
    unpack: Packing | None = None
    """How the files are packed; a zip holds one file. By default a name in `.gz` is unpacked."""
    file_column: str | None = None
    """The name of a column to add, with the path of each row's file."""

    @abstractmethod
    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        """There may be no files, as in the check if a stream holds their paths."""

    def read(self, context: StepContext) -> Query:
        paths, kept = self.given_paths(context)
        chosen = self.chosen(paths, context)
        entries = [entry for path in paths for entry in chosen[path]]
        entries = list({str(each): each for each in entries}.values()) if kept else entries
        rows = self.read_files(input_files(entries, context.run, self.unpack), context)
        if self.file_column is not None:
            schema.ensure_distinct([*rows.columns, self.file_column])
            rows = _with_file(rows, self.file_column)
        if kept is None:
            return rows
        links = [(path, str(entry)) for path, found in chosen.items() for entry in found]
        column = context.hidden("file")
        return after_kept(kept, links, _with_file(rows, column), column)


def _with_file(rows: Query, column: str) -> Query:
    naming = FileName(rows.context.run.origins, column)
    return rows.apply(naming, [ORIGIN], {column: schema.TEXT})


@dataclass
class FileName(Processor):
    reach = Reach.ANY

    origins: Origins
    column: str

    def process(self, batch: pa.Table) -> pa.Table:
        return batches.put(batch, {self.column: self.origins.split(batch[ORIGIN])[0]})
