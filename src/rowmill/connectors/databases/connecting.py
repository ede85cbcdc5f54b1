"""An open connection to a database, whose failures read well and whose waits can be stopped."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.drivers import driver_of
from rowmill.connectors.databases.statements import Statement
from rowmill.model.errors import Absent, CheckError, RunError

LOCK_SECONDS = 30
"""How long to wait for a file that another program has locked."""
_LONGEST_CAUSE = 400


class DatabaseError(RunError):
    """What a database or its driver raised, which is the `__cause__`."""

    said = ""
    """The database's own words, on one line."""
    lost = False
    """Whether the connection is gone, or never came about."""
    absent = False
    """Whether a table or the database's file does not exist."""


@contextmanager
def checking() -> Iterator[None]:
    """While a flow is planned, what the database refuses is a fault of the flow."""
    try:
        yield
    except DatabaseError as error:
        if error.lost:
            raise
        raise (Absent if error.absent else CheckError)(error.cause) from error.__cause__


class Session:
    """One connection. Unless it `writes`, all that it does is one read-only transaction."""

    def __init__(self, database: Database, *, writes: bool = False) -> None:
        self.database, self.writes = database, writes
        self.driver = driver_of(database)
        if database.file and not writes and not database.file.exists():
            missing = DatabaseError(f"no such database file: {database.file}")
            missing.absent = True
            raise missing
        database.run.stopping.check()
        try:
            self.raw: Any = self._patiently(lambda: self.driver.connect(writes=writes))
        except (self.driver.module.Error, OSError, TypeError, ValueError) as error:
            raise self._failure(error, f"cannot connect to {database.shown}", lost=True) from error
        try:
            for statement in self.driver.opening(writes=writes):
                self.execute(statement)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Whatever is not committed is undone."""
        with suppress(self.driver.module.Error):
            self.raw.close()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Within this, a stop interrupts the database, and its errors become DatabaseError."""
        shown = self.database.shown
        try:
            with self.database.run.stopping.calling(self.interrupt):
                yield
        except self.driver.module.Error as error:
            if self.driver.lost(error, self.raw):
                raise self._failure(error, f"lost the connection to {shown}", lost=True) from error
            failure = self._failure(error, shown, lost=False)
            if failure.said == "interrupted":  # SQLite swallows what a signal's handler raises.
                raise KeyboardInterrupt from None
            raise failure from error
        except KeyboardInterrupt:
            if not self.database.run.stopping.is_set():
                with suppress(self.driver.module.Error, OSError):
                    self.interrupt()
            raise

    def interrupt(self) -> None:
        self.driver.interrupt(self.raw)

    def bound(self, text: str, values: Mapping[str, Any] | None) -> tuple[Any, ...]:
        """The arguments of the driver's `execute`. With no `values`, SQL stays as it is."""
        if not values:
            return (text,)
        given = {name: self.driver.value(value) for name, value in values.items()}
        text, parameters = Statement(text, self.database.kind).bound(given, self.driver.style)
        return (text,) if parameters is None else (text, parameters)

    def execute(self, text: str, values: Mapping[str, Any] | None = None) -> Any:
        """Run SQL in which `$name` stands for one of the values, and give the driver's cursor."""
        with self.waiting():
            cursor = self.driver.cursor(self.raw)
            self._patiently(lambda: cursor.execute(*self.bound(text, values)))
            return cursor

    def rows(self, text: str, values: Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
        cursor = self.execute(text, values)
        with self.waiting():
            return list(map(tuple, cursor.fetchall()))

    def restart(self) -> None:
        """Begin a new read-only transaction, as a failed statement spoils the last in some."""
        if self.database.kind in ("postgresql", "duckdb"):
            for statement in ["ROLLBACK", *self.driver.opening(writes=False)]:
                self.execute(statement)

    def _patiently(self, attempt: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return attempt()
            except self.driver.module.Error as error:
                if not self.driver.busy(error):
                    raise
                if time.monotonic() > deadline:
                    kept = f"another program has kept it locked for {LOCK_SECONDS} seconds"
                    opening = f"cannot use {self.database.shown}, as {kept}"
                    raise self._failure(error, opening, lost=True) from error
            self.database.run.stopping.sleep(0.1)

    def _failure(self, error: Exception, opening: str, *, lost: bool) -> DatabaseError:
        said = " ".join(self.database.run.masked(self.driver.cause(error)).split())
        said = said if len(said) <= _LONGEST_CAUSE else said[:_LONGEST_CAUSE] + "..."
        failure = DatabaseError(f"{opening}: {said}" if said else opening)
        failure.said, failure.lost, failure.absent = said, lost, self.driver.absent(error)
        return failure
