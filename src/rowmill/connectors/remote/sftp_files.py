"""SFTP as an fsspec file system. The one that fsspec brings would trust any host key."""

import asyncio
import posixpath
import stat
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import asyncssh
from fsspec.asyn import AsyncFileSystem

from rowmill.connectors.remote.ssh import Ssh
from rowmill.connectors.stores import Unreachable, kind_of

T = TypeVar("T")

_BLOCKS_UNDER_WAY = 64


class SftpFileSystem(AsyncFileSystem):  # type: ignore[misc]
    """One session, which is opened when it is first needed and again if it has been lost."""

    cachable = False

    def __init__(self, ssh: Ssh, timeout: float) -> None:
        super().__init__(asynchronous=True)
        self._ssh, self._timeout = ssh, timeout
        self._connection: asyncssh.SSHClientConnection | None = None
        self._sftp: asyncssh.SFTPClient | None = None
        self._connecting = asyncio.Lock()
        self._blocks = asyncio.Semaphore(_BLOCKS_UNDER_WAY)
        self._heard = 0.0

    async def session(self) -> asyncssh.SFTPClient:
        async with asyncio.timeout(self._timeout), self._connecting:
            if not (self._sftp and self._connection and not self._connection.is_closed()):
                await self.disconnect()
                self._connection = await self._ssh.connect()
                try:
                    self._sftp = await self._connection.start_sftp_client(
                        path_errors="surrogateescape"
                    )
                except (asyncssh.ChannelOpenError, asyncssh.SFTPError):
                    raise Unreachable(f"{self._ssh.name} gives this user no SFTP") from None
            return self._sftp

    async def disconnect(self) -> None:
        connection, self._connection, self._sftp = self._connection, None, None
        if connection:
            connection.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(connection.wait_closed(), 1)
            connection.abort()

    async def answer(self, request: Awaitable[T]) -> T:
        """Requests queue up on a slow line, so only silence about all of them is a time-out."""
        asked, task = time.monotonic(), asyncio.ensure_future(request)
        try:
            while not task.done():
                left = max(asked, self._heard) + self._timeout - time.monotonic()
                if left <= 0:
                    self._sftp = None
                    raise TimeoutError
                await asyncio.wait([task], timeout=left)
        finally:
            # To cancel it would strand the library's own tasks. It ends with the session.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._heard = time.monotonic()
        if not task.cancelled() and isinstance(task.exception(), asyncssh.SFTPConnectionLost):
            self._sftp = None
        return task.result()

    async def ask(self, method: str, *given: Any, **named: Any) -> Any:
        return await self.answer(getattr(await self.session(), method)(*given, **named))

    async def blockwise(self, request: Callable[[int], Awaitable[T]], at: Iterable[int]) -> list[T]:
        """Many requests at once, as one at a time would be as slow as the line is long."""

        async def one(offset: int) -> T:
            async with self._blocks:
                return await self.answer(request(offset))

        tasks = [asyncio.create_task(one(offset)) for offset in at]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _info(self, path: str, **_: Any) -> dict[str, Any]:
        return await self._described(path, await self.ask("lstat", path))

    async def _described(self, path: str, own: asyncssh.SFTPAttrs) -> dict[str, Any]:
        is_link = stat.S_ISLNK(own.permissions or 0)
        if is_link:
            with suppress(asyncssh.SFTPNoSuchFile, asyncssh.SFTPFailure):
                own = await self.ask("stat", path)
        mode = own.permissions or 0
        kind = kind_of(mode) if stat.S_IFMT(mode) else "file"
        return {
            "name": path,
            "type": "directory" if kind == "folder" else kind,
            "size": own.size or 0,
            "mtime": own.mtime or 0,
            "mode": mode,
            "islink": is_link,
        }

    async def _ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        names, found = aiter((await self.session()).scandir(path)), []
        while each := await self.answer(anext(names, None)):
            if (name := str(each.filename)) not in (".", ".."):
                found.append(await self._described(f"{path.rstrip('/')}/{name}", each.attrs))
        return found if detail else [info["name"] for info in found]

    async def _rm_file(self, path: str, **_: Any) -> None:
        await self.ask("remove", path)

    async def _rmdir(self, path: str) -> None:
        await self.ask("rmdir", path)

    async def make_folders(self, path: str, made: list[str]) -> None:
        """Those that were missing are added to `made`, the outermost first."""
        if path in ("", "/", ".") or await self.ask("exists", path):
            return
        await self.make_folders(posixpath.dirname(path), made)
        try:
            await self.ask("mkdir", path)
            made.append(path)
        except asyncssh.SFTPFailure:
            if not await self.ask("isdir", path):  # Another upload may just have made it.
                raise
