"""The files that go with a mail."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from rowmill.connectors import finding
from rowmill.connectors.mail_addresses import Unsendable
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.locations import location, shown
from rowmill.model.options import Means, one_or_more

Paths = Annotated[list[Path | str] | Path | str, one_or_more(str), Means("path")]

MOST_BYTES = 100_000_000
"""A mail is made in memory, at several times the size of its files. Few servers take a third."""


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


def each_path(option: Paths) -> list[str]:
    return [str(each) for each in (option if isinstance(option, list) else [option])]


def attachments(
    patterns: Iterable[str], run: RunContext, *, required: bool = True, folders: bool = False
) -> list[Attachment]:
    """The files of these paths and globs. Each must find at least one, if it is `required`."""
    files: list[Path] = []
    for pattern in filter(None, patterns):
        try:
            is_folder = folders and finding.folder_at(location(pattern), run)
            found = finding.find_files(location(pattern) / "*" if is_folder else pattern, run)
        except CheckError as error:
            raise Unsendable(error.cause) from None
        if required and not (found or is_folder):
            raise Unsendable(f"no file to attach matches {shown(pattern)}")
        files += [each for each in found if each not in files]
    if (size := sum(finding.file_size(each, run) for each in files)) > MOST_BYTES:
        raise Unsendable(f"the attachments have {size:,} bytes, and the limit is {MOST_BYTES:,}")
    return [Attachment(each.name, finding.file_bytes(each, run)) for each in files]
