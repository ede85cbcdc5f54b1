"""A job: parameters, and tasks with their triggers. Python builds it, and YAML stores it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, overload

from rowmill.jobs import links
from rowmill.jobs.links import Edge, Linkable, Outcome, Tasks
from rowmill.jobs.settings import Settings
from rowmill.jobs.task import Task
from rowmill.model import code, functions
from rowmill.model.configured import place
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.flow import name_steps, params_of
from rowmill.model.functions import Function
from rowmill.model.handover import Handover
from rowmill.model.params import Param, bind

PARALLEL = 4


@dataclass(frozen=True)
class Trigger:
    """A task, or one step of its flow."""

    task: str
    step: str | None = None

    def __str__(self) -> str:
        return f"{self.task}/{self.step}" if self.step else self.task


@dataclass(frozen=True)
class TaskNode:
    """It runs if enough of `after` ended well, or any of `on_error` failed, or it names none."""

    name: str
    task: Task
    settings: Settings
    after: tuple[Trigger, ...] = ()
    on_error: tuple[Trigger, ...] = ()
    note: str | None = None
    position: tuple[float, float] | None = None
    where: str | None = None

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        return (*self.after, *self.on_error)

    def is_met(self, ended_well: Iterable[bool]) -> bool:
        return any(ended_well) if self.settings.needs == "any" else all(ended_well)

    def fault(self, cause: str) -> CheckError:
        error = CheckError(cause, where=self.where)
        error.task = self.name
        return error


@dataclass(frozen=True)
class TaskGraph:
    nodes: Sequence[TaskNode]
    functions: Mapping[str, Function] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Job:
    """Tasks, ordered by triggers, that share variables. Make one with `@job` or `load`."""

    name: str
    params: Mapping[str, Param]
    build: Callable[[Mapping[str, Any]], TaskGraph] = field(repr=False)
    description: str | None = None
    file: Path | None = None
    parallel: int = PARALLEL
    inherit: bool = False
    """Whether, as a task of another job, it has all that one's variables."""
    expand: bool = False
    """Whether a `${name}` within the text of a variable stands for that other variable."""

    def values(self, given: Mapping[str, Any], run: RunContext) -> dict[str, Any]:
        """Of its parameters."""
        return bind(self.params, given, run.project.seen_from(self.file), run.secrets)

    def bind(self, given: Mapping[str, Any], run: RunContext) -> dict[str, Any]:
        """Its first variables, as a task of another job."""
        own = {name: given[name] for name in given if name in self.params or not self.inherit}
        return {**given, **self.values(own, run)}

    def hands_back(self, left: Handover) -> Handover:
        """The variables that the job around it gets of those that it has set."""
        return left.exported()


class InlineJob(Job):
    """Tasks written within a task of their job, whose variables they share."""

    @classmethod
    def of(cls, graph: TaskGraph, file: Path | None = None) -> "InlineJob":
        return cls("job", {}, lambda _: graph, file=file, inherit=True)

    def hands_back(self, left: Handover) -> Handover:
        return Handover(left.variables, exports=left.exports)


class PythonJob(Job):
    """A job made from a function."""


Maker = Callable[..., Tasks]


@overload
def job(function: Maker, /) -> Job: ...
@overload
def job(
    *, parallel: int = ..., inherit: bool = ..., expand: bool = ...
) -> Callable[[Maker], Job]: ...
def job(
    function: Maker | None = None,
    /,
    *,
    parallel: int = PARALLEL,
    inherit: bool = False,
    expand: bool = False,
) -> Any:
    """Make a job of a function that links tasks and returns them.

    The function's parameters are the job's first variables, and their annotations convert
    `-p name=value`. At most `parallel` of its tasks run at one time. With `inherit` it has all
    the variables of a job that runs it, and with `expand` a variable's text may name others.
    """
    if not (isinstance(parallel, int) and parallel > 0):
        raise CheckError(f"parallel should be 1 or more, not {parallel!r}")
    make = partial(_from_function, parallel=parallel, inherit=inherit, expand=expand)
    return make if function is None else make(function)


def _from_function(function: Maker, **settings: Any) -> Job:
    if not inspect.isfunction(inspect.unwrap(function)):
        raise CheckError("write @rm.job above a function")
    body = inspect.unwrap(function).__code__
    file, where = Path(body.co_filename), place(body.co_filename, body.co_firstlineno)

    def build(values: Mapping[str, Any]) -> TaskGraph:
        with links.noting() as made, code.users_code(file):
            tasks = function(**{name: values[name] for name in values if name in params})
        try:
            return graph_of(tasks, made)
        except CheckError as error:
            error.where = error.where if tasks is not None and error.task else where
            raise

    params = params_of(function, where)
    made = PythonJob(function.__name__, params, build, inspect.getdoc(function), file, **settings)
    made.__dict__.update(__module__=function.__module__)
    return made


def are_tasks(given: object) -> bool:
    if isinstance(given, list | tuple):
        return any(map(are_tasks, given))
    return isinstance(given, Linkable)


def as_job(given: Job | Tasks) -> Job:
    return given if isinstance(given, Job) else Job("job", {}, lambda _: graph_of(given))


def graph_of(tasks: Tasks, made: Iterable[Task | Edge] = ()) -> TaskGraph:
    """The graph of these tasks, which must include all that is in `made`."""
    whole = links.linked(tasks)
    _refuse_forgotten(whole, made)
    _refuse_twins(whole.tasks)
    given = [(each._settings.name, each.default_name, each._where) for each in whole.tasks]
    names = dict(zip(whole.tasks, name_tasks(given), strict=True))

    def triggers(follower: Task, outcome: Outcome) -> tuple[Trigger, ...]:
        ends = [edge.start for edge in whole.edges if edge.follower is follower]
        return tuple(Trigger(names[e.task], e.step) for e in ends if e.outcome is outcome)

    nodes = [
        TaskNode(
            name,
            each,
            each._settings,
            triggers(each, Outcome.OK),
            triggers(each, Outcome.ERROR),
            where=each._where,
        )
        for each, name in names.items()
    ]
    return TaskGraph(nodes, dict(functions.REGISTERED))


def name_tasks(tasks: Sequence[tuple[str | None, str, str | None]]) -> list[str]:
    """As `name_steps`, but a named task takes no number, so adding one confuses no `--resume`."""
    order = sorted(range(len(tasks)), key=lambda n: bool(tasks[n][0]))
    names = dict(zip(order, name_steps([tasks[n] for n in order], "tasks"), strict=True))
    return [names[n] for n in range(len(tasks))]


def _refuse_forgotten(whole: links.Links, made: Iterable[Task | Edge]) -> None:
    returned = {*whole.edges, *(each._identity for each in whole.tasks)}
    for each in made:
        if isinstance(each, Edge) and each not in returned:
            cause = "the job's function does not return the chain that leads to this task"
            raise _fault(each.follower, cause, each.where)
        if isinstance(each, Task) and each._identity not in returned:
            cause = "the job's function does not return this task, so it would never run"
            raise _fault(each, cause, each._where)


def _refuse_twins(tasks: Iterable[Task]) -> None:
    """After `a >> b.retries(3)`, a trigger on plain `b` would make a second task of it."""
    copies: dict[object, list[Task]] = {}
    for each in tasks:
        copies.setdefault(each._identity, []).append(each)
    for twins in copies.values():
        if len(twins) > 1 and not all(each._settings.name for each in twins):
            cause = (
                "it is used both with and without a setting, and so would run twice; "
                "keep the copy that the setting gives in a variable, or name each copy"
            )
            raise _fault(twins[0], cause, twins[0]._where)


def _fault(task: Task, cause: str, where: str | None) -> CheckError:
    error = CheckError(cause, where=where)
    error.task = task._settings.name or task.default_name
    return error
