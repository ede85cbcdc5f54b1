import threading
from pathlib import Path

import pytest

import rowmill as rm
from rowmill.api import Launch

FLOW = """rowmill: 1
flow:
  - read_csv: in.csv
  - filter: n > 0
  - unique: n
  - sort: n
  - sequence: id
  - group_by: {by: n, columns: {rows: count(*)}}
  - write_csv: out/{part}.csv
"""


def test_the_check_names_each_step_that_runs_in_one_place(cli):
    Path("in.csv").write_text("n\n1\n")
    Path("a.yaml").write_text(FLOW)
    assert "every step runs side by side" in cli("check a.yaml --spark").out
    Path("a.yaml").write_text(
        FLOW + "  - window: {columns: {r: row_number()}}\n  - log:\n  - write_csv: a.csv\n"
    )
    named = [line.split()[0] for line in cli("check a.yaml --spark").out.splitlines()[1:]]
    assert sorted(named) == ["log", "window", "write_csv_2"]


def test_python_stays_at_home_if_it_has_a_setup_or_cannot_be_sent():
    local = threading.local()
    rows = rm.Generate(1) >> rm.PythonRows(dict, adds={}).named("plain")
    rows >>= rm.PythonRows(lambda row, _: row, adds={}, setup=list).named("set up")
    rows >>= rm.PythonRows(lambda row: local and row, adds={}).named("tied")
    found = Launch(rows).in_one_place()
    assert list(found) == ["set up", "tied"]
    assert "cannot be sent" in found["tied"]


def test_what_follows_a_delay_stays_at_home_and_so_keeps_its_pace():
    paced = rm.Generate(2) >> rm.Delay(0) >> rm.Derive(twice="n * 2")
    rows = paced >> rm.PythonRows(dict, adds={}).named("call") >> rm.Sort("n") >> rm.Filter("n > 1")
    found = Launch(rows >> rm.WriteCsv("{part}.csv")).in_one_place()
    assert [name for name, why in found.items() if "pace" in why] == ["derive", "call"]


def test_the_check_tells_what_it_cannot_know_and_warns_once(cli):
    Path("in.csv").write_text("Prices\n\nn;m\n1;2\n")
    Path("a.yaml").write_text(
        "rowmill: 1\njob:\n  - flow: [read_csv: in.csv, write_csv: '{part}.csv']\n"
        "  - {name: later, flow: [read_csv: 00001.csv, log: {}]}\n"
    )
    checked = cli("check a.yaml --spark")
    assert checked.out.splitlines()[1:] == ["  not known before a run: later"]
    assert checked.err.count("is taken for the header") == 1


def test_a_feed_is_refused():
    feed = rm.Watch("inbox/*.csv", state="state", columns={"n": "integer"}) >> rm.WriteCsv("a.csv")
    with pytest.raises(rm.ParamError, match="a feed does not run on Spark"):
        rm.run(feed, spark="local")


def test_parts_of_an_earlier_run_go_only_if_this_one_succeeds(monkeypatch):
    for name in ("00001", "00002", "00003", "00005"):
        Path(f"{name}.csv").write_text("old")
    flow = rm.Generate(1) >> rm.WriteCsv("{part}.csv") >> rm.WriteLines("z.txt", column="n")
    with monkeypatch.context() as patch:
        replace = Path.replace
        patch.setattr(
            Path, "replace", lambda a, b: replace(a, Path("no/z") if b.name == "z.txt" else b)
        )
        with pytest.raises(rm.RunError):
            rm.run(flow)
    assert [each.read_text() for each in Path().iterdir()] == ["old"] * 4
    rm.run(flow)
    assert sorted(each.name for each in Path().iterdir()) == ["00001.csv", "00005.csv", "z.txt"]


def test_what_is_no_master_is_refused_before_java_starts():
    with pytest.raises(rm.ParamError, match="written like local"):
        rm.run(rm.Generate(1), spark="host:7077")


def test_a_function_is_found_whatever_the_case_of_its_name():
    local = threading.local()

    @rm.function
    def Größe_Of(n: int) -> int:  # noqa: N802
        return local and n

    flow = rm.Generate(1) >> rm.Derive(m="Größe_Of(n)") >> rm.WriteCsv("{part}.csv")
    assert "cannot be sent" in Launch(flow).in_one_place()["derive"]
