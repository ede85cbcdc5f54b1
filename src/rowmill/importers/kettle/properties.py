"""Variables from outside the files: kettle.properties, and those of a Hop project."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from rowmill.model.errors import CheckError

_FOLDERS = {
    "HOP_METADATA_FOLDER": ("metadataBaseFolder", "${PROJECT_HOME}/metadata"),
    "HOP_UNIT_TESTS_FOLDER": ("unitTestsBasePath", "${PROJECT_HOME}"),
    "HOP_DATASETS_FOLDER": ("dataSetsCsvFolder", "${PROJECT_HOME}/datasets"),
}


def read(path: Path) -> dict[str, str]:
    """A Java properties file."""
    import javaproperties

    try:
        return dict(javaproperties.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise CheckError(f"{path} cannot be read: {error}") from None


def around(path: Path) -> dict[str, str]:
    folders = path.resolve().parents
    if path.suffix.lower() in (".hpl", ".hwf"):
        marks = ("project-config.json", "metadata")
        homes = (each for each in folders if any((each / mark).exists() for mark in marks))
        return _of_project(next(homes, folders[0]))
    return next((read(file) for file in _candidates(folders) if file.is_file()), {})


def _of_project(home: Path) -> dict[str, str]:
    path = home / "project-config.json"
    try:
        config = json.loads(path.read_bytes()) if path.is_file() else {}
        listed = (config.get("config") or {}).get("variables") or []
        own = {each["name"]: each.get("value") or "" for each in listed}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise CheckError(f"{path} cannot be read: {error}") from None
    folders = {name: config.get(key) or usual for name, (key, usual) in _FOLDERS.items()}
    return folders | own | {"PROJECT_HOME": str(home)}


def kettle_folder() -> Path:
    return Path(os.environ.get("KETTLE_HOME") or Path.home(), ".kettle")


def _candidates(folders: Sequence[Path]) -> list[Path]:
    """Unless KETTLE_HOME says where it is, one that is kept with the files comes first."""
    near = [] if os.environ.get("KETTLE_HOME") else folders
    places = [place for each in near for place in (each, each / ".kettle")]
    return [place / "kettle.properties" for place in (*places, kettle_folder())]
