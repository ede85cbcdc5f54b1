from datetime import date, datetime
from decimal import Decimal

import pytest
from steps.outcomes import failure, kept, reasons, refusal, table, values

import rowmill as rm

ORDERS = rm.Rows(item=["tea", "nuts", None, "figs", "nuts"])
either_path = pytest.mark.parametrize("batch_rows", [100, 2], ids=["hashed", "joined"])


def long(**columns):
    """A table with so many more keys that, in batches of two, it is joined and not hashed."""
    others = rm.Generate(10, {"item": "'other ' || n"}) >> rm.Drop("n")
    return rm.Rows(**columns) >> rm.Union(others)


PRICES = long(item=["figs", "nuts", None], price=[2, 4, 0])
REPEATED = long(item=["nuts", "figs", "nuts"], price=[4, 2, 5])


@pytest.mark.parametrize(
    ("prices", "options", "expected"),
    [
        (PRICES, {}, [None, 4, None, 2, 4]),
        (PRICES, {"missing": "drop"}, [4, 2, 4]),
        (PRICES, {"match_nulls": True}, [None, 4, 0, 2, 4]),
        (REPEATED, {"match": "first"}, [None, 4, None, 2, 4]),
        (REPEATED, {"match": "last"}, [None, 5, None, 2, 5]),
        (REPEATED, {"match": "all"}, [None, 4, 5, None, 2, 4, 5]),
        (REPEATED, {"match": "all", "missing": "drop"}, [4, 5, 2, 4, 5]),
        (PRICES >> rm.Limit(0), {}, [None] * 5),
    ],
)
@either_path
def test_rows_take_their_matches_and_keep_their_order(prices, options, expected, batch_rows):
    assert values(ORDERS >> rm.Lookup(prices, "item", **options), "price", batch_rows) == expected


@pytest.mark.parametrize("match", ["unique", "all"])
def test_a_miss_can_be_rejected(match):
    found = ORDERS >> rm.Lookup(PRICES, "item", missing="reject", match=match)
    assert kept(found) == [("nuts", 4), ("figs", 2), ("nuts", 4)]
    assert table(found.rejects) == [
        ("item", "reason", "file", "line"),
        ("tea", "no match for item = 'tea'", None, 1),
        (None, "no match for item = null", None, 3),
    ]
    assert failure(found).startswith("row 1: no match for item = 'tea'")


@either_path
def test_a_match_whose_columns_are_null_is_no_miss(batch_rows):
    found = ORDERS >> rm.Lookup(long(item=["tea"], price=[None]), "item", missing="drop")
    assert values(found, "item", batch_rows) == ["tea"]


def test_a_key_that_the_table_has_twice_fails_the_run():
    cause = failure(ORDERS >> rm.Lookup(REPEATED, "item"))
    assert cause.startswith("row 3: the table has item = 'nuts' again")
    assert "set `match` to first, last or all" in cause


def test_null_keys_that_match_nothing_may_repeat():
    prices = rm.Rows(item=[None, None, "tea"], price=[1, 2, 3])
    assert values(ORDERS >> rm.Lookup(prices, "item", missing="drop"), "price") == [3]


@pytest.mark.parametrize(
    ("take", "expected"),
    [
        (None, [("item", "a", "b"), ("tea", 1, 2)]),
        ("b", [("item", "b"), ("tea", 2)]),
        ([], [("item",), ("tea",)]),
        ({"B": "x", "item": "theirs"}, [("item", "x", "theirs"), ("tea", 2, "tea")]),
    ],
)
@either_path
def test_take_chooses_and_names_the_new_columns(take, expected, batch_rows):
    listed = long(item=["tea"], a=[1], b=[2])
    found = ORDERS >> rm.Lookup(listed, "item", take=take, missing="drop")
    assert table(found, batch_rows) == expected


@pytest.mark.parametrize("match", ["unique", "all"])
@pytest.mark.parametrize(
    ("mine", "theirs", "matches"),
    [
        (1, 1.0, True),
        (2, Decimal("1.5"), False),
        (Decimal("1.50"), Decimal("1.5"), True),
        (-0.0, 0.0, True),
        (float("nan"), float("nan"), True),
        (date(2024, 1, 2), datetime(2024, 1, 2), True),
        (True, True, True),
        ([1, 2], [1, 2], True),
        ("a", "A", False),
        ("", None, False),
        (None, 1, False),
        (None, None, False),
    ],
)
def test_keys_match_by_value_whether_hashed_or_joined(mine, theirs, matches, match):
    lookup = rm.Lookup(rm.Rows(k=[theirs], v=[1]), "k", match=match, missing="drop")
    assert len(rm.to_arrow(rm.Rows(k=[mine]) >> lookup)) == matches


@pytest.mark.parametrize(
    ("match_nulls", "expected"), [(False, [12, None, None, 1]), (True, [12, None, 5, 1])]
)
@either_path
def test_several_keys_must_all_match(match_nulls, expected, batch_rows):
    grid = rm.Generate(12, {"x": "n % 3", "y": "nullif(n % 4, 1 + (n <> 5)::int * 9)"})
    points = rm.Rows(x=[0, 0, 2, 1], y=[0, 7, None, 1])
    found = points >> rm.Lookup(grid, ["x", "y"], match_nulls=match_nulls)
    assert values(found, "n", batch_rows) == expected


def test_enums_match_by_their_text():
    sizes = rm.Rows(size=["s", "m"], n=[1, 2]) >> rm.Derive(size="size::enum('m', 's')")
    assert values(sizes >> rm.Drop("n") >> rm.Lookup(sizes, "size"), "n") == [1, 2]


def test_a_key_may_be_an_expression_and_reject_its_row():
    squares = rm.Generate(12, {"square": "n * n"})
    found = rm.Rows(code=["3", "x", "12"]) >> rm.Lookup(squares, {"code::integer": "n"})
    assert kept(found) == [("3", 9), ("12", 144)]
    assert reasons(found) == [(2, "cannot compute code::integer for code = 'x'")]


@either_path
def test_a_stream_can_look_rows_up_in_itself(batch_rows):
    staff = rm.Generate(12, {"boss": "n // 2"})
    found = staff >> rm.Lookup(staff, {"boss": "n"}, take={"boss": "top"})
    assert values(found, "top", batch_rows) == [None, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3]


def test_with_no_key_every_row_takes_the_only_one():
    assert values(ORDERS >> rm.Lookup(rm.Rows(rate=[2]), []), "rate") == [2] * 5


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Lookup(PRICES, "item", take="prise"), "the table has no column 'prise'; did you mean"),
        (rm.Lookup(PRICES, {"item": "itme"}), "has no column 'itme'; did you mean 'item'?"),
        (rm.Lookup(rm.Rows([{"1 + 1": 2}]), "1 + 1"), "no column '1 + 1'"),
        (rm.Lookup(PRICES, "item", take="item"), "the rows have a column 'item' already"),
        (rm.Lookup(rm.Rows(item=[7]), "item"), "the key item is text but the other's item is"),
    ],
)
def test_a_wrong_lookup_is_refused(step, cause):
    assert cause in refusal(ORDERS >> step)


def test_a_default_is_for_no_match_and_not_for_a_null():
    prices = rm.Rows(item=["nuts", "tea"], price=[4, None])
    lookup = rm.Lookup(prices, "item", defaults={"PRICE": "'-' || length(item)"})
    assert values(rm.Rows(item=["nuts", "tea", "figs"]) >> lookup, "price") == [4, None, -4]


def test_a_name_that_the_rows_have_takes_the_suffix_and_keeps_its_default():
    lookup = rm.Lookup(rm.Rows(id=[1], v=["a"]), "id", suffix="_{n}", defaults={"v": "v_1"})
    assert values(rm.Rows(id=[1, 2], v=["", ""], v_1=["x", "y"]) >> lookup, "v_2") == ["a", "y"]


@pytest.mark.parametrize("again", [(1, "a"), (None, "b")])
def test_a_key_of_several_columns_counts_as_repeated_only_as_a_whole(again):
    keys = [(1, "a"), (1, "b"), (None, "b"), (2, "a")]

    def found(keys, **options):
        listed = rm.Rows([{"x": x, "y": y, "n": n} for n, (x, y) in enumerate(keys)])
        lookup = rm.Lookup(listed, ["x", "y"], match_nulls=True, **options)
        return rm.Rows(x=[2, None, 1], y=["a", "b", "a"]) >> lookup

    assert values(found(keys), "n") == [3, 2, 0]
    assert values(found([again, *keys], match="last"), "n") == [4, 3, 1]
    assert failure(found([*keys, again])).startswith("row 5: the table has x = ")
