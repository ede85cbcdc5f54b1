from datetime import datetime
from math import inf

import pytest
from support import column, with_rejects

import rowmill as rm
from rowmill.importers.java import cells
from rowmill.importers.java.values import DATE, STRING, Value, constant, type_named
from rowmill.importers.translated import Untranslatable

FAILS = "fails"
FIELD = Value("field", STRING)
READ = [
    ("Integer", {"28": 28, "": None, None: None, " 28": FAILS, "+007": 7, "1.0": FAILS}),
    ("Integer", {"2147483647": 2**31 - 1, "2147483648": FAILS, "-2147483648": -(2**31)}),
    ("int", {"-5": -5, "": FAILS, None: FAILS, "1_0": FAILS, "0x1F": FAILS}),
    ("Long", {"9223372036854775807": 2**63 - 1, "9223372036854775808": FAILS}),
    ("Short", {"32767": 32767, "32768": FAILS}),
    ("Byte", {"010": 8, "#1F": 31, "-0x80": -128, "128": FAILS, "08": FAILS, "12": 12}),
    ("Double", {"1.5": 1.5, " 2d ": 2.0, "1e400": inf, ".5": 0.5, "1,5": FAILS, "inf": FAILS}),
    ("Double", {"-Infinity": -inf, "0x1p3": 8.0, "": None, " ": FAILS}),
    ("Float", {"0.5": 0.5, "16777217": 16777216.0, "1e50": inf}),
    ("BigDecimal", {"1.50": "1.50", "+01e2": "100", "": None, " 1": FAILS, "-0.0": "0.0"}),
    ("Boolean", {"TRUE": True, "1": True, "yes": False, "": None}),
    ("boolean", {"true": True, "": FAILS}),
    ("Character", {"xyz": "x", "": None}),
    ("String", {"": "", " a ": " a ", None: None}),
]
DAY = datetime(2024, 3, 1)
DATES = [
    (None, True, {"01-03-2024": DAY, " 1-3-2024 ": DAY, "30-02-2024": DAY, " ": None, "": None}),
    ("dd/MM/yyyy", True, {"01/03/2024 10:00": FAILS, "01-03-2024": FAILS}),
    ("dd/MM/yyyy", False, {"01/03/2024": DAY, "30/02/2024": FAILS}),
    ("yyyy-MM-dd", True, {"2024-03-01 10:00": DAY, "2024/02/30": DAY, "2024-3-1": FAILS}),
    ("yyyy-MM-dd HH:mm:ss", True, {"2024-03-01T00:00:00Z": DAY, "2024-03-01": FAILS}),
]


def results(value, fields):
    given = rm.Rows(n=list(range(len(fields))), field=list(fields))
    kept, _ = with_rejects(given >> rm.Derive(result=value.sql))
    found = {row["n"]: row["result"] for row in kept}
    return {field: found.get(n, FAILS) for n, field in enumerate(fields)}


@pytest.mark.parametrize(("name", "expected"), READ)
def test_a_field_is_read_by_its_type_and_a_bad_one_fails_only_its_row(name, expected):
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
    fields = ["-123.456,7891", "1.234.567", "12,5"]
    plain = cells.without_marks(FIELD, *marks)
    rows = rm.Rows(field=fields) >> rm.Derive(a=plain.sql, b=cells.with_marks(plain, *marks).sql)
    assert column(rows, "a") == ["-123456.7891", "1234567", "12.5"]
    assert column(rows, "b") == fields


def test_a_pattern_that_java_refuses_is_a_gap():
    with pytest.raises(Untranslatable, match="q means nothing"):
        cells.parsed(FIELD, DATE, "yyyy-q")
