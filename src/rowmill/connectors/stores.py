"""What holds files, this machine or a server, behind one interface."""

import glob
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import RemotePath, shown

CHUNK = 1 << 20


class Unreachable(OSError):
    """The fault is with the server or the login, so no other file would fare better."""


class Changed(OSError):
    def __init__(self) -> None:
        super().__init__("it changed while it was being read")


class Overtaken(OSError):
    """Something else has written the target meanwhile, and must not be replaced."""

    def __init__(self, *, appending: bool = False) -> None:
        super().__init__(
            "it changed while rows were being added to it"
            if appending
            else "another file has taken that name meanwhile"
        )


@contextmanager
def failing(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot {verb} {shown(path)}: {error.strerror or error}") from error


@dataclass(frozen=True)
class Entry:
    """A file or a folder as it was seen. A link is described by what it leads to."""

    path: Path
    kind: Literal["file", "folder", "other"]
    size: int = 0
    version: Hashable = None
    """Changes when the content does."""
    modified: float = field(default=0, compare=False)
    is_link: bool = field(default=False, compare=False)
    is_broken: bool = field(default=False, compare=False)
    """Whether it is a link that leads nowhere."""

    def __str__(self) -> str:
        return shown(self.path)


class Store(ABC):
    """Its methods raise OSError, to which `failing` adds what was being done."""

    @abstractmethod
    def entry(self, path: Path) -> Entry | None: ...

    @abstractmethod
    def entries(self, folder: Path) -> list[Entry]:
        """All that is directly in a folder, if it exists."""

    @abstractmethod
    def glob(self, folder: Path, pattern: Path) -> list[Entry]:
        """What matches within a folder. No wildcard matches a leading dot."""

    @abstractmethod
    def open(self, file: Entry) -> BinaryIO:
        """Its bytes, as a stream that can seek."""

    @abstractmethod
    def identity(self, path: Path) -> Path:
        """One spelling for all the paths that are known to lead to the same place."""

    @abstractmethod
    def make_folder(self, path: Path) -> None: ...

    @abstractmethod
    def remove(self, entry: Entry) -> None:
        """Remove a file, a link or an empty folder."""

    def settle(self, folders: Iterable[Path]) -> None:  # noqa: B027
        """Make the names in these folders outlast a power cut, if that can be asked for."""

    @contextmanager
    def reading(self, file: Entry) -> Iterator[BinaryIO]:
        """Its bytes, for a copy that must be of the version that was seen."""
        with failing("read", file.path), self.open(file) as content:
            yield content
            if self is LOCAL and self.entry(file.path) != file:  # A download checks by itself.
                raise Changed

    def neighbours(self, path: Path) -> list[Entry]:
        """What a name that is not there may have been meant to be."""
        return self.entries(path.parent)

    def walk(self, folder: Path) -> Iterator[Entry]:
        """All that is within a folder, each folder before its content. Links are not entered."""
        for entry in sorted(self.entries(folder), key=lambda each: each.path.name):
            yield entry
            if entry.kind == "folder" and not entry.is_link:
                yield from self.walk(entry.path)


def kind_of(mode: int) -> Literal["file", "folder", "other"]:
    return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else "other"


class _Local(Store):
    def entry(self, path: Path) -> Entry | None:
        try:
            status = path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_link = stat.S_ISLNK(status.st_mode)
        if is_link and path.exists():
            status = path.stat()
        version = status.st_dev, status.st_ino, status.st_mtime_ns
        kind, is_broken = kind_of(status.st_mode), stat.S_ISLNK(status.st_mode)
        return Entry(path, kind, status.st_size, version, status.st_mtime, is_link, is_broken)

    def entries(self, folder: Path) -> list[Entry]:
        return list(filter(None, map(self.entry, folder.iterdir() if folder.is_dir() else [])))

    def glob(self, folder: Path, pattern: Path) -> list[Entry]:
        # Unlike Path.glob, this skips hidden files, such as the outputs of a run under way.
        names = partial(glob.glob, root_dir=folder, recursive=True)
        # It also passes over a folder that it may not read, as if that were empty.
        for depth, part in enumerate(pattern.parts):
            way = Path(*pattern.parts[: depth + (part == "**")])
            needed = os.X_OK | (os.R_OK if glob.has_magic(part) else 0)
            ways = names(f"{way}{os.sep}")
            for each in (folder / name for name in (ways if depth else [".", *ways])):
                if not os.access(each, needed) and each.is_dir():
                    raise PermissionError(f"permission denied for the folder {each}")
        return list(filter(None, (self.entry(folder / name) for name in names(str(pattern)))))

    def open(self, file: Entry) -> BinaryIO:
        return file.path.open("rb")

    def identity(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def make_folder(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)

    def remove(self, entry: Entry) -> None:
        if entry.kind == "folder" and not entry.is_link:
            entry.path.rmdir()
        else:
            entry.path.unlink(missing_ok=True)

    def settle(self, folders: Iterable[Path]) -> None:
        real = set(map(self.identity, folders))
        for folder in real.union(*(each.parents for each in real)):  # These may be new too.
            with suppress(OSError):  # Not every system can open a folder, or sync one.
                handle = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(handle)
                finally:
                    os.close(handle)


LOCAL = _Local()


def store_of(path: Path, run: RunContext) -> Store:
    """For a path that has come through `location`."""
    if not isinstance(path, RemotePath):
        return LOCAL
    from rowmill.connectors.remote.access import server_of

    return server_of(path, run)
