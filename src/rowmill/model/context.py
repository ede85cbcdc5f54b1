"""What the steps of one run share."""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, get_args

from rowmill.model.connections import connection_of
from rowmill.model.handover import Handover, Kept
from rowmill.model.origins import Origins
from rowmill.model.project import Connection, Level, Project
from rowmill.model.state import State
from rowmill.model.stopping import Stop

T = TypeVar("T")

BATCH_ROWS = 65_536
LEVELS: tuple[str, ...] = get_args(Level)
SHORTEST_SECRET = 4
"""Masking a value such as "1" would garble every message, and hide nothing."""


class Reporter:
    """Hears how a run is going. This one prints what steps say, and nothing else."""

    watches = False
    """Whether `counting` is to have the rows that pass each output."""

    def say(self, step: str, message: str) -> None:
        print(f"{step}: {message}" if step else message, file=sys.stderr)

    def log(self, level: str, subject: str, message: str) -> None:
        """A feed tells of its work, at one of the LEVELS."""
        if level in ("warning", "error"):
            self.say(subject, message)

    def begin(self, name: str, run: int | None) -> None:
        """A flow or a job has started, as this run of the history."""

    def task(self, task: str, event: str, message: str, **facts: object) -> None:
        """A task of a job has started or ended, or something else has happened to it."""

    def within(self, task: str) -> "Reporter":
        """The reporter for the steps of one task."""
        return _Within(self, task)

    def progress(self, step: str, rows: int, share: float | None) -> None:
        """A source has given this many rows, which is that share of it, if known."""

    def counting(self, counts: Mapping[str, Counter[str]]) -> None:
        """A flow starts, or starts again. These grow as it runs: rows by verb, then by step."""

    def conceal(self, secrets: Mapping[str, str]) -> None:
        """What `mask` must hide in text that is not a message. It grows as the run goes on."""


@dataclass
class _Within(Reporter):
    outer: Reporter
    name: str

    def say(self, step: str, message: str) -> None:
        self.outer.say(f"{self.name}/{step}" if step else self.name, message)

    def progress(self, step: str, rows: int, share: float | None) -> None:
        self.outer.progress(f"{self.name}/{step}", rows, share)


class Notes(Reporter):
    """Keeps what steps say, and prints nothing."""

    def __init__(self) -> None:
        self.said: list[str] = []

    def say(self, step: str, message: str) -> None:
        self.said.append(message)


class Memo:
    """Objects that are made once and shared, by key."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def found(self, key: Hashable) -> Any:
        return self._made.get(key)


class Machines(Protocol):
    """A cluster, as far as steps know it."""

    def share_of(self, size: int, least: int) -> int:
        """How many of so many bytes one task should take."""

    def spread(self, stop: Stop, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """As `map`. A RowmillError of the earliest item is raised."""


@dataclass
class RunContext:
    project: Project = field(default_factory=Project)
    reporter: Reporter = field(default_factory=Reporter)
    batch_rows: int = BATCH_ROWS
    secrets: dict[str, str] = field(default_factory=dict)
    """Each value from the environment, and what messages show in its place."""
    paths: dict[str, str] = field(default_factory=dict)
    """What each step reads or writes, for the summary."""
    chosen: dict[str, list[Any]] = field(default_factory=dict)
    """The files that each source has found, as they were then."""
    origins: Origins = field(default_factory=Origins)
    memo: Memo = field(default_factory=Memo)
    """Outlives a fresh start, so that a file's types are guessed once."""
    stopping: Stop = field(default_factory=Stop)
    """Set when the run has failed or is cancelled. Slow work heeds this one."""
    cancel: Stop = field(default_factory=Stop)
    """Set from outside, by a time-out or a signal. Unlike `stopping`, a fresh start keeps it."""
    file: Path | None = None
    """The flow or job that was started."""
    name: str = ""
    """Its name."""
    listed_as: str | None = None
    """The name by which it was started, if it is one of the project's feeds."""
    values: Mapping[str, object] = field(default_factory=dict)
    """The parameters of the running flow, or the variables of the running task."""
    handover: Handover = field(default_factory=Handover)
    closing: ExitStack = field(default_factory=ExitStack)
    """What must be let go of when the run ends, however it ends."""
    outage: Callable[[str | None], None] | None = None
    """If set, a server that is down is waited for. This hears why, and None once it is back."""
    held: dict[str, Any] | None = None
    """The transactions that a running job has begun, by name. None in a check or a preview."""
    cluster: Machines | None = None
    """Where its flows run, if not on this machine."""
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    @property
    def batch_bytes(self) -> int:
        return self.batch_rows * 128

    @property
    def state(self) -> State:
        return State(self.project, self.file)

    def for_task(self, name: str, tables: Mapping[str, Kept]) -> "RunContext":
        """The context for one task of the job that this is the context of."""
        return RunContext(
            self.project,
            self.reporter.within(name),
            self.batch_rows,
            self.secrets,
            file=self.file,
            name=f"{self.name}/{name}",
            handover=Handover(earlier=tables),
            held=self.held,
            cluster=self.cluster,
        )

    def connection(
        self, given: Connection | str, own: Mapping[str, object] | None = None
    ) -> Connection:
        """What a `Connects` option stands for, given the flow's or the job's `own` values."""
        return connection_of(given, self.project, self.secrets, {**self.values, **(own or {})})

    def say(self, step: str, message: str) -> None:
        self.reporter.say(step, self.masked(message))

    def log(self, level: str, subject: str, message: str) -> None:
        self.reporter.log(level, subject, self.masked(message))

    def masked(self, text: str) -> str:
        return mask(text, self.secrets)

    def scratch(self) -> Path:
        """A folder for what outgrows memory, removed at the end."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="rowmill-")
        return Path(self._scratch.name)

    def close(self) -> None:
        with self._scratch or nullcontext():
            self.closing.close()


def mask(text: str, secrets: Mapping[str, str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            for form in (secret, secret.replace("'", "''"), repr(secret)[1:-1]):
                text = text.replace(form, secrets[secret])
                for end in range(min(len(form), 500), 7, -1):  # Messages cut long values short.
                    text = text.replace(form[:end] + "...", secrets[secret])
    return text
