"""Tasks that copy, move, delete and wait for files, on this machine or on a server."""

from dataclasses import KW_ONLY
from functools import cache
from pathlib import Path
from time import monotonic

from rowmill.connectors import finding
from rowmill.connectors.staging import side_by_side
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.jobs.archives import Unzip, Zip
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import (
    Choice,
    Existing,
    Missing,
    Place,
    Places,
    each_place,
    entry_at,
    identity,
    within,
)
from rowmill.jobs.task import Task, task
from rowmill.jobs.transfers import Transfers
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, counted
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.options import Duration

__all__ = ["Copy", "Delete", "Move", "Unzip", "WaitForFile", "Zip"]

_LOCAL_PAUSE = 0.2
_REMOTE_PAUSE = 5.0


@task
class _Transferring(Task):
    source: Places
    """A file, a glob, or a folder, which stands for all that is in it. Or a list of these."""
    target: Place
    """A file, or a folder: one that exists, ends in `/`, or has no ending such as `.csv`."""
    _: KW_ONLY
    missing: Missing = "fail"
    """What happens if a source finds nothing."""

    def _transfer(self, context: TaskContext, existing: Existing, *, moving: bool) -> None:
        choice = Choice.of(self.source, self.missing, context.run)
        if moving and context.deliveries:
            context.deliveries.refuse_unread(choice.files)
        done = skipped = 0
        if choice.files or choice.folders:
            transfers = Transfers(choice, self.target, context.run, moving=moving)
            done, skipped = transfers.carry_out(existing)
        context.say(
            f"{'moved' if moving else 'copied'} {counted(done, 'file')} to {shown(self.target)}"
            + (f", and skipped {skipped:,}" if skipped else "")
        )


@task
class Copy(_Transferring):
    """Copy files. The copies appear whole, and all of them or none.

    >>> _ = Path("a.csv").write_text("n\\n1\\n")
    >>> _ = run(tasks.Copy("*.csv", "backup/"))
    >>> Path("backup/a.csv").read_text()
    'n\\n1\\n'
    """

    _: KW_ONLY
    existing: Existing = "replace"
    """What happens if a file is at a target already."""

    def run(self, context: TaskContext) -> None:
        self._transfer(context, self.existing, moving=False)


@task
class Move(_Transferring):
    """Move or rename files. No source is removed until every copy is in place.

    >>> _ = Path("a.csv").write_text("n\\n1\\n")
    >>> _ = run(tasks.Move("a.csv", "done/"))
    >>> Path("a.csv").exists(), Path("done/a.csv").exists()
    (False, True)
    """

    _: KW_ONLY
    existing: Existing = "fail"
    """What happens if a different file is at a target already. A skipped source stays."""

    def run(self, context: TaskContext) -> None:
        self._transfer(context, self.existing, moving=True)


@task
class Delete(Task):
    """Delete files. A link is deleted, and never what it leads to.

    >>> _ = Path("a.tmp").write_text("")
    >>> _ = run(tasks.Delete("*.tmp"))
    >>> Path("a.tmp").exists()
    False
    """

    path: Places
    """A file or a glob, or a list of these."""
    _: KW_ONLY
    folders: bool = False
    """Whether folders are deleted too, with all that is in them."""
    missing: Missing = "ignore"
    """What happens if a path finds nothing."""

    def run(self, context: TaskContext) -> None:
        run = context.run
        found = {e.path: e for each in each_place(self.path) for e in self._chosen(each, run)}
        folders = [entry for entry in found.values() if _is_folder(entry)]
        files = [entry for entry in found.values() if not _is_folder(entry)]
        if context.deliveries:
            context.deliveries.refuse_unread(files)

        def remove(entry: Entry) -> None:
            run.stopping.check()
            with failing("delete", entry.path):
                store_of(entry.path, run).remove(entry)

        side_by_side(remove, files, run)
        for folder in sorted(folders, key=lambda each: -len(each.path.parts)):
            remove(folder)
        also = f" and {counted(len(folders), 'folder')}" if folders else ""
        context.say(f"deleted {counted(len(files), 'file')}{also}")

    def _chosen(self, pattern: Path, run: RunContext) -> list[Entry]:
        base, found = finding.find(pattern, run)
        if base is None and found and _is_folder(found[0]) and not self.folders:
            raise RunError(f"{found[0]} is a folder; to delete all that is in it, set `folders`")
        if base is not None:
            found = _not_through_links(found, base, run)
        found = [each for each in found if self.folders or not _is_folder(each)]
        if not found and self.missing == "fail":
            raise RunError(finding.absent(pattern, run).cause)
        for folder in list(filter(_is_folder, found)):
            _refuse_if_vital(folder, base, run)
            found += within(folder, run)
        return found


def _is_folder(entry: Entry) -> bool:
    return entry.kind == "folder" and not entry.is_link


def _not_through_links(found: list[Entry], base: Path, run: RunContext) -> list[Entry]:
    @cache
    def is_linked(folder: Path) -> bool:
        if len(folder.parts) <= len(base.parts):
            return False
        entry = entry_at(folder, run)
        return (entry is not None and entry.is_link) or is_linked(folder.parent)

    return [each for each in found if not is_linked(each.path.parent)]


def _refuse_if_vital(folder: Entry, base: Path | None, run: RunContext) -> None:
    """Such a path is what is left of another when a variable is empty."""
    if isinstance(folder.path, RemotePath):
        if folder.path.parts[2:] in ((), ("~",)):
            raise RunError(f"{folder} is all there is; if you mean that, write {folder}/*")
        return
    place = identity(folder.path, run)
    for vital, name in ((Path.cwd(), "working"), (location("~"), "home")):
        if identity(vital, run).is_relative_to(place):
            raise RunError(f"to delete {folder} would delete the {name} folder")
    if base is not None and str(base) == base.anchor:
        raise RunError(f"{folder} is at the top of the disk; no glob deletes such a folder")


@task
class WaitForFile(Task):
    """Wait until a file exists and has stopped changing. The task's `timeout` bounds the wait.

    >>> _ = Path("orders.csv").write_text("n\\n1\\n")
    >>> _ = run(tasks.WaitForFile("orders*.csv", steady="100ms", variable="found").timeout("1h"))
    """

    path: Place
    """A file or a glob. With a glob, all the files that match must have stopped changing."""
    _: KW_ONLY
    steady: Duration = 2.0
    """How long size and time must have stayed the same. With 0, it is enough to exist."""
    variable: str | None = None
    """A variable to set to the path that was found; of several, the first in name order."""

    def sets(self) -> list[str]:
        return [self.variable] if self.variable else []

    def run(self, context: TaskContext) -> None:
        run, path, steady = context.run, location(self.path), float(self.steady)
        seen, since, pause = finding.files(path, run), monotonic(), _LOCAL_PAUSE
        if not seen:
            context.say(f"waiting for {shown(path)}")
        looked = since
        while not seen or looked - since < steady:
            run.stopping.sleep(min(pause, since + steady - looked) if seen else pause)
            pause = min(pause * 2, _REMOTE_PAUSE) if isinstance(path, RemotePath) else pause
            looked, found = monotonic(), finding.files(path, run)
            if found != seen:
                seen, since = found, (looked := monotonic())
        more = f" and {len(seen) - 1:,} more" if len(seen) > 1 else ""
        context.say(f"found {seen[0]}{more}")
        if self.variable:
            context.set(self.variable, seen[0].path)
