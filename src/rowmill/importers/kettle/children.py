"""Find the transformation or the job that an entry or a step runs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import has_variables, placeholder
from rowmill.importers.library import read_xml
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError, listed
from rowmill.model.locations import without_file_scheme

_NAME = "transname|jobname|trans_name|job_name"
_REPOSITORY_FOLDER = re.compile(r"\$\{Internal\.\w+\.Repository\.Directory\}")
_MISSING = "the file that it runs is missing"
_FOLDERS_UP, _MOST_FOLDERS = 3, 2000


@dataclass(frozen=True)
class Child:
    reference: str
    """For the option that names it. It has variables marked if only a run can tell the file."""
    file: SourceFile | None
    """Translated, if the file is known or there is only one that the name could mean."""


def child(parent: SourceFile, step: str, settings: Settings, *, is_job: bool = False) -> Child:
    """What the settings name, by file or as in a repository. One that is missing is a gap."""
    suffix = ((".ktr", ".kjb"), (".hpl", ".hwf"))[parent.is_hop][is_job]
    text, in_repository = _named(settings)
    text = text if text.lower().endswith(suffix) or not in_repository else text + suffix
    text = _REPOSITORY_FOLDER.sub(placeholder("Internal.Entry.Current.Directory"), text)
    text = without_file_scheme(text.replace("\\", "/"))
    name = parent.variables.settled(text).replace("\\", "/")
    is_certain = not has_variables(name)
    path = _found(parent, name, suffix, in_repository) if is_certain else _guessed(parent, name)
    file = _translated(parent, path) if path else None
    parent.variables.passwords |= file.variables.passwords if file else set()
    if file and (is_certain or in_repository or parent.library.output):
        parent.result.children[step] = file.result
        return Child(parent.library.link(parent.path, file.path), file)
    return Child(parent.variables.option(text), file)


def _named(settings: Settings) -> tuple[str, bool]:
    """The path, and whether it is one of a repository."""
    file, name = settings.text("filename").strip(), settings.text(_NAME).strip()
    folder, method = (
        settings.text("directory|directory_path"),
        settings.text("specification_method"),
    )
    settings.ignore("trans_object_id", "job_object_id")
    if name and (not file or method.startswith("rep_")):
        return f"{folder.strip().rstrip('/')}/{name}", True
    if not file:
        raise Untranslatable("it names nothing to run")
    return file, not re.search(r"(?i)(\.(ktr|kjb|hpl|hwf|xml)|\}|%%)$", file)


def _found(parent: SourceFile, name: str, suffix: str, in_repository: bool) -> Path:
    for path in (parent.path.parent / name, Path(name)):
        if path.suffix.lower() == suffix and path.is_file():
            return path
    found = (_searched if in_repository else _moved)(parent, PurePosixPath(name))
    if len(found) > 1:
        files = listed([os.path.relpath(each, parent.path.parent) for each in found], 3)
        raise Untranslatable(f"{name} could be any of {files}", "several files have that name")
    if not found:
        shown = name.removeprefix(f"{parent.path.resolve().parent.as_posix()}/")
        raise Untranslatable(f"there is no file for {shown}", _MISSING)
    return found[0]


def _searched(parent: SourceFile, name: PurePosixPath) -> list[Path]:
    """The files of that name whose folders are most like it. A whole match ends the search."""
    found: list[Path] = []
    for files in _around(parent, name.suffix):
        named = [each for each in files if each.name.lower() == name.name.lower()]
        named = named or [each for each in files if _inner_name(each) == name.stem]
        scores = {each: _shared_folders(each, name) for each in [*found, *named]}
        found = [each for each in scores if scores[each] == max(scores.values())]
        if found and scores[found[0]] >= len(name.parts) - 2:
            break
    return found


def _moved(parent: SourceFile, name: PurePosixPath) -> list[Path]:
    """What a path on the author's machine means here. A run trusts any path that could exist."""
    is_foreign = os.name != "nt" and bool(re.match(r"/?[A-Za-z]:/", str(name)))
    is_outside = name.is_absolute() and not name.is_relative_to(parent.path.resolve().parent)
    if not (is_foreign or (is_outside and parent.library.output)):
        return []
    found = [each for each in _searched(parent, name) if each.name.lower() == name.name.lower()]
    return [each for each in found if is_foreign or _shared_folders(each, name)]


def _guessed(parent: SourceFile, name: str) -> Path | None:
    """Where only the leading folders are variables: the one file with the rest of the path."""
    tail = re.split(r"\}|%%", name)[-1]
    if not tail.startswith("/") or "/../" in tail:
        return None
    tail = PurePosixPath(tail).as_posix()
    places = _around(parent, PurePosixPath(tail).suffix)
    found = {each for files in places for each in files if each.as_posix().endswith(tail)}
    return found.pop() if len(found) == 1 else None


def _around(parent: SourceFile, suffix: str) -> Iterator[list[Path]]:
    """The files in ever wider folders around this one, as far as its root, and in the roots."""
    here, roots = parent.path.resolve(), [each.resolve() for each in parent.library.roots]
    own = next((root for root in roots if here.is_relative_to(root)), None)
    places = [each for each in here.parents[:_FOLDERS_UP] if len(each.parts) > 2]
    places = [each for each in here.parents if each.is_relative_to(own)] if own else places
    for place in dict.fromkeys([*places, *roots]):
        yield _files(place, suffix)


def _files(folder: Path, suffix: str) -> list[Path]:
    found: list[Path] = []
    for _, (place, folders, names) in zip(range(_MOST_FOLDERS), os.walk(folder), strict=False):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        found += [Path(place, each) for each in sorted(names) if each.lower().endswith(suffix)]
    return found


def _shared_folders(path: Path, name: PurePosixPath) -> int:
    own, wanted = ([part.lower() for part in reversed(p.parent.parts)] for p in (path, name))
    return len(list(takewhile(bool, map(str.__eq__, own, wanted))))


def _inner_name(path: Path) -> str | None:
    with suppress(CheckError):
        return Settings(read_xml(path)).text("info/name|name")
    return None


def _translated(parent: SourceFile, path: Path) -> SourceFile:
    try:
        return parent.library.translate(path)
    except CheckError as error:
        raise Untranslatable(error.cause, "the file that it runs cannot be read") from None
