"""A feed's status for Prometheus."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rowmill.feeds.status import status
from rowmill.feeds.store import StateFolder
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError

_GAUGES = {
    "healthy": "1 unless the group is silent, or waits for a source or a sink.",
    "backlog": "The files or messages that wait to be read.",
    "outbox": "The parcels that wait to be delivered.",
}
_BY_LABEL = {
    "metrics": (CounterMetricFamily, "count", "counter", "The built-in counters and the user's."),
    "state": (GaugeMetricFamily, "state_rows", "table", "The keys and buckets that are held."),
    "rejects_held": (GaugeMetricFamily, "rejects_held", "step", "The rejects that are held."),
}


@dataclass(eq=False)
class _Collector(Collector):
    state: StateFolder
    groups: Sequence[str]

    def collect(self) -> Iterator[Metric]:
        now, labels = status(self.state, self.groups), ["feed", "group"]
        groups = [([now["feed"], name], group) for name, group in now["groups"].items()]
        for name, meaning in _GAUGES.items():
            gauge = GaugeMetricFamily(f"rowmill_{name}", meaning, labels=labels)
            for own, group in groups:
                gauge.add_metric(own, float(group[name]))
            yield gauge
        for section, (kind, name, label, meaning) in _BY_LABEL.items():
            family = kind(f"rowmill_{name}", meaning, labels=[*labels, label])
            for own, group in groups:
                for key, value in group[section].items():
                    family.add_metric([*own, key], value)
            yield family
        last = GaugeMetricFamily(
            "rowmill_last_input_seconds", "When input last came.", labels=labels
        )
        for own, group in groups:
            if group["last_input"]:
                last.add_metric(own, datetime.fromisoformat(group["last_input"]).timestamp())
        yield last


@contextmanager
def published(
    state: StateFolder, groups: Sequence[str], port: int, run: RunContext
) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(_Collector(state, groups))
    try:
        server, thread = start_http_server(port, "127.0.0.1", registry)
    except (OSError, OverflowError) as error:
        raise RunError(f"cannot serve metrics on port {port}: {error}") from None
    run.log("info", "", f"metrics are at http://127.0.0.1:{server.server_port}/metrics")
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
