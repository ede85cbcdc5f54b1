from datetime import datetime

import pytest
from connectors.databases.database_support import table
from importers.kettle.database_files import db, key, project, run, value
from kettle_files import gaps, grid, ktr, rows_of, step
from servers.databases import execute
from support import write

import rowmill as rm
from rowmill.model.errors import RunError

END = step("Dummy", "end")
PAIRS = {"id": "Integer", "name": "String"}


def filled(url):
    execute(
        url, "create table t (id int, name varchar(5))", "insert into t values (1, 'a'), (2, 'b')"
    )
    return url


@pytest.fixture
def shop(sqlite):
    return filled(sqlite)


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


def test_values_are_stored_as_the_database_would_have(server):
    execute(server, "create table t (n int, d decimal(5,2), day date, flag char(1), again int)")
    given = grid(
        {"x": "Number", "y": "Number", "at": "Date", "on": "Boolean"},
        [1.6, 1.005, "2024/01/05 10:30:00.000", "Y"],
    )
    pairs = zip(["x", "y", "at", "on", "x"], ["N", "d", "day", "flag", "again"], strict=True)
    mapping = {"field": [{"stream_name": a, "column_name": b} for a, b in pairs]}
    name = "T" if server.startswith("postgres") else "t"
    run(server, given, db("TableOutput", table=name, specify_fields=True, fields=mapping))
    assert list(map(str, table(server)[0])) == ["2", "1.01", "2024-01-05", "Y", "2"]


def test_generated_keys_are_added(server):
    kinds = {"sqlite": "integer", "postgresql": "serial", "mariadb": "int auto_increment"}
    execute(server, f"create table t (id {kinds[server.split(':')[0]]} primary key, name text)")
    output = db("TableOutput", table="t", return_keys=True, return_field="k")
    assert run(server, grid({"name": "String"}, "a", "b"), output) == [("a", 1), ("b", 2)]


def test_refused_rows_take_the_error_hop_or_are_ignored(sqlite):
    execute(sqlite, "create table t (id int primary key, name text)")
    given, output = (
        grid(PAIRS, [1, "a"], [1, "b"], [2, "c"]),
        db("TableOutput", table="t", truncate=True),
    )
    hops = {"hops": [("grid", "TableOutput")], "errors": [("TableOutput", "end")]}
    assert [row[:2] for row in run(sqlite, given, output, END, **hops)] == [(1, "b")]
    assert run(sqlite, given, output | {"ignore_errors": True}) == [(1, "a"), (1, "b"), (2, "c")]
    assert table(sqlite) == [(1, "a"), (2, "c")]


def test_a_field_or_a_date_names_the_table(sqlite):
    execute(sqlite, *(f"create table {n} (at timestamp)" for n in ("a", "b", "t_202401")))
    day, moment = "2024/01/05 00:00:00.000", datetime(2024, 1, 5)
    given = grid({"to": "String", "at": "Date"}, ["b", day], ["a", None], ["b", None])
    named = db("TableOutput", tablename_in_field=True, tablename_field="to", truncate=True)
    assert [row[0] for row in run(sqlite, given, named)] == ["b", "a", "b"]
    assert (table(sqlite, "a"), table(sqlite, "b")) == ([(None,)], [(None,), (moment,)])
    parted = {
        "partitioning_enabled": True,
        "partitioning_monthly": True,
        "partitioning_field": "at",
    }
    run(sqlite, grid({"at": "Date"}, [day]), db("TableOutput", table="t", **parted))
    assert table(sqlite, "t_202401") == [(moment,)]


def change(kind, keys, values=(), **more):
    return db(kind, lookup={"table": "t", "key": keys, "value": list(values)}, **more)


@pytest.mark.parametrize("more", [0, 20])
def test_an_upsert_inserts_every_null_key(database, more):
    given = grid(
        {"n": "Integer", "name": "String"}, [1, "x"], *[[None, "y"]] * (3 + more), [3, "z"]
    )
    run(
        filled(database),
        given,
        change("InsertUpdate", key("n", "id"), [value("id", "n"), value("name")]),
    )
    assert execute(database, "select name from t where id > 0 order by id") == [
        ("x",),
        ("b",),
        ("z",),
    ]
    assert execute(database, "select count(*) from t where id is null") == [(3 + more,)]


@pytest.mark.parametrize(
    ("changing", "result"),
    [
        (
            change("InsertUpdate", key("id"), [value("id"), value("name", update=False)]),
            [(1, "a"), (2, "b"), (3, "y")],
        ),
        (
            change("InsertUpdate", key("id"), [value("id"), value("name")], update_bypassed=True),
            [(1, "a"), (2, "b"), (3, "y")],
        ),
        (change("InsertUpdate", key("id"), [value("name")]), [(None, "y"), (1, "x"), (2, "b")]),
        (
            change("Update", key("id", "id", "<"), [value("name")], skip_lookup=True),
            [(1, "y"), (2, "y")],
        ),
        (change("Update", key("id", "id", "<>"), [value("id")]), [(3, "a"), (3, "b")]),
        (change("Delete", key("id")), [(2, "b")]),
        (change("Delete", key("id", "id", "BETWEEN", "id")), [(2, "b")]),
        (
            db(
                "PGBulkLoader",
                table="t",
                load_action="TRUNCATE",
                mapping={"stream_name": "name", "field_name": "id"},
            ),
            [(None, "1"), (None, "3")],
        ),
    ],
)
def test_a_table_changes_as_in_kettle(shop, changing, result):
    run(shop, grid(PAIRS, [1, "x"], [3, "y"]), changing)
    assert table(shop) == result


def test_null_may_match_null(database):
    given = grid(PAIRS, [None, "x"], [None, "y"], [1, "z"])
    run(
        filled(database),
        given,
        change("InsertUpdate", key("id", "id", "= ~NULL"), [value("id"), value("name")]),
    )
    assert execute(database, "select name from t order by name") == [("b",), ("y",), ("z",)]


def test_an_update_that_misses_fails_or_sets_its_flag(shop):
    given, update = grid(PAIRS, [1, "x"], [3, "y"]), change("Update", key("id"), [value("name")])
    with pytest.raises(RunError, match="t has no row with id = '3'"):
        run(shop, given, update)
    lenient = update | {"error_ignored": True, "ignore_flag_field": "hit"}
    assert run(shop, given, lenient) == [(1, "x", True), (3, "y", False)]


def test_a_script_runs_before_all_else_wherever_it_stands(database):
    script = db("ExecSQL", sql="create table u (id int); insert into t values (3, 'c'); commit;")
    source = db("TableInput", sql="select id + 1 as id from t")
    hops = [("TableInput", "TableOutput")]
    run(filled(database), source, script, db("TableOutput", table="u"), hops=hops)
    assert table(database, "u") == [(2,), (3,), (4,)]


def test_a_failure_undoes_a_script_and_a_preview_runs_none(postgres):
    script = db("ExecSQL", sql="truncate table t", delete_field="gone")
    project(filled(postgres))
    assert rows_of(ktr(script)) == [{"gone": None}]
    steps = script, grid(PAIRS, [1, "far too long"]), db("TableOutput", table="t")
    with pytest.raises(RunError, match="too long"):
        run(postgres, *steps, hops=[("grid", "TableOutput")])
    assert table(postgres) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize(
    "how",
    [
        {"sql": "update t set name = ? where id >= ?", "set_params": True},
        {"sql": "update ${t} set name = ? where id >= ?", "quoteString": True},
        {"sql": "update t set name = replace(\"?\", 'x', 'y') where id >= ?;"},
    ],
)
def test_arguments_are_bound_or_pasted_for_each_row(shop, how):
    arguments = {"argument": [{"name": "name"}, {"name": "id"}]}
    script = db(
        "ExecSQL",
        execute_each_row=True,
        replace_variables=True,
        arguments=arguments,
        update_field="n",
        **how,
    )
    assert run(shop, grid(PAIRS, [1, "z"], [2, "o'k"]), script, params={"t": "t"}) == [
        (1, "z", 2),
        (2, "o'k", 1),
    ]
    assert table(shop) == [(1, "z"), (2, "o'k")]


def test_statements_that_fail_are_undone_and_take_the_error_hop(server):
    given = grid(
        {"sql": "String"}, ["delete from t; select no from t"], ["delete from t where id = 1"]
    )
    script = db("ExecSQLRow", sql_field="sql", sendOneStatement=False)
    found = run(
        filled(server),
        given,
        script,
        END,
        hops=[("grid", "ExecSQLRow")],
        errors=[("ExecSQLRow", "end")],
    )
    assert (len(found), table(server)) == (1, [(2, "b")])


def test_what_cannot_be_exact_is_a_gap():
    assert "replace" in gaps(grid(PAIRS), db("MySQLBulkLoader", table="t", replace=True))[0]
    assert "copies" in gaps(db("TableInput", sql="select 1", copies=2))[0]
    assert "not one query" in gaps(db("TableInput", sql="delete from t"))[0]
    assert "transaction" in gaps(db("ExecSQL", sql="delete from t;\nvacuum full t"))[0]


def test_a_step_that_is_held_back_changes_what_the_awaited_one_wrote(shop):
    held = step(
        "BlockUntilStepsFinish", "held", steps={"step": {"name": "TableOutput", "CopyNr": 0}}
    )
    first, second = grid(PAIRS, [3, "x"], name="first"), grid(PAIRS, [3, "y"], name="second")
    steps = (
        second,
        held,
        change("Update", key("id"), [value("name")]),
        first,
        db("TableOutput", table="t"),
    )
    run(shop, *steps, hops=[("second", "held"), ("held", "Update"), ("first", "TableOutput")])
    assert table(shop)[-1] == (3, "y")


def test_another_login_to_the_database_finds_what_a_script_has_done(postgres):
    execute(postgres, "create table t (n int); create table copy (n int)")
    logins = f'{{db: {{url: "{postgres}"}}, other: {{url: "{postgres}?application_name=b"}}}}'
    write("rowmill.yaml", f"rowmill: 1\nconnections: {logins}")
    script = db("ExecSQL", sql="delete from t; insert into t values (7); create table made (n int)")
    query = step("TableInput", connection="other", sql="select n from t")
    outputs = (
        step("TableOutput", "a", connection="other", table="made"),
        db("TableOutput", table="copy"),
    )
    rm.run(ktr(script, query, *outputs, hops=[("TableInput", "a"), ("a", "TableOutput")]))
    assert execute(postgres, "select * from made, copy") == [(7, 7)]
