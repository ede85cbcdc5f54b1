from collections import Counter

import pytest

import rowmill as rm
from rowmill import tasks


def start(variables: rm.Variables):
    variables["letters"] = Counter()


def tally(row, variables: rm.Variables):
    variables["letters"].update(row["word"])


def test_an_object_lives_from_task_to_task():
    def report(letters):
        return {"commonest": letters.most_common(1)[0][0]}

    count = tasks.Run(rm.Rows(word=["abb", "cb"]) >> rm.PythonRows(tally, adds={}))
    assert rm.run(tasks.Call(start) >> count >> tasks.Call(report)).variables["commonest"] == "b"


def test_what_a_step_sets_passes_the_check_and_reaches_expressions():
    def close(seen, variables: "rm.Variables"):
        variables["total"] = sum(seen) * variables["rate"]

    def note(row, seen):
        seen.append(row["n"])

    step = rm.PythonRows(note, adds={}, setup=list, teardown=close, variables=["total", "unset"])
    job = tasks.Set(rate="2") >> tasks.Run(rm.Generate(3) >> step) >> tasks.Set(more="$total + 1")
    rm.check(job)
    assert rm.run(job).variables == {"rate": 2, "total": 12, "unset": None, "more": 13}


def test_an_expression_cannot_read_an_object():
    with pytest.raises(rm.RowmillError, match="only Python can read a Counter"):
        rm.run(tasks.Call(start) >> tasks.Set(copy="$letters"))


def test_a_run_that_held_an_object_is_not_resumed(tmp_path, cli):
    (tmp_path / "job.py").write_text(
        "import rowmill as rm\n"
        "def start(variables: rm.Variables): variables['seen'] = set()\n"
        "@rm.job\n"
        "def job(): return rm.tasks.Call(start) >> rm.tasks.Call(lambda: 1 / 0)\n"
    )
    assert "ZeroDivisionError" in cli(f"run {tmp_path}/job.py").err
    assert "held a set, which is never stored" in cli(f"run {tmp_path}/job.py --resume").err


def test_a_function_in_an_expression_reads_an_object():
    @rm.function
    def times_seen(letter: str, variables: rm.Variables) -> int:
        return variables["letters"][letter]

    count = tasks.Run(rm.Rows(word=["abb"]) >> rm.PythonRows(tally, adds={}))
    total = rm.Rows(c=["b", None, "a"]) >> rm.GroupBy(n="sum(times_seen(c))") >> rm.SetVariables()
    job = tasks.Call(start) >> count >> tasks.Run(total) >> tasks.Set(b="times_seen('b')")
    variables = rm.run(job).variables
    assert (variables["n"], variables["b"]) == (3, 2)
