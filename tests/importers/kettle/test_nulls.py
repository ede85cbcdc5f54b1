from datetime import datetime
from decimal import Decimal

import pytest
from importers.kettle.one_step import last_column, table
from kettle_files import fields, grid, ktr, rows_of, step
from support import write

import rowmill as rm

COLUMNS = {"s": "String", "n": "Integer", "x": "Number", "day": "Date", "ok": "Boolean"}
FULL = ("a", "1", "1.5", "2024/01/02 00:00:00.000", "N")
KEPT = ("a", 1, 1.5, datetime(2024, 1, 2), False)
NULLS = [""] * 5


def by_name(*each):
    return step("IfNull", selectFields=True, replaceAllByValue="unused", fields=fields(*each))


def test_named_fields_get_a_value_of_their_type(source):
    filled = by_name(
        {"name": "S", "value": "${text}"},
        {"name": "n", "value": "-7"},
        {"name": "n", "value": "8"},
        {"name": "day", "value": "31.12.1999", "mask": "dd.MM.yyyy"},
        {"name": "ok", "value": "Y"},
        {"name": "x", "value": "1", "set_empty_string": True},
    )
    _, *rows = table(*source(COLUMNS, FULL, NULLS), filled, params={"text": "?"})
    assert rows == [KEPT, ("?", -7, None, datetime(1999, 12, 31), True)]


def test_each_type_gets_its_own_value(source):
    types = [{"name": "String", "value": "?"}, {"name": "Number", "value": "0.5"}]
    filled = step("IfNull", selectValuesType=True, valuetypes={"valuetype": types})
    _, *rows = table(*source(COLUMNS, FULL, NULLS), filled)
    assert rows == [KEPT, ("?", None, 0.5, None, None)]


def test_all_fields_get_one_value_and_only_dates_use_its_mask(source):
    filled = step("IfNull", replaceAllByValue="2020", replaceAllMask="yyyy")
    _, *rows = table(*source(COLUMNS, FULL, NULLS), filled)
    assert rows == [KEPT, ("2020", 2020, 2020.0, datetime(2020, 1, 1), False)]


def test_a_value_that_does_not_fit_fails_only_the_rows_that_need_it(source):
    steps = source({"s": "String", "n": "Integer"}, ["", "1"], ["b", ""])
    filled = step("IfNull", replaceAllByValue="?")
    with pytest.raises(rm.RunError):
        table(*steps, filled)
    hops = [(a["name"], b["name"]) for a, b in zip(steps, [*steps[1:], filled], strict=True)]
    path = ktr(*steps, filled, step("Dummy"), hops=hops, errors=[("IfNull", "Dummy")])
    assert rows_of(path, "IfNull") == [{"s": "?", "n": 1}]
    assert [(row["s"], row["code"]) for row in rows_of(path, "Dummy")] == [("b", "IFNULL001")]


def test_empty_text_is_filled_in_where_it_differs_from_null(source):
    write("kettle.properties", "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y")
    filled = step("IfNull", setEmptyStringAll=True)
    assert table(*source({"s": "String", "n": "Integer"}, ["", ""]), filled)[1] == ("", None)


@pytest.mark.parametrize(
    ("kind", "call", "expected"),
    [
        ("decimal(9,2)", "kettle_if_null(a, '1.125')", Decimal("1.125")),
        ("decimal(9,0)", "kettle_if_null(a, '7', type := 'Integer')", 7),
        ("decimal(9,2)", "kettle_if_null(a, '7', type := 'BigNumber')", None),
        ("decimal(20,2)", "kettle_if_null(a, '7', type := 'BigNumber')", 7),
        ("uuid", "kettle_if_null(a, 'none', type := 'String')", "none"),
        ("date", "kettle_if_null(a, '2020', 'yyyy')", datetime(2020, 1, 1)),
    ],
)
def test_a_querys_column_has_the_type_that_kettle_gives_it(kind, call, expected):
    rows = rm.Rows(a=[None]) >> rm.Derive(a=f"null::{kind}", b=call)
    assert rm.to_arrow(rows)["b"].to_pylist() == [expected]


def test_listed_values_become_null(source):
    markers = [("s", "a"), ("s", "b"), ("n", "1"), ("x", "1.50"), ("ok", "false"), ("day", "")]
    nulled = step("NullIf", fields=fields(*({"name": n, "value": v} for n, v in markers)))
    _, *rows = table(*source(COLUMNS, FULL, ["b", "2", "2", "", "Y"], ["A"]), nulled)
    assert rows == [
        (None, None, None, KEPT[3], None),
        (None, 2, 2.0, None, True),
        ("A", None, None, None, None),
    ]


def test_the_first_value_is_taken_from_the_row_as_it_came():
    first = [{"name": "a", "input": "b, a"}, {"name": "c", "input": "a, b", "remove": True}]
    rows = grid({"a": "Integer", "b": "Number"}, ["1", "2.5"], ["", "3.5"])
    assert table(rows, step("Coalesce", fields=fields(*first))) == [
        ("a", "c"),
        (2.5, 1.0),
        (3.5, 3.5),
    ]


def test_the_first_value_is_converted_to_the_chosen_type(source):
    first = step("Coalesce", fields=fields({"name": "c", "input": "a,b", "type": "String"}))
    rows = source({"a": "Integer", "b": "String"}, ["1", "x"], ["", "y"], ["", ""])
    assert last_column(*rows, first) == ["1", "y", None]
