"""What the project holds."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from fastapi import APIRouter

from rowmill.connectors.definitions import format_of
from rowmill.files import yaml_text
from rowmill.files.loading import YAML_SUFFIXES
from rowmill.files.project_file import connection_names, load_project
from rowmill.files.project_search import FILE_NAME
from rowmill.model.errors import RowmillError
from rowmill.web import folder

router = APIRouter(prefix="/api")

MOST_FILES = 20_000
_NOT_THE_PROJECTS = ("node_modules", "__pycache__")
_IMPORTED = {".ktr": "flow", ".hpl": "flow", ".kjb": "job", ".hwf": "job"}
MARKED = re.compile(r"(?m)^@(?:rm\.|rowmill\.)?(flow|job)\b.*\n(?:@.*\n)*def (\w+)")
"""The flows and jobs in the text of a Python file, each as its kind and its name."""
_ENDLESS = re.compile(r"(?m)^[\s-]*(watch|read_kafka):|\b(Watch|ReadKafka)\(")


@router.get("/project")
def project() -> dict[str, Any]:
    paths = list(islice(files(), MOST_FILES + 1))
    found = [entry for path in paths[:MOST_FILES] for entry in _entries(path)]
    about = {"name": Path.cwd().name, "files": found, "is_cut_short": len(paths) > MOST_FILES}
    defined: dict[str, Any] = {"environments": [], "connections": [], "definitions": []}
    try:
        return about | defined | (_defined(Path(FILE_NAME)) if Path(FILE_NAME).is_file() else {})
    except RowmillError as error:
        return about | defined | {"problem": str(error)}


def _defined(file: Path) -> dict[str, list[str]]:
    return {
        "definitions": list(load_project(file).files),
        "connections": sorted(connection_names(file)),
        "environments": list(yaml_text.read(file).content.get("environments") or ()),
    }


def files() -> Iterator[Path]:
    """Those nearest the top first, so that a limit cuts off the deepest."""
    folders = [Path()]
    for each in folders:
        if not os.access(each, os.R_OK | os.X_OK) or (each / "pyvenv.cfg").exists():
            continue
        for entry in sorted(os.scandir(each), key=lambda entry: entry.name.lower()):
            path = each / entry.name
            if entry.name.startswith(".") or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_THE_PROJECTS:
                folders.append(path)
            elif entry.is_file() and (not entry.is_symlink() or folder.is_served(path)):
                yield path


def _entries(path: Path) -> list[dict[str, str]]:
    suffix, name = path.suffix.lower(), path.as_posix()
    if suffix in _IMPORTED:
        return [{"path": name, "kind": _IMPORTED[suffix]}]
    if suffix not in (".py", ".item", *YAML_SUFFIXES):
        return [{"path": name, "kind": "data"}] if format_of(path) else []
    try:
        kinds = _kinds_in(path.absolute(), path.stat().st_mtime_ns)
    except OSError:
        return []
    return [
        {"path": name if len(kinds) == 1 else f"{name}:{function}", "kind": kind}
        for kind, function in kinds
    ]


@lru_cache(MOST_FILES)
def _kinds_in(path: Path, _changed: int) -> list[tuple[str, str]]:
    """By the look of the text: to load a Python file would run it."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(1_000_000)
    if path.suffix.lower() == ".item":
        return [("job", "")] * ("ProcessType" in text[:1000])
    flow = "feed" if _ENDLESS.search(text) else "flow"
    if path.suffix.lower() == ".py":
        found = MARKED.findall(text)
    else:
        found = re.findall(r"(?m)^(flow|job):()", text)[:1] * bool(re.search("(?m)^rowmill:", text))
    return [(flow if kind == "flow" else kind, function) for kind, function in found]
