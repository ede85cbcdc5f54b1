from itertools import pairwise

import pytest
from kettle_files import grid, ktr, translated
from kettle_jobs import entry, kjb, leaving, log, outcome, run
from kettle_scripts import script

import rowmill as rm


def asking(text, *before, **options):
    names = ["start", *(each["name"] for each in before), "test"]
    chain = ", ".join(f"{a} > {b}" for a, b in pairwise(names))
    entries = entry("EVAL", "test", script=text), log("yes"), log("no")
    return kjb(*before, *entries, hops=f"{chain}, test + yes, test - no", **options)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("true;", "yes"),
        ("if (parent_job.getVariable('X') == 1) { 'a' } else { 0 }", "yes"),
        ("parent_workflow.getVariable('unset') != null", "no"),
        ("_entry_.logBasic(parent_job.getJobname() + rows.length); var ends = true", "job0 no"),
        ("getVariable('X', '')", "no !"),
    ],
)
def test_the_last_value_decides_and_an_exception_is_an_error(text, said):
    assert outcome(asking(text, params={"X": "1"})) == said


@pytest.mark.parametrize("text", ["errors != 0", "previous_result.getNrErrors() == 1"])
def test_it_sees_the_error_before_it_and_makes_up_for_it(text):
    assert outcome(asking(text, entry("EVAL", "fails", script="throw 1"))) == "yes"
    assert outcome(asking(text)) == "no"


def test_a_script_loops_over_the_result_rows():
    columns = {"name": "String", "n": "Integer", "day": {"type": "Date", "format": "yyyyMMdd"}}
    rows = leaving("rows.ktr", columns, ["a", "1", "20240102"], [None, "2", None])
    text = """
        var i = parent_job.getVariable("i", "0"), all = previous_result.getRows()
        if (i < all.size()) {
          var row = all.get(i), fields = [row.getString("NAME", "-"), row.getInteger("n", 0) + 1]
          parent_job.setVariable("row", fields + "," + row.getString(2, "-").split(" ")[0])
        }
        parent_job.setVariable("i", ++i)
        i <= rows.length
    """
    entries = (
        rows,
        entry("EVAL", "next", script=text),
        log("say", "${row}"),
        entry("SUCCESS", "end"),
    )
    hops = "start > rows.ktr, rows.ktr > next, next + say, say > next, next - end"
    job = kjb(*entries, hops=hops)
    rm.check(job)
    assert outcome(job) == "a,2,2024/01/02 -,3,-"


def test_a_steps_variables_reach_as_far_as_their_scopes():
    text = "setVariable('near', 1, 'p'); setVariable('far', 2, 'r'); setVariable(name, 3, 'g')"
    ktr(grid({"name": "String"}, ["computed"]), script(text), path="sets.ktr")
    kjb(run("sets.ktr"), log("inner", "${near}${far}${computed}"), path="inner.kjb")
    job = kjb(run("inner.kjb"), log("outer", "${near}${far}${computed}"))
    assert outcome(job) == "123 ${near}23"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("lines_written > 0", "uses lines_written"),
        ("previous_result.getResult()", "calls previous_result.getResult"),
        ("parent_job.getJobMeta().setParameterValue('a', 'b')", "calls parent_job.getJobMeta"),
        ("previous_result.getRows().clear()", "may change the result rows"),
    ],
)
def test_what_a_job_does_not_keep_is_a_gap(text, reason):
    [gap] = translated(asking(text)).gaps
    assert reason in gap.reason


def test_the_result_rows_print_as_a_list_in_java_does():
    rows = leaving("rows.ktr", {"name": "String", "n": "Integer"}, ["a", "1"], [None, "2"])
    text = """parent_job.setVariable('all', previous_result.getRows());
        _entry_.logBasic(parent_job.getVariable('all')); true"""
    assert outcome(asking(text, rows)) == "[[a], [1], [null], [2]] yes"
