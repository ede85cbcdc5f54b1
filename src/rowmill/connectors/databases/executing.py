"""Statements that are run for each row, within the flow's transaction."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY
from typing import Any, Literal

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.databases import asking
from rowmill.connectors.databases.answers import python_values
from rowmill.connectors.databases.connecting import DatabaseError
from rowmill.connectors.databases.loading import Committer
from rowmill.connectors.databases.pasting import SqlText
from rowmill.connectors.databases.per_row import bound_to
from rowmill.connectors.databases.scripts import (
    CHANGES,
    Part,
    Result,
    perform,
    split,
    without_commits,
)
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.table_sink import DatabaseSink
from rowmill.connectors.databases.transactions import Transaction
from rowmill.connectors.databases.turns import in_turn
from rowmill.model import batches, schema
from rowmill.model.errors import CheckError
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import Expression, Expressions
from rowmill.model.query import Query
from rowmill.model.schema import REASON
from rowmill.model.step import REJECTS, Ports, step, write_with

_VERBS = {"inserted": "INSERT", "updated": "UPDATE", "deleted": "DELETE", "read": "SELECT"}
_PLAIN = {"SELECT", *CHANGES}
_Work = Sequence[tuple[Part, Mapping[str, Any]]]
"""The statements for one row, each with the values to bind."""


@step
class ExecuteDatabase(DatabaseSink):
    """Run statements for each row, in the flow's transaction. A failure rejects the row.

    >>> shop = "sqlite:///shop.db"
    >>> _ = run(Rows(item=["nuts"], price=[4]) >> WriteDatabase(shop, "prices", create=True))
    >>> rise = "update prices set price = price + $more where item = $item"
    >>> _ = run(Rows(item=["nuts", "nuts"], more=[1, 2]) >> ExecuteDatabase(shop, rise))
    >>> show(ReadDatabase(shop, table="prices"))
    item  price
    nuts  7
    """

    repeatable = False

    statements: SqlText | None = None
    """The database's own SQL. `$name` binds the row's column, or else a parameter."""
    _: KW_ONLY
    statements_from: Expression | None = None
    """The text of each row's statements, in place of the same for all. It is run as it is."""
    arguments: Expressions | None = None
    """A value for each `?` of a statement; `*` is all columns. A `$name` is then a parameter."""
    split: bool = True
    """False sends the text as one statement, whatever semicolons it has."""
    counts: dict[str, Literal["inserted", "updated", "deleted", "read"]] = Field(
        default_factory=dict
    )
    """New columns, each with the number of rows that the statements so treated."""

    def validate(self) -> None:
        if (self.statements is None) == (self.statements_from is None):
            raise CheckError("give either `statements` or `statements_from`")

    @property
    def adds_columns(self) -> bool:
        return bool(self.counts)

    def query(self, rows: Query) -> Ports:
        context, transaction = rows.context, self._transaction(rows)
        kind = transaction.database.kind
        schema.ensure_distinct([*rows.columns, *self.counts])
        verbs = {part.verb for part in self._parts(self.statements or "", kind)}
        transaction.reshapes |= not self.statements or bool(verbs - {*_PLAIN, "TRUNCATE"})
        rows = in_turn(rows, transaction)
        if transaction.sinks == 1 and not (verbs and verbs <= _PLAIN):
            rows = rows.gather("FROM input_1")  # They may wait for a lock that a reader holds.
        rows, uses, work = (self._fixed if self.statements else self._computed)(rows, kind)
        context.run.paths[context.owner.name] = transaction.database.shown
        if not context.writes:
            return rows.compute(dict.fromkeys(self.counts, "CAST(NULL AS BIGINT)"))
        executor = _Executor(transaction, uses, work, self.counts, REJECTS in context.ports_read)
        adds = {REASON: schema.TEXT, **dict.fromkeys(self.counts, schema.INTEGER)}
        rows = rows.apply(executor, uses, adds).reject()
        write_with(Committer(transaction), rows, [])
        return rows

    def _parts(self, text: str, kind: str) -> list[Part]:
        texts = split(text, kind) if self.split else [(1, text)] * bool(text.strip())
        return without_commits([Part(Statement(each, kind), f"line {n}") for n, each in texts])

    def _fixed(self, rows: Query, kind: str) -> tuple[Query, list[str], Callable[..., _Work]]:
        planned = []
        for part in self._parts(self.statements or "", kind):
            rows, statement, bound = bound_to(rows, part.statement, self.arguments)
            given = asking.parameters([n for n in statement.names if n not in bound], rows.context)
            planned.append((Part(statement, part.place), given, bound))

        def work(row: Mapping[str, Any]) -> _Work:
            return [
                (part, {**given, **{name: row[column] for name, column in bound.items()}})
                for part, given, bound in planned
            ]

        return rows, [column for _, _, bound in planned for column in bound.values()], work

    def _computed(self, rows: Query, kind: str) -> tuple[Query, list[str], Callable[..., _Work]]:
        rows, column = rows.hold(self.statements_from or "")
        column = rows.text_column(column) if column in rows.columns else column
        return rows, [column], lambda row: [(p, {}) for p in self._parts(row[column] or "", kind)]


class _Executor(Processor):
    scope = Scope.STREAM
    essential = True

    def __init__(
        self,
        transaction: Transaction,
        uses: Sequence[str],
        work: Callable[[Mapping[str, Any]], _Work],
        counts: Mapping[str, str],
        goes_on: bool,
    ) -> None:
        self.transaction, self.store = transaction, transaction.store
        self.uses, self.work, self.counts = uses, work, counts
        self.goes_on = goes_on and transaction.database.kind != "duckdb"
        """Whether what a failed row did is undone, so that the next can follow."""

    def open(self) -> None:
        self.transaction.open()

    def process(self, batch: pa.Table) -> pa.Table:
        cells = {name: python_values(batch[name]) for name in self.uses}
        results, reasons = [], []
        for row in range(len(batch)):
            results.append(Result())
            work = self.work({name: values[row] for name, values in cells.items()})
            reasons.append(self._attempt(work, results[-1]))
            if reasons[-1] and not self.goes_on:
                break
        counts = {
            name: pa.array([each.counts[_VERBS[what]] for each in results], pa.int64())
            for name, what in self.counts.items()
        }
        return batches.put(batch.slice(0, len(reasons)), {REASON: batches.texts(reasons), **counts})

    def _attempt(self, work: _Work, result: Result) -> str | None:
        """Gives the reason, if a statement fails."""
        session, reason = self.store.session, None
        saving, undoing, releasing = self.store.savepoint_statements()
        if self.goes_on:
            session.execute(saving)
        for part, values in work:
            try:
                perform(session, part, values, result)
            except DatabaseError as error:
                if error.lost or self.store.database.kind == "duckdb":
                    raise
                reason = f"{part.place}: {error.said}"
                break
        for statement in filter(None, [reason and undoing, releasing] if self.goes_on else []):
            with suppress(DatabaseError):  # A statement that commits takes the savepoint with it.
                session.execute(statement)
        return reason
