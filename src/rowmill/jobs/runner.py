"""Run the tasks of a job as their triggers say."""

import threading
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from rowmill.jobs.job import Job, TaskNode, Trigger
from rowmill.jobs.journal import Entry
from rowmill.jobs.order import Order, Phase
from rowmill.jobs.performing import Performer
from rowmill.jobs.records import Status
from rowmill.jobs.scope import ENDED_WELL, Ending, Place, Scope, Shared, failure_variables
from rowmill.jobs.threads import Background
from rowmill.jobs.walking import Walk
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError, RunError, counted
from rowmill.model.gaps import is_refusal
from rowmill.model.handover import Handover, Kept
from rowmill.model.stopping import Stop, Stopped


@dataclass
class JobRun:
    """One job, at the top of a run or as a task of another."""

    shared: Shared
    job: Job
    values: Mapping[str, Any]
    """Its parameters, and the variables that it inherits."""
    cancel: Stop
    place: Place = field(default_factory=Place)
    tables: Mapping[str, Kept] = field(default_factory=dict)
    """Those that the job around it holds."""

    def __post_init__(self) -> None:
        self.graph = self.job.build(self.values)
        self.order = Order(self.graph.nodes)
        self.known = Handover(dict(self.values), dict(self.tables))
        self.left = Handover()
        """What its own tasks have added to that."""
        self._changing = threading.Lock()
        self._endings: dict[str, Ending] = {}
        self._walk = self.order.routes and Walk(self, self.order.routes, self.cancel)
        self._aborted = False

    def run(self) -> Handover:
        """What its tasks left. Raises the first failure that was not recovered, or Stopped."""
        self.shared.gaps.refuse(self.job, self.graph, self.place.name)
        self._check_same_tasks()
        self._run_phase(Phase.FIRST, 1)
        if self._walk and not self._failures():
            self._endings.update(self._walk.run())
        else:
            self._run_phase(Phase.MAIN, self.job.parallel, barred=bool(self._failures()))
        self._run_phase(Phase.LAST, 1)
        if any(each.status is Status.STOPPED for each in self._endings.values()):
            raise Stopped
        if failures := self._failures():
            raise failures[0]
        return self.left

    def _check_same_tasks(self) -> None:
        """Tasks with no name are numbered, so with one more or less the journal would mislead."""
        journal, nodes = self.shared.journal, self.graph.nodes
        unnamed = Counter(node.task.default_name for node in nodes if not node.settings.name)
        for name, count in journal.recall(self.place.key, "unnamed").items():
            if unnamed[name] not in (0, count):
                raise RunError(
                    f"the job had {counted(count, 'unnamed task')} called {name} and now has "
                    f"{unnamed[name]}, so it is unclear which were done; name those that are new"
                )
        journal.keep(self.place.key, "unnamed", unnamed)

    def may_yet_read_tables(self) -> bool:
        """Whether a task that could read the tables in memory has not done its work."""
        if self._walk:
            return not self._walk.has_done_all
        failed = {n for n, e in self._endings.items() if e.error or e.status is Status.STOPPED}
        if len(self._endings) < len(self.order.nodes):
            return True
        undone = failed.union(*map(self.order.following, failed))
        return any(
            node.task.reads_tables or node.settings.for_each_row
            for node in map(self.order.nodes.__getitem__, undone)
            if self._endings[node.name].status not in ENDED_WELL
            and (node.name in failed or not node.on_error)
        )

    def _failures(self) -> list[RowmillError]:
        return [e.error for e in self._endings.values() if e.error and e.status is Status.FAILED]

    def _run_phase(self, phase: Phase, at_once: int, *, barred: bool = False) -> None:
        waits = self.order.of(phase)
        sorter, listed = TopologicalSorter(waits), {name: n for n, name in enumerate(waits)}
        sorter.prepare()
        ready: list[str] = []
        running: dict[Future[Ending], tuple[TaskNode, Background[Ending]]] = {}
        while sorter.is_active():
            ready = sorted([*ready, *sorter.get_ready()], key=listed.__getitem__)
            while ready and len(running) < at_once:
                node = self.order.nodes[ready.pop(0)]
                fires = (phase is Phase.LAST or not (barred or self._aborted)) and self._fires(node)
                work = partial(self._settle, node, fires, self._failure_seen(node))
                started = Background(work)
                running[started.future] = node, started
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                node, started = running.pop(future)
                started.ends()  # A thread that outlives Python can crash it while it tidies up.
                self._note(node, future.result())
                sorter.done(node.name)

    def _fires(self, node: TaskNode) -> bool:
        if any(map(self._failed, node.on_error)):
            return True
        return node.is_met(map(self._ended_well, node.after)) if node.after else not node.on_error

    def _ended_well(self, trigger: Trigger) -> bool:
        ending = self._endings[trigger.task]
        return ending.status in ENDED_WELL and trigger.step in (None, *ending.steps)

    def _failed(self, trigger: Trigger) -> bool:
        error = self._endings[trigger.task].error
        if error is None or trigger.step is None:
            return error is not None
        return f"{error.step}/".startswith(f"{trigger.step}/")  # A subflow's steps count as it.

    def _handled(self, node: TaskNode) -> list[str]:
        """The failed tasks that made this one run, itself or through the tasks before it."""
        own = [each.task for each in node.on_error if self._failed(each)]
        before = (self._endings[each.task] for each in node.triggers)
        return list(dict.fromkeys([*own, *(name for each in before for name in each.handled)]))

    def _failure_seen(self, node: TaskNode) -> dict[str, Any]:
        errors = [error for name in self._handled(node) if (error := self._endings[name].error)]
        if self.order.phases[node.name] is Phase.LAST:
            errors += [*self._failures(), *[_stop_notice()] * self.cancel.is_set()]
        return failure_variables(errors) if self.order.sees_errors(node.name) else {}

    def _settle(self, node: TaskNode, fires: bool, seen: Mapping[str, Any]) -> Ending:
        phase = self.order.phases[node.name]
        cancel = self.shared.insisted if phase is Phase.LAST else self.cancel
        performer = Performer(self, node, self.place.of(node.name), seen, cancel)
        if not fires:
            return performer.passed_over(Status.SKIPPED)
        if phase is Phase.MAIN:
            # What follows a task that runs again must run again too.
            return performer.settle(forgetting=self.order.following(node.name))
        return performer.settle(forgetting={node.name})

    def _note(self, node: TaskNode, ending: Ending) -> None:
        self._endings[node.name] = ending
        self._aborted |= ending.status is Status.FAILED and node.task.ends_job
        self._aborted |= is_refusal(ending.error)
        ending.handled = self._handled(node) if ending.status is not Status.SKIPPED else []
        if node.settings.recovers and ending.status in (Status.OK, Status.EARLIER):
            for name in ending.handled:
                self._recover(name)

    def _recover(self, name: str) -> None:
        ending, place = self._endings[name], self.place.of(name)
        if ending.status is Status.FAILED:
            ending.status = Status.RECOVERED
            self.shared.journal.write(place.key, Entry(recovered=ending.error))
            self.shared.recovered(place.name)

    def snapshot(self) -> Handover:
        with self._changing:
            return Handover(dict(self.known.variables), dict(self.known.tables))

    def absorb(self, left: Handover) -> None:
        with self._changing:
            self.known.absorb(left)
            self.left.absorb(left)

    def nested(
        self, job: Job, values: Mapping[str, Any], run: RunContext, place: Place, around: Scope
    ) -> Handover:
        inner = JobRun(self.shared, job, values, run.cancel, place, run.handover.earlier or {})
        try:
            return inner.run()
        except RowmillError:
            around.absorb(job.hands_back(inner.left))
            run.handover.absorb(Handover(tables=inner.left.tables))  # If its task bears it.
            raise


def _stop_notice() -> RowmillError:
    return RowmillError("the job was stopped")
