"""The tasks that begin and end a transaction which other tasks share."""

from dataclasses import KW_ONLY
from typing import ClassVar

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.holding import Held
from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model.connections import Connects


@task
class Begin(Task):
    """Connect to a database, for the steps and tasks that name this `transaction`.

    What they change shows only after `commit`, and is undone if the job ends before that.

    >>> shop = "sqlite:///shop.db"
    >>> make = tasks.Sql(shop, "create table t (n); insert into t values (1)", transaction="load")
    >>> _ = run(tasks.Begin(shop, "load") >> make >> tasks.Commit("load"))
    >>> show(ReadDatabase(shop, table="t"))
    n
    1
    """

    bars_resuming: ClassVar[bool] = True
    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    transaction: str
    """Its name, which the jobs within this one and around it know too."""
    _: KW_ONLY
    join: bool = False
    """Go on with one of that name that is open, in place of undoing and closing it."""

    def check(self, context: TaskContext) -> None:
        if not self.join:
            Database.of(self.connection, context.run, context.variables)

    def run(self, context: TaskContext) -> None:
        name, run = self.transaction, context.run
        if earlier := Held.found(name, run):
            if self.join:
                return
            earlier.close(run)
        held = Held(name, Database.of(self.connection, run, context.variables))
        assert run.held is not None
        held.has_lost = name in run.held and run.held[name].has_lost
        run.held[name] = held


class _Ending(Task):
    transaction: str
    """The name that `begin` gave it. If none of that name is open, nothing happens."""
    _: KW_ONLY
    close: bool = True
    """False keeps the connection, so that later tasks start another transaction on it."""

    def run(self, context: TaskContext) -> None:
        if held := Held.found(self.transaction, context.run):
            self.end(held)
            if self.close:
                held.close(context.run)

    def end(self, held: Held) -> None:
        raise NotImplementedError


@task
class Commit(_Ending):
    """Commit what tasks have done in the transaction that `begin` opened.

    >>> shop = "sqlite:///shop.db"
    >>> make = tasks.Sql(shop, "create table t as select 1 as n", transaction="load")
    >>> _ = run(tasks.Begin(shop, "load") >> make >> tasks.Commit("load"))
    >>> show(ReadDatabase(shop, table="t"))
    n
    1
    """

    def end(self, held: Held) -> None:
        held.commit()


@task
class Rollback(_Ending):
    """Undo what tasks have done in the transaction that `begin` opened.

    >>> shop = "sqlite:///shop.db"
    >>> _ = run(Rows(n=[1]) >> WriteDatabase(shop, "t", create=True))
    >>> empty = tasks.Sql(shop, "delete from t", transaction="load")
    >>> _ = run(tasks.Begin(shop, "load") >> empty >> tasks.Rollback("load"))
    >>> show(ReadDatabase(shop, table="t"))
    n
    1
    """

    def end(self, held: Held) -> None:
        held.rollback()
