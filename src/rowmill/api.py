"""Run, check and look into flows from Python."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from rowmill.engine import execution
from rowmill.engine.collecting import Collected, collecting
from rowmill.engine.execution import Summary
from rowmill.engine.planner import Plan
from rowmill.engine.runner import MIN_MEMORY
from rowmill.files import loading
from rowmill.files.project_search import find_project
from rowmill.model.context import BATCH_ROWS, Reporter, RunContext
from rowmill.model.errors import CheckError, ParamError, RowmillError, RunError
from rowmill.model.flow import Flow, Outputs, as_flow
from rowmill.model.functions import describe
from rowmill.model.resolve import Output, Resolved, resolve
from rowmill.model.step import Source, Stream

if TYPE_CHECKING:
    import pandas
    import polars

Runnable = Flow | Outputs | Path | str
"""A flow, the streams that end one, or the path of its file."""

_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def load(path: str | Path) -> Flow:
    """The flow in a `.yaml` or `.py` file. `file.py:name` picks one of several."""
    return loading.load(path)


def save(flow: Runnable, path: str | Path, params: Mapping[str, Any] | None = None) -> None:
    """Write a flow, or the streams that end one, to a YAML file.

    A flow's function is called with `params`, and the graph that it builds is saved. Paths that it
    only joins and passes on stay parameters, as do those that expressions use as `$name`. The
    other parameters are fixed at their values. A secret is saved by its name alone.
    """
    from rowmill.files import saving

    saving.save(flow_of(flow), Path(path), params or {})


def run(
    flow: Runnable,
    params: Mapping[str, Any] | None = None,
    *,
    env: str | None = None,
    memory: str | int | None = None,
    trace: bool = False,
) -> Summary:
    """Run a flow, all or nothing. Raises a RowmillError that names the step and the cause.

    `env` picks an environment of the project. `memory`, such as "500MB", bounds what the run
    holds before it spills to disk. `trace` counts the rows at every step.
    """
    return Launch(flow, params or {}, env, memory=memory).run(trace=trace)


def check(
    flow: Runnable, params: Mapping[str, Any] | None = None, *, env: str | None = None
) -> None:
    """Check a flow without running it. Raises a RowmillError if it is wrong."""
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


def flow_of(given: Runnable) -> Flow:
    return load(given) if isinstance(given, str | Path) else as_flow(given)


@dataclass
class Launch:
    """A flow with all that it is started with."""

    flow: Runnable
    params: Mapping[str, Any] = field(default_factory=dict)
    env: str | None = None
    memory: str | int | None = None
    reporter: Reporter = field(default_factory=Reporter)
    replacements: Mapping[str, Source] = field(default_factory=dict)
    batch_rows: int = BATCH_ROWS

    def run(self, *, trace: bool = False) -> Summary:
        memory = _bytes(self.memory)
        with self._resolved() as (resolved, context):
            return execution.execute(resolved.steps, context, memory=memory, trace=trace)

    def check(self) -> Plan:
        with self._resolved() as (resolved, context):
            return execution.check(resolved.steps, context)

    def explain(self) -> str:
        from rowmill.engine.explain import explain

        with self._resolved() as (resolved, context):
            return context.masked(explain(execution.check(resolved.steps, context)))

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
        with self._resolved() as (resolved, context):
            wanted = [_stream(resolved, name) for name in streams]
            steps, read, collected = collecting(resolved.steps, wanted, limit)
            memory, hasty = _bytes(self.memory), limit is not None
            execution.execute(steps, context, read=read, memory=memory, hasty=hasty)
            return collected

    @contextmanager
    def _resolved(self) -> Iterator[tuple[Resolved, RunContext]]:
        flow = flow_of(self.flow)
        project = find_project(flow.file, self.env)
        context = RunContext(project, self.reporter, self.batch_rows, file=flow.file)
        try:
            yield resolve(flow, self.params, context, load, self.replacements), context
        except Exception as error:
            if not context.secrets:
                raise
            raise _masked(error, context) from None  # What it was raised from may quote a secret.
        finally:
            context.close()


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
    found = re.fullmatch(r"(?i)(\d+(?:\.\d+)?) *([kmgt]?)(i?)b?", str(memory))
    if not found:
        raise ParamError(f"write the memory limit like 500MB or 4GB, not {memory!r}")
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** _POWERS[found[2].lower()])
    if size < MIN_MEMORY:
        raise ParamError(f"the memory limit must be at least {MIN_MEMORY // 10**6}MB")
    return size
