import threading

import pytest
from support import write

import rowmill as rm
from rowmill import tasks


def in_turn(function):
    return rm.job(parallel=1)(function)


@pytest.mark.parametrize(
    ("failing", "ran", "blamed"),
    [("", "a b c", None), ("a", "a fix", "a"), ("b", "a b fix", "b"), ("c", "a b c", "c")],
)
def test_a_task_follows_success_and_a_handler_follows_any_failure_of_its_chain(
    trail, failing, ran, blamed
):
    a, b, c, fix = trail.tasks("a b c fix")
    assert trail.run([a >> b >> c, (a >> b).on_error >> fix], failing=failing) == ran
    assert (trail.error and trail.error.task) == blamed


def test_a_task_after_several_waits_for_all_of_them_to_end_well(trail):
    a, b, c = trail.tasks("a b c")
    job = in_turn(lambda: [a, b] >> c)
    assert trail.run(job) == "a b c"
    assert trail.run(job, failing="a") == "a b"


def test_a_failure_does_not_stop_tasks_that_are_not_linked_to_it(trail):
    a, b, c = trail.tasks("a b c")
    assert trail.run(in_turn(lambda: [a, b >> c]), failing="a") == "a b c"
    assert trail.error.task == "a"


def test_a_handler_sees_the_failed_task_and_its_message_and_so_does_what_follows_it(trail):
    a, fix, tell = trail.tasks("a fix tell")
    trail.run(a.on_error >> fix >> tell, failing="a")
    assert trail.seen["fix"] == trail.seen["tell"]
    assert trail.seen["fix"] == {"error": str(trail.error), "failed_task": "a", "failed_step": ""}
    assert "ValueError: a broke" in str(trail.error)


def test_a_recovering_handler_ends_the_job_well_but_the_failed_chain_stays_stopped(trail):
    a, b, fix = trail.tasks("a b fix")
    assert trail.run([a >> b, a.on_error >> fix.recovers()], failing="a") == "a fix"
    assert trail.summary.tasks == {"a": "recovered", "b": "skipped", "fix": "ok"}


def test_a_recovering_handler_that_fails_recovers_nothing(trail):
    a, fix = trail.tasks("a fix")
    trail.run(a.on_error >> fix.recovers(), failing="a fix")
    assert trail.error.task == "a"


def test_a_handler_recovers_only_the_failure_that_it_handles(trail):
    a, b, fix = trail.tasks("a b fix")
    trail.run([a.on_error >> fix.recovers(), b], failing="a b")
    assert trail.error.task == "b"


@pytest.mark.parametrize(("n", "ran"), [(2, "a b c"), (1, "a"), (None, "a")])
def test_a_condition_that_does_not_hold_skips_the_task_and_what_follows(trail, n, ran):
    b, c = trail.tasks("b c")
    assert trail.run(trail.task("a", n=n) >> b.when("$n > 1") >> c) == ran
    assert trail.error is None


@pytest.mark.parametrize("switch", [False, "$n > 1"])
def test_what_follows_a_task_that_is_off_still_runs(trail, switch):
    b, c = trail.tasks("b c")
    assert trail.run(trail.task("a", n=1) >> b.enabled(switch) >> c) == "a c"


def test_a_wrong_condition_fails_its_task_where_a_handler_sees_it(trail):
    a, fix = trail.tasks("a fix")
    assert trail.run(a.when("$absent > 1").on_error >> fix) == "fix"
    assert "no variable 'absent'" in trail.error.cause


@pytest.mark.parametrize(
    ("failing", "ran"),
    [("", "open a b close"), ("a", "open a close"), ("open", "open close")],
)
def test_first_and_last_tasks_frame_the_job_whatever_fails(trail, failing, ran):
    start, a, b, close = trail.tasks("open a b close")
    assert trail.run([close.last(), a >> b, start.first()], failing=failing) == ran
    assert trail.seen["close"]["failed_task"] == (failing or None)


def test_a_failing_last_task_fails_the_job_and_the_next_still_runs(trail):
    a, y, z = trail.tasks("a y z")
    assert trail.run([a, y.last(), z.last()], failing="y") == "a y z"
    assert trail.error.task == "y"


def test_the_job_goes_on_once_a_first_task_is_recovered(trail):
    start, fix, a = trail.tasks("open fix a")
    job = [a, start.first().on_error >> fix.recovers()]
    assert (trail.run(job, failing="open"), trail.error) == ("open fix a", None)


def test_unlinked_tasks_run_side_by_side_up_to_the_limit():
    meeting, lock, now, most = threading.Barrier(2, timeout=60), threading.Lock(), [0], []

    def meet():
        with lock:
            now[0] += 1
            most.append(now[0])
        meeting.wait()
        with lock:
            now[0] -= 1

    rm.run(rm.job(parallel=2)(lambda: [tasks.Call(meet) for _ in range(6)]))
    assert (len(most), max(most)) == (6, 2)


def test_flows_side_by_side_keep_their_own_rows():
    def summing(n):
        rows = rm.Generate(20_000, {"v": f"n * {n}"}) >> rm.Sort("v desc")
        return tasks.Run(rows >> rm.GroupBy(**{f"sum_{n}": "sum(v)"}) >> rm.SetVariables())

    found = rm.run([summing(n) for n in range(1, 7)]).variables
    assert found == {f"sum_{n}": 200_010_000 * n for n in range(1, 7)}


def stepped(trail, text):
    write("in.csv", text)
    rows = rm.ReadCsv("in.csv", columns={"n": "integer"}).named("source")
    checked = rows >> rm.Validate(positive="n > 0").named("rule")
    flow = tasks.Run(checked >> rm.WriteCsv("out.csv"))
    return [
        flow >> trail.task("flow_ok"),
        flow.on_error >> trail.task("flow_error"),
        flow.on_step_ok("rule") >> trail.task("rule_ok") >> trail.task("then"),
        flow.on_step_error("rule") >> trail.task("rule_error"),
        flow.on_step_error("source") >> trail.task("source_error"),
    ]


@pytest.mark.parametrize(
    ("value", "ran", "step"),
    [
        ("1", "rule_ok then flow_ok", None),
        ("-1", "rule_error flow_error", "rule"),
        ("x", "source_error flow_error", "source"),
    ],
)
def test_step_triggers_fire_before_the_flows_own_and_only_for_the_cause(trail, value, ran, step):
    assert trail.run(stepped(trail, f"n\n{value}\n")) == ran
    assert trail.seen[trail[-1]].get("failed_step") == step


def test_a_step_trigger_sees_the_flows_outputs_committed():
    flow = tasks.Run(rm.Rows(n=[1]).named("source") >> rm.WriteCsv("out.csv"))
    reading = tasks.Run(rm.ReadCsv("out.csv") >> rm.SetVariables())
    assert rm.run(flow.on_step_ok("source") >> reading).variables == {"n": 1}


def test_a_step_that_is_off_fires_no_trigger(trail):
    flow = tasks.Run(rm.Rows(n=[1]) >> rm.WriteCsv("out.csv").named("sink").enabled(False))
    assert trail.run([flow.on_step_ok("sink") >> trail.task("a"), flow >> trail.task("b")]) == "b"


def test_a_flow_that_fails_its_check_fires_the_error_triggers(trail):
    flow = tasks.Run(rm.Rows(n=[1]) >> rm.Filter("m > 1") >> rm.WriteCsv("out.csv"))
    assert trail.run(flow.on_step_error("filter") >> trail.task("fix")) == "fix"
    assert "no column 'm'" in trail.seen["fix"]["error"]


@pytest.mark.parametrize(
    ("failing", "ran"), [("", "a next"), ("a", "a fallback next"), ("a fallback", "a fallback")]
)
def test_a_task_that_needs_any_carries_on_after_a_task_or_its_fallback(trail, failing, ran):
    a, fallback, following = trail.tasks("a fallback next")
    job = [a, a.on_error >> fallback.recovers()] >> following.needs("any")
    assert trail.run(job, failing=failing) == ran


@pytest.mark.parametrize(("n", "ran"), [(1, "a small next"), (9, "a large next"), (5, "a")])
def test_branches_that_conditions_choose_between_meet_again(trail, n, ran):
    small, large, following = trail.tasks("small large next")
    branches = [small.when("$n < 5"), large.when("$n > 5")]
    assert trail.run(trail.task("a", n=n) >> branches >> following.needs("any")) == ran


def test_a_last_task_may_put_the_error_in_text_though_there_is_none(capsys):
    rm.run([tasks.Set(a="1"), tasks.Log(rm.Template("done [${error}]")).last()])
    assert capsys.readouterr().err == "log: done []\n"


def test_a_handler_of_several_failures_sees_each(trail):
    a, b, fix = trail.tasks("a b fix")
    trail.run([a.on_error, b.on_error] >> fix, failing="a b")
    assert [line[-7:] for line in trail.seen["fix"]["error"].splitlines()] == ["a broke", "b broke"]
