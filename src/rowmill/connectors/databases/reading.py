"""Rows from a table or a query of a database."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pyarrow as pa
import pydantic

from rowmill.connectors.cursors import Cursor, new_rows
from rowmill.connectors.databases import asking
from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.answers import python_values
from rowmill.connectors.databases.calling import called
from rowmill.connectors.databases.connecting import checking
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Naming, Values
from rowmill.connectors.databases.fields import MISFIT, Field
from rowmill.connectors.databases.holding import Share
from rowmill.connectors.databases.loading import Committer
from rowmill.connectors.databases.pasting import SqlText
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.connectors.databases.transactions import Transaction
from rowmill.connectors.databases.turns import After, place_to_read
from rowmill.connectors.tables import TableReader
from rowmill.model import batches, conversion, options, schema, sql, values
from rowmill.model.connections import Connects
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError, counted
from rowmill.model.operations import Part, Reader, Retyped
from rowmill.model.options import Count, Names
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN, REASON, TEXT
from rowmill.model.session import Types
from rowmill.model.state import digest
from rowmill.model.step import REJECTS, Input, Source, step, write_with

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
    arguments: Input | None = None
    """A stream whose values, row after row, are bound to the question marks in the query."""
    limit: asking.Limit | None = None
    """At most this many rows: a number, or an expression over the parameters. Null is no limit."""
    number_from: Count = 2
    """The number that a name gets when the result has it a second time, as in `id_2`."""
    after: After | None = None
    """Steps that must be done first. The query then sees what the flow has written."""
    writes: bool = False
    """Run it once, outside a preview, and let it change the database, as a `call` may."""
    transaction: str | None = None
    """One that the job has begun. The query sees what is not yet committed in it."""
    fields: Names = pydantic.Field(default_factory=list)
    """Names for the result's columns by their places. Any more are dropped, any fewer are null."""
    verbatim: Names = pydantic.Field(default_factory=list)
    """Columns to take as the text that the database prints, whatever their types."""

    def validate(self) -> None:
        if self.writes and (self.cursor or self.columns):
            raise CheckError("`writes` goes with neither `cursor` nor `columns`")
        schema.ensure_distinct(options.each(self.fields))
        if self.cursor and (self.limit is not None or self.arguments):
            raise CheckError("a cursor goes with neither `limit` nor `arguments`")

    def read(self, context: StepContext) -> Query:
        database, lent = place_to_read(
            self.connection, self.transaction, self.after, context, writes=self.writes
        )
        rows = self._read(context, database, lent)
        if isinstance(lent, Share):  # The one session is free again before any row goes on.
            rows = rows.gather("FROM input_1")
            if self.writes:
                write_with(Committer(lent, counted=False), rows, [])
        if names := options.each(self.fields):
            absent = dict.fromkeys(names[len(rows.columns) :], "CAST(NULL AS VARCHAR)")
            rows = rows.compute(absent).select({name: name for name in names})
        return rows

    def _read(self, context: StepContext, database: Database, lent: Transaction | None) -> Query:
        query = asking.query_of(database, self.sql, self.table)
        statement = Statement(query, database.kind)
        given = asking.parameters(statement.names, context)
        arguments = _Arguments()
        if self.arguments:
            statement, marks = statement.numbered()
            arguments = _Arguments.of(context.input(self.arguments), marks)
        if self.writes and context.writes:
            return self._called(context, database, statement.text, given, arguments, lent)
        fetcher = asking.described(
            database,
            statement.text,
            given,
            arguments.types,
            self.columns,
            context,
            table=self.table,
            lent=lent,
            naming=self._naming,
        )
        place = f"{self.table} in {database.shown}" if self.table else database.shown
        place = context.run.paths[context.owner.name] = context.run.masked(place)
        if (self.after or self.arguments) and any(each.guess for each in fetcher.fields):
            context.require_data()
        limit = asking.limit_of(self.limit, context)
        result = context.run.memo.get(
            (context.owner, "result", repr(arguments)),
            lambda: _Result(fetcher, {**given, **arguments.values}, limit, arguments.fault),
        )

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

    @property
    def _naming(self) -> Naming:
        return Naming(self.number_from, options.each(self.fields), options.each(self.verbatim))

    def _called(
        self,
        context: StepContext,
        database: Database,
        text: str,
        given: Values,
        arguments: "_Arguments",
        lent: Transaction | None,
    ) -> Query:
        context.require_data()
        if arguments.fault:
            raise RunError(arguments.fault)
        context.run.paths[context.owner.name] = database.shown
        limit = asking.limit_of(self.limit, context)
        call = partial(called, database, text, {**given, **arguments.values}, lent, self._naming)
        # What a lent transaction did is undone if the run starts again.
        table, types = call() if lent else context.run.memo.get((context.owner, "called"), call)
        return context.scan(TableReader(table.slice(0, limit), types, context.run))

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


@dataclass(frozen=True)
class _Arguments:
    """What a stream gives to the question marks of a query."""

    types: Types = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    fault: str = ""
    """Not raised at once, as the stream is empty in a check."""

    @classmethod
    def of(cls, rows: Query, marks: list[str]) -> "_Arguments":
        kinds = [TEXT if kind == schema.NOTHING else kind for kind in rows.columns.values()]
        table = rows.context.fetch(rows)
        columns = [python_values(table[name]) for name in rows.columns]
        cells = [cell for row in zip(*columns, strict=True) for cell in row]
        types = dict(zip(marks, cycle(kinds or [TEXT]), strict=False))
        if len(cells) == len(marks) or not marks:
            return cls(types, dict(zip(marks, cells, strict=False)))
        wanted, given = counted(len(marks), "question mark"), counted(len(cells), "value")
        return cls(
            types, dict.fromkeys(marks), f"the query has {wanted}, but `arguments` has {given}"
        )


class _Result:
    """What a run knows of its query's rows. It outlives a fresh start."""

    def __init__(self, fetcher: Fetcher, given: Values, limit: int | None, fault: str) -> None:
        self.fetcher, self.given, self.limit, self.fault = fetcher, given, limit, fault
        self.asked = 1 if limit == 0 else limit
        """The limit for the fetcher, which needs a row to guess types from."""
        self.cursor: tuple[Field, Callable[[], Any]] | None = None
        self.settled = not any(each.guess for each in fetcher.fields)
        self.sampled_whole = False
        if fetcher.lent:
            self.settle()  # To start again would repeat what the flow has written.
        if not self.settled:
            with checking(), fetcher.session() as session:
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
            with self.fetcher.session() as session:
                self.fetcher.survey(session, self.given, "", self.asked)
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
        if self.result.fault:
            raise RunError(self.result.fault)
        fetcher, limit, done = self.fetcher, self.result.asked, 0
        fields = [each for each in fetcher.fields if each.name in columns or self.shows_all]
        where, given = self.result.condition()
        text = fetcher.select(fields, where, limit)
        with (
            fetcher.session() as session,
            closing(fetcher.first(session, text, given, limit)) as chunks,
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
        wanted = None if self.result.limit is None else self.result.limit - before
        return batches.put(batch, {ORIGIN: origins}).slice(0, wanted)
