"""The options by which a task finds its files."""

import re
from dataclasses import KW_ONLY
from pathlib import Path

from rowmill.connectors import finding
from rowmill.connectors.choosing import Pattern
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.jobs.file_choice import Choice, Missing, Place, Places, entry_at, is_folder, within
from rowmill.jobs.task import Task, task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import shown


@task
class OnFiles(Task):
    _: KW_ONLY
    exact: bool = False
    """Whether each path is taken as it is written, with no wildcard and no `~`."""

    def place(self, given: Place) -> Path:
        is_plain = self.exact and str(given).startswith("~")
        return Path(given) if is_plain else finding.given_path(given)

    def places(self, given: Places) -> list[Path]:
        return [self.place(each) for each in (given if isinstance(given, list) else [given])]

    def find(self, path: Path, run: RunContext) -> tuple[Path | None, list[Entry]]:
        """As `finding.find`."""
        if not self.exact:
            return finding.find(path, run)
        return None, list(filter(None, [entry_at(path, run)]))

    def absent(self, path: Path, run: RunContext) -> RunError:
        return RunError(
            f"no file {shown(path)!r}" if self.exact else finding.absent(path, run).cause
        )


@task
class OnChosenFiles(OnFiles):
    _: KW_ONLY
    pattern: Pattern | None = None
    """Of a path that is a folder, take only the files whose whole name matches this regex."""
    exclude: Pattern | None = None
    """A regex for the names in such a folder that are left out."""
    subfolders: bool = False
    """Whether the folders within such a folder are searched too."""

    def searched(self, path: Path, run: RunContext) -> list[Entry] | None:
        """What has a wanted name in a folder, or None if there is no folder to search."""
        searches = self.pattern is not None or self.exclude is not None or self.subfolders
        if not searches or not (folder := entry_at(path, run)) or folder.kind != "folder":
            return None
        if str(path) == path.anchor:  # It is what an empty variable leaves of `${folder}/`.
            raise RunError(f"{path} is the top of the disk, which no task searches")
        with failing("read", path):
            found = within(folder, run) if self.subfolders else store_of(path, run).entries(path)
        return sorted((each for each in found if self._wants(each.path.name)), key=str)

    def _wants(self, name: str) -> bool:
        if name.endswith(".rowmill") or (self.exclude and re.fullmatch(self.exclude, name)):
            return False
        return self.pattern is None or bool(re.fullmatch(self.pattern, name))

    def choose(
        self, given: Places, missing: Missing, run: RunContext, *, folders: bool = False
    ) -> Choice:
        """`folders` says whether a search takes folders too."""
        choice = Choice()
        for path in self.places(given):
            if (found := self.searched(path, run)) is not None:
                taken = [e for e in found if e.kind == "file" or (folders and is_folder(e))]
                choice.add(taken, path, by_name=False)
                continue
            base, found = self.find(path, run)
            if base is not None:
                found = [each for each in found if each.kind == "file"]
                choice.add(found, base, by_name=False)
            elif found and found[0].kind == "folder":
                choice.add([found[0], *within(found[0], run)], path)
            else:
                choice.add(found, path.parent)
            if not found and missing == "fail":
                raise self.absent(path, run)
        return choice
