import csv
import shutil
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest
from feeding import ask, lines, names, once, process, records, status, until
from support import ROOT, SHARED, needs_shared, write

import rowmill as rm

CARDS, CALLS = ROOT / "examples/card_usage", ROOT / "examples/call_campaign"


def codes(path):
    return [(row[0], row[-1]) for row in csv.reader(lines(path))]


def test_card_usage_tells_of_a_customer_at_most_twice_a_week():
    shutil.copytree(CARDS / "data/inbox", "inbox")
    once(CARDS / "feed.py")
    events = [(e["holder"], e["day_total"], e["week_count"]) for e in records("out/events.jsonl")]
    assert events == [("FLEET CARD", 310.4, 1), ("DEPOT CARD", 535.5, 2), ("FLEET CARD", 420, 2)]
    assert lines("out/rejects.csv")[1].endswith("inbox/usage_2026_01.csv,6")


@pytest.mark.parametrize("as_yaml", [False, True])
def test_call_campaign_finds_long_and_dropped_calls(as_yaml):
    shutil.copytree(CALLS / "data/inbox", "inbox")
    if as_yaml:
        rm.save(CALLS / "feed.py", "feed.yaml")
    once("feed.yaml" if as_yaml else CALLS / "feed.py")
    assert {file.name: lines(file) for file in Path("out").glob("*_CDR-*")} == {
        "Threshold1_CDR-01.csv": ['"00101000000001","05.01.2026",1020'],
        "Threshold2_CDR-01.csv": ['"00101000000001","05.01.2026",1920'],
        "DroppedCalls_CDR-02.csv": ['"00101000000002","05.01.2026",5'],
    }
    assert codes("out/CDR_RGN1_20260105103000.csv.rej.csv") == [("2", "4"), ("4", "5"), ("1", "6")]


@needs_shared
def test_call_campaign_rejects_the_lines_that_the_tutorial_reports():
    [file] = (SHARED / "corpus/teda").glob("*.csv")
    write(f"inbox/{file.name}", file.read_bytes())
    crm = write("crm.csv", "imsi,customer_id\n41400000000034,1\n")
    once(CALLS / "feed.py", {"crm": crm, "seconds_1": 100, "seconds_1_file": "long_{group}.csv"})
    assert codes(f"out/{file.name}.rej.csv") == [("4", "3"), ("2", "5"), ("2", "10")]
    assert lines("out/long_01.csv") == ['"41400000000034","05.02.2014",104']
    assert [status("01")["metrics"][name] for name in ("cdrs", "duplicates")] == [9, 2]


def call(rng, day):
    """A voice record. Some repeat, some are late or of no day, and some are a stranger's."""
    imsi, time = (
        f"0001010000000{rng.choice('123')}",
        f"000009{day - rng.choice([0, 0, 0, 1, 5]):02}012620",
    )
    cause, seconds = rng.choice(["10", "29"]), rng.choice([100, 400])
    return f"1,{rng.randrange(40)},,{imsi},,a,{imsi},,,,b,,,{cause},3,{seconds},,,{time},\n"


def deliver_calls():
    rng = Random(1)
    write("crm.csv", "imsi,customer_id\n00101000000010,1\n00101000000020,2\n")
    for day in range(5, 17):
        write(f"inbox/CDR_RGN{day % 4}_{day:02}.csv", "".join(call(rng, day) for _ in range(80)))


def campaign_results():
    outputs = {name: lines(f"out/{name}") for name in names("out")}
    metrics = [status(group)["metrics"] | {"batches": None} for group in ("00", "01", "02")]
    rejects = ask("select step, input, line, reason from rejects order by all")
    return outputs, metrics, rejects, names("inbox"), names("archive"), names("state/profiles/crm")


def test_processes_that_share_the_groups_give_what_one_gives_though_one_is_killed():
    deliver_calls()
    Path("one").mkdir()
    with chdir("one"):
        deliver_calls()
        once(CALLS / "feed.py", {"crm": "crm.csv"})
        expected = campaign_results()
    assert len(expected[0]) == 3 * 3 + 12
    feed = "run", CALLS / "feed.py", "--once", "-pcrm=crm.csv", "--batch-rows=30"
    some, rest = (*feed, "--group=01"), (*feed, "--group=02", "--group=00")
    with process(*some) as steady:
        with process(*rest):
            until(lambda: list(Path("out").glob("*-00.csv")))
        assert any("RGN0" in name for name in names("inbox"))
        with process(*rest) as again:
            assert (steady.wait(90), again.wait(90)) == (0, 0)
    assert campaign_results() == expected
