import gzip
import os
import shutil
import time
from collections import Counter
from hashlib import md5
from pathlib import Path

import pytest
from feeding import Heard, ask, drop, lines, names, once, records, running, status, until, watch
from support import rows, write

import rowmill as rm
from rowmill.feeds import file_reading, group


def copying(**options):
    return watch(**options) >> rm.WriteJson("out.jsonl")


def ids():
    return [each["id"] for each in records("out.jsonl")]


def outcomes():
    return ask("SELECT input, outcome, read FROM ledger ORDER BY input, outcome")


def test_only_matching_finished_names_are_read_and_small_files_share_a_batch():
    for name in ("b.csv", "a.csv", "notes.txt", "c.csv.part", "~$a.csv"):
        drop(name, f"{name},1")
    write("in/.hidden.csv", "id,n\nhidden,1\n")
    once(copying())
    assert ids() == ["a.csv", "b.csv"]
    assert names("done") == ["a.csv", "b.csv"]
    assert status()["metrics"]["batches"] == 1


def test_files_are_ordered_by_part_of_their_names_or_by_time():
    for name, moment in {"x_2.csv": 10, "y_1.csv": 30, "z_3.csv": 20}.items():
        os.utime(drop(name, f"{name[0]},1"), (moment, moment))
    assert [row["id"] for row in rows(watch(order_key=r"_(\d)"))] == ["y", "x", "z"]
    assert [row["id"] for row in rows(watch(order="time"))] == ["x", "z", "y"]
    assert not Path("state").exists()


def test_a_file_with_an_old_time_is_read_after_newer_ones_have_been():
    drop("b.csv", "new,1")
    once(copying(order="time"))
    os.utime(drop("a.csv", "old,1"), (0, 0))
    once(copying(order="time"))
    assert ids() == ["new", "old"]


def test_a_file_that_is_still_growing_is_waited_for_and_holds_up_the_next():
    with running(copying(settle=1.5)), Path("in/a.csv").open("w", buffering=1) as file:
        file.write("id,n\n")
        drop("b.csv", "last,1")
        for number in range(20):
            file.write(f"{number},1\n")
            time.sleep(0.1)
        until(lambda: len(names("done")) == 2)
    assert ids() == [*map(str, range(20)), "last"]


def test_with_markers_a_file_waits_for_its_own():
    for name in "abc":
        drop(f"{name}.csv", f"{name},1")
    write("in/a.csv.done", "")
    write("in/c.done", "")
    once(copying(path="in/*", marker=".done", settle=999), reporter=(heard := Heard()))
    assert (ids(), names("in")) == (["a", "c"], ["b.csv"])
    assert heard.lines.count("warning watch: 1 file left, with no .done") == 1


def test_a_name_that_comes_again_is_a_duplicate_until_it_is_forced_or_forgotten(cli):
    for value in ("first", "second"):
        drop("a.csv", f"{value},1")
        once(copying())
    assert (ids(), names("done/duplicates")) == (["first"], ["a.csv"])
    write("fixed/a.csv", "id,n\nthird,1")
    assert cli("state force state fixed/a.csv").code == 0
    once(copying())
    drop("a.csv", "fourth,1")
    once(copying())
    drop("a.csv", "fifth,1")
    once(copying(repeats=0))
    assert ids() == ["first", "third", "fifth"]
    assert names("done") == ["a.2.csv", "a.3.csv", "a.csv"]
    assert status()["metrics"]["files.duplicate"] == 2


def test_a_name_that_recurs_gives_events_of_its_own():
    for value in (1, 22):
        drop("a.csv", f"a,{value}")
        once(watch(repeats=0) >> rm.Trigger("true") >> rm.WriteJson("out.jsonl"))
    assert len({each["event_id"] for each in records("out.jsonl")}) == 2


GOOD = "id,n\n" + "a,1\n" * 300


@pytest.mark.parametrize("held", [0, 1 << 20])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", GOOD.encode() + b"caf\xe9,1\n", "line 302: the text is not utf-8"),
        ("a.csv", GOOD + '"open,1\n', "line 302: a field opens with"),
        ("a.csv", "id,m\na,1\n", "has no column 'n'"),
        ("a.csv.gz", gzip.compress(GOOD.encode(), mtime=0)[:-6], "not a whole gzip file"),
        ("a.csv", GOOD + "a,x\n" * 4, "4 of 304 records cannot be read, which is over 1%"),
    ],
)
def test_a_bad_file_is_set_aside_whole_and_changes_no_state(
    name, content, cause, held, monkeypatch
):
    monkeypatch.setattr(file_reading, "_MOST_HELD", held)
    write(f"in/{name}", content)
    write("in/b.csv", GOOD + "a,x\n")
    totals = watch("in/*").max_rejects("1%") >> rm.Aggregate(total="sum(n)")
    once(totals >> rm.WriteJson("out.jsonl"), batch_rows=50)
    assert records("out.jsonl")[-1]["total"] == 300
    assert (names("done/failed"), outcomes()) == (
        [name],
        [(name, "failed", 0), ("b.csv", "read", 301)],
    )
    assert cause in ask("SELECT max(note) FROM ledger")[0][0]


def test_a_file_that_failed_may_come_again_under_its_name():
    for header in ("wrong", "n;id"):
        drop("a.csv", "1;a", header=header)
        once(copying())
    assert ids() == ["a"]


def test_a_file_that_changes_when_partly_read_is_set_aside(monkeypatch):
    drop("a.csv", "a,1", "b,1", "c,1")
    with monkeypatch.context() as patch:
        patch.setattr(group.Group, "deliver", lambda self: self.totals["read"] and 1 / 0)
        with pytest.raises(ZeroDivisionError):
            once(copying(), batch_rows=1)
    drop("a.csv", "x,1")
    once(copying())
    assert (ids(), names("done/failed")) == (["a"], ["a.csv"])
    assert ask("SELECT note FROM ledger") == [("it changed after it had been read up to line 2",)]


def test_the_ledger_accounts_for_every_record_once():
    drop("a.csv", "a b c,1", "d,2", "e,x", "f,0", "a,1")
    drop("empty.csv", header="")
    words = (
        watch() >> rm.Normalize("id", " ") >> rm.Derive(inverse="1 // n") >> rm.Deduplicate("id")
    )
    once(
        [
            words >> rm.Filter("n = 1") >> rm.WriteCsv("a.out"),
            words.duplicates >> rm.WriteCsv("b.out"),
        ]
    )
    counts = ask("SELECT input, read, passed, filtered, rejected FROM ledger ORDER BY input")
    assert counts == [("a.csv", 5, 1, 2, 2), ("empty.csv", 0, 0, 0, 0)]


@pytest.mark.parametrize(
    ("name", "text", "options", "bad"),
    [
        ("a.csv", "\ufeffN;ID;more\r\n1;007;\r\nx;b;\r\n", {}, "x;b;"),
        ("a.csv", "b\n007,1\n", {"header": False}, "b"),
        ("a.jsonl", '{"id": "007", "N": 1, "more": 2}\n\n[1]\n', {}, "[1]"),
        ("a.txt", "007 1\nb   x\n", {"widths": {"id": 4, "n": 1}}, "b   x"),
        (
            "a.csv",
            'h\n007,1\n"b\nc"\n',
            {"parse": lambda f: {"id": f[0], "n": int(f[1])}},
            '"b\nc"',
        ),
        ("a.jsonl", '["007", 1]\n{\n', {"parse": lambda f: {"id": f[0], "n": f[1]}}, "{"),
    ],
)
def test_each_format_gives_records_and_rejects_as_they_were_written(name, text, options, bad):
    write(f"in/{name}", text)
    source = watch(f"in/*{Path(name).suffix}", **options)
    once([source >> rm.WriteJson("out.jsonl"), source.rejects >> rm.WriteJson("bad.jsonl")])
    assert records("out.jsonl") == [{"id": "007", "n": 1}]
    assert [(each["record"], each["file"]) for each in records("bad.jsonl")] == [
        (bad, f"in/{name}")
    ]


def test_a_definition_of_the_project_gives_the_format():
    write(
        "rowmill.yaml",
        "rowmill: 1\nfiles:\n  sales: {path: s.csv, header: false, columns: {id: text}}",
    )
    drop("a.csv", "007", header="")
    once(
        rm.Watch("in", definition="sales", input_column="from", settle=0) >> rm.WriteCsv("out.csv")
    )
    assert lines("out.csv") == ["id,from", "007,a.csv"]


def test_groups_by_name_or_hash_have_state_of_their_own():
    for name in ("n1.csv", "n2.csv", "s1.csv", "west.csv"):
        drop(name, "a,1")
    totals = rm.Aggregate(t="sum(n)")
    once(watch(groups={"north": "n*", "south": "s*"}) >> totals)
    assert ask('SELECT "group", t FROM aggregate') == [("north", 2), ("south", 1)]
    assert names("done/failed") == ["west.csv"]

    drop("all.csv", *(f"{n},1" for n in range(90)))
    once(watch(groups=3, group_by="id", state="hashed") >> totals)
    hashes = Counter(str(int(md5(str(n).encode()).hexdigest()[:8], 16) % 3) for n in range(90))
    assert dict(ask('SELECT "group", t FROM aggregate', "hashed")) == hashes
    with pytest.raises(rm.CheckError, match="divided into other groups"):
        once(watch(groups=4, group_by="id", state="hashed") >> totals)


def test_a_second_process_is_refused_only_on_the_same_group():
    feed = watch(groups={"a": "a*", "b": "*"}) >> rm.WriteJson("{group}.jsonl")
    with running(feed, groups=["a"]):
        drop("b.csv", "b,1")
        once(feed, groups=["b"])
        with pytest.raises(rm.RunError, match="another process is serving the group a"):
            once(feed)
        assert (status("a")["running"], status("b")["running"]) == (True, False)
    assert len(records("b.jsonl")) == 1


def test_a_job_runs_a_feed_once():
    drop("a.csv", "a,1")
    summary = rm.run(rm.tasks.Run(copying(), counts={"taken": "watch"}))
    assert summary.variables["taken"] == 1


def test_ids_and_output_names_stay_apart_when_the_ledger_has_forgotten_a_name():
    events = watch(repeats=0, history=0) >> rm.Trigger("true")
    for value in (1, 2):
        drop("a.csv", f"a,{value}")
        once(events >> rm.WriteJson("out/{input}", lines=True, roll="input"))
    assert ask("FROM ledger") == []
    assert records("out/a.csv")[0]["event_id"] != records("out/a.2.csv")[0]["event_id"]


def test_a_file_that_has_grown_since_it_was_read_is_not_read_again(monkeypatch):
    path = drop("a.csv", "a,1")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            once(copying(repeats=0))
    with path.open("a") as file:
        file.write("b,2\n")
    once(copying(repeats=0))
    assert (ids(), names("done/failed")) == (["a"], ["a.csv"])


def test_force_brings_a_marker_and_holds_for_one_file(cli):
    def arrives(*lines):
        drop("a.csv", *lines)
        write("in/a.csv.ok", "")
        once(copying(marker=".ok"))

    arrives("first,1")
    assert "has no use for a.txt" in cli(f"state force state {write('a.txt', '')}").err
    cli(f"state force state {write('a.csv', 'wrong,columns')}")
    once(copying(marker=".ok"))
    arrives("second,2")
    assert (ids(), names("done/failed"), names("done/duplicates")) == (["first"], *[["a.csv"]] * 2)


def test_odd_names_are_read_and_archived():
    long, others = "x" * 251 + ".csv", ["a\\b.csv", os.fsdecode(b"caf\xe9.csv")]
    write(f"done/{long}", "")
    for name in (long, *others):
        write(f"in/{name}", "id,n\na,1\n")
    Path("in/loop.csv").symlink_to("loop.csv")
    once(copying(input_column="name"))
    assert [each["name"] for each in records("out.jsonl")] == ["a\\b.csv", "caf\\xe9.csv", long]
    assert (names("in"), len(names("done"))) == ([], 4)


def test_a_value_that_python_cannot_take_or_give_rejects_its_record():
    drop("a.csv", "0000-01-01,1", "2024-01-01,2", "2024-01-01,3")

    def parse(fields):
        return {"id": fields[0], "nn" if fields[1] == "3" else "n": 1}

    source = watch(parse=parse, columns={"id": "date", "n": "integer"})
    once(source >> rm.PythonRows(dict, adds={}) >> rm.WriteJson("out.jsonl"))
    assert ids() == ["2024-01-01"]
    assert [reason[-24:] for (reason,) in ask("SELECT reason FROM rejects ORDER BY line")] == [
        "to 9999, as Python needs",
        " 'nn'; did you mean 'n'?",
    ]
