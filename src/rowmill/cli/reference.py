"""The reference of steps, made from their classes. As a program it prints docs/steps.md."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from rowmill.files.flow_format import all_steps
from rowmill.model.configured import option_model
from rowmill.model.options import descriptions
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
    """The groups of options within a step's, apart from Column, which has a page of its own."""
    inner = (each for field in model.model_fields.values() for each in get_args(field.annotation))
    return [each for each in inner if isinstance(each, type) and issubclass(each, BaseModel)]


def _parts(cls: type[Step]) -> tuple[str, str]:
    text, mark, example = (inspect.getdoc(cls) or "").partition(">>>")
    return text.strip(), mark + example


def plain(cls: type[Step]) -> str:
    text, example = _parts(cls)
    sections = [f"{cls.kind} (rm.{cls.__name__})", text]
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


def markdown() -> str:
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
    for family, members in families.items():
        blocks.append(f"**{family}:** " + ", ".join(f"[{c.kind}](#{c.kind})" for c in members))
    for family, members in families.items():
        blocks.append(f"## {family}")
        for cls in members:
            text, example = _parts(cls)
            blocks += [f"### {cls.kind}", text, _table(cls, option_model(cls))]
            for group in _groups(option_model(cls)):
                blocks += [f"{inspect.getdoc(group)}", _table(group, group)]
            blocks.append(f"```pycon\n{example}\n```")
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    print(markdown(), end="")
