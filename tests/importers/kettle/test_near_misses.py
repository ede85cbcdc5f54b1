"""Where rowmill's nearest step would quietly give other rows than Kettle's."""

import sqlite3
from decimal import Decimal
from pathlib import Path

import pytest
from importers.kettle.one_step import texts
from importers.kettle.set_files import meeting, side
from kettle_files import fields, gaps, grid, ktr, step, through
from support import write

import rowmill as rm

FIELD = fields({"name": "a", "type": "String"})
SERVER = {"name": "db", "type": "POSTGRESQL", "server": "localhost", "database": "shop"}


def query(text, name="query"):
    sqlite3.connect("a.db").close()
    write("rowmill.yaml", "rowmill: 1\nconnections:\n  db: {url: 'sqlite:///a.db'}\n")
    return step("TableInput", name, connection="db", sql=text)


def reading(file, **settings):
    return step("TextFileInput", file=file, separator=",", fields=FIELD, **settings)


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([texts("x") | {"distribute": False}, step("Dummy", copies=2)], "would get every row"),
        ([reading({"name": "in", "filemask": ".*"}, limit=5)], "each further file"),
        ([reading({"name": "a.csv"}, limit="${N}")], "limit is a variable"),
        ([reading({"name": "*.csv"})], "no wildcard"),
        (
            [
                step("TableInput", connection="db", sql="select 1"),
                step("TextFileOutput", file={"name": "a"}),
            ],
            "would pad a query's text",
        ),
    ],
)
def test_it_is_a_gap(steps, reason):
    [found] = gaps(*steps, connection=SERVER)
    assert reason in found


def test_queries_that_meet_are_matched_by_position():
    first, second = query("select 1 as a, 2 as b", "one"), query("select 3 as b, 4 as c", "two")
    assert meeting(step("Dummy"), [first], [second]) == [("a", "b"), (1, 2), (3, 4)]


def test_a_merge_of_rows_that_are_not_sorted_fails():
    merge = step("SortedMerge", fields=fields({"name": "n", "ascending": True}))
    odd, even = (side(name, {"n": "Integer"}, *n) for name, n in (("a", "13"), ("b", "42")))
    with pytest.raises(rm.RunError, match="not sorted"):
        meeting(merge, odd, even)


def test_empty_text_from_a_query_fails_a_checksum_that_tells_it_from_null():
    summing = step(
        "CheckSum", checksumtype="MD5", resultfieldName="sum", fields=fields({"name": "a"})
    )
    assert through(query("select 'x' as a"), summing)
    with pytest.raises(rm.RunError, match="tells empty text from null"):
        through(query("select '' as a"), summing)


@pytest.mark.parametrize(("values", "expected"), [((), ""), (("x",), "a\nx\n")])
def test_a_text_file_has_its_header_only_with_rows(values, expected):
    rm.run(
        ktr(texts(*values), step("TextFileOutput", file={"name": "a"}, header=True, separator=","))
    )
    assert Path("a").read_text() == expected


def test_beam_writes_one_shard_with_no_header():
    rows = grid({"n": "Integer", "a": "String", "b": "String"}, [1, 'x"y', ""])
    rm.run(
        ktr(rows, step("BeamOutput", output_location="out", file_prefix="p", file_suffix=".csv"))
    )
    assert Path("out/p-00000-of-00001.csv").read_text() == '1,"x"y",\n'


def test_a_big_number_loses_no_digit_of_its_text():
    def read(**more):
        change = {"name": "a", "type": "BigNumber", **more}
        return through(texts("0.1234567890123"), step("SelectValues", fields={"meta": change}))

    assert read(precision=13) == [{"a": Decimal("0.1234567890123")}]
    with pytest.raises(rm.RunError, match="more than 12 places"):
        read()
