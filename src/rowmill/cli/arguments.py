"""What the commands that take a flow have in common."""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rowmill import api
from rowmill.files import loading
from rowmill.files.project_search import find_project
from rowmill.jobs.job import Job
from rowmill.model.errors import ParamError, listed
from rowmill.model.flow import Flow
from rowmill.model.project import FEED_NAME, FeedEntry

Pairs = Annotated[
    list[str] | None,
    Parameter(
        name=["-p", "--param"],
        consume_multiple=False,
        json_list=False,
        help="A parameter, as name=value. May be repeated.",
    ),
]
Several = Annotated[list[str] | None, Parameter(consume_multiple=False, json_list=False)]
Env = Annotated[str | None, Parameter(help="An environment of the project file.")]
ContextName = Annotated[str | None, Parameter(help="For a Talend job, one of its contexts.")]
ContextPairs = Annotated[
    list[str] | None,
    Parameter(
        name=["--context_param", "--context-param"],
        consume_multiple=False,
        json_list=False,
        help="For a Talend job, a context variable, as name=value. May be repeated.",
    ),
]

_CMD_QUOTES = "use double quotes, as cmd.exe passes single ones on"


def loaded(
    file: str, context: str | None, pairs: list[str] | None, warn: Callable[[str], None]
) -> tuple[Flow | Job, dict[str, Any]]:
    """With the values that Talend's flags give."""
    if (context is None and not pairs) or not loading.file_of(file).is_file():
        return api.load(file), {}
    if Path(file).suffix.lower() != ".item":
        raise ParamError("--context and --context_param are for a Talend job; use --env and -p")
    from rowmill.importers.running import load_in_context

    return load_in_context(Path(file), context, pairs or [], lambda text: warn(f"warning: {text}"))


def tell(text: str) -> None:
    print(text, file=sys.stderr)


def param_values(flow: Flow | Job, args: Sequence[str], pairs: list[str] | None) -> dict[str, str]:
    """Values for parameters: `args` in their order, then pairs by name."""
    names = [name for name, each in flow.params.items() if each.type_name != "secret"]
    named = named_values(pairs)
    _check_arguments(args, names, named)
    values = dict(zip(names, args, strict=False)) | named
    for name in values.keys() & flow.params.keys():
        if cause := _misreading(values[name], flow.params[name].type_name):
            raise ParamError(f"the parameter {name} cannot be {values[name]!r}: {cause}")
    return values


def _check_arguments(args: Sequence[str], names: list[str], named: dict[str, str]) -> None:
    opened = [each for each in (*args, *named.values()) if re.fullmatch("'[^']*", each)]
    if opened and any(re.fullmatch("[^']*'", each) for each in args):
        raise ParamError(f"the value {opened[0]} was split at a space; {_CMD_QUOTES}")
    for arg in args:
        if "=" in arg and arg.partition("=")[0] in names:
            raise ParamError(f"to give a parameter by name, write -p {arg}")
    if len(args) > len(names):
        raise ParamError(f"too many arguments; the parameters are: {listed(names) or 'none'}")
    for name, arg in zip(names, args, strict=False):
        if name in named:
            fix = "put double quotes around a value with spaces"
            raise ParamError(f"the parameter {name} is given twice, by -p and as {arg!r}; {fix}")


def _misreading(value: str, kind: str | None) -> str | None:
    """Why a value is not what was meant, though its type might take it."""
    if kind != "text" and re.fullmatch("'[^']*'", value):
        return _CMD_QUOTES
    if kind == "path" and value.count('"') == 1:
        return 'on Windows \\" is a plain quote, so leave out the last backslash'
    if kind == "integer" and re.fullmatch(r"-?\d+\.000", value):
        return "it should be a whole number, with no mark between thousands"
    if kind != "path" and re.search("[\udc80-\udcff]", value):
        return "it is not UTF-8"
    return None


def named_values(pairs: list[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if name.startswith("'"):
            raise ParamError(f"-p {pair} starts with a quote; {_CMD_QUOTES}")
        if not (name and equals):
            raise ParamError(f"write -p {name or 'NAME'}=VALUE")
        if name in values:
            raise ParamError(f"the parameter {name} is given twice")
        values[name] = value
    return values


def listed_feed(file: str, env: str | None) -> tuple[str, str | None, FeedEntry]:
    """The file to run, and if it was given as a feed of the project, its name and its entry."""
    if not re.fullmatch(FEED_NAME, file) or file not in (project := find_project(None, env)).feeds:
        return file, None, FeedEntry()
    return str(project.folder / project.feeds[file].file), file, project.feeds[file]
