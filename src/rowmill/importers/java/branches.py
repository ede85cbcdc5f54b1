"""An `if` or a `switch` as a list of arms, of which the first that applies is run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from rowmill.importers.java.syntax import children, field


@dataclass(frozen=True)
class Arm:
    tests: Sequence[Node]
    """A condition, or the values of a case. The last arm may have none."""
    statements: Sequence[Node]


def arms_of_if(statement: Node) -> list[Arm]:
    arms = []
    node: Node | None = statement
    while node and node.type == "if_statement":
        arms.append(Arm([field(node, "condition")], [field(node, "consequence")]))
        node = node.child_by_field_name("alternative")
    return [*arms, Arm([], [node])] if node else arms


def arms_of_switch(statement: Node) -> list[Arm]:
    """A case that falls through has the statements of those after it too."""
    groups = children(field(statement, "body"))
    arms, labels = [], list[Node]()
    for number, group in enumerate(groups):
        labels += [each for each in children(group) if each.type == "switch_label"]
        if children(group)[-1].type == "switch_label" and number + 1 < len(groups):
            continue
        is_default = not all(map(children, labels))
        tests = [] if is_default else [value for each in labels for value in children(each)]
        reached = [group] if group.type == "switch_rule" else groups[number:]
        arms.append(Arm(tests, list(_until_break(reached))))
        labels = []
    return sorted(arms, key=lambda arm: not arm.tests)


def _until_break(groups: Sequence[Node]) -> Iterator[Node]:
    for group in groups:
        for node in children(group):
            inner = children(node) if node.type == "block" else [node]
            if inner and inner[-1].type == "break_statement" and not children(inner[-1]):
                yield from inner[:-1]
                return
            if node.type != "switch_label":
                yield node
