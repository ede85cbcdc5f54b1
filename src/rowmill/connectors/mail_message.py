"""One mail as the bytes that are sent.

Headers are encoded here and then left alone, because the email package takes text that looks like
an encoded word for one, and can lose the quotes of a name as it folds a line.
"""

import mimetypes
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email import policy, utils
from email.header import Header
from email.message import MIMEPart
from urllib.parse import quote

from rowmill.connectors.mail_addresses import Mailbox, Unsendable
from rowmill.connectors.mail_attachments import Attachment

_POLICY = policy.SMTPUTF8.clone(refold_source="none")
_WORDS = re.compile(r"(?!.*=\?)[!-~]{1,60}(?: [!-~]{1,60})*")
"""Text that a header can hold as it is."""
_LINE_BREAKS = re.compile(r"\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")
_ANY_BYTES = "application/octet-stream"


@dataclass(frozen=True)
class Message:
    sender: Mailbox
    to: Sequence[Mailbox]
    cc: Sequence[Mailbox]
    bcc: Sequence[Mailbox]
    reply_to: Sequence[Mailbox]
    subject: str
    body: str
    html: str
    attachments: Sequence[Attachment]

    def __post_init__(self) -> None:
        if not self.recipients:
            raise Unsendable("the mail has no recipient")

    @property
    def recipients(self) -> list[str]:
        return list(dict.fromkeys(each.address for each in (*self.to, *self.cc, *self.bcc)))

    @property
    def needs_utf8(self) -> bool:
        everyone = (self.sender, *self.to, *self.cc, *self.bcc, *self.reply_to)
        return not all(each.address.isascii() for each in everyone)

    def as_bytes(self) -> bytes:
        mail = MIMEPart(_POLICY)
        self._add_text(mail)
        if self.attachments:
            mail.make_mixed()
        for each in self.attachments:
            mail.attach(_attached(each))
        for name, value in self._headers().items():
            if value:
                mail.set_raw(name, value)
        return mail.as_bytes()

    def _add_text(self, mail: MIMEPart) -> None:
        body, html, encoding = _sound(self.body), _sound(self.html), "quoted-printable"
        if html and not body:
            mail.set_content(html, "html", cte=encoding)
            return
        mail.set_content(body, cte=encoding)
        if html:
            mail.add_alternative(html, "html", cte=encoding)

    def _headers(self) -> dict[str, str]:
        return {
            "MIME-Version": "1.0",
            "From": _listed([self.sender]),
            "To": _listed(self.to),
            "Cc": _listed(self.cc),
            "Reply-To": _listed(self.reply_to),
            "Subject": _encoded(_one_line(self.subject), "Subject"),
            # Neither tells the machine's name, its zone or a process id.
            "Date": utils.format_datetime(datetime.now(UTC)),
            "Message-ID": f"<{uuid.uuid4().hex}@{self.sender.address.rpartition('@')[2]}>",
        }


def _sound(text: str) -> str:
    """An error's message may quote a file name that is not Unicode, and must still be mailed."""
    return text.encode(errors="backslashreplace").decode()


def _one_line(text: str) -> str:
    return " ".join(filter(None, _LINE_BREAKS.split(_sound(text))))


def _encoded(text: str, header: str) -> str:
    charset = "us-ascii" if _WORDS.fullmatch(text) else "utf-8"
    return text and Header(text, charset, 76, header).encode(splitchars=" ")


def _listed(mailboxes: Sequence[Mailbox]) -> str:
    return ",\n ".join(map(_mailbox, mailboxes))


def _mailbox(mailbox: Mailbox) -> str:
    if not (name := _one_line(mailbox.name)):
        return mailbox.address
    if _WORDS.fullmatch(name) and len(name) < 200:
        return f'"{utils.quote(name)}" <{mailbox.address}>'
    return f"{Header(name, 'utf-8', 76, 'Reply-To').encode()}\n <{mailbox.address}>"


def _attached(file: Attachment) -> MIMEPart:
    kind, packing = mimetypes.guess_type(f"./{file.name}")
    if not kind or packing or kind.startswith(("message/", "multipart/")):
        kind = _ANY_BYTES  # A part that is itself a mail may not be in base64.
    part = MIMEPart(_POLICY)
    part.set_content(file.content, *kind.split("/"), cte="base64")
    if _WORDS.fullmatch(file.name):
        name = f'filename="{utils.quote(file.name)}"'
    else:
        name = f"filename*=utf-8''{quote(file.name, safe='', errors='replace')}"
    part.set_raw("Content-Disposition", f"attachment;\n {name}")
    return part
