"""How far a group has read each input, and what became of its records."""

import os
from dataclasses import dataclass, field, fields
from enum import StrEnum

from rowmill.feeds.store import Store
from rowmill.model.memory import clock

UNREAD = -1

_LONGEST_NAME = 200


def tagged(name: str, tag: object) -> str:
    """Another name that the same globs are likely to match, and that a file may have.

    >>> tagged("calls.csv.gz", 2)
    'calls.2.csv.gz'
    """
    stem, dot, ending = name.partition(".")
    while stem and len(os.fsencode(stem + ending)) > _LONGEST_NAME:
        stem = stem[:-1]
    return f"{stem}.{tag}{dot}{ending}"


class Outcome(StrEnum):
    READ = "read"
    DUPLICATE = "duplicate"
    FAILED = "failed"
    RESUBMITTED = "resubmitted"


@dataclass
class Line:
    """One arrival of a file, or a partition, in one group."""

    name: str
    take: int = 1
    """Counts the arrivals of this name."""
    edition: int = 1
    """Counts those of them from which records were read."""
    size: int | None = None
    modified: int | None = None
    changed: int | None = None
    """When the file came to have this name, among other things: its `ctime`."""
    inode: str | None = None
    sample: str = ""
    """A digest of how the file starts."""
    arrived: int = field(default_factory=clock)
    position: int = UNREAD
    """The last line or offset that is done."""
    outcome: str | None = None
    """None while there is more to read."""
    note: str | None = None
    read: int = 0
    passed: int = 0
    filtered: int = 0
    rejected: int = 0
    profiles: str | None = None
    """The versions that its batches saw, as JSON."""

    @property
    def label(self) -> str:
        """Tells it from the ledger's other lines, as `{input}`."""
        return self.name if self.edition == 1 else tagged(self.name, self.edition)

    @property
    def identity(self) -> str:
        """For event ids, which must also differ from those of lines that have been forgotten."""
        return f"{self.label}\n{self.size}\n{self.sample}"

    def following(self) -> "Line":
        return Line(self.name, self.take + 1, self.edition + (self.position > UNREAD))

    def save(self, store: Store) -> None:
        store.put("ledger", vars(self))


COLUMNS = ", ".join(each.name for each in fields(Line))


def lines(store: Store, condition: str = "true", *values: object) -> list[Line]:
    query = f"SELECT {COLUMNS} FROM ledger WHERE {condition} ORDER BY arrived, take"
    return [Line(*row) for row in store.rows(query, *values)]


def latest(store: Store, name: str) -> Line | None:
    query = f"SELECT {COLUMNS} FROM ledger WHERE name = ? ORDER BY take DESC LIMIT 1"
    return next((Line(*row) for row in store.rows(query, name)), None)
