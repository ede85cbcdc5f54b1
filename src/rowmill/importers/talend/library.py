"""The jobs that are translated together, and what they share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.importers.java.python.static_class import StaticClass
from rowmill.importers.library import Shared
from rowmill.importers.marks import environment_name
from rowmill.importers.talend import subjobs
from rowmill.importers.talend.python_files import PythonFiles
from rowmill.importers.talend.repository import Item, Repository, current, item_at
from rowmill.importers.talend.source_job import SourceJob
from rowmill.model.errors import listed


@dataclass
class Library(Shared):
    files: dict[Path, SourceJob] = field(default_factory=dict)
    context: str | None = None
    """The one that a job which is run as it is has been asked for."""
    python: PythonFiles = field(default_factory=PythonFiles)
    routines: dict[tuple[Repository, str], StaticClass] = field(default_factory=dict)
    _repositories: dict[Repository, Repository] = field(default_factory=dict)

    def repository(self, item: Item) -> Repository:
        """The same for all its items, so that it is read once."""
        found = Repository.around(item, self.roots)
        return self._repositories.setdefault(found, found)

    def is_current(self, path: Path) -> bool:
        item = item_at(path.resolve())
        return item in current(self.repository(item).items)

    def shared_secrets(self) -> Iterator[str]:
        """Warnings of variables of the environment that stand for different secrets."""
        holders: dict[str, dict[str, str]] = {}
        for job in self.files.values():
            for each in filter(None, job.contexts.wanted().values()):
                # Later Studios encrypt one password differently each time.
                if each.is_secret and each.value and not each.text.startswith("enc:"):
                    holders.setdefault(environment_name(each.name), {})[each.text] = job.name
        for name, jobs in holders.items():
            if len(jobs) > 1:
                fix = "give each a variable of its own, under params_of"
                yield f"{name} had different values in {listed([*jobs.values()], 5)}; {fix}"

    def unkept_logs(self) -> Iterator[str]:
        """A warning of the jobs whose statistics or logs Talend writes to files or tables."""
        if names := [job.name for job in self.files.values() if job.keeps_logs]:
            instead = "`rowmill runs` shows what rowmill records"
            yield f"the Stats & Logs of {listed(names, 5)} are not written; {instead}"

    def translate(self, path: Path) -> SourceJob:
        """A job that runs itself is given before it is finished."""
        if (key := path.resolve()) not in self.files:
            job = self.files[key] = SourceJob(path, self)
            try:
                subjobs.translate(job)
            except Exception:
                del self.files[key]
                raise
            self.python.keep(job.python_path, job.python)
        return self.files[key]
