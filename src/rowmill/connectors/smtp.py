"""Handing mails to an SMTP server."""

import base64
import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rowmill.connectors.mail_addresses import Unsendable
from rowmill.connectors.mail_message import Message
from rowmill.connectors.smtp_server import Server
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, listed

_CLOSING = 421
_NEEDS_LOGIN_OR_TLS = 530
_TOO_LARGE = 552
Reply = tuple[int, bytes]


class _Client(smtplib.SMTP):
    """A connection that another thread can cut at any stage."""

    _line: socket.socket | None = None
    """A second handle on the socket, since TLS takes over the first."""

    def __init__(self, server: Server) -> None:
        # Given no name for this machine, smtplib asks DNS for one, which can take many seconds.
        super().__init__(local_hostname="localhost", timeout=float(server.settings.timeout))
        self.server, self._host = server, server.host

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        *others, last = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        for family, *_, address in others:
            with suppress(OSError):
                return self._dial(family, address)
        return self._dial(last[0], last[-1])

    def _dial(self, family: int, address: tuple[object, ...]) -> socket.socket:
        self.close()
        self.sock = socket.socket(family)
        self._line = self.sock.dup()
        self.sock.settimeout(self.timeout)
        self.sock.connect(address)
        own = self.sock.getsockname()[0]  # The server sees this address anyway.
        self.local_hostname = f"[IPv6:{own}]" if family == socket.AF_INET6 else f"[{own}]"
        if self.server.tls:
            return self.server.trust().wrap_socket(self.sock, server_hostname=self.server.host)
        return self.sock

    def cut(self) -> None:
        if self._line:
            self._line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        super().close()
        if self._line:
            self._line.close()


class Session:
    """Connects for the first mail, and keeps the connection for those after it."""

    def __init__(self, server: Server, run: RunContext) -> None:
        self.server, self.run = server, run
        self.client = _Client(server)

    def send(self, message: Message, *, own_sender: bool = False) -> None:
        """Send it to all its recipients or to none.

        A refused sender is a fault of this mail alone only if each has its `own_sender`.
        """
        content = message.as_bytes()
        with self._talking():
            self._begin(message, len(content), own_sender)
            replies = {each: self._command(f"RCPT TO:<{each}>") for each in message.recipients}
            refused = [f"{to} ({self._said(r)})" for to, r in replies.items() if not _is_ok(r)]
            if refused:
                others = ", so the mail went to nobody" if len(replies) > len(refused) else ""
                raise self._abandoned(f"the server refused {listed(refused, 5)}{others}")
        with self._talking("; the mail may or may not have been sent"):
            try:
                reply = self.client.data(content)
            except smtplib.SMTPDataError as error:
                reply = _reply_of(error)
        if not _is_ok(reply):
            with self._talking():
                raise self._abandoned(
                    f"the server refused the mail ({self._said(self._of(reply))})"
                )

    def close(self) -> None:
        if self.client.sock:
            with suppress(OSError):
                self.client.sock.settimeout(0 if self.run.stopping.is_set() else 1)
                self.client.quit()
        self.client.close()

    def _begin(self, message: Message, size: int, own_sender: bool) -> None:
        reply = None
        if self.client.sock:
            # Servers hang up after so many mails or seconds. Nothing of this one has gone yet.
            with suppress(smtplib.SMTPServerDisconnected):
                reply = self._announce(message, size)
            self.run.stopping.check()
        if reply is None or reply[0] // 100 == 4:
            self._connect()
            reply = self._announce(message, size)
        if _is_ok(self._of(reply)):
            return
        if reply[0] == _TOO_LARGE:
            raise self._abandoned(f"the mail of {size:,} bytes is too large ({self._said(reply)})")
        refusal = f"refused the sender {message.sender.address} ({self._said(reply)})"
        if own_sender:
            raise self._abandoned(f"the server {refusal}")
        raise self._failure(f"{refusal}; give a `sender` that it accepts")

    def _announce(self, message: Message, size: int) -> Reply:
        wishes = [f"SIZE={size}"] if self.client.has_extn("size") else []
        if message.needs_utf8:
            if not self.client.has_extn("smtputf8"):
                raise Unsendable("the server takes only addresses that are ASCII before the @")
            wishes.append("SMTPUTF8")
        return self.client.docmd(" ".join([f"MAIL FROM:<{message.sender.address}>", *wishes]))

    def _connect(self) -> None:
        self.client.close()
        client = self.client = _Client(self.server)
        client.command_encoding = "utf-8"
        if not _is_ok(greeting := client.connect(self.server.host, self.server.port)):
            raise self._failure(f"gave no welcome ({self._said(greeting)})")
        client.ehlo_or_helo_if_needed()
        offered = client.has_extn("starttls")
        if self.server.wants_starttls(offered):
            if not offered:
                raise self._failure(f"does not offer STARTTLS, so {self._without_starttls()}")
            client.starttls(context=self.server.trust())
            client.ehlo_or_helo_if_needed()
        if self.server.user:
            self._log_in(self.server.user, self.server.password)

    def _without_starttls(self) -> str:
        if self.server.settings.starttls or self.server.settings.ca_file:
            return "nothing was sent"
        return "the password was not sent; use smtps://, or set starttls to false to send it openly"

    def _log_in(self, user: str, password: str) -> None:
        if not self.client.has_extn("auth"):
            raise self._failure(
                "offers no login on this connection; leave out the user, or use TLS"
            )
        try:
            if "PLAIN" in self.client.esmtp_features["auth"].upper().split():
                # smtplib takes only ASCII, and repeats a wrong password by each other mechanism.
                secret = base64.b64encode(f"\0{user}\0{password}".encode()).decode()
                self.run.secrets[secret] = "***"
                reply = self.client.docmd("AUTH PLAIN", secret)
            else:
                reply = self.client.login(user, password)
        except smtplib.SMTPAuthenticationError as error:
            reply = _reply_of(error)
        except UnicodeEncodeError:
            raise self._failure("offers only logins whose user and password are ASCII") from None
        if not _is_ok(reply):
            raise self._failure(f"refused the login of {user} ({self._said(reply)})")

    def _command(self, line: str) -> Reply:
        return self._of(self.client.docmd(line))

    def _of(self, reply: Reply) -> Reply:
        """The reply, unless it is one that every mail would get."""
        if reply[0] == _NEEDS_LOGIN_OR_TLS:
            fix = "give the connection a user and a password, or set starttls to true"
            raise self._failure(f"answered {self._said(reply)}; {fix}")
        if reply[0] == _CLOSING:
            raise self._failure(f"is not taking mail ({self._said(reply)})")
        return reply

    def _abandoned(self, cause: str) -> Unsendable:
        with suppress(smtplib.SMTPServerDisconnected):  # The next mail will connect again.
            self.client.rset()
        return Unsendable(cause)

    def _said(self, reply: Reply) -> str:
        text = " ".join(self.run.masked(reply[1].decode(errors="replace")).split())
        return f"{reply[0]} {text[:200]}" if reply[0] > 0 else "an answer that is not SMTP"

    def _failure(self, cause: str) -> RunError:
        return RunError(f"the mail server {self.server} {cause}")

    @contextmanager
    def _talking(self, outcome: str = "") -> Iterator[None]:
        try:
            with self.run.stopping.calling(lambda: self.client.cut()):
                yield
        except OSError as error:  # The errors of smtplib and ssl are among them.
            self.client.close()
            raise self._failure(self._explained(error) + outcome) from None
        except KeyboardInterrupt:
            self.client.close()
            raise

    def _explained(self, error: OSError) -> str:
        if isinstance(error, ssl.SSLCertVerificationError):
            fix = "if your own authority signed it, name that in the connection's ca_file"
            return f"has a certificate that is not trusted ({error.verify_message}); {fix}"
        if isinstance(error, ssl.SSLError):
            fix = "; for plain SMTP or STARTTLS write smtp://" if self.server.tls else ""
            return f"did not agree on TLS ({error.reason or error.strerror}){fix}"
        if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
            silent = not (self.server.tls or self.client.ehlo_resp)
            fix = "; if it expects TLS from the start, write smtps://" if silent else ""
            return f"did not answer within {float(self.server.settings.timeout):g} s{fix}"
        if isinstance(error, smtplib.SMTPServerDisconnected):
            return "closed the connection"
        if isinstance(error, smtplib.SMTPResponseException):
            return f"answered {self._said(_reply_of(error))}"
        if isinstance(error, smtplib.SMTPException):
            return f"cannot be used: {error}"
        return f"cannot be reached: {error.strerror or error}"


def _is_ok(reply: Reply) -> bool:
    return reply[0] // 100 == 2


def _reply_of(error: smtplib.SMTPResponseException) -> Reply:
    text = error.smtp_error
    return error.smtp_code, text if isinstance(text, bytes) else text.encode()
