"""Tasks that copy, move and delete files, on this machine or on a server."""

from dataclasses import KW_ONLY
from functools import cache
from pathlib import Path
from typing import Literal

from rowmill.connectors.staging import side_by_side
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.archives import Unzip
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import (
    Existing,
    Missing,
    Place,
    Places,
    entry_at,
    identity,
    is_folder,
    within,
)
from rowmill.jobs.file_names import Naming
from rowmill.jobs.file_questions import WaitForFile
from rowmill.jobs.file_search import OnChosenFiles
from rowmill.jobs.packing import Zip
from rowmill.jobs.task import task
from rowmill.jobs.transfers import Transfers
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, counted
from rowmill.model.locations import RemotePath, location, shown

__all__ = ["Copy", "Delete", "Move", "Unzip", "WaitForFile", "Zip"]


@task
class _Transferring(Naming):
    source: Places
    """A file, a glob, or a folder, which stands for all that is in it. Or a list of these."""
    target: Place
    """A file, or a folder: one that exists, ends in `/`, or has no ending such as `.csv`."""
    _: KW_ONLY
    missing: Missing = "fail"
    """What happens if a source finds nothing. A folder is found, even with nothing to take."""
    folders: bool = False
    """Whether a search takes folders too, so that empty ones go along."""
    to_folder: bool | None = None
    """Whether the target is a folder, whatever its name. One that exists as such always is."""
    make_folder: bool = True
    """Whether the target's folder is made if it is missing. If not, the task fails."""

    def _transfer(self, context: TaskContext, existing: Existing, *, moving: bool) -> None:
        run, target = context.run, self.place(self.target)
        choice = self.choose(self.source, self.missing, run, folders=self.folders)
        to_folder = file_choice.ends_as_folder(self.target) or self.to_folder
        if moving and context.deliveries:
            context.deliveries.refuse_unread(choice.files)
        done = skipped = 0
        if choice.files or choice.folders:
            transfers = Transfers(choice, target, run, moving, to_folder, self.target_for)
            if not self.make_folder:
                file_choice.require_folder(transfers.folder, run)
            done, skipped = transfers.carry_out(existing)
        elif to_folder and not self.make_folder:
            file_choice.require_folder(target, run)
        elif to_folder and self.pattern is not None:
            file_choice.make_folders([target], run)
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
class Delete(OnChosenFiles):
    """Delete files. A link is deleted, and never what it leads to.

    >>> _ = Path("a.tmp").write_text("")
    >>> _ = run(tasks.Delete("*.tmp"))
    >>> Path("a.tmp").exists()
    False
    """

    path: Places
    """A file or a glob, or a list of these."""
    _: KW_ONLY
    folders: bool | Literal["only"] = False
    """Whether folders are deleted too, with all that is in them. With `only`, a file fails it."""
    missing: Missing = "ignore"
    """What happens if a path finds nothing."""

    def run(self, context: TaskContext) -> None:
        run = context.run
        found = {e.path: e for each in self.places(self.path) for e in self._chosen(each, run)}
        folders = [entry for entry in found.values() if is_folder(entry)]
        files = [entry for entry in found.values() if not is_folder(entry)]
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

    def _chosen(self, path: Path, run: RunContext) -> list[Entry]:
        searched = self.searched(path, run)
        base, found = self.find(path, run) if searched is None else (path, searched)
        if searched:  # A link to a folder is no file, so a search for files passes over it.
            found = [each for each in found if self.folders or each.kind != "folder"]
        if self.folders == "only" and (files := [e for e in found if e.kind != "folder"]):
            raise RunError(f"{files[0]} is not a folder")
        if base is None and found and is_folder(found[0]) and not self.folders:
            raise RunError(f"{found[0]} is a folder; to delete all that is in it, set `folders`")
        if base is not None:
            found = _not_through_links(found, base, run)
        found = [each for each in found if self.folders or not is_folder(each)]
        if not found and searched is None and self.missing == "fail":
            raise self.absent(path, run)
        for folder in list(filter(is_folder, found)):
            _refuse_if_vital(folder, base, run)
            found += within(folder, run)
        return found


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
