from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from steps.outcomes import body, failure, kept, reasons, refusal, table, types, values
from support import write

import rowmill as rm
from rowmill.api import Launch
from rowmill.steps.javascript_source import Scripts

JS = rm.JavaScript


def test_columns_are_variables_and_declared_ones_are_added():
    source = rm.Rows(name=["a", "b", None], n=[1, 2, 3])
    stream = source >> JS("label = `${name}:${n * 2}`", adds={"label": "text"})
    assert table(stream) == [
        *(("name", "n", "label"), ("a", 1, "a:2"), ("b", 2, "b:4"), (None, 3, "null:6"))
    ]


@pytest.mark.parametrize("declaration", ["", "var", "let", "const"])
def test_a_new_column_may_be_declared_in_any_way(declaration):
    stream = rm.Generate(3) >> JS(f"{declaration} twice = n * 2", adds={"twice": "integer"})
    assert values(stream, "twice") == [2, 4, 6]


def test_a_column_that_is_assigned_changes_and_keeps_its_type_unless_declared():
    source = rm.Rows(name=[" a ", "b", "c"], n=[1, 2, 3], code=["007", "8", None])
    script = "name = n == 3 ? null : name.trim(); if (n == 2) n = 20; code = code && +code"
    stream = source >> JS(script, adds={"code": "integer"})
    assert body(stream) == [("a", 1, 7), ("b", 20, 8), (None, 3, None)]
    assert types(stream) == {"name": "text", "n": "integer", "code": "integer"}


def test_the_scripts_share_one_scope_across_batches(capsys):
    step = JS(
        "var count = count + 1; var previous; before = previous; previous = double(n)",
        start="var count = 0; const factor = 2; function double(x) { return x * factor }",
        end="log(count, 'rows, last', previous)",
        adds={"before": "integer"},
    )
    assert values(rm.Generate(50) >> step, "before") == [None, *range(2, 100, 2)]
    assert capsys.readouterr().err == "javascript: 50 rows, last 100\n"


@pytest.mark.parametrize("script", ["if (n == 1) flag = 'x'", "var flag; if (n == 1) flag = 'x'"])
def test_a_new_column_is_null_in_a_row_that_does_not_set_it(script):
    assert values(rm.Generate(3) >> JS(script, adds={"flag": "text"}), "flag") == ["x", None, None]


@pytest.mark.parametrize("start", ["var flag", "let flag", "flag = null"])
def test_a_new_column_that_the_start_script_declares_lasts_from_row_to_row(start):
    step = JS("if (n == 2) flag = 'x'", start=start, adds={"flag": "text"})
    assert values(rm.Generate(4) >> step, "flag") == [None, "x", "x", "x"]


def test_start_and_end_run_with_no_rows(capsys):
    stream = rm.Generate(0) >> JS("x = 1", start="log(1)", end="log(2)", adds={"x": "integer"})
    assert table(stream) == [("n", "x")]
    assert capsys.readouterr().err == "javascript: 1\njavascript: 2\n"


@pytest.mark.parametrize(
    "name", ["Unit price", "class", "2024", "Date", "row", "log", "__proto__", "a\"'\n\\b", "é"]
)
def test_a_column_of_any_name_is_reached_through_row(name):
    script = f"row[{name!r}] += 1; row['the year'] = new Date(0).getFullYear()"
    stream = rm.Rows([{name: 1}]) >> JS(script, adds={"the year": "integer"})
    assert table(stream) == [(name, "the year"), (2, 1970)]


def test_row_and_the_variables_are_the_same_values():
    step = JS("n += 1; row.n *= 10; all = JSON.stringify(row)", adds={"all": "text"})
    assert body(rm.Rows(n=[1], other=["x"]) >> step) == [(20, "x", '{"n":20,"other":"x"}')]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("row.totl = 1", "ReferenceError: no column 'totl'; a new one must be listed in `adds`"),
        ("n = row['N']", "no column 'N'"),
        ("emit({totl: 1})", "no column 'totl'"),
        ("n = params.rate", "no parameter 'rate'"),
        ("Date = 1", "the name Date is taken; for the column write row.Date"),
    ],
)
def test_a_wrong_name_is_an_error_rather_than_a_lost_value(script, reason):
    assert reason in failure(rm.Rows(n=[1], Date=[1]) >> JS(script))


def test_a_name_that_is_set_but_neither_a_column_nor_declared_is_warned_of_once(capsys):
    script = "var own = 1; let other = 2; count++; N = n; if (n == 5) total = n"
    assert values(rm.Generate(9) >> JS(script, start="count = 0"), "n") == list(range(1, 10))
    assert capsys.readouterr().err.splitlines() == [
        f"javascript: {name} is set, but is no column; list it in `adds`, or declare it with let"
        for name in ("N", "total")
    ]


def test_a_row_can_be_skipped_even_from_within_a_try():
    script = "if (n == 2) skip(); try { if (n == 3) skip() } catch {} n = 10 / (n - 2)"
    assert values(rm.Generate(4) >> JS(script), "n") == [-10, 5]
    assert body(rm.Generate(4) >> JS("skip()")) == []


def test_emitted_rows_come_before_their_own_and_keep_the_other_columns():
    source = rm.Rows(id=[1, 2, 3], text=["to be", "", "or"])
    script = "const size = text.length; for (const word of text.match(/\\w+/g) ?? []) emit({word})"
    adds = {"word": "text", "size": "integer"}
    words = [(1, "to be", "to", 5), (1, "to be", "be", 5), (3, "or", "or", 2)]
    assert body(source >> JS(f"{script}; skip()", adds=adds)) == words
    assert values(source >> JS(script, adds=adds), "word") == ["to", "be", None, None, "or", None]


def test_a_function_of_the_start_script_can_emit_the_variables_as_they_stand():
    start = "function twice() { for (copy = 1; copy <= 2; copy++) emit(); skip() }"
    stream = rm.Generate(1) >> JS("twice()", start=start, adds={"copy": "integer"})
    assert body(stream) == [(1, 1), (1, 2)]


def test_an_exception_rejects_the_row_with_its_line_and_drops_what_it_emitted():
    write("in.csv", "n\n1\n2\n3\n4\n5\n")
    start = "\n\nfunction fail() { throw new RangeError('too\\nbig') }"
    script = "emit()\nif (n == 2) null.x\nif (n == 3) fail()\nif (n == 4) throw 'plain'\nskip()"
    stream = rm.ReadCsv("in.csv") >> JS(script, start=start)
    assert kept(stream) == [(1,), (5,)]
    assert reasons(stream) == [
        (3, "TypeError: cannot read property 'x' of null (row script, line 2)"),
        (4, "RangeError: too big (start script, line 3)"),
        (5, "plain"),
    ]


def test_with_rejects_unread_the_first_exception_ends_the_run(capsys):
    with pytest.raises(rm.RunError, match="Error: no"):
        Launch(rm.Generate(9) >> JS("log(n); if (n == 3) throw Error('no')"), batch_rows=2).run()
    assert capsys.readouterr().err.split()[1::2] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("scripts", "cause"),
    [
        ({"start": "\nnope()"}, "ReferenceError: nope is not defined (start script, line 2)"),
        ({"end": "throw 'short'"}, "the end script failed: short"),
        ({"end": "emit()"}, "Error: only the row script can call emit() (end script, line 1)"),
    ],
)
def test_an_exception_at_the_start_or_the_end_fails_the_run(scripts, cause):
    stream = rm.Generate(1) >> JS("", **scripts)
    with pytest.raises(rm.RunError) as caught:
        rm.run([stream >> rm.WriteCsv("out.csv"), stream.rejects >> rm.WriteCsv("bad.csv")])
    assert caught.value.cause == cause
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"script": "n = 1\nn = ;"}, "unexpected token in expression: ';' (row script, line 2)"),
        ({"script": "if (n) {\n"}, "(row script, line 1)"),
        ({"script": "} {"}, "SyntaxError"),
        ({"script": "return"}, "return not in a function"),
        ({"script": "", "start": "let a, a"}, "(start script, line 1)"),
        ({"script": "", "end": "\n\n'"}, "(end script, line 3)"),
        ({"script": "'\0'"}, "has a NUL character"),
        ({"script": "totl = 1", "adds": {"total": "float"}}, "no script has that name"),
        ({"script": "N = 1", "adds": {"N": "float"}}, "in `adds` write n, not N"),
    ],
)
def test_the_check_finds_a_wrong_script(options, cause):
    assert cause in refusal(rm.Generate(1) >> JS(**options))


def test_the_check_runs_no_script():
    rm.check(rm.Generate(1) >> JS("for (;;);", start="for (;;);", end="throw 1"))


def test_parameters_keep_their_types():
    @rm.flow
    def priced(rate: Decimal, day: date, who: str, tags: list[str], big: int, none: int | None):
        script = """
            const {rate, day, who, tags, big, none} = params
            out = [rate * 2, day.getDate(), who, tags.length, typeof big, none === null].join()
        """
        return rm.Generate(1) >> JS(script, adds={"out": "text"}) >> rm.WriteParquet("out.parquet")

    given = {"rate": "1.25", "day": "2026-01-31", "who": "'\"", "tags": ["a", "b"], "big": 2**60}
    rm.run(priced, params={**given, "none": None})
    assert values(rm.ReadParquet("out.parquet"), "out") == ["2.5,31,'\",2,bigint,true"]


def test_a_parameter_is_not_pasted_into_a_script():
    flow = "rowmill: 1\nparams: {who: {default: x}}\nflow:\n- generate: 1\n- javascript: log(`%s`)"
    with pytest.raises(rm.CheckError, match=r"write params.name in a script"):
        rm.check(write("pasted.yaml", flow % "${who}"))
    rm.check(write("literal.yaml", flow % "$${n}"))


def test_a_secret_reaches_neither_the_log_nor_a_reject(monkeypatch, capsys):
    monkeypatch.setenv("TOKEN", "hunter22")

    @rm.flow
    def leaking(token: rm.Secret):
        stream = rm.Generate(1) >> JS("console.log({t: params.token}); throw params.token")
        return stream.rejects >> rm.WriteCsv("bad.csv")

    rm.run(leaking)
    assert capsys.readouterr().err == 'javascript: {"t":"${env.TOKEN}"}\n'
    assert "hunter22" not in Path("bad.csv").read_text()


@pytest.mark.parametrize(
    ("script", "crossing"),
    [
        ("x = a + ab1 // b is not\n// for each row, c", ["a", "b"]),
        ("x = row.a + row['b c']", ["a", "b", "b c", "c"]),
        ("emit({a: 1})", ["a"]),
        ("/*\n// */ a++", ["a"]),
        *[(each, None) for each in ("row[name]", "f(row)", "row['\\x61']", "emit(o)", "eval(s)")],
        *[(each, None) for each in ("emit({[k]: 1})", "emit({...o})")],
    ],
)
def test_only_columns_that_a_script_may_use_cross_into_the_engine(script, crossing):
    columns = ["a", "ab", "b", "b c", "c"]
    assert Scripts("", script, "").reachable("row", columns) == (crossing or columns)
