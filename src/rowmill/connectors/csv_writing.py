"""Write delimited text."""

import re
from dataclasses import KW_ONLY, replace
from functools import reduce
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rowmill.connectors.delimited import Delimiter, Quote, check_marks
from rowmill.connectors.text_writer import TextLayout, TextSink, as_texts, printed
from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.options import Names, each
from rowmill.model.query import Query
from rowmill.model.step import step

_USUAL_DELIMITERS = (",", ";", "\t", "|")
_CACHED_ROWS = 4096
_FORMULA = r"^[\t\r\n]|^\s*[-=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"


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
    delimiter: Delimiter | Literal[""] = ","
    """What stands between fields."""
    quote: Quote = '"'
    """The mark around a field that needs it. With `''`, such a field rejects its row."""
    quote_all: bool | Literal["but numbers"] | list[str] = False
    """Whether every value is quoted, needed or not; or all `but numbers`; or these columns."""
    quote_if: Literal["needed", "marks", "never"] = "needed"
    """For other values. With `marks` only a delimiter or a quote counts. Neither rejects a row."""
    header: bool | Literal["unquoted", "if rows"] = True
    """Whether the first line names the columns. With `unquoted`, `quote_all` passes it by. With
    `if rows`, a file that has none stays empty."""
    footer_text: str = ""
    """Text that ends each file, as it is."""
    nulls: Names = ""
    """The text for null. Of several, the first is written, and all are quoted as values."""
    spreadsheet_safe: bool = False
    """Whether text is quoted, with a `'` before any that a spreadsheet would take for a formula."""

    def validate(self) -> None:
        check_marks(self.delimiter, self.quote)
        if not self.delimiter and self.quote_if == "needed":
            raise CheckError("with no delimiter nothing could be read back; set `quote_if`")

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        if not rows.columns:
            return rows, TextLayout([], lambda batch: pa.nulls(len(batch), pa.string()))
        if self.footer_text and rows.is_endless:
            raise CheckError("a feed's files have no `footer_text`")
        delimiter = "\t" if self.delimiter == "\\t" else self.delimiter
        joiner = _Joiner(delimiter, self.quote, each(self.nulls), self.line_end, self.quote_if)
        if re.search(joiner.special, joiner.null):
            raise CheckError("`nulls` cannot hold a delimiter, a quote or a line break")
        kinds, forced = rows.columns.values(), self._forced(rows)
        risky = [self.spreadsheet_safe and kind in (schema.TEXT, schema.JSON) for kind in kinds]
        forced = [either or other for either, other in zip(forced, risky, strict=True)]
        rows, texts = as_texts(rows, self.columns)
        if not self.quote and self.quote_if == "needed":
            rows = rows.reject(joiner.unquotable(rows, texts))
            if self.header and any(re.search(joiner.special, name) for name in texts):
                raise CheckError("a column's name holds the delimiter, so it needs a `quote`")
        names = [pa.chunked_array([_array(name)]) for name in texts]
        names = list(map(_defused, names)) if self.spreadsheet_safe else names
        is_quoted = bool(self.quote_all) or self.spreadsheet_safe
        quoted = forced if isinstance(self.quote_all, list) else [is_quoted] * len(names)
        quoted = [self.spreadsheet_safe] * len(names) if self.header == "unquoted" else quoted
        header = joiner.lines(names, quoted)[0].as_py() if self.header else ""
        columns = dict(zip(texts.values(), risky, strict=True))

        def lines(batch: pa.Table) -> pa.Array:
            fields = [_defused(batch[n]) if risk else batch[n] for n, risk in columns.items()]
            return joiner.lines(fields, forced)

        layout = TextLayout(list(columns), lines, head=header, footer=self.footer_text)
        return rows, replace(layout, head_needs_rows=self.header == "if rows")

    def _forced(self, rows: Query) -> list[bool]:
        if isinstance(self.quote_all, list):
            named = set(map(rows.column, self.quote_all))
            return [name in named for name in rows.columns]
        if self.quote_all == "but numbers":
            return [not schema.is_number(kind) for kind in rows.columns.values()]
        return [self.quote_all] * len(rows.columns)


def _defused(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    marked = pc.binary_join_element_wise(batches.text("'"), texts, batches.text(""))
    return pc.if_else(pc.match_substring_regex(texts, _FORMULA), marked, texts)


def _array(text: str) -> pa.Array:
    return pa.repeat(batches.text(text), 1)


def _has(texts: pa.ChunkedArray, word: str) -> bool:
    may_have = all(batches.contains_any(texts, bytes([byte])) for byte in word.encode())
    return may_have and bool(pc.any(pc.equal(texts, batches.text(word))).as_py())


class _Joiner:
    def __init__(self, delimiter: str, quote: str, nulls: list[str], end: str, when: str) -> None:
        self.delimiter, self.quote, self.end = delimiter, quote, end
        self.null, self.null_words = [*nulls, ""][0], list(filter(None, nulls))
        self.marks = f"{delimiter}{quote}\r\n"
        # At either end of a value, part of a long delimiter would run into the real one.
        edge, whole = f"[{re.escape(delimiter)}]", re.escape(delimiter)
        self.special = f"[{re.escape(self.marks)}]"
        if len(delimiter) > 1 and not quote:
            self.special = rf"[\r\n]|{whole}|^{edge}|{edge}$"
        self.is_careful = when == "needed"
        if not self.is_careful:
            marks = filter(None, [delimiter, quote] if when == "marks" else [])
            self.special, self.null_words = "|".join(map(re.escape, marks)) or r"[^\s\S]", []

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
        texts = list(map(printed, columns))
        if not any(forced) and (bare := self._bare(texts)) is not None:
            return bare
        fields = list(map(self._field, texts, forced))
        nulls = {"null_handling": "replace", "null_replacement": self.null}
        ending = [batches.text(""), batches.text(self.end)]
        fields[-1] = pc.binary_join_element_wise(fields[-1], *ending, **nulls)
        joined = pc.binary_join_element_wise(*fields, batches.text(self.delimiter), **nulls)
        return batches.whole(joined)

    def _bare(self, columns: list[pa.ChunkedArray]) -> pa.Array | None:
        """The lines by Arrow's writer, which is quicker; None if any value may need quotes."""
        is_usual = self.quote in ('"', "") and self.delimiter in _USUAL_DELIMITERS and self.end
        if not is_usual or '"' in self.null:
            return None
        widths = np.full(len(columns[0]) + 1, len(columns) - 1 + len(self.end), np.int64)
        for column in columns:
            lengths = batches.text_lengths(column)
            if np.count_nonzero(lengths) + column.null_count < len(column):
                return None
            if any(_has(column, word) for word in self.null_words):
                return None
            widths[1:] += lengths
            if self.null and column.null_count:
                widths[1:] += batches.truths(column.is_null()) * len(self.null.encode())
        widths[0] = 0
        offsets = widths.cumsum()
        if offsets[-1] >= 2**31:
            return None
        data = pa.allocate_buffer(offsets[-1])
        options = pyarrow.csv.WriteOptions(
            include_header=False,
            batch_size=_CACHED_ROWS,
            delimiter=self.delimiter,
            eol=self.end,
            null_string=self.null,
            quoting_style="none",
        )
        table = pa.table(columns, [""] * len(columns))
        try:
            pyarrow.csv.write_csv(table, pa.FixedSizeBufferWriter(data), options)
        except pa.ArrowInvalid:  # A value has a delimiter, a quote or a line break.
            return None
        buffers = [None, pa.py_buffer(offsets.astype(np.int32)), data]
        return pa.Array.from_buffers(pa.string(), len(table), buffers)

    def _field(self, texts: pa.ChunkedArray, is_forced: bool) -> pa.ChunkedArray:
        """The values, quoted where a reader would otherwise misread them."""
        if not self.quote or is_forced:
            return self._quoted(texts) if self.quote else texts
        tests = []
        if batches.contains_any(texts, self.marks.encode()):
            tests.append(pc.match_substring_regex(texts, self.special))
        tests += [pc.equal(texts, batches.text(word)) for word in self.null_words]
        if self.is_careful and pc.min(pc.binary_length(texts)).as_py() == 0:
            tests.append(pc.equal(texts, batches.text("")))
        if not tests:
            return texts
        return pc.if_else(reduce(pc.or_, tests), self._quoted(texts), texts)

    def _quoted(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        if batches.contains_any(texts, self.quote.encode()):
            texts = pc.replace_substring(texts, self.quote, self.quote * 2)
        quote = batches.text(self.quote)
        return pc.binary_join_element_wise(quote, texts, quote, batches.text(""))
