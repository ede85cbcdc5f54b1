"""Tasks that ask whether files are there, and that wait for them."""

from dataclasses import KW_ONLY
from math import inf
from pathlib import Path
from time import monotonic
from typing import Literal

from rowmill.connectors import finding
from rowmill.connectors.stores import Entry
from rowmill.jobs import file_choice
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Place, Places
from rowmill.jobs.file_search import OnChosenFiles, OnFiles
from rowmill.jobs.task import task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import RemotePath, shown
from rowmill.model.options import Duration

_LOCAL_PAUSE = 0.2
_REMOTE_PAUSE = 5.0


@task
class IfFile(OnChosenFiles):
    """Go on only if files are there. If not, `otherwise` is followed, and nothing has failed.

    >>> run(IfFile("orders*.csv").then()).tasks
    {'if_file': 'false'}
    """

    path: Places
    """A file, a folder or a glob, or a list of these."""
    _: KW_ONLY
    state: Literal["present", "missing", "empty"] = "present"
    """What each path must be. An empty one is a folder with no file; no folder fails the task."""
    required: bool = False
    """Whether a path that is not so fails the task."""

    def run(self, context: TaskContext) -> None:
        for path in self.places(self.path):
            if self._holds(path, context.run):
                continue
            if self.required:
                fault = "already exists" if self.state == "missing" else f"is not {self.state}"
                raise RunError(f"{shown(path)} {fault}")
            context.is_true = False

    def _holds(self, path: Path, run: RunContext) -> bool:
        if self.state == "empty":
            file_choice.require_folder(path, run)
            return not self.choose(path, "fail", run).files
        if (found := self.searched(path, run)) is None:
            found = [each for each in self.find(path, run)[1] if not each.is_broken]
        else:
            found = [each for each in found if each.kind == "file"]
        return bool(found) == (self.state == "present")


@task
class WaitForFile(OnFiles):
    """Wait until a file exists and has stopped changing. The task's `timeout` bounds the wait.

    >>> _ = Path("orders.csv").write_text("n\\n1\\n")
    >>> _ = run(tasks.WaitForFile("orders*.csv", settle="100ms", into="found").timeout("1h"))
    """

    path: Place
    """A file or a glob. With a glob, all the files that match must have stopped changing."""
    _: KW_ONLY
    settle: Duration = 2.0
    """How long size and time must have stayed the same. With 0, it is enough to exist."""
    into: str | None = None
    """A variable to set to the path that was found; of several, the first in name order."""
    give_up: Duration | None = None
    """If no file has come by then, it ends well without one, and that variable is null."""

    def sets(self) -> list[str]:
        return [self.into] if self.into else []

    def run(self, context: TaskContext) -> None:
        path = self.place(self.path)
        seen = self._awaited(path, context)
        more = f" and {len(seen) - 1:,} more" if len(seen) > 1 else ""
        context.say(f"found {seen[0]}{more}" if seen else f"gave up waiting for {shown(path)}")
        if self.into:
            context.set(self.into, seen[0].path if seen else None)

    def _awaited(self, path: Path, context: TaskContext) -> list[Entry]:
        run, settle = context.run, float(self.settle)
        seen, since, pause = self._files(path, run), monotonic(), _LOCAL_PAUSE
        if not seen:
            context.say(f"waiting for {shown(path)}")
        looked, end = since, since + float(inf if self.give_up is None else self.give_up)
        while (left := (since + settle if seen else end) - looked) > 0:
            run.stopping.sleep(min(pause, left))
            pause = min(pause * 2, _REMOTE_PAUSE) if isinstance(path, RemotePath) else pause
            looked, found = monotonic(), self._files(path, run)
            if found != seen:
                seen, since = found, (looked := monotonic())
        return seen

    def _files(self, path: Path, run: RunContext) -> list[Entry]:
        return self.find(path, run)[1] if self.exact else finding.files(path, run)
