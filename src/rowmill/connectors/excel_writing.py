"""Write workbooks."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import KW_ONLY
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.excel_books import FORMATS, Book, Cell, Xls, Xlsx
from rowmill.connectors.excel_cells import Area
from rowmill.connectors.excel_editing import EditedXls, EditedXlsx
from rowmill.connectors.file_sink import as_declared, with_time
from rowmill.connectors.finding import file_bytes, find_files, given_path
from rowmill.connectors.staging import StagedFile, claim, stage, turn_of
from rowmill.model import conversion, schema, sql
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import shown
from rowmill.model.operations import Writer
from rowmill.model.options import ColumnName
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_XLS_ROWS, MAX_XLS_COLUMNS = 65_536, 256
MAX_TEXT = 32_767
_DIGITS = 15
_FIRST_DAY = "1900-03-01"
_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,3})?"
_MOMENT = re.compile(f"{_DAY}( {_TIME})?|{_TIME}")


@step
class WriteExcel(Sink):
    """Write a sheet of a workbook. Steps that give the same path share the workbook.

    Text is never taken for a formula. A value that Excel would change is written as text: a number
    of more than 15 digits, a date before March 1900, a time with a zone or finer than milliseconds.

    >>> nuts = Rows(count=[3]) >> WriteExcel("book.xlsx", sheet="Nuts")
    >>> figs = Rows(count=[7]) >> WriteExcel("book.xlsx", sheet="Figs")
    >>> _ = run([nuts, figs])
    >>> show(ReadExcel("book.xlsx", sheet="*"))
    count
    3
    7
    """

    path: Path | str
    """The workbook: xls if its name ends so, and otherwise xlsx."""
    _: KW_ONLY
    sheet: str = "Sheet1"
    """The sheet's name."""
    header: bool = True
    """Whether the first row names the columns."""
    columns: dict[ColumnName, Declared] = Field(default_factory=dict)
    """Types by column name. A value that does not fit rejects its row."""
    skip_empty: bool = False
    """Whether no workbook is written, and an earlier one stays, if no sheet has rows."""
    existing: Literal["replace", "replace sheet", "append", "overwrite cells"] = "replace"
    """What becomes of a workbook that exists. `replace` drops all its sheets; the others keep the
    rest of it, and put the rows in place of this sheet's, below them, or over them."""
    start: Annotated[str, Field(pattern=r"^[A-Za-z]{1,3}[1-9]\d*$")] = "A1"
    """The first cell. Appended rows start no higher."""
    formats: dict[ColumnName, str] = Field(default_factory=dict)
    """How Excel shows the numbers or dates of a column, such as `0.00` or `dd/mm/yyyy`."""

    def validate(self) -> None:
        if not re.fullmatch(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')", self.sheet):
            raise CheckError("a sheet's name has 1 to 31 characters, and none of [ ] : * ? / \\")
        if Path(self.path).suffix.lower() in (".xlsm", ".xlsb", ".ods", ".gz"):
            raise CheckError("workbooks are written as xlsx or xls only; end the name in .xlsx")

    def write(self, rows: Query) -> None:
        rows = as_declared(rows, self.columns)
        run, path = rows.context.run, given_path(with_time(str(self.path), rows))
        book = run.memo.get(("workbook", path.resolve()), lambda: _Workbook(path, run))
        if Area.of(self.start).columns.start + len(rows.columns) > book.most_columns:
            raise CheckError(f"a sheet holds at most {book.most_columns:,} columns")
        if any(f"{{{name.lower()}}}" in str(self.path).lower() for name in rows.columns):
            raise CheckError("a workbook's name cannot be made from columns")
        makers = {name: _cell_maker(kind) for name, kind in rows.columns.items()}
        rows = _as_texts(rows)
        run.paths[rows.context.owner.name] = f"{shown(path)}, sheet {self.sheet}"
        book.reserve(self.sheet, rows.context.owner.name, self.existing)
        formats = {rows.column(name): form for name, form in self.formats.items()}
        write_with(_SheetWriter(book, self, makers, formats), rows, list(makers))


def _as_texts(rows: Query) -> Query:
    """Text carries the values that Python's own types would round or refuse."""
    too_long = [
        f"CASE WHEN length({sql.name(name)}) > {MAX_TEXT} "
        f"THEN {sql.literal(f'column {name} is longer than the {MAX_TEXT:,} of a cell')} END"
        for name in rows.columns
    ]
    texts = {name: conversion.to_text(sql.name(name), kind) for name, kind in rows.columns.items()}
    return rows.compute(texts).reject(f"coalesce({', '.join([*too_long, 'NULL'])})")


def _cell_maker(kind: str) -> Callable[[str], Cell]:
    if kind == schema.BOOLEAN:
        return "true".__eq__
    if schema.is_number(kind):
        return _float_cell if schema.is_float(kind) else _exact_cell
    if kind == schema.TIME:
        return partial(_moment_cell, time)
    if schema.family(kind) == "local time" and not schema.is_nested(kind):
        return partial(_moment_cell, date if kind == schema.DATE else datetime)
    return str


def _float_cell(text: str) -> Cell:
    return _Exact(text) if math.isfinite(float(text)) else text


def _exact_cell(text: str) -> Cell:
    digits = text.replace(".", "").strip("-0")
    return _Exact(text) if len(digits) <= _DIGITS and abs(float(text)) < 10**_DIGITS else text


def _moment_cell(kind: type[date] | type[time], text: str) -> Cell:
    fits = _MOMENT.fullmatch(text) and (kind is time or text >= _FIRST_DAY)
    return kind.fromisoformat(text) if fits else text


class _Exact(float):
    """XlsxWriter prints 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


class _Workbook:
    """Shared by the steps that write its sheets. The last of them to prepare ends it."""

    def __init__(self, path: Path, run: RunContext) -> None:
        self.path, self.run = path, run
        self.steps: dict[str, str] = {}
        self.existing: dict[str, str] = {}
        self.lock = threading.Lock()
        self.file: StagedFile | None = None
        self.book: Book | None = None
        self.finished: set[str] = set()
        self.is_xls = path.suffix.lower() == ".xls"
        limits = (MAX_XLS_ROWS, MAX_XLS_COLUMNS) if self.is_xls else (MAX_ROWS, MAX_COLUMNS)
        self.most_rows, self.most_columns = limits

    def reserve(self, sheet: str, step: str, existing: str) -> None:
        self.existing[sheet] = existing
        other = self.steps.setdefault(schema.find(sheet, self.steps) or sheet, step)
        if other != step:
            raise CheckError(f"step {other!r} also writes the sheet {sheet} of {shown(self.path)}")
        claim(self.path, self.run, next(iter(self.steps.values())))

    def opened(self) -> Book:
        if self.file is None:
            self.file = stage(self.path, self.run)
            self.book = self._book(self.file.path)
        assert self.book
        return self.book

    def _book(self, path: Path) -> Book:
        if "replace" in self.existing.values() or self.path not in find_files(self.path, self.run):
            sheets, scratch = self.steps, self.run.scratch()
            return Xls(path, sheets) if self.is_xls else Xlsx(path, sheets, scratch)
        kept = {sheet: how != "replace sheet" for sheet, how in self.existing.items()}
        kind = EditedXls if self.is_xls else EditedXlsx
        try:
            return kind(path, file_bytes(self.path, self.run), kept)
        except ValueError as error:
            raise RunError(f"cannot add to {shown(self.path)}: {error}") from None

    def finish(self, name: str) -> None:
        self.finished.add(name)
        if self.file and self.book and self.finished == set(self.steps):
            with self.file.failing():
                self.book.save()
            self.file.prepare()

    def close(self) -> None:
        if self.book:
            self.book.close()
        if self.file:
            self.file.close()
        self.file, self.book, self.finished = None, None, set()


class _SheetWriter(Writer):
    def __init__(
        self,
        book: _Workbook,
        sink: WriteExcel,
        makers: dict[str, Callable[[str], Cell]],
        formats: dict[str, str],
    ) -> None:
        self.book, self.name, self.header, self.makers = book, sink.sheet, sink.header, makers
        self.turn, self.skip_empty = turn_of(book.path), sink.skip_empty
        self.appends, self.is_started = sink.existing == "append", False
        self.row, self.left = Area.of(sink.start).rows.start, Area.of(sink.start).columns.start
        self.formats = [formats.get(name) for name in makers]

    def _started(self) -> Book:
        book = self.book.opened()
        if not self.is_started:
            self.is_started, taken = True, book.height(self.name) * self.appends
            self.row = max(self.row, taken)
            for column, name in enumerate(self.makers, self.left):
                book.set_width(self.name, column, min(max(len(name) + 2, 12), 50))
            if self.header and not taken:
                book.put_header(self.name, self.row, self.left, self.makers)
                self.row += 1
        return book

    def render(self, batch: pa.Table) -> list[list[Cell | None]]:
        return [
            [None if text is None else make(text) for text in batch[name].to_pylist()]
            for name, make in self.makers.items()
        ]

    def write(self, rendered: list[list[Cell | None]]) -> None:
        with self.book.lock:
            for cells in zip(*rendered, strict=True):
                self._put(self._started(), cells)

    def _put(self, book: Book, cells: tuple[Cell | None, ...]) -> None:
        if self.row >= self.book.most_rows:
            raise RunError(f"a sheet holds at most {self.book.most_rows:,} rows")
        for column, (cell, form) in enumerate(zip(cells, self.formats, strict=True), self.left):
            if type(cell) is datetime:
                book.set_width(self.name, column, 20)
            if cell is not None:
                book.put(self.name, self.row, column, cell, form or FORMATS.get(type(cell)))
        self.row += 1

    def prepare(self) -> None:
        if self.book.file or not self.skip_empty:
            self._started()
        self.book.finish(self.name)

    def commit(self) -> None:
        if self.book.file and self.name == next(iter(self.book.steps)):
            self.book.file.commit()

    def abort(self) -> None:
        if self.book.file:
            self.book.file.abort()
            self.book.close()

    def close(self) -> None:
        self.book.close()
