import pytest
from importers.kettle.set_files import forgetting, meeting, named, side, sorting, table, through
from kettle_files import fields, gaps, grid, ktr, rows_of, step

WORDS = grid(
    {"word": "String", "n": "Integer"}, ("b", "1"), ("B", "2"), (None, "3"), ("a", "4"), ("b", "5")
)


def numbers(*steps):
    return [row["n"] for row in through(WORDS, *steps)]


@pytest.mark.parametrize(
    ("manner", "expected"),
    [
        ({}, [3, 2, 4, 1, 5]),
        ({"case_sensitive": None}, [3, 2, 4, 1, 5]),
        ({"case_sensitive": False}, [3, 4, 1, 2, 5]),
        ({"ascending": False}, [1, 5, 4, 2, 3]),
    ],
)
def test_null_sorts_below_all_text(manner, expected):
    assert numbers(sorting("WORD", **manner)) == expected


def test_a_number_of_unknown_type_has_no_case_to_ignore():
    down = sorting("n", ascending=False, case_sensitive=False)
    assert numbers(forgetting(), down) == [5, 4, 3, 2, 1]


def test_unique_rows_of_a_sort_compare_as_it_sorts():
    assert numbers(sorting("word", case_sensitive=False) | {"unique_rows": True}) == [3, 4, 1]


def test_presorted_fields_are_sorted_only_within_their_runs():
    keys = {"name": "word", "presorted": True}, {"name": "n", "ascending": False}
    rows = grid({"word": "String", "n": "Integer"}, *zip("bbab", "1234", strict=True))
    sort = step("SortRows", fields=fields(*keys))
    assert [row["n"] for row in through(rows, sort)] == [2, 1, 3, 4]


def test_a_collator_is_a_gap_only_for_text():
    assert gaps(WORDS, sorting("word", collator_enabled=True))
    assert not gaps(WORDS, sorting("n", collator_enabled=True))


def test_sorted_streams_merge_in_order():
    merge = step("SortedMerge", fields=fields({"name": "n", "ascending": False}))
    sides = side("a", {"n": "Integer"}, "4", "1"), side("b", {"n": "Integer"}, "3", "2")
    assert meeting(merge, *sides)[1:] == [(4,), (3,), (2,), (1,)]


def unique(ignoring_case, **more):
    key = {"name": "word", "case_insensitive": ignoring_case}
    return step("Unique", fields=fields(key), **more)


def test_unique_drops_only_neighbours_and_counts_them():
    assert numbers(unique(False)) == [1, 2, 3, 4, 5]
    counted = table(WORDS, unique(True, count_rows=True, count_field="n"))
    assert counted == [("word", "n", "n_1"), ("b", 1, 2), (None, 3, 1), ("a", 4, 1), ("b", 5, 1)]


@pytest.mark.parametrize("between", [[], [forgetting()]])
def test_whole_rows_are_compared_as_an_earlier_sort_compared_them(between):
    rows = grid({"word": "String", "n": "Integer"}, *zip("bBb", "112", strict=True))
    steps = rows, *between, sorting("word", case_sensitive=False), step("Unique")
    assert table(*steps)[1:] == [("b", 1), ("b", 2)]


def test_a_hash_set_drops_a_repeat_anywhere():
    assert numbers(step("UniqueRowsByHashSet", fields=named("word"))) == [1, 2, 3, 4]


@pytest.mark.parametrize(("redirects", "expected"), [(True, 1), (False, 0)])
def test_duplicates_go_down_the_error_hop_without_the_count(redirects, expected):
    counting = {"count_rows": True, "count_field": "times", "error_description": "again"}
    steps = WORDS, unique(True, reject_duplicate_row=redirects, **counting), step("Dummy")
    path = ktr(*steps, hops=[("grid", "Unique")], errors=[("Unique", "Dummy")])
    error = {"errors": 1, "why": "again", "where": "word", "code": "UNR001"}
    assert rows_of(path, "Dummy") == [{"word": "B", "n": 2, **error}] * expected
