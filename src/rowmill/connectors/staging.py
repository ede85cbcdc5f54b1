"""Output files that appear whole or not at all."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError

STDOUT = Path("-")


def claim(path: Path, run: RunContext, step: str) -> None:
    """Refuse a path that cannot be written, or that another step of the run writes."""
    if path.is_dir():
        raise CheckError(f"{path} is a folder, not a file")
    writers = run.memo.get("written files", dict[Path, str])
    if not _is_stream(path) and (other := writers.setdefault(path.resolve(), step)) != step:
        raise CheckError(f"step {other!r} also writes {path}; join the streams with a union")


def _is_stream(path: Path) -> bool:
    return path == STDOUT or (path.exists() and not path.is_file())


class StagedFile:
    """Written under a hidden name beside its target, and renamed into place by `commit`.

    Standard output, a pipe or a device cannot be replaced: it gets its bytes at the commit.
    """

    def __init__(self, target: Path, run: RunContext, *, append: bool = False) -> None:
        self.shown = target
        self._stream = _is_stream(target)
        self._target = target if self._stream else target.resolve()
        self._new_folders: list[Path] = []
        self._renaming = self._replaced = False
        self._appends, self._found = append and not self._stream, self.version()
        folder = run.scratch() if self._stream else self._target.parent
        self.path = folder / f".{target.name[:40]}.{uuid.uuid4().hex[:12]}.rowmill"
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

    def version(self) -> tuple[int, ...] | None:
        """What tells the file that is now at the target from any other, or from itself changed."""
        if self._stream or not os.path.exists(self._target):  # noqa: PTH110 (Path.exists can raise)
            return None
        status = self._target.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns

    @contextmanager
    def failing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"cannot write {self.shown}: {error.strerror or error}") from error

    def write(self, data: bytes | memoryview) -> None:
        # Opened for each batch, because a path made from columns may give thousands of files.
        with self.failing(), self.path.open("ab") as file:
            file.write(data)

    def prepare(self) -> None:
        with self.failing(), self.path.open("ab") as file:
            os.fsync(file.fileno())

    def commit(self) -> None:
        with self.failing():
            if self._stream:
                self._pour()
                return
            if self._appends and self.version() != self._found:
                raise RunError(f"{self.shown} changed while rows were being added to it")
            self._replaced = self._target.exists()
            with suppress(OSError):  # Without hard links, a failed commit cannot be taken back.
                os.link(self._target, self._backup)
            self._renaming = True
            self.path.replace(self._target)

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
        with suppress(OSError):
            renamed, self._renaming = self._renaming and not self.path.exists(), False
            if renamed and self._replaced:
                self._backup.replace(self._target)
            elif renamed:
                self._target.unlink()
        self.close()
        for folder in self._new_folders:
            with suppress(OSError):
                folder.rmdir()

    def close(self) -> None:
        for leftover in (self.path, self._backup):
            with suppress(OSError):
                leftover.unlink()
