"""Read workbooks: xlsx, xls, xlsb and ods."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_source import InputFile, column_names, same_columns
from rowmill.connectors.text_reader import TextFormat, TextSource
from rowmill.model import conversion, schema, values
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError, unknown
from rowmill.model.operations import Part
from rowmill.model.options import Count, Positive, each
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

_RANGE = r"^([A-Za-z]{1,3})(\d*)(?::([A-Za-z]{1,3})(\d*))?$"
_EXACT_IN_FLOAT = 2**53


class _ErrorCell(str):
    """A value such as #N/A, which says nothing of its column's type."""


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
    sheet: Positive | str | list[Positive | str] = 1
    """A sheet's name, or its place counting from 1; a list of them; or `*` for all."""
    range: Annotated[str, Field(pattern=_RANGE)] | None = None
    """The cells to read, such as `B2:F90`, `B:F`, or `B2` for all from there on."""
    header: bool | Positive = True
    """Whether the first row names the columns, or the number of the sheet's row that does."""
    footer: Count = 0
    """Rows to skip at the end of each sheet."""

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Workbooks(self, files, run)


@dataclass
class _Sheet:
    file: InputFile
    name: str
    numbers: list[int]
    columns: dict[str, tuple[Any, ...]]

    def __str__(self) -> str:
        return f"{self.file.path}, sheet {self.name}"


class _Workbooks(TextFormat):
    def __init__(self, source: ReadExcel, files: list[InputFile], run: RunContext) -> None:
        self.source, self.origins = source, run.origins
        self.nulls = {"", *each(source.nulls)}
        read = (self._sheet(file, *found) for file in files for found in self._grids(file))
        self.sheets = [sheet for sheet in read if sheet.columns]
        for sheet in self.sheets[1:]:
            names = same_columns(list(sheet.columns), self.names(), sheet, self.sheets[0])
            sheet.columns = dict(zip(names, sheet.columns.values(), strict=True))
        self.types = {name: self._type(name) for name in self.names()}

    def names(self) -> list[str]:
        return list(self.sheets[0].columns) if self.sheets else []

    def known_types(self) -> Mapping[str, str]:
        return self.types

    def _type(self, name: str) -> str:
        cells = [cell for sheet in self.sheets for cell in sheet.columns[name]]
        kind = values.infer([cell for cell in cells if type(cell) is not _ErrorCell])
        return schema.TEXT if kind == schema.NOTHING and any(cells) else kind

    def _grids(self, file: InputFile) -> Iterator[tuple[str, list[list[Any]]]]:
        from python_calamine import CalamineError, CalamineWorkbook

        data = file.read_bytes()
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for name in self._chosen(book.sheet_names, file):
                grid = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for row, column, error in _error_cells(data, name):
                    grid[row][column] = error
                yield name, grid
        except CalamineError as error:
            raise RunError(f"{file.path} cannot be read as a workbook: {error}") from None

    def _chosen(self, names: list[str], file: InputFile) -> Iterator[str]:
        sheet = self.source.sheet
        for wanted in names if sheet == "*" else sheet if isinstance(sheet, list) else [sheet]:
            by_place = isinstance(wanted, int) and wanted <= len(names)
            found = names[int(wanted) - 1] if by_place else schema.find(str(wanted), names)
            if found is None:
                raise CheckError(f"{file.path} has {unknown('sheet', str(wanted), names)}")
            yield found

    def _sheet(self, file: InputFile, name: str, grid: list[list[Any]]) -> _Sheet:
        top, bottom, left, right = _bounds(self.source.range)
        header = self.source.header
        top = top if isinstance(header, bool) else header - 1
        numbered = enumerate((row[left:right] for row in grid[top:bottom]), top + 1)
        rows = [(n, row) for n, row in numbered if any(map(_is_filled, row))]
        rows = rows[: max(len(rows) - self.source.footer, 0)]
        columns = list(zip(*(row for _, row in rows), strict=True))
        if header or not self.source.range:
            filled = [i for i, cells in enumerate(columns) if any(map(_is_filled, cells))]
            columns = [columns[i] for i in filled] if header else columns[min(filled, default=0) :]
        if header:
            names = column_names([values.text_of(cells[0]) for cells in columns])
        else:
            columns += [(None,) * len(rows)] * (len(self.source.columns) - len(columns))
            names = column_names([*self.source.columns, *[""] * len(columns)][: len(columns)])
        start = 1 if header else 0
        cleaned = [tuple(map(self._cell, cells[start:])) for cells in columns]
        return _Sheet(
            file, name, [n for n, _ in rows[start:]], dict(zip(names, cleaned, strict=True))
        )

    def _cell(self, cell: Any) -> Any:
        if type(cell) is float:
            return int(cell) if cell.is_integer() and abs(cell) <= _EXACT_IN_FLOAT else cell
        return None if isinstance(cell, str) and cell in self.nulls else cell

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
            cells = sheet.columns[name][rows]
            if schema.scale_of(style.kind) is not None:
                # A formula leaves 0.30000000000000004 where the sheet shows, and means, 0.3.
                cells = tuple(float(f"{c:.15g}") if type(c) is float else c for c in cells)
            columns[name] = values.texts(cells, style)
        return pa.table(columns)


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _column_number(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(reversed(letters.upper())))


def _bounds(cells: str | None) -> tuple[int, int | None, int, int | None]:
    """The rows and then the columns of a range, as the bounds of slices."""
    found = re.match(_RANGE, cells or "A")
    assert found
    left, top, right, bottom = found.groups("")
    first_row = max(int(top or 1) - 1, 0)
    return (
        first_row,
        int(bottom or 0) or None,
        _column_number(left) - 1,
        _column_number(right) or None,
    )


def _error_cells(data: bytes, sheet: str) -> Iterator[tuple[int, int, _ErrorCell]]:
    """The row, column and text of each error in an xlsx sheet. Calamine gives them as empty."""
    from lxml import etree

    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in members:
            return
        book = etree.fromstring(archive.read(members["xl/workbook.xml"]))
        links = etree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
        link = book.xpath("string(//*[@name=$name]/@*[local-name()='id'])", name=sheet)
        target = links.xpath("string(*[@Id=$link]/@Target)", link=link)
        member = members.get(posixpath.normpath(posixpath.join("/xl", target))[1:].lower())
        content = archive.read(member) if member else b""
    for cell in re.finditer(rb' t="e"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)', content, re.DOTALL):
        tag = content[content.rfind(b"<", 0, cell.start()) : content.find(b">", cell.start())]
        if at := re.search(rb'^<(?:\w+:)?c\b.*? r="([A-Z]+)(\d+)"', tag):
            yield int(at[2]) - 1, _column_number(at[1].decode()) - 1, _ErrorCell(cell[1].decode())
