import gzip
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
from connectors.file_support import at_any_batch_size, failure, outcome, run, table, text, types
from support import SHARED, column, needs_shared, rows, write

import rowmill as rm

CORPUS = SHARED / "corpus" / "excel"
REPORT = [
    ["Stock report"],
    [],
    [None, "item", "count", "note"],
    [None, "nuts", 3, "a"],
    [],
    [None, "figs", 7, "b"],
    [None, "Total", 10],
]


def book(cells=None, path="book.xlsx", **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, grid in (sheets or {"Data": cells}).items():
        sheet = made.create_sheet(name)
        for row in grid:
            sheet.append(row)
    made.save(path)
    return path


@at_any_batch_size
@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([1, 45711720], "integer", [1, 45711720]),
        ([1, 2.5], "float", [1.0, 2.5]),
        ([1e20, 1e-7], "float", [1e20, 1e-7]),
        (["007", "21"], "text", ["007", "21"]),
        ([21, "n/a", 2.5, True], "text", ["21", "n/a", "2.5", "true"]),
        ([1, None, " ", 3], "integer", [1, None, None, 3]),
        ([True, False], "boolean", [True, False]),
        ([date(2024, 2, 29)], "date", [date(2024, 2, 29)]),
        (
            [date(2024, 2, 29), datetime(2024, 3, 1, 8, 30)],
            "timestamp",
            [datetime(2024, 2, 29), datetime(2024, 3, 1, 8, 30)],
        ),
        ([time(8, 30, 15)], "time", [time(8, 30, 15)]),
        ([timedelta(hours=30, seconds=5), "none"], "text", ["30:00:05", "none"]),
        ([" a\nb "], "text", [" a\nb "]),
        ([None], "nothing", [None]),
    ],
)
def test_a_column_has_the_type_of_its_cells(cells, kind, expected, batch_rows):
    source = rm.ReadExcel(book([["id", "v"], *([n, cell] for n, cell in enumerate(cells))]))
    assert types(source)["v"] == kind
    assert column(source, "v", batch_rows=batch_rows) == expected


def test_durations_are_intervals():
    source = rm.ReadExcel(book([["v"], [timedelta(hours=30, milliseconds=500)]]))
    assert column(source >> rm.Derive(s="epoch(v)"), "s") == [108_000.5]


def test_a_whole_number_reaches_csv_with_no_point_or_exponent():
    run(rm.ReadExcel(book([["n"], [45711720], [0.5]])) >> rm.WriteCsv("n.csv"))
    assert text("n.csv") == "n\n45711720\n0.5\n"


@pytest.mark.parametrize(
    ("declared", "cells", "expected"),
    [
        ("text", [7, 2.5, date(2024, 1, 2)], ["7", "2.5", "2024-01-02"]),
        ("integer", [7, "8"], [7, 8]),
        ("decimal(9,2)", [19.99, 3], [Decimal("19.99"), Decimal("3.00")]),
        (
            rm.Column(type="date", format="%d/%m/%Y"),
            ["03/04/2024", date(2024, 1, 2)],
            [date(2024, 4, 3), date(2024, 1, 2)],
        ),
        (rm.Column(type="float", decimal=",", thousands="."), ["1.234,5", 1.234], [1234.5, 1.234]),
    ],
)
def test_declared_types_take_cells_and_text_alike(declared, cells, expected):
    source = rm.ReadExcel(book([["v"], *([cell] for cell in cells)]), columns={"v": declared})
    assert column(source, "v") == expected


def test_a_formula_gives_its_stored_result_without_float_noise():
    with xlsxwriter.Workbook("book.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write_row(0, 0, ["sum", "count", "word"])
        sheet.write_formula(1, 0, "=0.1+0.2", value=0.1 + 0.2)
        sheet.write_formula(1, 1, "=1.1*100", value=1.1 * 100)
        sheet.write_formula(1, 2, '="a"&"b"', value="ab")
    source = rm.ReadExcel("book.xlsx", columns={"sum": "decimal(9,2)", "count": "integer"})
    assert table(source) == [(Decimal("0.30"), 110, "ab")]


def test_without_guessing_every_column_is_text():
    assert table(rm.ReadExcel(book([["a", "b"], [1, True]]), guess=False)) == [("1", "true")]


def test_nulls_match_text_numbers_and_errors():
    path = book([["id", "v"], [1, "NA"], [2, -999], [3, "#N/A"], [4, 5]])
    assert column(rm.ReadExcel(path, nulls=["NA", "-999", "#N/A"]), "v") == [None, None, None, 5]


@at_any_batch_size
def test_an_error_cell_among_numbers_is_rejected_with_its_row(batch_rows):
    source = rm.ReadExcel(book([["v"], [1], [], ["#N/A"], [2]]))
    assert outcome(source, batch_rows=batch_rows) == (
        [(1,), (2,)],
        [(4, "column v: '#N/A' is not an integer")],
    )
    assert failure(source).startswith("book.xlsx, sheet Data, row 4: column v: '#N/A'")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"header": 3, "footer": 0}, [("nuts", 3, "a"), ("figs", 7, "b"), ("Total", 10, None)]),
        ({"header": 3, "footer": 1}, [("nuts", 3, "a"), ("figs", 7, "b")]),
        ({"range": "B3:C6"}, [("nuts", 3), ("figs", 7)]),
        ({"range": "b3:c4"}, [("nuts", 3)]),
        ({"range": "C3"}, [(3, "a"), (7, "b"), (10, None)]),
        ({"range": "C:C"}, [(3,), (7,), (10,)]),
        ({"range": "B3:ZZ999", "footer": 2}, [("nuts", 3, "a")]),
        ({"range": "B6:C6", "header": 3}, [("figs", 7)]),
        ({"range": "B4:C6", "header": False}, [("nuts", 3), ("figs", 7)]),
        ({"header": 3, "footer": 9}, []),
        ({"range": "A50"}, []),
    ],
)
def test_header_range_and_footer_pick_the_cells(options, expected):
    assert table(rm.ReadExcel(book(REPORT), **options)) == expected


def test_a_footer_never_takes_the_header():
    assert list(types(rm.ReadExcel(book([["a"], [1]]), footer=5))) == ["a"]


def test_an_empty_header_row_does_not_make_a_header_of_data():
    assert "row 2 is empty" in failure(rm.ReadExcel(book(REPORT), header=2))


@pytest.mark.parametrize("cells", ["C3:B9", "B9:C3", "3:9", "B2-C3"])
def test_a_range_that_makes_no_sense_is_refused(cells):
    with pytest.raises(rm.CheckError, match="range"):
        rm.ReadExcel("book.xlsx", range=cells)


def test_header_cells_become_distinct_names():
    path = book([[" a ", "a", None, 2024, None], [1, 2, 3, 4, None]])
    assert list(types(rm.ReadExcel(path))) == ["a", "a_2", "column_3", "2024"]


def test_without_a_header_an_empty_column_keeps_its_place():
    names = {"note": "text", "count": "integer", "more": "text"}
    source = rm.ReadExcel(book([[None, 1], [None, 2]]), header=False, columns=names)
    assert table(source) == [(None, 1, None), (None, 2, None)]


def test_without_a_header_sheets_may_differ_in_width():
    source = rm.ReadExcel(book(A=[[1]], B=[[2, 3]]), sheet="*", header=False)
    assert rows(source) == [{"column_1": 1, "column_2": None}, {"column_1": 2, "column_2": 3}]


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [(1, [1]), (2, [2]), ("feb", [2]), ("2024", [3]), (2024, [3]), (["Feb", 1], [2, 1])],
)
def test_sheets_are_chosen_by_name_or_place(sheet, expected):
    path = book(**{"Jan": [["n"], [1]], "Feb": [["n"], [2]], "2024": [["n"], [3]]})
    assert column(rm.ReadExcel(path, sheet=sheet), "n") == expected


def test_all_sheets_are_matched_by_name_and_typed_together():
    path = book(A=[["n", "v"], [1, 1]], Empty=[], Bare=[["n", "v"]], B=[["V", "n"], ["x", 2.5]])
    assert table(rm.ReadExcel(path, sheet="*")) == [(1.0, "1"), (2.5, "x")]


def test_a_sheet_with_other_columns_fails_the_run():
    cause = failure(rm.ReadExcel(book(A=[["n"], [1]], B=[["m"], [2]]), sheet="*"))
    assert cause == "unlike book.xlsx, sheet A, book.xlsx, sheet B has 'm', lacks 'n'"


def test_a_missing_sheet_names_the_nearest():
    cause = failure(rm.ReadExcel(book(Stock=[["n"]]), sheet="Stok"))
    assert cause == "book.xlsx has no sheet 'Stok'; did you mean 'Stock'?"


def test_a_glob_reads_every_workbook_but_not_the_lock_of_an_open_one():
    book([["n"], [1]], "a.xlsx")
    book([["n"], [2]], "b.xlsx")
    write("~$a.xlsx", "lock")
    assert table(rm.ReadExcel("*.xlsx", file_column="f")) == [(1, "a.xlsx"), (2, "b.xlsx")]


def test_a_packed_workbook_is_unpacked(tmp_path):
    write("book.xlsx.gz", gzip.compress((tmp_path / book([["n"], [1]])).read_bytes()))
    assert table(rm.ReadExcel("book.xlsx.gz")) == [(1,)]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PK\x03\x04 cut short"])
def test_what_is_no_workbook_is_named(content):
    assert failure(rm.ReadExcel(write("x.xlsx", content))).startswith("x.xlsx cannot be read as")


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        *(
            (name, {"sheet": "*", "range": "A1:B3", "header": False}, [(1, 2), (3, 4), (5, 6)])
            for name in ("any_sheets.xlsx", "any_sheets.xls", "any_sheets.ods")
        ),
        *(
            (name, {"header": False}, [("2021-01-01", 15), ("2021-01-02", 16), ("255:10:10", 17)])
            for name in ("date.xlsx", "date.xls", "date_1904.xlsx")
        ),
        *(
            (
                name,
                {"range": "A1:A2", "header": False},
                [(datetime(2021, 1, 1),), (datetime(2021, 1, 1, 10, 10, 10),)],
            )
            for name in ("date.ods", "date_iso.xlsx")
        ),
        ("empty_sheet.xlsx", {}, []),
        ("errors.xlsx", {"header": False, "footer": 5}, [("#DIV/0!",), ("#NAME?",)]),
        ("header-row.xlsx", {"header": 9}, [("put data here", 1, 2, 3)]),
        (
            "merged_range.xlsx",
            {"sheet": 2},
            [(None, "B3", "C3", "E3", None), (None, "B4", None, "E4", None)],
        ),
        ("temperature.xlsx", {}, [("celsius", 22.2222), ("fahrenheit", 72.0)]),
    ],
)
def test_workbooks_that_other_programs_saved(name, options, expected):
    assert table(rm.ReadExcel(CORPUS / name, **options)) == expected
