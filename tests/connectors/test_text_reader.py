import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from connectors.file_support import at_any_batch_size, failure, outcome, table, types
from support import column, with_rejects, write

import rowmill as rm
from rowmill.connectors.text_reader import _quickly
from rowmill.model import conversion, session


def read(values, **options):
    lines = [f"{number};{value}\n" for number, value in enumerate(values)]
    return rm.ReadCsv(write("a.csv", "id;v\n" + "".join(lines)), **options)


@pytest.mark.parametrize(
    ("declared", "written", "expected"),
    [
        ("text", "007", "007"),
        ("integer", " +007 ", 7),
        ("integer", "2.0", 2),
        ("integer", '""', None),
        ("float", "1e3", 1000.0),
        ("decimal(9,2)", "1.500", Decimal("1.50")),
        ("boolean", "Y", True),
        ("date", "2024-2-9", date(2024, 2, 9)),
        ("timestamptz", "2024-02-29T08:30:00+01:00", datetime(2024, 2, 29, 7, 30, tzinfo=UTC)),
        ({"type": "date", "format": "%d/%m/%Y"}, "03/04/2024", date(2024, 4, 3)),
        ({"type": "decimal(9,2)", "decimal": ",", "thousands": "."}, "1.234,5", Decimal("1234.5")),
    ],
)
def test_a_declared_type_wins(declared, written, expected):
    assert column(read([written], columns={"v": declared}), "v") == [expected]


@pytest.mark.parametrize(
    ("declared", "written"),
    [
        ("integer", "1.5"),
        ("integer", "0x10"),
        ("integer", "1e3"),
        ("integer", "1_000"),
        ("integer", "9223372036854775808"),
        ("float", "1e999"),
        ("float", "1,500"),
        ("decimal(4,2)", "1.005"),
        ("decimal(4,2)", "100"),
        ("decimal(4,2)", "."),
        ("decimal(38,2)", "9" * 45),
        ("boolean", "2"),
        ("date", "2025-02-29"),
        ("date", "03/04/2024"),
        ("date", "2024-02-29 08:30"),
        ("timestamp", "2024-02-29 08:30:00+02"),
        ("timestamptz", "2024-02-29 08:30:00"),
    ],
)
def test_a_value_that_a_type_would_change_is_rejected(declared, written):
    kept, [(line, reason)] = outcome(read([written], columns={"v": declared}))
    assert (kept, line) == ([], 2)
    assert reason.startswith(f"column v: '{written}' is not a")


def test_a_reject_shows_the_row_as_it_was_written():
    write("a.csv", "price,n\n1.5,1\n2.25,2\n3.0,12 kg\n")
    _, [rejected] = with_rejects(rm.ReadCsv("a.csv"))
    assert rejected == {
        "price": "3.0",
        "n": "12 kg",
        "reason": "column n: '12 kg' is not an integer (the type is a guess: "
        "declare it in `columns`, or list the value in `nulls`)",
        "file": "a.csv",
        "line": 4,
    }


@at_any_batch_size
def test_a_declared_column_is_tested_even_if_nothing_reads_it(batch_rows):
    source = read(["1", "x"], columns={"v": "integer"})
    assert "'x' is not an integer" in failure(source >> rm.Select(["id"]), batch_rows)


def test_nulls_do_not_count_against_a_type():
    assert types(read(["NA", "-", "1"], nulls=["NA", "-"]))["v"] == "integer"


def test_without_guessing_only_declared_columns_have_types():
    assert table(read(["1"], guess=False, columns={"id": "integer"})) == [(0, "1")]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"idd": "integer"}, "no column 'idd'; did you mean 'id'?"),
        ({"v": {"type": "integer", "format": "%Y"}}, "a format"),
    ],
)
def test_a_wrong_declaration_fails_the_check(declared, message):
    source = read(["x"], columns=declared)
    assert message in failure(source)


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz"])
def test_the_quick_way_to_read_a_time_agrees_with_the_strict_one(kind):
    draw, target = random.Random(1), rm.Column(type=kind)
    parts = [
        ["2024", "0001", "0000", "9999", "1582"],
        ["-02-29", "-10-10", "-12-31", "-1-1"],
        ["T", " ", "t", "  "],
        ["23:59:59", "00:00:00", "10:30", "10", "24:00:00", "23:59:60", "103000"],
        ["", "", "", ".", ".5", ".123456", ".1234567", ".1234560", ",5"],
        ["", "", "Z", "z", "+01", "-0130", "+23:59", "-00:00", "+24:00", "+01:60", " +01"],
    ]
    texts = sorted({"".join(map(draw.choice, parts)) for _ in range(8000)})
    query = f"SELECT {conversion.from_text('v', target)} FROM batch"
    strict = session.query(query, pa.table({"v": texts}))[0].cast(pa.int64()).to_pylist()
    quick = [_quickly(pa.chunked_array([[text]]), target) for text in texts]
    taken = [n for n, value in enumerate(quick) if value is not None]
    assert len(taken) > 30
    assert {texts[n]: quick[n][0].value for n in taken} == {texts[n]: strict[n] for n in taken}
