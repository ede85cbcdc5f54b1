"""Rows to a Kafka topic, in a transaction."""

import uuid
from contextlib import closing, suppress
from dataclasses import KW_ONLY
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.csv_writing import WriteCsv
from rowmill.connectors.delimited import Delimiter
from rowmill.connectors.json_files import WriteJson
from rowmill.connectors.lines import WriteLines
from rowmill.connectors.text_writer import TextLayout, TextSink
from rowmill.feeds import held
from rowmill.feeds.kafka_clients import TIMEOUT, Brokers
from rowmill.feeds.kafka_publishing import Publisher, pairs
from rowmill.feeds.outlets import FeedSink, Halt, Outlet, Parcel, Sender
from rowmill.model import batches, conversion, schema, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import RunError
from rowmill.model.ipc import packed, unpacked
from rowmill.model.operations import Processor, Turn, Writer
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, ORIGIN, REASON
from rowmill.model.step import step, write_with
from rowmill.steps.operands import column_or_value

_KEY, _VALUE = HIDDEN + "kafka_key", HIDDEN + "kafka_value"
_BYTES = "BLOB"
_LARGEST, _OVERHEAD = 1_000_000, 200
"""The client's default limit on a message, and what it may add to a key and a value, in bytes."""


@step
class WriteKafka(FeedSink):
    """Send each row as a message. Consumers that read committed messages get each exactly once.

    A flow sends all its rows in one transaction, and a feed those of each batch.

    >>> check(Rows(id=[7]) >> WriteKafka("kafka://localhost:9092", "orders", key="id"))
    """

    connection: Connects
    """A connection of the project, or a URL such as `kafka://host:9092`."""
    topic: str
    """The topic."""
    _: KW_ONLY
    key: Expression | None = None
    """A column or an expression for the message's key, which decides its partition."""
    value: Expression | None = None
    """A column or an expression that is the whole message, whatever `format` is. It may be null."""
    format: Literal["json", "csv", "text"] = "json"
    """A JSON object, a record with no header, or the text of the row's only column."""
    delimiter: Delimiter = ","
    """What stands between the fields of csv."""

    def write(self, rows: Query) -> None:
        rows, brokers = self._messages(rows)
        write_with(_Transaction(Publisher(brokers, self.topic)), rows, [_KEY, _VALUE])

    def outlet(self, rows: Query) -> Outlet:
        name = rows.context.owner.name
        rows, brokers = self._messages(rows)
        types = {"key": rows.types[_KEY], "value": rows.types[_VALUE]}
        return _Topic(name, brokers, self.topic, types).attached(rows, [_KEY, _VALUE, ORIGIN])

    def _messages(self, rows: Query) -> tuple[Query, Brokers]:
        context = rows.context
        brokers = Brokers(self.connection, context.run)
        context.run.paths[context.owner.name] = f"{self.topic} at {brokers.shown}"
        rows = _with_part(rows, _KEY, self.key or "null::text")
        if self.value:
            rows = _with_part(rows, _VALUE, self.value)
        else:
            rows, layout = self._text_sink().layout(rows)
            rows = rows.apply(_Rendering(layout), layout.columns, {_VALUE: schema.TEXT})
        most = int(brokers.settings.get("message.max.bytes", _LARGEST)) - _OVERHEAD
        size = " + ".join(
            f"coalesce({'octet_length' if rows.types[part] == _BYTES else 'strlen'}({part}), 0)"
            for part in (_VALUE, _KEY)
        )
        reason = f"'its message has ' || ({size}) || ' bytes, and may have {most}'"
        return rows.reject(f"CASE WHEN {size} > {most} THEN {reason} END"), brokers

    def _text_sink(self) -> TextSink:
        if self.format == "csv":
            return WriteCsv("message", delimiter=self.delimiter, header=False)
        return WriteJson("message", lines=True) if self.format == "json" else WriteLines("message")


def _with_part(rows: Query, part: str, text: str) -> Query:
    """Binary data goes as it is, and any other value as text."""
    rows, column = column_or_value(rows, text)
    value, kind = sql.name(column), rows.types[column]
    return rows.compute({part: value if kind == _BYTES else conversion.to_text(value, kind)})


class _Rendering(Processor):
    def __init__(self, layout: TextLayout) -> None:
        self.layout = layout

    def process(self, batch: pa.Table) -> pa.Table:
        without_line_ends = pc.binary_slice(self.layout.lines(batch).cast(pa.binary()), 0, -1)
        return batches.put(batch, {_VALUE: without_line_ends.cast(pa.string())})


class _Transaction(Writer):
    turn = Turn.DATABASES

    def __init__(self, publisher: Publisher) -> None:
        self.publisher = publisher

    def write(self, rendered: pa.Table) -> None:
        if self.publisher.producer is None:
            self.publisher.connect(f"rowmill-{uuid.uuid4().hex}")
            self.publisher.begin()
        self.publisher.send(rendered.select([_KEY, _VALUE]))

    def prepare(self) -> None:
        if self.publisher.producer is not None:
            self.publisher.flush()

    def commit(self) -> None:
        if self.publisher.producer is not None:
            self.publisher.commit()

    def abort(self) -> None:
        """Until a transaction ends, it holds up every consumer of committed messages."""
        if self.publisher.producer is not None:
            with suppress(RunError), self.publisher.brokers.failing():
                self.publisher.producer.abort_transaction(TIMEOUT)

    def close(self) -> None:
        self.publisher.drop()


class _Topic(Outlet):
    """A parcel's number is committed with it, as the offset of a consumer group of its own."""

    def __init__(self, name: str, brokers: Brokers, topic: str, types: dict[str, str]) -> None:
        self.name, self.brokers, self.topic, self.types = name, brokers, topic, types
        self._publishers: dict[str, Publisher] = {}
        self._known: dict[str, tuple[Any, int]] = {}
        """By mark: its consumer group, and the last parcel that has arrived."""

    def render(self, rows: pa.Table) -> bytes:
        messages = rows.select([_KEY, _VALUE, ORIGIN]).rename_columns([*self.types, ORIGIN])
        return packed(held.located(messages, self.brokers.run.origins))

    def deliver(self, parcel: Parcel, sender: Sender) -> None:
        mark = sender.mark(self.name)
        publisher = self._publishers.setdefault(mark, Publisher(self.brokers, self.topic))
        try:
            # After a failure nobody knows whether the commit happened, so the mark is read again.
            known = self._known.pop(mark, None)
            group, arrived = known or self._caught_up(publisher, sender)
            if arrived > parcel.number:
                raise Halt.ahead(arrived, parcel)
            if arrived < parcel.number:
                messages = self._sendable(publisher, parcel, sender)
                self._publish(publisher, group, parcel.number, messages)
                sent = {"number": parcel.number, "earlier": arrived, "data": packed(messages)}
                sender.store.put("last_sent", {"step": self.name, "mark": mark, **sent})
        except BaseException:
            publisher.drop()
            raise
        self._known[mark] = group, parcel.number
        publisher.refused.clear()

    def _caught_up(self, publisher: Publisher, sender: Sender) -> tuple[Any, int]:
        """A broker that dies just after it has confirmed a commit may never write its markers.

        The next abort then takes back that transaction too, with its mark, so it is sent again.
        """
        mark = sender.mark(self.name)
        group, arrived = self._connected(publisher, mark)
        query = "SELECT number, earlier, data FROM last_sent WHERE mark = ? AND number > ?"
        undone = sender.store.rows(query, mark, arrived) if arrived >= 0 else []
        for number, earlier, data in undone:
            if arrived < earlier:
                raise Halt(
                    f"Kafka confirmed parcel {number}, but now has only those up to {arrived}, so "
                    "messages are lost; to go on, reset this step with `rowmill state reset`"
                )
            self.brokers.run.log("warning", self.name, "Kafka undid a commit; sending it again")
            self._publish(publisher, group, number, unpacked(data))
            arrived = number
        return group, arrived

    def _connected(self, publisher: Publisher, mark: str) -> tuple[Any, int]:
        publisher.connect(mark)
        place = self.brokers.module.TopicPartition(self.topic, 0)
        with closing(self.brokers.consumer(mark)) as consumer, self.brokers.failing(consumer):
            [found] = consumer.committed([place], TIMEOUT)
            if found.error:
                raise self.brokers.module.KafkaException(found.error)
            return consumer.consumer_group_metadata(), found.offset

    def _sendable(self, publisher: Publisher, parcel: Parcel, sender: Sender) -> pa.Table:
        """Its messages, once those that an earlier attempt saw refused are held as rejects."""
        messages = unpacked(parcel.data)
        reasons = list(map(publisher.refused.get, pairs(messages))) if publisher.refused else []
        why = batches.texts(reasons) if reasons else pa.nulls(len(messages), pa.string())
        refused = batches.put(messages, {REASON: why}).filter(why.is_valid())
        held.hold_refused(sender.store, self.name, parcel.number, refused)
        return messages.filter(why.is_null())

    def _publish(self, publisher: Publisher, group: Any, number: int, rows: pa.Table) -> None:
        publisher.begin()
        publisher.send(rows)
        publisher.flush()
        place = self.brokers.module.TopicPartition(self.topic, 0, number)
        publisher.mark(place, group)
        publisher.commit()

    def close(self) -> None:
        for publisher in self._publishers.values():
            publisher.drop()
