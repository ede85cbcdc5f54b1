"""Java's loops. One that only counts becomes a loop over a range."""

import ast
from typing import TYPE_CHECKING

from tree_sitter import Node

from rowmill.importers.java.python import operators, reading
from rowmill.importers.java.python.classes import ARRAY, BOOLEAN, INT, STRING
from rowmill.importers.java.python.conversions import assigned
from rowmill.importers.java.python.expressions import type_of
from rowmill.importers.java.python.jumps import Loop
from rowmill.importers.java.python.module import suite
from rowmill.importers.java.python.terms import Place, Term, literal
from rowmill.importers.java.syntax import children, field, text, unsupported

if TYPE_CHECKING:
    from rowmill.importers.java.python.statements import Body

_SIZES = ("size", "length")


def loop(body: "Body", node: Node, label: str | None) -> list[str]:
    own = Loop(label)
    with body.scope():
        before, head, first = _start(body, node, own)
        with body.jumps.within(own):
            lines = body.block(field(node, "body"))
    return before + body.jumps.around(own, suite(head, [*first, *lines, *own.next_turn]))


def _start(body: "Body", node: Node, own: Loop) -> tuple[list[str], str, list[str]]:
    """What comes before the loop, its head, and what each turn starts with."""
    if node.type == "enhanced_for_statement":
        return [], *_for_each(body, node)
    if node.type == "for_statement" and (head := _over_range(body, node)):
        return [], head, []
    before = []
    for each in node.children_by_field_name("init"):
        before += body.lines([each]) if each.type.endswith("declaration") else body.effect(each)
    given = node.child_by_field_name("condition")
    condition = body.code.term(given, BOOLEAN) if given else literal(True, BOOLEAN)
    if node.type == "do_statement":
        own.next_turn = suite(f"if {operators.negated(condition)}", ["break"])
        return [], "while True", []
    updates = node.children_by_field_name("update")
    own.next_turn = [line for each in updates for line in body.effect(each)]
    return before, f"while {condition}", []


def _for_each(body: "Body", node: Node) -> tuple[str, list[str]]:
    items, kind = body.code.term(field(node, "value")), type_of(node)
    if not {ARRAY, "Iterable"} & {*items.type.lineage()}:
        raise unsupported(field(node, "value"), f"a loop over a {items.type}")
    name = text(field(node, "name"))
    item = Term(ast.Name(body.code.names.of(name)), items.type.item)
    first = item if kind.name == "var" else assigned(item, kind) if kind.is_primitive else None
    body.declare(name, first or Term(item.tree, kind), node)
    converting = [f"{item} = {first}"] if first and first.tree is not item.tree else []
    return f"for {item} in {items}", converting


def _over_range(body: "Body", node: Node) -> str | None:
    starts, updates = (node.children_by_field_name(each) for each in ("init", "update"))
    test = node.child_by_field_name("condition")
    declared = [each for start in starts for each in start.children_by_field_name("declarator")]
    if not (len(declared) == len(updates) == 1 and test and test.type == "binary_expression"):
        return None
    name, first = text(field(declared[0], "name")), declared[0].child_by_field_name("value")
    operator, bound = text(field(test, "operator")), field(test, "right")
    is_counted = reading.assignments(name, node) == updates and text(field(test, "left")) == name
    step = reading.step_of(updates[0]) if is_counted else None
    if not (first and step and operator[0] == "><"[step > 0] and type_of(starts[0]) == INT):
        return None
    if not _is_fixed(body, bound, node) or (end := body.code.term(bound)).type.unboxed != INT:
        return None
    start = body.code.term(first, INT)
    if operator.endswith("="):
        end = _beyond(end, 1 if step > 0 else -1)
    tree = ast.Name(body.code.names.of(name))
    body.code.places[name] = Place(Term(tree, INT, within=max(start.bits, end.bits)))
    given = [start, end, step] if step != 1 else [end] if start.constant == 0 else [start, end]
    return f"for {tree.id} in range({', '.join(map(str, given))})"


def _beyond(end: Term, step: int) -> Term:
    if end.constant is not None:
        return literal(end.constant + step, INT)
    tree = ast.BinOp(end.tree, ast.Add() if step > 0 else ast.Sub(), ast.Constant(1))
    return Term(tree, INT, within=end.within)


def _is_fixed(body: "Body", node: Node, within: Node) -> bool:
    """Whether its value is the same in each turn."""
    if node.type == "method_invocation":
        target = node.child_by_field_name("object")
        if not (target and text(field(node, "name")) in _SIZES and _is_fixed(body, target, within)):
            return False
        return body.code.term(target).type == STRING or not reading.changes_objects(within)
    if node.type in ("identifier", "field_access"):
        owner = node.child_by_field_name("object")
        is_kept = not reading.assignments(text(node), within)
        return is_kept and (owner is None or _is_fixed(body, owner, within))
    is_simple = node.type in ("binary_expression", "parenthesized_expression")
    return node.type.endswith("literal") or (
        is_simple and all(_is_fixed(body, each, within) for each in children(node))
    )
