"""Switching steps and branches off."""

from pathlib import Path

import pytest
from support import column, rows, write

import rowmill as rm
from rowmill.testing import Trial

ABSENT = rm.ReadCsv("absent.csv")


def on_and_off(stream):
    return rm.flow(lambda on=True: stream)


def test_rows_pass_a_step_that_is_off_and_its_other_outputs_are_empty():
    off = rm.Generate(2) >> rm.Filter("nonsense").enabled(False)
    assert (column(off, "n"), rows(off.otherwise), rows(off.rejects)) == ([1, 2], [], [])


@pytest.mark.parametrize(("on", "expected"), [("true", [{"n": -1}]), ("false", [{"n": 1}])])
def test_a_parameter_switches_a_step(on, expected):
    flow = on_and_off(rm.Generate(1) >> rm.Derive(n="-n").enabled("$on"))
    assert Trial(flow, {"on": on})["derive"] == expected


def test_a_sink_that_is_off_writes_nothing_and_those_after_it_do():
    rm.run(rm.Generate(1) >> rm.WriteCsv("a.csv").enabled(False) >> rm.WriteCsv("b.csv"))
    assert [each.name for each in Path().iterdir()] == ["b.csv"]


@pytest.mark.parametrize(
    "branch",
    [
        ABSENT.enabled("$on") >> rm.WriteCsv("off.csv"),
        ABSENT >> rm.When("$on") >> rm.WriteCsv("off.csv"),
        ABSENT >> rm.Sort("n") >> rm.When("$on") >> rm.Lookup(ABSENT, "n") >> rm.Log(),
        rm.Generate(1) >> rm.Lookup(ABSENT, "n").enabled("$on"),
        rm.Generate(1) >> rm.Union(ABSENT).enabled("$on"),
        ABSENT.enabled("$on") >> rm.Union(ABSENT.enabled(False)) >> rm.WriteCsv("off.csv"),
    ],
    ids=["source", "when", "side of a branch", "side of a step", "union", "all of a union"],
)
def test_what_only_feeds_steps_that_are_off_is_not_read(branch):
    flow = on_and_off([rm.Generate(1) >> rm.WriteCsv("on.csv"), branch])
    rm.run(flow, {"on": False})
    assert [each.name for each in Path().iterdir()] == ["on.csv"]
    with pytest.raises(rm.RowmillError, match=r"absent\.csv"):
        rm.run(flow, {"on": True})


@pytest.mark.parametrize(
    ("switches", "expected"),
    [("111", [1, 2, 3]), ("011", [2, 3]), ("101", [1, 3]), ("001", [3]), ("100", [1])],
)
def test_a_union_goes_without_the_inputs_that_are_off(switches, expected):
    first, *others = (rm.Rows(n=[n]).enabled(s == "1") for n, s in enumerate(switches, 1))
    assert column(first >> rm.Union(others), "n") == expected


def test_a_step_that_needs_a_side_input_that_is_off_fails_the_check():
    table = rm.Generate(1).named("table").enabled(False)
    with pytest.raises(rm.CheckError, match=r"'lookup' .*it needs 'table', which is switched off"):
        rm.check(rm.Generate(1) >> rm.Lookup(table, "n"))


def test_rejects_sent_only_to_a_branch_that_is_off_still_fail_the_run():
    cast = rm.Rows(n=["x"]) >> rm.Cast(n="integer")
    bad = cast.rejects >> rm.Select("n") >> rm.When("$on") >> rm.WriteCsv("bad.csv")
    flow = on_and_off([cast >> rm.WriteCsv("good.csv"), bad])
    assert rm.run(flow).rejected == {"cast": 1}
    with pytest.raises(rm.RunError, match="'x' is not an integer"):
        rm.run(flow, {"on": False})


def test_the_main_output_stays_though_its_only_reader_is_off():
    source = rm.Generate(1)
    assert rows([source, source >> rm.When("false") >> rm.Log()]) == [{"n": 1}]


def test_asking_for_rows_that_are_off_says_so():
    with pytest.raises(rm.CheckError, match="'limit' is switched off"):
        Trial(rm.Generate(1) >> rm.When("null") >> rm.Limit(1))["limit"]


def test_a_yaml_step_that_is_off_needs_no_values():
    path = write(
        "a.yaml",
        "rowmill: 1\nparams:\n  copy: {type: path, default: null}\nflow:\n  - generate: 1\n"
        "  - {write_csv: '${copy}', enabled: $copy is not null}\n"
        "  - when: $copy is not null\n"
        "  - log: ${env.UNSET_VARIABLE}\n",
    )
    assert rm.run(path).written == {}


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("no", "a switch is true, false or a condition on $parameters, not: no"),
        ("n > 1", "a switch is true, false or a condition on $parameters, not: n > 1"),
        ("${on}", "write $name in a condition, not ${name}: ${on}"),
        ("$onn", "no parameter 'onn'; did you mean 'on'?"),
        ("'yes'", "a condition must be true or false: 'yes'"),
    ],
)
def test_a_wrong_switch_is_refused(condition, message):
    with pytest.raises(rm.CheckError) as caught:
        rm.check(on_and_off(rm.Generate(1) >> rm.Limit(1).enabled(condition)))
    assert (caught.value.step, caught.value.cause) == ("limit", message)


def test_rejects_that_go_only_to_a_sink_that_is_off_fail_the_run():
    checked = rm.Generate(2) >> rm.Validate(even="n = 1")
    unwritten = checked.rejects >> rm.Select("n") >> rm.WriteCsv("bad.csv").enabled(False)
    with pytest.raises(rm.RunError, match="row 2: even"):
        rm.run([unwritten, checked >> rm.WriteCsv("good.csv")])
