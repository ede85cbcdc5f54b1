"""Make the calls for a stream of rows, and give the rows back with what came of them.

The rows are put aside on disk first and then read as a source. So nothing is sent unless they could
all be computed, calls are full whatever the engine's batches, and responses leave a few at a time.
"""

import asyncio
import math
import tempfile
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Generator, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa

from rowmill.connectors.http.messages import Call, Failure, Reply
from rowmill.connectors.http.requests import Requests, Row
from rowmill.connectors.http.settings import READING
from rowmill.model import batches, schema
from rowmill.model.errors import RunError, counted
from rowmill.model.operations import Part, Processor, Reader, Scope
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import REJECTS

Send = Callable[[Call], Awaitable[Reply]]
Results = list[tuple[int, Row]]
"""Rows to give: the place of each among those of the call, and the values that it gains."""
Ask = Callable[[Send, Call, int], Awaitable[Results]]
"""Makes the call for so many rows."""

_STATUS, _RESPONSE = f"{schema.HIDDEN}failed_status", f"{schema.HIDDEN}failed_response"
_FAILED = {_STATUS: schema.INTEGER, _RESPONSE: TEXT}
_QUEUED = 4
"""Calls in hand for each that is under way, so that a slow one does not hold up the rest."""
_FEWEST_ROWS, _MOST_ROWS = 8, 2048


def with_failure_columns(rows: Query, *, shown: bool = True) -> Query:
    """Have the step's rejects show the status and the body of a failed call."""
    originals = rows.context.originals
    for name, column in (
        (("status", _STATUS), ("response", _RESPONSE)) if originals and shown else ()
    ):
        while schema.find(name, originals):
            name = f"reject_{name}"
        originals[name] = column
    return rows.compute({column: f"CAST(NULL AS {kind})" for column, kind in _FAILED.items()})


def dispatched(requests: Requests, ask: Ask, adds: dict[str, str]) -> Query:
    """The rows whose calls succeed, with the columns that `ask` adds."""
    rows, context = requests.rows, requests.rows.context
    spool = _Spool(context.run.closing.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
    context.fetch(rows.apply(spool, rows.types, keeps=[]))
    return context.scan(_Calls(requests, spool, ask, adds), counted=False)


class _Spool(Processor):
    scope = Scope.STREAM

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.rows = file, 0
        self.places: list[tuple[int, int]] = []

    def process(self, batch: pa.Table) -> pa.Table:
        start = self.file.tell()
        with pa.ipc.new_stream(self.file, batch.schema) as stream:
            stream.write_table(batch)
        self.places.append((start, self.file.tell() - start))
        self.rows += len(batch)
        return batches.blank(0)

    def tables(self) -> Iterator[pa.Table]:
        for start, length in self.places:
            self.file.seek(start)
            yield pa.ipc.open_stream(self.file.read(length)).read_all()


@dataclass
class _Answered:
    """What has come back and is yet to be passed on."""

    taken: int = 0
    parents: list[int] = field(default_factory=list)
    values: list[Row] = field(default_factory=list)
    size: int = 0

    def add(self, count: int, results: Results) -> None:
        for place, values in results:
            self.parents.append(self.taken + place)
            self.values.append(values)
            self.size += sum(len(each) for each in values.values() if isinstance(each, str | bytes))
        self.taken += count


class _Calls(Reader):
    def __init__(self, requests: Requests, spool: _Spool, ask: Ask, adds: dict[str, str]) -> None:
        self.requests, self.spool, self.ask = requests, spool, ask
        self.context, self.endpoint = requests.rows.context, requests.endpoint
        self.adds = {**adds, **_FAILED, REASON: TEXT}
        self.types = {**requests.rows.types, **self.adds}
        self.waiting: deque[pa.Table] = deque()
        """The rows that calls have been made of, until they are passed on."""
        self.failed = 0
        self.first_reason = ""

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        run, answered, done = self.context.run, _Answered(), 0
        with closing(self._outcomes()) as outcomes:
            for count, results in outcomes:
                answered.add(count, results)
                done += count
                run.reporter.progress(self.endpoint.name, done, done / self.spool.rows)
                # Few at first, so that a preview or a failure further on soon ends the calls.
                enough = min(max(done // 4, _FEWEST_ROWS), _MOST_ROWS, run.batch_rows)
                if len(answered.values) >= enough or answered.size >= run.batch_bytes:
                    yield Part(partial(self._table, self._take(answered.taken), answered))
                    answered = _Answered()
        is_lost = self.failed > self._allowed()
        if is_lost and done > self.failed and self.requests.step.method not in READING:
            taken = counted(done - self.failed, "row")
            run.say(self.endpoint.name, f"the server has taken {taken}, which cannot be undone")
        if answered.values:
            yield Part(partial(self._table, self._take(answered.taken), answered))
        if is_lost:
            limit = f"{counted(self.failed, 'reject')}, which is over `max_rejects`"
            raise RunError(f"the calls stopped at {limit}; the first: {self.first_reason}")

    def _allowed(self) -> float:
        """How many rows may fail before the run is sure to."""
        limit = self.context.max_rejects
        if REJECTS not in self.context.ports_read:
            return 0
        if isinstance(limit, str):
            return int(Decimal(limit.removesuffix("%")) * self.spool.rows / 100)
        return math.inf if limit is None else limit

    def _rows(self) -> Iterator[Row]:
        for table in self.spool.tables():
            for start in range(0, len(table), _MOST_ROWS):
                self.waiting.append(some := table.slice(start, _MOST_ROWS))
                yield from some.select(self.requests.columns).to_pylist() or [{}] * len(some)

    def _take(self, count: int) -> pa.Table:
        taken = []
        while count:
            table = self.waiting.popleft()
            if len(table) > count:
                self.waiting.appendleft(table.slice(count))
            taken.append(table.slice(0, count))
            count -= len(taken[-1])
        return pa.concat_tables(taken)

    def _outcomes(self) -> Generator[tuple[int, Results], None, None]:
        """For each call in order, the count of its rows and its results, until too many fail."""
        from rowmill.connectors.http.client import Client

        if not self.spool.rows:
            return
        width, allowed = self.requests.step.concurrency, self._allowed()
        lanes, halted = asyncio.Semaphore(width), False

        async def outcome(call: Call, count: int) -> Results | None:
            nonlocal halted
            async with lanes:
                if halted or self.context.run.stopping.is_set():
                    return None
                try:
                    send = partial(client.send, home=self.requests.home_of(call))
                    return await self.ask(send, call, count)
                except Failure as failure:
                    self.failed += count
                    halted = self.failed > allowed
                    return self._rejected(failure, count)

        with closing(Client(self.endpoint)) as client:
            calls = self.requests.calls(self._rows())
            under_way: deque[tuple[int, Future[Results | None]]] = deque()
            while True:
                while len(under_way) < width * _QUEUED and (coming := next(calls, None)):
                    under_way.append((coming[1], client.background.start(outcome(*coming))))
                if not under_way:
                    return
                count, future = under_way.popleft()
                if (results := client.background.result(future)) is None:
                    self.context.run.stopping.check()
                    return
                yield count, results

    def _rejected(self, failure: Failure, count: int) -> Results:
        reason = self.endpoint.explain(failure)
        reason = f"in a call for {counted(count, 'row')}, {reason}" if count > 1 else reason
        self.first_reason = self.first_reason or reason
        status, body = failure.reply and failure.reply.status, self.endpoint.body_of(failure)
        values = {REASON: reason, _STATUS: status, _RESPONSE: body}
        return [(place, values) for place in range(count)]

    def _table(self, rows: pa.Table, answered: _Answered) -> pa.Table:
        added = {
            column: _array([values.get(column) for values in answered.values], kind)
            for column, kind in self.adds.items()
        }
        return batches.put(rows.take(batches.integers(np.array(answered.parents))), added)


def _array(cells: list[Any], kind: str) -> pa.Array:
    if kind == schema.INTEGER:
        return batches.texts([each if each is None else str(each) for each in cells]).cast(
            pa.int64()
        )
    return pa.array(cells, pa.binary()) if kind == "BLOB" else batches.texts(cells)
