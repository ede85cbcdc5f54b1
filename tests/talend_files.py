"""Small Talend jobs, written as Studio writes them."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree

import rowmill as rm
from rowmill.files.yaml_writing import text_of
from rowmill.importers.talend.library import Library

NAMESPACE = "platform:/resource/org.talend.model/model/TalendFile.xsd"
STYLES = {
    "SUBJOB_OK": 1,
    "COMPONENT_OK": 3,
    "SUBJOB_ERROR": 4,
    "COMPONENT_ERROR": 5,
    "RUN_IF": 6,
    "ITERATE": 7,
}
PRIMITIVES = {"int": "Integer", "char": "Character"} | {
    each.lower(): each for each in ("Long", "Short", "Byte", "Float", "Double", "Boolean")
}


def columns(schema):
    """Of `id:int, name, day:Date:dd/MM/yyyy`. A `*` marks a key. Mappings are attributes."""
    if not isinstance(schema, str):
        return list(schema)
    found = []
    for each in filter(None, map(str.strip, schema.split(", "))):
        name, kind, pattern = [*each.split(":", 2), "", ""][:3]
        found.append(
            {
                "name": name.lstrip("*"),
                "type": f"id_{PRIMITIVES.get(kind, kind or 'String')}",
                "nullable": str(kind not in PRIMITIVES).lower(),
                "key": str(name.startswith("*")).lower(),
                "pattern": f'"{pattern}"' if pattern else "",
            }
        )
    return found


def parameters(parent, settings):
    for name, value in settings.items():
        kind = (
            "CHECK" if isinstance(value, bool) else "TABLE" if isinstance(value, list) else "TEXT"
        )
        made = etree.SubElement(
            parent, "elementParameter", field=kind, name=name.replace("__", ":")
        )
        for row in value if kind == "TABLE" else ():
            for ref, cell in row.items():
                etree.SubElement(made, "elementValue", elementRef=ref, value=spelt(cell))
        if kind != "TABLE":
            made.set("value", spelt(value))


def spelt(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def java(value):
    """A literal."""
    if not isinstance(value, str):
        return "null" if value is None else spelt(value)
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return '"' + "".join(escapes.get(each, each) for each in value) + '"'


@dataclass
class Node:
    """Its type is its name without the number."""

    name: str
    schemas: dict
    settings: dict
    data: object = None
    """An element to put within it, as a tMap's nodeData."""

    def add_to(self, root):
        made = etree.SubElement(root, "node", componentName=self.name.rpartition("_")[0])
        parameters(made, {"UNIQUE_NAME": self.name, **self.settings})
        for output, schema in self.schemas.items():
            connector, name = (output, output) if output.isupper() else ("FLOW", output)
            name = self.name if output == "FLOW" else name
            metadata = etree.SubElement(made, "metadata", connector=connector, name=name)
            for column in columns(schema):
                etree.SubElement(metadata, "column", column)
        if self.data is not None:
            made.append(self.data)


def node(name, schema="", /, *, schemas=None, data=None, **settings):
    """`schemas` has those of other outputs: by connector in capitals, or by a tMap's name."""
    main = {"FLOW": schema} if schema or not schemas else {}
    return Node(name, main | (schemas or {}), settings, data)


@dataclass
class Link:
    source: str
    target: str
    connector: str = "FLOW"
    style: int = 0
    label: str | None = None
    attributes: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)

    def add_to(self, root, label):
        label = self.label or label
        ends = {"source": self.source, "target": self.target, "connectorName": self.connector}
        given = {"label": label, "metaname": label, "lineStyle": str(self.style)}
        parameters(
            etree.SubElement(root, "connection", ends | given | self.attributes), self.settings
        )


def row(source, target, label=None, connector="FLOW"):
    """By default the links of a job are called row1, row2..."""
    return Link(source, target, connector, 0, label)


def lookup(source, target, label=None, connector="FLOW"):
    return Link(source, target, connector, 8, label)


def merge(source, target, order, label=None):
    return Link(source, target, "FLOW", 10, label, {"mergeOrder": str(order)})


def on(trigger, source, target, condition=None):
    """One of STYLES."""
    settings = {"CONDITION": condition} if condition else {}
    return Link(source, target, trigger, STYLES[trigger], trigger, settings=settings)


def chain(*nodes):
    """The nodes, and a row from each to the next."""
    return [*nodes, *(row(a.name, b.name) for a, b in itertools.pairwise(nodes))]


def fixed(schema, *lines, name="tFixedFlowInput_1"):
    """Rows of Python's values, or of Java where a value is in a list of its own."""
    names = [each["name"] for each in columns(schema)]
    cells = [[v[0] if isinstance(v, list) else java(v) for v in line] for line in lines]
    table = [dict(zip(names, line, strict=True)) for line in cells]
    return node(name, schema, NB_ROWS=1, USE_SINGLEMODE=False, USE_INTABLE=True, INTABLE=table)


def kept(schema, number=1):
    """A tHashOutput, whose rows `tables` gives."""
    return node(f"tHashOutput_{number}", schema, APPEND=True)


def item(*parts, contexts=None, path="job_0.1.item", settings=None, namespace=None):
    """`contexts` has, for each, values by `name` or by `name:Integer`. The first is the default."""
    contexts = contexts or {"Default": {}}
    root = etree.Element(f"{{{NAMESPACE}}}ProcessType", nsmap={"talendfile": NAMESPACE})
    root.set("defaultContext", next(iter(contexts)))
    for name, values in contexts.items():
        context = etree.SubElement(root, "context", name=name)
        for column, value in zip(columns(", ".join(values)), values.values(), strict=True):
            given = {"name": column["name"], "type": column["type"], "value": spelt(value)}
            etree.SubElement(context, "contextParameter", given)
    parameters(etree.SubElement(root, "parameters"), settings or {})
    flat = [each for part in parts for each in (part if isinstance(part, list) else [part])]
    for each in (each for each in flat if isinstance(each, Node)):
        each.add_to(root)
    labels = (f"row{n}" for n in itertools.count(1))
    for each in (each for each in flat if isinstance(each, Link)):
        each.add_to(root, each.label or next(labels))
    if namespace:
        root.set("xmlns", namespace)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(etree.tostring(root, encoding="UTF-8", pretty_print=True))
    return Path(path)


def translated(path):
    return Library().translate(Path(path)).result


def yaml_of(*parts, **options):
    return text_of(translated(item(*parts, **options)).content)


def gaps(*parts, **options):
    return {each.step: each.reason for each in translated(item(*parts, **options)).all_gaps()}


def run(*parts, params=None, **options):
    """The summary of a job, which has `variables` and `tables`."""
    return rm.run(rm.load(item(*parts, **options)), params or {})


def tables(*parts, **options):
    """What each `kept` has got, as tuples, by its number."""
    found = run(*parts, **options).tables
    return {
        int(name.rpartition("_")[2]): [tuple(each.values()) for each in table.to_pylist()]
        for name, table in found.items()
        if name.startswith("tHashOutput_")
    }


def through(*nodes, **options):
    """The rows that the last of a chain of nodes gives."""
    return tables(chain(*nodes, kept(nodes[-1].schemas["FLOW"])), **options)[1]


def described(path, *, kind="ProcessItem", deleted=False, folder="", **attributes):
    """Write the .properties of an item. Its id is by default its name, after an underscore."""
    label, _, version = Path(path).stem.rpartition("_")
    root = etree.Element("XMI", nsmap={"p": "http://www.talend.org/properties"})
    own = {"id": f"_{label}", "label": label, "version": version} | attributes
    state = {"path": folder, "deleted": spelt(deleted)}
    for tag, given in {"Property": own, "ItemState": state, kind: {}}.items():
        etree.SubElement(root, f"{{{root.nsmap['p']}}}{tag}", given)
    Path(path).with_suffix(".properties").write_bytes(etree.tostring(root))
    return Path(path)


def code(number, text):
    return node(f"tJava_{number}", CODE=text)


def say(number, text):
    """A tJava that prints a Java expression."""
    return code(number, f"System.out.println({text});")


def get(key, kind="String"):
    return f'(({kind})globalMap.get("{key}"))'


def outputs(source, component, *more):
    """The rows of each of a component's schemas, in their order."""
    parts = [chain(source, component), *more]
    linked = [name for name in component.schemas if name != "OTHER"]
    for n, name in enumerate(linked, 1):
        parts += [kept(component.schemas[name], n)]
        parts += [row(component.name, f"tHashOutput_{n}", connector=name)]
    found = tables(*parts)
    return [found[n] for n in sorted(found)]
