"""The command preview."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rowmill import api, display
from rowmill.cli.arguments import (
    ContextName,
    ContextPairs,
    Env,
    Pairs,
    listed_feed,
    loaded,
    named_values,
    param_values,
    tell,
)
from rowmill.connectors.definitions import Read, format_of
from rowmill.connectors.delimited import ReadCsv
from rowmill.engine.collecting import Collected
from rowmill.files.loading import names_flow
from rowmill.jobs.job import Job
from rowmill.model import schema
from rowmill.model.errors import ParamError, RowmillError
from rowmill.model.flow import Flow, Outputs, graph_of
from rowmill.model.locations import is_remote, shown
from rowmill.model.params import Param
from rowmill.model.query import UNREAD_REJECTS
from rowmill.model.structure import PassThrough

_CELL_WIDTH = 40


def preview(
    file: str,
    /,
    *args: str,
    step: str | None = None,
    param: Pairs = None,
    env: Env = None,
    context: ContextName = None,
    context_param: ContextPairs = None,
    limit: int = 20,
    all: bool = False,
    json: bool = False,
) -> None:
    """Show the rows of a step, or of a data file. Nothing is written.

    Args:
        file: A flow, a job, a data file, or the name of a file that the project defines.
        args: Values for the flow's parameters, in order.
        step: A step's name, or step.output. By default the flow's main output.
            In a job, task or task/step.
        limit: How many rows to show. By default 20.
        all: Show every row.
        json: Print JSON Lines, with numbers as numbers and dates in ISO form.
    """
    if limit < 0:
        raise ParamError("--limit cannot be negative")
    most = None if all else limit
    file, listed_as, _ = listed_feed(file, env)
    if names_flow(file) and not is_remote(file):
        (work, values), task = loaded(file, context, context_param, tell), None
        if isinstance(work, Job):
            if not step:
                raise ParamError(f"{file} is a job; pick a flow with --step TASK or TASK/STEP")
            task, _, step = step.partition("/")
        values |= param_values(work, args, param)
        launch = api.Launch(work, values, env, task=task, listed_as=listed_as)
        _show(launch, step or None, most, json=json)
    elif step or args or context or context_param:
        given = "--step" if step else "arguments" if args else "context"
        raise ParamError(f"{shown(file)} is no flow, so it takes no {given}")
    else:
        _show_data(file, named_values(param), env, most, json=json)


def _show_data(
    file: str, values: dict[str, str], env: str | None, limit: int | None, *, json: bool
) -> None:
    """A bad row fails the command, but only once the good ones are shown."""
    is_file = is_remote(file) or Path(file).is_file()
    source = ReadCsv(file) if is_file and format_of(file) is None else Read(file)

    def show(outputs: Outputs) -> None:
        flow = Flow(shown(file), dict.fromkeys(values, Param()), lambda _: graph_of(outputs))
        _show(api.Launch(flow, values, env), None, limit, json=json)

    with without_steps():
        try:
            show(source)
        except RowmillError as error:
            if error.cause.endswith(UNREAD_REJECTS):
                show([source, source.rejects >> PassThrough()])
            raise


@contextmanager
def without_steps() -> Iterator[None]:
    """For a flow that the user never wrote, and whose steps would mean nothing in an error."""
    try:
        yield
    except RowmillError as error:
        if error.step:
            error.step = error.where = None
        error.cause = error.cause.removesuffix("\n" + UNREAD_REJECTS)
        raise


def _show(launch: api.Launch, step: str | None, limit: int | None, *, json: bool) -> None:
    found = launch.rows([step], None if limit is None else limit + 1)[0]
    has_more = limit is not None and len(found.table) > limit
    found.limit = limit
    print_rows(found, json=json)
    if has_more:
        sys.stdout.flush()
        print("there are more rows; --all shows them", file=sys.stderr)


def print_rows(rows: Collected, *, json: bool) -> None:
    if json:
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in display.json_lines(rows))
    else:
        print(_table(rows))


def _table(rows: Collected) -> str:
    names = [display.one_line(name) for name in rows.types]
    types = [display.one_line(schema.type_name(kind)) for kind in rows.types.values()]
    cells = display.texts(rows)
    if sys.stdout.isatty():
        cells = [list(map(_cut, row)) for row in cells]
    return display.aligned([names, types, *cells])


def _cut(cell: str) -> str:
    return cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 1] + "…"
