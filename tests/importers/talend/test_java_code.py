import pytest
from talend_files import (
    chain,
    code,
    fixed,
    gaps,
    item,
    kept,
    node,
    on,
    run,
    tables,
    through,
    yaml_of,
)

import rowmill as rm

NUMBERS = fixed("n:int", [1], [2], [3])


def java_row(text, schema="n:int, text"):
    return node("tJavaRow_1", schema, CODE=text)


def test_a_tjava_passes_values_on_by_the_context_and_the_global_map(capsys):
    first = 'int n = 7; if (context.name.equals("a")) { context.name = "b" + n / 2; }'
    run(
        code(1, first + 'globalMap.put("n", n);'),
        code(
            2, 'System.out.print(context.name); System.out.println((Integer)globalMap.get("n")+1);'
        ),
        contexts={"Default": {"name": "a"}},
    )
    assert capsys.readouterr().out == "b38\n"


def test_a_tjavarow_is_expressions():
    body = """int twice = input_row.n * 2;
        output_row.n = twice + 1;
        if (twice > 2) output_row.text = "big" + input_row.n; else output_row.text = null;"""
    assert through(NUMBERS, java_row(body)) == [(3, None), (5, "big2"), (7, "big3")]
    assert "python" not in yaml_of(chain(NUMBERS, java_row(body)))


def test_a_field_that_a_row_does_not_assign_keeps_the_value_of_the_row_before():
    body = 'if (row1.n == 2) row2.text = "two";'
    assert through(NUMBERS, java_row(body)) == [(0, None), (0, "two"), (0, "two")]


def test_what_a_row_prints_stays_together(capsys):
    body = 'System.out.print("n="); if (row1.n > 1) System.out.println(row1.n);'
    run(chain(NUMBERS, java_row(body)))
    assert capsys.readouterr().out == "n=n=2\nn=3\n"


def test_a_throw_fails_the_job_with_its_message():
    body = 'if (row1.n == 2) throw new RuntimeException("bad " + row1.n);'
    with pytest.raises(rm.RunError, match="RuntimeException: bad 2"):
        run(chain(NUMBERS, java_row(body)))


def test_what_rows_put_is_seen_further_on_and_the_last_in_later_subjobs(capsys):
    putting = java_row('output_row.n = row1.n; globalMap.put("k", "v" + row1.n);', "n:int")
    reading = node("tJavaRow_2", "text", CODE='row3.text = globalMap.get("k") + "/" + row1.n;')
    found = tables(
        chain(NUMBERS, putting, reading, kept("text")),
        code(1, 'System.out.println(globalMap.get("k"));'),
    )
    assert found[1] == [("v1/1",), ("v2/2",), ("v3/3",)]
    assert capsys.readouterr().out == "v3\n"


def test_a_tjavaflex_shares_its_locals_between_its_parts(capsys):
    parts = {
        "CODE_START": 'String word = "n"; System.out.println("start");',
        "CODE_MAIN": "row2.text = word + row1.n;",
        "CODE_END": 'System.out.println("end of " + word);',
    }
    flex = node("tJavaFlex_1", "n:int, text", DATA_AUTO_PROPAGATE=True, **parts)
    assert through(NUMBERS, flex) == [(1, "n1"), (2, "n2"), (3, "n3")]
    assert capsys.readouterr().out == "start\nend of n\n"


def test_a_tjava_that_starts_rows_gives_one():
    assert through(node("tJava_1", "a, b:int", CODE='row1.a = "x";')) == [("x", 0)]


def test_a_sequence_can_be_reset(capsys):
    show = 'System.out.println(Numeric.sequence("s", 1, 1));'
    run(
        code(
            1, f'{show} Numeric.resetSequence("s", 10); {show} Numeric.removeSequence("s"); {show}'
        )
    )
    assert capsys.readouterr().out == "1\n11\n1\n"


def test_system_exit_ends_the_job_with_its_code(cli):
    path = item(code(1, "System.exit(3);"), code(2, 'System.out.println("later");'))
    result = cli(f"run {path}")
    assert (result.code, result.out) == (3, "")


def test_java_that_neither_way_can_take_is_a_gap():
    assert list(
        gaps(code(1, "new Thread().start();"), code(2, ""), on("SUBJOB_OK", "tJava_1", "tJava_2"))
    ) == ["tJava_1"]


def test_java_may_ask_for_the_environment(capsys, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    asked = 'System.getenv("REGION") + System.getProperty("file.separator") + System.getenv("NO_")'
    run(code(1, f"System.out.println({asked});"))
    assert capsys.readouterr().out == "north/null\n"
