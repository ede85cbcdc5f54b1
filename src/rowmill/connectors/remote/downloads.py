"""A remote file as a stream that can seek, and that fetches only what is read."""

import io
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import Future
from typing import TYPE_CHECKING

from rowmill.connectors.stores import Entry, failing

if TYPE_CHECKING:
    from rowmill.connectors.remote.server import Server

_FIRST_RANGE = 256 << 10
_LARGEST_RANGE = 8 << 20
_MOST_AHEAD = 3


class Ranges(ABC):
    """One version of one file."""

    @abstractmethod
    async def read(self, start: int, end: int) -> bytes:
        """Raises `Changed` rather than let a reader get to the end of another version."""

    async def close(self) -> None:  # noqa: B027
        pass


class Download(io.BufferedIOBase):
    """The longer the reading goes straight on, the more is fetched ahead of it."""

    def __init__(self, server: "Server", file: Entry) -> None:
        self._server, self._file, self._ranges = server, file, server.ranges(file)
        self._position = self._start = self._streak = 0
        self._held = b""
        self._ahead: deque[Future[bytes]] = deque()
        self._asked = 0
        """Where the ranges that are under way end."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        end = self._file.size
        if not end:  # Some servers give no size, or 0, for a file that they make when it is read.
            with failing("read", self._file.path):
                return self._server.wait(self._ranges.read(0, 0))
        end = end if size is None or size < 0 else min(self._position + size, end)
        pieces = []
        while self._position < end:
            if not 0 <= self._position - self._start < len(self._held):
                with failing("read", self._file.path):
                    self._fetch(end - self._position)
            pieces.append(memoryview(self._held)[self._position - self._start : end - self._start])
            self._position += len(pieces[-1])
        return b"".join(pieces)

    read1 = read

    def _fetch(self, wanted: int) -> None:
        self._server.run.stopping.check()
        if self._held and self._position == self._start + len(self._held):
            self._streak += 1
        else:
            self._forget()
            self._streak, self._asked = 0, self._position
        size = min(max(wanted, _FIRST_RANGE << min(self._streak, 8)), _LARGEST_RANGE)
        while len(self._ahead) <= min(self._streak // 2, _MOST_AHEAD):
            start, self._asked = self._asked, min(self._asked + size, self._file.size)
            if start == self._asked:
                break
            self._ahead.append(self._server.start(self._ranges.read(start, self._asked)))
        self._held = b""
        self._start, self._held = self._position, self._server.result(self._ahead.popleft())

    def _forget(self) -> None:
        while self._ahead:
            self._ahead.pop().cancel()

    def close(self) -> None:
        if not self.closed:
            self._forget()
            self._held = b""
            self._server.start(self._ranges.close())
        super().close()
