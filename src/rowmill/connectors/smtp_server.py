"""What a connection says about a mail server."""

import ipaddress
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from rowmill.connectors.mail_addresses import Mailbox, Unsendable, mailboxes
from rowmill.model import options
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.locations import location
from rowmill.model.options import Duration, Options
from rowmill.model.project import Connection

_PORTS = {"smtp": 25, "smtps": 465}
_NOBODY = Mailbox("", "rowmill@localhost")


class Settings(Options):
    """A connection's `options`, which may also follow a `?` in its URL."""

    starttls: bool | None = None
    ca_file: Path | None = None
    sender: str | None = None
    timeout: Duration = 60.0


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: bool
    user: str | None
    password: str = field(repr=False)
    settings: Settings

    @classmethod
    def of(cls, given: Connection | str, run: RunContext) -> "Server":
        connection = run.connection(given)
        try:
            url = urlsplit(connection.url)
            host, port = url.hostname or "", _PORTS[url.scheme] if url.port is None else url.port
            if url.scheme not in _PORTS or not host.encode("idna") or url.path.strip("/"):
                raise ValueError
        except (KeyError, ValueError):
            raise CheckError(
                "a mail server's URL is smtp://HOST:PORT or smtps://HOST:PORT"
            ) from None
        # In a URL's query a + would be a space, but addresses and paths have more use for a +.
        query = dict(parse_qsl(url.query.replace("+", "%2B"), keep_blank_values=True))
        settings = _settings(query | connection.options)
        if "ca_file" in connection.options and settings.ca_file:
            in_project = run.project.folder / location(settings.ca_file)
            settings = settings.model_copy(update={"ca_file": in_project})
        user = connection.user or unquote(url.username or "") or None
        secret = connection.password
        password = secret.get_secret_value() if secret else unquote(url.password or "")
        server = cls(host, port, url.scheme == "smtps", user, password, settings)
        server._check()
        return server

    def _check(self) -> None:
        if bool(self.user) != bool(self.password):
            lacking = "password" if self.user else "user"
            raise CheckError(f"the login for the mail server {self} has no {lacking}")
        if self.tls and self.settings.starttls:
            raise CheckError("smtps:// is encrypted from the start; for STARTTLS write smtp://")
        if float(self.settings.timeout) <= 0:
            raise CheckError("the connection's timeout must be more than 0")
        if self.settings.ca_file:
            if self.settings.starttls is False and not self.tls:
                raise CheckError("ca_file has no use while starttls is false")
            self.trust()
        self.sender()

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def sender(self) -> Mailbox:
        """Who a mail is from if it does not say."""
        try:
            (only,) = mailboxes(self.settings.sender or self.user or "")
        except (Unsendable, ValueError):
            if self.settings.sender:
                raise CheckError(f"sender: {self.settings.sender!r} is not one address") from None
            return _NOBODY
        return only

    def wants_starttls(self, offered: bool) -> bool:
        """Unless the user has chosen, a login or a CA file asks for it."""
        if self.tls:
            return False
        if self.settings.starttls is not None:
            return self.settings.starttls
        return bool(self.settings.ca_file or (self.user and (offered or not self.is_local())))

    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def trust(self) -> ssl.SSLContext:
        file = self.settings.ca_file and location(self.settings.ca_file)
        try:
            return ssl.create_default_context(cafile=file)
        except ssl.SSLError:
            raise CheckError(f"the ca_file {file} holds no certificate in PEM form") from None
        except OSError as error:
            raise CheckError(f"cannot read the ca_file {file}: {error.strerror}") from None


def _settings(given: dict[str, object]) -> Settings:
    try:
        settings = options.validate(Settings, given)
    except CheckError as error:
        raise CheckError(f"in the mail connection, {error.cause}") from None
    assert isinstance(settings, Settings)
    return settings
