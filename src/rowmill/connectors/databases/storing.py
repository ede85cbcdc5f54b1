"""How rows are put into a database. This class serves any that SQLAlchemy knows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database, name_parts
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.targets import Table, Target, target
from rowmill.model import conversion, schema
from rowmill.model.errors import CheckError, RunError
from rowmill.model.schema import HIDDEN, TEXT

PLACE = HIDDEN + "place"
"""The column with a row's place in its batch."""
Columns = Mapping[str, Target]
"""Columns of a batch, each with the column of the table that it is for."""

_KINDS = {
    r"(tiny|small|big)?int(eger)?": schema.INTEGER,
    r"bit|boolean": schema.BOOLEAN,
    r"real|binary_float": "FLOAT",
    r"float|double( precision)?|binary_double": schema.FLOAT,
    r"date": schema.DATE,
    r"time": schema.TIME,
    r"datetimeoffset|timestamp with (local )?time zone": schema.TIMESTAMPTZ,
    r"(small)?datetime2?|timestamp( without time zone)?": schema.TIMESTAMP,
    r"n?(var)?char2?\b.*|n?text\b.*|n?clob": TEXT,
    r"blob|raw|image|(var)?binary": "BLOB",
}
_ORACLE = {
    TEXT: "VARCHAR2(4000)",
    schema.INTEGER: "NUMBER(19)",
    schema.BOOLEAN: "NUMBER(1)",
    schema.FLOAT: "BINARY_DOUBLE",
    schema.TIME: "VARCHAR2(15)",
    schema.JSON: "CLOB",
}
_SQL_SERVER = {
    TEXT: "NVARCHAR(max)",
    schema.BOOLEAN: "BIT",
    schema.FLOAT: "FLOAT",
    schema.TIMESTAMP: "DATETIME2",
    schema.TIMESTAMPTZ: "DATETIMEOFFSET",
    "BLOB": "VARBINARY(max)",
    schema.JSON: "NVARCHAR(max)",
}


class Refused(Exception):
    """The database refused a row, in these words, and nothing has changed."""


def portable(kind: str) -> str:
    """The nearest of the few types that every database has a column for."""
    if kind in ("UBIGINT", "HUGEINT", "UHUGEINT"):
        return f"DECIMAL({20 if kind == 'UBIGINT' else 38},0)"
    if schema.is_integer(kind):
        return schema.INTEGER
    if schema.is_float(kind):
        return schema.FLOAT
    if schema.is_nested(kind):
        return schema.JSON
    if kind.startswith(schema.TIMESTAMP):
        return schema.TIMESTAMPTZ if schema.family(kind) == "instant" else schema.TIMESTAMP
    plain = (schema.BOOLEAN, schema.DATE, schema.TIME, schema.JSON, "BLOB")
    return kind if kind in plain or schema.is_number(kind) else TEXT


class Store:
    few: ClassVar[float] = float("inf")
    """Up to this many rows are found by a statement each, and more through a temporary table."""
    refuses_overflow: ClassVar[bool] = True
    """Whether the database itself refuses a number that is too large for its column."""
    session: Session

    def __init__(self, database: Database) -> None:
        self.database = database

    # Tables

    def describe(self, name: str) -> Table | None:
        from sqlalchemy.exc import NoSuchTableError

        *place, last = name_parts(name)
        inspector, within = self._inspector(), ".".join(place) or None
        try:
            found = inspector.get_columns(last, within)
        except NoSuchTableError:
            return None
        columns = [
            self.target(
                each["name"],
                each["type"].compile(inspector.dialect),
                automatic=bool(each.get("default") or each.get("identity")),
            )
            for each in found
        ]
        key = inspector.get_pk_constraint(last, within)["constrained_columns"]
        return Table(name, self.database.table(name), columns, key)

    def table_names(self, within: str | None) -> list[str]:
        return list(self._inspector().get_table_names(within))

    def _inspector(self) -> Any:
        import sqlalchemy

        engine = sqlalchemy.create_engine(
            self.session.driver.url(),
            creator=lambda: self.session.raw,
            poolclass=sqlalchemy.StaticPool,
        )
        return sqlalchemy.inspect(engine)

    def target(self, name: str, declared: str, *, automatic: bool = False) -> Target:
        if (self.database.kind, declared) == ("oracle", "DATE"):
            return Target(name, declared, schema.TIMESTAMP, 0, automatic=automatic)
        seconds = {"DATETIME": 2, "SMALLDATETIME": 0}.get(declared, 6)
        return target(name, declared, _KINDS, automatic=automatic, seconds=seconds)

    def in_its_time(self, column: Target) -> Target:
        """In a session that keeps local time, a column with a zone takes plain timestamps."""
        is_shifted = self.database.local_time and column.kind == schema.TIMESTAMPTZ
        return replace(column, kind=schema.TIMESTAMP) if is_shifted else column

    def declared(self, kind: str, keys: int) -> str:
        """The type of a new column. If it is part of a key, `keys` is how many parts that has."""
        kind, oracle = portable(kind), self.database.kind == "oracle"
        if keys and kind == TEXT:
            return f"{'VARCHAR2' if oracle else 'NVARCHAR'}({min(255, 450 // keys)})"
        return (_ORACLE if oracle else _SQL_SERVER).get(kind, kind)

    def check_name(self, name: str) -> None:
        """Raise for the name of a new table or column that the database would change."""
        if "\0" in name:
            raise CheckError(f"a database takes no name with a NUL character: {name!r}")

    def definition(self, column: Target, *, required: bool) -> str:
        return f"{self.database.quoted(column.name)} {column.declared}{' NOT NULL' * required}"

    @property
    def undoes_create(self) -> bool:
        return self.database.kind not in ("oracle", "mysql")

    def empty(self, table: Table, *, read: bool) -> None:
        """Remove every row. `read` is whether the flow may also be reading the table."""
        self.session.execute(f"DELETE FROM {table.sql}")

    def followers(self, table: Table) -> list[str]:
        """Other tables, as SQL, whose rows change when the rows that they refer to go."""
        return []

    # The transaction

    def begin(self, *, read: bool) -> None:
        """`read` is whether the flow may also be reading the database."""

    def prepare(self) -> None:
        """Find out what would fail the commit."""

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """If the database refuses a row within this, all that was done within it is undone."""
        saving, undoing, releasing = self.savepoint_statements()
        self.session.execute(saving)
        try:
            yield
        except DatabaseError as error:
            if error.lost or not self.is_refusal(error.__cause__):
                raise
            for statement in filter(None, (undoing, releasing)):
                self.session.execute(statement)
            raise Refused(error.said) from error
        if releasing:
            self.session.execute(releasing)

    def savepoint_statements(self, name: str = "rowmill") -> tuple[str, str, str | None]:
        if self.database.kind == "snowflake":  # It has none, and undoes a failed statement alone.
            return "SELECT 1", "SELECT 1", None
        if self.database.kind == "mssql":
            saving = f"IF @@TRANCOUNT = 0 BEGIN TRANSACTION; SAVE TRANSACTION {name}"
            return saving, f"ROLLBACK TRANSACTION {name}", None
        releasing = None if self.database.kind == "oracle" else f"RELEASE SAVEPOINT {name}"
        return f"SAVEPOINT {name}", f"ROLLBACK TO SAVEPOINT {name}", releasing

    def is_refusal(self, error: Any) -> bool:
        """Whether the driver's error is about a row, so that other rows may still load."""
        module = self.session.driver.module
        too_large = str(error).startswith(("ORA-12899", "ORA-01438"))
        return too_large or isinstance(error, module.IntegrityError | module.DataError)

    # Values

    def faults(self, value: str, kind: str, column: Target) -> Iterator[tuple[str, str]]:
        """SQL that is true for a value that this database would change, and what to say of it."""
        if schema.is_float(kind):
            yield f"NOT isfinite({value})", f"does not fit {column.declared}"
        if kind == schema.DATE or kind.startswith(schema.TIMESTAMP):
            within = f"coalesce(year({value}) BETWEEN 1 AND 9999, {value} IS NULL)"
            yield f"NOT {within}", "is not in the years 1 to 9999"

    def sent(self, value: str, kind: str, column: Target) -> str:
        """SQL for a value in a form that the driver takes."""
        native = portable(kind) not in (TEXT, schema.JSON)
        return value if native else conversion.to_text(value, kind)

    def cells(self, values: pa.ChunkedArray) -> list[Any]:
        return list(values.to_pylist())

    def same(self, column: Target, value: str) -> str:
        """SQL for whether a column holds just this value, which may be null."""
        name = self.database.quoted(column.name)
        return f"({name} = {value} OR ({name} IS NULL AND {value} IS NULL))"

    # Rows

    def insert(self, table: str, columns: Mapping[str, str], rows: pa.Table) -> None:
        """`columns` has the table's name for each column of the rows."""
        values = ", ".join(f"$v{n}" for n in range(len(columns)))
        statement = f"INSERT INTO {table} ({self.names(list(columns.values()))}) VALUES ({values})"
        style = self.session.driver.style.removeprefix("py")
        marks = dict.fromkeys(f"v{n}" for n in range(len(columns)))
        text, _ = Statement(statement, self.database.kind).bound(marks, style)
        with self.session.waiting():
            cells = [self.cells(rows[name]) for name in columns]
            self.session.raw.cursor().executemany(text, list(zip(*cells, strict=True)))

    def insert_one(self, table: Table, values: Mapping[str, Any], numbered: Target) -> int:
        """Insert values by their columns, and give the number that the database gave the row."""
        marks = {f"v{n}": value for n, value in enumerate(values.values())}
        text = f"INSERT INTO {table.sql} ({self.names(list(values))}) VALUES (${', $'.join(marks)})"
        if self.database.kind in ("postgresql", "duckdb"):
            text += f" RETURNING {self.database.quoted(numbered.name)}"
            return int(self.session.rows(text, marks)[0][0])
        cursor = self.session.execute(text, marks)
        if self.database.kind in ("mysql", "sqlite"):
            return int(cursor.lastrowid)
        if self.database.kind != "mssql":
            raise RunError(f"{self.database.shown} does not tell the number that it gave a row")
        return int(self.session.rows("SELECT @@IDENTITY")[0][0])

    def names(self, columns: Sequence[str]) -> str:
        return ", ".join(map(self.database.quoted, columns))


class BulkStore(Store):
    """One that can join a table to a batch of rows, which it holds in a temporary table."""

    few: ClassVar[float] = 16

    def hold(self, name: str, table: Table, columns: Columns, rows: pa.Table) -> str:
        """Put the rows where SQL can join them, with the types of the table's columns."""
        copies = [f"{self.database.quoted(to.name)} AS {each}" for each, to in columns.items()]
        # The outer join lets every column be null.
        source = f"(SELECT 1 AS {PLACE}) AS one LEFT JOIN {table.sql} ON false"
        self.renew(name, f"SELECT {PLACE}, {', '.join(copies)} FROM {source} LIMIT 0")
        self.insert(name, {each: each for each in (PLACE, *columns)}, rows)
        return name

    def renew(self, name: str, query: str) -> None:
        """See that there is an empty temporary table with the columns of this query."""
        self.session.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS {name} AS {query}")
        self.session.execute(f"DELETE FROM {name}")

    def folded(self, value: str, column: Target) -> str:
        """SQL over a held column that is equal for all keys that the table takes for equal."""
        return value

    def update_joined(self, table: str, held: str, changes: str, where: str) -> str:
        return f"UPDATE {table} SET {changes} FROM {held} WHERE {where}"

    def delete_joined(self, table: str, held: str, keys: Mapping[str, str]) -> str:
        """`keys` has each held column of the key, with the table's as SQL."""
        columns = ", ".join(keys.values())
        return f"DELETE FROM {table} WHERE ({columns}) IN (SELECT {', '.join(keys)} FROM {held})"
