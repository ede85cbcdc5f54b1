"""Where a cursor stands between runs: one JSON file, which a run replaces when it commits."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.options import Options, TypeName

VERSION = 1


class Position(Options):
    last: str
    """The highest value that has been read, as text."""
    type: TypeName
    columns: list[str]
    """The columns of which the digests are made."""
    seen: dict[str, int]
    """The digest of each row that was read with the last value, and how many such there were."""


class CursorFile:
    def __init__(self, name: str, source: Mapping[str, Any], run: RunContext) -> None:
        self.name, self.source, self.run = name, source, run
        # In lower case, because some file systems tell no difference.
        self.path: Path = run.state.cursors / f"{name.lower()}.json"
        self._locked = False
        self._position = self._load()

    def position(self, *, locking: bool) -> Position | None:
        """Where it stands. `locking` keeps every other run from it until this one ends."""
        if locking and not self._locked:
            self._lock()
            self._position = self._load()  # Another run may have moved it since the check.
        return self._position

    def content(self, position: Position) -> bytes:
        stored = {"version": VERSION, "source": self.source, **dict(position)}
        return json.dumps(stored, indent=1).encode() + b"\n"

    def _lock(self) -> None:
        import filelock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path.with_suffix(".lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise RunError(f"another run is using the cursor {self.name!r}") from None
        self.run.closing.callback(lock.release)
        self._locked = True

    def _load(self) -> Position | None:
        try:
            stored = dict(json.loads(self.path.read_bytes()))
            if (version := stored.pop("version")) != VERSION:
                raise CheckError(f"{self.path} is of version {version}; it needs a newer rowmill")
            source = dict(stored.pop("source", self.source))
            position = Position.model_validate(stored)
        except FileNotFoundError:
            return None
        except (ValidationError, ValueError, TypeError, KeyError):
            raise CheckError(
                f"{self.path} is damaged; restore it, or delete it to read all rows again"
            ) from None
        for part in {**self.source, **source}:
            if source.get(part) != self.source.get(part):
                raise self.mismatch(_difference(part, source.get(part), self.source.get(part)))
        return position

    def mismatch(self, kept_for: str) -> CheckError:
        return CheckError(
            f"the cursor {self.name!r} was kept for {kept_for}; give this one another name, "
            f"or delete {self.path} to read all rows again"
        )


def _difference(part: str, then: Any, now: Any) -> str:
    if part == "query":
        return "another query"
    if part.startswith("$"):
        return f"another value of {part}"
    return f"the {part} {then or '(none)'}, not {now or '(none)'}"
