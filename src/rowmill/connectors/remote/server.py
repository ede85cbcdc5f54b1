"""A store on a server: an fsspec file system, waited for in a way that a run can stop."""

import asyncio
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterator
from concurrent import futures
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

from fsspec.asyn import get_loop

from rowmill.connectors.remote.access import Login
from rowmill.connectors.remote.downloads import Download, Ranges
from rowmill.connectors.stores import Entry, Store, Unreachable

if TYPE_CHECKING:
    from rowmill.connectors.remote.uploads import Upload

T = TypeVar("T")
Work = Coroutine[Any, Any, T]

_GRACE = 1.0
"""For a request under way at a stop, so that what it made is known and can be removed."""
_TIDYING = 10.0


class Server(Store, ABC):
    fs: Any
    """The fsspec file system, which is asynchronous."""

    def __init__(self, login: Login, timeout: float) -> None:
        self.login, self.run, self.timeout = login, login.run, timeout
        self.bulk = threading.Lock()
        """Held by a large upload, so that memory does not grow with the files under way."""
        self._lost = False
        self._free_ways: set[Path] = set()

    @abstractmethod
    def key(self, path: Path) -> str:
        """The path as the file system takes it."""

    @abstractmethod
    def described(self, path: Path, info: dict[str, Any]) -> Entry: ...

    @abstractmethod
    def explained(self, error: Exception) -> OSError:
        """What a library raised, in the user's terms."""

    @abstractmethod
    async def listing(self, folder: Path, start: str) -> dict[str, dict[str, Any]]:
        """By name, at least those entries of a folder whose names start so."""

    @abstractmethod
    def ranges(self, file: Entry) -> Ranges: ...

    @abstractmethod
    def upload(self, target: Path, *, append: bool = False) -> "Upload": ...

    @abstractmethod
    async def disconnect(self) -> None: ...

    def start(self, work: Work[T]) -> "futures.Future[T]":
        return asyncio.run_coroutine_threadsafe(work, get_loop())

    def result(self, future: "futures.Future[T]", *, stoppable: bool = True) -> T:
        try:
            while not futures.wait([future], 0.05).done:
                if stoppable:
                    self.run.stopping.check()
        except BaseException:
            self.give_up([future])
            raise
        try:
            return future.result()
        except Exception as error:
            raise self.explained(error) from None

    def give_up(self, under_way: "list[futures.Future[Any]]") -> None:
        for future in futures.wait(under_way, _GRACE).not_done:
            future.cancel()

    def wait(self, work: Work[T], *, stoppable: bool = True) -> T:
        if stoppable and self.run.stopping.is_set():
            work.close()
            self.run.stopping.check()
        return self.result(self.start(work), stoppable=stoppable)

    def tidy(self, work: Work[Any]) -> bool:
        """Clean up, even after a stop. A server that is gone is waited for only once."""
        if self._lost:
            work.close()
            return False
        try:
            self.wait(asyncio.wait_for(work, min(self.timeout, _TIDYING)), stoppable=False)
        except OSError as error:
            self._lost = isinstance(error, Unreachable)
            return False
        return True

    def close(self) -> None:
        with suppress(OSError):
            self.wait(self.disconnect(), stoppable=False)

    def silence(self, name: str) -> Unreachable:
        return Unreachable(f"{name} did not answer within {self.timeout:g} s")

    async def look(self, path: Path) -> Entry | None:
        try:
            return self.described(path, await self.fs._info(self.key(path)))
        except Exception as error:
            if isinstance(self.explained(error), FileNotFoundError):
                return None
            raise

    def entry(self, path: Path) -> Entry | None:
        return self.wait(self.look(path))

    def check_way(self, target: Path) -> None:
        """S3 would take a file's name for a folder too, and some stores then hide the file."""
        passed = []
        for folder in target.parents:
            if len(folder.parts) < 3 or folder in self._free_ways:
                break
            passed.append(folder)
            with suppress(PermissionError):
                if found := self.entry(folder):
                    if found.kind == "file":
                        raise OSError(f"{found} is a file, where a folder should be")
                    break
        self._free_ways.update(passed)

    def entries(self, folder: Path, pattern: str | None = None) -> list[Entry]:
        try:
            listed = self.wait(self.listing(folder, re.split(r"[*?\[]", pattern or "")[0]))
        except FileNotFoundError:
            return []
        names = [name for name in listed if pattern is None or _fits(name, pattern)]
        for name in names:
            if Path(name).parts != (name,) or name == "..":
                raise OSError(f"it holds something called {name!r}, which no path can name")
        return [self.described(folder / name, listed[name]) for name in names]

    def neighbours(self, path: Path) -> list[Entry]:
        # A folder of a million objects would take minutes to list, for the sake of a hint.
        soon = asyncio.wait_for(self.listing(path.parent, ""), 2)
        return [self.described(path.parent / name, info) for name, info in self.wait(soon).items()]

    def glob(self, folder: Path, pattern: Path) -> list[Entry]:
        return list(self._matches(folder, *pattern.parts))

    def _matches(self, folder: Path, first: str, *rest: str) -> Iterator[Entry]:
        if first == "**":
            yield from self._matches(folder, *(rest or ["*"]))
            for entry in self.entries(folder, "*"):
                if entry.kind == "folder" and not entry.is_link:
                    yield from self._matches(entry.path, first, *rest)
            return
        for entry in self.entries(folder, first):
            if not rest:
                yield entry
            elif entry.kind == "folder":
                yield from self._matches(entry.path, *rest)

    def open(self, file: Entry) -> BinaryIO:
        return cast(BinaryIO, Download(self, file))

    def remove(self, entry: Entry) -> None:
        is_folder = entry.kind == "folder" and not entry.is_link
        with suppress(FileNotFoundError):
            self.wait(self.remove_folder(entry.path) if is_folder else self.unlink(entry.path))

    @abstractmethod
    async def unlink(self, path: Path) -> None: ...

    @abstractmethod
    async def remove_folder(self, path: Path) -> None: ...


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))
