"""Rows into PostgreSQL, in bulk with COPY."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.databases.storing import BulkStore, portable
from rowmill.connectors.databases.targets import Table, Target, target
from rowmill.connectors.text_writer import printed
from rowmill.model import batches, conversion, schema, session
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor
from rowmill.model.schema import HIDDEN, TEXT

LINE = HIDDEN + "copy_line"
_KINDS = {
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": schema.INTEGER,
    "real": "FLOAT",
    "double precision": schema.FLOAT,
    "boolean": schema.BOOLEAN,
    "date": schema.DATE,
    "time( without time zone)?": schema.TIME,
    "timestamp( without time zone)?": schema.TIMESTAMP,
    "timestamp with time zone": schema.TIMESTAMPTZ,
    "text|character( varying)?|citext": TEXT,
    "jsonb?": schema.JSON,
    "bytea": "BLOB",
}
_TYPES = {"BLOB": "bytea", TEXT: "text", schema.FLOAT: "double precision"}
_OWN_TYPES = {"FLOAT": "real", "INTEGER": "integer", "UUID": "uuid", "INTERVAL": "interval"}
_ARROW_PRINTS = (TEXT, schema.BOOLEAN, schema.DATE, schema.FLOAT, "FLOAT")
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
_YEARS_1_TO_9999 = range(-62_135_596_800 * 10**6, 253_402_300_800 * 10**6)
_LONGEST_NAME = 63
_COLUMNS = """
    WITH RECURSIVE typed AS (
        SELECT attnum, attname, atttypid AS type, atttypmod AS modifier,
               atthasdef OR attidentity <> '' AS automatic
        FROM pg_attribute WHERE attrelid = to_regclass($name) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, attname, typbasetype, typtypmod, automatic
        FROM typed JOIN pg_type ON oid = type AND typtype = 'd'
    )
    SELECT attname, format_type(type, modifier), automatic, attnum IN (
        SELECT unnest(conkey) FROM pg_constraint
        WHERE conrelid = to_regclass($name) AND contype = 'p'
    )
    FROM typed JOIN pg_type ON oid = type AND typtype <> 'd' ORDER BY attnum
"""
_MAY_TRUNCATE = """
    SELECT relkind IN ('r', 'p') AND has_table_privilege(oid, 'TRUNCATE')
           AND NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid = pg_class.oid)
    FROM pg_class WHERE oid = to_regclass($name)
"""
_FOLLOWERS = """
    SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
    WHERE confrelid = to_regclass($name) AND conrelid <> confrelid AND confdeltype NOT IN ('a', 'r')
"""


class ToPostgres(BulkStore):
    def describe(self, name: str) -> Table | None:
        table = self.database.table(name)
        found = self.session.rows(_COLUMNS, {"name": table})
        columns = [self.target(row[0], row[1], automatic=row[2]) for row in found]
        return Table(name, table, columns, [row[0] for row in found if row[3]]) if found else None

    def table_names(self, within: str | None) -> list[str]:
        place = "table_schema = $within" if within else "table_schema = ANY(current_schemas(false))"
        query = f"SELECT table_name FROM information_schema.tables WHERE {place}"
        return [name for (name,) in self.session.rows(query, {"within": within})]

    def target(self, name: str, declared: str, *, automatic: bool = False) -> Target:
        found = target(name, declared.removesuffix("[]"), _KINDS, automatic=automatic)
        if declared.endswith("[]"):
            return Target(name, declared, f"{found.kind or TEXT}[]", automatic=automatic)
        return replace(found, scale=2) if declared == "money" else self.in_its_time(found)

    def declared(self, kind: str, keys: int) -> str:
        if kind.endswith("[]") and not schema.is_nested(kind[:-2]):
            return self.declared(kind[:-2], 0) + "[]"
        return _OWN_TYPES.get(kind) or _TYPES.get(portable(kind), portable(kind).lower())

    def check_name(self, name: str) -> None:
        super().check_name(name)
        if len(name.encode()) > _LONGEST_NAME:
            raise CheckError(f"PostgreSQL would cut the name {name!r} to {_LONGEST_NAME} bytes")

    def empty(self, table: Table, *, read: bool) -> None:
        # TRUNCATE locks readers out, so the flow's own would wait for ever.
        if not read and self.session.rows(_MAY_TRUNCATE, {"name": table.sql}) == [(True,)]:
            self.session.execute(f"TRUNCATE {table.sql}")
        else:
            super().empty(table, read=read)

    def followers(self, table: Table) -> list[str]:
        return [name for (name,) in self.session.rows(_FOLLOWERS, {"name": table.sql})]

    def begin(self, *, read: bool) -> None:
        self.session.execute("BEGIN")

    def prepare(self) -> None:
        self.session.execute("SET CONSTRAINTS ALL IMMEDIATE")

    def is_refusal(self, error: Any) -> bool:
        """Bad data, a constraint, a view's check, a value too large to index, a trigger's RAISE."""
        return (error.sqlstate or "").startswith(("22", "23", "44", "54000", "P0001"))

    def faults(self, value: str, kind: str, column: Target) -> Iterator[tuple[str, str]]:
        if kind in (TEXT, TEXT + "[]"):
            test = f"contains(CAST({value} AS VARCHAR), chr(0))"
            yield test, "has a NUL character, which PostgreSQL cannot store"

    def sent(self, value: str, kind: str, column: Target) -> str:
        if kind == "BLOB":
            return f"'\\x' || hex({value})"
        if column.declared.endswith("[]"):
            text = f"CAST({self.sent('item', kind[:-2], replace(column, declared=''))} AS VARCHAR)"
            quoted = f"""'"' || replace(replace({text}, '\\', '\\\\'), '"', '\\"') || '"'"""
            items = f"list_transform({value}, lambda item: coalesce({quoted}, 'NULL'))"
            return f"'{{' || array_to_string({items}, ',') || '}}'"
        if kind == column.kind and kind in (schema.TIMESTAMP, schema.TIMESTAMPTZ):
            return value
        if kind in _ARROW_PRINTS or (schema.is_integer(kind) and "HUGE" not in kind):
            return value
        return conversion.to_text(value, kind)

    def cells(self, values: pa.ChunkedArray) -> list[Any]:
        return super().cells(_printed(values))

    def same(self, column: Target, value: str) -> str:
        name = self.database.quoted(column.name)
        if column.declared in ("json", "xml", "point", "polygon", "citext"):
            name, value = f"{name}::text", f"{value}::{column.declared}::text"
        return f"{name} IS NOT DISTINCT FROM {value}"

    def insert(self, table: str, columns: Mapping[str, str], rows: pa.Table) -> None:
        lines = rows[LINE] if LINE in rows.column_names else _lines(rows.select(list(columns)))
        statement = f"COPY {table} ({self.names(list(columns.values()))}) FROM STDIN"
        with self.session.waiting(), self.session.raw.cursor().copy(statement) as copy:
            for chunk in lines.chunks:
                copy.write(batches.text_bytes(chunk))

    def renew(self, name: str, query: str) -> None:
        self.session.execute(
            f"CREATE TEMPORARY TABLE IF NOT EXISTS {name} ON COMMIT DROP AS {query}; "
            f"TRUNCATE {name}"
        )


class Encoder(Processor):
    """Turns rows into COPY's lines ahead of their turn, while earlier ones are being sent."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def process(self, batch: pa.Table) -> pa.Table:
        return batches.put(batch, {LINE: _lines(batch.select(self.columns))})


def _lines(rows: pa.Table) -> pa.ChunkedArray:
    fields = [_field(column) for column in rows.columns]
    nulls = {"null_handling": "replace", "null_replacement": r"\N"}
    ending = batches.text(""), batches.text("\n")
    fields[-1] = pc.binary_join_element_wise(fields[-1], *ending, **nulls)
    return pc.binary_join_element_wise(*fields, batches.text("\t"), **nulls)


def _field(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type != pa.string():
        return _printed(column)
    if batches.contains_any(column, "".join(_ESCAPES).encode()):
        for mark, escaped in _ESCAPES.items():
            column = pc.replace_substring(column, mark, escaped)
    return column


def _printed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values as text. A time with a zone is in UTC, as the session is."""
    if not pa.types.is_timestamp(column.type):
        return printed(column)
    ends = pc.min_max(column.cast(pa.int64())).as_py().values()
    if all((moment or 0) in _YEARS_1_TO_9999 for moment in ends):
        return column.cast(pa.timestamp("us")).cast(pa.string())
    return session.query("SELECT moment::VARCHAR FROM batch", pa.table({"moment": column}))[0]
