"""The check as the designer shows it: each problem at its step, and each stream's columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rowmill import api
from rowmill.feeds.launching import check_flow
from rowmill.jobs import gaps
from rowmill.jobs.checking import Checker
from rowmill.jobs.context import TaskContext
from rowmill.jobs.job import InlineJob, Job
from rowmill.jobs.nested import InlineFlow, Run
from rowmill.jobs.task import Task
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.flow import Flow, Incoming
from rowmill.model.gaps import Gap, is_refusal
from rowmill.model.resolve import Output, resolve
from rowmill.model.step import ANY_PORT, MAIN, REJECTS
from rowmill.model.structure import Subflow
from rowmill.web import samples
from rowmill.web.designer.mending import Names, Problem
from rowmill.web.designer.openings import opening
from rowmill.web.designer.pictures import values_to_draw
from rowmill.web.designer.pruning import STUB, Pruner

IsCertain = Callable[[RowmillError], bool]
_LATER = Problem("it can be checked only in a run", kind="later")
_UNTYPED = Problem("give its columns, to check this subflow by itself", kind="later")


@dataclass
class Findings:
    """Of one list of steps or tasks, by their names."""

    problems: dict[str, Problem] = field(default_factory=dict)
    """That of the whole is under the empty name."""
    ports: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By stream."""
    opens: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The file that a step or a task runs, and the values that it gives."""
    off: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    """The steps whose rows a subflow gives."""


@dataclass
class Examiner:
    run: RunContext
    within: Names
    links: Mapping[str, list[str]]
    found: Findings

    def note(self, names: Names, problem: Problem) -> None:
        """Put a problem on what the page shows of it: itself, or the task that it is within."""
        if names[: len(self.within)] == self.within:
            name, *inner = names[len(self.within) :] or [""]
            message = self.run.masked(
                ": ".join([*filter(None, ["/".join(inner)]), problem.message])
            )
            path = () if inner else problem.path
            self.found.problems.setdefault(name, Problem(message, path, problem.kind))

    def flow(
        self, flow: Flow, given: Mapping[str, Any], run: RunContext, is_certain: IsCertain
    ) -> None:
        """Each step that fails is cut with all that follows it, until the rest passes."""
        pruner, found = Pruner(flow, given, run, self.links), self.found
        found.variables, found.results = list(pruner.values), pruner.results()
        for name, step in pruner.steps.items():
            found.ports[name] = [port for port in (step.ports if step else ()) if port != ANY_PORT]
            if isinstance(step, Incoming) and step.columns is None and not self.within:
                self.note((name,), _UNTYPED)
            if isinstance(step, Subflow):
                self._note_opening(name, step.flow, step.params)
            if isinstance(step, Gap) and pruner.nodes[name].enabled is not False:
                self.note((*self.within, name), Problem(step.refusal().cause, kind="gap"))
        while kept := pruner.nodes.keys() - pruner.downstream(found.problems):
            try:
                self._plan(pruner.only(kept), pruner.values, run)
                break
            except RowmillError as error:
                name, problem = _blamed(error, kept, is_certain)
                self.note((*self.within, name), problem)
                if not name:
                    break

    def _plan(self, flow: Flow, values: Mapping[str, Any], run: RunContext) -> None:
        resolved = resolve(flow, values, run, api.load)
        plan, found = check_flow(resolved.steps, run), self.found
        for name in found.ports.keys() & resolved.streams.keys():
            streams = resolved.streams[name]
            found.ports[name] = [port for port in streams if port not in (MAIN, REJECTS, ANY_PORT)]
            found.off += [name] * (not any(streams.values()))
            for port, stream in streams.items():
                if stream in plan.streams:
                    found.columns[Output.of(name, port)] = samples.columns(
                        plan.streams[stream].columns
                    )
        for name in found.ports.keys() & plan.unchecked:
            message = "it can be checked only once rows are read"
            self.note((*self.within, name), Problem(message, kind="later"))

    def job(self, job: Job, given: Mapping[str, Any]) -> None:
        self._note_gaps(job, values_to_draw(job, given, self.run), ())
        checker = Checker(self.run, api.load, faults={}, visit=self._visit)
        checker.check(job, given)
        for name, error in (checker.faults or {}).items():
            names = tuple(name.split("/"))
            if names != self.within or not self.found.ports:
                step = f"{error.step}: " if error.step else ""
                self.note(names, Problem(step + error.cause, _option(error), _kind(error)))
        for names in (tuple(name.split("/")) for name in checker.unchecked):
            if len(names) == len(self.within) + 1 or not (self.found.ports or self.found.variables):
                self.note(names, _LATER)

    def _note_gaps(self, job: Job, values: Mapping[str, Any], outer: Names) -> None:
        """With the files that tasks run, since the check may not come as far as those."""
        for node in job.build(values).nodes:
            names, options = (*outer, node.name), node.task.options()
            file = options.get("file") if isinstance(node.task, Run) else None
            if isinstance(node.task, gaps.Gap) and node.settings.enabled is not False:
                self.note(names, Problem(Gap(options["reason"]).refusal().cause, kind="gap"))
            elif isinstance(file, InlineJob):
                self._note_gaps(file, {}, names)
            elif isinstance(file, InlineFlow):
                for each in file.build({}).nodes:
                    if isinstance(each.step, Gap) and each.enabled is not False:
                        self.note(
                            (*names, each.name), Problem(each.step.refusal().cause, kind="gap")
                        )
            elif file and outer == self.within:
                self._note_opening(node.name, file, {})

    def _visit(self, task: Task, context: TaskContext, is_certain: IsCertain) -> None:
        names = tuple(context.name.split("/"))
        is_shown = names[:-1] == self.within
        if is_shown:
            self.found.variables = list(dict.fromkeys([*self.found.variables, *context.variables]))
        if not (isinstance(task, Run) and (is_shown or names == self.within)):
            return
        work = task.loaded(context)
        if is_shown:
            self._note_opening(names[-1], work, task.given(work, context))
        elif isinstance(work, Flow):
            self.flow(work, task.given(work, context), context.run, is_certain)

    def _note_opening(self, name: str, work: Any, given: Mapping[str, Any]) -> None:
        if found := opening(work, given, self.run):
            self.found.opens[name] = found


def _blamed(error: RowmillError, names: set[str], is_certain: IsCertain) -> tuple[str, Problem]:
    """The step that an error is about, which for one within a subflow is the subflow's."""
    step = (error.step or "").removeprefix(STUB)
    owners = (name for name in names if step == name or step.startswith((f"{name}/", f"{name}.")))
    name = max(owners, key=len, default="")
    inner = step.removeprefix(name).removeprefix("/") if not step.startswith(f"{name}.") else ""
    message = f"{inner}: {error.cause}" if inner else error.cause
    kind = _kind(error) if is_certain(error) else "later"
    return name, Problem(message, () if inner else _option(error), kind)


def _kind(error: RowmillError) -> str:
    return "gap" if is_refusal(error) else "error"


def _option(error: RowmillError) -> tuple[Any, ...]:
    return tuple(getattr(error, "path", ()))
