from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from servers.databases import execute
from support import column, rows, with_rejects, write

import rowmill as rm
from rowmill.api import Launch

ORDERS = "select id, total from orders where customer = $who order by id"


@pytest.fixture
def shop(database):
    execute(
        database,
        "create table orders (id integer, customer varchar(40), total decimal(9,2))",
        "insert into orders values (1, 'ann', 4.50), (2, 'O''Neil 5%', 1), (3, 'ann', null)",
    )
    return database


def asking(*names):
    return rm.Rows(who=list(names))


@pytest.mark.parametrize("batch_rows", [1, 3, 65_536])
def test_each_result_makes_a_row_and_the_order_holds(shop, batch_rows):
    stream = asking("O'Neil 5%", "bo", "ann", None, "ann") >> rm.QueryDatabase(shop, ORDERS)
    ann = [("ann", 1, Decimal("4.50")), ("ann", 3, None)]
    assert [tuple(row.values()) for row in rows(stream, batch_rows=batch_rows)] == [
        ("O'Neil 5%", 2, Decimal("1.00")),
        ("bo", None, None),
        *ann,
        (None, None, None),
        *ann,
    ]


def test_rows_that_find_nothing_may_be_dropped(shop):
    stream = asking("bo", "ann") >> rm.QueryDatabase(shop, ORDERS, take="total", missing="drop")
    assert column(stream, "total") == [Decimal("4.50"), None]


def test_rows_that_find_nothing_may_be_rejected_with_their_line(shop):
    source = rm.ReadCsv(write("who.csv", "who\nann\nbo\n"))
    stream = source >> rm.QueryDatabase(shop, ORDERS, missing="reject")
    kept, bad = with_rejects(stream)
    assert [row["id"] for row in kept] == [1, 3]
    reason = "the query found nothing for who = 'bo'"
    assert bad == [{"who": "bo", "reason": reason, "file": "who.csv", "line": 3}]
    with pytest.raises(rm.RunError, match=reason):
        rows(stream)


def test_text_is_never_taken_for_sql(shop):
    texts = [
        "x' or '1' = '1",
        "\\' or 1 = 1 -- ",
        "$who",
        "%s",
        "%(v0)s",
        "?",
        "a\\",
        "日本🙂\n",
        "",
    ]
    echo = "select $who as echo, (select count(*) from orders where customer = $who) as n"
    found = rows(asking(*texts) >> rm.QueryDatabase(shop, echo))
    assert [(row["echo"], row["n"]) for row in found] == [(text, 0) for text in texts]


def test_values_of_each_type_are_bound(database):
    kinds = {"mariadb": "datetime(6)"}.get(database.partition(":")[0], "timestamp")
    execute(
        database,
        "create table t (id int, n bigint, f double precision, d decimal(9,2), b boolean,"
        f" day date, moment {kinds}, clock time)",
        "insert into t values (1, -9007199254740993, 0.1, -1.10, true, '2024-02-29',"
        " '2024-02-29 10:00:00.000001', '23:59:59')",
    )
    given = {
        "n": -9007199254740993,
        "f": 0.1,
        "d": Decimal("-1.1"),
        "b": True,
        "day": date(2024, 2, 29),
        "moment": datetime(2024, 2, 29, 10, 0, 0, 1),
        "clock": time(23, 59, 59),
    }
    stream = rm.Rows(**{name: [value, None] for name, value in given.items()}).stream
    for name in given:
        query = f"select id as by_{name} from t where {name} = ${name}"
        stream = stream >> rm.QueryDatabase(database, query)
    found = [[row[f"by_{name}"] for name in given] for row in rows(stream)]
    assert found == [[1] * len(given), [None] * len(given)]


def test_a_name_is_a_column_or_else_a_parameter(shop):
    @rm.flow
    def some(who: str = "bo", most: int = 1):
        query = "select id from orders where customer = $WHO order by id desc limit $most"
        return asking("ann") >> rm.QueryDatabase(shop, query)

    assert rows(some) == [{"who": "ann", "id": 3}]


@pytest.mark.parametrize(("limit", "ids"), [(0, [None]), (1, [1]), ("null", [1, 3])])
def test_a_limit_is_on_the_results_of_each_row(shop, limit, ids):
    assert column(asking("ann") >> rm.QueryDatabase(shop, ORDERS, limit=limit), "id") == ids


def test_a_query_need_not_use_the_row(shop):
    stream = asking("a", "b") >> rm.QueryDatabase(shop, "select max(id) as top from orders")
    assert column(stream >> rm.Select("top"), "top") == [3, 3]


def test_with_no_rows_there_are_still_the_columns(shop):
    stream = asking("ann") >> rm.Filter("false") >> rm.QueryDatabase(shop, ORDERS)
    rm.run(stream >> rm.WriteCsv("out.csv"))
    assert Path("out.csv").read_text() == "who,id,total\n"


def test_a_query_that_fails_rejects_only_its_own_row(database):
    overflowing = "select abs(-9223372036854775807 - $n) as x"
    stream = rm.Rows(n=[0, 1, -7]) >> rm.QueryDatabase(database, overflowing)
    kept, (bad,) = with_rejects(stream)
    assert kept == [{"n": 0, "x": 2**63 - 1}, {"n": -7, "x": 2**63 - 8}]
    assert (bad["n"], bad["reason"][:17]) == (1, "the query failed:")


@pytest.mark.parametrize(
    ("name", "odd"),
    [
        ("postgres", pa.array(["a\0b", "1"])),
        ("mariadb", pa.array([float("nan"), 1])),
        ("sqlite", pa.array([2**64 - 1, 1], pa.uint64())),
        ("duck", pa.array([2**31 - 1, 1], pa.int32()).cast(pa.date32())),
    ],
)
def test_a_value_that_cannot_be_sent_rejects_its_row(request, name, odd):
    query = rm.QueryDatabase(request.getfixturevalue(name), "select 1 as one where $v = $v")
    stream = rm.Table(pa.table({"id": [1, 2], "v": odd})) >> query
    both = [stream >> rm.WriteMemory("kept"), stream.rejects >> rm.WriteMemory("bad")]
    tables = rm.run(both).tables
    assert [tables[each]["id"].to_pylist() for each in ("kept", "bad")] == [[2], [1]]


def test_a_declared_type_rejects_the_results_that_do_not_fit(shop):
    query = rm.QueryDatabase(shop, ORDERS, take={"total": "whole"}, columns={"total": "integer"})
    kept, (bad,) = with_rejects(asking("ann", "O'Neil 5%") >> query)
    assert [row["whole"] for row in kept] == [None, 1]
    assert list(bad) == ["who", "reason", "file", "line"]
    assert "'4.5" in bad["reason"]


def test_a_result_may_be_longer_than_a_batch(shop):
    many = "select a.id * 100 + b.id * 10 + c.id as n from orders a, orders b, orders c"
    query = rm.QueryDatabase(shop, many + " where a.id <= $most order by 1")
    numbers = [100 * a + 10 * b + c for a in (1, 2, 3) for b in (1, 2, 3) for c in (1, 2, 3)]
    found = column(rm.Rows(most=[3, 0, 1]) >> query, "n", batch_rows=4)
    assert found == [*numbers, None, *numbers[:9]]


def test_postgres_takes_lists_instants_and_keys_of_its_own_types(postgres):
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    query = (
        f"select 2 = any($ids) and '{key}'::uuid = $key and $at = '2024-01-01 01:00+01' as same,"
        " repeat('x', $n) as xs"
    )
    source = rm.Rows(ids=[[1, 2]], key=[key], at=[datetime(2024, 1, 1, tzinfo=UTC)], n=[2])
    stream = source >> rm.QueryDatabase(postgres, query) >> rm.Select("same", "xs")
    assert rows(stream) == [{"same": True, "xs": "xx"}]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("select $woh as x", {}, "no column or parameter 'woh'; did you mean 'who'"),
        ("select nmae from orders where customer = $who", {}, "nmae"),
        ("select customer as who from orders", {}, "have a column 'who' already"),
        (ORDERS, {"take": "totl"}, "did you mean 'total'"),
        ("delete from orders where customer = $who", {}, "the `sql` task"),
    ],
)
def test_the_check_finds_what_is_wrong(shop, query, options, message):
    with pytest.raises(rm.CheckError, match=message):
        Launch(asking("ann") >> rm.QueryDatabase(shop, query, **options)).check()
    assert execute(shop, "select count(*) from orders") == [(3,)]
