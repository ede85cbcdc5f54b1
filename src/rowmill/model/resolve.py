"""From a flow and its parameters to the steps that will run, in an order that they can."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rowmill.model import params
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, ParamError, RowmillError, unknown
from rowmill.model.expression import Bindings
from rowmill.model.flow import Flow, Incoming, Node, Template
from rowmill.model.gaps import Gap
from rowmill.model.step import ANY_PORT, MAIN, REJECTS, Ref, Sink, Source, Step
from rowmill.model.structure import SKIPPED, Subflow, When, holds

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
    reject_prefix: str = ""
    new: Sequence[str] = ()

    def reads(self) -> list[Output]:
        return [*([self.source] if self.source else []), *self.step.inputs()]


Streams = Mapping[str, Output | None]
"""Where each output of a step as written comes from: None if it is off."""
_OFF: Streams = {ANY_PORT: None}


@dataclass
class Resolved:
    steps: list[Placed] = field(default_factory=list)
    streams: dict[str, Streams] = field(default_factory=dict)
    main: Output | None = None

    def find(self, reference: str) -> Output | None:
        """The stream that `step` or `step.output` means, or None if it is off."""
        return self.output(*split(reference, self.streams))

    def output(self, step: str, port: str) -> Output | None:
        streams = self.streams[step]
        if port in streams:
            return streams[port]
        if ANY_PORT not in streams:
            raise CheckError(f"step {step!r} has {unknown('output', port, streams)}")
        return streams[ANY_PORT] and Output.of(step, port)


def split(reference: str, steps: Mapping[str, object]) -> tuple[str, str]:
    """The step and the port that a reference names. A step's own name may hold a dot."""
    if reference in steps:
        return reference, MAIN
    name, _, port = reference.rpartition(".")
    if name not in steps:
        raise CheckError(unknown("step", name or reference, steps))
    return name, port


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
    load: Callable[[Path], Any],
    replacements: Mapping[str, Source] | None = None,
    wanted: Collection[str] = (),
) -> Resolved:
    """`replacements` stand in for the steps of those names, as tests want.

    The streams that are `wanted` stay, though all that they lead to may be off.
    """
    run = _Resolution(context, load, replacements or {})
    placer = _Placer(run, flow, given)
    context.values = {**context.values, **placer.bindings.params}
    run.resolved.main = placer.place_all()[MAIN]
    run.feeding -= {found.step for found in map(run.resolved.find, wanted) if found}
    for name in run.replacements:
        if name not in run.resolved.streams:
            raise CheckError(unknown("step", name, run.resolved.streams))
    _drop_unneeded(run.resolved, run.feeding, run.idle_sinks)
    return run.resolved


@dataclass
class _Resolution:
    """What a flow and its subflows share."""

    context: RunContext
    load: Callable[[Path], Any]
    replacements: Mapping[str, Source]
    resolved: Resolved = field(default_factory=Resolved)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    feeding: set[str] = field(default_factory=set)
    """The steps that another reads as written, be that one on or off."""
    idle_sinks: set[str] = field(default_factory=set)
    """Sinks that are off. One at the end of a branch must not count as reading its rejects."""


class _Placer:
    """Places the steps of one flow, each after those that it reads."""

    def __init__(
        self,
        run: _Resolution,
        flow: Flow,
        given: Mapping[str, Any],
        within: tuple[str, ...] = (),
        incoming: Output | None = None,
    ) -> None:
        self.run, self.within, self.incoming = run, within, incoming
        project = run.context.project.seen_from(flow.file)
        values = params.bind(flow.params, given, project, run.context.secrets)
        self.graph = flow.build(values)
        _refuse_gaps(self.graph.nodes, within)
        self.nodes = {node.name: node for node in self.graph.nodes}
        self.bindings = Bindings(values, self.graph.functions, run.now)
        self._entered: set[str] = set()

    def place_all(self) -> Streams:
        """Place every step, and give the flow's outputs."""
        for node in self.graph.nodes:
            self._place_once(node)
        outputs = {port: self._find(ref) for port, ref in self.graph.outputs.items()}
        return {MAIN: next(iter(outputs.values()), None), **outputs}

    def _full_name(self, name: str) -> str:
        return "/".join([*self.within, name])

    def _place_once(self, node: Node) -> None:
        name, streams = self._full_name(node.name), self.run.resolved.streams
        if name in streams:
            return
        with blamed(name, node.where):
            if name in self._entered:
                raise CheckError("it reads its own output, through a loop of steps")
            self._entered.add(name)
            streams[name] = self._place(name, node)

    def _place(self, name: str, node: Node) -> Streams:
        source = self._read(node.source) if node.source else None
        placed = Placed(name, SKIPPED, source, self.bindings, node.max_rejects, node.where)
        placed = replace(placed, reject_prefix=node.reject_prefix, new=node.new)
        if name in self.run.replacements:
            return self._keep(replace(placed, step=self.run.replacements[name], source=None))
        if node.cls is Incoming and self.incoming:
            return {MAIN: self.incoming}
        starved = not (source or issubclass(node.cls, Source) or _can_do_without(node.cls))
        if not holds(node.enabled, self.bindings) or starved:
            self._release_sides(node)
            self.run.idle_sinks.update([name] if issubclass(node.cls, Sink) else [])
            return self._keep(placed) if source else _OFF

        step = self._filled(node)
        if isinstance(step, When) and not holds(step.condition, self.bindings):
            return _OFF
        if isinstance(step, Subflow):
            return self._expand(node, step, source)
        return self._connect(replace(placed, step=step))

    def _connect(self, placed: Placed) -> Streams:
        """Join a step to its side inputs, or to those that are on if it can do without the rest."""
        step = placed.step
        sides: dict[Any, Any] = {reference: self._read(reference) for reference in step.inputs()}
        off = [reference for reference, found in sides.items() if found is None]
        if not off and (placed.source or isinstance(step, Source)):
            return self._keep(replace(placed, step=step.map_inputs(sides.__getitem__)))
        live: list[Any] = list(filter(None, [placed.source, *map(sides.get, step.inputs())]))
        if not live:
            return _OFF
        if (reduced := step.without(live)) is None:
            raise CheckError(f"it needs {off[0]!r}, which is switched off")
        return self._keep(replace(placed, step=reduced, source=live[0]))

    def _expand(self, node: Node, step: Subflow, rows: Output | None) -> Streams:
        if node.max_rejects is not None:
            raise CheckError("set max_rejects on the steps within a subflow")
        if len(self.within) >= MAX_DEPTH:
            cause = f"subflows go more than {MAX_DEPTH} deep; does one use itself?"
            raise CheckError(cause, step=self.within[0], where=node.where)
        flow = step.flow if isinstance(step.flow, Flow) else self.run.load(Path(step.flow))
        if not isinstance(flow, Flow):
            raise CheckError(f"{flow.name} is a job, which only a job can run")
        try:
            inner = _Placer(self.run, flow, step.params, (*self.within, node.name), rows)
        except params.MissingParam as error:
            raise CheckError(f"its flow needs a value for {error.name} in `params`") from None
        except ParamError as error:
            raise CheckError(error.cause) from None
        if not any(each.cls is Incoming for each in inner.graph.nodes):
            cause = "it has no `incoming` step, nor in Python a parameter annotated rm.Stream"
            raise CheckError(f"the flow {flow.name} takes no rows: {cause}")
        return inner.place_all()

    def _keep(self, placed: Placed) -> Streams:
        self.run.resolved.steps.append(placed)
        return {port: Output.of(placed.name, port) for port in (MAIN, *placed.step.ports, REJECTS)}

    def _find(self, reference: str) -> Output | None:
        name, port = split(reference, self.nodes)
        self._place_once(self.nodes[name])
        return self.run.resolved.output(self._full_name(name), port)

    def _read(self, reference: str) -> Output | None:
        if found := self._find(reference):
            self.run.feeding.add(found.step)
        return found

    def _filled(self, node: Node) -> Step:
        if isinstance(node.step, Template):
            return node.step.fill(self.bindings.params, self.run.context.secrets)
        return node.step

    def _release_sides(self, node: Node) -> None:
        """Note what a step that is off would read, so that those steps need not run either."""
        sides = []
        # The very value that its options lack may be why it is off.
        with suppress(ParamError, CheckError):
            sides = self._filled(node).inputs()
        for reference in sides:
            self._read(reference)


def _refuse_gaps(nodes: Sequence[Node], within: tuple[str, ...]) -> None:
    """Before anything else that may be wrong, and before any source is opened."""
    for node in nodes:
        if isinstance(node.step, Gap) and node.enabled is not False:
            with blamed("/".join([*within, node.name]), node.where):
                raise node.step.refusal()


def _can_do_without(cls: type[Step]) -> bool:
    return cls.without is not Step.without


def _drop_unneeded(resolved: Resolved, feeding: set[str], idle_sinks: set[str]) -> None:
    """Leave out the steps that only fed steps which are off."""
    needed = ({resolved.main.step} if resolved.main else set()) - idle_sinks
    feeding = feeding | idle_sinks
    for placed in reversed(resolved.steps):
        if placed.name in needed or placed.step.acts or placed.name not in feeding:
            needed.update([placed.name, *(each.step for each in placed.reads())])
    resolved.steps = [each for each in resolved.steps if each.name in needed]
    for name, streams in resolved.streams.items():
        resolved.streams[name] = {
            port: found if found and found.step in needed else None
            for port, found in streams.items()
        }
