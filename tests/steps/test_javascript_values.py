import math
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from steps.outcomes import failure, types, values

import rowmill as rm

JS = rm.JavaScript
VALUES = {
    "text": ["''", "' '", "'007'", "'=é🙂\"\\' || chr(10) || chr(0) || chr(8232)"],
    "boolean": ["true", "false"],
    "integer": ["0", "9007199254740991", "9007199254740993", "-9223372036854775808"],
    "ubigint": ["18446744073709551615"],
    "float": ["0.1", "'-0.0'", "1e300", "5e-324", "'nan'", "'inf'", "'-inf'"],
    "float4": ["0.1"],
    "decimal(18,2)": ["0.10", "-19.99", "1234567890123456.78", "99999999999999.99"],
    "decimal(38,18)": [
        "1.5",
        "0.000000000000000001",
        "1234567890.0987654321",
        "10000000000000000000",
    ],
    "decimal(2,2)": ["0.5", "-0.05"],
    "date": ["'2024-02-29'", "'0001-01-01'", "'1582-10-10'", "'9999-12-31'"],
    "timestamp": [
        "'2024-03-31 02:30:00'",
        "'1969-12-31 23:59:59.999999'",
        "'2024-01-01 1:2:3.004'",
    ],
    "timestamptz": ["'2024-03-31 02:30:00+02'", "'2024-01-01 00:00:00.000001+00'"],
    "time": ["'23:59:59.000001'"],
    "interval": ["'1 month 2 days 3 microseconds'"],
    "uuid": ["'0190a5f0-0000-7000-8000-000000000001'"],
    "binary": ["''", "'\\x00\\xFFa'"],
    "json": ["'{\"a\":[9007199254740993,0.12345678901234567890,0.1,null]}'", "'\"12\"'", "'1'"],
    "integer[]": ["[9007199254740993, null]", "[]"],
    "STRUCT(a VARCHAR, d DATE)": ["{a: 'x', d: '2024-01-31'}"],
}
BEYOND_JAVASCRIPT = {
    "date": ["'infinity'", "'5000000-01-01'", "'0044-03-15 (BC)'"],
    "timestamp": ["'-infinity'", "'290000-01-01'"],
    "timestamp_ns": ["'2024-01-01 00:00:00.123456789'"],
    "json": ["'{ \"a\" : 1.50 }'", "'null'"],
    "float[]": ["['nan', '1']"],
}


def source(kind, *constants):
    duck = {"integer": "bigint", "float": "double", "binary": "blob"}
    cast = duck.get(kind) or {"integer[]": "bigint[]", "float[]": "double[]"}.get(kind, kind)
    cells = ", ".join(f"(cast({each} as {cast}))" for each in [*constants, "null"])
    return rm.Generate(1) >> rm.Sql(f"select v from (values {cells}) t(v)")


def texts(stream, name):
    shown = stream >> rm.Derive(shown=f"cast({name} as varchar)") >> rm.Select("shown")
    return values(shown, "shown", batch_rows=100)


def made(expression, kind):
    return rm.Generate(1) >> JS(f"v = {expression}", adds={"v": kind})


@pytest.mark.parametrize("kind", VALUES)
def test_a_value_that_is_copied_arrives_exactly(kind):
    given = source(kind, *VALUES[kind])
    stream = given >> JS("copy = v", adds={"copy": kind})
    assert texts(stream, "copy") == texts(given, "v")
    assert len(set(types(stream).values())) == 1


@pytest.mark.parametrize("kind", BEYOND_JAVASCRIPT)
def test_a_value_that_is_only_read_stays_as_it_was(kind):
    given = source(kind, *BEYOND_JAVASCRIPT[kind])
    assert texts(given >> JS("typeof v"), "v") == texts(given, "v")


def test_a_list_may_hold_floats_that_json_cannot():
    given = source("STRUCT(t VARCHAR, f DOUBLE[])", "{t: 'NaN', f: ['nan', '-inf', '1.5']}")
    stream = given >> JS("t = v && [v.t, ...v.f].join()", adds={"t": "text"})
    assert values(stream, "t") == ["NaN,NaN,-Infinity,1.5", None]


def test_a_column_of_nulls_stays_untyped_unless_it_is_declared():
    nulls = rm.Rows(v=[None])
    assert types(nulls >> JS("typeof v")) == types(nulls)
    assert "list it in `adds`" in failure(nulls >> JS("v = 1"))
    assert values(nulls >> JS("v ??= 1", adds={"v": "integer"}), "v") == [1]


def test_random_decimals_and_floats_survive_being_copied():
    draw = random.Random(3)
    cents = [Decimal(draw.randrange(-(10**n), 10**n)) / 10**4 for n in range(1, 19) for _ in "abc"]
    floats = [draw.uniform(-1, 1) * 10 ** draw.randint(-30, 30) for _ in cents]
    step = JS("c = cents; f = floats", adds={"c": "decimal(18,4)", "f": "float"})
    found = rm.to_arrow(rm.Rows(cents=cents, floats=floats) >> step)
    assert (found["c"].to_pylist(), found["f"].to_pylist()) == (cents, floats)


def test_an_integer_too_large_for_a_number_is_a_bigint():
    given = rm.Rows(v=[2**53 - 1, 2**53 + 1])
    assert values(given >> JS("v = BigInt(v) + 2n"), "v") == [2**53 + 1, 2**53 + 3]
    assert "TypeError" in failure(rm.Rows(v=[2**53 + 1]) >> JS("v += 1"))


def test_a_decimal_too_long_for_a_number_has_its_text_and_refuses_sums():
    given = rm.Rows(v=[Decimal("1234567890.0987654321")])
    assert values(given >> JS("t = `${v}`", adds={"t": "text"}), "t") == ["1234567890.0987654321"]
    assert "more digits than a number holds" in failure(given >> JS("v = v + 1"))


@pytest.mark.parametrize(
    ("expression", "kind", "expected"),
    [
        ("undefined", "integer", None),
        ("''", "text", ""),
        ("19.99 * 3", "decimal(18,2)", Decimal("59.97")),
        ("0.1 + 0.2", "decimal(18,2)", Decimal("0.30")),
        ("(10 / 3).toFixed(2)", "decimal(18,2)", Decimal("3.33")),
        ("-1.5e-7", "decimal(18,8)", Decimal("-0.00000015")),
        ("'42'", "integer", 42),
        ("Infinity", "float", math.inf),
        ("1 / 4", "text", "0.25"),
        ("({a: [1n, new Date(0)]})", "text", '{"a":[1,"1970-01-01T00:00:00.000Z"]}'),
        ("['a', null]", "text[]", ["a", None]),
        ("'2024-02-29'", "date", date(2024, 2, 29)),
        ("new Date('2024-01-01T01:00+01:00')", "timestamptz", datetime(2024, 1, 1, tzinfo=UTC)),
    ],
)
def test_a_result_takes_its_declared_type(expression, kind, expected):
    assert values(made(expression, kind), "v") == [expected]


@pytest.mark.parametrize(
    ("expression", "kind", "reason"),
    [
        ("1.5", "integer", "'1.5' is not an integer"),
        ("2 ** 53 + 1", "integer", "9007199254740992 is too large to be exact"),
        ("2n ** 63n", "integer", "'9223372036854775808' is not an integer"),
        ("true", "integer", "'true' is not an integer"),
        ("10 / 3", "decimal(18,2)", "'3.33333333333333' is not a decimal(18,2)"),
        *[("0 / 0", kind, "the value is NaN") for kind in ("integer", "decimal(9,2)", "text")],
        ("[NaN]", "json", "JSON has no NaN"),
        ("new Date('never')", "timestamp", "the date is invalid"),
        ("[new Date('never')]", "json", "the date is invalid"),
        ("new Date(1000)", "date", "'1970-01-01T00:00:01.000' is not a date"),
        ("'🙂'[0]", "text", "the text has half of a surrogate pair"),
        ("'a'.trim", "text", "a Function is no data"),
        ("(async () => 1)()", "text", "a Promise is no data"),
        ("new Map([[1, 2]])", "json", "a Map is no data"),
        ("'a'", "binary", "binary data must be a Uint8Array"),
    ],
)
def test_a_result_that_its_type_would_change_rejects_the_row(expression, kind, reason):
    assert f"column v: {reason}" in failure(made(expression, kind))


def test_a_value_that_is_changed_in_place_is_changed():
    given = rm.Rows(day=[date(2024, 2, 28)], tags=[["a"]], blob=[b"a"])
    stream = given >> JS("day.setDate(day.getDate() + 2); tags.push('b'); blob[0]++")
    assert rm.to_arrow(stream).to_pylist() == [
        {"day": date(2024, 3, 1), "tags": ["a", "b"], "blob": b"b"}
    ]


def test_the_local_time_zone_changes_no_result(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    script = "hour = at.getHours(); at = new Date(2024, 2, 10, 2, 30); day = new Date('1 May 2024')"
    stream = rm.Rows(at=[datetime(2024, 7, 1, 23)]) >> JS(
        script, adds={"hour": "integer", "day": "date"}
    )
    assert rm.to_arrow(stream).to_pylist() == [
        {"at": datetime(2024, 3, 10, 2, 30), "hour": 23, "day": date(2024, 5, 1)}
    ]
