"""The global names of scripts: which they read, which they set, and which they read first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rowmill.steps.javascript_kettle.syntax import FUNCTIONS, Node, part, parts, text, within

_NAMES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
_TARGETS = {"variable_declarator": "name", "assignment_expression": "left"}
_CHANGES = {"augmented_assignment_expression": "left", "update_expression": "argument"}
_MAY_BE_SKIPPED = {
    *("for_statement", "while_statement", "try_statement"),
    *("switch_case", "switch_default", "binary_expression"),
}
_IN_TURN = {
    *("program", "expression_statement", "variable_declaration", *_TARGETS),
    *("member_expression", "subscript_expression", "call_expression", "arguments"),
}
_Visits = Iterator[tuple[Node, set[str], set[str]]]


@dataclass
class Names:
    read: set[str] = field(default_factory=set)
    own: set[str] = field(default_factory=set)
    """Those that are declared or set anywhere."""
    read_first: set[str] = field(default_factory=set)
    """Those that a script may read before it has set them."""
    settled: set[str] = field(default_factory=set)
    """Those that the last script is sure to have set when it ends."""

    @classmethod
    def of(cls, trees: Iterable[Node]) -> "Names":
        names = cls()
        for root in trees:
            hoisted = [part(each, "name") for each in parts(root) if each.type in FUNCTIONS]
            names.settled = set(map(text, hoisted))
            names.own |= names.settled
            names._walk(root)
        return names

    @property
    def all(self) -> set[str]:
        return self.read | self.own

    def _walk(self, root: Node) -> None:
        """Without recursion, for which a long chain of `else if` is too deep."""
        pending = [self._visit(root, self.settled, set())]
        while pending:
            if inner := next(pending[-1], None):
                pending.append(self._visit(*inner))
            else:
                pending.pop()

    def _visit(self, node: Node, settled: set[str], local: set[str]) -> _Visits:
        """`settled` gains the names that the node is sure to set."""
        if node.type in _NAMES and (name := text(node)) not in local:
            self.read.add(name)
            self.read_first |= {name} - settled
        elif node.type in FUNCTIONS:
            yield part(node, "body"), set(settled), local | _locals(node)
        elif node.type in ("if_statement", "ternary_expression"):
            yield from _branches(node, settled, local)
        elif node.type in _TARGETS and (target := part(node, _TARGETS[node.type])).type in _NAMES:
            if value := part(node, "value") or part(node, "right"):
                yield value, settled, local
                settled.add(text(target))
            self.own |= {text(target)} - local
        else:
            yield from self._children(node, settled, local)

    def _children(self, node: Node, settled: set[str], local: set[str]) -> _Visits:
        if node.type in _CHANGES and (target := part(node, _CHANGES[node.type])).type in _NAMES:
            self.own |= {text(target)} - local
        elif node.type == "catch_clause":
            local = local | {text(part(node, "parameter"))}
        elif node.type == "for_in_statement":
            self.own |= {text(part(node, "left"))} - local
            settled = settled | {text(part(node, "left"))}
        elif node.type in _MAY_BE_SKIPPED:
            settled = set(settled)
        for each in parts(node):
            yield each, settled, local


def _branches(node: Node, settled: set[str], local: set[str]) -> _Visits:
    yield part(node, "condition"), settled, local
    outcomes = [set(settled), set(settled)]
    for name, outcome in zip(("consequence", "alternative"), outcomes, strict=True):
        if branch := part(node, name):
            yield branch, outcome, local
    settled |= outcomes[0] & outcomes[1]


def _locals(function: Node) -> set[str]:
    inner = list(within(part(function, "body"), skipping=FUNCTIONS))
    declared = [
        part(function, "parameters") or part(function, "parameter"),
        part(function, "name"),
        *(part(n, "name") for n in inner if n.type in ("variable_declarator", *FUNCTIONS)),
        *(part(n, "left") for n in inner if n.type == "for_in_statement" and part(n, "kind")),
    ]
    return {text(n) for each in filter(None, declared) for n in within(each) if n.type in _NAMES}


def never_null(trees: Iterable[Node]) -> set[str]:
    """The names that are used only so, or are sure to be used so, that a null would fail."""
    nodes = [node for root in trees for node in within(root)]
    if any(node.type == "try_statement" for node in nodes):
        return set()
    uses = [node for node in nodes if node.type in _NAMES]
    failing = {node.id: node for node in uses if node.parent.type == "member_expression"}
    harmless = {text(node) for node in uses if node.id not in failing}
    return {text(n) for n in failing.values() if text(n) not in harmless or _always_runs(n)}


def _always_runs(node: Node) -> bool:
    while node.parent and node.parent.type in _IN_TURN:
        node = node.parent
    return bool(node.type == "program")
