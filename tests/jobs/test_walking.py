import threading
from datetime import datetime
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill import tasks
from rowmill.jobs.actions import If, Pass
from rowmill.jobs.history import History
from rowmill.jobs.variable_files import ReadVariables
from rowmill.jobs.waiting import Wait
from rowmill.model.context import RunContext


def stored(*listed, **settings):
    """As a job in a file, which has a history and can be resumed."""
    return rm.job(**settings)(lambda: list(listed))


def test_a_task_goes_on_with_the_one_below_unless_it_says_otherwise(trail):
    a, b, c, d, alert = trail.tasks("a b c d alert")
    job = [a.otherwise("alert"), b.then("d", "c"), c, d.then(), alert]
    assert trail.run(job) == "a b d c d"
    assert list(trail.summary.tasks) == ["a", "b", "d", "c", "d[2]"]
    assert trail.run(job, failing="a") == "a alert"
    assert (trail.error.task, trail.seen["alert"]["failed_task"]) == ("a", "a")


def test_a_task_that_recovers_clears_the_failure_on_its_path(trail):
    a, b = trail.tasks("a b")
    assert trail.run([a.otherwise("b"), b.recovers()], failing="a") == "a b"
    assert trail.summary.tasks == {"a": "recovered", "b": "ok"}


def test_a_condition_that_does_not_hold_takes_otherwise_and_a_switch_does_not(trail):
    a, b, c, d = trail.tasks("a b c d")
    assert trail.run([a.enabled(False), b.when("false").otherwise("d"), c.then(), d]) == "d"


def test_first_and_last_tasks_stand_around_the_links(trail):
    first, a, b, last = trail.tasks("first a b last")
    job = [last.last(), a.then("b"), b, first.first()]
    assert trail.run(job, failing="b") == "first a b last"
    assert trail.seen["last"]["failed_task"] == "b"
    assert trail.run(job, failing="first") == "first last"


def test_paths_that_start_together_run_side_by_side():
    meeting = threading.Barrier(2, timeout=20)

    def arrive():
        meeting.wait()

    meet = [tasks.Call(arrive).named(n).then() for n in "ab"]
    rm.run([Pass().then("a", "b").together(), *meet])


def test_an_abort_starts_nothing_more_in_a_job_of_triggers_either(trail):
    a, last = trail.tasks("a last")
    assert trail.run(stored(tasks.Fail("no", abort=True), a, last.last(), parallel=1)) == "last"


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ("[{log: a, then: lgo}]", "to go on with, there is no task 'lgo'"),
        ("[{log: a, then: []}, {log: b}]", "no `then` or `otherwise` leads to it"),
        ("[{name: a, log: a, then: []}, {log: b, after: a}]", "either triggers, or `then`"),
        ("[{name: a, log: a}, {log: b, always: last, then: a}]", "it runs first or last"),
        ("[{log: a, then: [], recovers: true}]", "nothing to recover from"),
        ("[{if: $absent, then: []}]", "no variable 'absent'"),
        ("[{log: a, let: {b: $absent}}]", "no variable 'absent'"),
        ("[{wait: {day: 3}}]", "give either a `duration`"),
        ("[{log: a}, {gap: it calls Java}]", "it could not be imported: it calls Java"),
    ],
)
def test_the_check_refuses_what_cannot_run(listed, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.check(write("job.yaml", f"rowmill: 1\njob: {listed}"))


def test_a_loop_is_longer_than_pythons_stack_and_the_history_has_every_turn():
    def up(n):
        return {"n": n + 1}

    light = [Pass().named(name) for name in "abcdefghij"]
    job = stored(tasks.Set(n="0"), tasks.Call(up), *light, If("$n < 100").then("up"))
    summary = rm.run(job)
    assert (summary.variables, summary.tasks["if[100]"]) == ({"n": 100}, "false")
    recorded = History(RunContext(file=job.file).state.folder).run(1).tasks
    assert {task.name: task.status for task in recorded} == summary.tasks


def test_a_resumed_loop_carries_on_in_the_turn_that_failed():
    done, failing = [], {3}

    def work(n):
        assert n not in failing
        done.append(n)

    up = tasks.Set(n="$n + 1").named("up")
    job = stored(tasks.Set(n="0"), up, tasks.Call(work), If("$n < 4").then("up"))
    with pytest.raises(rm.RunError, match=r"work\[3\]"):
        rm.run(job)
    failing.clear()
    assert rm.run(job, resume=True).tasks["up[3]"] == "done earlier"
    assert done == [1, 2, 3, 4]


def test_a_resumed_job_goes_back_to_what_led_it_to_fail(trail):
    tidy, load, report, alert = trail.tasks("tidy load report alert")
    job = stored(
        tidy.otherwise("load"),
        load.recovers(),
        report.then().otherwise("alert"),
        alert.recovers(),
        tasks.Fail("no report"),
    )
    assert trail.run(job, failing="tidy report") == "tidy load report alert"
    assert trail.run(job, failing="report", resume=True) == "report alert"
    assert (trail.run(job, resume=True), trail.error) == ("report", None)


def test_what_an_inner_job_exported_comes_back_when_a_job_is_resumed(trail):
    inner = stored(tasks.Set(x="1").export(), tasks.Set(y="2").export(1), tasks.Set(z="3"))
    job = stored(tasks.Run(stored(tasks.Run(inner))) >> trail.task("end"))
    trail.run(job, failing="end")
    trail.run(job, resume=True)
    assert trail.seen["end"] == {"x": 1}


def test_a_job_that_inherits_has_all_but_the_hidden_variables(trail):
    inner = stored(trail.task("see").let(c="$a + 1"), inherit=True)
    trail.run(tasks.Set(a="1", b="2") >> tasks.Run(inner, hide="b"))
    assert trail.seen["see"] == {"a": 1, "c": 2}


def test_let_takes_the_place_of_a_rows_columns(trail):
    rows = tasks.Run(rm.Rows(n=[1, 2], m=[3, 4]) >> rm.WriteMemory("t"))
    job = rows >> trail.task("see").for_each_row("t").let(sum="n + column_2", none="column_3")
    rm.check(job)
    trail.run(job)
    assert trail.seen["see"] == {"sum": 6, "none": None}


def test_a_password_from_a_file_is_masked_and_never_stored(capsys, monkeypatch):
    monkeypatch.setenv("ROWMILL_STATE", "state")
    write("a.properties", "db.password=hunter2\nurl=${db.password}@${host}\n")
    reading = ReadVariables("a.properties") >> tasks.Log(rm.Template("${url}"))
    with pytest.raises(rm.RunError):
        rm.run(stored(reading >> tasks.Fail("no"), expand=True))
    assert capsys.readouterr().err == "log: ${db.password}@${host}\n"
    assert not any(b"hunter2" in each.read_bytes() for each in Path("state").rglob("*.db"))


@pytest.mark.parametrize(
    ("until", "day", "end"),
    [
        ("12:01", None, "2024-04-03 12:01"),
        ("12:00", None, "2024-04-04 12:00"),
        ("6:30", "monday", "2024-04-08 06:30"),
        ("06:30", 31, "2024-05-31 06:30"),
    ],
)
def test_a_wait_ends_when_the_clock_next_shows_its_time(until, day, end):
    assert Wait(until=until, day=day).end(datetime(2024, 4, 3, 12)) == datetime.fromisoformat(end)
