import pytest
from steps.outcomes import body, table, values

import rowmill as rm

WORDS = rm.Rows(word=["a", "a", "A", None, None, "b", "a"], n=[1, 2, 3, 4, 5, 6, 7])


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
def test_a_run_of_rows_goes_on_across_batches(batch_rows):
    numbered = WORDS >> rm.Sequence("turn", by="word", adjacent=True)
    assert values(numbered, "turn", batch_rows) == [1, 2, 1, 1, 2, 1, 1]


@pytest.mark.parametrize(
    ("by", "adjacent", "groups"),
    [
        ("word", True, [("a", 3), ("A", 3), (None, 9), ("b", 6), ("a", 7)]),
        ("word collate nocase", True, [("A", 6), (None, 9), ("b", 6), ("a", 7)]),
        ("WORD COLLATE NOCASE", False, [("a", 13), (None, 9), ("b", 6)]),
        ([], True, [(28,)]),
    ],
)
def test_groups_may_be_adjacent_and_ignore_case(by, adjacent, groups):
    assert body(WORDS >> rm.GroupBy(by, adjacent=adjacent, total="sum(n)")) == groups


def test_no_rows_make_no_adjacent_group():
    assert table(WORDS >> rm.Limit(0) >> rm.GroupBy(adjacent=True, n="count(*)")) == [("n",)]


def test_a_column_of_nulls_is_one_run():
    assert body(rm.Rows(x=[None] * 3) >> rm.GroupBy("x", adjacent=True, n="count(*)")) == [
        (None, 3)
    ]


def test_a_star_is_all_the_other_columns():
    rows = rm.Rows(word=["a", "A", "a"], n=[1, 1, 2])
    assert body(rows >> rm.Unique(["word collate nocase", "*"])) == [("a", 1), ("a", 2)]


def test_a_window_and_a_unique_may_look_only_at_neighbours():
    sized = WORDS >> rm.Window({"size": "count(*)"}, by="word", adjacent=True)
    last = sized >> rm.Unique("word", adjacent=True, last=True) >> rm.Drop("word")
    assert body(last) == [(2, 2), (3, 1), (5, 2), (6, 1), (7, 1)]


def test_each_run_is_sorted_where_it_stands():
    assert values(WORDS >> rm.Sort("n desc", within="word"), "n") == [2, 1, 3, 5, 4, 6, 7]
