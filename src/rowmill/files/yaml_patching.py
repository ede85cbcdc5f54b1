"""A YAML file's text, changed as little as possible so that it says something new."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from rowmill.files.yaml_matching import Moved, same
from rowmill.files.yaml_spans import Span, outline
from rowmill.files.yaml_splicing import spliced
from rowmill.files.yaml_text import value_of
from rowmill.files.yaml_writing import text_of
from rowmill.model.errors import CheckError

__all__ = ["Moved", "patched"]

_BOM = "\ufeff"
_LINE_END = r"\r\n|\r|\n"


def patched(text: str, content: dict[str, Any]) -> str:
    r"""The text from which exactly `content` is read. The old text must be valid YAML.

    Give a list's items as `Moved` to say which is which; their comments go with them.

    >>> patched("limit: {count: 5}  # enough\n", {"limit": {"count": 5, "skip": 1}})
    'limit: {count: 5, skip: 1}  # enough\n'
    """
    bom = _BOM if text.startswith(_BOM) else ""
    old = text.removeprefix(bom)
    plain = re.sub(_LINE_END, "\n", old)
    is_open = bool(plain) and not plain.endswith("\n")
    if is_open and _says(plain, content):
        return text
    root = outline(plain + "\n" * is_open)
    if root and not is_open and same(root.value, content):
        return text
    for attempt in _attempts(plain + "\n" * is_open, root, content):
        for new in [attempt.removesuffix("\n"), attempt] if is_open else [attempt]:
            if _says(new, content):
                return bom + _with_line_ends_of(old, new)
    raise CheckError("these values cannot be written as YAML that reads back the same")


def _attempts(text: str, root: Span | None, content: dict[str, Any]) -> Iterator[str]:
    """Each rewrites more around the changes than the one before."""
    if root is None or root.is_absent:
        yield text + text_of(content)
    else:
        for reach in range(_depth(root), -1, -1):
            yield spliced(root, content, reach, quoting=False)
            yield spliced(root, content, reach, quoting=True)
    yield text_of(content)


def _depth(span: Span) -> int:
    return max((1 + _depth(child) for child in span.children), default=0)


def _says(text: str, content: dict[str, Any]) -> bool:
    try:
        return same(value_of(text), content)
    except CheckError:
        return False


def _with_line_ends_of(old: str, new: str) -> str:
    """A line that stays keeps its ending, and a new one gets the commonest."""
    endings = re.findall(_LINE_END, old)
    usual = Counter(endings).most_common(1)[0][0] if endings else "\n"
    if len(set(endings)) <= 1:
        return new.replace("\n", usual)
    *lines, last = new.split("\n")
    ends = [usual] * len(lines)
    matcher = SequenceMatcher(None, re.split(_LINE_END, old)[:-1], lines, autojunk=False)
    for was, now, size in matcher.get_matching_blocks():
        ends[now : now + size] = endings[was : was + size]
    return "".join(line + end for line, end in zip(lines, ends, strict=True)) + last
