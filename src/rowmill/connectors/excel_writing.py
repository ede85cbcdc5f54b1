"""Write xlsx workbooks."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import KW_ONLY
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_sink import as_declared
from rowmill.connectors.staging import StagedFile, claim, stage, turn_of
from rowmill.model import conversion, schema, sql
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import location, shown
from rowmill.model.operations import Writer
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
_DIGITS = 15
_FIRST_DAY = "1900-03-01"
_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,3})?"
_MOMENT = re.compile(f"{_DAY}( {_TIME})?|{_TIME}")
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")

Cell = str | bool | float | date | time


@step
class WriteExcel(Sink):
    """Write a sheet of an xlsx workbook. Steps that give the same path share the workbook.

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
    """The workbook, which is replaced whole."""
    _: KW_ONLY
    sheet: str = "Sheet1"
    """The sheet's name."""
    header: bool = True
    """Whether the first row names the columns."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types by column name. A value that does not fit rejects its row."""

    def validate(self) -> None:
        if not re.fullmatch(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')", self.sheet):
            raise CheckError("a sheet's name has 1 to 31 characters, and none of [ ] : * ? / \\")
        if Path(self.path).suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods", ".gz"):
            raise CheckError("workbooks are written as xlsx only; end the name in .xlsx")

    def write(self, rows: Query) -> None:
        rows = as_declared(rows, self.columns)
        if len(rows.columns) > MAX_COLUMNS:
            raise CheckError(f"a sheet holds at most {MAX_COLUMNS:,} columns")
        if any(f"{{{name.lower()}}}" in str(self.path).lower() for name in rows.columns):
            raise CheckError("a workbook's name cannot be made from columns")
        makers = {name: _cell_maker(kind) for name, kind in rows.columns.items()}
        rows = _as_texts(rows)
        run, path = rows.context.run, location(self.path)
        book = run.memo.get(("workbook", path.resolve()), lambda: _Workbook(path, run))
        run.paths[rows.context.owner.name] = f"{shown(self.path)}, sheet {self.sheet}"
        book.reserve(self.sheet, rows.context.owner.name)
        write_with(_SheetWriter(book, self, makers), rows, list(makers))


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
        self.lock = threading.Lock()
        self.file: StagedFile | None = None
        self.unfinished: set[str] = set()

    def reserve(self, sheet: str, step: str) -> None:
        other = self.steps.setdefault(schema.find(sheet, self.steps) or sheet, step)
        if other != step:
            raise CheckError(f"step {other!r} also writes the sheet {sheet} of {shown(self.path)}")
        claim(self.path, self.run, next(iter(self.steps.values())))

    def sheet(self, name: str) -> Any:
        import xlsxwriter

        if self.file is None:
            self.file = stage(self.path, self.run)
            options = {"constant_memory": True, "tmpdir": self.run.scratch(), "use_zip64": False}
            self.book = xlsxwriter.Workbook(self.file.path, options)
            self.book.set_properties({"created": datetime(1980, 1, 1)})  # The same bytes each time.
            self.formats = {k: self.book.add_format({"num_format": f}) for k, f in _FORMATS.items()}
            self.bold = self.book.add_format({"bold": True})
            self.sheets = {each: self.book.add_worksheet(each) for each in self.steps}
            for sheet in self.sheets.values():
                sheet._escape_control_characters = _escaped
            self.unfinished = set(self.steps)
        return self.sheets[name]

    def finish(self, name: str) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        self.unfinished.discard(name)
        if self.file and not self.unfinished:
            try:
                self.book.close()
            except XlsxFileError as error:
                raise RunError(f"cannot write {shown(self.path)}: {error}") from None
            self.file.prepare()

    def close(self) -> None:
        if self.file:
            for sheet in self.sheets.values():
                sheet.row_data_fh.close()
            self.file.close()
        self.file = None


class _SheetWriter(Writer):
    def __init__(
        self, book: _Workbook, sink: WriteExcel, makers: dict[str, Callable[[str], Cell]]
    ) -> None:
        self.book, self.name, self.header, self.makers = book, sink.sheet, sink.header, makers
        self.row, self.turn = 0, turn_of(book.path)

    def _sheet(self) -> Any:
        sheet = self.book.sheet(self.name)
        if not self.row:
            self._start(sheet)
        return sheet

    def _start(self, sheet: Any) -> None:
        for column, name in enumerate(self.makers):
            sheet.set_column(column, column, min(max(len(name) + 2, 12), 50))
            if self.header:
                sheet.write_string(0, column, name, self.book.bold)
        if self.header:
            sheet.freeze_panes(1, 0)
            self.row = 1

    def render(self, batch: pa.Table) -> list[list[Cell | None]]:
        return [
            [None if text is None else make(text) for text in batch[name].to_pylist()]
            for name, make in self.makers.items()
        ]

    def write(self, rendered: list[list[Cell | None]]) -> None:
        with self.book.lock:
            sheet = self._sheet()
            for cells in zip(*rendered, strict=True):
                if self.row == MAX_ROWS:
                    raise RunError(f"a sheet holds at most {MAX_ROWS:,} rows")
                for column, cell in enumerate(cells):
                    if cell is not None:
                        self._put(sheet, column, cell)
                self.row += 1

    def _put(self, sheet: Any, column: int, cell: Cell) -> None:
        match cell:
            case str():
                sheet.write_string(self.row, column, cell)
            case bool():
                sheet.write_boolean(self.row, column, cell)
            case float():
                sheet.write_number(self.row, column, cell)
            case _:
                if type(cell) is datetime:
                    sheet.set_column(column, column, 20)
                sheet.write_datetime(self.row, column, cell, self.book.formats[type(cell)])

    def prepare(self) -> None:
        self._sheet()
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


def _escaped(value: object) -> str:
    """XlsxWriter's own misses a text such as _x0041 where the next escape supplies the last _."""
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
