"""The tables of a tMap, as its editor stores them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rowmill.importers.java import syntax
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import Column, Link, Style
from rowmill.importers.talend.settings import children
from rowmill.importers.translated import Untranslatable

ERROR_COLUMNS = ("errorMessage", "errorStackTrace")


@dataclass(frozen=True, eq=False)
class Table:
    attributes: Mapping[str, str]
    entries: list[Column]
    globals: dict[str, str]
    """Java for each key and value that a lookup puts in the globalMap before it is loaded again."""
    link: Link | None

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def is_set(self, attribute: str) -> bool:
        return self.attributes.get(attribute) == "true"

    @property
    def columns(self) -> list[Column]:
        """The editor's own copy of a link's schema may be stale."""
        return self.link.columns if self.link else self.entries

    @property
    def codes(self) -> dict[str, str]:
        """The expression of each column that has one."""
        given = {each.name: each.attributes.get("expression", "") for each in self.entries}
        codes = {each.name: given.get(each.name, "") for each in self.columns}
        return {name: code for name, code in codes.items() if not syntax.is_blank(code)}

    @property
    def filter(self) -> str:
        code = self.attributes.get("expressionFilter", "")
        return code.strip() if self.is_set("activateExpressionFilter") else ""

    @property
    def java(self) -> str:
        return "\n".join([self.filter, *self.codes.values(), *self.globals.values()])

    @property
    def is_inner(self) -> bool:
        return self.is_set("innerJoin")

    @property
    def reloads(self) -> bool:
        return bool(self.link and is_reloaded(self.link))

    @property
    def takes_rest(self) -> bool:
        return self.is_set("reject")

    @property
    def takes_misses(self) -> bool:
        return self.is_set("rejectInnerJoin")

    @property
    def takes_errors(self) -> bool:
        names = {each.name for each in self.entries}
        return self.name.endswith("ErrorReject") and names >= {*ERROR_COLUMNS}

    @property
    def is_normal(self) -> bool:
        return not (self.takes_rest or self.takes_misses or self.takes_errors)


@dataclass(frozen=True)
class Tables:
    main: Table
    lookups: list[Table]
    variables: list[Table]
    outputs: list[Table]
    """Those that a link leaves by, in the order that Talend fills them."""
    leaves_a_rest: bool
    """Whether every normal output has a filter. One that no link leaves by counts too."""

    def __iter__(self) -> Iterator[Table]:
        return iter([self.main, *self.lookups, *self.variables, *self.outputs])

    def read_of(self, lookup: Table) -> list[Column]:
        named = fields_named(lookup.name, "\n".join(each.java for each in self))
        return [each for each in lookup.columns if each.name in named]


def fields_named(row: str, code: str) -> set[str]:
    return set(re.findall(rf"(?<![\w$]){re.escape(row)}\s*\.\s*([\w$]+)", code))


def is_reloaded(link: Link) -> bool:
    """Whether it is a lookup that its tMap loads again for each row."""
    data = children(link.target.element, "nodeData")
    return link.style is Style.LOOKUP and any(
        each.get("name") == link.label and each.get("lookupMode", "LOAD_ONCE") != "LOAD_ONCE"
        for tables in data
        for each in children(tables, "inputTables")
    )


def read_tables(node: Draft) -> Tables:
    data = children(node.node.element, "nodeData")
    if not data:
        raise Untranslatable("a tMap with no tables, or with those of Studio 4.0, is not supported")
    main = node.input
    arriving = node.job.process.into(node.node, Style.LOOKUP)
    if starved := [e.label for e in arriving if not (e in node.incoming or is_reloaded(e))]:
        raise Untranslatable(f"no rows reach its lookup {starved[0]}", "no rows reach a lookup")

    def tables(tag: str, links: list[Link]) -> list[Table]:
        return [_table(each, {e.label: e for e in links}) for each in children(data[0], tag)]

    inputs = [each for each in tables("inputTables", [main, *arriving]) if each.link]
    outputs = tables("outputTables", node.outputs())
    return Tables(
        next((e for e in inputs if e.link is main), Table({"name": main.label}, [], {}, main)),
        [each for each in inputs if each.link is not main],
        [each for each in tables("varTables", []) if each.entries],
        sorted((e for e in outputs if e.link), key=lambda e: (e.takes_rest, e.takes_misses)),
        all(each.filter for each in outputs if each.is_normal and each.entries),
    )


def _table(element: Any, links: Mapping[str, Link]) -> Table:
    entries = children(element, "mapperTableEntries")
    pairs = children(element, "globalMapKeysValues")
    return Table(
        dict(element.attrib),
        [Column(each.get("name", ""), dict(each.attrib)) for each in entries],
        {each.get("name", ""): each.get("expression", "") for each in pairs},
        links.get(element.get("isJoinTableOf") or element.get("name")),
    )
