import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest
from connectors.databases.database_support import load, table
from servers.databases import execute
from support import rows, write

import rowmill as rm

TEXTS = [
    "",
    " a ",
    "\\N",
    "\\",
    "a\tb\r\nc",
    "'; drop table t; --",
    "100% $x ?",
    "日本🙂",
    "007",
    "\\.",
]
VALUES = {
    "text": TEXTS,
    "integer": [0, -(2**63), 2**63 - 1],
    "float": [0.1, -1e-300, 1.7976931348623157e308, 0.1 + 0.2],
    "decimal(12,4)": [Decimal("0.1000"), Decimal("-99999999.9999")],
    "date": [date(1000, 1, 1), date(9999, 12, 31)],
    "time": [time(0), time(23, 59, 59, 999999)],
    "timestamp": [datetime(1900, 1, 1), datetime(2024, 2, 29, 23, 59, 59, 1)],
    "timestamptz": [datetime(2024, 3, 31, 1, 30, 0, 500, UTC)],
    "boolean": [True, False],
    "binary": [b"", b"\x00\xff\\x'"],
}


@pytest.mark.parametrize(("mode", "count"), [("insert", 40), ("upsert", 40), ("upsert", 11)])
def test_a_new_table_gives_back_every_value(database, mode, count):
    def drawn(shift):
        columns = {
            kind: [[*values, None][(n + shift) % (len(values) + 1)] for n in range(count)]
            for kind, values in VALUES.items()
        }
        given = rm.Rows(id=list(range(count)), **columns)
        return given >> rm.Cast({kind: kind for kind in VALUES})

    step = rm.WriteDatabase(database, "t", mode=mode, key="id", create=True)
    for shift in (1, 0) if mode == "upsert" else (0,):
        rm.run(drawn(shift) >> step)
    assert table(database) == [tuple(row.values()) for row in rows(drawn(0))]


def test_names_are_never_read_as_sql(database):
    odd = {'a "b" `c`': 1, "select": 2, "50% $x ?": 3, "é.x": 4}
    for count in (1, 20):
        given = rm.Rows([odd] * count)
        name = '"my t%.$x"'
        rm.run(
            given >> rm.WriteDatabase(database, name, mode="upsert", key="50% $x ?", create=True)
        )
        assert rows(rm.ReadDatabase(database, table=name)) == [odd]


def one_at_a_time(stored, mode, row):
    """The reference: apply a row, and say whether the table took it."""
    key, old = row["id"], stored.get(row["id"])
    if mode == "delete":
        return stored.pop(key, None) is not None
    if (mode == "insert" and old) or (mode == "update" and not old):
        return False
    taken = {code for other, (code, _) in stored.items() if other != key and code is not None}
    if row["n"] is None or row["n"] < 0 or row["code"] in taken:
        return False
    stored[key] = row["code"], row["n"]
    return True


@pytest.mark.parametrize(("seed", "batch_rows"), [(1, 1000), (2, 40), (3, 9)])
def test_any_batches_give_what_one_row_at_a_time_would(database, seed, batch_rows):
    draw, stored = random.Random(seed), {}
    execute(
        database,
        "create table t (id integer primary key, code integer unique,"
        " n integer not null check (n >= 0))",
    )
    for mode in ("insert", "upsert", "delete", "update", "upsert"):
        faults = draw.choice([0, 0.03, 0.3])
        given = [
            {
                "id": draw.randrange(120),
                "code": draw.choice([None, draw.randrange(20 if faults else 10**6)]),
                "n": draw.choice([-1, None]) if draw.random() < faults else n,
            }
            for n in range(80)
        ]
        taken = [one_at_a_time(stored, mode, row) for row in given]
        missing = {"missing": "reject"} if mode == "delete" else {}
        step = rm.WriteDatabase(database, "t", mode=mode, **missing)
        kept, bad = load(rm.Rows(given) >> step, batch_rows=batch_rows)
        assert kept == [row for row, good in zip(given, taken, strict=True) if good]
        assert [row["line"] for row in bad] == [n for n, good in enumerate(taken, 1) if not good]
        assert table(database) == [(key, *stored[key]) for key in sorted(stored)]


def test_a_refused_row_fails_the_run_with_its_line_and_leaves_the_table(database):
    execute(database, "create table t (id integer primary key)", "insert into t values (7)")
    write("in.csv", "id\n" + "".join(f"{n}\n" for n in [*range(10, 500), 10, 600]))
    loading = rm.ReadCsv("in.csv") >> rm.WriteDatabase(database, "t", truncate=True)
    with pytest.raises(rm.RunError, match=r"(?is)in\.csv.* 492.*(unique|duplicate|taken)"):
        rm.run(loading >> rm.WriteCsv("out.csv"))
    assert (table(database), Path("out.csv").exists()) == ([(7,)], False)


def test_too_many_rejects_fail_the_run(database):
    execute(database, "create table t (id integer not null)")
    loading = rm.Rows(id=[1, None, None, 2]) >> rm.WriteDatabase(database, "t").max_rejects(1)
    with pytest.raises(rm.RunError, match="more than"):
        load(loading)
    assert table(database) == []


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("integer", 2.0, 1.5),
        ("integer", "12", "1.5"),
        ("bigint", Decimal(1), Decimal(2**64)),
        ("decimal(5,2)", Decimal("1.250"), Decimal("1.255")),
        ("decimal(5,2)", Decimal("999.99"), Decimal("1000.00")),
        ("decimal(5,2)", 0.1, 0.001),
        ("double precision", 2**53, 2**53 + 1),
        ("date", "2024-02-29", "2023-02-29"),
        ("date", datetime(2024, 1, 1), datetime(2024, 1, 1, 12)),
    ],
)
def test_a_value_that_the_database_would_change_rejects_its_row(database, kind, good, bad):
    execute(database, f"create table t (v {kind})")
    kept, rejects = load(rm.Rows(v=[bad, good]) >> rm.WriteDatabase(database, "t"))
    assert (kept, [row["v"] for row in rejects]) == ([{"v": good}], [bad])
    assert len(table(database)) == 1


@pytest.mark.parametrize(
    ("server", "kind", "bad"),
    [
        ("postgres", "varchar(2)", "ab "),
        ("mariadb", "varchar(2)", "ab "),
        ("postgres", "text", "a\0"),
        ("postgres", "timestamp(0)", datetime(2024, 1, 1, 0, 0, 0, 1)),
        ("mariadb", "datetime", datetime(2024, 1, 1, 0, 0, 0, 1)),
        ("postgres", "real", 0.123456789012),
        ("postgres", "uuid", "nope"),
        ("mariadb", "enum('a')", "b"),
        ("mariadb", "varchar(9) character set latin1", "日本"),
        ("mariadb", "double", float("inf")),
        ("sqlite", "real", float("nan")),
        ("sqlite", "string", "007"),
        ("sqlite", "decimal(30,2)", Decimal("12345678901234567890.12")),
    ],
)
def test_each_database_has_values_of_its_own_that_it_would_change(request, server, kind, bad):
    url = request.getfixturevalue(server)
    execute(url, f"create table t (v {kind})")
    kept, rejects = load(rm.Rows(v=[None, bad]) >> rm.WriteDatabase(url, "t"))
    assert (kept, len(rejects), table(url)) == ([{"v": None}], 1, [(None,)])


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz", "date"])
def test_times_beyond_the_usual_years_reach_postgres(postgres, kind):
    given = rm.Rows(t=["infinity", "-infinity", "12000-01-02", "0044-03-15 (BC)"])
    rm.run(given >> rm.Derive(t=f"t::date::{kind}") >> rm.WriteDatabase(postgres, "t", create=True))
    found = execute(postgres, "select (t::timestamptz at time zone 'UTC')::date::text from t")
    assert found == [("infinity",), ("-infinity",), ("12000-01-02",), ("0044-03-15 BC",)]


def test_lists_and_json_keep_their_values_in_postgres(postgres):
    given = rm.Rows(tags=[['a"b', "c\\,{", None, "NULL"], [], None])
    given >>= rm.Derive(about="{'tags': tags}")
    rm.run(given >> rm.WriteDatabase(postgres, "t", create=True))
    expected = [(row["tags"], row["about"]) for row in rows(given)]
    assert execute(postgres, "select * from t") == expected


@pytest.mark.parametrize("more", [0, 30])
def test_an_upsert_may_leave_columns_alone(database, more):
    execute(
        database,
        "create table t (id integer, n integer, made integer, other integer default 9)",
        "insert into t values (1, 0, 0, 0)",
    )
    ids = [1, 2, 2, *range(3, 3 + more)]
    given = rm.Rows(ID=ids) >> rm.Sequence("n") >> rm.Derive(made="n", unwanted="1")
    options = {"key": "id", "columns": ["n", "made"], "insert_only": "made"}
    rm.run(given >> rm.WriteDatabase(database, "t", mode="upsert", **options))
    assert table(database)[:2] == [(1, 1, 0, 0), (2, 3, 2, 9)]


@pytest.mark.parametrize(
    ("mode", "missing", "passed", "rejected"),
    [
        ("update", None, [1], [2]),
        ("update", "keep", [1, 2], []),
        ("delete", None, [1, 2], []),
        ("delete", "drop", [1], []),
    ],
)
def test_a_row_that_finds_nothing_is_kept_dropped_or_rejected(
    database, mode, missing, passed, rejected
):
    execute(
        database, "create table t (id integer, n integer)", "insert into t values (1, 5), (1, 6)"
    )
    step = rm.WriteDatabase(database, "t", mode=mode, key="id", missing=missing)
    kept, bad = load(rm.Rows(id=[1, 2], n=[5, 5]) >> step)
    assert ([row["id"] for row in kept], [row["id"] for row in bad]) == (passed, rejected)
    assert all(row["reason"] == "t has no row with id = '2'" for row in bad)
    assert table(database) == [(1, 5), (1, 5)] * (mode == "update")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "item"}, "did you mean .items."),
        ({"table": "other"}, "to make it, set `create`"),
        ({}, "no column 'extra'.*leave it out with `columns`"),
        ({"mode": "upsert", "columns": "id"}, "has no primary key; give `key`"),
        ({"mode": "update", "key": "id", "columns": "id"}, "needs a column besides the key"),
        ({"key": "id"}, "an insert looks for no key"),
        ({"mode": "delete", "truncate": True}, "`truncate` does not go with the mode delete"),
    ],
)
def test_the_check_finds_a_wrong_table_or_option(database, options, message):
    execute(database, "create table items (id integer)")
    with pytest.raises(rm.CheckError, match=message):
        rm.check(
            rm.Rows(id=[1], extra=[2])
            >> rm.WriteDatabase(database, **{"table": "items", **options})
        )


def test_a_time_with_no_zone_never_gains_one(postgres):
    execute(postgres, "create table t (at timestamptz)")
    with pytest.raises(rm.CheckError, match="say which zone is meant"):
        rm.check(rm.Rows(at=[datetime(2024, 1, 1)]) >> rm.WriteDatabase(postgres, "t"))


def test_a_nul_character_for_postgres_rejects_its_row_by_line_and_column(postgres):
    execute(postgres, "create table t (id int, note text)")
    source = rm.ReadJson(
        write("a.jsonl", '{"id":1,"note":"a"}\n{"id":2,"note":"b\\u0000"}\n{"id":3}')
    )
    _, [bad] = load(source >> rm.WriteDatabase(postgres, "t"))
    assert (bad["line"], "column note" in bad["reason"], "NUL" in bad["reason"]) == (2, True, True)
    assert table(postgres) == [(1, "a"), (3, None)]


def test_values_are_never_read_as_sql(database):
    texts = ["it's", "'); drop table t; --", "a\\", "\\N", "\\.", "%s ? $1 :a", "a\tb\nc", "NULL"]
    given = [{"id": n, "v": text} for n, text in enumerate(texts)]
    for mode in ({"create": True}, {"mode": "upsert"}):
        rm.run(rm.Rows(given) >> rm.WriteDatabase(database, "t", key="id", **mode))
        assert rows(rm.ReadDatabase(database, "select * from t order by id")) == given


@pytest.mark.parametrize("count", [3, 40])
def test_an_upsert_tells_how_many_rows_each_found(database, count):
    execute(database, "create table t (k int, v int, w int)")
    execute(database, "insert into t values (1, 0, 0), (1, 0, 0)")
    given = rm.Rows(k=[*range(count), 2], v=[7] * (count + 1), w=[8] * (count + 1))
    options = {"found_into": "found", "count_into": "changed", "update_only": "w"}
    kept, _ = load(given >> rm.WriteDatabase(database, "t", mode="upsert", key="k", **options))
    assert [(row["found"], row["changed"]) for row in (*kept[:3], kept[-1])] == [
        *((False, 0), (True, 2), (False, 0), (True, 1))
    ]
    assert table(database)[:4] == [(0, 7, None), (1, 7, 8), (1, 7, 8), (2, 7, 8)]


def test_a_plain_insert_lets_mysql_number_a_zero_and_rounds_digits(mariadb):
    execute(mariadb, "create table t (id int auto_increment primary key, v decimal(4,1))")
    load(rm.Rows(id=[0, 0], v=["1.25", "2"]) >> rm.WriteDatabase(mariadb, "t", strict=False))
    assert [(key, str(value)) for key, value in table(mariadb)] == [(1, "1.3"), (2, "2.0")]
