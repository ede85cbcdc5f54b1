"""rowmill.yaml: parameters, file definitions and connections, by environment."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field

from rowmill.files import yaml_text
from rowmill.files.flow_format import all_steps
from rowmill.files.yaml_text import Document, Route, validated
from rowmill.model import templates
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.options import Options
from rowmill.model.project import (
    FEED_NAME,
    HISTORY_DAYS,
    Connection,
    Definition,
    FeedEntry,
    Project,
)
from rowmill.model.step import STEPS

_FROM_ENVIRONMENT = re.compile(r"\$\{env\.\w+\}")


class Environment(Options):
    """Values and definitions."""

    params: dict[str, Any] = Field(default_factory=dict)
    """Values for the parameters of any flow that has them. A path is relative to this file."""
    params_of: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Values above those, each for one flow or job, by the path of its file."""
    files: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Files for `read` and `write` by name: a path, perhaps a format, and that format's options."""
    connections: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Connections by name: a url, and perhaps a user and a password."""
    feeds: dict[Annotated[str, Field(pattern=FEED_NAME)], FeedEntry] = Field(default_factory=dict)
    """Feeds by name, for `rowmill feeds`, `run`, `status` and `state`."""


class ProjectFile(Environment):
    """A rowmill project."""

    rowmill: Literal[1]
    """The version of the format."""
    history_days: Annotated[int, Field(ge=0, le=36_500)] = HISTORY_DAYS
    """How long runs stay in the history. With 0, none is recorded."""
    environments: dict[str, Environment | None] = Field(default_factory=dict)
    """What differs in each environment, option by option. `--env` picks one."""


def load_project(path: Path, environment: str | None = None) -> Project:
    document = yaml_text.read(path)
    with document.at():
        file = validated(ProjectFile, document.content)
    layers = _layers(document, file)
    if environment is not None and ("environments", environment) not in layers:
        raise ParamError(unknown("environment", environment, [r[1] for r in layers if r]))
    chosen = {route: layers[route] for route in layers if route[1:] in ((), (environment,))}
    params = {name: value for each in chosen.values() for name, value in each.params.items()}
    files = _merged(document, chosen, "files")
    if any(f"read_{each.options.get('format', 'csv')}" not in STEPS for each in files.values()):
        all_steps()  # Another package may bring that format.
    folder = path.parent.resolve()
    return Project(
        folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder,
        templates.map_text(params, _unfilled),
        files,
        _merged(document, chosen, "connections"),
        folder / path.name,
        environment,
        file.history_days,
        _feeds(document, chosen),
        _own_params(folder, chosen),
    )


def _own_params(folder: Path, layers: dict[Route, Environment]) -> dict[Path, dict[str, Any]]:
    """An environment's value for all files replaces the project's value for one."""
    found: dict[Path, dict[str, Any]] = {}
    for layer in layers.values():
        for own in found.values():
            for name in layer.params:
                own.pop(name, None)
        for file, values in layer.params_of.items():
            own = found.setdefault((folder / file).resolve(), {})
            own.update(templates.map_text(values, _unfilled))
    return found


def connection_names(path: Path) -> set[str]:
    document = yaml_text.read(path)
    with document.at():
        layers = _layers(document, validated(ProjectFile, document.content))
    return {name for layer in layers.values() for name in layer.connections}


def _feeds(document: Document, layers: dict[Route, Environment]) -> dict[str, FeedEntry]:
    feeds: dict[str, FeedEntry] = {}
    for route, layer in layers.items():
        for name, entry in layer.feeds.items():
            base = feeds.get(name, entry)
            given = {option: getattr(entry, option) for option in entry.model_fields_set}
            given["params"] = base.params | templates.map_text(entry.params, _unfilled)
            feeds[name] = base.model_copy(update=given)
            with document.at(*route, "feeds", name):
                if not feeds[name].file:
                    raise CheckError(f"the feed {name} needs a `file`")
    return feeds


def _layers(document: Document, file: ProjectFile) -> dict[Route, Environment]:
    """The top of the file and each environment, by where they stand."""
    layers: dict[Route, Environment] = {(): file}
    for name, environment in file.environments.items():
        layers["environments", name] = environment or Environment()
    values = [
        each for layer in layers.values() for each in (layer.params, *layer.params_of.values())
    ]
    spelt_out = {
        name
        for each in values
        for name, value in each.items()
        if value not in (None, "") and not _FROM_ENVIRONMENT.fullmatch(str(value))
    }
    for route, layer in layers.items():
        for name, options in layer.connections.items():
            with document.at(*route, "connections", name):
                _check_connection(options, spelt_out)
    return layers


def _unfilled(text: str) -> str:
    return templates.Unfilled(text) if "${" in text else text


def _merged(
    document: Document, layers: dict[Route, Environment], section: str
) -> dict[str, Definition]:
    merged: dict[str, Definition] = {}
    for route, layer in layers.items():
        for name, options in getattr(layer, section).items():
            base = merged[name].options if name in merged else {}
            merged[name] = Definition({**base, **options}, document.where([*route, section, name]))
    return merged


def _check_connection(options: dict[str, Any], spelt_out: set[str]) -> None:
    """A password may be a flow's parameter, but not one whose value is in this file."""
    try:
        url = urlsplit(str(options.get("url", "")))
    except ValueError:
        raise CheckError("the url is not valid") from None
    in_query = [value for key, value in parse_qsl(url.query) if key.lower() in ("password", "pwd")]
    for password in (options.get("password"), url.password, *in_query):
        named = re.fullmatch(r"\$\{([\w.-]+)\}", str(password))
        if password is not None and (not named or named[1] in spelt_out):
            raise CheckError("a password must come from the environment: write ${env.NAME}")
    validated(Connection, {"url": "", **options})  # An environment may give the url.
