"""Which tasks of a job must wait for which."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from graphlib import CycleError, TopologicalSorter

from rowmill.jobs.job import TaskNode
from rowmill.jobs.routes import Routes
from rowmill.model.errors import unknown


class Phase(IntEnum):
    FIRST = 1
    MAIN = 2
    LAST = 3


class Order:
    """Raises a CheckError for triggers that cannot be obeyed."""

    def __init__(self, nodes: Sequence[TaskNode]) -> None:
        self.nodes = {node.name: node for node in nodes}
        for node in nodes:
            self._check_names(node)
        self.waits = {node.name: {each.task for each in node.triggers} for node in nodes}
        self.phases: dict[str, Phase] = {}
        self._handlers: set[str] = set()
        self._needs: dict[str, set[str]] = {}
        for name in self._sorted():
            self._place(self.nodes[name])
            self._check_reachable(self.nodes[name])
        self._triggered = _inverted(self.waits)
        for name in self.nodes:
            self._put_steps_first(name)
        self.routes = self._routes() if any(node.settings.has_links for node in nodes) else None
        for node in nodes:
            if node.settings.recovers and node.name not in self._handlers:
                raise node.fault("it follows no error trigger, so it has nothing to recover from")

    def of(self, phase: Phase) -> dict[str, set[str]]:
        """The tasks of a phase, each with those of them that it waits for."""
        names = [name for name in self.nodes if self.phases[name] is phase]
        return {name: self.waits[name].intersection(names) for name in names}

    def in_turn(self) -> list[TaskNode]:
        """All the tasks, in an order in which they could run one at a time."""
        names = {phase: [*TopologicalSorter(self.of(phase)).static_order()] for phase in Phase}
        names |= {Phase.MAIN: self.routes.in_turn} if self.routes else {}
        return [self.nodes[name] for phase in Phase for name in names[phase]]

    def following(self, name: str) -> set[str]:
        """The tasks that this one triggers, directly or not."""
        return _reached(self._triggered[name], self._triggered)

    def before(self, name: str) -> set[str]:
        """The tasks that have ended when this one starts."""
        own = self.phases[name]
        earlier = {other for other, phase in self.phases.items() if phase < own}
        if own is not Phase.MAIN:  # These run one at a time.
            earlier.update(list(self.of(own))[: list(self.of(own)).index(name)])
        elif self.routes:
            earlier.update(self.routes.in_turn[: self.routes.in_turn.index(name)])
        return earlier | _reached(self.waits[name], self.waits)

    def beside(self, name: str) -> set[str]:
        """The tasks on other paths of links, whose tables this one does not see."""
        if not (self.routes and name in self.routes.leads):
            return set()
        return set(self.routes.leads) - _reached([name], _inverted(self.routes.leads))

    def sees_errors(self, name: str) -> bool:
        return name in self._handlers or self.phases[name] is Phase.LAST

    def watched_steps(self, name: str) -> list[str]:
        triggers = (each for node in self.nodes.values() for each in node.triggers)
        return [each.step for each in triggers if each.task == name and each.step]

    def _routes(self) -> Routes:
        main = self.of(Phase.MAIN)
        for node in self.nodes.values():
            if node.settings.has_links and node.name not in main:
                raise node.fault("it runs first or last, so it cannot go on with another task")
            if any(node.name in main or each.task in main for each in node.triggers):
                raise node.fault("a job has either triggers, or `then` and `otherwise`")
        routes = Routes([self.nodes[name] for name in main])
        turnings = [name for names in routes.otherwise.values() for name in names]
        self._handlers |= _reached(turnings, routes.leads)
        return routes

    def _check_names(self, node: TaskNode) -> None:
        if not node.name or "/" in node.name or node.name.startswith("#"):
            raise node.fault("a task's name cannot be empty, hold a / or start with #")
        for trigger in node.triggers:
            if trigger.task not in self.nodes:
                raise node.fault(unknown("task", trigger.task, self.nodes))
            if trigger.step and not self.nodes[trigger.task].task.has_steps:
                raise node.fault(f"{trigger.task} runs no flow, so it has no step {trigger.step!r}")

    def _check_reachable(self, node: TaskNode) -> None:
        """What needs both a task and the handler of its failure would be skipped in every run."""
        needed = {each.task for each in node.after if node.settings.needs == "all"}
        self._needs[node.name] = set() if node.on_error else _reached(needed, self._needs)
        for name in sorted(self._needs[node.name]):
            failing = {each.task for each in self.nodes[name].on_error}
            if failing and not self.nodes[name].after and failing <= self._needs[node.name]:
                raise node.fault(
                    f"it can never run, as {name} runs only if {min(failing)} fails; "
                    "where such branches meet, set `needs` to any"
                )

    def _sorted(self) -> list[str]:
        try:
            return list(TopologicalSorter(self.waits).static_order())
        except CycleError as error:
            loop = error.args[1]
            raise self.nodes[loop[0]].fault(f"it waits for itself: {' > '.join(loop)}") from None

    def _place(self, node: TaskNode) -> None:
        sources = self.waits[node.name]
        latest = max((self.phases[each] for each in sources), default=Phase.FIRST)
        if node.on_error or sources & self._handlers:
            self._handlers.add(node.name)
        if node.settings.always == "first" and latest > Phase.FIRST:
            raise node.fault("it runs first, so it can follow only tasks that also do")
        if node.settings.always:
            self.phases[node.name] = Phase[node.settings.always.upper()]
        else:  # Whether a first task has been recovered must be known before the rest start.
            earliest = Phase.FIRST if node.name in self._handlers else Phase.MAIN
            self.phases[node.name] = max(latest, earliest)

    def _put_steps_first(self, flow: str) -> None:
        """What a flow's steps trigger runs to its end before what the flow itself triggers."""
        triggers = [(n, t) for n in self._triggered[flow] for t in self.nodes[n].triggers]
        by_step = {name for name, each in triggers if each.task == flow and each.step}
        by_flow = self._triggered[flow] - by_step
        for early in sorted(_reached(by_step, self._triggered)):
            for late in sorted(by_flow):
                if late not in _reached([early], self.waits):
                    self.waits[late].add(early)


def _inverted(edges: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    inverted: dict[str, set[str]] = {name: set() for name in edges}
    for name, others in edges.items():
        for other in others:
            inverted[other].add(name)
    return inverted


def _reached(starts: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    found: set[str] = set()
    pending = list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending.extend(edges[name])
    return found
