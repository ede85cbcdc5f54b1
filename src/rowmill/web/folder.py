"""The files of the project, which are all that the page may open or save."""

import hashlib
import os
import re
import shutil
import threading
from pathlib import Path

from fastapi import HTTPException

from rowmill.files.loading import file_of

_saving = threading.Lock()


def inside(name: str) -> Path:
    """A path that the page gave, unless it leaves the project or is hidden, as `.env` is."""
    path = Path(os.path.normpath(name))
    if re.search("[\0\ud800-\udfff]", name):
        raise HTTPException(403, f"{name!a} is no name of a file")
    if path.is_absolute() or not is_served(file_of(path)):
        raise HTTPException(403, f"{name} is not among the project's files")
    return path


def is_served(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    return real.is_relative_to(Path.cwd()) and not any(
        part.startswith(".") for part in real.relative_to(Path.cwd()).parts
    )


def version(path: Path) -> str | None:
    """What tells one content of a file from another. None if there is no file."""
    return read(path)[1] if path.is_file() else None


def read(path: Path) -> tuple[str, str]:
    """The text of a file, with its line ends and any BOM, and its version."""
    if not path.is_file():
        raise HTTPException(404, f"there is no file {path.as_posix()}")
    content = path.read_bytes()
    return content.decode(errors="surrogateescape"), hashlib.sha256(content).hexdigest()[:32]


def write(path: Path, text: str, seen: str | None) -> str | None:
    """Replace a file whole, if it is still the version that was seen. Gives the new version."""
    with _saving:
        if version(path) != seen:
            change = "has changed on disk" if seen else "exists already"
            raise HTTPException(409, f"{path.as_posix()} {change}")
        real = path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        partial = real.with_name(f".{real.name}.partial")
        try:
            with partial.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if seen:
                shutil.copymode(real, partial)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
        return version(path)
