from datetime import datetime

import openpyxl
import pytest
from talend_files import chain, columns, fixed, kept, node, on, run, tables, through

import rowmill as rm

DAY = datetime(2020, 2, 1)


def book(path="in.xlsx", **sheets):
    made = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    made.save(path)


def reader(schema, *sheets, **settings):
    listed = [{"SHEETNAME": each, "USE_REGEX": "." in str(each)} for each in sheets]
    given = {"FILENAME": '"in.xlsx"', "VERSION_2007": True, "ALL_SHEETS": not sheets}
    return node("tFileInputExcel_1", schema, SHEETLIST=listed, **given | settings)


def writer(schema, name="out.xlsx", **settings):
    return node("tFileOutputExcel_1", schema, FILENAME=f'"{name}"', **settings)


def test_cells_of_any_kind_are_read_through_their_text():
    rows = [[7, "8", DAY], [1e7, 2.5, None], [0.1, 9, "03/02/2020"], [], [True], [DAY]]
    book(a=[["title"], *([None, *row] for row in rows)])
    dates = [{"SCHEMA_COLUMN": "a", "CONVERTDATE": True, "PATTERN": '"yyyy"'}]
    settings = {"HEADER": 1, "FIRST_COLUMN": 2, "CONVERTDATETOSTRING": True, "DATESELECT": dates}
    assert through(reader("a, n:Integer, day:Date:dd/MM/yyyy", **settings)) == [
        ("7", 8, DAY),
        ("0.1", 9, datetime(2020, 2, 3)),
        (None, None, None),
        ("true", None, None),
        ("2020", None, None),
    ]


def test_in_an_old_workbook_only_a_date_cell_is_a_date():
    run(chain(fixed("a", ("01-02-2020",)), writer("a", "in.xls")))
    assert through(reader("a:Date", FILENAME='"in.xls"', VERSION_2007=False)) == []


@pytest.mark.parametrize(
    ("sheets", "settings", "numbers"),
    [
        ((), {"HEADER": 1, "FOOTER": 1}, [2, 3, 4, 5, 6, 7, None]),
        (('"a."',), {"HEADER": 1, "FOOTER": 1, "AFFECT_EACH_SHEET": True}, [2, 5]),
        ((1, '"absent"', '"A1"'), {"LIMIT": 4}, [4, 5, 6, 1]),
        (('"b"', '"a1"'), {"STOPREAD_ON_EMPTYROW": True}, [7]),
    ],
    ids=range(4),
)
def test_sheets_are_read_end_to_end(sheets, settings, numbers):
    book(a1=[[1], [2], [3]], a2=[[4], [5], [6]], b=[[7], [None, "x"], [9]])
    assert through(reader("n:Integer", *sheets, **settings)) == [(n,) for n in numbers]


def test_a_workbook_with_none_of_the_sheets_fails():
    book(a=[[1]])
    with pytest.raises(rm.RunError, match="has no sheet b, but a"):
        through(reader("n", '"b"'))


def test_the_current_sheet_goes_with_each_row():
    book(a=[[1]], b=[[2]])
    put = [{"KEY": '"last"', "VALUE": 'globalMap.get("tFileInputExcel_1_CURRENT_SHEET")'}]
    get = fixed("s", (['(String) globalMap.get("last")'],))
    get.settings = {"VALUES": [{"SCHEMA_COLUMN": "s", "VALUE": '(String) globalMap.get("last")'}]}
    found = tables(
        chain(reader("n"), node("tSetGlobalVar_1", "n", VARIABLES=put), kept("n")),
        chain(get, kept("s", 2)),
        on("SUBJOB_OK", "tFileInputExcel_1", get.name),
    )
    assert found == {1: [("1",), ("2",)], 2: [("b",)]}


def test_values_are_written_as_cells_of_their_kinds():
    book(a=[["=x", 1.1, 2.25, DAY, True]])
    schema = columns("a, x:Float, price:BigDecimal, day:Date:dd/MM/yyyy, ok:Boolean")
    schema[2]["precision"] = "1"
    placed = {"FIRST_CELL_Y_ABSOLUTE": True, "FIRST_CELL_X": 1, "FIRST_CELL_Y": 2}
    run(chain(reader(schema), writer(schema, INCLUDEHEADER=True, **placed)))
    sheet = openpyxl.load_workbook("out.xlsx")["Sheet1"]
    assert [cell.value for cell in sheet[3]] == [None, "a", "x", "price", "day", "ok"]
    assert [cell.value for cell in sheet[4]][2:] == [1.1, 2.3, DAY, True]
    assert sheet["E4"].number_format == "dd/mm/yyyy"


@pytest.mark.parametrize("name", ["out.xls", "out.xlsx"])
def test_rows_and_sheets_are_added_to_a_workbook(name):
    for sheet, text, appends in [
        ("a", "1", False),
        ("b", "2", True),
        ("B", "=3", True),
        ("a", "4", False),
    ]:
        settings = {"APPEND_FILE": True, "APPEND_SHEET": appends, "INCLUDEHEADER": True}
        run(chain(fixed("t", (text,)), writer("t", name, SHEETNAME=f'"{sheet}"', **settings)))
    found = through(reader("t", FILENAME=f'"{name}"'))
    assert [text for (text,) in found] == ["t", "4", "t", "2", "=3"]
