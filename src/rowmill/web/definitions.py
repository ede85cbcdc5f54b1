"""Turn a data file into a named definition in the project file, or change one."""

import re
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from rowmill.connectors.definitions import format_of
from rowmill.engine.collecting import Collected
from rowmill.files.project_search import FILE_NAME
from rowmill.files.yaml_patching import patched
from rowmill.files.yaml_writing import Block, text_of
from rowmill.model.configured import option_model
from rowmill.model.errors import ParamError
from rowmill.model.handover import Kept
from rowmill.model.project import FEED_NAME
from rowmill.model.step import STEPS
from rowmill.web import folder, samples
from rowmill.web.drafts import PROJECT_FILE, Draft, project_content, tried
from rowmill.web.tasting import Taste

router = APIRouter(prefix="/api")


class Saving(BaseModel):
    draft: Draft
    name: str
    version: str | None
    """That of the project file, as the trial gave it."""


@router.post("/definitions/trial")
def trial(draft: Draft) -> dict[str, Any]:
    version = folder.version(PROJECT_FILE)
    found = tried(draft)
    options = {name: each for name, each in found.definition.items() if name != "columns"}
    kind = options.get("format") or format_of(options.get("path", ""))
    reader = STEPS.get(f"read_{kind}")
    return {
        "version": version,
        "options": options | {"format": kind},
        "takes": list(option_model(reader).model_fields) if reader else [],
        "yaml": text_of(found.definition),
        "columns": found.columns,
        "sheets": found.sheets,
        "notes": found.notes,
        "problem": found.problem,
        "taste": found.taste and _shown(found.taste),
    }


def _shown(taste: Taste) -> dict[str, Any]:
    counts = {"read": len(taste.rows.table), "rejected": len(taste.rejects.table)}
    taste.rows.limit = samples.PROFILED_ROWS
    *record, reason, _, line = taste.rejects.types
    types = {name: taste.rejects.types[name] for name in (line, reason, *record)}
    rejects = Kept(taste.rejects.table.select(list(types))[: samples.SHOWN_ROWS], types)
    return counts | {
        "rows": samples.sample(taste.rows),
        "rejects": samples.plain(Collected.of(rejects)),
        "is_all": taste.is_all,
        "is_cut": taste.is_cut,
    }


@router.post("/definitions")
def save(saving: Saving) -> dict[str, str]:
    text, version = folder.read(PROJECT_FILE) if PROJECT_FILE.is_file() else ("", None)
    if version != saving.version:
        raise HTTPException(409, f"{FILE_NAME} has changed on disk")
    content, name = project_content(), saving.draft.definition or saving.name
    if saving.draft.definition is None:
        _check_name(name, content)
    if (found := tried(saving.draft)).problem:
        raise ParamError(found.problem)
    content["files"] = Block({**(content.get("files") or {}), name: Block(found.definition)})
    folder.write(folder.inside(FILE_NAME), patched(text, content), version)
    return {"name": name}


def _check_name(name: str, content: dict[str, Any]) -> None:
    """Commands take the name of a definition where they take a path, or the name of a feed."""
    if not re.fullmatch(FEED_NAME, name):
        raise ParamError("a definition's name has only letters, digits, _ and -")
    for layer in filter(None, [content, *(content.get("environments") or {}).values()]):
        for section, noun in {"files": "definition", "feeds": "feed"}.items():
            if name in (layer.get(section) or {}):
                raise ParamError(f"{FILE_NAME} has a {noun} {name} already; choose another name")
