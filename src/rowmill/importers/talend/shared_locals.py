"""Talend pastes a subjob's code into one method, so its components see one another's locals.

Such a local is kept in the globalMap.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from rowmill.importers.java import methods, syntax
from rowmill.importers.java.values import OBJECT, Type, type_named
from rowmill.importers.talend.items import Node, Style
from rowmill.importers.talend.wiring import Wiring
from rowmill.importers.translated import Untranslatable

DECLARING = {"tJava": "CODE", "tJavaFlex": "CODE_START", "tLoop": "DECLARATION"}


@dataclass(frozen=True)
class Local:
    node: Node
    name: str
    type_name: str
    type: Type

    @property
    def key(self) -> str:
        return f"{self.node.name}.{self.name}"


def visible(wiring: Wiring, node: Node) -> dict[str, Local]:
    """Those that its subjob declares, and that other code than the declaring names."""
    nodes = wiring.subjobs[node]
    links = wiring.leaving(nodes, Style.RUN_IF)
    return {
        local.name: local
        for each in nodes
        for local in _declared(each)
        if any(_names(text, local) for text in _other_code(nodes, local))
        or any(_names(link.settings.text("CONDITION"), local) for link in links)
    }


def of_others(wiring: Wiring, node: Node) -> list[Local]:
    """Its own that other nodes, or the conditions of links, name."""
    others = tuple(each for each in wiring.subjobs[node] if each is not node)
    links = wiring.leaving(wiring.subjobs[node], Style.RUN_IF)
    conditions = [each.settings.text("CONDITION") for each in links]
    return [
        local
        for local in _declared(node)
        if any(_names(text, local) for text in (*_other_code(others, local), *conditions))
    ]


def wrapped(wiring: Wiring, node: Node, code: str, *, declares: bool = False) -> str:
    """The code, which first takes the locals that it assigns, and at last puts them back."""
    own = {each.name for each in _declarations(node, code)}
    before, after = "", ""
    for local in visible(wiring, node).values():
        is_own = declares and local.node is node
        name, key = re.escape(local.name), f'"{local.key}"'
        changes = rf"(?<![\w.]){name}\s*([-+*/%&|^]?=(?!=)|\+\+|--)|(\+\+|--)\s*{name}\b"
        if is_own or (local.name not in own and re.search(changes, code)):
            kind = local.type_name if local.type == OBJECT else local.type.kind
            taken = f"({kind}) globalMap.get({key})"
            before += "" if is_own else f"{local.type_name} {local.name} = {taken};\n"
            after += f"\nglobalMap.put({key}, {local.name});"
    return before + code + after


def _names(code: str, local: Local) -> bool:
    bare = re.sub(r'"(?:[^"\\\n]|\\.)*"', "", code)
    return bool(re.search(rf"(?<![\w.]){re.escape(local.name)}(?![\w(])", bare))


def _other_code(nodes: tuple[Node, ...], local: Local) -> Iterator[str]:
    for node in nodes:
        for each in node.element.iter():
            is_declaring = node is local.node and each.get("name") == DECLARING[node.type]
            may_name = local.type != OBJECT or "." in each.get("expression", each.get("value", ""))
            if may_name and not is_declaring and each.get("elementRef") != "SCHEMA_COLUMN":
                yield each.get("expression") or each.get("value") or ""
                yield each.get("expressionFilter", "")


def _declared(node: Node) -> list[Local]:
    if node.type not in DECLARING or (node.type == "tLoop" and not node.settings.flag("WHILELOOP")):
        return []
    return _declarations(node, declaring_code(node))


def declaring_code(node: Node) -> str:
    code = node.settings.text(DECLARING[node.type])
    return unquoted(code) + ";" if node.type == "tLoop" else code


def unquoted(code: str) -> str:
    """Studio's defaults for a tLoop have quotes, which its template takes off."""
    return code[1:-1] if re.fullmatch(r'"[^"]*"', code) else code


def _declarations(node: Node, code: str) -> list[Local]:
    found = []
    with suppress(Untranslatable):  # The node's own translation tells of that.
        for each in syntax.statements(code):
            if each.type == "local_variable_declaration":
                written = syntax.text(syntax.field(each, "type"))
                kind = type_named(methods.class_name(written)) or OBJECT
                for part in each.children_by_field_name("declarator"):
                    found.append(
                        Local(node, syntax.text(syntax.field(part, "name")), written, kind)
                    )
    return found
