"""From a flow and its parameters to the steps that will run, in an order that they can."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from rowmill.model import expression, params, schema, session
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, ParamError, RowmillError, unknown
from rowmill.model.expression import Bindings
from rowmill.model.flow import Flow, Incoming, Node, Template
from rowmill.model.step import MAIN, REJECTS, Ref, Source, Step
from rowmill.model.structure import SKIPPED, Subflow, When

MAX_DEPTH = 20


class Output(Ref):
    """A reference that has been checked."""

    step: str
    port: str

    @classmethod
    def of(cls, step: str, port: str = MAIN) -> "Output":
        made = cls(step if port == MAIN else f"{step}.{port}")
        made.step, made.port = step, port
        return made


@dataclass(frozen=True)
class Placed:
    """A step that is on, with its options filled in. In a subflow its name is `outer/inner`."""

    name: str
    step: Step
    source: Output | None
    bindings: Bindings
    max_rejects: int | str | None = None
    where: str | None = None
    writes: bool = True
    """False in a preview, where a sink does all but write."""

    def reads(self) -> list[Output]:
        return [*([self.source] if self.source else []), *self.step.inputs()]


@dataclass
class Resolved:
    steps: list[Placed] = field(default_factory=list)
    streams: dict[str, dict[str, Output | None]] = field(default_factory=dict)
    """For each step as written, where its outputs come from: None if they are off."""
    main: Output | None = None

    def find(self, reference: str) -> Output | None:
        """The stream that `step` or `step.output` means."""
        return _port_of(*_split(reference, self.streams), self.streams)


@contextmanager
def blamed(name: str, where: str | None) -> Iterator[None]:
    """Name this step in an error that names none."""
    try:
        yield
    except RowmillError as error:
        if error.step is None:
            error.step, error.where = name, error.where or where
        raise


def resolve(
    flow: Flow,
    given: Mapping[str, Any],
    context: RunContext,
    load: Callable[[Path], Flow],
    replacements: Mapping[str, Source] | None = None,
) -> Resolved:
    """`replacements` stand in for the steps of those names, as tests want."""
    resolver = _Resolver(context, load, replacements or {})
    resolver.resolved.main = resolver.add_flow(flow, given, "", None).get(MAIN)
    for name in replacements or {}:
        if name not in resolver.resolved.streams:
            raise CheckError(unknown("step", name, resolver.resolved.streams))
    resolver.drop_unneeded()
    return resolver.resolved


@dataclass
class _Scope:
    """One flow among those that a run includes."""

    prefix: str
    nodes: dict[str, Node]
    bindings: Bindings
    incoming: Output | None
    entered: set[str] = field(default_factory=set)


@dataclass
class _Resolver:
    context: RunContext
    load: Callable[[Path], Flow]
    replacements: Mapping[str, Source]
    resolved: Resolved = field(default_factory=Resolved)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    were_read: set[str] = field(default_factory=set)
    depth: int = 0

    def add_flow(
        self, flow: Flow, given: Mapping[str, Any], prefix: str, incoming: Output | None
    ) -> dict[str, Output | None]:
        values = params.bind(flow.params, given, self.context.project, self.context.secrets)
        graph = flow.build(values)
        bindings = Bindings(values, graph.functions, self.now)
        scope = _Scope(prefix, {node.name: node for node in graph.nodes}, bindings, incoming)
        for node in graph.nodes:
            self._add(node, scope)
        return {port: self._find(ref, scope) for port, ref in graph.outputs.items()}

    def _add(self, node: Node, scope: _Scope) -> None:
        name = scope.prefix + node.name
        if name in self.resolved.streams:
            return
        with blamed(name, node.where):
            if node.name in scope.entered:
                raise CheckError("it reads its own output, through a loop of steps")
            scope.entered.add(node.name)
            self.resolved.streams[name] = self._place(name, node, scope)

    def _find(self, reference: str, scope: _Scope) -> Output | None:
        name, port = _split(reference, scope.nodes)
        self._add(scope.nodes[name], scope)
        return _port_of(scope.prefix + name, port, self.resolved.streams)

    def _read(self, reference: str, scope: _Scope) -> Output | None:
        if found := self._find(reference, scope):
            self.were_read.add(found.step)
        return found

    def _place(self, name: str, node: Node, scope: _Scope) -> dict[str, Output | None]:
        source = self._read(node.source, scope) if node.source else None
        placed = Placed(name, SKIPPED, source, scope.bindings, node.max_rejects, node.where)
        if name in self.replacements:
            return self._keep(replace(placed, step=self.replacements[name], source=None))
        if node.cls is Incoming and scope.incoming:
            return {MAIN: scope.incoming}
        is_source = issubclass(node.cls, Source)
        if not _holds(node.enabled, scope.bindings):
            self._release(node, scope)
            return self._keep(placed) if source else {"*": None}
        if not source and not is_source and node.cls.without is Step.without:
            self._release(node, scope)
            return {"*": None}

        step = self._filled(node, scope)
        if isinstance(step, When) and not _holds(step.condition, scope.bindings):
            return {"*": None}
        if isinstance(step, Subflow):
            return self._add_subflow(name, step, source)
        sides = {ref: self._read(ref, scope) for ref in step.inputs()}
        if None in sides.values() or not (source or is_source):
            live: list[Any] = [each for each in (source, *map(sides.get, step.inputs())) if each]
            if not live:
                return {"*": None}
            if (reduced := step.without(live)) is None:
                off = next(ref for ref, found in sides.items() if found is None)
                raise CheckError(f"it needs {off!r}, which is switched off")
            return self._keep(replace(placed, step=reduced, source=live[0]))
        connected: Mapping[Any, Any] = sides
        return self._keep(replace(placed, step=step.map_inputs(connected.__getitem__)))

    def _filled(self, node: Node, scope: _Scope) -> Step:
        if isinstance(node.step, Template):
            return node.step.fill(scope.bindings.params, self.context.secrets)
        return node.step

    def _release(self, node: Node, scope: _Scope) -> None:
        """Count the side inputs of a step that is off as read, so that they need not run."""
        try:
            sides = self._filled(node, scope).inputs()
        except ParamError:
            return  # A step that is off may lack its environment variables.
        for reference in sides:
            self._read(reference, scope)

    def _keep(self, placed: Placed) -> dict[str, Output | None]:
        self.resolved.steps.append(placed)
        return {port: Output.of(placed.name, port) for port in (MAIN, *placed.step.ports, REJECTS)}

    def _add_subflow(self, name: str, step: Subflow, rows: Output | None) -> dict[str, Any]:
        if self.depth >= MAX_DEPTH:
            raise CheckError(f"subflows go more than {MAX_DEPTH} deep; does one use itself?")
        child = step.flow if isinstance(step.flow, Flow) else self.load(Path(step.flow))
        self.depth += 1
        try:
            return self.add_flow(child, step.params, name + "/", rows)
        except ParamError as error:
            raise CheckError(error.cause.partition(", as in -p")[0]) from None
        finally:
            self.depth -= 1

    def drop_unneeded(self) -> None:
        """Leave out the steps that only fed steps which are off."""
        needed: set[str] = set()
        for placed in reversed(self.resolved.steps):
            if placed.name in needed or placed.step.acts or placed.name not in self.were_read:
                needed.update([placed.name, *(each.step for each in placed.reads())])
        self.resolved.steps = [each for each in self.resolved.steps if each.name in needed]
        for name, ports in self.resolved.streams.items():
            if any(each and each.step not in needed for each in ports.values()):
                self.resolved.streams[name] = {"*": None}


def _split(reference: str, steps: Mapping[str, object]) -> tuple[str, str]:
    if reference in steps:
        return reference, MAIN
    name, _, port = reference.rpartition(".")
    if name not in steps:
        raise CheckError(unknown("step", name or reference, steps))
    return name, port


def _port_of(name: str, port: str, streams: Mapping[str, Mapping[str, Any]]) -> Output | None:
    ports = streams[name]
    if port not in ports and "*" not in ports:
        raise CheckError(f"step {name!r} has {unknown('output', port, ports)}")
    found: Output | None = ports[port] if port in ports else ports["*"] and Output.of(name, port)
    return found


def _holds(condition: bool | str, bindings: Bindings) -> bool:
    if isinstance(condition, bool):
        return condition
    if "${" in condition:
        raise CheckError(f"write $name in a condition, not ${{name}}: {condition}")
    term = expression.compile_expression(condition, {}, bindings)
    if term.type not in (schema.BOOLEAN, schema.NOTHING):
        raise CheckError(f"a condition must be true or false: {condition}")
    try:
        return session.scalar(f"{term.careful} FROM (SELECT NULL AS {schema.INDEX})") is True
    except duckdb.Error as error:
        raise CheckError(f"{session.reason(error)} in: {condition}") from None
