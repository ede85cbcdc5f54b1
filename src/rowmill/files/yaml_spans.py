"""Where in its text each value of a YAML document stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import nodes
from ruamel.yaml.composer import Composer
from ruamel.yaml.events import AliasEvent

from rowmill.files.yaml_text import TAG, composed, value_at
from rowmill.files.yaml_writing import Indents

_BLANKS = r"(?:\s|#.*)*"
_ANCHOR_AND_TAG = rf"(?:[&!]\S*{_BLANKS})*"


@dataclass
class Entry:
    """An item of a list, or a key with its value."""

    key: "Span | None"
    item: "Span"
    start: int
    mark: int
    """Just after the dash or the colon."""

    @property
    def end(self) -> int:
        return self.mark if self.item.is_absent else self.item.end

    @property
    def is_merge(self) -> bool:
        return bool(self.key and self.key.node.tag == TAG + "merge")


@dataclass
class Span:
    text: str = field(repr=False)
    node: nodes.Node
    start: int
    """Of its anchor or tag, if it has one."""
    stop: int
    anchor: str | None
    alias: str | None
    children: list["Span"]

    @cached_property
    def value(self) -> Any:
        return value_at(self.node)

    @property
    def style(self) -> str:
        """A scalar's quote, | or >."""
        return "" if self.alias else getattr(self.node, "style", None) or ""

    @property
    def margin(self) -> str:
        """The indentation of the text below a | or >."""
        found = re.compile(r"\n( +)\S").search(self.text, self.start, self.stop)
        return found[1] if found else ""

    @property
    def is_absent(self) -> bool:
        return self.start == self.stop and not self.children

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not getattr(self.node, "flow_style", False)

    @cached_property
    def end(self) -> int:
        """Before the comments and blank lines that the parser counts in."""
        if self.is_block:
            return self.entries[-1].end
        written = self.text[self.start : self.stop]
        if self.style in ("|", ">"):
            keeps_blank_lines = re.match(rf"{_ANCHOR_AND_TAG}.\d?\+", written)
            blank_line = rf"\n {{0,{len(self.margin)}}}"
            written = re.sub(rf"({blank_line}){'' if keeps_blank_lines else '+'}\Z", "", written)
        return self.start + len(written)

    @cached_property
    def entries(self) -> list[Entry]:
        if isinstance(self.node, nodes.MappingNode):
            return [
                Entry(key, item, key.start, self._after(f"(?:{_BLANKS}:)?", key.end))
                for key, item in zip(self.children[::2], self.children[1::2], strict=True)
            ]
        if not self.is_block:
            return [Entry(None, item, item.start, item.start) for item in self.children]
        entries, position = [], self._after(_ANCHOR_AND_TAG, self.start)
        for item in self.children:
            entries.append(Entry(None, item, position, position + 1))
            position = self._after(_BLANKS, entries[-1].end)
        return entries

    @property
    def opening(self) -> int:
        """Where its bracket is."""
        return self._after(_ANCHOR_AND_TAG, self.start)

    @property
    def column(self) -> int:
        """Of its keys or dashes."""
        return column_at(self.text, self.entries[0].start)

    @property
    def has_plain_entries(self) -> bool:
        """Not so with `? key`, a key that is an alias, or the mapping in `[key: value]`."""
        if not self.children or not (self.is_block or self.text[self.opening] in "[{"):
            return False
        keys = [entry.key for entry in self.entries if entry.key]
        return not any(
            key.alias or key.is_absent or self.text.endswith("? ", 0, key.start) for key in keys
        )

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def _after(self, pattern: str, position: int) -> int:
        found = re.compile(pattern).match(self.text, position)
        return found.end() if found else position


def outline(text: str) -> Span | None:
    siblings: list[list[Span]] = [[]]

    class Recorder(Composer):
        """An alias leaves no trace in the nodes, so its place is noted on the way."""

        def compose_node(self, parent: Any, index: Any) -> Any:
            event = self.parser.peek_event()
            siblings.append([])
            node = super().compose_node(parent, index)
            children, is_alias = siblings.pop(), isinstance(event, AliasEvent)
            start, stop = event.start_mark.index, (event if is_alias else node).end_mark.index
            anchor, alias = (None, event.anchor) if is_alias else (event.anchor, None)
            siblings[-1].append(Span(text, node, start, stop, anchor, alias, children))
            return node

    composed(text, Path(), Recorder)
    return next(iter(siblings[0]), None)


def indents_of(root: Span) -> Indents:
    """Those of the first mapping and the first list that stand under a key."""
    found: dict[str, int] = {}
    for span in root.walk():
        for entry in span.entries if span.is_block else ():
            if entry.key and entry.item.is_block:
                kind = "key" if entry.item.entries[0].key else "dash"
                found.setdefault(kind, max(entry.item.column - span.column, 0))
    return Indents(**found)


def column_at(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position) - 1
