"""The step that sends rows to Kafka."""

import re
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Value
from rowmill.importers.translated import Untranslatable

_AS_JAVA_DOES = {"partitioner": "murmur2_random"}
_OPTIONS = {
    "compression.type": "compression.type",
    "security.protocol": "security.protocol",
    "sasl.mechanism": "sasl.mechanism",
    "max.request.size": "message.max.bytes",
}
_TUNING = re.compile(
    r".*\.(ms|bytes|size|memory|serializer)|acks|retries|enable\.idempotence|max\.in\.flight\..*"
)


@translates("KafkaProducerOutput", row_by_row=True)
def kafka_producer(step: Draft) -> None:
    """`write_kafka`. Key stores, Kerberos, headers and a topic from a field are gaps."""
    key, message = (step.settings.text(tag) for tag in ("keyField", "messageField"))
    step.settings.ignore("topicField")
    options = {"connection": _connection(step), "topic": step.option("topic")}
    if key and (key in step.fields or step.fields.is_open):
        value = step.fields[key]
        options["key"] = _serialized(value.to(Kind.STRING) if step.file.is_hop else value)
    step.add("write_kafka", {**options, "value": _serialized(step.fields[message])})


def _serialized(value: Value) -> str:
    return value.sql if value.kind in (Kind.STRING, Kind.BINARY) else f"java_bytes({value})"


def _connection(step: Draft) -> Any:
    """It is named after its brokers or its cluster, or `kafka` if a variable holds those."""
    settings = step.settings
    given, client = _advanced(step), step.option("clientId")
    cluster, servers = (
        settings.text("clusterName", "kafka"),
        settings.text("directBootstrapServers"),
    )
    if settings.text("connectionType") == "CLUSTER" or not servers.strip():
        return step.file.library.connect(cluster, {})
    servers = re.sub(r"\w+://|\s", "", step.file.variables.option(servers))
    name = "kafka" if "\0" in servers else servers
    login = _login(step, name, given.pop("sasl.jaas.config", ""))
    options = _AS_JAVA_DOES | ({"client.id": client} if client else {})
    for option, value in given.items():
        if option in _OPTIONS:
            options[_OPTIONS[option]] = step.file.variables.option(value)
        elif not _TUNING.fullmatch(option):
            raise Untranslatable(f"the Kafka option {option} is not supported")
    if options.get("compression.type") == "none":
        del options["compression.type"]
    return step.file.library.connect(
        name, {"url": f"kafka://{servers}", **login, "options": options}
    )


def _advanced(step: Draft) -> dict[str, str]:
    """Later versions write them as attributes, and earlier ones as tags."""
    given = {
        each.element.get("property", each.element.tag): each.element.get("value", each.text())
        for each in step.settings.each("advancedConfig/*")
    }
    return {name: value for name, value in given.items() if value.strip() not in ("", "Encrypted")}


def _login(step: Draft, name: str, config: str) -> dict[str, Any]:
    if not config:
        return {}
    given = dict(re.findall(r"""(username|password)\s*=\s*["']([^"']*)""", config))
    if len(given) < 2:
        raise Untranslatable("its sasl.jaas.config has no user name and password")
    password = step.file.password(f"kafka {name}", given["password"])
    return {"user": step.file.variables.option(given["username"]), "password": password}
