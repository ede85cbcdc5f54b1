"""Variables, parameters, arguments and result rows, between jobs and what they run."""

from pathlib import Path

import pytest
from kettle_files import fields, gaps, grid, ktr, step
from kettle_jobs import HERE, entry, kjb, leaving, log, outcome, run, setting
from support import write

import rowmill as rm


def setter(scope="PARENT_JOB", **sources):
    """A step that sets each variable from a field, given alone or with a default."""
    listed = [
        {"variable_name": name, "variable_type": scope}
        | dict(zip(("field_name", "default_value"), source.split("|"), strict=False))
        for name, source in sources.items()
    ]
    return step("SetVariable", fields=fields(*listed), use_formatting=True)


def echo(text="${P}", path="echo.ktr", params=None):
    """A transformation that sets `seen`, in all jobs, to what the text is within it."""
    ktr(grid({"n": "String"}), setter("ROOT_JOB", seen=f"n|[{text}]"), params=params, path=path)
    return path


def echo_job(text="${P}", params=None):
    kjb(setting("set", "ROOT_JOB", seen=f"[{text}]"), params=params, path="echo.kjb")
    return "echo.kjb"


def seen(*entries, params=None, **given):
    job = kjb(*entries, log("show", "${seen}"), params=params)
    rm.check(job, given)
    return outcome(job, **given)


@pytest.fixture(autouse=True)
def kettle_home(monkeypatch, tmp_path):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    write(".kettle/kettle.properties", "HOME_MADE=home\nROOT=/data\nINBOX=${ROOT}/in\n")


@pytest.mark.parametrize(
    ("own", "before", "options", "declared", "by_flow", "by_job"),
    [
        (None, None, {}, None, "${P}", "${P}"),
        (None, None, {}, "child", "child", "child"),
        ("parent", None, {}, None, "parent", "parent"),
        ("parent", None, {}, "child", "parent", "parent"),
        ("", None, {}, "child", "child", "child"),
        ("parent", None, {"pass_all": False}, "child", "child", "child"),
        ("parent", None, {"pass_all": False}, None, "parent", "parent"),
        (None, "set", {}, None, "set", "set"),
        (None, "set", {}, "child", "set", "child"),
        ("parent", "set", {}, "child", "set", "parent"),
        (None, "${Q}", {}, "child", "child", "child"),
        ("parent", None, {"given": [("P", "given")]}, "child", "given", "given"),
        ("parent", None, {"given": [("P", "${Q}")]}, "child", "child", "parent"),
        (None, None, {"given": [("P", "given")]}, None, "given", "${P}"),
        ("parent", None, {"given": [("P", "")], "pass_all": False}, "child", "parent", "child"),
    ],
)
def test_what_a_child_sees(own, before, options, declared, by_flow, by_job):
    theirs = None if declared is None else {"P": declared}
    params, first = (
        {"Q": ""} | ({} if own is None else {"P": own}),
        [setting(P=before)] * bool(before),
    )
    children = echo(params=theirs), echo_job(params=theirs)
    found = [seen(*first, run(each, **options), params=params) for each in children]
    assert found == [f"[{by_flow}]", f"[{by_job}]"]


def test_kettle_properties_prevail_over_a_default_only_within_a_job():
    flow = echo("${HOME_MADE} ${INBOX}", params={"HOME_MADE": "child"})
    assert rm.run(flow).variables["seen"] == "[child /data/in]"
    assert seen(run(flow)) == "[home /data/in]"


@pytest.mark.parametrize(("value", "shown"), [("deep", "[deep]"), ("", "[child]")])
def test_variables_reach_through_jobs_that_never_name_them(value, shown):
    kjb(run(echo(params={"P": "child"})), path="inner.kjb")
    kjb(run("inner.kjb"), path="middle.kjb")
    assert seen(run("middle.kjb"), params={"P": ""}, P=value) == shown


def test_a_variable_that_is_unset_here_leaves_the_childs_default():
    assert seen(log("a", "${P}"), run(echo(params={"P": "child"}))) == "${P} [child]"


@pytest.mark.parametrize(
    ("by_step", "by_entry", "said"),
    [
        ("PARENT_JOB", "CURRENT_JOB", "v ${X} ${X}"),
        ("GP_JOB", "PARENT_JOB", "v v ${X}"),
        ("ROOT_JOB", "ROOT_JOB", "v v v"),
        ("JVM", "JVM", "v v v"),
    ],
)
def test_a_scope_says_how_many_jobs_get_a_variable(by_step, by_entry, said):
    ktr(grid({"a": "String"}, ["v"]), setter(by_step, X="a"))
    show = log("show", "${X}")
    kjb(run("inner.kjb"), show, path="middle.kjb")
    unnamed = run("${FILE}", "any")
    for first in (run("flow.ktr"), unnamed, setting("set", by_entry, X="v")):
        kjb(first, show, path="inner.kjb", params={"FILE": "flow.ktr"})
        assert outcome(kjb(run("middle.kjb"), show)) == said


def test_a_script_sets_each_variable_in_its_own_scope():
    code = "setVariable('X', 'x', 'r'); setVariable('Y', 'y', 'p');"
    scripts = {"jsScript": {"jsScript_type": 0, "jsScript_name": "a", "jsScript_script": code}}
    ktr(grid({"n": "Integer"}, ["1"]), step("ScriptValueMod", compatible=False, jsScripts=scripts))
    show = log("show", "${X}${Y}")
    kjb(run("flow.ktr"), show, path="inner.kjb")
    assert outcome(kjb(run("inner.kjb"), show)) == "xy x${Y}"


def test_what_a_job_has_set_for_its_parent_outlasts_a_later_local_value_and_a_failure():
    entries = setting("wide", "ROOT_JOB", X="wide"), setting("own", X="own"), entry("ABORT")
    kjb(*entries, path="inner.kjb")
    hops = "start > inner.kjb, inner.kjb - show"
    assert outcome(kjb(run("inner.kjb"), log("show", "${X}"), hops=hops)) == "wide !"


def test_values_are_expanded_when_they_are_used():
    raw = setting("raw", "CURRENT_JOB", False, P="${A}/${B}/${C}/${ROOT}")
    assert seen(raw, setting(A="${B}!", B="b"), run(echo())) == "[b!/b/${C}//data]"


def test_a_properties_file_sets_variables_that_may_name_others(tmp_path):
    write("a.properties", "# note\nP = ${Internal.Job.Filename.Directory}/${db.name}\ndb.name=é\n")
    reading = entry("SET_VARIABLES", filename=f"{HERE}/${{NAME}}.properties", replacevars=True)
    assert seen(reading, run(echo()), params={"NAME": "a"}) == f"[{tmp_path}/é]"


def test_a_stored_password_is_not_copied(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "from outside")
    job = kjb(setting(DB_PASSWORD="hunter2"), run(echo("${PWD}"), given=[("PWD", "hunter2")]))
    rm.save(job, "job.yaml")
    assert "hunter2" not in Path("job.yaml").read_text()
    assert rm.run(kjb(setting(DB_PASSWORD="x"))).variables == {"DB_PASSWORD": "from outside"}


def test_each_file_knows_its_own_folder_and_its_jobs(tmp_path):
    echo(f"{HERE} ${{Internal.Job.Filename.Directory}} ${{Internal.Job.Name}}", "a/b/echo.ktr")
    kjb(run("b/echo.ktr"), path="a/inner.kjb")
    said = seen(log("own", HERE), run("a/inner.kjb"))
    assert said == f"{tmp_path} [{tmp_path}/a/b {tmp_path}/a inner]"


def arguments():
    read = [{"name": f"a{n}", "type": f"command line argument {n}"} for n in (1, 2)]
    ktr(step("SystemInfo", fields=fields(*read)), setter("ROOT_JOB", A="a1", B="a2"))
    kjb(run("flow.ktr"), log("show", "${A}/${B}"), path="inner.kjb")


def test_arguments_come_from_the_command_line_the_entry_or_the_row():
    arguments()
    job = kjb(run("inner.kjb"), params={"other": ""})
    assert list(rm.load(job).params) == ["argument_1", "argument_2", "other"]
    assert outcome(job, argument_1="x", argument_2="y") == "x/y"
    own = run("inner.kjb", "own", argument0="${other}")
    assert outcome(kjb(own, run("inner.kjb"), params={"other": "o"}), argument_2="y") == "o/ /y"
    rows = leaving("rows.ktr", {"n": "Integer"}, ["1"], ["2"])
    assert (
        outcome(kjb(rows, run("inner.kjb", exec_per_row=True, arg_from_previous=True))) == "1/ 2/"
    )


def test_a_loop_gives_fields_as_parameters_and_no_others():
    rows = leaving("rows.ktr", {"the id": "Integer", "Q": "String"}, ["1", "a"], [None, "b"])
    kjb(log("show", "${P}${Q}"), params={"P": "none"}, path="inner.kjb")
    each = run("inner.kjb", given=[("P", "", "THE ID")], exec_per_row=True)
    job = kjb(rows, each, params={"Q": "q"})
    rm.check(job)
    assert outcome(job) == "1q noneq"


def reading():
    declared = fields({"name": "n", "type": "Integer"})
    ktr(step("RowsFromResult", fields=declared), setter(N="n|no row"), path="read.ktr")
    return kjb(run("read.ktr"), log("show", "${N}"), path="inner.kjb")


def test_in_a_loop_the_result_rows_are_the_turns_own():
    reading()
    job = kjb(
        leaving("rows.ktr", {"n": "Integer"}, ["1"], ["2"]), run("inner.kjb", exec_per_row=True)
    )
    rm.check(job)
    assert outcome(job) == "1 2"


def test_with_no_result_rows_a_reader_gets_none_and_a_loop_has_no_turn():
    inner = reading()
    rm.check("read.ktr")
    assert rm.run("read.ktr").variables == {"N": "no row"}
    assert outcome(inner) == "no row"
    looping = kjb(run("inner.kjb", exec_per_row=True), log("end"))
    rm.check(looping)
    assert outcome(looping) == "end"


def test_a_reader_that_declares_no_fields_runs_alone_too():
    sort = step("SortRows", fields=fields({"name": "n", "ascending": True}))
    flow = ktr(step("RowsFromResult"), sort, setter(N="m|no row"))
    rm.check(flow)
    assert rm.run(flow).variables == {"N": "no row"}


def test_result_rows_last_along_their_path_until_they_are_replaced_or_cleared():
    reading()
    one, two = (leaving(f"{n}.ktr", {"n": "Integer"}, [n]) for n in "12")
    readers = [run("inner.kjb", name) for name in "abc"]
    clear = run(echo(), "clear", clear_rows=True)
    hops = "start > 1.ktr, 1.ktr > 2.ktr, 2.ktr > a, 1.ktr > clear, clear > b, 1.ktr > c"
    job = kjb(one, two, clear, *readers, hops=hops)
    rm.check(job)
    assert outcome(job) == "2 no row 1"


def test_a_job_leaves_its_rows_to_its_parent():
    reading()
    kjb(leaving("rows.ktr", {"n": "Integer"}, ["5"]), path="making.kjb")
    assert outcome(kjb(run("making.kjb"), run("inner.kjb", exec_per_row=True))) == "5"


def test_a_second_step_that_leaves_rows_is_a_gap():
    steps = grid({"n": "Integer"}), step("RowsToResult", "a"), step("RowsToResult", "b")
    assert gaps(*steps) == ["another step copies rows to the result too"]


def test_set_variable_prints_fields_and_takes_one_row():
    columns = {"n": "Number", "d": {"type": "Date", "format": "dd.MM.yyyy"}, "s": "String"}
    row, sources = ["1.5", "02.01.2024", None], {"d": "n", "n": "d", "S": "s|unused"}
    assert rm.run(ktr(grid(columns, row), setter(**sources))).variables == {
        "d": "1.5",
        "n": "02.01.2024",
        "S": "",
    }
    plain = setter(**sources) | {"use_formatting": False}
    assert rm.run(ktr(grid(columns, row), plain)).variables["n"] == "2024/01/02 00:00:00.000"
    assert rm.run(ktr(grid(columns), setter(**sources))).variables == {"S": "unused"}
    with pytest.raises(rm.RunError, match="one row"):
        rm.run(ktr(grid(columns, row, row), setter(**sources)))
