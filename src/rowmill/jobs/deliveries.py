"""The files that finished flows read, so that a resumed job removes none that it has not read.

A sender may reuse a name between a failure and its `--resume`. The flow is then "done earlier",
and the task that tidies up after it would take the new file away unread.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from rowmill.connectors.definitions import Read, Write
from rowmill.connectors.file_sink import FileSink
from rowmill.connectors.file_source import FileSource
from rowmill.connectors.stores import Entry
from rowmill.jobs.file_choice import entry_at
from rowmill.jobs.journal import Journal
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.locations import RemotePath, location
from rowmill.model.resolve import Placed

_NOTES = "files"


class Deliveries:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unread: dict[str, list[float]] = {}

    def review(self, run: RunContext) -> None:
        """Find what has changed since the unfinished run, before any task can change more."""
        read: dict[str, list[float] | None] = {}
        for note in self._journal.notes(_NOTES):
            read.update(note)
        with closing(run.for_task("", {})) as looking, run.cancel.calling(looking.stopping.set):
            for name, stamp in read.items():
                now = None
                with suppress(RowmillError):  # A task that needs the file will say what is wrong.
                    now = entry_at(location(name), looking) if stamp else None
                if now and _stamp(now) != stamp:
                    self._unread[name] = _stamp(now)
                    run.say("", f"warning: {now} has changed since a finished task read it")

    def note(self, steps: Sequence[Placed], run: RunContext) -> None:
        """For a flow that has committed."""
        readers = [each.name for each in steps if isinstance(each.step, FileSource | Read)]
        read = (entry for name in readers for entry in run.chosen.get(name, ()))
        files: dict[str, list[float] | None]
        files = {_name(each.path): _stamp(each) for each in read if not _has_login(each.path)}
        files |= dict.fromkeys(map(_name, _paths(steps, (FileSink, Write), run)))
        for name in files:
            self._unread.pop(name, None)
        if files:
            self._journal.note(_NOTES, files)

    def refuse_unread(self, going: Iterable[Entry]) -> None:
        for file in going if self._unread else ():
            if self._unread.get(_name(file.path)) == _stamp(file):
                raise RunError(
                    f"{file} has changed since a finished task read it, so it would go unread; "
                    "to load it, run the job without --resume"
                )


def _paths(steps: Sequence[Placed], kinds: tuple[type, ...], run: RunContext) -> list[Path]:
    names = [each.name for each in steps if isinstance(each.step, kinds)]
    paths = [location(run.paths[name]) for name in names if name in run.paths]
    return [path for path in paths if not _has_login(path)]


def _has_login(path: Path) -> bool:
    """Such a path cannot be stored with its password, nor found again without."""
    return isinstance(path, RemotePath) and "@" in path.parts[1]


def _name(path: Path) -> str:
    return str(path) if isinstance(path, RemotePath) else os.path.realpath(path)


def _stamp(file: Entry) -> list[float]:
    # Not the entry's version, as a disk's device number may differ after a restart.
    # In whole seconds on a server, since S3 gives fractions in a listing and not otherwise.
    return [file.size, int(file.modified) if isinstance(file.path, RemotePath) else file.modified]
