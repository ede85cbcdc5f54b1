"""Text in which each column takes a set number of characters."""

from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import accumulate, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.blocks import Block, BlockPart, blocks
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import TextSource, nullify
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.model import schema, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part
from rowmill.model.options import ColumnName, Count, Encoding, Positive, each
from rowmill.model.origins import Origins
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import step


def _check_widths(widths: dict[str, int]) -> None:
    if not widths:
        raise CheckError("`widths` names no column")
    schema.ensure_distinct(widths)


@step
class ReadFixedWidth(TextSource):
    """Read text in columns of fixed width.

    Blank lines are skipped. A line with text beyond the last column is rejected.

    >>> _ = Path("stock.txt").write_text("nuts    12\\nfigs     7\\n")
    >>> show(ReadFixedWidth("stock.txt", {"item": 6, "count": 4}))
    item  count
    nuts  12
    figs  7
    """

    widths: dict[str, Positive]
    """The number of characters of each column, in order."""
    _: KW_ONLY
    trim: bool = True
    """Whether the spaces around text are dropped."""
    header: bool = False
    """Whether the first line names the columns, and so is skipped."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    skip: Count = 0
    """Lines to skip at the start of each file."""
    footer: Count = 0
    """Lines to skip at the end of each file."""

    def validate(self) -> None:
        _check_widths(self.widths)

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _FixedWidth(self, files, run.origins)


@dataclass
class _FixedWidth(TextFormat):
    source: ReadFixedWidth
    files: list[InputFile]
    origins: Origins

    def names(self) -> list[str]:
        return list(self.source.widths)

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        source = self.source
        for file in self.files:
            skip = source.skip + source.header
            for block in blocks(file, source.encoding, size, skip, source.footer):
                yield BlockPart.of(block, partial(self._load, block, columns), fields=self._fields)

    def _fields(self, line: str) -> list[str]:
        ends = pairwise(accumulate(self.source.widths.values(), initial=0))
        fields = [line.rstrip("\r\n")[start:end] for start, end in ends]
        return [field.strip(" ") for field in fields] if self.source.trim else fields

    def _load(self, block: Block, wanted: Collection[str] | None) -> pa.Table:
        lines = block.split()
        columns, start = {}, 0
        for name, width in self.source.widths.items():
            if wanted is None or name in wanted:
                field = pc.utf8_slice_codeunits(lines, start, start + width)
                columns[name] = self._values(field)
            start += width
        surplus = nullify(pc.ascii_trim(pc.utf8_slice_codeunits(lines, start), " "), [""])
        said = f"the line goes on past character {start}:"
        columns[REASON] = pc.binary_join_element_wise(said, surplus, " ")
        columns[ORIGIN] = self.origins.of(str(block.path), block.numbers())
        return pa.table(columns).filter(pc.not_equal(pc.ascii_trim(lines, " "), ""))

    def _values(self, fields: pa.Array) -> pa.Array:
        trimmed, nulls = pc.ascii_trim(fields, " "), each(self.source.nulls)
        if self.source.trim:
            return nullify(trimmed, ["", *nulls])
        return nullify(pc.if_else(nullify(trimmed, nulls).is_null(), "", fields), [""])


@step
class WriteFixedWidth(TextSink):
    """Write text in columns of fixed width: numbers to the right, all else to the left.

    A value that is too long, or holds a line break, rejects its row.

    >>> stock = Rows(item=["nuts"], count=[12])
    >>> _ = run(stock >> WriteFixedWidth("s.txt", {"item": 6, "count": 4}))
    >>> Path("s.txt").read_text()
    'nuts    12\\n'
    """

    widths: dict[ColumnName, Positive]
    """The columns to write, in order, and the number of characters of each."""
    _: KW_ONLY
    header: bool = False
    """Whether the first line names the columns."""

    def validate(self) -> None:
        _check_widths(self.widths)

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        fields, complaints = [], []
        for name, width in self.widths.items():
            column = rows.column(name)
            text = f"coalesce({text_of(rows, column, self.columns)}, '')"
            pad = "lpad" if schema.is_number(rows.types[column]) else "rpad"
            fields.append(f"{pad}({text}, {width}, ' ')")
            complaints.append(
                f"CASE WHEN length({text}) > {width} OR regexp_matches({text}, '[\\r\\n]') "
                f"THEN {sql.literal(f'column {name}: ')} || {sql.shown(text)} "
                f"|| ' does not fit on one line in {width} characters' END"
            )
        names = "".join(name[:width].ljust(width) for name, width in self.widths.items())
        return TextLayout.of(
            rows.reject(f"coalesce({', '.join(complaints)})"),
            f"concat({', '.join(fields)}, {sql.literal(self.line_end)})",
            head=names + self.line_end if self.header else "",
        )
