"""Results from MySQL and MariaDB, taken as the server's own text and parsed by Arrow."""

import math
from collections.abc import Generator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pymysql.constants import FIELD_TYPE, FLAG
from pymysql.cursors import SSCursor

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Values
from rowmill.connectors.databases.fields import Cells, Field, decimal_field, parsed
from rowmill.model import schema
from rowmill.model.session import Types

_BINARY = 63
"""The character set of what is no text."""
_ALL_ROWS = 2**64 - 1
_SURE = {
    **dict.fromkeys(
        [FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG], schema.INTEGER
    ),
    **dict.fromkeys([FIELD_TYPE.LONGLONG, FIELD_TYPE.YEAR, FIELD_TYPE.BIT], schema.INTEGER),
    **dict.fromkeys([FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE], schema.FLOAT),
    FIELD_TYPE.JSON: schema.JSON,
    FIELD_TYPE.NULL: schema.TEXT,
}
_TIMES = {
    FIELD_TYPE.DATE: schema.DATE,
    FIELD_TYPE.TIME: schema.TIME,
    FIELD_TYPE.DATETIME: schema.TIMESTAMP,
    FIELD_TYPE.TIMESTAMP: schema.TIMESTAMPTZ,
}


class FromMySql(Fetcher):
    keys_at_a_time = 10_000

    def describe(self, session: Session, given: Values, types: Types) -> list[Field]:
        examples = {name: _example(kind) for name, kind in types.items()}
        session.execute("SET sql_select_limit = 0")
        unlimited = self.query[: self.clauses.get("LIMIT")]
        cursor = self._start(session, unlimited, {**given, **examples})
        found = cursor._result.fields if cursor.description else []
        fields = [_field(each, self.database) for each in found]
        with session.waiting():
            cursor.close()
        session.execute("SET sql_select_limit = DEFAULT")
        return fields

    def verbatim(self, of: Field) -> Field:
        return super().verbatim(of) if of.stored == "BLOB" else Field(of.name, schema.TEXT, of.own)

    def select(self, fields: Sequence[Field], where: str = "", limit: int | None = None) -> str:
        if not where:
            return self.query
        if not self.ordered:
            return self.around("*", where, limit)
        # Within another query, the server drops an ORDER BY that has no LIMIT.
        ending = "" if self.limited else f"\nLIMIT {_ALL_ROWS}"
        return self.around("*", f"({where}) IS TRUE", limit, ending)

    def operand(self, of: Field) -> str:
        return of.alias

    def at_least(self, of: Field, lowest: Any) -> tuple[str, Any] | None:
        if of.stored == of.target.kind == schema.TEXT:
            as_bytes = f"CAST(CONVERT({of.alias} USING utf8mb4) AS BINARY)"
            return f"{as_bytes} >= CAST($rowmill_lowest AS BINARY)", lowest
        # A FLOAT is printed with fewer digits than it is compared with.
        return None if of.own == FIELD_TYPE.FLOAT else super().at_least(of, lowest)

    def can_hold(self, of: Field, value: Any) -> bool:
        return not isinstance(value, float) or math.isfinite(value)

    def among(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> str:
        rows = ", ".join(f"({', '.join(key)})" for key in keys)
        return f"({', '.join(columns)}) IN ({rows})"

    def _start(self, session: Session, text: str, given: Values) -> Any:
        decoders, session.raw.decoders = session.raw.decoders, {}
        cursor = session.raw.cursor(SSCursor)
        try:
            with session.waiting():
                cursor.execute(*session.bound(text, given))
        finally:
            session.raw.decoders = decoders
        return cursor

    def chunks(
        self, session: Session, text: str, given: Values, rows: int
    ) -> Generator[Chunk, None, None]:
        cursor = self._start(session, text, given)
        try:
            yield from self.fetched(session, cursor, rows)
        finally:
            # Or else PyMySQL would read all the rest as soon as the cursor is let go of.
            if session.raw._result:
                session.raw._result.unbuffered_active = False

    def cells(self, of: Field, cells: list[Any]) -> Cells:
        if of.stored == "BLOB":
            return pa.array(cells, pa.binary()), None
        if of.own == FIELD_TYPE.BIT:
            cells = [str(int.from_bytes(c)) if isinstance(c, bytes) else c for c in cells]
        if of.own in _TIMES and self.database.null_zero_dates:
            cells = [None if cell and cell.startswith("0000-00-00") else cell for cell in cells]
        if of.stored == schema.BOOLEAN:
            cells = [cell and ("false" if cell == "0" else "true") for cell in cells]
        elif of.stored == schema.TIMESTAMPTZ:
            cells = [cell and cell + "+00" for cell in cells]
        texts = pa.array(cells, pa.string())
        if of.guess:
            of.guess.add_numbers(texts)
        return parsed(texts, of.kind)


def _field(column: Any, database: Database) -> Field:
    name, code, unsigned = column.name, column.type_code, bool(column.flags & FLAG.UNSIGNED)
    if code in (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL):
        digits = column.length - (column.scale > 0) - (not unsigned)
        return decimal_field(name, max(digits, column.scale, 1), column.scale, code)
    if code == FIELD_TYPE.TIMESTAMP and database.local_time:
        return Field(name, schema.TIMESTAMP, code, sure=False)
    if code in (FIELD_TYPE.TINY, FIELD_TYPE.BIT) and column.length == 1 and database.booleans:
        return Field(name, schema.BOOLEAN, code)
    if code in _TIMES:
        return Field(name, _TIMES[code], code, sure=False)
    if (code == FIELD_TYPE.LONGLONG and unsigned) or (code, column.length) == (FIELD_TYPE.BIT, 64):
        return Field(name, "UBIGINT", code)
    return Field(
        name, _SURE.get(code, "BLOB" if column.charsetnr == _BINARY else schema.TEXT), code
    )


def _example(kind: str) -> Any:
    """A value from which the server infers what it would from any other of this type."""
    if (scale := schema.scale_of(kind)) is not None:
        return Decimal(f"{'9' * (38 - scale)}.{'9' * scale}")
    if schema.is_number(kind) or kind == schema.BOOLEAN:
        return 1.0 if schema.is_float(kind) else 1
    if kind.startswith(schema.TIMESTAMP):
        return datetime(2000, 1, 1, microsecond=1)
    return {schema.DATE: date(2000, 1, 1), "BLOB": b""}.get(kind, "")
