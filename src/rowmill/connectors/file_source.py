"""What every step that reads files has in common."""

import glob
import gzip
import os
import re
import zlib
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa

from rowmill.model import batches, schema
from rowmill.model.errors import Absent, CheckError, RunError, unknown
from rowmill.model.operations import Processor
from rowmill.model.origins import Origins
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import Source, step

_OFFICE_LOCK = "~$"
"""Starts the name of the file that Excel keeps beside an open workbook."""


@dataclass(frozen=True)
class InputFile:
    path: Path
    size: int
    before: int
    """The size of the files that are read before it."""
    total: int

    def progress(self, share: float) -> float:
        """How far the source has come, with this share of this file read."""
        return (self.before + share * self.size) / self.total if self.total else 1.0

    @contextmanager
    def open(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        """Its content, unpacked if its name ends in .gz, and the file itself."""
        with self.path.open("rb") as raw:
            try:
                packed = is_packed(self.path)
                yield cast(BinaryIO, gzip.GzipFile(fileobj=raw) if packed else raw), raw
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise RunError(f"{self.path} is not a whole gzip file: {error}") from None

    def read_bytes(self) -> bytes:
        with self.open() as (content, _):
            return content.read()


def from_home(path: Path | str) -> Path:
    """The path with `~` expanded. Path.expanduser would refuse a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_packed(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".gz"


def matching(pattern: Path) -> list[InputFile]:
    """The file of this name, or else the files that match it as a glob, in name order."""
    pattern = from_home(pattern)
    if pattern.is_dir():
        raise CheckError(f"{pattern} is a folder; name its files, as in {pattern / '*.csv'}")
    if pattern.exists() and not pattern.is_file():
        raise CheckError(f"{pattern} can be read only once; save it as a file first")
    paths = [pattern] if pattern.exists() else _globbed(pattern)
    if not paths:
        raise Absent(_missing(pattern))
    files, before = [], 0
    sizes = [path.stat().st_size for path in paths]
    total = sum(sizes)
    for path, size in zip(paths, sizes, strict=True):
        files.append(InputFile(path, size, before, total))
        before += size
    return files


def _globbed(pattern: Path) -> list[Path]:
    # Unlike Path.glob, this skips hidden files, such as the outputs of a run under way.
    folder = next(parent for parent in pattern.parents if parent.is_dir())
    found = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = [folder / name for name in sorted(set(found))]
    return [path for path in paths if path.is_file() and not path.name.startswith(_OFFICE_LOCK)]


def _missing(path: Path) -> str:
    if glob.has_magic(str(path)):
        return f"no file matches {path}"
    beside = [str(each) for each in path.parent.iterdir()] if path.parent.is_dir() else []
    near = [each for each in beside if "did you" in unknown("", path.name, [Path(each).name])]
    return unknown("file", str(path), near) if near else f"no file {str(path)!r}"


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
class FileSource(Source):
    path: Path | str
    """A file, or a glob such as `in/*.csv`, read in name order. A `.gz` file is unpacked."""
    _: KW_ONLY
    file_column: str | None = None
    """The name of a column to add, with the path of each row's file."""

    @abstractmethod
    def read_files(self, files: list[InputFile], context: StepContext) -> Query: ...

    def read(self, context: StepContext) -> Query:
        files = context.run.memo.get((context.owner, "files"), lambda: matching(Path(self.path)))
        context.run.paths[context.owner.name] = str(self.path)
        rows = self.read_files(files, context)
        if self.file_column is None:
            return rows
        schema.ensure_distinct([*rows.columns, self.file_column])
        naming = _FileName(context.run.origins, self.file_column)
        return rows.apply(naming, [ORIGIN], {self.file_column: schema.TEXT})


@dataclass
class _FileName(Processor):
    origins: Origins
    column: str

    def process(self, batch: pa.Table) -> pa.Table:
        return batches.put(batch, {self.column: self.origins.split(batch[ORIGIN])[0]})
