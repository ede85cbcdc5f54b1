"""The project's part of the history."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rowmill.files.loading import file_of
from rowmill.files.project_search import project_file
from rowmill.jobs import journal
from rowmill.jobs.history import History
from rowmill.jobs.records import RunRecord, Status
from rowmill.model.project import Project
from rowmill.model.state import State
from rowmill.web.project import MARKED


def state_of(file: Path | None = None) -> State:
    """The project file is not read, so that a fault in it hides no run."""
    found = project_file(file)
    return State(Project(file=found and found.resolve()), file)


class PastRuns:
    """Each run's `file` is relative to the project."""

    def __init__(self) -> None:
        self._state = state_of()
        self._history = History(self._state.folder)
        self._prefix = replace(self._state, file=Path("_")).name.removesuffix("_")

    def page(
        self, file: str | None, before: int | None, limit: int, *, failed: bool
    ) -> tuple[list[RunRecord], int | None]:
        """With the `before` of the next page, if there is one."""
        name = file and replace(self._state, file=file_of(file)).name
        found = self._history.within(self._prefix, name, before, limit + 1, failed=failed)
        return list(map(self._own, found[:limit])), found[limit - 1].id if found[limit:] else None

    def run(self, number: int) -> RunRecord | None:
        run = self._history.run(number)
        if run is None or not run.file.startswith(self._prefix):
            return None
        return None if Path(self._own(run).file).is_absolute() else run

    def can_resume(self, run: RunRecord) -> bool:
        last = journal.last_run(self._state.folder / "jobs" / run.key)
        return run.status is not Status.RUNNING and last == run.id

    def _own(self, run: RunRecord) -> RunRecord:
        run.file = run.file.removeprefix(self._prefix)
        return run


def target_of(run: RunRecord) -> str:
    """Its file, with its name if that is one of several in a Python file."""
    if run.file.lower().endswith(".py"):
        with suppress(OSError):
            text = Path(run.file).read_text(errors="replace")
            marked = [name for _, name in MARKED.findall(text)]
            if run.name in marked and len(marked) > 1:
                return f"{run.file}:{run.name}"
    return run.file
