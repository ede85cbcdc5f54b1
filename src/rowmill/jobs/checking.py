"""Check a job without running it, as far as that can be done before its tasks have run."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rowmill.engine.planner import Plan
from rowmill.jobs import attempts, variables
from rowmill.jobs.context import Nesting, TaskContext
from rowmill.jobs.gaps import Gaps
from rowmill.jobs.job import Job, TaskNode
from rowmill.jobs.kept_files import KeptFiles
from rowmill.jobs.nested import Run
from rowmill.jobs.order import Order
from rowmill.jobs.performing import MAX_DEPTH
from rowmill.jobs.task import FAILURE_VARIABLES, Task, check_names
from rowmill.jobs.turns import ROW, over_row
from rowmill.model import templates
from rowmill.model.context import RunContext
from rowmill.model.errors import Absent, CheckError, RowmillError, Unknown, unknown
from rowmill.model.flow import PythonFlow
from rowmill.model.handover import NO_TABLE, Handover, Kept
from rowmill.model.structure import condition_term, holds, value_of


class _Later(Exception):
    """A task needs what only a run can give."""


@dataclass
class _Foreseen:
    """What tasks will leave. The variables are all null, and the tables have no rows."""

    left: Handover = field(default_factory=Handover)
    whole: bool = True
    """False if there may be more, as after a Python function."""
    skipped: bool = False


def _merged(parts: Iterable[_Foreseen]) -> _Foreseen:
    merged = _Foreseen()
    for each in parts:
        merged.left.absorb(each.left)
        merged.whole &= each.whole
    return merged


@dataclass
class Checker:
    run: RunContext
    load: Callable[[Path], Any]
    unchecked: list[str] = field(default_factory=list)
    """The tasks and steps that can be checked only as they start."""
    plans: dict[str, Plan] = field(default_factory=dict)
    faults: dict[str, RowmillError] | None = None
    """If given, what is wrong with each task is put here, and the check goes on."""
    visit: Callable[[Task, TaskContext, Callable[[RowmillError], bool]], None] = lambda *_: None
    """Sees each task as it would start, with a test of whether a run would meet an error too."""

    def __post_init__(self) -> None:
        self.load = KeptFiles(self.load)

    def check(
        self, job: Job, given: Mapping[str, Any], outer: "_TaskCheck | None" = None
    ) -> _Foreseen:
        run = self.run
        values = job.bind(given, run) if outer else job.values(given, run)
        graph = job.build(values)
        if outer is None and self.faults is None:
            Gaps(self.load).refuse(job, graph)
        values = variables.expanded(values) if job.expand else values
        inherited = (
            {name for name in outer.pending if values.get(name, "") is None} if outer else set()
        )
        order, foreseen = Order(graph.nodes), dict[str, _Foreseen]()
        for node in order.in_turn():
            reached = [not foreseen[each.task].skipped for each in node.after]
            if node.after and not (node.on_error or node.is_met(reached)):
                foreseen[node.name] = _Foreseen(skipped=True)
                continue
            earlier, beside = order.before(node.name), order.beside(node.name)
            before = _merged(
                replace(each, left=replace(each.left, tables={})) if name in beside else each
                for name, each in foreseen.items()
                if name in earlier
            )
            before.whole &= outer is None or outer.before.whole
            name = f"{outer.context.name}/{node.name}" if outer else node.name
            run = self.run.for_task(name, {**(outer.tables if outer else {}), **before.left.tables})
            context = TaskContext(name, run, values, job.file, graph.functions)
            context.watched = order.watched_steps(node.name)
            pending = {*before.left.variables, *FAILURE_VARIABLES * order.sees_errors(node.name)}
            pending |= inherited
            follows = bool(earlier or (outer and outer.follows))
            foreseen[node.name] = _TaskCheck(self, node, context, before, pending, follows).result()
        return _merged(foreseen.values())


@dataclass
class _TaskCheck:
    checker: Checker
    node: TaskNode
    context: TaskContext
    before: _Foreseen
    pending: set[str]
    """The variables whose values only a run can give. Nulls stand in for them."""
    follows: bool
    """Whether earlier tasks may make the files and tables that it needs."""

    @property
    def tables(self) -> Mapping[str, Kept]:
        return self.context.run.handover.earlier or {}

    def result(self) -> _Foreseen:
        try:
            with closing(self.context.run):
                return self._check()
        except RowmillError as error:
            if self._is_certain(error) and self.checker.faults is not None:
                self.checker.faults[self.context.name] = error
            elif self._is_certain(error):
                raise attempts.blamed(error, self.node, self.context) from error.__cause__
        except _Later:
            pass
        if type(self.node.task).check is not Task.check:
            self.checker.unchecked.append(self.context.name)
        return _Foreseen(whole=type(self.node.task).sets is Task.sets)

    def _is_certain(self, error: RowmillError) -> bool:
        """Whether a run would meet this error too."""
        if error.task:
            return True  # A job within this one has judged it.
        if isinstance(error, Absent):
            return not self.follows
        if isinstance(error, Unknown):
            return self.before.whole
        return not self.pending or error.cause.startswith("no ") or " is no " in error.cause

    def _check(self) -> _Foreseen:
        context, settings = self.context, self.node.settings
        self._stand_in()
        if not self._may_hold(settings.when or True):
            return _Foreseen(skipped=True)
        if not self._may_hold(settings.enabled):
            return _Foreseen()
        self._enter_loop()
        self._check_own()
        check_names(self.node.task.templates(), context)
        self._check_settled()
        if self.pending & templates.placeholders(self.node.task.templates()):
            raise _Later
        task = self.node.task.filled(context)
        context.nesting = Nesting(self.checker.load, self._nested)
        self.checker.visit(task, context, self._is_certain)
        if isinstance(task, Run):
            self._require_values(task)
        task.check(context)
        for name in task.sets() or ():
            context.set(name, None)
        context.run.handover.export(context.run.handover.variables, settings.export)
        unchecked = context.plan.unchecked if context.plan else []
        self.checker.unchecked += [f"{context.name}/{step}" for step in unchecked]
        if context.plan:
            self.checker.plans[context.name] = context.plan
        return _Foreseen(context.run.handover, task.sets() is not None and not unchecked)

    def _check_settled(self) -> None:
        """An alert quotes the error, and a slip in it should not wait for the day it is needed."""
        settled = {
            name: value
            for name, value in self.node.task.options().items()
            if not self.pending & templates.placeholders([value])
        }
        try:
            self.node.task.check_settled(settled, self.context)
        except RowmillError as error:
            raise attempts.blamed(error, self.node, self.context) from error.__cause__

    def _stand_in(self) -> None:
        self.context.variables = {**self.context.variables, **dict.fromkeys(self.pending)}

    def _may_hold(self, condition: bool | str) -> bool:
        if isinstance(condition, bool):
            return condition
        condition_term(condition, self.context.bindings)
        is_settled = "$" in condition and not self._awaits(condition)
        return holds(condition, self.context.bindings) if is_settled else True

    def _awaits(self, expression: str) -> bool:
        named = re.findall(r'\$(\w+)|\$"([^"]+)"', expression.lower())
        return bool({a or b for a, b in named} & {name.lower() for name in self.pending})

    def _enter_loop(self) -> None:
        settings = self.node.settings
        if settings.for_each_file:
            check_names([settings.for_each_file], self.context)
            self.pending |= {"file", "file_name"}
        if name := settings.for_each_row:
            if name not in self.tables:
                raise Unknown(f"the earlier tasks leave {unknown('table', name, self.tables)}")
            self.pending |= set(self.tables[name].types if settings.let is None else ())
            self.context.run.handover.earlier = {ROW: self.tables[name], **self.tables}
        self._stand_in()

    def _check_own(self) -> None:
        settings, bindings = self.node.settings, self.context.bindings
        table = self.tables[settings.for_each_row] if settings.for_each_row else NO_TABLE
        if settings.for_each_row and not table.types:
            raise _Later
        known = {}
        for name, text in (settings.let or {}).items():
            term, _ = over_row(text, table.types, bindings)
            if not (term.uses or self._awaits(text)):
                known[name] = value_of(text, bindings)
        self.pending = {*self.pending, *(settings.let or ())} - set(known)
        self._stand_in()
        self.context.variables = {**self.context.variables, **known}

    def _require_values(self, task: Run) -> None:
        """A job or a user's function may do anything with a value, so neither gets a stand-in."""
        work = task.loaded(self.context)
        awaited = self.pending & (work.params.keys() - task.params.keys())
        if awaited and "variables" in task.share and isinstance(work, PythonFlow | Job):
            raise _Later
        if not self.before.whole and work.params.keys() - task.given(work, self.context).keys():
            raise _Later

    def _nested(self, job: Job, given: Mapping[str, Any]) -> Handover:
        if self.context.name.count("/") >= MAX_DEPTH:
            raise CheckError(f"jobs go more than {MAX_DEPTH} deep; does one run itself?")
        inner = self.checker.check(job, given, self)
        if not inner.whole:
            raise _Later
        return inner.left
