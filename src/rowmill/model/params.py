"""A flow's typed parameters, and how they get their values."""

import inspect
import re
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from rowmill.model import templates
from rowmill.model.connections import connection_of, note_passwords
from rowmill.model.errors import ParamError, unknown
from rowmill.model.locations import is_remote, location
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
_EXPECTED = {
    "integer": "it should be a whole number",
    "decimal": "it should be a number such as 12.50",
    "float": "it should be a number",
    "boolean": "it should be true or false",
    "date": "it should be a date such as 2024-12-31",
    "timestamp": "it should be a timestamp such as 2024-12-31T23:59:00",
    "path": "it should be a path",
}
NAME = r"(?!env\.)[^\W\d][\w.-]*"
"""Of a parameter or a variable. One with a dot or a dash is `$"a.b"` in an expression."""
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


class MissingParam(ParamError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the parameter {name} needs a value, as in -p {name}=...")
        self.name = name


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
        value = given[name] if name in given else _fallback(name, param, values, project, secrets)
        if param.type_name == "connection" and isinstance(value, str | Connection):
            value = connection_of(value, project, secrets)
        elif isinstance(value, Secret):
            secrets.setdefault(value, f"${{{name}}}")
        elif isinstance(value, str | Path):
            note_passwords(str(value), secrets)
        values[name] = converted(name, param, value)
    return values


def _fallback(
    name: str, param: Param, earlier: Mapping[str, Any], project: Project, secrets: dict[str, str]
) -> Any:
    if name in project.params:
        return _from_project(name, param, earlier, project, secrets)
    if param.default is not REQUIRED:
        return templates.fill(param.default, earlier, secrets) if param.templated else param.default
    if param.type_name == "connection":
        return name
    raise MissingParam(name)


def _from_project(
    name: str, param: Param, earlier: Mapping[str, Any], project: Project, secrets: dict[str, str]
) -> Any:
    # An earlier path is relative to the working folder, and this one to the project's.
    paths = {key: each.absolute() for key, each in earlier.items() if isinstance(each, Path)}
    written = as_written(name, param, project.params[name])
    value = templates.fill(written, {**project.params, **earlier, **paths}, secrets)
    if param.type_name == "path" and value is not None:
        return project.folder / location(str(value))
    return value


def as_written(name: str, param: Param, value: Any) -> Any:
    """A value from YAML, unless text is wanted and its spelling is lost, as that of 1e3 is."""
    if param.type_name in ("text", "path") and isinstance(value, float | datetime):
        raise ParamError(f"YAML reads the parameter {name} as {value}; put quotes around it")
    return value


def _secret(name: str, param: Param, given: Mapping[str, Any], secrets: dict[str, str]) -> Any:
    value = given.get(name)
    if isinstance(value, Secret) or (isinstance(value, str) and value in secrets):
        secrets.setdefault(value, f"${{{name}}}")
        return Secret(value)
    if value is not None:
        raise ParamError(f"{name} is a secret: set the environment variable {name.upper()}")
    try:
        return Secret(templates.from_environment(name.upper(), secrets))
    except ParamError:
        if param.default is None:
            return None
        raise


def converted(name: str, param: Param, value: Any) -> Any:
    """A value as the parameter's type."""
    if param.type_name == "path" and isinstance(value, str | Path) and is_remote(value):
        return location(value)
    if value is None or param.annotation in (type(value), Any):
        return value
    try:
        config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
        adapter = TypeAdapter(param.annotation | None, config=config)
        return adapter.validate_python(_prepared(param, value))
    except ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input should", "it should")
        problem = _EXPECTED.get(param.type_name or "", problem)
    except ValueError:
        problem = _EXPECTED[param.type_name or ""]
    shown = repr(value) if isinstance(value, str) else value
    raise ParamError(f"the parameter {name} cannot be {shown}: {problem}")


def _prepared(param: Param, value: Any) -> Any:
    """Split a list, and refuse what pydantic would take in a sense that nobody meant."""
    kind, members = param.type_name, (param.annotation, *typing.get_args(param.annotation))
    if isinstance(value, str) and list in (*members, *map(typing.get_origin, members)):
        return [item.strip() for item in value.split(",")] if value else []
    if kind in ("text", "path") and isinstance(value, date | Path | int):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if kind in ("text", "path") and isinstance(value, Decimal):
        return f"{value:f}"
    if kind in ("date", "timestamp") and not re.match(r"\d{4}-", str(value)):
        raise ValueError  # A number would count as seconds since 1970.
    if kind == "path" and value == "":
        raise ValueError  # It would be the working folder, and is likely an unset variable.
    return value
