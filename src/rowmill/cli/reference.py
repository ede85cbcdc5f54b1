"""The reference of steps and tasks, made from their classes. As a program it writes the pages."""

import inspect
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from rowmill.files.flow_format import all_steps
from rowmill.jobs.task import TASKS, Task
from rowmill.model.configured import Configured, option_model
from rowmill.model.options import descriptions
from rowmill.model.project import Connection
from rowmill.model.step import Sink, Source, Step


def _options(cls: type, model: type[BaseModel]) -> Iterator[tuple[str, str, str]]:
    """The name, default and description of each option."""
    texts = descriptions(cls)
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        shown = "" if default in (None, [], {}) else f"`{_spelt(default)}`"
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        listed = f" One of {', '.join(f'`{_spelt(each)}`' for each in choices)}." if choices else ""
        yield name, "required" if field.is_required() else shown, texts.get(name, "") + listed


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isprintable() and value.strip() else repr(value)
    return str(value).lower()


def _groups(model: type[BaseModel]) -> list[type[BaseModel]]:
    """The groups of options within a step's, apart from those that have a page of their own."""
    inner = (each for field in model.model_fields.values() for each in get_args(field.annotation))
    groups = [each for each in inner if isinstance(each, type) and issubclass(each, BaseModel)]
    return [each for each in groups if each is not Connection]


def _parts(cls: type[Configured]) -> tuple[str, str]:
    text, mark, example = (inspect.getdoc(cls) or "").partition(">>>")
    return text.strip(), mark + example


def plain(cls: type[Configured]) -> str:
    text, example = _parts(cls)
    home = "rm.tasks" if issubclass(cls, Task) else "rm"
    sections = [f"{cls.kind} ({home}.{cls.__name__})", text]
    for owner, model in [(cls, option_model(cls)), *((g, g) for g in _groups(option_model(cls)))]:
        lines = [] if owner is cls else [inspect.getdoc(owner) or ""]
        for name, default, description in _options(owner, model):
            lines.append(f"  {name}" + (f"  ({default.strip('`')})" if default else ""))
            lines.append(textwrap.indent(textwrap.fill(description, 90), " " * 6))
        sections.append("\n".join(lines))
    return "\n\n".join(filter(None, [*sections, example]))


def _table(cls: type, model: type[BaseModel]) -> str:
    rows = [
        f"| `{name}` | {default} | {text.replace('|', chr(92) + '|')} |"
        for name, default, text in _options(cls, model)
    ]
    return (
        "\n".join(["| Option | Default | Meaning |", "| --- | --- | --- |", *rows]) if rows else ""
    )


def _entry(cls: type[Configured]) -> list[str]:
    text, example = _parts(cls)
    blocks = [f"### {cls.kind}", text, _table(cls, option_model(cls))]
    for group in _groups(option_model(cls)):
        blocks += [f"{inspect.getdoc(group)}", _table(group, group)]
    return [*blocks, example and f"```pycon\n{example}\n```"]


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
        "The examples leave out `rm.`, and `show` is `rowmill.testing.show`.",
    ]
    blocks += [f"**{family}:** {_index(members)}" for family, members in families.items()]
    for family, members in families.items():
        blocks += [f"## {family}", *(block for cls in members for block in _entry(cls))]
    return blocks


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
