"""`>>` between tasks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from rowmill.model.configured import caller
from rowmill.model.errors import CheckError


class Outcome(StrEnum):
    OK = "ok"
    ERROR = "error"


@dataclass(frozen=True)
class End:
    """An outcome of a task, or of one step of its flow."""

    task: Any
    outcome: Outcome = Outcome.OK
    step: str | None = None


@dataclass(frozen=True)
class Edge:
    start: End
    follower: Any
    where: str | None = field(compare=False)


class Linkable(ABC):
    """`a >> b` runs b when a has ended well. Either side may be a list."""

    @abstractmethod
    def _links(self) -> "Links": ...

    @property
    def on_error(self) -> "Links":
        """What follows runs if this fails. After `a >> b`, that is if either fails."""
        links = self._links()
        return replace(links, ends=tuple(End(each, Outcome.ERROR) for each in links.tasks))

    def __rshift__(self, following: "Tasks") -> "Links":
        return self._links().then(linked(following))

    def __rrshift__(self, before: "Tasks") -> "Links":
        return linked(before).then(self._links())


Tasks = Linkable | Sequence["Tasks"]
"""What a job's function returns: its tasks, and its chains of them."""


@dataclass(frozen=True, repr=False)
class Links(Linkable):
    """Tasks and the edges among them, with the places where more can be joined."""

    tasks: tuple[Any, ...]
    edges: tuple[Edge, ...]
    starts: tuple[Any, ...]
    ends: tuple[End, ...]

    @classmethod
    def of(cls, task: Any, outcome: Outcome = Outcome.OK, step: str | None = None) -> "Links":
        return cls((task,), (), (task,), (End(task, outcome, step),))

    def _links(self) -> "Links":
        return self

    def then(self, following: "Links") -> "Links":
        new = [Edge(end, start, caller()) for end in self.ends for start in following.starts]
        for edge in new:
            note(edge)
        both = linked([self, following])
        return Links(both.tasks, (*both.edges, *new), self.starts, following.ends)


def linked(given: object) -> Links:
    if isinstance(given, Linkable):
        return given._links()
    if not (isinstance(given, list | tuple) and given):
        raise CheckError(_no_task(given), where=caller())
    parts = [linked(each) for each in given]

    def joined(name: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for part in parts for item in getattr(part, name)))

    return Links(joined("tasks"), joined("edges"), joined("starts"), joined("ends"))


def _no_task(given: object) -> str:
    if given is None:
        return "the job's function returns nothing; return its tasks"
    if type(given).__module__.startswith("rowmill."):
        return f"a {type(given).__name__} is no task; tasks.Run(...) makes one of a flow or a job"
    if callable(given):
        return "a function is no task; tasks.Call(...) makes one of it"
    return f"a job is made of tasks, not of {given!r}"


_made: ContextVar[list[Any] | None] = ContextVar("made", default=None)


def note(made: object) -> None:
    if (seen := _made.get()) is not None:
        seen.append(made)


@contextmanager
def noting() -> Iterator[list[Any]]:
    """Gathers the tasks and edges made meanwhile, to catch one that a job forgets to return."""
    token = _made.set(seen := list[Any]())
    try:
        yield seen
    finally:
        _made.reset(token)
