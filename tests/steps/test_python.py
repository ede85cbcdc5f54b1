import sqlite3
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from steps.outcomes import body, failure, kept, reasons, refusal, table, values
from support import rows

import rowmill as rm

NUMBERS = rm.Rows(n=[2, 0, 1])
DECLARED_OR_NOT = [{}, {"columns": {"n": "integer"}}, {"adds": {}}]


def countdown(row):
    for n in range(row["n"], 0, -1):
        yield {"n": n}


@pytest.mark.parametrize("declared", DECLARED_OR_NOT)
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda row: {"n": -row["n"]}, [-2, 0, -1]),
        (lambda row: row if row["n"] else None, [2, 1]),
        (lambda row: [row] * row["n"], [2, 2, 1]),
        (lambda row: None, []),
        (countdown, [2, 1, 1]),
    ],
)
def test_a_function_gives_no_row_or_one_or_several(function, expected, declared):
    assert values(NUMBERS >> rm.PythonRows(function, **declared), "n") == expected


@pytest.mark.parametrize("declared", DECLARED_OR_NOT)
def test_an_exception_rejects_the_row_with_all_that_it_had_yielded(declared):
    def twice(row):
        yield row
        yield {"n": 4 // row.pop("n")}

    made = NUMBERS >> rm.PythonRows(lambda row: twice(dict(row)), **declared)
    assert kept(made) == [(2,), (2,), (1,), (4,)]
    assert table(made.rejects) == [
        ("n", "reason", "file", "line"),
        (0, "ZeroDivisionError: integer division or modulo by zero", None, 2),
    ]
    assert failure(made).startswith("row 2: ZeroDivisionError")


def test_a_dict_that_is_yielded_again_keeps_the_values_it_had_each_time():
    def numbered(row):
        for i in range(row["n"]):
            row["i"] = i
            yield row

    assert body(NUMBERS >> rm.PythonRows(numbered)) == [(2, 0), (2, 1), (1, 0)]


def test_a_dict_that_is_returned_again_keeps_the_values_it_had_each_time():
    def running(row, totals):
        totals["sum"] += row["n"]
        return totals

    assert body(NUMBERS >> rm.PythonRows(running, setup=lambda: {"sum": 0})) == [(2,), (2,), (3,)]


@pytest.mark.parametrize(("result", "name"), [(7, "int"), ("text", "str"), ([(1, 2)], "tuple")])
def test_a_result_that_is_no_dict_rejects_the_row(result, name):
    cause = failure(NUMBERS >> rm.PythonRows(lambda row: result, adds={}))
    assert cause.startswith(f"row 1: TypeError: the function must give dicts, not {name}")


def test_with_adds_a_column_that_a_dict_lacks_keeps_its_value():
    def changed(row):
        return {2: {"n": None}, 0: {"half": Decimal("0.5")}, 1: {"n": 9}}[row["n"]]

    assert table(NUMBERS >> rm.PythonRows(changed, adds={"half": "decimal(3,2)"})) == [
        ("n", "half"),
        (None, None),
        (0, Decimal("0.50")),
        (9, None),
    ]


def test_adds_can_change_a_type():
    step = rm.PythonRows(lambda row: {}, adds={"n": "text"})
    assert body(NUMBERS >> step) == [("2",), ("0",), ("1",)]


def test_a_value_that_does_not_fit_its_declared_type_is_rejected():
    made = NUMBERS >> rm.PythonRows(lambda row: {"n": row["n"] / 2}, columns={"n": "integer"})
    assert kept(made) == [(1,), (0,)]
    assert reasons(made) == [(3, "column n: '0.5' is not an integer")]


def test_a_column_that_is_not_declared_fails_the_run():
    cause = failure(NUMBERS >> rm.PythonRows(lambda row: {"m": 1}, adds={}))
    assert cause == "the function gave a column 'm'; list it in `adds` or `columns`"


@pytest.mark.parametrize("declared", [{}, {"adds": {}}])
def test_values_of_every_type_pass_through_unchanged(declared):
    source = rm.Rows(
        text=["007", "", None],
        money=[Decimal("1.50"), None, Decimal("2.00")],
        day=[date(2024, 1, 2), None, None],
        instant=[None, None, datetime(2024, 1, 2, tzinfo=UTC)],
        items=[[], [], [1, None]],
        doc=[{"a": 1}, None, ["b"]],
        span=[timedelta(seconds=2), timedelta(0), None],
        nothing=[None] * 3,
    )
    passed = source >> rm.PythonRows(lambda row: row, **declared)
    assert table(passed) == table(source)
    assert table(passed >> rm.BuildJson("all")) == table(source >> rm.BuildJson("all"))


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([None, None, 1], [None, None, 1]),
        ([1, 2, 0.5], [1.0, 2.0, 0.5]),
        ([1, 2, "x"], ["1", "2", "x"]),
    ],
)
def test_an_undeclared_type_fits_all_the_values(results, expected):
    step = rm.PythonRows(lambda row: {"v": results[row["n"] - 1]})
    assert values(rm.Generate(3) >> step, "v") == expected


def test_months_and_maps_pass_through_unchanged():
    source = NUMBERS >> rm.Derive(span="to_months(n::int)", counts="map {'a': n}")
    assert table(source >> rm.PythonRows(lambda row: row, adds={})) == table(source)


def test_nanoseconds_are_kept_though_the_columns_are_not_declared():
    given = pa.table({"at": pa.array([1], pa.timestamp("ns"))})
    assert rm.to_arrow(rm.Table(given) >> rm.PythonRows(lambda row: row)) == given


def test_an_undeclared_column_may_first_come_late():
    step = rm.PythonRows(lambda row: {"late": True} if row["n"] == 3 else row)
    assert table(rm.Generate(3) >> step) == [("n", "late"), (1, None), (2, None), (None, True)]


def test_later_steps_are_checked_at_once_only_if_columns_are_declared():
    calls = []
    rm.check(NUMBERS >> rm.PythonRows(calls.append) >> rm.Select("m"))
    assert "no column 'm'" in refusal(
        NUMBERS >> rm.PythonRows(calls.append, adds={}) >> rm.Select("m")
    )
    assert calls == []


@pytest.mark.parametrize("declared", DECLARED_OR_NOT)
@pytest.mark.parametrize("count", [0, 5])
def test_setup_and_teardown_run_once_around_the_rows_in_order(count, declared):
    calls = []
    step = rm.PythonRows(
        lambda row, state: state.append(row["n"]),
        setup=lambda: calls.append("setup") or calls,
        teardown=lambda state: state.append("teardown"),
        **declared,
    )
    rows(rm.Generate(count) >> step, batch_rows=2)
    assert calls == ["setup", *range(1, count + 1), "teardown"]


def test_all_calls_are_on_one_thread_as_sqlite_needs():
    step = rm.PythonRows(
        lambda row, db: {"n": db.execute("select ? * 2", [row["n"]]).fetchone()[0]},
        setup=lambda: sqlite3.connect(":memory:"),
        teardown=sqlite3.Connection.close,
    )
    assert values(rm.Generate(5) >> step, "n") == [2, 4, 6, 8, 10]


def test_teardown_runs_after_a_failure():
    calls = []
    failure(
        NUMBERS >> rm.PythonRows(lambda row: 1 / 0, adds={}, teardown=lambda: calls.append("end"))
    )
    assert calls == ["end"]


def test_a_failing_teardown_does_not_hide_an_earlier_failure(capsys):
    step = rm.PythonRows(lambda row: row["absent"], adds={}, teardown=lambda: 1 / 0)
    assert failure(NUMBERS >> step).startswith("row 1: KeyError: 'absent'")
    assert "its teardown failed: ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize("role", ["setup", "teardown"])
def test_a_failing_setup_or_teardown_fails_the_run(role):
    step = rm.PythonRows(lambda row, *state: row, adds={}, **{role: lambda: 1 / 0})
    assert failure(NUMBERS >> step) == f"its {role} failed: ZeroDivisionError: division by zero"


def test_a_function_that_cannot_take_its_arguments_is_refused():
    cause = refusal(NUMBERS >> rm.PythonRows(countdown, setup=dict))
    assert cause.startswith("the function must take its input and what `setup` returned")


def test_adds_and_columns_exclude_each_other():
    with pytest.raises(rm.CheckError, match="not both"):
        rm.PythonRows(countdown, adds={}, columns={})


@pytest.mark.parametrize("declared", DECLARED_OR_NOT)
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda batch: batch.filter(pc.field("n") > 0), [2, 1]),
        (lambda batch: batch.to_pandas() + 1, [3, 1, 2]),
        (lambda batch: batch.cast(pa.schema({"n": pa.int8()})), [2, 0, 1]),
        (lambda batch: None, []),
    ],
)
def test_a_batch_function_gives_any_table_or_none(function, expected, declared):
    assert values(NUMBERS >> rm.PythonBatches(function, **declared), "n") == expected


def test_a_batch_function_sees_only_the_users_columns_in_order():
    seen = []
    rows(NUMBERS >> rm.PythonBatches(seen.append, adds={}), batch_rows=2)
    assert pa.concat_tables(seen).to_pydict() == {"n": [2, 0, 1]}


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda batch: 1 / 0, "the function failed: ZeroDivisionError: division by zero"),
        (lambda batch: [1], "list is no Arrow, pandas or Polars table"),
        (lambda batch: pa.table({"m": [1]}), "the function left out the column 'n'"),
        (lambda batch: pa.table({"n": [0.5]}), "column n: '0.5' is not an integer"),
        (lambda batch: batch.append_column("n", batch["n"]), "two columns would be named 'n'"),
    ],
)
def test_a_wrong_batch_function_fails_the_run(function, cause):
    assert failure(NUMBERS >> rm.PythonBatches(function, adds={})).startswith(cause)
