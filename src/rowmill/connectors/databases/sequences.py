"""Numbers from a sequence of a database."""

from typing import ClassVar

import numpy as np
import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.transactions import commit
from rowmill.model import batches, schema, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Scope
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step

_QUERIES = {
    "postgresql": "SELECT nextval({text}) FROM generate_series(1, {count})",
    "duckdb": "SELECT nextval({text}) FROM generate_series(1, {count})",
    "mysql": "SELECT NEXT VALUE FOR {name}",
    "mssql": "SELECT NEXT VALUE FOR {name}",
    "oracle": "SELECT {name}.NEXTVAL FROM dual",
}
"""Each gives at least one number, and at most `count`."""


@step
class NextValue(Transform):
    """Number the rows from a sequence of a database. A preview draws none, and shows nulls.

    >>> import duckdb
    >>> duckdb.connect("shop.duckdb").execute("create sequence ids start 7").close()
    >>> numbered = Rows(item=["nuts"]) >> NextValue("duckdb:///shop.duckdb", "ids", "id")
    >>> _ = run(numbered >> WriteCsv("items.csv"))
    >>> show(ReadCsv("items.csv"))
    item  id
    nuts  7
    """

    repeatable: ClassVar[bool] = False

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    sequence: str
    """Its name as in SQL, such as `order_ids` or `sales."Order ids"`."""
    into: str
    """The column for the numbers."""

    def query(self, rows: Query) -> Ports:
        database = Database.of_step(self.connection, rows.context)
        if database.kind not in _QUERIES:
            raise CheckError(f"{database.shown} is {database.kind}, which has no sequences")
        held, name = rows.context.hidden("number"), database.table(database.folded(self.sequence))
        if not rows.context.writes:
            return rows.compute({self.into: "CAST(NULL AS BIGINT)"})
        rows = rows.apply(_Drawing(database, name, held), adds={held: schema.INTEGER})
        return rows.compute({self.into: held})


class _Drawing(Processor):
    """It has a connection of its own, as a number that is drawn is never given back."""

    scope = Scope.STREAM

    def __init__(self, database: Database, name: str, column: str) -> None:
        self.database, self.name, self.column = database, name, column

    def process(self, batch: pa.Table) -> pa.Table:
        numbers: list[int] = []
        names = {"name": self.name, "text": sql.literal(self.name)}
        with Session(self.database, writes=True) as session:
            while lacking := len(batch) - len(numbers):
                query = _QUERIES[self.database.kind].format(**names, count=lacking)
                numbers += [int(number) for (number,) in session.rows(query)]
            commit(session)
        return batch.append_column(self.column, batches.integers(np.array(numbers)))
