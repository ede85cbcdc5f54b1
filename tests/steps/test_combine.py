from decimal import Decimal

import pytest
from steps.outcomes import body, failure, reasons, refusal, table, types, values

import rowmill as rm

LEFT = rm.Rows(k=[2, 1, None, 3, 1], a=["p", "q", "r", "s", "t"])
RIGHT = rm.Rows(k=[1, 4, None, 2, 1], b=["v", "w", "x", "y", "z"])


@rm.function
def is_vowel(letter: str) -> bool:
    return letter in "aeiouy"


def pairs(stream):
    return " ".join(f"{a or '-'}{b or '-'}" for a, b in body(stream >> rm.Select("a", "b")))


def test_union_appends_and_matches_columns_by_name():
    others = [rm.Rows(B=["y"], a=[Decimal("1.5")]), rm.Rows(a=[None], c=[True])]
    assert table(rm.Rows(a=[1], b=["x"]) >> rm.Union(others)) == [
        ("a", "b", "c"),
        (Decimal("1.0"), "x", None),
        (Decimal("1.5"), "y", None),
        (None, None, True),
    ]


def test_union_may_repeat_a_stream():
    source = rm.Generate(3)
    assert values(source >> rm.Union([source, source]), "n") == [1, 2, 3] * 3


def test_union_leaves_out_a_branch_that_is_off():
    off = rm.Rows(n=[9]) >> rm.When("false")
    assert values(off >> rm.Union([rm.Generate(2), off]), "n") == [1, 2]


def test_union_can_merge_branches_back_into_the_order_of_their_source():
    sizes = rm.Rows(n=["1", "20,21", "3", "40", "5"]) >> rm.Switch(long="length(n) > 1")
    merged = sizes >> rm.Union(sizes.long >> rm.Normalize("n"), order="source")
    assert values(merged, "n") == ["1", "20", "21", "3", "40", "5"]


def test_rows_keep_their_lines_through_a_union():
    checked = rm.Rows(n=[1, 0]) >> rm.Union(rm.Rows(n=[0])) >> rm.Validate(zero="n > 0")
    assert reasons(checked) == [(2, "zero"), (1, "zero")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "py qv qz tv tz"),
        ({"how": "left"}, "py qv qz r- s- tv tz"),
        ({"how": "right"}, "qv tv -w -x py qz tz"),
        ({"how": "full"}, "py qv qz r- s- tv tz -w -x"),
        ({"match_nulls": True}, "py qv qz rx tv tz"),
        ({"how": "left", "condition": "b <> 'v' and a <> 'p'"}, "p- qz r- s- tz"),
        ({"how": "full", "condition": "k = 2"}, "py q- r- s- t- -v -w -x -z"),
        ({"condition": "is_vowel(b)"}, "py"),
    ],
)
def test_join_pairs_rows_in_a_fixed_order(options, expected):
    assert pairs(LEFT >> rm.Join(RIGHT, "k", **options)) == expected


def test_a_cross_join_pairs_every_row_with_every_other():
    assert pairs(LEFT >> rm.Limit(2) >> rm.Join(rm.Rows(b=["x", "y"]), how="cross")) == (
        "px py qx qy"
    )


def test_a_condition_alone_can_join():
    assert pairs(LEFT >> rm.Join(RIGHT, condition="k = k_right + 1")) == "pv pz sy"


def test_a_shared_key_is_filled_from_either_side():
    joined = rm.Rows(k=[1]) >> rm.Join(rm.Rows(K=[2]), "k", how="full")
    assert table(joined) == [("k",), (1,), (2,)]


def test_other_columns_of_one_name_get_a_suffix():
    joined = rm.Rows(k=[1], v=["a"]) >> rm.Join(rm.Rows(id=[1], v=["b"]), {"k": "id"}, suffix="2")
    assert table(joined) == [("k", "v", "id", "v2"), (1, "a", 1, "b")]


def test_columns_may_be_named_like_the_tables_of_the_query():
    joined = rm.Rows(l=[1], r=[2]) >> rm.Join(rm.Rows(l=[1], input_1=[3]), "l", condition="r > l")
    assert body(joined) == [(1, 2, 3)]


@pytest.mark.parametrize(("how", "expected"), [("inner", ""), ("left", "p- q- r- s- t-")])
def test_join_with_an_empty_stream(how, expected):
    assert pairs(LEFT >> rm.Join(rm.Rows(k=[], b=[]), "k", how=how)) == expected


def test_a_key_with_no_values_keeps_having_no_type():
    assert types(rm.Rows(k=[None]) >> rm.Join(rm.Rows(k=[None]), "k", how="full")) == {
        "k": "nothing"
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "set a `key` or a `condition`"), ({"key": "k", "how": "cross"}, "has no key")],
)
def test_a_join_must_say_how_rows_pair(options, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.Join(RIGHT, **options)


NOW = rm.Rows(id=[3, 1, None, 5], price=[None, 4, 7, 1], note=["c", "new", "n", "e"])
BEFORE = rm.Rows(id=[1, 2, 3, None], price=[4, 2, 0, 7], note=["a", "b", "c", "n"])


def test_compare_says_what_became_of_each_row():
    assert body(NOW >> rm.Compare(BEFORE, "id")) == [
        (3, None, "c", "changed"),
        (1, 4, "new", "changed"),
        (None, 7, "n", "same"),
        (5, 1, "e", "added"),
        (2, 2, "b", "removed"),
    ]


def test_compare_can_look_at_some_columns_only():
    compared = NOW >> rm.Compare(BEFORE >> rm.Drop("note"), "id", columns="price", into="verdict")
    assert values(compared, "verdict") == ["changed", "same", "same", "added", "removed"]


def test_compare_with_an_empty_stream():
    assert body(rm.Rows(id=[]) >> rm.Compare(rm.Rows(id=[1]), "id")) == [(1, "removed")]


@pytest.mark.parametrize(
    ("now", "before", "where"), [(LEFT, NOW, "this stream"), (NOW, LEFT, "the earlier version")]
)
def test_compare_fails_on_a_key_that_comes_twice(now, before, where):
    now, before = (each >> rm.Derive(k="id" if each is NOW else "k") for each in (now, before))
    cause = failure(now >> rm.Compare(before, "k", columns=[]))
    assert cause == f"row 5: k = '1' comes twice in {where}"


def test_compare_needs_a_key():
    with pytest.raises(rm.CheckError, match="`key` names no column"):
        rm.Compare(BEFORE, [])


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Union(rm.Rows(a=[1]).named("more")), "a in the main input is text but a in more is"),
        (rm.Union(RIGHT, order="source"), "only branches of one stream can go back into its order"),
        (rm.Join(RIGHT, {"a": "k"}), "the key a is text but the other's k is integer"),
        (rm.Join(RIGHT, "a"), "the other stream has no column 'a'"),
        (rm.Join(RIGHT, "k", condition="k + 1"), "a condition must be true or false"),
        (rm.Join(LEFT, "k", suffix=""), "two columns would be named 'a'"),
        (rm.Compare(RIGHT, "k"), "the earlier version lacks 'a'; name the `columns` to compare"),
        (rm.Compare(RIGHT, "a", columns=[]), "the earlier version has no column 'a'"),
        (rm.Compare(rm.Rows(k=[1], a=[1]), "k"), "a is text but the earlier a is integer"),
        (rm.Compare(LEFT, "k", into="a"), "two columns would be named 'a'"),
    ],
)
def test_streams_that_do_not_go_together_are_refused(step, cause):
    assert cause in refusal(LEFT >> step)
