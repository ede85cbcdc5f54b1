"""Every kind of step and task, with what a palette and a form need to know of it."""

import inspect
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from rowmill.files.flow_format import FlowFile, StepEntry
from rowmill.files.job_format import JobFile, TaskEntry
from rowmill.files.json_schema import definitions_of, summary, yaml_steps
from rowmill.jobs.task import TASKS, Task
from rowmill.model.configured import Configured, option_model
from rowmill.model.schema import TYPE_NAMES
from rowmill.model.step import Sink, Source
from rowmill.web.aliases import OF_STEPS, OF_TASKS, aliases_of
from rowmill.web.functions import functions
from rowmill.web.groups import group_of, place_of
from rowmill.web.usual import with_usual

router = APIRouter(prefix="/api")
_building = threading.Lock()

_SETTINGS: dict[str, type[BaseModel]] = {
    "step": StepEntry,
    "task": TaskEntry,
    "flow": FlowFile,
    "job": JobFile,
}
_ROLES = {Task: "task", Source: "source", Sink: "sink"}
_SPELLINGS = {
    word.lower(): word
    for word in ("CSV", "Excel", "HTTP", "JavaScript", "JSON", "Kafka", "Parquet", "SQL", "XML")
}


@router.get("/steps")
def steps() -> dict[str, Any]:
    with _building:  # A second tab waits for the first one's.
        return catalogue()


@cache
def catalogue() -> dict[str, Any]:
    steps, tasks = yaml_steps().values(), TASKS.values()
    schemas = definitions_of([*_SETTINGS.values(), *map(option_model, [*steps, *tasks])])
    return {
        "steps": _kinds(steps, schemas),
        "tasks": _kinds(tasks, schemas),
        "settings": {
            name: with_usual(model.__name__, schemas.pop(model.__name__))
            for name, model in _SETTINGS.items()
        },
        "$defs": {name: with_usual(name, schema) for name, schema in schemas.items()},
        "functions": functions(),
        "types": TYPE_NAMES,
    }


def title_of(kind: str) -> str:
    """
    >>> title_of("read_csv"), title_of("group_by")
    ('Read CSV', 'Group by')
    """
    words = " ".join(_SPELLINGS.get(word, word) for word in kind.split("_"))
    return words[0].upper() + words[1:]


def _kinds(classes: Iterable[type[Configured]], schemas: dict[str, Any]) -> list[dict[str, Any]]:
    """Takes the schema of each out of `schemas`, which leaves those that they refer to."""
    return [
        {
            "kind": cls.kind,
            "title": title_of(cls.kind),
            "role": next((r for base, r in _ROLES.items() if issubclass(cls, base)), "transform"),
            "group": group_of(cls),
            "summary": summary(cls),
            "help": (inspect.getdoc(cls) or "").partition(">>>")[0].strip(),
            "aliases": aliases_of(cls.kind, OF_TASKS if issubclass(cls, Task) else OF_STEPS),
            "schema": with_usual(cls.kind, schemas.pop(option_model(cls).__name__)),
        }
        for cls in sorted(classes, key=place_of)
    ]
