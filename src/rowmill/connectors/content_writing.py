"""A file that is made of a column's bytes."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import pyarrow as pa

from rowmill.connectors import staging
from rowmill.connectors.finding import given_path
from rowmill.connectors.staging import StagedFiles, StagingWriter
from rowmill.model.options import ColumnName
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with


@step
class WriteContent(Sink):
    """Write the values of one column of bytes or text to a file, with nothing between them.

    After `call_http` with `binary`, it saves a download.

    >>> _ = run(Rows(content=["nuts", "figs"]) >> WriteContent("all.bin"))
    >>> Path("all.bin").read_bytes()
    b'nutsfigs'
    """

    path: Path | str
    """The file, here or at `s3://` or `sftp://`. It is not packed, whatever its name."""
    column: ColumnName = "content"
    """The column. Text is written in UTF-8, and a null as nothing."""
    _: KW_ONLY
    append: bool = False
    """Whether the bytes are added to a file that exists."""
    skip_empty: bool = False
    """With no rows, write no file, and leave one that is there."""

    def write(self, rows: Query) -> None:
        column = rows.column(self.column)
        if rows.types[column] != "BLOB":
            rows.text_column(column)
        run, path = rows.context.run, given_path(self.path)
        staging.claim(path, run, rows.context.owner.name)
        write_with(
            _Content(path, column, self.append, self.skip_empty, StagedFiles(run)), rows, [column]
        )


@dataclass
class _Content(StagingWriter):
    path: Path
    column: str
    append: bool
    skip_empty: bool
    staged: StagedFiles

    def __post_init__(self) -> None:
        self.turn = staging.turn_of(self.path)

    def write(self, rendered: pa.Table) -> None:
        if len(rendered):
            self._add(
                b"".join(filter(None, rendered[self.column].cast(pa.large_binary()).to_pylist()))
            )

    def _add(self, data: bytes) -> None:
        if not self.staged.files:
            self.staged.add(self.path, append=self.append)
        self.staged.files[0].write(data)

    def prepare(self) -> None:
        if not self.skip_empty:
            self._add(b"")
        self.staged.prepare()
