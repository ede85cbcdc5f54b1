"""A job's tasks as the entries under `job`, with nothing written that the loader would assume."""

from pathlib import Path
from typing import Any

from rowmill.files import entries
from rowmill.files.job_format import INLINE, INLINE_JOB, INLINE_OPTION
from rowmill.files.yaml_job import implied, is_uncertain
from rowmill.files.yaml_writing import Block
from rowmill.jobs.calling import Call
from rowmill.jobs.job import InlineJob, Job, TaskGraph, TaskNode, Trigger
from rowmill.jobs.nested import InlineFlow, Run
from rowmill.jobs.settings import Settings
from rowmill.jobs.task import Template
from rowmill.model import code
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow
from rowmill.model.options import each


def of(graph: TaskGraph, folder: Path, source: Path | None) -> list[Block]:
    """The entries for a file in the folder, of a job that came from the file `source`."""
    nodes = list(graph.nodes)
    is_linked = any(node.settings.has_links for node in nodes)
    links = [_triggers(node, [] if is_linked else nodes[:n]) for n, node in enumerate(nodes)]
    mentioned = {
        trigger.task
        for node, written in zip(nodes, links, strict=True)
        for trigger in (node.triggers if written else ())
    }
    for own in (node.settings for node in nodes):
        mentioned.update(each(own.then or []), each(own.otherwise or []))
    found = []
    for node, triggers in zip(nodes, links, strict=True):
        try:
            with code.beside(source):
                work = _work(node, folder)
        except CheckError as error:
            error.task, error.where = node.name, error.where or node.where
            raise
        # A flow's default name is its file's once it is saved, and may then clash with another.
        is_named = node.settings.name or node.name in mentioned or Run.kind in work
        name = {"name": node.name} if is_named else {}
        remarks = entries.remarks(node.note, node.position)
        found.append(Block(name | triggers | settings(node.settings) | work | remarks))
    return found


def _triggers(node: TaskNode, above: list[TaskNode]) -> dict[str, Any]:
    before = implied(node, above)
    assumed = (Trigger(before.name),) if before else ()
    if not node.on_error and node.after == assumed and not (before and is_uncertain(before)):
        return {}
    given = {"after": node.after, "on_error": node.on_error}
    written = {key: alone(list(map(str, tasks))) for key, tasks in given.items() if tasks}
    return written or {"after": []}


def alone(value: Any) -> Any:
    """A list of one name is written as that name."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def settings(own: Settings) -> dict[str, Any]:
    changed = {
        name: value
        for name, field in Settings.model_fields.items()
        if name != "name" and (value := getattr(own, name)) != field.default
    }
    return {
        name: entries.unmarked(value) if isinstance(value, str) else alone(entries.number(value))
        for name, value in changed.items()
    }


def _work(node: TaskNode, folder: Path) -> dict[str, Any]:
    task, given = node.task, node.task.options()
    if isinstance(task, Run) and isinstance(job := given["file"], InlineJob):
        if len(given) > 1:
            raise CheckError("YAML gives no options to tasks within a task; make a job of them")
        return {INLINE_JOB: of(job.build({}), folder, job.file)}
    if isinstance(task, Run) and isinstance(given["file"], InlineFlow | list | tuple):
        return _inline(given, folder)
    if isinstance(task, Run):
        given["file"] = _reference(given["file"], folder)
    elif isinstance(task, Call) and isinstance(given["function"], str):
        source, _, name = given["function"].rpartition(":")
        if source.endswith(".py") and not source.startswith("${"):
            given["function"] = Template(f"{_reference(source, folder)}:{name}")
    return {task.kind: entries.shortened(type(task), _plain(given, folder))}


def _inline(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    if not isinstance(flow := given.pop("file"), InlineFlow) or set(given) - {INLINE_OPTION}:
        raise CheckError("YAML gives no `params` to steps within a job; make a flow of them")
    return {INLINE: entries.of(flow.build({}), folder), **_plain(given, folder)}


def _reference(work: Flow | Job | Path | str, folder: Path) -> str:
    if isinstance(work, Flow | Job):
        return entries.reference(work, folder)
    if str(work).startswith("${"):
        return work if isinstance(work, Template) else str(work)
    relative = code.relative(code.locate(work), folder)
    return Template(relative) if isinstance(work, Template) else relative


def _plain(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {_plain(key, folder): _plain(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, folder) for item in value]
    return entries.unmarked(value) if isinstance(value, Template) else entries.plain(value, folder)
