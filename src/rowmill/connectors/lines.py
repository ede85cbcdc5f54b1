"""Plain text, a line to a row."""

from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial

import pyarrow as pa

from rowmill.connectors import line_ends
from rowmill.connectors.blocks import Block, blocks
from rowmill.connectors.file_source import FileSource, InputFile, column_names
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.model import schema, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part, Reader
from rowmill.model.options import ColumnName, Count, Encoding
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step


@step
class ReadLines(FileSource):
    """Read each line of a file as a row, empty ones too.

    >>> _ = Path("ids.txt").write_text("007\\n042\\n")
    >>> show(ReadLines("ids.txt", column="id"))
    id
    007
    042
    """

    _: KW_ONLY
    column: str = "text"
    """The name of the one column."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    skip: Count = 0
    """Lines to skip at the start of each file."""
    footer: Count = 0
    """Lines to skip at the end of each file."""
    line_end: str = "\n"
    """The only text that ends a record, such as `|`, or `''`. `\\n` takes any line end."""

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        return context.scan(_LineReader(self, files, context.run))


@dataclass
class _LineReader(Reader):
    source: ReadLines
    files: list[InputFile]
    run: RunContext

    def __post_init__(self) -> None:
        [self.column] = column_names([self.source.column])
        self.types = {self.column: schema.TEXT, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        source, size = self.source, self.run.batch_bytes
        for file in self.files:
            margins = source.skip, source.footer
            for block in blocks(file, source.encoding, size, *margins, line_end=source.line_end):
                yield Part(partial(self._load, block), block.progress)

    def _load(self, block: Block) -> pa.Table:
        origins = self.run.origins.of(str(block.path), block.numbers())
        lines = line_ends.restored(block.split(), self.source.line_end)
        return pa.table({self.column: lines, ORIGIN: origins})


@step
class WriteLines(TextSink):
    """Write one column as it is, a line for each row. Null is an empty line.

    >>> _ = run(Rows(text=['say "hi"']) >> WriteLines("script.txt"))
    >>> Path("script.txt").read_text()
    'say "hi"\\n'
    """

    _: KW_ONLY
    column: ColumnName | None = None
    """The column to write, if there are several."""

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        if self.column is None and len(rows.columns) != 1:
            raise CheckError(f"set `column` to one of {', '.join(rows.columns)}")
        text = text_of(rows, rows.column(self.column or next(iter(rows.columns))), self.columns)
        return TextLayout.of(rows, f"concat({text}, {sql.literal(self.line_end)})")
