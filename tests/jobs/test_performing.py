from datetime import date
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill import tasks


def table(**columns):
    return tasks.Run(rm.Rows(**columns) >> rm.WriteMemory("t"))


def test_a_task_runs_for_each_row_in_order_with_typed_variables_that_do_not_outlast_it(trail):
    seen, days = [], [date(2024, 1, 2), None, None]
    each = tasks.Call(lambda day, code: seen.append((day, code))).for_each_row("t")
    trail.run(table(day=days, code=["007", "b", "b"]) >> each >> trail.task("after"))
    assert seen == [(days[0], "007"), (None, "b"), (None, "b")]
    assert trail.seen["after"] == {}


def test_each_turn_sees_what_the_turn_before_it_set():
    adding = tasks.Set(total="$total + $n").for_each_row("t")
    assert rm.run(tasks.Set(total="0") >> table(n=[1, 2, 3]) >> adding).variables == {"total": 6}


def test_a_flow_runs_for_each_file_by_name_and_its_counts_add_up():
    @rm.flow
    def load(file: Path, file_name: str) -> rm.Outputs:
        rows = rm.ReadCsv(file) >> rm.Derive(source="$file_name")
        return rows >> rm.WriteMemory("all", append=True)

    write("in/b[1].csv", "n\n2\n3\n")
    write("in/a.csv", "n\n1\n")
    write("in/other.txt", "n\n9\n")
    summary = rm.run(tasks.Run(load).for_each_file("in/*.csv"))
    assert summary.tables["all"].to_pydict() == {
        "n": [1, 2, 3],
        "source": ["a.csv", "b[1].csv", "b[1].csv"],
    }
    assert summary.read == {"load/read_csv": 3}


def test_a_loop_over_nothing_ends_well(trail):
    Path("in").mkdir()
    assert trail.run(trail.task("a").for_each_file("in/*.csv") >> trail.task("b")) == "b"


def test_a_loop_stops_at_the_turn_that_fails_and_names_it(trail):
    seen = []
    each = tasks.Call(lambda n: seen.append(6 // n)).named("divide").for_each_row("t")
    trail.run(table(n=[1, 0, 2]) >> each.on_error >> trail.task("fix"))
    assert seen == [6]
    assert trail.seen["fix"]["failed_task"] == "divide[2]"


def test_a_loop_over_an_unknown_table_names_the_known_ones(trail):
    with pytest.raises(rm.CheckError, match="no table 'u'; choose from t"):
        rm.run(table(n=[1]) >> trail.task("a").for_each_row("u"))


def test_the_failure_of_a_turn_is_told_for_the_turn_and_not_again_for_the_loop(cli):
    write("in.csv", "")
    write("job.yaml", "rowmill: 1\njob: [{fail: no luck, for_each_file: '*.csv'}]")
    told = cli("run job.yaml").err.splitlines()
    speakers = [line.partition(":")[0] for line in told if "no luck" in line]
    assert speakers == ["fail[in.csv]", "error"]


def test_a_row_that_cannot_become_variables_is_blamed_on_its_column(trail):
    rows = rm.Generate(1, {"until": "'infinity'::date", "code": "'a'"})
    trail.run(tasks.Run(rows >> rm.WriteMemory("t")) >> trail.task("each").for_each_row("t"))
    assert trail.error.cause.startswith("column until of the table t has a value")
