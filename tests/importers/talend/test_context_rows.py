from datetime import datetime
from pathlib import Path

import pytest
from support import write
from talend_files import chain, described, fixed, gaps, item, node, on, run, through

import rowmill as rm

PAIRS = "key, value"
IMPLICIT = {
    "IMPLICIT_TCONTEXTLOAD": True,
    "FROM_FILE_FLAG_IMPLICIT_CONTEXT": True,
    "IMPLICIT_TCONTEXTLOAD_FILE": '"values.txt"',
    "FIELDSEPARATOR": '"="',
}
TEXTS = {"Default": {"a": "old", "b": "old"}}


def loading(*rows, **settings):
    return chain(fixed(PAIRS, *rows), node("tContextLoad_1", PAIRS, **settings))


def copying(*codes):
    rows = [{"KEY": f'"seen{n}"', "VALUE": code} for n, code in enumerate(codes)]
    return node("tSetGlobalVar_1", VARIABLES=rows)


def seen(summary):
    return [value for name, value in sorted(summary.variables.items()) if name.startswith("seen")]


def test_the_last_value_that_can_be_read_is_loaded():
    cases = {
        "key": ([" first", "last "], "last "),
        "kept": ([], "7"),
        "emptied": ([None], None),
        "n:Integer": (["1", "x", ""], 1),
        "bad:Integer": (["x"], 7),
        "exact:BigDecimal": (["1.50"], "1.50"),
        "on:Boolean": (["True"], True),
        "day:Date": (["2024-03-01 00:00:00"], datetime(2024, 3, 1)),
    }
    names = [each.partition(":")[0] for each in cases]
    rows = [
        [f" {n}", text]
        for n, (texts, _) in zip(names, cases.values(), strict=True)
        for text in texts
    ]
    load = loading(*rows, ["#kept", "x"], [None, "x"], ["KEPT", "x"])
    copies = copying(*(f"context.{name}" for name in names))
    summary = run(load, copies, contexts={"Default": dict.fromkeys(cases, "7")})
    assert seen(summary) == [expected for _, expected in cases.values()]


def test_stray_keys_are_listed_and_may_fail_the_load():
    rows = ["a", "1"], ["x", "2"], ["y", "3"], ["!z", "4"]
    names = ("KEY_NOT_INCONTEXT", "KEY_NOT_LOADED", "NB_LINE")
    copies = copying(*(f'globalMap.get("tContextLoad_1_{name}")' for name in names))
    assert seen(run(loading(*rows), copies, contexts=TEXTS)) == ["x, y", "b", 3]
    with pytest.raises(rm.RowmillError, match="new parameters: x, y"):
        run(loading(*rows, DIEONERROR=True, LOAD_NEW_VARIABLE="Error"), contexts=TEXTS)


def test_a_loaded_key_that_the_job_lacks_reaches_a_child_with_the_whole_context(capfd):
    shown = chain(fixed("line", [["context.a + context.b"]]), node("tLogRow_1", "line"))
    described(item(shown, contexts=TEXTS, path="child_0.1.item"))
    run(loading(["a", "new"]), node("tRunJob_1", PROCESS="child", TRANSMIT_WHOLE_CONTEXT=True))
    assert capfd.readouterr().out == "newold\n"


def test_a_dump_has_each_variable_as_text_and_may_hide_passwords():
    context = {"a": "x", "n:Integer": "", "day:Date": "dd/MM/yyyy;01/03/2024", "pw:Password": "y"}
    dump = node("tContextDump_1", PAIRS, HIDE_PASSWORD=True)
    rows = [("a", "x"), ("n", ""), ("day", "01/03/2024"), ("pw", "********")]
    assert through(dump, contexts={"Default": context}) == rows
    assert through(dump) == []


def test_the_implicit_load_comes_before_the_prejob():
    Path("values.txt").write_bytes(b"# b=no\r\n\r\na =x=\xa4\r\nb\r\n")
    first = node("tPrejob_1"), on("COMPONENT_OK", "tPrejob_1", "tSetGlobalVar_1")
    summary = run(copying("context.a", "context.b"), *first, contexts=TEXTS, settings=IMPLICIT)
    assert seen(summary) == ["x=€", "old"]


def test_the_implicit_load_may_be_the_projects_and_fails_without_its_file():
    given = "".join(
        f"<elementParameter name='{name}' value='{str(value).lower()}'/>"
        for name, value in IMPLICIT.items()
    )
    within = f"<implicitContextSettings><parameters>{given}</parameters></implicitContextSettings>"
    write("talend.project", f"<XMI><Project>{within}</Project></XMI>")
    assert seen(run(copying("context.a"), contexts=TEXTS)) == ["old"]
    path = item(
        copying("context.a"),
        contexts=TEXTS,
        settings={"IMPLICITCONTEXT_USE_PROJECT_SETTINGS": True},
    )
    with pytest.raises(rm.RowmillError, match=r"values\.txt"):
        rm.run(path)
    write("values.txt", "a=new")
    assert seen(rm.run(path)) == ["new"]


def test_an_implicit_load_whose_source_is_not_told_is_a_gap():
    assert list(gaps(settings={"IMPLICIT_TCONTEXTLOAD": True})) == ["Implicit_Context"]


def test_the_implicit_load_may_read_a_table():
    rows = rm.Rows(key=["a", "b"], value=["new", "other"], env=["x", "y"])
    rm.run(rows >> rm.WriteDatabase("sqlite:///values.db", "settings", create=True))
    own = {"FROM_FILE_FLAG": False, "FROM_DATABASE_FLAG": True, "DB_TYPE": "tSQLiteInput"}
    own |= {"DBFILE": '"values.db"', "DBTABLE": '"settings"', "QUERY_CONDITION": "\"env = 'x'\""}
    settings = IMPLICIT | {f"{name}_IMPLICIT_CONTEXT": value for name, value in own.items()}
    summary = run(copying("context.a", "context.b"), contexts=TEXTS, settings=settings)
    assert seen(summary) == ["new", "old"]


def test_a_password_that_is_loaded_is_masked_and_never_stored(cli):
    write("values.txt", "key=hunter2")
    die = node("tDie_1", MESSAGE='"with " + context.key')
    item(die, contexts={"Default": {"key:Password": ""}}, settings=IMPLICIT)
    assert "with ${key}" in cli("run job_0.1.item").err
    files = [each for each in Path().rglob("*") if each.is_file()]
    assert [each.name for each in files if b"hunter2" in each.read_bytes()] == ["values.txt"]


@pytest.mark.parametrize(
    ("overrides", "name", "value"),
    [(True, "UTF-8", "é"), (True, '"UTF-8"', "é"), (False, "UTF-8", "Ã©")],
)
def test_the_implicit_load_may_have_an_encoding_of_its_own(overrides, name, value):
    Path("values.txt").write_bytes("a=é".encode())
    own = {"OVERRIDE_ENCODING_FLAG": overrides, "OVERRIDE_ENCODING_IN_EXTRA": name}
    assert seen(run(copying("context.a"), contexts=TEXTS, settings=IMPLICIT | own)) == [value]
