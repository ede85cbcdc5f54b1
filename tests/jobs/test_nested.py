import pytest
from support import write

import rowmill as rm
from rowmill import tasks


def test_a_job_within_a_job_gets_its_parameters_and_the_tables_and_gives_what_is_taken(trail):
    @rm.job
    def child(factor: int) -> rm.Tasks:
        scaled = rm.ReadMemory("t") >> rm.Derive(n="n * $factor") >> rm.WriteMemory("t")
        return tasks.Run(scaled) >> trail.task("inner", taken=1, private=2)

    start = tasks.Run(rm.Rows(n=[2]) >> rm.WriteMemory("t")) >> tasks.Set(factor="3", other="4")
    trail.run(start >> tasks.Run(child, take="taken"))
    assert trail.seen["inner"] == {"factor": 3}
    assert trail.summary.variables == {"factor": 3, "other": 4, "taken": 1}
    assert trail.summary.tables["t"].to_pylist() == [{"n": 6}]


def test_a_failure_within_a_job_runs_its_last_tasks_and_then_the_outer_handler(trail):
    a, close, fix = trail.tasks("a close fix")
    inner = tasks.Run(rm.job(lambda: [a, close.last()])).named("inner")
    assert trail.run(inner.on_error >> fix, failing="a") == "a close fix"
    assert trail.seen["fix"]["failed_task"] == "inner/a"


def test_a_job_that_is_tried_again_carries_on_from_its_failed_task(trail):
    a, b = trail.tasks("a b")
    assert trail.run(tasks.Run(rm.job(lambda: a >> b)).retries(2, 0.01), failing="b") == "a b b b"


def test_counts_become_variables():
    rows = rm.Rows(n=[1, -1, 2]).named("source") >> rm.Validate(positive="n > 0")
    ends = [rows >> rm.WriteCsv("good.csv").named("good"), rows.rejects >> rm.PassThrough()]
    counts = {"came": "source", "went": "good", "bad": "validate.rejects"}
    assert rm.run(tasks.Run(ends, counts=counts)).variables == {"came": 3, "went": 2, "bad": 1}


def test_a_file_is_found_beside_the_job_whatever_the_working_folder():
    write("jobs/child.yaml", "rowmill: 1\nflow: [{rows: [{n: 1}]}, {set_variables: }]")
    job = write("jobs/job.yaml", "rowmill: 1\njob: [{run: child.yaml}]")
    assert rm.run(job).variables == {"n": 1}


def test_a_job_that_runs_itself_is_stopped():
    job = write("job.yaml", "rowmill: 1\njob: [{run: job.yaml}]")
    for start in (rm.run, rm.check):
        with pytest.raises(rm.RowmillError, match="more than 20 deep"):
            start(job)


@rm.flow
def needy(size: int) -> rm.Outputs:
    return rm.Generate(size) >> rm.Filter("n > 1") >> rm.WriteCsv("out.csv")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tasks.Run(needy), "it needs size, which is no variable of the job"),
        (lambda: tasks.Run(needy, {"size": 1, "sise": 1}), "no parameter 'sise'"),
        (lambda: tasks.Run(needy, {"size": "few"}), "size cannot be 'few'"),
        (lambda: tasks.Run(needy, {"size": 1}, counts={"a": "filter"}), "filter is none"),
        (lambda: tasks.Run(needy, {"size": 1}, counts={"a": "write"}), "no step 'write'"),
        (lambda: tasks.Run(needy, {"size": 1}, take="a"), "`take` is for a job"),
        (lambda: tasks.Run(needy, {"size": 1}).on_step_ok("flter") >> tasks.Log("a"), "'filter'"),
        (lambda: tasks.Run(rm.job(lambda: tasks.Set(a="1")), take="b"), "no variable 'b'"),
        (lambda: tasks.Run("absent.yaml"), "no flow"),
    ],
)
@pytest.mark.parametrize("start", [rm.run, rm.check])
def test_a_wrong_call_fails_both_the_check_and_the_run(start, make, cause):
    with pytest.raises((rm.CheckError, rm.RunError), match=cause):
        start(make())


def test_a_job_that_shares_nothing_has_its_own_tables_and_gives_only_those_taken(trail):
    @rm.job
    def child(a: int = 1, b: int = 2) -> rm.Tasks:
        more = rm.Rows(n=[9]) >> rm.WriteMemory("t", append=True)
        return tasks.Run(more) >> trail.task("inner")

    start = tasks.Run(rm.Rows(n=[2]) >> rm.WriteMemory("t")) >> tasks.Set(a="3")
    trail.run(start >> tasks.Run(child, share=[], take_tables={"u": "t"}, defaults={"b": 5}))
    assert trail.seen["inner"] == {"a": 1, "b": 5}
    assert {n: t["n"].to_pylist() for n, t in trail.summary.tables.items()} == {"t": [2], "u": [9]}


def test_with_exit_code_a_failure_within_sets_variables_but_a_job_that_cannot_start_fails():
    @rm.job
    def child(n: int) -> rm.Tasks:
        return tasks.Fail("too many").when("$n > 1")

    def ending(n):
        return rm.run(tasks.Run(child, {"n": n}, exit_code_into="code", error_into="why")).variables

    assert ending(1) == {"code": 0, "why": None}
    assert (ending(2)["code"], ending(2)["why"][-8:]) == (1, "too many")
    with pytest.raises(rm.RowmillError, match="should be a whole number"):
        ending("x")


def test_tasks_in_place_share_the_variables_of_their_job_and_forget_a_table():
    path = write(
        "job.yaml",
        """
        rowmill: 1
        job:
          - set: {total: 0}
          - flow: [{rows: [{n: 1}, {n: 2}]}, {write_memory: numbers}]
          - for_each_row: numbers
            job:
              - set: {twice: 2 * $n}
              - set: {total: $total + $twice}
          - forget: numbers
        """,
    )
    rm.save(rm.load(path), "saved.yaml")
    summary = rm.run(rm.load("saved.yaml"))
    assert summary.variables == {"total": 6, "twice": 4}
    assert not summary.tables.get("numbers")


def test_tasks_in_place_hand_back_what_they_set_before_a_failure():
    inner = tasks.Run(tasks.Set(n="1") >> tasks.Fail("no"))
    handler = tasks.Set(seen="$n || ' ' || $failed_task").recovers()
    assert rm.run([inner, inner.on_error >> handler]).variables["seen"] == "1 job/fail"
