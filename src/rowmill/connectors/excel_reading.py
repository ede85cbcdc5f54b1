"""Read workbooks: xlsx, xls, xlsb and ods."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from functools import partial
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors import guessing, margins
from rowmill.connectors.evidence import Evidence, any_notated, evidence_of
from rowmill.connectors.excel_cells import RANGE, Area, ErrorCell
from rowmill.connectors.excel_opening import Grid, Workbook
from rowmill.connectors.file_source import InputFile, column_names, headless_names, same_columns
from rowmill.connectors.text_format import TextFormat, rejecting
from rowmill.connectors.text_reader import TextSource
from rowmill.model import batches, conversion, schema, values
from rowmill.model.context import RunContext
from rowmill.model.conversion import Column
from rowmill.model.errors import CheckError, RunError, unknown
from rowmill.model.operations import Part
from rowmill.model.options import Count, Positive, each
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

_SAMPLE_ROWS = 1000
_UNTYPED = (schema.TEXT, schema.NOTHING)

Cells = tuple[Any, ...]


@step
class ReadExcel(TextSource):
    """Read a workbook: xlsx, xlsm, xlsb, xls or ods. Each file is read whole.

    A column has the type of its cells, and is text if they differ. A formula gives its stored
    result. Empty rows are skipped.

    >>> _ = run(Rows(code=["007"], count=[3]) >> WriteExcel("book.xlsx", sheet="Stock"))
    >>> show(ReadExcel("book.xlsx", sheet="Stock"))
    code  count
    007   3
    """

    _: KW_ONLY
    sheet: Positive | str | list[Positive | str] | None = None
    """A sheet's name, or its place counting from 1; a list; or `*` for all. Else the first."""
    range: Annotated[str, Field(pattern=RANGE)] | None = None
    """The cells to read, such as `B2:F90`, `B:F`, or `B2` for all from there on."""
    header: bool | Positive = True
    """Whether a row names the columns, below any title; or the number of the row that does."""
    footer: Count | None = None
    """Rows to skip at the end of each sheet. By default none, but a last `Total` is rejected."""

    def validate(self) -> None:
        if Area.of(self.range).is_backwards:
            raise CheckError(f"a range goes from top left to bottom right, unlike {self.range}")

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Workbooks(self, files, run, name)


@dataclass
class _Sheet:
    file: InputFile
    name: str
    numbers: list[int]
    """The number of each row of data."""
    columns: dict[str, Cells]
    total: str | None = None
    """Why the last row is rejected, if it is."""

    def cells(self, name: str) -> Cells:
        """A column, without any total."""
        return self.columns[name][: -1 if self.total else None]

    def __str__(self) -> str:
        return f"{self.file.path}, sheet {self.name}"


class _Workbooks(TextFormat):
    has_types = True

    def __init__(
        self, source: ReadExcel, files: list[InputFile], run: RunContext, name: str
    ) -> None:
        self.warn = partial(run.say, name)
        self.source, self.origins = source, run.origins
        self.nulls = set(each(source.nulls))
        read = (self._sheet(file, *found) for file in files for found in self._grids(file))
        self.sheets = [sheet for sheet in read if sheet.columns]
        self._align()
        self.types = {name: self._type(name) for name in self.names()}

    def names(self) -> list[str]:
        return list(self.sheets[0].columns) if self.sheets else []

    def known_types(self) -> Mapping[str, str]:
        return self.types

    def holds_text(self, name: str, column: pa.ChunkedArray) -> bool:
        return self.types[name] == schema.TEXT

    def _align(self) -> None:
        """Give every sheet the same columns."""
        width = max((len(sheet.columns) for sheet in self.sheets), default=0)
        for sheet in self.sheets:
            if self.source.header:
                names = same_columns(list(sheet.columns), self.names(), sheet, self.sheets[0])
            else:
                names = headless_names(self.source.columns, width)
            empty = [(None,) * len(sheet.numbers)] * (len(names) - len(sheet.columns))
            sheet.columns = dict(zip(names, [*sheet.columns.values(), *empty], strict=True))

    def _type(self, name: str) -> str:
        cells = [cell for sheet in self.sheets for cell in sheet.cells(name)]
        kind = values.infer([c for c in cells if _is_filled(c) and type(c) is not ErrorCell])
        if kind == schema.TEXT and self.source.guess and not schema.find(name, self.source.columns):
            self._mind_the_text(name, cells)
        return schema.TEXT if kind == schema.NOTHING and any(cells) else kind

    def _mind_the_text(self, name: str, cells: list[Any]) -> None:
        """Tell of numbers and dates that will be text, as a sum or an order would show too late."""
        some = [values.text_of(cell) for cell in cells[:_SAMPLE_ROWS] if cell is not None]
        texts = pa.chunked_array([batches.texts(some)])
        is_plain = guessing.profile(texts, guessing.TEXT_SHAPES).type not in _UNTYPED
        seen = evidence_of(texts) if any_notated(texts) else Evidence()
        places = ((s, number) for s in self.sheets for number in s.numbers[: len(s.cells(name))])
        worded = ((*at, cell) for at, cell in zip(places, cells, strict=True) if type(cell) is str)
        if (is_plain or seen.is_of_numbers or seen.is_of_dates) and (first := next(worded, None)):
            sheet, number, text = first
            self.warn(
                f"column {name} is read as text, as {sheet}, row {number} holds the text "
                f"{text[:40]!r}; `columns` gives it another type"
            )

    def _grids(self, file: InputFile) -> Iterator[tuple[str, Grid]]:
        book = Workbook(file)
        return ((name, book.grid(name)) for name in self._chosen(book))

    def _chosen(self, book: Workbook) -> Iterator[str]:
        sheet, names, file = self.source.sheet or 1, book.names, book.file
        others = ", ".join([name for name in book.visible if name != names[0]][:5])
        if self.source.sheet is None and others:
            self.warn(f"{file.path}: sheet {names[0]} is read, and not {others}; `sheet` chooses")
        for wanted in names if sheet == "*" else sheet if isinstance(sheet, list) else [sheet]:
            by_place = isinstance(wanted, int) and wanted <= len(names)
            found = names[int(wanted) - 1] if by_place else schema.find(str(wanted), names)
            if found is None:
                raise CheckError(f"{file.path} has {unknown('sheet', str(wanted), names)}")
            yield found

    def _sheet(self, file: InputFile, name: str, grid: Grid) -> _Sheet:
        header, rows = self.source.header, self._rows(grid)
        if header is True and not re.match(r"[A-Za-z]+\d", self.source.range or ""):
            rows = self._below_titles(rows, f"{file.path}, sheet {name}")
        if rows and not isinstance(header, bool) and header not in rows:
            raise RunError(f"{file.path}, sheet {name}: row {header} is empty, so it is no header")
        columns = list(zip(*rows.values(), strict=True))
        filled = [place for place, cells in enumerate(columns) if any(map(_is_filled, cells))]
        if header:
            names = column_names([values.text_of(columns[place][0]) for place in filled])
            columns = [columns[place][1:] for place in filled]
        else:
            columns = columns[: max(filled, default=-1) + 1]
            names = headless_names([], len(columns))
        cleaned = {n: tuple(map(self._value, c)) for n, c in zip(names, columns, strict=True)}
        sheet = _Sheet(file, name, list(rows)[bool(header) :], cleaned)
        if header and sheet.numbers and self.source.footer is None:
            last = _shown([cells[-1] for cells in cleaned.values()])
            sheet.total = margins.total_reason(last, names)
            if not sheet.total and (remark := margins.total_remark(last)):
                self.warn(f"{sheet}, row {sheet.numbers[-1]} {remark}")
        return sheet

    def _below_titles(self, rows: dict[int, list[Any]], sheet: str) -> dict[int, list[Any]]:
        first = min(rows, default=1)
        head = [_shown(rows.get(first + n, [])) for n in range(margins.HEAD_ROWS)]
        start = min((n for row in head for n, cell in enumerate(row) if cell.strip()), default=0)
        head = [row[start:] for row in head]
        place = margins.header_place(head, self.source.columns)
        if remark := margins.remark(head, place, "`header`"):
            self.warn(f"{sheet}, row {first + place} {remark}")
        return {n: row for n, row in rows.items() if n >= first + place} if place else rows

    def _rows(self, grid: Grid) -> dict[int, list[Any]]:
        """The header and the rows of data, by number."""
        area, header = Area.of(self.source.range), self.source.header
        numbers = list(range(1, len(grid) + 1)[area.rows])
        if not isinstance(header, bool) and header <= len(grid):
            numbers = [header, *(number for number in numbers if number > header)]
        rows = [(number, grid[number - 1][area.columns]) for number in numbers]
        rows = [(number, row) for number, row in rows if any(map(_is_filled, row))]
        return dict(rows[: max(len(rows) - (self.source.footer or 0), bool(header))])

    def _value(self, cell: Any) -> Any:
        if cell == "" or (self.nulls and values.text_of(cell) in self.nulls):
            return None
        whole = type(cell) is float and cell.is_integer() and abs(cell) <= values.EXACT_IN_FLOAT
        return int(cell) if whole else cell

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        count = max(size // 128, 1)
        for sheet in self.sheets:
            for start in range(0, len(sheet.numbers), count):
                share = min((start + count) / len(sheet.numbers), 1)
                load = partial(self._load, sheet, slice(start, start + count), columns)
                yield Part(load, sheet.file.progress(share))

    def _load(self, sheet: _Sheet, rows: slice, wanted: Collection[str] | None) -> pa.Table:
        lines = np.array(sheet.numbers[rows])
        columns = {ORIGIN: self.origins.of(str(sheet.file.path), lines, f"sheet {sheet.name}, row")}
        for name in sheet.columns if wanted is None else wanted:
            declared = schema.find(name, self.source.columns)
            style = conversion.column(self.source.columns[declared] if declared else "text")
            columns[name] = _texts(sheet.columns[name][rows], style)
        if sheet.total and rows.stop >= len(sheet.numbers):
            return rejecting(pa.table(columns), columns[ORIGIN][-1], sheet.total)
        return pa.table(columns)


def _shown(row: list[Any]) -> list[str]:
    return [values.text_of(cell) or "" for cell in row]


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _texts(cells: Cells, style: Column) -> pa.Array:
    if schema.is_integer(style.kind) or schema.scale_of(style.kind) is not None:
        # A formula leaves 0.30000000000000004 where the sheet shows, and means, 0.3.
        cells = tuple(float(f"{c:.15g}") if type(c) is float else c for c in cells)
    return values.texts([_clock(c) if type(c) is timedelta else c for c in cells], style)


def _clock(duration: timedelta) -> str:
    """A duration as a sheet shows it, such as 255:10:10."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' if duration.days < 0 else ''}{hours:02}{str(rest).removeprefix('0')}"
