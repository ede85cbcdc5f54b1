"""Run the tasks of a job by following `then` and `otherwise`, depth first."""

import threading
import uuid
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rowmill.jobs.job import Job, TaskNode
from rowmill.jobs.journal import Entry
from rowmill.jobs.performing import Performer
from rowmill.jobs.records import Status
from rowmill.jobs.routes import Routes
from rowmill.jobs.scope import ENDED_WELL, Ending, Place, Scope, failure_variables
from rowmill.jobs.threads import Background
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.gaps import is_refusal
from rowmill.model.handover import Handover, Kept
from rowmill.model.stopping import Stop


@dataclass
class _Visit:
    """One time that a task runs. To the task, it is the job as seen along one path."""

    around: Scope
    node: TaskNode
    at: Place
    outer_tables: Mapping[str, Kept]
    tables: Handover = field(default_factory=Handover)
    """What the tasks on its path have kept in memory."""
    failures: list["_Visit"] = field(default_factory=list)
    """Those on its path, its own included, that nothing has made up for."""
    turning: Place | None = None
    """The last task on its path to take `otherwise`."""
    ending: Ending = field(default_factory=lambda: Ending(Status.OK))
    left: Handover = field(default_factory=Handover)

    def __post_init__(self) -> None:
        around = self.around
        self.shared, self.job, self.place = around.shared, around.job, around.place
        self.graph, self.order = around.graph, around.order

    @property
    def errors(self) -> list[RowmillError]:
        return [each.ending.error for each in self.failures if each.ending.error]

    def snapshot(self) -> Handover:
        seen = Handover(self.around.snapshot().variables, dict(self.outer_tables))
        seen.absorb(self.tables)
        return seen

    def absorb(self, left: Handover) -> None:
        self.tables.absorb(Handover(tables=left.tables))
        self.left.absorb(replace(left, tables={}))
        self.around.absorb(replace(left, tables={}))

    def nested(
        self, job: Job, values: Mapping[str, Any], run: RunContext, place: Place, around: Scope
    ) -> Handover:
        return self.around.nested(job, values, run, place, around)


@dataclass
class Walk:
    scope: Scope
    routes: Routes
    cancel: Stop
    has_done_all: bool = False
    """Whether it has ended, and no task failed or was stopped."""

    def __post_init__(self) -> None:
        self._slots = threading.Semaphore(self.scope.job.parallel)
        self._changing = threading.Lock()
        self._visits = Counter[str]()
        self._aborted: _Visit | None = None
        self._is_flawless = True

    def run(self) -> dict[str, Ending]:
        """How the last task ended, which is how the job does."""
        scope, start = self.scope, self.scope.order.nodes[self.routes.start]
        last = self._follow(
            0, start.name, _Visit(scope, start, scope.place, scope.snapshot().tables)
        )
        last = self._aborted or last
        scope.absorb(last.tables)
        self.has_done_all = self._is_flawless
        ending = last.ending
        if last.errors and ending.status is not Status.STOPPED:
            chosen = [each for each in last.errors if each.exit_code is not None]
            ending = Ending(Status.FAILED, chosen[-1] if chosen else last.errors[0])
        elif ending.status in (Status.FALSE, Status.SKIPPED) and scope.place.path:
            ending = Ending(
                Status.FAILED, RunError(f"its job ended at {last.node.name!r}, which is false")
            )
        return {last.node.name: ending}

    def _follow(self, number: int, name: str, last: _Visit) -> _Visit:
        """Run a task and all that it leads to. Gives the last of these."""
        pending = [(number, name, last)]
        while pending and not self._aborted:
            last = self._visit(*pending.pop())
            if last.ending.status is Status.STOPPED:
                break
            links = self.routes.then if last.ending.status in ENDED_WELL else self.routes.otherwise
            names = links[last.node.name]
            if last.node.settings.together and len(names) > 1:
                last = self._together(names, last)
            else:
                pending += reversed([(n, each, last) for n, each in enumerate(names)])
        return last

    def _together(self, names: list[str], fork: _Visit) -> _Visit:
        """Paths that run side by side end as the task that started them, unless one fails."""
        started = [Background(partial(self._follow, *each, fork)) for each in enumerate(names)]
        ends = [each.future.result() for each in started if each.ends()]
        tables = dict(fork.tables.tables)
        for end in ends:
            tables |= {
                n: t for n, t in end.tables.tables.items() if t is not fork.tables.tables.get(n)
            }
        stopped = [end.ending for end in ends if end.ending.status is Status.STOPPED]
        own = Ending(Status.OK if fork.ending.status in ENDED_WELL else Status.FALSE)
        failures = [each for end in ends for each in end.failures]
        return replace(
            fork, tables=Handover(tables=tables), failures=failures, ending=[*stopped, own][0]
        )

    def _visit(self, number: int, name: str, before: _Visit) -> _Visit:
        node, tables = self.scope.order.nodes[name], Handover(tables=dict(before.tables.tables))
        place = self._place(name, f"{before.at.key} {before.ending.mark} {number}")
        visit = _Visit(self.scope, node, place, before.outer_tables, tables, list(before.failures))
        seen = failure_variables(visit.errors, -1) if self.scope.order.sees_errors(name) else {}
        with self._slots:
            ending = visit.ending = Performer(visit, node, place, seen, self.cancel).settle(())
        visit.turning = before.turning if ending.status in ENDED_WELL else place
        if ending.status is not Status.STOPPED and node.settings.recovers:
            self._recover(visit, before)
        if ending.error:
            self._note_failure(visit, before)
        self._is_flawless &= not (ending.error or ending.status is Status.STOPPED)
        return visit

    def _place(self, name: str, way: str) -> Place:
        """The journal knows a visit by the way to it, so all that follows a new one is new."""
        with self._changing:
            self._visits[name] += 1
            place, count = self.scope.place.of(name), self._visits[name]
        turn = place.turn(str(count), way)
        return turn if count > 1 else replace(turn, name=place.name)

    def _recover(self, visit: _Visit, before: _Visit) -> None:
        """The other tasks that follow the one before no longer see its failures either."""
        failures, visit.failures, before.failures = visit.failures, [], []
        for each in failures if not visit.ending.error else ():
            if each.ending.status is Status.FAILED:
                entry = Entry(each.left, recovered=each.ending.error, mark=each.ending.mark)
                self.scope.shared.journal.write(each.at.key, entry)
                self.scope.shared.recovered(each.at.name)

    def _note_failure(self, visit: _Visit, before: _Visit) -> None:
        visit.ending.mark = visit.ending.mark or uuid.uuid4().hex
        visit.failures.append(visit)
        if visit.node.task.kind == "fail" and before.turning:
            # It would only fail again, so a resumed run goes back to what led here.
            self.scope.shared.journal.drop(before.turning.key)
        if is_refusal(visit.ending.error):
            visit.failures = [visit]
        if visit.node.task.ends_job or is_refusal(visit.ending.error):
            self._aborted = self._aborted or visit
