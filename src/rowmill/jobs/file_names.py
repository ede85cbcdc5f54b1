"""New names for the files that a task writes."""

import re
from dataclasses import KW_ONLY
from pathlib import Path

from rowmill.jobs.file_choice import entry_at
from rowmill.jobs.file_search import OnChosenFiles
from rowmill.jobs.task import task
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError


@task
class Naming(OnChosenFiles):
    _: KW_ONLY
    rename: str | None = None
    """A new name in the target folder, made of `{name}`, `{stem}`, `{suffix}` and `{subfolder}`."""
    rename_if_taken: str | None = None
    """As `rename`, for a file whose name is taken there. `existing` then holds for this name."""

    def target_for(self, folder: Path, name: Path, run: RunContext) -> Path:
        name = _renamed(name, self.rename)
        if self.rename_if_taken and entry_at(folder / name, run):
            name = _renamed(name, self.rename_if_taken)
        return folder / name


def _renamed(name: Path, form: str | None) -> Path:
    """
    >>> _renamed(Path("may/a.csv"), "{subfolder}/{stem}_old{suffix}").as_posix()
    'may/a_old.csv'
    """
    if form is None:
        return name
    parts = {"name": name.name, "stem": name.stem, "suffix": name.suffix, "subfolder": name.parent}
    new = Path(re.sub(rf"\{{({'|'.join(parts)})\}}", lambda found: str(parts[found[1]]), form))
    if new.anchor or ".." in new.parts or not new.name:
        raise RunError(f"the new name {str(new)!r} is not within the target folder")
    return new
