"""Copying and moving: all is checked, then all is copied out of sight, and then it appears."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.connectors.staging import StagedFile, StagedFiles, side_by_side
from rowmill.connectors.stores import CHUNK, Entry, failing, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.file_choice import Choice, Existing, entry_at, identity
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.locations import RemotePath, shown


@dataclass
class _Transfer:
    source: Entry
    target: Path
    old: Entry | None = None
    staged: StagedFile | None = None


@dataclass
class Transfers:
    choice: Choice
    target: Path
    run: RunContext
    moving: bool
    to_folder: bool | None = None
    """Whether the target is meant as a folder. With None, its name tells."""
    target_for: Callable[[Path, Path, RunContext], Path] = field(
        default=lambda folder, name, _: folder / name
    )

    def __post_init__(self) -> None:
        self.into_folder = self._means_folder()
        self.folder = self.target if self.into_folder else self.target.parent
        own = None if self.into_folder else Path(self.target.name)
        self.transfers = [
            _Transfer(file, self.target_for(self.folder, own or name, self.run))
            for file, name in self.choice.files.items()
        ]

    def _means_folder(self) -> bool:
        if self.to_folder is False and self.choice.folders:
            raise RunError(f"the folder {next(iter(self.choice.folders))} cannot become a file")
        found, is_needed = None, self.to_folder or bool(self.choice.folders)
        with failing("write", self.target), suppress(PermissionError):
            found = store_of(self.target, self.run).entry(self.target)
        if found and found.kind != "folder" and is_needed:
            raise RunError(f"{found} is a file, where a folder should be")
        if found or is_needed:
            return not found or found.kind == "folder"
        if self.to_folder is False:
            return False
        # On S3 an empty folder does not exist, and a Path cannot end in a slash.
        names = list(self.choice.files.values())
        is_one_bare_name = self.choice.by_name and len(names) == 1 and not names[0].suffix
        return not self.target.suffix and not is_one_bare_name

    def carry_out(self, existing: Existing) -> tuple[int, int]:
        """The numbers of files that were transferred, and that were skipped."""
        self._check()
        self._each(lambda each: self._look(each, existing), self.transfers)
        wanted = [each for each in self.transfers if not (each.old and existing == "skip")]
        with StagedFiles(self.run) as staged:
            for each in wanted:
                each.staged = staged.add(
                    each.target, replace=existing == "replace" or bool(each.old)
                )
            self._each(self._copy, wanted)
            folders = (self.target / name for name in self.choice.folders.values())
            file_choice.make_folders(folders, self.run)
        if self.moving:
            store_of(self.target, self.run).settle(each.target.parent for each in wanted)
            self._each(self._remove_source, wanted)
            self._remove_folders()
        return len(wanted), len(self.transfers) - len(wanted)

    def _each(self, work: Callable[[_Transfer], None], transfers: Sequence[_Transfer]) -> None:
        paths = [self.target, *(each.source.path for each in transfers)]
        if any(isinstance(path, RemotePath) for path in paths):
            side_by_side(work, transfers, self.run)
            return
        for each in transfers:
            self.run.stopping.check()
            work(each)

    def _check(self) -> None:
        if len(self.transfers) > 1 and not self.into_folder:
            first, second = (each.source for each in self.transfers[:2])
            raise RunError(
                f"{first} and {second} would both become {shown(self.target)}; "
                "if that is a folder, end it with /"
            )
        inside = identity(self.target, self.run).parts
        for folder, name in self.choice.folders.items():
            if not name.parts:
                outer = identity(folder.path, self.run).parts
                if inside[: len(outer)] == outer:
                    raise RunError(f"the folder {folder} cannot go into itself")
        places: dict[Path, Path] = {}

        def place(each: _Transfer) -> None:
            places.update({p: identity(p, self.run) for p in (each.source.path, each.target)})

        self._each(place, self.transfers)
        sources = {places[each.source.path] for each in self.transfers}
        for each in self.transfers:
            if places[each.target] in sources:
                raise _onto_itself(each)
        file_choice.refuse_clashes((each.source, each.target) for each in self.transfers)
        file_choice.refuse_clashes((each.source, places[each.target]) for each in self.transfers)

    def _look(self, each: _Transfer, existing: Existing) -> None:
        each.old = file_choice.occupant(each.target, existing, self.run)
        # With the same bytes nothing is lost, and a move that was cut short can be finished.
        if each.old and existing == "fail" and not (self.moving and self._is_alike(each)):
            raise file_choice.exists_already(each.target)

    def _is_alike(self, each: _Transfer) -> bool:
        if not each.old or (each.old.kind, each.old.size) != ("file", each.source.size):
            return False
        with (
            failing("read", each.source.path),
            store_of(each.source.path, self.run).open(each.source) as new,
            store_of(each.target, self.run).open(each.old) as old,
        ):
            while data := new.read(CHUNK):
                self.run.stopping.check()
                if data != old.read(CHUNK):
                    return False
        return True

    def _copy(self, each: _Transfer) -> None:
        assert each.staged
        each.staged.copy(each.source, store_of(each.source.path, self.run), moving=self.moving)
        if self.moving and each.old and each.staged.hidden:
            # Two addresses may lead to one folder. If so, the copy now shows beside its source.
            source, target = (identity(path, self.run) for path in (each.source.path, each.target))
            beside = each.source.path.with_name(each.staged.hidden)
            if source.name.casefold() == target.name.casefold() and entry_at(beside, self.run):
                raise _onto_itself(each)

    def _remove_source(self, each: _Transfer) -> None:
        now = entry_at(each.source.path, self.run)
        if now and now != each.source and not now.is_link and not self._has_followed(each, now):
            raise RunError(f"{each.source} changed while it was being moved, so it was not removed")
        with failing("remove", each.source.path):
            store_of(each.source.path, self.run).remove(each.source)

    def _has_followed(self, each: _Transfer, now: Entry) -> bool:
        """What is added to a file that was linked has reached the target as well."""
        assert each.staged
        target = entry_at(each.target, self.run) if each.staged.is_linked else None
        return target is not None and (target.size, target.version) == (now.size, now.version)

    def _remove_folders(self) -> None:
        for folder in reversed(self.choice.folders):
            store = store_of(folder.path, self.run)
            with failing("remove", folder.path):
                # What was skipped stays, and so does what has arrived meanwhile.
                if folder.path.name and not folder.is_link and not store.entries(folder.path):
                    store.remove(folder)


def _onto_itself(each: _Transfer) -> RunError:
    return RunError(f"{shown(each.target)} is both a source and a target")
