"""A transaction that outlasts a task. Each task's work in it lies within a savepoint."""

import threading
from contextlib import AbstractContextManager, nullcontext

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.transactions import Transaction, commit, store_of
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Operation, Turn, Write
from rowmill.model.query import StepContext

_SAVEPOINT = "rowmill_task"


class Held:
    """One session, from a job's `begin` until it is closed or the job ends."""

    def __init__(self, name: str, database: Database) -> None:
        if database.kind in ("duckdb", "snowflake"):
            raise CheckError(f"{database.shown} has no savepoints, which such a transaction needs")
        self.name, self.database, self.store = name, database.unstoppable(), store_of(database)
        self.session = self.store.session = Session(self.database, writes=True)
        self.is_open = True
        self.is_used = False
        """Whether its session may see anything that another would not."""
        self.has_changes = False
        self.has_lost = False
        """Whether the work of a task that ended well has been undone."""
        self._is_spoiled = False
        self._turn = threading.Lock()

    @classmethod
    def named(cls, name: str, run: RunContext) -> "Held":
        """For one task, which has it to itself until it ends."""
        if not (held := cls.found(name, run)):
            raise RunError(f"the transaction {name} is not open; the task `begin` opens one")
        return held

    @classmethod
    def found(cls, name: str, run: RunContext) -> "Held | None":
        held: Held | None = (run.held or {}).get(name)
        return run.memo.get(held, lambda: held._awaited(run)) if held and held.is_open else None

    def _awaited(self, run: RunContext) -> "Held":
        while not self._turn.acquire(timeout=0.1):
            run.stopping.check()
        run.closing.callback(self._turn.release)
        return self

    def enter(self, database: Database) -> None:
        """Start a task's work, which stops as that task's `database` does."""
        self._refuse_if_spoiled()
        if not self.has_changes:
            self.store.begin(read=True)
        self.session.execute(self.store.savepoint_statements(_SAVEPOINT)[0])
        self.session.database = database

    def keep(self) -> None:
        self.session.database = self.database
        self.is_used = self.has_changes = True
        if releasing := self.store.savepoint_statements(_SAVEPOINT)[2]:
            try:
                self.session.execute(releasing)
            except DatabaseError as error:
                if error.lost or self.store.undoes_create:
                    raise

    def undo(self, *, reshaped: bool) -> None:
        """If the task has `reshaped` tables, the database may have committed by itself."""
        self.session.database = self.database
        if not self.has_changes:
            self.rollback()
            return
        try:
            for statement in filter(None, self.store.savepoint_statements(_SAVEPOINT)[1:]):
                self.session.execute(statement)
        except DatabaseError as error:
            if reshaped and not (error.lost or self.store.undoes_create):
                self.has_changes = False
            self._is_spoiled = self.has_changes
            self.rollback(heals=False)

    def commit(self) -> None:
        self._refuse_if_spoiled()
        had_lost, self.has_lost = self.has_lost, self.has_lost or self.has_changes
        self.has_changes = False
        commit(self.session)
        self.has_lost = had_lost

    def rollback(self, *, heals: bool = True) -> None:
        self.has_lost |= self.has_changes
        self.has_changes = False
        self._is_spoiled &= not heals
        try:
            with self.session.waiting():
                self.session.raw.rollback()
        except DatabaseError:
            self.session.close()  # As in the middle of a result. This undoes it all the same.
            self._is_spoiled = True

    def close(self, run: RunContext) -> None:
        if self.has_changes:
            run.say("", f"warning: nothing committed {self.name}, so its changes are undone")
        self.has_lost |= self.has_changes
        self.is_open = self.has_changes = False
        self.session.close()

    def _refuse_if_spoiled(self) -> None:
        if self._is_spoiled:
            raise RunError(f"an earlier failure has undone all of the transaction {self.name}")


class Share(Transaction):
    """What one flow does within a held transaction."""

    def __init__(self, held: Held, database: Database, plan: list[Operation]) -> None:
        super().__init__(database, plan)
        self.held, self._operations = held, plan
        self.store.session = held.session

    @classmethod
    def within(cls, held: Held, context: StepContext) -> Transaction:
        database = held.database.in_run(context.run)
        return cls.current(held, context, lambda: cls(held, database, context.operations))

    def reading(self) -> AbstractContextManager[Session]:
        self._start()
        return nullcontext(self.held.session)

    def _begin(self) -> None:
        self.held.enter(self.database)

    def prepare(self) -> None:
        writers = (each.writer for each in self._operations if isinstance(each, Write))
        if any(each.turn is Turn.CURSORS for each in writers):
            raise RunError(f"a cursor would move on though {self.held.name} may yet be undone")

    def _commit(self) -> None:
        self.held.keep()

    def _undo(self) -> None:
        self.held.undo(reshaped=self.reshapes)
