"""Any split into batches, with a crash at any point, gives what one record at a time gives."""

import shutil
from collections import Counter, defaultdict
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from random import Random

import pytest
from feeding import ask, drop, lines, names, once, records, status, watch
from servers.databases import execute

import rowmill as rm
from rowmill.feeds import (
    flow_outlet,
    group,
    inbox,
    recent,
    remembered,
    store,
    throughput,
    written_files,
)
from rowmill.feeds.outlets import Parcel

GROUPS = {"x": ["a", "b"], "y": "*"}
TYPES = {"id": "integer", "key": "text", "at": "timestamp", "n": "integer"}


@dataclass
class Streak:
    length: int = 0


def streak(row, state: Streak):
    if row["n"] == 13:
        raise ValueError("unlucky")
    state.length = state.length + 1 if row["n"] % 2 else 0
    return {"streak": state.length}


def feed():
    source = watch(columns=TYPES, groups=GROUPS, group_by="key")
    limits = rm.Rows(key=list("abcd"), most=[30, 40, 50, 30])
    known = source >> rm.LookupProfile("limits", "key", table=limits, missing="reject")
    totals = (
        known
        >> rm.Deduplicate("id")
        >> rm.PythonKeyed(streak, "key", adds={"streak": "integer"}, time="at", idle="1d")
        >> rm.Aggregate(
            "key", time="at", bucket="day", window=3, t="sum(n)", c="count(*) over last 2"
        )
    )
    events = (
        totals
        >> rm.Trigger(reaches={"t": "most"})
        >> rm.ContactPolicy("key", at_most=2, per="3d", time="at")
        >> rm.Select("event_id", "id", "t", "c", "streak")
    )
    rejects = source.rejects >> rm.Union(known.rejects) >> rm.Select("line", "reason")
    return [
        events >> rm.WriteJson("out/events_{group}.jsonl"),
        events >> rm.WriteDatabase("sqlite:///events.db", "events", create=True),
        totals >> rm.Select("id") >> rm.WriteCsv("out/ids_{group}.csv", roll="40B"),
        rejects >> rm.WriteCsv("out/{input}.{group}.bad", roll="input"),
        totals.late >> rm.Count(too_late=True),
    ]


def generated(seed):
    rng, files = Random(seed), defaultdict(list)
    for number in range(70):
        at = datetime(2024, 1, 1) + timedelta(hours=2 * number - rng.choice([0, 0, 0, 30, 90]))
        again = rng.random() < 0.1
        fields = [
            rng.randrange(70) if again else number,
            rng.choice("aabbccdde"),
            at,
            rng.randrange(30),
        ]
        files[f"{number // 25}.csv"].append([*fields[:3], "?"] if rng.random() < 0.05 else fields)
    return files


def one_at_a_time(files):
    """Each group's events, written with no part of rowmill."""
    events, seen, totals, counts, contacts = (
        defaultdict(list),
        set(),
        Counter(),
        Counter(),
        defaultdict(list),
    )
    streaks, clocks, newest = {}, defaultdict(lambda: datetime.min), Counter()
    for id_, key, at, n in (record for name in sorted(files) for record in files[name]):
        own, most, day = (
            "x" if key in "ab" else "y",
            {"a": 30, "b": 40, "c": 50, "d": 30}.get(key),
            at.toordinal(),
        )
        if n == "?" or most is None or (own, id_) in seen:
            continue
        seen.add((own, id_))
        clocks[own] = max(clocks[own], at)
        if n == 13:
            continue
        length, last = streaks.get(key, (0, clocks[own]))
        length = (length if clocks[own] - last <= timedelta(1) else 0) + 1 if n % 2 else 0
        streaks[key], newest[own] = (length, clocks[own]), max(newest[own], day)
        if newest[own] - day >= 3:
            continue
        totals[key, day] += n
        counts[key, day] += 1
        is_crossing = totals[key, day] - n < most <= totals[key, day]
        if is_crossing and sum(at - each < timedelta(3) for each in contacts[key]) < 2:
            contacts[key].append(at)
            events[own].append(
                (id_, totals[key, day], counts[key, day] + counts[key, day - 1], length)
            )
    return events


def deliver(files):
    for name, fields in files.items():
        drop(name, *(",".join(map(str, each)) for each in fields), header="id,key,at,n")


def results():
    metrics = {name: status(name)["metrics"] for name in GROUPS}
    with closing(store.StateFolder(Path("state"))) as state:
        spans = throughput.series(state.stores().values(), 3600, 2)
        last = {name: recent.written({name: state.store(name)}) for name in GROUPS}
    return {
        "throughput": {fate: sum(each[fate] for each in spans) for fate in throughput.FATES},
        "recent": {
            (name, sink): [row for each in pieces for row in each.rows.to_pylist()]
            for name, own in last.items()
            for sink, pieces in own.items()
        },
        "files": {path.name: path.read_text() for path in Path("out").iterdir()},
        "table": sorted(execute("sqlite:///events.db", "select * from events")),
        "folders": (names("in"), names("done")),
        "counters": {
            g: {n: c for n, c in m.items() if c and n != "batches"} for g, m in metrics.items()
        },
        "ledger": ask('SELECT * EXCLUDE (arrived, profiles) FROM ledger ORDER BY "group", input'),
        "rejects": ask("FROM rejects ORDER BY ALL"),
    }


@pytest.fixture(scope="module", params=range(3))
def reference(request, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("reference")):
        deliver(files := generated(request.param))
        once(feed(), batch_rows=1)
        for name, events in one_at_a_time(files).items():
            assert [tuple(e.values())[1:] for e in records(f"out/events_{name}.jsonl")] == events
        found = results()
    assert len(found["table"]) > 4
    assert all(read == sum(rest) for _, _, _, read, *rest, _, _ in found["ledger"])
    return request.param, files, found


class Crash(BaseException):
    pass


def before(real, crash):
    return lambda *args, **more: crash() or real(*args, **more)


def after(real, crash):
    def crashing(*args, **more):
        result = real(*args, **more)
        crash()
        return result

    return crashing


def torn(real, crash):
    def crashing(parcel, *more):
        if parcel.data:
            real(Parcel(parcel.label, parcel.data[: len(parcel.data) // 2]), *more)
            crash()
        real(parcel, *more)

    return crashing


def at_its_end(real, crash):
    @contextmanager
    def crashing(*args, **more):
        with real(*args, **more):
            yield
            crash()

    return crashing


POINTS = {
    "a run is written": (remembered, "open_run", before),
    "the runs are synced": (remembered.Remembered, "sync", after),
    "the transaction is about to commit": (store.Store, "transaction", at_its_end),
    "it has committed": (remembered.Remembered, "committed", before),
    "old runs are removed": (group.Group, "deliver", before),
    "a file is half written": (written_files, "deliver", torn),
    "a file is written or sealed": (written_files, "deliver", after),
    "the database is about to commit": (flow_outlet._Refusals, "prepare", after),
    "the database has committed": (flow_outlet.FlowOutlet, "deliver", after),
    "the outbox is empty": (inbox.Inbox, "_put_away", before),
    "the file is archived": (shutil, "move", after),
}


@pytest.mark.parametrize("point", POINTS)
def test_crashes_and_batches_change_nothing(reference, point, monkeypatch):
    seed, files, expected = reference
    rng, (owner, name, wrap) = Random(f"{seed} {point}"), POINTS[point]
    deliver(files)
    is_rare = name in ("_put_away", "move")  # These come once for each file.
    for most in (4, 3, 2):
        left = iter(range(0 if is_rare else rng.randrange(most)))

        def crash(left=left):
            if next(left, None) is None:
                raise Crash

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, wrap(getattr(owner, name), crash))
            with pytest.raises(Crash):
                once(feed(), batch_rows=rng.choice([2, 5, 11]))
    once(feed(), batch_rows=rng.choice([3, 17, 1000]))
    assert results() == expected
    for each in GROUPS:
        with closing(store.Store(Path("state/groups", each))) as own:
            runs = [state["runs"].values() for state in remembered.saved_states(own).values()]
        assert names(own.folder / "runs") == sorted(chain.from_iterable(chain(*runs)))


def test_groups_that_are_served_apart_give_the_same(reference):
    _, files, expected = reference
    deliver(files)
    once(feed(), groups=["y"], batch_rows=9)
    assert names("in") == sorted(files)
    assert lines("out/events_x.jsonl") == []
    once(feed(), groups=["x"])
    assert results() == expected


def test_a_group_that_is_behind_catches_up_beside_one_that_is_not(reference, monkeypatch):
    _, files, expected = reference
    deliver(files)
    left = iter(range(3))

    def crash():
        if next(left, None) is None:
            raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(group.Group, "commit", after(group.Group.commit, crash))
        with pytest.raises(Crash):
            once(feed(), groups=["x"], batch_rows=8)
    once(feed(), batch_rows=13)
    assert results() == expected
