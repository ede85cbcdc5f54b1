"""A Java expression as one of rowmill's."""

import ast
from dataclasses import dataclass

from tree_sitter import Node

from rowmill.importers.java import conversions, methods, syntax
from rowmill.importers.java.scope import Scope
from rowmill.importers.java.syntax import children, field, text
from rowmill.importers.java.values import (
    BOOLEAN,
    INT,
    STRING,
    Kind,
    Type,
    Value,
    constant,
    type_named,
)


def translate(code: str, scope: Scope) -> Value:
    return Compiler(scope).value(syntax.expression(code))


@dataclass(frozen=True)
class Compiler:
    scope: Scope
    guard: str | None = None
    """True for the rows in which Java gets this far, if that is not all of them."""

    def value(self, node: Node, cast: Type | None = None) -> Value:
        match node.type:
            case "parenthesized_expression":
                return self.value(children(node)[0], cast)
            case "string_literal":
                return constant(ast.literal_eval(text(node)), STRING)
            case "decimal_integer_literal" if text(node).isdigit():
                return constant(int(text(node)), INT)
            case "true" | "false":
                return constant(node.type == "true", BOOLEAN)
            case "null_literal":
                return constant(None, Type(Kind.NULL))
            case "identifier" | "field_access":
                return self._named(node)
            case "cast_expression" if wanted := type_named(text(field(node, "type"))):
                return conversions.cast(self.value(field(node, "value"), wanted), wanted)
            case "binary_expression":
                return self._binary(node)
            case "method_invocation":
                return self._call(node, cast)
            case "object_creation_expression":
                owner = text(field(node, "type")).rpartition(".")[2]
                return methods.call_static(owner, methods.NEW, self._arguments(node))
        raise syntax.unsupported(node)

    def _named(self, node: Node) -> Value:
        parts = syntax.dotted(node) or ()
        methods.known()
        if found := parts and (self.scope.name(parts) or methods.FIELDS.get(".".join(parts[-2:]))):
            return found
        raise syntax.unsupported(node, "a name that is not known")

    def _binary(self, node: Node) -> Value:
        left, right = self.value(field(node, "left")), self.value(field(node, "right"))
        operator = text(field(node, "operator"))
        if operator in ("<", ">", "==") and left.kind is right.kind is Kind.INT:
            return Value(f"{left} {operator} {right}", BOOLEAN)
        if operator != "+" or Kind.STRING not in (left.kind, right.kind):
            raise syntax.unsupported(node)
        a, b = conversions.as_text(left), conversions.as_text(right)
        template = None if a.template is None or b.template is None else a.template + b.template
        return Value(f"{a} || {b}", STRING, template=template, never_null=True)

    def _call(self, node: Node, cast: Type | None) -> Value:
        target, name = node.child_by_field_name("object"), text(field(node, "name"))
        if target is None:
            raise syntax.unsupported(node)
        parts, arguments = syntax.dotted(target), self._arguments(node)
        if parts == ("globalMap",) and name == "get" and arguments[0].is_constant:
            return self.scope.global_value(arguments[0].constant, cast)
        if not parts or self.scope.name(parts) or ".".join(parts[-2:]) in methods.FIELDS:
            return methods.call(self.value(target), name, arguments)
        if (parts[-1], name) == ("Numeric", "sequence"):
            return self.scope.sequence(arguments[0], arguments[1], arguments[2], self.guard)
        if methods.is_class(parts[-1]):
            return methods.call_static(parts[-1], name, arguments)
        return self.scope.routine(".".join(parts), name, arguments)

    def _arguments(self, node: Node) -> list[Value]:
        return [self.value(each) for each in children(field(node, "arguments"))]
