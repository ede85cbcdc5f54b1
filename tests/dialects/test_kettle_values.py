from datetime import datetime
from decimal import Decimal

import pytest
from support import column, with_rejects

import rowmill as rm
from rowmill.dialects import java_patterns
from rowmill.dialects.kettle_values import Kind, Style, converted
from rowmill.model.errors import CheckError
from rowmill.model.expression import Bindings
from rowmill.model.structure import value_of

TEXT, INTEGER, NUMBER, BIG, DATE, TIMESTAMP, BOOLEAN, BINARY = Kind
MOMENT = "TIMESTAMP '2024-01-02 03:04:05.678901'"


@pytest.mark.parametrize(
    ("value", "kind", "settings", "target", "expected"),
    [
        ("'1,234.9'", TEXT, {}, INTEGER, 1234),
        ("' 1.234,5 '", TEXT, {"decimal": ",", "group": ".", "trim": "both"}, NUMBER, 1234.5),
        ("'12 kg'", TEXT, {"lenient": True}, INTEGER, 12),
        ("'+1e3'", TEXT, {}, BIG, Decimal(1000)),
        ("'  '", TEXT, {}, NUMBER, None),
        ("''", TEXT, {}, DATE, None),
        ("'yes'", TEXT, {}, BOOLEAN, True),
        ("'on'", TEXT, {}, BOOLEAN, False),
        ("' ON'", TEXT, {"words": "on/off"}, BOOLEAN, True),
        ("'1'", TEXT, {"words": "0/1"}, BOOLEAN, False),
        ("'yes'", TEXT, {"words": "on/off"}, BOOLEAN, True),
        ("''", TEXT, {"words": "on/off"}, BOOLEAN, None),
        ("false", BOOLEAN, {"words": "on/off", "length": 5}, TEXT, "off"),
        ("2.5e0", NUMBER, {"mask": "0", "rounding": "half_even"}, TEXT, "2"),
        ("2.5e0", NUMBER, {"mask": "0", "rounding": "half_up"}, TEXT, "3"),
        ("0.29e0", NUMBER, {"mask": "0.00", "rounding": "down"}, TEXT, "0.29"),
        ("-1.21e0", NUMBER, {"mask": "0.0", "rounding": "floor"}, TEXT, "-1.3"),
        ("-1.29e0", NUMBER, {"mask": "0.0", "rounding": "ceiling"}, TEXT, "-1.2"),
        ("'2.1.24 or so'", TEXT, {"mask": "d.M.yy"}, DATE, datetime(2024, 1, 2)),
        ("'2024-01-02 03:04:05.5'", TEXT, {}, TIMESTAMP, datetime(2024, 1, 2, 3, 4, 5, 500000)),
        ("'2024/01/02 03:04:05.5'", TEXT, {}, TIMESTAMP, datetime(2024, 1, 2, 3, 4, 5, 500000)),
        ("'2024/01/02 03:04:05.5'", TEXT, {}, DATE, datetime(2024, 1, 2, 3, 4, 5, 5000)),
        ("'é'", TEXT, {}, BINARY, "é".encode()),
        ("42", INTEGER, {"length": 4}, TEXT, " 0042"),
        ("1000", INTEGER, {}, DATE, datetime(1970, 1, 1, 0, 0, 1)),
        ("3e0", NUMBER, {}, TEXT, "3.0"),
        ("-2.5e0", NUMBER, {"length": 5, "precision": 2}, TEXT, "-002.50"),
        ("-2.5e0", NUMBER, {}, INTEGER, -2),
        ("0.5e0", NUMBER, {}, BOOLEAN, False),
        ("1234567.89e0", NUMBER, {}, BIG, Decimal("1234567.89")),
        ("2.9::decimal(38,12)", BIG, {}, INTEGER, 2),
        ("null::double", NUMBER, {}, TEXT, None),
        ("true", BOOLEAN, {}, TEXT, "Y"),
        ("true", BOOLEAN, {"length": 5}, TEXT, "true"),
        (MOMENT, TIMESTAMP, {}, TEXT, "2024/01/02 03:04:05.678901000"),
        (MOMENT, TIMESTAMP, {"mask": "HH:mm", "zone": "Asia/Tokyo"}, TEXT, "12:04"),
        (MOMENT, TIMESTAMP, {}, INTEGER, 1704164645678),
    ],
)
def test_a_value_is_converted_alike_whether_or_not_its_kind_is_known(
    value, kind, settings, target, expected
):
    for known in (kind, None):
        assert value_of(converted(value, Style(known, **settings), target), Bindings()) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("7::decimal(9,0)", "7"),
        ("7::decimal(9,2)", "7.0"),
        ("0.1::float", "0.1"),
        ("DATE '2024-01-02'", "2024/01/02 00:00:00.000"),
        ("TIME '03:04'", "1970/01/01 03:04:00.000"),
        ("TIMESTAMPTZ '2024-01-02 03:00+02'", "2024/01/02 01:00:00.000000000"),
        ("null", None),
    ],
)
def test_a_column_has_the_kind_that_kettle_gives_its_type(value, expected):
    assert value_of(f"kettle_text({value})", Bindings()) == expected


def test_a_mask_may_be_a_parameter_or_a_column():
    marked = converted("2.5e0", Style(NUMBER, mask="\0my.mask\0"), TEXT)
    assert value_of(marked, Bindings({"my.mask": "0.00"})) == "2.50"
    rows = rm.Rows(mask=["0", "0.0%"]) >> rm.Derive(text="java_format(2.5, mask)")
    assert column(rows, "text") == ["2", "250.0%"]


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        (Style(DATE, mask="yyyy-MM-ddTHH"), "T means nothing in the date mask"),
        (Style(DATE, mask="MMM", locale="de_DE"), "not supported for the locale de_DE"),
        (Style(DATE, zone="Mars/Olympus"), "the time zone 'Mars/Olympus' is not known"),
        (Style(NUMBER, mask="0.0.0"), "0.0.0 is no number mask"),
    ],
)
def test_a_style_that_cannot_be_honoured_is_refused(style, cause):
    with pytest.raises(CheckError, match=cause):
        converted("x", style, TEXT)


def test_text_that_does_not_fit_its_mask_rejects_only_its_row():
    days = rm.Rows(day=["2024-02-29", "2024-02-30", "2024- 3-1"])
    rows, rejects = with_rejects(days >> rm.Derive(day="java_date(day, 'yyyy-MM-dd')"))
    assert [row["day"].month for row in rows] == [2, 3]
    assert rejects[0]["reason"].endswith("'2024-02-30' is no date of the form yyyy-MM-dd")


def test_a_function_that_needs_python_works_in_a_query():
    query = rm.Sql("SELECT java_replace(code, '(?<=a)b', '-') AS code FROM rows")
    assert column(rm.Rows(code=["abb"]) >> query, "code") == ["a-b"]


def test_a_pattern_from_a_column_rejects_its_row_if_it_is_wrong_or_too_slow(monkeypatch):
    monkeypatch.setattr(java_patterns, "SECONDS", 0.05)
    patterns = rm.Rows(pattern=["a+!", "(", r"(a|aa)+\1b?"])
    rows, rejects = with_rejects(
        patterns >> rm.Filter("java_matches(repeat('a', 60) || '!', pattern)")
    )
    assert rows == [{"pattern": "a+!"}]
    assert "is no regular expression" in rejects[0]["reason"]
    assert "takes more than" in rejects[1]["reason"]


def test_a_pattern_is_given_for_re2_only_where_that_reads_it_alike():
    assert java_patterns.as_re2(r"(?<n>\d+)\Q.\E") == r"(?P<n>[0-9]+)\."
    assert java_patterns.as_re2("a$", whole=True) == "a$"
    assert [java_patterns.as_re2(each) for each in ("a$", r"\ba", "a(?=b)")] == [None] * 3
