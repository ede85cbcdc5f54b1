"""A Java expression as one of rowmill's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from rowmill.importers.java import arithmetic, conversions, logic, methods, precedence, syntax
from rowmill.importers.java.arithmetic import settled
from rowmill.importers.java.conversions import assigned, dereferenced
from rowmill.importers.java.literals import literal
from rowmill.importers.java.scope import Scope
from rowmill.importers.java.syntax import children, field, text
from rowmill.importers.java.values import (
    BOOLEAN,
    INT,
    NUMBERS,
    RANGES,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
    type_named,
)
from rowmill.importers.translated import Untranslatable

_DEEPEST, _LONGEST = 40, 100_000
_STRINGS = Type(Kind.STRINGS)
_PLAIN_IN_A_CONTEXT = (Kind.STRING, Kind.CHAR, Kind.BOOLEAN, *WHOLE)


class TooLarge(Untranslatable):
    def __init__(self) -> None:
        super().__init__("its Java is too long, or too deeply nested, for one expression")


def translate(code: str, scope: Scope) -> Value:
    return Compiler(scope).value(syntax.expression(code))


def limited(value: Value) -> Value:
    if len(value.sql) > _LONGEST or precedence.depth(value.sql) > _DEEPEST:
        raise TooLarge
    return value


def operated(operator: str, left: Value, right: Value) -> Value:
    """As `left operator right`, for any but && and ||. The result is yet to be `settled`."""
    if operator in logic.COMPARISONS:
        return logic.compared(operator, settled(left), settled(right))
    if operator == "+" and Kind.STRING in (left.kind, right.kind):
        return arithmetic.concatenated([settled(left), settled(right)])
    if operator in ("&", "|", "^") and left.kind is Kind.BOOLEAN:
        return logic.of_both(operator, left, right)
    return arithmetic.binary(operator, left, right)


def declared(node: Node) -> Type:
    if found := type_named(text(node)):
        return found
    raise syntax.unsupported(node, "a type other than those of columns")


@dataclass(frozen=True)
class Compiler:
    scope: Scope
    guard: str | None = None
    """True for the rows in which Java gets this far, if that is not all of them."""
    not_null: frozenset[str] = frozenset()
    """The expressions that Java has by now found not to be null."""
    depth: int = 0

    def value(self, node: Node, cast: Type | None = None) -> Value:
        return limited(settled(self._unsettled(node, cast)))

    def where(self, condition: Value) -> "Compiler":
        """For the code that Java reaches only if this is true."""
        reached = (
            logic.joined("&&", Value(self.guard, BOOLEAN), condition) if self.guard else condition
        )
        not_null = self.not_null | logic.not_null_where(condition.sql)
        guard = None if reached.constant is True else reached.sql
        return replace(self, guard=guard, not_null=not_null)

    def arguments(self, node: Node) -> list[Value]:
        return [self.value(each) for each in children(field(node, "arguments"))]

    def _unsettled(self, node: Node, cast: Type | None = None) -> Value:
        if self.depth > 2 * _DEEPEST:
            raise TooLarge
        node = syntax.bare(node)
        found = literal(node) or replace(self, depth=self.depth + 1)._computed(node, cast)
        return replace(found, never_null=True) if found.sql in self.not_null else found

    def _computed(self, node: Node, cast: Type | None) -> Value:
        match node.type:
            case "identifier" | "field_access":
                return self._named(node)
            case "cast_expression":
                return self._cast(node)
            case "unary_expression":
                operator, value = text(field(node, "operator")), self.value(field(node, "operand"))
                return (
                    logic.negated(value) if operator == "!" else arithmetic.unary(operator, value)
                )
            case "binary_expression":
                return self._binary(node)
            case "ternary_expression":
                return self._ternary(node)
            case "instanceof_expression" if not node.child_by_field_name("name"):
                return self._is_instance(node)
            case "method_invocation":
                return self._call(node, cast)
            case "object_creation_expression" if children(node)[-1].type != "class_body":
                owner = methods.class_name(text(field(node, "type")))
                return methods.call_static(owner, methods.NEW, self.arguments(node))
            case "array_access" | "array_creation_expression" | "array_initializer":
                return self._of_array(node)
        raise syntax.unsupported(node)

    def _named(self, node: Node) -> Value:
        if (parts := syntax.dotted(node)) and (found := self._variable(parts)):
            return found
        if node.type == "field_access" and text(field(node, "field")) == "length":
            array = dereferenced(self.value(field(node, "object")))
            if function := {Kind.STRINGS: "len", Kind.BYTES: "octet_length"}.get(array.kind):
                return Value(f"{function}({array.sql})", INT, bounds=(0, RANGES[Kind.INT][1] - 1))
        raise syntax.unsupported(node, "a name that is not known")

    def _variable(self, parts: tuple[str, ...]) -> Value | None:
        methods.known()
        return self.scope.name(parts) or methods.FIELDS.get(methods.class_name(".".join(parts)))

    def _cast(self, node: Node) -> Value:
        written, inner = text(field(node, "type")), field(node, "value")
        if (
            written in ("Number", "java.lang.Number")
            and (value := self.value(inner)).kind in NUMBERS
        ):
            return conversions.boxed(value)
        if not type_named(written):
            self.value(inner)  # If this is refused too, that tells more than the type does.
        wanted = declared(field(node, "type"))
        if wanted.kind is Kind.OBJECT:
            return conversions.boxed(self.value(inner))
        return conversions.cast(self.value(inner, wanted), wanted)

    def _binary(self, node: Node) -> Value:
        """A chain is as deep as it is long, so this goes along it."""
        chain = []
        while node.type == "binary_expression":
            chain.append((text(field(node, "operator")), field(node, "right")))
            node = syntax.bare(field(node, "left"))
        parts, nested = [self._unsettled(node)], self.depth
        for operator, right in reversed(chain):
            if operator == "+" and parts[0].kind is Kind.STRING:
                parts.append(self.value(right))
                continue
            left = arithmetic.concatenated(parts) if parts[1:] else parts[0]
            if operator in ("&&", "||"):
                left = assigned(left, BOOLEAN)
                further = self.where(left if operator == "&&" else logic.negated(left))
                parts = [limited(logic.joined(operator, left, further.value(right)))]
            elif (nested := nested + 1) > 3 * _DEEPEST:
                raise TooLarge
            else:
                parts = [limited(operated(operator, left, self._unsettled(right)))]
        return arithmetic.concatenated(parts) if parts[1:] else parts[0]

    def _ternary(self, node: Node) -> Value:
        choices, rest = [], self
        while node.type == "ternary_expression":
            test = assigned(rest.value(field(node, "condition")), BOOLEAN)
            choices.append((test, rest.where(test).value(field(node, "consequence"))))
            rest, node = rest.where(logic.negated(test)), syntax.bare(field(node, "alternative"))
            if len(rest.guard or "") > _LONGEST:
                raise TooLarge
        result = rest.value(node)
        for test, then in reversed(choices):
            result = limited(logic.chosen(test, then, result))
        return result

    def _is_instance(self, node: Node) -> Value:
        value, name = self.value(field(node, "left")), text(field(node, "right"))
        if methods.class_name(name) == "Number":
            kinds: tuple[Kind, ...] = (*NUMBERS, Kind.DECIMAL)
        else:
            kinds = (declared(field(node, "right")).kind,)
        if value.kind in kinds or Kind.OBJECT in kinds:
            return logic.negated(logic.is_null(value))
        if value.kind is Kind.OBJECT:
            raise syntax.unsupported(node, "instanceof for an Object of unknown class")
        return constant(False, BOOLEAN)

    def _of_array(self, node: Node) -> Value:
        if node.type == "array_initializer":
            items = [assigned(self.value(each), STRING).sql for each in children(node)]
            return Value(
                f"[{', '.join(items)}]" if items else "[]::text[]", _STRINGS, never_null=True
            )
        if node.type == "array_access":
            array = dereferenced(self.value(field(node, "array")))
            if array.kind is Kind.STRINGS:
                index = assigned(self.value(field(node, "index")), INT)
                return Value(f"java_item({array.sql}, {index.sql})", STRING)
        elif type_named(text(field(node, "type"))) == STRING and node.child_by_field_name("value"):
            return self.value(field(node, "value"))
        raise syntax.unsupported(node)

    def _call(self, node: Node, cast: Type | None) -> Value:
        target, name = node.child_by_field_name("object"), text(field(node, "name"))
        if target is None:
            raise syntax.unsupported(node)
        parts = syntax.dotted(target)
        if parts == ("globalMap",):
            return self._global(node, name, cast)
        if not parts or self._variable(parts):
            return methods.call(self.value(target), name, self.arguments(node))
        owner, arguments = methods.class_name(".".join(parts)), self.arguments(node)
        if (owner, name, len(arguments)) == ("context", "getProperty", 1):
            return self._property(node, arguments)
        if (owner, name, len(arguments)) == ("Numeric", "sequence", 3):
            key, start, step = map(assigned, arguments, (STRING, INT, INT))
            return self.scope.sequence(key, start, step, self.guard)
        if methods.is_class(owner):
            return methods.call_static(owner, name, arguments)
        return self.scope.routine(".".join(parts), name, arguments, cast)

    def _global(self, node: Node, name: str, cast: Type | None) -> Value:
        arguments = self.arguments(node)
        if (name, len(arguments)) not in (("get", 1), ("containsKey", 1), ("getOrDefault", 2)):
            raise syntax.unsupported(node, f"globalMap.{name}() within an expression")
        if name == "getOrDefault" and arguments[1].kind is not Kind.NULL:
            cast = cast or Type(arguments[1].kind)
        value = self.scope.global_value(
            key_of(node, arguments), None if name == "containsKey" else cast
        )
        if name == "get":
            return value
        if name == "containsKey":
            return logic.negated(logic.is_null(value))
        return logic.or_else(value, arguments[1])

    def _property(self, node: Node, arguments: Sequence[Value]) -> Value:
        found = self.scope.name(("context", key_of(node, arguments)))
        if found and found.kind not in _PLAIN_IN_A_CONTEXT:
            raise syntax.unsupported(node, f"context.getProperty() for a {found.kind}")
        if not found:
            raise syntax.unsupported(node, "a name that is not known")
        return conversions.to_string(found)


def key_of(call: Node, arguments: Sequence[Value]) -> str:
    """The first argument of a call, which names a variable."""
    if not isinstance(key := arguments[0].constant, str):
        raise syntax.unsupported(call, "a key that is only known in a run")
    return key
