"""Files by name or glob, here or on a server, for the tasks of jobs."""

from pathlib import Path

from rowmill.connectors.file_source import matching
from rowmill.model.context import RunContext
from rowmill.model.errors import Absent
from rowmill.model.locations import location


def find_files(pattern: Path | str, run: RunContext) -> list[Path]:
    """The file of this name, or else those that match it as a glob, in name order. Maybe none."""
    try:
        return [file.path for file in matching(location(pattern))]
    except Absent:
        return []


def file_bytes(path: Path | str, run: RunContext) -> bytes:
    """A file as it is stored: a `.gz` stays packed."""
    return location(path).read_bytes()
