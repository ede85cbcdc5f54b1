"""The commands that take a flow: run, check and preview."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rowmill import api, display
from rowmill.cli import reporting
from rowmill.connectors.definitions import Read, format_of
from rowmill.connectors.delimited import ReadCsv
from rowmill.model import schema
from rowmill.model.errors import ParamError, RowmillError, listed
from rowmill.model.flow import Flow, as_flow
from rowmill.model.query import UNREAD_REJECTS

Pairs = Annotated[
    list[str] | None,
    Parameter(
        name=["-p", "--param"],
        negative=(),
        consume_multiple=False,
        json_list=False,
        help="A parameter, as name=value. May be repeated.",
    ),
]
Env = Annotated[str | None, Parameter(help="An environment of the project file.")]
Flag = Annotated[bool, Parameter(negative=())]

_CELL_WIDTH = 40


def run(
    file: str,
    /,
    *args: str,
    param: Pairs = None,
    env: Env = None,
    memory: str | None = None,
    trace: Flag = False,
    quiet: Flag = False,
) -> None:
    """Run a flow, all or nothing.

    Args:
        file: A .yaml or .py file; file.py:name picks one of several flows.
        args: Values for the flow's parameters, in order.
        memory: What the run may hold before it spills to disk, such as 500MB. By default 2GB.
        trace: Count the rows at every step.
        quiet: Show no progress and no summary.
    """
    flow = api.load(file)
    launch = api.Launch(flow, _values(flow, args, param), env, memory)
    if quiet:
        launch.run(trace=trace)
        return
    with closing(reporting.reporter()) as launch.reporter:
        summary = launch.run(trace=trace)
    print(reporting.summarize(flow.name, summary), file=sys.stderr)


def check(*files: str, param: Pairs = None, env: Env = None, sql: Flag = False) -> int:
    """Check flows without running them.

    Args:
        files: The flows. Each gets those of the parameters that it has.
        sql: Print the plan, with the SQL of each stage.
    """
    if not files:
        raise ParamError("name at least one flow to check")
    failed = False
    for file in files:
        try:
            flow = api.load(file)
            values = _values(flow, (), param)
            own = {n: v for n, v in values.items() if n in flow.params or len(files) == 1}
            launch = api.Launch(flow, own, env)
            later = launch.check().unchecked
            rest = f"; checked once rows are read: {listed(later)}" if later else ""
            print(f"{file}: ok{rest}", file=sys.stderr)
            print(launch.explain() + "\n" if sql else "", end="")
        except RowmillError as error:
            error.where = error.where or (file if len(files) > 1 else None)
            reporting.report(error)
            failed = True
    return int(failed)


def preview(
    file: str,
    /,
    *args: str,
    step: str | None = None,
    param: Pairs = None,
    env: Env = None,
    rows: int = 20,
    all: Flag = False,
    json: Flag = False,
) -> None:
    """Show the rows of a step, or of a data file. Nothing is written.

    Args:
        file: A flow, a data file, or the name of a file that the project defines.
        args: Values for the flow's parameters, in order.
        step: A step's name, or step.output. By default the flow's main output.
        rows: How many rows to show.
        all: Show every row.
        json: Print JSON Lines, with numbers as numbers and dates in ISO form.
    """
    if rows < 0:
        raise ParamError("--rows cannot be negative")
    is_flow = Path(file).suffix.lower() in (".py", ".yaml", ".yml") or ".py:" in file
    flow = api.load(file) if is_flow else _data_file(file)
    launch = api.Launch(flow, _values(flow, args, param), env)
    try:
        found = launch.rows([step], None if all else rows)[0]
    except RowmillError as error:
        if not is_flow:
            error.step = error.where = None
            error.cause = error.cause.removesuffix("\n" + UNREAD_REJECTS)
        raise
    if json:
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in display.json_lines(found))
        return
    header = [
        list(map(display.one_line, found.types)),
        list(map(schema.type_name, found.types.values())),
    ]
    cells = [[_cut(cell) for cell in row] for row in display.texts(found)]
    print(display.aligned([*header, *cells]))


def _data_file(file: str) -> Flow:
    if Path(file).is_file() and format_of(file) is None:
        return as_flow(ReadCsv(file))
    return as_flow(Read(file))


def _cut(cell: str) -> str:
    fits = len(cell) <= _CELL_WIDTH or not sys.stdout.isatty()
    return cell if fits else cell[: _CELL_WIDTH - 1] + "…"


def _values(flow: Flow, args: tuple[str, ...], pairs: list[str] | None) -> dict[str, Any]:
    names = [name for name, each in flow.params.items() if each.type_name != "secret"]
    if len(args) > len(names):
        raise ParamError(f"too many arguments; the parameters are: {listed(names) or 'none'}")
    values = dict(zip(names, args, strict=False))
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ParamError(f"write -p {name}=VALUE")
        if name in values:
            raise ParamError(f"the parameter {name} is given twice")
        values[name] = value
    return values
