"""Row counts, and the limit on rejects."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import pyarrow as pa

from rowmill.model import batches
from rowmill.model.errors import RunError, counted
from rowmill.model.operations import Processor, Reach, Scope
from rowmill.model.origins import Origins
from rowmill.model.resolve import Placed
from rowmill.model.schema import ORIGIN, REASON


@dataclass
class Counts:
    """Rows, by the name of a step or of its output."""

    read: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    received: Counter[str] = field(default_factory=Counter)
    traced: Counter[str] = field(default_factory=Counter)
    watched: Counter[str] = field(default_factory=Counter)

    def by_verb(self) -> dict[str, Counter[str]]:
        return {
            "read": self.read,
            "rejected": self.rejected,
            "written": self.written,
            "passed": self.watched,
        }


class Count(Processor):
    scope = Scope.STREAM
    reach = Reach.ANY
    essential = True
    endless = True

    def __init__(self, counts: Counter[str], name: str) -> None:
        self.counts, self.name = counts, name
        counts[name] = 0

    def process(self, batch: pa.Table) -> pa.Table:
        self.counts[self.name] += len(batch)
        return batch


class Watch(Count):
    """Makes no step run that otherwise would not, and has no count where none does."""

    essential = False

    def __init__(self, counts: Counter[str], name: str) -> None:
        self.counts, self.name = counts, name

    def open(self) -> None:
        self.counts[self.name] = 0


class Rejects(Processor):
    """Counts a step's rejects against its limit, and spells out where each came from."""

    scope = Scope.STREAM
    reach = Reach.ANY
    essential = True
    endless = True

    def __init__(
        self, counts: Counts, step: Placed, origins: Origins, file: str, line: str
    ) -> None:
        self.counts, self.name, self.limit = counts, step.name, step.max_rejects
        self.origins, self.file, self.line = origins, file, line
        self.first = ""
        self.uses = [ORIGIN] if self.limit is None else [ORIGIN, REASON]
        """A reason is worded only for the error of a limit."""
        counts.rejected[self.name] = 0

    def process(self, batch: pa.Table) -> pa.Table:
        self.counts.rejected[self.name] += len(batch)
        if REASON in self.uses:
            self.note(self.first or describe_row(batch, 0, REASON, self.origins))
        files, lines = self.origins.split(batch[ORIGIN])
        return batches.put(batch, {self.file: files, self.line: lines})

    def note(self, first: str) -> None:
        """More rejects have been counted, of which this is the first."""
        self.first = self.first or first
        if isinstance(self.limit, int) and self.counts.rejected[self.name] > self.limit:
            raise RunError(f"more than {counted(self.limit, 'reject')}; the first: {self.first}")

    def finish(self) -> None:
        rejected = self.counts.rejected[self.name]
        total = self.counts.received.get(self.name, self.counts.read[self.name])
        if isinstance(self.limit, str) and rejected * 100 > Decimal(self.limit[:-1]) * total:
            raise RunError(
                f"{rejected:,} of {counted(total, 'row')} were rejected, which is over "
                f"{self.limit}; the first: {self.first}"
            )


def describe_row(batch: pa.Table, row: int, reason: str, origins: Origins) -> str:
    origin = batch[ORIGIN][row].as_py() if ORIGIN in batch.column_names else None
    cause: str = batch[reason][row].as_py()
    return cause if origin is None else f"{origins.describe(origin)}: {cause}"
