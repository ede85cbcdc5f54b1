"""A Python flow or job as the content of a file, to be looked at and never saved."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rowmill.files import entries, task_entries
from rowmill.files.job_format import INLINE, INLINE_JOB
from rowmill.files.yaml_writing import spelt
from rowmill.jobs.job import InlineJob, Job, TaskGraph, TaskNode
from rowmill.jobs.nested import InlineFlow
from rowmill.model import code, params
from rowmill.model.connections import without_password
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow, Graph, Node
from rowmill.model.params import Secret
from rowmill.model.project import Connection
from rowmill.web.designer.drafts import Item
from rowmill.web.parameters import described_in

_STAND_INS: dict[str, Callable[[str], object]] = {
    "text": str,
    "path": Path,
    "secret": Secret,
    "connection": lambda name: Connection(url=name),
}
"""For parameters with no value yet, whose names can be shown in its place."""


def values_to_draw(work: Flow | Job, given: Mapping[str, Any], run: RunContext) -> dict[str, Any]:
    project, given = run.project.seen_from(work.file), dict(given)
    for each in described_in(project, work):
        if each["required"] and each["type"] in _STAND_INS:
            given.setdefault(each["name"], _STAND_INS[each["type"]](f"${{{each['name']}}}"))
    return params.bind(work.params, given, project, run.secrets)


def content_of(work: Flow | Job, given: Mapping[str, Any], run: RunContext) -> dict[str, Any]:
    values = values_to_draw(work, given, run)
    about = {"description": work.description} if work.description else {}
    return {**about, **_shown(_listed(work.build(values)), run)}


def _listed(graph: Graph | TaskGraph) -> dict[str, list[Item]]:
    if isinstance(graph, Graph):
        return {INLINE: list(map(_step, graph.nodes))}
    return {INLINE_JOB: list(map(_task, graph.nodes))}


def _step(node: Node) -> Item:
    options = node.step.options
    work = entries.shortened(node.cls, dict(options() if callable(options) else options))
    return {"name": node.name, **entries.settings(node, None), node.cls.kind: work}


def _task(node: TaskNode) -> Item:
    item = {"name": node.name, **task_entries.settings(node.settings)}
    item |= {"after": list(map(str, node.after))}
    item |= {"on_error": list(map(str, node.on_error))} if node.on_error else {}
    options = node.task.options()
    if isinstance(inner := options.get("file"), InlineFlow | InlineJob):
        return item | _listed(inner.build({}))
    return item | {node.task.kind: entries.shortened(type(node.task), options)}


def _shown(value: Any, run: RunContext) -> Any:
    if isinstance(value, Mapping):
        return {_shown(key, run): _shown(item, run) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item, run) for item in value]
    if isinstance(value, Path) and value.is_relative_to(Path.cwd()):
        return code.relative(value, Path())
    if isinstance(value, str | Path):
        return without_password(run.masked(str(value)))
    if isinstance(value, Flow | Job):
        return value.name
    try:
        spelt(value)
    except CheckError:
        return getattr(value, "__name__", None) or f"a {type(value).__name__} in Python"
    return value
