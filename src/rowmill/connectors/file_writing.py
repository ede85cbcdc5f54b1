"""Write rendered rows to the files that their paths name, here or in another process."""

import itertools
import shutil
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.finding import given_path
from rowmill.connectors.staging import (
    STDOUT,
    Leftover,
    StagedFile,
    StagedFiles,
    StagingWriter,
    claim,
    turn_of,
)
from rowmill.model import batches
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import shown
from rowmill.model.operations import Reach, Turn, Writer
from rowmill.model.query import Query

PART = "\0"
"""Where a file's number goes. No path can hold it."""


class Destination(Protocol):
    shown: Path
    path: Path

    def write(self, data: bytes | memoryview) -> None: ...


class OpenFile(ABC):
    """A file of some format that is being written."""

    @abstractmethod
    def write(self, rows: Any) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...


class FileFormat(ABC):
    columns: list[str]
    """The columns that `render` reads."""
    append = False

    @abstractmethod
    def render(self, batch: pa.Table) -> Any:
        """An array or a table, with an item for each row."""

    @abstractmethod
    def open(self, file: "Destination") -> OpenFile: ...

    def ahead(self, rows: Query) -> tuple[Query, "FileFormat"]:
        """With `render` as a stage of its own, for many tasks to do though one writes."""
        return rows, self


def by_path(form: FileFormat, path: Path | str, batch: pa.Table) -> list[tuple[str, Any]]:
    """The rendered rows of each path, for what `path_of` gave."""
    rendered = form.render(batch)
    if isinstance(path, Path):
        return [(str(path), rendered)]
    paths = batches.whole(batch[path]).dictionary_encode()
    rendered = rendered.take(pc.sort_indices(paths.indices))
    groups, start = [], 0
    for name, count in zip(paths.dictionary, pc.value_counts(paths.indices), strict=True):
        groups.append((name.as_py(), rendered.slice(start, count["counts"].as_py())))
        start += len(groups[-1][1])
    return groups


@dataclass(frozen=True)
class Naming:
    root: Path
    first: int
    """The number of a path's first file."""
    is_whole: bool
    """Whether a column gives all of the path, which may then be a URL."""
    in_parts: bool
    """Whether there may be any number of files. Their names then sort as their rows do."""

    def target(self, path: str, number: int) -> Path:
        numbered = path.replace(PART, f"{number:05}" if self.in_parts else str(number))
        return given_path(numbered) if self.is_whole else self.root / numbered


class _Splitter(Writer):
    """Sends rows to the files of their paths, and starts another when one is full."""

    def __init__(self, form: FileFormat, path: Path | str, limit: int | None) -> None:
        self.form, self.path, self.limit = form, path, limit
        self.current: dict[str, OpenFile] = {}
        self.rows: dict[str, int] = {}

    @abstractmethod
    def next_file(self, path: str) -> Destination: ...

    def render(self, batch: pa.Table) -> list[tuple[str, Any]]:
        return by_path(self.form, self.path, batch)

    def write(self, rendered: list[tuple[str, Any]]) -> None:
        for path, rows in rendered:
            while len(rows):
                if path not in self.current or self.rows[path] == self.limit:
                    self._start(path)
                room = min(self.limit - self.rows[path], len(rows)) if self.limit else len(rows)
                self.current[path].write(rows.slice(0, room))
                self.rows[path] += room
                rows = rows.slice(room)

    def _start(self, path: str) -> None:
        if earlier := self.current.get(path):
            earlier.finish()
        self.current[path], self.rows[path] = self.form.open(self.next_file(path)), 0

    def _finish(self) -> None:
        for file in self.current.values():
            file.finish()


class FileWriter(_Splitter, StagingWriter):
    def __init__(
        self,
        form: FileFormat,
        naming: Naming,
        path: Path | str,
        limit: int | None,
        run: RunContext,
        step: str,
        *,
        skip_empty: bool,
    ) -> None:
        super().__init__(form, path, limit)
        self.run, self.step, self.skip_empty = run, step, skip_empty
        self.naming, self.turn, self.staged = naming, turn_of(naming.root), StagedFiles(run)
        self.files = Counter[str]()
        self.targets: set[Path] = set()
        if self.turn is Turn.FILES and not (form.append or naming.is_whole):
            by_count = self.limit and isinstance(path, Path)
            self.reach = Reach.ANY if naming.in_parts else Reach.PLACED if by_count else Reach.ONE
            self.unit = self.limit or 1

    def next_file(self, path: str) -> StagedFile:
        target = self.naming.target(path, self.naming.first + self.files[path])
        self.files[path] += 1
        if target == STDOUT and not isinstance(self.path, Path):
            target = target.absolute()  # A value names a file, whatever it is.
        claim(target, self.run, self.step)
        if target in self.targets:
            raise RunError(f"two groups of rows would both go to {shown(target)}; change the path")
        self.targets.add(target)
        return self.staged.add(target, append=self.form.append)

    def apart(self, folder: Path) -> Writer:
        return _Apart(self.form, self.path, self.limit, folder)

    def adopt(self, made: list["_Waiting"]) -> None:
        for each in made:
            file = self.next_file(str(each.shown))
            with file.failing():
                shutil.copymode(file.path, each.path)
                shutil.move(each.path, file.path)

    def prepare(self) -> None:
        if isinstance(self.path, Path) and not (self.files or self.skip_empty):
            self._start(str(self.path))
        self._finish()
        if self.naming.in_parts and self.turn is Turn.FILES:
            self.staged.files += [Leftover(each, self.run) for each in self._leftovers()]
        self.staged.prepare()

    def _leftovers(self) -> Iterator[Path]:
        """A run that made more parts would leave rows that seem to be this one's."""
        for path, count in self.files.items():
            later = (self.naming.target(path, n) for n in itertools.count(count + 1))
            yield from itertools.takewhile(Path.is_file, later)


@dataclass
class _Waiting:
    """A file that an executor writes, for the driver to name."""

    shown: Path
    path: Path

    def write(self, data: bytes | memoryview) -> None:
        with self.path.open("ab") as file:
            file.write(data)


class _Apart(_Splitter):
    def __init__(self, form: FileFormat, path: Path | str, limit: int | None, folder: Path) -> None:
        super().__init__(form, path, limit)
        self.folder, self.files = folder, list[_Waiting]()

    def next_file(self, path: str) -> Destination:
        self.files.append(_Waiting(Path(path), self.folder / uuid.uuid4().hex))
        return self.files[-1]

    def made(self) -> list[_Waiting]:
        self._finish()
        return self.files
