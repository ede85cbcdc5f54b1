"""Make a job of a YAML file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rowmill.files import yaml_flow
from rowmill.files.job_format import INLINE, INLINE_JOB, INLINE_OPTION, JobFile, TaskEntry
from rowmill.files.yaml_text import Document, Route, validated
from rowmill.jobs.job import InlineJob, Job, TaskGraph, TaskNode, Trigger, name_tasks
from rowmill.jobs.nested import InlineFlow, Run
from rowmill.jobs.order import Order
from rowmill.jobs.settings import Settings
from rowmill.jobs.task import TASKS, Task, Template
from rowmill.model import code, options, templates
from rowmill.model.configured import option_model
from rowmill.model.errors import CheckError, unknown
from rowmill.model.flow import Flow, Graph
from rowmill.model.functions import Function
from rowmill.model.options import OptionError, each
from rowmill.model.step import MAIN, STEPS, Ref

_IN_PLACE = (INLINE, INLINE_JOB)


def flow_or_job(document: Document) -> Flow | Job:
    return _job(document) if "job" in document.content else yaml_flow.read_flow(document)


def _job(document: Document) -> Job:
    with document.at():
        yaml_flow.check_list(document.content["job"], ("job",), "task")
        file = validated(JobFile, document.content)
    params = yaml_flow.read_params(document, file.params)
    with code.beside(document.path):
        functions = yaml_flow.read_functions(document, file.functions)
        graph = _graph(document, ("job",), file.job, functions)
    path = document.path
    settings = file.parallel, file.inherit, file.expand
    return Job(path.stem, params, lambda _: graph, file.description, path, *settings)


def _graph(
    document: Document, route: Route, items: Any, functions: Mapping[str, Function]
) -> TaskGraph:
    entries = [_Entry.of(document, (*route, n), item, functions) for n, item in enumerate(items)]
    given = [(entry.settings.name, entry.task.default_name, entry.where) for entry in entries]
    nodes: list[TaskNode] = []
    is_linked = any(entry.settings.has_links for entry in entries)
    for entry, name in zip(entries, name_tasks(given), strict=True):
        nodes.append(entry.node(name, [] if is_linked else nodes))
    Order(nodes)
    return TaskGraph(nodes, functions)


@dataclass
class _Entry:
    """One item of `job`."""

    settings: TaskEntry
    task: Task
    where: str

    @classmethod
    def of(
        cls, document: Document, route: Route, item: Any, functions: Mapping[str, Function]
    ) -> "_Entry":
        with document.at(*route):
            settings = validated(TaskEntry, item)
            options.refuse_pasted_sql(TaskEntry, templates.marked(item))
            own = settings.model_extra or {}
            kind = _kind([key for key in own if not (key == INLINE_OPTION and INLINE in own)])
        with _blamed(settings.name or kind), document.at(*route, kind):
            if kind == INLINE:
                task = _inline(document, (*route, kind), item, functions)
            elif kind == INLINE_JOB:
                task = _inline_job(document, (*route, kind), item[kind], functions)
            else:
                task = _task(TASKS[kind], item[kind])
        return cls(settings, task, document.where(route))

    def node(self, name: str, above: list[TaskNode]) -> TaskNode:
        own = self.settings
        settings = Settings.model_construct(**{n: getattr(own, n) for n in Settings.model_fields})
        after, on_error = (tuple(map(_trigger, each(e or []))) for e in (own.after, own.on_error))
        node = TaskNode(
            name, self.task, settings, after, on_error, own.note, own.position, self.where
        )
        if own.after is not None or own.on_error or not (before := implied(node, above)):
            return node
        if is_uncertain(before):
            raise node.fault(f"{before.name}, above it, may not run; say what it comes `after`")
        return replace(node, after=(Trigger(before.name),))


def implied(node: TaskNode, above: list[TaskNode]) -> TaskNode | None:
    """The task that one with no triggers comes after."""
    ordinary = [other for other in above if not other.settings.always]
    return ordinary[-1] if ordinary and not node.settings.always else None


def is_uncertain(node: TaskNode) -> bool:
    """Whether a reader could doubt that the task below is meant to follow this one."""
    return bool(node.on_error or node.settings.when)


def _trigger(reference: str) -> Trigger:
    task, _, step = reference.partition("/")
    return Trigger(task, step or None)


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except CheckError as error:
        error.task = name
        raise


def _kind(keys: list[str]) -> str:
    kinds = [key for key in keys if key in _IN_PLACE or key in TASKS]
    for key in (key for key in keys if key not in kinds):
        if kinds and kinds[0] in TASKS and key in option_model(TASKS[kinds[0]]).model_fields:
            raise OptionError(f"{key} is an option of {kinds[0]}, so indent it under that", (key,))
        if key in STEPS:
            raise OptionError(f"{key} is a step, so it belongs in the list of a `flow`", (key,))
        names = [*TaskEntry.model_fields, *([] if kinds else [*TASKS, *_IN_PLACE])]
        raise OptionError(unknown("setting" if kinds else "task", key, names), (key,))
    if len(kinds) != 1:
        raise CheckError(f"each `-` starts one task, but this has {' and '.join(kinds) or 'none'}")
    return kinds[0]


def _task(cls: type[Task], given: Any) -> Task:
    model = option_model(cls)
    is_short = given is not None and (cls.bare or not isinstance(given, dict))
    named = {next(iter(model.model_fields)): given} if is_short else given or {}
    try:
        if not templates.placeholders(named):
            return cls.from_options(templates.fill(named, {}, {}))
        options.refuse_pasted_sql(model, templates.marked(named))
        return cls.from_options(templates.map_text(named, _template))
    except OptionError as error:
        error.path = error.path[is_short:]
        raise


def _template(text: str) -> str:
    return Template(text) if "${" in text else text


def _inline(document: Document, route: Route, item: Any, functions: Mapping[str, Function]) -> Task:
    steps, beside = item[INLINE], {key: item[key] for key in item if key == INLINE_OPTION}
    if not (steps and isinstance(steps, list | dict)):
        raise CheckError("`flow` is a list of steps; to run a file, write `run`")
    yaml_flow.check_list(steps, (), "step")
    nodes = yaml_flow.read_nodes(document, route, steps, None)
    graph = Graph(nodes, {MAIN: Ref(nodes[-1].name)}, functions)
    flow = InlineFlow(INLINE, {}, lambda _: graph, file=document.path)
    return Run.from_options({"file": flow, **beside})


def _inline_job(
    document: Document, route: Route, tasks: Any, functions: Mapping[str, Function]
) -> Task:
    if not (tasks and isinstance(tasks, list | dict)):
        raise CheckError("`job` is a list of tasks; to run a file, write `run`")
    yaml_flow.check_list(tasks, (), "task")
    job = InlineJob.of(_graph(document, route, tasks, functions), document.path)
    return Run.from_options({"file": job})
