"""Flows used as steps."""

from pathlib import Path

import pytest
from support import column, write

import rowmill as rm
from rowmill.testing import Trial

PART = """\
rowmill: 1
params: {least: integer}
flow:
  - incoming:
  - cast: {n: integer}
  - filter: n >= $least
outputs: {high: filter, low: filter.otherwise, rejects: cast.rejects}
"""
SOURCE = rm.Rows(n=["1", "x", "5"])


@rm.flow
def part(rows: rm.Stream, least: int):
    cast = rows >> rm.Cast(n="integer")
    high = cast >> rm.Filter("n >= $least")
    return {"high": high, "low": high.otherwise, "rejects": cast.rejects}


@pytest.fixture(params=["python", "yaml"])
def either(request):
    return part if request.param == "python" else write("part.yaml", PART)


def test_a_subflow_gives_named_outputs_and_the_first_is_the_main_one(either):
    used = SOURCE >> rm.Subflow(either, {"least": "3"}).named("part")
    trial = Trial([used, used.rejects >> rm.Select("n")])
    assert trial["part"] == trial["part.high"] == trial["part/filter"] == [{"n": 5}]
    assert (trial["part.low"], trial["select"]) == ([{"n": 1}], [{"n": "x"}])


def test_rejects_that_the_outer_flow_does_not_read_fail_the_run(either):
    with pytest.raises(rm.RunError, match=r"step 'subflow/cast' .*'x' is not an integer"):
        rm.run(SOURCE >> rm.Subflow(either, {"least": 3}) >> rm.WriteCsv("a.csv"))


def test_each_use_has_its_own_parameters(either):
    twice = rm.Generate(4) >> rm.Subflow(either, {"least": 2}) >> rm.Subflow(either, {"least": 4})
    assert column(twice.low, "n") == [2, 3]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "its flow needs a value for least in `params`"),
        ({"lest": 1}, "no parameter 'lest'; did you mean 'least'?"),
        ({"least": "x"}, "the parameter least cannot be 'x': it should be a whole number"),
    ],
)
def test_wrong_parameters_are_the_fault_of_the_step(either, params, message):
    with pytest.raises(rm.CheckError) as caught:
        rm.check(SOURCE >> rm.Subflow(either, params))
    assert (caught.value.step, caught.value.cause) == ("subflow", message)


def test_an_output_that_it_lacks_is_refused(either):
    with pytest.raises(rm.CheckError, match="no output 'lo'; did you mean 'low'"):
        rm.check((SOURCE >> rm.Subflow(either, {"least": 1})).lo >> rm.Limit(1))


def test_rows_pass_a_subflow_that_is_off():
    assert column(rm.Generate(1) >> rm.Subflow("absent.yaml").enabled(False), "n") == [1]


def test_yaml_finds_a_subflow_beside_itself_and_its_sinks_write():
    write(
        "flows/parts/keep.yaml",
        "rowmill: 1\nparams: {to: path}\nflow:\n  - incoming:\n  - write_csv: ${to}\n",
    )
    write(
        "flows/whole.yaml",
        "rowmill: 1\nparams: {out: path}\nflow:\n  - generate: 1\n"
        "  - subflow: {flow: parts/keep.yaml, params: {to: '${out}/n.csv'}}\n",
    )
    assert rm.run("flows/whole.yaml", {"out": "out"}).written == {"subflow/write_csv": 1}
    assert Path("out/n.csv").read_text() == "n\n1\n"


@pytest.mark.parametrize(
    ("inner", "setting", "message"),
    [
        (
            "incoming:\n  - subflow: inner.yaml",
            "",
            "step 'subflow' (inner.yaml:4): subflows go more than 20 deep; does one use itself?",
        ),
        ("incoming:\n  - drop: m", "", "step 'subflow/drop' (inner.yaml:4): no column 'm'"),
        ("generate: 1", "", "step 'subflow' (outer.yaml:4): the flow inner takes no rows"),
        ("incoming:", "max_rejects: 1", "step 'subflow' (outer.yaml:4): set max_rejects on the"),
    ],
)
def test_a_wrong_subflow_is_reported_in_its_own_file(inner, setting, message):
    write("inner.yaml", f"rowmill: 1\nflow:\n  - {inner}\n")
    write(
        "outer.yaml", f"rowmill: 1\nflow:\n  - generate: 1\n  - subflow: inner.yaml\n    {setting}"
    )
    with pytest.raises(rm.CheckError) as caught:
        rm.check("outer.yaml")
    assert str(caught.value).startswith(message)


def test_a_flow_may_use_itself_if_it_stops():
    @rm.flow
    def doubled(rows: rm.Stream, times: int):
        again = rm.Subflow(doubled, {"times": times - 1}).enabled("$times > 1")
        return rows >> rm.Derive(n="2 * n") >> again

    assert column(rm.Generate(1) >> rm.Subflow(doubled, {"times": 3}), "n") == [8]


def test_a_flow_that_takes_rows_cannot_run_alone(either):
    with pytest.raises(rm.CheckError, match="runs only as a subflow"):
        rm.run(either, {"least": 1})
