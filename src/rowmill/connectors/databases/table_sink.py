"""What the steps that write rows to a table share."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.fitting import fitted
from rowmill.connectors.databases.matching import Matcher
from rowmill.connectors.databases.targets import Table, Target
from rowmill.connectors.databases.transactions import Design, Transaction
from rowmill.connectors.databases.turns import After, once_done, transaction_of
from rowmill.model import schema, session, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError
from rowmill.model.query import Query
from rowmill.model.step import Sink


class DatabaseSink(Sink):
    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    _: KW_ONLY
    after: After | None = None
    """Steps that must be done first, such as one whose statements make the table."""
    transaction: str | None = None
    """One that the job has begun, which is then left for it to commit."""

    @property
    def adds_columns(self) -> bool:
        """Whether the rows go on with what only the writing can tell."""
        return True

    def write(self, rows: Query) -> None:
        self.query(rows)

    def _transaction(self, rows: Query) -> Transaction:
        transaction = transaction_of(self.connection, self.transaction, rows.context)
        return once_done(self.after, transaction, rows.context)


class TableSink(DatabaseSink):
    _: KW_ONLY
    strict: bool = True
    """False does as plain SQL would: values are rounded to fit, and a null key finds nothing."""

    def _table(
        self, transaction: Transaction, name: str, design: Design | None = None, advice: str = ""
    ) -> Table:
        name = name if self.strict else transaction.database.folded(name)
        return transaction.table(name, design, advice)

    def _matcher(
        self,
        rows: Query,
        transaction: Transaction,
        table: Table,
        targets: Mapping[str, Target],
        keys: Collection[str],
    ) -> tuple[Query, Matcher, dict[str, str]]:
        """Also gives the column in which each of the `targets` is sent."""
        rows, sent = fitted(rows, transaction.store, targets, keys, strict=self.strict)
        columns = {sent[name]: target for name, target in targets.items()}
        held = f"rowmill_rows_{transaction.sinks}"
        return rows, Matcher(transaction.store, table, columns, [sent[k] for k in keys], held), sent


def with_new(rows: Query, name: str | None, value: str) -> Query:
    """The rows with a column that an option asks for, if it does."""
    if name and schema.find(name, rows.columns):
        raise CheckError(f"the rows have a column {name!r} already")
    return rows.compute({name: value}) if name else rows


def started(rows: Query, column: Target, database: Database) -> str:
    """SQL for the second in which the run started."""
    now = rows.context.run.memo.get("now", lambda: datetime.now(UTC).replace(microsecond=0))
    zone = ZoneInfo(session.own_zone()) if database.local_time else UTC
    return moment_for(now.astimezone(zone), column)


def moment_for(moment: datetime, column: Target) -> str:
    """SQL for a moment on its own clock, as exactly as the column keeps it."""
    if column.kind == schema.DATE:
        return sql.literal(moment.date())
    return sql.literal(moment if column.kind == schema.TIMESTAMPTZ else moment.replace(tzinfo=None))
