"""Random tables, written and read back in every format."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from connectors.file_support import run
from support import rows

import rowmill as rm

PIECES = [*"a7é😀 ,;|\t\"'\\<&=\n\r", "\r\n", "NA", "null", "]]>", "_x0041_", "\u2028"]
TYPES = {
    "id": "integer",
    "note": "text",
    "count": "integer",
    "price": "decimal(38,4)",
    "ratio": "float",
    "flag": "boolean",
    "day": "date",
    "moment": "timestamp",
}
WIDTHS = {"widths": dict.fromkeys(TYPES, 40)}


def as_is(note):
    return note


def never_empty(note):
    return note or None


def on_one_line(note):
    return note.replace("\r", "").replace("\n", "").strip(" ") or None


def random_rows(choose, fit):
    def whole(digits):
        return choose.randint(-(10 ** choose.randint(0, digits)), 10 ** choose.randint(0, digits))

    makers = {
        "note": lambda: fit("".join(choose.choices(PIECES, k=choose.randint(0, 5)))),
        "count": lambda: whole(18),
        "price": lambda: Decimal(whole(24)).scaleb(-4),
        "ratio": lambda: choose.uniform(-1, 1) * 10 ** choose.randint(-20, 20),
        "flag": lambda: choose.random() < 0.5,
        "day": lambda: date(2000, 1, 1) + timedelta(days=whole(5)),
        "moment": lambda: (
            datetime(2000, 1, 1) + timedelta(microseconds=whole(6) * 1000 ** choose.randint(0, 3))
        ),
    }
    return [
        {"id": n, **{k: make() if choose.random() < 0.8 else None for k, make in makers.items()}}
        for n in range(40)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("path", "writer", "reader", "options", "fit"),
    [
        ("a.csv", rm.WriteCsv, rm.ReadCsv, {}, as_is),
        ("a.csv.gz", rm.WriteCsv, rm.ReadCsv, {"nulls": "NA", "encoding": "utf-16"}, as_is),
        (
            "a.csv",
            rm.WriteCsv,
            rm.ReadCsv,
            {"delimiter": ";|", "quote": "'", "header": False},
            as_is,
        ),
        ("a.txt", rm.WriteFixedWidth, rm.ReadFixedWidth, WIDTHS, on_one_line),
        ("a.json", rm.WriteJson, rm.ReadJson, {}, as_is),
        ("a.jsonl", rm.WriteJson, rm.ReadJson, {}, as_is),
        ("a.xml", rm.WriteXml, rm.ReadXml, {}, as_is),
        ("a.xlsx", rm.WriteExcel, rm.ReadExcel, {}, never_empty),
        ("a.parquet", rm.WriteParquet, rm.ReadParquet, {}, as_is),
    ],
)
def test_what_is_written_is_read_back(path, writer, reader, options, fit, seed):
    choose = random.Random(f"{path} {seed}")
    data = random_rows(choose, fit)
    run(rm.Rows(data, TYPES) >> writer(path, **options), choose.choice([7, 999]))
    assert rows(reader(path, columns=TYPES, **options), batch_rows=choose.choice([7, 999])) == data
