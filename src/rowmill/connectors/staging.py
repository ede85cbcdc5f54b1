"""Output files that appear whole or not at all."""

import os
import shutil
import sys
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

from rowmill.connectors.stores import CHUNK, LOCAL, Entry, Overtaken, Store, failing, store_of
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.operations import Turn, Writer

T = TypeVar("T")

STDOUT = Path("-")
_SIDE_BY_SIDE = 8
_SYNCED_EVERY = 16 << 20


def claim(path: Path, run: RunContext, step: str) -> None:
    """Refuse a path that cannot be written, or that another step of the run writes."""
    place: Path | None
    if isinstance(path, RemotePath):
        # A step's first file is enough to learn of a refused login before the work is done.
        is_folder = run.memo.get(("reached", step), lambda: _is_remote_folder(path, run))
        place = location(shown(path))
    else:
        is_folder, place = path.is_dir(), None if _is_stream(path) else path.resolve()
    if is_folder:
        raise CheckError(f"{shown(path)} is a folder, not a file")
    writers = run.memo.get("written files", dict[Path, str])
    if place and (other := writers.setdefault(place, step)) != step:
        raise CheckError(f"step {other!r} also writes {shown(path)}; join the streams with a union")


def _is_remote_folder(path: Path, run: RunContext) -> bool:
    with failing("write", path), suppress(PermissionError):  # A login may be for writing only.
        entry = store_of(path, run).entry(path)
        return entry is not None and entry.kind == "folder"
    return False


def turn_of(path: Path) -> Turn:
    return Turn.REMOTE_FILES if isinstance(path, RemotePath) else Turn.FILES


def hidden_name(target: Path) -> str:
    return f".{target.name[:40]}.{uuid.uuid4().hex[:12]}.rowmill"


def _is_stream(path: Path) -> bool:
    return path == STDOUT or (path.exists() and not path.is_file())


class StagedFile(ABC):
    """A file on its way. It gets its bytes from `write`, or else from one `fill` or `copy`."""

    shown: Path
    path: Path
    """Where on this machine `write` puts the bytes."""
    hidden: str | None = None
    """Its name while it waits beside its target, if it does."""
    is_linked = False
    """Whether `copy` only gave its source a second name."""
    replaces = True
    """Whether it may take the place of a file that is there at the commit."""

    def failing(self) -> AbstractContextManager[None]:
        return failing("write", self.shown)

    def write(self, data: bytes | memoryview) -> None:
        # Opened for each batch, because a path made from columns may give thousands of files.
        with self.failing(), self.path.open("ab") as file:
            file.write(data)

    def copy(self, source: Entry, store: Store, *, moving: bool) -> None:
        with store.reading(source) as content:
            self.fill(content, source.size)

    def version(self) -> Hashable:
        """What tells the file that is now at the target from any other, if that can be known."""
        return None

    def ignores_case(self) -> bool:
        """Whether its server takes a name in capitals for the same name."""
        return False

    @abstractmethod
    def fill(self, content: BinaryIO, size: int) -> None: ...

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def abort(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def stage(target: Path, run: RunContext, *, append: bool = False) -> StagedFile:
    if not isinstance(target, RemotePath):
        return _LocalFile(target, run, append=append)
    from rowmill.connectors.remote.access import server_of

    return server_of(target, run).upload(target, append=append)


class StagedFiles:
    """Files that appear together or not at all. As a context, they do so at its end."""

    def __init__(self, run: RunContext) -> None:
        self.run = run
        self.files: list[StagedFile] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        committed = False
        try:
            if failure is None:
                self.prepare()
                self.run.stopping.check()
                self.commit()
                committed = True
        finally:
            if not committed:
                self.abort()
            self.close()

    def add(self, target: Path, *, append: bool = False, replace: bool = True) -> StagedFile:
        self.files.append(file := stage(target, self.run, append=append))
        file.replaces = replace
        return file

    def prepare(self) -> None:
        self._each(lambda file: file.prepare(), self.files)
        spellings: dict[str, Path] = {}
        for file in self.files:
            other = spellings.setdefault(str(file.shown).casefold(), file.shown)
            if other is not file.shown and file.ignores_case():
                raise RunError(f"{file.shown} and {other} are the same file")

    def commit(self) -> None:
        # Where the file system ignores case, North.csv and north.csv are one file.
        written: dict[object, Path] = {}
        for file in self.files:
            if (found := file.version()) and found in written:
                raise RunError(f"{file.shown} and {written[found]} are the same file")
            file.commit()
            written[file.version()] = file.shown

    def abort(self) -> None:
        self._each(lambda file: file.abort(), self.files[::-1])

    def close(self) -> None:
        self._each(lambda file: file.close(), self.files)

    def _each(self, work: Callable[[StagedFile], None], files: Sequence[StagedFile]) -> None:
        if files and isinstance(files[0].shown, RemotePath):
            side_by_side(work, files, self.run)
        else:
            for file in files:
                work(file)


def side_by_side(work: Callable[[T], None], items: Sequence[T], run: RunContext) -> None:
    """For work that mostly waits for a server. The first failure stops the rest."""
    with ThreadPoolExecutor(_SIDE_BY_SIDE, "rowmill-files") as pool:
        try:
            for done in as_completed([pool.submit(work, item) for item in items]):
                done.result()
        except BaseException:
            run.stopping.set()
            raise


class _LocalFile(StagedFile):
    """Written under a hidden name beside its target, and renamed into place by `commit`.

    Standard output, a pipe or a device cannot be replaced: it gets its bytes at the commit.
    """

    def __init__(self, target: Path, run: RunContext, *, append: bool = False) -> None:
        self.shown, self._run = target, run
        self._stream = _is_stream(target)
        self._target = target if self._stream else target.resolve()
        self._new_folders: list[Path] = []
        self._unsynced = 0
        self._syncing: Future[None] | None = None
        self._renaming = self._replaced = self._keeps_backup = False
        self._appends, self._found = append and not self._stream, self.version()
        folder = run.scratch() if self._stream else self._target.parent
        self.path = folder / hidden_name(target)
        self.hidden = self.path.name
        self._backup = self.path.with_suffix(".old.rowmill")
        try:
            with self.failing():
                self._create(append)
        except BaseException:
            self.abort()
            raise

    def _create(self, append: bool) -> None:
        self._new_folders = [each for each in self.path.parents if not each.exists()]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(exist_ok=False)
        if not self._stream and self._target.exists():
            shutil.copymode(self._target, self.path)
            if append:
                shutil.copyfile(self._target, self.path)

    def write(self, data: bytes | memoryview) -> None:
        """A large file is synced on the side as it grows, which leaves little for `prepare`."""
        super().write(data)
        self._unsynced += len(data)
        is_busy = self._syncing and not self._syncing.done()
        if self._unsynced >= _SYNCED_EVERY and not (is_busy or self._stream):
            self._await_sync()
            pool = ThreadPoolExecutor(1, "rowmill-sync")
            self._syncing, self._unsynced = pool.submit(self._sync), 0
            pool.shutdown(wait=False)

    def _sync(self) -> None:
        with self.failing(), self.path.open("r+b") as file:
            os.fsync(file.fileno())

    def _await_sync(self) -> None:
        """The system tells of a failed write only once, so no failure may be passed over."""
        if self._syncing:
            self._syncing.result()

    def version(self) -> tuple[int, ...] | None:
        if self._stream or not os.path.exists(self._target):  # noqa: PTH110 (Path.exists can raise)
            return None
        status = self._target.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns

    def copy(self, source: Entry, store: Store, *, moving: bool) -> None:
        if store is LOCAL and moving and not source.is_link and not self._stream:
            with suppress(OSError):  # It is on another file system, or on one without hard links.
                os.link(source.path, self._backup)
                self._backup.replace(self.path)
                self.is_linked = True
                return
        if store is LOCAL and not self._target.exists():
            with suppress(OSError):  # First, so that a private file is at no time open to others.
                self.path.chmod(source.path.stat().st_mode & 0o777 | 0o600)
        super().copy(source, store, moving=moving)

    def fill(self, content: BinaryIO, size: int) -> None:
        with self.failing(), self.path.open("ab") as file:
            while data := content.read(CHUNK):
                self._run.stopping.check()
                file.write(data)

    def prepare(self) -> None:
        if not self.is_linked:
            self._await_sync()
            with self.failing(), self.path.open("ab") as file:
                os.fsync(file.fileno())

    def commit(self) -> None:
        with self.failing():
            if self._stream:
                self._pour()
                return
            if self._appends and self.version() != self._found:
                raise RunError(f"{self.shown} changed while rows were being added to it")
            if not self.replaces and self._took_free_name():
                return
            self._replaced = self._target.exists()
            with suppress(OSError):  # Without hard links, a failed commit cannot be taken back.
                os.link(self._target, self._backup)
            self._renaming = True
            self.path.replace(self._target)

    def _took_free_name(self) -> bool:
        """Unlike a rename, a link replaces nothing."""
        try:
            os.link(self.path, self._target)
        except OSError:
            if os.path.lexists(self._target):
                raise Overtaken from None
            return False
        self._renaming = True
        self.path.unlink()
        return True

    def _pour(self) -> None:
        with self.path.open("rb") as staged, suppress(BrokenPipeError):
            if self._target == STDOUT:
                sys.stdout.flush()
                shutil.copyfileobj(staged, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            else:
                with self._target.open("wb") as stream:
                    shutil.copyfileobj(staged, stream)

    def abort(self) -> None:
        renaming, self._renaming = self._renaming, False
        try:
            renamed = renaming and not self.path.exists()
            if renamed and self._replaced:
                self._backup.replace(self._target)
            elif renamed:
                self._target.unlink()
        except OSError:
            self._warn_of_commit()
        self.close()
        for folder in self._new_folders:
            with suppress(OSError):
                folder.rmdir()

    def _warn_of_commit(self) -> None:
        self._keeps_backup = os.path.lexists(self._backup)
        kept = f"; the earlier file is {self._backup}" if self._keeps_backup else ""
        self._run.say("warning", f"{self.shown} was written, though the run failed{kept}")

    def close(self) -> None:
        for leftover in [self.path] if self._keeps_backup else [self.path, self._backup]:
            with suppress(OSError):
                leftover.unlink()


class Leftover(_LocalFile):
    """A file of an earlier run that the commit takes away."""

    def commit(self) -> None:
        with self.failing():
            self._target.replace(self._backup)
            self.path.unlink()
            self._renaming = self._replaced = True


class StagingWriter(Writer):
    """A writer whose output is its staged files."""

    staged: StagedFiles

    def commit(self) -> None:
        self.staged.commit()

    def abort(self) -> None:
        self.staged.abort()

    def close(self) -> None:
        self.staged.close()
