"""The task that unpacks zip archives."""

import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY
from pathlib import Path
from typing import BinaryIO, cast

from rowmill.connectors import finding
from rowmill.connectors.staging import StagedFiles
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.archive_sources import Archiving
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Choice, Existing, Missing, Place, Places, identity
from rowmill.jobs.task import task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, counted
from rowmill.model.locations import shown
from rowmill.model.options import Size

MOST_ENTRIES = 100_000
_ENCRYPTED = 0x1


@task
class Unzip(Archiving):
    """Unpack zip archives into a folder. The files appear whole, and all of them or none.

    >>> with zipfile.ZipFile("in.zip", "w") as archive:
    ...     archive.writestr("a.csv", "n\\n1\\n")
    >>> _ = run(tasks.Unzip("in.zip", "data"))
    >>> Path("data/a.csv").read_text()
    'n\\n1\\n'
    """

    source: Places
    """An archive or a glob, or a list of these."""
    target: Place
    """The folder. An archive with a link in it, or a name that leads outside, is refused."""
    _: KW_ONLY
    missing: Missing = "fail"
    """What happens if a source finds nothing."""
    existing: Existing = "replace"
    """What happens if a file is in the folder already."""
    max_size: Size = 10_000_000_000
    """The most that an archive may expand to, in bytes or as in `50GB`."""

    def run(self, context: TaskContext) -> None:
        archives = Choice({each: Path(each.path.name) for each in self._archives(context.run)})
        folder = self.place(self.target)
        with self.consuming(archives, context):
            done = self._unpack(list(archives.files), folder, context.run)
        context.say(f"unpacked {counted(done, 'file')} into {shown(folder)}")

    def _unpack(self, archives: list[Entry], folder: Path, run: RunContext) -> int:
        targets = {archive: self._targets(archive, folder, run) for archive in archives}
        sources = {identity(archive.path, run) for archive in targets}
        files: list[tuple[str, Path]] = []
        folders: list[tuple[str, Path]] = []
        for archive, members in targets.items():
            for member, path in members.items():
                named = f"{member.filename} in {archive}"
                (folders if _is_folder(member) else files).append((named, path))
        file_choice.refuse_clashes(files, folders)
        done = 0
        with StagedFiles(run) as staged:
            for archive, members in targets.items():
                with opened_archive(archive, run) as opened:
                    for member, path in members.items():
                        run.stopping.check()
                        if not _is_folder(member) and self._is_wanted(path, sources, run):
                            with opened.open(member) as content:
                                file = staged.add(path, replace=self.existing == "replace")
                                file.fill(cast(BinaryIO, content), member.file_size)
                            done += 1
            file_choice.make_folders((path for _, path in folders), run)
        return done

    def _archives(self, run: RunContext) -> Iterator[Entry]:
        for path in self.places(self.source):
            if (found := self.searched(path, run)) is None:
                found = self.find(path, run)[1] if self.exact else finding.files(path, run)
                if not found and self.missing == "fail":
                    raise self.absent(path, run)
            yield from (each for each in found if each.kind == "file")

    def _targets(
        self, archive: Entry, folder: Path, run: RunContext
    ) -> dict[zipfile.ZipInfo, Path]:
        with opened_archive(archive, run) as opened:
            members = opened.infolist()
        # zipfile gives no more of a member than its stated size, so a false one gains nothing.
        size, limit = sum(each.file_size for each in members), int(self.max_size)
        if size > limit:
            raise RunError(f"{archive} expands to {size:,} bytes; `max_size` allows {limit:,}")
        if len(members) > MOST_ENTRIES:
            raise RunError(f"{archive} has more than the {MOST_ENTRIES:,} entries that it may")
        targets, top = {}, identity(folder, run).parts
        for member in members:
            run.stopping.check()
            name = member.filename.replace("\\", "/")
            targets[member] = path = folder / name
            leaves = re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/")
            # A link that is in the folder already could lead outside as well.
            if leaves or identity(path, run).parts[: len(top)] != top:
                raise RunError(f"{archive} holds {name!r}, which leads outside {shown(folder)}")
            if fault := fault_of(member, path == folder):
                raise RunError(f"{archive} holds {name!r}, which {fault}")
        return targets

    def _is_wanted(self, path: Path, sources: set[Path], run: RunContext) -> bool:
        if file_choice.occupant(path, self.existing, run) is None:
            return True
        if self.existing == "fail":
            raise file_choice.exists_already(path)
        if self.existing == "replace" and identity(path, run) in sources:
            raise RunError(f"{shown(path)} is both a source and a target")
        return self.existing == "replace"


def _is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\"))


def fault_of(member: zipfile.ZipInfo, is_nameless: bool) -> str | None:
    if is_nameless and not _is_folder(member):
        return "is no name for a file"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link"
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # zipfile would unpack the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by another method than deflate"
    return None


@contextmanager
def opened_archive(archive: Entry, run: RunContext) -> Iterator[zipfile.ZipFile]:
    with failing("read", archive.path), store_of(archive.path, run).open(archive) as content:
        try:
            with zipfile.ZipFile(content) as opened:
                yield opened
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise RunError(f"{archive} is not a whole zip archive: {error}") from None
