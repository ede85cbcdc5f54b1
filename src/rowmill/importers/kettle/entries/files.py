"""Entries that look for, make or delete files."""

from rowmill.importers.kettle.entries.draft import EntryDraft, translates
from rowmill.importers.kettle.entries.paths import (
    FileWork,
    is_exact,
    may_be_blank,
    path_of,
    require_no_errors,
)
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import marked_names

_SECONDS_BETWEEN_LOOKS = 60


def _path(entry: EntryDraft, tag: str = "filename") -> str:
    return path_of(entry, entry.settings.text(tag))


def _require(entry: EntryDraft, path: str, state: str = "present") -> None:
    """Otherwise the entry is false, with no error."""
    FileWork(entry).add("if_file", {"path": path, "state": state})


def _listed(entry: EntryDraft) -> list[Settings]:
    """The lines that name something."""
    lines = entry.settings.each("fields/field")
    entry.settings.ignore("fields")
    return [each for each in lines if each.text("name").strip()]


@translates("FILE_EXISTS")
def file_exists(entry: EntryDraft) -> None:
    """`if_file`."""
    _require(entry, _path(entry))


@translates("FILES_EXIST")
def files_exist(entry: EntryDraft) -> None:
    """`if_file`."""
    entry.settings.ignore("filename")
    if paths := [path_of(entry, each.text("name")) for each in _listed(entry)]:
        entry.add("if_file", {"path": paths if paths[1:] else paths[0], "exact": is_exact(*paths)})


@translates("FOLDER_IS_EMPTY")
def folder_is_empty(entry: EntryDraft) -> None:
    """`if_file`."""
    settings, work = entry.settings, FileWork(entry)
    mask = settings.text("wildcard") * settings.flag("specify_wildcard")
    search = {"pattern": work.pattern(mask), "subfolders": settings.flag("include_subfolders")}
    work.add("if_file", {"path": _path(entry, "foldername"), "state": "empty", **search})


@translates("WAIT_FOR_FILE")
def wait_for_file(entry: EntryDraft) -> None:
    """`wait_for_file`, and `if_file` if it is false once the time is up."""
    settings, path, work = entry.settings, _path(entry), FileWork(entry)
    settings.ignore("add_filename_result", "check_cycle_time")
    limit = _seconds(work, "maximum_timeout", None)
    is_steady = settings.flag("file_size_check")
    settle = _seconds(work, "check_cycle_time", _SECONDS_BETWEEN_LOOKS) if is_steady else 0
    work.add("wait_for_file", {"path": path, "settle": settle, "give_up": limit})
    if not settings.flag("success_on_timeout") and limit:
        _require(entry, path)


def _seconds(work: FileWork, tag: str, default: int | None) -> int | str | None:
    """The default stands for all that is not a positive number."""
    settings = work.entry.settings
    if not marked_names(work.entry.option(tag)):
        return max(settings.number(tag), 0) or default
    given = f"try_cast({work.entry.file.variables.sql(settings.text(tag))} AS bigint)"
    return work.own(tag, f"if({given} > 0, {given}, {default or 'NULL'})")


@translates("CREATE_FOLDER")
def create_folder(entry: EntryDraft) -> None:
    """`make_folder`, after `if_file` if the folder must be new."""
    path = _path(entry, "foldername")
    if entry.settings.flag("fail_of_folder_exists|fail_if_folder_exists"):
        _require(entry, path, "missing")
    FileWork(entry).add("make_folder", {"path": path})


@translates("CREATE_FILE")
def create_file(entry: EntryDraft) -> None:
    """`write_file`, after `if_file` if the file must be new."""
    entry.settings.ignore("add_filename_result")
    if entry.settings.flag("fail_if_file_exists"):
        _require(entry, _path(entry), "missing")
    FileWork(entry).add("write_file", {"path": _path(entry), "existing": "skip"})


@translates("WRITE_TO_FILE")
def write_to_file(entry: EntryDraft) -> None:
    """`write_file`."""
    settings = entry.settings
    settings.ignore("createParentFolder")
    options = {
        "path": _path(entry),
        "text": entry.option("content"),
        "encoding": encoding_of(entry.file, settings.text("encoding")),
        "existing": "append" if settings.flag("appendFile") else None,
    }
    FileWork(entry).add("write_file", options)


@translates("ADD_RESULT_FILENAMES", "DELETE_RESULT_FILENAMES")
def result_files(entry: EntryDraft) -> None:
    """`pass`. What would read the names of result files is a gap."""
    entry.settings.ignore("*")
    entry.can_fail = False


@translates("DELETE_FILE")
def delete_file(entry: EntryDraft) -> None:
    """`delete`, after `if_file` if the file must exist."""
    if entry.settings.flag("fail_if_file_not_exists"):
        _require(entry, _path(entry))
    FileWork(entry).add("delete", {"path": _path(entry)})


@translates("DELETE_FILES")
def delete_files(entry: EntryDraft) -> None:
    """`delete`, for each line or each result row."""
    subfolders, lines = entry.settings.flag("include_subfolders"), _listed(entry)
    if entry.settings.flag("arg_from_previous"):
        work = FileWork(entry, per_row=True)
        path, pattern = work.column("path", 1), work.pattern_in(2)
        work.add("delete", {"path": path, "pattern": pattern, "subfolders": subfolders})
        return
    for line in lines:
        work = FileWork(entry)
        _delete(work, line, pattern=work.pattern(line.text("filemask")), subfolders=subfolders)


@translates("DELETE_FOLDERS")
def delete_folders(entry: EntryDraft) -> None:
    """`delete`, for each line or each result row. Other conditions for success are a gap."""
    require_no_errors(entry, "limit_folders")
    lines = _listed(entry)
    if entry.settings.flag("arg_from_previous"):
        work = FileWork(entry, per_row=True)
        work.add("delete", {"path": work.column("path", 1), "folders": "only"})
        return
    for line in lines:
        _delete(FileWork(entry), line, folders="only")


def _delete(work: FileWork, line: Settings, **options: object) -> None:
    """Kettle passes over a name that its variables leave empty."""
    path = path_of(work.entry, text := line.text("name"))
    is_named = f"trim({work.entry.file.variables.sql(text)}) <> ''" if may_be_blank(path) else None
    work.add("delete", {"path": path, **options}, enabled=is_named)
