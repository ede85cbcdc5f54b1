"""SMTP servers in the test process, and the mails that they get."""

import email
import email.policy
import ssl
import warnings
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from servers.processes import free_port


@dataclass
class Received:
    sender: str
    recipients: list[str]
    raw: bytes
    encrypted: bool
    greeting: str

    @property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def compatible(self):
        """As the older parser reads it, which decodes no parameter twice."""
        return email.message_from_bytes(self.raw)

    @property
    def attachments(self):
        parts = self.message.iter_attachments()
        return [(part.get_filename(), part.get_payload(decode=True)) for part in parts]

    def text(self, kind="plain"):
        return self.message.get_body([kind]).get_content().replace("\r\n", "\n")


class MailServer:
    """Refuses addresses that start with `nobody`. Set `answers[command]` to give other replies."""

    def __init__(self, scheme, login):
        self.port, self.login = free_port(), login
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        self.mails, self.logins, self.answers = [], [], {}

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == self.login, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if refusal := self._refusal("MAIL", server, address):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if refusal := self._refusal("RCPT", server, address):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if refusal := self._refusal("DATA", server):
            return refusal
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        sent = (envelope.mail_from, envelope.rcpt_tos, envelope.content)
        self.mails.append(Received(*sent, encrypted, session.host_name))
        return "250 OK"

    def _refusal(self, command, server, address=""):
        if address.startswith("nobody"):
            return "550 No such user"
        answer = self.answers.get(command)
        return answer(server) if callable(answer) else answer

    @property
    def recipients(self):
        return [mail.recipients for mail in self.mails]


@pytest.fixture(scope="session")
def mail_authority():
    return trustme.CA()


@pytest.fixture
def start_smtp(mail_authority, tmp_path):
    """Starts a server, with `tls` as "starttls" or "implicit". Its authority is in ca.pem."""
    mail_authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def start(tls=None, login=None, certified="127.0.0.1", **options):
        server = MailServer("smtps" if tls == "implicit" else "smtp", login)
        if tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            mail_authority.issue_cert(certified).configure_cert(context)
            options["ssl_context" if tls == "implicit" else "tls_context"] = context
        if login:
            options |= {"authenticator": server.authenticate, "auth_required": True}
            options.setdefault("auth_require_tls", tls == "starttls")
        controller = Controller(server, "127.0.0.1", server.port, server_hostname="test", **options)
        controller.start()
        running.callback(controller.stop)
        return server

    with ExitStack() as running, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Requiring AUTH while not requiring TLS")
        warnings.filterwarnings("ignore", "Session.login_data is deprecated")
        yield start


@pytest.fixture
def smtp(start_smtp):
    """A plain server that needs no login."""
    return start_smtp()
