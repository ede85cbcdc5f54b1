"""What the commands that take a flow have in common."""

import re
from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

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


def param_values(flow: Flow | Job, args: Sequence[str], pairs: list[str] | None) -> dict[str, str]:
    """Values for parameters: `args` in their order, then pairs by name."""
    names = [name for name, each in flow.params.items() if each.type_name != "secret"]
    if len(args) > len(names):
        raise ParamError(f"too many arguments; the parameters are: {listed(names) or 'none'}")
    return named_values([*map("=".join, zip(names, args, strict=False)), *(pairs or [])])


def named_values(pairs: list[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ParamError(f"write -p {name}=VALUE")
        if name in values:
            raise ParamError(f"the parameter {name} is given twice")
        values[name] = value
    return values


def listed_feed(file: str, env: str | None) -> tuple[str, str | None, FeedEntry]:
    """The file to run, and if it was given as a feed of the project, its name and its entry."""
    if not re.fullmatch(FEED_NAME, file) or file not in (project := find_project(None, env)).feeds:
        return file, None, FeedEntry()
    return str(project.folder / project.feeds[file].file), file, project.feeds[file]
