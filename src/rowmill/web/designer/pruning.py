"""Cut a graph down to some of its steps, which behave as they would in the whole."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rowmill.model import params
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.flow import Flow, Graph, Incoming, Node, Template
from rowmill.model.resolve import split
from rowmill.model.step import ANY_PORT, MAIN, REJECTS, Ref, Step
from rowmill.model.structure import PassThrough

STUB = "\0"
"""Starts the name of what reads a stream in the place of a step that was cut."""


@dataclass
class Pruner:
    flow: Flow
    given: Mapping[str, Any]
    run: RunContext
    links: Mapping[str, list[str]]
    """The streams that each step is drawn to read, which one that did not load cannot tell."""

    def __post_init__(self) -> None:
        project = self.run.project.seen_from(self.flow.file)
        self.values = params.bind(self.flow.params, self.given, project, self.run.secrets)
        self.graph = self.flow.build(self.values)
        self.nodes = {node.name: node for node in self.graph.nodes}
        self.steps = {node.name: self._filled(node) for node in self.graph.nodes}
        self.reads = {node.name: self._reads(node) for node in self.graph.nodes}

    def _filled(self, node: Node) -> Step | None:
        if not isinstance(node.step, Template):
            return node.step
        with suppress(RowmillError):
            return node.step.fill(self.values, self.run.secrets)
        return None

    def _reads(self, node: Node) -> dict[str, str]:
        """The streams that it reads, each with its step."""
        step, found = self.steps[node.name], {}
        sides = [*(step.inputs() if step else ()), *self.links.get(node.name, ())]
        for stream in filter(None, [node.source, *sides]):
            with suppress(RowmillError):
                found[stream] = split(stream, self.nodes)[0]
        return found

    def results(self) -> list[str]:
        """The steps that give its outputs, if it is a subflow."""
        if not any(node.cls is Incoming for node in self.graph.nodes):
            return []
        given = {
            each for text in self.graph.outputs.values() for each in (text, text.rpartition(".")[0])
        }
        return [name for name in self.nodes if name in given]

    def upstream(self, name: str) -> set[str]:
        """The step, and all that leads to it."""
        found = [name]
        for each in found:
            found += set(self.reads[each].values()) - set(found)
        return set(found)

    def downstream(self, names: Collection[str]) -> set[str]:
        found = set(names)
        while more := {n for n, read in self.reads.items() if found & {*read.values()}} - found:
            found |= more
        return found

    def only(self, kept: Collection[str]) -> Flow:
        """Rejects that a cut step would read still count as read, and have their columns."""
        nodes = [node for node in self.graph.nodes if node.name in kept]
        stubs = {
            stream: Node(STUB + stream, PassThrough(), Ref(stream))
            for name, node in self.nodes.items()
            if name not in kept and node.enabled is not False
            for stream, step in self.reads[name].items()
            if step in kept and self._gives(step, stream)
        }
        graph = Graph([*nodes, *stubs.values()], {MAIN: Ref(nodes[-1].name)}, self.graph.functions)
        return replace(self.flow, build=lambda _: graph)

    def _gives(self, name: str, stream: str) -> bool:
        ports = step.ports if (step := self.steps[name]) else ()
        return ANY_PORT in ports or split(stream, self.nodes)[1] in (MAIN, REJECTS, *ports)
