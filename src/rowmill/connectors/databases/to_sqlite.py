"""Rows into SQLite, which takes any value anywhere: so rowmill holds a column to its type."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rowmill.connectors.databases.addresses import name_parts
from rowmill.connectors.databases.fitting import rounds
from rowmill.connectors.databases.storing import BulkStore, portable
from rowmill.connectors.databases.targets import Table, Target, target
from rowmill.model import conversion, schema
from rowmill.model.schema import TEXT

_KINDS = {
    r"bool.*": schema.BOOLEAN,
    r"date": schema.DATE,
    r"timestamp(tz|.* with time zone)": schema.TIMESTAMPTZ,
    r"(datetime|timestamp).*": schema.TIMESTAMP,
    r"time": schema.TIME,
    r"json": schema.JSON,
    r".*int(eger|\d*)\b.*": schema.INTEGER,
    r".*(char|clob|text).*": TEXT,
    r".*(real|floa|doub).*": schema.FLOAT,
}
_TYPES = {TEXT: "TEXT", schema.INTEGER: "INTEGER", schema.TIMESTAMPTZ: "TIMESTAMPTZ"}
_KEEPS_TEXT = re.compile(r"(?i)^(?!.*int).*(char|clob|text|blob)|^$|^any$")
"""Any other column turns text that looks like a number into one."""
_NUMBER = r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"
_FOLLOWERS = """
    SELECT DISTINCT name FROM sqlite_master, pragma_foreign_key_list(name)
    WHERE "table" = $name COLLATE NOCASE AND name <> $name COLLATE NOCASE
      AND on_delete NOT IN ('NO ACTION', 'RESTRICT')
"""


class ToSqlite(BulkStore):
    refuses_overflow = False

    def describe(self, name: str) -> Table | None:
        query = "SELECT name, type, dflt_value, pk FROM pragma_table_xinfo($name)"
        found = self.session.rows(query, {"name": name_parts(name)[-1]})
        columns = [self.target(row[0], row[1], automatic=row[2] is not None) for row in found]
        key = [row[0] for row in found if row[3]]
        return Table(name, self.database.table(name), columns, key) if found else None

    def table_names(self, within: str | None) -> list[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return [name for (name,) in self.session.rows(query)]

    def target(self, name: str, declared: str, *, automatic: bool = False) -> Target:
        return replace(target(name, declared, _KINDS, automatic=automatic), length=None)

    def declared(self, kind: str, keys: int) -> str:
        return _TYPES.get(portable(kind), portable(kind))

    def followers(self, table: Table) -> list[str]:
        found = self.session.rows(_FOLLOWERS, {"name": name_parts(table.shown)[-1]})
        return [self.database.quoted(name) for (name,) in found]

    def begin(self, *, read: bool) -> None:
        self.session.execute("PRAGMA foreign_keys = ON")
        if read and self.session.rows("PRAGMA journal_mode") != [("wal",)]:
            # To write a page to the file it would lock the flow's own readers out.
            self.session.execute("PRAGMA cache_spill = OFF")
        self.session.execute("BEGIN IMMEDIATE")

    def is_refusal(self, error: Any) -> bool:
        undone = not self.session.raw.in_transaction  # As by ON CONFLICT ROLLBACK.
        return isinstance(error, sqlite3.IntegrityError | sqlite3.DataError) and not undone

    def faults(self, value: str, kind: str, column: Target) -> Iterator[tuple[str, str]]:
        stored, advice = self._stored(kind), "; make the column TEXT"
        if schema.is_float(kind):
            yield f"isnan({value})", "would become null in SQLite"
        elif stored == schema.INTEGER != kind:
            beyond = f"{value} IS NOT NULL AND TRY_CAST({value} AS BIGINT) IS NULL"
            yield beyond, f"is too large for SQLite{advice}"
        elif stored == schema.FLOAT:
            nearest = self.sent(value, kind, column)
            inexact = f"{rounds(value, kind, nearest)} OR abs({nearest}) > {2**53}"
            yield inexact, f"has more digits than SQLite keeps of a number{advice}"
        elif kind in (TEXT, schema.JSON) and not _KEEPS_TEXT.match(column.declared):
            text = f"CAST({value} AS VARCHAR)"
            numbers = [f"CAST(TRY_CAST({text} AS {to}) AS VARCHAR)" for to in ("BIGINT", "DOUBLE")]
            changes = " AND ".join(f"{text} IS DISTINCT FROM {each}" for each in numbers)
            fault = f"would become another number in {column.declared}{advice}"
            yield f"regexp_full_match({text}, '{_NUMBER}') AND {changes}", fault

    def _stored(self, kind: str) -> str:
        if schema.is_integer(kind) or kind == schema.BOOLEAN or schema.scale_of(kind) == 0:
            return schema.INTEGER
        return schema.FLOAT if schema.is_number(kind) else "BLOB" if kind == "BLOB" else TEXT

    def sent(self, value: str, kind: str, column: Target) -> str:
        stored = self._stored(kind)
        if stored == TEXT:
            text = conversion.to_text(value, kind)
            return f"{text} || ':00'" if kind == schema.TIMESTAMPTZ else text
        if stored == schema.FLOAT != kind:
            value = f"CAST({value} AS VARCHAR)"
        return value if stored == kind else f"TRY_CAST({value} AS {stored})"

    def same(self, column: Target, value: str) -> str:
        return f"{self.database.quoted(column.name)} IS {value} COLLATE BINARY"

    def folded(self, value: str, column: Target) -> str:
        return f"rtrim(lower({value}))" if column.kind in (TEXT, None) else value
