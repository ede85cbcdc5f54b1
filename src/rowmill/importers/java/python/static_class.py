"""A class of static methods as a Python file. One that does not translate is left to its user."""

import ast
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tree_sitter import Node

from rowmill.importers.java import syntax
from rowmill.importers.java.python import classes, reading
from rowmill.importers.java.python.classes import OBJECT, UNKNOWN, Of
from rowmill.importers.java.python.conversions import IN_PYTHON, assigned, distance, from_held
from rowmill.importers.java.python.expressions import Expressions, type_of
from rowmill.importers.java.python.module import Module, Names, comment, suite
from rowmill.importers.java.python.statements import Body
from rowmill.importers.java.python.terms import Place, Term, filled
from rowmill.importers.java.syntax import children, text
from rowmill.importers.translated import Untranslatable

_ANNOTATIONS = {**IN_PYTHON, "String[]": "list[str]", "byte[]": "bytes", "void": "None"}


class Others(Protocol):
    """The other classes. Each gives None for a name that is none of theirs."""

    def constant(self, parts: tuple[str, ...]) -> Term | None: ...

    def call(
        self, module: Module, names: Names, owner: str, method: str, arguments: Sequence[Term]
    ) -> Term | None: ...


@dataclass
class Signature:
    name: str
    function: str
    parameters: list[Of]
    result: Of
    node: Node | None = None
    lack: str | None = None
    """Why its user must write it."""
    is_started: bool = False

    def called(self, function: str, arguments: Sequence[Term]) -> Term:
        passed = list(map(assigned, arguments, self.parameters))
        return from_held(Term(filled(f"{function}(rest)", rest=passed), self.result))


@dataclass
class StaticClass:
    name: str
    source: str | None
    others: Others
    signatures: list[Signature] = field(default_factory=list)
    is_done: bool = False

    def __post_init__(self) -> None:
        self.module = Module(f"The Java class {self.name}.")
        self._fields: dict[str, Place | None] = {}
        self._members: list[Node] = []
        self._absence = "its source is missing"

    def translate(self) -> None:
        try:
            declared = children(syntax.unit(self.source or ""))
        except Untranslatable:
            declared, self._absence = [], "its source is not valid Java"
        for each in declared:
            if each.type == "class_declaration" and text(syntax.field(each, "name")) == self.name:
                self._members = children(syntax.field(each, "body"))
        for node in self._static("method_declaration"):
            listed = children(syntax.field(node, "parameters"))
            if all(each.type == "formal_parameter" for each in listed):
                name = text(syntax.field(node, "name"))
                self._add(name, list(map(type_of, listed)), type_of(node), node)
        for signature in self.signatures:
            self._write(signature)
        self.is_done = True

    def _static(self, kind: str) -> list[Node]:
        found = [each for each in self._members if each.type == kind]
        return [each for each in found if "static" in map(text, each.children[0].children)]

    def _add(self, name: str, parameters: list[Of], result: Of, node: Node | None) -> Signature:
        """SQL does not tell capitals from small letters."""
        wanted = f"{self.name}_{name}"
        count = sum(each.name.lower() == name.lower() for each in self.signatures)
        function = self.module.fresh(f"{wanted}_{count + 1}" if count else wanted)
        self.signatures.append(Signature(name, function, parameters, result, node))
        return self.signatures[-1]

    def chosen(self, name: str, arguments: Sequence[Of], result: Of) -> Signature:
        """Without the source, a method is known by its calls, and by the `result` they want."""
        fitting = []
        for each in self.signatures:
            is_alike = each.name == name and len(each.parameters) == len(arguments)
            costs = list(map(distance, arguments, each.parameters))
            if is_alike and None not in costs and (each.node or result in (each.result, UNKNOWN)):
                fitting.append((sum(filter(None, costs)), each))
        if fitting:
            self._write(found := min(fitting, key=lambda each: each[0])[1])
        elif self._members:
            listed = ", ".join(map(str, arguments))
            raise Untranslatable(f"the method {self.name}.{name}({listed}) is not supported")
        else:
            parameters = [OBJECT if each == classes.NULL else each.boxed for each in arguments]
            self._write(found := self._add(name, parameters, result, None))
        return found

    def _write(self, signature: Signature) -> None:
        if signature.is_started:
            return
        signature.is_started, node = True, signature.node
        scope = _Scope(self, self.module.local_names())
        listed = children(syntax.field(node, "parameters")) if node else []
        names = [text(syntax.field(each, "name")) for each in listed]
        names = names or [f"value{n}" for n, _ in enumerate(signature.parameters, 1)]
        try:
            lines, decorators = self._lines(signature, names, scope), []
        except (Untranslatable, RecursionError) as error:
            signature.lack = error.cause if isinstance(error, Untranslatable) else "it is too deep"
            remark = f"Write this, and remove the line @java.missing: {signature.lack}."
            java = " " * node.start_point.column + text(node) if node else ""
            lines = [
                *comment(f"{remark}\n{textwrap.dedent(java.expandtabs(4))}"),
                "raise NotImplementedError",
            ]
            decorators = ["@java.missing"]
        if signature.result.name == "BigDecimal":
            decorators.append('@rm.function(returns="text")')
        typed = zip(map(scope.names.of, names), map(annotation, signature.parameters), strict=True)
        head = f"def {signature.function}({', '.join(map(': '.join, typed))})"
        self.module.functions.append(
            [*decorators, *suite(f"{head} -> {annotation(signature.result)}", lines)]
        )

    def _lines(self, signature: Signature, names: list[str], scope: "_Scope") -> list[str]:
        if not (signature.node and (block := signature.node.child_by_field_name("body"))):
            raise Untranslatable(self._absence)
        body, lines = Body(Expressions(scope, self.module, scope.names), signature.result), []
        for name, kind in zip(names, signature.parameters, strict=True):
            given = body.declare(name, Term(ast.Name(""), kind), block).value
            if (converted := from_held(given)) is not given:
                lines.append(f"{given} = {converted}")
        return lines + body.block(block)

    def constant(self, name: str) -> Term | None:
        place = self.field(name, self.module.local_names())
        return place.value if place and place.value.constant is not None else None

    def field(self, name: str, names: Names) -> Place | None:
        """One that nothing changes. Functions may be called in any order."""
        for node in self._static("field_declaration") if name not in self._fields else ():
            for each in node.children_by_field_name("declarator"):
                given = each.child_by_field_name("value")
                if text(syntax.field(each, "name")) == name and given and self._is_fixed(name):
                    self._fields[name] = None
                    self._fields[name] = self._field(name, given, type_of(node, each), names)
        return self._fields.get(name)

    def _is_fixed(self, name: str) -> bool:
        spellings = (name, f"{self.name}.{name}")
        return not any(reading.changes(each, node) for each in spellings for node in self._members)

    def _field(self, name: str, given: Node, kind: Of, names: Names) -> Place:
        scope = _Scope(self, names, may_call=False)
        term = Expressions(scope, self.module, names).term(given, kind)
        if term.constant is not None:
            return Place(term)
        own = self.module.constant(f"{self.name}_{name}", str(term), names)
        return Place(Term(ast.Name(own), kind, not term.may_be_null))


@dataclass
class _Scope:
    owner: StaticClass
    names: Names
    may_call: bool = True

    def place(self, parts: tuple[str, ...], is_assigned: bool) -> Place | None:
        if parts[:-1] in ((), (self.owner.name,)):
            return self.owner.field(parts[-1], self.names)
        found = self.owner.others.constant(parts)
        return Place(found) if found else None

    def call(self, owner: str, name: str, arguments: Sequence[Term]) -> Term | None:
        own = self.owner
        if owner not in ("", own.name):
            return own.others.call(own.module, self.names, owner, name, arguments)
        signature = own.chosen(name, [each.type for each in arguments], UNKNOWN)
        if signature.lack or not self.may_call:
            raise Untranslatable(f"it calls {signature.function}")
        return signature.called(signature.function, arguments)


def annotation(kind: Of) -> str:
    name = _ANNOTATIONS.get(str(kind.boxed), "object")
    return name if kind.is_primitive or name in ("None", "object") else f"{name} | None"
