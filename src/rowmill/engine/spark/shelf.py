"""The stored streams of a run on Spark, in the place of the local store."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from rowmill.engine.spark.pieces import Piece, rows_in
from rowmill.model.operations import Operation


class Shelf:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=".rowmill-spark-", dir=Path.cwd()))
        self.streams: dict[Operation, tuple[list[str], list[Piece]]] = {}
        self.sizes: dict[Operation, int] = {}

    def new_folder(self) -> Path:
        """For one round of tasks."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "failed").mkdir()
        return folder

    def put(self, operation: Operation, columns: list[str], pieces: list[Piece]) -> None:
        self.streams[operation], self.sizes[operation] = (columns, pieces), rows_in(pieces)

    def read(self, operation: Operation, columns: list[str]) -> Iterator[pa.Table]:
        return (table for piece in self.streams[operation][1] for table in piece.tables(columns))

    def drop(self, operation: Operation) -> None:
        del self.streams[operation], self.sizes[operation]

    def tidy(self) -> None:
        """Between passes, remove the pieces that no stream has."""
        kept = {piece.path for _, pieces in self.streams.values() for piece in pieces}
        for path in set(self.folder.glob("*/*.arrow")) - kept:
            path.unlink()

    def close(self) -> None:
        # A task that Spark has given up on may still be writing.
        shutil.rmtree(self.folder, ignore_errors=True)
