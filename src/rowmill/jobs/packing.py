"""The task that makes zip archives."""

import re
import shutil
import stat
import time
import zipfile
from copy import copy
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Literal

from rowmill.connectors.staging import StagedFile, StagedFiles
from rowmill.connectors.stores import CHUNK, Entry, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.archive_sources import Archiving
from rowmill.jobs.archives import fault_of, opened_archive
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Choice, Missing, Place, Places, identity
from rowmill.jobs.file_names import Naming
from rowmill.jobs.task import task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, counted
from rowmill.model.locations import RemotePath, shown

_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 0, 0, 0)


@task
class Zip(Archiving, Naming):
    """Pack files into a zip archive, which appears whole.

    >>> _ = Path("a.csv").write_text("n\\n1\\n")
    >>> _ = run(tasks.Zip("*.csv", "all.zip"))
    >>> zipfile.ZipFile("all.zip").namelist()
    ['a.csv']
    """

    source: Places
    """A file, a glob, or a folder, which stands for all that is in it. Or a list of these."""
    target: Place
    """The archive. If it ends in `/` it is a folder, where `a.csv` becomes `a.csv.zip`."""
    _: KW_ONLY
    missing: Missing = "fail"
    """What happens if a source finds nothing. No archive is made of nothing at all."""
    existing: Literal["replace", "append", "skip", "fail"] = "replace"
    """What happens if the archive exists already. `append` adds the names that it lacks."""

    def run(self, context: TaskContext) -> None:
        run, named = context.run, self._archive(context.run)
        target = self.target_for(named.parent, Path(named.name), run)
        if old := file_choice.occupant(target, self.existing, run):
            if self.existing == "fail":
                raise file_choice.exists_already(target)
            if self.existing == "skip":
                return context.say(f"skipped {old}, which exists")
        choice = self.choose(self.source, self.missing, run)
        if old:
            _leave_out(old, choice, run)
        if not (choice.files or choice.folders):
            if self.missing == "fail" and self.pattern is not None:
                raise RunError(f"no file has a name like {self.pattern}")
            return context.say("found nothing to pack")
        file_choice.refuse_clashes(choice.files.items())
        with self.consuming(choice, context), StagedFiles(run) as staged:
            file = staged.add(target, replace=self.existing == "replace" or bool(old))
            _pack(choice, file, old if self.existing == "append" else None, run)
        return context.say(f"packed {counted(len(choice.files), 'file')} into {shown(target)}")

    def _archive(self, run: RunContext) -> Path:
        target = self.place(self.target)
        if not file_choice.ends_as_folder(self.target):
            return target
        sources = self.places(self.source)
        if len(sources) == 1 and sources[0].name not in ("", "..", "~"):
            source = sources[0]
            is_server = isinstance(source, RemotePath) and len(source.parts) < 3
            if not is_server and self.find(source, run)[0] is None:
                return target / f"{source.name}.zip"
        raise RunError(
            f"only one named file or folder gives its name to an archive in {shown(target)}; "
            f"name the archive, as in {shown(target / 'all.zip')}"
        )


def _pack(choice: Choice, file: StagedFile, old: Entry | None, run: RunContext) -> None:
    """A file whose name the old archive has is dropped from the choice."""
    folders = {f"{name.as_posix()}/": e for e, name in choice.folders.items() if name.parts}
    with file.failing(), zipfile.ZipFile(file.path, "w") as archive:
        held = _carried_over(old, archive, run) if old else set()
        choice.files = {e: name for e, name in choice.files.items() if name.as_posix() not in held}
        for folder in (each for each in folders if each not in held):
            archive.writestr(_member(folders[folder], folder), b"")
        for entry, name in choice.files.items():
            with (
                archive.open(_member(entry, name.as_posix()), "w") as packed,
                store_of(entry.path, run).reading(entry) as content,
            ):
                while data := content.read(CHUNK):
                    run.stopping.check()
                    with file.failing():
                        packed.write(data)


def _carried_over(old: Entry, archive: zipfile.ZipFile, run: RunContext) -> set[str]:
    with opened_archive(old, run) as opened:
        for member in opened.infolist():
            run.stopping.check()
            if fault := fault_of(member, is_nameless=False):
                raise RunError(f"{old} holds {member.filename!r}, which {fault}")
            with opened.open(member) as content, archive.open(copy(member), "w") as packed:
                shutil.copyfileobj(content, packed)
        return set(opened.namelist())


def _leave_out(archive: Entry, choice: Choice, run: RunContext) -> None:
    """An archive in the folder that it packs would otherwise hold its own last version."""
    own = identity(archive.path, run)
    for entry in [each for each in choice.files if each.size == archive.size]:
        if identity(entry.path, run) == own:
            if choice.by_name and not choice.folders:
                raise RunError(f"{archive} is both a source and a target")
            del choice.files[entry]


def _member(entry: Entry, name: str) -> zipfile.ZipInfo:
    if not name.isprintable() and re.search("[\ud800-\udfff]", name):
        raise RunError(f"the name {name!r} is not UTF-8, so no archive can hold it")
    member = zipfile.ZipInfo(name, min(max(time.localtime(entry.modified)[:6], _EARLIEST), _LATEST))
    member.external_attr = (stat.S_IFDIR | 0o755 if member.is_dir() else stat.S_IFREG | 0o644) << 16
    if not member.is_dir():
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, entry.size
    return member
