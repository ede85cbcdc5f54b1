"""Java's File, whose methods answer false where Python's would raise."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rowmill.java.collections import Array


@dataclass(unsafe_hash=True)
class File:
    path: str

    def __post_init__(self) -> None:
        self.path = re.sub(r"(?<=.)/$", "", re.sub("/+", "/", self.path))

    def __str__(self) -> str:
        return self.path

    def child(self, name: str) -> "File":
        return File(f"{self.path}/{name}")

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "File | None":
        above, slash, name = self.path.rpartition("/")
        return File(above or slash) if slash and name else None

    @property
    def parent_path(self) -> str | None:
        return self.parent.path if self.parent else None

    @property
    def absolute(self) -> str:
        is_absolute = Path(self.path).is_absolute()
        return self.path if is_absolute else File(str(Path.cwd())).child(self.path).path

    def _found(self) -> os.stat_result | None:
        return Path(self.path).stat() if os.path.exists(self.path) else None  # noqa: PTH110

    def length(self) -> int:
        return found.st_size if (found := self._found()) else 0

    def last_modified(self) -> int:
        return found.st_mtime_ns // 10**6 if (found := self._found()) else 0

    def names(self) -> Array | None:
        """In order, where Java has none."""
        try:
            return Array(sorted(os.listdir(self.path)))  # noqa: PTH208
        except OSError:
            return None

    def files(self) -> Array | None:
        return None if (names := self.names()) is None else Array(map(self.child, names))

    def _succeeds(self, action: Callable[[Path], object]) -> bool:
        try:
            return bool(self.path) and action(Path(self.path)) is not False
        except OSError:
            return False

    def exists(self) -> bool:
        return self._succeeds(Path.exists)

    def is_file(self) -> bool:
        return self._succeeds(Path.is_file)

    def is_folder(self) -> bool:
        return self._succeeds(Path.is_dir)

    def make_folder(self, *, parents: bool = False) -> bool:
        return self._succeeds(lambda path: path.mkdir(parents=parents))

    def delete(self) -> bool:
        return self._succeeds(Path.unlink) or self._succeeds(Path.rmdir)

    def rename(self, to: "File") -> bool:
        return self._succeeds(lambda path: path.rename(to.path))

    def create(self) -> bool:
        try:
            Path(self.path).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True
