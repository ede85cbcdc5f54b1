"""The parameters of a flow or a job, as a form shows them."""

import typing
from enum import Enum
from typing import Any

from rowmill.files.project_search import find_project
from rowmill.jobs.job import Job
from rowmill.jobs.recording import param_text
from rowmill.model import params
from rowmill.model.errors import ParamError
from rowmill.model.flow import Flow
from rowmill.model.params import REQUIRED, Param, Secret
from rowmill.model.project import Project


def described(work: Flow | Job, env: str | None) -> list[dict[str, Any]]:
    return described_in(find_project(work.file, env).seen_from(work.file), work)


def described_in(project: Project, work: Flow | Job) -> list[dict[str, Any]]:
    """A default is shown as it is written, so no `${env.NAME}` in it gives away its value."""
    return [
        {
            "name": name,
            "type": param.type_name or "text",
            "description": param.description,
            "default": _default(name, param, project),
            "required": _is_required(name, param, project),
            "choices": _choices(param, project),
        }
        for name, param in work.params.items()
    ]


def _default(name: str, param: Param, project: Project) -> str | None:
    value = project.params.get(name, param.default)
    if param.type_name == "secret" or value is None or isinstance(value, Secret):
        return None
    if value is REQUIRED:
        return name if param.type_name == "connection" and name in project.connections else None
    return param_text(value.value if isinstance(value, Enum) else value)


def _is_required(name: str, param: Param, project: Project) -> bool:
    """Whether a run lacks it as things stand. Only the server's environment can give a secret."""
    if param.type_name == "secret":
        try:
            params.bind({name: param}, {}, project, {})
        except ParamError:
            return True
        return False
    is_connected = param.type_name == "connection" and name in project.connections
    return param.default is REQUIRED and name not in project.params and not is_connected


def _choices(param: Param, project: Project) -> list[str]:
    kind = param.annotation
    if param.type_name == "connection":
        return list(project.connections)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return [param_text(each.value) for each in kind]
    is_literal = typing.get_origin(kind) is typing.Literal
    return list(map(param_text, typing.get_args(kind))) if is_literal else []
