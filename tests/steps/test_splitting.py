from decimal import Decimal

import pytest
from steps.outcomes import body, kept, reasons, refusal, table, values

import rowmill as rm


@pytest.mark.parametrize(
    ("given", "delimiter", "options", "expected"),
    [
        ("a.b", ".", {}, ("a", "b")),
        ("a", ".", {}, ("a", None)),
        (".", ".", {}, ("", "")),
        ("", ".", {}, ("", None)),
        (None, ".", {}, (None, None)),
        (" a :: b ", "::", {"trim": True}, ("a", "b")),
        ("a12b", r"\d+", {"regex": True}, ("a", "b")),
        ("a.b.c", ".", {"surplus": "drop"}, ("a", "b")),
    ],
)
def test_split_makes_a_column_of_each_part(given, delimiter, options, expected):
    step = rm.Split("v", delimiter, ["x", "y"], **options)
    assert body(rm.Rows(v=[given]) >> step) == [(given, *expected)]


def test_split_rejects_surplus_parts_and_parts_of_the_wrong_type():
    step = rm.Split("v", "x", {"v": "integer", "w": "decimal(4,1)"})
    parts = rm.Rows(v=["1xa", "1x2x3", "1x2.5"]) >> step
    assert kept(parts) == [(1, Decimal("2.5"))]
    assert reasons(parts) == [
        (1, "column w: 'a' is not a decimal(4,1)"),
        (2, "v = '1x2x3' has more than 2 parts"),
    ]


REFS = rm.Rows(ref=["see A-17", "B-", "none", None])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [("A", 17), ("B", None), (None, None), (None, None)]),
        ({"missing": "drop"}, [("A", 17), ("B", None)]),
        ({"missing": "drop", "whole": True}, [("B", None)]),
    ],
)
def test_extract_regex_makes_a_column_of_each_group(options, expected):
    step = rm.ExtractRegex("ref", r"(\w)-(\d+)?", {"kind": "text", "n": "integer"}, **options)
    assert body(REFS >> step >> rm.Drop("ref")) == expected


def test_named_groups_name_their_columns():
    step = rm.ExtractRegex(
        "ref", r"(see )(?P<kind>\w)-(?P<n>\d+)", {"n": "integer"}, missing="drop"
    )
    assert table(REFS >> step) == [("ref", "kind", "n"), ("see A-17", "A", 17)]


def test_extract_regex_takes_more_than_nine_groups():
    step = rm.ExtractRegex("v", "(.)" * 12, list("abcdefghijkl"))
    assert values(rm.Rows(v=["ABCDEFGHIJKL"]) >> step, "l") == ["L"]


def test_extract_regex_can_reject_what_does_not_match():
    assert reasons(REFS >> rm.ExtractRegex("ref", "(.)-", ["kind"], missing="reject")) == [
        (3, "ref = 'none' does not match (.)-"),
        (4, "ref = null does not match (.)-"),
    ]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Split("v", "[", ["a"], regex=True), "[ is not a regular expression"),
        (rm.Split("v", ",", ["a", "a"]), "two columns would be named 'a'"),
        (rm.ExtractRegex("v", "(?=a)(b)", ["b"]), "is not a regular expression of RE2"),
        (rm.ExtractRegex("v", "(a)(b)", ["a"]), "the pattern has 2 groups, but `columns` names 1"),
        (rm.ExtractRegex("v", "a"), "the pattern has no groups"),
        (rm.ExtractRegex("v", "(?P<kind>a)", ["knd"]), "no group 'knd'; did you mean 'kind'?"),
    ],
)
def test_a_wrong_step_is_refused(step, cause):
    assert cause in refusal(rm.Rows(v=["a"], n=[1]) >> step)
