"""Open a workbook of any format, and give the cells of its sheets."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rowmill.connectors.excel_cells import error_cells
from rowmill.connectors.file_source import InputFile
from rowmill.model.errors import RunError

Grid = list[list[Any]]


class Workbook:
    def __init__(self, file: InputFile) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum

        self.file, self.data = file, file.read_bytes()
        with self._reading():
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(self.data))
        # The chart sheet of an xls file holds a copy of the cells that it draws.
        self.names = [s.name for s in self.book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]

    def grid(self, name: str) -> Grid:
        """A sheet's rows, from cell A1 on."""
        with self._reading():
            grid: Grid = self.book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for row, column, error in error_cells(self.data, name):
            grid[row][column] = error
        return grid

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            yield
        except CalamineError as error:
            raise RunError(f"{self.file.path} cannot be read as a workbook: {error}") from None
