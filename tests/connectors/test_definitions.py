from datetime import date

import pytest
from connectors.file_support import failure, run, table, text
from support import rows, write

import rowmill as rm

PROJECT = """
rowmill: 1
params: {folder: data}
files:
  orders:
    path: ${folder}/orders.dat
    format: csv
    delimiter: ";"
    nulls: NA
    skip: 0
    quote_all: false
    columns:
      day: {type: date, format: "%d/%m/%Y"}
      code: text
  stock: {path: stock.txt, format: fixed_width, widths: {item: 4, count: 3}}
  misspelt: {path: a.csv, delimitter: ";"}
  nameless: {path: a.bin}
  odd: {path: a.csv, format: cvs}
environments:
  test:
    params: {folder: samples}
"""


@pytest.mark.parametrize(
    "name", ["a.csv", "a.TSV", "a.csv.gz", "a.json", "a.ndjson.gz", "a.xlsx", "a.xml", "a.parquet"]
)
def test_the_ending_of_a_name_gives_the_format(name):
    run(rm.Rows(item=["a,b;c"], count=[3]) >> rm.Write(name))
    assert rows(rm.Read(name)) == [{"item": "a,b;c", "count": 3}]


@pytest.mark.parametrize(("name", "expected"), [("a.tsv", "a\tb\n1\t2\n"), ("a.psv", "a|b\n1|2\n")])
def test_the_ending_of_a_name_gives_the_delimiter(name, expected):
    run(rm.Rows(a=[1], b=[2]) >> rm.Write(name))
    assert text(name) == expected


def test_one_definition_serves_for_writing_and_reading():
    write("rowmill.yaml", PROJECT)
    run(rm.Rows(code=["1", None], day=[date(2024, 4, 3)] * 2) >> rm.Write("orders"))
    assert text("data/orders.dat") == "day;code\n03/04/2024;1\n03/04/2024;NA\n"
    assert table(rm.Read("orders")) == [(date(2024, 4, 3), "1"), (date(2024, 4, 3), None)]


def test_a_definition_may_be_used_for_another_path():
    write("rowmill.yaml", PROJECT)
    run(rm.Rows(item=["figs"], count=[7]) >> rm.Write("stock", path="other.txt"))
    assert text("other.txt") == "figs  7\n"
    assert table(rm.Read("stock", path="other.txt")) == [("figs", 7)]


def test_an_environment_changes_the_path():
    write("rowmill.yaml", PROJECT)
    write("samples/orders.dat", "day;code\n03/04/2024;1\n")
    rm.run(rm.Read("orders") >> rm.WriteCsv("out.csv"), env="test")
    assert text("out.csv") == "day,code\n2024-04-03,1\n"


def test_a_path_is_relative_to_the_project_file(tmp_path, monkeypatch):
    write("rowmill.yaml", PROJECT)
    write("stock.txt", "figs  7\n")
    (tmp_path / "flows").mkdir()
    monkeypatch.chdir("flows")
    assert table(rm.Read("stock")) == [("figs", 7)]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("order", "no file definition 'order'; did you mean 'orders'?"),
        ("misspelt", "no option 'delimitter'; did you mean 'delimiter'?"),
        ("nameless", "the format of a.bin is unknown; set `format`"),
        ("odd", "no format 'cvs'; did you mean 'csv'?"),
    ],
)
def test_a_wrong_definition_is_explained(name, message):
    write("rowmill.yaml", PROJECT)
    assert message in failure(rm.Read(name))


@pytest.mark.parametrize("target", ["out", '"${name}.csv"', '{file: out, path: "${name}.csv"}'])
def test_pasted_braces_name_no_column(target, cli):
    write("rowmill.yaml", 'rowmill: 1\nfiles:\n  out: {path: "${name}.csv"}\n')
    write("n.csv", "n\n1\n")
    flow = f"rowmill: 1\nparams: {{name: text}}\nflow:\n  - read: n.csv\n  - write: {target}\n"
    cli(f"run {write('a.yaml', flow)} -p name={{n}}")
    assert rows(rm.ReadCsv("{n}.csv")) == [{"n": 1}]


def test_the_lines_that_a_reader_skips_at_the_end_are_no_text_for_a_writer():
    write("rowmill.yaml", "rowmill: 1\nfiles:\n  sales: {path: a.csv, footer: 1}\n")
    write("a.csv", "n\n7\nend\n")
    rm.run(rm.Read("sales") >> rm.Write("sales", path="b.csv"))
    assert text("b.csv") == "n\n7\n"
