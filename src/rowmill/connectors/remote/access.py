"""From a URL to its server: which connection covers it, and so how to log in."""

import re
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from rowmill.model import options, templates
from rowmill.model.connections import HIDDEN_PASSWORD
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.extras import library
from rowmill.model.locations import is_remote, location, shown
from rowmill.model.options import Duration, Options

if TYPE_CHECKING:
    from rowmill.connectors.remote.server import Server

_AUTHORITY = re.compile(
    r"(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?(?P<host>\[[\w:.%]+\]|[\w.-]+)(?::(?P<port>\d+))?"
)
_opening = threading.Lock()


class Settings(Options):
    """The `options` of a connection to a file server."""

    timeout: Duration = 30.0
    """How long the server may stay silent."""


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    """A server's name, or a bucket's. In a connection it may be empty, which stands for any."""
    port: int | None
    user: str | None
    password: str | None = field(repr=False)
    names: tuple[str, ...]

    @classmethod
    def of(cls, path: Path) -> "Address":
        scheme, authority, *names = (*path.parts, "") if len(path.parts) == 1 else path.parts
        scheme = scheme.lower().removesuffix(":")
        if not authority:
            return cls(scheme, "", None, None, None, ())
        found = _AUTHORITY.fullmatch(authority)
        if not found or int(found["port"] or 0) > 65535:
            raise CheckError(
                f"{shown(path)} is not a valid address; in a password, write / as %2F"
                if "@" in str(path)
                else f"{shown(path)} is not a valid address: {authority!r} names no "
                + ("bucket" if scheme == "s3" else "server; only a port follows a colon")
            )
        user, password = (found[name] and unquote(found[name]) for name in ("user", "password"))
        host = found["host"] if scheme == "s3" else found["host"].lower().strip("[]")
        port = int(found["port"]) if found["port"] else None
        return cls(scheme, host, port, user or None, password, tuple(names))

    def covers(self, other: "Address") -> bool:
        return (
            self.scheme == other.scheme
            and (not self.host or (self.host, self.port or 22) == (other.host, other.port or 22))
            and (self.user is None or other.user in (None, self.user))
            and self.names == other.names[: len(self.names)]
        )


@dataclass(frozen=True)
class Login:
    """All that is needed to reach one server."""

    address: Address
    user: str | None
    password: str | None = field(repr=False)
    connection: str | None
    """The name of the project's connection, if one covers the path."""
    options: dict[str, object] = field(repr=False)
    run: RunContext = field(repr=False)

    def settings(self, kind: type[S]) -> S:
        try:
            found = options.validate(kind, self.options)
        except CheckError as error:
            where = self.run.project.connections[self.connection or ""].where
            raise CheckError(f"in the connection at {where}: {error.cause}") from None
        assert isinstance(found, kind)
        return found

    def file(self, path: str) -> Path:
        """A file that the connection names, which is relative to the project."""
        return self.run.project.folder / location(path)


def server_of(path: Path, run: RunContext) -> "Server":
    """The server of a path. A run keeps one session with it, and closes that at its end."""
    address = Address.of(path)
    if not address.host:
        raise CheckError(f"{path} names no {'bucket' if address.scheme == 's3' else 'server'}")
    if address.password:
        for form in (address.password, path.parts[1].partition(":")[2].rpartition("@")[0]):
            run.secrets.setdefault(form, HIDDEN_PASSWORD)
    with _opening:
        name = _covering(address, run)
        key = "server", name, path.parts[0].lower(), path.parts[1]
        return run.memo.get(key, lambda: _open(_login(address, name, run)))


def _covering(address: Address, run: RunContext) -> str | None:
    """The connection with the longest url that the address starts with."""
    fits = {
        name: (bool(prefix.host), len(prefix.names), prefix.user == address.user)
        for name, prefix in run.memo.get("file connections", lambda: _prefixes(run)).items()
        if prefix.covers(address)
    }
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise CheckError(
            f"the connections {best[0]} and {best[1]} have the same url; "
            "make one longer, or put the user in the path"
        )
    return best[0] if best else None


def _prefixes(run: RunContext) -> dict[str, Address]:
    found = {}
    for name, definition in run.project.connections.items():
        given = {key: definition.options.get(key) for key in ("url", "user")}
        url, user = (_filled(given[key], run) for key in given)
        if url and is_remote(url):
            prefix = Address.of(location(url))
            found[name] = replace(prefix, user=user or prefix.user)
    return found


def _filled(text: object, run: RunContext) -> str | None:
    """An unset variable fails only the runs that use its connection, and then by its name."""
    if text is None:
        return None
    without_password = re.sub(r"(?<=\w):\$\{[^}]*\}@", "@", str(text))
    try:
        return str(templates.fill(without_password, run.project.params, {}))
    except RowmillError:
        return None


def _login(address: Address, name: str | None, run: RunContext) -> Login:
    if name is None:
        return Login(address, address.user, address.password, None, {}, run)
    connection = run.connection(name)
    own = Address.of(location(connection.url))
    password = connection.password.get_secret_value() if connection.password else own.password
    user = address.user or connection.user or own.user
    return Login(address, user, address.password or password, name, connection.options, run)


def _open(login: Login) -> "Server":
    server: Server
    if login.address.scheme == "s3":
        library("s3fs", "s3")
        from rowmill.connectors.remote.s3 import S3Server

        server = S3Server(login)
    else:
        library("fsspec", "sftp")
        library("asyncssh", "sftp")
        from rowmill.connectors.remote.sftp import SftpServer

        server = SftpServer(login)
    login.run.closing.callback(server.close)
    return server
