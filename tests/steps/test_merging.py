import random
from itertools import groupby, product

import pytest
from steps.outcomes import body, refusal, table

import rowmill as rm
from rowmill.steps.merging import MergeJoin


def walked(left, right, singly=False):
    """The places of each pair, by the plain way of merging."""
    ones, twos = (
        [list(run) for _, run in groupby(enumerate(keys), lambda row: row if singly else row[1])]
        for keys in (left, right)
    )
    while ones or twos:
        least = min(side[0][0][1] for side in (ones, twos) if side)
        runs = [s.pop(0) if s and s[0][0][1] == least else [(None, None)] for s in (ones, twos)]
        yield from ((one[0], two[0]) for one, two in product(*runs))


def stream(keys, name):
    return rm.Rows([{"key": k, name: n} for n, k in enumerate(keys)], columns=columns(name))


def columns(name):
    return {"key": "integer", name: "integer"}


@pytest.mark.parametrize("seed", range(12))
def test_streams_in_any_order_pair_as_a_plain_merge_pairs_them(seed):
    draw = random.Random(seed)
    left, right = (draw.choices(range(5), k=draw.choice([0, 6, 9, 9])) for _ in "lr")
    left, right = (sorted(left), sorted(right)) if seed % 3 == 0 else (left, right)
    joined = stream(left, "a") >> MergeJoin(stream(right, "b"), "key", how="full")
    assert body(joined >> rm.Select("a", "b")) == list(walked(left, right))

    compare = rm.Compare(stream(right, "b"), "key", columns=[], take={"b": "b"}, merge=True)
    compared = stream(left, "a") >> compare >> rm.Select("a", "b")
    assert body(compared) == list(walked(left, right, singly=True))


def test_keys_may_be_expressions_and_go_as_in_a_sort():
    other = rm.Rows(code=[None, " B", " a"], n=[0, 1, 2])
    join = MergeJoin(other, "id collate nocase desc nulls first", other_key="trim(code)")
    assert table(rm.Rows(id=[None, "b", "A"], n=[7, 8, 9]) >> join) == [
        ("id", "n", "code", "n_1"),
        *[(None, 7, None, 0), ("b", 8, " B", 1), ("A", 9, " a", 2)],
    ]


def test_sorted_streams_give_no_warning(capsys):
    body(rm.Generate(5) >> MergeJoin(rm.Generate(3), "n"))
    assert capsys.readouterr().err == ""


def test_keys_of_different_types_are_refused():
    assert "is integer but" in refusal(rm.Generate(1) >> MergeJoin(rm.Rows(n=["1"]), "n"))


def test_both_keys_must_be_as_long():
    with pytest.raises(rm.CheckError, match="as long as each other"):
        MergeJoin(rm.Generate(1), "n", other_key=["a", "b"])
