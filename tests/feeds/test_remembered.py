import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import pytest
from feeding import ask, drop, once, records, running, status, until, watch

import rowmill as rm
from rowmill.model import memory

DATED = {"id": "text", "n": "integer", "day": "date"}


def totals(by="id", name="totals", **options):
    options = {"time": "day", "bucket": "day", "t": "sum(n)", "c": "count(*)"} | options
    step = rm.Aggregate(by, **{k: v for k, v in options.items() if v}).named(name)
    return watch(columns=DATED) >> step >> rm.WriteJson("out.jsonl")


def day(name, *rows):
    drop(name, *rows, header="id,n,day")


@pytest.mark.parametrize("edit", [{"c": None}, {"t": "SUM( n )"}, {"window": 3}])
def test_a_compatible_edit_carries_on(edit):
    day("a.csv", "a,1,2024-01-01")
    once(totals())
    day("b.csv", "a,2,2024-01-01")
    once(totals(**edit))
    assert records("out.jsonl")[-1]["t"] == 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"by": ["id", "n"]}, "made with the key as id text, not id text, n integer"),
        ({"bucket": "hour"}, "made with the bucket as day in UTC, not hour in UTC"),
        ({"top": "max(n)"}, r"made without max\(n\)"),
        ({"t": "sum(n) filter (where n > 0)"}, "made without sum"),
        ({"t": "sum(n) over last 2"}, "made without a look back over 2 buckets"),
        ({"name": "sums"}, "the feed has no such step now"),
    ],
)
def test_any_other_edit_stops_the_feed_until_the_step_is_reset(edit, message, cli):
    day("a.csv", "a,1,2024-01-01")
    once(totals())
    day("b.csv", "a,2,2024-01-01")
    with pytest.raises(rm.CheckError, match=f"{message}.*rowmill state reset state totals"):
        once(totals(**edit))
    assert cli("state reset state totals").code == 0
    once(totals(**edit))
    assert [each["t"] for each in records("out.jsonl")] == [1, 2]


def test_keyed_state_may_gain_a_field_but_no_field_may_change_its_type():
    def feed(**fields):
        state = dataclass(
            type(
                "State", (), {"__annotations__": {n: type(v) for n, v in fields.items()}, **fields}
            )
        )

        def add(row, own: state):
            own.total += row["n"]
            return row

        return watch() >> rm.PythonKeyed(add, "id")

    for name, fields in {"a.csv": {"total": 0}, "b.csv": {"total": 0, "note": ""}}.items():
        drop(name, "a,2")
        once(feed(**fields))
    assert json.loads(ask("SELECT state FROM python_keyed")[0][0])["total"] == 4
    with pytest.raises(rm.CheckError, match="the field total as int, not str"):
        once(feed(total=""))


def test_one_step_is_reset_while_the_feed_runs(cli):
    with running(
        watch() >> rm.Aggregate(a="sum(n)").named("one") >> rm.Aggregate(b="sum(n)").named("two")
    ) as log:
        drop("a.csv", "a,1")
        until(lambda: ask("FROM one"))
        assert "did you mean 'one'" in cli("state reset state on").err
        assert "see to it now" in cli("state reset state one").err
        until(lambda: any("reset in the group" in line for line in log))
        drop("b.csv", "a,2")
        until(lambda: ask("SELECT b FROM two") == [(3,)])
    assert ask("SELECT a FROM one") == [(2,)]


def size():
    return sum(file.stat().st_size for file in Path("state/groups/main/runs").iterdir())


def test_old_buckets_are_freed_and_a_wider_window_opens_none_again():
    day("a.csv", *(f"{n},1,2024-01-01" for n in range(500)))
    once(totals(window=2))
    assert status()["state"] == {"totals.keys": 500, "totals.buckets": 500}
    full = size()
    day("b.csv", "a,1,2024-01-03")
    once(totals(window=2))
    assert status()["state"] == {"totals.keys": 1, "totals.buckets": 1}
    assert size() < full / 10
    day("c.csv", "7,1,2024-01-01", "7,1,2024-01-02")
    once(totals(window=30))
    assert ask("SELECT id, bucket FROM totals ORDER BY id") == [
        ("7", date(2024, 1, 2)),
        ("a", date(2024, 1, 3)),
    ]
    assert status()["metrics"]["totals.late"] == 1


def test_a_record_far_in_the_future_is_rejected_and_expires_no_other_key():
    day("a.csv", "a,1,2024-01-01", "b,1,2999-01-01")
    assert once(totals(window=2)).rejected == {"totals": 1}
    day("b.csv", "a,2,2024-01-01")
    once(totals(window=2))
    assert [(each["id"], each["t"]) for each in records("out.jsonl")] == [("a", 1), ("a", 3)]


def test_a_duplicate_is_one_only_for_as_long_as_its_key_is_kept(monkeypatch):
    feed, start = (
        watch() >> rm.Deduplicate("id", keep_for="3d") >> rm.WriteJson("out.jsonl"),
        memory.time.time_ns(),
    )
    for days in (0, 2, 4, 6, 20):
        later = start + timedelta(days) // timedelta(microseconds=1) * 1000
        monkeypatch.setattr(memory.time, "time_ns", lambda later=later: later)
        drop(f"{days}.csv", *[f"a,{days}"] * (days < 20))
        once(feed)
    assert [each["n"] for each in records("out.jsonl")] == [0, 4]
    assert (status()["state"], size()) == ({"deduplicate.keys": 0}, 0)


def test_state_of_a_later_format_or_with_a_run_missing_is_refused():
    day("a.csv", "a,1,2024-01-01")
    once(totals())
    next(Path("state/groups/main/runs").iterdir()).unlink()
    with pytest.raises(rm.RunError, match="is damaged"):
        once(totals())
    with closing(sqlite3.connect("state/groups/main/state.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(rm.CheckError, match="has format 2, which needs a later release"):
        once(totals())
