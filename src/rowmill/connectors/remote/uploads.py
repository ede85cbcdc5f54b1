"""Output files on a server: sent out of sight when the run prepares, and shown when it commits."""

import shutil
import uuid
from abc import abstractmethod
from collections import deque
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from rowmill.connectors.remote.server import Server, Work
from rowmill.connectors.staging import StagedFile
from rowmill.connectors.stores import CHUNK, Entry, Overtaken, Store
from rowmill.model.errors import RunError
from rowmill.model.locations import location, shown

_UNDER_WAY = 4


class Upload(StagedFile):
    """What `write` is given waits in the run's scratch folder. What `fill` is given does not."""

    def __init__(self, server: Server, target: Path, *, append: bool) -> None:
        self.server, self.target, self.appends = server, target, append
        self.shown = location(shown(target))
        self.path = server.run.scratch() / uuid.uuid4().hex
        self.old: Entry | None = None
        self.blind = False
        """Whether the login may write the target but not look at it."""
        self._sent = self._committing = False
        with self.failing():
            self.path.touch()
            if append:
                self._fetch_old()

    @abstractmethod
    def piece_size(self, size: int) -> int: ...

    @abstractmethod
    async def begin(self) -> None: ...

    @abstractmethod
    async def put(self, number: int, offset: int, data: bytes) -> None: ...

    @abstractmethod
    async def end(self, size: int) -> None:
        """Make sure that all has arrived, and keep the old file for `undo` if that can be done."""

    @abstractmethod
    async def show(self) -> None: ...

    @abstractmethod
    async def undo(self) -> None:
        """Take back a `show` that may or may not have happened."""

    @abstractmethod
    async def discard(self, *, failed: bool) -> None:
        """Remove what is out of sight. It may be called twice."""

    @abstractmethod
    async def take(self, source: Entry, *, moving: bool) -> bool:
        """Make the server copy one of its own files, if it can."""

    def _fetch_old(self) -> None:
        self.old = self.server.entry(self.target)
        if self.old and self.old.kind == "file":
            with self.server.open(self.old) as content, self.path.open("wb") as copy:
                shutil.copyfileobj(content, copy, CHUNK)

    def _look(self) -> None:
        if not self.appends:
            try:
                self.old = self.server.entry(self.target)
            except PermissionError:
                self.blind = True
        if self.old and self.old.kind != "file":
            raise OSError("it is a folder" if self.old.kind == "folder" else "it is not a file")
        if not (self.old or self.blind):
            self.server.check_way(self.target)

    def copy(self, source: Entry, store: Store, *, moving: bool) -> None:
        if store is self.server:
            with self.failing():
                self._look()
                self._sent = self.server.wait(self.take(source, moving=moving))
        if not self._sent:
            super().copy(source, store, moving=moving)

    def fill(self, content: BinaryIO, size: int) -> None:
        with self.failing(), self.server.bulk if size > CHUNK else nullcontext():
            self._look()
            self.server.wait(self.begin())
            self.server.wait(self.end(self._send(content, self.piece_size(size))))
        self._sent = True

    def _send(self, content: BinaryIO, piece_size: int) -> int:
        under_way: deque[Future[None]] = deque()
        number = offset = 0
        try:
            while (data := content.read(piece_size)) or not number:
                self.server.run.stopping.check()
                number += 1
                under_way.append(self.server.start(self.put(number, offset, data)))
                offset += len(data)
                if len(under_way) == _UNDER_WAY:
                    self.server.result(under_way.popleft())
            while under_way:
                self.server.result(under_way.popleft())
        finally:
            self.server.give_up(list(under_way))
        return offset

    def prepare(self) -> None:
        if not self._sent:
            with self.failing(), self.path.open("rb") as content:
                self.fill(content, self.path.stat().st_size)
        self.path.unlink(missing_ok=True)

    def ignores_case(self) -> bool:
        with self.failing():
            return bool(
                self.hidden and self.server.entry(self.target.with_name(self.hidden.upper()))
            )

    def commit(self) -> None:
        with self.failing():
            now = self.server.look
            if self.appends and self.server.wait(now(self.target), stoppable=False) != self.old:
                raise RunError(f"{self.shown} changed while rows were being added to it")
            if not self.replaces and self.server.wait(now(self.target), stoppable=False):
                raise Overtaken
            self._committing = True
            try:
                self.server.wait(self.show(), stoppable=False)
            except Overtaken:
                self._committing = False  # What is there is another's, and not to be taken back.
                raise

    def abort(self) -> None:
        if self._committing:
            self._committing = False
            kept = "; look for the earlier file beside it, as .*.old.rowmill"
            self._tidy(
                self.undo(),
                "may have been written, though the run failed"
                + (kept if self.old and self.hidden else ""),
            )
        self._discard(failed=True)

    def close(self) -> None:
        self._discard(failed=False)

    def _discard(self, *, failed: bool) -> None:
        with suppress(OSError):
            self.path.unlink()
        if self.leftovers:
            self._tidy(self.discard(failed=failed), f"may have {self.leftovers} left on the server")
            self.leftovers = ""

    leftovers = ""
    """What there may be to discard, in words."""

    def _tidy(self, work: Work[None], otherwise: str) -> None:
        if not self.server.tidy(work):
            self.server.run.say("warning", f"{self.shown} {otherwise}")
