import json
import signal
import time
from contextlib import ExitStack
from itertools import count
from random import Random
from threading import Event

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from feeding import ask, drop, once, process, records, running, status, until, watch
from support import rows, write

import rowmill as rm
from rowmill.feeds import kafka_publishing

FEED = """
rowmill: 1
params: {url: text, source: text, target: text}
flow:
  - read_kafka:
      {connection: "${url}", topic: "${source}", state: state, columns: {id: integer, key: text}}
  - aggregate: {by: key, columns: {seen: count(*)}}
  - trigger: seen % 3 = 0
  - write_kafka: {connection: "${url}", topic: "${target}", key: key}
"""


def reading(kafka, topic, **options):
    return rm.ReadKafka(
        kafka.url, topic, **{"state": "state", "columns": {"n": "integer"}} | options
    )


def test_kafka_to_kafka_gives_every_event_once_through_kills_and_a_broker_restart(kafka):
    source, target, rng = kafka.topic(2), kafka.topic(3), Random(1)
    command = ["run", write("feed.yaml", FEED), kafka.url, source, target, "--batch-rows", 40]
    each, rounds, read = 600, 8, 0

    def done():
        return sum(count for (count,) in ask("SELECT read FROM ledger"))

    for number in range(rounds):
        for partition in (0, 1):
            ids = range(number * each + partition, (number + 1) * each, 2)
            values = [json.dumps({"id": n, "key": f"k{n % 10}"}) for n in ids]
            kafka.send(source, values, partition=partition)
        if not number:
            with process(*command, "--once") as first:
                assert first.wait() == 0
            continue
        with ExitStack() as ending:
            read = done()
            feed = ending.enter_context(process(*command))
            until(lambda read=read: done() > read)
            if number == 4:
                kafka.kill()
                time.sleep(1)
                kafka.start()
                until(lambda: done() == 5 * each and not status()["outbox"], 180)
                assert feed.poll() is None
            time.sleep(rng.uniform(0, 0.15))
    with process(*command) as feed:
        until(lambda: done() == rounds * each and not status()["outbox"], 180)
        feed.send_signal(signal.SIGTERM)
        assert feed.wait() == 0

    events = [json.loads(message.value()) for message in kafka.committed(target)]
    for key in range(10):
        own = [event["id"] for event in events if event["key"] == f"k{key}"]
        assert own == list(range(key, rounds * each, 10))[2::3]
    assert len({event["event_id"] for event in events}) == len(events)


def test_a_client_that_never_answers_is_replaced(kafka, monkeypatch):
    topic, ended, calls = kafka.topic(), Event(), []

    class Stuck(Producer):
        def send_offsets_to_transaction(self, *given):
            calls.append(given)
            if len(calls) == 1:
                return ended.wait()
            return super().send_offsets_to_transaction(*given)

    monkeypatch.setattr("confluent_kafka.Producer", Stuck)
    monkeypatch.setattr(kafka_publishing, "TIMEOUT", 3)
    feed = watch() >> rm.WriteKafka(kafka.url, topic, format="csv")
    drop("a.csv", "a,1", "b,2")
    with running(feed) as log:
        until(lambda: len(calls) > 1 and not status()["outbox"])
    ended.set()
    assert any("no answer came" in line for line in log)
    assert [message.value() for message in kafka.committed(topic)] == [b"a,1", b"b,2"]


@pytest.mark.parametrize("point", ["flush", "commit"])
def test_a_crash_before_or_after_the_commit_to_kafka_repeats_nothing(kafka, point, monkeypatch):
    topic, real = kafka.topic(), getattr(kafka_publishing.Publisher, point)
    feed = watch() >> rm.WriteKafka(kafka.url, topic, format="csv")
    drop("a.csv", "a,1", "b,2", "c,3")
    with monkeypatch.context() as patch:
        patch.setattr(kafka_publishing.Publisher, point, lambda self: real(self) or 1 / 0)
        with pytest.raises(ZeroDivisionError):
            once(feed, batch_rows=2)
    once(feed)
    assert [message.value() for message in kafka.committed(topic)] == [b"a,1", b"b,2", b"c,3"]


@pytest.mark.parametrize("undone", [{2}, {1, 2}])
def test_a_commit_that_the_broker_takes_back_is_sent_again_or_reported(kafka, monkeypatch, undone):
    topic, real, turns = kafka.topic(), kafka_publishing.Publisher.commit, count()

    def commit(self):
        self.producer.abort_transaction() if next(turns) in undone else real(self)

    monkeypatch.setattr(kafka_publishing.Publisher, "commit", commit)
    feed = watch() >> rm.WriteKafka(kafka.url, topic, format="csv")
    drop("a.csv", "a,1", "b,2", "c,3")
    once(feed, batch_rows=1)
    drop("b.csv", "d,4")
    if len(undone) > 1:
        with pytest.raises(rm.RunError, match="messages are lost"):
            once(feed)
    else:
        once(feed)
        assert b"".join(each.value() for each in kafka.committed(topic)) == b"a,1b,2c,3d,4"


def test_a_flow_sends_all_its_rows_or_none_and_a_feed_reads_only_the_former(kafka):
    topic = kafka.topic()
    sending = rm.Generate(3) >> rm.WriteKafka(kafka.url, topic, key="n * 10")
    with pytest.raises(rm.RunError, match="abort"):
        rm.run(sending >> rm.Sort("n") >> rm.Abort())
    assert rm.run(sending).written == {"write_kafka": 3}
    source = reading(kafka, topic, key_column="key", time_column="sent")
    assert [row["key"] for row in rows(source)] == ["10", "20", "30"]
    once(source >> rm.Filter("year(sent) > 2020") >> rm.Select("n") >> rm.WriteJson("out.jsonl"))
    assert records("out.jsonl") == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_a_message_that_is_too_large_is_rejected(kafka):
    drop("a.csv", "x" * 1_000_000 + ",1", "b,2")
    summary = once(watch() >> rm.WriteKafka(kafka.url, topic := kafka.topic()))
    assert (summary.rejected, len(kafka.committed(topic))) == ({"write_kafka": 1}, 1)


def test_a_feed_may_start_at_the_end_and_groups_may_share_out_the_partitions(kafka):
    topic = kafka.topic(2)
    source = reading(kafka, topic, start="latest", format="csv", groups={"a": "*-0", "b": "*-1"})
    feed = source >> rm.WriteJson("{group}.jsonl")
    kafka.send(topic, ["1"])
    once(feed)
    kafka.send(topic, ["2"])
    kafka.send(topic, ["3", None], partition=1)
    once(feed, groups=["b"])
    assert (records("a.jsonl"), records("b.jsonl")) == ([], [{"n": 3}])
    once(feed)
    assert records("a.jsonl") == [{"n": 2}]
    assert ask("SELECT input, line, reason FROM rejects") == [
        (f"{topic}-1", 1, "the message is empty")
    ]


def test_messages_that_were_deleted_unread_stop_the_feed_but_deleted_marks_do_not(kafka, cli):
    topic, admin = kafka.topic(), AdminClient(kafka.settings())
    feed = reading(kafka, topic) >> rm.WriteJson("out.jsonl")

    def delete_up_to(offset):
        [done] = admin.delete_records([TopicPartition(topic, 0, offset)]).values()
        done.result()

    producer = Producer(kafka.settings(**{"transactional.id": topic}))
    producer.init_transactions(30)
    producer.begin_transaction()
    producer.produce(topic, '{"n": 1}')
    producer.commit_transaction(30)
    until(lambda: kafka.committed(topic))
    once(feed)
    delete_up_to(2)
    once(feed)
    kafka.send(topic, ['{"n": 2}', '{"n": 3}'])
    delete_up_to(3)
    with pytest.raises(rm.RunError, match="may have been deleted unread"):
        once(feed)
    cli("state reset state read_kafka")
    once(feed)
    assert records("out.jsonl") == [{"n": 1}, {"n": 3}]


def test_a_wrong_topic_url_or_option_is_named(kafka):
    with pytest.raises(rm.CheckError, match="has no topic 'absent'"):
        once(reading(kafka, "absent"))
    with pytest.raises(rm.CheckError, match="kafka://host:9092"):
        rm.check(rm.Generate(1) >> rm.WriteKafka("http://127.0.0.1", "t"))
    connection = rm.Connection(url=kafka.url, options={"lingo.ms": 1})
    with pytest.raises(rm.CheckError, match=r"lingo\.ms"):
        rm.run(rm.Generate(1) >> rm.WriteKafka(connection, "t"))


def test_a_message_that_the_broker_refuses_is_held_and_the_rest_go_once(kafka):
    topic = kafka.topic(config={"cleanup.policy": "compact"})
    drop("a.csv", "a,1", ",2", "c,3")
    once(watch() >> rm.WriteKafka(kafka.url, topic, key="id"))
    assert [message.key() for message in kafka.committed(topic)] == [b"a", b"c"]
    assert ask("SELECT step, line FROM rejects") == [("write_kafka", 3)]


def test_a_topic_that_was_made_anew_is_not_taken_for_the_old_one(kafka, cli):
    topic, admin = kafka.topic(), AdminClient(kafka.settings())
    feed = reading(kafka, topic) >> rm.WriteJson("out.jsonl")
    kafka.send(topic, ['{"n": 1}'])
    once(feed)
    admin.delete_topics([topic])[topic].result()
    kafka.send(kafka.topic(name=topic), ['{"n": 2}', '{"n": 3}'])
    with pytest.raises(rm.CheckError, match="not the topic that the feed has read"):
        once(feed)
    cli("state reset state read_kafka")
    once(feed)
    assert [each["n"] for each in records("out.jsonl")] == [1, 2, 3]


def test_only_a_feed_with_no_state_starts_at_the_end(kafka):
    topic = kafka.topic()
    source = reading(kafka, topic, start="latest", groups={"a": "1", "b": "*"}, group_by="n")
    once(feed := source >> rm.WriteJson("{group}.jsonl"), groups=["a"])
    kafka.send(topic, ['{"n": 1}'] * 3)
    once(feed)
    assert len(records("a.jsonl")) == 3
