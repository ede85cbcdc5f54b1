"""A transactional producer, and what its failures mean."""

from collections.abc import Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

import pyarrow as pa

from rowmill.feeds.kafka_clients import TIMEOUT, Brokers
from rowmill.model.errors import RunError


def pairs(messages: pa.Table) -> Iterator[tuple[bytes | None, bytes]]:
    keys, values = (column.cast(pa.binary()).to_pylist() for column in messages.columns[:2])
    return zip(keys, values, strict=True)


class Publisher:
    def __init__(self, brokers: Brokers, topic: str) -> None:
        self.brokers, self.topic = brokers, topic
        self.producer: Any = None
        self.refused: dict[tuple[bytes | None, bytes], str] = {}
        """Why messages can never be sent, by their keys and values."""
        self._invalid: dict[tuple[bytes | None, bytes], str] = {}

    def connect(self, transactional_id: str) -> None:
        """This ends what an earlier producer of that id has left open, and shuts it out."""
        self.producer = self.brokers.producer(transactional_id, self._failed)
        self.brokers.partitions(self.producer, self.topic)
        with self.brokers.failing(self.producer):
            self.producer.init_transactions(TIMEOUT)

    def _failed(self, error: Any, message: Any) -> None:
        if error.code() == self.brokers.module.KafkaError.INVALID_RECORD:
            self._invalid[message.key(), message.value()] = error.str()

    def begin(self) -> None:
        with self.brokers.failing(self.producer):
            self.producer.begin_transaction()

    def send(self, messages: pa.Table) -> None:
        with self.brokers.failing(self.producer):
            for key, value in pairs(messages):
                while not self._queued(key, value):
                    self.brokers.run.stopping.check()
                    self.producer.poll(0.1)

    def _queued(self, key: bytes | None, value: bytes) -> bool:
        try:
            self.producer.produce(self.topic, value, key)
        except BufferError:
            return False
        except self.brokers.module.KafkaException as error:
            if error.args[0].code() == self.brokers.module.KafkaError.MSG_SIZE_TOO_LARGE:
                self.refused[key, value] = error.args[0].str()
            raise
        return True

    def flush(self) -> None:
        """The client gives up on a message when its transaction times out."""
        with self.brokers.failing(self.producer):
            while self.producer.flush(0.1):
                self.brokers.run.stopping.check()
                if self.brokers.is_down:
                    self.brokers.is_down = False
                    self.brokers.partitions(self.producer, self.topic)

    def mark(self, place: Any, group: Any) -> None:
        """If a broker dies meanwhile, the client may wait for ever, whatever its time-out.

        It is then left to wait. It commits nothing, and the next producer shuts it out.
        """
        producer, answer = self.producer, Future[None]()

        def ask() -> None:
            try:
                answer.set_result(producer.send_offsets_to_transaction([place], group, TIMEOUT))
            except Exception as error:
                answer.set_exception(error)

        Thread(target=ask, daemon=True).start()
        if not wait([answer], TIMEOUT * 1.5).done:
            raise RunError(f"{self.brokers.shown}: no answer came within a transaction")
        with self.brokers.failing(producer):
            answer.result()

    def commit(self) -> None:
        with self.brokers.failing(self.producer):
            self.producer.commit_transaction(TIMEOUT)

    def drop(self) -> None:
        if self.producer is not None:
            self.producer.purge(blocking=False)
        self.producer, invalid, self._invalid = None, self._invalid, {}
        # A broker refuses a whole request for one message: mostly, a compacted topic for no key.
        self.refused |= {pair: why for pair, why in invalid.items() if pair[0] is None} or invalid
