"""Rows into a table of a database."""

from dataclasses import KW_ONLY
from typing import Literal

from pydantic import Field

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.changes import Change, Mode
from rowmill.connectors.databases.fitting import fitted
from rowmill.connectors.databases.loading import NUMBER, Committer, in_turn, loaded
from rowmill.connectors.databases.matching import Matcher
from rowmill.connectors.databases.targets import Table
from rowmill.connectors.databases.transactions import Design, Transaction
from rowmill.model import schema, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError
from rowmill.model.operations import Test
from rowmill.model.options import Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Sink, step, write_with


@step
class WriteDatabase(Sink):
    """Insert, upsert, update or delete rows in a table, and pass on those that the database took.

    Nothing shows until the whole flow has ended well. A row is rejected if the database refuses
    it, or would change one of its values.

    >>> shop = "sqlite:///shop.db"
    >>> prices = WriteDatabase(shop, "prices", mode="upsert", key="item", create=True)
    >>> _ = run(Rows(item=["nuts", "figs", "nuts"], price=[4, 9, 5]) >> prices)
    >>> show(ReadDatabase(shop, table="prices"))
    item  price
    nuts  5
    figs  9
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    table: str
    """Its name, such as `orders` or `sales.orders`."""
    _: KW_ONLY
    mode: Mode = "insert"
    """`upsert` updates the rows that have a row's key, or inserts it if there are none."""
    key: Names | None = None
    """The columns that find a row. By default the table's primary key; of a new table, that key."""
    columns: Names | None = None
    """The columns to write, besides the key. By default all."""
    insert_only: Names = Field(default_factory=list)
    """Columns that an upsert leaves as they are in a row that exists, such as `created_at`."""
    missing: Literal["keep", "drop", "reject"] | None = None
    """What becomes of a row that finds nothing. An update rejects it, and a delete keeps it."""
    create: bool = False
    """Make the table from the rows' types, if it is not there."""
    truncate: bool = False
    """Remove the table's rows first, in the same transaction."""

    def validate(self) -> None:
        adds = self.mode in ("insert", "upsert")
        wrong = {
            "create": self.create and not adds,
            "truncate": self.truncate and not adds,
            "missing": self.missing and adds,
            "insert_only": self.insert_only and self.mode != "upsert",
            "columns": self.columns and self.mode == "delete",
        }
        for option in filter(wrong.get, wrong):
            raise CheckError(f"`{option}` does not go with the mode {self.mode}")
        if self.key and self.mode == "insert" and not self.create:
            raise CheckError("an insert looks for no key; give `mode` as upsert, update or delete")

    def query(self, rows: Query) -> Ports:
        transaction = Transaction.of(Database.of_step(self.connection, rows.context), rows.context)
        table = self._table(rows, transaction)
        if self.truncate:
            transaction.empty_first(table)
        keys = self._keys(rows, table)
        advice = "; leave it out with `columns`"
        targets = {name: table.column(name, advice) for name in self._written(rows, keys)}
        kept = [*keys, *map(rows.column, each(self.insert_only))]
        if self.mode == "update" and targets.keys() <= set(keys):
            raise CheckError("an update needs a column besides the key")

        rows, values = fitted(in_turn(rows, transaction), transaction.store, targets, keys)
        matcher = Matcher(
            transaction.store,
            table,
            {values[name]: target for name, target in targets.items()},
            [values[name] for name in keys],
            f"rowmill_rows_{transaction.sinks}",
        )
        updated = [values[name] for name in targets if name not in kept]
        rows = loaded(rows, transaction, Change(matcher, self.mode, updated))
        if self.mode in ("insert", "upsert"):
            write_with(Committer(transaction), rows, [])
            return rows
        return self._found(rows, keys, transaction)

    def write(self, rows: Query) -> None:
        self.query(rows)

    def _written(self, rows: Query, keys: list[str]) -> list[str]:
        if self.mode == "delete":
            return keys
        chosen = map(rows.column, each(self.columns)) if self.columns else rows.columns
        wanted = {*keys, *chosen}
        if not wanted:
            raise CheckError("the rows have no columns to write")
        return [name for name in rows.columns if name in wanted]

    def _table(self, rows: Query, transaction: Transaction) -> Table:
        keys = [rows.column(name) for name in each(self.key or [])]
        design = Design({name: rows.types[name] for name in self._written(rows, keys)}, keys)
        advice = "; to make it, set `create`" if self.mode in ("insert", "upsert") else ""
        return transaction.table(self.table, design if self.create else None, advice)

    def _keys(self, rows: Query, table: Table) -> list[str]:
        if self.key or self.mode == "insert":
            return [rows.column(name) for name in each(self.key or [])]
        if not table.key:
            raise CheckError(f"the table {table.shown} has no primary key; give `key`")
        for name in table.key:
            if not schema.find(name, rows.columns):
                raise CheckError(
                    f"the rows lack {name}, which is in the primary key of {table.shown}; "
                    "give `key`"
                )
        return [rows.column(name) for name in table.key]

    def _found(self, rows: Query, keys: list[str], transaction: Transaction) -> Query:
        missing = self.missing or ("reject" if self.mode == "update" else "keep")
        if missing == "reject":
            absent = sql.literal(f"{self.table} has no row with ")
            about = sql.described({name: name for name in keys})
            rows = rows.reject(f"CASE WHEN {NUMBER} = 1 THEN {absent} || {about} END")
        found = rows.keep(NUMBER, Test.NULL)
        write_with(Committer(transaction), found, [])
        return rows if missing == "keep" else found
