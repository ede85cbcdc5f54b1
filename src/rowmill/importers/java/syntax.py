"""Java text as syntax trees."""

from collections.abc import Iterator, Sequence
from functools import cache

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from rowmill.importers.translated import Untranslatable

_SHOWN = 60


@cache
def _language() -> Language:
    return Language(tree_sitter_java.language())


def unit(source: str) -> Node:
    """A whole file, such as a routine's."""
    return _parsed(source, source)


def statements(code: str) -> list[Node]:
    return children(block(code))


def block(code: str) -> Node:
    method = children(_parsed(f"void f() {{{code}\n}}", code))
    if len(method) != 1:
        raise _invalid(code)
    return field(method[0], "body")


def expression(code: str) -> Node:
    """Talend pastes an expression before a semicolon, so it may end with one of its own."""
    body = children(_parsed(f"Object x = {code}\n;", code))
    if len(body) != 1 or len(body[0].children_by_field_name("declarator")) != 1:
        raise _invalid(code)
    return field(field(body[0], "declarator"), "value")


def is_blank(code: str) -> bool:
    """Whether it has nothing but comments."""
    return not children(Parser(_language()).parse(code.encode()).root_node)


def children(node: Node) -> list[Node]:
    return [each for each in node.named_children if not each.type.endswith("comment")]


def descendants(nodes: Sequence[Node]) -> Iterator[Node]:
    """These nodes and all within them, parents first."""
    waiting = list(reversed(nodes))
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(children(node))


def after(node: Node) -> str:
    """The source that follows it."""
    root = node
    while root.parent:
        root = root.parent
    return (root.text or b"")[node.end_byte - root.start_byte :].decode()


def field(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    assert found, f"{node.type} has no {name}"
    return found


def text(node: Node) -> str:
    return (node.text or b"").decode()


def dotted(node: Node) -> tuple[str, ...] | None:
    """The parts of a name such as `row1.id` or `java.lang.Math`."""
    members: list[str] = []
    while node.type == "field_access":
        members.insert(0, text(field(node, "field")))
        node = field(node, "object")
    return (text(node), *members) if node.type == "identifier" else None


def bare(node: Node) -> Node:
    """Without the parentheses around it."""
    while node.type == "parenthesized_expression":
        node = children(node)[0]
    return node


def unsupported(node: Node, what: str | None = None) -> Untranslatable:
    kind = what or f"Java's {node.type.replace('_', ' ')}"
    return Untranslatable(
        f"{kind} is not supported, in: {_shown(text(node))}", f"{kind} is not supported"
    )


def _parsed(source: str, code: str) -> Node:
    root = Parser(_language()).parse(source.encode()).root_node
    if root.has_error:
        raise _invalid(code)
    return root


def _invalid(code: str) -> Untranslatable:
    return Untranslatable(f"this is not valid Java: {_shown(code)}", "its Java is not valid")


def _shown(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _SHOWN else f"{line[:_SHOWN]}..."
