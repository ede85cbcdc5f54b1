from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from support import column, with_rejects

import rowmill as rm

EUROPEAN = {"type": "decimal(9,2)", "decimal": ",", "thousands": "."}
DAY_FIRST = {"type": "date", "format": "%d/%m/%Y"}


def cast(value, to):
    return rm.Rows(v=[value]) >> rm.Cast(v=to)


@pytest.mark.parametrize(
    ("value", "to", "result"),
    [
        (" +007 ", "integer", 7),
        ("2.00", "integer", 2),
        (" ", "integer", None),
        (2.0, "integer", 2),
        (".5", "decimal(3,2)", Decimal("0.5")),
        (0.1, "decimal(3,2)", Decimal("0.1")),
        ("1234567890.0987654321", "decimal(20,10)", Decimal("1234567890.0987654321")),
        ("-1.234,50", EUROPEAN, Decimal("-1234.5")),
        ("1e3", "float", 1000.0),
        ("Yes", "boolean", True),
        ("2024-02-29", "date", date(2024, 2, 29)),
        ("03/04/2024", DAY_FIRST, date(2024, 4, 3)),
        (20240229, {"type": "date", "format": "%Y%m%d"}, date(2024, 2, 29)),
        ("9:05", "time", time(9, 5)),
        ("2024-01-02T03:04+02:00", "timestamptz", datetime(2024, 1, 2, 1, 4, tzinfo=UTC)),
        ("[1, 2]", "integer[]", [1, 2]),
        (3.0, "text", "3"),
        (date(2024, 4, 3), DAY_FIRST | {"type": "text"}, "03/04/2024"),
        (Decimal("-1234567.50"), EUROPEAN | {"type": "text"}, "-1.234.567,50"),
    ],
)
def test_a_value_that_fits_is_converted(value, to, result):
    assert column(cast(value, to), "v") == [result]


@pytest.mark.parametrize(
    ("value", "to"),
    [
        *((text, "integer") for text in ("1.5", "1e3", "0x1F", "1_000", "12 kg", ".", "9" * 20)),
        (1.5, "integer"),
        (Decimal("1.5"), "integer"),
        (2**53 + 1, "float"),
        (2, "boolean"),
        ("1.005", "decimal(9,2)"),
        ("1000", "decimal(4,2)"),
        ("1.23,50", EUROPEAN),
        ("45.38", EUROPEAN),
        ("1e999", "float"),
        *((text, "date") for text in ("2025-05-55", "03/04/2024", "epoch", "2024-01-02 10:00")),
        ("infinity", DAY_FIRST),
        (datetime(2024, 1, 2, 10), "date"),
        ("2024-01-02 03:04:00+02", "timestamp"),
        ("2024-01-02 03:04:05.1234567", "timestamp"),
        ("2024-01-02 03:04:00", "timestamptz"),
        ("[1.5]", "integer[]"),
        ("{", "json"),
    ],
)
def test_a_value_that_would_be_changed_is_rejected(value, to):
    kept, rejected = with_rejects(cast(value, to))
    assert kept == []
    assert rejected[0]["v"] == value
    assert rejected[0]["reason"].startswith("column v: '")


@pytest.mark.parametrize(
    ("value", "to", "cause"),
    [
        (datetime(2024, 1, 1), "timestamptz", "never adds or drops a time zone"),
        ("a", {"type": "timestamp", "format": "%H %z"}, "must both have a zone"),
        ("a", {"type": "integer", "format": "%d"}, "only dates and times have a format"),
        ("a", "intger", "did you mean 'integer'"),
    ],
)
def test_a_conversion_that_makes_no_sense_fails_the_check(value, to, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.check(cast(value, to))
