"""The one transaction in which a flow writes to a database, however many sinks it has there."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field

from rowmill.connectors.databases.addresses import Database, name_parts
from rowmill.connectors.databases.connecting import DatabaseError, Session, checking
from rowmill.connectors.databases.storing import BulkStore, Store
from rowmill.connectors.databases.targets import Table
from rowmill.model.context import Memo
from rowmill.model.errors import Absent, RunError, unknown
from rowmill.model.query import StepContext


@dataclass(frozen=True)
class Design:
    """A table to make if it is not there."""

    columns: Mapping[str, str]
    """Their DuckDB types."""
    key: Sequence[str] = ()
    unique: Sequence[str] = ()


@dataclass
class _Work:
    """What is to be done before the next rows are loaded."""

    create: list[tuple[Table, Design]] = field(default_factory=list)
    empty: list[Table] = field(default_factory=list)


class Transaction:
    def __init__(self, database: Database, plan: object) -> None:
        self.database, self.plan, self.store = database, plan, store_of(database)
        self.sinks = 0
        self._tables: dict[str, Table] = {}
        self._work = _Work()
        self._to_drop: list[Table] = []
        self._open = False
        self.reshapes = False
        """Whether the flow has statements that may make or alter tables."""

    @property
    def is_open(self) -> bool:
        return self._open

    def reading(self) -> AbstractContextManager[Session]:
        """A session that sees what the flow has written so far."""
        return nullcontext(self.store.session) if self._open else Session(self.database)

    @classmethod
    def of(cls, database: Database, context: StepContext) -> "Transaction":
        login = database.user, repr(sorted({**database.query, **database.options}.items()))
        key = database.file or (database.identity, *login, database.local_time)
        return cls.current(key, context, lambda: cls(database, context.operations))

    @staticmethod
    def current(
        key: Hashable, context: StepContext, make: Callable[[], "Transaction"]
    ) -> "Transaction":
        """Each plan has its own, so that a run which starts again leaves nothing of the last."""
        current = context.run.memo.get("transactions", dict[Hashable, Transaction])
        if key in current and current[key].plan is not context.operations:
            current.pop(key).close()
        if key not in current:
            current[key] = make()
            context.run.closing.callback(current[key].close)
        return current[key]

    @staticmethod
    def any_reshapes(context: StepContext) -> bool:
        """Any of them, as another connection may lead to the same tables."""
        current = context.run.memo.get("transactions", dict[Hashable, Transaction])
        return any(each.reshapes for each in current.values())

    def table(self, name: str, design: Design | None, advice: str = "") -> Table:
        """The table as it is, or as it will be made."""
        known = self.database.table(name)
        is_live = self.reshapes and self._open
        if known not in self._tables:
            memo = Memo() if is_live else self.database.run.memo
            found, others = memo.get((self.database, name), lambda: self._describe(name))
            if not (found or design):
                cause = f"{self.database.shown} has {unknown('table', name, others)}"
                raise Absent(cause if "did you mean" in cause else cause + advice)
            self._tables[known] = found or self._plan(name, design)
        return self._tables[known]

    def _describe(self, name: str) -> tuple[Table | None, list[str]]:
        """The table, or else the names of those that there are."""
        if (file := self.database.file) and not file.exists():
            if not file.parent.is_dir():
                raise Absent(f"no such folder: {file.parent}")
            return None, []
        store, place = store_of(self.database), name_parts(name)[:-1]
        with checking(), self.reading() as store.session:
            if found := store.describe(name):
                return found, []
            others = store.table_names(place[-1] if place else None)
            return None, [".".join([*place, other]) for other in others]

    def _plan(self, name: str, design: Design | None) -> Table:
        assert design
        for each in (*name_parts(name), *design.columns):
            self.store.check_name(each)
        sizes = {name: len(key) for key in (design.unique, design.key) for name in key}
        columns = [
            self.store.target(column, self.store.declared(kind, sizes.get(column, 0)))
            for column, kind in design.columns.items()
        ]
        table = Table(name, self.database.table(name), columns, design.key)
        self._work.create.append((table, design))
        return table

    def empty_first(self, table: Table) -> None:
        self._work.empty.append(table)

    def open(self) -> None:
        """Begin, and make and empty the tables of all the sinks."""
        self._start()
        work, self._work = self._work, _Work()
        for table, design in work.create:
            self._create(table, design)
        for table in reversed(work.empty):  # Children come after their parents in a flow.
            for follower in self.store.followers(table):
                if self.store.session.rows(f"SELECT 1 FROM {follower} LIMIT 1"):
                    raise RunError(
                        f"emptying {table.shown} would also change {follower}, which refers to "
                        "it; empty that too, or upsert"
                    )
            self.store.empty(table, read=self._is_read())

    def _start(self) -> None:
        if not self._open:
            self._begin()
            self._open = True

    def _begin(self) -> None:
        self.store.session, self._open = Session(self.database, writes=True), True
        self.store.begin(read=self._is_read())

    def _commit(self) -> None:
        commit(self.store.session)
        self.store.session.close()

    def _undo(self) -> None:
        self.store.session.close()

    def _is_read(self) -> bool:
        """One server has many addresses, so any of its kind may be this one."""
        read = self.database.run.memo.get("databases read", list[Database])
        return (self.database.kind, self.database.file) in {(each.kind, each.file) for each in read}

    def _create(self, table: Table, design: Design) -> None:
        keys = {"PRIMARY KEY": design.key, "UNIQUE": design.unique}
        parts = [
            self.store.definition(column, required=column.name in (*design.key, *design.unique))
            for column in table.columns
        ]
        parts += [f"{kind} ({self.store.names(key)})" for kind, key in keys.items() if key]
        unless = "IF NOT EXISTS " if isinstance(self.store, BulkStore) else ""
        statement = f"CREATE TABLE {unless}{table.sql} ({', '.join(parts)})"
        if self.store.undoes_create:
            self.store.session.execute(statement)
            return
        with Session(self.database, writes=True) as aside:  # It would commit the transaction.
            aside.execute(statement)
        self._to_drop.append(table)

    def prepare(self) -> None:
        if self._open:
            self.store.prepare()

    def commit(self) -> None:
        if not self._open:
            return
        self._commit()
        self._open = False
        self._to_drop.clear()

    def close(self) -> None:
        """Undo whatever is not committed."""
        if self._open:
            self._open = False
            self._undo()
        while self._to_drop:
            table = self._to_drop.pop().sql
            with (
                suppress(DatabaseError),
                Session(self.database.unstoppable(), writes=True) as aside,
            ):
                if aside.rows(f"SELECT count(*) FROM {table}") == [(0,)]:
                    aside.execute(f"DROP TABLE {table}")


def commit(session: Session) -> None:
    """No stop interrupts this, as nobody could then tell whether it had happened."""
    session.database = session.database.unstoppable()
    try:
        with session.waiting():
            session.raw.commit()
    except DatabaseError as error:
        if error.lost:
            raise RunError(f"{error.cause}; it may or may not have committed") from error
        raise


def store_of(database: Database) -> Store:
    from rowmill.connectors.databases import to_duckdb, to_mysql, to_postgres, to_sqlite

    known = {
        "postgresql": to_postgres.ToPostgres,
        "mysql": to_mysql.ToMySql,
        "sqlite": to_sqlite.ToSqlite,
        "duckdb": to_duckdb.ToDuckDb,
    }
    return known.get(database.kind, Store)(database)
