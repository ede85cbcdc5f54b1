import struct
import zipfile

import pytest
import xlwt
from connectors.file_support import failure, outcome

import rowmill as rm


def record(kind, body=b""):
    start = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
    return start + bytes([len(body)]) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def cell(column, value):
    place = struct.pack("<II", column, 0)
    if value == "#N/A":
        return record(3, place + b"\x2a")
    if isinstance(value, str):
        return record(6, place + wide(value))
    return record(5, place + struct.pack("<d", value))


def xlsb(rows):
    sheet = record(129) + record(148, bytes(16)) + record(145)
    for number, row in rows.items():
        sheet += record(0, struct.pack("<I", number) + bytes(21))
        sheet += b"".join(cell(*each) for each in row.items())
    book = record(131) + record(156, bytes(8) + wide("r1") + wide("Stock")) + record(144)
    link = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    with zipfile.ZipFile("a.xlsb", "w") as archive:
        archive.writestr("xl/workbook.bin", book + record(132))
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))
    return "a.xlsb"


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock")
    for number, row in rows.items():
        for column, value in row.items():
            cells = sheet.row(number)
            cells.set_cell_error(column, 0x2A) if value == "#N/A" else cells.write(column, value)
    book.save("a.xls")
    return "a.xls"


@pytest.mark.parametrize("saved", [xls, xlsb])
def test_an_error_cell_is_a_reject_and_no_null(saved):
    path = saved({0: {0: "item", 1: "n"}, 1: {0: "nuts", 1: 3}, 2: {0: "figs", 1: "#N/A"}})
    kept, [(number, reason)] = outcome(rm.ReadExcel(path))
    assert (kept, number) == ([("nuts", 3)], 3)
    assert reason.startswith("column n: '#N/A' is not an integer")


def test_a_stray_cell_far_out_in_xlsb_is_refused():
    path = xlsb({0: {0: "item"}, 1_000_000: {16_000: "x"}})
    assert "reach row 1,000,001 and column 16,001" in failure(rm.ReadExcel(path))
