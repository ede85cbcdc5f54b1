"""Cells by their address, and the error cells of an xlsx sheet, which calamine gives as empty."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

RANGE = r"^([A-Za-z]{1,3})(\d*)(?::([A-Za-z]{1,3})(\d*))?$"


class ErrorCell(str):
    """A value such as #N/A, which says nothing of its column's type."""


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


def error_cells(workbook: bytes, sheet: str) -> Iterator[tuple[int, int, ErrorCell]]:
    """The row and column, counting from 0, and the text of each error."""
    from lxml import etree

    content = _sheet_xml(workbook, sheet)
    if not re.search(rb"""t=["']e["']""", content):
        return
    row_number = 0
    for _, row in etree.iterparse(io.BytesIO(content), tag="{*}row"):
        # A row or a cell without an address follows the one before it.
        row_number, column = int(row.get("r", row_number + 1)), 0
        for cell in row.iterchildren("{*}c"):
            column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            if cell.get("t") == "e" and (text := cell.findtext("{*}v")):
                yield row_number - 1, column - 1, ErrorCell(text)
        row.clear()


def _sheet_xml(workbook: bytes, sheet: str) -> bytes:
    """Empty for a workbook of another format."""
    from lxml import etree

    if not workbook.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in members:
            return b""
        book = etree.fromstring(archive.read(members["xl/workbook.xml"]))
        links = etree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
        link = book.xpath("string(//*[@name=$name]/@*[local-name()='id'])", name=sheet)
        target = str(links.xpath("string(*[@Id=$link]/@Target)", link=link))
        member = members.get(posixpath.normpath(posixpath.join("/xl", target))[1:].lower())
        return archive.read(member) if member else b""
