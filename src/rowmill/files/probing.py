"""Find which parameters of a Python flow or job can stay parameters in YAML.

A function's graph is all that can be saved. So the function is called with a marker for each path,
which is trusted only if filling it in gives the graph that real values give.
"""

import inspect
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rowmill.files import entries, task_entries
from rowmill.files.yaml_writing import Block
from rowmill.jobs.calling import Call
from rowmill.jobs.job import InlineJob, Job, TaskGraph
from rowmill.jobs.nested import InlineFlow, Run
from rowmill.jobs.task import Task
from rowmill.model import options, params, templates
from rowmill.model.configured import option_model
from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.flow import Flow, Graph, Node
from rowmill.model.params import REQUIRED, Secret
from rowmill.model.project import Project


def entries_of(work: Flow | Job, graph: Graph | TaskGraph, folder: Path) -> list[Block]:
    if isinstance(graph, Graph):
        return entries.of(graph, folder)
    return task_entries.of(graph, folder, work.file)


def graph_with_params(
    work: Flow | Job, given: Mapping[str, Any], folder: Path
) -> tuple[Graph | TaskGraph, list[str]]:
    """The graph with markers in it, and the parameters that it still needs."""
    paths = _of_type(work, "path")
    lacking = [n for n in paths if n not in given and work.params[n].default is REQUIRED]
    stand_ins = {name: Secret(entries.marker(name)) for name in _of_type(work, "secret")}
    values = _bound(work, {**given, **stand_ins, **{name: _probe(name) for name in lacking}})

    kept = [name for name in paths if _is_only_passed_on(work, values, name, folder)]
    for name in set(lacking) - set(kept):
        raise _needs_value(name)
    graph = work.build({**values, **{name: Path(entries.marker(name)) for name in kept}})
    text = " ".join(templates.texts(entries_of(work, graph, folder)))
    used = set(re.findall(r"\$\{?(\w+)", text.lower()))
    if isinstance(graph, TaskGraph):
        kept += [name for node in graph.nodes for name in _taken_by_name(node.task, work)]
    return graph, [name for name in work.params if name in kept or name.lower() in used]


def _taken_by_name(task: Task, job: Flow | Job) -> Iterable[str]:
    """The variables that a task may use without naming them. A file may change, so takes any."""
    given = task.options()
    work, passed = given.get("file", given.get("function")), given.get("params", {})
    if not isinstance(task, Run | Call) or isinstance(work, InlineFlow):
        return []
    if isinstance(work, InlineJob):
        return [name for node in work.build({}).nodes for name in _taken_by_name(node.task, job)]
    names: Iterable[str] = job.params
    if isinstance(work, Flow | Job):
        names = work.params
    elif callable(work):
        wanted = inspect.signature(work).parameters
        names = names if any(each.kind is each.VAR_KEYWORD for each in wanted.values()) else wanted
    return [name for name in names if name not in passed]


def _of_type(work: Flow | Job, type_name: str) -> list[str]:
    return [name for name, param in work.params.items() if param.type_name == type_name]


def _bound(work: Flow | Job, given: Mapping[str, Any]) -> dict[str, Any]:
    """A connection is saved by its name, so none is looked up."""
    connections = {name: entries.marker(name) for name in _of_type(work, "connection")}
    others = {name: each for name, each in work.params.items() if name not in connections}
    try:
        values = {name: each for name, each in given.items() if name in others}
        return params.bind(others, values, Project(), {}) | connections
    except params.MissingParam as error:
        raise _needs_value(error.name) from None


def _needs_value(name: str) -> CheckError:
    return CheckError(f"the graph may depend on {name}, so give its value in `params`")


def _probe(name: str) -> Path:
    """A path with every part, so that a function which takes one apart gives itself away."""
    return Path(f"/probe/{name}.x")


def _is_only_passed_on(
    work: Flow | Job, values: Mapping[str, Any], name: str, folder: Path
) -> bool:
    def built(value: Path) -> Graph | TaskGraph:
        return work.build({**values, name: value})

    if values[name] is None:
        return False
    try:
        marked = built(Path(entries.marker(name)))
        _refuse_pasted_sql(marked, name, folder)
        steps = entries_of(work, marked, folder)
        return all(
            _filled(steps, name, value) == entries_of(work, built(value), folder)
            for value in (values[name], _probe(name))
        )
    except RowmillError:
        return False


def _refuse_pasted_sql(graph: Graph | TaskGraph, name: str, folder: Path) -> None:
    for node in graph.nodes:
        if isinstance(node, Node):
            model, given = option_model(node.cls), entries.options(node, folder)
        elif isinstance(inner := node.task.options().get("file"), InlineFlow | InlineJob):
            _refuse_pasted_sql(inner.build({}), name, folder)
            continue
        else:
            model = option_model(type(node.task))
            given = templates.map_text(node.task.options(), entries.unmarked)
        if name in templates.placeholders(given):
            options.refuse_pasted_sql(model, templates.marked(given))


def _filled(steps: Any, name: str, value: Path) -> Any:
    placeholder, text = f"${{{name}}}", templates.escape(str(value))

    def fill(each: str) -> str:
        # Python joins Path(".") and a name to just that name.
        each = each.replace(f"{placeholder}/", "") if text == "." else each
        return each.replace(placeholder, text)

    return templates.map_text(steps, fill)
