"""A file as the page edits it: every name, link and option is spelt out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, NonNegativeInt

from rowmill.files.flow_format import ENTRY_KEYS, all_steps
from rowmill.files.job_format import INLINE, INLINE_JOB, INLINE_OPTION, TaskEntry
from rowmill.files.yaml_flow import check_list
from rowmill.files.yaml_text import Document, Route
from rowmill.jobs.job import name_tasks
from rowmill.jobs.nested import Run, name_for
from rowmill.jobs.task import TASKS
from rowmill.model.configured import Configured, option_model
from rowmill.model.errors import CheckError
from rowmill.model.flow import name_steps
from rowmill.model.step import STEPS, Source
from rowmill.web.designer.values import as_mapping, sent

Level = Literal["flow", "job"]
"""What a list holds, steps or tasks, by the key that it stands under."""
Item = dict[str, Any]
"""A step or a task as the file has it."""
Pairs = Annotated[Any, AfterValidator(as_mapping)]
"""A mapping in the page's form."""
_SETTINGS = {INLINE: ENTRY_KEYS, INLINE_JOB: [*TaskEntry.model_fields, INLINE_OPTION]}


class Entry(BaseModel):
    """A step or a task."""

    name: str
    kind: str
    options: Pairs
    settings: Pairs
    origin: NonNegativeInt | None = None
    """Its place in its list when the file was opened."""
    inner: list["Entry"] | None = None
    """The steps or tasks that are written within a task."""


class Draft(BaseModel):
    level: Level
    settings: Pairs
    entries: list[Entry]


def draft_of(document: Document) -> Draft:
    """Whatever is wrong with a step is left for the check to find, and the user to mend."""
    content = document.content
    level: Level = "job" if INLINE_JOB in content else "flow"
    settings = {key: value for key, value in content.items() if key not in ("rowmill", level)}
    entries = _entries(document, (level,), content.get(level), level)
    return Draft(level=level, settings=sent(settings), entries=entries)


def _entries(document: Document, route: Route, items: Any, level: Level) -> list[Entry]:
    items = items or []
    with document.at(*route):
        check_list(items, (), "task" if level == INLINE_JOB else "step")
        if not isinstance(items, list):
            raise CheckError(f"`{level}` is a list: start each item with `- `")
        names = names_of(items, level)
    entries = []
    for number, (item, links) in enumerate(zip(items, implied(items, names, level), strict=True)):
        kind = kind_of(item, level)
        settings = {key: value for key, value in item.items() if key not in ("name", kind)}
        is_list = level == INLINE_JOB and kind in _SETTINGS
        entry = Entry(
            name=names[number],
            kind=kind,
            options=sent({} if is_list else options_of(item, level)),
            settings=sent(settings | {k: v for k, v in links.items() if is_assumed(k, item)}),
            origin=number,
        )
        if is_list:
            inner: Level = "job" if kind == INLINE_JOB else "flow"
            entry.inner = _entries(document, (*route, number, kind), item[kind], inner)
        entries.append(entry)
    return entries


def class_of(kind: str, level: Level) -> type[Configured] | None:
    known: Mapping[str, type[Configured]] = TASKS if level == INLINE_JOB else STEPS
    return (known if level == INLINE_JOB or kind in known else all_steps()).get(kind)


def kind_of(item: Item, level: Level) -> str:
    keys = [str(key) for key in item if key not in _SETTINGS[level]]
    return next((key for key in keys if class_of(key, level)), keys[0] if keys else "")


def options_of(item: Item, level: Level) -> dict[str, Any]:
    """By name, however they are written."""
    cls, given = class_of(kind := kind_of(item, level), level), item.get(kind)
    if given is None or (isinstance(given, dict) and not (cls and cls.bare)):
        return given or {}
    return {next(iter(option_model(cls).model_fields if cls else ()), "value"): given}


def names_of(items: list[Item], level: Level) -> list[str]:
    given = [
        (None if item.get("name") is None else str(item["name"]), _default_name(item, level), None)
        for item in items
    ]
    return name_tasks(given) if level == INLINE_JOB else name_steps(given)


def _default_name(item: Item, level: Level) -> str:
    kind = kind_of(item, level)
    if level == INLINE_JOB and kind == Run.kind:
        return name_for(Path(str(options_of(item, level).get("file", kind))))
    return kind or "step"


def is_assumed(link: str, item: Item) -> bool:
    """Whether an item leaves this link to its place in the list."""
    return item.get(link) is None and not (link == "after" and item.get("on_error"))


def has_routes(items: list[Item]) -> bool:
    """Whether a job's tasks say where to go on, in place of what they come after."""
    links = ("then", "otherwise")
    return any(e.get("together") or any(e.get(key) is not None for key in links) for e in items)


def is_on_route(item: Item) -> bool:
    return not any(item.get(key) for key in ("always", "after", "on_error"))


def implied(items: list[Item], names: list[str], level: Level) -> list[dict[str, Any]]:
    """The link that each item has if it names none."""
    if level == INLINE:
        classes = [class_of(kind_of(item, level), level) for item in items]
        return [
            {"from": above} if above and not (cls and issubclass(cls, Source)) else {}
            for cls, above in zip(classes, [None, *names], strict=False)
        ]
    if has_routes(items):
        route = [name for name, item in zip(names, items, strict=True) if is_on_route(item)]
        below = {name: {"then": route[n + 1 : n + 2]} for n, name in enumerate(route)}
        return [below.get(name, {}) for name in names]
    chain = [name for name, item in zip(names, items, strict=True) if not item.get("always")]
    above = {name: {"after": [chain[n - 1]]} for n, name in enumerate(chain) if n}
    return [above.get(name, {}) for name in names]
