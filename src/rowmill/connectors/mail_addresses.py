"""Mail addresses, read strictly: what is not plainly one is refused rather than mended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rowmill.model.errors import RunError

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_MAILBOX = re.compile(
    rf"""
    (?: (?P<name> {_QUOTED}\s* | [^<>@]* | [^<>,;\s]*\s* ) <(?P<named>[^<>]*)>\s* (?=[,;]|\Z)
      | (?P<bare>[^,;]+)
    ) [,;\s]*
    """,
    re.VERBOSE | re.DOTALL,
)
_ATOM = r"[-\w!#$%&'*+/=?^`{|}~]+"
_LABEL = r"\w(?:[-\w]{0,61}\w)?"
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})*")
_LONGEST = 254


class Unsendable(RunError):
    """A fault of one mail. Others may still be sent."""


@dataclass(frozen=True)
class Mailbox:
    name: str
    address: str
    """With its domain in ASCII."""

    @classmethod
    def of(cls, name: str, address: str) -> "Mailbox":
        local, at, domain = address.strip().rpartition("@")
        spelt = local + at + _in_ascii(domain)
        if len(spelt) > _LONGEST or not _ADDRESS.fullmatch(spelt):
            raise Unsendable(f"{address.strip()[:80]!r} is not a mail address")
        return cls(name, spelt)


def mailboxes(text: str) -> list[Mailbox]:
    """Those of a list with commas or semicolons between them.

    >>> [each.name for each in mailboxes("ops@example.org; Sales, EU <eu@example.org>")]
    ['', 'Sales, EU']
    """
    return [Mailbox.of(name or "", address) for name, address in names_and_addresses(text)]


def sole(senders: list[Mailbox], default: Mailbox) -> Mailbox:
    if len(senders) > 1:
        raise Unsendable(f"a mail has one sender, not {len(senders)}")
    return senders[0] if senders else default


def names_and_addresses(text: str) -> Iterator[tuple[str | None, str]]:
    """The parts of such a list, unchecked. An address without brackets has None for a name."""
    for found in _MAILBOX.finditer(text.strip().lstrip(",; ")):
        if found["bare"]:
            yield None, found["bare"].strip()
        elif re.fullmatch(_QUOTED, name := found["name"].strip()):
            yield re.sub(r"\\(.)", r"\1", name[1:-1]), found["named"]
        else:
            yield name, found["named"]


def _in_ascii(domain: str) -> str:
    if domain.isascii():
        return domain
    import idna  # Python's own codec follows older rules, by which straße.de is strasse.de.

    try:
        return idna.encode(domain, uts46=True).decode()
    except idna.IDNAError:
        return ""
