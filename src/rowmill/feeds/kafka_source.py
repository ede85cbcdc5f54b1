"""A Kafka topic as the source of a feed. Its offsets are kept in the feed's state."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import KW_ONLY
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import pyarrow as pa

from rowmill.feeds.decoding import Decoder
from rowmill.feeds.intake import Intake, Reading
from rowmill.feeds.kafka_clients import TIMEOUT, Brokers
from rowmill.feeds.messages import NO_RECORD, Message, Messages, NumberedSource
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError, RunError
from rowmill.model.query import Query, StepContext
from rowmill.model.step import step

_SECONDS_BETWEEN_LOOKS = 30
"""For partitions that have been added."""
_EPOCH = datetime.fromtimestamp(0, UTC)


@step
class ReadKafka(NumberedSource):
    """Read the committed messages of a Kafka topic, each once.

    A flow with this source is a feed: see Feeds in the manual. Its inputs are the partitions, named
    as `topic-0`, and a reject's `line` is an offset.

    >>> calls = ReadKafka("kafka://localhost:9092", "calls", columns={"seconds": "integer"})
    >>> check(calls >> Filter("seconds > 3600") >> WriteJson("long.jsonl"))
    """

    connection: Connects
    """A connection of the project, or a URL such as `kafka://host:9092`."""
    topic: str
    """The topic."""
    _: KW_ONLY
    start: Literal["earliest", "latest"] = "earliest"
    """Where a feed that has no state yet begins."""

    def read(self, context: StepContext) -> Query:
        shown = Brokers(self.connection, context.run).shown
        context.run.paths[context.owner.name] = f"{self.topic} at {shown}"
        return super().read(context)

    def intake(self, reading: Reading) -> Intake:
        return _Topic(self, reading)

    def waiting(self, decoder: Decoder) -> Iterator[tuple[str, pa.Table]]:
        def refuse(cause: str | None) -> None:
            if cause:
                raise RunError(cause)

        brokers = Brokers(self.connection, decoder.run)
        with closing(_Consumer(self, brokers, lambda _: True, refuse)) as consumer:
            while not consumer.is_through:
                yield from self.glimpsed(decoder, consumer.messages({}))


class _Topic(Messages):
    def __init__(self, source: ReadKafka, reading: Reading) -> None:
        brokers = Brokers(source.connection, reading.run)
        self.consumer = _Consumer(source, brokers, self.is_read, reading.outage)
        super().__init__(source, reading, self.consumer.messages)
        self.consumer.stops_at_the_end = reading.once
        self.consumer.skips = source.start == "latest" and self.is_new
        self.consumer.identify = self._identify

    def _identify(self, topic_id: str) -> None:
        for store in map(self.reading.state.store, self.reading.served):
            if store.fact("source") not in (None, topic_id):
                raise CheckError(
                    "this is not the topic that the feed has read so far, whatever its name; "
                    f"to begin on it, run: {store.reset_command(self.reading.step)}"
                )
            if not store.fact("source"):
                store.note(source=topic_id)

    @property
    def is_expecting(self) -> bool:
        return super().is_expecting or not self.consumer.is_through

    def backlog(self) -> Mapping[str, int]:
        lags = self.consumer.lags.copy()
        own = {g: [n for n in lags if g in self.reading.readers(n)] for g in self.reading.served}
        return {group: sum(map(lags.__getitem__, names)) for group, names in own.items()}

    def close(self) -> None:
        self.consumer.close()


class _Consumer:
    stops_at_the_end = True
    skips = False
    """Whether it begins at the partitions' ends."""
    identify: Callable[[str], None] | None = None
    """Hears the topic's id, which a topic that is made anew does not keep."""

    def __init__(
        self,
        source: ReadKafka,
        brokers: Brokers,
        is_read: Callable[[str], bool],
        outage: Callable[[str | None], None],
    ) -> None:
        self.source, self.brokers, self.is_read, self.outage = source, brokers, is_read, outage
        self.client, self.kafka = brokers.consumer("rowmill"), brokers.module
        self.names: dict[int, str] = {}
        self.lags: dict[str, int] = {}
        self._ends: dict[int, int] | None = None
        """Where the partitions ended at the start, for those that have not been read so far."""
        self._looked = -float("inf")

    @property
    def is_through(self) -> bool:
        return self._ends == {}

    @property
    def _is_time_to_look(self) -> bool:
        return self.brokers.is_down or time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS

    def messages(self, after: Mapping[str, int]) -> Iterator[Message]:
        if self._is_time_to_look:
            yield from self._assign(after)
        while self.names and not (self.stops_at_the_end and self.is_through):
            with self.brokers.failing():
                some = self.client.consume(10_000, 0.02)
            if not some:
                return
            yield from filter(None, map(self._message, some))
            for number, last in {each.partition(): each for each in some}.items():
                self._passed(number, last.offset() + (not last.error()))
            if self._is_time_to_look:
                return

    def _assign(self, after: Mapping[str, int]) -> list[Message]:
        """Take on the partitions that are new. Gives where those begin that start at their ends."""
        topic, brokers, starts, ends = self.source.topic, self.brokers, {}, {}
        try:
            numbers = [n for n in brokers.partitions(self.client, topic) if n not in self.names]
            if self.identify:
                self.identify(brokers.topic_id(topic))
            for number in [n for n in numbers if self.is_read(f"{topic}-{n}")]:
                with brokers.failing(self.client):
                    place = self.kafka.TopicPartition(topic, number)
                    starts[number], ends[number] = self.client.get_watermark_offsets(place, TIMEOUT)
        except CheckError:
            raise
        except RunError as error:
            self.outage(error.cause)
            return []
        self.outage(None)
        brokers.is_down, self._looked = False, time.monotonic()
        names = {number: f"{topic}-{number}" for number in starts}
        skips, self.skips = self.skips, False
        starts = ends if skips else starts
        starts = {n: after[name] + 1 if name in after else starts[n] for n, name in names.items()}
        places = [self.kafka.TopicPartition(topic, *each) for each in starts.items()]
        self.client.incremental_assign(places)
        self.names |= names
        if self._ends is None:
            self._ends = {number: end for number, end in ends.items() if end != starts[number]}
        return [Message(names[n], starts[n] - 1, NO_RECORD) for n in starts if skips]

    def _message(self, message: Any) -> Message | None:
        if error := message.error():
            return self._event(message, error)
        moment: Any = None
        if self.source.time_column and (stamp := message.timestamp())[0]:
            try:
                moment = _EPOCH + timedelta(milliseconds=stamp[1])
            except OverflowError:
                moment = f"{stamp[1]} ms"  # Which rejects the message.
        name, value = self.names[message.partition()], message.value() or b""
        return Message(name, message.offset(), value, message.key(), moment)

    def _event(self, message: Any, error: Any) -> Message | None:
        codes = self.kafka.KafkaError
        if error.code() == codes._PARTITION_EOF:
            # The marks of transactions have offsets too, and retention may remove them first.
            return Message(self.names[message.partition()], message.offset() - 1, NO_RECORD)
        if error.code() in (codes._AUTO_OFFSET_RESET, codes.OFFSET_OUT_OF_RANGE):
            raise RunError(
                f"{self.names[message.partition()]} no longer has the offset at which the feed "
                "stands, so messages may have been deleted unread; to read the topic from its "
                "start, reset this step with `rowmill state reset`"
            )
        raise RunError(f"{self.brokers.shown}: {error.str()}")

    def _passed(self, number: int, offset: int) -> None:
        place = self.kafka.TopicPartition(self.source.topic, number)
        end = self.client.get_watermark_offsets(place, cached=True)[1]
        self.lags[self.names[number]] = max(end - offset, 0)
        if self._ends and offset >= self._ends.get(number, offset + 1):
            del self._ends[number]

    def close(self) -> None:
        self.client.close()
