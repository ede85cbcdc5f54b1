"""Cells by their address, and what calamine does not tell of a sheet: its extent and its errors."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

RANGE = r"^([A-Za-z]{1,3})(\d*)(?::([A-Za-z]{1,3})(\d*))?$"
MAX_SPARSE_CELLS = 50_000_000
"""The most cells, from A1 to the last value, in a sheet that stores less than a tenth of them."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPES = (
    "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type",
    "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type",
)


class ErrorCell(str):
    """A value such as #N/A, which says nothing of its column's type."""


ErrorRun = tuple[range, range, ErrorCell]
"""The rows and the columns, counting from 0, that hold an error."""


@dataclass
class Extent:
    """How far the values of a sheet reach, and how many of them the file stores."""

    rows: int = 0
    columns: int = 0
    stored: int = 0

    def add(self, row: int, column: int) -> None:
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self.stored += 1

    @property
    def is_too_sparse(self) -> bool:
        return self.rows * self.columns > max(MAX_SPARSE_CELLS, 10 * self.stored)


@dataclass(frozen=True)
class Area:
    """A range of cells, as slices of a sheet's rows and of each row."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, cells: str | None) -> "Area":
        found = re.match(RANGE, cells or "A")
        assert found
        left, top, right, bottom = found.groups("")
        return cls(
            slice(max(int(top or 1) - 1, 0), int(bottom) if bottom else None),
            slice(_column_number(left) - 1, _column_number(right) or None),
        )

    @property
    def is_backwards(self) -> bool:
        sides = (self.rows, self.columns)
        return any(side.stop is not None and side.stop <= side.start for side in sides)


def _column_number(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(reversed(letters.upper())))


def column_letters(column: int) -> str:
    """Counting from 0."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def xlsx_sheet(workbook: bytes, sheet: str) -> bytes:
    """A sheet's XML. Empty for a workbook of another format."""
    from lxml import etree

    if not (content := member(workbook, "xl/workbook.xml")):
        return b""
    book = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    link = book.xpath("string(//*[@name=$name]/@*[local-name()='id'])", name=sheet)
    return linked_member(workbook, "xl/_rels/workbook.xml.rels", link)


def linked_member(workbook: bytes, index: str, link: str) -> bytes:
    from lxml import etree

    links = etree.fromstring(member(workbook, index), etree.XMLParser(resolve_entities=False))
    target = str(links.xpath("string(*[@Id=$link]/@Target)", link=link))
    return member(workbook, posixpath.normpath(posixpath.join("/xl", target))[1:].lower())


def xlsx_extent(content: bytes) -> Extent:
    """Cells that have only a style may count too, but not if that makes the sheet too sparse."""
    if not re.search(rb'c(?<=[<:]c)(?! r="[A-Z])[\s/>]', content):
        letters = re.findall(rb'c r="([A-Z]+)', content)
        columns = max((_column_number(each.decode()) for each in set(letters)), default=0)
        rows = max(map(int, set(re.findall(rb'c r="[A-Z]+(\d+)', content))), default=0)
        if not (rough := Extent(rows, columns, len(letters))).is_too_sparse:
            return rough
    extent = Extent()
    for row, column, cell in _xlsx_cells(content):
        if len(cell):
            extent.add(row, column)
    return extent


def xlsx_errors(content: bytes) -> Iterator[ErrorRun]:
    if re.search(rb"""t=["']e["']""", content):
        for row, column, cell in _xlsx_cells(content):
            if cell.get("t") == "e" and (text := cell.findtext("{*}v")):
                yield range(row - 1, row), range(column - 1, column), ErrorCell(text)


def _xlsx_cells(content: bytes) -> Iterator[tuple[int, int, Any]]:
    number = 0
    for row in _elements(content, "{*}row"):
        # A row or a cell without an address follows the one before it.
        number, column = int(row.get("r", number + 1)), 0
        for cell in row.iterchildren("{*}c"):
            letters = (address := cell.get("r", "")).rstrip("0123456789")
            column = _column_number(letters) or column + 1
            yield int(address[len(letters) :] or number), column, cell


def ods_sheets(workbook: bytes) -> dict[str, tuple[Extent, list[ErrorRun]]]:
    """Empty for a workbook of another format, or with a password."""
    content = member(workbook, "content.xml")
    if not content or b"encryption-data" in member(workbook, "meta-inf/manifest.xml"):
        return {}
    sheets: dict[str, tuple[Extent, list[ErrorRun]]] = {}
    heights: dict[str, int] = {}
    for row in _elements(content, _TABLE + "table-row"):
        name = row.xpath("string(ancestor::*[local-name()='table']/@*[local-name()='name'])")
        extent, errors = sheets.setdefault(name, (Extent(), []))
        top, right = heights.get(name, 0), 0
        heights[name] = bottom = top + int(row.get(_TABLE + "number-rows-repeated", 1))
        for cell in row:
            left, right = right, right + int(cell.get(_TABLE + "number-columns-repeated", 1))
            if kind := cell.get(_ODS_TYPES[0]) or cell.get(_ODS_TYPES[1]):
                extent.add(bottom, right)
            if kind == "error" and (text := cell.findtext("{*}p")):
                errors.append((range(top, bottom), range(left, right), ErrorCell(text)))
    return sheets


def _elements(content: bytes, tag: str) -> Iterator[Any]:
    from lxml import etree

    options = {"resolve_entities": False, "remove_comments": True, "huge_tree": True}
    for _, element in etree.iterparse(io.BytesIO(content), tag=tag, **options):
        yield element
        element.clear()


def member(workbook: bytes, wanted: str) -> bytes:
    if not workbook.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        return archive.read(members[wanted]) if wanted in members else b""
