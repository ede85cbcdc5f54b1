"""Deliver a parcel by running its sink as a small flow: to a database, a web API or by mail."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError
from rowmill.connectors.databases.table_sink import DatabaseSink
from rowmill.connectors.databases.transactions import Design, Transaction
from rowmill.connectors.databases.writing import WriteDatabase
from rowmill.connectors.http.calling import WriteHttp
from rowmill.connectors.tables import TableReader
from rowmill.engine import execution
from rowmill.feeds import held
from rowmill.feeds.outlets import Halt, Outlet, Parcel, Sender
from rowmill.model import batches, schema
from rowmill.model.context import Reporter, RunContext
from rowmill.model.errors import CheckError
from rowmill.model.ipc import packed, unpacked
from rowmill.model.operations import Processor, Scope, Turn, Writer
from rowmill.model.options import each
from rowmill.model.query import Query, StepContext
from rowmill.model.resolve import Output, Placed
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import MAIN, REJECTS, Ports, Source, Transform, write_with
from rowmill.steps.event_ids import with_event_ids

MARKERS = "rowmill_parcels"
"""The table in which a database notes the last parcel that it has had from each sink."""
_EVENT_ID, _HEADER = "event_id", "Idempotency-Key"


class FlowOutlet(Outlet):
    def __init__(self, placed: Placed, rows: Query, read: Collection[str]) -> None:
        self.run, sink = rows.context.run, placed.step
        if REJECTS in read:
            raise CheckError(
                "in a feed it writes once the batch is committed, so what it rejects can only be "
                "held in the state; see `rowmill state rejects`"
            )
        if isinstance(sink, DatabaseSink) and sink.adds_columns and MAIN in read:
            raise CheckError("in a feed it writes after the batch's commit, so it must come last")
        if isinstance(sink, DatabaseSink) and sink.after:
            raise CheckError("no step of a feed is ever done, so none can come `after` it")
        if isinstance(sink, WriteDatabase) and sink.truncate:
            raise CheckError("`truncate` would empty the table for every batch")
        if isinstance(sink, WriteHttp):
            rows = rows if schema.find(_EVENT_ID, rows.columns) else with_event_ids(rows, _EVENT_ID)
            sink = _with_id_header(sink)
        self.placed, self.types = replace(placed, step=sink, max_rejects=None), rows.columns
        self._check()
        self.attached(rows, [*rows.columns, ORIGIN])

    def _check(self) -> None:
        name = self.placed.name
        with self._context(None) as run:
            try:
                execution.check(self._steps(batches.blank(0), None, lambda _: None), run)
            except DatabaseError as error:
                if not error.lost:  # A database that is down is waited for, when rows come.
                    raise
            self.run.paths |= {name: run.paths[name]} if name in run.paths else {}

    def render(self, rows: pa.Table) -> bytes:
        return packed(held.located(rows.select([*self.types, ORIGIN]), self.run.origins))

    def deliver(self, parcel: Parcel, sender: Sender) -> None:
        rows, name = unpacked(parcel.data), self.placed.name
        if fault := held.misfit(rows, self.types):
            raise Halt(f"rows that wait for it {fault}; undo the edit until they are delivered")

        def hold(refused: pa.Table) -> None:
            places = batches.integers(batches.numbers(refused["line"]) - 1)
            kept = batches.put(rows.take(places), {REASON: refused["reason"]})
            held.hold_refused(sender.store, name, parcel.number, kept)

        with self._context(sender.outage) as run:
            try:
                execution.execute(self._steps(rows, (sender.mark(name), parcel), hold), run)
            except _Delivered:
                return

    @contextmanager
    def _context(self, outage: Callable[[str | None], None] | None) -> Iterator[RunContext]:
        outer = self.run
        run = RunContext(outer.project, _Terse(outer.reporter), outer.batch_rows, outer.secrets)
        run.file, run.cancel, run.outage = outer.file, outer.stopping, outage
        with closing(run):
            yield run

    def _steps(
        self, rows: pa.Table, mark: tuple[str, Parcel] | None, hold: Callable[[pa.Table], None]
    ) -> list[Placed]:
        sink, name = self.placed, self.placed.name

        def read(context: StepContext) -> Query:
            given = context.scan(TableReader(rows, self.types, context.run))
            if not isinstance(sink.step, DatabaseSink):
                return given
            if sink.step.transaction:
                raise CheckError("a feed commits as it goes, so it takes no `transaction`")
            transaction = Transaction.of(Database.of_step(sink.step.connection, context), context)
            design = Design({"sink": schema.TEXT, "parcel": schema.INTEGER}, ["sink"])
            table = transaction.table(MARKERS, design).sql
            return given.apply(_Marker(transaction, table, *mark)) if mark else given

        def keep(rejects: Query) -> Ports:
            # Whatever the rows' own columns are called, these are the last three.
            reason, _, line = list(rejects.columns)[-3:]
            chosen = rejects.select({"reason": reason, "line": line})
            write_with(_Refusals(hold), chosen, ["reason", "line"])
            return rejects

        start = replace(sink, name=f"{name}: rows", step=_Reading(read), source=None)
        end = replace(sink, name=f"{name}: rejects", step=_Doing(keep))
        return [
            start,
            replace(sink, source=Output.of(start.name)),
            replace(end, source=Output.of(name, REJECTS)),
        ]


def _with_id_header(sink: WriteHttp) -> Any:
    given = sink.headers_from
    headers: Mapping[str, str] = given if isinstance(given, dict) else {n: n for n in each(given)}
    if sink.batch or schema.find(_HEADER, [*headers, *sink.headers]):
        return sink
    return sink._copy(headers_from={**headers, _HEADER: _EVENT_ID})


class _Reading(Source):
    function: Callable[[StepContext], Query]

    def read(self, context: StepContext) -> Query:
        return self.function(context)


class _Doing(Transform):
    function: Callable[[Query], Ports]

    def query(self, rows: Query) -> Ports:
        return self.function(rows)


@dataclass
class _Terse(Reporter):
    """Passes on what steps say, and not their progress."""

    outer: Reporter

    def say(self, step: str, message: str) -> None:
        self.outer.say(step, message)


class _Refusals(Writer):
    """Has rejects held before the database commits, as the parcel is not run again after that."""

    turn = Turn.CALLS

    def __init__(self, hold: Callable[[pa.Table], None]) -> None:
        self.hold, self.tables = hold, list[pa.Table]()

    def write(self, rendered: pa.Table) -> None:
        self.tables.append(rendered)

    def prepare(self) -> None:
        nothing = batches.empty(pa.schema({"reason": pa.string(), "line": pa.int64()}))
        self.hold(pa.concat_tables(self.tables or [nothing]))


class _Delivered(Exception):
    """The database has had the parcel."""


@dataclass
class _Marker(Processor):
    transaction: Transaction
    table: str
    mark: str
    parcel: Parcel
    scope = Scope.STREAM

    def open(self) -> None:
        self.transaction.open()
        session, values = self.transaction.store.session, {"mark": self.mark}
        sink, parcel = map(self.transaction.database.quoted, ("sink", "parcel"))
        if self.transaction.database.kind == "postgresql":
            session.execute("SET CONSTRAINTS ALL IMMEDIATE")  # Or one row would fail every commit.
        own = f"WHERE {sink} = $mark"
        # This waits for a transaction that a killed feed has left on its way to commit.
        session.execute(f"UPDATE {self.table} SET {parcel} = {parcel} {own}", values)
        found = session.rows(f"SELECT {parcel} FROM {self.table} {own}", values)
        if found and found[0][0] >= self.parcel.number:
            is_this = found[0][0] == self.parcel.number
            raise _Delivered if is_this else Halt.ahead(found[0][0], self.parcel)
        update = f"UPDATE {self.table} SET {parcel} = $number {own}"
        insert = f"INSERT INTO {self.table} ({sink}, {parcel}) VALUES ($mark, $number)"
        session.execute(update if found else insert, {**values, "number": self.parcel.number})

    def process(self, batch: pa.Table) -> pa.Table:
        return batch
