"""Write xlsx workbooks."""

import math
import re
import threading
from dataclasses import KW_ONLY
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_sink import as_declared
from rowmill.connectors.staging import StagedFile, claim
from rowmill.model import conversion, schema, sql, values
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Writer
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_CELL_TYPES = (schema.TEXT, schema.BOOLEAN, schema.DATE, schema.TIME, schema.TIMESTAMP)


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
        if Path(self.path).suffix.lower() in (".xls", ".ods", ".xlsb"):
            raise CheckError("workbooks are written as xlsx only; end the name in .xlsx")

    def write(self, rows: Query) -> None:
        rows = as_declared(rows, self.columns)
        if len(rows.columns) > MAX_COLUMNS:
            raise CheckError(f"a sheet holds at most {MAX_COLUMNS:,} columns")
        rows = rows.compute(
            {
                name: conversion.to_text(sql.name(name), kind)
                for name, kind in rows.columns.items()
                if kind not in _CELL_TYPES and not schema.is_number(kind)
            }
        )
        too_long = [
            f"CASE WHEN length({sql.name(name)}) > {MAX_TEXT} "
            f"THEN {sql.literal(f'column {name} is longer than the {MAX_TEXT:,} of a cell')} END"
            for name, kind in rows.columns.items()
            if kind == schema.TEXT
        ]
        rows = rows.reject(f"coalesce({', '.join([*too_long, 'NULL'])})")
        run, path = rows.context.run, Path(self.path).expanduser()
        book = run.memo.get(("workbook", path.resolve()), lambda: _Workbook(path, run))
        run.paths[rows.context.owner.name] = f"{self.path}, sheet {self.sheet}"
        book.reserve(self.sheet, rows.context.owner.name)
        header = list(rows.columns) if self.header else None
        write_with(_SheetWriter(book, self.sheet, header), rows, list(rows.columns))


class _Exact(float):
    """XlsxWriter prints 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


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
            raise CheckError(f"step {other!r} also writes the sheet {sheet} of {self.path}")
        claim(self.path, self.run, next(iter(self.steps.values())))

    def sheet(self, name: str) -> Any:
        import xlsxwriter

        if self.file is None:
            self.file = StagedFile(self.path, self.run)
            options = {"constant_memory": True, "tmpdir": self.run.scratch(), "use_zip64": False}
            self.book = xlsxwriter.Workbook(self.file.path, options)
            self.book.set_properties({"created": datetime(1980, 1, 1)})  # The same bytes each time.
            self.formats = {k: self.book.add_format({"num_format": f}) for k, f in _FORMATS.items()}
            self.bold = self.book.add_format({"bold": True})
            self.sheets = {each: self.book.add_worksheet(each) for each in self.steps}
            self.unfinished = set(self.steps)
        return self.sheets[name]

    def finish(self, name: str) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        self.unfinished.discard(name)
        if self.file and not self.unfinished:
            try:
                self.book.close()
            except XlsxFileError as error:
                raise RunError(f"cannot write {self.path}: {error}") from None
            self.file.prepare()

    def close(self) -> None:
        if self.file:
            for sheet in self.sheets.values():
                sheet.row_data_fh.close()
            self.file.close()
        self.file = None


class _SheetWriter(Writer):
    def __init__(self, book: _Workbook, name: str, header: list[str] | None) -> None:
        self.book, self.name, self.header = book, name, header
        self.row = 0

    def _sheet(self) -> Any:
        sheet = self.book.sheet(self.name)
        if self.header and not self.row:
            for column, name in enumerate(self.header):
                sheet.set_column(column, column, min(max(len(name) + 2, 12), 50))
                _put_text(sheet, 0, column, name, self.book.bold)
            sheet.freeze_panes(1, 0)
            self.row = 1
        return sheet

    def write(self, rendered: pa.Table) -> None:
        with self.book.lock:
            sheet = self._sheet()
            if self.row + len(rendered) > MAX_ROWS:
                raise RunError(f"a sheet holds at most {MAX_ROWS:,} rows")
            for cells in zip(*(column.to_pylist() for column in rendered.columns), strict=True):
                for column, value in enumerate(cells):
                    if value is not None:
                        self._put(sheet, column, value)
                self.row += 1

    def _put(self, sheet: Any, column: int, value: Any) -> None:
        kind = type(value)
        if kind is bool:
            sheet.write_boolean(self.row, column, value)
        elif (kind is float and math.isfinite(value)) or (kind in (int, Decimal) and _short(value)):
            sheet.write_number(self.row, column, _Exact(value) if kind is float else value)
        elif kind in _FORMATS and _is_excel_time(value):
            if kind is datetime:
                sheet.set_column(column, column, 20)
            sheet.write_datetime(self.row, column, value, self.book.formats[kind])
        else:
            _put_text(sheet, self.row, column, str(values.text_of(value)))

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


def _put_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)


def _short(number: int | Decimal) -> bool:
    return (
        len(f"{Decimal(number).copy_abs():f}".replace(".", "").strip("0")) <= _DIGITS
        and abs(number) < 1e15
    )


def _is_excel_time(value: date | time) -> bool:
    day = value.date() if isinstance(value, datetime) else value
    return getattr(value, "microsecond", 0) % 1000 == 0 and (
        isinstance(day, time) or day >= _FIRST_DAY
    )
