import pytest
from feeding import Heard, ask, drop, lines, once, records, status, watch

import rowmill as rm
from rowmill.feeds import group, held


def dividing(divisor):
    totals = watch() >> rm.Deduplicate("id") >> rm.Aggregate(total="sum(n)")
    shares = totals >> rm.Derive(share=f"total // {divisor}").named("share")
    return [
        totals >> rm.WriteCsv("all.csv"),
        shares >> rm.Select("id", "share") >> rm.WriteCsv("shares.csv"),
    ]


def test_a_reject_enters_again_at_its_own_step_so_nothing_counts_twice(cli):
    drop("a.csv", "a,4", "b,0", "c,2")
    once(dividing("n"))
    assert status()["rejects_held"] == {"share": 1}
    assert cli("state resubmit state --step share").err.startswith("1 reject resubmitted")
    once(dividing("(n + 1)"))
    assert lines("shares.csv")[1:] == ["a,1", "c,3", "b,4"]
    assert (len(lines("all.csv")), ask("SELECT total FROM aggregate")) == (4, [(6,)])
    assert ask("SELECT input, outcome, read, passed FROM ledger")[1] == (
        "a.resubmitted-1.csv",
        "resubmitted",
        1,
        1,
    )
    assert status()["rejects_held"] == {}


def test_a_reject_that_fails_again_is_held_again_with_its_file_and_line(cli):
    drop("a.csv", "a,4", "b,0")
    once(dividing("n"))
    cli("state resubmit state")
    once(dividing("n"))
    assert ask("SELECT step, input, line FROM rejects") == [("share", "a.csv", 3)]
    assert cli("state discard state").code == 2
    assert "did you mean 'share'" in cli("state discard state --step shore").err
    assert cli("state discard state --input a.csv").err == "1 reject discarded\n"
    assert ask("FROM rejects") == []


@pytest.mark.parametrize("crashing", [(group.Group, "deliver"), (held, "discard")])
def test_records_that_could_not_be_read_are_read_anew_into_their_own_groups(
    crashing, cli, monkeypatch
):
    def feed(**options):
        source = watch(groups={"x": "x", "y": "y"}, group_by="id", **options)
        return source >> rm.WriteJson("{group}.jsonl")

    drop("a.csv", "NA;x", "1;y", "NA;y", "1;z", header="n;id")
    once(feed())
    cli("state resubmit state")
    with monkeypatch.context() as patch:
        patch.setattr(
            *crashing, lambda self, *_: getattr(self, "totals", {"read": 1})["read"] and 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            once(feed(nulls="NA"))
    once(feed(nulls="NA"))
    assert [[each["n"] for each in records(f"{name}.jsonl")] for name in "xy"] == [
        [None],
        [1, None],
    ]
    assert ask("SELECT line, reason, record FROM rejects") == [(5, "no group takes 'z'", "1;z")]


def test_a_row_that_a_sink_rejected_does_not_pass_that_sink_twice(cli):
    def feed(width):
        return watch() >> rm.WriteFixedWidth("a.txt", {"id": width}) >> rm.WriteCsv("b.csv")

    drop("a.csv", "a,1", "long,2")
    once(feed(2))
    cli("state resubmit state")
    once(feed(4))
    assert (lines("a.txt"), lines("b.csv")[1:]) == (["a ", "long"], ["a,1", "long,2"])


def test_rejects_that_lack_a_column_which_the_feed_now_needs_stay_held(cli):
    def feed(*columns):
        return watch() >> rm.Derive(x="1 // n") >> rm.Select(*columns) >> rm.WriteJson("a.jsonl")

    drop("a.csv", "a,0")
    once(feed("x"))
    cli("state resubmit state")
    once(feed("x", "id"), reporter=(heard := Heard()))
    assert (
        "warning derive: 1 reject of a.csv stay held: they were kept without the column id"
        in heard.lines
    )
    assert status()["rejects_held"] == {"derive": 1}


def test_a_limit_on_held_rejects_stops_the_feed_and_loses_nothing():
    drop("a.csv", "a,0", "b,1", "c,0")
    with pytest.raises(
        rm.RunError, match=r"more than 1 reject would be held.*a\.csv, line 2: cannot"
    ):
        once(watch() >> rm.Derive(x="1 // n").max_rejects(1) >> rm.WriteCsv("a.out"))
    once(watch() >> rm.Derive(x="n") >> rm.WriteCsv("a.out"))
    assert len(lines("a.out")) == 4


def test_only_rejects_that_a_step_has_read_expire():
    source = watch(history=0, repeats=0)
    feed = [source.rejects >> rm.WriteCsv("bad.csv"), source >> rm.Derive(x="1 // n")]
    drop("a.csv", "a,x", "b,0")
    once(feed)
    once(feed)
    assert (ask("SELECT step FROM rejects"), ask("FROM ledger")) == ([("derive",)], [])


def test_rejects_enter_a_step_that_can_no_longer_reject(cli):
    def feed(missing):
        known = rm.LookupProfile("p", "id", table=rm.Rows(id=["a"]), missing=missing)
        return watch() >> known >> rm.WriteCsv("a.out")

    drop("a.csv", "b,1", "a,2")
    once(feed("reject"))
    cli("state resubmit state")
    once(feed("keep"))
    assert lines("a.out") == ["id,n", "a,2", "b,1"]


def test_two_readings_of_one_name_keep_their_rejects_and_headers_apart(cli):
    def feed(**options):
        return watch(repeats=0, **options) >> rm.WriteCsv("a.out")

    for header, record in (("id,n", "a,NA"), ("n,id", "NA,bb")):
        drop("a.csv", record, header=header)
        once(feed())
    for options in ({}, {"nulls": "NA"}):
        cli("state resubmit state")
        once(feed(**options))
    assert lines("a.out") == ["id,n", "a,", "bb,"]


def test_what_resubmission_gives_does_not_depend_on_the_first_batches(cli):
    def feed(state, divisor):
        mended = watch(state=state) >> rm.Cast(id="integer" if not divisor else "text")
        events = mended >> rm.Derive(x=f"1 // {divisor}") >> rm.Aggregate(t="sum(n)")
        return events >> rm.Trigger("true") >> rm.WriteJson(f"{state}.jsonl")

    for state, batch_rows in (("small", 1), ("large", 100)):
        drop("a.csv", "1,1", "x,2", "3,3", "y,4")
        once(feed(state, 0), batch_rows=batch_rows)
        cli(f"state resubmit {state} --step cast")
        once(feed(state, 1), batch_rows=batch_rows)
    assert records("small.jsonl") == records("large.jsonl")
    assert [each["t"] for each in records("small.jsonl")] == [2, 6]


def test_a_record_that_became_several_rows_is_rejected_whole_or_cannot_be_resubmitted(cli):
    def several(texts):
        return [{"id": text, "n": text} for text in texts]

    drop("a.csv", "1,x")
    once(watch(parse=several) >> rm.WriteJson("a.jsonl"))
    assert (records("a.jsonl"), status()["rejects_held"]) == ([], {"watch": 1})

    split = rm.PythonRows(lambda row: several(row["id"]), columns={"id": "text", "n": "integer"})
    feed = watch(state="other") >> split >> rm.WriteJson("b.jsonl")
    drop("b.csv", "1x,1")
    once(feed)
    cli("state resubmit other")
    once(feed, reporter=(heard := Heard()))
    assert len(records("b.jsonl")) == 1
    assert any("some of which have gone on" in line for line in heard.lines)
