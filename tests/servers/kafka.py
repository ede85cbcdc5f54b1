"""A real Apache Kafka broker: one KRaft node."""

import subprocess
import uuid
from contextlib import closing, suppress

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from servers.processes import SERVICES, Server, absent, free_port, own_folder, program

SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
controller.listener.names=CONTROLLER
log.dirs={folder}/logs
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
"""


class Broker(Server):
    @property
    def url(self):
        return f"kafka://127.0.0.1:{self.port}"

    def settings(self, **more):
        return {"bootstrap.servers": f"127.0.0.1:{self.port}", "log_level": 0, **more}

    def ready(self):
        with suppress(KafkaException):
            return super().ready() and AdminClient(self.settings()).list_topics(timeout=1).brokers
        return False

    def topic(self, partitions=1, name=None, config=None):
        name, admin = name or f"t{uuid.uuid4().hex[:8]}", AdminClient(self.settings())
        admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result()
        while len(admin.list_topics(name, timeout=10).topics[name].partitions) < partitions:
            pass
        return name

    def send(self, topic, values, *, partition=0, key=None):
        producer = Producer(self.settings(**{"enable.idempotence": True}))
        for value in values:
            producer.produce(topic, value, key, partition)
        assert not producer.flush(30)

    def committed(self, topic):
        """Every message that a read_committed consumer gets, partition by partition."""
        own = {"group.id": "test", "isolation.level": "read_committed", "fetch.wait.max.ms": 20}
        with closing(Consumer(self.settings(**own, **{"enable.partition.eof": True}))) as consumer:
            left = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, each, 0) for each in left])
            found = []
            while left:
                message = consumer.poll(60)
                if not message.error():
                    found.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    left.discard(message.partition())
        return sorted(found, key=lambda each: (each.partition(), each.offset()))


@pytest.fixture(scope="session")
def kafka():
    if not (SERVICES / "kafka").is_dir():
        absent("Kafka")
    java = [program("java"), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{SERVICES}/kafka/*"]
    with own_folder() as folder:
        port, file = free_port(), folder / "server.properties"
        file.write_text(SETTINGS.format(port=port, controller=free_port(), folder=folder))
        form = ["kafka.tools.StorageTool", "format", "-t", "rowmillTestClusterIdAA", "-c", file]
        subprocess.run([*java, *form], check=True, capture_output=True)
        with Broker([*java, "kafka.Kafka", file], port, folder) as broker:
            yield broker
