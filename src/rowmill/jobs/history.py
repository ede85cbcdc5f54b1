"""The history of runs, in SQLite."""

import json
import os
import platform
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from rowmill.jobs.records import RowCount, RunRecord, Status, TaskRecord, now
from rowmill.model.errors import RunError

FILE_NAME = "history.db"
_MIGRATIONS = [
    [
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL, file TEXT NOT NULL, environment TEXT, params TEXT NOT NULL,
            key TEXT NOT NULL, status TEXT NOT NULL, started TEXT NOT NULL, seconds REAL,
            error TEXT, resumes INTEGER, host TEXT NOT NULL, process INTEGER NOT NULL
        )""",
        """CREATE TABLE tasks (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            name TEXT NOT NULL, status TEXT NOT NULL, started TEXT NOT NULL, seconds REAL,
            tries INTEGER NOT NULL, error TEXT,
            UNIQUE (run, name)
        )""",
        """CREATE TABLE counts (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            task TEXT NOT NULL, step TEXT NOT NULL, verb TEXT NOT NULL, rows INTEGER NOT NULL,
            path TEXT,
            UNIQUE (run, task, step, verb)
        )""",
        "CREATE INDEX runs_by_key ON runs (key)",
        "CREATE INDEX runs_by_start ON runs (started)",
    ]
]
"""The statements that lead to each version of the format from the one before."""
VERSION = len(_MIGRATIONS)
_AS_STORED = ("id", "name", "file", "environment", "key", "seconds", "error", "resumes")


class History:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._using = threading.Lock()

    def start(self, run: RunRecord, keep_days: int, *, alone: bool = False) -> None:
        """Give the run its number. `alone` says that no other with its key can be running."""
        with self._database() as database:
            oldest = _text(now() - timedelta(days=keep_days))
            database.execute("DELETE FROM runs WHERE started < ?", [oldest])
            if alone:
                died = [Status.DIED, run.key, Status.RUNNING]
                database.execute("UPDATE runs SET status = ? WHERE key = ? AND status = ?", died)
            what = [run.name, run.file, run.environment, json.dumps(run.params), run.key]
            how = [run.status, _text(run.started), run.seconds, run.error, run.resumes]
            row = _storable([*what, *how, platform.node(), os.getpid()])
            run.id = database.execute(f"INSERT INTO runs VALUES (NULL{', ?' * 12})", row).lastrowid

    def end(self, run: RunRecord, *tasks: TaskRecord) -> None:
        with self._database() as database:
            self._note(database, run, tasks)
            row = _storable([run.status, run.seconds, run.error, run.id])
            database.execute("UPDATE runs SET status = ?, seconds = ?, error = ? WHERE id = ?", row)

    def note(self, run: RunRecord, *tasks: TaskRecord) -> None:
        with self._database() as database:
            self._note(database, run, tasks)

    def _note(
        self, database: sqlite3.Connection, run: RunRecord, tasks: Sequence[TaskRecord]
    ) -> None:
        rows = [[t.name, t.status, _text(t.started), t.seconds, t.tries, t.error] for t in tasks]
        counts = [_storable([run.id, t.name, *astuple(each)]) for t in tasks for each in t.counts]
        database.executemany(
            """INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (run, name) DO UPDATE SET
                status = excluded.status, seconds = excluded.seconds,
                tries = excluded.tries, error = excluded.error""",
            [_storable([run.id, *row]) for row in rows],
        )
        database.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?, ?, ?, ?, ?)", counts)

    def runs(self, limit: int, file: str | None = None, *, failed: bool = False) -> list[RunRecord]:
        """The latest runs, the newest first, without their tasks."""
        return self._runs(
            "(?1 IS NULL OR file = ?1) AND (NOT ?2 OR status != 'ok')",
            [file, failed],
            limit,
            failed,
        )

    def within(
        self, folder: str, file: str | None, before: int | None, limit: int, *, failed: bool
    ) -> list[RunRecord]:
        """As `runs`, of the files whose names begin with `folder`. With "", the relative ones."""
        condition = """
            iif(?1 = '', file NOT GLOB '/*' AND file NOT GLOB '?:/*', instr(file, ?1) = 1)
            AND (?2 IS NULL OR file = ?2) AND (?3 IS NULL OR id < ?3)
            AND (NOT ?4 OR status != 'ok')"""
        return self._runs(condition, [folder, file, before, failed], limit)

    def running(self, key: str) -> RunRecord | None:
        return next(iter(self._runs("key = ? AND status = ?", [key, Status.RUNNING], 1)), None)

    def run(self, number: int) -> RunRecord | None:
        for run in self._runs("id = ?", [number], 1):
            tasks = self._query("SELECT * FROM tasks WHERE run = ? ORDER BY rowid", [number])
            by_name = {row["name"]: _task(row, run) for row in tasks}
            for row in self._query("SELECT * FROM counts WHERE run = ? ORDER BY rowid", [number]):
                count = RowCount(row["step"], row["verb"], row["rows"], row["path"])
                by_name[row["task"]].counts.append(count)
            run.tasks = list(by_name.values())
            return run
        return None

    def _runs(
        self, condition: str, values: list[Any], limit: int, ended: bool = False
    ) -> list[RunRecord]:
        query = f"SELECT * FROM runs WHERE {condition} ORDER BY id DESC LIMIT {limit:d}"
        runs = map(_run, self._query(query, values))
        return [each for each in runs if not (ended and each.status is Status.RUNNING)]

    def _query(self, query: str, values: list[Any]) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        with self._database(writing=False) as database:
            return database.execute(query, _storable(values)).fetchall()

    @contextmanager
    def _database(self, *, writing: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._using, closing(sqlite3.connect(self.path, 30)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA foreign_keys = ON")
                if writing or self._version(database) < VERSION:
                    database.execute("BEGIN IMMEDIATE")
                    self._migrate(database)
                yield database
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise RunError(f"cannot use the history in {self.path}: {cause}") from error

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise RunError(f"{self.path} is in format {version}, not {VERSION}; upgrade rowmill")
        return version

    def _migrate(self, database: sqlite3.Connection) -> None:
        for version in range(self._version(database), VERSION):
            for statement in _MIGRATIONS[version]:
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {version + 1}")


def _storable(values: list[Any]) -> list[Any]:
    """A file's name may hold bytes that are no UTF-8, which SQLite would refuse."""
    return [
        each.encode(errors="backslashreplace").decode() if isinstance(each, str) else each
        for each in values
    ]


def _text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def _run(row: sqlite3.Row) -> RunRecord:
    status = Status(row["status"])
    if status is Status.RUNNING and row["host"] == platform.node() and _is_gone(row["process"]):
        status = Status.DIED
    return RunRecord(
        **{name: row[name] for name in _AS_STORED},
        params=json.loads(row["params"]),
        status=status,
        started=datetime.fromisoformat(row["started"]),
    )


def _task(row: sqlite3.Row, run: RunRecord) -> TaskRecord:
    cut_short = run.status is not Status.RUNNING and row["status"] == Status.RUNNING
    status = run.status if cut_short else Status(row["status"])
    started = datetime.fromisoformat(row["started"])
    return TaskRecord(row["name"], status, started, row["seconds"], row["tries"], row["error"])


def _is_gone(process: int) -> bool:
    try:
        if os.name == "posix":  # Elsewhere, signal 0 is no mere question.
            os.kill(process, 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False
