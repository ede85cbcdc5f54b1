"""What calamine does not tell of a sheet in a binary format, xls or xlsb: its extent and errors."""

import io
import struct
from collections.abc import Iterator

from rowmill.connectors.excel_cells import ErrorCell, ErrorRun, Extent, linked_member, member

_ERRORS = {
    0x00: "#NULL!",
    0x07: "#DIV/0!",
    0x0F: "#VALUE!",
    0x17: "#REF!",
    0x1D: "#NAME?",
    0x24: "#NUM!",
    0x2A: "#N/A",
    0x2B: "#GETTING_DATA",
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ROW, _SHEET = 0, 156
_VALUES, _FAULTS = range(2, 12), (3, 11)
"""Kinds of record in xlsb: cells that hold a value, and those of them that hold an error."""


def xls_errors(workbook: bytes, sheet: str) -> Iterator[ErrorRun]:
    """None for a workbook of another format."""
    if not workbook.startswith(_COMPOUND_FILE):
        return
    import xlrd

    lenient = {"logfile": io.StringIO(), "ignore_workbook_corruption": True}
    try:
        book = xlrd.open_workbook(
            file_contents=workbook, on_demand=True, ragged_rows=True, **lenient
        )
        cells = book.sheet_by_name(sheet)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, IndexError) as error:
        raise ValueError(str(error)) from None
    for row in range(cells.nrows):
        for column, kind in enumerate(cells.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                yield _error(row, column, cells.cell_value(row, column))


def xlsb_sheet(workbook: bytes, sheet: str) -> tuple[Extent, list[ErrorRun]]:
    """Empty for a workbook of another format."""
    extent, errors, row = Extent(), [], 0
    for kind, body in _records(_xlsb_content(workbook, sheet)):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", body)
        elif kind in _VALUES:
            column, code = struct.unpack_from("<I4xB", body)
            extent.add(row + 1, column + 1)
            if kind in _FAULTS:
                errors.append(_error(row, column, code))
    return extent, errors


def _error(row: int, column: int, code: int) -> ErrorRun:
    return range(row, row + 1), range(column, column + 1), ErrorCell(_ERRORS.get(code, "#ERROR!"))


def _xlsb_content(workbook: bytes, sheet: str) -> bytes:
    for kind, body in _records(member(workbook, "xl/workbook.bin")):
        if kind == _SHEET:
            link, rest = _text(body[8:])
            if _text(rest)[0] == sheet:
                return linked_member(workbook, "xl/_rels/workbook.bin.rels", link)
    return b""


def _text(body: bytes) -> tuple[str, bytes]:
    end = 4 + 2 * max(struct.unpack_from("<i", body)[0], 0)
    return body[4:end].decode("utf-16-le"), body[end:]


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(content)
    while stream.tell() < len(content):
        kind = _varying(stream)
        yield kind, stream.read(_varying(stream))


def _varying(stream: io.BytesIO) -> int:
    """A number of up to four bytes, seven bits in each."""
    number = 0
    for shift in (0, 7, 14, 21):
        (byte,) = struct.unpack("B", stream.read(1))
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
