"""What is told and remembered of a run and its tasks."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from rowmill.engine.execution import Summary


class Status(StrEnum):
    RUNNING = "running"
    OK = "ok"
    FAILED = "failed"
    STOPPED = "stopped"
    """By a signal."""
    RECOVERED = "recovered"
    """A task failed, and a handler made up for that."""
    SKIPPED = "skipped"
    """A task's triggers did not fire, or its condition did not hold."""
    FALSE = "false"
    """The condition of an `if` task did not hold."""
    OFF = "off"
    EARLIER = "done earlier"
    """A task of a resumed run had ended well in the run before."""
    REFUSED = "refused"
    """The job was running already."""
    DIED = "died"
    """The run's process is gone, and left no word."""


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class RowCount:
    step: str
    verb: str
    """One of read, rejected, written and passed."""
    rows: int
    path: str | None = None


def row_counts(summary: Summary) -> list[RowCount]:
    sections = {
        "read": summary.read,
        "rejected": summary.rejected,
        "written": summary.written,
        "passed": summary.trace,
    }
    return [
        RowCount(step, verb, rows, summary.paths.get(step) if verb in ("read", "written") else None)
        for verb, counts in sections.items()
        for step, rows in counts.items()
    ]


def without_turns(task: str) -> str:
    """
    >>> without_turns("each[a.csv]/load[2]")
    'each/load'
    """
    return re.sub(r"\[[^/]*\](?=/|$)", "", task)


@dataclass
class TaskRecord:
    name: str
    """Within another job it is `outer/inner`, and in a loop `name[3]`."""
    status: Status = Status.RUNNING
    started: datetime = field(default_factory=now)
    seconds: float | None = None
    tries: int = 0
    error: str | None = None
    counts: list[RowCount] = field(default_factory=list)
    path: tuple[str, ...] = ()
    """Its name with no turns of loops in it. The history does not keep this."""

    @property
    def is_in_loop(self) -> bool:
        return bool(self.path) and self.name != "/".join(self.path)


@dataclass
class RunRecord:
    name: str
    file: str
    environment: str | None
    params: dict[str, str | None]
    """As text, with no secrets."""
    key: str = ""
    """The same for runs of one file with the same environment and parameters."""
    status: Status = Status.RUNNING
    started: datetime = field(default_factory=now)
    seconds: float | None = None
    error: str | None = None
    resumes: int | None = None
    id: int | None = None
    tasks: list[TaskRecord] = field(default_factory=list)
