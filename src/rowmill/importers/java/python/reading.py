"""What can be told of Java code without knowing any types."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rowmill.importers.java.syntax import bare, children, dotted, field, text

LOOPS = ("for_statement", "enhanced_for_statement", "while_statement", "do_statement")
_CHANGING = (
    *("add", "put", "remove", "retain", "clear", "set", "sort", "reverse", "append", "insert"),
    *("delete", "next", "find", "push", "pop", "poll", "offer", "sequence", "reset", "replace"),
    *("fill", "arraycopy", "mkdir", "rename", "create"),
    *("read", "write", "print", "newLine", "flush", "close", "update", "digest"),
)
_HARMLESS = ("setScale", "addDate", "replaceAll", "replaceFirst", "printStackTrace")
_NOT_SHARED = re.compile(r"\b(System\.(out|err)|MessageDigest\.getInstance\([^()]*\))$")


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from descendants(child)


def assigned_by(node: Node) -> Node | None:
    if node.type == "assignment_expression":
        return bare(field(node, "left"))
    return bare(children(node)[0]) if node.type == "update_expression" else None


def assignments(name: str, within: Node) -> list[Node]:
    found = ((each, assigned_by(each)) for each in descendants(within))
    return [each for each, target in found if target and text(target) == name]


def changes_objects(node: Node) -> bool:
    """Whether it may change a collection, an array or the like."""
    return any(map(_changes_object, descendants(node)))


def _changes_object(node: Node) -> bool:
    if target := assigned_by(node):
        return target.type == "array_access"
    if node.type != "method_invocation":
        return False
    name, owner = text(field(node, "name")), node.child_by_field_name("object")
    if owner and _NOT_SHARED.search(text(owner)):
        return False
    if name == "replace":  # That of a StringBuilder has three arguments.
        return len(children(field(node, "arguments"))) == 3
    return owner is None or (name.startswith(_CHANGING) and name not in _HARMLESS)


def changes(name: str, within: Node) -> bool:
    """Whether it may change a variable, or the object that this stands for."""
    changed = (_changed_by(each) for each in descendants(within))
    return bool(assignments(name, within)) or any(each and text(each) == name for each in changed)


def changes_others(node: Node) -> bool:
    """Whether it may change an object that it has not made itself."""
    declared = [each for each in descendants(node) if each.type == "variable_declarator"]
    values = {text(field(each, "name")): each.child_by_field_name("value") for each in declared}
    own = {
        name
        for name, value in values.items()
        if value and value.type.endswith("creation_expression") and not assignments(name, node)
    }
    changed = filter(None, map(_changed_by, descendants(node)))
    return any(text(each) not in {*own, "globalMap", "Numeric"} for each in changed)


def _changed_by(node: Node) -> Node | None:
    if not _changes_object(node):
        return None
    if target := assigned_by(node):
        return field(target, "array")
    owner, name = node.child_by_field_name("object"), text(field(node, "name"))
    if owner is None or name.startswith(("next", "find")):
        return None
    given = children(field(node, "arguments"))
    if name == "arraycopy" or text(owner).endswith(("Collections", "Arrays")):
        return next(iter(given[2 * (name == "arraycopy") :]), None)
    while owner.type == "method_invocation" and text(field(owner, "name")) == "append":
        owner = field(owner, "object")
    return owner


def surely_assigned(node: Node) -> set[tuple[str, ...]]:
    """The fields, such as `row.id`, that it sets whichever way it goes."""
    if node.type in ("block", "expression_statement"):
        return {name for each in children(node) for name in surely_assigned(each)}
    if node.type == "if_statement" and (other := node.child_by_field_name("alternative")):
        return surely_assigned(field(node, "consequence")) & surely_assigned(other)
    parts = node.type == "assignment_expression" and dotted(field(node, "left"))
    return {parts} if parts and len(parts) == 2 else set()


def acts(node: Node) -> bool:
    """Whether it matters when, or how often, it is computed."""
    return changes_objects(node) or any(map(assigned_by, descendants(node)))


def step_of(assignment: Node) -> int | None:
    """What it adds to its variable, if that is a number written out."""
    if assignment.type == "update_expression":
        return 1 if "++" in map(text, assignment.children) else -1
    operator, value = text(field(assignment, "operator")), bare(field(assignment, "right"))
    if operator == "=" and value.type == "binary_expression":
        if text(field(value, "left")) != text(field(assignment, "left")):
            return None
        operator, value = text(field(value, "operator")) + "=", field(value, "right")
    is_plain = operator in ("+=", "-=") and _is_small(value)
    return int(operator[0] + text(value)) if is_plain else None


def _is_small(node: Node) -> bool:
    digits = text(node)
    return node.type == "decimal_integer_literal" and digits.isdigit() and len(digits) < 7


def counts(assignment: Node) -> bool:
    """Whether it only counts, or starts counting again."""
    if (step := step_of(assignment)) is not None:
        return abs(step) <= 2
    return text(field(assignment, "operator")) == "=" and _is_small(field(assignment, "right"))


def gives_no_null(assignment: Node) -> bool:
    if assignment.type == "update_expression" or text(field(assignment, "operator")) != "=":
        return True
    kind = bare(field(assignment, "right")).type
    return kind in (
        "binary_expression",
        "string_literal",
        "decimal_integer_literal",
        "true",
        "false",
    )


def own_breaks(node: Node) -> Iterator[Node]:
    """Those with no label that are not within a loop or a switch of their own."""
    if node.type == "break_statement" and not children(node):
        yield node
    elif node.type not in (*LOOPS, "switch_expression"):
        for child in children(node):
            yield from own_breaks(child)
