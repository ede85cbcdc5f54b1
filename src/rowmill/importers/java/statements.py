"""Java statements with no loops, as values and an ordered list of effects.

    assigned = translate_body(
        code, scope, hold, perform,
        fields={"row2": {"total": INT}, "context": {"folder": STRING}},
        output="row2", aliases={"output_row": "row2"},
    )

It takes locals, assignments (also compound, ++ and --), if, switch, blocks, prints, globalMap.put,
calls of routines, Thread.sleep, throw, System.exit and continue. For any other statement it
raises NeedsPython, nearly always before it has called anything.

`hold` and `perform` are called in the order in which things must happen, between the calls of the
scope, so that the guard of a sequence can name what is held before it.

- `hold(name, value)` must compute the value now, into a new column or variable, and give the SQL
  that names it. `name` is only a hint, and may repeat. The value has its guard in it.
- `perform(effect)` gets each of `effects.py`.

The result has an `Assigned` for each field of `output` that the code assigns. These values read
the input and what is held, but never one another, and must all be computed, after the last effect.

`fields` has what the code may assign, other than its locals. What it has assigned or put, it reads
back itself. The scope is asked, by the name that an alias stands for, only for what a field or a
key has from before; in Talend, an output row has what the previous row left in it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from rowmill.importers.java import conversions, effects, logic, methods, slots, syntax
from rowmill.importers.java.arithmetic import settled
from rowmill.importers.java.branches import Arm, arms_of_if, arms_of_switch
from rowmill.importers.java.conversions import as_text, assigned
from rowmill.importers.java.effects import Effect, NeedsPython
from rowmill.importers.java.expressions import Compiler, TooLarge, key_of, operated
from rowmill.importers.java.scope import Scope
from rowmill.importers.java.slots import TRUE, Cell, Cells, Path, Slot
from rowmill.importers.java.syntax import children, text
from rowmill.importers.java.values import (
    BOOLEAN,
    INT,
    LONG,
    NULL,
    OBJECT,
    STRING,
    Type,
    Value,
    constant,
    type_named,
)

CONTEXT, _GLOBALS = "context", "globalMap"
_BEYOND = re.compile(
    r"(for|while|do|try|resources|labeled|return|synchronized|assert)_statement"
    r"|lambda_expression|method_reference|generic_type|class_body"
)
_READS = re.compile(r'globalMap\s*\.\s*(?:get\w*|containsKey)\s*\((?:\s*"([^"\\]*)"\s*[,)])?')
_DEEPEST, _MOST_STATEMENTS = 40, 5000


@dataclass(frozen=True)
class Assigned:
    value: Value
    guard: str | None
    """True for the rows in which the field is assigned, if that is not all of them."""


def translate_body(
    code: str,
    scope: Scope,
    hold: Callable[[str, Value], str],
    perform: Callable[[Effect], None],
    *,
    fields: Mapping[str, Mapping[str, Type]],
    output: str | None = None,
    aliases: Mapping[str, str] | None = None,
) -> dict[str, Assigned]:
    nodes = syntax.statements(code)
    for node in syntax.descendants(nodes):
        if _BEYOND.search(node.type):
            raise needs_python(node)
        if node.type == "local_variable_declaration":
            _type_of_locals(node)
    state = _State(scope, Cells(hold), aliases or {})
    _Body(state, perform, fields).block(nodes)
    results = {slot[1]: cell for slot, cell in state.slots.items() if slot[:-1] == (output,)}
    state.cells.catch_up(results.values(), is_last=True)
    return {
        name: Assigned(cell.value, None if cell.where is TRUE else cell.where.sql)
        for name, cell in results.items()
    }


def needs_python(node: Node, what: str | None = None) -> NeedsPython:
    refusal = syntax.unsupported(node, what)
    return NeedsPython(refusal.cause, refusal.kind)


def _type_of_locals(declaration: Node) -> Type:
    if found := type_named(methods.class_name(text(syntax.field(declaration, "type")))):
        return found
    raise needs_python(declaration, "a local of a type other than those of columns")


@dataclass
class _State:
    """The scope, with what the statements have assigned laid over it."""

    outer: Scope
    cells: Cells
    aliases: Mapping[str, str]
    slots: dict[Slot, Cell] = field(default_factory=dict)
    locals: dict[str, Type] = field(default_factory=dict)
    statements: int = 0

    def slot(self, parts: tuple[str, ...]) -> Slot:
        return (self.aliases.get(parts[0], parts[0]), *parts[1:]) if parts[1:] else parts

    def name(self, parts: tuple[str, ...]) -> Value | None:
        slot = self.slot(parts)
        if parts[0] in self.locals:
            return self.cells.read(self.slots[slot]) if slot in self.slots else None
        return self._latest(slot, lambda: self.outer.name(slot))

    def global_value(self, key: str, cast: Type | None) -> Value:
        found = self._latest((_GLOBALS, key), lambda: self.outer.global_value(key, cast))
        assert found
        return found

    def sequence(self, name: Value, start: Value, step: Value, guard: str | None) -> Value:
        return self.outer.sequence(name, start, step, guard)

    def routine(
        self, owner: str, method: str, arguments: Sequence[Value], cast: Type | None
    ) -> Value:
        return self.outer.routine(owner, method, arguments, cast)

    def _latest(self, slot: Slot, before: Callable[[], Value | None]) -> Value | None:
        if not (cell := self.slots.get(slot)):
            return before()
        value = self.cells.read(cell)
        if cell.where is TRUE:
            return value
        return (earlier := before()) and slots.choice(cell.where, [value, earlier])


@dataclass(frozen=True)
class _Body:
    """Statements on one path. Each method tells whether what follows is reached."""

    state: _State
    perform: Callable[[Effect], None]
    fields: Mapping[str, Mapping[str, Type]]
    path: Path = ()
    not_null: frozenset[str] = frozenset()
    depth: int = 0

    def block(self, nodes: Sequence[Node]) -> bool:
        if self.depth > _DEEPEST:
            raise TooLarge
        state, inner, outer_locals = (
            self.state,
            replace(self, depth=self.depth + 1),
            {*self.state.locals},
        )
        goes_on = all(map(inner._statement, nodes))
        for name in state.locals.keys() - outer_locals:
            del state.locals[name]
            state.slots.pop((name,), None)
        return goes_on

    def _statement(self, node: Node) -> bool:
        self.state.statements += 1
        if self.state.statements > _MOST_STATEMENTS:
            raise TooLarge
        match node.type:
            case "block" | ";":
                return self.block(children(node))
            case "local_variable_declaration":
                return self._declare(node)
            case "if_statement":
                return self._branch(arms_of_if(node), self._condition)
            case "switch_expression":
                return self._switch(node)
            case "throw_statement":
                return self._throw(syntax.bare(children(node)[0]))
            case "continue_statement" if not children(node):
                return self._do(effects.Skip())
            case "expression_statement" if (inner := children(node)[0]).type == "method_invocation":
                return self._call(inner)
            case "expression_statement":
                return bool(self._assignment(children(node)[0]))
        raise needs_python(node)

    def _compiler(self, node: Node) -> Compiler:
        for each in syntax.descendants([node]):
            if each.type in ("assignment_expression", "update_expression"):
                raise needs_python(each, "an assignment within an expression")
        # Asking for the guard holds the conditions, and only a sequence has a use for it.
        guard = self.state.cells.guard(self.path) if "sequence" in text(node) else None
        return Compiler(self.state, guard, self.not_null)

    def _value(self, node: Node) -> Value:
        return self._compiler(node).value(node)

    def _do(self, effect: Effect) -> bool:
        guard = self.state.cells.guard(self.path)
        self.state.cells.catch_up()
        self.perform(replace(effect, guard=guard))
        return not isinstance(effect, effects.Stop)

    def _declare(self, node: Node) -> bool:
        for each in node.children_by_field_name("declarator"):
            kind, name = _type_of_locals(node), text(syntax.field(each, "name"))
            if each.child_by_field_name("dimensions"):
                kind = type_named(f"{text(syntax.field(node, 'type'))}[]") or OBJECT
            self.state.locals[name] = kind
            first = each.child_by_field_name("value")
            self._store((name,), self._assigned_value(first) if first else kind.default, each)
        return True

    def _assigned_value(self, node: Node) -> Value:
        if node.type != "assignment_expression":
            return self._value(node)
        if self.depth > _DEEPEST:
            raise TooLarge
        slot = replace(self, depth=self.depth + 1)._assignment(node, is_read=True)
        return self.state.cells.read(self.state.slots[slot])

    def _assignment(self, node: Node, *, is_read: bool = False) -> Slot:
        if node.type not in ("assignment_expression", "update_expression"):
            raise needs_python(node)
        target, *given = children(node)
        if not (parts := syntax.dotted(syntax.bare(target))):
            raise needs_python(node, "an assignment to part of an object")
        slot = self.state.slot(parts)
        if given:
            operator = text(syntax.field(node, "operator")).removesuffix("=")
        else:
            operator = next(each.type[0] for each in node.children if each.type in ("++", "--"))
        if operator:
            before = self._value(target)
            by = self._value(given[0]) if given else constant(1, INT)
            value = settled(operated(operator, before, by))
            if before.kind in conversions.NUMERIC and value.kind in conversions.NUMERIC:
                value = conversions.cast(value, Type(before.kind, is_primitive=True))
        else:
            value = self._assigned_value(given[0])
        self._store(slot, value, node, is_read=is_read)
        return slot

    def _store(self, slot: Slot, value: Value, node: Node, *, is_read: bool = False) -> None:
        owner, name = slot[0], slot[-1]
        types = self.fields.get(owner, {}) if slot[1:] else self.state.locals
        if len(slot) > 2 or name not in types:
            raise needs_python(node, "an assignment to what is neither a local nor a field")
        value = assigned(value, types[name])
        if slot == (CONTEXT, name):
            is_read = is_read or bool(re.search(rf"\b{re.escape(name)}\b", syntax.after(node)))
            self._do(effects.SetContext(name, self._kept(slot, value) if is_read else value))
        else:
            self.state.slots[slot] = self.state.cells.new(name, value, self.path)

    def _kept(self, slot: Slot, value: Value) -> Value:
        cell = self.state.slots[slot] = self.state.cells.new(slot[-1], value, self.path)
        return self.state.cells.read(cell)

    def _call(self, node: Node) -> bool:
        target, name = node.child_by_field_name("object"), text(syntax.field(node, "name"))
        parts = target and syntax.dotted(target)
        if (parts, name) == ((CONTEXT,), "synchronizeContext"):
            return True  # Here getProperty always gives what the field has.
        if not parts or parts[0] in self.state.locals or self.state.slot(parts)[0] in self.fields:
            raise needs_python(node, "a call that may change an object")
        owner, compiler = ".".join(parts).removeprefix("java.lang."), self._compiler(node)
        count = len(children(syntax.field(node, "arguments")))
        match owner, name, count:
            case "System.out" | "System.err", "print" | "println" | "printf" | "format", _:
                return self._print(name, compiler.arguments(node), owner == "System.err")
            case "System.out" | "System.err", "flush", 0:
                return True
            case "System", "exit", 1:
                return self._do(effects.Exit(assigned(compiler.arguments(node)[0], INT)))
            case ("Numeric", "resetSequence", 2) | ("Numeric", "removeSequence", 1):
                key, last, *_ = *compiler.arguments(node), constant(None, NULL)
                return self._do(effects.ResetSequence(key, last))
            case "Thread", "sleep", 1:
                return self._do(effects.Sleep(assigned(compiler.arguments(node)[0], LONG)))
            case ("globalMap", "put", 2) | ("globalMap", "remove", 1):
                return self._put(node, compiler.arguments(node))
        is_known = f"{methods.class_name(owner)}.{name}" in methods.known()
        if not is_known and (
            methods.is_class(owner) or not parts[-1][0].isupper() or owner == "System"
        ):
            raise needs_python(node, "a call that may change an object")
        self.state.cells.read(self.state.cells.new(name, compiler.value(node), self.path))
        return True

    def _print(self, name: str, arguments: list[Value], is_error: bool) -> bool:
        if name in ("printf", "format"):
            arguments = [methods.call_static("String", "format", arguments)]
        shown = as_text(arguments[0]) if arguments else constant("", STRING)
        return self._do(effects.Print(shown, name == "println", is_error))

    def _put(self, node: Node, arguments: list[Value]) -> bool:
        key = key_of(node, arguments)
        value = conversions.boxed(arguments[1]) if arguments[1:] else constant(None, NULL)
        is_read = {key, ""} & {*_READS.findall(syntax.after(node))}
        return self._do(effects.Put(key, self._kept((_GLOBALS, key), value) if is_read else value))

    def _throw(self, node: Node) -> bool:
        if node.type != "object_creation_expression":
            raise needs_python(node, "a throw of what is not a new exception")
        arguments = self._compiler(node).arguments(node)
        if len(arguments) > 1:
            raise needs_python(node, "an exception with a cause")
        message = assigned(arguments[0], STRING) if arguments else constant(None, STRING)
        return self._do(effects.Throw(text(syntax.field(node, "type")), message))

    @staticmethod
    def _condition(body: "_Body", nodes: Sequence[Node]) -> Value:
        return assigned(body._value(nodes[0]), BOOLEAN)

    def _switch(self, node: Node) -> bool:
        selector = conversions.dereferenced(self._value(syntax.field(node, "condition")))
        selector = self.state.cells.read(self.state.cells.new("switch", selector, self.path))

        def matches(body: _Body, labels: Sequence[Node]) -> Value:
            return logic.is_among(
                selector, [assigned(body._value(each), selector.type) for each in labels]
            )

        return self._branch(arms_of_switch(node), matches)

    def _branch(
        self, arms: Sequence[Arm], test: Callable[["_Body", Sequence[Node]], Value]
    ) -> bool:
        state, rest = self.state, self
        before, ends = state.slots, list[tuple[Cell, dict[Slot, Cell] | None]]()
        last: Sequence[Node] = ()
        for arm in arms:
            state.slots = dict(before)
            condition = test(rest, arm.tests) if arm.tests else TRUE
            if condition.constant is True:
                last = arm.statements
                break
            if condition.constant is not False:
                cell = state.cells.condition(condition, rest.path)
                goes_on = rest._where(cell, condition, holds=True).block(arm.statements)
                ends.append((cell, state.slots if goes_on else None))
                rest = rest._where(cell, condition, holds=False)
        state.slots = dict(before)
        after = state.slots if rest.block(last) else None
        for cell, then in reversed(ends):
            if then is not None:
                after = then if after is None else state.cells.merged(cell, then, after)
        state.slots = before if after is None else after
        return after is not None

    def _where(self, cell: Cell, condition: Value, *, holds: bool) -> "_Body":
        not_null = self.not_null | logic.not_null_where(condition.sql, holds)
        return replace(self, path=(*self.path, (cell, holds)), not_null=not_null)
