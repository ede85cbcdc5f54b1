"""rowmill.yaml: parameters, file definitions and connections, by environment."""

import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from rowmill.files import yaml_text
from rowmill.files.loading import located, validated
from rowmill.files.yaml_text import Document
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.options import Options
from rowmill.model.project import Connection, Definition, Project

_FROM_ENVIRONMENT = re.compile(r"\$\{env\.\w+\}")


class Environment(Options):
    """Values and definitions."""

    params: dict[str, Any] = Field(default_factory=dict)
    """Values for the parameters of any flow that has them. A path is relative to this file."""
    files: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Files for `read` and `write` by name: a path, perhaps a format, and that format's options."""
    connections: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Connections by name: a url, and perhaps a user and a password."""


class ProjectFile(Environment):
    """A rowmill project."""

    rowmill: Literal[1]
    """The version of the format."""
    environments: dict[str, Environment] = Field(default_factory=dict)
    """What differs in each environment, option by option. `--env` picks one."""


def load_project(path: Path, environment: str | None = None) -> Project:
    document = yaml_text.read(path)
    with located(document, []):
        file = validated(ProjectFile, document.content)
    layers: dict[tuple[str, ...], Environment] = {
        ("environments", n): e for n, e in file.environments.items()
    }
    layers = {(): file, **layers}
    for route, layer in layers.items():
        for name, options in layer.connections.items():
            with located(document, [*route, "connections", name]):
                _check_connection(options)
    if environment is not None and environment not in file.environments:
        raise ParamError(unknown("environment", environment, file.environments))
    chosen = {r: each for r, each in layers.items() if r in ((), ("environments", environment))}
    folder = path.parent.resolve()
    return Project(
        folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder,
        {name: value for each in chosen.values() for name, value in each.params.items()},
        _merged(document, chosen, "files"),
        _merged(document, chosen, "connections"),
    )


def _merged(
    document: Document, layers: dict[tuple[str, ...], Environment], section: str
) -> dict[str, Definition]:
    merged: dict[str, Definition] = {}
    for route, layer in layers.items():
        for name, options in getattr(layer, section).items():
            base = merged[name].options if name in merged else {}
            merged[name] = Definition({**base, **options}, document.where([*route, section, name]))
    return merged


def _check_connection(options: dict[str, Any]) -> None:
    validated(Connection, {"url": "", **options})
    try:
        in_url = urlsplit(str(options.get("url", ""))).password
    except ValueError:
        raise CheckError("the url is not valid") from None
    for password in (options.get("password"), in_url):
        if password is not None and not _FROM_ENVIRONMENT.fullmatch(str(password)):
            raise CheckError("a password must come from the environment: write ${env.NAME}")
