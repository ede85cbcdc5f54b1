"""Where the tasks of a pass get their rows."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rowmill.engine.carrying import parts_of
from rowmill.engine.failures import failing_as
from rowmill.engine.layout import Branch
from rowmill.engine.spark.cluster import Dealt
from rowmill.engine.spark.dealing import Dealing
from rowmill.engine.spark.pieces import Piece
from rowmill.engine.store import Store
from rowmill.model.errors import RunError
from rowmill.model.ipc import unpacked
from rowmill.model.operations import Gather, Part, Scan
from rowmill.model.session import Types

Parts = Generator[Part, None, None]


@dataclass
class Reading:
    """A source's share, or with None all of it."""

    share: Any = None

    def parts(self, root: Branch, store: Store, dealt: Iterator[Dealt]) -> Parts:
        scan = root.stage
        assert isinstance(scan, Scan)
        with failing_as(RunError, scan.owner):
            reader = scan.reader if self.share is None else scan.reader.narrowed(self.share)
            yield from reader.parts(root.columns)


@dataclass
class Replaying:
    pieces: list[Piece]

    def parts(self, root: Branch, store: Store, dealt: Iterator[Dealt]) -> Parts:
        return parts_of(
            root, lambda: (t for each in self.pieces for t in each.tables(root.columns))
        )


@dataclass
class Querying:
    """A query over pieces, over tables that were broadcast, and over what a shuffle brings."""

    types: Sequence[Types]
    """Of each input."""
    pieces: dict[int, list[Piece]] = field(default_factory=dict)
    tables: dict[int, list[pa.Table]] = field(default_factory=dict)

    def parts(self, root: Branch, store: Store, dealt: Iterator[Dealt]) -> Parts:
        def rows() -> Iterator[pa.Table]:
            gather = root.stage
            assert isinstance(gather, Gather)
            for source, types in zip(gather.inputs, self.types, strict=True):
                store.create(source, list(types))
            for number, table in self._arriving(dealt):
                store.append(gather.inputs[number], table)
            return store.gather(gather, root.columns)

        return parts_of(root, rows)

    def _arriving(self, dealt: Iterator[Dealt]) -> Iterator[tuple[int, pa.Table]]:
        for number, pieces in self.pieces.items():
            columns = list(self.types[number])
            yield from ((number, table) for piece in pieces for table in piece.tables(columns))
        yield from ((number, table) for number, its in self.tables.items() for table in its)
        yield from ((number, unpacked(data)) for (_, number, _), data in dealt)


Inlet = Reading | Replaying | Querying


@dataclass
class Supply:
    inlets: Sequence[Inlet]
    """One for each task."""
    at_home: bool = False
    """Whether its one task runs in the process that plans."""
    is_narrow: bool = False
    """Whether its rows are worth spreading out again, for the stages that can run side by side."""
    dealing: Dealing | None = None
