import struct

import pytest
from feeding import until
from kettle_files import gaps, grid, ktr, step, translated
from support import rows

import rowmill as rm
from rowmill.steps.columns import DeriveEach

ROWS = grid({"id": "Integer", "text": "String"}, ["7", "two\nlines"], ["", ""])


def producer(servers="127.0.0.1:9", **settings):
    direct = {"connectionType": "DIRECT", "directBootstrapServers": servers, "topic": "t"}
    return step("KafkaProducerOutput", **direct | {"messageField": "text"} | settings)


def test_a_field_is_the_message_and_an_integer_key_has_eight_bytes(kafka):
    topic, servers = kafka.topic(), kafka.url.removeprefix("kafka://")
    rm.run(ktr(ROWS, producer("${BUS}", topic=topic, keyField="id"), params={"BUS": servers}))
    sent = [(each.key(), each.value()) for each in until(lambda: kafka.committed(topic))]
    assert sent == [(struct.pack(">q", 7), b"two\nlines"), (None, None)]


def test_values_are_serialized_as_java_does():
    made = rm.Rows(n=[-2], x=[1.5], s=["é"]) >> DeriveEach("java_bytes(value)")
    assert rows(made) == [
        {"n": struct.pack(">q", -2), "x": struct.pack(">d", 1.5), "s": "é".encode()}
    ]


def test_a_login_is_not_copied_and_keys_are_partitioned_as_in_java():
    login = 'x.PlainLoginModule required username="ann" password="sesame";'
    config = {"sasl.jaas.config": login, "linger.ms": 5, "compression.type": "gzip"}
    [_, entry] = translated(ktr(ROWS, producer(advancedConfig=config))).content["flow"]
    assert entry["write_kafka"]["connection"] == {
        "url": "kafka://127.0.0.1:9",
        "user": "ann",
        "password": "${env.KAFKA_127_0_0_1_9_PASSWORD}",
        "options": {"partitioner": "murmur2_random", "compression.type": "gzip"},
    }


def test_a_named_cluster_is_a_connection_of_that_name():
    named = producer(connectionType="CLUSTER", clusterName="main")
    assert translated(ktr(ROWS, named)).content["flow"][1]["write_kafka"]["connection"] == "main"


@pytest.mark.parametrize("option", ["ssl.keystore.location", "partitioner.class"])
def test_an_option_that_matters_is_a_gap(option):
    assert option in gaps(ROWS, producer(advancedConfig={option: "x"}))[0]
