"""The routes that open and save a file."""

import difflib
from contextlib import closing
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from rowmill.files import yaml_text
from rowmill.files.loading import IMPORTED_SUFFIXES, YAML_SUFFIXES, file_of
from rowmill.files.project_search import FILE_NAME
from rowmill.files.yaml_patching import patched
from rowmill.files.yaml_text import Document
from rowmill.importers import running
from rowmill.importers.importing import Import
from rowmill.importers.sources import Sources
from rowmill.model.errors import CheckError, ParamError, RowmillError
from rowmill.model.stopping import Stop
from rowmill.web import folder
from rowmill.web.designer import contents, pictures
from rowmill.web.designer.drafts import Draft, draft_of
from rowmill.web.designer.subjects import Subject
from rowmill.web.leaving import while_wanted
from rowmill.web.parameters import described

router = APIRouter(prefix="/api")
_TOOLS = {".item": "Talend", ".hpl": "Hop", ".hwf": "Hop", ".ktr": "Kettle", ".kjb": "Kettle"}


@router.post("/open")
async def open_file(subject: Subject, request: Request) -> dict[str, Any]:
    """A file that cannot be drawn comes with the reason. Python's graph depends on the values."""
    file = file_of(folder.inside(subject.path))
    suffix = file.suffix.lower()
    if suffix not in (".py", *YAML_SUFFIXES, *IMPORTED_SUFFIXES) or file.name == FILE_NAME:
        raise CheckError(f"{subject.path} is no flow or job")
    text, version = folder.read(file)
    language = "Python" if suffix == ".py" else _TOOLS.get(suffix, "YAML")
    opened: dict[str, Any] = {"language": language, "version": version, "params": []}
    opened["text"] = "" if suffix in _TOOLS else text.encode(errors="replace").decode()

    def document(stop: Stop) -> Document:
        if language != "Python":
            return running.translated(file) if suffix in _TOOLS else yaml_text.parse(text, file)
        work = subject.loaded().work
        assert work
        opened["params"] = described(work, subject.env)
        with subject.running(work, stop) as run:
            return Document(file, pictures.content_of(work, subject.given(work), run))

    try:
        return opened | {"draft": await while_wanted(request, lambda s: draft_of(document(s)))}
    except RowmillError as error:
        return opened | {"problem": str(error)}


@router.get("/version")
def version(path: str) -> str | None:
    return folder.version(file_of(folder.inside(path)))


class Edit(BaseModel):
    path: str
    draft: Draft
    text: str = ""
    """What the draft was opened from."""
    version: str | None = None
    """That of the file which the user has seen, and means to replace."""

    def file(self) -> Path:
        file = folder.inside(self.path)
        if file.suffix.lower() not in YAML_SUFFIXES or file.name == FILE_NAME:
            raise ParamError(f"the name must end in .yaml, and {FILE_NAME} is the project's own")
        return file

    def result(self) -> str:
        old = yaml_text.parse(self.text, self.file()).content if self.text else {}
        return patched(self.text, contents.content_of(self.draft, old))


@router.put("/file")
def save(edit: Edit) -> dict[str, Any]:
    return {"version": folder.write(edit.file(), edit.result(), edit.version)}


@router.post("/changes")
def changes(edit: Edit) -> dict[str, Any]:
    """What saving would write, each line marked as in a diff from the file as it is now."""
    now, version = folder.read(edit.file()) if edit.file().is_file() else ("", None)
    old, new = now.encode(errors="replace").decode().splitlines(), edit.result().splitlines()
    lines = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        lines += [("-", line) for line in old[a:b] if tag != "equal"]
        lines += [(" " if tag == "equal" else "+", line) for line in new[c:d]]
    return {"version": version, "lines": lines}


class Conversion(BaseModel):
    path: str
    out: str


@router.post("/import")
def save_as_yaml(conversion: Conversion) -> dict[str, Any]:
    """As `rowmill import` does, with the files that it runs. No edited file is replaced."""
    source, out = folder.inside(conversion.path), folder.inside(conversion.out)
    with closing(Sources([source])) as sources:
        work = Import(sources, out)
        outcomes = work.translate()
        for path in [*work.texts, out / FILE_NAME]:
            folder.inside(str(path))
        for gap in (each.gaps[0] for each in outcomes if each.output is None):
            raise CheckError(gap.reason)
        if changed := work.changed():
            raise ParamError(f"{changed[0]} exists already, and differs; choose another folder")
        work.write(force=False)
    return {
        "path": work.outputs[source.resolve()].as_posix(),
        "written": [path.as_posix() for path in [*work.texts, out / FILE_NAME]],
        "environment": sorted(work.environment),
        "warnings": work.warnings,
    }
