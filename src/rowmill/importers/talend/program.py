"""Tasks in sequences, branches and loops, and the links that make a job of them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from rowmill.files.yaml_writing import Block
from rowmill.importers.drafting import Naming, Work
from rowmill.importers.talend.items import Node


@dataclass
class Do:
    name: str
    work: Work
    nodes: frozenset[Node] = frozenset()
    """Those that a failure of it may be the fault of."""


@dataclass
class If:
    test: Do
    body: list["Item"]
    repeats: bool = False


@dataclass
class ForEach:
    node: Node
    table: str
    body: list["Item"]


@dataclass
class Attempt:
    """After a failure within it, and the handlers of that, the job goes on."""

    body: list["Item"]


Item = Do | If | ForEach | Attempt


class Handlers(Protocol):
    def plan(self, nodes: frozenset[Node]) -> Hashable:
        """What is to be done if one of these fails."""

    def items(self, plan: Any) -> list[Item]: ...


@dataclass(eq=False)
class _Line:
    do: Do
    then: "_Line | None" = None
    otherwise: "_Line | None" = None


_Failed = Callable[[frozenset[Node]], _Line | None]


def nodes_of(items: Sequence[Item]) -> frozenset[Node]:
    found = set[Node]()
    for item in items:
        found |= item.nodes if isinstance(item, Do) else nodes_of(item.body)
        found |= item.test.nodes if isinstance(item, If) else set()
    return frozenset(found)


@dataclass
class Linker:
    handlers: Handlers
    lines: list[int] = field(default_factory=list)
    """For each task, the line of the source that it comes from."""

    def __post_init__(self) -> None:
        # As a task of another job, one that ends on a false condition would have failed.
        self._end = _Line(Do("end", Work("pass", {})))

    def tasks(self, items: Sequence[Item]) -> list[Block]:
        order = _in_order(self._chain(items, None, lambda _: None) or self._end)
        naming, names = Naming(), dict[_Line | None, str]()
        for line in order:
            is_taken = line.do.name in names.values()
            names[line] = (
                naming.after(line.do.name, line.do.work.kind) if is_taken else line.do.name
            )
        tasks = []
        for line, below in zip(order, [*order[1:], None], strict=True):
            task = Block(name=names[line], **line.do.work.entry())
            if line.then is not below:
                task["then"] = names.get(line.then, [])
            if line.otherwise:
                task["otherwise"] = names[line.otherwise]
            tasks.append(task)
            self.lines.append(min((n.element.sourceline for n in line.do.nodes), default=1))
        return tasks

    def _chain(self, items: Sequence[Item], after: _Line | None, failed: _Failed) -> _Line | None:
        for item in reversed(items):
            after = self._line(item, after, failed)
        return after

    def _line(self, item: Item, after: _Line | None, failed: _Failed) -> _Line | None:
        match item:
            case Do():
                return _Line(item, after, failed(item.nodes))
            case If():
                test = _Line(item.test, otherwise=after or self._end)
                test.then = self._chain(item.body, test if item.repeats else after, failed)
                return test
            case ForEach():
                return self._line(self._loop(item), after, failed) if item.body else after
        return self._chain(item.body, after, self._catching(after))

    def _loop(self, loop: ForEach) -> Do:
        first, nodes, beside = loop.body[0], nodes_of(loop.body), {"for_each_row": loop.table}
        if len(loop.body) == 1 and isinstance(first, Do) and "let" not in first.work.beside:
            work = first.work
            if not work.beside.keys() & {"when", "for_each_row", "for_each_file"}:
                return Do(first.name, Work(work.kind, work.content, beside | work.beside), nodes)
        return Do(
            f"{loop.node.name} (turns)",
            Work("job", Linker(self.handlers).tasks(loop.body), beside),
            nodes,
        )

    def _catching(self, after: _Line | None) -> _Failed:
        linked: dict[Hashable, _Line | None] = {}

        def failed(nodes: frozenset[Node]) -> _Line | None:
            if (plan := self.handlers.plan(nodes)) not in linked:
                linked[plan] = self._chain(self.handlers.items(plan), after, lambda _: after)
            return linked[plan]

        return failed


def _in_order(start: _Line) -> list[_Line]:
    """Each task after those that lead to it, and if it can be, straight after."""
    finished, entered, path = [], {start}, [start]
    while path:
        last = path[-1]
        if ahead := [each for each in (last.otherwise, last.then) if each and each not in entered]:
            entered.add(ahead[0])
            path.append(ahead[0])
        else:
            finished.append(path.pop())
    return finished[::-1]
