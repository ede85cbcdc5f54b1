"""The first half of a shuffle: which task each row goes to."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowmill.engine.spark.cluster import Dealt
from rowmill.engine.spark.pieces import Piece
from rowmill.model import batches, schema, session, sql
from rowmill.model.ipc import packed
from rowmill.model.schema import INDEX
from rowmill.model.session import Types

Hand = tuple[int, list[Piece]]
"""What one task deals out: the number of an input, and part of its stream."""


@dataclass
class Dealing(ABC):
    hands: list[Hand]
    types: Sequence[Types]
    """The columns to send of each input."""
    tasks: int

    @abstractmethod
    def targets(self, table: pa.Table, source: int) -> np.ndarray: ...

    def __call__(self, number: int, _: object) -> Iterator[Dealt]:
        """A piece at a time, so that each of many tasks still gets a good number of rows."""
        source, pieces = self.hands[number]
        for piece in pieces:
            table = pa.concat_tables(piece.tables(list(self.types[source])))
            targets = self.targets(table, source)
            order = np.argsort(targets, kind="stable")
            bounds = np.searchsorted(targets[order], np.arange(self.tasks + 1))
            table = table.combine_chunks()
            for task in np.flatnonzero(np.diff(bounds)).tolist():
                rows = table.take(batches.integers(order[bounds[task] : bounds[task + 1]]))
                yield (task, source, piece.first), packed(rows)  # Spark compresses it.


@dataclass
class ByKey(Dealing):
    keys: Sequence[Sequence[str]]
    """For each input."""

    def targets(self, table: pa.Table, source: int) -> np.ndarray:
        """DuckDB's hash is alike for the values that DuckDB finds equal."""
        keys = {name: self.types[source][name] for name in self.keys[source]}
        query = (
            f"SELECT (hash({sql.names(keys)}) % {self.tasks})::BIGINT FROM {session.restored(keys)}"
        )
        return batches.numbers(session.query(query, table.select(list(keys)))[0])


@dataclass
class ByRange(Dealing):
    order: str
    bounds: pa.Table
    """The rows, in that order, at which each task but the first begins."""

    def targets(self, table: pa.Table, source: int) -> np.ndarray:
        """Sorted together with the bounds, each row belongs to the last bound before it."""
        both = pa.concat_tables([self.bounds, table.select(self.bounds.column_names)])
        places = sorted_places(both, self.types[source], self.order) - len(self.bounds)
        targets = np.empty(len(table), np.int64)
        targets[places[places >= 0]] = np.cumsum(places < 0)[places >= 0]
        return targets


def sorted_places(table: pa.Table, types: Types, order: str) -> np.ndarray:
    kinds = {name: types[name] for name in table.column_names} | {INDEX: schema.INTEGER}
    query = f"SELECT {INDEX} FROM {session.restored(kinds)} ORDER BY {order}, {INDEX}"
    indexed = table.append_column(INDEX, batches.counting(len(table)))
    return batches.numbers(session.query(query, indexed)[0])


@dataclass
class Sampling:
    hands: list[Hand]
    columns: list[str]
    every: int

    def __call__(self, number: int, _: object) -> Iterator[bytes]:
        for piece in self.hands[number][1]:
            table = pa.concat_tables(piece.tables(self.columns))
            places = np.arange(-piece.first % self.every, len(table), self.every)
            yield packed(table.take(batches.integers(places)))
