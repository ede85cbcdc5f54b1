"""What the tasks of a running job have around them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from rowmill.jobs.deliveries import Deliveries
from rowmill.jobs.gaps import Gaps
from rowmill.jobs.job import Job, TaskGraph
from rowmill.jobs.journal import TURN, Journal
from rowmill.jobs.kept_files import KeptFiles
from rowmill.jobs.order import Order
from rowmill.jobs.records import Status, TaskRecord
from rowmill.jobs.task import FAILURE_VARIABLES
from rowmill.model import state
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.handover import Handover
from rowmill.model.stopping import Stop

ENDED_WELL = (Status.OK, Status.OFF, Status.EARLIER)


@dataclass
class Shared:
    """What all the jobs and tasks of one run have in common."""

    run: RunContext
    """The model for each task's own."""
    journal: Journal
    load: Callable[[Path], Any]
    remember: Callable[[TaskRecord], None]
    memory: int | None = None
    trace: bool = False
    insisted: Stop = field(default_factory=Stop)
    """Stops even the tasks that always run last."""
    records: dict[str, TaskRecord] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.deliveries = Deliveries(self.journal)
        self.load = KeptFiles(self.load)
        self.gaps = Gaps(self.load)

    def tell(self, record: TaskRecord, *, passed_on: bool = False) -> None:
        """`passed_on` says that its error is that of a task within it, and so has been told."""
        self.records[record.name] = record
        self.remember(record)
        took = "" if record.seconds is None else f" after {record.seconds:.2f} s"
        event = "started" if record.status is Status.RUNNING else str(record.status)
        error = None if passed_on else record.error
        facts = {"seconds": record.seconds, "error": error, "counts": record.counts}
        self.run.reporter.task(record.name, event, event + took, **facts)

    def recovered(self, name: str) -> None:
        record = self.records[name]
        record.status = Status.RECOVERED
        self.remember(record)
        self.run.reporter.task(name, record.status, record.status)


@dataclass(frozen=True)
class Place:
    """Where a task stands in the whole run: as people read it, and as the journal knows it."""

    name: str = ""
    key: str = ""
    path: tuple[str, ...] = ()
    """The names alone, which are the same in each turn of a loop."""

    def of(self, task: str) -> "Place":
        name = f"{self.name}/{task}" if self.name else task
        return Place(name, f"{self.key}{task}/", (*self.path, task))

    def turn(self, label: str, identity: str) -> "Place":
        key = f"{self.key}{TURN}{state.digest(identity)}/"
        return Place(f"{self.name}[{label}]", key, self.path)


@dataclass
class Ending:
    status: Status
    error: RowmillError | None = None
    steps: list[str] = field(default_factory=list)
    """The watched steps that ran."""
    handled: list[str] = field(default_factory=list)
    """The failed tasks that made it run."""
    mark: str = ""
    """That of its entry in the journal."""


def failure_variables(errors: Sequence[RowmillError], placed: int = 0) -> dict[str, str | None]:
    """The messages of all the failures, and the place of one of them."""
    if not errors:
        return dict.fromkeys(FAILURE_VARIABLES)
    messages = "\n".join(dict.fromkeys(map(str, errors)))
    values = [messages, errors[placed].task or "", errors[placed].step or ""]
    return dict(zip(FAILURE_VARIABLES, values, strict=True))


class Scope(Protocol):
    """The running job, as its tasks see it."""

    shared: Shared
    job: Job
    graph: TaskGraph
    order: Order
    place: Place

    def snapshot(self) -> Handover: ...
    def absorb(self, left: Handover) -> None: ...
    def nested(
        self, job: Job, values: Mapping[str, Any], run: RunContext, place: Place, around: "Scope"
    ) -> Handover: ...
