"""A Java expression as one of Python's."""

import ast
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from functools import partial
from typing import Protocol

from tree_sitter import Node

from rowmill.importers.java import literals, methods, syntax
from rowmill.importers.java.python import (
    calls,
    classes,
    formats,
    library,
    operators,
    reading,
    through_sql,
)
from rowmill.importers.java.python.classes import ARRAY, BOOLEAN, INT, OBJECT, STRING, VOID, Of
from rowmill.importers.java.python.conversions import IN_PYTHON, assigned, cast, default
from rowmill.importers.java.python.module import Module, Names
from rowmill.importers.java.python.terms import FEW_BITS, Place, Term, filled, literal, made
from rowmill.importers.java.syntax import children, field, text, unsupported

_TOLD_APART = ("String", "Boolean", "Date", "BigDecimal")
"""For instanceof. An int does not say whether it is an Integer or a Long."""


class Surroundings(Protocol):
    """What the code can name beside its own variables. Each may raise Untranslatable."""

    def place(self, parts: tuple[str, ...], is_assigned: bool) -> Place | None:
        """Such as `row1.id` or `context.folder`."""

    def call(self, owner: str, name: str, arguments: Sequence[Term]) -> Term | None:
        """Such as of `globalMap` or of a routine. The owner is empty if the call has none."""


@dataclass
class Expressions:
    around: Surroundings
    module: Module
    names: Names
    places: ChainMap[str, Place] = attribute(default_factory=ChainMap)

    def term(self, node: Node, wanted: Of | None = None) -> Term:
        if wanted and node.type == "array_initializer":
            items = [self.term(each, wanted.item) for each in children(node)]
            return made("java.Array([rest])", wanted, rest=items)
        found = self._term(syntax.bare(node))
        if found.type == VOID:
            raise unsupported(node, "the value of a call that has none")
        return assigned(found, wanted) if wanted else found

    def _term(self, node: Node) -> Term:
        if value := literals.literal(node):
            return through_sql.term_of(value)
        match node.type:
            case "identifier" | "field_access" | "array_access":
                return self.place(node).value
            case "binary_expression":
                a, b = self.term(field(node, "left")), self.term(field(node, "right"))
                return operators.binary(text(field(node, "operator")), a, b)
            case "unary_expression":
                operand = self.term(field(node, "operand"))
                return operators.unary(text(field(node, "operator")), operand)
            case "ternary_expression":
                parts = (field(node, each) for each in ("condition", "consequence", "alternative"))
                return operators.chosen(*map(self.term, parts))
            case "cast_expression":
                return cast(self.term(field(node, "value")), type_of(node))
            case "method_invocation":
                return self.call(node)
            case "object_creation_expression" if children(node)[-1].type != "class_body":
                return self._object(node)
            case "array_creation_expression":
                return self._array(node)
            case "assignment_expression" | "update_expression":
                return self._assignment(node)
            case "instanceof_expression" if not node.child_by_field_name("name"):
                if (kind := classes.named(text(field(node, "right")))).name in _TOLD_APART:
                    test = f"isinstance(a, {IN_PYTHON[kind.name]})"
                    return made(test, BOOLEAN, a=self.term(field(node, "left")))
        raise unsupported(node)

    def place(self, node: Node, *, is_assigned: bool = False) -> Place:
        if node.type == "array_access":
            array, index = self.term(field(node, "array")), self.term(field(node, "index"), INT)
            tree = filled("a[b]", a=array, b=index)
            return Place(Term(tree, array.type.item), tree)
        if found := self._named(syntax.dotted(node) or (), is_assigned):
            return found
        if node.type == "field_access" and text(field(node, "field")) == "length":
            array = self.term(field(node, "object"))
            return Place(Term(filled("len(a)", a=array), INT, within=FEW_BITS))
        raise unsupported(node, "a name that is not known")

    def _named(self, parts: tuple[str, ...], is_assigned: bool = False) -> Place | None:
        if not parts or parts[0] in self.places:
            return self.places[parts[0]] if len(parts) == 1 else None
        if found := self.around.place(parts, is_assigned):
            return found
        name = methods.class_name(".".join(parts))
        if name in library.FIELDS:
            kind, value = library.FIELDS[name]
            return Place(literal(value, Of(kind)))
        known = methods.FIELDS.get(name) if methods.known() is not None else None
        return Place(through_sql.term_of(known)) if known and known.is_constant else None

    def call(self, node: Node, *, is_statement: bool = False) -> Term:
        """As a statement, its tree may be one too."""
        target, name = node.child_by_field_name("object"), text(field(node, "name"))
        listed = children(field(node, "arguments"))
        arguments = [self.term(each) for each in listed]
        parts = syntax.dotted(target) if target else ()
        if parts is not None and not self._is_value(parts):
            return self._static(".".join(parts), name, arguments)
        assert target
        owner = self.term(target)
        if name.startswith("contains") and reading.acts(target) and arguments[0].constant is None:
            raise unsupported(node, "a search in an object that changes meanwhile")
        is_plain = is_statement and not any(map(reading.acts, (target, *listed)))
        if "StringBuilder" in owner.type.lineage() and name in _OF_TEXT_TOO:
            owner = made("str(a)", STRING, a=owner)
        found = calls.on(owner, name, arguments, is_statement=is_plain)
        return found or through_sql.call(owner, name, arguments, self.module, self.names)

    def _is_value(self, parts: tuple[str, ...]) -> bool:
        return parts != ("globalMap",) and bool(parts and self._named(parts))

    def _static(self, written: str, name: str, arguments: list[Term]) -> Term:
        owner = methods.class_name(written)
        if owner.startswith("System.") and name in ("printf", "format"):
            printed = self._static("String", "format", arguments)
            return self._static(owner, "print", [printed])
        if (owner, name) == ("String", "format") and arguments:
            by_query = partial(through_sql.call, owner, name, module=self.module, names=self.names)
            return formats.formatted(arguments, by_query)
        return (
            (None if written.startswith("java.") else self.around.call(owner, name, arguments))
            or calls.static(owner, name, arguments)
            or through_sql.call(owner, name, arguments, self.module, self.names)
        )

    def _object(self, node: Node) -> Term:
        kind, listed = type_of(node), children(field(node, "arguments"))
        arguments = [self.term(each) for each in listed]
        found = calls.static(kind.name, calls.NEW, arguments)
        if found is None:
            return through_sql.call(kind.name, calls.NEW, arguments, self.module, self.names)
        is_inferred = text(field(node, "type")).endswith("<>") and arguments
        return replace(
            found, type=Of(kind.name, arguments[0].type.arguments) if is_inferred else kind
        )

    def _array(self, node: Node) -> Term:
        kind, sizes = type_of(node), []
        for each in node.children_by_field_name("dimensions"):
            sizes += [self.term(children(each)[0], INT)] if each.type == "dimensions_expr" else []
        if items := node.child_by_field_name("value"):
            return self.term(items, kind)
        item = kind
        for _ in sizes:
            item = item.item
        return made("java.Array.filled(a, rest)", kind, a=default(item), rest=sizes)

    def assignment(self, node: Node) -> tuple[Place, Term]:
        """What it assigns to, and the new value."""
        target = reading.assigned_by(node)
        assert target
        place = self.place(target, is_assigned=True)
        kind, right = place.value.type, node.child_by_field_name("right")
        operator = (
            text(field(node, "operator")) if right else "+-"[reading.step_of(node) == -1] + "="
        )
        if place.target is None:
            raise unsupported(node, "an assignment to this")
        if right and operator == "=":
            if target.type == "array_access" and _depend_on_order(target, right):
                raise unsupported(node, "an assignment that changes its own place")
            return place, self.term(right, kind)
        if reading.acts(target):
            raise unsupported(node, "an assignment that changes its own place")
        earlier = self.place(target).value
        value = operators.binary(
            operator[:-1], earlier, self.term(right) if right else literal(1, INT)
        )
        return place, replace(cast(value, kind.unboxed), type=kind) if kind != OBJECT else value

    def _assignment(self, node: Node) -> Term:
        place, value = self.assignment(node)
        if not isinstance(place.target, ast.Name):
            raise unsupported(node, "an assignment to this within an expression")
        tree: ast.expr = ast.NamedExpr(place.target, value.tree)
        if node.type == "update_expression" and node.children[0].is_named:
            tree = filled("(a, b)[0]", a=place.value, b=tree)
        return Term(tree, place.value.type, not value.may_be_null, within=place.value.within)


_OF_TEXT_TOO = ("charAt", "indexOf", "lastIndexOf", "substring")


def _depend_on_order(target: Node, value: Node) -> bool:
    """Python computes the value before the place, and Java after it."""
    names = [
        {text(each) for each in reading.descendants(side) if each.type == "identifier"}
        for side in (target, value)
    ]
    return (reading.acts(target) or reading.acts(value)) and bool(names[0] & names[1])


def type_of(node: Node, declarator: Node | None = None) -> Of:
    """The type that a node declares, with any brackets that follow a name."""
    kind = classes.named(text(field(node, "type")))
    for each in (declarator or node).children_by_field_name("dimensions"):
        for _ in range(1 if each.type == "dimensions_expr" else text(each).count("[")):
            kind = Of(ARRAY, (kind,))
    return kind
