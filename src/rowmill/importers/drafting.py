"""Steps and tasks on their way to becoming the entries of a YAML file."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rowmill.files.entries import shortened
from rowmill.files.yaml_writing import Block
from rowmill.importers.marks import marked_names, written
from rowmill.model import code, templates
from rowmill.model.configured import Configured, option_model
from rowmill.model.step import STEPS

_REF = re.compile("\1[^\1]+\1")
_serial = itertools.count()


def checked(cls: type[Configured], options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are None or have their defaults. Raises for what would not load."""
    known = option_model(cls).model_fields

    def is_default(name: str, value: object) -> bool:
        default = known[name].get_default(call_default_factory=True)
        return value is None or (type(value) is type(default) and value == default)

    given = {name: value for name, value in options.items() if not is_default(name, value)}
    if not any(map(marked_names, templates.each_text(given))) and cls.kind != "subflow":
        with code.unread():
            cls.from_options(templates.fill(written(given), {}, {}))
    return given


def content(cls: type[Configured], options: Mapping[str, Any]) -> Any:
    """What follows the kind of a step or a task."""
    return shortened(cls, written(checked(cls, options)))


@dataclass
class Work:
    """A task, still without its name and its links."""

    kind: str
    content: Any
    beside: dict[str, Any] = field(default_factory=dict)

    def entry(self) -> dict[str, Any]:
        """Nothing is filled into expressions, so a `${` there is written in two parts."""
        expressions = {
            key: self.beside[key] for key in ("let", "when", "enabled") if key in self.beside
        }
        parted = templates.map_text(expressions, lambda text: text.replace("${", "$' || '{"))
        beside = written(self.beside) | parted
        loop = {key: beside[key] for key in ("for_each_row",) if key in beside}
        return {**loop, self.kind: self.content, **beside}


@dataclass
class Entry:
    """A step of a flow. Until all are named, `ref` stands for its name."""

    kind: str
    options: dict[str, Any]
    source: str | None
    name: str = ""
    beside: dict[str, Any] = field(default_factory=dict)
    ref: str = field(default_factory=lambda: f"\1{next(_serial)}\1")


class Naming:
    """The step that gives an original's rows has its name. The others are named after it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._seen = Counter(list(taken))
        self._names: dict[str, str] = {}

    def after(self, original: str, kind: str) -> str:
        self._seen[name := f"{original} ({kind})"] += 1
        return name if self._seen[name] == 1 else f"{name[:-1]} {self._seen[name]})"

    def flow(self, entries: Sequence[tuple[str, Entry]]) -> list[Block]:
        """Each entry comes with the name of its original."""
        for original, entry in entries:
            self._names[entry.ref] = entry.name or self.after(original, entry.kind)
        above = [None, *(entry.ref for _, entry in entries)]
        return [self._block(entry, last) for (_, entry), last in zip(entries, above, strict=False)]

    def named(self, options: Any) -> Any:
        """With names in place of references."""
        return templates.map_text(options, lambda text: _REF.sub(lambda m: self._names[m[0]], text))

    def _block(self, entry: Entry, above: str | None) -> Block:
        source = entry.source or above
        return Block(
            name=self._names[entry.ref],
            **({"from": self.named(source)} if source != above else {}),
            **{entry.kind: shortened(STEPS[entry.kind], written(self.named(entry.options)))},
            **entry.beside,
        )
