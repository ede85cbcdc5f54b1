"""Where the numbers of new rows come from."""

from dataclasses import KW_ONLY, dataclass

from rowmill.connectors.databases.storing import Store
from rowmill.connectors.databases.table_sink import TableSink
from rowmill.connectors.databases.targets import Table, Target

_NEXT = {
    "postgresql": "SELECT nextval($name)",
    "duckdb": "SELECT nextval('{}')",
    "oracle": "SELECT {}.nextval FROM dual",
}


class NumberingSink(TableSink):
    table: str
    """Its name, such as `customers` or `warehouse.customers`."""
    _: KW_ONLY
    numbering: str | None = None
    """`highest` counts on from the table's highest surrogate key. Any other name is a sequence."""
    into: str | None = None
    """What the rows' new column with that key is called. By default as in the table."""


@dataclass(frozen=True)
class Surrogates:
    store: Store
    table: Table
    column: Target
    numbering: str | None

    @property
    def is_automatic(self) -> bool:
        """Whether the database numbers a row as it is inserted."""
        return self.column.automatic and not self.numbering

    @property
    def sql(self) -> str:
        return self.store.database.quoted(self.column.name)

    def next(self, count: int) -> list[int]:
        """Numbers for rows that will be inserted before any more are asked for."""
        session, database = self.store.session, self.store.database
        if self.numbering in (None, "highest"):
            ((last,),) = session.rows(f"SELECT max({self.sql}) FROM {self.table.sql}")
            first = max(int(last or 0), 0) + 1
            return list(range(first, first + count))
        name = database.table(database.folded(self.numbering or ""))
        query = _NEXT.get(database.kind, "SELECT NEXT VALUE FOR {}").format(name)
        return [int(session.rows(query, {"name": name})[0][0]) for _ in range(count)]

    def reserve(self, number: int, version: Target | None) -> None:
        """See that the table has a row with this number, for what is unknown."""
        session = self.store.session
        if not session.rows(f"SELECT 1 FROM {self.table.sql} WHERE {self.sql} = {number}"):
            values = {self.column.name: number} | ({version.name: 1} if version else {})
            names, numbers = self.store.names(list(values)), ", ".join(map(str, values.values()))
            session.execute(f"INSERT INTO {self.table.sql} ({names}) VALUES ({numbers})")
