import gzip
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from connectors.file_support import at_any_batch_size, failure, listing, outcome, run, table, types
from support import column, rows, write

import rowmill as rm


def saved(name="a.parquet", **columns):
    pq.write_table(pa.table(columns), name)
    return name


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("''", ""),
        ("null", None),
        ("1234567890.0987654321", Decimal("1234567890.0987654321")),
        ("18446744073709551615::ubigint", 18446744073709551615),
        ("date '2024-02-29'", date(2024, 2, 29)),
        ("time '08:30:00.000001'", time(8, 30, 0, 1)),
        ("timestamp '2024-02-29 08:30:00'", datetime(2024, 2, 29, 8, 30)),
        ("timestamptz '2024-02-29 08:30:00+01'", datetime(2024, 2, 29, 7, 30, tzinfo=UTC)),
        ("'[1.10]'::json", "[1.10]"),
        ("'a'::blob", b"a"),
        ("{'a': [1, null]}", {"a": [1, None]}),
        ("map {'a': 1}", [("a", 1)]),
    ],
)
def test_types_and_values_survive(value, expected):
    made = rm.Generate(1, {"v": value})
    run(made >> rm.WriteParquet("a.parquet"))
    assert types(rm.ReadParquet("a.parquet")) == types(made)
    assert column(rm.ReadParquet("a.parquet"), "v") == [expected]


def test_an_interval_is_refused_with_the_remedy():
    with pytest.raises(rm.CheckError, match="Parquet cannot hold column v, which is interval"):
        run(rm.Generate(1, {"v": "interval 1 day"}) >> rm.WriteParquet("a.parquet"))
    assert listing() == []


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (pa.array(["a", None, "a"]).dictionary_encode(), ["a", None, "a"]),
        (pa.array(["a"], pa.large_string()), ["a"]),
        (pa.array([1], pa.timestamp("ns")), ["1970-01-01 00:00:00.000000001"]),
        (pa.array([0], pa.timestamp("ms", "Asia/Tokyo")), ["1970-01-01 00:00:00+00"]),
        (pa.array([1], pa.timestamp("ns", "UTC")), ["1970-01-01 00:00:00.000000001+00"]),
        (pa.array([90], pa.duration("s")), ["00:01:30"]),
        (pa.array([1.5], pa.float16()), ["1.5"]),
        (pa.array([Decimal("1.5")], pa.decimal256(50, 1)), ["1.5"]),
    ],
)
def test_what_other_programs_store_is_read(stored, expected):
    assert column(rm.ReadParquet(saved(v=stored), columns={"v": "text"}), "v") == expected


@pytest.mark.parametrize(
    ("compression", "codec"),
    [("snappy", "SNAPPY"), ("zstd", "ZSTD"), ("gzip", "GZIP"), ("none", "UNCOMPRESSED")],
)
def test_compression(compression, codec):
    run(rm.Generate(3) >> rm.WriteParquet("a.parquet", compression=compression))
    assert pq.read_metadata("a.parquet").row_group(0).column(0).compression == codec


def test_no_rows_still_give_the_columns():
    run(rm.Generate(0) >> rm.WriteParquet("a.parquet"))
    assert types(rm.ReadParquet("a.parquet")) == {"n": "integer"}
    assert rows(rm.ReadParquet("a.parquet")) == []


@at_any_batch_size
def test_files_are_split_by_column_and_by_count(batch_rows):
    sink = rm.WriteParquet("{odd}/{part}.parquet", rows_per_file=2)
    run(rm.Generate(5, {"odd": "n % 2"}) >> sink, batch_rows)
    found = rm.ReadParquet("*/*.parquet", file_column="f") >> rm.Drop("odd")
    assert table(found, batch_rows=batch_rows) == [
        (2, "0/1.parquet"),
        (4, "0/1.parquet"),
        (1, "1/1.parquet"),
        (3, "1/1.parquet"),
        (5, "1/2.parquet"),
    ]


def test_rows_are_counted_when_no_column_is_read():
    counted = rm.ReadParquet(saved(a=[1, 2, 3])) >> rm.GroupBy([], {"rows": "count(*)"})
    assert table(counted, batch_rows=2) == [(3,)]


def test_a_name_with_a_point_is_not_taken_for_a_member():
    path = saved(**{"a": [{"b": 1}], "a.b": [2]})
    assert table(rm.ReadParquet(path) >> rm.Select(["a.b"])) == [(2,)]


def test_files_are_matched_by_name_and_widened():
    saved("1.parquet", a=pa.array([1], pa.int8()), b=[None])
    saved("2.parquet", B=["x"], a=[2**40])
    assert table(rm.ReadParquet("*.parquet")) == [(1, None), (2**40, "x")]


@pytest.mark.parametrize(
    "other", [["2"], [2.0]], ids=["text", "floats, which would round the integers"]
)
def test_files_that_disagree_on_a_type_need_it_declared(other):
    saved("1.parquet", a=[2**53 + 1])
    saved("2.parquet", a=other)
    assert "a in 1.parquet is integer but a in 2.parquet is" in failure(rm.ReadParquet("*.parquet"))
    assert table(rm.ReadParquet("*.parquet", columns={"a": "integer"})) == [(2**53 + 1,), (2,)]


def test_a_file_with_other_columns_fails_the_run():
    saved("1.parquet", a=[1])
    saved("2.parquet", a=[1], b=[2])
    assert failure(rm.ReadParquet("*.parquet")) == "unlike 1.parquet, 2.parquet has 'b'"


@at_any_batch_size
def test_a_value_that_does_not_fit_is_rejected_with_its_row(batch_rows):
    source = rm.ReadParquet(saved(v=[1.0, 1.5, None]), columns={"v": "integer"})
    assert outcome(source, batch_rows=batch_rows) == (
        [(1,), (None,)],
        [(2, "column v: '1.5' is not an integer")],
    )


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_a_gz_name_is_read_whether_or_not_the_whole_file_is_packed(pack):
    write("a.parquet.gz", pack(Path(saved(v=[1])).read_bytes()))
    assert table(rm.ReadParquet("a.parquet.gz")) == [(1,)]


def test_a_gz_name_is_not_written():
    with pytest.raises(rm.CheckError, match="set `compression`"):
        run(rm.Generate(1) >> rm.WriteParquet("a.parquet.gz"))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:4] + b"\xff" * 20 + data[24:]],
    ids=["empty", "cut short", "a bad page"],
)
def test_a_damaged_file_is_named(damage):
    write("a.parquet", damage(Path(saved(v=[1])).read_bytes()))
    assert failure(rm.ReadParquet("a.parquet")).startswith("a.parquet is not a whole Parquet file")
