"""Variables from outside the files: kettle.properties, and the folder of a Hop project."""

import os
from collections.abc import Sequence
from pathlib import Path

from rowmill.model.errors import CheckError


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
        return {"PROJECT_HOME": str(next(homes, folders[0]))}
    return next((read(file) for file in _candidates(folders) if file.is_file()), {})


def kettle_folder() -> Path:
    return Path(os.environ.get("KETTLE_HOME") or Path.home(), ".kettle")


def _candidates(folders: Sequence[Path]) -> list[Path]:
    """Unless KETTLE_HOME says where it is, one that is kept with the files comes first."""
    near = [] if os.environ.get("KETTLE_HOME") else folders
    places = [place for each in near for place in (each, each / ".kettle")]
    return [place / "kettle.properties" for place in (*places, kettle_folder())]
