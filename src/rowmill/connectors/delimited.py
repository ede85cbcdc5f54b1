"""Delimited text: CSV and its relatives."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import KW_ONLY, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors import backslashes, line_ends, margins, positions, spans
from rowmill.connectors.blocks import Block, BlockPart, blocks, count_lines, line_start
from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.file_source import InputFile, column_names, headless_names, same_columns
from rowmill.connectors.layouts import Layouts
from rowmill.connectors.margins import total_remark
from rowmill.connectors.text_format import TextFormat, rejecting
from rowmill.connectors.text_reader import TextSource, nullify
from rowmill.model import batches, schema
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part, Reach, Spread
from rowmill.model.options import Count, Encoding, Positive, each
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

Delimiter = Annotated[str, Field(pattern=r"^[^\r\n\x00]+$", examples=[",", ";", "\t", "|"])]
Quote = Annotated[str, Field(pattern=r"^[!-~]?$")]
Mark = Annotated[str, Field(pattern=r"^\S(.*\S)?$")]

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 1 << 16
_NO_VALUE = re.compile(r"(?i)(?![-+]?(nan|inf))\D+")
_SEPARATOR_LINE = re.compile(r"(?i)sep=([^\w\r\n])(?:\r\n?|\n)")
"""A first line that tells Excel the delimiter."""

_Piece = tuple[list[str], str, Block, bool]
"""A file's column names and header, a block of its records, and whether that is prepared."""


def check_marks(delimiter: str | None, quote: str) -> None:
    if delimiter and quote and quote in delimiter:
        raise CheckError(f"the delimiter cannot hold the quote, {quote}")


@step
class ReadCsv(TextSource):
    """Read delimited text.

    An empty field is null and `""` is the empty string. A record with the wrong number of fields,
    or a value that does not fit its column, is rejected.

    >>> _ = Path("stock.csv").write_text("code;price;count\\n007;1.50;3\\n042;12.00;NA\\n")
    >>> show(ReadCsv("stock.csv", nulls="NA"))
    code  price  count
    007   1.50   3
    042   12.00  null
    """

    _: KW_ONLY
    delimiter: Delimiter | None = None
    """What stands between fields. By default the one of `,` `;` tab and `|` that the file uses."""
    quote: Quote = '"'
    """The mark around a field that holds a delimiter or a line break; `''` if there is none."""
    backslashes: bool = False
    """Whether a backslash within quotes escapes what follows, as in `\\"`, `\\\\` and `\\n`."""
    line_end: str = "\n"
    """The only text that ends a record, such as `|`, or `''`. `\\n` takes any line end."""
    header: bool | Literal["ignore"] = True
    """Whether the first record names the columns. If not, `columns` or `fields` does, in order."""
    fields: list[str] = Field(default_factory=list)
    """The only columns: where a header names them, unless it is to `ignore`, or else in order."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    skip: Count | None = None
    """Lines to skip at the start of each file. By default, any title above the header."""
    footer: Count | None = None
    """Lines to skip at the end of each file. By default none, but a last `Total` is rejected."""
    trim: bool | None = None
    """Whether spaces around text are dropped. By default, if the header is like `a, b, c`."""
    keep_empty: bool = False
    """Whether an empty field of text is the empty string, and not null."""
    pad: bool | Literal["empty"] = False
    """Whether a record with too few fields is filled with nulls, or with `empty` fields."""
    width_column: str | None = None
    """With `fields`, the name of a column to add, with the number of fields in each record."""
    skip_blank: bool | Literal["lines"] = True
    """Whether a record with no values, such as `,,,`, is skipped; or only empty `lines`."""
    layouts: dict[Mark, list[str]] = Field(default_factory=dict)
    """For a file with no header and several kinds of record: the fields of each, by its mark."""
    layout_field: Positive = 1
    """Which field holds a record's mark, counting from 1."""

    def validate(self) -> None:
        check_marks(self.delimiter, self.quote)
        if self.backslashes and self.quote in ("", "\\"):
            raise CheckError("`backslashes` is for fields in quotes, so it needs a `quote`")
        schema.ensure_distinct(self.listed)
        schema.ensure_allowed(self.listed)
        if self.width_column and not self.fields:
            raise CheckError("`width_column` needs `fields`")
        if self.fields and self.layouts:
            raise CheckError("`layouts` names the fields itself, so leave out `fields`")
        if self.header == "ignore" and not self.fields:
            raise CheckError("to ignore the header, name the columns in `fields`")
        for mark, names in self.layouts.items():
            schema.ensure_distinct(names)
            schema.ensure_allowed(names)
            if len(names) < self.layout_field:
                raise CheckError(f"the layout {mark} has no field {self.layout_field} for its mark")
        schema.ensure_distinct({name for names in self.layouts.values() for name in names})

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return Delimited(self, files, run, name)

    def delimiter_of(self, files: list[InputFile]) -> str:
        """The delimiter that is set, or else the one that splits the first lines alike."""
        if self.delimiter:
            return "\t" if self.delimiter == "\\t" else self.delimiter
        start = partial(blocks, size=_HEAD_BYTES, skip=self.skip or 0, line_end=self.line_end)
        heads = (block for file in files for block in start(file, self.encoding))
        text = next((b.data for b in heads if b.data.strip()), b"").decode(errors="replace")
        if stated := _SEPARATOR_LINE.match(text):
            return stated[1]
        if quote := re.escape(self.quote):
            quoted = rf"(?<![^{_DELIMITERS}\r\n])(?:{quote}[^{quote}]*{quote})+"
            text = re.sub(quoted, "q", text)
        lines = re.split(r"\r\n?|\n", text.strip("\r\n"))[:100]

        def agreement(mark: str) -> tuple[bool, bool, int, int]:
            rows = [line.split(mark) for line in lines]
            if self.finds_header:
                rows = rows[margins.header_place(rows[: margins.HEAD_ROWS], self.columns) :]
            widths = [len(row) for row in rows if row[0].strip() or len(row) > 1]
            if not widths or widths[0] == 1:
                return False, False, 0, 0
            alike = widths.count(widths[0])
            is_named = margins.has_names(rows[0], self.columns)
            return True, is_named, alike * 2 - len(widths), widths[0]

        return max(_DELIMITERS, key=agreement)

    @property
    def listed(self) -> list[str]:
        return [*self.fields, *filter(None, [self.width_column])]

    @property
    def finds_header(self) -> bool:
        return self.header is True and self.skip is None and not (self.layouts or self.fields)


class Delimited(TextFormat):
    def __init__(
        self,
        source: ReadCsv,
        files: list[InputFile],
        run: RunContext,
        name: str,
        *,
        fixed: bool = False,
    ) -> None:
        """If `fixed`, a file with no header has just the declared columns, however it starts."""
        self.source, self.files, self.origins = source, files, run.origins
        self.warn = cache(partial(run.say, name))
        nulls = each(source.nulls)
        delimiter = source.delimiter_of(files)
        leniency = source.pad, source.skip_blank is True, bool(source.fields), source.keep_empty
        self.dialect = Dialect(delimiter, source.quote, nulls, *leniency)
        self.layouts = Layouts(self.dialect, source.layouts, source.layout_field - 1)
        self.quotes_commas = delimiter == ","
        self.counter = source.width_column
        self._titles: dict[Path, int] = {}
        self.has_header = bool(source.header) and not source.layouts
        self._seeks_total = self.has_header and source.footer is None and not source.fields
        self._names = source.fields or self.layouts.names
        self._first = files[0].path if files else None
        if fixed and not self.has_header:
            self._names = self._names or list(source.columns)
        for file in [] if self._names else files:
            if start := next(self._blocks(file, _HEAD_BYTES), None):
                self._names, self._first = start[0], file.path
                break

    def names(self) -> list[str]:
        return self.source.listed or self._names

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        """Among numbers or dates a word for null is null, even in quotes or with spaces."""
        words = [word for word in self.dialect.nulls if _NO_VALUE.fullmatch(word)]
        if self.source.keep_empty and kind != schema.TEXT:
            column = nullify(column, [""])
        is_typed = schema.is_number(kind) or kind.startswith(("DATE", "TIME"))
        if not (
            is_typed and words and batches.contains_any(column, bytes(w.encode()[0] for w in words))
        ):
            return column
        return nullify(pc.ascii_trim(column, " "), words)

    @property
    def reach(self) -> Reach:
        return spans.reach(self.files, self._can_cut)

    def _can_cut(self, file: InputFile) -> bool:
        source, marks = self.source, self.dialect.delimiter + self.dialect.quote
        is_plain = source.line_end == "\n" and not (source.backslashes or source.footer)
        return is_plain and marks.isascii() and spans.can_cut(file, source.encoding)

    def shares(self, size: int, spread: Spread) -> list[list[InputFile]]:
        def head_lines(file: InputFile) -> int:
            blocks = (piece[2] for piece in self._blocks(file, _HEAD_BYTES))
            return next((block.line + block.lines for block in blocks), file.size)

        for file in self.files:
            self.origins.of(str(file.path), np.empty(0))
        how = spans.Cutting(self.dialect.cut, self.dialect.quote.encode(), self._blank, head_lines)
        return spans.shares(self.files, self._can_cut, how, size, spread)

    @property
    def _blank(self) -> bytes:
        return f" \t\r\n{self.dialect.delimiter}{self.dialect.separator}".encode()

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        return self.typed_parts(columns, size, ())

    def typed_parts(
        self, columns: Collection[str] | None, size: int, integers: Collection[str]
    ) -> Iterator[Part]:
        for file in self.files:
            for (names, head, block, prepared), is_last in self._to_the_end(file, size):
                if not self.has_header:
                    names = self._names
                elif not self.source.fields:
                    names = same_columns(names, self._names, file.path, self._first)
                ready = cache(partial(self._ready, block, prepared))
                wanted = (self.source.listed or names) if columns is None else columns
                load: Callable[[], pa.Table]
                load = partial(self._load, ready, names, wanted, integers, self._trims(head))
                if is_last:
                    load = self._without_total(load, block, names)
                records = partial(self._records, ready)
                if block.data:
                    yield BlockPart.of(block, load, records=records, fields=self._fields, head=head)

    def _to_the_end(self, file: InputFile, size: int) -> Iterator[tuple[_Piece, bool]]:
        """Each piece, and whether it ends the file's records with what may be a total."""
        held: list[_Piece] = []
        seeks_total = self._seeks_total and (not file.span or file.span.end == file.size)
        for piece in self._blocks(file, size):
            last = self._last_record(piece[2])[0]
            if any(last):
                yield from ((each, False) for each in held)
                held = []
            if held or (seeks_total and total_remark(last)):
                held.append(piece)
            else:
                yield piece, False
        yield from ((each, each is held[0]) for each in held)

    def _blocks(self, file: InputFile, size: int, skip: int | None = None) -> Iterator[_Piece]:
        source, names, head = self.source, None, ""
        if file.span and file.span.start:
            names, head, *_ = next(self._blocks(replace(file, span=None), _HEAD_BYTES))
        above, below = skip or source.skip or 0, source.footer or 0
        cutting = self.dialect.cut, source.line_end, self._requoted
        for block in blocks(file, source.encoding, size, above, below, *cutting):
            if names is not None:
                yield names, head, block, False
                continue
            block = self.dialect.prepared(_past_separator_line(block))
            if source.finds_header and skip is None and not self._starts_as_expected(block):
                if file.path not in self._titles:
                    self._titles[file.path] = self._title_lines(file)
                yield from self._blocks(file, size, self._titles[file.path])
                return
            while block.data and names is None:
                fields, end = self.dialect.first_record(block)
                if "".join(fields).strip() or not (self.has_header or self.dialect.skip_blank):
                    names = self._named(fields)
                if self.has_header or names is None:
                    head, block = block.data[:end].decode(), block.after(end)
            head = head.replace(self.dialect.separator, self.dialect.delimiter) * self.has_header
            head = line_ends.restored(batches.texts([head]), source.line_end)[0].as_py()
            if names is not None:
                yield names, head, block, True

    def _requoted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        marks = self.dialect.delimiter, self.dialect.quote, self.source.line_end
        return backslashes.requoted(chunks, *marks) if self.source.backslashes else chunks

    def _starts_as_expected(self, block: Block) -> bool:
        first = self.dialect.leading(block, 1)
        return bool(first) and margins.has_names(first[0][1], self._names or self.source.columns)

    def _title_lines(self, file: InputFile) -> int:
        cutting = self.dialect.cut, self.source.line_end, self._requoted
        head = next(blocks(file, self.source.encoding, _HEAD_BYTES, 0, 0, *cutting))
        head = self.dialect.prepared(_past_separator_line(head))
        records = self.dialect.leading(head, margins.HEAD_ROWS)
        rows, expected = [fields for _, fields in records], self.source.columns or self._names
        place = margins.header_place(rows, expected)
        line = records[place][0] if records else 1
        if remark := margins.remark(rows, place, "`skip`"):
            self.warn(f"{file.path}, line {line} {remark}")
        return line - 1 if any("".join(row).strip() for row in rows[:place]) else 0

    def _last_record(self, block: Block) -> tuple[list[str], int]:
        """The fields of the last line that has any, and where it starts."""
        blank, end = self._blank, len(block.data)
        while end and block.data[end - 1] in blank:
            end -= 1
        start = line_start(block.data, end)
        text = block.data[start:end].decode(errors="replace").replace(self.dialect.quote, "")
        return self._fields(text), start

    def _without_total(
        self, load: Callable[[], pa.Table], last: Block, names: list[str]
    ) -> Callable[[], pa.Table]:
        fields, start = self._last_record(last)
        if self.dialect.cut(last.data, start) != start:
            return load  # The line is part of a quoted value.
        if not (reason := margins.total_reason(fields, names)):
            self.warn(f"{last.place(start)} {total_remark(fields)}")
            return load
        line = last.line + count_lines(last.data[:start])
        total = self.origins.of(str(last.path), np.array([line]))[0]
        return lambda: rejecting(load(), total, reason)

    def _trims(self, header: str) -> bool:
        if self.source.trim is not None or self.source.fields:
            return bool(self.source.trim)
        first, *rest = header.split(self.dialect.delimiter)
        return bool(rest) and not first.startswith(" ") and all(n.startswith(" ") for n in rest)

    def _named(self, first: list[str]) -> list[str]:
        if self.source.fields and self.source.header is True:
            return positions.placed(self.source.fields, first)
        if self.has_header and not self.source.fields:
            return column_names(list(map(self.dialect.past_space, first)))
        return self._names or headless_names(self.source.columns, len(first))

    def _ready(self, block: Block, prepared: bool) -> Block:
        return block if prepared else self.dialect.prepared(block)

    def _load(
        self,
        ready: Callable[[], Block],
        names: list[str],
        wanted: Collection[str],
        integers: Collection[str],
        trims: bool,
    ) -> pa.Table:
        block = ready()
        if self.source.layouts:
            table, lines = self.layouts.parse(block, wanted)
        elif self.source.fields:
            table, lines = positions.parse(self.dialect, block, names, wanted)
        else:
            is_final = not trims and self.source.line_end == "\n"
            table, lines = self.dialect.parse(block, names, wanted, integers if is_final else ())
        if self.source.skip_blank == "lines" and (self.source.layouts or positions.has_gaps(table)):
            table, lines = positions.without_empty_lines(block, table, lines)
        if (end := self.source.line_end) != "\n":
            restored = {name: line_ends.restored(table[name], end) for name in table.column_names}
            table = batches.put(table, restored)
        if self.counter and self.counter in wanted:
            table = batches.put(table, {self.counter: self.dialect.widths(block, lines)})
        if trims:
            table = batches.put(
                table, {n: self.dialect.trimmed(table[n]) for n in table.column_names}
            )
        return table.append_column(ORIGIN, self.origins.of(str(block.path), lines))

    def _records(self, ready: Callable[[], Block]) -> tuple[pa.Array, np.ndarray]:
        texts, lines = self.dialect.records(ready())
        if self.dialect.separator != self.dialect.delimiter:
            texts = pc.replace_substring(texts, self.dialect.separator, self.dialect.delimiter)
        return line_ends.restored(texts, self.source.line_end), lines

    def _fields(self, record: str) -> list[str]:
        return self.dialect.values(record.replace(self.dialect.delimiter, self.dialect.separator))


def _past_separator_line(block: Block) -> Block:
    stated = block.line == 1 and _SEPARATOR_LINE.match(block.data[:8].decode("ascii", "replace"))
    return block.after(stated.end()) if stated else block
