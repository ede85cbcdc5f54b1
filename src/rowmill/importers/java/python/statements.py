"""Java statements as lines of Python."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from dataclasses import field as attribute
from typing import cast

from tree_sitter import Node

from rowmill.importers.java.python import classes, loops, reading, switches
from rowmill.importers.java.python.classes import BOOLEAN, EXCEPTIONS, STRING, WIDTHS, Of
from rowmill.importers.java.python.conversions import to_held
from rowmill.importers.java.python.expressions import Expressions, type_of
from rowmill.importers.java.python.jumps import Jumps, Loop
from rowmill.importers.java.python.module import comment, suite
from rowmill.importers.java.python.terms import FEW_BITS, Place, Term, joined
from rowmill.importers.java.syntax import children, field, text, unsupported
from rowmill.model import python_trees

_SEVERAL = ("RuntimeException", "NullPointerException")


@dataclass
class Body:
    code: Expressions
    result: Of | None = None
    """What its method returns. The code of a component may not return."""
    holder: Callable[[Node, str], str] = lambda declaration, name: ""
    """What comes before the name of a variable that outlasts a function, such as `state.`."""
    labelled: dict[str, list[str]] = attribute(default_factory=dict)
    """The lines for statements with these labels, which the caller has put among the others."""

    def __post_init__(self) -> None:
        self.jumps = Jumps(self.code.names)

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.code.places = self.code.places.new_child()
        yield
        self.code.places = self.code.places.parents

    def block(self, node: Node) -> list[str]:
        with self.scope():
            return self.lines(node.named_children if node.type == "block" else [node])

    def lines(self, nodes: Sequence[Node]) -> list[str]:
        """With the comments and the empty lines among them."""
        lines: list[str] = []
        for earlier, node in zip([None, *nodes], nodes, strict=False):
            own = self._statement(node)
            is_apart = earlier and node.start_point.row > earlier.end_point.row + 1
            lines += [""] * bool(is_apart and own and lines) + own
        return lines

    def _statement(self, node: Node) -> list[str]:
        match node.type:
            case "line_comment" | "block_comment":
                bare = re.sub(r"(?m)^\s*(//+|/?\*+(?!/)) ?|\s*\*+/\Z", "", text(node))
                return comment(bare.strip())
            case ";":
                return []
            case "block":
                return self.block(node)
            case "local_variable_declaration":
                declarators = node.children_by_field_name("declarator")
                return [line for each in declarators for line in self._declaration(node, each)]
            case "expression_statement":
                return self.effect(children(node)[0])
            case "if_statement":
                return self._if(node)
            case kind if kind in reading.LOOPS:
                return loops.loop(self, node, None)
            case "labeled_statement":
                return self._labelled(node)
            case "switch_expression":
                return switches.switch(self, node)
            case "break_statement" | "continue_statement":
                return self.jumps.jump(node)
            case "try_statement" | "try_with_resources_statement":
                return self._try(node)
            case "throw_statement":
                return [f"raise {self.code.term(children(node)[0], Of('Throwable'))}"]
            case "return_statement" if self.result:
                return [
                    " ".join(
                        [
                            "return",
                            *(str(self.code.term(each, self.result)) for each in children(node)),
                        ]
                    )
                ]
        raise unsupported(node)

    def declare(self, name: str, first: Term, within: Node, holder: str = "") -> Place:
        """What is known of a variable's first value holds, unless an assignment may undo it."""
        later = reading.assignments(name, within)
        tree = cast(ast.Expr, python_trees.parsed(holder + self.code.names.of(name)).body[0]).value
        is_counter = first.type.unboxed.name in WIDTHS and first.bits <= FEW_BITS
        bits = FEW_BITS if is_counter and all(map(reading.counts, later)) else None
        never_null = not first.may_be_null and all(map(reading.gives_no_null, later))
        value = Term(tree, first.type, never_null, within=bits if later else first.within)
        self.code.places[name] = Place(value, tree)
        return self.code.places[name]

    def _declaration(self, node: Node, declarator: Node) -> list[str]:
        kind, given = type_of(node, declarator), declarator.child_by_field_name("value")
        first = given and self.code.term(given, None if kind.name == "var" else kind)
        name, unknown = text(field(declarator, "name")), Term(ast.Name(""), kind)
        place = self.declare(name, first or unknown, node.parent or node, self.holder(node, name))
        return [f"{place.value} = {first}"] if first else []

    def effect(self, node: Node) -> list[str]:
        """An expression whose value is not used."""
        if node.type == "method_invocation":
            return [str(self.code.call(node, is_statement=True))]
        if not reading.assigned_by(node):
            return [str(self.code.term(node))]
        place, value = self.code.assignment(node)
        assert place.target
        value = to_held(value) if place.is_held else value
        target, tree = ast.unparse(place.target), value.tree
        if value.type == STRING and value.parts and value.parts[0] is place.target:
            return [f"{target} += {ast.unparse(joined(value.parts[1:]))}"]
        if isinstance(tree, ast.BinOp) and ast.unparse(tree.left) == target:
            return [ast.unparse(ast.AugAssign(ast.Name(target), tree.op, tree.right))]
        return [f"{target} = {value}"]

    def _if(self, node: Node, word: str = "if") -> list[str]:
        condition = self.code.term(field(node, "condition"), BOOLEAN)
        lines = suite(f"{word} {condition}", self.block(field(node, "consequence")))
        if (other := node.child_by_field_name("alternative")) is None:
            return lines
        is_chain = other.type == "if_statement"
        return lines + (self._if(other, "elif") if is_chain else suite("else", self.block(other)))

    def _labelled(self, node: Node) -> list[str]:
        label, inner = text(children(node)[0]), children(node)[1:]
        if label in self.labelled:
            return self.labelled[label]
        if inner and inner[0].type in reading.LOOPS:
            return loops.loop(self, inner[0], label)
        with self.jumps.within(once := Loop(label, takes=())):
            lines = self.lines(inner)
        return self.jumps.around(once, suite("while True", [*lines, "break"]))

    def _try(self, node: Node) -> list[str]:
        last = children(node)[-1]
        catches = [each for each in children(node) if each.type == "catch_clause"]
        has_finally = last.type == "finally_clause"
        self.jumps.finally_depth += has_finally
        resources = node.child_by_field_name("resources")
        with self.scope():
            lines = self._with(children(resources) if resources else [], field(node, "body"))
        if catches or has_finally:
            lines = suite("try", lines)
        for each in catches:
            lines += self._catch(each)
        self.jumps.finally_depth -= has_finally
        return lines + (suite("finally", self.block(children(last)[0])) if has_finally else [])

    def _with(self, resources: Sequence[Node], body: Node) -> list[str]:
        if not resources:
            return self.block(body)
        first, *others = resources
        given = first.child_by_field_name("value")
        if not given or "Closeable" not in type_of(first).lineage():
            raise unsupported(first, "such a resource")
        value = self.code.term(given, type_of(first))
        place = self.declare(text(field(first, "name")), value, body)
        return suite(f"with {value} as {place.value}", self._with(others, body))

    def _catch(self, node: Node) -> list[str]:
        parameter = children(node)[0]
        listed = next(each for each in children(parameter) if each.type == "catch_type")
        names = [classes.named(text(each)).name for each in children(listed)]
        if not {*names} <= EXCEPTIONS.keys():
            raise unsupported(listed, "a catch of this exception")
        caught = [f"*java.{name}" if name in _SEVERAL else EXCEPTIONS[name] for name in names]
        head = f"({', '.join(caught)})" if caught[1:] else caught[0].lstrip("*")
        name, body = text(field(parameter, "name")), field(node, "body")
        with self.scope():
            place = self.declare(name, Term(ast.Name(""), Of(names[0]), never_null=True), body)
            is_used = any(text(each) == name for each in reading.descendants(body))
            return suite(f"except {head}" + f" as {place.value}" * is_used, self.block(body))
