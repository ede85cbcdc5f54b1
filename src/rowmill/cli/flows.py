"""The commands run and check."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from rowmill import api
from rowmill.cli import reporting
from rowmill.cli.arguments import (
    ContextName,
    ContextPairs,
    Env,
    Pairs,
    Several,
    listed_feed,
    loaded,
    named_values,
    param_values,
    tell,
)
from rowmill.cli.json_log import JsonLines
from rowmill.cli.reporting import Failures, Told
from rowmill.display import aligned, one_line
from rowmill.feeds.launching import Serving
from rowmill.files import loading
from rowmill.files.project_search import FILE_NAME, find_project
from rowmill.jobs.job import Job
from rowmill.jobs.recording import note_failed_start
from rowmill.model.context import BATCH_ROWS, Notes, RunContext
from rowmill.model.errors import ParamError, RowmillError, listed, unknown
from rowmill.model.flow import Flow
from rowmill.model.project import Level


def run(
    file: str,
    /,
    *args: str,
    param: Pairs = None,
    env: Env = None,
    context: ContextName = None,
    context_param: ContextPairs = None,
    memory: str | None = None,
    spark: str | None = None,
    trace: bool = False,
    quiet: bool = False,
    resume: bool = False,
    resume_run: int | None = None,
    no_history: bool = False,
    log_format: Literal["text", "json"] = "text",
    log_level: Level | None = None,
    once: bool = False,
    group: Several = None,
    batch_rows: int = BATCH_ROWS,
    metrics_port: int | None = None,
    watcher: Annotated[reporting.Quiet | None, Parameter(parse=False)] = None,
) -> None:
    """Run a flow, all or nothing, a job or a feed.

    Args:
        file: A .yaml, .py, .ktr, .kjb, .hpl, .hwf or .item file; file.py:name picks one of
            several. Or the name of a feed in the project file.
        args: Values for its parameters, in order.
        memory: What each flow may hold before it spills to disk, such as 500MB. By default 2GB.
        spark: Run on the Apache Spark of this master, such as spark://host:7077 or local[4].
        trace: Count the rows at every step.
        quiet: Show no progress and no summary.
        resume: Carry on from where the job's last run with these parameters failed.
        resume_run: Carry on the run of this number, though its parameters were others.
        no_history: Leave the run out of the history.
        log_format: With json, each line on standard error is a JSON object.
        log_level: What a feed tells: with info, the default, of each file; with debug, each batch.
        once: Have a feed read what is there now, and stop.
        group: Have a feed serve only this group. May be repeated.
        batch_rows: The most rows that are worked on together. No result depends on it.
        metrics_port: Serve a feed's status to Prometheus on this port of 127.0.0.1.
    """
    with _telling(watcher or _reporter(log_format, quiet=quiet)) as reporter:
        if quiet and trace:
            raise ParamError("--quiet would hide what --trace counts")
        resuming = resume if resume_run is None else resume_run
        if batch_rows < 1:
            raise ParamError("--batch-rows must be at least 1")
        file, name, entry = listed_feed(file, env)
        reporter.level = log_level or ("warning" if quiet else entry.log_level)
        port = entry.metrics_port if metrics_port is None else metrics_port
        serving = Serving(once, tuple(group or entry.groups), port)
        try:
            work, values = loaded(file, context, context_param, partial(reporter.say, ""))
            values |= param_values(work, args, param)
            launch = api.Launch(work, values, env, memory, reporter, spark=spark)
            launch.batch_rows, launch.serving, launch.listed_as = batch_rows, serving, name
            summary = launch.run(trace=trace, resume=resuming, history=not no_history)
        except RowmillError as error:
            if not (reporter.began or no_history):
                reporter.number = _remember(error, loading.file_of(file), env)
            raise
        reporter.finished(work.name, summary)


def _remember(error: RowmillError, file: Path, env: str | None) -> int | None:
    if file.is_file():
        with suppress(RowmillError):  # The project file may be what is wrong.
            return note_failed_start(error, RunContext(find_project(file, env), file=file))
    return None


def _reporter(log_format: str, *, quiet: bool) -> reporting.Quiet:
    if log_format == "json":
        return JsonLines(quiet=quiet)
    return reporting.Quiet() if quiet else reporting.reporter()


@contextmanager
def _telling(reporter: reporting.Quiet) -> Iterator[reporting.Quiet]:
    with closing(reporter):
        try:
            yield reporter
        except BrokenPipeError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            reporter.failed(error)
            raise Told(error) from None


def check(
    *files: str,
    param: Pairs = None,
    env: Env = None,
    context: ContextName = None,
    context_param: ContextPairs = None,
    sql: bool = False,
    spark: bool = False,
) -> None:
    """Check flows and jobs without running them.

    Args:
        files: The files. Each gets those of the parameters that it has.
        sql: Print the plan, with the SQL of each stage.
        spark: Name the steps that on Spark would have to run in one place.
    """
    if not files:
        raise ParamError("name at least one flow to check")
    values = named_values(param)
    flows: dict[str, Flow | Job] = {}
    errors: list[RowmillError] = []
    for file in files:
        try:
            if Path(file).name == FILE_NAME and Path(file).is_file():
                find_project(Path(file), env)
                print(f"{file}: ok", file=sys.stderr)
                continue
            path, listed_as, _ = listed_feed(file, env)
            flow, own = loaded(path, context, context_param, tell)
            flows[file] = flow
            own |= {name: values[name] for name in values if name in flow.params}
            _check(file, api.Launch(flow, own, env, listed_as=listed_as), sql=sql, spark=spark)
        except RowmillError as error:
            error.where = error.where or (file if len(files) > 1 and file in flows else None)
            errors.append(error)
    known = {name: None for flow in flows.values() for name in flow.params}
    all_loaded = all(file in flows or Path(file).name == FILE_NAME for file in files)
    if all_loaded and (stray := [name for name in values if name not in known]):
        errors.append(ParamError(unknown("parameter", stray[0], known)))
    if errors:
        raise Failures("the check failed", errors)


def _check(file: str, launch: api.Launch, *, sql: bool, spark: bool) -> None:
    later = launch.check()
    when = "once rows are read" if isinstance(launch.flow, Flow) else "only as the job runs"
    rest = f"; checked {when}: {listed(later)}" if later else ""
    print(f"{file}: ok{rest}", file=sys.stderr)
    again = replace(launch, reporter=Notes())  # What its steps have to say is said.
    if spark:
        print(f"{file} on Spark: {_placed(again.in_one_place(), later)}")
    if sql:
        print(again.explain())


def _placed(in_one_place: dict[str, str], unchecked: list[str]) -> str:
    rows = [["", one_line(step), one_line(why)] for step, why in in_one_place.items()]
    later = [name for name in unchecked if name not in in_one_place]
    every = "every step that could be checked" if later else "every step"
    text = f"these run in one place\n{aligned(rows)}" if rows else f"{every} runs side by side"
    return f"{text}\n  not known before a run: {listed(later)}" if later else text
