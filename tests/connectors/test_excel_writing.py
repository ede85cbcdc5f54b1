from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest
from connectors.file_support import at_any_batch_size, files, listing, refused, run, table
from support import write

import rowmill as rm
from rowmill.connectors import excel_writing


def sheets(path="book.xlsx"):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


@pytest.mark.parametrize(
    ("value", "expected", "cell_type"),
    [
        ("'=1+1'", "=1+1", "s"),
        ("'{=1+1}'", "{=1+1}", "s"),
        ("'007'", "007", "s"),
        ("'#N/A'", "#N/A", "s"),
        ("'http://example.com'", "http://example.com", "s"),
        ("'<r>a & b</r>'", "<r>a & b</r>", "s"),
        ("' a '", " a ", "s"),
        ("45711720", 45711720, "n"),
        ("-999999999999999", -999999999999999, "n"),
        ("1234567890123456", "1234567890123456", "s"),
        ("19.90", 19.9, "n"),
        ("1234567890.0987654321", "1234567890.0987654321", "s"),
        ("0.1::double + 0.2::double", 0.30000000000000004, "n"),
        ("0.1::float", 0.1, "n"),
        ("'nan'::double", "nan", "s"),
        ("false", False, "b"),
        ("date '2024-02-29'", datetime(2024, 2, 29), "d"),
        ("date '1899-12-31'", "1899-12-31", "s"),
        ("date 'infinity'", "infinity", "s"),
        ("timestamp '2024-02-29 08:30:00.25'", datetime(2024, 2, 29, 8, 30, 0, 250_000), "d"),
        ("'2024-02-29 08:30:00'::timestamp_ns", datetime(2024, 2, 29, 8, 30), "d"),
        ("timestamp '2024-02-29 08:30:00.000001'", "2024-02-29 08:30:00.000001", "s"),
        ("timestamptz '2024-02-29 08:30:00+01'", "2024-02-29 07:30:00+00", "s"),
        ("time '08:30:00'", time(8, 30), "d"),
        ("[1, 2]", "[1,2]", "s"),
        ("null", None, "n"),
    ],
)
def test_a_value_gets_a_cell_that_does_not_change_it(value, expected, cell_type):
    run(rm.Generate(1, {"v": value}) >> rm.WriteExcel("book.xlsx"))
    cell = openpyxl.load_workbook("book.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == (expected, cell_type)


@at_any_batch_size
def test_steps_with_one_path_share_a_workbook(batch_rows):
    numbers = rm.Generate(3) >> rm.PassThrough()
    flow = [
        numbers >> rm.WriteExcel("book.xlsx", sheet="All"),
        numbers >> rm.Filter("n > 2") >> rm.WriteExcel("./book.xlsx", sheet="Big", header=False),
        numbers >> rm.Filter("n > 9") >> rm.WriteExcel("book.xlsx", sheet="None"),
    ]
    run(flow, batch_rows)
    assert sheets() == {"All": [("n",), (1,), (2,), (3,)], "Big": [(3,)], "None": [("n",)]}
    assert listing() == ["book.xlsx"]


def test_two_steps_cannot_write_one_sheet():
    flow = [rm.Generate(1) >> rm.WriteExcel("book.xlsx", sheet=name) for name in ("Data", "data")]
    with pytest.raises(rm.CheckError, match="also writes the sheet data"):
        run(flow)


def test_declared_columns_set_the_types_and_the_order():
    sink = rm.WriteExcel("book.xlsx", columns={"day": "date", "n": "integer"})
    reasons = refused(rm.Rows(n=["1", "x"], day=["2024-01-02"] * 2) >> sink)
    assert reasons == ["column n: 'x' is not an integer"]
    assert table(rm.ReadExcel("book.xlsx")) == [(date(2024, 1, 2), 1)]


def test_text_too_long_for_a_cell_is_rejected_rather_than_cut():
    sink = rm.Rows(v=["x" * 32_768, "y" * 32_767]) >> rm.WriteExcel("book.xlsx")
    assert refused(sink) == ["column v is longer than the 32,767 of a cell"]
    assert table(rm.ReadExcel("book.xlsx")) == [("y" * 32_767,)]


def test_rows_beyond_the_end_of_a_sheet_fail_the_run(monkeypatch):
    monkeypatch.setattr(excel_writing, "MAX_ROWS", 3)
    run(rm.Generate(2) >> rm.WriteExcel("book.xlsx"))
    with pytest.raises(rm.RunError, match="at most 3 rows"):
        run(rm.Generate(3) >> rm.WriteExcel("book.xlsx"))
    assert sheets() == {"Sheet1": [("n",), (1,), (2,)]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "a/b"}, "a sheet's name"),
        ({"sheet": "x" * 32}, "a sheet's name"),
        ({"sheet": ""}, "a sheet's name"),
        ({"path": "book.ods"}, "xlsx or xls only"),
        ({"path": "book.xlsm"}, "xlsx or xls only"),
        ({"path": "book.xlsx.gz"}, "xlsx or xls only"),
        ({"path": "book_{n}.xlsx"}, "cannot be made from columns"),
    ],
)
def test_what_excel_could_not_open_is_refused(options, message):
    with pytest.raises(rm.CheckError, match=message):
        run(rm.Generate(1) >> rm.WriteExcel(**{"path": "book.xlsx", **options}))


def test_the_same_rows_give_the_same_bytes():
    for name in ("a.xlsx", "b.xlsx"):
        run(rm.Generate(3) >> rm.WriteExcel(name))
    assert Path("a.xlsx").read_bytes() == Path("b.xlsx").read_bytes()


def test_a_failed_run_leaves_the_earlier_workbook():
    write("book.xlsx", "earlier")
    flow = [
        rm.Generate(2) >> rm.WriteExcel("book.xlsx", sheet="Good"),
        rm.Generate(9, {"v": "1 / (9 - n)"}) >> rm.WriteExcel("book.xlsx", sheet="Bad"),
    ]
    with pytest.raises(rm.RunError):
        run(flow, batch_rows=1)
    assert files() == {"book.xlsx": "earlier"}


def test_a_late_change_of_type_writes_each_row_once():
    write("in.csv", "v\n" + "1\n" * 1500 + "0.5\n")
    run(rm.ReadCsv("in.csv") >> rm.WriteExcel("book.xlsx"), batch_rows=4)
    assert sheets() == {"Sheet1": [("v",), *[(1,)] * 1500, (0.5,)]}
    assert listing() == ["book.xlsx", "in.csv"]
