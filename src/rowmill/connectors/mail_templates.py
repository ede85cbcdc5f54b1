"""Options of a mail in which `{column}` stands for each row's value. A value stays a value."""

import glob
import html
import re
from collections.abc import Callable, Mapping

from rowmill.connectors.mail_addresses import Mailbox, Unsendable, mailboxes, names_and_addresses
from rowmill.model.options import COLUMN_PLACEHOLDER

Row = Mapping[str, str | None]

_UNFIT_FOR_A_NAME = re.compile(r"^\.*$|[/\\\x00-\x1f]")


def columns_in(template: str) -> list[str]:
    return [name for name in COLUMN_PLACEHOLDER.findall(template) if name]


def text(template: str, row: Row, escape: Callable[[str], str] = str) -> str:
    """A column that stands alone is the whole text, as it is, and null is then no text."""
    if alone := _alone(template):
        return row[alone] or ""
    return _among_text(template, row, escape)


def page(template: str, row: Row) -> str:
    return text(template, row, html.escape)


def addresses(template: str, row: Row) -> list[Mailbox]:
    """The list is taken apart first, so that no name in a column can add a recipient."""
    found = []
    for name, address in names_and_addresses(template):
        if name is None and _alone(address):
            found += mailboxes(text(address, row))
        else:
            found.append(Mailbox.of(text(name or "", row), text(address, row)))
    return found


def check_addresses(template: str) -> None:
    """Refuse those that are wrong whatever the row."""
    for _, address in names_and_addresses(template):
        if not columns_in(address):
            Mailbox.of("", text(address, {}))


def path(template: str, row: Row) -> str:
    """A glob in which only the template's own wildcards count."""
    if _alone(template):
        return glob.escape(text(template, row))

    def part_of_a_name(value: str) -> str:
        if _UNFIT_FOR_A_NAME.search(value):
            raise Unsendable(f"{value[:80]!r} cannot be in a file name")
        return glob.escape(value)

    return _among_text(template, row, part_of_a_name)


def _alone(template: str) -> str | None:
    found = COLUMN_PLACEHOLDER.fullmatch(template.strip())
    return found[1] if found else None


def _among_text(template: str, row: Row, escape: Callable[[str], str]) -> str:
    def filled(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        if (value := row[found[1]]) is None:
            raise Unsendable(f"column {found[1]} is null; give it a value with coalesce")
        return escape(value)

    return COLUMN_PLACEHOLDER.sub(filled, template)
