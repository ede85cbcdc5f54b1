import json
from pathlib import Path

import pytest
from talend_files import chain, fixed, gaps, item, kept, node, through

CODES = """
package routines;
import java.util.regex.Pattern;

public class Codes {
    public static final int WIDTH = 3;
    private static final Pattern DIGITS = Pattern.compile("\\\\d+");
    private static int calls = 0;

    public static int checksum(String code) {
        if (code == null || !DIGITS.matcher(code).matches()) return -1;
        int sum = 0;
        for (char c : code.toCharArray()) sum += c - '0';
        return checksum(sum);
    }
    public static int checksum(int n) { return n < 10 ? n : checksum(n / 10 + n % 10); }
    public static java.math.BigDecimal twice(java.math.BigDecimal a) { return a.add(a); }
    public static String[] parts(String text, float f) { return (Other.loud(text) + f).split("-"); }
    public static String counted(String text) { return text + calls++; }
}"""
OTHER = "public class Other { public static String loud(String s) { return s.toUpperCase(); } }"
JOB = "project/process/job_0.1.item"


@pytest.fixture(autouse=True)
def routines():
    (folder := Path("project/code/routines")).mkdir(parents=True)
    (folder / "Codes_0.1.item").write_text("public class Codes {}")
    (folder / "Codes_0.10.item").write_text(CODES)
    (folder / "Other_0.1.item").write_text(OTHER)


def computing(schema, *expressions):
    return fixed(schema, [[each] for each in expressions])


def imported(cli, *parts):
    report = json.loads(cli(f"import {item(*parts, path=JOB)} --out out --json").out)
    return report["whole"], str(report["gaps"])


def test_a_routine_whose_java_translates_is_supplied():
    source = computing(
        "a:int, b:int, c:int, d:BigDecimal, e",
        'Codes.checksum("987")',
        "routines.Codes.checksum((String) null)",
        "Codes.checksum(99) * Codes.WIDTH",
        'Codes.twice(new java.math.BigDecimal("1.25"))',
        'Codes.parts("a-b", 0.1f)[1]',
    )
    assert through(source, path=JOB) == [(6, -1, 27, "2.50", "B0.1")]


def test_imported_python_calls_a_routine(cli):
    code = "for (int i = 0; i < Codes.WIDTH; i++) System.out.print(Codes.checksum(i + 9));"
    assert imported(cli, node("tJava_1", CODE=code)) == (True, "[]")
    Path("out").rename("moved")
    assert cli("run moved/job.yaml").out == "912"


@pytest.mark.parametrize(
    ("call", "function", "why"),
    [
        ('Codes.counted("a")', "Codes_counted", "calls"),
        ('Lost.tidy("a")', "Lost_tidy", "its source is missing"),
    ],
)
@pytest.mark.parametrize("in_python", [False, True])
def test_a_job_does_not_start_until_its_routine_is_supplied(cli, call, function, why, in_python):
    first = node("tJava_1", CODE='System.out.println("started");')
    looping = node(
        "tJava_2", CODE=f"do {{ String s = {call}; System.out.println(s); }} while (false);"
    )
    calling = looping if in_python else chain(computing("s", call), node("tLogRow_1", "s"))
    is_whole, told = imported(cli, first, calling)
    file = Path(f"out/routines/{function.partition('_')[0]}.py")
    assert not is_whole
    assert all(each in told for each in (function, why, f"routines/{file.name}"))
    refused = cli("run out/job.yaml")
    assert (refused.code, refused.out) == (1, "")
    assert f"the function {function} is yet to be written" in refused.err
    assert f"{function} is yours to supply" in cli(f"run {JOB}").err

    written = file.read_text().replace("\n@java.missing\n", "\n")
    file.write_text(written.replace("raise NotImplementedError", 'return "supplied"'))
    assert cli("run out/job.yaml").out == "started\nsupplied\n"


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ('Lost.tidy("a") + 1', "is not known without its source"),
        ("Codes.absent()", "the method Codes.absent() is not supported"),
        ('java.nio.file.Paths.get("a")', "Paths.get(String) is not supported"),
    ],
)
def test_a_call_that_no_function_can_stand_for_is_a_gap(call, reason):
    assert reason in gaps(chain(computing("s", call), kept("s")), path=JOB)["tFixedFlowInput_1"]


def test_a_job_does_not_start_if_one_that_it_runs_lacks_a_routine(cli):
    imported(cli, chain(computing("s", 'Lost.tidy("a")'), kept("s")))
    Path("outer.yaml").write_text("rowmill: 1\njob:\n- print: \"'started'\"\n- run: out/job.yaml\n")
    refused = cli("run outer.yaml")
    assert (refused.out, "Lost_tidy is yet to be written" in refused.err) == ("", True)


@pytest.mark.parametrize("more", ["", "for (int i = 0; i < 1; i++) {}"])
def test_a_class_that_a_component_imports_is_no_routine(more):
    code = f'output_row.s = StringUtils.leftPad(input_row.s, 3, "0"); {more}'
    imports = "//import my.StringUtils;\nimport org.apache.commons.lang3.StringUtils;"
    padding = node("tJavaRow_1", "s", CODE=code, IMPORT=imports)
    assert through(fixed("s", ["7"]), padding, path=JOB) == [("007",)]


@pytest.mark.parametrize("owner", ["java.text.MessageFormat", "MessageFormat"])
def test_a_class_of_javas_own_is_never_yours_to_supply(cli, owner):
    code = f'do {{ String s = {owner}.format("a"); }} while (false);'
    _, told = imported(cli, node("tJava_1", CODE=code, IMPORT="import java.text.MessageFormat;"))
    assert "MessageFormat.format(String) is not supported" in told
