"""What the state holds for one key."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from feeding import drop, once, watch

import rowmill as rm
from rowmill.feeds import keys
from rowmill.feeds.store import StateFolder

TYPES = {"id": "integer", "at": "timestamp", "n": "decimal(9,2)"}


def deliver(*lines):
    drop("1.csv", *lines, header="id,at,n")


def held(name, **values):
    with closing(StateFolder(Path("state"))) as state:
        holder = next(each for each in keys.holders(state) if each.name == name)
        return {g: kept.rows.to_pylist() for g, kept in keys.rows_of(state, holder, values)}


@dataclass
class Visits:
    count: int = 0


def visit(row, visits: Visits):
    visits.count += 1
    return {}


@pytest.fixture
def every_kind():
    deliver("7,2026-01-05 09:00,1", "8,2026-01-05 10:00,1", "7,2026-01-07 09:00,1", ",2026-01-07,4")
    once(
        watch(columns=TYPES)
        >> rm.LookupProfile("plans", "id", table=rm.Rows(id=[7, 9], plan=["gold", "tin"]))
        >> rm.Deduplicate(["id", "at"], keep_for="3d")
        >> rm.Aggregate("id", total="sum(n)")
        >> rm.PythonKeyed(visit, "id")
        >> rm.ContactPolicy("id", at_most=5, per="9d", time="at")
        >> rm.Trigger(becomes="total > 1", by="id"),
        batch_rows=1,
    )


def test_a_key_is_found_in_profiles_and_in_every_kind_of_step(every_kind):
    assert held("plans", id="7") == {None: [{"id": 7, "plan": "gold"}]}
    assert held("aggregate", id="007") == {"main": [{"total": 2}]}
    assert held("aggregate", id=None) == {"main": [{"total": 4}]}
    last = held("python_keyed", id="7")["main"][0]
    assert (last["count"], list(last)) == ("2", ["last row", "count"])
    contacts = [each["contact"] for each in held("contact_policy", id="7")["main"]]
    assert contacts == [datetime(2026, 1, 7, 9), datetime(2026, 1, 5, 9)]
    assert [held("trigger", id=each)["main"][0]["holds"] for each in "78"] == [True, False]
    (seen,) = held("deduplicate", id="8", at="2026-01-05 10:00")["main"]
    assert seen["kept_until"] - seen["arrived"] == timedelta(3)

    assert held("plans", id="8") == held("aggregate", id="9") == {}
    assert held("aggregate", id="seven") == {}, "it is not taken for the null key"


def test_examples_are_keys_that_can_be_looked_up(every_kind):
    with closing(StateFolder(Path("state"))) as state:
        found = {each.name: keys.examples(state, each) for each in keys.holders(state)}
    assert found["deduplicate"] == []
    assert found["aggregate"]
    assert all(held("aggregate", **each) for each in found["aggregate"])


def test_each_open_bucket_shows_what_its_last_row_was_given():
    rng, start = Random(1), datetime(2026, 1, 1)
    times = (start + timedelta(hours=5 * n) for n in range(60))
    deliver(*(f"{rng.randrange(3)},{at},{rng.randrange(-999, 9999) / 100}" for at in times))
    functions = ("sum", "count", "min", "max", "mean", "variance", "stddev")
    measures = {f"{f}_{n}": f"{f}(n) over last {n}" for f in functions for n in (1, 3)}
    rows = watch(columns=TYPES) >> rm.Aggregate("id", measures, time="at", bucket="day", window=4)
    given = [row for row in rm.to_arrow(rows).to_pylist() if row["id"] == 1]
    once(rows, batch_rows=4)

    lasts = {row["at"].date(): {name: row[name] for name in measures} for row in given}
    days = [day for day in reversed(lasts) if day >= date(2026, 1, 10)]
    assert len(days) > 2
    assert held("aggregate", id="1") == {"main": [{"day starting": d, **lasts[d]} for d in days]}


def test_a_key_that_two_groups_have_met_is_shown_for_each():
    for name in "ab":
        drop(f"{name}.csv", f"k,{ord(name)}")
    once(watch(groups={"a": "a*", "b": "b*"}) >> rm.Aggregate("id", total="sum(n)"))
    assert held("aggregate", id="k") == {"a": [{"total": 97}], "b": [{"total": 98}]}
