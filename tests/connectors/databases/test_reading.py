import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from servers.databases import execute
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.api import Launch


@pytest.fixture
def shop(database):
    execute(
        database,
        "create table items (id integer, name varchar(40), price decimal(9,2), sold date)",
        "insert into items values (3, 'nuts', 4.50, '2024-02-29'), (1, '', 0.10, null),"
        " (2, 'O''Neil 100% $x 日本🙂', null, '2023-12-31'), (4, null, -7, '2024-01-01')",
    )
    return database


def numbers(url, count):
    listed = ", ".join(f"({n})" for n in range(count))
    execute(url, "create table numbers (n integer)", f"insert into numbers values {listed}")


def test_a_table_keeps_its_values_types_and_order(shop):
    assert rows(rm.ReadDatabase(shop, table="items")) == [
        {"id": 3, "name": "nuts", "price": Decimal("4.50"), "sold": date(2024, 2, 29)},
        {"id": 1, "name": "", "price": Decimal("0.10"), "sold": None},
        {"id": 2, "name": "O'Neil 100% $x 日本🙂", "price": None, "sold": date(2023, 12, 31)},
        {"id": 4, "name": None, "price": Decimal("-7.00"), "sold": date(2024, 1, 1)},
    ]


@pytest.mark.parametrize("batch_rows", [1, 7, 100, 65_536])
def test_the_order_of_a_query_holds_across_batches(database, batch_rows):
    numbers(database, 100)
    source = rm.ReadDatabase(database, "select n from numbers order by n desc")
    assert column(source, "n", batch_rows=batch_rows) == list(range(99, -1, -1))


def test_an_empty_result_has_its_columns(shop):
    source = rm.ReadDatabase(shop, "select * from items where id > 9")
    rm.run(source >> rm.WriteCsv("none.csv") >> rm.WriteParquet("none.parquet"))
    assert Path("none.csv").read_text() == "id,name,price,sold\n"
    kinds = [str(kind) for kind in pq.read_schema("none.parquet").types]
    assert kinds == ["int64", "string", "decimal128(9, 2)", "date32[day]"]


@pytest.mark.parametrize(
    ("limit", "kept"), [(0, []), (2, [2, 3]), ("$most - 1", []), ("nullif($most, 1)", [2, 3, 4, 5])]
)
def test_a_limit_of_0_gives_no_rows_and_null_all(shop, limit, kept):
    @rm.flow
    def some(most: int = 1):
        return rm.ReadDatabase(shop, "select id + 1 as n from items order by 1", limit=limit)

    assert column(some, "n") == kept


@pytest.mark.parametrize("limit", [-1, "1.5", "'all'"])
def test_a_limit_is_a_count(sqlite, limit):
    with pytest.raises(rm.CheckError, match="limit: it should be a whole number of 0 or more"):
        rm.check(rm.ReadDatabase(sqlite, "select 1 as n", limit=limit) >> rm.WriteCsv("a.csv"))


def test_a_flow_may_use_only_some_columns_or_none(shop):
    source = rm.ReadDatabase(shop, table="items")
    assert column(source >> rm.Select("sold") >> rm.Limit(1), "sold") == [date(2024, 2, 29)]
    assert rows(source >> rm.GroupBy([], n="count(*)")) == [{"n": 4}]


@pytest.mark.parametrize(
    "query",
    [
        "select id from items where id = 3;",
        "select id from items where id = 3 -- it's $cheap; 100%",
        "/* a; b */ select id from items where name like 'nu%' ; -- done",
        "with few as (select * from items) select id from few order by price > 1 and id = 3, id"
        " limit 1 offset 9",
    ],
)
def test_comments_semicolons_and_percent_signs_are_understood(shop, query):
    assert column(rm.ReadDatabase(shop, query), "id") == ([] if "offset" in query else [3])


def test_a_repeated_name_is_numbered(shop):
    both = "select a.id, b.id from items a join items b on b.id = a.id + 3"
    assert rows(rm.ReadDatabase(shop, both)) == [{"id": 1, "id_2": 4}]


def test_names_with_spaces_quotes_and_dots_are_quoted(database):
    mark = "`" if database.startswith("mariadb") else '"'
    table, name = f"{mark}Q1.'24 100%{mark}", f"{mark}$a b{mark}"
    execute(database, f"create table {table} ({name} integer)", f"insert into {table} values (1)")
    assert rows(rm.ReadDatabase(database, table='"Q1.\'24 100%"')) == [{"$a b": 1}]


@pytest.mark.parametrize(
    ("condition", "given", "ids"),
    [
        ("name = $text", {"text": "O'Neil 100% $x 日本🙂"}, [2]),
        ("name = $text", {"text": "x' or '1' = '1"}, []),
        ("name = $text", {"text": "\\' or 1 = 1 -- "}, []),
        ("name like '%$x%' or id = $n or id - $N = 1", {"n": 3}, [2, 3, 4]),
        ("id = 1-$n", {"n": -2}, [3]),
        ("sold >= $day", {"day": date(2024, 1, 1)}, [3, 4]),
        ("price = $money", {"money": Decimal("0.1")}, [1]),
    ],
)
def test_parameters_are_bound_as_values(shop, condition, given, ids):
    @rm.flow
    def chosen(text: str = "", n: int = 0, day: date = date.min, money: Decimal = Decimal(0)):
        return rm.ReadDatabase(shop, f"select id from items where {condition} order by id")

    assert Launch(chosen, given).rows([None])[0].table["id"].to_pylist() == ids


def test_a_declared_type_rejects_the_rows_that_do_not_fit(shop):
    source = rm.ReadDatabase(shop, table="items", columns={"PRICE": "integer", "id": "text"})
    kept, bad = with_rejects(source.stream)
    assert [(row["id"], row["price"]) for row in kept] == [("2", None), ("4", -7)]
    assert [(row["id"], row["line"]) for row in bad] == [("3", 1), ("1", 2)]
    assert bad[0]["reason"].startswith("column price: '4.5")
    with pytest.raises(rm.RunError, match=r"items in .*, row 1: column price: "):
        rows(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "itmes"}, "itmes"),
        ({"sql": "select nmae from items"}, "nmae"),
        ({"sql": "select from where"}, "(?i)syntax"),
        ({"sql": "select $cutof"}, "no parameter 'cutof'"),
        ({"table": "items", "columns": {"nmae": "text"}}, "no column 'nmae'; did you mean 'name'"),
        ({"sql": "items"}, "give it as `table`"),
        ({"sql": "select 1; select 2"}, "give one query"),
        ({"sql": "selct 1"}, "starts with SELECT or WITH, not SELCT"),
        ({"sql": "select max(id from items"}, "brackets of the query do not pair up"),
        ({"sql": " -- nothing"}, "the query is empty"),
        ({}, "either `sql` or a `table`"),
    ],
)
def test_the_check_finds_a_wrong_query(shop, options, message):
    with pytest.raises(rm.CheckError, match=message) as raised:
        rm.check(rm.ReadDatabase(shop, **options) >> rm.WriteCsv("out.csv"))
    assert "rowmill_" not in str(raised.value)


@pytest.mark.parametrize(
    "statement",
    [
        "delete from items",
        "delete from items returning id",
        "with gone as (delete from items returning id) select * from gone",
        "drop table items",
        "truncate table items",
        "create table more as select * from items",
        "select * into more from items",
        "/*! create table more as */ select * from items",
        "select 1) q; commit; delete from items; select * from (select 1",
    ],
)
def test_a_statement_that_would_change_something_is_refused(shop, statement):
    if statement.startswith("/*!") and not shop.startswith("mariadb"):
        statement = statement.replace("/*!", "").replace("*/", "")
    with pytest.raises(rm.CheckError):
        rows(rm.ReadDatabase(shop, statement))
    assert execute(shop, "select count(*) from items") == [(4,)]
    with pytest.raises(rm.CheckError):
        rows(rm.ReadDatabase(shop, table="more"))


@pytest.mark.parametrize("kind", ["sqlite", "duck"])
def test_reading_leaves_a_file_as_it_was(request, kind):
    numbers(url := request.getfixturevalue(kind), 3)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert column(rm.ReadDatabase(url, table="numbers"), "n") == [0, 1, 2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_preview_of_a_huge_result_reads_only_its_start(database):
    numbers(database, 1000)
    endless = "select a.n from numbers a, numbers b, numbers c, numbers d"
    (found,) = Launch(rm.ReadDatabase(database, endless), batch_rows=500).rows([None], limit=5)
    assert len(found.table) == 5


def test_a_failure_late_in_a_result_writes_nothing(database):
    numbers(database, 3000)
    failing = {
        "sqlite": "abs(-9223372036854772809 - n)",
        "duckdb": "9223372036854772809 + n",
    }.get(database.partition(":")[0], "9223372036854772809 + n")
    flow = rm.ReadDatabase(database, f"select {failing} as x from numbers") >> rm.WriteCsv("x.csv")
    with pytest.raises(rm.RunError, match=r"(?i)overflow|out of range"):
        Launch(flow, batch_rows=100).run()
    assert not Path("x.csv").exists()


def test_long_values_come_in_small_batches(database):
    text = "x" * 20_000
    listed = ", ".join([f"('{text}')"] * 8)
    execute(database, "create table notes (a text)", f"insert into notes values {listed}")
    source = rm.ReadDatabase(database, "select a.a from notes a, notes b, notes c")
    sizes = []

    def measure(batch):
        sizes.append(len(batch))
        return batch

    rm.run(source >> rm.PythonBatches(measure) >> rm.WriteJson("notes.jsonl"))
    assert sum(sizes) == 512
    assert json.loads(Path("notes.jsonl").read_text().splitlines()[-1]) == {"a": text}


def test_columns_are_named_by_their_places(database):
    query = "select 1 as b, 2 as a, 3 as c"
    assert rows(rm.ReadDatabase(database, query, fields=["c", "b"], verbatim="b")) == [
        {"c": 1, "b": "2"}
    ]
    assert rows(rm.ReadDatabase(database, "select 1 as a", fields=["x", "y"])) == [
        {"x": 1, "y": None}
    ]


def test_verbatim_columns_are_as_the_server_prints_them(postgres):
    query = "values (true, 1::float8, array[1, 2], 1.5), (false, 0.5, null, 1.25)"
    found = rows(rm.ReadDatabase(postgres, query, fields=list("abcd"), verbatim=list("abcd")))
    assert [tuple(each.values()) for each in found] == [
        ("t", "1", "{1,2}", "1.5"),
        ("f", "0.5", None, "1.25"),
    ]
