import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
from support import write

import rowmill as rm
from rowmill import tasks
from rowmill.jobs import variables

VALUES = [
    *[None, True, 7, 2**100, 0.1, float("inf"), Decimal("1.50"), "007", "", "it's ${x} $y"],
    *[date(2024, 2, 29), datetime(2024, 1, 1, 0, 0, 0, 5), datetime(2024, 1, 1, tzinfo=UTC)],
    *[time(9, 30), timedelta(days=-1, microseconds=1), b"\xff", UUID(int=5), Path("a/b")],
    *[[1, None], {"a": [Decimal(1)], 2: None}],
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_stored_variable_comes_back_with_its_type(value):
    stored = json.dumps(variables.encode(value, {}))
    assert repr(variables.decode(json.loads(stored), {})) == repr(value)


def test_a_secret_within_a_variable_is_stored_by_its_source(monkeypatch):
    stored = variables.encode("Bearer hunter22!", {"hunter22": "${env.TOKEN}"})
    assert "hunter22" not in json.dumps(stored)
    monkeypatch.setenv("TOKEN", "renewed")
    assert variables.decode(stored, {}) == "Bearer renewed!"


@pytest.mark.parametrize(
    "literal",
    [
        *["'007'", "'it''s $x'", "12", "1.50", "1.5e0", "true", "date '2024-02-29'"],
        *["timestamp '2024-01-01 10:00:00.000005'", "timestamptz '2024-01-01 10:00:00+02'"],
        *["time '09:30'", "[1, 2]", "'\\xFF'::blob", "interval 3 day", "interval 14 month"],
        *["9223372036854775807", "map {1: 'a'}", "{'a': 1, 'b': 'x'}"],
        "'00000000-0000-0000-0000-000000000005'::uuid",
    ],
)
def test_a_value_from_a_flows_row_is_the_same_value_in_a_later_flow(literal):
    first = rm.Generate(1, {"v": literal}) >> rm.SetVariables("v")
    same = f"$v = {literal} and ($v)::text = ({literal})::text"
    second = rm.Generate(1, {"same": same}) >> rm.SetVariables("same")
    assert rm.run(tasks.Run(first) >> tasks.Run(second)).variables["same"] is True


def test_variables_come_from_arguments_flags_the_project_and_the_environment(cli, monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    write("rowmill.yaml", "rowmill: 1\nparams: {rate: 1.50, region: '${env.REGION}'}")
    write(
        "job.yaml",
        """rowmill: 1
params: {day: date, n: integer, rate: decimal, region: text}
job:
  - set: {next: $day + $n, cost: $n * $rate}
  - log: ${next} ${cost} ${region}
""",
    )
    assert "log: 2024-03-01 3.00 eu\n" in cli("run job.yaml 2024-02-28 -p n=2").err


def test_a_flows_parameter_takes_the_variable_of_its_name_as_its_own_type():
    @rm.flow
    def use(day: date, size: str, other: int = 5) -> rm.Outputs:
        return rm.Rows(seen=[repr((day, size, other))]) >> rm.SetVariables()

    job = tasks.Set(day="'2024-03-01'", size="1") >> tasks.Run(use, {"size": rm.Template("${day}")})
    assert rm.run(job).variables["seen"] == "(datetime.date(2024, 3, 1), '2024-03-01', 5)"


def test_text_in_a_variable_is_never_read_as_a_placeholder(capsys, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hunter22")
    rm.run(tasks.Set(a="'$' || '{env.PRIVATE}'") >> tasks.Log(rm.Template("${a} and ${a}")))
    assert capsys.readouterr().err == "log: ${env.PRIVATE} and ${env.PRIVATE}\n"


def test_plain_text_in_python_is_no_template_and_is_warned_of_if_it_names_a_variable(capsys):
    rm.run(tasks.Set(a="1") >> tasks.Log("${a} ${HOME}"))
    warning, said = capsys.readouterr().err.splitlines()
    assert (said, "${a} stays as it is" in warning) == ("log: ${a} ${HOME}", True)


def test_a_span_of_time_is_readable_in_text(capsys):
    rm.run(tasks.Set(took="interval 90 second") >> tasks.Log(rm.Template("took ${took}")))
    assert capsys.readouterr().err == "log: took 0:01:30\n"


@pytest.mark.parametrize(
    ("value", "cause"), [("null", "the variable a is null"), ("north", "write text as 'text'")]
)
def test_a_value_that_cannot_serve_is_explained(value, cause):
    with pytest.raises(rm.RowmillError, match=cause):
        rm.run(tasks.Set(a=value) >> tasks.Log(rm.Template("in/${a}")))


def test_an_unknown_variable_names_the_nearest():
    with pytest.raises(rm.CheckError, match="no variable 'totl'; did you mean 'total'"):
        rm.run(tasks.Set(total="1") >> tasks.Log(rm.Template("${totl}")))


def test_a_task_that_fails_sets_nothing(trail):
    half = tasks.Set(a="1", b="error('no')")
    trail.run(half.on_error >> trail.task("fix"))
    assert "a" not in trail.seen["fix"]


def test_a_variable_may_come_from_a_function_in_python():
    assert rm.run(tasks.Set(at="clock_timestamp()")).variables["at"] <= datetime.now(UTC)
