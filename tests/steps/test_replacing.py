from datetime import date

import pytest
from steps.outcomes import body, kept, reasons, refusal, values

import rowmill as rm


@pytest.mark.parametrize(
    ("given", "find", "replacement", "options", "expected"),
    [
        ("a.b.c", ".", "'", {}, "a'b'c"),
        ("a.b", ".", "", {}, "ab"),
        ("É.é", "é.", r"\1", {"ignore_case": True}, r"\1é"),
        ("aa", "a", "b", {"whole": True}, "aa"),
        ("a+", "a+", "b", {"whole": True}, "b"),
        ("ab", "a|ab", "x", {"regex": True, "whole": True}, "x"),
        ("a1b22", r"(\d+)", r"<\1\\>", {"regex": True}, r"a<1\>b<22\>"),
        ("ab", "^", ">", {"regex": True}, ">ab"),
        (None, "a", "b", {}, None),
        (None, "a", "b", {"regex": True}, None),
    ],
)
def test_replace_changes_every_occurrence(given, find, replacement, options, expected):
    step = rm.Replace(["a", "b"], find, replacement, **options)
    assert body(rm.Rows(a=[given], b=[given]) >> step) == [(expected, expected)]


@pytest.mark.parametrize(
    ("given", "pairs", "options", "expected"),
    [
        (["S", "XL", None], {"S": "small"}, {}, ["small", "XL", None]),
        (["S", "XL", None], {"S": 1}, {"missing": "default"}, [1, None, None]),
        (["S", "XL", None], {"S": 1}, {"default": 0}, [1, 0, None]),
        (["", "a", None], {"": None, None: "none"}, {}, [None, "a", "none"]),
        (["a", "b"], {"a": "b", "b": "a"}, {}, ["b", "a"]),
        (["a", "b"], {"a": None}, {}, [None, "b"]),
        (["a"], {}, {}, ["a"]),
        (["1", "01"], {1: "one"}, {}, ["one", "01"]),
        ([1, 2], {1: "one"}, {}, ["one", "2"]),
        ([1, 2], {"1": 0.5}, {}, [0.5, 2.0]),
        (["y", "n"], {"y": True, "n": False}, {"missing": "reject"}, [True, False]),
        ([date(2024, 1, 1)], {"2024-01-01": "new year"}, {}, ["new year"]),
        ([None], {"a": 1, None: 2}, {}, [2]),
    ],
)
def test_map_values_translates(given, pairs, options, expected):
    assert values(rm.Rows(v=given) >> rm.MapValues("v", pairs, **options), "v") == expected


def test_map_values_can_reject_and_fill_another_column():
    mapped = rm.Rows(v=["S", "M", None]) >> rm.MapValues("v", {"S": 1}, into="n", missing="reject")
    assert kept(mapped) == [("S", 1), (None, None)]
    assert reasons(mapped) == [(2, "v = 'M' is not among the values")]


def test_map_values_takes_a_long_list():
    step = rm.MapValues("n", {n: -n for n in range(2, 1002)}, missing="reject")
    assert kept(rm.Generate(3) >> step) == [(-2,), (-3,)]


def test_map_values_cannot_both_reject_and_have_a_default():
    with pytest.raises(rm.CheckError, match="default"):
        rm.MapValues("v", {}, missing="reject", default=0)


@pytest.mark.parametrize(
    ("whole", "expected"), [(False, ["cc", "c", None, ""]), (True, ["a.b", "c", None, ""])]
)
def test_replace_from_list_makes_each_replacement_in_turn(whole, expected):
    listed = rm.Rows(old=["a", None, "", "b", "."], new=["b", "x", "x", "c", None])
    step = rm.ReplaceFromList(listed, "v", find="old", replacement="new", whole=whole)
    assert values(rm.Rows(v=["a.b", "a", None, ""]) >> step, "v") == expected


@pytest.mark.parametrize(
    ("whole", "expected"), [(False, ["<2-1>", "x<2-1>"]), (True, ["<2-1>", "x1.2"])]
)
def test_replace_from_list_takes_regular_expressions(whole, expected):
    listed = rm.Rows(find=[r"(\d)\.(\d)", r"\d-\d"], replacement=[r"\2-\1", r"<\0>"])
    step = rm.ReplaceFromList(listed, "v", regex=True, whole=whole)
    assert values(rm.Rows(v=["1.2", "x1.2"]) >> step, "v") == expected


def test_replace_from_list_takes_numbers_as_text():
    step = rm.ReplaceFromList(rm.Rows(find=[0, 1], replacement=[None, None]), ["a", "b"])
    assert body(rm.Rows(a=["102"], b=[None]) >> step) == [("2", None)]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Replace("n", "1"), "column n is integer, not text; declare or cast it as text"),
        (rm.Replace("v", "(", regex=True), "( is not a regular expression of RE2: missing )"),
        (rm.Replace("v", "(a)", r"\2", regex=True), r"the replacement has \2, which is no group"),
        (rm.MapValues("n", {"x": 1}), "values: 'x' is not an integer"),
        (rm.ReplaceFromList(rm.Rows(old=["a"]), "v"), "the table has no column 'find'"),
    ],
)
def test_a_wrong_step_is_refused(step, cause):
    assert cause in refusal(rm.Rows(v=["a"], n=[1]) >> step)
