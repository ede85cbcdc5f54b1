"""Files on an SFTP server."""

import asyncio
import posixpath
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

import asyncssh

from rowmill.connectors.remote.access import Login
from rowmill.connectors.remote.downloads import Ranges
from rowmill.connectors.remote.server import Server
from rowmill.connectors.remote.sftp_files import SftpFileSystem
from rowmill.connectors.remote.ssh import Ssh
from rowmill.connectors.remote.uploads import Upload
from rowmill.connectors.staging import hidden_name
from rowmill.connectors.stores import Changed, Entry, Overtaken, Unreachable
from rowmill.model.locations import location

_PIECE = 2 << 20
_DECLINED = (asyncssh.SFTPOpUnsupported, asyncssh.SFTPPermissionDenied, asyncssh.SFTPFailure)
_DROPPED = (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection, asyncssh.DisconnectError)


class SftpServer(Server):
    fs: SftpFileSystem

    def __init__(self, login: Login) -> None:
        self._ssh = Ssh(login)
        super().__init__(login, float(self._ssh.settings.timeout))
        self.fs = SftpFileSystem(self._ssh, self.timeout)
        self.new_folders: list[str] = []
        """Those that uploads have made, to be removed if they fail."""

    def key(self, path: Path) -> str:
        names = path.parts[2:]
        return "/".join([".", *names[1:]]) if names[:1] == ("~",) else "/" + "/".join(names)

    def identity(self, path: Path) -> Path:
        real = self.wait(self.real(self.key(path)))
        return location(f"sftp://{self.login.user or ''}@{self._ssh.name}{real}")

    async def real(self, key: str) -> str:
        """With links followed, as far as the path exists."""
        try:
            return str(await self.fs.ask("realpath", key))
        except (asyncssh.SFTPNoSuchFile, *_DECLINED):
            folder, name = posixpath.split(key)
            return posixpath.join(await self.real(folder), name) if folder and name else key

    def described(self, path: Path, info: dict[str, Any]) -> Entry:
        kind: Any = "folder" if info["type"] == "directory" else info["type"]
        is_link, is_broken = info["islink"], stat.S_ISLNK(info["mode"])
        return Entry(path, kind, info["size"], info["mtime"], info["mtime"], is_link, is_broken)

    async def listing(self, folder: Path, start: str) -> dict[str, dict[str, Any]]:
        key = self.key(folder)
        return {info["name"][len(key.rstrip("/")) + 1 :]: info for info in await self.fs._ls(key)}

    def ranges(self, file: Entry) -> Ranges:
        return _FileRanges(self.fs, self.key(file.path), file)

    def upload(self, target: Path, *, append: bool = False) -> Upload:
        return _SftpUpload(self, target, append=append)

    def make_folder(self, path: Path) -> None:
        self.wait(self.fs.make_folders(self.key(path), []))

    async def unlink(self, path: Path) -> None:
        await self.fs._rm_file(self.key(path))

    async def remove_folder(self, path: Path) -> None:
        await self.fs._rmdir(self.key(path))

    async def disconnect(self) -> None:
        await self.fs.disconnect()

    def explained(self, error: Exception) -> OSError:
        name = self._ssh.name
        if isinstance(error, asyncssh.SFTPNoSuchFile | asyncssh.SFTPNoSuchPath):
            return FileNotFoundError("it does not exist")
        if isinstance(error, asyncssh.SFTPPermissionDenied):
            return PermissionError("permission denied")
        if isinstance(error, TimeoutError):
            return self.silence(name)
        if isinstance(error, (*_DROPPED, ConnectionError)):
            return Unreachable(f"the connection to {name} was lost")
        if isinstance(error, asyncssh.SFTPError):
            vague = error.reason == "Failure"
            return OSError(f"{name} refused{', with no reason' if vague else f': {error.reason}'}")
        return error if isinstance(error, OSError) else Unreachable(str(error))


class _FileRanges(Ranges):
    """The file is opened once: some servers count each opening as a download."""

    def __init__(self, fs: SftpFileSystem, key: str, file: Entry) -> None:
        self.fs, self.key, self.file = fs, key, file
        self._handle: Any = None
        self._opening = asyncio.Lock()

    async def read(self, start: int, end: int) -> bytes:
        async with self._opening:
            self._handle = handle = self._handle or await self.fs.ask("open", self.key, "rb")
        size = handle.read_len
        blocks: list[bytes] = await self.fs.blockwise(
            lambda at: handle.read(min(size, end - at), at), range(start, end, size)
        )
        goes_on = end == self.file.size and await self.fs.answer(handle.read(1, end))
        now = await self.fs.ask("stat", self.key)
        seen = sum(map(len, blocks)), now.size or 0, now.mtime or 0
        if seen != (end - start, self.file.size, self.file.version):
            raise Changed
        if goes_on:
            raise OSError(f"it holds more than the {end:,} bytes that the server says it does")
        return b"".join(blocks)

    async def close(self) -> None:
        if self._handle:
            with suppress(asyncssh.Error, OSError):
                await self.fs.answer(self._handle.close())


class _SftpUpload(Upload):
    """Sent under a hidden name beside its target, and renamed."""

    server: SftpServer

    def __init__(self, server: SftpServer, target: Path, *, append: bool) -> None:
        self.fs, self._key, self.hidden = server.fs, server.key(target), hidden_name(target)
        self._handle: Any = None
        self._is_kept = False
        super().__init__(server, target, append=append)

    @property
    def _new(self) -> str:
        return posixpath.join(posixpath.dirname(self._key), self.hidden or "")

    @property
    def _kept(self) -> str:
        return self._new.removesuffix(".rowmill") + ".old.rowmill"

    def piece_size(self, size: int) -> int:
        return _PIECE

    async def _make_room(self) -> None:
        if self.old and self.old.is_link:
            self._key = await self.server.real(self._key)
        self.leftovers = f"the hidden file {self.hidden}"
        await self.fs.make_folders(posixpath.dirname(self._key), self.server.new_folders)

    async def begin(self) -> None:
        await self._make_room()
        self._handle = await self.fs.ask("open", self._new, "wb")
        if self.old:
            with suppress(asyncssh.SFTPNoSuchFile, *_DECLINED):
                mode = (await self.fs._info(self._key))["mode"] or 0o644
                await self.fs.answer(self._handle.chmod(stat.S_IMODE(mode)))

    async def put(self, number: int, offset: int, data: bytes) -> None:
        handle, size = self._handle, self._handle.write_len
        await self.fs.blockwise(
            lambda at: handle.write(data[at : at + size], offset + at), range(0, len(data), size)
        )

    async def end(self, size: int) -> None:
        with suppress(asyncssh.SFTPOpUnsupported, asyncssh.SFTPPermissionDenied):
            await self.fs.answer(self._handle.fsync())
        await self.fs.answer(self._handle.close())

    async def take(self, source: Entry, *, moving: bool) -> bool:
        if moving and not source.is_link:
            await self._make_room()
            with suppress(*_DECLINED):
                await self.fs.ask("link", self.server.key(source.path), self._new)
                self.is_linked = True
        return self.is_linked

    async def show(self) -> None:
        if not self.replaces:
            with suppress(*_DECLINED):
                await self.fs.ask("rename", self._new, self._key)  # This one replaces nothing.
                return
            if await self.fs.ask("lexists", self._key):
                raise Overtaken
        if self.old:
            with suppress(asyncssh.SFTPNoSuchFile, *_DECLINED):
                await self.fs.ask("link", self._key, self._kept)
                self._is_kept = True
        if self._is_kept or not self.old:
            with suppress(*_DECLINED):
                await self.fs.ask("posix_rename", self._new, self._key)
                return
        try:
            if self.old:
                # A plain rename replaces nothing, so for a moment the name is nobody's.
                await self._remove(self._kept)
                self._is_kept = True
                await self.fs.ask("rename", self._key, self._kept)
            await self.fs.ask("rename", self._new, self._key)
        except _DECLINED:
            cause = "it was sent, but the server does not let it be renamed into place"
            raise OSError(cause) from None

    async def undo(self) -> None:
        # Should this fail, the old file must not be discarded.
        was_kept, self._is_kept = self._is_kept, False
        is_shown = not await self.fs.ask("exists", self._new)
        is_kept = was_kept and await self.fs.ask("exists", self._kept)
        if is_kept and (is_shown or not await self.fs.ask("exists", self._key)):
            try:
                await self.fs.ask("posix_rename", self._kept, self._key)
            except _DECLINED:
                await self._remove(self._key)
                await self.fs.ask("rename", self._kept, self._key)
        elif is_shown and (self.old or self.blind):
            raise OSError("the old file could not be kept")
        elif is_shown:
            await self._remove(self._key)
        self._is_kept = is_kept

    async def discard(self, *, failed: bool) -> None:
        if self._handle:
            with suppress(asyncssh.Error, OSError):
                await self.fs.answer(self._handle.close())
        await self._remove(self._new)
        if self._is_kept:
            await self._remove(self._kept)
        for folder in sorted(self.server.new_folders if failed else [], reverse=True):
            if self._key.startswith(f"{folder}/"):
                with suppress(asyncssh.SFTPNoSuchFile, *_DECLINED):
                    await self.fs._rmdir(folder)

    async def _remove(self, key: str) -> None:
        with suppress(asyncssh.SFTPNoSuchFile):
            await self.fs._rm_file(key)
