"""A query that is run for each row."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import pyarrow as pa
import pydantic

from rowmill.connectors.databases import answers, asking
from rowmill.connectors.databases.answers import Answering, Missing, Take
from rowmill.connectors.databases.choosing import argument_columns, paired
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.fetching import Chunk, Fetcher, Naming, Values
from rowmill.connectors.databases.fields import Field
from rowmill.connectors.databases.pasting import SqlText
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.turns import After, place_to_read
from rowmill.model import batches, schema, sql
from rowmill.model.connections import Connects
from rowmill.model.conversion import Declared
from rowmill.model.errors import RunError
from rowmill.model.options import Count, Expressions, Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step


@step
class QueryDatabase(Transform):
    """Run a query for each row, and make a row of each result. A query that fails rejects its row.

    >>> shop = "sqlite:///shop.db"
    >>> prices = Rows(item=["nuts", "figs"], price=[4, 9])
    >>> _ = run(prices >> WriteDatabase(shop, "prices", create=True))
    >>> within = "select item from prices where price <= $budget"
    >>> show(Rows(budget=[10, 1]) >> QueryDatabase(shop, within))
    budget  item
    10      nuts
    10      figs
    1       null
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    sql: SqlText
    """A query in the database's own SQL. `$name` binds the row's column, or else a parameter."""
    _: KW_ONLY
    take: Take | None = None
    """The result's columns to add, or a mapping of them to new names. By default all."""
    missing: Missing = "keep"
    """What becomes of a row whose query finds nothing. If kept, its new columns are null."""
    columns: dict[str, Declared] = pydantic.Field(default_factory=dict)
    """Other types for some of the result's columns. A value that does not fit rejects its row."""
    arguments: Expressions | None = None
    """A value for each `?` in the query; `*` is all columns. A `$name` is then a parameter."""
    keep_columns: bool = True
    """False leaves the row's own columns out of the results."""
    suffix: str = ""
    """For the name of a result's column that the rows have already."""
    limit: asking.Limit | None = None
    """At most this many results for a row: a number, or an expression over the parameters."""
    unique: bool = False
    """Reject a row that has several results."""
    found_into: str | None = None
    """A new column that tells whether the query found anything."""
    cache: bool = False
    """Ask only once for the rows of a batch that bind the same values."""
    number_from: Count = 2
    """The number that a name gets when the result has it a second time, as in `id_2`."""
    after: After | None = None
    """Steps that must be done first. The query then sees what the flow has written."""
    transaction: str | None = None
    """One that the job has begun. The query sees what is not yet committed in it."""
    fields: Names = pydantic.Field(default_factory=list)
    """Names for the result's first columns, by their places."""
    verbatim: Names = pydantic.Field(default_factory=list)
    """Columns to take as the text that the database prints, whatever their types."""

    def query(self, rows: Query) -> Ports:
        context = rows.context
        database, lent = place_to_read(self.connection, self.transaction, self.after, context)
        rows, statement, bound = bound_to(rows, Statement(self.sql, database.kind), self.arguments)
        columns = rows.columns if self.arguments is None else {}
        given = asking.parameters([n for n in statement.names if n not in bound], context, columns)
        if not self.keep_columns:
            hidden = {name: context.hidden("argument") for name in bound}
            rows = rows.compute({hidden[name]: sql.name(bound[name]) for name in bound}).select([])
            bound = hidden
        types = {name: rows.types[column] for name, column in bound.items()}
        types = {n: schema.TEXT if kind == schema.NOTHING else kind for n, kind in types.items()}
        fetcher = asking.described(
            database,
            statement.text,
            given,
            types,
            self.columns,
            context,
            columns=columns,
            lent=lent,
            naming=Naming(self.number_from, each(self.fields), each(self.verbatim)),
        )
        taken = answers.taken_fields(rows.columns, fetcher, self.take, suffix=self.suffix)
        limit = asking.limit_of(self.limit, context)
        asker = _PerRow(fetcher, taken, given, bound, types, limit, self)
        asked = {name.removeprefix("rowmill_"): column for name, column in bound.items()}
        return answers.answered(
            rows, asker, asked, self.missing, "the query found nothing", self.found_into
        )


def bound_to(
    rows: Query, statement: Statement, arguments: Expressions | None
) -> tuple[Query, Statement, dict[str, str]]:
    """Also gives the rows' column for each name in the statement that is no parameter."""
    if arguments is None:
        found = {name: schema.find(name, rows.columns) for name in statement.names}
        return rows, statement, {name: column for name, column in found.items() if column}
    statement, marks = statement.numbered()
    if each(arguments) == ["*"] and not rows.columns:  # As from a table that no task has left.
        arguments = ["NULL"] * len(marks)
    rows, columns = argument_columns(rows, arguments)
    return rows, statement, paired(marks, columns) if marks else {}


class _PerRow(Answering):
    def __init__(
        self,
        fetcher: Fetcher,
        taken: Mapping[str, Field],
        given: Values,
        bound: Mapping[str, str],
        types: Mapping[str, str],
        limit: int | None,
        options: QueryDatabase,
    ) -> None:
        super().__init__(fetcher, taken)
        self.given, self.bound, self.options = given, bound, options
        self.limit = 2 if options.unique else limit
        self.text = fetcher.typed(fetcher.select(self.fields(), "", self.limit or None), types)

    def answer(self, batch: pa.Table, session: Session) -> pa.Table:
        columns = {name: _sendable(batch[own]) for name, own in self.bound.items()}
        most = self.fetcher.database.run.batch_rows
        tables: list[pa.Table] = []
        waiting: list[Chunk] = []
        fetched = converted = 0
        starts, counts = np.zeros((2, len(batch)), np.int64)
        failures: list[str | None] = [None] * len(batch)
        asked: dict[str, int] = {}
        for row in range(len(batch)):
            given = {**self.given, **{name: cells[row] for name, cells in columns.items()}}
            if self.options.cache and (like := asked.setdefault(repr(given), row)) < row:
                starts[row], counts[row], failures[row] = starts[like], counts[like], failures[like]
                continue
            starts[row] = fetched
            if unfit := next((v for v in given.values() if isinstance(v, RunError)), None):
                failures[row] = unfit.cause
                continue
            try:
                for chunk in self.fetcher.chunks(session, self.text, given, most):
                    waiting.append(chunk)
                    fetched += len(chunk)
                    if fetched - converted >= most // 8:
                        tables.append(self.fetcher.table(waiting, self.fields()))
                        waiting, converted = [], fetched
                counts[row] = min(
                    fetched - starts[row], fetched if self.limit is None else self.limit
                )
                if self.options.unique and counts[row] > 1:
                    counts[row], failures[row] = 0, "the query has several results"
            except DatabaseError as error:
                if error.lost or session.writes:
                    raise
                failures[row] = f"the query failed: {error.said}"
                session.restart()
            except OverflowError as error:  # From SQLite's driver, before it asks anything.
                failures[row] = f"the query failed: {error}"
        results = pa.concat_tables([*tables, self.fetcher.table(waiting, self.fields())])
        return self.joined(batch, results, *_paired(starts, counts), batches.texts(failures))


def _sendable(column: pa.ChunkedArray) -> list[Any]:
    """The values to bind, with the error in place of each that cannot be."""
    try:
        return answers.python_values(column)
    except RunError as error:
        if len(column) == 1:
            return [error]
    return _sendable(column[: len(column) // 2]) + _sendable(column[len(column) // 2 :])


def _paired(starts: np.ndarray, counts: np.ndarray) -> tuple[pa.Array, pa.Array]:
    """Each row's place once for each of its results, or once if it has none; and the result's."""
    copies = np.maximum(counts, 1)
    rows = np.repeat(np.arange(len(counts)), copies)
    matches = starts[rows] + np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
    buffers = [np.packbits(counts[rows] > 0, bitorder="little"), matches]
    found = pa.Array.from_buffers(pa.int64(), len(rows), list(map(pa.py_buffer, buffers)))
    return batches.integers(rows), found
