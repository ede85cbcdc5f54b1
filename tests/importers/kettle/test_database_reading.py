from datetime import date, datetime
from itertools import pairwise

import pytest
from importers.kettle.database_files import db, key, run, value
from kettle_files import grid, ktr, step, translated
from servers.databases import execute

from rowmill.model.errors import RunError

DAY = date(2024, 1, 5)
END = step("Dummy", "end")


def filled(url):
    execute(
        url,
        "create table items (id int, code varchar(9), price int, made date)",
        "insert into items values (1, 'a', 5, '2024-01-05'), (2, '', 7, null)",
        "insert into items values (3, '7', null, null)",
    )
    return url


@pytest.fixture
def shop(sqlite):
    return filled(sqlite)


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def any_shop(request):
    return filled(request.getfixturevalue(request.param))


def test_a_query_has_its_variables_and_limit_and_gives_kettles_fields(any_shop):
    query = (
        "select code, made from ${from.table} where code <> '${not}' and '?' <> '$a' order by id"
    )
    source = db("TableInput", sql=query, variables_active=True, limit="${n}")
    given = {"from.table": "items", "not": "it''s", "n": "2"}
    assert run(any_shop, source, given=given) == [("a", DAY), (None, None)]
    assert len(run(any_shop, source, given=given | {"n": "0"})) == 3


def test_all_rows_of_unknown_fields_fill_the_question_marks(any_shop):
    ids = db("TableInput", "ids", sql="select id from items where id <> 2 order by id")
    query = db(
        "TableInput", sql="select id + 1 from items where id in (?, ?) order by 1", lookup="ids"
    )
    assert run(any_shop, ids, query) == [(2,), (4,)]


def test_too_few_values_for_the_question_marks_fail(shop):
    query = db("TableInput", sql="select id from items where id = ?", lookup="grid")
    with pytest.raises(RunError, match="1 question mark, but `arguments` has 0 values"):
        run(shop, grid({"id": "Integer"}), query)


def test_a_query_for_each_row_gives_only_its_own_columns(any_shop):
    sql = "select id from items where id >= ? and code <> ? order by id"
    query = db("TableInput", sql=sql, lookup="grid", execute_each_row=True, limit=1)
    given = grid({"id": "Integer", "code": "String"}, [1, "a"], [9, "a"], [3, "x"])
    assert run(any_shop, given, query) == [(2,), (3,)]


@pytest.mark.parametrize(("outer", "more"), [(False, []), (True, [(9, None, None)])])
def test_a_join_numbers_a_repeated_name(shop, outer, more):
    sql = "select id, code from items where id > ? order by id"
    join = db("DBJoin", sql=sql, outer_join=outer, parameter={"field": {"name": "id"}})
    last = step("SelectValues", fields={"field": [{"name": n} for n in ("id", "id_1", "code")]})
    found = run(shop, grid({"id": "Integer"}, [1], [9]), join, last)
    assert found == [(1, 2, None), (1, 3, "7"), *more]


def lookup(keys, values, cache=False, **more):
    place = {"table": "items", "key": keys, "value": values, **more}
    return db("DBLookup", lookup=place, cache=cache, cache_load_all=cache)


def test_a_lookup_converts_its_key_and_has_defaults_only_for_a_miss(any_shop):
    values = [value("PRICE", "cost", default="0", type="Integer"), value("made")]
    found = run(
        any_shop, grid({"n": "String"}, [1], [3], [4], [None]), lookup(key("n", "id"), values)
    )
    assert found == [("1", 5, DAY), ("3", None, None), ("4", 0, None), (None, 0, None)]
    numbers = grid({"n": "Integer"}, [7], [0])
    assert run(any_shop, numbers, lookup(key("n", "code"), value("id"))) == [(7, 3), (0, None)]


@pytest.mark.parametrize(("cache", "found"), [(False, 1), (True, None)])
def test_the_database_compares_keys_unless_all_is_cached(mariadb, cache, found):
    steps = grid({"code": "String"}, ["A"]), lookup(key("code"), value("id"), cache)
    assert run(filled(mariadb), *steps) == [("A", found)]


@pytest.mark.parametrize(
    ("keys", "more", "found"),
    [
        (key("low", "id", ">"), {"orderby": "id desc"}, [(1, 2, 3)]),
        (key("low", "id", "BETWEEN", "high"), {"orderby": "price desc"}, [(1, 2, 2)]),
        (key("", "price", "IS NULL"), {}, [(1, 2, 3)]),
        (key("low", "id", "<"), {"eat_row_on_failure": True}, []),
    ],
)
def test_a_lookup_takes_the_first_row_that_meets_its_conditions(shop, keys, more, found):
    given = grid({"low": "Integer", "high": "Integer"}, [1, 2])
    assert run(shop, given, lookup(keys, value("id"), **more)) == found


def test_a_lookup_may_fail_on_several_rows(shop):
    several = lookup(key("n", "id", ">"), value("id"), fail_on_multiple=True)
    with pytest.raises(RunError, match="several results"):
        run(shop, grid({"n": "Integer"}, [1]), several)


def test_a_miss_takes_the_error_hop(shop):
    steps = grid({"id": "Integer"}, [1], [9]), lookup(key("id"), value("price")), END
    found = run(shop, *steps, hops=[("grid", "DBLookup")], errors=[("DBLookup", "end")])
    assert [(row[0], row[-1]) for row in found] == [(9, "DBL001")]


def test_a_lookup_sees_what_an_earlier_step_wrote_but_not_a_later_one(any_shop):
    given = grid({"id": "Integer", "price": "Integer"}, [8, 80])
    before, writer = (
        lookup(key("id"), value("price", "old")),
        db(
            "TableOutput",
            table="items",
            specify_fields=True,
            fields={"field": [{"column_name": n, "stream_name": n} for n in ("id", "price")]},
        ),
    )
    after = lookup(key("id"), value("price", "new")) | {"name": "after"}
    delete = db("Delete", lookup={"table": "items", "key": key("id")})
    assert run(any_shop, given, before, writer, after, delete) == [(8, 80, None, 80)]
    assert execute(any_shop, "select count(*) from items") == [(3,)]


def test_tables_and_columns_are_found(any_shop):
    given = grid({"t": "String", "c": "String"}, ["no", "id"], ["items", "ID"], ["items", "no"])
    table = db("TableExists", tablenamefield="t", resultfieldname="has")
    column = db("ColumnExists", tablename="items", columnnamefield="c", resultfieldname="has")
    found = [row[2:] for row in run(any_shop, given, table, column)]
    assert found == [(False, True), (True, True), (True, False)]


def test_a_query_may_wait_for_a_step_that_follows_a_script(any_shop):
    script = db("ExecSQL", sql="delete from items")
    given = grid({"id": "Integer"}, [8], [9])
    held = step("BlockingStep", pass_all_rows=False)
    query = db(
        "TableInput", sql="select id from items where id <= ? order by 1", lookup="BlockingStep"
    )
    steps = given, db("TableOutput", table="items"), held, query
    hops = list(pairwise(each["name"] for each in steps))
    assert run(any_shop, script, *steps, hops=hops) == [(8,), (9,)]
    each_row = query | {"execute_each_row": True}
    assert run(any_shop, script, *steps[:-1], each_row, hops=hops) == [(8,), (9,)]


def test_a_repeated_column_is_numbered_from_one(shop):
    query = db("TableInput", sql="select id, price as id, code as id from items where id = 1")
    last = step("SelectValues", fields={"field": [{"name": "id_2"}, {"name": "id_1"}]})
    assert run(shop, query, last) == [("a", 5)]


def test_a_variable_is_pasted_with_the_quotes_that_were_doubled_for_it(any_shop):
    query = db("TableInput", sql="select '${name}' as name", variables_active=True)
    assert run(any_shop, query, given={"name": "O''Brien"}) == [("O'Brien",)]


def test_a_date_column_prints_as_a_date_and_a_timestamp_column_as_a_timestamp(postgres):
    query = db("TableInput", sql="select made, made::timestamp as at from items where id = 1")
    texts = step(
        "SelectValues", fields={"meta": [{"name": n, "type": "String"} for n in ("made", "at")]}
    )
    found = run(filled(postgres), query, texts)
    assert found == [("2024/01/05 00:00:00.000", "2024/01/05 00:00:00.000000000")]


def test_the_default_of_a_lookup_is_read_as_the_date_that_it_is_said_to_be(shop):
    made = value("made", default="1900/01/01 10:00:00.000", type="Date")
    found = run(shop, grid({"id": "Integer"}, [9]), lookup(key("id"), made))
    assert found == [(9, datetime(1900, 1, 1, 10))]


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("CALL report('${day}')", True),
        ("-- the batch\nselect nextval('batches') as id, name from loads", True),
        ("insert into loads (day) values (now()) returning id;", True),
        ("select ${schema}.refresh(1)", True),
        ("select * from etl.refresh()", True),
        ("select now()", False),
        ("select max(id) from loads", False),
        ("select * from (select 1) as one", False),
        ("select 'for update', returning_id from updates", False),
    ],
)
def test_a_query_that_looks_as_if_it_changes_something_may(sql, writes):
    flow = translated(ktr(db("TableInput", sql=sql, variables_active=True))).content["flow"]
    assert flow[0]["read_database"].get("writes", False) == writes


def test_a_sequence_is_drawn_once_by_its_name_in_sql(postgres):
    execute(
        postgres, "create schema shop", "create sequence shop.ids", 'create sequence shop."Odd ids"'
    )
    drawn = (
        db("Sequence", name, valuename=name, use_database=True, schema="Shop", seqname=name)
        for name in ("IDS", "Odd ids")
    )
    assert run(postgres, db("TableInput", sql="select nextval('shop.ids') * 1.0"), *drawn) == [
        (1, 2, 1)
    ]


@pytest.mark.parametrize(
    ("taker", "left"),
    [
        (db("TableOutput", table="items", truncate=True), 0),
        (db("Update", lookup={"table": "items", "key": key("id"), "value": value("code", "c")}), 3),
        (db("TableInput", sql="select ?", lookup="RowsFromResult", execute_each_row=True), 3),
    ],
)
def test_result_rows_that_nothing_has_left_reach_a_database_as_no_rows(shop, taker, left):
    assert run(shop, step("RowsFromResult"), taker) == []
    assert execute(shop, "select count(*) from items") == [(left,)]
