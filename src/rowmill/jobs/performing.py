"""One task of a running job: its conditions, its loop, and the record of what it did."""

import json
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from rowmill.connectors.finding import find_files
from rowmill.jobs import attempts, variables
from rowmill.jobs.context import Nesting, TaskContext
from rowmill.jobs.deliveries import Deliveries
from rowmill.jobs.job import Job, TaskGraph, TaskNode
from rowmill.jobs.journal import TURN, Entry, Journal
from rowmill.jobs.order import Order
from rowmill.jobs.records import Status, TaskRecord, row_counts
from rowmill.jobs.task import FAILURE_VARIABLES, Template, fill
from rowmill.model import params, state
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RowmillError, RunError, counted, unknown
from rowmill.model.handover import Handover
from rowmill.model.stopping import Stop, Stopped
from rowmill.model.structure import holds

MAX_DEPTH = 20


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


def failure_variables(errors: Sequence[RowmillError]) -> dict[str, str | None]:
    """The messages of all the failures, and the place of the first."""
    if not errors:
        return dict.fromkeys(FAILURE_VARIABLES)
    messages = "\n".join(dict.fromkeys(map(str, errors)))
    values = [messages, errors[0].task or "", errors[0].step or ""]
    return dict(zip(FAILURE_VARIABLES, values, strict=True))


def _beyond_python(name: str, rows: pa.Table) -> str:
    for column in rows.column_names:
        try:
            rows[column].to_pylist(maps_as_pydicts="strict")
        except (OverflowError, ValueError, KeyError):
            break
    return (
        f"column {column} of the table {name} has a value that no variable can hold, "
        "such as an infinite date; drop it, or cast it to text"
    )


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
        self, job: Job, values: Mapping[str, Any], cancel: Stop, place: Place
    ) -> Handover: ...


@dataclass
class Performer:
    scope: Scope
    node: TaskNode
    place: Place
    seen: Mapping[str, Any]
    """Variables that only this task has."""
    cancel: Stop

    def passed_over(self, status: Status) -> Ending:
        self.scope.shared.tell(TaskRecord(self.place.name, status))
        return Ending(status)

    def settle(self, forgetting: Collection[str]) -> Ending:
        """Run the task, unless the run that this one resumes did. It raises nothing."""
        journal, name = self.scope.shared.journal, self.node.name
        try:
            self.cancel.check()
            if name not in forgetting and (entry := journal.read(self.place.key)):
                return self._replay(entry)
            journal.forget([self.scope.place.of(each).key for each in forgetting])
            return self._run()
        except Stopped:
            return self._ended(Ending(Status.STOPPED))
        except Exception as error:
            failure = attempts.blamed(error, self.node, self._context(self.place, {}))
            return self._ended(Ending(Status.FAILED, failure))

    def _ended(self, ending: Ending) -> Ending:
        """Tell of an end that came before the task had started."""
        told = self.scope.shared.records.get(self.place.name)
        if told is None or told.status is not ending.status:
            error = ending.error.as_seen_by(self.place.name) if ending.error else None
            self.scope.shared.tell(TaskRecord(self.place.name, ending.status, error=error))
        return ending

    def _replay(self, entry: Entry) -> Ending:
        for each in [*self.scope.shared.journal.turns(self.place.key).values(), entry]:
            self.scope.absorb(each.left)
        ending = self.passed_over(Status.RECOVERED if entry.recovered else Status.EARLIER)
        return Ending(ending.status, entry.recovered, entry.steps)

    def _run(self) -> Ending:
        settings, bindings = self.node.settings, self._context(self.place, {}).bindings
        if settings.when and not holds(settings.when, bindings):
            return self.passed_over(Status.SKIPPED)
        if not holds(settings.enabled, bindings):
            return self.passed_over(Status.OFF)
        looping = settings.for_each_row or settings.for_each_file
        return Ending(Status.OK, steps=self._loop() if looping else self._perform(self.place, {}))

    def _loop(self) -> list[str]:
        journal = self.scope.shared.journal
        with self._recorded(self.place):
            done = journal.turns(self.place.key)
            for entry in done.values():
                self.scope.absorb(entry.left)
            steps = {step for entry in done.values() for step in entry.steps}
            for place, values in self._turns():
                if place.key not in done:
                    steps.update(self._perform(place, values, loop=self.place.key))
            journal.write(self.place.key, Entry(steps=sorted(steps)))
        return sorted(steps)

    def _turns(self) -> Iterator[tuple[Place, Mapping[str, Any]]]:
        """A turn is known by its values, since a resumed loop may find fewer or more of them."""
        repeats = Counter[str]()
        for label, values in self._items():
            identity = json.dumps(variables.encode(values, self.scope.shared.run.secrets))
            repeats[identity] += 1
            yield self.place.turn(label, f"{identity} {repeats[identity]}"), values

    def _items(self) -> list[tuple[str, dict[str, Any]]]:
        settings, context = self.node.settings, self._context(self.place, {})
        if settings.for_each_file:
            with closing(context.run):
                pattern = str(fill(Template(settings.for_each_file), context))
                found = find_files(pattern, context.run)
            context.say(f"{counted(len(found), 'file')} for {pattern}")
            unique = len({path.name for path in found}) == len(found)
            return [
                (path.name if unique else str(n), {"file": path, "file_name": path.name})
                for n, path in enumerate(found, 1)
            ]
        name, tables = settings.for_each_row or "", context.run.handover.earlier or {}
        if name not in tables:
            raise CheckError(f"the earlier tasks left {unknown('table', name, tables)}")
        try:
            rows = tables[name].rows.to_pylist(maps_as_pydicts="strict")
        except (OverflowError, ValueError, KeyError):
            raise RunError(_beyond_python(name, tables[name].rows)) from None
        return [(str(number), row) for number, row in enumerate(rows, 1)]

    def _perform(
        self, place: Place, values: Mapping[str, Any], loop: str | None = None
    ) -> list[str]:
        shared = self.scope.shared

        def retrying(error: RowmillError, wait: float) -> None:
            message = f"try {record.tries} failed; the next is in {wait:g} s"
            shared.run.reporter.task(
                place.name, "retrying", message, error=error.as_seen_by(place.name)
            )

        def new_context() -> TaskContext:
            record.tries += 1
            return self._context(place, values)

        with self._recorded(place) as record:
            context = attempts.attempt(self.node, new_context, self.cancel, retrying)
            record.counts = row_counts(context.summary) if context.summary else []
            self.scope.absorb(context.run.handover)
            shared.journal.write(place.key, Entry(context.run.handover, context.steps_done), loop)
        return context.steps_done

    @contextmanager
    def _recorded(self, place: Place) -> Iterator[TaskRecord]:
        record, started = TaskRecord(place.name, path=place.path), time.perf_counter()
        self.scope.shared.tell(record)
        passed_on = False
        try:
            yield record
            record.status = Status.OK
        except Stopped:
            record.status = Status.STOPPED
            raise
        except Exception as error:
            failure = attempts.blamed(error, self.node, self._context(place, {}))
            record.status, record.error = Status.FAILED, failure.as_seen_by(place.name)
            passed_on = failure.task != place.name
            raise failure from failure.__cause__
        finally:
            record.seconds = round(time.perf_counter() - started, 3)
            self.scope.shared.tell(record, passed_on=passed_on)

    def _context(self, place: Place, values: Mapping[str, Any]) -> TaskContext:
        shared, known = self.scope.shared, self.scope.snapshot()
        run = shared.run.for_task(place.name, known.tables)
        nested = partial(self._nested, run, place)
        return TaskContext(
            place.name,
            run,
            {**known.variables, **self.seen, **values},
            self.scope.job.file,
            self.scope.graph.functions,
            Nesting(shared.load, nested, shared.memory, shared.trace),
            self.scope.order.watched_steps(self.node.name),
            shared.deliveries,
        )

    def _nested(
        self, run: RunContext, place: Place, job: Job, given: Mapping[str, Any]
    ) -> Handover:
        if len(place.path) >= MAX_DEPTH:
            raise RunError(f"jobs go more than {MAX_DEPTH} deep; does one run itself?")
        values = params.bind(job.params, given, run.project, run.secrets)
        return self.scope.nested(job, values, run.cancel, place)
