"""Which database a connection means, and how names are written in it. Nothing here connects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from rowmill.model.connections import HIDDEN_PASSWORD, Hidden, without_password
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.project import Connection
from rowmill.model.query import StepContext
from rowmill.model.stopping import Stop

_URL = re.compile(
    r"(?P<scheme>\w+)(?:\+(?P<driver>\w+))?://"
    # A password may hold any sign, but an @ among the settings at the end is none of its own.
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>(?:(?!\?\w+=).)*))?@)?"
    r"(?:\[(?P<ipv6>[^/?\]]+)\]|(?P<host>[^/:?]*))(?::(?P<port>\d*))?"
    r"(?:/(?P<name>[^?]*))?(?:\?(?P<query>.*))?"
)
_KINDS = {"postgres": "postgresql", "mariadb": "mysql"}
_FILES = {".db": "sqlite", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".duckdb": "duckdb"}
_PORTS = {"postgresql": "5432", "mysql": "3306"}
# SQLite takes a name in double quotes for text if no column has it.
_QUOTES = {"mysql": ("`", "`"), "sqlite": ("`", "`"), "mssql": ("[", "]")}
_NAME = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]|[^.]+'
CAPITALS = ("oracle", "snowflake")
"""Those that take a name with no quotes to be in capitals."""
_OWN_OPTIONS = {
    "local_time": ("postgresql", "mysql"),
    "booleans": ("mysql",),
    "null_zero_dates": ("mysql",),
    "number_zeros": ("mysql",),
}
"""The options of a connection that are not for its driver, and the databases that have them."""


@dataclass(frozen=True)
class Database:
    kind: str
    """`postgresql`, `mysql` (MariaDB too), `sqlite`, `duckdb`, `oracle`, `mssql` or another."""
    shown: str
    """What messages call it: the name of its connection, or its URL with no password."""
    run: RunContext = field(repr=False, compare=False)
    driver: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    host: str | None = None
    port: int | None = None
    name: str | None = None
    file: Path | None = None
    query: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The settings at the end of its URL."""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    local_time: bool = False
    """Whether sessions keep local time, in which columns with a zone are plain timestamps."""
    booleans: bool = False
    """Whether `tinyint(1)` and `bit(1)` are read as booleans."""
    null_zero_dates: bool = False
    """Whether `0000-00-00` is read as null."""
    number_zeros: bool = False
    """Whether a 0 for an auto-increment column stands for the next number."""

    @classmethod
    def of_step(cls, given: Connection | str, context: StepContext) -> "Database":
        return cls.of(given, context.run, context.bindings.params)

    @classmethod
    def of(
        cls, given: Connection | str, run: RunContext, own: Mapping[str, object] | None = None
    ) -> "Database":
        """The database of a `Connects` option, given the flow's or the job's `own` values."""
        named = isinstance(given, str) and "://" not in given
        ending = _FILES.get(Path(str(given)).suffix.lower()) if named else None
        if ending and given not in run.project.connections:
            raise CheckError(f"no connection {given!r}; for a file, write {ending}:///{given}")
        connection = run.connection(given, own)
        url = _URL.fullmatch(connection.url)
        shown = str(given) if named else without_password(connection.url)
        if url and url["password"]:  # Even one that could pass for a port and a path.
            start, end = url.span("password")
            hidden = without_password(
                connection.url[:start] + HIDDEN_PASSWORD + connection.url[end:]
            )
            shown = shown if named else hidden
            for form in (url["password"], unquote(url["password"])):
                run.secrets.setdefault(form, Hidden(hidden))
        if not url:
            raise CheckError(
                f"{shown} is no database URL, such as postgresql://user@host/name or "
                "sqlite:///file.db"
            )
        kind = _KINDS.get(url["scheme"].lower(), url["scheme"].lower())
        query = dict(parse_qsl(url["query"] or ""))
        options = {k: v for k, v in connection.options.items() if k not in _OWN_OPTIONS}
        switches = _switches(connection.options, kind, shown)
        if kind in ("sqlite", "duckdb"):
            if url["host"] or url["name"] in (None, "", ":memory:"):
                raise CheckError(
                    f"{shown} names no file; write {kind}:///relative.db or {kind}:////absolute.db"
                )
            folder = run.project.folder if named else Path()
            file = (folder / Path(unquote(url["name"])).expanduser()).resolve()
            return cls(kind, shown, run, file=file, query=query, options=options)
        if url["port"] and not 0 < int(url["port"]) < 2**16:
            raise CheckError(f"{shown} has no valid port")
        secret = connection.password.get_secret_value() if connection.password else None
        return cls(
            kind,
            shown,
            run,
            url["driver"],
            connection.user or unquote(url["user"] or "") or None,
            secret or unquote(url["password"] or "") or None,
            url["ipv6"] or unquote(url["host"]) or None,
            int(url["port"]) if url["port"] else None,
            unquote(url["name"] or "") or None,
            query=query,
            options=options,
            **switches,
        )

    def in_run(self, run: RunContext) -> "Database":
        return replace(self, run=run)

    def unstoppable(self) -> "Database":
        return self.in_run(replace(self.run, stopping=Stop()))

    @property
    def identity(self) -> str:
        """The same for every way of logging in to it. It holds no password, and may be stored."""
        if self.file:
            project = self.run.project.file
            inside = project and self.file.is_relative_to(project.parent)
            path = self.file.relative_to(project.parent) if project and inside else self.file
            return f"{self.kind}:///{path.as_posix()}"
        host = self.host or self.query.get("host", "")
        port = self.port or self.query.get("port") or _PORTS.get(self.kind, "")
        return f"{self.kind}://{host}:{port}/{self.name or self.query.get('service_name', '')}"

    def quoted(self, name: str) -> str:
        """The name of a column, or one part of a table's, as SQL."""
        opening, closing = _QUOTES.get(self.kind, ('"', '"'))
        if self.kind in CAPITALS and re.fullmatch(r"[a-z][a-z0-9_$#]*", name):
            name = name.upper()
        return opening + name.replace(closing, closing * 2) + closing

    def table(self, text: str) -> str:
        """A table's name, such as `sales.orders`, as SQL."""
        return ".".join(map(self.quoted, name_parts(text)))

    def folded(self, text: str) -> str:
        """The table that this name means in SQL, as `Orders` means `orders` in PostgreSQL."""
        if self.kind not in ("postgresql", *CAPITALS):
            return text
        return re.sub(
            _NAME, lambda part: part[0].lower() if part[0].isidentifier() else part[0], text
        )


def _switches(options: Mapping[str, Any], kind: str, shown: str) -> dict[str, Any]:
    given = {name: options[name] for name in _OWN_OPTIONS if name in options}
    for name, value in given.items():
        if not isinstance(value, bool):
            raise CheckError(f"{shown}: the option {name} is true or false")
    return {name: value for name, value in given.items() if kind in _OWN_OPTIONS[name]}


def name_parts(text: str) -> list[str]:
    """The schema and the table that a user means. A part with a dot in it stands in quotes.

    >>> name_parts('sales."2024.q1"')
    ['sales', '2024.q1']
    """
    if "\0" in text or not re.fullmatch(rf"(?:{_NAME})(?:\.(?:{_NAME}))*", text):
        raise CheckError(f"{text!r} is no name of a table, such as orders or sales.orders")
    return [
        part[1:-1].replace(part[-1] * 2, part[-1])
        if part[0] + part[-1] in ('""', "``", "[]")
        else part
        for part in re.findall(_NAME, text)
    ]
