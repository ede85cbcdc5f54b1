"""The reference of steps and tasks, made from their classes. As a program it writes the pages."""

import inspect
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import rowmill
from rowmill.files.flow_format import all_steps
from rowmill.jobs.task import TASKS, Task
from rowmill.model.configured import Configured, option_model
from rowmill.model.conversion import Column
from rowmill.model.options import bytes_of, descriptions, seconds_of
from rowmill.model.project import Connection
from rowmill.model.step import Sink, Source, Step

_UNITS: dict[Any, dict[str, int]] = {
    seconds_of: {"d": 86400, "h": 3600, "m": 60, "s": 1},
    bytes_of: {"GB": 10**9, "MB": 10**6},
}


def _options(cls: type, model: type[BaseModel]) -> Iterator[tuple[str, str, str]]:
    """The name, default and description of each option."""
    texts = descriptions(cls)
    for name, field in model.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        listed = f" One of {', '.join(f'`{_spelt(each)}`' for each in choices)}." if choices else ""
        yield name, _default(field), texts.get(name, "") + listed


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if default in (None, [], {}):
        return ""
    optional = (getattr(each, "__metadata__", ()) for each in get_args(field.annotation))
    for mark in chain(field.metadata, *optional):
        if units := _UNITS.get(getattr(mark, "func", None)):
            unit = next((name for name, size in units.items() if default >= size), list(units)[-1])
            return f"`{default / units[unit]:g}{unit}`"
    return f"`{_spelt(default)}`"


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isprintable() and value.strip() else repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_spelt, value))}]"
    return str(value).lower()


def _groups(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    """The group of options that each option takes, but for those that have a page of their own."""

    def within(kind: Any) -> Iterator[type[BaseModel]]:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield kind
        for each in get_args(kind):
            yield from within(each)

    return {
        name: group
        for name, field in model.model_fields.items()
        for group in within(field.annotation)
        if group not in (Column, Connection)
    }


def _parts(cls: type[Configured]) -> tuple[str, str]:
    text, mark, example = (inspect.getdoc(cls) or "").partition(">>>")
    return text.strip(), mark + example


def plain(cls: type[Configured]) -> str:
    text, example = _parts(cls)
    home = "rm.tasks" if issubclass(cls, Task) else "rm"
    sections = [f"{cls.kind} ({home}.{cls.__name__})", text]
    groups = {group: name for name, group in _groups(option_model(cls)).items()}
    for owner, model in [(cls, option_model(cls)), *((group, group) for group in groups)]:
        lines = [] if owner is cls else [f"{groups[model]}: {inspect.getdoc(owner)}"]
        for name, default, description in _options(owner, model):
            lines.append(f"  {name}" + (f"  ({default.strip('`')})" if default else ""))
            lines.append(textwrap.indent(textwrap.fill(description, 90), " " * 6))
        sections.append("\n".join(lines))
    return "\n\n".join(filter(None, [*sections, example]))


def _table(cls: type, model: type[BaseModel]) -> str:
    links = {
        name: f" See [{group.__name__}](#{group.__name__.lower()})."
        for name, group in _groups(model).items()
    }
    rows = [
        f"| `{name}` | {default} | {text.replace('|', chr(92) + '|')}{links.get(name, '')} |"
        for name, default, text in _options(cls, model)
    ]
    return (
        "\n".join(["| Option | Default | Meaning |", "| --- | --- | --- |", *rows]) if rows else ""
    )


def _entry(cls: type[Configured]) -> list[str]:
    text, example = _parts(cls)
    blocks = [f"### {cls.kind}", text, _table(cls, option_model(cls))]
    return [*blocks, example and f"```pycon\n{example}\n```"]


def _groups_section(members: Sequence[type[Configured]]) -> list[str]:
    groups = {g.__name__: g for cls in members for g in _groups(option_model(cls)).values()}
    blocks = ["## Groups of options", "Each is written as a mapping, which in Python is a dict."]
    for name, group in sorted(groups.items()):
        in_python = f" For a type checker, also `rm.{name}`." if hasattr(rowmill, name) else ""
        blocks += [f"### {name}", f"{inspect.getdoc(group)}{in_python}", _table(group, group)]
    return blocks


def _index(members: Sequence[type[Configured]]) -> str:
    return ", ".join(f"[{cls.kind}](#{cls.kind})" for cls in members)


def _steps_page() -> list[str]:
    steps = [cls for _, cls in sorted(all_steps().items()) if cls.__module__.startswith("rowmill.")]
    families: dict[str, list[type[Step]]] = {
        "Sources": [cls for cls in steps if issubclass(cls, Source)],
        "Transforms": [cls for cls in steps if not issubclass(cls, Source | Sink)],
        "Sinks": [cls for cls in steps if issubclass(cls, Sink)],
    }
    blocks = [
        "# Steps",
        "Made from the step classes by `make docs`. `rowmill steps NAME` prints one entry. Each "
        "step has a name in YAML, such as `group_by`, and one in Python, such as `rm.GroupBy`. "
        "The examples leave out `rm.`, and `show` is `rowmill.testing.show`. "
        "[Flows](flows.md#words-in-options) has the words that many options share.",
    ]
    blocks += [f"**{family}:** {_index(members)}" for family, members in families.items()]
    for family, members in families.items():
        blocks += [f"## {family}", *(block for cls in members for block in _entry(cls))]
    return blocks + _groups_section(steps)


def _tasks_page() -> list[str]:
    tasks = [cls for _, cls in sorted(TASKS.items())]
    return [
        "# Tasks",
        "What [jobs](jobs.md) are made of. Made from the task classes by `make docs`; "
        "`rowmill steps --tasks NAME` prints one entry. Each task has a name in YAML, such as "
        "`wait_for_file`, and one in Python, such as `rm.tasks.WaitForFile`. "
        "The examples leave out `rm.`.",
        _index(tasks),
        *(block for cls in tasks for block in _entry(cls)),
        *_groups_section(tasks),
    ]


def _support_table(translators: Mapping[str, Any]) -> str:
    types: dict[Any, list[str]] = {}
    for name, translator in translators.items():
        types.setdefault(translator.translate, []).append(name)
    rows = [
        f"| {', '.join(names)} | {' '.join(function.__doc__.split()).replace('|', chr(92) + '|')} |"
        for function, names in types.items()
    ]
    return "\n".join(["| Type | Becomes |", "| --- | --- |", *sorted(rows, key=str.lower)])


def _kettle_page() -> list[str]:
    from rowmill.importers.kettle import entries, steps

    return [
        "# What is supported of Kettle and Hop",
        "For [Coming from Kettle](kettle.md), made from the importer by `make docs`. A type is the "
        "`<type>` in the file. One that is not listed is a gap, and so is any setting that could "
        "change a result and is not honoured.",
        "## Steps",
        _support_table(steps.translators()),
        "## Job entries",
        _support_table(entries.translators()),
    ]


def _talend_page() -> list[str]:
    from rowmill.importers.java import methods
    from rowmill.importers.talend import components

    listed = [f"| {owner} | {', '.join(names)} |" for owner, names in methods.by_class().items()]
    return [
        "# What is supported of Talend",
        "For [Coming from Talend](talend.md), made from the importer by `make docs`. A component "
        "that is not listed is a gap, and so is any setting that could change a result and is not "
        "honoured.",
        "## Components",
        _support_table(components.translators()),
        "## Methods in expressions",
        "These become SQL. A format, a unit of time, a locale, a zone and an encoding must be "
        "constants; a mask or a pattern may come from a row.",
        "\n".join(["| Class | Methods |", "| --- | --- |", *listed]),
    ]


def pages() -> dict[str, str]:
    made = {"steps.md": _steps_page(), "tasks.md": _tasks_page()}
    made["kettle-support.md"] = _kettle_page()
    made["talend-support.md"] = _talend_page()
    return {name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    for name, page in pages().items():
        Path(sys.argv[1], name).write_text(page, encoding="utf-8")
