"""Tasks that make and open zip archives."""

import re
import stat
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, BinaryIO, cast

from pydantic import BeforeValidator, ByteSize, TypeAdapter, ValidationError

from rowmill.connectors import finding
from rowmill.connectors.staging import StagedFile, StagedFiles
from rowmill.connectors.stores import CHUNK, Entry, failing, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Choice, Existing, Missing, Place, Places, identity
from rowmill.jobs.task import Task, task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError, counted
from rowmill.model.locations import RemotePath, location, shown

MOST_ENTRIES = 100_000
_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 0, 0, 0)
_ENCRYPTED = 0x1


@task
class Zip(Task):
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
    existing: Existing = "replace"
    """What happens if the archive exists already."""

    def run(self, context: TaskContext) -> None:
        run, target = context.run, self._archive(context.run)
        if old := file_choice.occupant(target, self.existing, run):
            if self.existing == "fail":
                raise file_choice.exists_already(target)
            if self.existing == "skip":
                return context.say(f"skipped {old}, which exists")
        choice = Choice.of(self.source, self.missing, run)
        if old:
            _leave_out(old, choice, run)
        if not (choice.files or choice.folders):
            return context.say("found nothing to pack")
        file_choice.refuse_clashes(choice.files.items())
        with StagedFiles(run) as staged:
            _pack(choice, staged.add(target, replace=self.existing == "replace"), run)
        return context.say(f"packed {counted(len(choice.files), 'file')} into {shown(target)}")

    def _archive(self, run: RunContext) -> Path:
        target = location(self.target)
        if not file_choice.ends_as_folder(self.target):
            return target
        sources = file_choice.each_place(self.source)
        if len(sources) == 1 and sources[0].name not in ("", "..", "~"):
            source = sources[0]
            is_server = isinstance(source, RemotePath) and len(source.parts) < 3
            if not is_server and finding.find(source, run)[0] is None:
                return target / f"{source.name}.zip"
        raise RunError(
            f"only one named file or folder gives its name to an archive in {shown(target)}; "
            f"name the archive, as in {shown(target / 'all.zip')}"
        )


def _pack(choice: Choice, file: StagedFile, run: RunContext) -> None:
    folders = {name: entry for entry, name in choice.folders.items() if name.parts}
    with file.failing(), zipfile.ZipFile(file.path, "w") as archive:
        for name, entry in folders.items():
            archive.writestr(_member(entry, f"{name.as_posix()}/"), b"")
        for entry, name in choice.files.items():
            with (
                archive.open(_member(entry, name.as_posix()), "w") as packed,
                store_of(entry.path, run).reading(entry) as content,
            ):
                while data := content.read(CHUNK):
                    run.stopping.check()
                    with file.failing():
                        packed.write(data)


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


def _bytes(size: object) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(size))
    except ValidationError:
        raise ValueError(f"it should be a size such as 500MB or 20GB, not {size!r}") from None


@task
class Unzip(Task):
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
    max_size: Annotated[int | str, BeforeValidator(_bytes)] = 10_000_000_000
    """The most that an archive may expand to, in bytes or as in `50GB`."""

    def run(self, context: TaskContext) -> None:
        run, folder = context.run, location(self.target)
        targets = {archive: self._targets(archive, folder, run) for archive in self._archives(run)}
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
                with _opened(archive, run) as opened:
                    for member, path in members.items():
                        run.stopping.check()
                        if not _is_folder(member) and self._is_wanted(path, sources, run):
                            with opened.open(member) as content:
                                file = staged.add(path, replace=self.existing == "replace")
                                file.fill(cast(BinaryIO, content), member.file_size)
                            done += 1
            file_choice.make_folders((path for _, path in folders), run)
        context.say(f"unpacked {counted(done, 'file')} into {shown(folder)}")

    def _archives(self, run: RunContext) -> Iterator[Entry]:
        for pattern in file_choice.each_place(self.source):
            found = finding.files(pattern, run)
            if not found and self.missing == "fail":
                raise RunError(finding.absent(pattern, run).cause)
            yield from found

    def _targets(
        self, archive: Entry, folder: Path, run: RunContext
    ) -> dict[zipfile.ZipInfo, Path]:
        with _opened(archive, run) as opened:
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
            if fault := _fault(member, path == folder):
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


def _fault(member: zipfile.ZipInfo, is_nameless: bool) -> str | None:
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
def _opened(archive: Entry, run: RunContext) -> Iterator[zipfile.ZipFile]:
    with failing("read", archive.path), store_of(archive.path, run).open(archive) as content:
        try:
            with zipfile.ZipFile(content) as opened:
                yield opened
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise RunError(f"{archive} is not a whole zip archive: {error}") from None
