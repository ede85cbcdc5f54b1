"""A file definition as the page has changed it so far, and what it reads."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel

from rowmill.connectors.definitions import format_of
from rowmill.files import yaml_text
from rowmill.files.project_search import FILE_NAME, find_project
from rowmill.files.yaml_writing import Block
from rowmill.model import schema, templates
from rowmill.model.context import Notes, RunContext
from rowmill.model.errors import RowmillError, unknown
from rowmill.model.locations import location
from rowmill.proposing import Definition
from rowmill.web import folder
from rowmill.web.tasting import Taste, Taster

Option = Literal[
    "format", "delimiter", "encoding", "skip", "header", "sheet", "loop", "lines", "nulls"
]  # fmt: skip
PROJECT_FILE = Path(FILE_NAME)


class Draft(BaseModel):
    """It starts from a data file, or else from a definition, and holds only what was changed."""

    path: str | None = None
    definition: str | None = None
    options: dict[Option, Any] = {}
    """None takes an option out."""
    columns: dict[str, str | dict[str, Any]] = {}
    names: dict[str, str] = {}
    """New names for the columns of a file that has no header."""
    whole: bool = False
    """Whether to guess from all of a large file."""

    def start(self) -> Definition:
        if self.definition is not None:
            files = project_content().get("files") or {}
            if self.definition not in files:
                raise HTTPException(
                    404, f"there is {unknown('definition', self.definition, files)}"
                )
            return dict(files[self.definition])
        if not (path := folder.inside(self.path or "")).is_file():
            raise HTTPException(404, f"there is no file {path.as_posix()}")
        implied = {} if format_of(path) else {"format": "csv"}
        return {"path": templates.escape(path.as_posix()), **implied}


def project_content() -> dict[str, Any]:
    if not PROJECT_FILE.is_file():
        return {"rowmill": yaml_text.FORMAT_VERSION}
    find_project(None)  # Fails if the file is not sound.
    return yaml_text.read(PROJECT_FILE).content


@dataclass
class Trial:
    """As much as could be found out before any `problem`."""

    definition: Definition
    """As it would be saved."""
    columns: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    taste: Taste | None = None
    problem: str | None = None


def tried(draft: Draft) -> Trial:
    options = draft.start() | templates.escape(draft.options)
    trial = Trial({name: value for name, value in options.items() if value is not None})
    with closing(RunContext(find_project(None), Notes())) as run:
        try:
            taster = Taster(_filled(trial.definition, run), run)
            trial.sheets = taster.sheets()
            _complete(trial, draft, taster)
            trial.taste = taster.taste(_filled(trial.definition, run))
        except RowmillError as error:
            trial.problem = run.masked(error.cause)
        trial.notes = list(map(run.masked, trial.notes))
    return trial


def _filled(definition: Definition, run: RunContext) -> Definition:
    options: Definition = templates.fill(dict(definition), run.project.params, run.secrets)
    return options | {"path": location(options.get("path", ""))}


def _complete(trial: Trial, draft: Draft, taster: Taster) -> None:
    """A saved definition gains only what the user changes. A new one gains all that is guessed."""
    is_new = draft.definition is None
    guessed, notes = taster.guess(whole=draft.whole, nulls=is_new)
    types, trial.notes = guessed["columns"], list(notes)
    if is_new:
        trial.definition |= {n: guessed[n] for n in ("delimiter", "nulls") if n in guessed}
    if "nulls" in draft.options and not trial.definition.get("nulls"):
        trial.definition.pop("nulls", None)
    if not taster.takes_types:
        return
    written = trial.definition.get("columns") or {}
    kept = {name: kind for name, kind in written.items() if schema.find(name, types)}
    trial.notes += [
        f"the file has no column {n}, so that is left out" for n in written if n not in kept
    ]
    has_names = trial.definition.get("header") is not False
    changed = {n: templates.escape(kind) for n, kind in draft.columns.items() if n in types}
    renamed = {} if has_names else {n: new for n, new in draft.names.items() if n in types and new}
    # With no header, a column's place among those that are declared is its place in the file.
    declares_all = is_new or (not has_names and (changed or renamed))
    declared = (types if declares_all else {}) | kept | changed
    trial.columns = [
        {"name": name, "declared": declared.get(name, kind), "is_declared": name in declared}
        for name, kind in types.items()
    ]
    names = [templates.escape(renamed[name]) if name in renamed else name for name in declared]
    schema.ensure_distinct(names)
    if declared or written:
        trial.definition["columns"] = Block(zip(names, declared.values(), strict=True))
