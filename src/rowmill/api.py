"""Run, check and look into flows and jobs from Python."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from rowmill.engine import execution
from rowmill.engine.collecting import Collected, collecting
from rowmill.engine.execution import Summary
from rowmill.engine.runner import MIN_MEMORY
from rowmill.feeds.launching import Serving, check_flow, source_of
from rowmill.files import loading
from rowmill.files.project_search import find_project
from rowmill.jobs.job import Job, are_tasks, as_job
from rowmill.jobs.links import Tasks
from rowmill.jobs.recording import recorded_flow
from rowmill.model.context import BATCH_ROWS, Reporter, RunContext
from rowmill.model.errors import CheckError, ParamError, RowmillError, RunError, unknown
from rowmill.model.flow import Flow, Outputs, as_flow
from rowmill.model.functions import describe
from rowmill.model.options import size_of
from rowmill.model.project import Project
from rowmill.model.resolve import Output, Placed, Resolved, resolve
from rowmill.model.step import REJECTS, Source, Stream
from rowmill.model.stopping import Stop

if TYPE_CHECKING:
    import pandas
    import polars

    from rowmill.jobs.checking import Checker

Runnable = Flow | Outputs | Job | Tasks | Path | str
"""A flow or the streams that end one, a job or its tasks, or the path of a file."""


def load(path: str | Path) -> Flow | Job:
    """The flow or the job in a file: rowmill's, Kettle's or Hop's. `file.py:name` picks one."""
    if Path(path).suffix.lower() in loading.IMPORTED_SUFFIXES and Path(path).is_file():
        from rowmill.importers import running

        return running.load(Path(path))
    return loading.load(path)


def save(flow: Runnable, path: str | Path, params: Mapping[str, Any] | None = None) -> None:
    """Write a flow or a job to a YAML file.

    Its function is called with `params`, and the graph that it builds is saved. Paths that it only
    joins and passes on stay parameters, as do those that expressions or tasks use by name. The
    other parameters are fixed at their values. A secret or a connection is saved by its name alone.
    """
    from rowmill.files import saving

    saving.save(work_of(flow), Path(path), params or {})


def run(
    flow: Runnable,
    params: Mapping[str, Any] | None = None,
    *,
    env: str | None = None,
    memory: str | int | None = None,
    trace: bool = False,
    resume: bool = False,
    once: bool = False,
    spark: str | None = None,
) -> Summary:
    """Run a flow, all or nothing, a job or a feed. Raises a RowmillError that names the cause.

    `env` picks an environment of the project. `memory`, such as "500MB", bounds what the run
    holds before it spills to disk. `trace` counts the rows at every step. `resume` carries on
    from the task at which the job's last run failed. Only a job's runs go into the history.
    A feed runs until it is interrupted or, with `once`, until it has read what was there.
    `spark` is a master, such as "spark://host:7077", on which to run a flow or a job's flows.
    """
    work = work_of(flow)
    history = isinstance(work, Job) and work.file is not None
    launch = Launch(work, params or {}, env, memory, serving=Serving(once), spark=spark)
    return launch.run(trace=trace, resume=resume, history=history)


def check(
    flow: Runnable, params: Mapping[str, Any] | None = None, *, env: str | None = None
) -> None:
    """Check a flow or a job without running it. Raises a RowmillError if it is wrong."""
    Launch(flow, params or {}, env).check()


def to_arrow(stream: Stream | Source) -> pa.Table:
    """The rows of a stream. Only what leads to it runs, and nothing is written."""
    return Launch(stream).rows([None])[0].table


def to_pandas(stream: Stream | Source) -> "pandas.DataFrame":
    """As `to_arrow`. Columns keep their Arrow types, so an integer with nulls is no float."""
    import pandas

    return to_arrow(stream).to_pandas(types_mapper=pandas.ArrowDtype)


def to_polars(stream: Stream | Source) -> "polars.DataFrame":
    """As `to_arrow`."""
    import polars

    return polars.DataFrame(to_arrow(stream))


def work_of(given: Any) -> Flow | Job:
    if isinstance(given, str | Path):
        return load(given)
    return as_job(given) if isinstance(given, Job) or are_tasks(given) else as_flow(given)


def flow_of(given: Runnable) -> Flow:
    work = (
        loading.only_flow(load(given), given) if isinstance(given, str | Path) else work_of(given)
    )
    if isinstance(work, Job):
        raise CheckError(f"{work.name} is a job, not a flow")
    return work


@dataclass
class Launch:
    """A flow or a job, with all that it is started with."""

    flow: Runnable
    params: Mapping[str, Any] = field(default_factory=dict)
    env: str | None = None
    memory: str | int | None = None
    reporter: Reporter = field(default_factory=Reporter)
    replacements: Mapping[str, Source] = field(default_factory=dict)
    batch_rows: int = BATCH_ROWS
    task: str | None = None
    """Of a job, the task whose flow is to be looked into."""
    serving: Serving = field(default_factory=Serving)
    listed_as: str | None = None
    """Its name among the project's feeds, if it is started by that."""
    cancel: Stop = field(default_factory=Stop)
    spark: str | None = None
    """The master of the cluster that is to run it."""

    def run(
        self, *, trace: bool = False, resume: bool | int = False, history: bool = False
    ) -> Summary:
        work, memory = work_of(self.flow), _bytes(self.memory)
        if isinstance(work, Flow) and resume is not False:
            raise ParamError("only a job can be resumed; a flow runs all or nothing")
        with self.context(work) as context:
            if isinstance(work, Job):
                from rowmill.jobs.starting import Start

                self.serving.refuse(work.name)
                return Start(work, context, load, resume, history, memory, trace)(self.params)

            def execute() -> Summary:
                steps = resolve(work, self.params, context, load, self.replacements).steps
                if not (source := source_of(steps)):
                    self.serving.refuse(work.name)
                    return execution.execute(steps, context, memory=memory, trace=trace)
                if self.spark:
                    raise ParamError(
                        "a feed does not run on Spark; serve its groups in several processes"
                    )
                if trace:
                    raise ParamError("a feed has no trace; add `count` steps, and see its status")
                from rowmill.feeds.serving import serve

                return serve(steps, source, context, self.serving, memory)

            return recorded_flow(work, self.params, context, execute) if history else execute()

    def check(self) -> list[str]:
        """Gives the steps and tasks that can be checked only in a run."""
        work = work_of(self.flow)
        with self.context(work) as context:
            if isinstance(work, Job):
                return self._checked(work, context).unchecked
            steps = resolve(work, self.params, context, load, self.replacements).steps
            return check_flow(steps, context).unchecked

    def explain(self) -> str:
        from rowmill.engine.explain import explain

        if isinstance(work := work_of(self.flow), Job):
            with self.context(work) as context:
                plans = self._checked(work, context).plans.items()
                return context.masked("\n\n".join(f"-- Task {n}\n{explain(p)}" for n, p in plans))
        with self._resolved() as (resolved, context):
            return context.masked(explain(check_flow(resolved.steps, context)))

    def in_one_place(self) -> dict[str, str]:
        """The steps that Spark could not run side by side, each with the reason."""
        from rowmill.engine.spark.placing import in_one_place

        if isinstance(work := work_of(self.flow), Job):
            with self.context(work) as context:
                plans = self._checked(work, context).plans.items()
                return {f"{t}/{s}": why for t, p in plans for s, why in in_one_place(p).items()}
        with self._resolved() as (resolved, context):
            if source := source_of(resolved.steps):
                return {source.name: "a feed does not run on Spark"}
            return in_one_place(check_flow(resolved.steps, context))

    def _checked(self, job: Job, context: RunContext) -> "Checker":
        from rowmill.jobs.checking import Checker

        checker = Checker(context, load)
        checker.check(job, self.params)
        return checker

    def columns(self) -> dict[str, str]:
        """The main stream's columns, with DuckDB types that are based on all the data."""
        with self._resolved() as (resolved, context):
            plan = execution.settled(resolved.steps, context)
            if (stream := _stream(resolved, None)) not in plan.streams:
                cause = "its columns are known only once rows are read"
                raise CheckError(cause, step=plan.unchecked[0])
            return plan.streams[stream].columns

    def rows(self, streams: list[str | None], limit: int | None = None) -> list[Collected]:
        """The rows of streams by name, or of the main one for None. Nothing is written."""
        with self._resolved(list(filter(None, streams))) as (resolved, context):
            steps, read, collected = previewing(resolved, streams, limit)
            memory, hasty = _bytes(self.memory), limit is not None
            execution.execute(steps, context, read=read, memory=memory, hasty=hasty)
            return collected

    def is_feed(self) -> bool:
        with self._resolved() as (resolved, _):
            return source_of(resolved.steps) is not None

    def state_folder(self) -> Path:
        from rowmill.feeds.source import FeedSource

        with self._resolved() as (resolved, context):
            if not (source := source_of(resolved.steps)):
                raise CheckError(f"{context.name} is no feed")
            assert isinstance(source.step, FeedSource)
            return source.step.state_folder(context)

    @contextmanager
    def _resolved(self, wanted: Sequence[str] = ()) -> Iterator[tuple[Resolved, RunContext]]:
        work = work_of(self.flow) if self.task else flow_of(self.flow)
        with self.context(work) as context:
            given = self.params
            if isinstance(work, Job):
                from rowmill.jobs.nested import flow_of_task

                work, given = flow_of_task(work, [self.task or ""], given, context, load)
            yield resolve(work, given, context, load, self.replacements, wanted), context

    def project(self, work: Flow | Job) -> Project:
        """With the values that a listed feed has for its parameters."""
        project = find_project(None if self.listed_as else work.file, self.env)
        own = project.feeds[self.listed_as].params if self.listed_as else {}
        for name in own.keys() - work.params.keys():
            raise ParamError(f"{work.name} has {unknown('parameter', name, work.params)}")
        project = replace(project, params={**project.params, **own})
        if own and work.file and (its := project.params_of.get(file := work.file.resolve())):
            project = replace(project, params_of={**project.params_of, file: {**its, **own}})
        return project

    @contextmanager
    def context(self, work: Flow | Job) -> Iterator[RunContext]:
        context = RunContext(
            self.project(work), self.reporter, self.batch_rows, file=work.file, name=work.name
        )
        self.reporter.conceal(context.secrets)
        context.cancel, context.listed_as = self.cancel, self.listed_as
        try:
            if self.spark:
                from rowmill.engine.spark.cluster import Cluster

                context.cluster = context.closing.enter_context(
                    closing(Cluster(self.spark, work.name))
                )
            yield context
        except Exception as error:
            if not context.secrets:
                raise
            raise _masked(error, context) from None  # What it was raised from may quote a secret.
        finally:
            context.close()


def previewing(
    resolved: Resolved, streams: Sequence[str | None], limit: int | None
) -> tuple[list[Placed], list[Output], list[Collected]]:
    """As `collecting`, for streams by name."""
    wanted = [_stream(resolved, name) for name in streams]
    steps, read, collected = collecting(resolved.steps, wanted, limit)
    if source_of(resolved.steps):  # A feed holds the rejects that no step reads.
        read += [Output.of(each.name, REJECTS) for each in steps if each.max_rejects != 0]
    return steps, read, collected


def _masked(error: Exception, context: RunContext) -> Exception:
    if isinstance(error, RowmillError):
        error.cause = context.masked(error.cause)
        error.args = (error.cause,)
        return error
    text = describe(error)
    return error if context.masked(text) == text else RunError(context.masked(text))


def _stream(resolved: Resolved, name: str | None) -> Output:
    found = resolved.main if name is None else resolved.find(name)
    if found is None:
        raise CheckError(f"{repr(name) if name else 'the main output'} is switched off")
    return found


def _bytes(memory: str | int | None) -> int | None:
    if memory is None:
        return None
    size = size_of(str(memory).lower().removesuffix("b") + "b")
    if size is None:
        raise ParamError(f"write the memory limit like 500MB or 4GB, not {memory!r}")
    if size < MIN_MEMORY:
        raise ParamError(f"the memory limit must be at least {MIN_MEMORY // 10**6}MB")
    return size
