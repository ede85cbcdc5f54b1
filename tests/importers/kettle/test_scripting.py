from datetime import datetime
from decimal import Decimal

import pytest
from kettle_files import gaps, grid, ktr, rows_of, step, through, translated
from kettle_scripts import script

import rowmill as rm
from rowmill.importers.kettle.library import Library

NUMBERS = grid({"n": "Integer"}, ["1"], ["2"], ["3"])


def column(name, *steps, **options):
    return [row[name] for row in through(*steps, **options)]


def test_results_are_converted_as_kettle_converts_them():
    results = {
        "Integer": {"-1.9": -1, "'12'": 12, "NaN": 0, "undefined": None, "n": 1},
        "String": {"1.50": "1.5", "[1, 2]": "1,2", "undefined": "undefined", "''": None},
        "Number": {"n / 4": 0.25, "null": None},
        "BigNumber": {"2 / 3": Decimal("0.666666666667"), "1e-7": Decimal("1e-7")},
        "Date": {
            "new Date(2020, 1, 3)": datetime(2020, 2, 3),
            "1000": datetime(1970, 1, 1, 0, 0, 1),
        },
        "Boolean": {"n < 2": True},
    }
    cases = [(kind, *each) for kind, table in results.items() for each in table.items()]
    text = "\n".join(f"var v{i} = {code}" for i, (_, code, _) in enumerate(cases))
    made = [f"v{i}:{kind}" for i, (kind, _, _) in enumerate(cases)]
    assert list(through(NUMBERS, script(text, *made))[0].values())[1:] == [v for *_, v in cases]


def test_setting_a_fields_variable_changes_it_only_if_it_is_replaced():
    source = grid({"a": "String", "b": "String", "c": "String"}, ["x", "y", "z"])
    made = [
        {"name": "b", "type": "Integer", "replace": True},
        {"name": "other", "rename": "C", "type": "String", "replace": True},
        {"name": "other", "rename": "new name", "type": "String"},
        "a:String",
    ]
    assert through(source, script("a = 1; b = 2; let other = c + 3", *made)) == [
        {"a": "x", "b": 2, "c": "z3", "new name": "z3", "a_1": "1"}
    ]


def test_without_the_compatible_tag_fields_are_objects_that_change_in_place():
    source = grid({"a": "String", "n": {"type": "Integer", "length": 3}}, [" x ", "4"], [None, "5"])
    text = "a.trim().upper(); var printed = n + ''; n.setValue(n.getInteger() + 0.5)"
    assert through(source, script(text, "printed:String", compatible=None)) == [
        {"a": "X", "n": 5, "printed": " 004"},
        {"a": None, "n": 6, "printed": " 005"},
    ]


def test_one_scope_lasts_from_the_start_script_on_the_first_row_to_the_end_script(capsys):
    text = "LoadScriptFromTab('sums'); for each (var k in [n, 1]) add(k); if (n < 3) var last = n"
    tabs = {"sums": "function add(more) { total += more }", "sample": "fireToDB("}
    around = {"start": "var total = n * 100", "end": "writeToLog('b', total); writeToLog('unseen')"}
    found = through(NUMBERS, script(text, "total:Integer", "last:Integer", tabs=tabs, **around))
    assert [(row["total"], row["last"]) for row in found] == [(102, 1), (105, 2), (109, 2)]
    assert capsys.readouterr().err.startswith("js: 109\n")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("trans_Status = n == 2 ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION", [1, 3]),
        ("var pipeline_Status; if (n == 2) pipeline_Status = SKIP_PIPELINE", [1]),
        ("if (n == 2) trans_Status = SKIP_TRANSFORMATION", [1, 2, 3]),
        ("trans_Status = n == 2 ? ABORT_TRANSFORMATION : 0", [1]),
        ("var r = createRowCopy(1); r[0] = n * 10; if (n > 2) putRow(r)", [1, 2, 30, 3]),
        ("row[0] = n * 2", [2, 4, 6]),
    ],
)
def test_a_script_drops_adds_and_changes_rows(text, kept):
    assert column("n", NUMBERS, script(text)) == kept


def test_an_exception_takes_the_error_hop_but_an_error_status_fails_the_run():
    def errors(text):
        steps = NUMBERS, script(text, "m:Integer"), step("Dummy", "bad")
        return rows_of(ktr(*steps, hops=[("grid", "js")], errors=[("js", "bad")]), "bad")

    found = errors("var m = n == 1 ? 'x' : n; if (n == 3) throw 'three'")
    assert [(row["n"], row["code"], row["why"][:7]) for row in found] == [
        (1, "SCR-001", "Error: "),
        (3, "SCR-001", "three"),
    ]
    with pytest.raises(rm.RunError, match="set trans_Status to an error"):
        errors("trans_Status = ERROR_TRANSFORMATION")


def test_variables_become_parameters_and_an_unset_one_gives_the_default():
    text = """
        function setting(name) { return getVariable("app." + name, "none") }
        var out = [setting("a"), setting("b"), getVariable("own", "x"), getTransformationName()]
        out += getVariable("Internal.Transformation.Filename.Directory", "").slice(0, 8)
    """
    path = ktr(NUMBERS, script(text, "out:String"), params={"own": ""})
    assert rows_of(path, "js", **{"app.a": "1"})[0]["out"] == "1,none,,flowfile:///"


def test_variables_that_a_script_sets_reach_the_job_and_its_own_later_rows():
    path = ktr(NUMBERS, script("setVariable('all', getVariable('all', '') + n, 'g')"))
    assert Library().translate(path).sets == {"all": 2}
    assert rm.run(rm.load(path)).variables == {"all": "123"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("fireToDB('a', 'b')", "uses fireToDB"),
        ("new Packages.java.io.File(n)", "names the Java class java.io.File"),
        ("org.acme.Tool.run()", "names the Java class org.acme.Tool"),
        ("java.lang.String.format('%d', n)", "calls java.lang.String.format"),
        ("_step_.getTransMeta()", "calls _step_.getTransMeta"),
        ("new java.lang.String(n).intern()", "calls the method intern"),
        ("var x = <a/>", "cannot be read: SyntaxError"),
        ("getVariable('a' + n, '')", "only a run can tell"),
        ("replace(n, 'a++', '')", "regular expression a++"),
        ("date2str(new Date(), 'MMM', 'fi')", "not supported for the locale fi"),
        ("// fireToDB(\nvar s = 'java.io.File' /* new XML() */", None),
        ("function touch(org) { return org.a.B } var o = {go: touch}; o.go({a: 1})", None),
        ("while (true);", None),
    ],
)
def test_what_a_script_lacks_is_a_gap(text, reason):
    assert [reason in each for each in gaps(NUMBERS, script(text))] == [True] * bool(reason)


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        ("var m; if (n > 1) m = 1; else for (var i = 0; i < 2; i++); m = n", True),
        ("var m; if (n > 1) m = 1", False),
        ("var m = (m || 0) + n", False),
    ],
)
def test_several_copies_are_a_gap_only_if_the_script_keeps_values(text, is_whole):
    assert (not gaps(NUMBERS, script(text, "m:Integer", copies=2))) == is_whole


def test_a_very_long_chain_of_tests_is_read():
    text = " else ".join(f"if (n == {n}) var m = {-n};" for n in range(400))
    assert column("m", NUMBERS, script(text, "m:Integer")) == [-1, -2, -3]


def test_the_script_stays_as_it_was_written():
    text = "for each (var x in [1])\r\n  var m = `${x}`"
    [_, made] = translated(ktr(NUMBERS, script(text, "m:String"))).content["flow"]
    assert made["javascript"] == {
        "library": "kettle",
        "script": "for each (var x in [1])\n  var m = `$${x}`",
        "adds": {"m": "text"},
    }
