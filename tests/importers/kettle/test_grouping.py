import math
from decimal import Decimal

import pytest
from importers.kettle.set_files import forgetting, named, sorting, table, through
from kettle_files import fields, gaps, grid, ktr, step, translated
from support import write

SALES = grid(
    {"shop": "String", "n": "Integer"},
    *[("a", None), ("a", "10"), ("a", "-3"), ("a", "10"), ("a", "2"), ("b", None), ("a", "7")],
)
NOTHING = grid({"shop": "String", "n": "Integer"})
NAN = pytest.approx(math.nan, nan_ok=True)
either = pytest.mark.parametrize("between", [[], [forgetting()]], ids=["known", "unknown"])


def grouping(*aggregates, by=("shop",), kind="GroupBy", **more):
    """An aggregate is its type, and perhaps its value after a space."""
    listed = [
        {"aggregate": code, "subject": "n", "type": code, "valuefield": value}
        for code, _, value in (each.partition(" ") for each in aggregates)
    ]
    return step(kind, group=named(*by), fields=fields(*listed), **{"give_back_row": False} | more)


def columns(*steps):
    names, *rows = table(*steps)
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


EXPECTED = {
    "SUM": [19, None, 7],
    "AVERAGE": [4, None, 7],
    "MEDIAN": [6, NAN, 7],
    "PERCENTILE 30": [-0.5, NAN, 7],
    "PERCENTILE_NEAREST_RANK 30": [2, None, 7],
    "MIN": [-3, None, 7],
    "MAX": [10, None, 7],
    "FIRST": [10, None, 7],
    "LAST": [2, None, 7],
    "FIRST_INCL_NULL": [None, None, 7],
    "LAST_INCL_NULL": [2, None, 7],
    "COUNT_ALL": [4, 0, 1],
    "COUNT_ANY": [5, 1, 1],
    "COUNT_DISTINCT": [3, None, 1],
    "STD_DEV": [pytest.approx(5.539630), None, 0],
    "STD_DEV_SAMPLE": [pytest.approx(6.396614), None, NAN],
    "CONCAT_COMMA": ["10, -3, 10, 2", None, "7"],
    "CONCAT_STRING ${glue}": ["10|-3|10|2", None, "7"],
    "CONCAT_STRING_CRLF": ["10\n-3\n10\n2", None, "7"],
    "CONCAT_DISTINCT ;": ["-3;2;10", None, "7"],
}


@either
@pytest.mark.parametrize(("all_rows", "places"), [(False, [0, 1, 2]), (True, [0, 5, 6])])
def test_each_aggregate_covers_adjacent_rows(between, all_rows, places):
    steps = SALES, *between, grouping(*EXPECTED, all_rows=all_rows)
    rows = through(*steps, params={"glue": "|"})
    found = {each: [rows[at][each.split()[0]] for at in places] for each in EXPECTED}
    assert found == EXPECTED


def test_memory_group_by_gathers_a_key_from_anywhere():
    found = table(SALES, grouping("SUM", "COUNT_DISTINCT", kind="MemoryGroupBy"))
    assert found[1:] == [("a", 26, 4), ("b", None, 0)]


@either
@pytest.mark.parametrize(
    ("kind", "total", "mean"),
    [("Number", 4.0, 2.0), ("String", 4.0, 2.0), ("BigNumber", Decimal(4), Decimal(2))],
)
def test_sums_and_means_take_any_type(between, kind, total, mean):
    rows = grid({"n": kind}, ["1.5"], ["2.5"])
    assert table(rows, *between, grouping("SUM", "AVERAGE", by=()))[1:] == [(total, mean)]


@either
def test_running_values_and_line_numbers_stand_in_the_order_given(between):
    numbered = {"all_rows": True, "add_linenr": True, "linenr_fieldname": "n"}
    running = grouping("CUM_SUM", "MAX", "CUM_AVG", "MOVING_AVG 2", **numbered)
    assert list(columns(SALES, *between, running).items())[2:] == [
        ("CUM_SUM", [None, 10, 7, 17, 19, None, 7]),
        ("MAX", [10, 10, 10, 10, 10, None, 7]),
        ("CUM_AVG", [None, 10, 3.5, 17 / 3, 4.75, None, 7]),
        ("MOVING_AVG", [None, None, 3.5, 3.5, 6, None, None]),
        ("n_1", [1, 2, 3, 4, 5, 1, 1]),
    ]


@pytest.mark.parametrize("kind", ["GroupBy", "MemoryGroupBy"])
@pytest.mark.parametrize(
    ("by", "always", "expected"),
    [
        ((), False, []),
        ((), True, [(0, None)]),
        ((), None, [(0, None)]),
        (["shop"], False, []),
        (["shop"], True, [(None, 0, None)]),
    ],
)
def test_no_rows_give_a_row_only_if_told_to(kind, by, always, expected):
    counting = grouping("COUNT_ANY", "SUM", by=by, kind=kind, give_back_row=always)
    assert table(NOTHING, counting)[1:] == expected


def test_no_row_is_added_to_groups_that_there_are():
    found = table(SALES, grouping("COUNT_ANY", give_back_row=True))
    assert found[1:] == [("a", 5), ("b", 1), ("a", 1)]


@either
def test_groups_ignore_case_after_a_sort_that_does(between):
    rows = grid({"shop": "String", "n": "String"}, "aB", "bc", "Aa")
    steps = rows, *between, sorting("shop", "n", case_sensitive=False)
    assert table(*steps, grouping("MIN"))[1:] == [("a", "a"), ("b", "c")]
    assert len(through(*steps, grouping("MIN", kind="MemoryGroupBy"))) == 3


@pytest.mark.parametrize(("by", "adjacent"), [(["shop", "n"], False), (["n", "shop"], True)])
def test_a_sort_by_the_key_makes_every_group_adjacent(by, adjacent):
    flow = translated(ktr(SALES, sorting(*by), grouping("SUM"))).content["flow"]
    assert ("adjacent" in flow[-1]["group_by"]) is adjacent


def test_kettle_stores_a_field_to_ignore_rows_by_and_heeds_none():
    ignoring = grouping("SUM", by=(), ignore_aggregate=True, field_ignore="n")
    assert through(SALES, ignoring) == [{"SUM": 26}]


def test_properties_make_nulls_zero_and_the_least_of_all():
    switches = "ALL_NULLS_ARE_ZERO", "MIN_NULL_IS_VALUED"
    write("kettle.properties", "".join(f"KETTLE_AGGREGATION_{each}=Y\n" for each in switches))
    assert table(SALES, grouping("SUM", "MIN"))[1:] == [("a", 19, 0), ("b", 0, 0), ("a", 7, 7)]


@pytest.mark.parametrize("aggregate", ["-", "PERCENTILE", "PERCENTILE 101", "MOVING_AVG x"])
def test_an_aggregate_that_kettle_fails_on_is_a_gap(aggregate):
    assert gaps(SALES, grouping(aggregate))


@pytest.mark.parametrize(("field", "is_gap"), [("SHOP", False), ("n", True)])
def test_partitions_by_a_key_leave_each_group_whole(field, is_gap):
    parted = {"method": "ModPartitioner", "schema_name": "two", "field_name": field}
    assert bool(gaps(SALES, grouping("SUM", kind="MemoryGroupBy", partitioning=parted))) is is_gap
    assert gaps(SALES, grouping("SUM", kind="MemoryGroupBy", copies=2))


def test_lead_and_lag_stay_within_adjacent_rows():
    found = columns(SALES, forgetting(), grouping("LEAD 1", "LAG 2", kind="AnalyticQuery"))
    assert found["LEAD"] == [10, -3, 10, 2, None, None, None]
    assert found["LAG"] == [None, None, None, 10, -3, None, None]
