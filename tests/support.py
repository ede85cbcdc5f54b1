"""What many tests use."""

from pathlib import Path

import pytest

import rowmill as rm
from rowmill.api import Launch
from rowmill.jobs.context import TaskContext
from rowmill.model.context import RunContext
from rowmill.model.project import Project

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the public test files are absent")


def rows(stream, *, batch_rows=65_536):
    """A stream's rows as dicts. A small `batch_rows` sends them through in many batches."""
    return Launch(stream, batch_rows=batch_rows).rows([None])[0].table.to_pylist()


def with_rejects(stream, *, batch_rows=65_536):
    """The rows and the rejects of a step, from one run."""
    both = [
        stream >> rm.PassThrough().named("kept"),
        stream.rejects >> rm.PassThrough().named("bad"),
    ]
    found = Launch(both, batch_rows=batch_rows).rows(["kept", "bad"])
    return tuple(each.table.to_pylist() for each in found)


def column(stream, name, **options):
    return [row[name] for row in rows(stream, **options)]


def write(name, content):
    """Make a file, from bytes or from text in UTF-8 with its line ends as given."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def perform(task, project=None, **variables):
    """Run one task with no job around it, and give the variables that it sets."""
    context = TaskContext(task.kind, RunContext(project or Project()), variables)
    try:
        task.filled(context).run(context)
    finally:
        context.run.close()
    return context.run.handover.variables
