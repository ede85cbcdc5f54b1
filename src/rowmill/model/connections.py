"""From what a user gives for a connection, its name or its URL, to the connection."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import WithJsonSchema

from rowmill.model import options, templates
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.options import Means
from rowmill.model.project import Connection, Project

Connects = Annotated[Connection | str, WithJsonSchema({"type": "string"}), Means("connection")]
"""An option that is a connection of the project by name, a URL, or a parameter that is either."""

HIDDEN_PASSWORD = "***"
_PASSWORD = re.compile(
    r"(?i)^[\w+.-]{2,}://?[^/:?#]*:(?!\d+/)(?P<login>.+)@|[?&;](?:password|pwd)=(?P<query>[^&;]+)"
)


class Hidden(str):
    """What stands for a password. It knows whose, so that a resumed job can find it again."""

    owner: str

    def __new__(cls, owner: str) -> Self:
        made = super().__new__(cls, HIDDEN_PASSWORD)
        made.owner = owner
        return made


def connection_of(
    given: Connection | str,
    project: Project,
    secrets: dict[str, str],
    own: Mapping[str, object] | None = None,
) -> Connection:
    """The connection. Its password, wherever it stands, joins the `secrets`.

    `own` has the values of the running flow or job, which come before the project's.
    """
    if isinstance(given, str):
        project = replace(project, params={**project.params, **(own or {})})
        given = Connection(url=given) if "://" in given else _named(given, project, secrets)
    note_passwords(given.url, secrets)
    if given.password:
        secrets.setdefault(given.password.get_secret_value(), Hidden(without_password(given.url)))
    return given


def note_passwords(url: str, secrets: dict[str, str]) -> None:
    for number, found in enumerate(_PASSWORD.finditer(url)):
        password = found["login"] or found["query"]
        for way, form in {"written": password, "meant": unquote(password)}.items():
            secrets.setdefault(form, Hidden(f"{without_password(url)} {number} as {way}"))


def without_password(url: str) -> str:
    """A URL that may be shown and stored.

    >>> without_password("postgresql://ann:x@db/shop?password=y&sslmode=require")
    'postgresql://ann:***@db/shop?password=***&sslmode=require'
    """

    def hidden(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        return url[found.start() : start] + HIDDEN_PASSWORD + url[end : found.end()]

    return _PASSWORD.sub(hidden, url)


def _named(name: str, project: Project, secrets: dict[str, str]) -> Connection:
    if name not in project.connections:
        raise ParamError(unknown("connection", name, project.connections))
    definition = project.connections[name]
    if not definition.options.get("url"):
        raise ParamError(f"the connection {name} has no url yet; give it one at {definition.where}")
    try:
        filled: Mapping[str, object] = templates.fill(
            dict(definition.options), project.params, secrets
        )
        found = options.validate(Connection, filled)
    except CheckError as error:
        error.where = definition.where
        raise
    assert isinstance(found, Connection)
    return found
