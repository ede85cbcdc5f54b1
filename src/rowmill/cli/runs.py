"""The command runs."""

import json as json_text
import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from rowmill import display
from rowmill.cli.reporting import count_lines
from rowmill.display import one_line
from rowmill.files.loading import file_of
from rowmill.files.project_search import find_project
from rowmill.jobs.history import History
from rowmill.jobs.records import RunRecord, TaskRecord
from rowmill.model.errors import ParamError
from rowmill.model.state import State

_SHOWN_ERROR = 70


def runs(*which: str, limit: int = 20, failed: bool = False, json: bool = False) -> None:
    """List the latest runs, or show one. Times are in UTC.

    Args:
        which: A run's number, to show it; a job's or a flow's file, for its runs alone; or both.
        limit: How many runs to list. By default 20.
        failed: List only those that did not end well.
        json: Print JSON Lines.
    """
    numbers = [int(word) for word in which if word.isdecimal() and len(word) < 19]
    files = [file_of(word) for word in which if not word.isdecimal()]
    if len(numbers) > 1 or len(files) > 1 or len(numbers) + len(files) < len(which):
        raise ParamError("give one run's number, one file, or one of each")
    if limit < 1:
        raise ParamError("--limit must be 1 or more")
    file = files[0] if files else None
    state = State(find_project(file), file)
    history = History(state.folder)
    if numbers:
        if (run := history.run(numbers[0])) is None:
            raise ParamError(f"there is no run {numbers[0]} in {history.path}")
        print(_json(run) if json else _shown(run))
    elif not (found := history.runs(limit, state.name or None, failed=failed)):
        print(f"no such runs are recorded in {history.path}", file=sys.stderr)
    else:
        print("\n".join(map(_json, found)) if json else _listed(found))


def _json(run: RunRecord) -> str:
    facts: dict[str, Any] = {"run": run.id, **asdict(run)}
    del facts["id"], facts["key"]
    for task in facts["tasks"]:
        del task["path"]
    if not run.tasks:
        del facts["tasks"]
    return json_text.dumps(facts, default=datetime.isoformat)


def _listed(found: list[RunRecord]) -> str:
    rows = [["run", "started", "took", "status", "file", "error"]]
    for run in found:
        error = one_line((run.error or "").partition("\n")[0])
        error = error if len(error) <= _SHOWN_ERROR else error[: _SHOWN_ERROR - 1] + "…"
        rows.append([str(run.id), _time(run.started), _took(run), run.status, _file(run), error])
    return display.aligned(rows)


def _shown(run: RunRecord) -> str:
    facts = {
        "run": run.id,
        "name": run.name,
        "file": run.file,
        "environment": run.environment,
        "resumes": run.resumes,
        "started": _time(run.started),
        "took": _took(run),
        "status": run.status,
        "error": run.error,
    }
    rows = [
        ["" if number else name, one_line(line)]
        for name, value in facts.items()
        for number, line in enumerate(str(value or "").splitlines())
    ]
    rows += [["parameter", f"{name}={one_line(value)}"] for name, value in run.params.items()]
    tasks = [
        [one_line(task.name), task.status, _took(task), str(task.tries or ""), _cause(task)]
        for task in run.tasks
    ]
    sections = [
        display.aligned(rows),
        tasks and display.aligned([["task", "status", "took", "tries", "error"], *tasks]),
        count_lines([(task.name, each) for task in run.tasks for each in task.counts]),
    ]
    return "\n\n".join(each for each in sections if isinstance(each, str) and each)


def _file(run: RunRecord) -> str:
    path = Path(run.file)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return one_line(str(shown) if run.name == path.stem else f"{shown}:{run.name}")


def _cause(task: TaskRecord) -> str:
    return one_line((task.error or "").partition("\n")[0])


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"


def _took(record: RunRecord | TaskRecord) -> str:
    return "" if record.seconds is None else f"{record.seconds:.2f} s"
