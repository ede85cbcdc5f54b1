"""Rows from a table or a query of a database."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pydantic

from rowmill.connectors.cursors import Cursor, new_rows
from rowmill.connectors.databases import asking
from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import Session, checking
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Values
from rowmill.connectors.databases.fields import MISFIT, Field
from rowmill.connectors.databases.pasting import SqlText
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.model import batches, conversion, schema, sql, values
from rowmill.model.connections import Connects
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part, Reader, Retyped
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN, REASON, TEXT
from rowmill.model.state import digest
from rowmill.model.step import REJECTS, Source, step

_SAMPLE_ROWS = 1000


@step
class ReadDatabase(Source):
    """Read a query or a table, in one read-only transaction and in bounded memory.

    >>> shop = "sqlite:///shop.db"
    >>> prices = Rows(item=["nuts", "figs"], price=[4, 9])
    >>> _ = run(prices >> WriteDatabase(shop, "prices", create=True))
    >>> show(ReadDatabase(shop, "select * from prices where price > 5"))
    item  price
    figs  9
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    sql: SqlText | None = None
    """A query in the database's own SQL. `$name` binds a parameter."""
    _: KW_ONLY
    table: str | None = None
    """A table or view to read in place of a query, such as `orders` or `sales.orders`."""
    columns: dict[str, Declared] = pydantic.Field(default_factory=dict)
    """Other types for some columns. A value that does not fit rejects its row."""
    cursor: Cursor | None = None
    """Read only what no earlier run has: a `name` and a `column`, and maybe `key` and `start`."""

    def read(self, context: StepContext) -> Query:
        database = Database.of_step(self.connection, context)
        query = asking.query_of(database, self.sql, self.table)
        given = asking.parameters(Statement(query, database.kind).names, context)
        fetcher = asking.described(
            database, query, given, {}, self.columns, context, table=self.table
        )
        place = f"{self.table} in {database.shown}" if self.table else database.shown
        place = context.run.paths[context.owner.name] = context.run.masked(place)
        result = context.run.memo.get((context.owner, "result"), lambda: _Result(fetcher, given))

        reader = _Scanner(result, place, shows_all=REJECTS in context.ports_read)
        rows = context.scan(reader)
        if REJECTS in context.ports_read:
            rows = _rejectable(rows, fetcher.fields)
        rows = rows.compute({REASON: sql.name(MISFIT)}).reject()
        rows = rows.convert(asking.conversions({each.name: each for each in fetcher.fields}))
        if self.cursor:
            if fetcher.limited:
                raise CheckError(
                    "a cursor picks from the rows that the query gives, so those beyond its limit "
                    "would never be read; take the limit out"
                )
            rows, lowest = new_rows(rows, self.cursor, self._source(fetcher, given))
            column = rows.column(self.cursor.column)
            result.cursor = next(each for each in fetcher.fields if each.name == column), lowest
        return rows

    def _source(self, fetcher: Fetcher, given: Values) -> dict[str, Any]:
        """What a cursor is kept for. A value may be a secret, so only its digest is stored."""
        database = fetcher.database
        words = [
            piece.lower() if role in ("word", "name") else piece
            for role, piece in tokens(fetcher.query, database.kind)
            if role != "space"
        ]
        return {
            "database": database.identity,
            **({"table": self.table} if self.table else {"query": digest(" ".join(words))}),
            **{f"${name.lower()}": digest(values.json_of(v)) for name, v in given.items()},
        }


def _rejectable(rows: Query, fields: list[Field]) -> Query:
    """As with files, a rejected row shows its values as text: also the one that did not fit."""
    originals = rows.context.originals = {f.name: rows.context.hidden("text") for f in fields}
    return rows.compute(
        {
            originals[f.name]: f"coalesce({f.odd}, {conversion.to_text(sql.name(f.name), f.kind)})"
            for f in fields
        }
    )


class _Result:
    """What a run knows of its query's rows. It outlives a fresh start."""

    def __init__(self, fetcher: Fetcher, given: Values) -> None:
        self.fetcher, self.given = fetcher, given
        self.cursor: tuple[Field, Callable[[], Any]] | None = None
        self.settled = not any(each.guess for each in fetcher.fields)
        self.sampled_whole = False
        if not self.settled:
            with checking(), Session(fetcher.database) as session:
                self.sampled_whole = fetcher.survey(session, given, "", _SAMPLE_ROWS) < _SAMPLE_ROWS

    def kinds(self) -> list[str]:
        return [each.target.kind for each in self.fetcher.fields]

    def condition(self) -> tuple[str, Values]:
        """What spares the database the rows before the cursor, and all the values to bind."""
        if self.cursor and (lowest := self.cursor[1]()) is not None:
            column = self.cursor[0]
            if found := self.fetcher.at_least(column, lowest):
                where = f"{found[0]} OR {self.fetcher.operand(column)} IS NULL"
                return where, {**self.given, "rowmill_lowest": found[1]}
        return "", self.given

    def settle(self) -> None:
        if not (self.settled or self.sampled_whole):
            with Session(self.fetcher.database) as session:
                self.fetcher.survey(session, self.given, "", None)
        self.settled = True


class _Scanner(Reader):
    def __init__(self, result: _Result, place: str, *, shows_all: bool) -> None:
        self.result, self.place, self.shows_all = result, place, shows_all
        self.fetcher, self.kinds = result.fetcher, result.kinds()
        self.types = {
            **{each.name: each.kind for each in self.fetcher.fields},
            **{each.odd: TEXT for each in self.fetcher.fields if shows_all},
            ORIGIN: schema.INTEGER,
            MISFIT: TEXT,
        }

    def settle(self) -> bool:
        self.result.settle()
        return self.result.kinds() != self.kinds

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        fetcher, database, done = self.fetcher, self.fetcher.database, 0
        fields = [each for each in fetcher.fields if each.name in columns or self.shows_all]
        where, given = self.result.condition()
        text = fetcher.select(fields, where)
        with (
            Session(database) as session,
            closing(fetcher.chunks(session, text, given, database.run.batch_rows)) as chunks,
        ):
            for chunk in chunks:
                yield Part(partial(self._load, chunk, fields, done))
                done += len(chunk)

    def _load(self, chunk: Chunk, fields: list[Field], before: int) -> pa.Table:
        batch = self.fetcher.table([chunk], fields)
        if not self.result.settled and self.result.kinds() != self.kinds:
            raise Retyped
        numbers = np.arange(before + 1, before + len(chunk) + 1)
        origins = self.fetcher.database.run.origins.of(self.place, numbers, "row")
        return batches.put(batch, {ORIGIN: origins})
