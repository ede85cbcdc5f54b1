"""One task of a running job: its conditions, its loop, and the record of what it did."""

import json
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from rowmill.jobs import attempts, variables
from rowmill.jobs.context import Nesting, TaskContext
from rowmill.jobs.job import Job, TaskNode
from rowmill.jobs.journal import BARRED, Entry
from rowmill.jobs.records import Status, TaskRecord, row_counts
from rowmill.jobs.scope import Ending, Place, Scope
from rowmill.jobs.turns import ROW, Turn, turns
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.handover import Handover
from rowmill.model.stopping import Stop, Stopped
from rowmill.model.structure import holds

MAX_DEPTH = 20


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
            if forgetting:
                journal.forget([self.scope.place.of(each).key for each in forgetting])
            return self._run()
        except Stopped:
            return self._ended(Ending(Status.STOPPED))
        except Exception as error:
            failure = attempts.blamed(error, self.node, self._context(self.place))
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
        status = Status.EARLIER if entry.is_true else Status.FALSE
        ending = self.passed_over(Status.RECOVERED if entry.recovered else status)
        return Ending(ending.status, entry.recovered, entry.steps, mark=entry.mark)

    def _run(self) -> Ending:
        settings, bindings = self.node.settings, self._context(self.place).bindings
        if settings.when and not holds(settings.when, bindings):
            return self.passed_over(Status.SKIPPED)
        if not holds(settings.enabled, bindings):
            return self.passed_over(Status.OFF)
        looping = settings.for_each_row or settings.for_each_file
        entry = self._loop() if looping else self._perform(self.place, Turn())
        return Ending(_status(entry), steps=entry.steps, mark=entry.mark)

    def _loop(self) -> Entry:
        journal = self.scope.shared.journal
        with self._recorded(self.place) as record:
            done = journal.turns(self.place.key)
            for entry in done.values():
                self.scope.absorb(entry.left)
            steps = {step for entry in done.values() for step in entry.steps}
            is_true = all(entry.is_true for entry in done.values())
            for place, turn in self._turns():
                if place.key not in done:
                    entry = self._perform(place, turn, loop=self.place.key)
                    steps.update(entry.steps)
                    is_true &= entry.is_true
            journal.write(self.place.key, whole := Entry(steps=sorted(steps), is_true=is_true))
            record.status = _status(whole)
        return whole

    def _turns(self) -> Iterator[tuple[Place, Turn]]:
        """A turn is known by its values, since a resumed loop may find fewer or more of them."""
        repeats = Counter[str]()
        for turn in turns(self.node.settings, self._context(self.place)):
            identity = json.dumps(variables.encode(turn.variables, self.scope.shared.run.secrets))
            repeats[identity] += 1
            yield self.place.turn(turn.label, f"{identity} {repeats[identity]}"), turn

    def _perform(self, place: Place, turn: Turn, loop: str | None = None) -> Entry:
        shared, settings = self.scope.shared, self.node.settings

        def retrying(error: RowmillError, wait: float) -> None:
            message = f"try {record.tries} failed; the next is in {wait:g} s"
            shared.run.reporter.task(
                place.name, "retrying", message, error=error.as_seen_by(place.name)
            )

        def new_context() -> TaskContext:
            record.tries += 1
            return self._context(place, turn)

        with self._recorded(place) as record:
            if settings.let is not None:
                turn = turn.with_own(settings.let, self._context(place).bindings)
            if self.node.task.bars_resuming:
                shared.journal.keep("", BARRED, {"task": place.name})
            context = attempts.attempt(self.node, new_context, self.cancel, retrying)
            record.counts = row_counts(context.summary) if context.summary else []
            left = context.run.handover
            left.export(left.variables, settings.export)
            self.scope.absorb(left)
            entry = Entry(left, context.steps_done, is_true=context.is_true)
            can_wait = record.is_in_loop and self.node.task.is_harmless
            shared.journal.write(place.key, entry, loop, at_once=not can_wait)
            record.status = _status(entry)
        return entry

    @contextmanager
    def _recorded(self, place: Place) -> Iterator[TaskRecord]:
        record, started = TaskRecord(place.name, path=place.path), time.perf_counter()
        self.scope.shared.tell(record)
        passed_on = False
        try:
            yield record
        except Stopped:
            record.status = Status.STOPPED
            raise
        except Exception as error:
            failure = attempts.blamed(error, self.node, self._context(place))
            record.status, record.error = Status.FAILED, failure.as_seen_by(place.name)
            passed_on = failure.task != place.name
            raise failure from failure.__cause__
        finally:
            record.seconds = round(time.perf_counter() - started, 3)
            self.scope.shared.tell(record, passed_on=passed_on)

    def _context(self, place: Place, turn: Turn | None = None) -> TaskContext:
        shared, known, turn = self.scope.shared, self.scope.snapshot(), turn or Turn()
        run = shared.run.for_task(place.name, ({ROW: turn.row} if turn.row else {}) | known.tables)
        own = variables.expanded(known.variables) if self.scope.job.expand else known.variables
        nested = partial(self._nested, run, place)
        return TaskContext(
            place.name,
            run,
            {**own, **self.seen, **turn.variables},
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
        return self.scope.nested(job, job.bind(given, run), run, place, self.scope)


def _status(entry: Entry) -> Status:
    return Status.OK if entry.is_true else Status.FALSE
