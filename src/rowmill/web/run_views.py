"""A run as the page is told of it."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rowmill.jobs.records import RunRecord, Status, TaskRecord, without_turns
from rowmill.model.errors import listed
from rowmill.web.children import Child
from rowmill.web.folder import is_served
from rowmill.web.past_runs import target_of

MOST_TASKS = 500
_NAME = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PLACE = re.compile(
    rf"(?=task |step )(?:task (?P<task>{_NAME}))?(?:, )?(?:step (?P<step>{_NAME}))?"
    r"(?: \((?P<where>.+?)\))?: "
)


def brief(run: RunRecord, child: Child | None) -> dict[str, Any]:
    """A child knows why it died, and how it stands before the history does."""
    told = child.record if child else run
    return {
        "id": str(run.id or (child and child.key)),
        "number": run.id,
        "file": child.target if child else target_of(run),
        "environment": run.environment,
        "status": told.status,
        "started": told.started,
        "seconds": told.seconds,
        "failure": failure(told.error) if told.error else None,
        "child": child and child.key,
        "cancels": child.cancels if child else 0,
        "rows_read": sum(child.rows.get("read", {}).values()) if child else None,
    }


def live(child: Child) -> dict[str, Any]:
    return brief(child.record, child) | {
        "counts": child.rows.get("passed", {}),
        "tasks": child.tasks,
        "rows": _rows(child.rows, {}),
        "shares": child.shares,
    }


def whole(run: RunRecord, child: Child | None) -> dict[str, Any]:
    is_flow = [(each.name, each.started) for each in run.tasks] == [(run.name, run.started)]
    rows, paths = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
    for task in run.tasks:
        for count in task.counts:
            step = count.step if is_flow else f"{without_turns(task.name)}/{count.step}"
            rows[count.verb][step] += count.rows
            paths[step].update([count.path] if count.path else [])
    tasks = [] if is_flow else run.tasks
    shown = _foremost(tasks)
    return brief(run, child) | {
        "params": run.params,
        "resumes": run.resumes,
        "timeline": list(map(_task, shown)),
        "tasks_left_out": len(tasks) - len(shown),
        "rows": _rows(child.rows if child else rows, paths),
        "shares": child.shares if child else {},
    }


def failure(error: str) -> dict[str, str | None]:
    """The history keeps an error as text, which begins with its place.

    >>> failure("task 'load', step 'cast' (gone.yaml:4): no column 'a'")
    {'message': "no column 'a'", 'task': 'load', 'step': 'cast', 'where': 'gone.yaml:4', \
'file': None}
    """
    if not (found := _PLACE.match(error)):
        return {"message": error} | dict.fromkeys(["task", "step", "where", "file"])
    task, step = (found[noun] and _unquoted(found[noun]) for noun in ("task", "step"))
    file = Path(re.sub(r":\d+$", "", found["where"] or ""))
    return {
        "message": error[found.end() :],
        "task": task and without_turns(task),
        "step": step,
        "where": found["where"],
        "file": file.as_posix() if is_served(file) and file.is_file() else None,
    }


def _unquoted(name: str) -> str:
    try:
        return str(ast.literal_eval(name))
    except (ValueError, SyntaxError):
        return name[1:-1]


def _foremost(tasks: list[TaskRecord]) -> list[TaskRecord]:
    """Of a long loop, the first turns and those that did not end well."""

    def is_routine(task: TaskRecord) -> bool:
        is_notable = task.error or task.status in (Status.RUNNING, Status.STOPPED, Status.DIED)
        return task.name != without_turns(task.name) and not is_notable

    kept = {each.name for each in sorted(tasks, key=is_routine)[:MOST_TASKS]}
    return [each for each in tasks if each.name in kept]


def _task(task: TaskRecord) -> dict[str, Any]:
    facts = ("name", "status", "started", "seconds", "tries", "error")
    return {name: getattr(task, name) for name in facts}


def _rows(
    rows: Mapping[str, Mapping[str, int]], paths: Mapping[str, set[str]]
) -> list[dict[str, Any]]:
    return [
        {
            "verb": verb,
            "step": step,
            "rows": count,
            "path": listed(sorted(paths.get(step, ())), 1) if verb in ("read", "written") else "",
        }
        for verb in ("read", "rejected", "written", "passed")
        for step, count in rows.get(verb, {}).items()
    ]
