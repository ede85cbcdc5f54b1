"""A feed's state folder, and the SQLite file in which a group commits each batch.

    feed.json                     the format's version, and what the commands need to know
    profiles/NAME/VERSION.parquet
    groups/NAME/state.sqlite      positions, counters, rejects, the outbox, and the list of runs
    groups/NAME/runs/*.arrow      the runs of the steps' tables

The file keeps a rollback journal, as a write-ahead log cannot be read from another host.
"""

import json
import os
import shlex
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from rowmill.connectors.stores import LOCAL
from rowmill.feeds.grouping import Grouping
from rowmill.model.errors import Absent, CheckError, RunError, listed
from rowmill.model.memory import clock

FORMAT_VERSION = 1
_BUSY_SECONDS = 120
_PROBING = threading.Lock()
"""Two threads that try a lock at once would each take the other for the feed."""
_TABLES = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
    CREATE TABLE steps (name TEXT PRIMARY KEY, role TEXT NOT NULL, state TEXT NOT NULL);
    CREATE TABLE ledger (
        name TEXT, take INTEGER, edition INTEGER, size INTEGER, modified INTEGER, changed INTEGER,
        inode TEXT, sample TEXT, arrived INTEGER, position INTEGER, outcome TEXT, note TEXT,
        read INTEGER, passed INTEGER, filtered INTEGER, rejected INTEGER, profiles TEXT,
        PRIMARY KEY (name, take)
    );
    CREATE TABLE held (
        id INTEGER PRIMARY KEY AUTOINCREMENT, step TEXT, stage TEXT, shown TEXT, label TEXT,
        exits TEXT, parcel INTEGER, count INTEGER, expires INTEGER, wanted INTEGER DEFAULT 0,
        arrived INTEGER, rows BLOB
    );
    CREATE TABLE throughput (
        span INTEGER, start INTEGER, passed INTEGER, filtered INTEGER, rejected INTEGER,
        PRIMARY KEY (span, start)
    ) WITHOUT ROWID;
    CREATE TABLE recent (
        step TEXT, last INTEGER, arrived INTEGER, rows BLOB, PRIMARY KEY (step, last)
    );
    CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, step TEXT, label TEXT, data BLOB);
    CREATE TABLE last_sent (
        step TEXT PRIMARY KEY, mark TEXT, number INTEGER, earlier INTEGER, data BLOB
    );
    CREATE TABLE files (
        path TEXT PRIMARY KEY, step TEXT, hidden INTEGER, shape TEXT, input TEXT, part INTEGER,
        length INTEGER, rows INTEGER, size INTEGER, since INTEGER
    );
    CREATE TABLE orders (verb TEXT, name TEXT, PRIMARY KEY (verb, name))
"""


def _refuse_later_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise CheckError(f"{path} has format {version}, which needs a later release of rowmill")


@dataclass(frozen=True)
class Description:
    """What a feed says of itself when it starts."""

    name: str
    grouping: Grouping
    profiles: str | None = None
    inbox: str | None = None
    """The folder that it watches, with the glob of its files."""
    marker: str | None = None
    silence: float | None = None
    file: str | None = None
    """The file that was started: relative to the project file, if it is beside or below one."""
    listed_as: str | None = None
    environment: str | None = None


@dataclass
class StateFolder:
    path: Path
    _stores: dict[str, "Store"] = field(default_factory=dict)

    def described(self) -> Description | None:
        file = self.path / "feed.json"
        try:
            content = json.loads(file.read_bytes())
            _refuse_later_format(content.pop("format"), file)
            return Description(**content | {"grouping": Grouping(**content["grouping"])})
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RunError(f"{file} is damaged: {error}") from None

    @cached_property
    def description(self) -> Description:
        if found := self.described():
            return found
        raise Absent(f"no feed has kept its state in {self.path}")

    def describe(self, description: Description) -> None:
        earlier = self.described()
        if earlier and not description.grouping.continues(earlier.grouping):
            raise CheckError(
                f"the state in {self.path} is divided into other groups "
                f"({listed(earlier.grouping.names)}); put those back, or start a new `state`"
            )
        if earlier != description:
            content = {"format": FORMAT_VERSION, **asdict(description)}
            write_whole(self.path / "feed.json", json.dumps(content, indent=2).encode())
        self.description = description

    @property
    def profiles(self) -> Path:
        described = self.described()
        return Path((described and described.profiles) or self.path) / "profiles"

    def store(self, group: str) -> "Store":
        if group not in self._stores:
            self._stores[group] = Store(self.path / "groups" / group)
        return self._stores[group]

    def stores(self) -> dict[str, "Store"]:
        return {name: self.store(name) for name in self.description.grouping.names}

    def close(self) -> None:
        while self._stores:
            self._stores.popitem()[1].close()


def write_whole(path: Path, data: bytes | pa.Buffer) -> None:
    """Make a file that is whole or absent, even after a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with hidden.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        hidden.replace(path)
    finally:
        hidden.unlink(missing_ok=True)
    LOCAL.settle([path.parent])


def sync(path: Path) -> None:
    """Have a file's content, or a folder's names, reach the disk."""
    if os.name == "nt" and path.is_dir():
        return
    handle = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


class Store:
    """Any process may use it. Only the one that serves the group holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "state.sqlite"
        self._using = threading.RLock()
        folder.mkdir(parents=True, exist_ok=True)
        with self._failing():
            self._database = sqlite3.connect(
                self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        self.rows("PRAGMA journal_mode = TRUNCATE")
        self.rows("PRAGMA synchronous = FULL")
        if not self.value("PRAGMA user_version"):
            self.rows("PRAGMA auto_vacuum = FULL")
            with self.transaction():
                for statement in [] if self.value("PRAGMA user_version") else _TABLES.split(";"):
                    self.rows(statement)
                self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")
                self.note(**{} if self.fact("id") else {"id": uuid.uuid4().hex, "since": clock()})
            LOCAL.settle([self.folder])
        _refuse_later_format(self.value("PRAGMA user_version"), self.path)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            with self._using:
                yield
        except sqlite3.Error as error:
            raise RunError(f"{self.path}: {error}") from error

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        with self._failing():
            self._database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self._database.execute("COMMIT")
            finally:
                self._database.rollback()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._failing(), closing(self._database.execute(query, values)) as cursor:
            return cursor.fetchall()

    def value(self, query: str, *values: object) -> Any:
        found = self.rows(query, *values)
        return found[0][0] if found else None

    def put(self, table: str, row: Mapping[str, object]) -> None:
        marks = ", ".join("?" * len(row))
        self.rows(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

    def fact(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM facts WHERE name = ?", name) or "null")

    def note(self, **facts: object) -> None:
        for name, value in facts.items():
            self.put("facts", {"name": name, "value": json.dumps(value)})

    def count(self, counts: Mapping[str, int]) -> None:
        add = "ON CONFLICT (name) DO UPDATE SET value = value + excluded.value"
        for name, number in counts.items():
            self.rows(f"INSERT INTO counters VALUES (?, ?) {add}", name, number)

    def orders(self, verb: str) -> Sequence[str]:
        """The steps that an operator wants reset, or the files that one wants forced."""
        return [name for (name,) in self.rows("SELECT name FROM orders WHERE verb = ?", verb)]

    def ring(self) -> None:
        """Tell the feed to break off reading, and see what an operator wants."""
        self.note(bell=uuid.uuid4().hex)

    def reset_command(self, step: str) -> str:
        return shlex.join(["rowmill", "state", "reset", str(self.folder.parent.parent), step])

    def lock(self) -> Any:
        import filelock

        return filelock.FileLock(self.folder / "lock", thread_local=False)

    def is_served(self) -> bool:
        try:
            with _PROBING, self.lock().acquire(timeout=0):
                return False
        except TimeoutError:
            return True

    def close(self) -> None:
        with self._using:
            self._database.close()
