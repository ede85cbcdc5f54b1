"""Kafka clients for a connection, and their errors as users should hear of them."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rowmill.model.context import RunContext
from rowmill.model.errors import Absent, CheckError, RunError, unknown
from rowmill.model.extras import library
from rowmill.model.project import Connection

TIMEOUT = 10
"""The seconds that one request may take."""
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())
"""The client's own chatter goes here, and not to standard error."""


class Brokers:
    def __init__(self, given: Connection | str, run: RunContext) -> None:
        connection = run.connection(given)
        if not (found := re.fullmatch(r"kafka://([^/@?]+)/?", connection.url)):
            raise CheckError("write a Kafka URL as kafka://host:9092, or kafka://a:9092,b:9092")
        self.module, self.shown, self.run = library("confluent_kafka", "kafka"), found[0], run
        self.settings: dict[str, Any] = {"bootstrap.servers": found[1], "client.id": "rowmill"}
        if connection.user and connection.password:
            self.settings |= {
                "security.protocol": "SASL_SSL",
                "sasl.mechanism": "PLAIN",
                "sasl.username": connection.user,
                "sasl.password": connection.password.get_secret_value(),
            }
        self.settings |= connection.options
        self.trouble: str | None = None
        """The last thing that a client said was wrong."""
        self.is_down = False

    def _heard(self, error: Any) -> None:
        if error.code() == self.module.KafkaError._ALL_BROKERS_DOWN:
            self.is_down = True
        else:
            self.trouble = re.sub(r" \(after .*", "", error.str())

    def _client(self, kind: Any, own: Mapping[str, Any]) -> Any:
        """Its `own` settings are those that exactly-once rests on, so no option changes them."""
        try:
            return kind({**self.settings, **own, "error_cb": self._heard, "logger": _LOG})
        except self.module.KafkaException as error:
            raise CheckError(f"in its connection: {error.args[0].str()}") from None

    def consumer(self, group: str) -> Any:
        own = {
            "group.id": group,
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "error",
        }
        return self._client(self.module.Consumer, own)

    def producer(self, transactional_id: str, on_failure: Callable[[Any, Any], None]) -> Any:
        reports = {"on_delivery": on_failure, "delivery.report.only.error": True}
        return self._client(self.module.Producer, {"transactional.id": transactional_id, **reports})

    def partitions(self, client: Any, topic: str) -> list[int]:
        with self.failing(client):
            found = client.list_topics(topic, timeout=TIMEOUT).topics[topic]
            if found.error and found.error.code() == self.module.KafkaError.UNKNOWN_TOPIC_OR_PART:
                others = [n for n in client.list_topics(timeout=TIMEOUT).topics if n[:2] != "__"]
                raise Absent(f"{self.shown} has {unknown('topic', topic, others)}")
            if found.error:
                raise self.module.KafkaException(found.error)
        return sorted(found.partitions)

    def topic_id(self, topic: str) -> str:
        admin = self._client(library("confluent_kafka.admin", "kafka").AdminClient, {})
        with self.failing(admin):
            asked = admin.describe_topics(
                self.module.TopicCollection([topic]), request_timeout=TIMEOUT
            )
            return str(asked[topic].result().topic_id)

    @contextmanager
    def failing(self, client: Any = None) -> Iterator[None]:
        try:
            yield
        except self.module.KafkaException as error:
            if client is not None and not (hasattr(client, "assignment") and client.assignment()):
                client.poll(0)  # Which lets it say why.
            said = error.args[0].str() + (f"; {self.trouble}" if self.trouble else "")
            self.trouble = None
            raise RunError(self.run.masked(f"{self.shown}: {said}")) from error
