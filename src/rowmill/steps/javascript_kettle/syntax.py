"""Scripts that were written for Rhino, as trees and as this engine's JavaScript."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rowmill.model.extras import library

Node = Any
FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}
_FOR_EACH = re.compile(rb"\bfor(\s+each\s*)\(\s*(?:(?:var|let|const)\s+)?[\w$]+\s+(in)\b")
_Edit = tuple[int, int, bytes]


def tree(script: str) -> Node:
    parsing, grammar = library("tree_sitter", "js"), library("tree_sitter_javascript", "js")
    return parsing.Parser(parsing.Language(grammar.language())).parse(script.encode()).root_node


def text(node: Node) -> str:
    return str(node.text.decode()) if node else ""


def part(node: Node, name: str) -> Node:
    return node.child_by_field_name(name)


def parts(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def within(node: Node, *, skipping: Iterable[str] = ()) -> Iterator[Node]:
    """A node and all below it, in order, but nothing below those of the types to skip."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if current is node or current.type not in skipping:
            pending += reversed(current.named_children)


def standard(script: str) -> str:
    """Without `for each`, and with `var` for a `let` or `const` that Rhino makes global."""
    script = _without_for_each(script)
    keywords = [n.children[0] for n in tree(script).children if n.type == "lexical_declaration"]
    return _edited(script, [(each.start_byte, each.end_byte, b"var") for each in keywords])


def without_declarations(script: str) -> str:
    """For the body of a function, whose variables must all the same be the global ones."""
    edits = []
    for node in within(tree(script), skipping=FUNCTIONS):
        if node.type == "variable_declaration":
            edits.append((node.start_byte, node.children[0].end_byte, b"0,"))
        elif node.type == "for_in_statement" and text(kind := part(node, "kind")) == "var":
            edits.append((kind.start_byte, kind.end_byte, b""))
    return _edited(script, edits)


def _without_for_each(script: str) -> str:
    found = {each.start(): each for each in _FOR_EACH.finditer(script.encode())}
    blanks = [(*each.span(1), re.sub(rb"\w", b" ", each[1])) for each in found.values()]
    edits = []
    # What was found in a string or a comment is no loop, once `each` is blanked.
    for node in within(tree(_edited(script, blanks))) if found else ():
        if node.type == "for_in_statement" and (loop := found.get(node.start_byte)):
            end = part(node, "right").end_byte
            edits += [(*loop.span(1), loop[1].replace(b"each", b""))]
            edits += [(*loop.span(2), b"of __rm_each("), (end, end, b")")]
    return _edited(script, edits)


def _edited(script: str, edits: list[_Edit]) -> str:
    content = bytearray(script.encode())
    for start, end, new in sorted(edits, reverse=True):
        content[start:end] = new
    return content.decode()
