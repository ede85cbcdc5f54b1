"""Runs that were made from the command line."""

from pathlib import Path

import pytest
from support import write

from rowmill.web import run_views

GOOD = "rowmill: 1\nflow:\n  - generate: 2\n  - write_csv: a.csv\n"
BAD = 'rowmill: 1\nflow:\n  - generate: 2\n  - name: it\'s (odd)\n    abort: "no: never"\n'


def listed(routes, **query):
    page = routes.get("/api/runs", params=query).json()
    return [each["number"] for each in page["runs"]], page["older"]


def test_the_history_is_filtered_and_paged(routes, cli):
    write("good.yaml", GOOD)
    write("flows/bad.yaml", BAD)
    for file in ("good", "flows/bad", "good", "flows/bad", "good"):
        cli(f"run {file}.yaml")
    assert listed(routes, limit=2) == ([5, 4], 4)
    assert listed(routes, limit=3, before=4) == ([3, 2, 1], None)
    assert listed(routes, failed=True, limit=1) == ([4], 4)
    assert listed(routes, file="good.yaml") == ([5, 3, 1], None)

    good, bad = (routes.get(f"/api/runs/{number}").json() for number in (1, 2))
    assert good["rows"][-1] == {"verb": "written", "step": "write_csv", "rows": 2, "path": "a.csv"}
    assert (good["timeline"], good["child"]) == ([], None)
    assert (bad["file"], bad["failure"]["step"]) == ("flows/bad.yaml", "it's (odd)")
    assert bad["failure"]["message"].endswith("no: never")
    assert routes.post("/api/runs/1/cancel").status_code == 404


@pytest.mark.parametrize("has_project_file", [False, True])
def test_runs_of_files_in_other_folders_are_not_shown(routes, cli, monkeypatch, has_project_file):
    write("shop/ours.yaml", GOOD)
    write("shop2/theirs.yaml", GOOD)
    monkeypatch.chdir("shop")
    if has_project_file:
        write("rowmill.yaml", "rowmill: 1\n")
    assert [cli(f"run {file}").code for file in ("ours.yaml", "../shop2/theirs.yaml")] == [0, 0]
    assert [each["file"] for each in routes.get("/api/runs").json()["runs"]] == ["ours.yaml"]
    assert [routes.get(f"/api/runs/{n}").status_code for n in (1, 2, 10**30)] == [200, 404, 404]


def test_a_run_is_repeated_with_what_it_was_given(routes, cli, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hunter2")
    project = """
        rowmill: 1
        params: {key: "${env.SHOP_KEY}"}
        connections: {shop: {url: "sqlite:///shop.db"}, copy: {url: "sqlite:///copy.db"}}
        environments: {test: {}}
    """
    write("rowmill.yaml", project)
    params = "{key: text, shop: connection, n: {type: integer, default: 1}, day: date}"
    write("a.yaml", f"{GOOD}params: {params}\n")
    assert cli("run a.yaml --env test -p shop=copy -p day=2024-02-29").code == 0
    order = routes.get("/api/runs/1/order").json()
    assert (order["env"], order["params"]) == ("test", {"shop": "copy", "day": "2024-02-29"})
    assert "hunter2" not in routes.get("/api/runs/1").text


def test_the_flows_of_one_python_file_are_told_apart(routes, cli):
    flow = "@rm.flow\ndef {}():\n    return rm.Generate(1)\n"
    write("both.py", "import rowmill as rm\n" + flow.format("both") + flow.format("other"))
    for name in ("both", "other"):
        cli(f"run both.py:{name}")
    assert listed(routes, file="both.py:other") == ([2], None)
    assert routes.get("/api/runs/1/order").json()["file"] == "both.py:both"


def test_a_long_loop_shows_the_turn_that_failed(routes, cli, monkeypatch):
    monkeypatch.setattr(run_views, "MOST_TASKS", 4)
    days = "{name: days, flow: [{generate: 5}, {write_memory: days}]}"
    each = "{name: each, for_each_row: days, flow: [{generate: 1}, {abort: {condition: $n = 5}}]}"
    Path("job.yaml").write_text(f"rowmill: 1\njob: [{days}, {each}]\n")
    cli("run job.yaml")
    run = routes.get("/api/runs/1").json()
    assert [each["name"] for each in run["timeline"]] == ["days", "each", "each[1]", "each[5]"]
    assert (run["tasks_left_out"], run["failure"]["task"]) == (3, "each")
