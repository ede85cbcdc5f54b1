from datetime import datetime

import pytest
from importers.kettle.one_step import last_column, table
from kettle_files import fields, gaps, grid, step


def copies(*pairs):
    return step("SetValueField", fields=fields(*({"name": a, "replaceby": b} for a, b in pairs)))


def mapper(pairs, **settings):
    entries = ({"source_value": old, "target_value": new} for old, new in pairs)
    return step("ValueMapper", field_to_use="a", fields=fields(*entries), **settings)


def test_fields_are_copied_in_turn(source):
    rows = source(dict.fromkeys("abc", "String"), "xyz")
    assert table(*rows, copies("ab", "ca")) == [("a", "b", "c"), ("y", "y", "y")]


def test_a_copy_between_types_is_a_gap_as_kettle_refuses_it():
    assert gaps(grid({"a": "String", "b": "Integer"}), copies("ab")) == ["a and b differ in type"]


@pytest.mark.parametrize(("usevar", "text"), [(True, "7"), (False, "${V}")])
def test_a_constant_takes_the_type_of_its_field(source, usevar, text):
    constants = fields(
        {"name": "s", "value": "${V}"},
        {"name": "n", "value": "5000000000"},
        {"name": "day", "value": "2024", "mask": "yyyy"},
        {"name": "t", "value": "x", "set_empty_string": True},
    )
    rows = source(
        {"s": "String", "n": "Integer", "day": "Date", "t": "String"}, ["a", "1", "", "b"]
    )
    changed = step("SetValueConstant", usevar=usevar, fields=constants)
    assert table(*rows, changed, params={"V": "7"})[1] == (text, 5e9, datetime(2024, 1, 1), None)


PAIRS = [("x", "0"), ("x", "1"), ("y", "")]


@pytest.mark.parametrize(
    ("pairs", "settings", "expected"),
    [
        (PAIRS, {}, ["1", None, "z", None]),
        (PAIRS, {"target_field": "b"}, ["1", None, None, None]),
        (PAIRS, {"non_match_default": "?"}, ["1", None, "?", None]),
        ([("", "${V}"), *PAIRS], {"target_field": "b"}, ["1", None, None, "${V}"]),
        ([("y", "")], {}, ["x", None, "z", None]),
    ],
)
def test_texts_are_mapped(source, pairs, settings, expected):
    rows = source({"a": "String"}, "x", "y", "z", [""])
    assert last_column(*rows, mapper(pairs, **settings)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, [10, 2, 0]), ({"target_field": "b"}, ["10", None, "0"])]
)
def test_a_number_is_compared_as_text_and_keeps_its_type_in_place(source, settings, expected):
    rows = source({"a": "Integer"}, "1", "2", [""])
    assert (
        last_column(*rows, mapper([("1", "10"), ("02", "20"), ("", "0")], **settings)) == expected
    )


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"target_field": "b", "target_type": "Integer"}, [7, None]),
        ({"target_field": "b", "keep_original_value_on_non_match": True}, ["7", "2"]),
        ({"keep_original_value_on_non_match": False, "target_type": "Integer"}, [7, None]),
        ({"non_match_default": "no ${V}"}, ["7", "no 7"]),
    ],
)
def test_hop_converts_the_list_and_fills_in_variables(source, settings, expected):
    steps = *source({"a": "Integer"}, "1", "2"), mapper([("01", "${V}")], **settings)
    assert last_column(*steps, hop=True, params={"V": "7"}) == expected


@pytest.mark.parametrize(
    ("upper", "expected"),
    [("10.0", ["low", "high", "high", "?"]), ("10.5", ["low", "low,high", "high", "?"])],
)
def test_a_number_gets_the_name_of_each_range_that_holds_it(source, upper, expected):
    rules = [
        {"lower_bound": "-1.7976931348623157E308", "upper_bound": upper, "value": "low"},
        {"lower_bound": "10.0", "upper_bound": "", "value": "high"},
    ]
    names = {"inputField": "a", "outputField": "b", "fallBackValue": "?"}
    rows = source({"a": "String"}, ["-3"], ["10"], ["10.5"], [""])
    assert last_column(*rows, step("NumberRange", rules={"rule": rules}, **names)) == expected
