"""The types of each database. A value is compared as the text that a file would hold."""

import pytest
from servers.databases import execute
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.api import Launch
from rowmill.model.schema import type_name

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
WIDE = "1234567890123456789012345678901234567890.5"

POSTGRES = [
    ("smallint", "-32768", "integer", "-32768"),
    ("bigint", "-9223372036854775808", "integer", "-9223372036854775808"),
    ("boolean", "true", "boolean", "true"),
    ("real", "0.1", "float4", "0.1"),
    ("float8", "0.30000000000000004", "float", "0.30000000000000004"),
    ("float8", "'-infinity'", "float", "-inf"),
    ("float8", "'nan'", "float", "nan"),
    ("numeric(20,10)", "1234567890.0987654321", "decimal(20,10)", "1234567890.0987654321"),
    ("numeric(38,0)", "-" + "9" * 38, "decimal(38,0)", "-" + "9" * 38),
    ("numeric(9,4)", "-0.0001", "decimal(9,4)", "-0.0001"),
    ("numeric(9,2)", "1000000", "decimal(9,2)", "1000000.00"),
    ("numeric(5,-2)", "12300", "decimal(38,0)", "12300"),
    ("numeric", "1.250", "decimal(38,3)", "1.250"),
    ("numeric", WIDE, "text", WIDE),
    ("money", "1234.5", "decimal(38,2)", "1234.50"),
    ("text", r"E'a\tb\n\\N'", "text", "a\tb\n\\N"),
    ("char(4)", "'ab'", "text", "ab  "),
    ("bytea", r"'\x00ff'", "binary", r"\x00\xFF"),
    ("date", "'0001-01-01'", "date", "0001-01-01"),
    ("date", "'0044-03-15 BC'", "date", "0044-03-15 (BC)"),
    ("time", "'23:59:59.999999'", "time", "23:59:59.999999"),
    ("timetz", "'10:00+02'", "text", "10:00:00+02"),
    ("timestamp", "'2024-03-31 02:30:00.000001'", "timestamp", "2024-03-31 02:30:00.000001"),
    ("timestamptz", "'1969-12-31 23:00+05:30'", "timestamptz", "1969-12-31 17:30:00+00"),
    ("interval", "'1 year -2 days 3 s'", "interval", "1 year -2 days 00:00:03"),
    ("uuid", f"'{UUID}'", "text", UUID),
    ("json", """'{"b": 1.10, "a": []}'""", "json", '{"b": 1.10, "a": []}'),
    ("jsonb", "'12345678901234567890.10'", "json", "12345678901234567890.10"),
    ("inet", "'10.1.2.3'", "text", "10.1.2.3"),
    ("int4range", "'[1,5)'", "text", "[1,5)"),
    ("bit(3)", "'101'", "text", "101"),
    ("int[]", "'{1,NULL,3}'", "integer[]", "[1, NULL, 3]"),
    ("real[]", "'{0.1}'", "float4[]", "[0.1]"),
    ("int[]", "'{}'", "integer[]", "[]"),
    ("boolean[]", "'{t,f}'", "boolean[]", "[true, false]"),
    ("text[]", "array['a,b', 'NULL', null]", "text[]", "['a,b', 'NULL', NULL]"),
    ("numeric(20,2)[]", "'{123456789012345678.9}'", "decimal(20,2)[]", "[123456789012345678.90]"),
    ("date[]", "'{2024-02-29}'", "date[]", "[2024-02-29]"),
    ("uuid[]", f"'{{{UUID}}}'", "text[]", f"[{UUID}]"),
]
MARIADB = [
    ("boolean", "true", "integer", "1"),
    ("int unsigned", "4294967295", "integer", "4294967295"),
    ("int(5) zerofill", "42", "integer", "42"),
    ("bigint", "-9223372036854775808", "integer", "-9223372036854775808"),
    ("bigint unsigned", "18446744073709551615", "ubigint", "18446744073709551615"),
    ("bit(9)", "b'100000001'", "integer", "257"),
    ("bit(1)", "0", "integer", "0"),
    ("year", "2024", "integer", "2024"),
    ("float", "0.1", "float", "0.1"),
    ("double", "0.30000000000000004", "float", "0.30000000000000004"),
    ("decimal(20,10)", "1234567890.0987654321", "decimal(20,10)", "1234567890.0987654321"),
    ("decimal(5,2) unsigned", "999.99", "decimal(5,2)", "999.99"),
    ("decimal(65,30)", "1.5", "decimal(38,30)", "1.5" + "0" * 29),
    ("decimal(65,30)", WIDE[10:], "text", WIDE[10:] + "0" * 29),
    ("varchar(9) charset latin1", "'é€'", "text", "é€"),
    ("varchar(9) collate utf8mb4_bin", r"'a\0b'", "text", "a\0b"),
    ("enum('a', 'b')", "'b'", "text", "b"),
    ("set('a', 'b')", "'a,b'", "text", "a,b"),
    ("blob", "x'00ff'", "binary", r"\x00\xFF"),
    ("date", "'9999-12-31'", "date", "9999-12-31"),
    ("time(6)", "'23:59:59.999999'", "time", "23:59:59.999999"),
    ("datetime(6)", "'2024-03-31 02:30:00.000001'", "timestamp", "2024-03-31 02:30:00.000001"),
    ("timestamp null", "from_unixtime(86400)", "timestamptz", "1970-01-02 00:00:00+00"),
    ("uuid", f"'{UUID}'", "text", UUID),
    ("json", """'{"a": 1.10}'""", "text", '{"a": 1.10}'),
]
SQLITE = [
    ("unsigned big int", "9223372036854775807", "integer", "9223372036854775807"),
    ("real", "9e999", "float", "inf"),
    ("decimal(12,2)", "1234567890.1", "decimal(12,2)", "1234567890.10"),
    ("decimal(12,8)", "0.00000001", "decimal(12,8)", "0.00000001"),
    ("numeric", "1.25", "decimal(38,2)", "1.25"),
    ("boolean", "1", "boolean", "true"),
    ("text", "'007'", "text", "007"),
    ("", "'007'", "text", "007"),
    ("", "7", "integer", "7"),
    ("blob", "x'00ff'", "binary", r"\x00\xFF"),
    ("date", "'2024-02-29'", "date", "2024-02-29"),
    ("datetime", "'2024-03-31T02:30:00.5'", "timestamp", "2024-03-31 02:30:00.5"),
    ("timestamptz", "'2024-01-01 10:00:00+02:00'", "timestamptz", "2024-01-01 08:00:00+00"),
    ("json", """'{"a": 1.10}'""", "json", '{"a": 1.10}'),
]
DUCK = [
    ("tinyint", "-128", "integer", "-128"),
    ("ubigint", "18446744073709551615", "ubigint", "18446744073709551615"),
    ("hugeint", "9" * 38, "decimal(38,0)", "9" * 38),
    ("decimal(20,10)", "1234567890.0987654321", "decimal(20,10)", "1234567890.0987654321"),
    ("float", "0.1", "float4", "0.1"),
    ("uuid", f"'{UUID}'", "text", UUID),
    ("enum('a', 'b')", "'b'", "text", "b"),
    ("json", """'{"a": 1.10}'""", "json", '{"a": 1.10}'),
    ("date", "'infinity'", "date", "infinity"),
    ("timestamptz", "'2024-01-01 10:00:00+02'", "timestamptz", "2024-01-01 08:00:00+00"),
    (
        "timestamp_ns",
        "'2024-01-01 0:0:0.000000001'",
        "timestamp_ns",
        "2024-01-01 00:00:00.000000001",
    ),
    ("timetz", "'10:00:00+02'", "text", "10:00:00+02"),
    ("bigint[]", "[1, null]", "integer[]", "[1, NULL]"),
    ("struct(a int)", "{a: 1}", "STRUCT(a INTEGER)", "{'a': 1}"),
]


def holding(url, kind, *values):
    listed = ", ".join(f"({n}, {value})" for n, value in enumerate(values, 1))
    lenient = ["set sql_mode = ''"] if url.startswith("mariadb") else []
    execute(url, *lenient, f"create table t (id int, v {kind})", f"insert into t values {listed}")
    return rm.ReadDatabase(url, table="t")


def type_of(source, **options):
    return type_name(Launch(source, **options).columns()["v"])


@pytest.mark.parametrize(
    ("name", "cases"),
    [("postgres", POSTGRES), ("mariadb", MARIADB), ("sqlite", SQLITE), ("duck", DUCK)],
)
def test_each_type_arrives_exactly_and_may_be_null(request, name, cases):
    url = request.getfixturevalue(name)
    names = [f"c{n}" for n in range(len(cases))]
    execute(
        url,
        f"create table t ({', '.join(f'c{n} {case[0]}' for n, case in enumerate(cases))})",
        f"insert into t values ({', '.join(case[1] for case in cases)})",
        f"insert into t values ({', '.join('null' for _ in cases)})",
    )
    source = rm.ReadDatabase(url, table="t")
    kinds = Launch(source).columns()
    full, empty = rows(source >> rm.Derive({name: f"{name}::text" for name in names}))
    found = [(*c[:2], type_name(kinds[n]), full[n]) for n, c in zip(names, cases, strict=True)]
    assert [each for each in found if each not in cases] == []
    assert set(empty.values()) == {None}


@pytest.mark.parametrize(
    ("name", "kind", "good", "odd", "shown"),
    [
        ("postgres", "date", "'2024-01-01'", "'infinity'", "infinity"),
        ("postgres", "timestamp", "'2024-01-01'", "'-infinity'", "-infinity"),
        ("postgres", "timestamptz", "'2024-01-01'", "'infinity'", "infinity"),
        ("postgres", "time", "'10:00'", "'24:00'", "24:00:00"),
        ("postgres", "numeric(9,2)", "1", "'NaN'", "NaN"),
        ("postgres", "numeric", "1", "'Infinity'", "Infinity"),
        ("postgres", "numeric(50,0)", "1", "1" + "0" * 38, "1" + "0" * 38),
        ("postgres", "int[]", "'{1}'", "'{{1},{2}}'", '[["1"],["2"]]'),
        ("mariadb", "date", "'2024-01-01'", "'0000-00-00'", "0000-00-00"),
        ("mariadb", "date", "'2024-01-01'", "'2024-00-15'", "2024-00-15"),
        ("mariadb", "datetime", "'2024-01-01'", "0", "0000-00-00 00:00:00"),
        ("mariadb", "timestamp", "'2024-01-01'", "0", "0000-00-00 00:00:00+00"),
        ("mariadb", "time", "'10:00'", "'838:59:59'", "838:59:59"),
        ("mariadb", "time", "'10:00'", "'-01:00'", "-01:00:00"),
        ("sqlite", "integer", "1", "'n/a'", "n/a"),
        ("sqlite", "integer", "1", "1.5", "1.5"),
        ("sqlite", "integer", "1", "''", ""),
        ("sqlite", "decimal(9,2)", "1", "0.125", "0.125"),
        ("sqlite", "date", "'2024-01-01'", "'31/01/2024'", "31/01/2024"),
        ("sqlite", "datetime", "'2024-01-01'", "'2024-01-01 10:00Z'", "2024-01-01 10:00Z"),
        ("sqlite", "text", "'a'", "x'ff'", r"\xFF"),
    ],
)
def test_a_value_that_its_type_cannot_hold_rejects_its_row(request, name, kind, good, odd, shown):
    url = request.getfixturevalue(name)
    source = holding(url, kind, good, odd, "null")
    kept, (bad,) = with_rejects(source.stream)
    assert [(row["id"], row["v"] is None) for row in kept] == [(1, False), (3, True)]
    assert (bad["id"], bad["v"], bad["line"]) == ("2", shown, 2)
    assert bad["reason"].startswith(f"column v: '{shown}' is not ")
    advice = "is not a decimal" if kind == "numeric" else "declare another type"
    with pytest.raises(rm.RunError, match=f"row 2: column v: .* {advice}"):
        rows(source)
    assert column(rm.ReadDatabase(url, table="t", columns={"v": "text"}), "id") == [1, 2, 3]


def test_a_column_of_sqlite_with_mixed_values_is_text(sqlite):
    source = holding(sqlite, "", "1", "2.5", "'007'", "null", "9007199254740993")
    assert column(source, "v") == ["1", "2.5", "007", None, "9007199254740993"]


@pytest.mark.parametrize(
    ("name", "kind", "late", "wanted"),
    [
        ("sqlite", "", "'n/a'", "text"),
        ("sqlite", "", "0.5", "float"),
        ("sqlite", "numeric", "0.125", "decimal(38,3)"),
        ("postgres", "numeric", "0.125", "decimal(38,3)"),
    ],
)
@pytest.mark.parametrize("repeatable", [True, False])
def test_a_late_value_widens_a_type_that_the_database_leaves_open(
    request, name, kind, late, wanted, repeatable
):
    source = holding(request.getfixturevalue(name), kind, *["1"] * 1500, late)
    assert type_of(source, batch_rows=200) == wanted
    stream = source if repeatable else source >> rm.PythonBatches(lambda batch: batch)
    found = column(stream, "v", batch_rows=200)
    assert (len(found), str(found[-1])) == (1501, late.strip("'"))


def test_the_zone_and_styles_of_the_server_change_nothing(postgres):
    name = postgres.rpartition("/")[2]
    for setting in ("timezone = 'Asia/Tokyo'", "datestyle = 'German'", "extra_float_digits = -5"):
        execute(postgres, f"alter database {name} set {setting}")
    query = "select timestamptz '2024-01-02 00:00Z'::text as t, array[1 / 3::float8] as f"
    assert rows(rm.ReadDatabase(postgres, query)) == [{"t": "2024-01-02 00:00:00+00", "f": [1 / 3]}]


def test_types_that_a_user_of_postgres_made_are_text(postgres):
    execute(postgres, "create type mood as enum ('ok')", "create domain cents as numeric(9,2)")
    query = "select 'ok'::mood a, 1.5::cents b, row(1, 'x') c"
    (row,) = rows(rm.ReadDatabase(postgres, query))
    assert list(map(str, row.values())) == ["ok", "1.50", "(1,x)"]


def test_one_odd_value_in_a_long_batch_rejects_its_own_row(postgres):
    query = """
        select n::int4 as n, nullif(n % 3, 0)::int2 as small, nullif(n % 5, 0)::text as text,
               (case n when 17000 then 'infinity' else '2024-01-02' end)::date as day
        from generate_series(1, 20000) n
    """
    kept, rejects = with_rejects(rm.ReadDatabase(postgres, query))
    assert [(row["n"], row["day"]) for row in rejects] == [("17000", "infinity")]
    assert [(row["n"], row["small"], row["text"]) for row in kept] == [
        (n, n % 3 or None, str(n % 5) if n % 5 else None) for n in range(1, 20001) if n != 17000
    ]
