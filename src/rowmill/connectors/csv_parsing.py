"""Delimited text into columns of text, with the true line of every record."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rowmill.connectors import unquoted
from rowmill.connectors.blocks import (
    CACHED_BYTES,
    LINE_END,
    Block,
    as_array,
    count_lines,
    line_start,
)
from rowmill.model import batches
from rowmill.model.errors import RunError, counted
from rowmill.model.schema import REASON

_STAND_IN = b"\x1f"
"""Arrow's parser takes a delimiter of one byte, so a longer one is replaced by this."""
_TAIL = 1 << 16


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    nulls: Sequence[str] = ()
    pad: bool | Literal["empty"] = False
    skip_blank: bool = True
    drops_surplus: bool = False
    keeps_empty: bool = False

    @cached_property
    def _null_fields(self) -> list[str]:
        return [*self.nulls] if self.keeps_empty else ["", *self.nulls]

    @property
    def filler(self) -> str | None:
        """The value of a field that a record lacks."""
        return "" if self.keeps_empty and self.pad == "empty" else None

    @cached_property
    def _one_byte(self) -> bytes:
        return self.delimiter.encode() if len(self.delimiter.encode()) == 1 else _STAND_IN

    @property
    def separator(self) -> str:
        """What stands between the fields of a prepared block."""
        return self._one_byte.decode()

    @cached_property
    def _field(self) -> str:
        """A well-formed field. A quote opens only at its start."""
        mark, quote = (f"\\x{ord(each):02x}" for each in (self._one_byte, self.quote or "\n"))
        plain = rf"[^{quote}{mark}\r\n][^{mark}\r\n]*"
        quoted = rf"{quote}[^{quote}]*(?:{quote}{quote}[^{quote}]*)*{quote}|" if self.quote else ""
        return rf"(?:{quoted}{plain}|)"

    @cached_property
    def _record(self) -> str:
        return rf"{self._field}(?:\x{ord(self._one_byte):02x}{self._field})*(?:\r\n?|\n)"

    def cut(self, data: bytes, offset: int) -> int:
        """The start of the last record that starts at or before the offset."""
        start = line_start(data, offset)
        while self.quote and (opening := self._open_quote(data, start)) is not None:
            start = line_start(data, opening)
        return start

    def _open_quote(self, data: bytes, end: int) -> int | None:
        """Where the quoted field that is still open at `end` starts, if one is.

        A run of quotes of even length changes nothing. An odd run at the start of a field opens
        or closes; anywhere else it leaves no field open, so nothing before it matters.
        """
        quote = re.escape(self.quote.encode())
        odd_runs = re.compile(b"%b(?<!%b%b)(?:%b%b)*+(?!%b)" % ((quote,) * 6))
        starts_field = (self.delimiter.encode(), b"\n", b"\r")
        last = data.rfind(self.quote.encode(), 0, end) + 1
        for since in (max(last - _TAIL, 0), 0):
            toggles: list[int] = []
            for at in reversed([run.start() for run in odd_runs.finditer(data, since, last)]):
                if at and not data.endswith(starts_field, 0, at):
                    since = 0
                    break
                toggles.append(at)
            if not since:
                break
        return toggles[0] if len(toggles) % 2 else None

    def prepared(self, block: Block) -> Block:
        """The block, checked, with a delimiter of one byte."""
        block.check_encoding()
        if self._one_byte != self.delimiter.encode():
            if _STAND_IN in block.data:
                place = block.place(block.data.index(_STAND_IN))
                raise RunError(f"{place}: U+001F cannot be read with this delimiter")
            data = block.data.replace(self.delimiter.encode(), _STAND_IN)
            block = Block(block.path, data, block.line, block.lines, block.progress)
        return block

    def first_record(self, block: Block) -> tuple[list[str], int]:
        """The fields of a prepared block's first record, and where the next one starts."""
        found = re.match(self._record.encode(), block.data)
        if not found:
            raise self._misquoted(block, 0)
        return self.values(found[0].decode()), found.end()

    def leading(self, block: Block, most: int) -> list[tuple[int, list[str]]]:
        """The line and the fields of a prepared block's first records, however they are quoted."""
        records: list[tuple[int, list[str]]] = []
        record, offset, line = re.compile(self._record.encode()), 0, block.line
        while offset < len(block.data) and len(records) < most:
            if found := record.match(block.data, offset):
                text, fields = found[0], self.values(found[0].decode())
            else:
                text = block.data[offset:].splitlines(keepends=True)[0]
                fields = text.decode().split(self.separator)
            records.append((line, fields))
            offset, line = offset + len(text), line + count_lines(text)
        return records

    def values(self, record: str) -> list[str]:
        """The fields of a well-formed record."""
        if self.quote and self.quote in record:
            return list(map(self._unquoted, self._fields(record)))
        return record.rstrip("\r\n").split(self.separator)

    def is_whole(self, text: str) -> bool:
        """Whether text that is not prepared is made of well-formed records."""
        if not self.quote or self.quote not in text:
            return True
        return bool(self._all_records(text.replace(self.delimiter, self.separator) + "\n"))

    @cached_property
    def _all_records(self) -> Callable[[str], object]:
        return re.compile(f"(?:{self._record})*+").fullmatch

    def with_field(self, place: int, value: str) -> str:
        """A pattern for the records that have this value, with no quotes, at this place."""
        mark = f"\\x{ord(self._one_byte):02x}"
        return rf"\A(?:{self._field}{mark}){{{place}}}{re.escape(value)}[{mark}\r\n]"

    def records(self, block: Block) -> tuple[pa.Array, np.ndarray]:
        """The text of each record of a prepared block, and the line on which it starts."""
        self._check_quotes(block)
        offsets, starts = block.offsets, np.ones(block.lines + 1, bool)
        if self.has_quotes(block):
            whole = pc.match_substring_regex(block.cut_at(offsets), rf"\A{self._record}\z")
            record = re.compile(self._record.encode())
            for line in np.flatnonzero(~batches.truths(whole)):
                if starts[line] and (found := record.match(block.data, offsets[line])):
                    starts[line + 1 : offsets.searchsorted(found.end())] = False
        return block.cut_at(offsets[starts]), block.numbers()[starts[:-1]]

    def widths(self, block: Block, lines: np.ndarray) -> pa.Array:
        """How many fields the records have that start on these lines, as text."""
        texts, starts = self.records(block)
        if self.has_quotes(block):
            mark, quote = re.escape(self.separator), re.escape(self.quote)
            quoted = rf"(\A|{mark})(?:{quote}[^{quote}]*{quote})+"
            texts = pc.replace_substring_regex(texts, quoted, r"\1")
        marks = batches.numbers(pc.count_substring(texts, self.separator).cast(pa.int64()), 0)
        return batches.integers(marks[starts.searchsorted(lines)] + 1).cast(pa.string())

    def has_quotes(self, block: Block) -> bool:
        return bool(self.quote) and block.has(self.quote.encode())

    def _fields(self, record: str) -> list[str]:
        """The fields of a well-formed record, with their quotes."""
        mark = self._one_byte.decode()
        fields = re.findall(f"{re.escape(mark)}({self._field})", mark + record)
        return [field.replace(mark, self.delimiter) for field in fields]

    def _unquoted(self, field: str) -> str:
        if self.quote and field.startswith(self.quote):
            return field[1:-1].replace(self.quote * 2, self.quote)
        return field

    def past_space(self, field: str) -> str:
        """A quote that follows a space opens no field, but was meant to."""
        inner = field.strip()
        is_quoted = field[:1] == " " and len(inner) > 1 and inner[0] == inner[-1] == self.quote
        return self._unquoted(inner) if is_quoted else field

    def trimmed(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """What had spaces around it is read as if it had had none."""
        inner = pc.utf8_trim_whitespace(texts)
        is_null = pc.is_in(inner, batches.texts(self._null_fields))
        values = pc.if_else(is_null, pa.nulls(len(texts), pa.string()), inner)
        if self.quote and batches.contains_any(texts, self.quote.encode()):
            quote = re.escape(self.quote)
            bare = pc.replace_substring(
                pc.utf8_slice_codeunits(inner, 1, -1), self.quote * 2, self.quote
            )
            values = pc.if_else(
                pc.match_substring_regex(inner, f"^{quote}.*{quote}$"), bare, values
            )
        return pc.if_else(pc.equal(inner, texts), texts, values)

    def parse(
        self,
        block: Block,
        names: list[str],
        wanted: Collection[str],
        integers: Collection[str] = (),
    ) -> tuple[pa.Table, np.ndarray]:
        """The wanted columns of a prepared block, and the line on which each row starts.

        They are text, but for any of `integers` whose values are written just as integers print.
        """
        self._check_quotes(block)
        table, lines = self.parse_checked(block, names, wanted, integers)
        if REASON not in table.column_names:
            return table, lines
        order = np.argsort(lines, kind="stable")
        return table.take(batches.integers(order)), lines[order]

    def parse_checked(
        self,
        block: Block,
        names: list[str],
        wanted: Collection[str],
        integers: Collection[str] = (),
    ) -> tuple[pa.Table, np.ndarray]:
        """As `parse`, but ragged records come last, and only if there are any is there a REASON."""
        ragged: list[Any] = []
        columns = [name for name in names if name in wanted] or names[:1]
        table = self._regular(block, names, columns, integers)
        table = table or self._restored(self._read(block, names, columns, ragged))
        has_blanks = self.skip_blank and _blank(table, self.keeps_empty).true_count
        if len(table) == block.lines and not has_blanks:
            return table, block.numbers()
        heights, blank = np.ones(len(table), np.int64), np.zeros(len(table), bool)
        if len(table) + len(ragged) < block.lines or has_blanks:
            heights, blank = self._measured(block, names)
        lines = block.line + np.cumsum(heights) - heights
        if ragged:
            rows = [self._fitted(self._fields(row.text), names) for row in ragged]
            table = table.append_column(REASON, pa.nulls(len(table), pa.string()))
            extra = {n: batches.texts([row.get(n) for row, _ in rows]) for n in table.column_names}
            table = pa.concat_tables([table, pa.table(extra)])
            blank = np.append(blank, [is_blank for _, is_blank in rows])
            lines = _lines_of_all(block, heights, ragged)
        if self.skip_blank and blank.any():
            return table.filter(batches.flags(~blank)), lines[~blank]
        return table, lines

    def _check_quotes(self, block: Block) -> None:
        """Parsers take a stray quote leniently, and so swallow the records that follow it."""
        if not self.has_quotes(block):
            return
        text = as_array(block.data, pa.binary())
        if not pc.match_substring_regex(text, rf"\A(?:{self._record})*\z").true_count:
            record, offset = re.compile(self._record.encode()), 0
            while found := record.match(block.data, offset):
                offset = found.end()
            raise self._misquoted(block, offset)

    def _misquoted(self, block: Block, offset: int) -> RunError:
        return RunError(
            f"{block.place(offset)}: a field opens with {self.quote} but does not end with it; "
            "if quotes are ordinary text in this file, set `quote` to ''"
        )

    def _regular(
        self, block: Block, names: list[str], columns: list[str], integers: Collection[str]
    ) -> pa.Table | None:
        # Arrow is the quicker where most fields are wanted as text.
        is_little = 2 * sum(name not in integers for name in columns) <= len(names)
        if not is_little or self.separator != self.delimiter or self.has_quotes(block):
            return None
        places = {name: place for place, name in enumerate(names)}
        wanted = {name: places[name] for name in columns}
        nulls = self._null_fields
        return unquoted.columns(block, self._one_byte, len(names), wanted, nulls, integers)

    def _read(
        self, block: Block, names: list[str], columns: list[str], ragged: list[Any]
    ) -> pa.Table:
        # The first line keeps Arrow from taking a U+FEFF at the start of a block for a mark.
        data = b"\n" + block.data if block.data.startswith(b"\xef\xbb\xbf") else block.data
        has_quotes = self.has_quotes(block)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=False,
                block_size=len(data) + 1 if has_quotes else _piece_size(data),
                skip_rows=len(data) - len(block.data),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._one_byte.decode(),
                quote_char=has_quotes and self.quote,
                ignore_empty_lines=False,
                invalid_row_handler=lambda row: ragged.append(row) or "skip",  # type: ignore[func-returns-value]
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=columns,
                column_types=dict.fromkeys(columns, pa.string()),
                null_values=self._null_fields,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        return table.combine_chunks()

    def _restored(self, table: pa.Table) -> pa.Table:
        if self._one_byte == self.delimiter.encode():
            return table
        restored = [pc.replace_substring(c, _STAND_IN, self.delimiter) for c in table.columns]
        return pa.table(restored, table.column_names)

    def _measured(self, block: Block, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each record that is not ragged, how many lines it takes and whether it is blank."""
        plain = Dialect(self.delimiter, self.quote)  # A row of NA is no blank row.
        table = self._restored(plain._read(block, names, names, []))
        heights = np.ones(len(table), np.int64)
        for column in table.columns:
            if batches.contains_any(column, b"\r\n"):
                breaks = pc.count_substring_regex(column, r"\r\n?|\n").cast(pa.int64())
                heights += batches.numbers(breaks, 0)
        return heights, batches.truths(_blank(table))

    def _fitted(self, fields: list[str], names: list[str]) -> tuple[dict[str, str | None], bool]:
        """A ragged record as a row, with any surplus in its last column; and if it is blank."""
        blank = all(not field or self._unquoted(field).isspace() for field in fields)
        values = [None if f in self._null_fields else self._unquoted(f) for f in fields]
        width = len(names)
        values += [self.filler] * (width - len(values))
        if len(fields) > width and not self.drops_surplus:
            values[width - 1] = self.delimiter.join(map(self._unquoted, fields[width - 1 :]))
        reason = None if blank and len(fields) <= width else self.misfit(len(fields), width)
        return {**dict(zip(names, values, strict=False)), REASON: reason}, blank

    def misfit(self, count: int, width: int) -> str | None:
        """Why a record with too many or too few fields is rejected, if it is."""
        reason = f"the record has {counted(count, 'field')}, not {width}"
        if count > width:
            return None if self.drops_surplus else reason
        return None if self.pad else f"{reason} (`pad` fills short records with nulls)"


def _piece_size(data: bytes) -> int:
    """Arrow is quicker on pieces that stay in the cache, but no line may be longer than one."""
    starts = range(0, len(data) - CACHED_BYTES, CACHED_BYTES)
    are_short = all(data.find(b"\n", start, start + CACHED_BYTES) >= 0 for start in starts)
    return 2 * CACHED_BYTES if are_short else len(data) + 1


def _lines_of_all(block: Block, heights: np.ndarray, ragged: list[Any]) -> np.ndarray:
    """The line of each record that has one of these heights, and then of each ragged one."""
    skipped = int(block.data.startswith(b"\xef\xbb\xbf"))
    is_ragged = np.zeros(len(heights) + len(ragged), bool)
    is_ragged[[row.number - skipped - 1 for row in ragged]] = True
    every = np.empty(len(is_ragged), np.int64)
    every[~is_ragged] = heights
    every[is_ragged] = [1 + len(LINE_END.findall(row.text.encode())) for row in ragged]
    lines = block.line + np.cumsum(every) - every
    return np.concatenate([lines[~is_ragged], lines[is_ragged]])


def _blank(table: pa.Table, or_empty: bool = False) -> pa.Array:
    """Which rows hold nothing but spaces, in these columns."""
    masks = []
    for column in table.columns:
        if column.type == pa.string():
            is_empty = pc.equal(column, batches.text("")) if or_empty else column.is_null()
            masks.append(pc.or_kleene(is_empty, pc.ascii_is_space(column)))
        else:
            masks.append(column.is_null())
        if not pc.any(masks[-1]).as_py():
            return batches.whole(masks[-1])
    return batches.whole(reduce(pc.and_, masks))
