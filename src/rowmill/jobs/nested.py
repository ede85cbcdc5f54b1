"""The task that runs a flow or another job."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NoReturn, get_args

from pydantic import Field

from rowmill.engine import execution
from rowmill.engine.execution import Summary
from rowmill.feeds.launching import Serving, check_flow, source_of
from rowmill.jobs import variables
from rowmill.jobs.context import Nesting, TaskContext
from rowmill.jobs.job import InlineJob, Job, are_tasks, graph_of
from rowmill.jobs.task import Task, task
from rowmill.model import code, gaps
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, ParamError, RowmillError, Unknown, unknown
from rowmill.model.flow import Flow, as_flow
from rowmill.model.handover import NO_TABLE, Handover, check_variable_name
from rowmill.model.operations import Write
from rowmill.model.options import Means, Names, each, named_in_text
from rowmill.model.params import MissingParam, Param
from rowmill.model.resolve import Resolved, resolve
from rowmill.model.step import REJECTS, Sink, Source, Stream
from rowmill.model.structure import SKIPPED


class InlineFlow(Flow):
    """A flow written within its job. Its parameters are all the job's variables."""


def _work(value: Any) -> Flow | Job | Path:
    if isinstance(value, Flow | Job):
        return value
    if isinstance(value, str | Path):
        return code.locate(value)
    if are_tasks(value):
        return InlineJob.of(graph_of(value))
    if isinstance(value, Stream | Source | list | tuple):
        return InlineFlow(**vars(as_flow(value)))
    raise ValueError("it should be a flow, a job, or the path of one")


def name_for(file: Path) -> str:
    """Of a task that runs the file."""
    return Run.kind if "${" in file.name else file.name.partition(".py:")[2] or file.stem


_Shared = Literal["variables", "tables"]


@task
class Run(Task):
    """Run a flow or another job.

    Each of its parameters takes the variable of the same name, unless `params` gives it a value.
    A flow is checked as its task starts, so an error trigger sees a failed check too.

    >>> @flow
    ... def squares(count: int) -> Outputs:
    ...     return Generate(count, {"square": "n * n"}) >> WriteCsv("squares.csv")
    >>> run(tasks.Set(count="3") >> tasks.Run(squares, counts={"made": "write_csv"})).variables
    {'count': 3, 'made': 3}
    """

    reads_tables: ClassVar[bool] = True
    file: Annotated[Any, named_in_text(_work), Means("flow")]
    """A flow's or a job's file, relative to this one. In Python also a flow, a job, streams or
    tasks."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for its parameters."""
    _: KW_ONLY
    counts: dict[str, str] = Field(default_factory=dict)
    """Variables to set, each to the rows that a step read or wrote, or those of `step.rejects`."""
    take: Names = Field(default_factory=list)
    """For a job: those of the variables that it sets which this job is to have too."""
    hide: Names = Field(default_factory=list)
    """Variables that it does not get, so that its parameters of those names have their defaults."""
    tables: dict[str, str | None] = Field(default_factory=dict)
    """Tables in memory to replace as it starts, each by another, or with null by none."""
    defaults: dict[str, Any] = Field(default_factory=dict)
    """Values for those of its parameters that get none from a variable or from `params`."""
    share: list[_Shared] = Field(default_factory=lambda: list(get_args(_Shared)))
    """What it gets of this job's. Without `tables` it has its own, which end with it."""
    take_tables: dict[str, str] = Field(default_factory=dict)
    """Tables for this job to have, each as it has left the one of another name."""
    exit_code_into: str | None = None
    """For a job: a variable for its exit code, which is 0 if it ends well. Its failure then does
    not fail this task."""
    error_into: str | None = None
    """With `exit_code_into`, a variable for the message of its failure, or null."""

    def validate(self) -> None:
        if self.error_into and not self.exit_code_into:
            raise CheckError("`error_into` goes with `exit_code_into`")
        for name in (*self.counts, *filter(None, (self.exit_code_into, self.error_into))):
            check_variable_name(name)

    @property
    def default_name(self) -> str:
        given = self.options()["file"]
        if isinstance(given, Flow | Job):
            return given.name
        return name_for(Path(given)) if isinstance(given, str | Path) else "flow"

    @property
    def has_steps(self) -> bool:
        return not isinstance(self.options()["file"], Job)

    def sets(self) -> list[str]:
        return [
            *self.counts,
            *each(self.take),
            *filter(None, (self.exit_code_into, self.error_into)),
        ]

    def loaded(self, context: TaskContext) -> Flow | Job:
        work = _nesting(context).load(self.file) if isinstance(self.file, Path) else self.file
        if isinstance(work, Job) and (self.counts or context.watched):
            raise CheckError(f"{work.name} is a job, so it has no steps to count or to follow")
        if isinstance(work, Flow) and self.take:
            raise CheckError("`take` is for a job; a flow sets variables with set_variables")
        if isinstance(work, Flow) and self.exit_code_into:
            raise CheckError("`exit_code_into` is for a job; after a flow, use an error trigger")
        if isinstance(work, InlineFlow):
            names = [*context.variables, *self.params]
            return replace(work, params=dict.fromkeys(names, Param(Any)))
        assert isinstance(work, Flow | Job)
        return work

    def given(self, work: Flow | Job, context: TaskContext) -> dict[str, Any]:
        shared = context.variables if "variables" in self.share else {}
        known = {n: v for n, v in shared.items() if n not in each(self.hide)}
        names = known if isinstance(work, Job) and work.inherit else work.params
        return self.defaults | {n: known[n] for n in names if n in known} | self.params

    @contextmanager
    def _with_tables(self, handover: Handover) -> Iterator[None]:
        earlier, replaced = handover.earlier or {}, Handover()
        for name, other in self.tables.items():
            if other is not None and other not in earlier:
                raise Unknown(f"the earlier tasks left {unknown('table', other, earlier)}")
            replaced.tables[name] = replace(earlier[other], appends=False) if other else NO_TABLE
        is_shared = "tables" in self.share
        handover.earlier = {**(earlier if is_shared else {}), **replaced.tables}
        yield
        left = Handover(tables=dict(handover.earlier))
        if self.take_tables:
            left.absorb(Handover(tables=handover.tables))
        replaced.absorb(Handover(tables=handover.tables))
        handover.tables = replaced.tables if is_shared else {}
        for name, its in self.take_tables.items():
            handover.tables[name] = replace(left.tables.get(its, NO_TABLE), appends=False)

    def run(self, context: TaskContext) -> None:
        with self._with_tables(context.run.handover):
            self._run(context)

    def check(self, context: TaskContext) -> None:
        with self._with_tables(context.run.handover):
            self._check(context)

    def _run(self, context: TaskContext) -> None:
        work, nesting = self.loaded(context), _nesting(context)
        if isinstance(work, Job):
            with self._noting_failure(context):
                self._run_job(work, context)
            return
        resolved = self._resolved(work, context)
        steps, run, memory = resolved.steps, context.run, nesting.memory
        if source := source_of(steps):
            from rowmill.feeds.serving import serve

            context.summary = serve(steps, source, run, Serving(once=True), memory)
        else:
            context.summary = execution.execute(steps, run, memory=memory, trace=nesting.trace)
        if context.deliveries:
            context.deliveries.note(resolved.steps, context.run)
        ran = [f"{placed.name}/" for placed in resolved.steps if placed.step is not SKIPPED]
        context.steps_done = [s for s in context.watched if any(n.startswith(f"{s}/") for n in ran)]
        for variable, step in self.counts.items():
            context.set(variable, _count(step, context.summary))

    def _check(self, context: TaskContext) -> None:
        work = self.loaded(context)
        if isinstance(work, Job):
            self._run_job(work, context)
            return
        plan = check_flow(self._resolved(work, context).steps, context.run)
        for operation in plan.operations:
            if isinstance(operation, Write):
                operation.writer.rehearse()
        context.plan = plan

    @contextmanager
    def _noting_failure(self, context: TaskContext) -> Iterator[None]:
        """Only that of a task within it: a job that cannot start is this task's fault."""
        number, message = 0, None
        try:
            yield
        except RowmillError as error:
            if not (self.exit_code_into and error.task) or gaps.is_refusal(error):
                raise
            number, message = 1 if error.exit_code is None else error.exit_code, str(error)
        for name, value in ((self.exit_code_into, number), (self.error_into, message)):
            if name:
                context.set(name, value)

    def _run_job(self, job: Job, context: TaskContext) -> None:
        context.grace = math.inf  # Its own tasks have theirs, and its last ones must run.
        with _lacking_variable():
            left = _nesting(context).job(job, self.given(job, context))
        for name in each(self.take):
            if name not in left.variables:
                raise CheckError(f"{job.name} set {unknown('variable', name, left.variables)}")
        taken = {name: left.variables[name] for name in each(self.take)}
        context.run.handover.absorb(job.hands_back(left))
        context.run.handover.absorb(Handover(taken, left.tables, left.postponed))

    def _resolved(self, flow: Flow, context: TaskContext) -> Resolved:
        with _lacking_variable():
            given = self.given(flow, context)
            resolved = resolve(flow, given, context.run, _nesting(context).load)
        for step in context.watched:
            if step not in resolved.streams:
                raise CheckError(
                    f"for a trigger, there is {unknown('step', step, resolved.streams)}"
                )
        for step in self.counts.values():
            _check_countable(step, resolved)
        return resolved


def flow_of_task(
    job: Job,
    names: Sequence[str],
    given: Mapping[str, Any],
    run: RunContext,
    load: Callable[[Path], Any],
) -> tuple[Flow, dict[str, Any]]:
    """The flow of a task, which may be within others, and its values.

    What earlier tasks would set must be among those given.
    """
    own = {key: given[key] for key in job.params if key in given}
    values, name = job.values(own, run), names[0]
    values = variables.expanded(values) if job.expand else values
    runs = {node.name: node.task for node in job.build(values).nodes if isinstance(node.task, Run)}
    if name not in runs:
        raise ParamError(f"{job.name} has {unknown('flow', name, runs)}")
    context = TaskContext(name, run, {**given, **values}, job.file, nesting=Nesting(load, _no_job))
    filled = runs[name].filled(context)
    if isinstance(work := filled.loaded(context), Job):
        if not names[1:]:
            raise ParamError(f"{name} runs a job, not a flow")
        return flow_of_task(work, names[1:], filled.given(work, context), run, load)
    return work, filled.given(work, context)


def _no_job(*_: object) -> NoReturn:
    raise AssertionError("a look into a flow runs no job")


def _nesting(context: TaskContext) -> Nesting:
    assert context.nesting
    return context.nesting


@contextmanager
def _lacking_variable() -> Iterator[None]:
    try:
        yield
    except MissingParam as error:
        cause = f"it needs {error.name}, which is no variable of the job and not in `params`"
        raise CheckError(cause) from None


def _check_countable(reference: str, resolved: Resolved) -> None:
    name = reference.removesuffix(f".{REJECTS}")
    if name not in resolved.streams:
        raise CheckError(f"to count, there is {unknown('step', name, resolved.streams)}")
    step = next((placed.step for placed in resolved.steps if placed.name == name), SKIPPED)
    if name == reference and not (step is SKIPPED or isinstance(step, Source | Sink)):
        raise CheckError(f"only sources, sinks and rejects are counted, and {name} is none")


def _count(reference: str, summary: Summary) -> int:
    if reference.endswith(f".{REJECTS}"):
        return summary.rejected.get(reference.removesuffix(f".{REJECTS}"), 0)
    counts: Mapping[str, int] = {**summary.read, **summary.written}
    return counts.get(reference, 0)
