import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from steps.outcomes import kept, reasons, refusal, values
from support import write

import rowmill as rm
from rowmill.model.stopping import Stop, Stopped
from rowmill.steps import javascript_engine
from rowmill.steps.javascript_engine import Engine

JS = rm.JavaScript
FOREVER = "for (;;) try { for (;;); } catch {}"


def fatal(step):
    """The error of a run whose rejects are read."""
    stream = rm.ReadCsv(write("in.csv", "n\n1\n2\n3\n")) >> step
    with pytest.raises(rm.RunError) as caught:
        rm.run(stream.rejects >> rm.WriteCsv("bad.csv"))
    return caught.value.cause


@pytest.fixture
def engine():
    opened = Engine(3600, 10**8, Stop(), print, "UTC0")
    opened.ask("open", {"columns": [], "params": []})
    yield opened
    opened.close()


@pytest.mark.parametrize("runaway", [FOREVER, "/^(a+)+$/.test('a'.repeat(60) + 'b')"])
def test_a_row_that_runs_too_long_fails_the_run_and_is_named(runaway):
    assert fatal(JS(f"if (n == 2) {runaway}", time_limit="100ms")) == (
        "in.csv, line 3: the row script ran for more than 0.1 s; "
        "if that is no endless loop, raise time_limit"
    )


@pytest.mark.parametrize("role", ["start", "end"])
def test_the_other_scripts_have_the_time_limit_too(role, capsys):
    step = JS("", **{role: f"log('here'); {FOREVER}"}, time_limit=0.1)
    assert f"the {role} script ran for more than 0.1 s" in fatal(step)
    assert "here" in capsys.readouterr().err


def test_the_time_limit_is_for_each_row_not_for_all():
    step = JS("for (const until = Date.now() + 20; Date.now() < until; );", time_limit=0.2)
    assert len(values(rm.Generate(40) >> step, "n", batch_rows=100)) == 40


def test_a_built_in_function_that_does_not_heed_the_limit_is_ended_too(monkeypatch):
    monkeypatch.setattr(javascript_engine, "GRACE", 2)
    assert "ran for more than 0.1 s" in fatal(JS("new Array(2 ** 31).join('')", time_limit=0.1))


@pytest.mark.parametrize(
    "hoarding",
    [
        "for (;;) all.push({n})",
        "new Uint8Array(1e9)",
        "for (;;) emit()",
        "for (;;) log('x'.repeat(1e4))",
    ],
)
def test_a_script_that_holds_too_much_fails_the_run(hoarding):
    step = JS(f"if (n == 3) {hoarding}", start="const all = []", memory_limit="16MB")
    assert fatal(step) == (
        "in.csv, line 4: the row script needs more than 16MB of memory; "
        "keep less, or raise memory_limit"
    )


def test_many_rows_need_no_more_memory_than_few():
    stream = rm.Generate(200_000) >> JS(
        "text = `${n}`.repeat(9)", adds={"text": "text"}, memory_limit="16MB"
    )
    assert rm.to_arrow(stream)["text"][-1].as_py() == "200000" * 9


def test_endless_recursion_rejects_its_row_alone():
    stream = rm.Generate(3) >> JS("function down() { return down() + 1 }\nif (n == 2) down()")
    assert kept(stream) == [(1,), (3,)]
    assert (
        reasons(stream)[0][1] == "RangeError: Maximum call stack size exceeded (row script, line 1)"
    )


def test_scripts_have_no_way_to_files_or_the_network():
    names = "std os require process fetch XMLHttpRequest Packages java print load scriptArgs"
    script = f"found = '{names}'.split(' ').filter(name => name in globalThis).join()"
    assert values(rm.Generate(1) >> JS(script, adds={"found": "text"}), "found") == [""]
    assert "SyntaxError" in refusal(rm.Generate(1) >> JS("import * as os from 'os'"))


def test_a_stop_ends_an_endless_loop(engine):
    threading.Timer(0.2, engine.stopping.set).start()
    with pytest.raises(Stopped):
        engine.ask("start", FOREVER)


def test_an_engine_that_dies_gives_a_clear_error(engine):
    threading.Timer(0.2, engine.process.kill).start()
    with pytest.raises(rm.RunError, match="the JavaScript engine ended unasked, with status -9"):
        engine.ask("start", FOREVER)


def test_a_busy_engine_ends_when_its_parent_goes(engine):
    engine.process.stdin.write(f'start "{FOREVER}"\n'.encode())
    engine.process.stdin.flush()
    with pytest.raises(subprocess.TimeoutExpired):
        engine.process.wait(0.2)
    engine.process.stdin.close()
    assert engine.process.wait(30) == 0


def test_flows_side_by_side_have_scopes_of_their_own():
    step = JS("total += n", start="let total = 0", adds={"total": "integer"})
    with ThreadPoolExecutor(3) as pool:
        totals = pool.map(lambda n: values(rm.Generate(n) >> step, "total")[-1], [10, 20, 30])
    assert list(totals) == [55, 210, 465]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"memory_limit": "lots"}, "a size such as 500MB"),
        ({"memory_limit": 256}, "at least 16MB"),
        ({"time_limit": 0}, "more than 0"),
    ],
)
def test_a_wrong_limit_is_refused(limit, cause):
    with pytest.raises(rm.CheckError, match=cause):
        JS("", **limit)


def test_without_the_extra_the_check_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "quickjs", None)
    assert "pip install 'rowmill[js]'" in refusal(rm.Generate(1) >> JS(""))
