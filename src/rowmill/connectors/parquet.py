"""Parquet files."""

import copy
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors import spans
from rowmill.connectors.file_sink import FileSink
from rowmill.connectors.file_source import (
    FileSource,
    InputFile,
    column_names,
    is_packed,
    same_columns,
)
from rowmill.connectors.file_writing import Destination, FileFormat, OpenFile
from rowmill.model import conversion, schema, session
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError, TypeMismatch
from rowmill.model.operations import Part, Reach, Reader, Spread
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

_EXPANSION = 4
"""About how many times larger the rows are than the file."""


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
        if not files:
            context.require_data()
        make = partial(_Files, files, self.columns, context.run)
        reader = context.run.memo.get((context.owner, "reader", *files), make)
        rows = context.scan(reader).rejectable()
        targets = {n: (rows.column(n), conversion.column(c)) for n, c in self.columns.items()}
        return rows.convert(targets)


@contextmanager
def _open(file: InputFile) -> Iterator[Any]:
    import pyarrow.parquet

    if not file.size:
        raise RunError(f"{file.path} is not a whole Parquet file: the file is empty")
    with file.raw() as raw:
        # Some programs put .gz in the name of a file that is packed only within.
        packed = file.is_packed and raw.read(4) != b"PAR1"
        source = pa.BufferReader(file.read_bytes()) if packed else raw if file.opener else file.path
        # On a server, each filling of the buffer is a request.
        options = {"pre_buffer": False, "buffer_size": (4 if file.opener else 1) << 20}
        with _whole(file), pyarrow.parquet.ParquetFile(source, **options) as parquet:
            yield parquet


@contextmanager
def _whole(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise RunError(f"{file.path} is not a whole Parquet file: {cause}") from None


def _usable(stored: pa.DataType) -> pa.DataType:
    """For the few types that DuckDB lacks, one that holds the same values."""
    if pa.types.is_decimal256(stored):
        return pa.string()
    return pa.float32() if pa.types.is_float16(stored) else stored


class _Run(NamedTuple):
    """Row groups of a file, or with None all."""

    file: InputFile
    groups: list[int] | None
    before: int
    size: int


class _Files(Reader):
    def __init__(self, files: list[InputFile], declared: Collection[str], run: RunContext) -> None:
        self.files, self.run = files, run
        self.fields: dict[InputFile, dict[str, str]] = {}
        """For each file, its own name of each column."""
        kinds: dict[str, list[tuple[str, str]]] = {}
        for file in files:
            with _open(file) as parquet:
                stored = pa.schema((each.name, _usable(each.type)) for each in parquet.schema_arrow)
            if len(set(stored.names)) < len(stored.names):
                raise RunError(f"{file.path} has two columns of the same name")
            names = column_names(stored.names)
            names = same_columns(names, list(kinds) or names, file.path, files[0].path)
            self.fields[file] = dict(zip(names, stored.names, strict=True))
            for name, kind in zip(names, session.types_of(stored), strict=True):
                kinds.setdefault(name, []).append((f"{name} in {file.path}", kind))
        types = {n: _common_type(each, bool(schema.find(n, declared))) for n, each in kinds.items()}
        types = types if files else dict.fromkeys(declared, schema.TEXT)
        self.types = {**types, ORIGIN: schema.INTEGER}

        self.runs: Sequence[_Run] = [_Run(file, None, 0, file.size) for file in files]

    @property
    def reach(self) -> Reach:
        return spans.reach(self.files, lambda _: True)

    def size(self) -> int:
        return sum(file.size for file in self.files) * _EXPANSION

    def shares(self, size: int, spread: Spread) -> Sequence[Any]:
        runs = []
        for file in self.files:
            self.run.origins.of(str(file.path), np.empty(0), "row")
            with _open(file) as parquet:
                before, count = 0, parquet.metadata.num_row_groups
                for number in range(count):
                    rows = parquet.metadata.row_group(number).num_rows
                    runs.append(_Run(file, [number], before, file.size * _EXPANSION // count))
                    before += rows
        return spans.grouped(runs, lambda each: each.size, size)

    def narrowed(self, share: Any) -> "_Files":
        part = copy.copy(self)
        part.runs = share
        return part

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for file, groups, done, _ in self.runs:
            wanted = {name: own for name, own in self.fields[file].items() if name in columns}
            with _open(file) as parquet:
                # Arrow's own threads must not call into Python, which may be ending.
                options = {"columns": [*wanted.values()], "use_threads": not file.opener}
                for batch in parquet.iter_batches(self.run.batch_rows, groups, **options):
                    numbers = np.arange(done + 1, (done := done + len(batch)) + 1)
                    table = {
                        n: batch[own].cast(_usable(batch[own].type)) for n, own in wanted.items()
                    }
                    table[ORIGIN] = self.run.origins.of(str(file.path), numbers, "row")
                    yield Part(
                        partial(pa.table, table), file.progress(done / parquet.metadata.num_rows)
                    )


def _common_type(kinds: list[tuple[str, str]], is_declared: bool) -> str:
    """Where files disagree, text carries each value to the declared type."""
    floats = [each for each in kinds if schema.is_float(each[1])]
    exact = [each for each in kinds if schema.is_number(each[1]) and each not in floats]
    if is_declared and len({kind for _, kind in kinds} - {schema.NOTHING}) > 1:
        return schema.TEXT
    if floats and exact:
        both = (f"{label} is {schema.type_name(kind)}" for label, kind in (exact[0], floats[0]))
        raise TypeMismatch(f"{' but '.join(both)}; declare its type in `columns`")
    return schema.common_type(kinds)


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
        if is_packed(self.path):
            raise CheckError("Parquet is packed within: set `compression`, and drop the .gz")
        for name, kind in rows.columns.items():
            if kind.rstrip("[]") == "INTERVAL":
                raise CheckError(
                    f"Parquet cannot hold column {name}, which is {schema.type_name(kind)}; "
                    "cast it to text, or derive its seconds with epoch()"
                )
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

    def open(self, file: Destination) -> OpenFile:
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
    def __init__(self, file: Destination, form: _Parquet) -> None:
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
