"""New values in an old YAML text. What has not changed is copied."""

import json
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rowmill.files import yaml_layout
from rowmill.files.yaml_matching import Origins, item_origins, key_origins, same
from rowmill.files.yaml_spans import Entry, Span, indents_of
from rowmill.files.yaml_writing import Indents, inline, item_text, spelt, text_of

_Pair = tuple[Any, Any]
_NO_KEY = object()
_GONE = object()


def spliced(root: Span, content: dict[str, Any], reach: int, *, quoting: bool) -> str:
    """What has changed more than `reach` levels down is written anew.

    With `quoting`, no changed text is written below a |, where it could swallow a comment.
    """
    text, splicer = root.text, _Splicer(root.text, indents_of(root), quoting)
    if not root.is_block:
        return text[: root.start] + splicer.bracketed(root, content, reach) + text[root.end :]
    start = root.entries[0].start - root.column
    end = yaml_layout.last_line_end(root, root.entries[-1])
    if _can_splice(root, content, reach):
        return text[:start] + splicer.block(root, start, content, reach) + text[end:]
    return text[:start] + text_of(content, splicer.indents) + text[end:]


@dataclass
class _Splicer:
    """Works in the order of the new text, and so knows what each alias would mean there."""

    text: str
    indents: Indents
    quoting: bool
    anchors: dict[str, Any] = field(default_factory=dict)

    def block(self, span: Span, start: int, new: Any, reach: int) -> str:
        def body(entry: Entry | None, key: Any, value: Any) -> str:
            if entry is None:
                return self._lines(key, value, span.column)
            return self._block_entry(span, entry, key, value, reach - 1)

        return yaml_layout.in_lines(span, start, *self._entries(span, new, body))

    def bracketed(self, span: Span, new: Any, reach: int) -> str:
        def body(entry: Entry | None, key: Any, value: Any) -> str:
            if entry is None:
                return inline(value) if key is _NO_KEY else inline({key: value})[1:-1]
            head = self._head(entry, key)
            if self._keeps(entry.item, value):
                return head + self.text[entry.mark : entry.end]
            if entry.item.is_absent:
                return f"{head.removesuffix(':')}: {inline(value)}"
            lead = self.text[entry.mark : entry.item.start]
            return head + lead + self.bracketed(entry.item, value, reach - 1)

        if _can_splice(span, new, reach):
            return yaml_layout.in_brackets(span, *self._entries(span, new, body))
        return self._anchor(span, new) + (_quoted(span.style, new) or inline(new))

    def _entries(
        self, span: Span, new: Any, body: Callable[[Entry | None, Any, Any], str]
    ) -> tuple[Origins, list[str]]:
        self._anchor(span, _GONE)
        if isinstance(new, dict):
            origins, pairs = self._pairs(span, new)
        else:
            origins, pairs = item_origins(span.value, new), [(_NO_KEY, item) for item in new]
        entries = [None if origin is None else span.entries[origin] for origin in origins]
        bodies = [body(entry, *pair) for entry, pair in zip(entries, pairs, strict=True)]
        self._anchor(span, new)
        return origins, bodies

    def _pairs(self, span: Span, new: dict[Any, Any]) -> tuple[Origins, list[_Pair]]:
        """What the mapping must say itself. A << stays if all that it brings is still wanted."""
        old = [(entry.key.value, entry.item.value) for entry in span.entries if entry.key]
        merges = [n for n, entry in enumerate(span.entries) if entry.is_merge]
        sources = {n: self._meaning(span.entries[n].item) for n in merges}
        shared = _merged([*sources.values()])
        if shared is None or not same([*new][: len(shared)], [*shared]):
            shared, sources = {}, {}
        pairs = [(key, value) for key, value in new.items() if key not in shared]
        for n, (key, _) in enumerate(old):
            if n in sources or key in shared:
                pairs.insert(n, (key, sources[n] if n in sources else new[key]))
        said = {key for key, _ in pairs}
        pairs += [(k, new[k]) for k in shared if k not in said and not same(shared[k], new[k])]
        nameless = [(_GONE, _GONE) if n in merges and not sources else e for n, e in enumerate(old)]
        return key_origins(nameless, pairs), pairs

    def _meaning(self, span: Span) -> Any:
        if span.alias:
            return self.anchors.get(span.alias)
        if isinstance(span.value, list):
            return [self._meaning(child) for child in span.children]
        return span.value

    def _block_entry(self, span: Span, entry: Entry, key: Any, new: Any, reach: int) -> str:
        text, item, head = self.text, entry.item, self._head(entry, key)
        end = yaml_layout.last_line_end(span, entry)
        below = text[text.index("\n", entry.end) : end]
        if self._keeps(item, new):
            line = head + text[entry.mark : entry.end]
        elif item.is_block and _can_splice(item, new, reach):
            return head + self._nested(entry, new, reach, end)
        elif _can_splice(item, new, reach):
            line = head + text[entry.mark : item.start] + self.bracketed(item, new, reach)
        else:
            first, *rest = self._replaced(span, entry, new).split("\n")
            if rest or "\n" in text[entry.start : entry.end]:
                return "\n".join([head + first + self._remark(entry), *rest]) + below
            line = head + first
        return yaml_layout.realigned(text, entry.start, entry.end, line) + below

    def _nested(self, entry: Entry, new: Any, reach: int, end: int) -> str:
        text, item = self.text, entry.item
        first, after = item.entries[0].start, yaml_layout.last_line_end(item, item.entries[-1])
        if "\n" not in text[entry.mark : first]:  # It starts on the line of the dash.
            lines = self.block(item, first, new, reach).lstrip()
            return text[entry.mark : first] + lines + text[after:end]
        start = text.index("\n", item.start if item.start < first else entry.mark) + 1
        return text[entry.mark : start] + self.block(item, start, new, reach) + text[after:end]

    def _replaced(self, span: Span, entry: Entry, new: Any) -> str:
        """What follows the dash or the colon, when nothing of the old value but its style stays."""
        item = entry.item
        if isinstance(new, dict | list | tuple):
            lines = self._lines("_" if entry.key else _NO_KEY, new, span.column)
            return lines.removeprefix("_")[1:-1]
        space = self.text[entry.mark : item.start]
        lead = (space if re.fullmatch(" +", space) else " ") + self._anchor(item, new)
        if kept := _quoted(item.style, new) or (not self.quoting and _below_sign(item, new)):
            return lead + kept
        return lead + self._lines("_", new, span.column)[3:-1]

    def _lines(self, key: Any, value: Any, column: int) -> str:
        """A new entry. Its first line is not indented."""
        is_item = key is _NO_KEY
        lines = item_text(value, self.indents) if is_item else text_of({key: value}, self.indents)
        if self.quoting and re.search(r"(?m) \|[-+]?$", lines):
            lines = f"- {spelt(value)}\n" if is_item else f"{spelt(key)}: {spelt(value)}\n"
        return re.sub(r"\n(?=.)", "\n" + " " * column, lines)

    def _head(self, entry: Entry, key: Any) -> str:
        """The dash, or the key and its colon."""
        if entry.key is None or self._keeps(entry.key, key):
            return self.text[entry.start : entry.mark]
        name = _quoted(entry.key.style, key) or inline(key)
        return name + self.text[entry.key.end : entry.mark]

    def _remark(self, entry: Entry) -> str:
        """The comment on the first line of an entry, or else the one after its value."""
        first = re.compile(r"(?: +[&!|>]\S*)*( +#.*)").match(self.text, entry.mark)
        last = not entry.item.is_block and re.compile("( +#.*)").match(self.text, entry.end)
        return found[1] if (found := first or last) else ""

    def _keeps(self, span: Span, new: Any) -> bool:
        """Whether its text, copied, gives this value. If so, its anchors count from here on."""
        if span.alias:
            return same(self.anchors.get(span.alias, _GONE), new)
        if not same(span.value, new):
            return False
        defined: dict[str, Any] = {}
        for each in span.walk():
            if each.anchor:
                defined[each.anchor] = each.value
            elif each.alias and each.alias not in defined and not self._keeps(each, each.value):
                return False
        self.anchors |= defined
        return True

    def _anchor(self, span: Span, new: Any) -> str:
        if span.anchor:
            self.anchors[span.anchor] = new
        return f"&{span.anchor} " if span.anchor else ""


def _can_splice(span: Span, new: Any, reach: int) -> bool:
    kind = dict if isinstance(span.value, dict) else list | tuple
    return reach > 0 and isinstance(new, kind) and bool(new) and span.has_plain_entries


def _merged(sources: list[Any]) -> dict[Any, Any] | None:
    mappings = [m for each in sources for m in (each[::-1] if isinstance(each, list) else [each])]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        return None
    return {key: value for mapping in mappings for key, value in mapping.items()}


def _quoted(style: str, new: Any) -> str | None:
    """In the quotes that the old value had, if it had any and they serve."""
    if not isinstance(new, str) or not new.isprintable():
        return None
    doubled = new.replace("'", "''")
    return {"'": f"'{doubled}'", '"': json.dumps(new, ensure_ascii=False)}.get(style)


def _below_sign(old: Span, new: Any) -> str | None:
    """Below a | or > and indented like the old value, if that was written so and this can be."""
    if old.style not in ("|", ">") or not isinstance(new, str):
        return None
    body, written = new.removesuffix("\n"), old.text[old.start : old.end]
    is_plain = re.sub("[\n\t]", "", body).isprintable() and re.fullmatch(r"(?s)\S.*(?<!\n)", body)
    if not old.margin or not is_plain:
        return None
    sign, lines = "|", body.split("\n")
    if old.style == ">" and body == " ".join(body.split()):
        width = max(map(len, written.split("\n")[1:])) - len(old.margin)
        sign, lines = (
            ">",
            textwrap.wrap(body, width, break_long_words=False, break_on_hyphens=False),
        )
    indented = [line and old.margin + line for line in lines]
    return "\n".join([sign + ("-" if body == new else ""), *indented])
