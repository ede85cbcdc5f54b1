from pathlib import Path

import pytest
from designing import Opened

FLOW = """
    rowmill: 1
    params: {least: {type: integer, default: 2}}
    flow:
      - {name: orders, read_csv: {path: orders.csv, columns: {count: integer}}}
      - filter: count >= $least
      - write_csv: out.csv
      - {from: orders.rejects, write_csv: bad.csv}
      - {from: filter.otherwise, sort: item}
"""
JOB = """
    rowmill: 1
    params: {folder: {type: path, default: .}}
    job:
      - set: {least: 2}
      - name: load
        flow:
          - read_csv: ${folder}/orders.csv
          - filter: len(item) > $least
      - name: group
        job:
          - flow:
              - read_csv: made_earlier.csv
              - {name: own, generate: 2}
      - run: {file: child.yaml, params: {least: 7}}
"""


@pytest.fixture(autouse=True)
def orders():
    Path("orders.csv").write_text("item,count\nnuts,30\nfigs,1\ntea,x\n,5\n")


def names(columns):
    return [each["name"] for each in columns]


def test_columns_follow_an_edit_that_is_not_saved(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.add("derive", "derive", {"columns": {"twice": "count * 2.0"}}, source="filter")
    found = opened.check()
    assert found["problems"] == {}
    assert found["columns"]["derive"][-1] == {"name": "twice", "type": "decimal(21,1)"}
    assert names(found["columns"]["orders.rejects"])[2:] == ["reason", "file", "line"]
    assert found["ports"]["filter"] == ["otherwise"]


def test_each_problem_is_at_its_step_and_the_rest_is_still_checked(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.change("options", "sort", by="itme")
    opened.change("options", "write_csv_2", path=None)
    opened.add("limit", "limit", {"count": -1}, source="filter")
    opened.add("later", "select", {"columns": ["whatever"]}, source="limit")
    opened.add("odd", "flter", source="filter")
    opened.add("lost", "log", source="filter.nowhere")
    found = opened.check()
    problems = found["problems"]
    assert set(problems) == {"sort", "write_csv_2", "limit", "odd", "lost"}
    assert "did you mean 'item'" in problems["sort"]["message"]
    assert "did you mean 'filter'" in problems["odd"]["message"]
    assert problems["limit"]["path"] == ["count"]
    assert names(found["columns"]["filter.otherwise"]) == ["item", "count"]
    assert "reason" in names(found["columns"]["orders.rejects"])


def test_a_loop_and_a_missing_value_are_problems(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    assert "whole number" in opened.problems(params={"least": "x", "gone": "1"})[""]
    opened.change("settings", "filter", source="sort")
    assert "through a loop" in str(opened.problems())


def test_every_gap_shows(routes):
    text = "rowmill: 1\nflow:\n  - gap: Java\n  - log:\n  - gap: {reason: FTP, reads: log}\n"
    assert Opened(routes, "a.yaml", text).problems() == {
        "gap": "gap: it could not be imported: Java",
        "gap_2": "gap: it could not be imported: FTP",
    }


def test_a_problem_within_a_subflow_is_at_the_step_that_opens_it(routes):
    Path("inner.yaml").write_text("rowmill: 1\nflow:\n  - incoming:\n  - sort: nothing\n")
    opened = Opened(routes, "a.yaml", FLOW)
    opened.add("part", "subflow", {"flow": "inner.yaml"}, source="filter")
    assert opened.problems()["part"].startswith("error: sort: no column 'nothing'")
    assert opened.check()["opens"]["part"]["path"] == "inner.yaml"
    assert Opened(routes, "inner.yaml").problems() == {
        "incoming": "later: give its columns, to check this subflow by itself"
    }


def test_a_jobs_flows_are_checked_as_they_would_start(routes):
    Path("child.yaml").write_text("rowmill: 1\nparams: {least: integer}\nflow:\n  - generate: 1\n")
    opened = Opened(routes, "a.yaml", JOB)
    within = opened.check(within=["load"])
    assert (within["problems"], within["variables"]) == ({}, ["folder", "least"])
    assert names(within["columns"]["filter"]) == ["item", "count"]
    assert opened.problems(within=["group", "flow"])["read_csv"].startswith("later: no file")
    assert opened.preview("own", within=["group", "flow"])["rows"] == [["1"], ["2"]]

    opened.change("options", "load", "filter", condition="itme = 1")
    opened.change("options", "child", nonsense=1)
    problems = opened.problems()
    assert problems["load"].startswith("error: filter: no column 'itme'")
    assert problems["child"].startswith("error: no option 'nonsense'")
    assert list(opened.problems(within=["load"])) == ["filter"]


def test_a_task_opens_into_its_file_with_the_values_that_it_gives(routes):
    Path("child.yaml").write_text("rowmill: 1\nparams: {least: integer}\nflow:\n  - generate: 1\n")
    opens = Opened(routes, "a.yaml", JOB).check()["opens"]
    assert opens == {"child": {"path": "child.yaml", "params": {"least": "7"}}}


def test_a_preview_has_rows_profiles_and_sql_and_writes_nothing(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    found = opened.preview("write_csv")
    assert (found["rows"], found["is_whole"]) == ([["nuts", "30"], [None, "5"]], True)
    item, count = found["columns"]
    assert (item["nulls"], item["bars"]) == (1, [{"label": "nuts", "rows": 1}])
    assert count["range"] == ["5", "30"]
    assert [bar["rows"] for bar in count["bars"]] == [1, *[0] * 10, 1]
    assert ">=" in found["sql"]
    assert opened.preview("orders.rejects")["rows"][0][:2] == ["tea", "x"]
    assert sorted(each.name for each in Path().iterdir()) == ["a.yaml", "orders.csv"]


def test_a_preview_sends_nothing(routes, web):
    server = web(lambda request: "{}")
    opened = Opened(routes, "a.yaml", FLOW)
    opened.add("post", "call_http", {"url": server.url, "method": "POST"}, source="filter")
    opened.add("sink", "write_http", {"url": server.url}, source="filter")
    assert opened.problems() == {}
    assert "preview" in opened.preview("post")["detail"]
    assert len(opened.preview("sink")["rows"]) == 2
    assert server.requests == []


def test_only_what_leads_to_a_step_must_be_right_for_its_preview(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.change("options", "write_csv_2", path=None)
    assert len(opened.preview("filter")["rows"]) == 2
    assert "path is missing" in opened.preview("write_csv_2")["detail"]
    opened.remove("write_csv_2")
    assert "'x' is not an integer" in opened.preview("filter")["detail"]


def test_a_glance_gives_up_on_a_long_search_and_says_so(routes):
    text = "rowmill: 1\nflow:\n  - generate: 1000000\n  - filter: n in (1, 999999)\n"
    opened = Opened(routes, "a.yaml", text)
    glance, whole = opened.preview("filter", seconds=0), opened.preview("filter")
    assert (glance["rows"], glance["is_cut_short"], glance["is_whole"]) == ([["1"]], True, False)
    assert (whole["rows"], whole["is_whole"]) == ([["1"], ["999999"]], True)


def test_values_of_every_type_are_profiled_and_keep_their_digits(routes):
    columns = {
        "big": "9007199254740993 + n",
        "odd": "['nan', 'inf', '-1.7e308', '1.7e308'][n]::double",
        "day": "date '2026-01-01' + n::int",
        "at": "make_time(n, 0, 0)",
        "zoned": "to_timestamp(n)",
        "list": "[n]",
        "none": "null",
    }
    opened = Opened(routes, "a.yaml", "rowmill: 1\nflow:\n  - generate: 4\n")
    opened.add("derive", "derive", {"columns": columns}, source="generate")
    found = opened.preview("derive")
    assert found["rows"][0][1] == "9007199254740994"
    assert [sum(bar["rows"] for bar in c["bars"]) for c in found["columns"]] == [
        4,
        4,
        2,
        4,
        4,
        4,
        4,
        0,
    ]
    assert found["columns"][3]["range"] == ["2026-01-02", "2026-01-05"]


def test_no_secret_reaches_the_page(routes, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-key")
    opened = Opened(routes, "a.yaml", "rowmill: 1\nflow:\n  - read_csv: ${env.KEY}.csv\n")
    told = str([opened.check(), opened.preview("read_csv")])
    assert "${env.KEY}.csv" in told
    assert "hunter2" not in told
