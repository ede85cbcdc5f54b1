import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from kettle_entries import ending
from kettle_files import fields
from kettle_jobs import entry, kjb, leaving, outcome, run, setting
from support import write

SHOP = {"name": "shop", "type": "SQLITE", "database": "shop.db", "access": "Native"}
AT_SHOP = {"connection": "shop"}


@pytest.fixture(autouse=True)
def _shop(monkeypatch, tmp_path):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("create table t (n text); insert into t values ('1'), ('2')")


def values():
    with closing(sqlite3.connect("shop.db")) as shop:
        return " ".join(n for (n,) in shop.execute("select n from t"))


def in_shop(kind, settings, *before):
    return ending(kind, AT_SHOP | settings, *before, connection=SHOP, table="t", n="2")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"sql": "delete from t; insert into t values ('${n};')"}, "true ${n};"),
        (
            {"sql": "delete from ${table} where n = '${n}'", "useVariableSubstitution": "T"},
            "true 1",
        ),
        ({"sql": "delete from t where n = 1; delete from none"}, "error 2"),
        ({"sql": "delete from t where n = 1;", "sendOneStatement": "T"}, "true 2"),
        ({"sql": "-- nothing", "sqlfromfile": "F"}, "true 1 2"),
        ({"sqlfromfile": "T", "sqlfilename": "a.sql"}, "true 1 2 ${n} ${unset}"),
        (
            {"sqlfromfile": "Y", "sqlfilename": "a.sql", "useVariableSubstitution": "Y"},
            "true 1 2 2 ${unset}",
        ),
        ({"sqlfromfile": "T", "sqlfilename": "none.sql"}, "error 1 2"),
    ],
)
def test_each_statement_is_committed_by_itself(settings, expected):
    write("a.sql", "insert into t values ('${n}');\ninsert into t values ('${unset}');")
    assert f"{in_shop('SQL', settings)} {values()}" == expected


def counting(condition, limit, **more):
    return {"success_condition": f"rows_count_{condition}", "limit": limit, **more}


QUERY = {"is_custom_sql": True, "is_usevars": True, "custom_sql": "select * from t where n = ${n}"}


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("TABLE_EXISTS", {"tablename": "${table}"}, "true"),
        ("TABLE_EXISTS", {"tablename": "none", "schemaname": "main"}, "false"),
        ("EVAL_TABLE_CONTENT", counting("equal", "${n}", tablename="${table}"), "true"),
        ("EVAL_TABLE_CONTENT", counting("greater", 2, tablename="t"), "false"),
        ("EVAL_TABLE_CONTENT", counting("greater", 2, tablename="none"), "error"),
        ("EVAL_TABLE_CONTENT", counting("equal", 1, **QUERY), "true"),
        ("EVAL_TABLE_CONTENT", counting("smaller", 1, **QUERY, clear_result_rows=True), "false"),
    ],
)
def test_a_question_is_false_with_no_error(kind, settings, expected):
    assert in_shop(kind, settings) == expected


@pytest.mark.parametrize(
    ("adds", "clears", "expected"),
    [(False, False, "old"), (True, False, "old 2"), (True, True, "2"), (False, True, "")],
)
def test_a_query_adds_to_the_result_rows_or_clears_them(adds, clears, expected, capfd):
    query = counting("equal", 1, **QUERY, add_rows_result=adds, clear_result_rows=clears)
    before = leaving("rows.ktr", {"n": "String"}, ["old"])
    asking = {"name": "ask", "type": "EVAL_TABLE_CONTENT", **AT_SHOP, **query}
    showing = {"insertScript": True, "script": 'echo "[$*]"', "arg_from_previous": True}
    assert ending("SHELL", showing, before, asking, connection=SHOP, n="2") == "true"
    assert f"[{expected}]" in capfd.readouterr().out


def test_tables_are_emptied():
    assert in_shop("TRUNCATE_TABLES", {"fields": fields({"name": "${table}"})}) == "true"
    assert values() == ""


def test_a_connection_is_tried():
    listed = {"connections": {"connection": {"name": "shop", "waitfor": 1}}}
    assert ending("CHECK_DB_CONNECTIONS", listed, connection=SHOP) == "true"
    lost = SHOP | {"database": "no/such/folder.db"}
    assert ending("CHECK_DB_CONNECTIONS", listed, connection=lost) == "error"


@pytest.mark.parametrize("kind", ["SQL", "SHELL"])
def test_a_file_that_only_the_run_finds_has_the_variables_of_the_jobs_around(kind):
    write("late.sql", "update t set n = '${far}'")
    write("late.sh", "echo $far > out")
    pasting = {"sqlfromfile": "T", "sqlfilename": "${name}.sql", "useVariableSubstitution": "T"}
    settings = AT_SHOP | pasting if kind == "SQL" else {"filename": "${name}.sh"}
    write("rowmill.yaml", "rowmill: 1\nconnections: {shop: {url: 'sqlite:///shop.db'}}")
    kjb(entry(kind, **settings), path="inner.kjb")
    assert outcome(kjb(setting(far="7", name="late"), run("inner.kjb"))) == ""
    assert (values() if kind == "SQL" else Path("out").read_text()).split()[0] == "7"
