import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from support import write

import rowmill as rm

JOB = """rowmill: 1
params:
  size: integer
  token: {type: secret, default: null}
  shop: {type: connection, default: null}
job:
  - name: make
    flow: [{generate: '${size}'}, {write_csv: out.csv}]
  - fail: too few for ${token}
    when: $size < 2
    retries: 1
    retry_wait: 0.01
"""


def history():
    return Path(os.environ["ROWMILL_STATE"], "history.db")


def change(statement):
    with closing(sqlite3.connect(history())) as database, database:
        database.execute(statement)


def listed(cli, options=""):
    return [json.loads(line) for line in cli(f"runs --json {options}").out.splitlines()]


def test_a_run_is_kept_with_its_tasks_counts_and_error_but_no_secret(cli, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter22")
    cli(f"run {write('job.yaml', JOB)} 1 -p shop=postgresql://etl:letmein@127.0.0.1/shop")
    (run,) = listed(cli, "1")
    assert (run["status"], run["seconds"] > 0) == ("failed", True)
    assert run["params"] == {"size": "1", "shop": "postgresql://etl:***@127.0.0.1/shop"}
    assert "too few for ${env.TOKEN}" in run["error"]
    make, fail = run["tasks"]
    assert make["counts"][1] == {
        "step": "write_csv",
        "verb": "written",
        "rows": 1,
        "path": "out.csv",
    }
    assert (make["status"], fail["status"], fail["tries"]) == ("ok", "failed", 2)
    assert not any(secret in history().read_bytes() for secret in (b"hunter22", b"letmein"))
    shown = " ".join(cli("runs 1").out.split())
    assert "parameter size=1" in shown
    assert "written 1 make/write_csv out.csv" in shown


def test_runs_are_listed_newest_first_by_file_or_by_failure(cli):
    write("job.yaml", JOB)
    write("flow.yaml", "rowmill: 1\nflow: [{generate: 1}, {write_csv: b.csv}]")
    for line in ("job.yaml 1", "flow.yaml", "job.yaml 2", "job.yaml 3 --no-history"):
        cli(f"run {line}")
    wanted = {"": [3, 2, 1], "job.yaml": [3, 1], "--failed": [1], "--limit 2": [3, 2]}
    assert {each: [run["run"] for run in listed(cli, each)] for each in wanted} == wanted
    assert cli("runs 9").code == 2


def test_a_file_that_does_not_load_is_a_failed_run(cli):
    cli(f"run {write('job.yaml', JOB.replace('retries', 'retrys'))} 1")
    cli(f"run {write('job.yaml', JOB)}")
    assert [(run["status"], run["error"].split(": ")[-1][:19]) for run in listed(cli)] == [
        ("failed", "the parameter size "),
        ("failed", "no setting 'retrys'"),
    ]


def test_from_python_only_a_jobs_runs_are_kept(cli):
    rm.run(rm.Rows(n=[1]) >> rm.WriteCsv("a.csv"))
    rm.run(write("job.yaml", JOB), {"size": 2})
    assert [run["name"] for run in listed(cli)] == ["job"]


def test_old_runs_are_pruned_whole_and_their_numbers_never_come_back(cli):
    cli(f"run {write('job.yaml', JOB)} 2")
    change("UPDATE runs SET started = '2001-01-01T00:00:00.000+00:00'")
    cli("run job.yaml 2")
    assert [run["run"] for run in listed(cli)] == [2]
    with closing(sqlite3.connect(history())) as database:
        left = database.execute("SELECT run FROM tasks UNION SELECT run FROM counts").fetchall()
    assert left == [(2,)]


def test_a_project_keeps_its_state_beside_its_file_and_may_keep_no_history(cli, monkeypatch):
    monkeypatch.delenv("ROWMILL_STATE")
    write("rowmill.yaml", "rowmill: 1\nhistory_days: 0")
    cli(f"run {write('job.yaml', JOB)} 2")
    assert not Path(".rowmill/history.db").exists()
    write("rowmill.yaml", "rowmill: 1")
    cli("run job.yaml 2")
    assert [run["file"] for run in listed(cli)] == ["job.yaml"]
    assert Path(".rowmill/history.db").exists()


def test_a_history_of_a_later_release_is_left_alone_and_costs_only_a_warning(cli):
    cli(f"run {write('job.yaml', JOB)} 2")
    change("PRAGMA user_version = 2")
    before, result = history().read_bytes(), cli("run job.yaml 2")
    assert (result.code, result.err.count("is in format 2, not 1; upgrade rowmill")) == (0, 1)
    assert (history().read_bytes(), cli("runs").code) == (before, 1)
