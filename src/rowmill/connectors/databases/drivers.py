"""What differs between the drivers: how each connects, is interrupted and reports an error."""

import json
import re
import socket
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from datetime import time as time_of_day
from decimal import Decimal
from typing import Any

from rowmill.connectors.databases.addresses import Database
from rowmill.model import session, sql
from rowmill.model.errors import CheckError, RunError
from rowmill.model.extras import library

CONNECT_SECONDS = 10


class Driver:
    """Any database that SQLAlchemy has a dialect for."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.module = self.load()
        self.style: str = self.module.paramstyle

    def load(self) -> Any:
        import sqlalchemy

        usual = {"oracle": "oracledb", "mssql": "pyodbc"}.get(self.database.kind)
        if usual and self.database.driver in (None, usual):
            library(usual, self.database.kind)
        try:
            return self.url().get_dialect().import_dbapi()
        except (sqlalchemy.exc.NoSuchModuleError, ImportError) as error:
            raise CheckError(
                f"no driver is installed for {self.database.shown} ({error}); rowmill knows "
                "postgresql, mysql, mariadb, sqlite, duckdb, oracle and mssql"
            ) from None

    def scheme(self) -> str:
        kind = self.database.kind
        driver = self.database.driver or {"oracle": "oracledb", "mssql": "pyodbc"}.get(kind)
        return f"{kind}+{driver}" if driver else kind

    def url(self) -> Any:
        from sqlalchemy import URL

        to = self.database
        return URL.create(self.scheme(), to.user, to.password, to.host, to.port, to.name, to.query)

    def _connect(self, **defaults: Any) -> Any:
        from sqlalchemy import NullPool, create_engine

        dialect = create_engine(self.url(), poolclass=NullPool).dialect
        arguments, named = dialect.create_connect_args(self.url())
        return dialect.connect(*arguments, **{**defaults, **named, **self.database.options})

    def connect(self, *, writes: bool) -> Any:
        name = self.module.__name__
        limit = {"oracledb": "tcp_connect_timeout", "pyodbc": "timeout"}.get(name)
        return self._connect(**{limit: CONNECT_SECONDS} if limit else {})

    def opening(self, *, writes: bool) -> list[str]:
        """The statements that set up a session, and begin its transaction if it only reads."""
        if self.database.kind != "oracle":
            return []
        zone = "ALTER SESSION SET TIME_ZONE = '+00:00'"
        return [zone] if writes else [zone, "SET TRANSACTION READ ONLY"]

    def cursor(self, raw: Any) -> Any:
        return raw.cursor()

    def busy(self, error: Exception) -> bool:
        """Whether another program has locked the file, so that it is worth trying again."""
        return False

    def value(self, value: Any) -> Any:
        """A value as the driver takes it."""
        return json.dumps(value, default=str) if isinstance(value, dict | list) else value

    def interrupt(self, raw: Any) -> None:
        raw.cancel()

    def cause(self, error: Exception) -> str:
        return str(error)

    def lost(self, error: Exception, raw: Any) -> bool:
        return bool(self.url().get_dialect()(dbapi=self.module).is_disconnect(error, raw, None))

    def absent(self, error: Exception) -> bool:
        """Whether the error is that a table does not exist."""
        return bool(re.search(r"ORA-00942|42S02", str(error)))


class Postgres(Driver):
    def load(self) -> Any:
        return library("psycopg", "postgres")

    def scheme(self) -> str:
        return "postgresql+psycopg"

    def connect(self, *, writes: bool) -> Any:
        to = self.database
        login = {"host": to.host, "port": to.port, "user": to.user, "password": to.password}
        settings = {
            "connect_timeout": CONNECT_SECONDS,
            "fallback_application_name": "rowmill",
            "keepalives_idle": 60,
            "keepalives_interval": 10,
            **{name: value for name, value in {**login, "dbname": to.name}.items() if value},
            **to.query,
            **to.options,
            "client_encoding": "UTF8",
        }
        # The server takes no parameters in COPY or in DDL, so the driver quotes them.
        factory = self.module.ClientCursor
        raw = self.module.connect(autocommit=True, cursor_factory=factory, **settings)
        # JSON stays text: parsed, its numbers would lose digits.
        self.module.types.json.set_json_loads(lambda text: bytes(text).decode(), raw)
        return raw

    def opening(self, *, writes: bool) -> list[str]:
        settings = [
            f"TimeZone = {sql.literal(session.own_zone() if self.database.local_time else 'UTC')}",
            "DateStyle = 'ISO'",
            "IntervalStyle = 'postgres'",
            "extra_float_digits = 3",
            "bytea_output = 'hex'",
            "standard_conforming_strings = on",
        ]
        if writes:
            return ["; ".join(f"SET {each}" for each in settings)]
        # A scan that joins another in mid-table would give the rows in another order.
        local = [f"SET LOCAL {each}" for each in [*settings, "synchronize_seqscans = off"]]
        return ["; ".join(["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", *local])]

    def value(self, value: Any) -> Any:
        return json.dumps(value, default=str) if isinstance(value, dict) else value

    def interrupt(self, raw: Any) -> None:
        raw.cancel_safe(timeout=CONNECT_SECONDS)

    def cause(self, error: Exception) -> str:
        found = getattr(error, "diag", None)
        if found and found.message_primary:
            parts = (found.message_primary, found.message_detail, found.message_hint)
            return "; ".join(part.rstrip(".") for part in parts if part)
        first = str(error).partition("\n")[0]
        return re.sub(r"^.* failed: (FATAL: +)?", "", first)

    def lost(self, error: Exception, raw: Any) -> bool:
        return bool(raw.closed)

    def absent(self, error: Exception) -> bool:
        return getattr(error, "sqlstate", None) in ("42P01", "3F000")


class MySql(Driver):
    def load(self) -> Any:
        return library("pymysql", "mysql")

    def scheme(self) -> str:
        return "mysql+pymysql"

    def connect(self, *, writes: bool) -> Any:
        limits = {"connect_timeout": CONNECT_SECONDS, "read_timeout": CONNECT_SECONDS}
        raw = self._connect(charset="utf8mb4", autocommit=True, **limits)
        if "read_timeout" not in {**self.database.query, **self.database.options}:
            raw._read_timeout = None  # It was for a server that listens but never greets.
        return raw

    def opening(self, *, writes: bool) -> list[str]:
        # The server hangs up on a client that is busy with earlier rows for a minute.
        settings = "SET net_write_timeout = 86400"
        settings += "" if self.database.local_time else ", time_zone = '+00:00'"
        if writes:
            return [settings]
        # For the whole session, as DROP and its like would end a single transaction and then run.
        return [settings, "SET SESSION TRANSACTION READ ONLY", "START TRANSACTION"]

    def value(self, value: Any) -> Any:
        if isinstance(value, datetime) and value.tzinfo:
            if self.database.local_time:
                raise RunError(f"{self.database.shown} keeps local time; bind a plain timestamp")
            return value.astimezone(UTC).replace(tzinfo=None)
        return super().value(value)

    def interrupt(self, raw: Any) -> None:
        if raw.open:
            raw._sock.shutdown(socket.SHUT_RDWR)
        with closing(self.connect(writes=True)) as other:
            other.query(f"KILL CONNECTION {int(raw.thread_id())}")

    def cause(self, error: Exception) -> str:
        return str(error.args[-1]) if error.args else ""

    def lost(self, error: Exception, raw: Any) -> bool:
        return not raw.open or error.args[:1] in ((1053,), (1927,), (2006,), (2013,))

    def absent(self, error: Exception) -> bool:
        return error.args[:1] == (1146,)


class _File(Driver):
    def interrupt(self, raw: Any) -> None:
        raw.interrupt()

    def lost(self, error: Exception, raw: Any) -> bool:
        return False


class Sqlite(_File):
    def load(self) -> Any:
        import sqlite3

        return sqlite3

    def connect(self, *, writes: bool) -> Any:
        assert self.database.file
        # Not `ro`, in which a journal that a crash left behind could not be played back.
        uri = f"{self.database.file.as_uri()}?mode={'rwc' if writes else 'rw'}"
        # Nothing interrupts SQLite's own wait for a lock, so the session waits in short turns.
        settings = {**self.database.options, "timeout": 0.1}
        raw = self.module.connect(
            uri, uri=True, isolation_level=None, check_same_thread=False, **settings
        )
        # A call into Python now and then also lets a signal through to the main thread.
        raw.set_progress_handler(self.database.run.stopping.is_set, 1_000_000)
        return raw

    def busy(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorname", "") in ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")

    def opening(self, *, writes: bool) -> list[str]:
        return [] if writes else ["PRAGMA query_only = ON", "BEGIN", "PRAGMA schema_version"]

    def value(self, value: Any) -> Any:
        if isinstance(value, Decimal):
            return float(value) if Decimal(repr(float(value))) == value else f"{value:f}"
        if isinstance(value, date | time_of_day):
            return str(value)
        return super().value(value)

    def absent(self, error: Exception) -> bool:
        return str(error).startswith("no such table")


class Duck(_File):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.style = "dollar"

    def load(self) -> Any:
        import duckdb

        return duckdb

    def connect(self, *, writes: bool) -> Any:
        offline = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
        config = {**offline, **self.database.query, **self.database.options}
        path = str(self.database.file)
        # A process has a file open in one way only, and another step or task may write to it.
        try:
            return self.module.connect(path, config=config)
        except self.module.ConnectionException:
            with suppress(self.module.ConnectionException):
                return self.module.connect(path)  # The user's own program has it open.
            if writes:
                raise
        except self.module.IOException:
            if writes:
                raise
        return self.module.connect(path, read_only=True, config=config)

    def opening(self, *, writes: bool) -> list[str]:
        zone = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'"
        return [zone] if writes else [zone, "BEGIN TRANSACTION READ ONLY"]

    def busy(self, error: Exception) -> bool:
        return "Could not set lock" in str(error)

    def cursor(self, raw: Any) -> Any:
        return raw  # DuckDB's `cursor` is another connection, outside the transaction.

    def value(self, value: Any) -> Any:
        return value

    def cause(self, error: Exception) -> str:
        return session.reason(error)

    def absent(self, error: Exception) -> bool:
        return bool(re.search(r"(Table|Schema) with name .* does not exist", str(error)))


def driver_of(database: Database) -> Driver:
    known = {"postgresql": Postgres, "mysql": MySql, "sqlite": Sqlite, "duckdb": Duck}
    return known.get(database.kind, Driver)(database)
