"""A whole run: check, plan, compute, commit."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rowmill.engine.failures import failing_as
from rowmill.engine.planner import Plan, Planner, WatchingPlanner
from rowmill.engine.runner import Runner
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError, TypeMismatch
from rowmill.model.operations import Operation, Retyped, Scan
from rowmill.model.resolve import Output, Placed


@dataclass(frozen=True)
class Summary:
    """What a run did. Each mapping counts rows by step, which in a job is `task/step`."""

    read: Mapping[str, int]
    written: Mapping[str, int]
    rejected: Mapping[str, int]
    trace: Mapping[str, int]
    """The rows at every output, if the run was traced."""
    paths: Mapping[str, str]
    """The path that each step read or wrote."""
    seconds: float
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The variables that were set."""
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    """The tables that were kept in memory."""
    tasks: Mapping[str, str] = field(default_factory=dict)
    """How each task of a job ended."""


class Enough(Exception):
    """Raised by a writer that has all the rows it wants, to end a preview early."""


def check(
    steps: Sequence[Placed],
    run: RunContext,
    *,
    read: Collection[Output] = (),
    trace: bool = False,
    planning: type[Planner] = Planner,
) -> Plan:
    """Bind every step. Sources are sampled for their columns, and nothing else is read."""
    while True:
        planner = planning(steps, run, read=read, trace=trace)
        try:
            with _cancellable(run):
                return planner.build()
        except CheckError as error:
            if not _may_pass_now(error, planner.plan.operations, run):
                raise


def execute(
    steps: Sequence[Placed],
    run: RunContext,
    *,
    read: Collection[Output] = (),
    memory: int | None = None,
    trace: bool = False,
    hasty: bool = False,
) -> Summary:
    """Run the steps. Outputs in `read` count as read, so their rejects do not fail the run.

    Types that were guessed from a sample are taken on trust, and the run starts again if one
    proves wrong. Where starting again would show, they are settled first, unless `hasty`.
    """
    started = time.perf_counter()
    functions = {each for step in steps for each in step.bindings.functions.values()}
    repeatable = all(each.step.repeatable for each in steps) and not functions
    planning = WatchingPlanner if run.reporter.watches and not trace else Planner
    while True:
        plan = check(steps, run, read=read, trace=trace, planning=planning)
        if not (repeatable or hasty) and _settle(plan.operations, run):
            continue
        run.reporter.counting(plan.counts.by_verb())
        runner = _runner_for(run)(run, plan.counts, memory, functions)
        with _cancellable(run), runner:
            try:
                if plan.provisional:
                    planner = planning(steps, run, read=read, trace=trace, fetcher=runner.fetch)
                    planner.plan.counts = plan.counts
                    plan = planner.plan
                    _build(planner)
                runner.finish(plan.operations)
                runner.commit()
            except Retyped:
                continue
            except RunError as error:
                if error.from_values and not hasty and _settle(plan.operations, run):
                    continue
                raise
            except Enough:
                pass
        counts = plan.counts
        return Summary(
            dict(counts.read),
            dict(counts.written),
            dict(counts.rejected),
            dict(counts.traced),
            {step: run.masked(path) for step, path in run.paths.items()},
            time.perf_counter() - started,
            dict(run.handover.variables),
            {name: kept.rows for name, kept in run.handover.tables.items()},
        )


def _runner_for(run: RunContext) -> type[Runner]:
    if run.cluster is None:
        return Runner
    from rowmill.engine.spark.runner import SparkRunner

    return SparkRunner


def settled(steps: Sequence[Placed], run: RunContext, planning: type[Planner] = Planner) -> Plan:
    """As `check`, with types that are based on all the data."""
    plan = check(steps, run, planning=planning)
    return check(steps, run, planning=planning) if _settle(plan.operations, run) else plan


def _cancellable(run: RunContext) -> AbstractContextManager[None]:
    """Only a stop from outside outlasts the failure that led to a fresh start."""
    run.stopping.clear()
    return run.cancel.calling(run.stopping.set)


def _build(planner: Planner) -> None:
    try:
        planner.build()
    except CheckError as error:
        if _may_pass_now(error, planner.plan.operations, planner.run):
            raise Retyped from None
        raise


def _may_pass_now(error: CheckError, operations: Iterable[Operation], run: RunContext) -> bool:
    """Look at the rest of the data, which may have the type or the column that a step expects."""
    if isinstance(error, TypeMismatch):
        return _settle(operations, run)
    open_ended = [each for each in operations if isinstance(each, Scan) and each.reader.open_ended]
    return "no column" in error.cause and _settle(open_ended, run)


def _settle(operations: Iterable[Operation], run: RunContext) -> bool:
    changed = False
    for operation in operations:
        if isinstance(operation, Scan):
            with _cancellable(run), failing_as(RunError, operation.owner):
                changed |= operation.reader.settle()
    return changed
