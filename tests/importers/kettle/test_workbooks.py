from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter
from kettle_files import fields, gaps, grid, ktr, step, through

import rowmill as rm

DAY = datetime(2024, 1, 31)


def book(**sheets):
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def read(*columns, **settings):
    given = {"file": {"name": "in.xlsx"}, "stoponempty": False, **settings}
    rows = through(step("ExcelInput", fields=fields(*columns), **given))
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize(
    ("style", "cells", "expected"),
    [
        ({"type": "String", "trim_type": "both"}, [12, " x ", True], ["12.0", "x", "Y"]),
        ({"type": "Integer"}, [1.5, "7"], [2, 7]),
        ({"type": "Number", "decimal": ",", "group": "."}, [1.25, "1,5"], [1.25, 1.5]),
        ({"type": "Date", "format": "dd.MM.yyyy"}, [DAY, "31.01.2024"], [DAY, DAY]),
        ({"type": "Boolean"}, [True, "yes", 0], [True, True, False]),
        ({"type": "BigNumber"}, [0.1, "2"], [0.1, 2]),
    ],
)
def test_each_cell_is_converted_from_its_own_type(style, cells, expected):
    book(one=[[cell] for cell in cells])
    found = [value for (value,) in read({"name": "a", **style})]
    assert (list(map(float, found)) if style["type"] == "BigNumber" else found) == expected


A = {"name": "a", "type": "String"}
SECOND = {"sheets": {"sheet": [{"name": "gone"}, {"name": "two", "startrow": 1, "startcol": 1}]}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"header": True}, [("p",), ("q",), (None,), (None,)]),
        ({"stoponempty": True, "limit": 3}, [("h",), ("p",), ("t",)]),
        (SECOND | {"sheetfield": "s", "sheetrownumfield": "r", "header": True}, [("y", "two", 3)]),
    ],
)
def test_rows_come_from_the_chosen_places(settings, expected):
    book(one=[["h"], ["p"], [], ["q"]], two=[["t"], [None, "x"], [None, "y"]])
    assert read(A, **settings) == expected


def test_a_value_repeats_only_within_its_sheet():
    book(one=[["p", 1], [None, 1]], two=[[None, 1]])
    assert read(A | {"repeat": True}) == [("p",), ("p",), (None,)]


def test_a_cell_that_does_not_fit_fails_unless_errors_are_ignored():
    book(one=[["x"], [True], [DAY]])
    day = {"name": "a", "type": "Date"}
    assert read(day, error_ignored=True) == [(None,), (None,), (DAY,)]
    assert read(day, error_ignored=True, error_line_skipped=True) == [(DAY,)]
    with pytest.raises(rm.RunError):
        read(day)


ROWS = grid({"a": "String", "n": "Integer", "d": "Date"}, ["x", "1", "2024/01/31 00:00:00.000"])


@pytest.mark.parametrize(
    ("kind", "extension", "start"),
    [("ExcelOutput", "xls", b"\xd0\xcf"), ("TypeExitExcelWriterStep", "xlsx", b"PK")],
)
def test_a_workbook_is_of_the_format_that_its_name_says(kind, extension, start):
    file = {"name": "out", "extention": extension, "sheetname": "S"}
    listed = fields({"name": "d", "title": "Day"}, {"name": "n", "format": "0.0"})
    rm.run(ktr(ROWS, step(kind, file=file, header=True, fields=listed)))
    assert Path(f"out.{extension}").read_bytes().startswith(start)
    [row] = rm.to_arrow(
        rm.ReadExcel(f"out.{extension}", sheet="S", columns={"Day": "timestamp"})
    ).to_pylist()
    assert row == {"Day": DAY, "n": 1}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"append": True}, "that exists"), ({"template": {"enabled": True}}, "a template")],
)
def test_what_is_not_honoured_is_a_gap(settings, reason):
    sink = step("ExcelOutput", file={"name": "out", "extention": "xls"}, **settings)
    assert reason in gaps(ROWS, sink)[0]


def test_strict_types_refuse_a_cell_of_another_type_even_if_it_converts():
    book(one=[[1, 1], ["2", "x"], [None, DAY]])
    count, strict = {"name": "n o", "type": "Integer"}, {"strict_types": True}
    with pytest.raises(rm.RunError, match="the cell for n o"):
        read(count, A, **strict)
    assert read(count, A, limit=1, **strict) == [(1, "1.0")]
    assert read(count, error_ignored=True, **strict) == [(1,), (2,), (None,)]
    assert read(count, error_ignored=True, error_line_skipped=True, **strict) == [(1,), (None,)]
