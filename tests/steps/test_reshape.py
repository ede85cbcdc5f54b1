from datetime import date
from decimal import Decimal

import pytest
from steps.outcomes import body, failure, kept, reasons, refusal, table, values

import rowmill as rm


@pytest.mark.parametrize(
    ("given", "options", "expected"),
    [
        (["a,b", None, "", "c,"], {}, ["a", "b", None, "", "c", ""]),
        (["a; b ;"], {"delimiter": ";", "trim": True}, ["a", "b", ""]),
        (["a,,b", ","], {"skip_empty": True}, ["a", "b", None]),
        (["a1b22c"], {"delimiter": r"\d+", "regex": True}, ["a", "b", "c"]),
        ([[1, None], [], None, [3]], {}, [1, None, None, None, 3]),
        ([[[1], [2]], None], {}, [[1], [2], None]),
        (
            [[1, "a", {"b": 2}], [], {"c": 3}, None],
            {},
            ["1", '"a"', '{"b":2}', None, '{"c":3}', None],
        ),
        ([12], {}, ["12"]),
        ([None], {}, [None]),
    ],
)
def test_normalize_makes_a_row_of_each_item(given, options, expected):
    assert values(rm.Rows(v=given) >> rm.Normalize("v", **options), "v") == expected


def test_normalized_rows_keep_their_other_columns_and_their_line():
    items = rm.Rows(v=["1,2", "x,3"], id=[7, 8]) >> rm.Normalize("v") >> rm.Cast(v="integer")
    assert kept(items) == [(1, 7), (2, 7), (3, 8)]
    assert reasons(items) == [(2, "column v: 'x' is not an integer")]


def test_normalize_takes_lists_of_a_fixed_size_but_no_structs():
    source = rm.Rows(n=[1]) >> rm.Derive(pair="array_value(n, 2)", record="{'a': n, 'b': 2}")
    assert values(source >> rm.Normalize("pair"), "pair") == [1, 2]
    assert "column record has no items" in refusal(source >> rm.Normalize("record"))


HANDS = rm.Rows(card=["k", "a", None, "a", "k", None], player=list("qpqqqr"), n=[1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (rm.Denormalize("card", by="player"), [("k,a,k", "q"), ("a", "p"), (None, "r")]),
        (
            rm.Denormalize("card", by="player", distinct=True),
            [("k,a", "q"), ("a", "p"), (None, "r")],
        ),
        (rm.Denormalize("player", "", by=[]), [("qpqqqr",)]),
        (
            rm.Denormalize(["n", "card"], "'"),
            [("k'a'k", "q", "1'3'4'5"), ("a", "p", "2"), (None, "r", "6")],
        ),
    ],
    ids=repr,
)
def test_denormalize_joins_values_in_their_order(step, expected):
    assert body(HANDS >> step) == expected


SALES = rm.Rows(
    item=["nuts", "figs", "nuts", "figs"], month=["mar", "jan", "jan", None], n=[1, 2, 3, 4]
)


def test_pivot_finds_its_columns_in_the_data():
    assert table(SALES >> rm.Pivot("month", "n")) == [
        ("item", "mar", "jan", "null"),
        ("nuts", 1, 3, None),
        ("figs", None, 2, 4),
    ]


@pytest.mark.parametrize(
    ("aggregate", "expected"), [("sum", (1, 5, 4)), ("count", (1, 2, 1)), ("mean", (1.0, 2.5, 4.0))]
)
def test_pivot_can_aggregate_a_cell(aggregate, expected):
    assert body(SALES >> rm.Pivot("month", "n", by=[], aggregate=aggregate)) == [expected]


@pytest.mark.parametrize("keys", [["a", "a"], ["", None]])
def test_a_second_value_for_a_cell_fails_the_run(keys):
    cause = failure(rm.Rows(k=keys, v=[1, 2]) >> rm.Pivot("k", "v"))
    assert cause.startswith("row 2: a second value for k = ")
    assert "set `aggregate`" in cause


def test_pivot_with_known_columns_rejects_other_keys():
    pivot = SALES >> rm.Pivot("month", "n", columns=["jan", "feb", None])
    assert kept(pivot) == [("figs", 2, None, 4), ("nuts", 3, None, None)]
    assert reasons(pivot) == [(1, "month = 'mar' is not among the columns")]


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ([2024, 7], ("2024", "7")),
        ([date(2024, 1, 2), None], ("2024-01-02", "null")),
        (["it's", 'a "b"'], ("it's", 'a "b"')),
        (["v", "k"], ("v", "k")),
        ([1.0, 2.5], ("1", "2.5")),
    ],
)
@pytest.mark.parametrize("known", [False, True])
def test_any_key_can_name_a_column(keys, names, known):
    step = rm.Pivot("k", "v", columns=keys if known else None)
    assert table(rm.Rows(k=keys, v=[1, 2]) >> step) == [names, (1, 2)]


def test_known_columns_match_keys_by_value():
    source = rm.Rows(k=[Decimal("1.50"), Decimal("2.00")], v=[1, 2])
    assert table(source >> rm.Pivot("k", "v", columns=[1.5, 2])) == [("1.5", "2"), (1, 2)]


def test_steps_after_a_pivot_are_checked_once_its_columns_are_known():
    pivot = SALES >> rm.Pivot("month", "n")
    assert values(pivot >> rm.Derive(sum="jan + mar"), "sum") == [4, None]
    rm.check(pivot >> rm.Select("jam"))
    assert failure(pivot >> rm.Select("jam")) == "no column 'jam'; did you mean 'jan'?"


def test_pivot_of_no_rows_has_no_new_columns():
    assert table(SALES >> rm.Limit(0) >> rm.Pivot("month", "n")) == [("item",)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (rm.Generate(2001, {"k": "n"}), "k has more than 2,000 values to make columns of"),
        (rm.Rows(k=["a", "A"], n=[1, 2]), "two columns would be named 'A'"),
    ],
)
def test_pivot_fails_on_keys_that_cannot_be_columns(source, cause):
    assert cause in failure(source >> rm.Pivot("k", "n"))


WIDE = rm.Rows(item=["nuts", "figs"], jan=[3, None], feb=[5, 1])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (
            rm.Unpivot(by="item"),
            [("nuts", "jan", 3), ("nuts", "feb", 5), ("figs", "jan", None), ("figs", "feb", 1)],
        ),
        (
            rm.Unpivot(["feb", "jan"], skip_nulls=True),
            [("nuts", "feb", 5), ("nuts", "jan", 3), ("figs", "feb", 1)],
        ),
        (rm.Unpivot("feb", by=[], key="jan", value="feb"), [("feb", 5), ("feb", 1)]),
    ],
    ids=repr,
)
def test_unpivot_makes_a_row_of_each_cell(step, expected):
    assert body(WIDE >> step) == expected


def test_unpivot_widens_numbers_and_can_turn_every_column():
    source = rm.Rows(a=[1], b=[0.5], c=[None])
    assert body(source >> rm.Unpivot(by=[])) == [("a", 1.0), ("b", 0.5), ("c", None)]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Unpivot(), "set `columns` to those to turn, or `by` to those to keep"),
        (rm.Unpivot(["item", "jan"]), "item is text but jan is integer"),
        (rm.Unpivot(by=["item", "jan", "feb"]), "no column is left to turn"),
        (rm.Unpivot("jan", key="item"), "two columns would be named 'item'"),
        (rm.Pivot("item", "jan", columns=["feb"]), "two columns would be named 'feb'"),
        (rm.Pivot("item", "jan", aggregate="summ"), "no aggregate 'summ'; did you mean 'sum'"),
        (rm.Denormalize("jan", by="jan"), "two columns would be named 'jan'"),
    ],
    ids=repr,
)
def test_a_wrong_step_is_refused(step, cause):
    assert cause in refusal(WIDE >> step)


def test_a_mapping_turns_several_columns_for_each_key():
    rows = rm.Rows(id=[1], name_en=["a"], name_fr=["b"], n_en=[7])
    turned = {"en": ["name_en", "n_en"], "fr": ["name_fr", None]}
    assert table(rows >> rm.Unpivot(turned, value=["name", "n"])) == [
        ("id", "key", "name", "n"),
        *[(1, "en", "a", 7), (1, "fr", "b", None)],
    ]
    assert "one column for each `value`" in refusal(rows >> rm.Unpivot(turned))
