from datetime import date
from decimal import Decimal

import pytest
from steps.outcomes import body, failure, kept, reasons, refusal, table, types, values
from support import write

import rowmill as rm
from rowmill.steps.columns import DeriveEach, Move

ABC = rm.Rows(a=[1], b=[2], c=[3])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (rm.Select("c", "a"), [("c", "a"), (3, 1)]),
        (rm.Select(["B"]), [("B",), (2,)]),
        (rm.Drop("A", "c"), [("b",), (2,)]),
        (Move(["C", "b"]), [("c", "b", "a"), (3, 2, 1)]),
        (Move("a", after="B"), [("b", "a", "c"), (2, 1, 3)]),
        (rm.Rename(b="x y"), [("a", "x y", "c"), (1, 2, 3)]),
        (rm.Rename(a="b", b="a"), [("b", "a", "c"), (1, 2, 3)]),
        (rm.Rename(a="A"), [("A", "b", "c"), (1, 2, 3)]),
        (rm.Derive(a="a + 10", d="a + b"), [("a", "b", "c", "d"), (11, 2, 3, 13)]),
        (rm.Derive(d="a", a="b", b="d"), [("a", "b", "c", "d"), (2, 1, 3, 1)]),
        (rm.Derive({"x y": "a", "z": '"x y" * 5'}), [("a", "b", "c", "x y", "z"), (1, 2, 3, 1, 5)]),
        (rm.Derive({"x.y": "b", "z": "x.y * 5"}), [("a", "b", "c", "x.y", "z"), (1, 2, 3, 2, 10)]),
        (rm.Derive(d=None, e=True, f=7), [tuple("abcdef"), (1, 2, 3, None, True, 7)]),
    ],
    ids=repr,
)
def test_columns_are_chosen_named_and_computed(step, expected):
    assert table(ABC >> step) == expected


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Select("a", "A"), "two columns would be named 'A'; rename one of them"),
        (rm.Rename(a="B"), "two columns would be named 'b'; rename one of them"),
        (Move(["a", "b"], after="b"), "b cannot come after itself"),
        (rm.Rename(a=""), "a column needs a name"),
        (rm.Derive(d="e", e="1"), "no column 'e'; choose from a, b, c"),
        (rm.Derive(d="sum(a)"), "an aggregate belongs in a group_by or window step: d = sum(a)"),
    ],
    ids=repr,
)
def test_a_wrong_step_is_refused(step, cause):
    assert refusal(ABC >> step) == cause


def test_rows_outlive_the_dropping_of_all_their_columns():
    assert body(rm.Rows(a=[1, 2, 3]) >> rm.Drop("a") >> rm.Derive(b="0")) == [(0,), (0,), (0,)]


@pytest.mark.parametrize(
    ("given", "declared", "expected"),
    [
        (" 007 ", "integer", 7),
        ("", "integer", None),
        ("1.50", "decimal(9,2)", Decimal("1.50")),
        ("1.234,5", {"type": "decimal(9,1)", "decimal": ",", "thousands": "."}, Decimal("1234.5")),
        ("31/12/2024", {"type": "date", "format": "%d/%m/%Y"}, date(2024, 12, 31)),
        (date(2024, 12, 31), {"type": "text", "format": "%d.%m."}, "31.12."),
        (2.0, "integer", 2),
        (None, "date", None),
    ],
)
def test_cast_converts_a_value_that_arrives_whole(given, declared, expected):
    assert values(rm.Rows(v=[given]) >> rm.Cast(v=declared), "v") == [expected]


@pytest.mark.parametrize(
    ("given", "declared", "reason"),
    [
        (1.5, "integer", "column v: '1.5' is not an integer"),
        ("1.234", "decimal(9,2)", "column v: '1.234' is not a decimal(9,2)"),
        ("2023-02-29", "date", "column v: '2023-02-29' is not a date in ISO form"),
    ],
)
def test_cast_rejects_a_value_that_would_change(given, declared, reason):
    assert reasons(rm.Rows(v=[given]) >> rm.Cast(v=declared)) == [(1, reason)]


def test_cast_gives_a_column_of_nulls_its_type():
    assert types(rm.Rows(v=[None]) >> rm.Cast(v="date")) == {"v": "date"}


def test_a_reject_is_the_row_as_it_came_with_its_reason_file_and_line():
    source = rm.ReadCsv(write("in.csv", "a,b\n1,2\n3,x\n5,6\n"), columns={"a": "text", "b": "text"})
    cast = source >> rm.Cast(a="integer", b="integer")
    assert kept(cast) == [(1, 2), (5, 6)]
    assert table(cast.rejects) == [
        ("a", "b", "reason", "file", "line"),
        ("3", "x", "column b: 'x' is not an integer", "in.csv", 3),
    ]


def test_unread_rejects_fail_the_run_at_the_first():
    cause = failure(rm.Rows(v=["1", "x", "y"]) >> rm.Cast(v="integer"))
    assert cause.startswith("row 2: column v: 'x' is not an integer")


def test_rejects_of_several_expressions_keep_the_order_of_the_rows():
    derived = rm.Rows(n=[1, 0, 2, 1, 0]) >> rm.Derive(n="2 // n", m="4 // (n - 2)")
    assert kept(derived) == [(1, -4)]
    assert values(derived.rejects, "n") == [1, 0, 1, 0]


MIXED = rm.Rows([{"a b": "x", "value": 1, "price": Decimal("1.5"), "ratio": 0.5}])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (DeriveEach("value is null"), (False, False, False, False)),
        (DeriveEach("upper(VALUE)", types="text"), ("X", 1, 1.5, 0.5)),
        (DeriveEach("value * 2", types="number"), ("x", 2, 3, 1)),
        (DeriveEach("-value", types=["integer", "float"]), ("x", -1, 1.5, -0.5)),
        (DeriveEach("-value", types="decimal"), ("x", 1, -1.5, 0.5)),
        (DeriveEach("-value", types="date"), ("x", 1, 1.5, 0.5)),
        (DeriveEach("value + price", columns=["PRICE", "ratio"]), ("x", 1, 3, 2)),
        (DeriveEach("0", types="number", but="price"), ("x", 0, 1.5, 0)),
    ],
    ids=repr,
)
def test_one_expression_replaces_each_chosen_column_in_its_place(step, expected):
    assert table(MIXED >> step) == [("a b", "value", "price", "ratio"), expected]


def test_a_failure_in_any_of_the_columns_rejects_the_row_as_it_came():
    inverted = rm.Rows(a=[1, 2], b=[4, 0]) >> DeriveEach("1 / value")
    assert kept(inverted) == [(1, 0.25)]
    assert body(inverted.rejects >> rm.Select("a", "b")) == [(2, 0)]


def test_a_column_of_nulls_counts_as_text():
    assert body(rm.Rows(a=[None]) >> DeriveEach("coalesce(value, '-')", types="text")) == [("-",)]


def test_a_misspelt_type_to_choose_by_is_refused():
    assert "did you mean 'text'" in refusal(ABC >> DeriveEach("value", types="txet"))
