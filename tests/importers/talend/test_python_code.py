import re
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from talend_files import chain, fixed, gaps, item, kept, node, on, row, run, tables, through

import rowmill as rm

WORDS = fixed("word", ["ab"], [None], ["cde"])
NEW_LIST = 'globalMap.put("all", new java.util.ArrayList<String>());'
ALL = '((java.util.List<String>) globalMap.get("all"))'
LOOP = "for (int i = 0; i < 1; i++) {}"


def java(code, number=1):
    return node(f"tJava_{number}", CODE=code)


def java_row(schema, code, number=1):
    return node(f"tJavaRow_{number}", schema, CODE=f"{code} {LOOP}")


def flex(schema, start, main, end="", **settings):
    return node("tJavaFlex_1", schema, CODE_START=start, CODE_MAIN=main, CODE_END=end, **settings)


def then(*names):
    return [on("SUBJOB_OK", a, b) for a, b in pairwise(names)]


def test_a_column_that_a_row_leaves_alone_keeps_its_value():
    code = "if (row1.word != null) output_row.n = input_row.word.length(); output_row.total += 2;"
    assert through(WORDS, java_row("n:Integer, total:int, never:double", code)) == [
        (2, 2, 0.0),
        (2, 4, 0.0),
        (3, 6, 0.0),
    ]


def test_values_of_each_type_come_and_go():
    schema = "d:BigDecimal, f:Float, c:Character, day:Date, n:Long, data:byte[], text"
    given = ['new java.math.BigDecimal("1.50")', "0.1f", "'a'", "new Date(0)", "3L"]
    code = """
        output_row.d = input_row.d.multiply(input_row.d); output_row.f = input_row.f * 2;
        output_row.c = (char) (input_row.c + 1); output_row.n = input_row.n << 40;
        output_row.day = TalendDate.addDate(TalendDate.parseDate("yyyy", "2024"), 1, "dd");
        output_row.data = input_row.data;
        output_row.text = String.format("%05d ", input_row.n) + input_row.f + input_row.data[0];"""
    source = fixed(schema, [*([each] for each in given), ['"é".getBytes("UTF-8")'], None])
    assert through(source, java_row(schema, code)) == [
        (
            "2.2500",
            pytest.approx(0.2),
            "b",
            datetime(2024, 1, 2),
            3 << 40,
            b"\xc3\xa9",
            "00003 0.1-61",
        )
    ]


def test_an_exception_fails_the_job_and_continue_skips_the_row():
    with pytest.raises(rm.RunError, match="tJavaRow_1"):
        through(WORDS, java_row("word", "output_row.word = input_row.word.trim();"))
    code = "if (input_row.word == null) continue; output_row.word = input_row.word;"
    assert through(WORDS, java_row("word", code)) == [("ab",), ("cde",)]


def test_scalars_that_python_sets_reach_later_expressions():
    count = 'globalMap.put("n", (Integer) globalMap.get("n") + 1); context.last = row1.word;'
    later = ['(Integer) globalMap.get("n") * 10'], ["context.last"], ['globalMap.get("x1") + ""']
    parts = [
        java('globalMap.put("n", 0); for (int i = 0; i < 2; i++) globalMap.put("x" + i, i * 0.5);'),
        chain(WORDS, java_row("", count)),
        chain(fixed("n:int, last, x", later, name="tFixedFlowInput_2"), kept("n:int, last, x")),
        then("tJava_1", "tFixedFlowInput_1", "tFixedFlowInput_2"),
    ]
    contexts = {"Default": {"last": ""}}
    assert tables(*parts, contexts=contexts) == {1: [(30, "cde", "0.5")]}
    rm.check(rm.load(item(*parts, contexts=contexts)))


def test_later_components_see_a_variable_as_each_row_left_it():
    put = 'globalMap.put("size", ("" + input_row.word).length());'
    get = 'output_row.n = (Integer) globalMap.get("size");'
    in_sql = node(
        "tJavaRow_3", "n:int", CODE='output_row.n = row3.n + (int) globalMap.get("size");'
    )
    rows = through(WORDS, java_row("word", put), java_row("n:int", get, 2), in_sql)
    assert rows == [(4,), (8,), (6,)]


def test_computed_keys_last_from_subjob_to_subjob(capsys):
    run(
        java('globalMap.put("cde", "early");'),
        chain(fixed("word", ["ab"]), java_row("", 'globalMap.put(input_row.word, "row");')),
        java('for (String k : "ab cde f".split(" ")) System.out.println(globalMap.get(k));', 2),
        then("tJava_1", "tFixedFlowInput_1", "tJava_2"),
    )
    assert capsys.readouterr().out == "row\nearly\nnull\n"


def test_a_flex_keeps_its_locals_from_start_to_end(capsys):
    start = "java.util.Set<String> seen = new java.util.TreeSet<>(); int count = 0;"
    main = "if (row1.word != null) seen.add(row1.word); count++; row2.n = seen.size();"
    middle = flex(
        "word, n:int",
        start,
        main,
        'System.out.println(seen + " of " + count);',
        DATA_AUTO_PROPAGATE=True,
    )
    reader = node(
        "tJavaRow_1", "word, n:int", CODE="row3.word = row2.word; row3.n = row2.n * count;"
    )
    assert through(WORDS, middle, reader) == [("ab", 1), (None, 2), ("cde", 6)]
    assert capsys.readouterr().out == "[ab, cde] of 3\n"


def test_a_flex_with_an_open_loop_makes_rows_or_turns(capsys):
    start = "for (int i = 1; i <= 3; i++) { if (i == 2) continue;"
    assert through(flex("n:int", start, "row1.n += i;", "}")) == [(1,), (4,)]
    run(
        flex("", start, 'globalMap.put("turn", i);', "}"),
        java('System.out.println(globalMap.get("turn"));'),
        on("ITERATE", "tJavaFlex_1", "tJava_1"),
    )
    assert capsys.readouterr().out == "1\n3\n"


def test_python_and_expressions_count_with_one_sequence():
    code = (
        'output_row.n = Numeric.sequence("s", 1, 1) * 10 + Numeric.sequence("" + row1.word, 0, 1);'
    )
    parts = chain(fixed("word", ["a"], ["a"]), java_row("n:int", code), kept("n:int"))
    later = chain(
        fixed("n:int", [['Numeric.sequence("s", 1, 1)']], name="tFixedFlowInput_2"),
        kept("n:int", 2),
    )
    assert tables(parts, later) == {1: [(10,), (21,)], 2: [(3,)]}


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (
            chain(WORDS, java_row("", f'{ALL}.add("x");'), java_row("", f"{ALL}.size();", 2)),
            "shares all with",
        ),
        (
            chain(fixed("n:int", [[f"{ALL}.remove(0).length()"]]), kept("n:int")),
            "holds an object",
        ),
        (chain(WORDS, flex("", "try {", "", "} finally {}")), "not valid|opens a block"),
    ],
)
def test_what_depends_on_the_pace_of_rows_or_reads_an_object_is_a_gap(parts, reason):
    assert re.search(reason, " ".join(gaps(java(NEW_LIST), parts).values()))


def test_an_expression_that_reads_an_object_becomes_a_function(capsys):
    item_now = f'{ALL}.get((Integer) globalMap.get("tLoop_1_CURRENT_VALUE"))'
    fill = f'{NEW_LIST} {ALL}.add("cde"); {ALL}.add("f"); globalMap.put("a" + "b".trim(), 2.5f);'
    cells = (
        [f"{ALL}.indexOf({item_now}) + context.n"],
        ['(Float) globalMap.get("ab" + context.end)'],
    )
    parts = [
        java(fill),
        node("tLoop_1", FORLOOP=True, FROM="0", TO=f"{ALL}.size() - 1", STEP="1"),
        chain(fixed("n:int, f:Float", cells), node("tLogRow_1", "n:int, f:Float")),
        then("tJava_1", "tLoop_1"),
        on("ITERATE", "tLoop_1", "tFixedFlowInput_1"),
    ]
    contexts = {"Default": {"n:Integer": 10, "end": ""}}
    rm.check(rm.load(item(*parts, contexts=contexts)))
    run(*parts, contexts=contexts)
    assert capsys.readouterr().out == "10|2.5\n11|2.5\n"


def test_an_object_that_one_component_declares_is_seen_by_the_others_of_its_subjob(capsys):
    run(
        java("java.util.List<String> seen = new java.util.ArrayList<String>();"),
        chain(WORDS, java_row("", "seen.add(input_row.word); System.out.println(seen);")),
        on("ITERATE", "tJava_1", "tFixedFlowInput_1"),
    )
    assert capsys.readouterr().out == "[ab]\n[ab, null]\n[ab, null, cde]\n"


def test_a_gap_names_the_method_that_python_lacks_too():
    code = 'System.out.println("a".toCharArray()[0] + "b".offsetByCodePoints(0, 1));'
    assert "offsetByCodePoints" in gaps(java(code))["tJava_1"]


@pytest.mark.parametrize("more", ["", LOOP])
def test_a_context_may_be_synchronized(capsys, more):
    code = 'context.a = "new"; context.synchronizeContext();'
    shown = 'System.out.println(context.getProperty("a"));'
    run(java(code + shown + more), contexts={"Default": {"a": "old"}})
    assert capsys.readouterr().out == "new\n"


def test_a_value_that_a_format_leaves_out_is_computed_all_the_same():
    code = 'output_row.word = String.format("%s", 1, input_row.word.length());'
    formatting = node("tJavaRow_1", "word", CODE=code)
    assert through(fixed("word", ["a"]), formatting) == [("1",)]
    with pytest.raises(rm.RunError, match="tJavaRow_1"):
        through(WORDS, formatting)


def test_the_logger_of_a_job_writes_to_standard_error(capsys):
    run(java('log.debug("quiet"); log.warn("rows: " + 2);'))
    printed = capsys.readouterr()
    assert (printed.out, "rows: 2\n" in printed.err, "quiet" in printed.err) == ("", True, False)


def test_a_writer_lasts_from_the_start_of_a_flex_to_its_end():
    start = 'java.io.PrintWriter out = new java.io.PrintWriter("words.txt");'
    run(chain(WORDS, flex("", start, "out.println(row1.word);", "out.close();")))
    assert Path("words.txt").read_text() == "ab\nnull\ncde\n"


def test_a_map_of_patterns_from_a_workbook_classifies_rows(cli):
    patterns = rm.Rows(pattern=[r"\d+", "[a-z]+", r".*@.*\.org"], label=["number", "word", "mail"])
    rm.run(patterns >> rm.WriteExcel("patterns.xlsx"))
    Path("values.csv").write_text("42\nab@cd.org\nab1\nword\n")
    held = '(java.util.HashMap<String, String>) globalMap.get("patterns")'
    classify = f"""
        java.util.HashMap<String, String> patterns = {held};
        output_row.value = input_row.value;
        output_row.label = "other";
        for (String pattern : patterns.keySet()) {{
            if (input_row.value.matches(pattern)) {{
                output_row.label = patterns.get(pattern);
                break;
            }}
        }}"""
    workbook = {
        "FILENAME": '"patterns.xlsx"',
        "VERSION_2007": True,
        "ALL_SHEETS": True,
        "HEADER": 1,
    }
    job = item(
        java('globalMap.put("patterns", new java.util.HashMap<String, String>());'),
        node("tFileInputExcel_1", "pattern, label", **workbook),
        node("tJavaRow_1", CODE=f"({held}).put(input_row.pattern, input_row.label);"),
        row("tFileInputExcel_1", "tJavaRow_1"),
        chain(
            node("tFileInputDelimited_1", "value", FILENAME='"values.csv"'),
            node("tJavaRow_2", "value, label", CODE=classify),
            node("tLogRow_1", "value, label"),
        ),
        then("tJava_1", "tFileInputExcel_1", "tFileInputDelimited_1"),
        path="project/classify_0.1.item",
    )
    printed = "42|number\nab@cd.org|mail\nab1|other\nword|word\n"
    assert cli(f"run {job}").out == printed
    assert list(Path("project").iterdir()) == [job]
    assert '"whole": true' in cli(f"import {job} --out out --json").out
    assert cli("check out/classify.yaml").code == 0
    assert cli("run out/classify.yaml").out == printed
    assert "    for pattern in patterns.keys():\n" in Path("out/classify_java.py").read_text()


def test_an_import_neither_runs_nor_replaces_an_edited_file(cli):
    job, python = item(java(LOOP)), Path("out/job_java.py")
    cli(f"import {job} --out out")
    python.write_text(edited := "open('ran', 'w').close()\n")
    assert "--force" in cli(f"import {job} --out out").err
    assert python.read_text() == edited
    assert cli(f"import {job} --out out --force").code == 0
    assert "def tJava_1():" in python.read_text()
    assert not Path("ran").exists()
