"""Workbooks that exist, and get more rows or sheets.

`kept` tells of each sheet that is written whether its cells stay. Opening raises ValueError.
"""

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from rowmill.connectors.excel_books import Book, Cell, Xls, escaped
from rowmill.model import schema
from rowmill.model.extras import library

_DRAWN = ("xl/drawings/drawing", "xl/slicers/", "xl/embeddings/")
_FORMULA, _DRAWING = 0x0006, 0x00EC
"""Kinds of record in xls."""


class EditedXlsx(Book):
    """Styles and formulas stay. A formula has no result until a spreadsheet opens the file."""

    def __init__(self, path: Path, earlier: bytes, kept: Mapping[str, bool]) -> None:
        openpyxl = library("openpyxl", "xlsx-editing")
        try:
            members = zipfile.ZipFile(io.BytesIO(earlier)).namelist()
            self.book = openpyxl.load_workbook(io.BytesIO(earlier), rich_text=True)
        except (zipfile.BadZipFile, KeyError) as error:
            raise ValueError(f"it is no xlsx workbook: {error}") from None
        if any(name.startswith(_DRAWN) for name in members):
            raise ValueError("its charts or pictures would be lost")
        self.path, self.bold = path, openpyxl.styles.Font(bold=True)
        self.sheets: dict[str, Any] = {}
        self.old: set[str] = set()
        for name, keeps in kept.items():
            found, place = schema.find(name, self.book.sheetnames), None
            if found and keeps:
                self.sheets[name] = self.book[found]
                self.old.add(name)
                continue
            if found:
                place = self.book.sheetnames.index(found)
                del self.book[found]
            self.sheets[name] = self.book.create_sheet(name, place)

    def height(self, sheet: str) -> int:
        return int(self.sheets[sheet].max_row) if next(self.sheets[sheet].rows, None) else 0

    def set_width(self, sheet: str, column: int, characters: int) -> None:
        from xlsxwriter.utility import xl_col_to_name

        if sheet not in self.old:
            self.sheets[sheet].column_dimensions[xl_col_to_name(column)].width = characters

    def put_header(self, sheet: str, row: int, left: int, names: Collection[str]) -> None:
        for column, name in enumerate(names, left):
            self.put(sheet, row, column, name, None)
            if sheet not in self.old:
                self.sheets[sheet].cell(row + 1, column + 1).font = self.bold

    def put(self, sheet: str, row: int, column: int, cell: Cell, form: str | None) -> None:
        target = self.sheets[sheet].cell(row + 1, column + 1)
        if form and target.number_format == "General":
            target.number_format = form
        if isinstance(cell, str):
            target.value, target.data_type = escaped(cell), "s"  # Never a formula or an error.
        elif isinstance(cell, float):
            target.value, target.data_type = repr(float(cell)), "n"  # It would print 16 digits.
        else:
            target.value = cell

    def save(self) -> None:
        self.book.save(self.path)


class EditedXls(Xls):
    """Values and their formats are copied. Fonts, colours and borders are not."""

    def __init__(self, path: Path, earlier: bytes, kept: Mapping[str, bool]) -> None:
        import xlrd

        try:
            book = xlrd.open_workbook(
                file_contents=earlier, formatting_info=True, on_demand=True, logfile=io.StringIO()
            )
        except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
            raise ValueError(f"it is no xls workbook: {error}") from None
        if {_FORMULA, _DRAWING} & _kinds_of_record(book.mem[book.base :][: book.stream_len]):
            raise ValueError("its formulas, charts or pictures would be lost; save it as xlsx")
        names = {schema.find(name, kept) or name: name for name in book.sheet_names()}
        super().__init__(path, [*dict.fromkeys([*names, *kept])])
        self.book.dates_1904, self.heights = bool(book.datemode), {}
        for name in (each for each in names if kept.get(each, True)):
            sheet = book.sheet_by_name(names[name])
            self.heights[name] = sheet.nrows
            for column, info in sheet.colinfo_map.items():
                self.sheets[name].col(column).width = info.width
            for row in range(sheet.nrows):
                for column, cell in enumerate(sheet.row(row)):
                    self._copy(book, name, row, column, cell)

    def _copy(self, book: Any, sheet: str, row: int, column: int, cell: Any) -> None:
        import xlrd

        if cell.ctype == xlrd.XL_CELL_ERROR:
            self.sheets[sheet].row(row).set_cell_error(column, cell.value)
        elif cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
            form = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
            value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
            self.put(sheet, row, column, value, form)

    def height(self, sheet: str) -> int:
        return int(self.heights.get(sheet, 0))


def _kinds_of_record(stream: bytes) -> set[int]:
    kinds, at = set(), 0
    while at + 4 <= len(stream):
        kinds.add(int.from_bytes(stream[at : at + 2], "little"))
        at += 4 + int.from_bytes(stream[at + 2 : at + 4], "little")
    return kinds
