"""Streams that are stored between passes, as files in a folder that all machines share.

Spark could keep them, but would compute a lost one again, and a random value or a user's function
might then give other rows than those that had been passed on.
"""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from rowmill.model import batches
from rowmill.model.schema import HIDDEN, ORDINAL

_PADDING = HIDDEN + "padding"
"""Keeps the number of rows where there is no column."""
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


@dataclass(frozen=True)
class Piece:
    """Rows of a stream that follow one another."""

    path: Path
    rows: int
    size: int
    """In bytes, once it is read."""
    first: int = 0
    """How many rows of the stream come before it."""
    skip: int = 0
    """How many rows of the file do."""

    def tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """ORDINAL, if it is asked for and was not stored, is each row's place in the stream."""
        at = -self.skip
        with pa.OSFile(str(self.path)) as file, pa.ipc.open_stream(file) as stream:
            for batch in stream:
                start, end = max(at, 0), min(at + len(batch), self.rows)
                if start < end:
                    table = pa.Table.from_batches([batch.slice(start - at, end - start)])
                    if ORDINAL in columns and ORDINAL not in table.column_names:
                        places = batches.counting(len(table), self.first + start)
                        table = table.append_column(ORDINAL, places)
                    yield table.select(columns)
                if (at := at + len(batch)) >= self.rows:
                    return


@dataclass
class Spool:
    """Each try at a task writes files of its own, and only the last try's are read."""

    folder: Path
    most: int
    """The bytes in a piece."""
    pieces: list[Piece] = field(default_factory=list)
    _open: Any = None

    def add(self, table: pa.Table) -> None:
        table = table.append_column(_PADDING, pa.nulls(len(table)))
        if not self._open or self.pieces[-1].size >= self.most or table.schema != self._open[2]:
            self.close()
            self.pieces.append(Piece(self.folder / f"{uuid.uuid4().hex}.arrow", 0, 0))
            file = pa.OSFile(str(self.pieces[-1].path), "w")
            self._open = pa.ipc.new_stream(file, table.schema, options=_PACKED), file, table.schema
        self._open[0].write_table(table)
        last = self.pieces[-1]
        self.pieces[-1] = replace(last, rows=last.rows + len(table), size=last.size + table.nbytes)

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            with opened[1]:
                opened[0].close()


def numbered(pieces: Sequence[Piece]) -> list[Piece]:
    found, first = [], 0
    for piece in pieces:
        found.append(replace(piece, first=first))
        first += piece.rows
    return found


def rows_in(pieces: Sequence[Piece]) -> int:
    return sum(each.rows for each in pieces)


def divided(pieces: Sequence[Piece], parts: int, unit: int = 1) -> list[list[Piece]]:
    """The stream in at most so many parts of like size, each but the last a multiple of `unit`."""
    length = max(1, -(-rows_in(pieces) // (parts * unit))) * unit
    found: dict[int, list[Piece]] = {}
    for piece in pieces:
        at, end = piece.first, piece.first + piece.rows
        while at < end:
            stop = min(end, (at // length + 1) * length)
            cut = replace(piece, rows=stop - at, first=at, skip=piece.skip + at - piece.first)
            found.setdefault(at // length, []).append(cut)
            at = stop
    return list(found.values()) or [[]]
