"""The commands run and check."""

import sys
from contextlib import closing
from pathlib import Path

from rowmill import api
from rowmill.cli import reporting
from rowmill.cli.arguments import Env, Pairs, named_values, param_values
from rowmill.files.project_search import FILE_NAME, find_project
from rowmill.model.errors import ParamError, RowmillError, listed, unknown
from rowmill.model.flow import Flow


class Failures(ExceptionGroup[RowmillError]):
    """What is wrong with each of several files."""


def run(
    file: str,
    /,
    *args: str,
    param: Pairs = None,
    env: Env = None,
    memory: str | None = None,
    trace: bool = False,
    quiet: bool = False,
) -> None:
    """Run a flow, all or nothing.

    Args:
        file: A .yaml or .py file; file.py:name picks one of several flows.
        args: Values for the flow's parameters, in order.
        memory: What the run may hold before it spills to disk, such as 500MB. By default 2GB.
        trace: Count the rows at every step.
        quiet: Show no progress and no summary.
    """
    if quiet and trace:
        raise ParamError("--quiet would hide what --trace counts")
    flow = api.load(file)
    launch = api.Launch(flow, param_values(flow, args, param), env, memory)
    if quiet:
        launch.run()
        return
    with closing(reporting.reporter()) as launch.reporter:
        summary = launch.run(trace=trace)
    print(reporting.summarize(flow.name, summary), file=sys.stderr)


def check(*files: str, param: Pairs = None, env: Env = None, sql: bool = False) -> None:
    """Check flows without running them.

    Args:
        files: The flows. Each gets those of the parameters that it has.
        sql: Print the plan, with the SQL of each stage.
    """
    if not files:
        raise ParamError("name at least one flow to check")
    values = named_values(param)
    flows: dict[str, Flow] = {}
    errors: list[RowmillError] = []
    for file in files:
        try:
            if Path(file).name == FILE_NAME and Path(file).is_file():
                find_project(Path(file), env)
                print(f"{file}: ok", file=sys.stderr)
                continue
            flows[file] = api.load(file)
            _check(file, flows[file], values, env, sql=sql)
        except RowmillError as error:
            error.where = error.where or (file if len(files) > 1 and file in flows else None)
            errors.append(error)
    known = {name: None for flow in flows.values() for name in flow.params}
    all_loaded = all(file in flows or Path(file).name == FILE_NAME for file in files)
    if all_loaded and (stray := [name for name in values if name not in known]):
        errors.append(ParamError(unknown("parameter", stray[0], known)))
    if errors:
        raise Failures("the check failed", errors)


def _check(file: str, flow: Flow, values: dict[str, str], env: str | None, *, sql: bool) -> None:
    launch = api.Launch(flow, {name: values[name] for name in values if name in flow.params}, env)
    later = launch.check().unchecked
    rest = f"; checked once rows are read: {listed(later)}" if later else ""
    print(f"{file}: ok{rest}", file=sys.stderr)
    if sql:
        print(launch.explain())
