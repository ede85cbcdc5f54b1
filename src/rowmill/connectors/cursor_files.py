"""Where a cursor stands between runs: one JSON file, which a run replaces when it commits."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rowmill.model import conversion, schema, session, sql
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

    @property
    def family(self) -> str:
        return schema.family(schema.parse_type(self.type))

    @property
    def value(self) -> str:
        """SQL for `last` in its type."""
        return f"CAST({sql.literal(self.last)} AS {schema.parse_type(self.type)})"

    def is_sound(self) -> bool:
        """A user may have set `last`, and a cast would round 1.5 to an integer."""
        read = conversion.from_text(sql.literal(self.last), conversion.column(self.type))
        return bool(
            session.scalar(f"({read}) IS NOT NULL")
            or session.scalar(f"CAST(TRY_{self.value} AS VARCHAR) = {sql.literal(self.last)}")
        )


class CursorFile:
    def __init__(self, name: str, source: Mapping[str, Any], run: RunContext) -> None:
        self.name, self.source, self.run = name, source, run
        # In lower case, because some file systems tell no difference.
        self.path: Path = run.state.cursors / f"{name.lower()}.json"
        self.adopted = False
        """Whether the file names no source, so that it is to be stored with this one."""
        self._locked = False
        self._position = self._load()

    def position(self, *, locking: bool) -> Position | None:
        """Where it stands. `locking` keeps every other run from it until this one ends."""
        if locking and not self._locked:
            self._lock()
            self._position = self._load()  # Another run may have moved it since the check.
        return self._position

    def content(self, position: Position) -> bytes:
        return _content(self.source, position)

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
            source, position = _parsed(self.path.read_bytes(), self.path)
        except FileNotFoundError:
            return None
        self.adopted = source is None
        source = source or dict(self.source)
        for part in {**self.source, **source}:
            if source.get(part) != self.source.get(part):
                raise self.mismatch(_difference(part, source, self.source), adoptable=True)
        return position

    def mismatch(self, kept_for: str, *, adoptable: bool = False) -> CheckError:
        carry_on = ', or only its "source" to carry on where it stands' if adoptable else ""
        return CheckError(
            f"the cursor {self.name!r} was kept for {kept_for}; give this one another name, "
            f"or delete {self.path} to read all rows again{carry_on}"
        )


def furthest(path: Path, content: bytes) -> bytes:
    """What to store for a move that had to wait, as another run may have gone further since."""
    if not path.exists():
        return content
    current = path.read_bytes()
    (source, mine), (_, theirs) = _parsed(content, path), _parsed(current, path)
    if mine.family != theirs.family or session.scalar(f"{mine.value} < {theirs.value}"):
        return current
    if mine.columns == theirs.columns and session.scalar(f"{mine.value} = {theirs.value}"):
        seen = Counter(mine.seen) | Counter(theirs.seen)
        return _content(source or {}, mine.model_copy(update={"seen": seen}))
    return content


def _content(source: Mapping[str, Any], position: Position) -> bytes:
    stored = {"version": VERSION, "source": source, **dict(position)}
    return json.dumps(stored, indent=1).encode() + b"\n"


def _parsed(content: bytes, path: Path) -> tuple[dict[str, Any] | None, Position]:
    """The source, unless the user has struck it out, and the position."""
    with suppress(ValueError, TypeError, KeyError):
        stored = dict(json.loads(content))
        if (version := stored.pop("version")) > VERSION:
            raise CheckError(f"{path} is of version {version}; it needs a newer rowmill")
        source = dict(stored.pop("source", {})) or None
        position = Position.model_validate(stored)
        if version == VERSION and position.columns and position.is_sound():
            return source, position
    raise CheckError(f"{path} is damaged; restore it, or delete it to read all rows again")


def _difference(part: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    then, now = old.get(part), new.get(part)
    if part == "query":
        return "another query" if then else f"the table {old.get('table')}, not a query"
    if part == "table" and "query" in old:
        return f"a query, not the table {now}"
    if part.startswith("$"):
        return f"another value of {part}"
    return f"the {part} {then or '(none)'}, not {now or '(none)'}"
