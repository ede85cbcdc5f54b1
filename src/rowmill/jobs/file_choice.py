"""Which files an action works on, and where each may go."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from rowmill.connectors import finding
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import shown
from rowmill.model.options import Means, one_or_more


def _filled(path: Path | str) -> Path | str:
    if path == "":  # It would be the working folder, and is likely an unset variable.
        raise ValueError("it should be a path, and is empty")
    return path


Place = Annotated[Path | str, AfterValidator(_filled)]
Places = Annotated[list[Place] | Place, one_or_more(str), Means("path")]
Missing = Literal["fail", "ignore"]
Existing = Literal["replace", "skip", "fail"]


def is_folder(entry: Entry) -> bool:
    return entry.kind == "folder" and not entry.is_link


def ends_as_folder(given: Place) -> bool:
    return str(given).endswith(("/", "\\"))


def entry_at(path: Path, run: RunContext) -> Entry | None:
    with failing("read", path):
        return store_of(path, run).entry(path)


def identity(path: Path, run: RunContext) -> Path:
    with failing("read", path):
        return store_of(path, run).identity(path)


def within(folder: Entry, run: RunContext) -> list[Entry]:
    with failing("read", folder.path):
        return list(store_of(folder.path, run).walk(folder.path))


@dataclass
class Choice:
    """Files and folders, each with the name that it has below a target folder."""

    files: dict[Entry, Path] = field(default_factory=dict)
    folders: dict[Entry, Path] = field(default_factory=dict)
    """Those that were named, and all within them, each before its content."""
    by_name: bool = True
    """Whether no glob and no search was needed."""

    def add(self, entries: list[Entry], base: Path, *, by_name: bool = True) -> None:
        self.by_name &= by_name
        for entry in entries:
            self._add(entry, base)

    def _add(self, entry: Entry, base: Path) -> None:
        name = Path(*entry.path.parts[len(base.parts) :])
        if entry.kind == "other" or (entry.kind == "folder" and entry.is_link and name.parts):
            what = "a link to a folder" if entry.kind == "folder" else "neither a file nor a folder"
            raise RunError(f"{entry} is {what}; choose the files with a glob, as in **/*")
        if ".." in name.parts:
            raise RunError(f"{entry} has .. after a wildcard, so it has no name in a target")
        (self.files if entry.kind == "file" else self.folders).setdefault(entry, name)


def require_folder(path: Path, run: RunContext) -> None:
    if not finding.folder_at(path, run):
        raise RunError(f"there is no folder {shown(path)}")


def make_folders(folders: Iterable[Path], run: RunContext) -> None:
    for folder in folders:
        with failing("write", folder):
            store_of(folder, run).make_folder(folder)


Going = Iterable[tuple[object, Path]]
"""Sources, and where each would go."""


def refuse_clashes(files: Going, folders: Going = ()) -> None:
    taken: dict[Path, object] = {}
    for source, target in files:
        if target in taken:
            raise RunError(f"{taken[target]} and {source} would both become {shown(target)}")
        taken[target] = source
    for source, folder in [*((s, target.parent) for target, s in taken.items()), *folders]:
        if other := next((each for each in (folder, *folder.parents) if each in taken), None):
            raise RunError(f"{source} needs a folder {shown(other)}, where {taken[other]} would go")


def occupant(target: Path, existing: Existing | Literal["append"], run: RunContext) -> Entry | None:
    """The file that is at a target now."""
    with failing("write", target):
        try:
            found = store_of(target, run).entry(target)
        except PermissionError:
            if existing != "replace":  # A login for writing only cannot tell what it replaces.
                raise
            return None
    if found and found.kind == "folder":
        raise RunError(f"{found} is a folder, where a file should go")
    return found


def exists_already(target: Path) -> RunError:
    return RunError(f"{shown(target)} exists already; set `existing` to replace or to skip")
