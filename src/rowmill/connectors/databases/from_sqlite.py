"""Results from SQLite, in which a column's type is a wish and any value may stand anywhere."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Fetcher, Values
from rowmill.connectors.databases.fields import Cells, Field, Guess, checked, decimal_field
from rowmill.connectors.databases.statements import Statement
from rowmill.model import schema, session, values
from rowmill.model.session import Types

_TYPES = {
    r"^BOOL": schema.BOOLEAN,
    r"^DATE$": schema.DATE,
    r"^TIMESTAMP(TZ|.* WITH TIME ZONE)": schema.TIMESTAMPTZ,
    r"^(DATETIME|TIMESTAMP)": schema.TIMESTAMP,
    r"^TIME\b": schema.TIME,
    r"^JSON$": schema.JSON,
    r"INT(EGER|\d*)\b": schema.INTEGER,
    r"CHAR|CLOB|TEXT|UUID": schema.TEXT,
    r"REAL|FLOA|DOUB": schema.FLOAT,
}
"""BLOB is not among them, as SQLite also calls a column so whose values may be of any type."""
_CLASSES = {schema.INTEGER: int, schema.FLOAT: float, schema.TEXT: str}
_MOMENTS = (schema.DATE, schema.TIMESTAMP, schema.TIMESTAMPTZ)


class FromSqlite(Fetcher):
    keys_at_a_time = 10_000

    def describe(self, session: Session, given: Values, types: Types) -> list[Field]:
        # Only a view tells Python the declared types, and a view can have no parameters.
        plain = Statement(self.query, "sqlite").replacing(lambda _: "NULL").text
        session.execute("PRAGMA query_only = OFF")
        session.execute(f"CREATE TEMP VIEW rowmill_view AS SELECT * FROM (\n{plain}\n)")
        found = session.rows("SELECT name, upper(type) FROM pragma_table_info('rowmill_view')")
        session.execute("DROP VIEW rowmill_view")
        session.execute(f"PRAGMA query_only = {'OFF' if session.writes else 'ON'}")
        self._in_utf8 = session.rows("PRAGMA encoding") == [("UTF-8",)]
        names = {name.lower() for name, _ in found}
        return [_field(_unnumbered(name, names), declared) for name, declared in found]

    def select(self, fields: Sequence[Field], where: str = "", limit: int | None = None) -> str:
        return self.around("*", where, limit) if where or limit else self.query

    def operand(self, of: Field) -> str:
        return of.alias

    def at_least(self, of: Field, lowest: Any) -> tuple[str, Any] | None:
        kind = of.target.kind
        if kind in _MOMENTS and not of.target.format and lowest.year > 1:
            # Times are text, with a T or a space and in any zone: only the day can be compared.
            day = date(lowest.year, lowest.month, lowest.day) - timedelta(days=1)
            return f"{of.alias} >= $rowmill_lowest OR {of.alias} < '0000-'", day
        if kind == of.stored == schema.TEXT and self._in_utf8:
            return f"{of.alias} COLLATE BINARY >= $rowmill_lowest", lowest
        if schema.is_number(kind):
            lowest = float(lowest) if isinstance(lowest, Decimal) and lowest % 1 else lowest
            return super().at_least(of, int(lowest) if isinstance(lowest, Decimal) else lowest)
        return None

    def key(self, of: Field, kind: str) -> tuple[str, str]:
        if kind in (*_MOMENTS, schema.TIME):
            return f"datetime({of.alias})", "datetime({})"
        if kind == schema.TEXT and not of.stored:  # It may hold numbers, which are read as text.
            return f"CAST({of.alias} AS TEXT)", "{}"
        return super().key(of, kind)

    def can_hold(self, of: Field, value: Any) -> bool:
        return not isinstance(value, int) or value < 2**63

    def among(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> str:
        rows = ", ".join(f"({', '.join(key)})" for key in keys)
        # With a bare VALUES list SQLite would use no index.
        return f"({', '.join(columns)}) IN (SELECT * FROM (VALUES {rows}))"

    def cells(self, of: Field, cells: list[Any]) -> Cells:
        if of.guess and of.guess.decimal:
            cells = [_exact(cell) for cell in cells]
        if of.declared or not of.stored:
            return super().cells(of, cells)
        wanted = _CLASSES.get(of.kind)
        if wanted and set(map(type, cells)) <= {wanted, type(None)}:
            return pa.array(cells, session.arrow_type(of.kind)), None
        if of.kind != schema.TEXT:
            return checked(values.texts(cells, of.target), of.kind)
        texts = [None if isinstance(cell, bytes) else cell for cell in cells]
        blobs = [cell if isinstance(cell, bytes) else None for cell in cells]
        return values.texts(texts, of.target), values.texts(blobs, of.target)


def _exact(cell: Any) -> Any:
    return Decimal(repr(cell)) if isinstance(cell, int | float) else cell


def _unnumbered(name: str, names: set[str]) -> str:
    """SQLite calls the second column `id` of a subquery `id:1`."""
    first = re.sub(r":\d+$", "", name)
    return first if first.lower() in names else name


def _field(name: str, declared: str) -> Field:
    if exact := re.fullmatch(r"(?:DECIMAL|NUMERIC) *(?:\( *(\d+) *(?:, *(\d+) *)?\))?", declared):
        return decimal_field(name, int(exact[1]) if exact[1] else None, int(exact[2] or 0))
    kind = next((kind for pattern, kind in _TYPES.items() if re.search(pattern, declared)), None)
    return Field(name, kind, sure=False, guess=None if kind else Guess(decimal=False))
