import gzip
from pathlib import Path

import pytest
from feeding import drop, lines, names, once, records, running, until, watch
from support import write

import rowmill as rm


def test_rows_are_added_under_one_header_to_files_named_by_columns():
    write("out/a.csv", "id,n\na,0")
    for name in ("1.csv", "2.csv"):
        drop(name, "a,1", "b,2", "../c,3")
        summary = once(watch() >> rm.WriteCsv("out/{id}.csv"))
    assert lines("out/a.csv") == ["id,n", "a,0", "a,1", "a,1"]
    assert lines("out/b.csv") == ["id,n", "b,2", "b,2"]
    assert (summary.written, summary.rejected) == ({"write_csv": 2}, {"write_csv": 1})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_packed_file_in_any_encoding_is_added_to(encoding):
    drop("a.csv", "é,1", "b,2")
    once(watch() >> rm.WriteCsv("out.csv.gz", encoding=encoding), batch_rows=1)
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == "id,n\né,1\nb,2\n".encode(encoding)


@pytest.mark.parametrize("batch_rows", [1, 100])
@pytest.mark.parametrize("options", [{"roll": "7B"}, {"rows_per_file": 2}])
def test_files_roll_by_size_and_never_replace_one(options, batch_rows):
    write("out/x_000002.csv", "mine")
    drop("a.csv", *(f"a,{n}" for n in range(5)))
    once(watch() >> rm.WriteCsv("out/x.csv", **options), batch_rows=batch_rows)
    assert {name[2:8]: lines(f"out/{name}") for name in names("out")} == {
        "000001": ["id,n", "a,0", "a,1"],
        "000002": ["mine"],
        "000003": ["id,n", "a,2", "a,3"],
        "000004": ["id,n", "a,4"],
    }


def test_an_open_file_is_hidden_until_its_time_has_come_or_its_sink_has_gone():
    with running(
        [watch() >> rm.WriteCsv("slow/a.csv", roll="1h") >> rm.WriteCsv("fast/a.csv", roll="1s")]
    ):
        drop("a.csv", "a,1")
        until(lambda: names("fast") == ["a_000001.csv"])
    assert names("slow") == [".a_000001.csv.open"]
    once(watch())
    assert lines("slow/a_000001.csv") == ["id,n", "a,1"]


def test_another_feed_consumes_the_sealed_files():
    first = watch() >> rm.Trigger("n > 1") >> rm.WriteJson("events/{input}.jsonl", roll="input")
    taken = watch("events/*.jsonl", columns={"event_id": "text"}, state="second", archive="old")
    with running(taken >> rm.WriteJson("out.jsonl")):
        drop("a.csv", "a,2", "b,1", "c,3")
        once(first, batch_rows=1)
        until(lambda: names("old"))
    assert records("out.jsonl") == [{"event_id": e["event_id"]} for e in records("old/a.csv.jsonl")]
    assert len(records("out.jsonl")) == 2


@pytest.mark.parametrize(
    ("left", "expected"), [("id,n\n", ["id,n", "b,2"]), (None, ["id,n", "b,2"])]
)
def test_a_file_that_is_found_shorter_stops_the_feed_until_its_step_is_reset(left, expected, cli):
    feed = watch() >> rm.WriteCsv("out.csv")
    drop("a.csv", "a,1")
    once(feed)
    write("out.csv", left) if left else Path("out.csv").unlink()
    drop("b.csv", "b,2")
    with pytest.raises(rm.RunError, match="but the feed had written 9"):
        once(feed)
    assert names("in") == ["b.csv"]
    assert (shown := cli("status state")).code == 1
    assert "it stopped: step 'write_csv'" in shown.err
    assert cli("state reset state write_csv").code == 0
    once(feed)
    assert lines("out.csv") == expected
    assert cli("status state").code == 0


def test_standard_output_gets_one_header(capsys):
    drop("a.csv", "a,1", "b,2")
    once(watch() >> rm.WriteCsv("-"), batch_rows=1)
    assert capsys.readouterr().out == "id,n\na,1\nb,2\n"


def test_other_columns_are_not_added_under_an_old_header():
    drop("a.csv", "a,1")
    once(watch() >> rm.WriteCsv("out.csv"))
    drop("b.csv", "b,2")
    with pytest.raises(rm.RunError, match="its header is not n,id"):
        once(watch() >> rm.Select("n", "id") >> rm.WriteCsv("out.csv"))
    assert lines("out.csv") == ["id,n", "a,1"]


def test_an_open_file_is_sealed_when_its_sink_is_edited_but_not_if_it_has_been_cut():
    def run(name, *columns):
        with running(watch() >> rm.Select(*columns) >> rm.WriteCsv("out/x.csv", roll="1h")):
            drop(name, "a,1")
            until(lambda: name in names("done"))

    run("a.csv", "id")
    run("b.csv", "n")
    assert (lines("out/x_000001.csv"), lines("out/.x_000002.csv.open")) == (["id", "a"], ["n", "1"])
    write("out/.x_000002.csv.open", "n")
    with pytest.raises(rm.RunError, match="has 1 bytes, but the feed had written 4"):
        once(watch() >> rm.Select("n") >> rm.WriteCsv("out/x.csv", roll="1h"))


def test_a_value_cannot_lead_out_of_its_folder():
    drop("a.csv", "../up,1", "..,2", "/root,3", "ok,4")
    summary = once(watch() >> rm.WriteCsv("out/{id}/a.csv"))
    assert summary.rejected == {"write_csv": 3}
    assert [each.name for each in Path("out").iterdir()] == ["ok"]
    assert not any(Path(each).exists() for each in ("up", "a.csv"))


def test_a_row_that_no_file_can_take_is_a_reject():
    drop("a.csv", "a,1", "x" * 300 + ",2", "€,3", "z,4")
    summary = once(watch() >> rm.WriteCsv("out/{id}.csv", encoding="latin-1"))
    assert (names("out"), summary.rejected) == (["a.csv", "z.csv"], {"write_csv": 2})


def test_two_steps_cannot_come_to_write_one_file():
    drop("a.csv", "all,1")
    with pytest.raises(rm.RunError, match="also writes"):
        once(watch() >> rm.WriteCsv("out/{id}.csv") >> rm.WriteCsv("out/all.csv"))
    assert names("out") == []
