from datetime import datetime

import pytest
from importers.kettle.set_files import forgetting, named, table
from kettle_files import fields, gaps, grid, step

either = pytest.mark.parametrize("between", [[], [forgetting()]], ids=["known", "unknown"])


def normalising(*listed):
    tags = "name", "value", "norm"
    each = (dict(zip(tags, line.split(), strict=True)) for line in listed)
    return step("Normaliser", typefield="type", fields=fields(*each))


@either
def test_each_type_makes_a_row_and_kettle_fills_its_fields_in_the_order_listed(between):
    rows = grid(dict.fromkeys("iabcde", "String"), "1ABCDE")
    normaliser = normalising("a p x", "b p y", "c q y", "d q x", "e r x")
    assert table(rows, *between, normaliser) == [
        ("i", "type", "x", "y"),
        *[("1", "p", "A", "B"), ("1", "q", "C", "D"), ("1", "r", "E", None)],
    ]


def test_values_of_several_types_become_their_texts():
    rows = grid({"a": {"type": "Number", "format": "0.00"}, "b": "String"}, ("2.5", "x"))
    found = table(rows, normalising("a p a", "b q a"))
    assert found == [("type", "a_1"), ("p", "2.50"), ("q", "x")]


STOCK = grid({"red": "Integer", "shop": "String", "blue": "Integer"}, ("4", "mall", None))


def but_for(*keys):
    return {"valuefield": "count", "keys": {"key": [{"name": key} for key in keys]}}


def test_with_no_list_all_fields_but_the_keys_are_normalised():
    assert table(STOCK, normalising() | but_for("SHOP")) == [
        ("shop", "type", "count"),
        *[("mall", "red", 4), ("mall", "blue", None)],
    ]
    every = table(STOCK, normalising() | but_for())
    assert every[1:] == [("red", "4"), ("shop", "mall"), ("blue", None)]


def test_a_list_prevails_over_the_keys():
    found = table(STOCK, normalising("red r n") | but_for("red"))
    assert found == [("shop", "blue", "type", "n"), ("mall", None, "r", 4)]


@pytest.mark.parametrize(
    ("keys", "reason"), [(["shoe"], "shoe"), (["red", "shop", "blue"], "all its fields are keys")]
)
def test_keys_that_are_unknown_or_leave_nothing_are_a_gap(keys, reason):
    assert reason in gaps(STOCK, normalising() | but_for(*keys))[0]


FACTS = grid(
    {"id": "String", "key": "Integer", "value": "String", "line": "Integer"},
    *[("a", "1", None, "1"), "a152", "a2x3", "a124", ("a", "1", None, "5"), "b2y6", "a197"],
)


def denormalising(aggregate, kind, name="target", **more):
    target = {"field_name": "value", "key_value": "1", "target_name": name, "target_type": kind}
    target |= {"target_aggregation_type": aggregate, **more}
    return step("Denormaliser", key_field="key", group=named("id"), fields=fields(target))


@either
def test_adjacent_rows_become_their_last_with_the_targets(between):
    assert table(FACTS, *between, denormalising("SUM", "Integer", "value")) == [
        ("id", "line", "value"),
        *[("a", 5, 7), ("b", 6, None), ("a", 7, 9)],
    ]


@pytest.mark.parametrize(
    ("aggregate", "kind", "more", "expected"),
    [
        ("-", "String", {}, [None, None, "9"]),
        ("AVERAGE", "Integer", {}, [3, None, 9]),
        ("AVERAGE", "Number", {}, [3.5, None, 9]),
        ("MIN", "Integer", {"target_null_string": "2"}, [5, None, 9]),
        ("COUNT_ALL", "String", {}, ["4", "0", "1"]),
        ("CONCAT_COMMA", "String", {}, ["5,2,null", None, "9"]),
        ("MAX", "Date", {"target_format": "d"}, [datetime(1970, 1, 5), None, datetime(1970, 1, 9)]),
    ],
)
def test_a_target_aggregates_the_values_of_its_key(aggregate, kind, more, expected):
    assert [row[-1] for row in table(FACTS, denormalising(aggregate, kind, **more))[1:]] == expected


@either
def test_so_many_rows_flatten_into_their_last(between):
    rows = grid({"v": "String", "line": "Integer"}, "a1", "b2", "c3")
    flatten = step("Flattener", field_name="v", fields=named("v", "w"))
    assert table(rows, *between, flatten) == [("line", "v", "w"), (2, "a", "b"), (3, "c", None)]
