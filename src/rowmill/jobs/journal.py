"""What the tasks of an unfinished run have done, so that `--resume` need not do it again.

An entry's key is the path of its task, each part ending in `/`. One turn of a loop is a part too.
"""

import json
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from rowmill.jobs import variables
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.handover import Handover, Kept

VERSION = 1
FILE_NAME = "journal.db"
TURN = "#"
"""Starts the part of a key that stands for one turn of a loop."""
BARRED = "barred"
"""What is kept of a task after which the run cannot be resumed."""
_INSERT = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)"
_MOST_WAITING = 1000


@dataclass(frozen=True)
class Entry:
    left: Handover = field(default_factory=Handover)
    steps: list[str] = field(default_factory=list)
    """The watched steps that ran."""
    recovered: RowmillError | None = None
    """The failure, if the task failed and a handler made up for that."""
    is_true: bool = True
    mark: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Tells this time that the task ran from any other."""


class Journal:
    def __init__(self, folder: Path, secrets: dict[str, str]) -> None:
        self.folder, self._secrets = folder, secrets
        self._using = threading.Lock()
        self._waiting: dict[str, list[str | None]] = {}
        with self._database() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise RunError(f"a later release of rowmill wrote {folder}; upgrade to resume it")
            database.executescript(f"""
                CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, task TEXT, entry TEXT);
                CREATE TABLE IF NOT EXISTS runs (id INTEGER);
                PRAGMA user_version = {VERSION};
            """)

    @contextmanager
    def _database(self, *, complete: bool = True) -> Iterator[sqlite3.Connection]:
        """If it is to be `complete`, the entries that wait are written first."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._using, closing(sqlite3.connect(self.folder / FILE_NAME)) as opened, opened:
                if complete and self._waiting:
                    opened.executemany(_INSERT, self._waiting.values())
                    self._waiting = {}
                yield opened
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> RunError:
        cause = getattr(error, "strerror", None) or error
        return RunError(f"cannot keep the job's progress in {self.folder}: {cause}")

    @property
    def run(self) -> int | None:
        """The number in the history of the last run that worked on it."""
        with self._database() as database:
            number: int | None = database.execute("SELECT max(id) FROM runs").fetchone()[0]
        return number

    def take_over(self, run: int | None) -> None:
        with self._database() as database:
            database.execute("INSERT INTO runs VALUES (?)", [run])

    def write(
        self, key: str, entry: Entry, loop: str | None = None, *, at_once: bool = True
    ) -> None:
        """`loop` is the key of the task that this is one turn of.

        An entry need not be written `at_once` if its task could as well be run again.
        """
        left, error = entry.left, entry.recovered
        content = {
            "variables": variables.encode(left.variables, self._secrets),
            "tables": {name: self._save(kept) for name, kept in left.tables.items()},
            "postponed": variables.encode(left.postponed, {}),
            "exports": variables.encode([[*k, v] for k, v in left.exports.items()], self._secrets),
            "steps": entry.steps,
            "is_true": entry.is_true,
            "mark": entry.mark,
            "recovered": error and [error.cause, error.task, error.step, error.where],
        }
        with self._using:
            self._waiting[key] = [key, loop, json.dumps(content)]
        if at_once or len(self._waiting) > _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        with self._database():
            pass

    def read(self, key: str) -> Entry | None:
        return self._entries("key = ?", [key], complete=key in self._waiting).get(key)

    def keep(self, job: str, what: str, values: Mapping[str, Any]) -> None:
        """Note something about the job at this key, for the run that resumes it."""
        self.write(f"{job}{TURN}{what}/", Entry(Handover(dict(values))))

    def recall(self, job: str, what: str) -> dict[str, Any]:
        return (self.read(f"{job}{TURN}{what}/") or Entry()).left.variables

    def note(self, what: str, values: Mapping[str, Any]) -> None:
        """Add to a list that the whole run keeps."""
        key = f"{TURN}{what}/"
        self.write(f"{key}{uuid.uuid4().hex}/", Entry(Handover(dict(values))), key)

    def notes(self, what: str) -> list[dict[str, Any]]:
        return [entry.left.variables for entry in self.turns(f"{TURN}{what}/").values()]

    def turns(self, loop: str) -> dict[str, Entry]:
        """The turns of a loop that are done, in order."""
        return self._entries("key > ? AND key < ? AND task = ?", [*_range(loop), loop])

    def forget(self, keys: list[str]) -> None:
        """Drop these tasks and all within them."""
        with self._database() as database:
            database.executemany(
                "DELETE FROM entries WHERE key >= ? AND key < ?", map(_range, keys)
            )

    def drop(self, key: str) -> None:
        """Drop a task, and keep what was done within it."""
        with self._database() as database:
            database.execute("DELETE FROM entries WHERE key = ?", [key])

    def remove(self) -> None:
        discard(self.folder)

    def _entries(
        self, condition: str, values: list[str], *, complete: bool = True
    ) -> dict[str, Entry]:
        with self._database(complete=complete) as database:
            query = f"SELECT key, entry FROM entries WHERE {condition} ORDER BY rowid"
            found = database.execute(query, values).fetchall()
        return {key: self._entry(json.loads(text)) for key, text in found}

    def _entry(self, content: dict[str, Any]) -> Entry:
        left = Handover(
            variables.decode(content["variables"], self._secrets),
            {name: self._load(saved) for name, saved in content["tables"].items()},
            variables.decode(content["postponed"], {}),
        )
        exports = variables.decode(content.get("exports"), self._secrets) or []
        left.exports = {(name, reach): value for name, reach, value in exports}
        entry = Entry(
            left, content["steps"], None, content.get("is_true", True), content.get("mark", "")
        )
        if not content["recovered"]:
            return entry
        cause, task, step, where = content["recovered"]
        error = RunError(cause, step=step, where=where)
        error.task = task
        return replace(entry, recovered=error)

    def _save(self, kept: Kept) -> dict[str, Any]:
        name = f"{uuid.uuid4().hex}.arrow"
        try:
            with pa.ipc.new_stream(str(self.folder / name), kept.rows.schema) as file:
                file.write_table(kept.rows)
        except OSError as error:
            raise self._failure(error) from error
        return {"file": name, "rows": len(kept.rows), "types": kept.types, "appends": kept.appends}

    def _load(self, saved: dict[str, Any]) -> Kept:
        try:
            with pa.OSFile(str(self.folder / saved["file"])) as file:
                rows = pa.ipc.open_stream(file).read_all()
        except (OSError, pa.ArrowException):
            rows = None
        if rows is None or len(rows) != saved["rows"]:
            raise RunError(f"a table in {self.folder} is damaged; run the job afresh")
        return Kept(rows, saved["types"], saved["appends"])


def last_run(folder: Path) -> int | None:
    """As `Journal.run`, for one who does not hold the job's lock and so must change nothing."""
    address = f"{(folder / FILE_NAME).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        number: int | None = database.execute("SELECT max(id) FROM runs").fetchone()[0]
        return number
    return None


def discard(folder: Path) -> None:
    (folder / FILE_NAME).unlink(missing_ok=True)  # First, so that what is left never counts.
    shutil.rmtree(folder, ignore_errors=True)


def _range(key: str) -> tuple[str, str]:
    """The keys that start with this one lie between these, as `0` follows `/`."""
    return key, key.removesuffix("/") + "0"
