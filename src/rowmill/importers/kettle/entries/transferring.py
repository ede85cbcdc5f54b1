"""Entries that copy or move files."""

import re
from collections.abc import Iterator
from typing import Any

from rowmill.importers.kettle.entries.draft import EntryDraft, translates
from rowmill.importers.kettle.entries.paths import (
    ANY_NAME,
    FileWork,
    date_mask,
    path_of,
    require_no_errors,
)

_EDITORS_MARK = re.compile(r"EMPTY_(SOURCE|DEST)_URL-\d+-")
_EXISTING = {"do_nothing": "skip", "overwrite_file": "replace", "fail": "fail", "unique_name": None}
_OF_ANOTHER_FOLDER = (
    *("destinationFolder", "ifmovedfileexists", "moved_date_time_format", "create_move_to_folder"),
    *("add_moved_date", "add_moved_time", "SpecifyMoveFormat", "AddMovedDateBeforeExtension"),
)


@translates("COPY_FILES")
def copy_files(entry: EntryDraft) -> None:
    """`copy` or `move`, for each line or each result row."""
    settings = entry.settings
    kind = "move" if settings.flag("remove_source_files") else "copy"
    existing = "replace" if settings.flag("overwrite_files") else "skip"
    # A move would remove the folders that it takes along, which this entry never does.
    folders = settings.flag("copy_empty_folders") and kind == "copy"
    for work, options in _lines(entry, folders=folders):
        work.add(kind, {**options, "existing": existing})


@translates("MOVE_FILES")
def move_files(entry: EntryDraft) -> None:
    """`move`, for each line or each result row. Gaps: to delete or set aside a file whose name is
    taken, to simulate, and other conditions for success."""
    settings = entry.settings
    require_no_errors(entry, "nr_errors_less_than")
    settings.ignore(*_OF_ANOTHER_FOLDER, "AddDateBeforeExtension")
    existing = settings.choice("iffileexists", _EXISTING, "do_nothing")
    mask, is_flat = (
        date_mask(entry, "add_date", "add_time"),
        settings.flag("DoNotKeepFolderStructure"),
    )
    for work, options in _lines(entry, folders=settings.flag("move_empty_folders") and not is_flat):
        within = "{subfolder}/" * (settings.flag("include_subfolders") and not is_flat)
        if mask or is_flat:
            options["rename"] = within + _name(entry, work.now("date", mask), "AddDate")
        if not existing:
            unique = work.now("time", "ddMMyyyy_HHmmssSSS")
            options["rename_if_taken"] = within + _name(entry, unique, "AddMovedDate")
        work.add("move", {**options, "existing": existing})


def _name(entry: EntryDraft, added: str, flag: str) -> str:
    is_within = added and entry.settings.flag(f"{flag}BeforeExtension")
    return f"{{stem}}{added}{{suffix}}" if is_within else f"{{name}}{added}"


def _lines(entry: EntryDraft, *, folders: bool) -> Iterator[tuple[FileWork, dict[str, Any]]]:
    settings = entry.settings
    settings.ignore("add_result_filesname", "fields")
    subfolders, to_file = map(settings.flag, ("include_subfolders", "destination_is_a_file"))
    makes_folder = settings.flag("create_destination_folder")
    for work, source, target, pattern in _places(entry):
        search = {"pattern": pattern, "subfolders": subfolders}
        search["folders"] = folders and subfolders and pattern == ANY_NAME
        options = {"source": source, "target": target, **({} if to_file else search)}
        to_folder = None if target.endswith("/") and not to_file else not to_file
        yield work, {**options, "to_folder": to_folder, "make_folder": makes_folder}


def _places(entry: EntryDraft) -> Iterator[tuple[FileWork, str, str, str]]:
    """Each source, with its target and its pattern."""
    if entry.settings.flag("arg_from_previous"):
        work = FileWork(entry, per_row=True)
        yield work, work.column("source", 1), work.column("target", 2), work.pattern_in(3)
        return
    for line in entry.settings.each("fields/field"):
        source, target = (
            _EDITORS_MARK.sub("", line.text(f"{end}_filefolder"))
            for end in ("source", "destination")
        )
        if source and target:
            work, mask = FileWork(entry), line.text("wildcard")
            yield work, path_of(entry, source), path_of(entry, target), work.pattern(mask)
