"""How the rows that a component has worked on become those of its links."""

from collections.abc import Collection, Iterable, Mapping

from rowmill.importers.java.conversions import assigned
from rowmill.importers.java.values import STRING, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend.draft import Draft, Stream
from rowmill.importers.talend.items import Column, Link
from rowmill.importers.translated import Untranslatable


def column_of(link: Link, name: str) -> Column:
    if found := next((each for each in link.columns if each.name == name), None):
        return found
    raise Untranslatable(f"{link.label} has no column {name}", "a column is missing")


def shape(
    node: Draft, columns: list[Column], known: Mapping[str, Value], had: Collection[str]
) -> Stream:
    """Give `stream`, which has the columns `had`, these instead. One not known has its default."""
    values = {e.name: assigned(known.get(e.name, e.type.default), e.type) for e in columns}
    if [value.sql for value in values.values()] != [*map(quoted, had)] or [*values] != [*had]:
        node.project(values)
    return node.stream


def send(
    node: Draft, connector: str, stream: Stream, known: Mapping[str, Value], had: Collection[str]
) -> None:
    """As `shape`, for the links of one output. It leaves the node's `stream` as it is."""
    main = node.stream
    for link in node.outputs(connector):
        node.stream = stream
        node.routes[link] = shape(node, link.columns, known, had)
    node.stream = main


def by_position(columns: list[Column], link: Link) -> dict[str, Value]:
    return {own.name: given.value for own, given in zip(columns, link.columns, strict=False)}


def reason(columns: Iterable[str]) -> Value:
    """In the rejects of a step that got these columns."""
    taken, name = {each.lower() for each in columns}, "reason"
    while name in taken:
        name = f"reject_{name}"
    return Value(quoted(name), STRING, never_null=True)
