import pytest
from importers.kettle.set_files import meeting, side, sorting
from kettle_files import step

PAIR = {"id": "String", "v": "String"}
either = pytest.mark.parametrize("known", [True, False])


def merge_join(how, mine="id", theirs="id"):
    keys = {"keys_1": {"key": mine}, "keys_2": {"key": theirs}}
    return step("MergeJoin", join_type=how, step1="a", step2="b", **keys)


def values(rows):
    """The v of each side, with a dash for null."""
    return " ".join("".join(v or "-" for v in row[1::2]) for row in rows[1:])


@either
@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("INNER", "aA cC cD dC dD"),
        ("LEFT OUTER", "aA b- cC cD dC dD"),
        ("RIGHT OUTER", "aA -B cC cD dC dD -E"),
        ("FULL OUTER", "aA -B b- cC cD dC dD -E"),
    ],
)
def test_a_merge_join_matches_nulls_and_keeps_the_order_of_the_keys(known, how, expected):
    left = side("a", PAIR, (None, "a"), "2b", "3c", "3d", known=known)
    right = side("b", PAIR, (None, "A"), "1B", "3C", "3D", "4E", known=known)
    rows = meeting(merge_join(how), right, left)
    assert (rows[0], values(rows)) == (("id", "v", "id_1", "v_1"), expected)


def test_unsorted_rows_miss_their_partners_as_in_kettle_and_the_run_says_so(capsys):
    sides = side("a", PAIR, "2a", "1b", "3c"), side("b", PAIR, "1A", "2B", "3C")
    assert values(meeting(merge_join("FULL OUTER"), *sides)) == "-A aB b- cC"
    assert "this stream is not sorted by the key" in capsys.readouterr().err


@either
def test_keys_compare_as_the_first_stream_was_sorted(known):
    manner = {"ascending": False, "case_sensitive": False}
    left = [*side("x", PAIR, "pa", "Qb", known=known), sorting("id", name="a", **manner)]
    right = [*side("y", PAIR, "PA", "qB", known=known), sorting("id", name="b", **manner)]
    assert values(meeting(merge_join("INNER"), left, right)) == "bB aA"


def test_the_second_key_takes_the_type_of_the_first():
    left = side("a", {"id": "Integer", "v": "String"}, "9a", ("10", "b"))
    right = side("b", {"code": "String", "v": "String"}, ("09", "A"), ("10", "B"))
    assert values(meeting(merge_join("INNER", theirs="code"), left, right)) == "aA bB"


@either
@pytest.mark.parametrize(("how", "expected"), [("INNER", "bCy"), ("FULL OUTER", "a-- -Bx bCy --z")])
def test_several_streams_merge_on_the_key_of_whichever_has_a_row(known, how, expected):
    rows = {"a": ["1a", "3b"], "b": ["2B", "3C"], "c": ["2x", "3y", "4z"]}
    inputs = {"step0": "a", "step1": "b", "step2": "c", "number_input": 3}
    join = step("MultiwayMergeJoin", join_type=how, keys={"key": ["id"] * 3}, **inputs)
    found = meeting(join, *(side(name, PAIR, *lines, known=known) for name, lines in rows.items()))
    assert (found[0][4:], values(found)) == (("id_2", "v_2"), expected)


@either
@pytest.mark.parametrize(
    ("main", "condition", "expected"),
    [
        (None, {"function": "="}, "aA aB bA bB"),
        ("b", {}, "Aa Ab Ba Bb"),
        ("a", {"leftvalue": "id", "function": "<", "rightvalue": "id_1"}, "aB"),
    ],
)
def test_rows_join_each_with_each_from_the_main_step(known, main, condition, expected):
    sides = side("a", PAIR, "1a", "2b", known=known), side("b", PAIR, "1A", "2B", known=known)
    join = step("JoinRows", main=main, cache_size=500, compare={"condition": condition})
    assert values(meeting(join, *sides)) == expected


def test_the_tail_follows_the_head():
    append = step("Append", head_name="b", tail_name="a")
    assert values(meeting(append, side("a", PAIR, "1a"), side("b", PAIR, "2b"))) == "b a"
