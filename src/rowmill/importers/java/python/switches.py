"""Java's switch as Python's match. A case that falls through repeats the lines of the next."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

from tree_sitter import Node

from rowmill.importers.java.python import reading
from rowmill.importers.java.python.conversions import assigned, not_null
from rowmill.importers.java.python.jumps import Loop
from rowmill.importers.java.python.module import suite
from rowmill.importers.java.python.terms import Term
from rowmill.importers.java.syntax import children, field, unsupported

if TYPE_CHECKING:
    from rowmill.importers.java.python.statements import Body

_ENDINGS = ("break_statement", "continue_statement", "return_statement", "throw_statement")
_ANY = "_"


def switch(body: "Body", node: Node) -> list[str]:
    subject = not_null(body.code.term(field(node, "condition")))
    parts: list[Node] = []
    for group in children(field(node, "body")):
        if group.type != "switch_block_statement_group":
            raise unsupported(group)
        parts += _flat(children(group))
    cases = [(labels, _until_end(parts[end:])) for labels, end in _labels(parts)]
    breaks = any(any(reading.own_breaks(each)) for _, nodes in cases for each in nodes)
    once, written = Loop(takes=("break",)), {}
    with body.scope(), body.jumps.within(once) if breaks else nullcontext():
        for labels, nodes in cases:
            patterns = [_pattern(body, each, subject) for each in labels]
            written[_ANY if _ANY in patterns else " | ".join(patterns)] = body.lines(nodes)
    ordered = sorted(written, key=lambda pattern: pattern == _ANY) or [_ANY]
    listed = [line for each in ordered for line in suite(f"case {each}", written.get(each, []))]
    lines = suite(f"match {subject}", listed)
    return body.jumps.around(once, suite("while True", [*lines, "break"])) if breaks else lines


def _flat(nodes: list[Node]) -> list[Node]:
    """A case is often one block, with its break inside."""
    if nodes and nodes[-1].type == "block":
        return nodes[:-1] + _flat(children(nodes[-1]))
    return nodes


def _labels(parts: list[Node]) -> list[tuple[list[Node], int]]:
    """Each run of labels, and the place at which its statements start."""
    runs: list[tuple[list[Node], int]] = []
    for place, node in enumerate(parts):
        if node.type == "switch_label":
            earlier = runs.pop()[0] if runs and runs[-1][1] == place else []
            runs.append(([*earlier, node], place + 1))
    return runs


def _until_end(parts: list[Node]) -> list[Node]:
    nodes = [each for each in parts if each.type != "switch_label"]
    for place, node in enumerate(nodes):
        if node.type in _ENDINGS:
            return nodes[: place + (node not in reading.own_breaks(node))]
    return nodes


def _pattern(body: "Body", label: Node, subject: Term) -> str:
    values = [assigned(body.code.term(each), subject.type) for each in children(label)]
    if any(each.constant is None for each in values):
        raise unsupported(label, "a case that is not written out")
    return " | ".join(map(str, values)) or _ANY
