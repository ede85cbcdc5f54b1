import json
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from feeding import until
from support import write

from rowmill.web import children
from rowmill.web.app import application

SALES = """
rowmill: 1
params: {out: path, note: {type: text, default: none}}
flow:
  - generate: {count: 5, columns: {text: "if(n = 2, 'x', n::text)"}}
  - name: cast
    cast: {text: integer}
  - filter: text > 1
  - derive: {note: $note}
  - write_csv: ${out}
  - from: cast.rejects
    print: "'bad ' || n"
"""
STUCK = """
rowmill: 1
flow:
  - generate: 3
  - filter: n > 1
  - name: saved
    write_csv: out.csv
  - from: filter
    delay: 600
  - write_csv: late.csv
"""
NIGHTLY = """
rowmill: 1
job:
  - name: days
    flow: [{generate: 2}, {write_memory: days}]
  - name: load
    for_each_row: days
    flow: [{generate: 3}, {filter: n > 1}, {write_csv: "day${n}.csv"}]
  - name: deliver
    retries: 1
    retry_wait: 0
    flow:
      - read_csv: ready.csv
      - write_csv: sent.csv
"""


def start(routes, file, **order):
    answer = routes.post("/api/runs", json={"file": file, **order})
    assert answer.status_code == 200, answer.text
    return answer.json()


def latest(routes, file, holds=lambda run: run["status"] != "running"):
    def look():
        run = routes.get("/api/runs/latest", params={"file": file}).json()
        assert holds(run) or run["status"] == "running", run["failure"]
        return holds(run) and run

    return until(look)


def ran(routes, file, **order):
    start(routes, file, **order)
    return latest(routes, file)


def log(routes, run, after=0):
    lines = routes.get(f"/api/runs/{run['child']}/log", params={"after": after}).json()["lines"]
    return [each["text"] for each in lines]


def script(body):
    """A job that calls one function."""
    write("code.py", f"import os, signal, sys, time\n\ndef work():\n    {body}\n")
    write("job.yaml", "rowmill: 1\nparams: {token: secret}\njob:\n  - call: code.py:work\n")
    return "job.yaml"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", 'say "hunter2"\nand swordfish')


def test_a_flow_runs_as_on_the_command_line_and_every_link_is_counted(routes, cli):
    write("--quiet.yaml", SALES)
    write("json.py", "raise SystemExit('a file of the project hid a module')")
    note = "--debug;$(date)"
    run = ran(routes, "--quiet.yaml", params={"out": "page.csv", "note": note})
    assert cli(f"run ./--quiet.yaml line.csv -p note={note}").code == 0

    assert run["status"] == "ok"
    assert Path("page.csv").read_text() == Path("line.csv").read_text()
    links = {"generate": 5, "cast": 4, "cast.rejects": 1, "filter": 3, "derive": 3}
    assert run["counts"] == links
    assert log(routes, run)[0] == "bad 2"
    assert log(routes, run, after=1) == log(routes, run)[1:]
    ours, theirs = (json.loads(cli(f"runs {n} --json").out.replace("page", "line")) for n in (1, 2))
    assert ours["params"] == theirs["params"]
    assert ours["tasks"][0]["counts"] == theirs["tasks"][0]["counts"]


def test_counts_come_while_it_runs_and_a_cancel_leaves_nothing(routes):
    write("stuck.yaml", STUCK)
    start(routes, "stuck.yaml")
    run = latest(routes, "stuck.yaml", lambda run: run["counts"].get("filter"))
    assert (run["status"], run["counts"]["generate"], run["counts"]["filter"]) == ("running", 3, 2)
    assert routes.get("/api/runs").json()["runs"][0]["rows_read"] == 3

    routes.post(f"/api/runs/{run['id']}/cancel")
    run = latest(routes, "stuck.yaml")
    assert run["status"] == "stopped"
    assert "written" not in [each["verb"] for each in run["rows"]]
    assert [each.name for each in Path().iterdir()] == ["stuck.yaml"]


def test_a_failed_job_tells_where_and_is_resumed(routes):
    write("nightly.yaml", NIGHTLY)
    run = ran(routes, "nightly.yaml")
    assert run["tasks"] == {"days": "ok", "load": "ok", "deliver": "failed"}
    assert (run["counts"]["load/generate"], run["counts"]["load/filter"]) == (6, 4)
    failure = run["failure"]
    assert [failure[n] for n in ("task", "step", "file")] == ["deliver", "read_csv", "nightly.yaml"]
    whole = routes.get("/api/runs/1").json()
    tries = {each["name"]: each["tries"] for each in whole["timeline"]}
    assert (tries["load[2]"], tries["deliver"], whole["can_resume"]) == (1, 2, True)

    write("ready.csv", "a\n1\n")
    run = ran(routes, "nightly.yaml", resume_run=1)
    assert run["tasks"] == {"days": "done earlier", "load": "done earlier", "deliver": "ok"}
    assert routes.get("/api/runs/2").json()["resumes"] == 1
    assert not routes.get("/api/runs/1").json()["can_resume"]


def test_the_log_keeps_its_end_and_no_secret(routes):
    much = "[print(n) for n in range(50_000)]; print('x' * 200_000)"
    told = "print(os.environ['TOKEN'], file=sys.stderr); print(repr(os.environ['TOKEN']))"
    run = ran(routes, script(f"{much}; {told}; raise ValueError(os.environ['TOKEN'])"))
    lines = log(routes, run)
    assert len(lines) == 2000
    assert {"49999", "x" * 1000 + "…", "${env.TOKEN}"} <= set(lines)
    seen = str(lines) + routes.get(f"/api/runs/{run['id']}").text
    assert "hunter2" not in seen
    assert "swordfish" not in seen


def test_a_child_that_dies_is_reported(routes):
    run = ran(routes, script("os.kill(os.getpid(), signal.SIGKILL)"))
    assert (run["status"], run["tasks"]) == ("died", {"work": "died"})
    assert "ended by signal 9" in run["failure"]["message"]


def test_a_second_cancel_ends_what_does_not_heed_the_first(routes, monkeypatch):
    monkeypatch.setattr(children, "SECONDS_TO_INSIST", 0.1)
    file = script("os.kill(os.getpid(), signal.SIGSTOP)")
    start(routes, file)
    run = latest(routes, file, lambda run: run["tasks"])
    for _ in range(2):
        routes.post(f"/api/runs/{run['id']}/cancel")
    assert latest(routes, file)["failure"]["message"].startswith("the run was ended by force")


def test_a_listed_feed_runs_once(routes):
    write("rowmill.yaml", "rowmill: 1\nfeeds: {calls: {file: feed.yaml, params: {out: a.csv}}}\n")
    watch = "{path: inbox/*.csv, columns: {n: integer}, settle: 0}"
    steps = f"flow:\n  - watch: {watch}\n  - write_csv: ${{out}}\n"
    write("feed.yaml", "rowmill: 1\nparams: {out: path}\n" + steps)
    write("inbox/1.csv", "n\n7\n")
    form = routes.post("/api/runs/form", json={"file": "calls"}).json()
    assert (form["is_feed"], form["params"][0]["default"]) == (True, "a.csv")
    by_file = {"file": "feed.yaml", "params": {"out": "b.csv"}}
    assert routes.post("/api/runs/form", json=by_file).json()["is_feed"]

    run = ran(routes, "calls", once=True)
    assert (run["status"], run["rows_read"]) == ("ok", 1)
    assert Path("a.csv").read_text() == "n\n7\n"


def test_runs_stop_with_the_server(cli):
    write("stuck.yaml", STUCK)
    headers = {"authorization": "Bearer t"}
    with TestClient(application("t"), "http://127.0.0.1", headers=headers) as routes:
        start(routes, "stuck.yaml")
        latest(routes, "stuck.yaml", lambda run: run["counts"].get("filter"))
    assert json.loads(cli("runs --json").out)["status"] == "stopped"


def test_a_child_whose_server_is_gone_tidies_up(cli):
    write("stuck.yaml", STUCK)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "rowmill.cli.watched"], **pipes) as child:
        child.stdin.write(b'{"file": "stuck.yaml"}\n')
        child.stdin.flush()
        next(line for line in child.stdout if b'"filter": 2' in line)
    assert json.loads(cli("runs --json").out)["status"] == "stopped"
    assert [each.name for each in Path().iterdir()] == ["stuck.yaml"]


@pytest.mark.parametrize(
    ("order", "status"),
    [
        ({"file": "../sales.yaml"}, 403),
        ({"file": ".hidden/sales.yaml"}, 403),
        ({"file": "outside"}, 403),
        ({"file": "absent.yaml"}, 404),
        ({"file": "sales.yaml", "params": {"out=a": "b"}}, 400),
        ({"file": "sales.yaml", "params": {"out": "sftp://ann:***@127.0.0.1/a.csv"}}, 400),
    ],
)
def test_a_bad_order_starts_nothing(routes, order, status):
    write("rowmill.yaml", "rowmill: 1\nfeeds: {outside: {file: ../feed.yaml}}\n")
    write("sales.yaml", SALES)
    assert routes.post("/api/runs", json=order).status_code == status
    assert routes.get("/api/runs").json()["runs"] == []


def test_the_form_tells_of_a_wrong_value(routes):
    write("a.yaml", "rowmill: 1\nparams: {n: integer}\nflow:\n  - generate: ${n}\n")
    form = routes.post("/api/runs/form", json={"file": "a.yaml", "params": {"n": "x"}}).json()
    assert form["problem"] == "the parameter n cannot be 'x': it should be a whole number"
    assert not form["is_feed"]
