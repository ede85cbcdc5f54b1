from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import xlrd
import xlwt
from openpyxl.chart import BarChart
from openpyxl.styles import Font

import rowmill as rm


def test_a_template_keeps_its_styles_and_formulas():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["B2"] = "=sum(B:B)", 5
    book.active["B2"].font = Font(italic=True)
    book.save("a.xlsx")
    rows = rm.Table(pa.table({"x": [0.1 + 0.2]}))
    rm.run(
        rows
        >> rm.WriteExcel(
            "a.xlsx", sheet="Sheet", existing="overwrite cells", start="B2", header=False
        )
    )
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert (sheet["A1"].value, sheet["B2"].value) == ("=sum(B:B)", 0.1 + 0.2)
    assert sheet["B2"].font.italic


def test_an_old_workbook_keeps_its_values_and_their_formats():
    first = rm.Rows(day=[date(2020, 2, 1)], ok=[True])
    rm.run(first >> rm.WriteExcel("a.xls", formats={"day": "dd/mm/yy"}))
    rm.run(first >> rm.WriteExcel("a.xls", existing="append"))
    book = xlrd.open_workbook("a.xls", formatting_info=True)
    sheet = book.sheet_by_index(0)
    assert sheet.row_values(1) == sheet.row_values(2) == [43862, 1]
    assert list(sheet.row_types(1)) == [xlrd.XL_CELL_DATE, xlrd.XL_CELL_BOOLEAN]
    assert (
        book.format_map[book.xf_list[sheet.cell_xf_index(1, 0)].format_key].format_str == "dd/mm/yy"
    )


def test_a_workbook_that_would_lose_something_is_left_alone():
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active.add_chart(BarChart())
    new.save("a.xlsx")
    old.add_sheet("a").write(0, 0, xlwt.Formula("1+1"))
    old.save("a.xls")
    Path("b.xlsx").write_text("text")
    for name, cause in [("a.xlsx", "charts"), ("a.xls", "formulas"), ("b.xlsx", "no xlsx")]:
        before = Path(name).read_bytes()
        with pytest.raises(rm.RunError, match=f"cannot add to {name}: .*{cause}"):
            rm.run(rm.Rows(n=[1]) >> rm.WriteExcel(name, existing="append"))
        assert Path(name).read_bytes() == before
