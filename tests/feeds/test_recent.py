"""What a feed keeps for those who watch it: its throughput, its last rows, and its last rejects."""

from contextlib import closing
from pathlib import Path

import pytest
from feeding import drop, once, watch

import rowmill as rm
from rowmill.feeds import carrying, recent, throughput
from rowmill.feeds.store import StateFolder

NOON = 1_800_014_400


@pytest.fixture
def state():
    with closing(StateFolder(Path("state"))) as folder:
        yield folder


@pytest.fixture
def set_clock(monkeypatch):
    def to(seconds):
        for module in (carrying, throughput):
            monkeypatch.setattr(module, "clock", lambda: seconds * 1_000_000)

    return to


def column(pieces, name):
    return [value for each in pieces for value in each.rows[name].to_pylist()]


def test_throughput_adds_up_groups_and_batches_by_span(state, set_clock):
    feed = watch(groups=2, group_by="id") >> rm.Filter("n > 0") >> rm.WriteCsv("{group}.csv")
    set_clock(NOON + 5)
    drop("1.csv", "a,1", "b,2", "c,0", "d,?", "e,5")
    once(feed, batch_rows=2)
    set_clock(NOON + 125)
    drop("2.csv", "a,1")
    once(feed)

    assert throughput.series(state.stores().values(), 60, 3) == [
        {"start": NOON, "passed": 3, "filtered": 1, "rejected": 1},
        {"start": NOON + 60, "passed": 0, "filtered": 0, "rejected": 0},
        {"start": NOON + 120, "passed": 1, "filtered": 0, "rejected": 0},
    ]
    assert throughput.series(state.stores().values(), 1800, 48)[-1]["passed"] == 4


def test_old_spans_are_dropped_and_the_fine_ones_first(state, set_clock):
    for days, spans in [(0, 2), (1, 3), (40, 2)]:
        set_clock(NOON + days * 86_400)
        drop(f"{days}.csv", "a,1")
        once(watch() >> rm.WriteCsv("out.csv"))
        assert state.store("main").value("SELECT count(*) FROM throughput") == spans


@pytest.mark.parametrize("batch_rows", [7, 1000])
def test_the_last_rows_of_a_sink_are_kept_and_no_more(state, batch_rows):
    source = watch()
    drop("1.csv", *(f"k,{n}" for n in range(130)), "k,?")
    feed = [source >> rm.WriteJson("all.jsonl"), source.rejects >> rm.WriteCsv("bad.csv")]
    once(feed, batch_rows=batch_rows)

    ((sink, pieces),) = recent.written(state.stores()).items()
    assert (sink, pieces[0].rows.column_names) == ("write_json", ["id", "n"])
    assert column(pieces, "n") == list(range(129, 79, -1))
    assert state.store("main").value("SELECT count(*) FROM recent") <= 50 // batch_rows + 2


def test_of_large_rows_fewer_are_kept(state):
    drop("1.csv", *(f"{'x' * 30_000},{n}" for n in range(5)))
    once(watch() >> rm.WriteCsv("out.csv"))
    assert column(recent.written(state.stores())["write_csv"], "n") == [4, 3]


def test_rows_from_before_an_edit_of_the_sink_are_not_shown(state):
    drop("1.csv", "a,1")
    source = watch()
    once([source >> rm.WriteJson("out.jsonl"), source >> rm.WriteCsv("out.csv")])
    drop("2.csv", "b,2")
    once(watch() >> rm.Select("id") >> rm.WriteJson("out.jsonl"))
    found = recent.written(state.stores())
    assert {n: column(pieces, "id") for n, pieces in found.items()} == {"write_json": ["b"]}


def test_the_last_rejects_come_newest_first_and_by_step(state):
    drop("1.csv", "a,-1", *(f"b,x{n}" for n in range(60)))
    once(watch() >> rm.Validate({"negative": "n > 0"}) >> rm.WriteCsv("out.csv"), batch_rows=9)
    assert column(recent.rejected(state.stores()), "line") == list(range(62, 12, -1))
    assert column(recent.rejected(state.stores(), "validate"), "record") == ['{"id":"a","n":-1}']
