"""Results from PostgreSQL, which sends them in bulk with COPY."""

import re
import selectors
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import psycopg
import pyarrow as pa
from psycopg.pq import ExecStatus

from rowmill.connectors.databases import postgres_rows
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Values
from rowmill.connectors.databases.fields import (
    Cells,
    Field,
    checked,
    decimal_field,
    parsed,
    table_of,
)
from rowmill.connectors.databases.postgres_rows import CopiedRows
from rowmill.connectors.databases.statements import Statement
from rowmill.model import schema
from rowmill.model.session import Types

_SURE = {
    "bool": schema.BOOLEAN,
    **dict.fromkeys(["int2", "int4", "oid", "int8"], schema.INTEGER),
    "float4": "FLOAT",
    "float8": schema.FLOAT,
    "bytea": "BLOB",
    **dict.fromkeys(["json", "jsonb"], schema.JSON),
}
_TIMES = {
    "date": schema.DATE,
    "time": schema.TIME,
    "timestamp": schema.TIMESTAMP,
    "timestamptz": schema.TIMESTAMPTZ,
    "interval": "INTERVAL",
}
_NAMES = {kind: name for name, kind in {**_SURE, **_TIMES}.items()}
_TEXTS = ("text", "varchar", "bpchar")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEADER, _TRAILER = 19, 2
"""The bytes before the first row of a binary COPY, and after its last."""
_BULK = 1 << 16


class FromPostgres(Fetcher):
    keys_at_a_time = 10_000

    def describe(self, session: Session, given: Values, types: Types) -> list[Field]:
        def null(name: str) -> str:
            if name not in types:
                return f'$"{name}"'
            kind = "int4" if schema.is_integer(types[name]) else _name(types[name])
            return f"CAST(NULL AS {kind})" if kind else "NULL"

        query = Statement(self.query, "postgresql").replacing(null).text
        cursor = session.execute(f"SELECT * FROM (\n{query}\n) AS q LIMIT 0", given)
        return [_field(each, self.database.local_time) for each in cursor.description or ()]

    def verbatim(self, of: Field) -> Field:
        return Field(of.name, schema.TEXT, "" if of.own == "array" else of.own)

    def select(self, fields: Sequence[Field], where: str = "", limit: int | None = None) -> str:
        # Not `around`: before version 12, and with a volatile function, a CTE is computed whole.
        aliases = ", ".join(each.alias for each in self.fields)
        return (
            f"COPY (SELECT {', '.join(map(_sent, fields)) or 'NULL'} "
            f"FROM (\n{self.query}\n) AS q ({aliases}) "
            f"WHERE {where or 'true'} LIMIT {limit or 'ALL'}) TO STDOUT (FORMAT binary)"
        )

    def operand(self, of: Field) -> str:
        if of.stored == schema.TEXT and of.own not in _TEXTS:
            return _sent(of)
        return f"{of.alias}::numeric" if of.own == "money" else of.alias

    def at_least(self, of: Field, lowest: Any) -> tuple[str, Any] | None:
        if of.stored == of.target.kind == schema.TEXT:
            # Beyond ASCII, the order of the bytes depends on the database's encoding.
            in_bytes = f'{self.operand(of)} COLLATE "C" >= $rowmill_lowest'
            return in_bytes, re.sub(r"(?s)[^\x01-\x7f].*", "", lowest)
        return super().at_least(of, lowest)

    def key(self, of: Field, kind: str) -> tuple[str, str]:
        return (of.alias, "CAST({} AS uuid)") if of.own == "uuid" else super().key(of, kind)

    def compares_exactly(self, of: Field) -> bool:
        return True

    def can_hold(self, of: Field, value: Any) -> bool:
        if of.own == "uuid":
            return bool(_UUID.fullmatch(str(value)))
        return not (isinstance(value, str) and "\0" in value)

    def among(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> str:
        rows = ", ".join(f"({', '.join(key)})" for key in keys)
        exact = f"({', '.join(columns)}) IN (VALUES {rows})"
        if not self.ordered:
            return exact
        # IS TRUE keeps it from becoming a join; the first column can still use an index.
        return f"{columns[0]} IN ({', '.join(key[0] for key in keys)}) AND ({exact}) IS TRUE"

    def typed(self, text: str, types: Types) -> str:
        def cast(name: str) -> str:
            # Few functions take an int8, so an integer has the type that its size asks for.
            if schema.is_integer(kind := types.get(name, schema.TEXT)):
                return f'($"{name}")'
            return f'CAST($"{name}" AS {_name(kind)})' if _name(kind) else f'$"{name}"'

        return Statement(text, "postgresql").replacing(cast).text

    def chunks(
        self, session: Session, text: str, given: Values, rows: int
    ) -> Generator[Chunk, None, None]:
        # psycopg's own COPY takes several calls in Python for each row, so this asks libpq.
        libpq = session.raw.pgconn
        with selectors.DefaultSelector() as selector:
            with session.waiting():
                selector.register(libpq.socket, selectors.EVENT_READ)
                copy = _Copy(session, selector)
                copy.start(session.raw.cursor().mogrify(*session.bound(text, given)))
            while not copy.ended:
                with session.waiting():
                    chunk = copy.read(rows, self.database.run.batch_bytes)
                if chunk:
                    yield chunk

    def table(self, chunks: Sequence[Chunk], fields: Sequence[Field]) -> pa.Table:
        sent = postgres_rows.columns(chunks, list(map(_sent_kind, fields)))
        columns = ((each, _read(each, cells)) for each, cells in zip(fields, sent, strict=True))
        return table_of(sum(map(len, chunks)), columns)


class _Copy:
    def __init__(self, session: Session, selector: selectors.BaseSelector) -> None:
        self.libpq, self.selector = session.raw.pgconn, selector
        self.stopping = session.database.run.stopping
        self.ended, self.header = False, _HEADER

    def start(self, statement: str) -> None:
        self.libpq.send_query(statement.encode())
        while self.libpq.flush():
            self._wait(0.001)
        self._results()

    def read(self, rows: int, size: int) -> CopiedRows:
        chunk, take = CopiedRows(), self.libpq.get_copy_data
        data, sizes = chunk.data, chunk.sizes
        while len(sizes) < rows and len(data) < size and not self.ended:
            before = len(sizes)
            for length, row in map(take, repeat(1, min(rows - before, 256))):
                if length <= 0:
                    break
                data += row
                sizes.append(length)
            if length == 0 and len(sizes) > before:
                self.libpq.consume_input()
            elif length == 0:
                if len(data) > _BULK:  # To wake for each of the server's packets doubles the cost.
                    time.sleep(0.002)
                self._wait(0.1)
            self.ended = length < 0
        if self.ended:
            self._results()
        if sizes:
            del data[: self.header]
            sizes[0], self.header = sizes[0] - self.header, 0
        if sizes and sizes[-1] == _TRAILER:
            del data[-sizes.pop() :]
        return chunk

    def _wait(self, seconds: float) -> None:
        while not self.selector.select(seconds) and seconds >= 0.1:
            self.stopping.check()
        self.libpq.consume_input()

    def _results(self) -> None:
        """Wait until the server starts to copy or is done, and raise its error if it has one."""
        failure = None
        while True:
            while self.libpq.is_busy():
                self._wait(0.1)
            result = self.libpq.get_result()
            if result is None or result.status == ExecStatus.COPY_OUT:
                break
            if result.status != ExecStatus.COMMAND_OK:
                failure = failure or psycopg.errors.error_from_result(result)
        if failure:
            raise failure


def _name(kind: str) -> str | None:
    """PostgreSQL's name for a type. Text has none, so that it fits a column of any type."""
    if kind.endswith("[]"):
        return f"{_name(kind[:-2]) or 'text'}[]"
    return "numeric" if schema.scale_of(kind) is not None else _NAMES.get(kind)


def _field(column: psycopg.Column, is_local: bool) -> Field:
    known = psycopg.postgres.types.get(column.type_code)
    own = known.name if known else ""
    if own in ("numeric", "money"):
        single = decimal_field(column.name, column.precision, column.scale or 0, own)
    else:
        kind = _SURE.get(own) or _TIMES.get(own, schema.TEXT)
        single = Field(column.name, kind, own, sure=own not in _TIMES)
    if not known or known.oid == column.type_code:
        is_shifted = is_local and own == "timestamptz"
        return replace(single, stored=schema.TIMESTAMP) if is_shifted else single
    item = single.stored if single.stored not in (None, "BLOB", "INTERVAL") else schema.TEXT
    return Field(column.name, f"{item}[]", "array", sure=False)


def _sent_kind(of: Field) -> str:
    """To widen small integers here spares the server a cast, and the wire a third of its bytes."""
    return "INTEGER" if of.kind == schema.INTEGER and of.own in ("int2", "int4") else of.kind


def _sent(of: Field) -> str:
    """SQL for a field in the form that `postgres_rows` expects of its type."""
    if _sent_kind(of) == "INTEGER":
        return f"{of.alias}::int4"
    if of.kind in postgres_rows.FIXED or of.kind == "BLOB":
        return f"{of.alias}::{_NAMES[of.kind]}"
    if of.own == "array":
        return f"to_json({of.alias}{'' if of.declared else '::text[]'})::text"
    if of.own == "inet":  # Its cast adds a netmask that the server does not otherwise print.
        return f"abbrev({of.alias})"
    if of.own == "bool":  # Its cast spells the word out.
        return f"left({of.alias}::text, 1)"
    if of.own == "bpchar":
        return f"{of.alias}::bpchar"
    return f"{of.alias}{'::numeric' if of.own == 'money' else ''}::text"


def _read(of: Field, sent: Cells) -> Cells:
    texts = sent[0]
    if of.kind == schema.INTEGER:
        return texts.cast(pa.int64()), None
    if of.guess:
        of.guess.add_numbers(texts)
    if of.kind.endswith("[]"):
        items = "CAST(CAST(text AS JSON) AS VARCHAR[])"
        typed = f"TRY_CAST({items} AS {of.kind})"
        whole = f"NOT starts_with(text, '[[') AND list_count({typed}) = list_count({items})"
        return checked(texts, of.kind, f"CASE WHEN {whole} THEN {typed} END")
    return parsed(texts, of.kind) if schema.scale_of(of.kind) is not None else sent
