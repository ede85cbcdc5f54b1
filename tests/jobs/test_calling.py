import sys
from datetime import date

import numpy as np
import polars
import pytest

import rowmill as rm
from rowmill import tasks


def test_arguments_take_variables_and_tables_by_name_and_are_converted():
    def use(day: date, sales, rate=2, **rest):
        return {"seen": repr((day, sales["n"].to_pylist(), rate, rest))}

    keep = tasks.Run(rm.Rows(n=[1]) >> rm.WriteMemory("sales"))
    job = keep >> tasks.Set(day="'2024-03-01'") >> tasks.Call(use, {"extra": 1})
    assert rm.run(job).variables["seen"] == "(datetime.date(2024, 3, 1), [1], 2, {'extra': 1})"


def test_a_function_may_return_tables_and_numpy_numbers():
    make = tasks.Call(lambda: {"t": polars.DataFrame({"n": [1, 2]}), "factor": np.int64(3)})
    total = rm.ReadMemory("t") >> rm.GroupBy(total="sum(n * $factor)") >> rm.SetVariables()
    assert rm.run(make >> tasks.Run(total)).variables == {"factor": 3, "total": 9}


def test_an_exception_names_its_line_in_the_function():
    def broken():
        return {}["key"]

    with pytest.raises(rm.RunError, match="KeyError") as caught:
        rm.run(tasks.Call(broken))
    assert caught.value.where.endswith(f"test_calling.py:{broken.__code__.co_firstlineno + 1}")


def test_exiting_with_zero_ends_only_the_task(trail):
    assert trail.run(tasks.Call(lambda: sys.exit(0)) >> trail.task("next")) == "next"


@pytest.mark.parametrize(
    ("function", "params", "cause"),
    [
        (lambda absent: None, {}, "no variable 'absent'"),
        (lambda size: None, {"sise": 1}, "no argument 'sise'"),
        (lambda: 5, {}, "None or a dict of variables"),
        (lambda: {"a": object()}, {}, "a variable cannot hold"),
        (lambda: {"a b": 1}, {}, "only letters"),
        (lambda: sys.exit(3), {}, "SystemExit"),
    ],
)
def test_a_wrong_function_is_named(function, params, cause):
    with pytest.raises(rm.RowmillError, match=cause):
        rm.run(tasks.Call(function, params))
