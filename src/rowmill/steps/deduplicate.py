"""Let each key through once, for as long as it is remembered."""

from dataclasses import KW_ONLY

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema
from rowmill.model.memory import NEVER, Legend, Memory, Stateful, StateTable, microseconds
from rowmill.model.operations import Test
from rowmill.model.options import ColumnNames, Duration
from rowmill.model.query import Query
from rowmill.model.step import MAIN, Ports, Transform, step
from rowmill.steps.remembering import STAMP_AS_TIME, Key, arrival_and_expiry, keyed_by, stamps_of


@step
class Deduplicate(Transform):
    """Keep a row unless its key was seen before. The others go to `duplicates`. Nulls are equal.

    It is `unique` for a feed, where it remembers across batches and restarts.

    >>> once = Rows(id=[1, 2, 1], note=["a", "b", "c"]) >> Deduplicate("id", keep_for="3d")
    >>> show(once.duplicates)
    id  note
    1   c
    """

    asides = ("duplicates",)

    key: ColumnNames = Field(default_factory=list)
    """The columns to compare. By default all."""
    _: KW_ONLY
    keep_for: Duration | None = None
    """How long a key is remembered from its first arrival, such as `3d`. By default for good."""
    reject: bool = False
    """Whether the others are rejects instead."""

    @property
    def ports(self) -> tuple[str, ...]:
        return self.asides

    def query(self, rows: Query) -> Ports:
        rows, key = keyed_by(rows, self.key or list(rows.columns))
        first = rows.context.hidden("first")
        keep = None if self.keep_for is None else microseconds(self.keep_for)
        seen = _Seen(key, keep, first, rows.context.owner.name)
        rows = rows.apply(seen, [key.digest], {first: schema.BOOLEAN})
        if self.reject:
            rows = rows.reject(f"CASE WHEN NOT {first} THEN 'it is a duplicate' END")
        return {MAIN: rows.keep(first), "duplicates": rows.keep(first, Test.NOT_TRUE)}


class _Seen(Stateful):
    def __init__(self, key: Key, keep: int | None, column: str, name: str) -> None:
        self.key, self.keep, self.column, self.name = key, keep, column, name
        self.tables = {"keys": StateTable(pa.schema([]), {"arrived": STAMP_AS_TIME})}
        self.legend = Legend(Deduplicate.kind, key.columns, arrival_and_expiry(keep))
        self.facts = key.facts

    def horizon(self, table: str, memory: Memory) -> int:
        return NEVER + 1 if self.keep is None else memory.now - self.keep

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        table, segments = memory.tables["keys"], self.key.segments(batch)
        stamps = stamps_of(table.get(segments.keys))
        fresh = np.flatnonzero(stamps < self.horizon("keys", memory))
        new = np.count_nonzero(stamps == NEVER)
        table.put(segments.keys[fresh], np.full(len(fresh), memory.now), {}, new=int(new))
        first = np.zeros(len(batch), bool)
        first[segments.order[segments.starts[fresh]]] = True
        memory.counts[f"{self.name}.duplicates"] += len(batch) - len(fresh)
        return batch.append_column(self.column, batches.flags(first))
