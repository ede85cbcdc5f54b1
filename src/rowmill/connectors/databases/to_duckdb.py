"""Rows into a DuckDB file, as Arrow."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext

import pyarrow as pa

from rowmill.connectors.databases.addresses import name_parts
from rowmill.connectors.databases.storing import PLACE, BulkStore, Columns
from rowmill.connectors.databases.targets import Table, Target
from rowmill.model import schema, sql

IN_TABLE = """
    database_name = current_database() AND lower(table_name) = lower($name)
    AND lower(schema_name) = lower(coalesce($within, current_schema()))
"""


def place_of(table: str) -> dict[str, str | None]:
    """The values for IN_TABLE."""
    *within, name = name_parts(table)
    return {"within": within[-1] if within else None, "name": name}


class ToDuckDb(BulkStore):
    few = 0
    refuses_overflow = False

    def describe(self, name: str) -> Table | None:
        found = self.session.rows(
            f"""
            SELECT column_name, data_type, column_default IS NOT NULL FROM duckdb_columns()
            WHERE {IN_TABLE} ORDER BY column_index
            """,
            place_of(name),
        )
        key = self.session.rows(
            f"""
            SELECT unnest(constraint_column_names) FROM duckdb_constraints()
            WHERE {IN_TABLE} AND constraint_type = 'PRIMARY KEY'
            """,
            place_of(name),
        )
        columns = [self.target(row[0], row[1], automatic=row[2]) for row in found]
        table = Table(name, self.database.table(name), columns, [column for (column,) in key])
        return table if found else None

    def table_names(self, within: str | None) -> list[str]:
        query = "SELECT table_name FROM duckdb_tables() WHERE schema_name = $within"
        return [name for (name,) in self.session.rows(query, {"within": within or "main"})]

    def target(self, name: str, declared: str, *, automatic: bool = False) -> Target:
        return Target(name, declared, declared, automatic=automatic)

    def declared(self, kind: str, keys: int) -> str:
        return schema.TEXT if kind == schema.NOTHING else kind

    def begin(self, *, read: bool) -> None:
        self.session.execute("BEGIN")

    def savepoint(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """It has none, so a refusal that `Screen` has not foreseen fails the run."""
        return nullcontext()

    def faults(self, value: str, kind: str, column: Target) -> Iterator[tuple[str, str]]:
        return iter(())

    def sent(self, value: str, kind: str, column: Target) -> str:
        # Arrow has no type for all values of these.
        lossy = "HUGEINT" in kind or kind == "TIME WITH TIME ZONE"
        return f"CAST({value} AS VARCHAR)" if lossy else value

    def same(self, column: Target, value: str) -> str:
        if column.kind == schema.TEXT:
            return f"encode({sql.name(column.name)}) IS NOT DISTINCT FROM encode({value})"
        return f"{sql.name(column.name)} IS NOT DISTINCT FROM {value}"

    def insert(self, table: str, columns: Mapping[str, str], rows: pa.Table) -> None:
        self._register("rowmill_new", rows.select(list(columns)))
        self.session.execute(
            f"INSERT INTO {table} ({sql.names(columns.values())}) FROM rowmill_new"
        )

    def hold(self, name: str, table: Table, columns: Columns, rows: pa.Table) -> str:
        self._register(name, rows.select([PLACE, *columns]))
        typed = {each: f"CAST({each} AS {to.declared})" for each, to in columns.items()}
        return f"(SELECT {PLACE}, {sql.aliased(typed)} FROM {name}) AS {name}"

    def _register(self, name: str, rows: pa.Table) -> None:
        with self.session.waiting():
            self.session.raw.register(name, rows)

    def folded(self, value: str, column: Target) -> str:
        return f"lower(strip_accents({value}))" if column.kind == schema.TEXT else value
