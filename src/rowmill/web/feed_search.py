"""Find the project's feeds and their state folders, without loading a flow."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.feeds.store import Description, StateFolder
from rowmill.files.project_search import find_project, project_file
from rowmill.model.errors import RowmillError
from rowmill.web import project
from rowmill.web.folder import is_served
from rowmill.web.past_runs import state_of


@dataclass
class Feed:
    name: str
    """What `rowmill status` takes: its name in the project file, its file, or its state folder."""
    file: str | None
    states: list[Path] = field(default_factory=list)

    @property
    def is_listed(self) -> bool:
        return self.file not in (None, self.name)


def feeds() -> list[Feed]:
    """A file that the project file lists is left out, unless it has a state of its own."""
    files = project.project()["files"]
    found = list(_listed())
    listed = {each.file for each in found}
    found += [Feed(each["path"], each["path"]) for each in files if each["kind"] == "feed"]
    for folder, about, file in _states([Path(each["path"]) for each in files]):
        if not (feed := _owner(found, folder, about, file)):
            found.append(feed := Feed(file or shown(folder), file))
        feed.states.append(folder)
    return [each for each in found if each.states or each.name not in listed]


def shown(folder: Path) -> str:
    inside = folder.is_relative_to(Path.cwd())
    return (folder.relative_to(Path.cwd()) if inside else folder).as_posix()


def _listed() -> Iterator[Feed]:
    with suppress(RowmillError):  # The page tells of that with the project.
        for name, entry in find_project(None).feeds.items():
            yield Feed(name, Path(entry.file).as_posix())


def _default_home() -> Path:
    return state_of().folder / "feeds"


def _states(files: list[Path]) -> Iterator[tuple[Path, Description, str | None]]:
    """Each with the file that made it, if that is among the project's."""
    own = [each.absolute() for each in files if each.name == "feed.json"]
    default = sorted(
        e for depth in ("*", "*/*") for e in _default_home().glob(f"{depth}/feed.json")
    )
    for path in dict.fromkeys([*own, *default]):
        with suppress(RowmillError, OSError):  # Any data file may have that name.
            if about := StateFolder(path.parent).described():
                file = _maker(path, about)
                if file or path.is_relative_to(Path.cwd()):
                    yield path.parent, about, file


def _maker(path: Path, about: Description) -> str | None:
    nearest = project_file(path if path.is_relative_to(Path.cwd()) else None)
    file = (nearest.parent if nearest else Path.cwd()) / (about.file or "")
    return shown(file) if file.is_file() and is_served(file) else None


def _owner(known: list[Feed], folder: Path, about: Description, file: str | None) -> Feed | None:
    """A `state` that the file itself names is the same whether or not it is started by name."""
    alike = [each for each in known if file and each.file in (file, f"{file}:{about.name}")]
    listed = [each for each in alike if each.is_listed]
    if named := [each for each in listed if each.name == about.listed_as]:
        return named[0]
    if len(listed) == 1 and not folder.is_relative_to(_default_home()):
        return listed[0]
    return next((each for each in alike if not each.is_listed), None)
