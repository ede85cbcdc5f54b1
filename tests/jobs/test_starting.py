import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill import tasks


def state():
    return Path(os.environ["ROWMILL_STATE"])


def test_a_resumed_job_carries_on_with_the_variables_and_tables_of_what_was_done(trail):
    @rm.job
    def job() -> rm.Tasks:
        start, b, close = trail.tasks("open b close")
        keep = tasks.Run(rm.Generate(1, {"doc": "to_json(n)"}) >> rm.WriteMemory("t"))
        use = rm.ReadMemory("t") >> rm.Derive(kind="typeof(doc)") >> rm.SetVariables("kind")
        a = trail.task("a", day=date(2024, 3, 1))
        return [start.first(), a >> keep >> b >> tasks.Run(use), close.last()]

    assert trail.run(job, failing="b") == "open a b close"
    assert trail.run(job, failing="b", resume=True) == "open b close"
    assert trail.run(job, resume=True) == "open b close"
    assert trail.summary.variables == {"day": date(2024, 3, 1), "kind": "JSON"}
    assert list(state().glob("jobs/*/*/*")) == []
    assert trail.run(job, resume=True) == "open a b close"


def test_a_plain_start_does_everything_again(trail):
    job = rm.job(lambda: trail.task("a") >> trail.task("b"))
    trail.run(job, failing="b")
    assert trail.run(job) == "a b"


def test_a_handler_runs_again_when_the_resumed_task_fails_again(trail):
    a, fix = trail.tasks("a fix")
    job = rm.job(lambda: a.on_error >> fix)
    assert [trail.run(job, failing="a", resume=True) for _ in range(2)] == ["a fix"] * 2
    assert trail.run(job, resume=True) == "a"


def test_a_failure_that_was_recovered_is_not_tried_again(trail):
    a, fix, b = trail.tasks("a fix b")
    job = rm.job(lambda: a.on_error >> fix.recovers() >> b)
    trail.run(job, failing="a b")
    assert (trail.run(job, resume=True), trail.error) == ("b", None)


def test_a_resumed_loop_does_only_the_files_that_are_left_though_the_list_has_changed():
    seen = []

    def load(file):
        seen.append(int(file.read_text()))

    job = rm.job(lambda: tasks.Call(load).for_each_file("in/*"))
    for name, text in {"b": "1", "c": "2", "d": "x", "e": "4"}.items():
        write(f"in/{name}", text)
    with pytest.raises(rm.RunError):
        rm.run(job)
    Path("in/b").unlink()
    write("in/a", "0")
    write("in/d", "3")
    rm.run(job, resume=True)
    assert seen == [1, 2, 0, 3, 4]


def test_a_resumed_loop_appends_each_turn_once(trail):
    def turn(n):
        trail.append(str(n))
        if str(n) in trail.failing:
            raise ValueError

    @rm.job
    def body(n: int) -> rm.Tasks:
        return tasks.Run(rm.Rows(n=[n]) >> rm.WriteMemory("all", append=True)) >> tasks.Call(turn)

    keep = tasks.Run(rm.Rows(n=[1, 1, 2, 3]) >> rm.WriteMemory("t"))
    job = rm.job(lambda: keep >> tasks.Run(body).for_each_row("t"))
    assert trail.run(job, failing="2") == "1 1 2"
    assert trail.run(job, resume=True) == "2 3"
    assert trail.summary.tables["all"]["n"].to_pylist() == [1, 1, 2, 3]


TWO_TASKS = """rowmill: 1
params: {name: text}
job:
  - flow: [{rows: [{n: 1}]}, {write_csv: {path: once.csv, append: true}}]
  - fail: not yet
    enabled: $name = 'wrong'
"""


def test_resuming_with_other_parameters_must_name_the_run(cli):
    write("job.yaml", TWO_TASKS)
    assert cli("run job.yaml wrong").code == 1
    refused = cli("run job.yaml right --resume")
    assert (refused.code, "--resume-run 1" in refused.err) == (2, True)
    assert cli("run job.yaml right --resume-run 7").code == 2
    assert cli("run job.yaml right --resume-run 1").code == 0
    assert Path("once.csv").read_text() == "n\n1\n"


def test_a_flow_cannot_be_resumed():
    with pytest.raises(rm.ParamError, match="only a job"):
        rm.run(rm.Rows(n=[1]), resume=True)


def test_the_journal_holds_no_secret(trail, monkeypatch):
    @rm.job
    def job(token: rm.Secret) -> rm.Tasks:
        return tasks.Set(header="'Bearer ' || $token") >> trail.task("b")

    monkeypatch.setenv("TOKEN", "hunter22")
    trail.run(job, failing="b")
    assert not any(b"hunter22" in f.read_bytes() for f in state().rglob("*") if f.is_file())
    monkeypatch.setenv("TOKEN", "renewed")
    trail.run(job, resume=True)
    assert trail.seen["b"]["header"] == "Bearer renewed"


def failed_with_a_table(trail):
    keep = tasks.Run(rm.Generate(1000) >> rm.WriteMemory("t"))
    job = rm.job(lambda: keep >> trail.task("b"))
    trail.run(job, failing="b")
    return job


def test_a_damaged_table_is_never_resumed_from(trail):
    job = failed_with_a_table(trail)
    (table,) = state().rglob("*.arrow")
    table.write_bytes(table.read_bytes()[:2000])
    assert trail.run(job, resume=True) == ""
    assert "is damaged; run the job afresh" in trail.error.cause


def test_the_journal_of_a_later_release_is_refused(trail):
    job = failed_with_a_table(trail)
    with closing(sqlite3.connect(next(state().rglob("journal.db")))) as database:
        database.execute("PRAGMA user_version = 2")
    assert trail.run(job, resume=True) == ""
    assert "a later release" in trail.error.cause


def test_what_a_run_left_is_dropped_once_it_is_older_than_the_history(trail):
    failed_with_a_table(trail)
    for each in state().glob("jobs/*/*"):
        os.utime(each, (0, 0))

    @rm.job
    def other() -> rm.Tasks:
        return trail.task("a")

    trail.run(other)
    assert list(state().rglob("*.arrow")) == []


WAITING = """rowmill: 1
params: {name: text}
job:
  - flow: [{rows: [{n: 1}]}, {write_csv: {path: '${name}.csv', append: true}}]
  - name: wait
    wait_for_file: {path: '${name}.go'}
  - log: went on
  - log: 'closing: ${error}'
    always: last
    when: $error is not null
"""


@contextmanager
def waiting(name):
    """The job in a process of its own, once it has reached the task that waits."""
    write("job.yaml", WAITING)
    command = [sys.executable, "-m", "rowmill", "run", "job.yaml", name, "--log-format", "json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any('"task": "wait"' in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def arrive(name):
    os.utime(write(f"{name}.go", "x"), (time.time() - 60,) * 2)


def test_a_second_start_with_the_same_parameters_is_refused_and_others_run(cli):
    with waiting("a"):
        arrive("b")
        for flags in ("", "--resume"):
            second = cli(f"run ./job.yaml -p name=a {flags}")
            assert (second.code, "the same parameters (run 1, since" in second.err) == (1, True)
        assert cli("run job.yaml b").code == 0
        statuses = [line.split()[-2] for line in cli("runs").out.splitlines()[1:]]
    assert Path("a.csv").read_text() == "n\n1\n"
    assert (statuses[0], statuses[-1]) == ("ok", "running")


@pytest.mark.parametrize(
    ("number", "code", "status"), [(signal.SIGTERM, 143, "stopped"), (signal.SIGKILL, -9, "died")]
)
def test_a_job_that_a_signal_ended_can_be_resumed(cli, number, code, status):
    with waiting("a") as process:
        process.send_signal(number)
        told = process.stderr.read()
        assert process.wait() == code
    assert "went on" not in told
    assert ("closing: the job was stopped" in told) is (number == signal.SIGTERM)
    assert status in cli("runs").out
    arrive("a")
    assert "went on" in cli("run job.yaml a --resume").err
    assert Path("a.csv").read_text() == "n\n1\n"


def test_a_default_from_the_clock_keeps_its_value_in_the_resumed_run(trail):
    def started_on(today):
        @rm.job
        def daily(day: date = today) -> rm.Tasks:
            return trail.task("a") >> trail.task("b")

        return daily

    trail.run(started_on(date(2024, 3, 1)), failing="b")
    assert trail.run(started_on(date(2024, 3, 2)), resume=True) == "b"
    assert trail.seen["b"] == {"day": date(2024, 3, 1)}


def test_a_new_task_that_shifts_the_numbers_of_unnamed_ones_must_be_named(cli):
    def start(*entries):
        write("job.yaml", f"rowmill: 1\njob: [{', '.join(entries)}]")
        return cli("run job.yaml --resume")

    assert "--resume carries on" in start("log: A", "log: B", "fail: no").err
    assert "name those that are new" in start("log: NEW", "log: A", "log: B").err
    told = start("{name: new, log: NEW, always: first}", "log: A", "log: B").err
    assert ("new: NEW" in told, told.count("done earlier")) == (True, 2)


@pytest.mark.parametrize(("failing", "second_time"), [("tell", [3]), ("use", [1, 2, 3])])
def test_rows_held_in_memory_stay_new_only_if_a_task_that_may_use_them_is_undone(
    failing, second_time
):
    @rm.job
    def job(size: int, failing: str) -> rm.Tasks:
        new = rm.NewRows(rm.Cursor(name="c", column="n"))
        fetch = rm.Generate(size) >> new >> rm.WriteMemory("t")
        use = rm.ReadMemory("t") >> rm.Validate(fine="$failing != 'use'") >> rm.WriteCsv("out.csv")
        tell = tasks.Fail("no mail").enabled("$failing = 'tell'")
        return tasks.Run(fetch) >> tasks.Run(use) >> tell

    with pytest.raises(rm.RunError):
        rm.run(job, {"size": 2, "failing": failing})
    assert rm.run(job, {"size": 3, "failing": ""}).tables["t"]["n"].to_pylist() == second_time
