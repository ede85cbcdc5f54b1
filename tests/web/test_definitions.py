"""The routes that turn a data file into a definition."""

import gzip
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.web import tasting

ORDERS = "id;day;amount\n007;31/01/2026;12,50\n008;01/02/2026;NA\n009;02/02/2026;3,00\n"
PROJECT = """\
rowmill: 1  # The shop.
params: {data: .}
files:
  # From the till.
  orders:
    path: ${data}/orders.csv
    nulls: NA
    columns:
      id: text  # Keep the zeros.
feeds: {calls: {file: calls.yaml}}
environments:
  test: {files: {spare: {path: a.csv}}}
"""


@pytest.fixture(autouse=True)
def orders():
    write("orders.csv", ORDERS)


@pytest.fixture
def trial(routes):
    return lambda **draft: routes.post("/api/definitions/trial", json=draft).json()


@pytest.fixture
def save(routes, trial):
    def saved(name, **draft):
        saving = {"draft": draft, "name": name, "version": trial(**draft)["version"]}
        return routes.post("/api/definitions", json=saving)

    return saved


def types(found):
    return {each["name"]: each["type"] for each in found["taste"]["rows"]["columns"]}


def test_a_guess_is_saved_in_a_new_project_file_and_reads_what_was_shown(trial, save):
    found = trial(path="orders.csv")
    assert (found["options"]["delimiter"], found["options"]["nulls"]) == (";", ["NA"])
    assert found["taste"]["rows"]["rows"][0] == ["007", "2026-01-31", "12.50"]
    assert save("orders", path="orders.csv").is_success
    assert Path("rowmill.yaml").read_text().startswith("rowmill: 1\nfiles:\n  orders:\n    path:")
    amounts = rm.to_arrow(rm.Read("orders"))["amount"].to_pylist()
    assert list(map(str, amounts)) == ["12.50", "None", "3.00"]


def test_rejects_follow_the_types_and_the_words_for_null(trial):
    found = trial(path="orders.csv", options={"nulls": []}, columns={"amount": "decimal(9,2)"})
    assert "nulls" not in found["yaml"]
    ((line, reason, *record),) = found["taste"]["rejects"]["rows"]
    assert (line, record) == ("3", ["008", "01/02/2026", "NA"])
    assert "'NA' is not a decimal(9,2)" in reason


def test_a_file_that_cannot_be_guessed_still_offers_its_options(trial, save):
    Path("towns.csv").write_bytes("town\nKöln\n".encode("cp1252"))
    found = trial(path="towns.csv")
    assert "line 2: the text is not utf-8" in found["problem"]
    assert "encoding" in found["takes"]
    assert save("towns", path="towns.csv").status_code == 400
    found = trial(path="towns.csv", options={"encoding": "cp1252"})
    assert found["taste"]["rows"]["rows"] == [["Köln"]]


@pytest.mark.parametrize(
    "change",
    [
        {"options": {"encoding": "nonsense"}},
        {"options": {"skip": -1}},
        {"options": {"delimiter": '"'}},
        {"options": {"format": "excel"}},
        {"options": {"format": "parquet"}},
        {"options": {"format": "xml"}},
        {"options": {"format": "json", "loop": "$.["}},
        {"columns": {"amount": "decimal(,2)"}},
        {"columns": {"day": {"type": "date", "format": "%"}}},
        {"options": {"header": False}, "names": {"column_1": "column_2"}},
    ],
    ids=str,
)
def test_what_is_half_typed_or_wrong_is_a_problem_to_show(trial, change):
    assert trial(path="orders.csv", **change)["problem"]


def test_columns_with_no_header_are_named_in_their_order(trial, save):
    draft = {"path": "orders.csv", "options": {"header": False, "skip": 1}}
    draft |= {"names": {"column_2": "day"}, "columns": {"column_1": "integer"}}
    assert save("bare", **draft).is_success
    rows = rm.to_arrow(rm.Read("bare"))
    assert (rows.column_names, rows[0].to_pylist()) == (["column_1", "day", "column_3"], [7, 8, 9])
    assert list(types(trial(definition="bare", names={"column_3": "sum"})))[1:] == ["day", "sum"]


def test_workbooks_documents_and_parquet(trial):
    rm.run(rm.Rows(n=[1]) >> rm.WriteExcel("b.xlsx", sheet="Stock"))
    rm.run(rm.Rows(n=[1]) >> rm.WriteParquet("n.parquet"))
    write("d.json", '{"data": [{"n": 1}]}')
    found = trial(path="b.xlsx", options={"sheet": "Sales"})
    assert (found["sheets"], bool(found["problem"])) == (["Stock"], True)
    assert types(trial(path="d.json", options={"loop": "$.data[*]"})) == {"n": "integer"}
    assert types(trial(path="n.parquet", columns={"n": "text"})) == {"n": "text"}


def test_a_new_definition_only_adds_lines(save):
    write("rowmill.yaml", PROJECT)
    assert save("more", path="orders.csv").is_success
    above, feeds, below = PROJECT.partition("feeds:")
    text = Path("rowmill.yaml").read_text()
    assert text.startswith(above + "  more:\n")
    assert text.endswith(feeds + below)


def test_an_edit_changes_only_what_was_edited(trial, save):
    write("rowmill.yaml", PROJECT)
    assert [e["is_declared"] for e in trial(definition="orders")["columns"]] == [True, False, False]
    assert save("", definition="orders", columns={"id": "integer"}).is_success
    assert Path("rowmill.yaml").read_text() == PROJECT.replace("id: text", "id: integer")


def test_a_declared_column_that_new_options_take_away_is_told_of(trial):
    write("rowmill.yaml", PROJECT)
    found = trial(definition="orders", options={"delimiter": "|"})
    assert "the file has no column id, so that is left out" in found["notes"]
    assert list(types(found)) == ["id;day;amount"]


@pytest.mark.parametrize("name", ["orders", "spare", "calls", "a.csv", ""])
def test_a_name_that_is_taken_or_could_be_a_path_is_refused(save, name):
    write("rowmill.yaml", PROJECT)
    assert save(name, path="orders.csv").status_code == 400
    assert Path("rowmill.yaml").read_text() == PROJECT


def test_a_project_file_that_changed_unseen_is_not_replaced(routes, trial):
    draft = {"path": "orders.csv"}
    saving = {"draft": draft, "name": "more", "version": trial(**draft)["version"]}
    write("rowmill.yaml", PROJECT)
    assert routes.post("/api/definitions", json=saving).status_code == 409
    assert Path("rowmill.yaml").read_text() == PROJECT


def test_a_dollar_in_a_name_is_no_parameter(trial, save):
    write("${a}.csv", "${b}\n1\n")
    assert save("odd", path="${a}.csv", columns={"$${b}": "text"}).is_success
    assert rm.to_arrow(rm.Read("odd")).to_pylist() == [{"${b}": "1"}]
    assert trial(definition="odd")["notes"] == []


def test_only_the_projects_files_are_read(routes):
    write(".env", "A=1\n")
    for path, status in {"../a.csv": 403, ".env": 403, "*.csv": 404}.items():
        assert routes.post("/api/definitions/trial", json={"path": path}).status_code == status
    draft = {"path": "orders.csv", "options": {"path": ".env"}}
    assert routes.post("/api/definitions/trial", json=draft).status_code == 422


@pytest.mark.parametrize(("name", "encoding"), [("big.csv", "utf-16"), ("big.csv.gz", "utf-8")])
def test_a_large_file_is_guessed_by_its_start_unless_all_is_asked_for(
    trial, monkeypatch, name, encoding
):
    monkeypatch.setattr(tasting, "HEAD_BYTES", 1000)
    records = [f'{n},"two\nlines"' for n in range(500)]
    data = "\n".join(["title", "n,note", "1", *records, "1.5,last"]).encode(encoding)
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    draft = {"path": name, "options": {"encoding": encoding, "skip": 1}}
    found = trial(**draft)
    assert (types(found)["n"], found["taste"]["is_all"]) == ("integer", False)
    assert 0 < found["taste"]["read"] < 100
    assert [line for line, *_ in found["taste"]["rejects"]["rows"]] == ["3"]
    assert f"path: {name}\nencoding: {encoding}\n" in found["yaml"]
    assert types(trial(**draft, whole=True))["n"] == "decimal(18,1)"


def test_a_fault_at_the_start_of_a_large_file_names_that_file(trial, monkeypatch):
    monkeypatch.setattr(tasting, "HEAD_BYTES", 100)
    Path("big.csv").write_bytes(b"town\nK\xf6ln\n" + b"Bonn\n" * 100)
    assert trial(path="big.csv")["problem"].startswith("big.csv, line 2: the text is not utf-8")
