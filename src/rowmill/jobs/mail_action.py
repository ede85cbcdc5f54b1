"""The task that sends a mail."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from pydantic import Field

from rowmill.connectors.mail_addresses import Mailbox, Unsendable, mailboxes, sole
from rowmill.connectors.mail_attachments import Paths, attachments, each_path
from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, fill, task
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError, RunError, listed
from rowmill.model.handover import check_variable_name
from rowmill.model.options import Means, Names, Prose, each

_ENVELOPE = ("connection", "to", "cc", "bcc", "sender", "reply_to")


@task
class Mail(Task):
    """Send one mail, to all its recipients or to none.

    >>> report = tasks.Mail(
    ...     "smtp://localhost:2525", to="sales@example.org", subject="Totals", attach="out/*.csv"
    ... )
    """

    connection: Connects
    """The server: a connection of the project, `smtp://host:port` or `smtps://host:port`."""
    _: KW_ONLY
    to: Names = Field(default_factory=list)
    """The recipients, each as `address` or `Name <address>`, in a list or with commas between."""
    subject: str = ""
    """The subject. Line breaks in it become spaces."""
    body: Prose = ""
    """The plain text."""
    html: Annotated[str, Means("code")] = ""
    """The text as HTML. With a `body` too, the reader's program chooses between them."""
    attach: Paths = Field(default_factory=list)
    """Paths or globs, local or remote. By default each must find a file."""
    cc: Names = Field(default_factory=list)
    """Who gets a copy."""
    bcc: Names = Field(default_factory=list)
    """Who gets a copy that the others do not know of."""
    sender: str = ""
    """Who it is from. By default the connection's `sender`, or else its user."""
    reply_to: Names = Field(default_factory=list)
    """Where answers should go."""
    missing: Literal["fail", "ignore"] = "fail"
    """What becomes of an attachment that finds no file."""
    folders: bool = False
    """Whether an attachment may be a folder, which stands for the files in it."""
    must_succeed: bool = True
    """With false, a mail that cannot be sent is only a warning."""
    error_into: str | None = None
    """A variable for the reason then, or else null."""

    def validate(self) -> None:
        for name in self.sets():
            check_variable_name(name)

    def sets(self) -> list[str]:
        return [self.error_into] if self.error_into else []

    @classmethod
    def check_settled(cls, given: Mapping[str, Any], context: TaskContext) -> None:
        from rowmill.connectors.smtp_server import Server

        known = fill({name: given[name] for name in given if name in _ENVELOPE}, context)
        mail = cls.from_options({"connection": "smtp://localhost", **known})
        Server.of(mail.connection, context.run)
        for option in _ENVELOPE[1:]:
            mail._mailboxes(option)

    def check(self, context: TaskContext) -> None:
        from rowmill.connectors.smtp_server import Server

        Server.of(self.connection, context.run)
        if not self._mailboxes("to") + self._mailboxes("cc") + self._mailboxes("bcc"):
            raise CheckError("a mail needs a recipient; give `to`")
        self._mailboxes("reply_to")
        if len(self._mailboxes("sender")) > 1:
            raise CheckError("a mail has one sender")

    def run(self, context: TaskContext) -> None:
        refusal = None
        try:
            self._send(context)
        except (CheckError, RunError) as error:
            if self.must_succeed:
                raise
            context.say(f"warning: {(refusal := context.run.masked(error.cause))}")
        for name in self.sets():
            context.set(name, refusal)

    def _send(self, context: TaskContext) -> None:
        from rowmill.connectors.mail_message import Message
        from rowmill.connectors.smtp import Session
        from rowmill.connectors.smtp_server import Server

        self.check(context)
        server = Server.of(self.connection, context.run)
        session = Session(server, context.run)
        try:
            message = Message(
                sole(self._mailboxes("sender"), server.sender()),
                self._mailboxes("to"),
                self._mailboxes("cc"),
                self._mailboxes("bcc"),
                self._mailboxes("reply_to"),
                self.subject,
                self.body,
                self.html,
                attachments(
                    each_path(self.attach),
                    context.run,
                    required=self.missing == "fail",
                    folders=self.folders,
                ),
            )
            session.send(message)
        except Unsendable as error:
            raise RunError(error.cause) from None
        finally:
            session.close()
        context.say(f"sent to {listed(message.recipients, 5)}")

    def _mailboxes(self, option: str) -> list[Mailbox]:
        try:
            return [box for text in each(getattr(self, option)) for box in mailboxes(text)]
        except Unsendable as error:
            raise CheckError(f"{option}: {error.cause}") from None
