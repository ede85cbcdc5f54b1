"""Sources whose records come one by one, each with a rising number: the base of one's own."""

import time
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import datetime
from functools import partial
from itertools import groupby, islice
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from rowmill.feeds import ledger
from rowmill.feeds.decoding import LINE, Decoder
from rowmill.feeds.intake import Batch, Intake, Reading, Stretch
from rowmill.feeds.ledger import UNREAD, Line
from rowmill.feeds.single_records import SingleRecords, legible
from rowmill.feeds.source import FeedSource
from rowmill.model import batches, conversion, schema, values
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.functions import describe
from rowmill.model.step import step

_LONGEST_WAIT, _MOST_BYTES = 0.15, 32 << 20
MOST_OFFSET = 2**40 - 1
NO_RECORD: Any = object()
"""As a message's value: the partition has come this far, but there is nothing to read."""


class Message(NamedTuple):
    """One record from a source of one's own."""

    partition: str
    """The name of the sequence that it belongs to, such as a table or a queue."""
    offset: int
    """Its number there, from 0 up to 2**40. Numbers must rise, and may have gaps."""
    value: bytes | str | Mapping[str, Any]
    """Its text in the source's format; or for JSON, the object itself."""
    key: bytes | str | None = None
    time: datetime | None = None


@step
class NumberedSource(FeedSource):
    wording: ClassVar[str] = "offset"

    _: KW_ONLY
    key_column: str | None = None
    """The name of a column to add, with each message's key as text."""
    time_column: str | None = None
    """The name of a column to add, with each message's timestamp."""

    @property
    def extra_columns(self) -> Mapping[str, str]:
        named = [(self.key_column, schema.TEXT), (self.time_column, schema.TIMESTAMPTZ)]
        return {name: kind for name, kind in named if name}

    def format_defaults(self) -> Mapping[str, Any]:
        return {"format": "json"}

    def glimpsed(
        self, decoder: Decoder, coming: Iterator[Message]
    ) -> Iterator[tuple[str, pa.Table]]:
        while some := list(islice(coming, 1000)):
            for partition, own in _by_partition(some).items():
                yield partition, self.decoded(decoder, own)

    def decoded(self, decoder: Decoder, messages: Sequence[Message]) -> pa.Table:
        messages = [each for each in messages if each.value is not NO_RECORD]
        records, extras = SingleRecords(decoder, [_text(each.value) for each in messages]), {}
        if self.key_column:
            keys = [None if each.key is None else legible(each.key) for each in messages]
            extras[self.key_column] = batches.texts(keys)
        if self.time_column:
            times, instant = [each.time for each in messages], conversion.column("timestamptz")
            extras[self.time_column], reasons = values.typed(self.time_column, times, instant)
            records.faults = {n: why for n, why in enumerate(reasons.to_pylist()) if why}
        return records.decoded(np.array([each.offset for each in messages], np.int64), extras)


def _text(value: Any) -> bytes | str:
    return value if isinstance(value, bytes | str) else values.json_of(value)


@step
class MessageSource(NumberedSource):
    """Subclass this for a feed source of your own, with `@step`, and write `messages`."""

    @abstractmethod
    def messages(self, after: Mapping[str, int]) -> Iterable[Message]:
        """The messages that there are now, past the offset that `after` has for their partition.

        It is called again and again, and must not wait for more to come. After a crash it is asked
        for the same messages again, and must give them in the same order.
        """

    def intake(self, reading: Reading) -> Intake:
        return Messages(self, reading, partial(_guarded, self.messages))

    def waiting(self, decoder: Decoder) -> Iterator[tuple[str, pa.Table]]:
        return self.glimpsed(decoder, _guarded(self.messages, {}))


Poll = Callable[[Mapping[str, int]], Iterable[Message]]


def _guarded(poll: Poll, after: Mapping[str, int]) -> Iterator[Message]:
    latest: dict[str, int] = {}
    try:
        for message in poll(after):
            if not (isinstance(message, Message) and 0 <= message.offset <= MOST_OFFSET):
                raise RunError(f"it gave {message!r:.80}, not a Message with an offset up to 2**40")
            partition, offset = message[:2]
            if offset <= latest.get(partition, UNREAD):
                raise RunError(f"in {partition}, offset {offset} came after {latest[partition]}")
            latest[partition] = offset
            yield message
    except RowmillError:
        raise
    except Exception as error:
        raise RunError(f"its `messages` failed: {describe(error)}") from error


def _by_partition(messages: Iterable[Message]) -> dict[str, list[Message]]:
    parted = defaultdict(list)
    for message in messages:
        parted[message.partition].append(message)
    return parted


class Messages(Intake):
    def __init__(self, source: NumberedSource, reading: Reading, poll: Poll) -> None:
        self.source, self.reading, self.poll = source, reading, poll
        self._lines: dict[str, dict[str, Line]] = defaultdict(dict)
        for group in reading.served:
            for line in ledger.lines(reading.state.store(group), "outcome IS NULL"):
                self._lines[line.name][group] = line
        self._taken = {
            partition: min(line.position for line in lines.values())
            for partition, lines in self._lines.items()
            if len(lines) == len(reading.readers(partition))
        }
        self.is_new = not self._lines
        """Whether no group has read anything."""
        self._coming: Iterator[Message] | None = None

    @property
    def is_expecting(self) -> bool:
        return self._coming is not None

    def batches(self) -> Iterator[Batch]:
        while True:
            self._coming = self._coming or self._new(self.poll(dict(self._taken)))
            if messages := self._some(self._coming):
                yield Batch(list(self._stretches(messages)))
            if self._coming is None:
                return

    def _some(self, coming: Iterator[Message]) -> list[Message]:
        """A batch ends when it is full, or when its first message has waited long enough."""
        messages, size, deadline, run = list[Message](), 0, 0.0, self.reading.run
        for message in coming:
            messages.append(message)
            size += len(value) if isinstance(value := message.value, bytes | str) else 0
            deadline = deadline or time.monotonic() + _LONGEST_WAIT
            if len(messages) == run.batch_rows or size > _MOST_BYTES or time.monotonic() > deadline:
                return messages
        self._coming = None
        return messages

    def _new(self, messages: Iterable[Message]) -> Iterator[Message]:
        """A source may give again what it has given."""
        readers: dict[str, bool] = {}
        for message in messages:
            partition, offset = message[:2]
            if partition not in readers:
                readers[partition] = self.is_read(partition)
            if readers[partition] and offset > self._taken.get(partition, UNREAD - 1):
                self._taken[partition] = offset
                yield message

    def is_read(self, partition: str) -> bool:
        if not self.reading.grouping.readers(partition):
            raise RunError(f"the partition {partition} matches no group")
        return bool(self.reading.readers(partition))

    def _stretches(self, messages: Sequence[Message]) -> Iterator[Stretch]:
        """Each partition is decoded at once, but the messages keep the order that they came in."""
        decoder, parted = self.reading.decoder, _by_partition(messages)
        left = {partition: self.source.decoded(decoder, own) for partition, own in parted.items()}
        for partition, run in groupby(messages, lambda each: each.partition):
            *_, last = run
            count = int(batches.numbers(left[partition][LINE]).searchsorted(last.offset, "right"))
            rows, left[partition] = left[partition].slice(0, count), left[partition].slice(count)
            lines = self._lines_of(partition)
            after = {group: line.position for group, line in lines.items()}
            yield Stretch(partition, lines, rows, after, last.offset)

    def _lines_of(self, partition: str) -> dict[str, Line]:
        lines = self._lines[partition]
        for group in self.reading.readers(partition):
            if group not in lines:
                last = ledger.latest(self.reading.state.store(group), partition)
                lines[group] = last.following() if last else Line(partition)
        return lines
