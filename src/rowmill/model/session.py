"""The DuckDB instance that parses, binds and evaluates SQL on one batch at a time."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import duckdb
import pyarrow as pa

from rowmill.model import sql

Connection = duckdb.DuckDBPyConnection
Types = Mapping[str, str]
"""Column names, in order, with their DuckDB types."""

_ARROW_TYPES = {
    "VARCHAR": pa.string(),
    "BIGINT": pa.int64(),
    "INTEGER": pa.int32(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us"),
    '"NULL"': pa.null(),
}
_local = threading.local()
_opening = threading.Lock()


def connect(**settings: str | int | bool) -> Connection:
    """A new in-memory database that needs no network and ignores the locale and `TZ`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "ieee_floating_point_ops": False,
            "python_enable_replacements": False,
            **settings,
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'")
    return connection


@cache
def own_zone() -> str:
    """The name of this machine's time zone."""
    with duckdb.connect() as unconfigured:
        return str(unconfigured.sql("SELECT current_setting('TimeZone')").fetchall()[0][0])


@cache
def _database() -> Connection:
    # The optimiser would move a filter ahead of a value that can fail, and skip a failing value
    # that nobody reads. The engine prunes columns itself, and runs batches side by side.
    return connect(threads=1, enable_optimizer=False, enable_external_access=False)


def new_cursor() -> Connection:
    with _opening:
        return _database().cursor()


@contextmanager
def lasting() -> Iterator[Connection]:
    """The connection that outlives every thread, for what must be as long-lived: a function."""
    with _opening:
        yield _database()


def cursor() -> Connection:
    if not hasattr(_local, "cursor"):
        _local.cursor = new_cursor()
    mine: Connection = _local.cursor
    return mine


class _Slot:
    """What DuckDB knows as `batch`. It asks for the rows anew each time that a query runs."""

    def __init__(self, table: pa.Table) -> None:
        self.table: Any = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)

    def __arrow_c_schema__(self) -> object:
        return self.table.schema.__arrow_c_schema__()


@contextmanager
def holding(connection: Connection, table: pa.Table) -> Iterator[Connection]:
    """Within this, the connection knows the table as `batch`."""
    connection.register("batch", _Slot(table))
    try:
        yield connection
    finally:
        connection.unregister("batch")


@lru_cache(maxsize=256)
def _idle(text: str, columns: bytes) -> list[tuple[_Slot, duckdb.DuckDBPyRelation]]:
    """Relations for this query that no thread is using. Making one costs as much as a batch."""
    return []


def query(text: str, table: pa.Table) -> pa.Table:
    """Run a query in which `batch` is the table."""
    idle = _idle(text, table.schema.serialize().to_pybytes())
    try:
        slot, relation = idle.pop()
    except IndexError:
        slot = _Slot(table)
        relation = new_cursor().register("batch", slot).sql(text)
    slot.table = table
    try:
        return relation.to_arrow_table()
    finally:
        slot.table = None
        idle.append((slot, relation))


def scalar(text: str) -> object:
    return cursor().execute(f"SELECT {text}").fetchall()[0][0]


@lru_cache(maxsize=4096)
def bind(text: str) -> tuple[tuple[str, str], ...]:
    """The name and type of each column of a query, which is not run."""
    relation = cursor().sql(text)
    return tuple(zip(relation.columns, map(str, relation.types), strict=True))


def empty(types: Types) -> str:
    """A subquery with these columns and no rows."""
    nulls = {column: f"CAST(NULL AS {kind})" for column, kind in types.items()}
    return f"(SELECT {sql.aliased(nulls) or 'NULL AS __rm_nothing'} LIMIT 0)"


def restored(types: Types, table: str = "batch") -> str:
    """A subquery over `batch` that gives back the types that Arrow lacks, such as JSON."""
    columns = {
        column: sql.name(column) if _survives(kind) else f"CAST({sql.name(column)} AS {kind})"
        for column, kind in types.items()
    }
    return f"(SELECT {sql.aliased(columns)} FROM {table})"


@cache
def arrow_type(kind: str) -> pa.DataType:
    if kind in _ARROW_TYPES:
        return _ARROW_TYPES[kind]
    return cursor().sql(f"FROM {empty({'value': kind})}").to_arrow_table().schema.types[0]


def arrow_schema(types: Types) -> pa.Schema:
    return pa.schema({column: arrow_type(kind) for column, kind in types.items()})


def types_of(schema: pa.Schema) -> list[str]:
    """The DuckDB type of each field of an Arrow schema."""
    if not schema.names:
        return []
    with holding(cursor(), pa.Table.from_batches([], schema)) as connection:
        return [str(kind) for kind in connection.sql("FROM batch").types]


def named_types(schema: pa.Schema) -> dict[str, str]:
    return dict(zip(schema.names, types_of(schema), strict=True))


def conformed(batch: pa.Table, types: Types) -> pa.Table:
    """A batch from elsewhere, with each column in the one Arrow type for its DuckDB type."""
    wanted = {column: types[column] for column in batch.column_names}
    if not wanted or batch.schema.equals(arrow_schema(wanted)):
        return batch
    casts = {column: f"CAST({sql.name(column)} AS {kind})" for column, kind in wanted.items()}
    return query(f"SELECT {sql.aliased(casts)} FROM batch", batch)


@cache
def _survives(kind: str) -> bool:
    return kind in _ARROW_TYPES or types_of(arrow_schema({"value": kind})) == [kind]


def reason(error: Exception) -> str:
    """DuckDB's message without its class, the query it quotes, or advice on its own settings."""
    text = re.sub(r"^[A-Za-z ]*Error: ", "", str(error))
    text = re.sub(r"^Python exception occurred while executing the UDF: (ValueError: )?", "", text)
    text = re.split(r"\n+LINE \d+:|\s*Candidate functions:|\. Use TRY\(", text)[0]
    text = re.sub(r"^(Division by zero) in expression.*", r"\1", text, flags=re.DOTALL)
    return " ".join(text.split())[:500]
