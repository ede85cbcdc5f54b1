from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest
from support import column, rows, with_rejects, write

import rowmill as rm

sizes = pytest.mark.parametrize("batch_rows", [1, 3, 100])


def at(*days):
    return [datetime(2024, 1, 1) + timedelta(days=day) for day in days]


def test_a_level_fires_each_time_that_it_is_crossed():
    totals = rm.Rows(x=[60, 40, 5, -30, 50]) >> rm.Aggregate(t="sum(x)", top="max(x)")
    assert column(totals >> rm.Trigger(reaches={"t": 100}), "t") == [100, 125]
    assert column(totals >> rm.Trigger(falls_below={"t": 100}), "t") == [75]
    assert column(totals >> rm.Trigger("x < 45", reaches={"t": 100}), "t") == [100]
    assert column(totals >> rm.Trigger(reaches={"top": 10}), "x") == [60]
    assert column((totals >> rm.Trigger(reaches={"t": "null"})).otherwise, "x") == [
        60,
        40,
        5,
        -30,
        50,
    ]


@sizes
def test_a_condition_fires_when_it_turns_true_for_a_key(batch_rows):
    given = rm.Rows(id=list("aababaa"), x=[9, 9, 9, 1, 9, None, 9], n=list(range(7)))
    events = given >> rm.Trigger(becomes="x > 5", by="id")
    assert column(events, "n", batch_rows=batch_rows) == [0, 2, 6]


def test_ids_follow_from_the_step_and_the_place_in_the_input():
    def ids(folder, name, **options):
        words = rm.ReadCsv(write(f"{folder}/a.csv", "w\nx y\nx y\n")) >> rm.Normalize("w", " ")
        return column(words >> rm.Trigger("true").named(name), "event_id", **options)

    first = ids("here", "one")
    assert len(set(first)) == 4
    assert ids("there", "one", batch_rows=1) == first
    assert not set(ids("here", "two")) & set(first)


@sizes
def test_a_contact_policy_counts_only_the_rows_that_passed(batch_rows):
    given = rm.Rows(id=[1, 1, 2, 1, 1, 1, 1], at=at(0, 1, 1, 2, 7, 7.5, 8), n=list(range(7)))
    policy = given >> rm.ContactPolicy("id", at_most=2, per="7d", time="at")
    assert column(policy, "n", batch_rows=batch_rows) == [0, 1, 2, 4, 6]
    assert column(policy.suppressed, "n", batch_rows=batch_rows) == [3, 5]


def test_a_late_row_cannot_slip_past_a_contact_policy():
    policy = rm.Rows(id=[1, 1], at=at(5, 3)) >> rm.ContactPolicy("id", per="7d", time="at")
    assert len(rows(policy)) == 1


@sizes
def test_duplicates_are_found_across_batches(batch_rows):
    given = rm.Rows(a=["x", None, "", "x", None, "y"], b=[1, 1, 1, 1, 1, 1], n=list(range(6)))
    assert column(given >> rm.Deduplicate(["a", "b"]), "n", batch_rows=batch_rows) == [0, 1, 2, 5]
    _, bad = with_rejects(given >> rm.Deduplicate("a", reject=True))
    assert [(row["line"], row["reason"]) for row in bad] == [
        (4, "it is a duplicate"),
        (5, "it is a duplicate"),
    ]


def test_a_flow_prints_its_counters(capsys):
    rm.run(rm.Rows(x=[1, 5, None]) >> rm.Count(every=True, large="x > 2"))
    assert capsys.readouterr().err == "count: every 3, large 1\n"


@dataclass
class Basket:
    items: list[str] = field(default_factory=list)


def collect(row, basket: Basket):
    basket.items.append(row["item"])
    if row["item"] == "bad":
        raise ValueError("no such item")
    if row["item"] == "odd":
        basket.items.append(7)
    return {"basket": "+".join(map(str, basket.items))}


@sizes
def test_keyed_state_is_undone_by_a_failure_and_forgotten_when_idle(batch_rows):
    given = rm.Rows(
        id=[1, 2, 1, 1, 1, 2, 1],
        item=["a", "b", "bad", "odd", "c", "d", "e"],
        at=at(0, 0, 1, 1, 2, 4, 5),
    )
    step = rm.PythonKeyed(collect, "id", adds={"basket": "text"}, time="at", idle="3d")
    assert column((given >> step).rejects, "item", batch_rows=batch_rows) == ["bad", "odd"]
    kept, bad = with_rejects(given >> step)
    assert [row["basket"] for row in kept] == ["a", "b", "a+c", "d", "a+c+e"]
    assert "Expected `str`, got `int`" in bad[1]["reason"]


@dataclass
class Needy:
    count: int


def needy(row, state: Needy):
    pass


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda: rm.PythonKeyed(lambda row, state: row, "x"), "annotated with a dataclass"),
        (lambda: rm.PythonKeyed(needy, "x"), "Needy cannot be the state"),
        (lambda: rm.Trigger(), "give `condition`"),
        (lambda: rm.Trigger(reaches={"x": 1}), "no column x_before"),
        (lambda: rm.Count(read="true"), "every feed counts read itself"),
    ],
)
def test_a_step_that_is_wrong_says_why(step, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.check(rm.Rows(x=[1]) >> step())


@dataclass
class Loose:
    calls: int = 0
    extra: dict = field(default_factory=dict)


@sizes
def test_keyed_state_is_undone_if_a_value_does_not_fit_or_it_would_not_come_back(batch_rows):
    def tally(row, state: Loose):
        state.calls += 1
        state.extra |= {1: 2} if row["x"] == "keys" else {}
        return {"calls": "many" if row["x"] == "text" else state.calls}

    given = rm.Rows(id=[1] * 4, x=["ok", "text", "keys", "ok"])
    counted = given >> rm.PythonKeyed(tally, "id", adds={"calls": "integer"})
    kept, bad = with_rejects(counted, batch_rows=batch_rows)
    assert [row["calls"] for row in kept] == [1, 2]
    assert ["not an integer" in bad[0]["reason"], "come back" in bad[1]["reason"]] == [True, True]
