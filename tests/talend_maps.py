"""A tMap for the jobs of `talend_files`."""

from dataclasses import dataclass, field

from lxml import etree
from talend_files import columns, fixed, kept, lookup, node, row, spelt


@dataclass
class Table:
    tag: str
    name: str
    entries: list
    attributes: dict
    globals: dict = field(default_factory=dict)

    def add_to(self, data):
        given = {"name": self.name, **{k: spelt(v) for k, v in self.attributes.items()}}
        if given.get("expressionFilter"):
            given.setdefault("activateExpressionFilter", "true")
        made = etree.SubElement(data, self.tag, given)
        for each in self.entries:
            etree.SubElement(made, "mapperTableEntries", each)
        for key, code in self.globals.items():
            etree.SubElement(made, "globalMapKeysValues", name=key, expression=code)


def _entries(codes):
    return [columns(name)[0] | {"expression": code} for name, code in codes.items()]


def source(name, keys=None, where="", reloading=None, **attributes):
    """The main table, or a lookup with Java for each of its keys."""
    attributes = {"matchingMode": "UNIQUE_MATCH", "expressionFilter": where, **attributes}
    attributes |= {"lookupMode": "LOAD_ONCE" if reloading is None else "RELOAD"}
    return Table("inputTables", name, _entries(keys or {}), attributes, reloading or {})


def variables(codes):
    """Java by `name:Type`."""
    return Table("varTables", "Var", _entries(codes), {})


def output(name, codes, where="", **attributes):
    """Java by `name:Type`."""
    return Table("outputTables", name, _entries(codes), {"expressionFilter": where, **attributes})


def tmap(*tables, name="tMap_1", **settings):
    """Its links are to be labelled with the names of its tables."""
    data = etree.Element("nodeData")
    for each in tables:
        each.add_to(data)
    schemas = {
        each.name: [{k: v for k, v in e.items() if k != "expression"} for e in each.entries]
        for each in tables
        if each.tag == "outputTables" and "isJoinTableOf" not in each.attributes
    }
    return node(name, schemas=schemas, data=data, **settings)


def around(mapper, **inputs):
    """The parts of a job: fixed rows for each input, the main one first, and `kept` outputs."""
    parts = [mapper]
    for n, (label, (schema, *lines)) in enumerate(inputs.items(), 1):
        parts.append(fixed(schema, *lines, name=f"tFixedFlowInput_{n}"))
        parts.append((row if n == 1 else lookup)(parts[-1].name, mapper.name, label))
    for n, (label, schema) in enumerate(mapper.schemas.items(), 1):
        parts += [kept(schema, n), row(mapper.name, f"tHashOutput_{n}", label)]
    return parts
