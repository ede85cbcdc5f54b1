"""A workbook that is being written, in either format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from datetime import date, datetime, time
from pathlib import Path

from rowmill.model.extras import library

Cell = str | bool | float | date | time

_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class Book(ABC):
    """Rows and columns count from 0. `save` raises OSError."""

    @abstractmethod
    def __init__(self, path: Path, sheets: Collection[str], scratch: Path) -> None: ...

    @abstractmethod
    def set_width(self, sheet: str, column: int, characters: int) -> None: ...

    @abstractmethod
    def put_header(self, sheet: str, names: Collection[str]) -> None: ...

    @abstractmethod
    def put(self, sheet: str, row: int, column: int, cell: Cell) -> None: ...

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
        self.formats = {k: self.book.add_format({"num_format": f}) for k, f in _FORMATS.items()}
        self.bold = self.book.add_format({"bold": True})
        self.sheets = {each: self.book.add_worksheet(each) for each in sheets}
        for sheet in self.sheets.values():
            sheet._escape_control_characters = _escaped

    def set_width(self, sheet: str, column: int, characters: int) -> None:
        self.sheets[sheet].set_column(column, column, characters)

    def put_header(self, sheet: str, names: Collection[str]) -> None:
        for column, name in enumerate(names):
            self.sheets[sheet].write_string(0, column, name, self.bold)
        self.sheets[sheet].freeze_panes(1, 0)

    def put(self, sheet: str, row: int, column: int, cell: Cell) -> None:
        match cell:
            case str():
                self.sheets[sheet].write_string(row, column, cell)
            case bool():
                self.sheets[sheet].write_boolean(row, column, cell)
            case float():
                self.sheets[sheet].write_number(row, column, cell)
            case _:
                self.sheets[sheet].write_datetime(row, column, cell, self.formats[type(cell)])

    def save(self) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        try:
            self.book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from None

    def close(self) -> None:
        for sheet in self.sheets.values():
            sheet.row_data_fh.close()


def _escaped(value: object) -> str:
    """XlsxWriter's own misses a text such as _x0041 where the next escape supplies the last _."""
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))


class Xls(Book):
    def __init__(self, path: Path, sheets: Collection[str], scratch: Path) -> None:
        xlwt = library("xlwt", "xls")
        self.path, self.book = path, xlwt.Workbook("utf-8")
        self.styles = {kind: xlwt.easyxf(num_format_str=form) for kind, form in _FORMATS.items()}
        self.plain, self.bold = xlwt.easyxf(), xlwt.easyxf("font: bold on")
        self.sheets = {each: self.book.add_sheet(each) for each in sheets}

    def set_width(self, sheet: str, column: int, characters: int) -> None:
        self.sheets[sheet].col(column).width = characters * 256

    def put_header(self, sheet: str, names: Collection[str]) -> None:
        for column, name in enumerate(names):
            self.sheets[sheet].write(0, column, name, self.bold)

    def put(self, sheet: str, row: int, column: int, cell: Cell) -> None:
        self.sheets[sheet].write(row, column, cell, self.styles.get(type(cell), self.plain))

    def save(self) -> None:
        self.book.save(str(self.path))
