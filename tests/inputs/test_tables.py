"""Tables as people save them: in delimited text and in workbooks."""

import csv
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from connectors.file_support import at_any_batch_size, failure, outcome, run, table, text
from connectors.test_excel_reading import book
from feeding import Heard, names, once, watch
from inputs.reading import by_flow, in_every_way, when_declared
from support import rows, write

import rowmill as rm

COLUMNS = {"item": "text", "day": "date", "amount": "decimal(18,2)"}
CLEAN = "item,day,amount\nnuts,2024-02-29,1.50\nfigs,2024-03-01,12.00\n"
ROWS = [("nuts", date(2024, 2, 29), Decimal("1.5")), ("figs", date(2024, 3, 1), Decimal(12))]
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 1).replace("50\n", "50\r"),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "title": "Sales\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "title with a comma": "Sales, 2024\n\n" + CLEAN.replace(",", ";"),
    "title with quotes": '"Big" sales\n' + CLEAN,
    "title of two lines": '"Sales\nof nuts",,\n' + CLEAN,
    "notes": "# made: 2024-05-01\nBy:,the shop\n" + CLEAN,
    "separator line and title": "sep=;\nSales\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("50\n", "50\n\n  \n,,\n") + "\n\n",
    "spaced names": CLEAN.replace("amount", " Amount "),
}


@in_every_way
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_saved_table_gives_the_clean_rows(read, content):
    assert read(content, COLUMNS) == (ROWS, [])


@in_every_way
def test_quoted_line_breaks_are_kept_and_later_lines_stay_true(read):
    content = 'Sales\n\nitem,n,note\n"a\r\nb",1,"say ""hi"""\nc,2,d\ne,?,f\n'
    kept, [(line, _)] = read(content, {"item": "text", "n": "integer", "note": "text"})
    assert (kept, line) == ([("a\r\nb", 1, 'say "hi"'), ("c", 2, "d")], 7)


def test_columns_are_matched_by_name_in_any_order():
    source = rm.ReadCsv(
        write("a.csv", " Amount ,ITEM\n1.5,007\n"), columns={"item": "text", "amount": "float"}
    )
    assert rm.to_arrow(source).to_pylist() == [{"item": "007", "amount": 1.5}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",name\n0,nuts\n1,figs\n", [(0, "nuts"), (1, "figs")]),
        (",name\na,nuts\nb,figs\n", [("a", "nuts"), ("b", "figs")]),
        ("id,,\n1,a,b\n2,c,d\n", [(1, "a", "b"), (2, "c", "d")]),
        (",name\nr1,Ann\nr2,Bob\n3,Cy\n", [("r1", "Ann"), ("r2", "Bob"), ("3", "Cy")]),
        ("tags\na;b;c\n", [("a;b;c",)]),
        ("tags\na;b\nc;d\n", [("a;b",), ("c;d",)]),
    ],
)
def test_a_header_with_few_names_is_no_title(content, expected):
    assert by_flow(content, {}) == (expected, [])


@pytest.mark.parametrize(
    "content",
    [
        "name,qty,,\napple,5,,\npear,6,,\n,,,\nPrepared by,Ann,Checked by,Bob\n",
        "id,name,,\n1,Ann,,\n2,Bob,,\nx9,Di,left,ask HR\n5,Ed,,\n",
        "id,name,,\nx9,Di,left,ask HR\n1,Ann,,\n2,Bob,,\n",
    ],
)
def test_notes_beside_a_table_are_no_header(content):
    cells = [line.split(",") for line in content.splitlines()]
    for source in (rm.ReadCsv(write("a.csv", content), guess=False), rm.ReadExcel(book(cells))):
        assert table(source)[0][:2] == tuple(cells[1][:2])


@pytest.mark.parametrize(
    ("above", "header"),
    [
        ("Sales by year\n\n", "region,2022,2023"),
        ("Report,,\nFrom,2024-01-01,\n,,\n", "day,text,amount"),
        ("Account,12345\nCurrency,USD\n\n", "day,text,amount"),
        ("Report, March 2024\n\n", "name;amount"),
    ],
)
def test_what_is_set_apart_above_a_table_is_a_title(above, header):
    names = header.replace(";", ",").split(",")
    row = ("," if "," in header else ";").join(
        ["a"] + ["1,5" if ";" in header else "1"] * (len(names) - 1)
    )
    found = rm.to_arrow(rm.ReadCsv(write("a.csv", f"{above}{header}\n{row}\n{row}\n")))
    assert (found.column_names, len(found)) == (names, 2)


def test_a_title_that_may_be_a_header_is_pointed_out(capsys):
    assert len(by_flow("Customers\nname,city\nAnn,Paris\n", {})[1]) == 2
    assert "though it looks like a title; `skip`" in capsys.readouterr().err


def test_full_rows_above_the_declared_names_are_never_passed_over():
    source = rm.ReadCsv(write("a.csv", "3,4\nid,n\n5,6\n"), columns={"id": "integer"})
    assert failure(source).startswith("no column 'id'")


@at_any_batch_size
def test_a_title_is_passed_over_in_each_file_and_with_a_word(batch_rows, capsys):
    write("1.csv", CLEAN)
    write("2.csv", "Sales\n\n" + CLEAN)
    assert table(rm.ReadCsv("*.csv"), batch_rows=batch_rows) == ROWS * 2
    said = "2.csv, line 3 is taken for the header, passing over 1 row from 'Sales' on; `skip`"
    assert capsys.readouterr().err.count(said) == 1


def test_a_stated_skip_is_the_last_word():
    assert by_flow("Sales,,\n" + CLEAN, {}, skip=0, guess=False)[0][0] == ("item", "day", "amount")


@in_every_way
@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        ("dates,2025-05-55,1", "day", "2025-05-55"),
        ("dates,2025-05-05,12 kg", "amount", "12 kg"),
        ("dates,2025-05-05,#N/A", "amount", "#N/A"),
        (",Sum,13.50", "day", "Sum"),
    ],
)
def test_a_bad_value_is_a_reject_that_says_where(read, line, column, value):
    kept, [(number, reason)] = read(CLEAN + line, COLUMNS)
    assert (kept, number) == (ROWS, 4)
    assert reason.startswith(f"column {column}: '{value}' is not a")


@in_every_way
@pytest.mark.parametrize("end", ["", "\n", "\r\n,,\n\n"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [("Total,,13.50", "item: 'Total'"), (',"GRAND TOTAL:",13.50', "day: 'GRAND TOTAL:'")],
)
def test_a_total_is_a_reject_though_it_fits_the_types(read, line, cause, end):
    kept, [(number, reason)] = read(CLEAN + line + end, COLUMNS)
    assert (kept, number) == (ROWS, 4)
    assert reason.startswith(f"column {cause} marks a total; `footer: 1`")


@in_every_way
@pytest.mark.parametrize(("footer", "count"), [(0, 3), (1, 2)])
def test_footer_settles_what_a_total_is(read, footer, count):
    kept, rejected = read(CLEAN + "Total,,13.50\n", COLUMNS, footer=footer)
    assert (len(kept), rejected) == (count, [])


@pytest.mark.parametrize("batch_rows", [1, 2, 1000])
def test_only_the_last_row_is_a_total_whatever_the_batch_size(batch_rows):
    source = rm.ReadCsv(write("a.csv", "firm,n\n" + "Total,1\n" * 300 + ",\n" * 300))
    summary = run(
        [source >> rm.WriteCsv("b"), source.rejects >> rm.WriteCsv("c")], batch_rows=batch_rows
    )
    assert summary.rejected == {"read_csv": 1}
    assert [each["line"] for each in rows(rm.ReadCsv("c"))] == [301]


def test_what_only_may_be_a_total_is_a_row(capsys):
    assert by_flow('a,b\n1,"x\nTotal,5"\n', {}) == ([(1, "x\nTotal,5")], [])
    assert not capsys.readouterr().err
    assert len(by_flow(CLEAN + "Total Energies,,13.50\n", COLUMNS)[0]) == 3
    assert "a.csv, line 4 looks like a total" in capsys.readouterr().err


@in_every_way
def test_text_that_looks_like_other_things_is_untouched(read):
    assert read("v\n1987-03-01\n21\n007\n", {"v": "text"})[0] == [
        ("1987-03-01",),
        ("21",),
        ("007",),
    ]


@pytest.mark.parametrize("columns", [{}, {"v": "decimal(18,2)"}])
@pytest.mark.parametrize("usual", ["12", "12.50"])
@pytest.mark.parametrize("odd", ["#N/A", "0.25", "45,38", "1,234.50", "$5", "(3)"])
def test_a_late_value_has_the_outcome_of_an_early_one(columns, usual, odd):
    def outcome_at(place):
        values = [usual] * 12_000
        values.insert(place, odd)
        path = write("a.csv", "v;k\n" + "".join(f"{value};some filling\n" for value in values))
        kept, rejected = outcome(rm.ReadCsv(path, columns=columns), batch_rows=4096)
        return len(kept), set(map(repr, kept)), [reason for _, reason in rejected]

    assert outcome_at(11_900) == outcome_at(2)


@pytest.mark.parametrize("columns", [{}, COLUMNS])
def test_files_without_rows_add_none(columns):
    for name, content in {"1": "item,day,amount\n", "2": "", "3": CLEAN}.items():
        write(f"in/{name}.csv", content)
    assert table(rm.ReadCsv("in/*.csv", columns=columns)) == ROWS
    assert table(rm.ReadCsv("in/2.csv", columns=columns)) == []
    once(watch(columns=COLUMNS) >> rm.WriteCsv("out.csv"))
    assert (table(rm.ReadCsv("out.csv")), names("done")) == (ROWS, ["1.csv", "2.csv", "3.csv"])


@in_every_way
@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16"])
def test_a_stated_encoding_is_read(read, encoding):
    assert read("v\ncafé\n".encode(encoding), {"v": "text"}, encoding=encoding)[0] == [("café",)]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16"])
def test_an_encoding_that_is_not_stated_is_asked_for(encoding):
    feed, heard = watch(columns={"v": "text"}) >> rm.WriteCsv("out.csv"), Heard()
    path = write("in/a.csv", "v\ncafé\n".encode(encoding))
    cause = failure(rm.ReadCsv(path))
    once(feed, reporter=heard)
    for said in (cause, "".join(line for line in heard.lines if not line.startswith("info"))):
        assert "a.csv" in said
        assert "set `encoding`" in said


@in_every_way
def test_a_space_after_each_delimiter_is_dropped(read):
    content = 'n, "v"\n1, a\n2, "say ""hi"""\n3, \n4, ""\n'
    expected = [(1, "a"), (2, 'say "hi"'), (3, None), (4, "")]
    assert read(content, {"n": "integer", "v": "text"}) == (expected, [])


@when_declared
def test_trim_drops_the_spaces_after_delimiters(read):
    columns = {"n": "integer", "v": "text"}
    assert read("n,v\n1, a b \n2, \n", columns, trim=True) == ([(1, "a b"), (2, None)], [])


@in_every_way
def test_a_word_for_null_among_numbers_may_be_quoted_or_spaced(read):
    content = 'n,v\n"1","NA"\n"NA",NA\n NA,b\n2,c\n3,d\n'
    kept, rejected = read(content, {"n": "integer", "v": "text"}, nulls="NA")
    assert (kept[:3], rejected) == ([(1, "NA"), (None, None), (None, "b")], [])


def test_spaces_after_delimiters_are_kept_on_request():
    assert by_flow("n, v\n1, a\n", {}, trim=False)[0] == [(1, " a")]


def test_a_sheet_gives_nulls_in_place_and_stored_results():
    with xlsxwriter.Workbook("a.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "c"])
        sheet.write_row(1, 0, [45711720, None])
        sheet.write_formula(1, 2, "=1+1", value=2)
    run(rm.ReadExcel("a.xlsx") >> rm.WriteCsv("a.csv"))
    assert text("a.csv") == "a,b,c\n45711720,,2\n"


def test_a_sheet_with_numbers_and_text_in_a_column_gives_text_and_says_so(capsys):
    assert table(rm.ReadExcel(book([["v"], [1], [2.5], ["none"]]))) == [("1",), ("2.5",), ("none",)]
    assert "sheet Data, row 4 holds the text 'none'" in capsys.readouterr().err


@pytest.mark.parametrize("columns", [{}, {"count": "integer"}])
@pytest.mark.parametrize(
    "above", [[["Stock"]], [["Stock"], []], [[], ["Goods", None, "Notes"], []]]
)
def test_a_sheet_is_read_below_its_title(above, columns):
    cells = [*above, ["item", "count", "note", "more"], ["nuts", 3, "a", "b"]]
    assert table(rm.ReadExcel(book(cells), columns=columns)) == [("nuts", 3, "a", "b")]


def test_other_sheets_and_a_total_are_pointed_out(capsys):
    path = book(Stock=[["id", "n"], [7, 3], ["Total:", 3]], Notes=[["x"]])
    kept, [(number, reason)] = outcome(rm.ReadExcel(path))
    assert (kept, number) == ([(7, 3)], 3)
    assert reason.startswith("column id: 'Total:' marks a total")
    assert "sheet Stock is read, and not Notes" in capsys.readouterr().err
    assert table(rm.ReadExcel(path, sheet=1, footer=1)) == [(7, 3)]
    assert not capsys.readouterr().err


def test_a_formula_written_to_a_workbook_is_text():
    run(rm.Rows(v=["=1+1"]) >> rm.WriteExcel("a.xlsx"))
    cell = openpyxl.load_workbook("a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_csv_for_a_spreadsheet_has_no_formula():
    risky = ["=1+1", "+1", "-1", "@a", "\t=1", "\r=1", " =1", "\uff1d1"]
    given = [*risky, "a;=1", "a=1"]
    source = rm.Rows([{"=v": value, "n": -1} for value in given])
    run(source >> rm.WriteCsv("a.csv", spreadsheet_safe=True))
    with Path("a.csv").open(newline="") as file:
        found = list(csv.reader(file))
    assert found == [["'=v", "n"], *(["'" * (v in risky) + v, "-1"] for v in given)]
    assert '\n"a;=1",-1\n' in text("a.csv")
