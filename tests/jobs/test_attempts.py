import sys
import threading
from pathlib import Path

import pytest

import rowmill as rm
from rowmill import tasks
from rowmill.model.stopping import Stop


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(Stop, "sleep", lambda _, seconds: asked.append(seconds))
    return asked


def test_the_wait_between_tries_doubles_up_to_a_limit_and_the_handler_runs_once(trail, waits):
    a, fix = trail.tasks("a fix")
    assert trail.run(a.retries(8, "2s").on_error >> fix, failing="a") == "a " * 9 + "fix"
    assert waits == [2, 4, 8, 16, 32, 64, 128, 128]


def test_a_flow_that_is_tried_again_leaves_only_the_rows_of_its_last_try(waits):
    tries = []

    def flaky(row):
        tries.append(row["n"])
        if tries == [1, 2]:
            raise OSError("try again")
        return row

    rows = rm.Rows(n=[1, 2]) >> rm.PythonRows(flaky, columns={"n": "integer"})
    ends = [rows >> rm.WriteCsv("out.csv", append=True), rows >> rm.WriteMemory("t", append=True)]
    summary = rm.run(tasks.Run(ends).retries(3))
    assert (Path("out.csv").read_text(), len(summary.tables["t"]), waits) == ("n\n1\n2\n", 2, [1])


def spin():
    while True:
        pass


ENDLESS = {
    "flow": lambda: tasks.Run(rm.Generate(10**12) >> rm.WriteCsv("out/a.csv")),
    "query": lambda: tasks.Run(
        rm.Rows(n=[1])
        >> rm.Sql("select sum(hash(range)) as n from range(1000000000000000)")
        >> rm.WriteCsv("out/a.csv")
    ),
    "function": lambda: tasks.Call(spin),
    "program": lambda: tasks.Program([sys.executable, "-c", "import time; time.sleep(9999)"]),
    "job": lambda: tasks.Run(rm.job(lambda: tasks.Call(spin))),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_a_time_out_stops_the_task_fails_it_and_leaves_no_output(trail, kind):
    assert trail.run(ENDLESS[kind]().timeout(0.5).on_error >> trail.task("fix")) == "fix"
    assert trail.error.cause == "it timed out after 0.5 s"
    assert list(Path().glob("out/*")) == []


def test_each_try_has_the_whole_time(waits):
    tries = []

    def slow_once():
        tries.append(1)
        if len(tries) == 1:
            spin()

    assert rm.run(tasks.Call(slow_once).timeout(1).retries(1)).tasks == {"slow_once": "ok"}


def test_a_try_that_will_not_stop_is_never_tried_again_beside_itself(waits):
    release, tries = threading.Event(), []

    def blocked():
        tries.append(1)
        release.wait()

    try:
        with pytest.raises(rm.RunError, match=r"timed out after 0\.2 s, and has not stopped"):
            rm.run(tasks.Call(blocked).timeout(0.2).retries(2))
    finally:
        release.set()
    assert tries == [1]
