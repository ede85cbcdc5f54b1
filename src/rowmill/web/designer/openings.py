"""The file that a step or a task runs, for the page to open."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rowmill.files.loading import file_of
from rowmill.jobs.job import InlineJob, Job, PythonJob
from rowmill.jobs.nested import InlineFlow
from rowmill.jobs.recording import param_text
from rowmill.model import code
from rowmill.model.context import RunContext
from rowmill.model.flow import Flow, PythonFlow
from rowmill.model.project import Connection
from rowmill.web import folder


def opening(work: Any, given: Mapping[str, Any], run: RunContext) -> dict[str, Any] | None:
    """Its path, and those of the given values that hold no secret."""
    if isinstance(work, InlineFlow | InlineJob):
        return None
    file = work.file if isinstance(work, Flow | Job) else Path(work)
    if not (file and folder.is_served(file_of(file)) and file_of(file).is_file()):
        return None
    function = f":{work.name}" if isinstance(work, PythonFlow | PythonJob) else ""
    texts = {
        key: code.relative(value, Path()) if isinstance(value, Path) else param_text(value)
        for key, value in given.items()
        if not isinstance(value, Connection | None)
    }
    plain = {k: t for k, t in texts.items() if t not in run.secrets and run.masked(t) == t}
    return {"path": code.relative(file, Path()) + function, "params": plain}
