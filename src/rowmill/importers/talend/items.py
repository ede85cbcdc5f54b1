"""What the file of a job holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from rowmill.importers.java.values import Kind, Type, Value
from rowmill.importers.library import read_xml
from rowmill.importers.marks import quoted
from rowmill.importers.talend.properties import spelt_out
from rowmill.importers.talend.settings import Settings, children
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError

PASSING = "tDummyRow"
"""What Talend puts in the place of a node that is switched off between two rows that are on."""
_KINDS = {f"id_{kind}": kind for kind in Kind} | dict.fromkeys(
    ("id_Password", "id_File", "id_Directory", "id_List Of Value"), Kind.STRING
)
_PRIMITIVE = (
    *(Kind.BOOLEAN, Kind.CHAR, Kind.BYTE, Kind.SHORT),
    *(Kind.INT, Kind.LONG, Kind.FLOAT, Kind.DOUBLE),
)


def java_type(name: str, *, nullable: bool = True) -> Type:
    """Of a name such as `id_Integer`."""
    if name not in _KINDS:
        raise Untranslatable(f"the type {name.removeprefix('id_')} is not supported")
    return Type(_KINDS[name], is_primitive=not nullable and _KINDS[name] in _PRIMITIVE)


@dataclass(frozen=True)
class Column:
    name: str
    attributes: Mapping[str, str]
    """As the file has them: `key`, `length`, `precision`, `defaultValue`, `sourceType`..."""

    @property
    def type(self) -> Type:
        return java_type(self.attributes.get("type") or "id_String", nullable=self.is_nullable)

    @property
    def is_nullable(self) -> bool:
        return self.attributes.get("nullable") == "true"

    @property
    def is_key(self) -> bool:
        return self.attributes.get("key") == "true"

    @property
    def pattern(self) -> str:
        """Java for the mask of a date."""
        return self.attributes.get("pattern", "")

    @property
    def value(self) -> Value:
        """In a stream that has it under its own name."""
        return Value(quoted(self.name), self.type)


@dataclass(frozen=True)
class Schema:
    connector: str
    name: str
    columns: list[Column]


@dataclass(eq=False)
class Node:
    name: str
    type: str
    settings: Settings
    schemas: list[Schema]
    element: Any

    @property
    def columns(self) -> list[Column]:
        """Those of its main schema."""
        return self.schema("FLOW", self.name)

    def schema(self, connector: str, name: str = "") -> list[Column]:
        ranked = sorted(self.schemas, key=lambda s: (s.connector != connector, s.name != name))
        return ranked[0].columns if ranked else []

    @property
    def position(self) -> tuple[float, float]:
        return float(self.element.get("posX", 0)), float(self.element.get("posY", 0))

    @property
    def note(self) -> str | None:
        label = self.settings.text("LABEL")
        own = "" if "__" in label else label  # Studio fills in such names as __TABLE__.
        return "\n".join(filter(None, [own, self.settings.text("COMMENT").strip()])) or None


class Style(IntEnum):
    MAIN = 0
    SUBJOB_OK = 1
    COMPONENT_OK = 3
    SUBJOB_ERROR = 4
    COMPONENT_ERROR = 5
    RUN_IF = 6
    ITERATE = 7
    LOOKUP = 8
    MERGE = 10
    OTHER = -1


ROWS = (Style.MAIN, Style.LOOKUP, Style.MERGE)


@dataclass(eq=False)
class Link:
    source: Node
    target: Node
    style: Style
    label: str
    """What Java calls its row."""
    connector: str
    """The output of its source: FLOW, REJECT, FILTER, UNIQUE..."""
    schema_name: str
    merge_order: int
    settings: Settings

    @property
    def columns(self) -> list[Column]:
        return self.source.schema(self.connector, self.schema_name)


@dataclass
class Process:
    root: Any
    settings: Settings
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        return [each.get("text", "").strip() for each in children(self.root, "note")]

    def into(self, node: Node, *styles: Style) -> list[Link]:
        found = [each for each in self.links if each.target is node and each.style in styles]
        return sorted(found, key=lambda each: (each.style is Style.LOOKUP, each.merge_order))

    def out_of(self, node: Node, *styles: Style) -> list[Link]:
        return [each for each in self.links if each.source is node and each.style in styles]


def is_process(root: Any) -> bool:
    return str(root.tag).rpartition("}")[2] == "ProcessType"


def read_process(path: Path) -> Process:
    root = read_xml(path)
    if not is_process(root):
        raise CheckError(f"{path} is no Talend job: it starts with <{root.tag.rpartition('}')[2]}>")
    nodes = {node.name: node for node in map(_node, children(root, "node"))}
    links = [
        _link(each, nodes)
        for each in children(root, "connection")
        if {each.get("source"), each.get("target")} <= nodes.keys()
    ]
    links = [each for each in links if each.settings.flag("ACTIVATE", default=True)]
    rows = [each for each in links if each.style in ROWS]
    between = {each.source for each in rows} & {each.target for each in rows}
    off = {each for each in nodes.values() if not each.settings.flag("ACTIVATE", default=True)}
    for node in off & between:
        node.type, node.settings = PASSING, Settings(None)
    off -= between
    return Process(
        root,
        Settings(next(iter(children(root, "parameters")), None)),
        [each for each in nodes.values() if each not in off],
        [each for each in links if not off & {each.source, each.target}],
    )


def _node(element: Any) -> Node:
    schemas = [
        Schema(
            _connector(each.get("connector")),
            each.get("name", ""),
            [Column(c.get("name", ""), dict(c.attrib)) for c in children(each, "column")],
        )
        for each in children(element, "metadata")
    ]
    settings, kind = Settings(spelt_out(element)), element.get("componentName", "")
    return Node(settings.text("UNIQUE_NAME", kind), kind, settings, schemas, element)


def _connector(name: str | None) -> str:
    return "FLOW" if name in (None, "MAIN") else str(name)


def _link(element: Any, nodes: Mapping[str, Node]) -> Link:
    styles = {str(each.value): each for each in Style}
    return Link(
        nodes[element.get("source")],
        nodes[element.get("target")],
        styles.get(element.get("lineStyle", "0"), Style.OTHER),
        element.get("label", ""),
        _connector(element.get("connectorName")),
        element.get("metaname", ""),
        int(element.get("mergeOrder", 0)),
        Settings(element),
    )
