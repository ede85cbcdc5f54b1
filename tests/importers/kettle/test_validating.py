from itertools import pairwise

import pytest
from importers.kettle.one_step import table, texts
from kettle_files import grid, ktr, rows_of, step

import rowmill as rm


def rule(name="a", **settings):
    return {"name": name, "validation_name": "any", "null_allowed": True, **settings}


def outcome(before, *rules, side=None, **settings):
    """The first field of each good row, and the error rows."""
    chain = [*before, step("Validator", validator_field=list(rules), **settings)]
    hops = [*pairwise(each["name"] for each in chain), *[("allowed", "Validator")] * bool(side)]
    steps = [*chain, step("Dummy"), *[side] * bool(side)]
    path = ktr(*steps, hops=hops, errors=[("Validator", "Dummy")], params={"three": "3"})
    good, bad = ([tuple(r.values()) for r in rows_of(path, n)] for n in ("Validator", "Dummy"))
    return good, bad


def codes(before, *rules):
    _, bad = outcome(before, *rules, validate_all=True)
    found = {}
    for value, *_, code in bad:
        found.setdefault(value, []).append(int(code.removeprefix("KVD")))
    return found


def test_each_rule_for_text_has_its_code(source):
    strict = rule(
        null_allowed=False,
        data_type="String",
        data_type_verified=True,
        min_length=2,
        max_length="${three}",
        min_value="11",
        max_value="2",
        allowed_value={"value": ["12", "0"]},
        only_numeric_allowed=True,
        start_string="1",
        end_string="2",
        start_string_not_allowed="x",
        end_string_not_allowed="y",
        regular_expression="..",
        regular_expression_not_allowed="0",
    )
    assert codes(source({"a": "String"}, ["12"], [""], ["0"], ["x12y"]), strict) == {
        None: [1],
        "0": [3, 5, 9, 10, 13, 14],
        "x12y": [2, 6, 7, 8, 9, 10, 11, 12, 13],
    }


def test_numbers_are_compared_as_numbers(source):
    rules = (
        rule(data_type="Integer", conversion_mask="#,##0", min_value="9", max_value="1,000"),
        rule(data_type="Integer", allowed_value={"value": ["-1", "10"]}, only_numeric_allowed=True),
        rule(data_type="String", data_type_verified=True, only_null_allowed=True),
    )
    assert codes(source({"a": "Integer"}, ["-1"], ["10"], ["1001"], [""]), *rules) == {
        -1: [5, 15, 4],
        10: [15, 4],
        1001: [6, 7, 15, 4],
        None: [4],
    }


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(1, "over 3", "a", "LONG")]),
        (
            {"validate_all": True},
            [(1, "over 3", "a", "LONG"), (1, "a starts with x", "a", "KVD011")],
        ),
        (
            {"validate_all": True, "concat_errors": True, "concat_separator": "|"},
            [(2, "over 3|a starts with x", "a|a", "LONG|KVD011")],
        ),
    ],
)
def test_error_rows_tell_of_the_first_fault_or_of_all(settings, expected):
    long = rule(max_length=3, error_code="LONG", error_description="over ${three}")
    good, bad = outcome([texts("ok", "xxxx")], long, rule(start_string_not_allowed="x"), **settings)
    assert good == [("ok",)]
    assert bad == [("xxxx", *each) for each in expected]


def test_allowed_values_may_come_from_another_step(source):
    sourced = rule(is_sourcing_values=True, sourcing_step="allowed", sourcing_field="v")
    side = grid({"v": "String"}, "x", "x", [""], name="allowed")
    good, bad = outcome(source({"a": "String"}, "x", "y", [""]), sourced, side=side)
    assert good == [("x",), (None,)]
    assert bad == [("y", 1, "a is not an allowed value", "a", "KVD007")]


def test_without_an_error_hop_a_bad_row_fails_the_run():
    rules = [rule(max_length=1, start_string="x", error_description="not an ${x}")]
    assert table(texts("x", ""), step("Validator", validator_field=rules))[1:] == [("x",), (None,)]
    with pytest.raises(rm.RunError, match="not an"):
        table(texts("x", "y"), step("Validator", validator_field=rules))
