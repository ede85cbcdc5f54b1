"""Open a workbook of any format, and give the cells of its sheets."""

import copy
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rowmill.connectors import excel_binary, excel_cells
from rowmill.connectors.excel_cells import ErrorRun, Extent
from rowmill.connectors.file_source import InputFile, unpacked_limit
from rowmill.model.errors import RunError

Grid = list[list[Any]]


class Workbook:
    """Calamine makes room for every cell up to the last, and ends the process if it cannot.

    So each sheet is measured before calamine sees it: in ods, before the workbook is opened.
    """

    def __init__(self, file: InputFile) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.file, self.data = file, file.read_bytes()
        if not self.data:
            raise RunError(f"{file.path} cannot be read as a workbook: the file is empty")
        with self._reading():
            self._check_expansion()
            self.ods = excel_cells.ods_sheets(self.data)
            for name, (extent, _) in self.ods.items():
                self._check_extent(name, extent)
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(self.data))
        # The chart sheet of an xls file holds a copy of the cells that it draws.
        sheets = [each for each in self.book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.names = [each.name for each in sheets]
        self.visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]

    def grid(self, name: str) -> Grid:
        """A sheet's rows, from cell A1 on."""
        with self._reading():
            runs = self._measured(name)
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=False)
            grid: Grid = sheet.to_python(skip_empty_area=False)
        for rows, columns, error in runs:
            _widen(grid, rows.stop, columns.stop)
            for row in rows:
                grid[row][columns.start : columns.stop] = [error] * len(columns)
        return grid

    def _measured(self, name: str) -> list[ErrorRun]:
        """The errors of a sheet that is not too sparse."""
        if name in self.ods:
            return self.ods[name][1]
        if content := excel_cells.xlsx_sheet(self.data, name):
            self._check_extent(name, excel_cells.xlsx_extent(content))
            return list(excel_cells.xlsx_errors(content))
        extent, errors = excel_binary.xlsb_sheet(self.data, name)
        self._check_extent(name, extent)
        return [*errors, *excel_binary.xls_errors(self.data, name)]

    def _check_expansion(self) -> None:
        if not self.data.startswith(b"PK"):
            return
        left = limit = unpacked_limit(self.file.size)
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            for member in map(copy.copy, archive.infolist()):
                # Calamine reads on past the size that a member states, so that cannot be trusted.
                stated, member.file_size = member.file_size, 2 * limit
                with archive.open(member) as content:
                    while stated <= left and (piece := content.read(1 << 20)):
                        left, stated = left - len(piece), max(stated - len(piece), 0)
                if stated > left:
                    raise RunError(
                        f"{self.file.path} unpacks to more than {limit >> 20:,} MB, "
                        "the limit for a workbook of its size"
                    )

    def _check_extent(self, name: str, extent: Extent) -> None:
        if extent.is_too_sparse:
            raise RunError(
                f"{self.file.path}, sheet {name}: its values reach row {extent.rows:,} and column "
                f"{extent.columns:,}, past the limit of {excel_cells.MAX_SPARSE_CELLS:,} cells for "
                "a sheet that is mostly empty; delete the stray cells"
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from lxml import etree
        from python_calamine import CalamineError

        of_zip = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, struct.error)
        try:
            yield
        except (CalamineError, etree.XMLSyntaxError, ValueError, OverflowError, *of_zip) as error:
            raise RunError(f"{self.file.path} cannot be read as a workbook: {error}") from None


def _widen(grid: Grid, rows: int, columns: int) -> None:
    """Calamine may leave out the last rows and columns, if they hold only errors."""
    width = len(grid[0]) if grid else 0
    if columns > width:
        for row in grid:
            row += [""] * (columns - width)
    grid += ([""] * max(width, columns) for _ in range(rows - len(grid)))
