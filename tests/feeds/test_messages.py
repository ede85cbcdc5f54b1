import time
from datetime import UTC, datetime

import pytest
from feeding import ask, once, records

import rowmill as rm

TYPES = {"id": "text", "n": "integer"}


def source_of(messages, asked=None, **options):
    @rm.step
    class Listed(rm.MessageSource):
        def messages(self, after):
            asked is None or asked.append(after)
            return messages

    return Listed(**{"state": "state", "columns": TYPES} | options)


def numbered(*values):
    return [rm.Message("queue", 10 * number, value) for number, value in enumerate(values)]


def test_a_source_of_ones_own_is_asked_from_where_the_feed_stands_and_may_repeat_itself():
    messages, asked = numbered({"id": "a", "n": 1}, '{\n"id": "b"}'), []
    once(source_of(messages, asked) >> rm.WriteJson("out.jsonl"))
    messages += [rm.Message("queue", 11, b'{"id": "c"}'), rm.Message("other", 0, {"id": "d"})]
    once(source_of(messages, asked) >> rm.WriteJson("out.jsonl"), batch_rows=1)
    assert [each["id"] for each in records("out.jsonl")] == list("abcd")
    assert asked[:2] == [{}, {"queue": 10}]


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_a_bad_message_spoils_no_other(batch_rows):
    values = ['"a,1', 'b",2', b"\xff,3", "", '"c\nd",4', "e,x", "\0,5", "f,6\ng,7", "sep=;", "h"]
    source = source_of(numbered(*values), format="csv")
    once([source >> rm.WriteJson("out.jsonl")], batch_rows=batch_rows)
    assert [each["id"] for each in records("out.jsonl")] == ['b"', "c\nd", "\0", "f", "g"]
    assert ask("SELECT line, record FROM rejects ORDER BY line") == [
        *[(0, '"a,1'), (20, "\\xff,3"), (30, ""), (50, "e,x"), (80, "sep=;"), (90, "h")]
    ]
    assert ask("SELECT read, passed, rejected, position FROM ledger") == [(10, 4, 6, 90)]


def test_keys_and_times_are_columns_and_survive_resubmission(cli):
    moment = datetime(2024, 1, 1, tzinfo=UTC)
    messages, options = (
        [rm.Message("q", 0, {"n": "NA"}, "k", moment)],
        {"key_column": "k", "time_column": "t"},
    )
    once(source_of(messages, **options) >> rm.WriteJson("out.jsonl"))
    cli("state resubmit state")
    once(source_of(messages, nulls="NA", **options) >> rm.WriteJson("out.jsonl"))
    assert records("out.jsonl") == [{"id": None, "n": None, "k": "k", "t": "2024-01-01T00:00:00Z"}]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([rm.Message("q", 2, "{}"), rm.Message("q", 1, "{}")], "in q, offset 1 came after 2"),
        ([("q", 1, "{}")], "not a Message"),
        (None, "its `messages` failed: TypeError"),
    ],
)
def test_a_source_that_breaks_its_word_stops_the_feed(messages, cause):
    with pytest.raises(rm.RunError, match=cause):
        once(source_of(messages))


def test_partitions_keep_the_order_in_which_they_were_given():
    messages = [rm.Message("ab"[n % 2], n, {"n": n}) for n in range(6)]
    once(source_of(messages) >> rm.WriteJson("out.jsonl"))
    assert [each["n"] for each in records("out.jsonl")] == list(range(6))


def test_a_batch_does_not_wait_to_be_full():
    def trickle():
        for number in range(5000):
            if records("out.jsonl"):
                return
            time.sleep(0.005)
            yield rm.Message("q", number, {"n": number})

    once(source_of(trickle()) >> rm.WriteJson("out.jsonl"))
    assert 0 < len(records("out.jsonl")) < 5000


def test_bytes_that_are_no_text_are_held_as_they_came(cli):
    messages = numbered(b"caf\xe9,1", "\ud800,2")
    for encoding in ("utf-8", "utf-8", "latin-1"):
        once(source_of(messages, format="csv", encoding=encoding) >> rm.WriteJson("out.jsonl"))
        cli("state resubmit state")
    assert records("out.jsonl")[0] == {"id": "café", "n": 1}
    assert len(records("out.jsonl")) == 2
