"""Delimited text: CSV and its relatives."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import KW_ONLY
from functools import cache, partial, reduce
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors.blocks import Block, BlockPart, blocks
from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.file_source import InputFile, column_names, headless_names, same_columns
from rowmill.connectors.layouts import Layouts
from rowmill.connectors.survey import TextFormat
from rowmill.connectors.text_reader import TextSource
from rowmill.connectors.text_writer import TextLayout, TextSink, as_texts, printed
from rowmill.model import batches, schema, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part
from rowmill.model.options import Count, Encoding, Names, Positive, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

Delimiter = Annotated[str, Field(pattern=r"^[^\r\n\x00]+$")]
Quote = Annotated[str, Field(pattern=r"^[!-~]?$")]
Mark = Annotated[str, Field(pattern=r"^\S(.*\S)?$")]

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 1 << 16
_SEPARATOR_LINE = re.compile(r"(?i)sep=([^\w\r\n])(?:\r\n?|\n)")
"""A first line that tells Excel the delimiter."""


def _check_marks(delimiter: str | None, quote: str) -> None:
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
    header: bool = True
    """Whether the first record names the columns. If not, `columns` does, in order."""
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    skip: Count = 0
    """Lines to skip at the start of each file, above the header."""
    footer: Count = 0
    """Lines to skip at the end of each file."""
    pad: bool = False
    """Whether a record with too few fields is filled with nulls instead of rejected."""
    skip_blank: bool = True
    """Whether a record with no values, such as an empty line or `,,,`, is skipped."""
    layouts: dict[Mark, list[str]] = Field(default_factory=dict)
    """For a file with no header and several kinds of record: the fields of each, by its mark."""
    layout_field: Positive = 1
    """Which field holds a record's mark, counting from 1."""

    def validate(self) -> None:
        _check_marks(self.delimiter, self.quote)
        for mark, names in self.layouts.items():
            schema.ensure_distinct(names)
            schema.ensure_allowed(names)
            if len(names) < self.layout_field:
                raise CheckError(f"the layout {mark} has no field {self.layout_field} for its mark")
        schema.ensure_distinct({name for names in self.layouts.values() for name in names})

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return Delimited(self, files, run)

    def delimiter_of(self, files: list[InputFile]) -> str:
        """The delimiter that is set, or else the one that splits the first lines alike."""
        if self.delimiter:
            return "\t" if self.delimiter == "\\t" else self.delimiter
        heads = (b for file in files for b in blocks(file, self.encoding, _HEAD_BYTES, self.skip))
        text = next((b.data for b in heads if b.data.strip()), b"").decode(errors="replace")
        if stated := _SEPARATOR_LINE.match(text):
            return stated[1]
        if quote := re.escape(self.quote):
            quoted = rf"(?<![^{_DELIMITERS}\r\n])(?:{quote}[^{quote}]*{quote})+"
            text = re.sub(quoted, "q", text)
        lines = [line for line in re.split(r"[\r\n]+", text)[:100] if line.strip()]

        def agreement(mark: str) -> tuple[int, int]:
            counts = Counter(line.count(mark) for line in lines)
            first = lines[0].count(mark)
            return (counts[first], first) if first else (0, 0)

        return max(_DELIMITERS, key=agreement) if lines else ","


class Delimited(TextFormat):
    def __init__(
        self, source: ReadCsv, files: list[InputFile], run: RunContext, *, fixed: bool = False
    ) -> None:
        """If `fixed`, a file with no header has just the declared columns, however it starts."""
        self.source, self.files, self.origins = source, files, run.origins
        nulls = each(source.nulls)
        delimiter = source.delimiter_of(files)
        self.dialect = Dialect(delimiter, source.quote, nulls, source.pad, source.skip_blank)
        self.layouts = Layouts(self.dialect, source.layouts, source.layout_field - 1)
        self.has_header = source.header and not source.layouts
        self._names, self._first = self.layouts.names, files[0].path
        if fixed and not self.has_header:
            self._names = self._names or list(source.columns)
        for file in [] if self._names else files:
            if start := next(self._blocks(file, _HEAD_BYTES), None):
                self._names, self._first = start[0], file.path
                break

    def names(self) -> list[str]:
        return self._names

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        for file in self.files:
            for names, head, block, prepared in self._blocks(file, size):
                if self.has_header:
                    names = same_columns(names, self._names, file.path, self._first)
                else:
                    names = self._names
                ready = cache(partial(self._ready, block, prepared))
                load = partial(self._load, ready, names, names if columns is None else columns)
                records = partial(self._records, ready)
                if block.data:
                    yield BlockPart.of(block, load, records=records, fields=self._fields, head=head)

    def _blocks(self, file: InputFile, size: int) -> Iterator[tuple[list[str], str, Block, bool]]:
        """Each block of records, with the file's column names and header, and if it is prepared."""
        source, names, head = self.source, None, ""
        for block in blocks(
            file, source.encoding, size, source.skip, source.footer, self.dialect.cut
        ):
            if names is not None:
                yield names, head, block, False
                continue
            block = self.dialect.prepared(_past_separator_line(block))
            while block.data and names is None:
                fields, end = self.dialect.first_record(block)
                if "".join(fields).strip() or not (self.has_header or source.skip_blank):
                    names = self._named(fields)
                if self.has_header or names is None:
                    head, block = block.data[:end].decode(), block.after(end)
            head = head.replace(self.dialect.separator, self.dialect.delimiter) * self.has_header
            if names is not None:
                yield names, head, block, True

    def _named(self, first: list[str]) -> list[str]:
        if self.has_header:
            return column_names(first)
        return self._names or headless_names(self.source.columns, len(first))

    def _ready(self, block: Block, prepared: bool) -> Block:
        return block if prepared else self.dialect.prepared(block)

    def _load(
        self, ready: Callable[[], Block], names: list[str], wanted: Collection[str]
    ) -> pa.Table:
        block = ready()
        if self.source.layouts:
            table, lines = self.layouts.parse(block, wanted)
        else:
            table, lines = self.dialect.parse(block, names, wanted)
        return table.append_column(ORIGIN, self.origins.of(str(block.path), lines))

    def _records(self, ready: Callable[[], Block]) -> tuple[pa.Array, np.ndarray]:
        texts, lines = self.dialect.records(ready())
        if self.dialect.separator != self.dialect.delimiter:
            texts = pc.replace_substring(texts, self.dialect.separator, self.dialect.delimiter)
        return texts, lines

    def _fields(self, record: str) -> list[str]:
        return self.dialect.values(record.replace(self.dialect.delimiter, self.dialect.separator))


def _past_separator_line(block: Block) -> Block:
    stated = block.line == 1 and _SEPARATOR_LINE.match(block.data[:8].decode("ascii", "replace"))
    return block.after(stated.end()) if stated else block


@step
class WriteCsv(TextSink):
    """Write delimited text. Null is an empty field, and the empty string is `""`.

    >>> sales = Rows(region=["north", "south"], item=["nuts, salted", "figs"])
    >>> _ = run(sales >> WriteCsv("sales_{region}.csv"))
    >>> print(Path("sales_north.csv").read_text(), end="")
    region,item
    north,"nuts, salted"
    """

    _: KW_ONLY
    delimiter: Delimiter = ","
    """What stands between fields."""
    quote: Quote = '"'
    """The mark around a field that needs it. With `''`, such a field rejects its row."""
    quote_all: bool | Literal["but numbers"] = False
    """Whether every value is quoted, whether it needs it or not; or all `but numbers`."""
    header: bool = True
    """Whether the first line names the columns."""
    nulls: Names = ""
    """The text for null. Of several, the first is written, and all are quoted as values."""

    def validate(self) -> None:
        _check_marks(self.delimiter, self.quote)

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        if not rows.columns:
            return rows, TextLayout([], lambda batch: pa.nulls(len(batch), pa.string()))
        delimiter = "\t" if self.delimiter == "\\t" else self.delimiter
        joiner = _Joiner(delimiter, self.quote, each(self.nulls), self.line_end)
        if re.search(joiner.special, joiner.null):
            raise CheckError("`nulls` cannot hold a delimiter, a quote or a line break")
        kinds, is_all = rows.columns.values(), self.quote_all is True
        forced = [is_all or (bool(self.quote_all) and not schema.is_number(k)) for k in kinds]
        rows, texts = as_texts(rows, self.columns)
        if not self.quote:
            rows = rows.reject(joiner.unquotable(rows, texts))
            if self.header and any(re.search(joiner.special, name) for name in texts):
                raise CheckError("a column's name holds the delimiter, so it needs a `quote`")
        names = [pa.chunked_array([_array(name)]) for name in texts]
        header = joiner.lines(names, [bool(self.quote_all)] * len(names))[0].as_py()
        columns = list(texts.values())
        return rows, TextLayout(
            columns,
            lambda batch: joiner.lines([batch[column] for column in columns], forced),
            head=header if self.header else "",
        )


def _array(text: str) -> pa.Array:
    return pa.repeat(batches.text(text), 1)


class _Joiner:
    def __init__(self, delimiter: str, quote: str, nulls: list[str], end: str) -> None:
        self.delimiter, self.quote, self.end = delimiter, quote, end
        self.null, self.null_words = [*nulls, ""][0], list(filter(None, nulls))
        self.marks = f"{delimiter}{quote}\r\n"
        # At either end of a value, part of a long delimiter would run into the real one.
        edge, whole = f"[{re.escape(delimiter)}]", re.escape(delimiter)
        self.special = f"[{re.escape(self.marks)}]"
        if len(delimiter) > 1 and not quote:
            self.special = rf"[\r\n]|{whole}|^{edge}|{edge}$"

    def unquotable(self, rows: Query, texts: dict[str, str]) -> str:
        special = sql.literal(self.special)
        tests = [
            f"WHEN regexp_matches(CAST({sql.name(column)} AS VARCHAR), {special}) "
            f"THEN {sql.literal(f'column {name} holds a delimiter or a line break')}"
            for name, column in texts.items()
            if rows.types[column] != schema.NOTHING
        ]
        return f"CASE {' '.join(tests)} END" if tests else "NULL"

    def lines(self, columns: list[pa.ChunkedArray], forced: list[bool]) -> pa.Array:
        """Columns that are `forced` are quoted whether they need it or not."""
        fields = list(map(self._field, columns, forced))
        nulls = {"null_handling": "replace", "null_replacement": self.null}
        ending = [batches.text(""), batches.text(self.end)]
        fields[-1] = pc.binary_join_element_wise(fields[-1], *ending, **nulls)
        joined = pc.binary_join_element_wise(*fields, batches.text(self.delimiter), **nulls)
        return batches.whole(joined)

    def _field(self, column: pa.ChunkedArray, is_forced: bool) -> pa.ChunkedArray:
        """The values as text, quoted where a reader would otherwise misread them."""
        texts = printed(column)
        if not self.quote or is_forced:
            return self._quoted(texts) if self.quote else texts
        tests = []
        if batches.contains_any(texts, self.marks.encode()):
            tests.append(pc.match_substring_regex(texts, self.special))
        tests += [pc.equal(texts, batches.text(word)) for word in self.null_words]
        if column.type == pa.string() and pc.min(pc.binary_length(texts)).as_py() == 0:
            tests.append(pc.equal(texts, batches.text("")))
        if not tests:
            return texts
        return pc.if_else(reduce(pc.or_, tests), self._quoted(texts), texts)

    def _quoted(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        if batches.contains_any(texts, self.quote.encode()):
            texts = pc.replace_substring(texts, self.quote, self.quote * 2)
        quote = batches.text(self.quote)
        return pc.binary_join_element_wise(quote, texts, quote, batches.text(""))
