"""Whole streams, kept in DuckDB tables that spill to disk, and the queries over them."""

import itertools
import threading
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial

import duckdb
import pyarrow as pa

from rowmill.model import batches, schema, session, sql
from rowmill.model.context import RunContext
from rowmill.model.functions import Function, used_built_ins
from rowmill.model.operations import Gather, Operation
from rowmill.model.schema import ORDINAL
from rowmill.model.stopping import heeding_signals

_INSERT_BYTES = 1 << 18
_MOST_WAITING = 16


class Store:
    def __init__(
        self, run: RunContext, memory: int, threads: int, functions: Collection[Function]
    ) -> None:
        self._run, self._memory, self._threads, self._functions = run, memory, threads, functions
        self._names = (f"stream_{number}" for number in itertools.count(1))
        self._tables: dict[Operation, tuple[str, Mapping[str, str]]] = {}
        self._waiting: dict[Operation, list[pa.Table]] = {}
        self._created: set[Operation] = set()
        """A stream of a few rows gets no table unless a query reads it."""
        self.sizes: dict[Operation, int] = {}
        self._connecting = threading.Lock()

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        database = session.connect(
            memory_limit=f"{self._memory}B",
            threads=self._threads,
            checkpoint_threshold="1TB",  # A checkpoint would only compress what is read once.
            temp_directory=str(self._run.scratch() / "spill"),
        )
        for function in (*self._functions, *used_built_ins()):
            function.register(database)
        return database

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        with self._connecting:
            return self._database.cursor()

    def create(self, operation: Operation, columns: list[str]) -> None:
        types = {name: operation.types[name] for name in columns if name != ORDINAL}
        types[ORDINAL] = schema.INTEGER
        self._tables[operation] = next(self._names), types
        self.sizes[operation] = 0

    def append(self, operation: Operation, batch: pa.Table) -> None:
        types = self._tables[operation][1]
        if ORDINAL not in batch.column_names:
            ordinals = batches.counting(len(batch), self.sizes[operation])
            batch = batch.append_column(ORDINAL, ordinals)
        waiting = self._waiting.setdefault(operation, [])
        waiting.append(batch.select(list(types)))
        self.sizes[operation] += len(batch)
        # An insert costs as much for a few rows as for thousands.
        if len(waiting) >= _MOST_WAITING or sum(each.nbytes for each in waiting) >= _INSERT_BYTES:
            self._flush(operation)

    def _flush(self, operation: Operation) -> str:
        """Put all of a stream in its table, and name that."""
        name, types = self._tables[operation]
        with self._cursor() as cursor:
            if operation not in self._created:
                cursor.execute(f"CREATE TABLE {name} AS FROM {session.empty(types)}")
                self._created.add(operation)
            if waiting := self._waiting.pop(operation, None):
                with session.holding(cursor, pa.concat_tables(waiting)):
                    cursor.execute(f"INSERT INTO {name} FROM batch")
        return name

    def drop(self, operation: Operation) -> None:
        name = self._tables.pop(operation)[0]
        if operation in self._created:
            self._database.execute(f"DROP TABLE {name}")
            self._created.remove(operation)
        self._waiting.pop(operation, None)
        del self.sizes[operation]

    def read(self, operation: Operation, columns: list[str]) -> Iterator[pa.Table]:
        if operation in self._created:
            return self._stream(self._flush(operation), columns, "")
        if not (waiting := self._waiting.get(operation)):
            return iter(())
        rows, size = pa.concat_tables(waiting).combine_chunks(), self._run.batch_rows
        return (rows.slice(start, size).select(columns) for start in range(0, len(rows), size))

    def gather(self, operation: Gather, columns: list[str]) -> Iterator[pa.Table]:
        needs = operation.needs(frozenset(columns)) | {ORDINAL}
        views = []
        for number, source in enumerate(operation.inputs, 1):
            name, types = self._flush(source), self._tables[source][1]
            views.append(
                f"input_{number} AS NOT MATERIALIZED (SELECT {_among(types, needs)} FROM {name})"
            )
        rows = f"({'WITH ' if views else ''}{', '.join(views)} FROM ({operation.query}))"
        return self._stream(rows, columns, operation.order and f"ORDER BY {operation.order}")

    def _stream(self, rows: str, columns: list[str], order: str) -> Iterator[pa.Table]:
        with self._cursor() as cursor, self._run.cancel.calling(cursor.interrupt):
            relation = cursor.sql(f"SELECT {sql.names(columns) or 'true'} FROM {rows} {order}")
            start = partial(relation.to_arrow_reader, self._run.batch_rows)
            following = partial(next, heeding_signals(start, cursor.interrupt), None)
            while (batch := heeding_signals(following, cursor.interrupt)) is not None:
                yield pa.Table.from_batches([batch]).select(columns)

    def close(self) -> None:
        if "_database" in self.__dict__:
            self._database.close()


def _among(columns: Collection[str], wanted: Collection[str]) -> str:
    return sql.names(column for column in columns if column in wanted)
