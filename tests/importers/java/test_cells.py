from datetime import datetime
from math import inf

import pytest
from java_expressions import THROWS, computed, table
from support import with_rejects

import rowmill as rm
from rowmill.importers.java import cells
from rowmill.importers.java.values import DATE, STRING, Value, constant, type_named
from rowmill.importers.translated import Untranslatable

FIELD = Value("field", STRING)
READ = [
    ("Integer", {"28": 28, "": None, None: None, " 28": THROWS, "+007": 7, "1.0": THROWS}),
    ("Integer", {"2147483647": 2**31 - 1, "2147483648": THROWS, "-2147483648": -(2**31)}),
    ("int", {"-5": -5, "": THROWS, None: THROWS, "1_0": THROWS, "0x1F": THROWS}),
    ("Long", {"9223372036854775807": 2**63 - 1, "9223372036854775808": THROWS}),
    ("Short", {"32767": 32767, "32768": THROWS}),
    ("Byte", {"010": 8, "#1F": 31, "-0x80": -128, "128": THROWS, "08": THROWS, "12": 12}),
    ("Double", {"1.5": 1.5, " 2d ": 2.0, "1e400": inf, ".5": 0.5, "1,5": THROWS, "inf": THROWS}),
    ("Double", {"-Infinity": -inf, "0x1p3": 8.0, "": None, " ": THROWS}),
    ("Float", {"0.5": 0.5, "16777217": 16777216.0, "1e50": inf}),
    ("BigDecimal", {"1.50": "1.50", "+01e2": "100", "": None, " 1": THROWS, "-0.0": "0.0"}),
    ("Boolean", {"TRUE": True, "1": True, "yes": False, "": None}),
    ("boolean", {"true": True, "": THROWS}),
    ("Character", {"xyz": "x", "": None}),
    ("String", {"": "", " a ": " a ", None: None}),
]
DAY = datetime(2024, 3, 1)
DATES = [
    (None, True, {"01-03-2024": DAY, " 1-3-2024 ": DAY, "30-02-2024": DAY, " ": None, "": None}),
    ("dd/MM/yyyy", True, {"01/03/2024 10:00": THROWS, "01-03-2024": THROWS}),
    ("dd/MM/yyyy", False, {"01/03/2024": DAY, "30/02/2024": THROWS}),
    ("d/M/yy hh", True, {"1/3/24 12": DAY, "29/2/24 24": DAY, "1/3/24 13": DAY.replace(hour=13)}),
    ("yyyy-MM-dd'T'HH:mm:ss'000Z'", True, {"2024-03-01T00:00:00000Z": DAY}),
    ("yyyy-MM-dd", True, {"2024-03-01 10:00": DAY, "2024/02/30": DAY, "2024-3-1": THROWS}),
    ("yyyy-MM-dd HH:mm:ss", True, {"2024-03-01T00:00:00Z": DAY, "2024-03-01": THROWS}),
]


def results(value, fields):
    return dict(zip(fields, computed(value.sql, *table({"String field": [*fields]})), strict=True))


@pytest.mark.parametrize(("name", "expected"), READ)
def test_a_field_is_read_by_its_type(name, expected):
    assert results(cells.parsed(FIELD, type_named(name), None), expected) == expected


@pytest.mark.parametrize(("pattern", "lenient", "expected"), DATES)
def test_a_date_is_read_by_its_pattern(pattern, lenient, expected):
    assert results(cells.parsed(FIELD, DATE, pattern, lenient=lenient), expected) == expected


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("Double", {}, {"1": "1.0", "1e7": "1.0E7", "0.00012": "1.2E-4", "": None}),
        ("Double", {"exponent": False}, {"1e7": "10000000", "0.00012": "0.00012", "2": "2.0"}),
        ("Float", {}, {"0.1": "0.1", "1e-5": "1.0E-5"}),
        ("BigDecimal", {}, {"1e-9": "0.000000001", "2.50": "2.50"}),
        ("BigDecimal", {"places": 2}, {"-1.005": "-1.01", "3": "3.00", "": None}),
        ("Date", {}, {"1-3-2024": "01-03-2024", "": None}),
        ("Boolean", {}, {"1": "true", "": None}),
        ("Long", {}, {"-01": "-1", "": None}),
        ("byte[]", {}, {"é": "é"}),
    ],
)
def test_a_value_is_written_as_talend_does_and_null_stays_null(name, options, expected):
    value = cells.parsed(FIELD, type_named(name), None)
    assert results(cells.formatted(value, None, **options), expected) == expected


def test_numbers_are_read_and_written_with_other_marks():
    marks = constant(".", STRING), constant(",", STRING)
    fields = {"-123.456,7891": "-123456.7891", "1.234.567": "1234567", "12,5": "12.5"}
    plain = cells.without_marks(FIELD, *marks)
    assert results(plain, fields) == fields
    assert [*results(cells.with_marks(plain, *marks), fields).values()] == [*fields]


def test_a_bad_field_fails_only_its_row():
    number = cells.parsed(FIELD, type_named("Integer"), None)
    kept, (bad,) = with_rejects(rm.Rows(field=["1", " 28", ""]) >> rm.Derive(n=number.sql))
    assert [row["n"] for row in kept] == [1, None]
    assert 'For input string: " 28"' in str(bad)


def test_a_pattern_that_java_refuses_is_a_gap():
    with pytest.raises(Untranslatable, match="q means nothing"):
        cells.parsed(FIELD, DATE, "yyyy-q")
