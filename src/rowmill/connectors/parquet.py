"""Parquet files."""

import io
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_sink import FileFormat, FileSink, OpenFile
from rowmill.connectors.file_source import FileSource, InputFile, column_names, same_columns
from rowmill.connectors.staging import StagedFile
from rowmill.model import conversion, schema, session
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import RunError
from rowmill.model.operations import Part, Reader
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step


@step
class ReadParquet(FileSource):
    """Read Parquet. Only the columns that the flow uses are read.

    >>> _ = run(Rows(n=[1, 2]) >> WriteParquet("n.parquet"))
    >>> show(ReadParquet("n.parquet"))
    n
    1
    2
    """

    _: KW_ONLY
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Other types for some columns. A value that does not fit rejects its row."""

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        reader = context.run.memo.get((context.owner, "reader"), lambda: _Files(files, context.run))
        rows = context.scan(reader).rejectable()
        targets = {n: (rows.column(n), conversion.column(c)) for n, c in self.columns.items()}
        return rows.convert(targets)


def _open(file: InputFile) -> Any:
    import pyarrow.parquet

    try:
        return pyarrow.parquet.ParquetFile(file.path, pre_buffer=False, buffer_size=1 << 20)
    except pa.ArrowInvalid:
        raise RunError(f"{file.path} is not a whole Parquet file") from None


class _Files(Reader):
    def __init__(self, files: list[InputFile], run: RunContext) -> None:
        self.files, self.run = files, run
        self.fields: dict[InputFile, dict[str, str]] = {}
        """For each file, its own name of each column."""
        kinds: dict[str, list[tuple[str, str]]] = {}
        for file in files:
            with _open(file) as parquet:
                stored = parquet.schema_arrow
            names = column_names(stored.names)
            names = same_columns(names, list(kinds) or names, file.path, files[0].path)
            self.fields[file] = dict(zip(names, stored.names, strict=True))
            for name, kind in zip(names, session.types_of(stored), strict=True):
                kinds.setdefault(name, []).append((f"{name} in {file.path}", kind))
        types = {name: schema.common_type(each) for name, each in kinds.items()}
        self.types = {**types, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for file in self.files:
            wanted = {name: own for name, own in self.fields[file].items() if name in columns}
            with _open(file) as parquet:
                done = 0
                for batch in parquet.iter_batches(self.run.batch_rows, columns=[*wanted.values()]):
                    numbers = np.arange(done + 1, (done := done + len(batch)) + 1)
                    table = {name: batch[own] for name, own in wanted.items()}
                    table[ORIGIN] = self.run.origins.of(str(file.path), numbers, "row")
                    yield Part(
                        partial(pa.table, table), file.progress(done / parquet.metadata.num_rows)
                    )


@step
class WriteParquet(FileSink):
    """Write Parquet.

    >>> _ = run(Generate(5) >> WriteParquet("n_{part}.parquet", rows_per_file=3))
    >>> show(ReadParquet("n_2.parquet"))
    n
    4
    5
    """

    _: KW_ONLY
    compression: Literal["snappy", "zstd", "gzip", "none"] = "snappy"
    """How the data is packed."""

    def file_format(self, rows: Query) -> tuple[Query, FileFormat]:
        return rows, _Parquet(rows, self.compression)


class _Parquet(FileFormat):
    def __init__(self, rows: Query, compression: str) -> None:
        self.columns, self.compression = list(rows.columns), compression
        self.schema = pa.schema(
            (name, pa.json_() if kind == schema.JSON else session.arrow_type(kind))
            for name, kind in rows.columns.items()
        )

    def render(self, batch: pa.Table) -> pa.Table:
        return batch.select(self.columns).cast(self.schema)

    def open(self, file: StagedFile) -> OpenFile:
        return _ParquetFile(file, self)


class _Tap(io.RawIOBase):
    """Collects what Arrow writes, so that no file stays open between batches."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(self.pieces[-1])


class _ParquetFile(OpenFile):
    def __init__(self, file: StagedFile, form: _Parquet) -> None:
        import pyarrow.parquet

        self.file, self.tap = file, _Tap()
        self.writer = pyarrow.parquet.ParquetWriter(
            self.tap, form.schema, compression=form.compression
        )

    def write(self, rows: pa.Table) -> None:
        self.writer.write_table(rows)
        self._drain()

    def finish(self) -> None:
        self.writer.close()
        self._drain()

    def _drain(self) -> None:
        self.file.write(b"".join(self.tap.pieces))
        self.tap.pieces.clear()
