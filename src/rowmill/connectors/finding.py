"""Files by name or glob, on this machine or on a server."""

import glob
from contextlib import suppress
from pathlib import Path

from rowmill.connectors.stores import Entry, Store, Unreachable, failing, store_of
from rowmill.model.context import RunContext
from rowmill.model.errors import Absent, CheckError, RunError, unknown
from rowmill.model.locations import location, shown, without_file_scheme

_OFFICE_LOCK = "~$"
"""Starts the name of the file that Excel keeps beside an open workbook."""


def given_path(text: Path | str) -> Path:
    """As `location`, and a `file:` URL too.

    >>> given_path("file:///in/two%20words.csv").as_posix()
    '/in/two words.csv'
    """
    return location(without_file_scheme(str(text)))


def folder_at(path: Path, run: RunContext) -> bool:
    with failing("read", path):
        return _is_folder(path, store_of(path, run))


def find(pattern: Path, run: RunContext) -> tuple[Path | None, list[Entry]]:
    """What has exactly this name, or else what matches it as a glob, in name order.

    With matches comes the folder in which the glob's wildcards start.
    """
    store = store_of(pattern, run)
    with failing("read", pattern):
        if exact := _named(pattern, store):
            return None, [exact]
        if not _is_glob(pattern):
            return None, []
        folder = next(each for each in pattern.parents if _is_plain_folder(each, store))
        matches = store.glob(folder, Path(*pattern.parts[len(folder.parts) :]))
    found = {
        str(each.path): each for each in matches if not each.path.name.startswith(_OFFICE_LOCK)
    }
    return folder, [found[name] for name in sorted(found)]


def _is_glob(path: Path) -> bool:
    # A server's address may hold brackets, and a password anything.
    return any(map(glob.has_magic, path.parts[2 if "://" in str(path) else 0 :]))


def _named(path: Path, store: Store) -> Entry | None:
    try:
        return store.entry(path)
    except OSError as error:
        # Some systems refuse even to look for a name with a wildcard in it.
        if isinstance(error, Unreachable) or not _is_glob(path):
            raise
        return None


def _is_plain_folder(path: Path, store: Store) -> bool:
    return not _is_glob(path) or _is_folder(path, store)


def _is_folder(path: Path, store: Store) -> bool:
    return (entry := _named(path, store)) is not None and entry.kind == "folder"


def files(pattern: Path, run: RunContext) -> list[Entry]:
    """As `find`, for what reads files: naming a folder or a pipe is a mistake."""
    folder, found = find(pattern, run)
    if folder is None and found and found[0].kind == "folder":
        example = shown(pattern / "*.csv")
        raise CheckError(f"{shown(pattern)} is a folder; name its files, as in {example}")
    if folder is None and found and found[0].kind == "other" and not found[0].is_broken:
        raise CheckError(f"{shown(pattern)} can be read only once; save it as a file first")
    return [each for each in found if each.kind == "file"]


def absent(path: Path, run: RunContext) -> Absent:
    """The error for a name or a glob that finds nothing."""
    if _is_glob(path):
        return Absent(f"no file matches {shown(path)}")
    beside: list[Entry] = []
    with suppress(OSError):
        beside = store_of(path, run).neighbours(path)
    near = [str(each) for each in beside if "did you" in unknown("", path.name, [each.path.name])]
    return Absent(unknown("file", shown(path), near) if near else f"no file {shown(path)!r}")


def find_files(pattern: Path | str, run: RunContext) -> list[Path]:
    """The file of this name, or else those that match it as a glob, in name order. Maybe none."""
    return [each.path for each in files(location(pattern), run)]


def file_size(path: Path | str, run: RunContext) -> int:
    return _one(location(path), run).size


def file_bytes(path: Path | str, run: RunContext) -> bytes:
    """A file as it is stored: a `.gz` stays packed."""
    file = _one(location(path), run)
    with store_of(file.path, run).reading(file) as content:
        return content.read()


def _one(path: Path, run: RunContext) -> Entry:
    with failing("read", path):
        entry = store_of(path, run).entry(path)
    if entry is None or entry.kind != "file":
        raise RunError(f"no file {shown(path)!r}")
    return entry
