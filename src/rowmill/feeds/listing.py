"""The files in a watched folder, and which of them are complete."""

import hashlib
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rowmill.connectors.file_source import InputFile

_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")
"""How the names end under which programs upload a file."""
_SAMPLE_BYTES = 1 << 16
_PATIENCE = 10
"""For how many seconds beyond the time to settle a file may hold up those that follow it."""


def printable(name: str | Path) -> str:
    """A name whose bytes are not text is spelt out."""
    return os.fsencode(name).decode(errors="backslashreplace")


@dataclass(frozen=True)
class Found:
    path: Path
    size: int
    modified: int
    changed: int
    inode: str

    @classmethod
    def at(cls, path: Path) -> "Found | None":
        try:
            status = path.stat()
        except FileNotFoundError:
            return None
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, str(status.st_ino))

    @property
    def name(self) -> str:
        return printable(self.path.name)

    @property
    def shown(self) -> str:
        return printable(self.path)

    @property
    def input(self) -> InputFile:
        return InputFile(Path(self.shown), self.size, 0, self.size, lambda: self.path.open("rb"))

    @property
    def stamps(self) -> tuple[int, int, int]:
        return self.size, self.modified, self.changed

    def sample(self, size: int) -> str:
        """A digest of its start, as it was when the file had this size."""
        with suppress(OSError), self.path.open("rb") as file:  # The reader will say what is wrong.
            return hashlib.sha256(file.read(min(size, _SAMPLE_BYTES))).hexdigest()[:32]
        return ""

    def is_as_it_was(self) -> bool:
        now = self.at(self.path)
        return now is not None and (now.size, now.modified) == (self.size, self.modified)


class Listing:
    def __init__(
        self,
        folder: Path,
        pattern: str,
        by_time: bool,
        key: re.Pattern[str] | None,
        marker: str | None,
    ) -> None:
        self.folder, self.pattern, self.by_time, self.key = folder, pattern, by_time, key
        self.marker = marker
        self._ignored = tuple(e for e in (*_UNFINISHED, marker) if e and not pattern.endswith(e))
        self._quiet_since: dict[Found, float] = {}
        self._first_seen: dict[Path, float] = {}

    def files(self) -> list[Found]:
        """In the order in which they are to be read."""
        paths = [path for path in self.folder.iterdir() if self.is_input(path.name)]
        return sorted(filter(None, map(Found.at, filter(Path.is_file, paths))), key=self._rank)

    def is_input(self, name: str) -> bool:
        is_hidden = name.startswith((".", "~$")) or name.endswith(self._ignored)
        return not is_hidden and fnmatchcase(name, self.pattern)

    def _rank(self, file: Found) -> tuple[int, str, str]:
        part = self.key and self.key.search(file.name)
        return file.modified * self.by_time, (part and part[1]) or "", file.name

    def markers(self, file: Found) -> list[Path]:
        names = dict.fromkeys([file.path.name, file.path.stem])
        return [file.path.with_name(name + self.marker) for name in names] if self.marker else []

    def complete(self, files: list[Found], settle: float) -> list[Found]:
        """Those that can be read now. One that is settling holds up the rest, for a while."""
        if self.marker:
            marked = [file for file in files if any(map(Path.exists, self.markers(file)))]
            return [file for file in marked if file == Found.at(file.path)]
        now, known = time.monotonic(), self._quiet_since
        clock = self._clock() if any(file not in known for file in files) else 0
        self._quiet_since = {
            file: known.get(file) or now - max(clock - max(file.modified, file.changed), 0) / 1e9
            for file in files
        }
        self._first_seen = {file.path: self._first_seen.get(file.path, now) for file in files}
        ready = []
        for file in files:
            if now - self._quiet_since[file] >= settle:
                ready.append(file)
            elif now - self._first_seen[file.path] < settle + _PATIENCE:
                break
        return [file for file in ready if file == Found.at(file.path)]

    def _clock(self) -> int:
        """The time by the folder's own clock, as a file server's may differ from this machine's."""
        with suppress(OSError):
            os.utime(self.folder)
            return self.folder.stat().st_mtime_ns
        return 0
