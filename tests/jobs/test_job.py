import re

import pytest

import rowmill as rm
from rowmill import tasks


def log(name):
    return tasks.Log(name).named(name)


def forgets_a_task():
    log("lost")
    return log("a")


def forgets_a_chain():
    a, b = log("a"), log("b")
    a.on_error >> b
    return [a, b]


def has_twins():
    a = tasks.Log("a")
    return [a.retries(2) >> log("b"), a.on_error >> log("c")]


def waits_for_itself():
    a, b = log("a"), log("b")
    return a >> b >> a


def needs_both_outcomes():
    a = log("a")
    return [a >> log("b"), a.on_error >> log("fix") >> log("c")] >> log("never")


@rm.flow
def some_flow() -> rm.Outputs:
    return rm.Rows(n=[1])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (forgets_a_task, "does not return this task"),
        (forgets_a_chain, "does not return the chain"),
        (has_twins, "both with and without a setting"),
        (waits_for_itself, "it waits for itself: a > b > a"),
        (needs_both_outcomes, "it can never run, as fix runs only if a fails"),
        (lambda: None, "returns nothing"),
        (lambda: log("a") >> some_flow, "tasks.Run(...) makes one"),
        (lambda: log("a") >> print, "tasks.Call(...) makes one"),
        (lambda: [log("a"), log("a")], "two tasks"),
        (lambda: log("a/b"), "cannot be empty, hold a /"),
        (lambda: log("a").recovers(), "nothing to recover from"),
        (lambda: log("a") >> log("b").first(), "it runs first"),
        (lambda: log("a").on_step_ok("s") >> log("b"), "a runs no flow"),
        (lambda: log("a").timeout("soon"), "timeout"),
        (lambda: log("a").retries(-1), "retries"),
        (lambda: tasks.Log("a", retries=1), "write Log(...).retries(...)"),
        (lambda: tasks.Log(mesage=rm.Template("${a}")), "did you mean 'message'"),
        (lambda: log("a").for_each_row("t").for_each_file("*"), "not both"),
    ],
)
def test_a_wrong_job_is_refused_with_its_line_before_any_task_runs(function, cause, capsys):
    with pytest.raises(rm.CheckError, match=re.escape(cause)) as caught:
        rm.run(rm.job(function))
    assert re.search(r"test_job.py:\d+", caught.value.where)
    assert capsys.readouterr().err == ""


def test_tasks_are_named_after_their_flows_and_functions_or_else_their_kinds():
    def tidy():
        pass

    job = [tasks.Run(some_flow), tasks.Call(tidy), tasks.Log("a"), tasks.Log("b")]
    assert set(rm.run(job).tasks) == {"some_flow", "tidy", "log", "log_2"}


def test_named_copies_of_one_task_each_run(trail):
    a = trail.task("a")
    assert trail.run(a.named("once") >> a.named("again")) == "a a"
