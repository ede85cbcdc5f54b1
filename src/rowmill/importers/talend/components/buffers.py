"""A job's buffer, which holds rows as text, by the places of their columns."""

from collections.abc import Sequence

from rowmill.importers.java import cells
from rowmill.importers.java.values import STRING, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.fields import pattern_of
from rowmill.importers.talend.source_job import SourceJob

TABLE = "globalBuffer"


def width(job: SourceJob) -> int:
    nodes = (each for each in job.process.nodes if each.type == "tBufferOutput")
    return max((len(each.columns) for each in nodes), default=0)


def _places(count: int) -> list[str]:
    return [f"field {number}" for number in range(1, count + 1)]


def read(node: Draft, table: str, count: int) -> None:
    names = _places(max(count, 1))
    node.add("read_memory", {"table": table, "if_missing": dict.fromkeys(names, "text")})
    convert(node, [Value(quoted(name), STRING) for name in names])


def convert(node: Draft, texts: Sequence[Value]) -> None:
    """Into the node's own columns."""
    columns = node.node.columns
    values = {each.name: each.type.default for each in columns}
    for each, text in zip(columns, texts, strict=False):
        values[each.name] = cells.parsed(text, each.type, pattern_of(node, each))
    node.project(values)


@component("tBufferOutput", carries=True)
def buffer_output(node: Draft) -> None:
    """`write_memory`, as text."""
    node.conform()
    rows, names = node.stream, _places(width(node.job))
    texts = [cells.formatted(each.value, pattern_of(node, each)) for each in node.node.columns]
    texts += [constant(None, STRING)] * (len(names) - len(texts))
    if names:
        node.derive(dict(zip(names, texts, strict=True)))
        node.add("select", {"columns": names})
        node.add("write_memory", {"table": TABLE, "append": True})
    node.stream = rows


@component("tBufferInput")
def buffer_input(node: Draft) -> None:
    """`read_memory`."""
    read(node, TABLE, width(node.job))
