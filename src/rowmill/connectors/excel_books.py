"""A workbook that is being written, in either format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from datetime import date, datetime, time
from functools import cache
from pathlib import Path

from rowmill.model.extras import library

Cell = str | bool | float | date | time

FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class Book(ABC):
    """Rows and columns count from 0. `save` raises OSError."""

    @abstractmethod
    def set_width(self, sheet: str, column: int, characters: int) -> None: ...

    @abstractmethod
    def put_header(self, sheet: str, row: int, left: int, names: Collection[str]) -> None: ...

    @abstractmethod
    def put(self, sheet: str, row: int, column: int, cell: Cell, form: str | None) -> None: ...

    def height(self, sheet: str) -> int:
        """How many rows the sheet had already."""
        return 0

    @abstractmethod
    def save(self) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Called last, whatever happened."""


class Xlsx(Book):
    def __init__(self, path: Path, sheets: Collection[str], scratch: Path) -> None:
        import xlsxwriter

        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": False}
        self.book = xlsxwriter.Workbook(path, options)
        self.book.set_properties({"created": datetime(1980, 1, 1)})  # The same bytes each time.
        self.style = cache(lambda form: form and self.book.add_format({"num_format": form}))
        self.bold = self.book.add_format({"bold": True})
        self.sheets = {each: self.book.add_worksheet(each) for each in sheets}
        for sheet in self.sheets.values():
            sheet._escape_control_characters = escaped

    def set_width(self, sheet: str, column: int, characters: int) -> None:
        self.sheets[sheet].set_column(column, column, characters)

    def put_header(self, sheet: str, row: int, left: int, names: Collection[str]) -> None:
        for column, name in enumerate(names, left):
            self.sheets[sheet].write_string(row, column, name, self.bold)
        self.sheets[sheet].freeze_panes(row + 1, 0)

    def put(self, sheet: str, row: int, column: int, cell: Cell, form: str | None) -> None:
        match cell:
            case str():
                self.sheets[sheet].write_string(row, column, cell)
            case bool():
                self.sheets[sheet].write_boolean(row, column, cell)
            case float():
                self.sheets[sheet].write_number(row, column, cell, self.style(form))
            case _:
                self.sheets[sheet].write_datetime(row, column, cell, self.style(form))

    def save(self) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        try:
            self.book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from None

    def close(self) -> None:
        for sheet in self.sheets.values():
            sheet.row_data_fh.close()


def escaped(value: object) -> str:
    """XlsxWriter's own misses a text such as _x0041 where the next escape supplies the last _."""
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))


class Xls(Book):
    def __init__(
        self,
        path: Path,
        sheets: Collection[str],
    ) -> None:
        xlwt = library("xlwt", "xls")
        self.path, self.book = path, xlwt.Workbook("utf-8")
        self.style = cache(lambda form: xlwt.easyxf(num_format_str=form))
        self.bold = xlwt.easyxf("font: bold on")
        self.sheets = {each: self.book.add_sheet(each, cell_overwrite_ok=True) for each in sheets}

    def set_width(self, sheet: str, column: int, characters: int) -> None:
        self.sheets[sheet].col(column).width = characters * 256

    def put_header(self, sheet: str, row: int, left: int, names: Collection[str]) -> None:
        for column, name in enumerate(names, left):
            self.sheets[sheet].write(row, column, name, self.bold)

    def put(self, sheet: str, row: int, column: int, cell: Cell, form: str | None) -> None:
        self.sheets[sheet].write(row, column, cell, self.style(form))

    def save(self) -> None:
        self.book.save(str(self.path))
