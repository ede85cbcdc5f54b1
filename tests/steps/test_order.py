import pytest
from steps.outcomes import body, failure, reasons, table, values

import rowmill as rm

ITEMS = rm.Rows(id=[1, 2, 3, 4, 5], kind=["b", None, "B", "b", None], n=[2, 1, None, 1, 2])


@pytest.mark.parametrize(
    ("by", "ids"),
    [
        (["kind"], [3, 1, 4, 2, 5]),
        (["kind DESC"], [1, 4, 3, 2, 5]),
        (["kind nulls first"], [2, 5, 3, 1, 4]),
        (["n desc nulls first", "id desc"], [3, 5, 1, 4, 2]),
        (["lower(kind)", "n asc"], [4, 1, 3, 2, 5]),
        (["kind collate nocase"], [1, 3, 4, 2, 5]),
        (["kind  collate nocase  desc  nulls first"], [2, 5, 1, 3, 4]),
        (["id % 2"], [2, 4, 1, 3, 5]),
        (["null"], [1, 2, 3, 4, 5]),
    ],
)
def test_sort_is_stable_and_puts_nulls_last(by, ids):
    assert values(ITEMS >> rm.Sort(by), "id") == ids


def test_sort_takes_a_name_that_ends_like_a_direction():
    assert body(rm.Rows([{"item desc": n} for n in (2, 1)]) >> rm.Sort("item desc")) == [(1,), (2,)]


def test_sort_rejects_a_row_whose_key_fails():
    assert values((ITEMS >> rm.Sort("1 // (n - 1)")).rejects, "id") == [2, 4]


def test_a_sorted_row_still_knows_its_line():
    checked = ITEMS >> rm.Sort("id desc") >> rm.Validate(one="n = 2")
    assert reasons(checked) == [(4, "one"), (3, "one"), (2, "one")]


@pytest.mark.parametrize(
    ("count", "skip", "ids"),
    [(3, 0, [1, 2, 3]), (2, 3, [4, 5]), (0, 0, []), (9, 4, [5]), (1, 9, [])],
)
def test_limit_keeps_a_run_of_rows(count, skip, ids):
    assert values(ITEMS >> rm.Limit(count, skip=skip), "id") == ids


def test_limit_counts_rows_of_which_no_column_is_read():
    assert body(ITEMS >> rm.Limit(3, skip=3) >> rm.GroupBy(n="count(*)")) == [(2,)]


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({}, [1, 2, 3, 4, 5]),
        ({"start": 0, "step": -2}, [0, -2, -4, -6, -8]),
        ({"by": "kind"}, [1, 1, 1, 2, 2]),
        ({"by": ["kind"], "start": -1, "step": 5}, [-1, -1, -1, 4, 4]),
    ],
)
def test_sequence_numbers_rows(options, numbers):
    assert values(ITEMS >> rm.Sequence("seq", **options), "seq") == numbers


def test_sequence_replaces_a_column_in_its_place():
    assert table(rm.Rows(a=["x"], b=[2]) >> rm.Sequence("a")) == [("a", "b"), (1, 2)]


@pytest.mark.parametrize("by", [[], "kind"])
def test_sequence_fails_rather_than_wrap_around(by):
    cause = failure(ITEMS >> rm.Sequence("seq", start=2**63 - 1, by=by))
    assert "the numbers have outgrown an integer" in cause


@pytest.mark.parametrize(
    ("step", "ids", "duplicates"),
    [
        (rm.Unique("kind"), [1, 2, 3], [4, 5]),
        (rm.Unique("kind", last=True), [3, 4, 5], [1, 2]),
        (rm.Unique(["kind", "n"]), [1, 2, 3, 4, 5], []),
    ],
    ids=repr,
)
def test_unique_keeps_one_row_of_each_key(step, ids, duplicates):
    once = ITEMS >> step
    assert (values(once, "id"), values(once.duplicates, "id")) == (ids, duplicates)


def test_unique_compares_whole_rows_by_default():
    source = rm.Rows(a=[1, 1, 1, 1], b=[None, "", None, ""])
    assert body(source >> rm.Unique()) == [(1, None), (1, "")]


@pytest.mark.parametrize(("count", "skip", "ids"), [(2, 0, [4, 5]), (2, 2, [2, 3]), (9, 4, [1])])
def test_limit_may_count_from_the_end(count, skip, ids):
    assert values(ITEMS >> rm.Limit(count, skip=skip, last=True), "id") == ids


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ({"end": 2}, [1, 2, 1, 2, 1]),
        ({"step": -2, "end": -2}, [1, -1, 1, -1, 1]),
        ({"end": 0}, [1, 2, 3, 4, 5]),
    ],
)
def test_a_sequence_starts_again_rather_than_pass_its_end(options, numbers):
    assert values(ITEMS >> rm.Sequence("number", **options), "number") == numbers


def test_sequences_with_one_counter_give_no_number_twice():
    first, second = (rm.Generate(3) >> rm.Sequence("id", counter="ids") for _ in range(2))
    assert sorted(values(first >> rm.Union(second), "id")) == [1, 2, 3, 4, 5, 6]


def test_only_text_has_a_collation():
    assert values(ITEMS >> rm.Sort("id collate nocase desc"), "id") == [5, 4, 3, 2, 1]
