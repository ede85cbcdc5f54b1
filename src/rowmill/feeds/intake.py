"""What a source hands the feed: batches, made of stretches of its inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import pyarrow as pa

from rowmill.feeds.decoding import LINE, Decoder
from rowmill.feeds.grouping import Grouping
from rowmill.feeds.ledger import UNREAD, Line, Outcome
from rowmill.feeds.store import StateFolder
from rowmill.model import batches
from rowmill.model.context import RunContext

_MOST_STRETCHES = 256


@dataclass(frozen=True)
class Stretch:
    """Consecutive records of one input."""

    shown: str
    """The input as rejects name it."""
    lines: Mapping[str, Line]
    """Its line in the ledger of each group that is to read these."""
    rows: pa.Table | None = None
    after: Mapping[str, int] | None = None
    """For each group, the position up to which it had read them in an earlier run."""
    position: int = UNREAD
    """Where the groups stand afterwards."""
    outcome: Outcome | None = None
    """Set if the input ends here."""
    note: str | None = None
    then: Callable[[], None] | None = None
    """Called once it is committed and delivered."""

    def __len__(self) -> int:
        return len(self.rows) if self.rows else 0


@dataclass(frozen=True)
class Batch:
    stretches: Sequence[Stretch]
    step: str | None = None
    """For rejects that are resubmitted: the step at which they enter, if not the source."""
    exits: Sequence[str] = ()
    """The outputs of that step that they had reached all the same."""


@dataclass(frozen=True)
class Reading:
    """What an intake works with."""

    run: RunContext
    step: str
    decoder: Decoder
    state: StateFolder
    grouping: Grouping
    served: Sequence[str]
    pool: Executor
    max_rejects: int | str | None
    once: bool
    outage: Callable[[str | None], None]
    """Hears why the source cannot be reached, and None when it can."""

    def readers(self, name: str) -> list[str]:
        """The groups of this process that read an input."""
        return [group for group in self.grouping.readers(name) if group in self.served]


class Intake(ABC):
    @property
    @abstractmethod
    def is_expecting(self) -> bool:
        """Whether input that was there at the start is still to be read."""

    def backlog(self) -> Mapping[str, int]:
        """How many files or messages are known to wait for each group."""
        return {}

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """What is ready now. All that earlier calls gave has been committed."""

    def needs(self, line: Line) -> bool:
        """Whether the line of an input that is done with must stay in the ledger."""
        return line.outcome != Outcome.RESUBMITTED

    def close(self) -> None:  # noqa: B027
        pass


def in_batches(stretches: Iterable[Stretch], most_rows: int) -> Iterator[Batch]:
    """Small stretches share a batch, and a large one is cut up."""
    together: list[Stretch] = []
    rows = 0
    for stretch in stretches:
        for piece in _cut(stretch, most_rows):
            if rows + len(piece) > most_rows or len(together) == _MOST_STRETCHES:
                yield from [Batch(together)] if together else []
                together, rows = [], 0
            together.append(piece)
            rows += len(piece)
    if together:
        yield Batch(together)


def _cut(stretch: Stretch, most_rows: int) -> Iterator[Stretch]:
    """The rows that one record has become stay together."""
    rows = stretch.rows
    while rows and len(rows) > most_rows:
        lines = batches.numbers(rows[LINE])
        last = int(lines[most_rows - 1])
        if (end := int(lines.searchsorted(last, "right"))) == len(rows):
            break
        yield replace(stretch, rows=rows.slice(0, end), position=last, outcome=None, then=None)
        rows = rows.slice(end)
    yield replace(stretch, rows=rows)
