"""Whether the table or the column that a row names is in a database."""

from dataclasses import KW_ONLY

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.transactions import Transaction
from rowmill.connectors.databases.turns import After, lent_after
from rowmill.model import batches, schema
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step


@step
class ExistsInDatabase(Transform):
    """Add a column that tells whether a database has the table, or its column, that a row names.

    >>> shop = "sqlite:///shop.db"
    >>> _ = run(Rows(item=["nuts"]) >> WriteDatabase(shop, "prices", create=True))
    >>> show(Rows(name=["prices", "orders"]) >> ExistsInDatabase(shop, "name"))
    name    found
    prices  true
    orders  false
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    table: Expression
    """An expression for the name of a table or a view, as SQL would spell it."""
    _: KW_ONLY
    column: Expression | None = None
    """An expression for the name of one of its columns."""
    into: str = "found"
    """The new column."""
    after: After | None = None
    """Steps that must be done first. The step then sees the tables that the flow has made."""

    def query(self, rows: Query) -> Ports:
        schema.ensure_distinct([*rows.columns, self.into])
        database = Database.of_step(self.connection, rows.context)
        lent, names = lent_after(self.after, database, rows.context), []
        rows = rows.gather("FROM input_1") if lent else rows
        for text in filter(None, [self.table, self.column]):
            rows, name = rows.hold(text)
            names.append(name)
        prober = _Prober(database, lent, names, self.into)
        return rows.apply(prober, names, {self.into: schema.BOOLEAN})


class _Prober(Processor):
    scope = Scope.STREAM

    def __init__(
        self, database: Database, lent: Transaction | None, names: list[str], found: str
    ) -> None:
        self.database, self.lent, self.names, self.found = database, lent, names, found

    def process(self, batch: pa.Table) -> pa.Table:
        tables, *columns = (batch[name].cast(pa.string()).to_pylist() for name in self.names)
        with self.lent.reading() if self.lent else Session(self.database) as session:
            known = {table: self._columns(session, table) for table in set(tables)}
        found = [
            bool(schema.find(column[0] or "", known[table]) if column else known[table])
            for table, *column in zip(tables, *columns, strict=True)
        ]
        return batches.put(batch, {self.found: pa.array(found, pa.bool_())})

    def _columns(self, session: Session, name: str | None) -> list[str]:
        try:
            table = self.database.table(self.database.folded(name or ""))
        except CheckError:
            return []
        # In PostgreSQL, a query that fails would spoil the transaction.
        asks_first = self.database.kind == "postgresql"
        if asks_first and session.rows("SELECT to_regclass($name)", {"name": table}) == [(None,)]:
            return []
        try:
            cursor = session.execute(f"SELECT * FROM {table} WHERE 1 = 0")
        except DatabaseError as error:
            if not error.absent:
                raise
            return []
        return [each[0] for each in cursor.description]
