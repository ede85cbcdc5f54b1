import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from servers.databases import execute
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.connectors.databases.fetching import Fetcher


@pytest.fixture
def shop(database):
    execute(
        database,
        "create table people (code varchar(20), n integer, town varchar(20))",
        "insert into people values ('ann', 1, 'Oslo'), ('O''Neil 5%', 2, null), ('bo', 3, 'York'),"
        " ('bo', 4, 'Hull'), (null, 5, 'Rome')",
    )
    return database


def towns(url, codes, **options):
    lookup = rm.LookupDatabase(url, "people", "code", take="town", **options)
    return rm.Rows(code=codes) >> lookup


@pytest.mark.parametrize("batch_rows", [2, 65_536])
def test_rows_keep_their_order_and_gain_all_but_the_key(shop, batch_rows):
    source = rm.Rows(code=["O'Neil 5%", "x') or ('1' = '1", "ann", None, "ann"])
    found = rows(source >> rm.LookupDatabase(shop, "people", "code"), batch_rows=batch_rows)
    assert [(row["n"], row["town"]) for row in found] == [
        (2, None),
        (None, None),
        (1, "Oslo"),
        (None, None),
        (1, "Oslo"),
    ]


def test_keys_match_exactly_whatever_the_collation(shop):
    assert column(towns(shop, ["ANN", "ann ", "ánn", "a\0", "ann"]), "town") == [None] * 4 + [
        "Oslo"
    ]


def test_rows_with_no_match_may_be_dropped_or_rejected(shop):
    codes = ["cy", "O'Neil 5%"]
    assert column(towns(shop, codes, missing="drop"), "code") == ["O'Neil 5%"]
    kept, (bad,) = with_rejects(towns(shop, codes, missing="reject"))
    assert (len(kept), bad["reason"]) == (1, "no match for code = 'cy'")


def test_a_key_that_the_table_has_twice_fails_unless_told_otherwise(shop):
    with pytest.raises(rm.RunError, match="the table has code = 'bo' again; set `match`"):
        rows(towns(shop, ["bo"]))
    assert sorted(column(towns(shop, ["bo"], match="all"), "town")) == ["Hull", "York"]


def test_a_null_key_matches_only_on_request(shop):
    assert column(towns(shop, [None, "ann"], match_nulls=True), "town") == ["Rome", "Oslo"]


def test_a_key_may_be_an_expression_and_the_table_a_query_with_parameters(shop):
    @rm.flow
    def early(most: int = 3):
        query = "select * from people where n <= $most"
        lookup = rm.LookupDatabase(shop, sql=query, key={"lower(who)": "code"}, take={"town": "at"})
        return rm.Rows(who=["BO"]) >> lookup

    assert rows(early) == [{"who": "BO", "at": "York"}]


@pytest.mark.parametrize("key", [["a"], ["a", "b"]], ids=len)
@pytest.mark.parametrize("match", ["first", "last", "all"])
def test_the_result_is_that_of_lookup_on_the_whole_query(database, monkeypatch, key, match):
    draw = random.Random(7)

    def keys(count):
        return [
            (draw.choice([None, *range(60)]), draw.choice([None, *"xXy"])) for _ in range(count)
        ]

    listed = [f"({a!r}, {b!r}, {n * 7919 % 1000})" for n, (a, b) in enumerate(keys(1000))]
    execute(
        database,
        "create table t (a integer, b varchar(5), n integer)",
        "create index by_key on t (a, b)",
        f"insert into t values {', '.join(listed).replace('None', 'null')}",
        "analyze table t" if database.startswith("mariadb") else "analyze",
    )
    for kind in Fetcher.__subclasses__() if match == "last" else ():
        monkeypatch.setattr(kind, "keys_at_a_time", 50)
    query = "select * from t order by n desc"
    absent = [(n, "x") for n in range(100, 1600 if match == "first" else 0)]
    source = rm.Rows([{"a": a, "b": b} for a, b in [*keys(400), *absent][::-1]])
    options = {"key": key, "take": "n", "match": match, "match_nulls": True}
    wanted = rows(source >> rm.Lookup(rm.ReadDatabase(database, query), **options))
    assert rows(source >> rm.LookupDatabase(database, sql=query, **options)) == wanted


@pytest.mark.parametrize("key", [["a"], ["a", "b"]], ids=len)
def test_more_keys_than_one_query_can_hold(database, key):
    execute(
        database,
        "create table t (a integer, b integer, v integer)",
        "insert into t values (0, 0, 1), (9999, 9999, 2), (10000, 10000, 3), (10499, 10499, 4)",
    )
    source = rm.Rows(a=list(range(10_500))) >> rm.Derive(b="a")
    lookup = rm.LookupDatabase(database, "t", key, take="v", missing="drop")
    assert column(source >> lookup, "v") == [1, 2, 3, 4]


def test_the_order_holds_for_so_many_keys_that_mariadb_would_join_them(mariadb):
    execute(mariadb, "create table t as select seq % 1200 as a, seq as n from seq_0_to_11999")
    query = "select * from t order by n desc"
    lookup = rm.LookupDatabase(mariadb, sql=query, key="a", match="first")
    assert column(rm.Rows(a=list(range(1200))) >> lookup, "n") == list(range(10_800, 12_000))


UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
NOON = datetime(2024, 1, 1, 12)
KEYS = [
    ("bigint", "9007199254740993", [9007199254740993, 9007199254740992]),
    ("integer", "2", [Decimal("2.0"), Decimal("2.4")]),
    ("integer", "2", [2, 2**40]),
    ("decimal(9,2)", "1.10", [Decimal("1.100"), Decimal("1.101")]),
    ("decimal(9,2)", "1", [1, 2]),
    ("double precision", "0.1", [0.1, float("inf")]),
    ("date", "'2024-02-29'", [date(2024, 2, 29), date(2024, 3, 1)]),
    ("date", "'2024-01-01'", [datetime(2024, 1, 1), NOON]),
    ("timestamp", "'2024-01-01T12:00:00'", [NOON, NOON.replace(microsecond=1)]),
    ("char(4)", "'ab'", ["ab", "abc"]),
    ("uuid", f"'{UUID}'", [UUID, "no uuid"]),
]
OWN_KEYS = {
    "postgresql": [
        ("timestamptz", "'2024-01-01 13:00+01'", [NOON.replace(tzinfo=UTC), None]),
        ("inet", "'10.1.2.3'", ["10.1.2.3", "no address"]),
        ("numeric", "1.10", [Decimal("1.1"), Decimal("1.11")]),
        ("bytea", r"'\x00ff'", [b"\0\xff", b"\0"]),
        ("boolean", "true", [True, False]),
    ],
    "sqlite": [("", "7", [7, 8]), ("boolean", "1", [True, False])],
    "mariadb": [("binary(2)", "x'00ff'", [b"\0\xff", b"\0"])],
    "duckdb": [("enum('a', 'b')", "'a'", ["a", "z"])],
}


def test_keys_of_each_type_find_only_their_equal(database):
    system = database.partition(":")[0]
    cases = [*KEYS, *OWN_KEYS[system]]
    kinds = {"timestamp": "datetime"} if system == "mariadb" else {}
    columns = ", ".join(f"c{n} {kinds.get(case[0], case[0])}" for n, case in enumerate(cases))
    values = ", ".join(case[1] for case in cases)
    execute(database, f"create table t (id int, {columns})", f"insert into t values (1, {values})")
    for n, case in enumerate(cases):
        for key in ({"k": f"c{n}"}, {"k": f"c{n}", "1": "id"}):
            lookup = rm.LookupDatabase(database, "t", key, take="id")
            assert column(rm.Rows(k=case[2]) >> lookup, "id") == [1, None], (case, key)


def test_a_text_key_finds_the_numbers_in_a_column_of_sqlite_that_has_no_type(sqlite):
    execute(
        sqlite, "create table t (k, v int)", "insert into t values (7, 1), ('007', 2), ('x', 3)"
    )
    stream = rm.Rows(k=["7", "007", "x"]) >> rm.LookupDatabase(sqlite, "t", "k")
    assert column(stream, "v") == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "people"}, "the option key is missing"),
        ({"key": "code"}, "either `sql` or a `table`"),
        ({"table": "poeple", "key": "code"}, "poeple"),
        ({"table": "people", "key": "cdoe"}, "did you mean 'code'"),
        ({"table": "people", "key": {"code": "twon"}}, "did you mean 'town'"),
        ({"table": "people", "key": {"code": "n"}}, "code is text but the table's n is integer"),
        ({"table": "people", "key": {"code": "town"}}, "have a column 'code' already"),
        ({"table": "people", "key": {"code": "n"}, "columns": {"n": "text"}}, "cast the rows' key"),
    ],
)
def test_the_check_finds_what_is_wrong(shop, options, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.check(rm.Rows(code=["ann"]) >> rm.LookupDatabase(shop, **options))
