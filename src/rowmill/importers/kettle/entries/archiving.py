"""Entries that make or unpack zip archives."""

import re
from typing import Any

from rowmill.importers.kettle.entries.draft import EntryDraft, translates
from rowmill.importers.kettle.entries.paths import (
    ANY_NAME,
    FileWork,
    date_mask,
    path_of,
    require_no_errors,
)
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable

_UNIQUE, _DELETE, _MOVE = 0, 1, 2
_EXISTING = {_UNIQUE: "fail", 1: "append", 2: "skip", 3: "fail"}
_UNPACKING = {"SKIP": "skip", "OVERWRITE": "replace", "FAIL": "fail"}
_FITS_ANY_FOLDER = re.compile(r"(\(\?i\)|[(^])*(\.|\\S|\[\^\\s\])[*+]")


@translates("ZIP_FILE")
def zip_file(entry: EntryDraft) -> None:
    """`zip`. Names from result rows are a gap."""
    settings, work = entry.settings, FileWork(entry)
    settings.ignore("compressionrate", "createparentfolder", "stored_source_path_depth")
    subfolders, mask = settings.flag("include_subfolders"), settings.text("wildcard")
    existing, date = settings.number("ifzipfileexists"), date_mask(entry, "adddate", "addtime")
    unique = "_yyyyddMM_hhmmssSSS" * (existing == _UNIQUE)
    options = {
        "source": path_of(entry, settings.text("sourcedirectory")),
        "target": path_of(entry, settings.text("zipfilename")),
        "pattern": work.pattern(mask),
        "exclude": work.exclusion(settings.text("wildcardexclude")),
        "subfolders": subfolders,
        "existing": _EXISTING.get(existing),
        "rename": f"{{stem}}{work.now('date', date)}{{suffix}}" if date else None,
        "rename_if_taken": f"{{stem}}{work.now('time', unique)}.zip" if unique else None,
    }
    after = _afterwards(entry, "afterzip", "createMoveToDirectory", mask * subfolders)
    work.add("zip", options | after)


@translates("UNZIP")
def unzip(entry: EntryDraft) -> None:
    """`unzip`. Gaps: masks for the members, dated names, a folder for each archive, and other
    rules for existing files or for success."""
    settings = entry.settings
    require_no_errors(entry, "nr_limit")
    settings.ignore("date_time_format", "addOriginalTimestamp", "zipfilename")
    if settings.text("wildcard", ANY_NAME) != ANY_NAME:
        raise Untranslatable("it unpacks only some members")
    work, mask = FileWork(entry, settings.flag("isfromprevious")), settings.text("wildcardSource")
    if work.per_row:
        source, pattern = work.column("source", 1), work.pattern_in(2)
    else:
        source, pattern = path_of(entry, settings.text("zipfilename")), work.pattern(mask)
    options = {
        "source": source,
        "target": _folder(entry, "targetdirectory", "createfolder"),
        "pattern": pattern,
        "existing": settings.choice("iffileexists", _UNPACKING, "SKIP"),
    }
    work.add("unzip", options | _afterwards(entry, "afterunzip", "create_move_to_directory", mask))


def _afterwards(entry: EntryDraft, tag: str, creates: str, mask: str) -> dict[str, Any]:
    """Kettle matches this mask with a file's whole path, so it may take fewer than it seems to."""
    entry.settings.ignore("addfiletoresult", "movetodirectory", creates)
    action = entry.settings.number(tag)
    if action not in (_DELETE, _MOVE):
        return {}
    if mask and not (has_variables(mask) or _FITS_ANY_FOLDER.match(mask)):
        raise Untranslatable("it removes files by a mask that is for their whole paths")
    if action == _DELETE:
        return {"remove": True}
    return {"move_to": _folder(entry, "movetodirectory", creates)}


def _folder(entry: EntryDraft, tag: str, creates: str) -> str:
    """One that the entry may not create must exist."""
    path = path_of(entry, entry.settings.text(tag))
    if not entry.settings.flag(creates):
        FileWork(entry).add("if_file", {"path": path, "required": True})
    return path
