import pytest
from talend_databases import PEOPLE
from talend_files import chain, fixed, gaps, get, java, lookup, on, row, tables
from talend_maps import around, output, source, tmap

UP_TO = f'"select id, name from people where id <= " + {get("most", "Integer")} + " order by id"'
FOUND = {"most:Integer": "o.most", "name": "p.name"}


def job(shop, table, query=UP_TO, *more, **settings):
    mapper = tmap(source("o"), table, output("out", FOUND), *more)
    asking = shop.node("Input", PEOPLE, QUERY=query, **settings)
    given = around(mapper, o=("most:Integer, word", (2, "bo"), (0, "al"), (None, None), (2, "al")))
    return [*given, asking, lookup(asking.name, mapper.name, "p")]


def up_to(keys=None, **attributes):
    return source("p", keys, reloading={'"most"': "o.most"}, **attributes)


def test_each_row_is_joined_with_the_result_of_its_own_query(each_shop):
    each_shop.fill("(1, 'al')", "(2, 'bo')", "(3, 'cy')")
    both = [(2, "al"), (2, "bo")]
    assert tables(job(each_shop, up_to())) == {1: [*both, (0, None), (None, None), *both]}


def test_keys_and_an_inner_join_apply_to_each_load(shop):
    shop.fill("(1, 'al')", "(2, 'bo')")
    table = up_to({"name": "o.word"}, innerJoin=True)
    missed = output("missed", {"word": "o.word"}, rejectInnerJoin=True)
    assert tables(job(shop, table, UP_TO, missed)) == {
        1: [(2, "bo"), (2, "al")],
        2: [("al",), (None,)],
    }


def test_text_is_bound_and_a_null_is_the_word_null(shop):
    shop.fill("(1, 'al''s')", "(2, 'null')")
    query = f'''"select * from " + context.table + " where name = '" + {get("w")} + "'"'''
    table = source("p", reloading={'"w"': 'o.word == null ? null : o.word + "\'s"'}, innerJoin=True)
    found = tables(job(shop, table, query), contexts={"Default": {"table": "people"}})
    assert found == {1: [(0, "al's"), (None, "null"), (2, "al's")]}


def test_a_load_sees_what_its_connection_has_not_committed(each_shop):
    shop = each_shop.fill()
    first = chain(fixed(PEOPLE, [1, "al"], name="tFixedFlowInput_9"), shop.output(within=True))
    connection = shop.node("Connection")
    links = [
        on("SUBJOB_OK", connection.name, "tFixedFlowInput_9"),
        on("SUBJOB_OK", "tFixedFlowInput_9", "tFixedFlowInput_1"),
    ]
    found = tables(connection, first, job(shop, up_to(innerJoin=True), within=True), links)
    assert found == {1: [(2, "al"), (2, "al")]}


@pytest.mark.parametrize("query", [UP_TO, '"select * from " + context.table'])
def test_a_load_that_would_see_the_rows_before_it_is_a_gap(shop, query):
    writer = shop.output()
    parts = job(shop, up_to(), query), writer, row("tHashOutput_1", writer.name)
    found = gaps(*parts, contexts={"Default": {"table": "people"}})
    assert "may read what tSQLiteOutput_1 writes" in found["tMap_1"]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (f'"select * from t" + {get("most", "Integer")}', "gives more than values"),
        (java("delete from people returning *"), "whose query writes"),
    ],
)
def test_a_query_that_cannot_be_asked_with_values_is_a_gap(shop, query, reason):
    assert reason in gaps(job(shop, up_to(), query))["tMap_1"]


def test_a_lookup_from_anything_else_is_a_gap():
    mapper = tmap(source("o"), up_to(), output("out", FOUND))
    parts = around(mapper, o=("most:Integer", (1,)), p=(PEOPLE, (1, "al")))
    assert "only straight from a query" in gaps(parts)["tMap_1"]
