"""The files that are to be imported, in folders and in archives."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from rowmill.files.loading import IMPORTED_SUFFIXES
from rowmill.importers.talend import repository
from rowmill.jobs.archives import Unzip
from rowmill.jobs.context import TaskContext
from rowmill.model.context import RunContext
from rowmill.model.errors import ParamError, listed


def is_talend(path: Path) -> bool:
    return path.suffix.lower() == repository.SUFFIX


class Sources:
    """An archive is unpacked until `close`, and its files are shown as if it were a folder."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._scratch = ExitStack()
        self._archives: dict[Path, Path] = {}
        self.trees: list[Path] = []
        """The folders that were named, or unpacked."""
        self.files: dict[Path, Path] = {}
        """Each as it was named, by its full path."""
        try:
            for path in dict.fromkeys(paths):
                self._add(path)
        except BaseException:
            self.close()
            raise
        places = [
            e.resolve() if e.is_dir() or _is_archive(e) else e.resolve().parent for e in paths
        ]
        self.folders = [(each if each.is_dir() else each.parent).resolve() for each in paths]
        self._base = Path(os.path.commonpath(places))

    def close(self) -> None:
        self._scratch.close()

    def shown(self, path: Path) -> Path:
        """For a full path."""
        for folder, archive in self._archives.items():
            if path.is_relative_to(folder):
                return archive / path.relative_to(folder)
        return self.files.get(path, path)

    def told(self, text: str) -> str:
        for folder, archive in self._archives.items():
            text = text.replace(str(folder), str(archive))
        return text

    def relative(self, path: Path) -> Path | None:
        """To the folder that holds all that was named, if it is within that."""
        if not (full := self.shown(path).resolve()).is_relative_to(self._base):
            return None
        *folders, name = full.relative_to(self._base).parts
        archives = {each.name: each.stem for each in self._archives.values()}
        return Path(*(archives.get(each, each) for each in folders), name)

    def _add(self, path: Path) -> None:
        if not path.exists():
            raise ParamError(f"{path} does not exist")
        if _is_archive(path):
            folder = self._unpacked(path)
            self.trees.append(folder)
            found, lack = _jobs_in(folder), "has no Talend job"
        elif path.is_dir():
            self.trees.append(path.resolve())
            found = sorted([*filter(_is_kettle, path.rglob("*")), *_jobs_in(path)])
            lack = f"has no {listed(IMPORTED_SUFFIXES)} file with a job or a flow"
        else:
            found = [path] if is_talend(path) or _is_kettle(path) else []
            lack = f"is no {listed([*IMPORTED_SUFFIXES, '.zip'])} file"
        if not found:
            raise ParamError(f"{path} {lack}")
        for each in found:
            self.files.setdefault(each.resolve(), each)

    def _unpacked(self, archive: Path) -> Path:
        folder = Path(self._scratch.enter_context(tempfile.TemporaryDirectory())).resolve()
        with closing(RunContext()) as run:
            Unzip(archive, folder, exact=True).run(TaskContext("import", run))
        self._archives[folder] = archive
        return folder


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _is_kettle(path: Path) -> bool:
    # Macs leave such twins of every file on a shared drive or in an archive.
    is_named = path.suffix.lower() in IMPORTED_SUFFIXES and not path.name.startswith("._")
    return is_named and not is_talend(path) and path.is_file()


def _jobs_in(folder: Path) -> list[Path]:
    return [each.path for each in repository.current(repository.items_in(folder)) if each.is_job]
