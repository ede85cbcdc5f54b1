"""Where rowmill keeps what outlasts a run: history, cursors, and what a job needs to resume."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from rowmill.model.project import Project

VARIABLE = "ROWMILL_STATE"


def digest(text: str) -> str:
    """A short name that is the same for the same text, in every release."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


@dataclass(frozen=True)
class State:
    """The state of a project or, for a file that is in none, of the user."""

    project: Project
    file: Path | None = None
    """The flow or job that was started."""

    @property
    def folder(self) -> Path:
        if chosen := os.environ.get(VARIABLE):
            return Path(chosen).absolute()
        if self.project.file:
            return self.project.file.parent / ".rowmill"
        import platformdirs

        return platformdirs.user_state_path("rowmill")

    @property
    def name(self) -> str:
        """The file's name in the state, which holds good when the whole project moves."""
        if self.file is None:
            return ""
        path, project = self.file.resolve(), self.project.file
        inside = project and path.is_relative_to(project.parent)
        return (path.relative_to(project.parent) if project and inside else path).as_posix()

    @property
    def cursors(self) -> Path:
        """A folder for each environment or, with no project, for each folder of flows."""
        if self.project.file:
            return self.folder / "cursors" / (self.project.environment or "")
        home = self.file.resolve().parent if self.file else Path.cwd()
        return self.folder / "cursors" / f"{home.name}-{digest(str(home))[:8]}"
