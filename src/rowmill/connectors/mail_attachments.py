"""The files that go with a mail."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from rowmill.connectors import finding
from rowmill.connectors.mail_addresses import Unsendable
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.locations import shown
from rowmill.model.options import one_or_more

Paths = Annotated[list[Path | str] | Path | str, one_or_more(str)]

MOST_BYTES = 100_000_000
"""A mail is made in memory, at several times the size of its files. Few servers take a third."""


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


def each_path(option: Paths) -> list[str]:
    return [str(each) for each in (option if isinstance(option, list) else [option])]


def attachments(patterns: Iterable[str], run: RunContext) -> list[Attachment]:
    """The files of these paths and globs, each of which must find at least one."""
    files: list[Path] = []
    for pattern in filter(None, patterns):
        try:
            found = finding.find_files(pattern, run)
        except CheckError as error:
            raise Unsendable(error.cause) from None
        if not found:
            raise Unsendable(f"no file to attach matches {shown(pattern)}")
        files += [each for each in found if each not in files]
    if (size := sum(finding.file_size(each, run) for each in files)) > MOST_BYTES:
        raise Unsendable(f"the attachments have {size:,} bytes, and the limit is {MOST_BYTES:,}")
    return [Attachment(each.name, finding.file_bytes(each, run)) for each in files]
