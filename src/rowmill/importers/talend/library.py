"""The jobs that are translated together, and what they share."""

from dataclasses import dataclass, field
from pathlib import Path

from rowmill.importers.library import Shared
from rowmill.importers.talend import subjobs
from rowmill.importers.talend.source_job import SourceJob


@dataclass
class Library(Shared):
    files: dict[Path, SourceJob] = field(default_factory=dict)

    def translate(self, path: Path) -> SourceJob:
        """A job that runs itself is given before it is finished."""
        if (key := path.resolve()) not in self.files:
            job = self.files[key] = SourceJob(path, self)
            try:
                subjobs.translate(job)
            except Exception:
                del self.files[key]
                raise
        return self.files[key]
