"""A mail for each row."""

from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

import pyarrow as pa
from pydantic import Field

from rowmill.connectors import mail_templates as templates
from rowmill.connectors.mail_addresses import Mailbox, Unsendable, sole
from rowmill.connectors.mail_attachments import Paths, attachments, each_path
from rowmill.connectors.mail_templates import Row
from rowmill.model import batches, conversion, schema, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError, counted
from rowmill.model.operations import Processor, Scope, Writer
from rowmill.model.options import NAMES_COLUMNS, Means, Names, each
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import REJECTS, Ports, Sink, step, write_with

_ADDRESSES = ("to", "cc", "bcc", "reply_to", "sender")
_Text = Annotated[str, NAMES_COLUMNS]
_Texts = Annotated[Names, NAMES_COLUMNS]


@step
class SendMail(Sink):
    """Send a mail for each row, one at a time and in order, and pass on the rows that were sent.

    In every option `{column}` stands for the row's value, and `{{` for a brace. A row is rejected
    if its mail has an invalid address, lacks an attachment or is refused by the server.

    >>> due = Rows(name=["Accounts"], email=["accounts@example.org"], amount=[120])
    >>> remind = SendMail(
    ...     "smtp://localhost:2525", to="{name} <{email}>", subject="{amount} EUR are due"
    ... )
    >>> _ = check(due >> remind)
    """

    repeatable: ClassVar[bool] = False

    connection: Connects
    """The server: a connection of the project, `smtp://host:port` or `smtps://host:port`."""
    _: KW_ONLY
    to: _Texts = Field(default_factory=list)
    """The recipients, such as `{email}` or `{name} <{email}>`."""
    subject: _Text = ""
    """The subject. Line breaks in it become spaces."""
    body: Annotated[_Text, Means("multiline")] = ""
    """The plain text."""
    html: Annotated[_Text, Means("code")] = ""
    """The text as HTML. Values are escaped, unless one column is all of it."""
    attach: Annotated[Paths, NAMES_COLUMNS] = Field(default_factory=list)
    """Paths or globs, such as `invoices/{id}.pdf`. Each must find a file."""
    cc: _Texts = Field(default_factory=list)
    """Who gets a copy."""
    bcc: _Texts = Field(default_factory=list)
    """Who gets a copy that the others do not know of."""
    sender: _Text = ""
    """Who it is from. By default the connection's `sender`, or else its user."""
    reply_to: _Texts = Field(default_factory=list)
    """Where answers should go."""

    def validate(self) -> None:
        if not (self.to or self.cc or self.bcc):
            raise CheckError("a mail needs a recipient; give `to`")

    def query(self, rows: Query) -> Ports:
        context = rows.context
        self._check_addresses(rows)
        texts = {name: context.hidden("text") for name in self._columns(rows)}
        mailer = _Mailer(self, texts, context)
        if not context.writes:
            return rows
        context.run.paths[context.owner.name] = str(mailer.server)
        # A mail cannot be taken back, so none goes until every row has come through unharmed.
        rows = rows.gather("FROM input_1")
        rows = rows.compute({texts[name]: _as_text(rows, name) for name in texts})
        rows = rows.apply(mailer, texts.values(), {REASON: TEXT}).reject()
        self.write(rows)
        return rows

    def write(self, rows: Query) -> None:
        write_with(_Sent(), rows, [])

    def _columns(self, rows: Query) -> list[str]:
        given = [self.subject, self.body, self.html, *each_path(self.attach)]
        given += [text for option in _ADDRESSES for text in each(getattr(self, option))]
        names = [name for text in given for name in templates.columns_in(text)]
        for name in names:
            try:
                rows.column(name)
            except CheckError as error:
                fix = "" if "did you mean" in error.cause else "; for a plain brace write {{"
                raise CheckError(error.cause + fix) from None
        return list(dict.fromkeys(names))

    def _check_addresses(self, rows: Query) -> None:
        for option in _ADDRESSES:
            for text in each(getattr(self, option)):
                try:
                    templates.check_addresses(text)
                except Unsendable as error:
                    meant = schema.find(text, rows.columns)
                    fix = f"; for a column write {{{meant}}}" if meant else ""
                    raise CheckError(f"{option}: {error.cause}{fix}") from None


def _as_text(rows: Query, name: str) -> str:
    column = rows.column(name)
    return conversion.to_text(sql.name(column), rows.types[column])


class _Mailer(Processor):
    scope = Scope.STREAM
    essential = True

    def __init__(self, step: SendMail, texts: dict[str, str], context: StepContext) -> None:
        from rowmill.connectors.smtp import Session
        from rowmill.connectors.smtp_server import Server

        self.step, self.texts, self.run, self.name = step, texts, context.run, context.owner.name
        self.server = Server.of(step.connection, self.run)
        self.session = Session(self.server, self.run)
        limit = context.max_rejects if REJECTS in context.ports_read else 0
        self.spare = limit if isinstance(limit, int) else float("inf")
        """How many more rows may be rejected before the run is sure to fail."""
        self.sent = 0
        self.finished = False

    def process(self, batch: pa.Table) -> pa.Table:
        reasons: list[str | None] = []
        while len(reasons) < len(batch) and self.spare >= 0:
            row = {name: batch[text][len(reasons)].as_py() for name, text in self.texts.items()}
            try:
                self._send(row)
                reasons.append(None)
                self.sent += 1
            except Unsendable as error:
                reasons.append(self.run.masked(error.cause))
                self.spare -= 1
        return batches.put(batch.slice(0, len(reasons)), {REASON: batches.texts(reasons)})

    def _send(self, row: Row) -> None:
        from rowmill.connectors.mail_message import Message

        def addresses(option: Names) -> list[Mailbox]:
            return [box for text in each(option) for box in templates.addresses(text, row)]

        step = self.step
        message = Message(
            sole(addresses(step.sender), self.server.sender()),
            addresses(step.to),
            addresses(step.cc),
            addresses(step.bcc),
            addresses(step.reply_to),
            templates.text(step.subject, row),
            templates.text(step.body, row),
            templates.page(step.html, row),
            attachments((templates.path(text, row) for text in each_path(step.attach)), self.run),
        )
        self.session.send(message, own_sender=bool(templates.columns_in(step.sender)))

    def finish(self) -> None:
        self.finished = True

    def close(self) -> None:
        self.session.close()
        if self.sent and not self.finished:
            self.run.say(self.name, f"stopped after sending {counted(self.sent, 'mail')}")


class _Sent(Writer):
    """Has the mails counted as rows written."""

    def write(self, rendered: object) -> None:
        pass
