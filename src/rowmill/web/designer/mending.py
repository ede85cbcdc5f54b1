"""Load a file that is half done. Each step or task that will not load is noted, and left a gap."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.files.job_format import INLINE, INLINE_JOB
from rowmill.files.yaml_job import flow_or_job
from rowmill.files.yaml_text import Document, Route
from rowmill.jobs.job import Job
from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.flow import Flow
from rowmill.model.gaps import Gap
from rowmill.web.designer import drafts
from rowmill.web.designer.drafts import Item, Level

Names = tuple[str, ...]
"""A step or a task, after the tasks that it is written within."""
_LINKS = ("after", "on_error", "then", "otherwise", "always")


@dataclass(frozen=True)
class Problem:
    message: str
    path: Route = ()
    """The option that it is about."""
    kind: str = "error"
    """Or `gap`; or `later`, for what may be right by the time that a run comes to it."""


@dataclass
class Mended:
    work: Flow | Job | None
    """None if a problem is beyond standing in for."""
    problems: dict[Names, Problem] = field(default_factory=dict)


class Place(str):
    """Where an error is in a draft, which has no lines."""

    route: Route


class _Unsaved(Document):
    def where(self, route: Sequence[Any]) -> str:
        place = Place(self.path.as_posix())
        place.route = tuple(route)
        return place


def mended(path: Path, content: dict[str, Any]) -> Mended:
    content, problems = copy.deepcopy(content), dict[Names, Problem]()
    level: Level = "job" if INLINE_JOB in content else "flow"
    if not content[level]:
        return Mended(None)
    _name_all(content[level], level)
    while True:
        try:
            return Mended(flow_or_job(_Unsaved(path, content)), problems)
        except CheckError as error:
            names, item, its_level = _item_at(content, level, error)
            if item is None or names in problems:
                problems.setdefault(names, Problem(error.cause, route_of(error)))
                return Mended(None, problems)
            problems[names] = _problem(error, item, its_level)
            _leave_gap(item, its_level)


def route_of(error: RowmillError) -> Route:
    return error.where.route if isinstance(error.where, Place) else ()


def _name_all(items: list[Item], level: Level) -> None:
    """A gap would get another name by itself."""
    for item, name in zip(items, drafts.names_of(items, level), strict=True):
        item["name"] = name
        if inner := _inner_level(item, level):
            _name_all(item[inner], inner)


def _inner_level(item: Item, level: Level) -> Level | None:
    if level == INLINE_JOB:
        return "flow" if INLINE in item else "job" if INLINE_JOB in item else None
    return None


def _item_at(content: Item, level: Level, error: CheckError) -> tuple[Names, Item | None, Level]:
    route, item, names, found = route_of(error), content, list[str](), level
    inner: Level | None = level
    while inner and route[:1] == (inner,) and route[1:] and isinstance(route[1], int):
        item, found, route = item[inner][route[1]], inner, route[2:]
        names.append(item["name"])
        inner = _inner_level(item, found)
    return tuple(names), item if names else None, found


def _problem(error: CheckError, item: Item, level: Level) -> Problem:
    if (inner := _inner_level(item, level)) and not item[inner]:
        return Problem("it is empty; open it, and add to it")
    if item.get("from") == "":
        return Problem("it has no input; link a step to it", ("from",))
    return Problem(error.cause, tuple(getattr(error, "path", ())))


def _leave_gap(item: Item, level: Level) -> None:
    """A task's gap is within a flow, so that triggers may still name its steps."""
    gap, kept = {Gap.kind: "it has a problem"}, ("name", *_LINKS * (level == INLINE_JOB))
    standing = {key: item[key] for key in kept if key in item}
    item.clear()
    item.update(standing | ({INLINE: [gap]} if level == INLINE_JOB else gap))
