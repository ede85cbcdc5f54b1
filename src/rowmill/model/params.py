"""A flow's typed parameters, and how they get their values."""

import inspect
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from rowmill.model import options, templates
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.project import Connection, Project


class Secret(str):
    """A parameter that comes only from the environment variable of its name in capitals."""

    def __repr__(self) -> str:
        return "Secret(...)"


PARAM_TYPES: dict[str, Any] = {
    "text": str,
    "integer": int,
    "decimal": Decimal,
    "float": float,
    "boolean": bool,
    "date": date,
    "timestamp": datetime,
    "path": Path,
    "list": list[str],
    "secret": Secret,
    "connection": Connection,
}
REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True)
class Param:
    annotation: Any = str
    default: Any = REQUIRED
    description: str | None = None
    templated: bool = False
    """Whether the default may name earlier parameters, as it may in YAML."""

    @property
    def type_name(self) -> str | None:
        """Its type in YAML, if it has one there."""
        for name, kind in PARAM_TYPES.items():
            if self.annotation in (kind, kind | None):
                return name
        return None


def bind(
    params: Mapping[str, Param],
    given: Mapping[str, Any],
    project: Project,
    secrets: dict[str, str],
) -> dict[str, Any]:
    """A value for each parameter: the one given, else the project's, else its default."""
    for name in given:
        if name not in params:
            raise ParamError(unknown("parameter", name, params))
    values: dict[str, Any] = {}
    for name, param in params.items():
        if param.type_name == "secret":
            values[name] = _secret(name, param, given, secrets)
            continue
        if name in given:
            value = given[name]
        elif name in project.params:
            value = templates.fill(project.params[name], {**project.params, **values}, secrets)
            if param.type_name == "path" and value is not None:
                value = project.folder / str(value)
        elif param.default is not REQUIRED:
            value = param.default
            value = templates.fill(value, values, secrets) if param.templated else value
        elif param.type_name == "connection":
            value = name
        else:
            raise ParamError(f"the parameter {name} needs a value, as in -p {name}=...")
        if param.type_name == "connection" and isinstance(value, str):
            value = _connection(value, project, secrets)
        values[name] = None if value is None else _converted(name, param, value)
    return values


def _secret(name: str, param: Param, given: Mapping[str, Any], secrets: dict[str, str]) -> Any:
    if isinstance(given.get(name), Secret):
        return given[name]
    if name in given:
        raise ParamError(f"{name} is a secret: set the environment variable {name.upper()}")
    try:
        return Secret(templates.from_environment(name.upper(), secrets))
    except ParamError:
        if param.default is None:
            return None
        raise


def _connection(name: str, project: Project, secrets: dict[str, str]) -> Any:
    if name not in project.connections:
        raise ParamError(unknown("connection", name, project.connections))
    definition = project.connections[name]
    try:
        filled = templates.fill(dict(definition.options), project.params, secrets)
        return options.validate(Connection, filled)
    except CheckError as error:
        error.where = definition.where
        raise


def _converted(name: str, param: Param, value: Any) -> Any:
    if isinstance(param.annotation, type) and type(value) is param.annotation:
        return value
    members = (param.annotation, *typing.get_args(param.annotation))
    if isinstance(value, str) and list in map(typing.get_origin, members):
        value = [item.strip() for item in value.split(",")] if value else []
    if param.type_name == "text" and isinstance(value, date | Path):
        value = str(value)
    problem = None
    if param.type_name in ("date", "timestamp") and str(value).isdigit():
        problem = "it should be written like 2024-12-31"  # pydantic would count seconds from 1970
    try:
        config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
        converted = TypeAdapter(param.annotation | None, config=config).validate_python(value)
    except ValidationError as error:
        problem = problem or error.errors()[0]["msg"].replace("Input should", "it should")
    if problem:
        raise ParamError(f"the parameter {name} cannot be {value!r}: {problem}")
    return converted
