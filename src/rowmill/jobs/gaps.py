"""Tasks that could not be imported, and the refusal to start a job that would come to one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from rowmill.jobs.context import TaskContext
from rowmill.jobs.job import Job, PythonJob, TaskGraph
from rowmill.jobs.nested import Run
from rowmill.jobs.task import Task, task
from rowmill.model import code, gaps
from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.flow import Flow, Graph, Node, PythonFlow, Template
from rowmill.model.resolve import blamed, split
from rowmill.model.step import Step
from rowmill.model.structure import Subflow, When


@task
class Gap(Task):
    """Stands for what `rowmill import` could not translate. A job with one does not start.

    >>> check(tasks.Gap("it calls Java"))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rowmill.model.errors.CheckError: task 'gap' (...): it could not be imported: it calls Java
    """

    reason: str
    """What is missing."""
    _: KW_ONLY
    type: str = ""
    """What the other tool calls this kind of task."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Its original settings, without any password."""

    def run(self, context: TaskContext) -> None:
        raise gaps.Gap(self.reason).refusal()


@dataclass
class Gaps:
    """Looks into a job, and into the files that it names without variables."""

    load: Callable[[Path], Any]
    _searched: set[Path] = field(default_factory=set)

    def refuse(self, job: Job, graph: TaskGraph, within: str = "") -> None:
        for node in (each for each in graph.nodes if each.settings.enabled is not False):
            name = f"{within}/{node.name}".lstrip("/")
            try:
                if isinstance(node.task, Gap):
                    raise gaps.Gap(node.task.options()["reason"]).refusal()
                if isinstance(node.task, Run):
                    self._search(node.task.options()["file"], job.file, name)
            except CheckError as error:
                error.task, error.where = error.task or name, error.where or node.where
                raise

    def _search(self, given: object, beside: Path | None, task: str) -> None:
        work = self._loaded(given, beside) if isinstance(given, str | Path) else given
        if isinstance(work, Job) and not isinstance(work, PythonJob):
            self.refuse(work, work.build({}), task)
        elif isinstance(work, Flow) and not isinstance(work, PythonFlow):
            for node in _running(work.build({})):
                with blamed(node.name, node.where):
                    self._search_step(node, work.file, task)

    def _search_step(self, node: Node, beside: Path | None, task: str) -> None:
        if isinstance(node.step, gaps.Gap):
            raise node.step.refusal()
        if isinstance(node.step, Subflow):
            self._search(node.step.flow, beside, task)
        elif isinstance(node.step, Template) and node.cls is Subflow:
            self._search(node.step.options.get("flow"), beside, task)

    def _loaded(self, name: str | Path, beside: Path | None) -> object:
        """None for Python, which would run, and for a faulty file, which is its task's failure."""
        if "${" in str(name) or ".py:" in f"{name}:":
            return None
        with code.beside(beside):
            path = code.locate(name)
        if path.resolve() not in self._searched:
            self._searched.add(path.resolve())
            try:
                return self.load(path)
            except (RowmillError, OSError) as error:
                if isinstance(error, RowmillError) and gaps.is_refusal(error):
                    raise
        return None


def _running(graph: Graph) -> Iterator[Node]:
    """The steps, but for those in a branch that is off whatever the parameters."""
    nodes, off = {node.name: node for node in graph.nodes}, set()
    for node in graph.nodes:
        is_barrier = isinstance(node.step, When) and node.step.condition == "false"
        is_cut = node.enabled is False and not node.source
        with suppress(CheckError):
            is_cut |= bool(node.source and split(node.source, nodes)[0] in off)
        if is_barrier or (is_cut and not _joins(node)):
            off.add(node.name)
        elif node.enabled is not False:
            yield node


def _joins(node: Node) -> bool:
    return node.cls.without is not Step.without
