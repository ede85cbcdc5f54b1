"""Where each stage can run, and why not side by side."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Layout
from rowmill.engine.planner import Plan, ancestors
from rowmill.engine.spark import shipping
from rowmill.model.functions import IN_PYTHON, Function, Pure, used_built_ins
from rowmill.model.operations import Apply, Gather, Number, Operation, Project, Reach, Scan, Write

Stage = Operation | Fused

_AT_HOME = {
    Scan: "the driver reads it",
    Apply: "its rows pass through the driver",
    Write: "the driver writes it",
    Gather: "",
}
_IN_ONE_TASK = {
    Scan: "one task reads each of its files, which cannot be split",
    Apply: "one task takes all its rows, in order",
    Write: "one task writes it; with {part} in its path, all do",
    Gather: "one task takes all its rows, as it has no key",
}


@dataclass(frozen=True)
class Place:
    reach: Reach
    why: str = ""


@dataclass
class Placer:
    given: Collection[Function]
    stateful: set[object] = field(default_factory=set)
    """The stages and the names of the functions that have been found to be."""

    @property
    def functions(self) -> list[Function]:
        return [*self.given, *used_built_ins()]

    def called_in(self, shipped: bytes) -> list[Function]:
        lower = shipped.lower()  # DuckDB prints the name of a function so.
        return [each for each in self.functions if each.sql_name.encode().lower() in lower]

    def of(self, stage: Stage) -> Place:
        reach = _declared(stage)
        if reach is Reach.HOME:
            return Place(reach, _AT_HOME[type(stage)])
        if _is_paced(stage):
            return Place(Reach.HOME, "the driver runs it, to keep the pace of the delay before it")
        if stage in self.stateful:
            return Place(Reach.HOME, "its function remembers earlier rows, so the driver runs it")
        try:
            sent = travelling(stage, Path())
            shipped = shipping.dumps(sent, operations_of([sent]))
            for function in self.called_in(shipped):
                if self._is_homebound(function):
                    return Place(Reach.HOME, f"only the driver can call {function.name}()")
                shipping.dumps(function)
        except shipping.Unshippable as error:
            return Place(Reach.HOME, f"the driver runs it, as it cannot be sent: {error}")
        return Place(reach, _IN_ONE_TASK[type(stage)] if reach is Reach.ONE else "")

    def _is_homebound(self, function: Function) -> bool:
        is_own = function in IN_PYTHON.values() and not isinstance(function, Pure)
        return is_own or function.reads_variables or function.sql_name in self.stateful


def _declared(stage: Stage) -> Reach:
    match stage:
        case Scan():
            return stage.reader.reach
        case Apply():
            return stage.processor.reach
        case Write():
            return stage.writer.reach
        case Gather() if not stage.inputs:
            return Reach.HOME
        case Gather() if not (stage.keys or stage.by_row or stage.piecewise):
            return Reach.ONE
    return Reach.ANY


def _is_paced(stage: Stage) -> bool:
    operation = next(iter(operations_of([stage])), None)
    while operation and operation.inputs and not isinstance(operation, Gather):
        operation = operation.input
    return isinstance(operation, Scan) and operation.reader.paced


def travelling(stage: Stage, folder: Path) -> Stage:
    """The stage as an executor gets it."""
    if isinstance(stage, Write):
        return Write(stage.owner, stage.inputs, stage.types, stage.writer.apart(folder))
    return stage


def operations_of(stages: Iterable[Stage | None]) -> dict[Operation, None]:
    runs = (each.run if isinstance(each, Fused) else [each] for each in stages if each)
    return dict.fromkeys(each for run in runs for each in run)


def _does_work(operation: Operation) -> bool:
    """Unlike one that only picks columns or numbers the rows."""
    if isinstance(operation, Project):
        return bool(operation.terms(operation.values))
    return not isinstance(operation, Number)


def in_one_place(plan: Plan) -> dict[str, str]:
    """The steps that cannot run side by side, each with the reason."""
    running = ancestors([*plan.fetched, *(each for each in plan.operations if each.essential)])
    layout = Layout([each for each in plan.operations if each in running], plan.fetched)
    placer, found = Placer(plan.functions), dict[str, str]()
    for branch in (each for root in layout.passes for each in root.walk()):
        if branch.stage and (why := placer.of(branch.stage).why):
            for operation in filter(_does_work, operations_of([branch.stage])):
                found.setdefault(operation.owner.name, why)
    for name in plan.unchecked[:1]:
        found.setdefault(
            name, "its columns are known only from its rows, which the driver may read"
        )
    return found
