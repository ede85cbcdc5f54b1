"""Random tables, written and read back in every format."""

import math
import random
import re
import struct
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest
from connectors.file_support import run
from support import rows

import rowmill as rm

PIECES = [
    *"a7é😀 ,;|\t\"'\\<&=\n\r\0\x1a\x7f\x85\xa0\u0301\u200d\u2028\ufeff\ufffd\uffff\U0010ffff",
    *["\r\n", "NA", "null", "]]>", "_x0041_", "_x005F", "<r>", "</r>", "&amp;", "\\u0041"],
]
PLANES = [(0, 0x20), (0x20, 0x370), (0x370, 0xD800), (0xE000, 0x10000), (0x10000, 0x110000)]
TYPES = {
    "id": "integer",
    "note": "text",
    "count": "integer",
    "price": "decimal(38,4)",
    "ratio": "float",
    "flag": "boolean",
    "day": "date",
    "clock": "time",
    "moment": "timestamp",
    "instant": "timestamptz",
}
DAYS = [
    *[date.min, date(99, 12, 31), date(1582, 10, 10), date(1899, 12, 31), date(1900, 1, 1)],
    *[date(1900, 2, 28), date(1900, 3, 1), date(1969, 12, 31), date(2024, 2, 29), date.max],
]
CLOCKS = [time.min, time(0, 0, 0, 1), time(12), time(23, 59, 59, 999_000), time.max]
MOMENTS = [datetime.combine(day, clock) for day in DAYS for clock in CLOCKS]
EXTREMES = {
    "note": [
        "",
        *PIECES,
        *(f"{piece}x{piece}" for piece in PIECES),
        "<r>_x0041_\1&</r>",
        "_x0041\1",
        "_x0041_x0042_",
    ],
    "count": [0, -(2**63), 2**63 - 1, 2**53 + 1, 10**15 - 1, 10**15],
    "price": [Decimal(f"{sign}{n}e-4") for sign in "+-" for n in (1, 10**15 - 1, 10**38 - 1)],
    "ratio": [
        *[0.0, -0.0, 5e-324, 0.1 + 0.2, 1e15, 2.0**53, 1e22, math.inf, -math.inf, math.nan],
        *[sys.float_info.min, sys.float_info.max, -sys.float_info.max],
    ],
    "flag": [True, False],
    "day": DAYS,
    "clock": CLOCKS,
    "moment": MOMENTS,
    "instant": [moment.replace(tzinfo=UTC) for moment in MOMENTS],
}
WIDTHS = {"widths": dict.fromkeys(TYPES, 44)}
ODD_CSV = {"delimiter": ";|", "quote": "'", "header": False}
FORMATS = [
    ("a.csv", rm.WriteCsv, rm.ReadCsv, {}),
    ("a.csv.gz", rm.WriteCsv, rm.ReadCsv, {"nulls": "NA", "encoding": "utf-16"}),
    ("odd.csv", rm.WriteCsv, rm.ReadCsv, ODD_CSV),
    ("a.txt", rm.WriteFixedWidth, rm.ReadFixedWidth, WIDTHS),
    ("a.json", rm.WriteJson, rm.ReadJson, {}),
    ("a.jsonl", rm.WriteJson, rm.ReadJson, {}),
    ("a.xml", rm.WriteXml, rm.ReadXml, {}),
    ("a.xlsx", rm.WriteExcel, rm.ReadExcel, {}),
    ("a.parquet", rm.WriteParquet, rm.ReadParquet, {}),
]
CANNOT_CARRY = {"a.txt": "[\r\n]", "a.xml": "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"}
READ_AS = {
    "a.txt": lambda note: note.strip(" ") or None,  # Spaces are its padding.
    "a.xlsx": lambda note: note or None,
}

in_every_format = pytest.mark.parametrize("form", FORMATS, ids=lambda form: form[0])


def random_rows(choose):
    def whole(digits):
        return choose.choice([-1, 1]) * choose.randrange(10 ** choose.randint(0, digits))

    def piece():
        return choose.choice([choose.choice(PIECES), chr(choose.randrange(*choose.choice(PLANES)))])

    def moment():
        step = choose.choice([1, 1000, 1000_000])
        span = (datetime.max - datetime.min) // timedelta(microseconds=1)
        return datetime.min + timedelta(microseconds=choose.randrange(0, span, step))

    makers = {
        "note": lambda: "".join(piece() for _ in range(choose.randint(0, 5))),
        "count": lambda: whole(18),
        "price": lambda: Decimal(f"{whole(38)}e-4"),
        "ratio": lambda: struct.unpack("d", choose.randbytes(8))[0],
        "flag": lambda: choose.random() < 0.5,
        "day": lambda: moment().date(),
        "clock": lambda: moment().time(),
        "moment": moment,
        "instant": lambda: moment().replace(tzinfo=UTC),
    }
    return [
        {"id": n, **{k: make() if choose.random() < 0.8 else None for k, make in makers.items()}}
        for n in range(150)
    ]


def cells(data):
    """A float is compared as text, for the sake of NaN and of the sign of zero."""
    return {
        (row["id"], name): repr(value) if isinstance(value, float) else value
        for row in data
        for name, value in row.items()
    }


def check_round_trip(data, form, writing=999, reading=999):
    path, writer, reader, options = form
    texts = [row | {"ratio": None if row["ratio"] is None else repr(row["ratio"])} for row in data]
    sink = rm.Rows(texts, TYPES) >> writer(path, **options)
    run([sink, sink.rejects >> rm.WriteParquet("rejects.parquet")], writing)
    kept = [row for row in data if not re.search(CANNOT_CARRY.get(path, "(?!)"), row["note"] or "")]
    assert len(rows(rm.ReadParquet("rejects.parquet"))) == len(data) - len(kept)

    fit = READ_AS.get(path, str)
    expected = cells(
        row if row["note"] is None else row | {"note": fit(row["note"])} for row in kept
    )
    found = cells(rows(reader(path, columns=TYPES, **options), batch_rows=reading))
    assert found.keys() == expected.keys()
    assert [(at, expected[at], value) for at, value in found.items() if value != expected[at]] == []


@in_every_format
@pytest.mark.parametrize("seed", range(3))
def test_a_random_table_is_read_back_as_written(form, seed):
    choose = random.Random(f"{form[0]} {seed}")
    data = random_rows(choose)
    if form[3] is ODD_CSV:  # U+001F stands in for a long delimiter, so a file with it is refused.
        data = [row for row in data if "\x1f" not in (row["note"] or "")]
    check_round_trip(data, form, *choose.choices([37, 999], k=2))


@in_every_format
def test_extreme_values_are_read_back_as_written(form):
    pairs = [(name, value) for name, values in EXTREMES.items() for value in values]
    data = [dict.fromkeys(TYPES) | {"id": n, name: value} for n, (name, value) in enumerate(pairs)]
    if form[0] == "a.xlsx":  # A sheet has only one zero.
        data = [row for row in data if repr(row["ratio"]) != "-0.0"]
    check_round_trip(data, form)
