"""A change to a table as part of a flow: its turn, its rejects and its commit."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.databases.changes import Change, Outcome
from rowmill.connectors.databases.screening import Screen
from rowmill.connectors.databases.storing import PLACE
from rowmill.connectors.databases.to_duckdb import ToDuckDb
from rowmill.connectors.databases.to_postgres import LINE, Encoder, ToPostgres
from rowmill.connectors.databases.transactions import Transaction
from rowmill.model import batches, schema
from rowmill.model.operations import Processor, Scope, Turn, Writer
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, REASON, TEXT
from rowmill.model.step import REJECTS

NUMBER = HIDDEN + "outcome"
"""The column with each row's part of `Outcome.numbers`."""


def loaded(rows: Query, transaction: Transaction, change: Change) -> Query:
    """The rows that the database took."""
    context, uses = rows.context, [*change.matcher.columns, *change.matcher.arguments.values()]
    place = f"{change.matcher.table.shown} in {transaction.database.shown}"
    context.run.paths[context.owner.name] = place
    if not context.writes:
        return rows.compute({NUMBER: "CAST(NULL AS BIGINT)"})
    if change.is_bulk and change.mode == "insert" and isinstance(change.store, ToPostgres):
        rows, uses = rows.apply(Encoder(uses), uses, {LINE: TEXT}), [LINE]
    screens = change.is_bulk and isinstance(change.store, ToDuckDb)
    load = Screen(change).load if screens else change.load
    limit = context.max_rejects if REJECTS in context.ports_read else 0
    loader = _Loader(
        transaction, load, list(dict.fromkeys(uses)), limit if isinstance(limit, int) else None
    )
    return rows.apply(loader, uses, {REASON: TEXT, NUMBER: schema.INTEGER}).reject()


class _Loader(Processor):
    scope = Scope.STREAM
    essential = True

    def __init__(
        self,
        transaction: Transaction,
        load: Callable[[pa.Table], Iterator[Outcome]],
        columns: list[str],
        limit: int | None,
    ) -> None:
        self.transaction, self.load, self.columns = transaction, load, columns
        self.spare = float("inf") if limit is None else limit
        """How many more rows may be rejected before the run is sure to fail."""

    def open(self) -> None:
        self.transaction.open()

    def process(self, batch: pa.Table) -> pa.Table:
        outcome, places = Outcome(), batches.counting(len(batch))
        for part in self.load(batch.select(self.columns).append_column(PLACE, places)):
            outcome.add(part)
            self.spare -= len(part.reasons)
            if self.spare < 0:
                batch = batch.slice(0, max(part.reasons) + 1)
                break
        places = places.slice(0, len(batch))
        reasons = batches.texts(list(outcome.reasons.values()))
        numbers = batches.integers(np.array(list(outcome.numbers.values())))
        columns = {
            REASON: _spread(reasons, list(outcome.reasons), places),
            NUMBER: _spread(numbers, list(outcome.numbers), places),
        }
        return batches.put(batch, columns)


def _spread(values: pa.Array, at: list[int], places: pa.Array) -> pa.Array:
    """A value for each place: null but for those that `at` lists."""
    if not at:
        return pa.nulls(len(places), values.type)
    return values.take(pc.index_in(places, batches.integers(np.array(at))))


class Committer(Writer):
    """Has the rows counted as written, and ends the transaction with the run."""

    turn = Turn.DATABASES

    def __init__(self, transaction: Transaction, *, counted: bool = True) -> None:
        self.transaction, self.counted = transaction, counted

    def write(self, rendered: object) -> None:
        pass

    def prepare(self) -> None:
        self.transaction.prepare()

    def commit(self) -> None:
        self.transaction.commit()

    def close(self) -> None:
        self.transaction.close()
